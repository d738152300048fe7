// Between two barriers, any access of one wave may come before or after any of another. So each cell of LDS keeps the
// sets of waves that have touched it since the last barrier, and a barrier forgets all but the accesses that are still
// in flight: it does not wait for them [CDNA3 ISA, S_BARRIER], and the LDS operations of different waves take different
// queues [AMDGPUUsage: Memory Model GFX942].
//
// Machine code does not say which loads and stores are atomic, so these are no races:
// - a read against atomics issued since the barrier, and a store to what its own wave has just updated, as the release
// of a lock is;
// - stores that agree, and a read that gets the same value in every order.

#include "emulator/rules/lds_races.h"

#include "emulator/wave.h"

#include <cstring>

namespace swell::emulator {

namespace {

using Kind = LdsAccess::Kind;

/// A wave stalls when a counter is full, and none has more than six bits.
constexpr size_t mostInFlight = 64;

Kind kindOf(const Step& step, bool isStore) {
  if (step.has(Flag::ToLds))
    return Kind::Fill;
  return step.has(Flag::Atomic) ? Kind::Atomic : isStore ? Kind::Write : Kind::Read;
}

void dropCompleted(std::deque<LdsAccess>& accesses, uint32_t ticket) {
  while (!accesses.empty() && accesses.front().ticket <= ticket)
    accesses.pop_front();
}

bool covers(const LdsAccess& access, uint32_t address) {
  return std::ranges::any_of(access.starts(), [&](uint32_t start) { return address - start < access.size; });
}

/// A fill does not pass through its wave's LDS queue, so it can overtake what waits there [LLVM PR 220288].
void checkOvertaking(const Wave& wave, const std::deque<LdsAccess>& accesses, uint32_t address) {
  uint32_t completed = wave.waits.completed(Queue::Lds);
  for (auto access = accesses.rbegin(); access != accesses.rend() && access->ticket > completed; ++access)
    if (covers(*access, address))
      report(Status::LdsRace, "race on LDS address ", Hex{address},
             ": a load from memory into it can overtake an earlier access of its own wave; it needs lgkmcnt(",
             wave.waits.issued(Queue::Lds) - access->ticket, ") [LLVM PR 220288]");
}

} // namespace

void LdsRaces::start(unsigned ldsBytes, unsigned waveCount) {
  cells.resize((ldsBytes + 3) / 4);
  changes.resize(cells.size());
  inFlight.resize(waveCount);
}

void LdsRaces::access(const Wave& wave, const Step& step, unsigned address, unsigned size, const uint8_t* stored) {
  if (cellShift && (address | size) % 4)
    splitIntoBytes();
  Kind kind = kindOf(step, stored);
  if (kind == Kind::Atomic && stored)
    return; // its load has been judged
  note(wave, kind, address, size);
  for (unsigned at = address; at < address + size; at += 1 << cellShift) {
    size_t index = at >> cellShift;
    const Cell& cell = cells[index];
    if (kind != Kind::Fill && cell.fillers)
      checkFills(wave, index);
    if (kind == Kind::Fill && (cell.readers | cell.writers | cell.updaters) >> wave.index & 1)
      checkOvertaking(wave, inFlight[wave.index].accesses, at);
    if (kind == Kind::Read) {
      read(wave, index);
    } else if (kind == Kind::Atomic) {
      update(wave, index);
    } else {
      bool differs = std::memcmp(stored + (at - address), &wave.group.lds[at], 1 << cellShift);
      write(wave, index, differs, kind == Kind::Fill ? &Cell::fillers : &Cell::writers);
    }
  }
}

void LdsRaces::note(const Wave& wave, Kind kind, unsigned address, unsigned size) {
  firstTouched = std::min(firstTouched, address);
  endTouched = std::max(endTouched, address + size);
  InFlight& own = inFlight[wave.index];
  Queue queue = kind == Kind::Fill ? Queue::Vector : Queue::Lds;
  std::deque<LdsAccess>& accesses = kind == Kind::Fill ? own.fills : own.accesses;
  uint32_t ticket = wave.waits.issued(queue) + 1;
  if (accesses.empty() || accesses.back().ticket != ticket || accesses.back().size != size ||
      accesses.back().count == accesses.back().addresses.size()) {
    if (!own.hasArrived)
      dropCompleted(accesses, std::max<int64_t>(wave.waits.completed(queue), int64_t(ticket) - int64_t(mostInFlight)));
    accesses.push_back({.kind = kind, .size = uint8_t(size), .ticket = ticket});
  }
  accesses.back().addresses[accesses.back().count++] = address;
}

void LdsRaces::read(const Wave& wave, size_t index) {
  Cell& cell = cells[index];
  if (cell.writers >> wave.index & 1)
    return;
  if (changes[index] != Changes::None) {
    forbid(wave, index, cell.writers, "writes it");
    forbid(wave, index, cell.updaters, "updates it");
  }
  cell.readers |= 1u << wave.index;
}

void LdsRaces::write(const Wave& wave, size_t index, bool differs, WaveSet Cell::* role) {
  Cell& cell = cells[index];
  bool isFill = role == &Cell::fillers;
  if (!isFill && (cell.updaters >> wave.index & 1))
    return;
  if (differs)
    changes[index] = cell.writers | cell.fillers ? Changes::Often : Changes::Once;
  forbid(wave, index, cell.updaters, "updates it");
  if (isFill || changes[index] == Changes::Often)
    forbid(wave, index, cell.writers, "writes it");
  if (changes[index] == Changes::Often)
    forbid(wave, index, cell.fillers, "loads memory into it");
  if (isFill || changes[index] != Changes::None)
    forbid(wave, index, cell.readers, "reads it");
  cell.*role |= 1u << wave.index;
}

void LdsRaces::update(const Wave& wave, size_t index) {
  forbid(wave, index, cells[index].writers, "writes it");
  cells[index].updaters |= 1u << wave.index;
}

/// A fill lands at any time up to its wait, so its value excuses nothing.
void LdsRaces::checkFills(const Wave& wave, size_t index) const {
  forbid(wave, index, cells[index].fillers, "loads memory into it");
  auto address = uint32_t(index << cellShift);
  const std::deque<LdsAccess>& fills = inFlight[wave.index].fills;
  for (auto fill = fills.rbegin(); fill != fills.rend() && fill->ticket > wave.waits.completed(Queue::Vector); ++fill)
    if (covers(*fill, address))
      report(Status::BrokenRule, "missing wait: a load from memory into LDS address ", Hex{address},
             " may still be in flight; it needs vmcnt(", wave.waits.issued(Queue::Vector) - fill->ticket,
             ") [AMDGPUUsage: Memory Model]");
}

void LdsRaces::forbid(const Wave& wave, size_t index, WaveSet others, const char* what) const {
  others &= ~(1u << wave.index);
  if (!others)
    return;
  unsigned other = std::countr_zero(others);
  auto address = uint32_t(index << cellShift);
  const InFlight& theirs = inFlight[other];
  auto crossedBarrier = [&](const LdsAccess& access) { return access.hasCrossedBarrier && covers(access, address); };
  bool lacksWait =
      std::ranges::any_of(theirs.accesses, crossedBarrier) || std::ranges::any_of(theirs.fills, crossedBarrier);
  report(Status::LdsRace, "race on LDS address ", Hex{address}, ": wave ", other, ' ', what,
         lacksWait ? ", and did not wait for that before the barrier"
                   : ", and no wait and barrier order that with this access",
         " [AMDGPUUsage: Memory Model]");
}

void LdsRaces::arrive(unsigned wave, uint32_t ldsTicket, uint32_t vectorTicket) {
  // A wave that ends after it has signalled has not waited before the barrier.
  if (!isWatching() || inFlight[wave].hasArrived)
    return;
  inFlight[wave].hasArrived = true;
  dropCompleted(inFlight[wave].accesses, ldsTicket);
  dropCompleted(inFlight[wave].fills, vectorTicket);
}

void LdsRaces::completeBarrier() {
  if (firstTouched < endTouched) {
    size_t first = firstTouched >> cellShift;
    size_t count = (endTouched >> cellShift) - first;
    std::fill_n(&cells[first], count, Cell());
    std::fill_n(&changes[first], count, Changes::None);
  }
  firstTouched = UINT32_MAX;
  endTouched = 0;
  for (unsigned wave = 0; wave < inFlight.size(); ++wave) {
    inFlight[wave].hasArrived = false;
    for (std::deque<LdsAccess>* accesses : {&inFlight[wave].accesses, &inFlight[wave].fills})
      for (LdsAccess& access : *accesses)
        carryOver(access, wave);
  }
}

void LdsRaces::carryOver(LdsAccess& access, unsigned wave) {
  constexpr WaveSet Cell::* roles[] = {&Cell::readers, &Cell::writers, &Cell::updaters, &Cell::fillers};
  access.hasCrossedBarrier = true;
  for (uint32_t start : access.starts()) {
    firstTouched = std::min(firstTouched, start);
    endTouched = std::max(endTouched, start + access.size);
    for (size_t index = start >> cellShift; index < (start + access.size) >> cellShift; ++index) {
      cells[index].*roles[size_t(access.kind)] |= 1u << wave;
      if (access.kind != Kind::Read)
        changes[index] = Changes::Once;
    }
  }
}

void LdsRaces::splitIntoBytes() {
  auto split = [](auto& dwords) {
    dwords.resize(4 * dwords.size());
    for (size_t index = dwords.size(); index--;)
      dwords[index] = dwords[index / 4];
  };
  split(cells);
  split(changes);
  cellShift = 0;
}

} // namespace swell::emulator
