// Finds room for a value when its planned place is taken: a free place, then moving smaller values aside, then more
// registers, and last evicting what is needed last, by Belady's rule (IBM Systems Journal, 1966).

#include "regalloc/register_file.h"

#include "mir/effects.h"
#include "regalloc/budgets.h"
#include "support/error.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

namespace {

bool includes(Phase phase, Phase part) {
  return (unsigned(phase) & unsigned(part)) != 0;
}

RegisterMask maskOf(Register first, unsigned dwords) {
  RegisterMask mask;
  mask.add(first, dwords);
  return mask;
}

} // namespace

RegisterFile::RegisterFile(const Function& function, Bank bank, const Lifetimes& lifetimes,
                           const RegisterSupply& supply, Planner& planner)
    : function(function), bank(bank), lifetimes(lifetimes), planner(planner), available(supply), opened(supply.cheap),
      entries(function.values.size()) {}

bool RegisterFile::grow() {
  RegisterMask more = available.usable - available.costly - opened;
  if (!more.any())
    more = available.usable - opened;
  unsigned added = 0;
  for (unsigned number = more.next(0); number < RegisterMask::capacity && added < available.step;
       number = more.next(number + 1), ++added)
    opened.add(number);
  return added != 0;
}

void RegisterFile::clear() {
  for (unsigned number = held.next(0); number < RegisterMask::capacity; number = held.next(number + 1))
    entries[owners[number]].at = noRegister;
  held = {};
}

void RegisterFile::put(Value value, Register first) {
  unsigned dwords = sizeOf(value);
  entries[value].at = first;
  std::fill_n(owners.begin() + first, dwords, value);
  held.add(first, dwords);
  if (dies(value))
    dying.add(first, dwords);
}

void RegisterFile::release(Value value) {
  Register first = std::exchange(entries[value].at, noRegister);
  if (first == noRegister)
    return;
  held.remove(first, sizeOf(value));
  dying.remove(first, sizeOf(value));
}

void RegisterFile::beginStep(Position at, BlockId in) {
  ++step;
  position = at;
  block = in;
  dying = pinned = claimedBefore = claimedAfter = {};
  changed.clear();
}

void RegisterFile::markSource(Value value, bool diesHere) {
  Entry& entry = entries[value];
  entry.sourceIn = step;
  entry.dies = diesHere;
  if (diesHere && entry.at != noRegister)
    dying.add(entry.at, sizeOf(value));
}

void RegisterFile::noteChange(Value value) {
  Entry& entry = entries[value];
  if (std::exchange(entry.changedIn, step) == step)
    return;
  entry.origin = entry.at;
  changed.push_back({value, entry.at});
}

Register RegisterFile::originOf(Value value) const {
  return entries[value].changedIn == step ? entries[value].origin : entries[value].at;
}

void RegisterFile::lift(Value value) {
  noteChange(value);
  release(value);
}

void RegisterFile::claim(const RegisterMask& registers, Phase phase) {
  if (includes(phase, Phase::Before))
    claimedBefore = claimedBefore | registers;
  if (includes(phase, Phase::After))
    claimedAfter = claimedAfter | registers;
}

void RegisterFile::claim(Register first, unsigned dwords, Phase phase) {
  if (includes(phase, Phase::Before))
    claimedBefore.add(first, dwords);
  if (includes(phase, Phase::After))
    claimedAfter.add(first, dwords);
}

void RegisterFile::pin(Value value) {
  pinned.add(registerOf(value), sizeOf(value));
}

RegisterMask RegisterFile::claims(Phase phase) const {
  return phase == Phase::Before ? claimedBefore : phase == Phase::After ? claimedAfter : claimedBefore | claimedAfter;
}

RegisterMask RegisterFile::busy(Phase phase) const {
  return inTheWay(phase) | claims(phase);
}

llvm::SmallVector<Value, 8> RegisterFile::liftAll(const RegisterMask& registers) {
  llvm::SmallVector<Value, 8> lifted;
  for (unsigned number = registers.next(0); number < RegisterMask::capacity; number = registers.next(number + 1)) {
    if (!held.has(number))
      continue;
    lifted.push_back(owners[number]);
    lift(owners[number]);
  }
  return lifted;
}

void RegisterFile::makeWay() {
  RegisterMask conflicts = ((held & claimedBefore) | ((held - dying) & claimedAfter)) - pinned;
  if (!conflicts.any())
    return;
  llvm::SmallVector<Value, 8> lifted = liftAll(conflicts);
  // Across a call there may be no place for all, and then those that are needed soonest should get one.
  std::ranges::stable_sort(lifted, {}, [&](Value value) { return lifetimes.distanceToUse(value, position, block); });
  llvm::erase_if(lifted, [&](Value value) {
    if (isSource(value))
      return false;
    if (isConstantDefinition(*lifetimes[value].definition))
      return true;
    Register first = placeBesideNeighbour(value, freeFor(value, Phase::Both));
    if (first == noRegister)
      first = findPlace(value, freeFor(value, Phase::Both), Phase::Both);
    if (first == noRegister)
      first = findPlace(value, available.usable - busy(Phase::Both), Phase::Both);
    if (first != noRegister)
      put(value, first);
    return true;
  });
  relocate(std::move(lifted));
}

RegisterMask RegisterFile::freeFor(Value value, Phase phase) const {
  const Lifetime& lifetime = lifetimes[value];
  if (lifetime.crossesCall && !isConstantDefinition(*lifetime.definition)) {
    RegisterMask preserved = (available.usable & available.preserved) - busy(phase);
    if (preserved.findRun(sizeOf(value), alignmentOf(sizeOf(value))) != noRegister)
      return preserved;
  }
  return cheaplyFree(phase);
}

/// The two halves of an aligned pair that a call drives out stay a pair, so that one instruction moves both.
Register RegisterFile::placeBesideNeighbour(Value value, const RegisterMask& among) const {
  const Register origin = originOf(value);
  auto neighbour = std::ranges::find(changes(), origin ^ 1, &Change::origin);
  if (!lifetimes[value].crossesCall || neighbour == changes().end() || sizeOf(value) != 1 ||
      !lifetimes[neighbour->value].crossesCall)
    return noRegister;
  const Register placed = registerOf(neighbour->value);
  const Register pair = placed == noRegister ? among.findRun(2, 2) : placed & ~1;
  return pair != noRegister && among.has(pair + origin % 2) ? pair + origin % 2 : noRegister;
}

Register RegisterFile::findPlace(Value value, const RegisterMask& among, Phase phase) const {
  Register home = planner.homeOf(value);
  return fits(available.usable - busy(phase), home, sizeOf(value)) ? home : planner.bestPlace(value, among, position);
}

void RegisterFile::bringIn(Value value, Register preferred) {
  noteChange(value);
  const Phase phase = phaseOf(value);
  Register first = preferred != noRegister ? preferred : findPlace(value, cheaplyFree(phase), phase);
  put(value, first != noRegister ? first : makeRoom(sizeOf(value), phase));
}

bool RegisterFile::tryBringIn(Value value) {
  unsigned dwords = sizeOf(value);
  if (cheaplyFree(Phase::Both).findRun(dwords, alignmentOf(dwords)) == noRegister &&
      evictFor(dwords, Phase::Both) == noRegister)
    return false;
  markSource(value, false);
  bringIn(value);
  return true;
}

bool RegisterFile::tryVacate(Register first, unsigned dwords, Phase phase) {
  const RegisterMask obstacles = inTheWay(phase);
  if (!fits(available.usable - claims(phase) - (pinned & obstacles), first, dwords))
    return false;
  RegisterMask taken = maskOf(first, dwords);
  llvm::SmallVector<std::pair<Value, Register>, 8> moves;
  for (unsigned number = obstacles.next(first); number < first + dwords;) {
    Value value = owners[number];
    Register place = planner.bestPlace(value, freeFor(value, phaseOf(value)) - taken, position);
    if (place == noRegister)
      return false;
    taken.add(place, sizeOf(value));
    moves.emplace_back(value, place);
    number = obstacles.next(registerOf(value) + sizeOf(value));
  }
  for (auto [value, place] : moves) {
    lift(value);
    put(value, place);
  }
  return true;
}

void RegisterFile::relocate(llvm::SmallVector<Value, 8> values) {
  unsigned needed = 0;
  for (Value value : values)
    needed += sizeOf(value);
  // Dying sources can sit under the results, which leaves their own registers to the values that live on.
  if (cheaplyFree(Phase::Both).count() < needed)
    values.append(liftAll(dying - pinned - claimedAfter));
  std::ranges::stable_sort(values, {}, [&](Value value) { return std::pair(!dies(value), -int(sizeOf(value))); });
  for (Value value : values) {
    unsigned dwords = sizeOf(value);
    Register underResult = (claimedAfter & cheaplyFree(Phase::Before)).findRun(dwords, alignmentOf(dwords));
    bringIn(value, dies(value) ? underResult : noRegister);
  }
}

Register RegisterFile::cheapestToVacate(unsigned dwords, Phase phase, unsigned largestMoved) const {
  RegisterMask obstacles = inTheWay(phase);
  RegisterMask candidates = opened - claims(phase) - (pinned & obstacles);
  Register best = noRegister;
  unsigned lowestCost = ~0u;
  for (Register first = candidates.findRun(dwords, alignmentOf(dwords)); first != noRegister;
       first = candidates.findRun(dwords, alignmentOf(dwords), first + 1)) {
    unsigned cost = 0;
    for (unsigned number = obstacles.next(first); number < first + dwords && cost < lowestCost;) {
      unsigned size = sizeOf(owners[number]);
      cost = size > largestMoved ? ~0u : cost + size;
      number = obstacles.next(registerOf(owners[number]) + size);
    }
    if (cost < lowestCost) {
      lowestCost = cost;
      best = first;
    }
  }
  return best;
}

uint64_t RegisterFile::distanceToNeed(Value value) const {
  constexpr uint64_t never = UINT32_MAX;
  uint64_t distance = 1 + lifetimes.distanceToUse(value, position, block);
  if (isConstantDefinition(*lifetimes[value].definition))
    return distance * budgets::constantDistanceFactor;
  Value phi = lifetimes.nextPhi(value, position);
  return !phi ? distance : entries[phi].staysInMemory ? never : distance + lifetimes.distanceToFirstUse(phi);
}

// Belady's rule: give up what is needed last.
Register RegisterFile::bestToEvict(unsigned dwords, Phase phase) const {
  RegisterMask obstacles = inTheWay(phase);
  std::array<uint64_t, RegisterMask::capacity> distances;
  distances.fill(UINT64_MAX);
  for (unsigned number = obstacles.next(0); number < RegisterMask::capacity;) {
    Value value = owners[number];
    std::fill_n(distances.begin() + number, sizeOf(value), isSource(value) ? 0 : distanceToNeed(value));
    number = obstacles.next(number + sizeOf(value));
  }

  RegisterMask candidates = opened - claims(phase) - (pinned & obstacles);
  Register best = noRegister;
  uint64_t furthest = 0;
  for (unsigned first = 0; first + dwords <= RegisterMask::capacity; first += alignmentOf(dwords)) {
    if (distances[first] <= furthest || !candidates.hasAll(first, dwords))
      continue;
    uint64_t nearest = *std::min_element(distances.begin() + first, distances.begin() + first + dwords);
    if (nearest > furthest) {
      furthest = nearest;
      best = first;
    }
  }
  return best;
}

Register RegisterFile::vacate(Register first, unsigned dwords, Phase phase) {
  llvm::SmallVector<Value, 8> lifted = liftAll(inTheWay(phase) & maskOf(first, dwords));
  RegisterMask before = claimedBefore;
  RegisterMask after = claimedAfter;
  claim(first, dwords, phase);
  relocate(std::move(lifted));
  claimedBefore = before;
  claimedAfter = after;
  return first;
}

/// Gives `noRegister` rather than take more registers, or spill in a function that need not.
Register RegisterFile::tryMakeRoom(unsigned dwords, Phase phase) {
  RegisterMask free = cheaplyFree(phase);
  if (Register first = free.findRun(dwords, alignmentOf(dwords)); first != noRegister)
    return first;
  // Moving only smaller values ends the recursion through `relocate`.
  if (free.count() >= dwords)
    if (Register first = cheapestToVacate(dwords, phase, dwords - 1); first != noRegister)
      return vacate(first, dwords, phase);
  if ((available.usable - opened).any() || lifetimes.peakPressure() <= available.usable.count())
    return noRegister;
  return evictFor(dwords, phase);
}

Register RegisterFile::evictFor(unsigned dwords, Phase phase) {
  Register first = bestToEvict(dwords, phase);
  if (first != noRegister)
    liftAll(inTheWay(phase) & maskOf(first, dwords));
  return first;
}

Register RegisterFile::makeRoom(unsigned dwords, Phase phase) {
  do {
    if (Register first = tryMakeRoom(dwords, phase); first != noRegister)
      return first;
  } while (grow());
  if (Register first = evictFor(dwords, phase); first != noRegister)
    return first;
  // A source stands in every window. Taking the lowest leaves the rest in one piece, and the recursion ends because
  // each level claims more registers.
  RegisterMask movable = opened - claims(phase) - (pinned & inTheWay(phase));
  if (Register first = movable.findRun(dwords, alignmentOf(dwords)); first != noRegister)
    return vacate(first, dwords, phase);
  fail("an instruction needs more ", bank == Bank::Scalar ? "scalar" : "vector", " registers at once than the ",
       available.usable.count(), " that the function may use");
}

} // namespace swell::regalloc
