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

bool differ(const uint8_t* a, const uint8_t* b, unsigned sizeShift) {
  return sizeShift == 2 ? std::memcmp(a, b, 4) != 0 : sizeShift == 1 ? std::memcmp(a, b, 2) != 0 : *a != *b;
}

/// Like `forEachLane`, and a report gets the lane.
template <typename Visit>
void forEachAccess(uint64_t lanes, Visit visit) {
  try {
    for (; lanes; lanes &= lanes - 1)
      visit(unsigned(std::countr_zero(lanes)));
  } catch (Report& stop) {
    stop.lane = std::countr_zero(lanes);
    throw;
  }
}

} // namespace

void LdsRaces::start(unsigned bytes, unsigned waveCount) {
  clear();
  ldsBytes = (bytes + 3) / 4 * 4;
  cellShift = 2;
  cells.resize(std::max<size_t>(cells.size(), ldsBytes / 4));
  readers.resize(cells.size());
  inFlight.resize(waveCount);
  for (InFlight& own : inFlight) {
    own.accesses.clear();
    own.fills.clear();
    own.hasArrived = false;
  }
}

void LdsRaces::access(const Wave& wave, const Step& step, unsigned address, unsigned size, const uint8_t* stored) {
  fitCellsTo(address | size);
  Kind kind = kindOf(step, stored);
  if (kind == Kind::Atomic && stored)
    return; // its load has been judged
  LdsAccess& record = recordFor(wave, kind, size, 1);
  record.addresses[record.count++] = address;
  touch(kind, address, address + size);
  judge(wave, kind, address, size, stored);
}

void LdsRaces::readAll(const Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size) {
  noteAll(wave, Kind::Read, addresses, lanes, size);
  if (!hasOnlyReads)
    return forEachAccess(lanes, [&](unsigned lane) { judge(wave, Kind::Read, addresses[lane], size, nullptr); });
  auto mark = [&, sets = readers.data(), own = WaveSet(1) << wave.index, shift = cellShift](auto count) {
    forEachLane(lanes, [&](unsigned lane) {
      WaveSet* first = sets + (addresses[lane] >> shift);
      for (unsigned index = 0; index < count; ++index)
        first[index] |= own;
    });
  };
  // The usual counts are constants, so that each lane takes one operation.
  if (unsigned count = size >> cellShift; count == 1)
    mark(std::integral_constant<unsigned, 1>());
  else if (count == 2)
    mark(std::integral_constant<unsigned, 2>());
  else if (count == 4)
    mark(std::integral_constant<unsigned, 4>());
  else
    mark(count);
}

void LdsRaces::writeAll(Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size, const Lanes* data) {
  noteAll(wave, Kind::Write, addresses, lanes, size);
  forEachAccess(lanes, [&](unsigned lane) {
    for (unsigned first = 0; first < size; first += 4) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(&data[first / 4][lane]);
      uint8_t* place = &wave.group.lds[addresses[lane] + first];
      judge(wave, Kind::Write, addresses[lane] + first, std::min(size, 4u), bytes);
      std::memcpy(place, bytes, size >= 4 ? 4 : size == 2 ? 2 : 1);
    }
  });
}

[[gnu::always_inline]] inline void LdsRaces::judge(const Wave& wave, Kind kind, unsigned address, unsigned size,
                                                   const uint8_t* stored) {
  for (unsigned at = address; at < address + size; at += 1 << cellShift) {
    size_t index = at >> cellShift;
    if (kind != Kind::Fill && cells[index].fillers)
      checkFills(wave, index);
    if (kind == Kind::Fill && (readers[index] | cells[index].writers | cells[index].updaters) >> wave.index & 1)
      checkOvertaking(wave, inFlight[wave.index].accesses, at);
    if (kind == Kind::Read)
      read(wave, index);
    else if (kind == Kind::Atomic)
      update(wave, index);
    else
      write(wave, index, differ(stored + (at - address), &wave.group.lds[at], cellShift),
            kind == Kind::Fill ? &Cell::fillers : &Cell::writers);
  }
}

/// The record of the instruction that is running, with room for `count` more addresses.
LdsAccess& LdsRaces::recordFor(const Wave& wave, Kind kind, unsigned size, unsigned count) {
  InFlight& own = inFlight[wave.index];
  Queue queue = kind == Kind::Fill ? Queue::Vector : Queue::Lds;
  std::deque<LdsAccess>& accesses = kind == Kind::Fill ? own.fills : own.accesses;
  uint32_t ticket = wave.waits.issued(queue) + 1;
  if (accesses.empty() || accesses.back().ticket != ticket || accesses.back().size != size ||
      accesses.back().count + count > accesses.back().addresses.size()) {
    if (!own.hasArrived)
      dropCompleted(accesses, std::max<int64_t>(wave.waits.completed(queue), int64_t(ticket) - int64_t(mostInFlight)));
    accesses.emplace_back(kind, uint8_t(size), ticket);
  }
  return accesses.back();
}

void LdsRaces::noteAll(const Wave& wave, Kind kind, const Lanes& addresses, uint64_t lanes, unsigned size) {
  fitCellsTo(size);
  unsigned count = std::popcount(lanes);
  LdsAccess& record = recordFor(wave, kind, size, count);
  std::span<uint32_t> added(&record.addresses[record.count], count);
  record.count += count;
  if (lanes & (lanes + 1))
    forEachLane(lanes, [&, next = added.begin()](unsigned lane) mutable { *next++ = addresses[lane]; });
  else
    std::copy_n(addresses.begin(), count, added.begin());
  // Signed numbers compare faster, and these are small.
  int32_t lowest = INT32_MAX;
  int32_t highest = 0;
  for (uint32_t address : added) {
    lowest = std::min(lowest, int32_t(address));
    highest = std::max(highest, int32_t(address));
  }
  touch(kind, lowest, highest + size);
}

void LdsRaces::touch(Kind kind, uint32_t first, uint32_t end) {
  firstTouched = std::min(firstTouched, first);
  endTouched = std::max(endTouched, end);
  hasOnlyReads &= kind == Kind::Read;
}

inline void LdsRaces::read(const Wave& wave, size_t index) {
  const Cell& cell = cells[index];
  if (cell.writers >> wave.index & 1)
    return;
  if (cell.changes != Changes::None) {
    forbid(wave, index, cell.writers, "writes it");
    forbid(wave, index, cell.updaters, "updates it");
  }
  readers[index] |= 1u << wave.index;
}

inline void LdsRaces::write(const Wave& wave, size_t index, bool differs, WaveSet Cell::* role) {
  Cell& cell = cells[index];
  bool isFill = role == &Cell::fillers;
  if (!isFill && (cell.updaters >> wave.index & 1))
    return;
  if (differs)
    cell.changes = cell.writers | cell.fillers ? Changes::Often : Changes::Once;
  forbid(wave, index, cell.updaters, "updates it");
  if (isFill || cell.changes == Changes::Often)
    forbid(wave, index, cell.writers, "writes it");
  if (cell.changes == Changes::Often)
    forbid(wave, index, cell.fillers, "loads memory into it");
  if (isFill || cell.changes != Changes::None)
    forbid(wave, index, readers[index], "reads it");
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

inline void LdsRaces::forbid(const Wave& wave, size_t index, WaveSet others, const char* what) const {
  if (others &= ~(1u << wave.index))
    reportRace(index, std::countr_zero(others), what);
}

void LdsRaces::reportRace(size_t index, unsigned other, const char* what) const {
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

void LdsRaces::clear() {
  if (firstTouched < endTouched) {
    size_t first = firstTouched >> cellShift;
    size_t count = (endTouched >> cellShift) - first;
    std::fill_n(&readers[first], count, 0);
    std::fill_n(&cells[first], hasOnlyReads ? 0 : count, Cell());
  }
  firstTouched = UINT32_MAX;
  endTouched = 0;
  hasOnlyReads = true;
}

void LdsRaces::completeBarrier() {
  clear();
  for (unsigned wave = 0; wave < inFlight.size(); ++wave) {
    inFlight[wave].hasArrived = false;
    for (std::deque<LdsAccess>* accesses : {&inFlight[wave].accesses, &inFlight[wave].fills})
      for (LdsAccess& access : *accesses)
        carryOver(access, wave);
  }
}

void LdsRaces::carryOver(LdsAccess& access, unsigned wave) {
  constexpr WaveSet Cell::* roles[] = {nullptr, &Cell::writers, &Cell::updaters, &Cell::fillers};
  access.hasCrossedBarrier = true;
  for (uint32_t start : access.starts()) {
    touch(access.kind, start, start + access.size);
    for (size_t index = start >> cellShift; index < (start + access.size) >> cellShift; ++index) {
      (access.kind == Kind::Read ? readers[index] : cells[index].*roles[size_t(access.kind)]) |= 1u << wave;
      if (access.kind != Kind::Read)
        cells[index].changes = Changes::Once;
    }
  }
}

/// Splits the cells until `alignment` is a multiple of their size.
void LdsRaces::fitCellsTo(unsigned alignment) {
  unsigned shift = std::countr_zero(alignment);
  if (shift >= cellShift)
    return;
  auto split = [&](auto& items) {
    items.resize(std::max<size_t>(items.size(), ldsBytes >> shift));
    for (size_t index = endTouched >> shift; index--;)
      items[index] = items[index >> (cellShift - shift)];
  };
  split(cells);
  split(readers);
  cellShift = shift;
}

} // namespace swell::emulator
