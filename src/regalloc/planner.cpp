#include "regalloc/planner.h"

#include "mir/effects.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

Planner::Planner(const Function& function, Bank bank, const Lifetimes& lifetimes, RegisterFile& file)
    : function(function), bank(bank), lifetimes(lifetimes), file(file), planned(function.values.size(), noRegister) {}

/// Visits the value, its consumer, that one's consumer and so on, until `visit` returns true.
template <typename Visit>
void Planner::forEachConsumer(Value value, Visit visit) const {
  constexpr unsigned longestChain = 16;
  Ancestor current{value};
  for (unsigned steps = 0; steps < longestChain && !visit(current); ++steps) {
    const Lifetime& lifetime = lifetimes[current.value];
    if (!lifetime.consumer)
      return;
    bool closesLoop = lifetimes[lifetime.consumer].start <= lifetime.start;
    if (closesLoop && planned[lifetime.consumer] == noRegister)
      return;
    current = {lifetime.consumer, current.offset + lifetime.offsetInConsumer};
  }
}

Register Planner::plannedFor(Value value) const {
  Register found = noRegister;
  forEachConsumer(value, [&](Ancestor ancestor) {
    Register first = planned[ancestor.value];
    if (first == noRegister && !lifetimes[ancestor.value].crossesCall)
      first = lifetimes[ancestor.value].demanded;
    if (first != noRegister)
      found = first + ancestor.offset;
    return first != noRegister;
  });
  return found;
}

bool Planner::fits(const RegisterMask& free, unsigned first, unsigned dwords) const {
  return first < RegisterMask::capacity && first % file.alignmentOf(dwords) == 0 && free.hasAll(first, dwords);
}

/// The place that turns most of a copy, join or split into nothing.
Register Planner::inherited(const Instruction& instruction, unsigned index, const RegisterMask& free) const {
  unsigned dwords = instruction.result(index).dwords;
  auto placeOf = [&](const Operand& source) -> unsigned {
    bool usable = lifetimes.inBank(source) && source.last && file.registerOf(source.value()) != noRegister;
    return usable ? file.registerOf(source.value()) + source.offset : noRegister;
  };
  if (instruction.is(Pseudo::Split)) {
    unsigned first = placeOf(instruction.source(0));
    for (const Operand& earlier : instruction.results().first(index))
      first += earlier.dwords;
    return fits(free, first, dwords) ? first : noRegister;
  }
  // A majority vote, weighted by size.
  Register best = noRegister;
  int lead = 0;
  unsigned offset = 0;
  for (const Operand& source : instruction.sources()) {
    unsigned first = placeOf(source) - offset;
    offset += source.dwords;
    if (!fits(free, first, dwords))
      continue;
    lead += first == best ? int(source.dwords) : -int(source.dwords);
    if (lead < 0) {
      best = first;
      lead = -lead;
    }
  }
  return best;
}

/// The place next to a part of the same join that is already in a register.
Register Planner::besideSiblings(Value value, const RegisterMask& free) const {
  const Lifetime& lifetime = lifetimes[value];
  if (!lifetime.consumer || !lifetimes[lifetime.consumer].definition->is(Pseudo::Join))
    return noRegister;
  for (const Operand& sibling : lifetimes[lifetime.consumer].definition->sources()) {
    if (!lifetimes.inBank(sibling) || lifetimes[sibling.value()].consumer != lifetime.consumer ||
        file.registerOf(sibling.value()) == noRegister)
      continue;
    unsigned tuple = file.registerOf(sibling.value()) - lifetimes[sibling.value()].offsetInConsumer;
    unsigned tupleDwords = file.sizeOf(lifetime.consumer);
    if (fits(file.supply().usable, tuple, tupleDwords) &&
        fits(free, tuple + lifetime.offsetInConsumer, file.sizeOf(value)))
      return tuple + lifetime.offsetInConsumer;
  }
  return noRegister;
}

Register Planner::firstFit(const RegisterMask& free, unsigned dwords, Position now, Position end) const {
  auto isWanted = [&](const Reservation& reservation) { return now < reservation.until && end > reservation.from; };
  auto search = [&](const RegisterMask& among, unsigned alignment) {
    Register first = among.findRun(dwords, alignment);
    while (first != noRegister &&
           std::any_of(reservations.begin() + first, reservations.begin() + first + dwords, isWanted))
      first = among.findRun(dwords, alignment, first + 1);
    return first;
  };
  // Wide tuples keep to their own alignment and the rest fills the gaps, as in a buddy allocator.
  unsigned alignment = file.alignmentOf(dwords);
  if (unsigned group = lifetimes.tupleGroup(); group > 1) {
    unsigned natural = std::max(alignment, std::min(std::bit_floor(dwords), group));
    for (unsigned size = 2 * natural; size <= group; size *= 2)
      if (Register first = search(free & file.unoccupied().leftovers(size), natural); first != noRegister)
        return first;
    if (Register first = search(free, natural); first != noRegister)
      return first;
  }
  return search(free, alignment);
}

/// Whether the value may be defined right in VCC or M0, which are not among the usable registers.
bool Planner::mayTakeSpecial(const Instruction& instruction, Value value, Register first) const {
  if (bank != Bank::Scalar || lifetimes[value].crossesCall)
    return false;
  if (first == target::code::vcc)
    return file.sizeOf(value) == function.subtarget.laneMaskDwords();
  bool isScalarAlu = instruction.isReal() && target::info(instruction.opcode).has(target::Flag::Salu);
  return first == target::code::m0 && file.sizeOf(value) == 1 && (isScalarAlu || instruction.is(Pseudo::Copy));
}

Register Planner::choose(const Instruction& instruction, unsigned index, Phase phase, Position now) {
  Value value = instruction.result(index).value();
  const Lifetime& lifetime = lifetimes[value];
  unsigned dwords = file.sizeOf(value);
  RegisterMask busy = file.busy(phase);
  RegisterMask anyFree = file.supply().usable - busy;
  RegisterMask free = file.comfortablyFree(phase);
  if (lifetime.crossesCall && !isConstantDefinition(*lifetime.definition) &&
      (anyFree & file.supply().preserved).findRun(dwords, file.alignmentOf(dwords)) != noRegister)
    free = anyFree = anyFree & file.supply().preserved;

  bool isMove = instruction.is(Pseudo::Copy) || instruction.is(Pseudo::Join) || instruction.is(Pseudo::Split);
  if (isMove)
    if (Register first = inherited(instruction, index, anyFree); first != noRegister)
      return first;
  Register wanted = plannedFor(value);
  if (wanted != noRegister && instruction.resultCount == 1 && file.shelterFromCalls(wanted, dwords))
    return choose(instruction, index, phase, now);
  if (Register first = wanted; first != noRegister)
    if (fits(anyFree, first, dwords) || (mayTakeSpecial(instruction, value, first) && !busy.hasAny(first, dwords)))
      return first;

  if (lifetime.consumer && planned[value] == noRegister) {
    if (Register first = besideSiblings(value, free); first != noRegister)
      return first;
    Ancestor widest{value};
    Position end = lifetime.end;
    forEachConsumer(value, [&](Ancestor ancestor) {
      if (file.sizeOf(ancestor.value) > file.sizeOf(widest.value))
        widest = ancestor;
      end = std::max(end, lifetimes[ancestor.value].end);
      return false;
    });
    if (widest.value != value) {
      Register first = firstFit(free, file.sizeOf(widest.value), now, end);
      // The tuple will need the room soon anyway, and making it now saves moving the parts.
      constexpr unsigned soon = 96;
      if (first == noRegister && file.sizeOf(widest.value) > 2 && lifetimes[widest.value].start - now < soon &&
          instruction.isReal() && instruction.resultCount == 1) {
        first = file.tryMakeRoom(file.sizeOf(widest.value), phase);
        free = file.comfortablyFree(phase);
      }
      if (first != noRegister && fits(free, first + widest.offset, dwords))
        return first + widest.offset;
    }
  }

  if (auto accumulator = accumulatorOf(instruction)) {
    const Operand& source = instruction.source(*accumulator);
    if (lifetimes.inBank(source) && fits(free, file.registerOf(source.value()) + source.offset, dwords))
      return file.registerOf(source.value()) + source.offset;
  }
  // A mask in VCC allows the short encodings, but one that stays there long denies them to many others.
  constexpr unsigned shortLife = 24;
  if (instruction.isReal() && target::info(instruction.opcode).results[index].type == target::OperandType::Mask &&
      lifetime.end - now < shortLife && mayTakeSpecial(instruction, value, target::code::vcc) &&
      !busy.hasAny(target::code::vcc, dwords))
    return target::code::vcc;

  if (RegisterMask demanded = lifetimes.soonDemanded(now, lifetime.end); demanded.any())
    if (Register first = firstFit(free - demanded, dwords, now, lifetime.end); first != noRegister)
      return first;
  Register first = firstFit(free, dwords, now, lifetime.end);
  return first != noRegister ? first : free.findRun(dwords, file.alignmentOf(dwords));
}

void Planner::defined(Value value, Register first, Position now) {
  const Lifetime& lifetime = lifetimes[value];
  if (lifetime.definition->is(Pseudo::Phi))
    plan(value, first, now);
  planned[value] = first;
  if (!lifetime.consumer || planned[lifetime.consumer] != noRegister)
    return;
  Ancestor root{value};
  forEachConsumer(value, [&](Ancestor ancestor) {
    const Lifetime& consumer = lifetimes[ancestor.value];
    bool hasPlace = planned[ancestor.value] != noRegister || (consumer.demanded != noRegister && !consumer.crossesCall);
    if (ancestor.value != value && hasPlace)
      return true;
    if (!fits(file.supply().usable, first - ancestor.offset, file.sizeOf(ancestor.value)))
      return true;
    root = ancestor;
    return false;
  });
  if (root.value != value)
    plan(root.value, first - root.offset, now);
}

void Planner::plan(Value root, Register first, Position now) {
  constexpr unsigned mostMembers = 1024;
  pending.assign(1, {root, first});
  for (unsigned members = 0; !pending.empty() && members < mostMembers; ++members) {
    auto [value, place] = pending.back();
    pending.pop_back();
    planned[value] = place;
    const Lifetime& lifetime = lifetimes[value];
    if (lifetime.start > now) {
      for (Reservation& reservation : std::span(reservations).subspan(place, file.sizeOf(value))) {
        reservation.from = reservation.until > now ? std::min(reservation.from, lifetime.start) : lifetime.start;
        reservation.until = std::max(reservation.until, lifetime.start);
      }
    }
    for (const Operand& source : lifetime.definition->sources().last(std::min(lifetime.definition->sourceCount, 64u))) {
      if (!lifetimes.inBank(source) || source.value() == root)
        continue;
      const Lifetime& member = lifetimes[source.value()];
      Register wanted = place + member.offsetInConsumer;
      if (member.consumer == value && member.start > now && planned[source.value()] != wanted)
        pending.emplace_back(source.value(), wanted);
    }
  }
}

} // namespace swell::regalloc
