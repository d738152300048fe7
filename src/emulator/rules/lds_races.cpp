// Between two barriers, any access of one wave may come before or after any of another. So each cell of LDS keeps the
// sets of waves that have touched it since the last barrier, and a barrier forgets all but the accesses that are still
// in flight: it does not wait for them [CDNA3 ISA, S_BARRIER], and the LDS operations of different waves take different
// queues [AMDGPUUsage: Memory Model GFX942].
//
// Reads cannot race with each other. So a read of a piece of LDS that nothing has changed is only logged, and reaches
// the cells if a change comes to that piece before the barrier.
//
// Machine code does not say which loads and stores are atomic, so these are no races:
// - a read against atomics issued since the barrier, and a store to what its own wave has just updated, as the release
// of a lock is;
// - stores that agree, and a read that gets the same value in every order.

#include "emulator/rules/lds_races.h"

#include "emulator/wave.h"

#include <llvm/Support/MathExtras.h>

#include <cstring>
#include <utility>

namespace swell::emulator {

namespace {

using Kind = LdsAccess::Kind;

/// A wave stalls when a counter is full, and none has more than six bits.
constexpr size_t mostInFlight = 64;
/// The accesses that one wave's log holds before the completed ones are dropped.
constexpr size_t longestLog = 4 * mostInFlight;

Kind kindOf(const Step& step, bool isStore) {
  if (step.has(Flag::ToLds))
    return Kind::Fill;
  return step.has(Flag::Atomic) ? Kind::Atomic : isStore ? Kind::Write : Kind::Read;
}

Queue queueOf(Kind kind) {
  return kind == Kind::Fill ? Queue::Vector : Queue::Lds;
}

bool covers(const LdsAccess& access, uint32_t address) {
  return std::ranges::any_of(access.starts(), [&](uint32_t start) { return address - start < access.size; });
}

/// A fill does not pass through its wave's LDS queue, so it can overtake what waits there [LLVM PR 220288].
void checkOvertaking(const Wave& wave, std::span<const LdsAccess> accesses, uint32_t address) {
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

void LdsAccessLog::completeUpTo(uint32_t ticket) {
  while (firstInFlight < accesses.size() && accesses[firstInFlight].ticket <= ticket)
    ++firstInFlight;
}

void LdsAccessLog::forgetCompleted() {
  accesses.erase(accesses.begin(), accesses.begin() + ptrdiff_t(std::exchange(firstInFlight, 0)));
}

void LdsRaces::start(unsigned bytes, unsigned waveCount) {
  clear();
  ldsBytes = (bytes + 3) / 4 * 4;
  cellShift = 2;
  pieceShift = llvm::Log2_32_Ceil(std::max(ldsBytes, 4u * 64)) - 6;
  cells.resize(std::max<size_t>(cells.size(), ldsBytes / 4));
  readers.resize(cells.size());
  inFlight.resize(waveCount);
  for (InFlight& own : inFlight) {
    for (LdsAccessLog* log : {&own.accesses, &own.fills}) {
      log->completeUpTo(UINT32_MAX);
      log->forgetCompleted();
    }
    own.hasArrived = false;
  }
}

void LdsRaces::access(const Wave& wave, const Step& step, unsigned address, unsigned size, const uint8_t* stored) {
  fitCellsTo(address | size);
  Kind kind = kindOf(step, stored);
  if (kind == Kind::Atomic && stored)
    return; // its load has been judged
  PieceSet pieces = piecesOf({&address, 1}, size);
  marked |= pieces;
  if (kind != Kind::Read)
    expectChanges(pieces);
  // The lanes of one instruction share a record.
  std::span<LdsAccess> open = inFlight[wave.index].logOf(kind).inFlight();
  bool continues = !open.empty() && open.back().ticket == wave.waits.issued(queueOf(kind)) + 1 &&
                   open.back().size == size && open.back().count < maxLanes;
  LdsAccess& record = continues ? open.back() : addRecord(wave, kind, size);
  record.addresses[record.count++] = address;
  judge(wave, kind, address, size, stored);
}

SWELL_SIMD void LdsRaces::readAll(const Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size) {
  LdsAccess& record = noteAll(wave, Kind::Read, addresses, lanes, size);
  PieceSet pieces = piecesOf(record.starts(), size);
  record.isDeferred = !(pieces & changed);
  (record.isDeferred ? deferred : marked) |= pieces;
  if (!record.isDeferred)
    readCells(wave, addresses, lanes, size);
}

[[gnu::noinline]] void LdsRaces::readCells(const Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size) {
  forEachAccess(lanes, [&](unsigned lane) { judge(wave, Kind::Read, addresses[lane], size, nullptr); });
}

void LdsRaces::expectChanges(PieceSet pieces) {
  changed |= pieces;
  marked |= pieces;
  if (!(pieces & deferred))
    return;
  for (unsigned wave = 0; wave < inFlight.size(); ++wave)
    markDeferredReads(wave);
  deferred = 0;
}

void LdsRaces::markDeferredReads(unsigned wave) {
  marked |= deferred;
  for (LdsAccess& access : inFlight[wave].accesses.all())
    if (std::exchange(access.isDeferred, false))
      for (uint32_t start : access.starts())
        for (size_t index = start >> cellShift, end = (start + access.size) >> cellShift; index < end; ++index)
          readers[index] |= 1u << wave;
}

void LdsRaces::writeAll(Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size, const Lanes* data) {
  expectChanges(piecesOf(noteAll(wave, Kind::Write, addresses, lanes, size).starts(), size));
  if (cellShift == 2)
    writeCells<uint32_t>(wave, addresses, lanes, size, data);
  else if (cellShift == 1)
    writeCells<uint16_t>(wave, addresses, lanes, size, data);
  else
    writeCells<uint8_t>(wave, addresses, lanes, size, data);
}

[[gnu::noinline]] void LdsRaces::rewrite(const Wave& wave, unsigned address, uint32_t value) {
  judge(wave, Kind::Write, address, 1 << cellShift, reinterpret_cast<const uint8_t*>(&value));
}

template <typename Unit>
[[gnu::flatten]] void LdsRaces::writeCells(Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size,
                                           const Lanes* data) {
  // Copies, since a store of bytes could change any member as far as the compiler knows.
  uint8_t* lds = wave.group.lds.data();
  Cell* allCells = cells.data();
  const WaveSet* allReaders = readers.data();
  WaveSet own = 1u << wave.index;
  forEachAccess(lanes, [=, this, &wave, &addresses](unsigned lane) {
    for (uint32_t first = 0, address = addresses[lane]; first < size; first += sizeof(Unit), address += sizeof(Unit)) {
      auto value = Unit(data[first / 4][lane] >> first % 4 * 8);
      size_t index = address / sizeof(Unit);
      // Most writes are the first access to their cell since the barrier.
      if (Cell& cell = allCells[index]; !(allReaders[index] | cell.writers | cell.updaters | cell.fillers)) {
        cell.writers = own;
        cell.changes = std::memcmp(&value, lds + address, sizeof value) != 0 ? Changes::Once : Changes::None;
      } else {
        rewrite(wave, address, value);
      }
      std::memcpy(lds + address, &value, sizeof value);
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
      checkOvertaking(wave, inFlight[wave.index].accesses.inFlight(), at);
    if (kind == Kind::Read)
      read(wave, index);
    else if (kind == Kind::Atomic)
      update(wave, index);
    else
      write(wave, index, differ(stored + (at - address), &wave.group.lds[at], cellShift),
            kind == Kind::Fill ? &Cell::fillers : &Cell::writers);
  }
}

/// An empty record for the instruction that is running.
LdsAccess& LdsRaces::addRecord(const Wave& wave, Kind kind, unsigned size) {
  InFlight& own = inFlight[wave.index];
  LdsAccessLog& log = own.logOf(kind);
  Queue queue = queueOf(kind);
  uint32_t ticket = wave.waits.issued(queue) + 1;
  if (!own.hasArrived)
    log.completeUpTo(std::max<int64_t>(wave.waits.completed(queue), int64_t(ticket) - int64_t(mostInFlight)));
  if (log.all().size() - log.inFlight().size() >= longestLog) {
    markDeferredReads(wave.index);
    log.forgetCompleted();
  }
  return log.add(kind, uint8_t(size), ticket);
}

[[gnu::always_inline]] inline LdsAccess& LdsRaces::noteAll(const Wave& wave, Kind kind, const Lanes& addresses,
                                                           uint64_t lanes, unsigned size) {
  fitCellsTo(size);
  LdsAccess& record = addRecord(wave, kind, size);
  record.count = uint8_t(std::popcount(lanes));
  if (lanes & (lanes + 1))
    forEachLane(lanes, [&, next = record.addresses.begin()](unsigned lane) mutable { *next++ = addresses[lane]; });
  else
    record.addresses = addresses;
  return record;
}

/// From the lowest to the highest that these accesses touch.
[[gnu::always_inline]] inline LdsRaces::PieceSet LdsRaces::piecesOf(std::span<const uint32_t> starts,
                                                                    unsigned size) const {
  // Signed numbers compare faster, and these are small.
  int32_t lowest = INT32_MAX;
  int32_t highest = 0;
  for (uint32_t address : starts) {
    lowest = std::min(lowest, int32_t(address));
    highest = std::max(highest, int32_t(address));
  }
  return (PieceSet(2) << ((highest + size - 1) >> pieceShift)) - (PieceSet(1) << (lowest >> pieceShift));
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
  std::span<const LdsAccess> fills = inFlight[wave.index].fills.inFlight();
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
  bool lacksWait = std::ranges::any_of(theirs.accesses.inFlight(), crossedBarrier) ||
                   std::ranges::any_of(theirs.fills.inFlight(), crossedBarrier);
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
  inFlight[wave].accesses.completeUpTo(ldsTicket);
  inFlight[wave].fills.completeUpTo(vectorTicket);
}

void LdsRaces::clear() {
  for (size_t perPiece = size_t(1) << (pieceShift - cellShift); marked; marked &= marked - 1) {
    unsigned piece = std::countr_zero(marked);
    size_t first = piece * perPiece;
    size_t count = std::min(perPiece, cells.size() - first);
    std::fill_n(&readers[first], count, 0);
    std::fill_n(&cells[first], changed >> piece & 1 ? count : 0, Cell());
  }
  changed = deferred = 0;
}

void LdsRaces::completeBarrier() {
  clear();
  for (unsigned wave = 0; wave < inFlight.size(); ++wave) {
    inFlight[wave].hasArrived = false;
    for (LdsAccessLog* log : {&inFlight[wave].accesses, &inFlight[wave].fills}) {
      log->forgetCompleted();
      for (LdsAccess& access : log->all())
        carryOver(access, wave);
    }
  }
}

void LdsRaces::carryOver(LdsAccess& access, unsigned wave) {
  constexpr WaveSet Cell::* roles[] = {nullptr, &Cell::writers, &Cell::updaters, &Cell::fillers};
  access.hasCrossedBarrier = true;
  access.isDeferred = false;
  PieceSet pieces = piecesOf(access.starts(), access.size);
  marked |= pieces;
  changed |= access.kind == Kind::Read ? 0 : pieces;
  for (uint32_t start : access.starts()) {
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
    for (size_t index = ldsBytes >> shift; index--;)
      items[index] = items[index >> (cellShift - shift)];
  };
  split(cells);
  split(readers);
  cellShift = shift;
}

} // namespace swell::emulator
