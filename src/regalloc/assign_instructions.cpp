// What the assigner does for one instruction: it brings the sources into registers, meets the fixed and tied operands,
// and places the results. All the moves that this takes become one parallel copy ahead of the instruction.

#include "regalloc/assigner.h"

#include "mir/effects.h"
#include "regalloc/budgets.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

RegisterMask preservedBy(const target::Subtarget& subtarget, target::CallingConvention convention, Bank bank) {
  target::RegisterSet preserved = target::preservedRegisters(subtarget, convention);
  RegisterMask mask;
  for (unsigned number = 0; number < RegisterMask::capacity; ++number)
    if (preserved[firstCodeOf(bank) + number])
      mask.add(number);
  return mask;
}

bool Assigner::isCopied(unsigned source) const {
  return std::ranges::find(copies, source, &PrivateCopy::source) != copies.end();
}

void Assigner::reloadAhead(std::span<Instruction* const> upcoming) {
  int room = file.supply().usable.count() / budgets::reloadShareOfFile;
  for (const Instruction* instruction : upcoming.first(std::min(upcoming.size(), budgets::reloadLookAhead))) {
    if (instruction->is(Pseudo::Call))
      return;
    for (const Operand& source : instruction->sources()) {
      if (!lifetimes.inBank(source) || !slots.hasSlot(source.value()) ||
          file.registerOf(source.value()) != noRegister || file.originOf(source.value()) != noRegister)
        continue;
      room -= file.sizeOf(source.value());
      if (room < 0 || !file.tryBringIn(source.value()))
        return;
    }
  }
}

void Assigner::assign(Instruction& instruction, std::span<Instruction* const> upcoming) {
  bool constrained = instruction.is(Pseudo::Call);
  unsigned widest = 0;
  for (const Operand& operand : instruction.operands()) {
    if (lifetimes.inBank(operand)) {
      widest = std::max(widest, file.sizeOf(operand.value()));
      constrained |= operand.isFixed();
    }
  }
  file.beginStep(position, block);
  resultPlaces.assign(instruction.resultCount, noRegister);
  copies.clear();
  if (!constrained && (widest > 2 || instruction.sourceCount > 8) && overfillsFile(instruction))
    return assignFromMemory(instruction);
  for (const Operand& source : instruction.sources())
    if (lifetimes.inBank(source) && !source.isFixed())
      file.markSource(source.value(), source.last);
  if (constrained) {
    claimFixedResults(instruction);
    claimFixedSources(instruction);
    file.makeWay();
  }
  for (unsigned index = 0; index < instruction.sourceCount; ++index) {
    const Operand& source = instruction.source(index);
    if (lifetimes.inBank(source) && !source.isFixed() && file.registerOf(source.value()) == noRegister)
      fetchSource(instruction, index);
  }

  // The most constrained results go first.
  auto isOpen = [&](unsigned index) {
    return resultPlaces[index] == noRegister && lifetimes.inBank(instruction.result(index));
  };
  for (unsigned index = 0; index < instruction.resultCount; ++index)
    if (isOpen(index) && instruction.result(index).isTied())
      placeTiedResult(instruction, index);
  for (unsigned index = 0; index < instruction.resultCount; ++index)
    if (isOpen(index) && instruction.result(index).earlyClobber)
      placeResult(instruction, index, Phase::Both);
  for (unsigned index = 0; index < instruction.resultCount; ++index)
    if (isOpen(index))
      placeResult(instruction, index, Phase::After);

  auto isReload = [&](RegisterFile::Change change) {
    return change.origin == noRegister && slots.hasSlot(change.value);
  };
  if (bank != Bank::Scalar && !constrained && std::ranges::any_of(file.changes(), isReload))
    reloadAhead(upcoming);
  if (!copies.empty() || !file.changes().empty())
    emitTransfers(instruction);
  rewrite(instruction);
}

void Assigner::fetchSource(const Instruction& instruction, unsigned index) {
  const Operand& source = instruction.source(index);
  auto isTiedHere = [&](const Operand& result) { return result.isTied() && result.tiedSource == index; };
  // Each scalar dword takes an instruction to reload, so a wide tuple had better stay where it is.
  if (bank != Bank::Scalar || 2 * source.dwords >= file.sizeOf(source.value()) ||
      std::ranges::any_of(instruction.results(), isTiedHere))
    return file.bringIn(source.value());
  // One register for each distinct part, since vector instructions may read only so many.
  auto same =
      std::ranges::find_if(copies, [&](PrivateCopy copy) { return instruction.source(copy.source).sameAs(source); });
  if (same != copies.end())
    return copies.push_back({index, same->first});
  Register first = file.makeRoom(source.dwords, Phase::Before);
  file.claim(first, source.dwords, Phase::Before);
  copies.push_back({index, first});
}

/// Whether the values that it reads and writes do not fit in registers together.
bool Assigner::overfillsFile(const Instruction& instruction) const {
  // `fetchSource` already takes only the needed parts of scalar tuples.
  if (!isGather(instruction) && (bank == Bank::Scalar || instruction.is(Pseudo::Split)))
    return false;
  auto roomFor = [&](const Operand& operand) {
    const unsigned dwords = file.sizeOf(operand.value());
    return unsigned(llvm::alignTo(dwords, file.alignmentOf(dwords)));
  };
  unsigned before = 0;
  unsigned after = 0;
  for (const Operand& result : instruction.results()) {
    if (!lifetimes.inBank(result))
      continue;
    after += roomFor(result);
    if (result.isTied() ? !instruction.source(result.tiedSource).last : result.earlyClobber)
      before += roomFor(result);
  }
  llvm::SmallVector<Value, 32> seen;
  for (const Operand& source : instruction.sources()) {
    if (!lifetimes.inBank(source) || llvm::is_contained(seen, source.value()))
      continue;
    seen.push_back(source.value());
    before += roomFor(source);
    after += source.last ? 0 : roomFor(source);
  }
  return after > 0 && std::max(before, after) > file.supply().usable.count();
}

bool Assigner::isGather(const Instruction& instruction) const {
  return (instruction.is(Pseudo::Copy) || instruction.is(Pseudo::Join)) && lifetimes.inBank(instruction.result());
}

/// Evicts the sources, and fetches only the parts that are read: straight into the result, where it may replace them.
void Assigner::assignFromMemory(Instruction& instruction) {
  for (const Operand& source : instruction.sources())
    if (lifetimes.inBank(source))
      file.lift(source.value());
  auto take = [&](unsigned dwords, Phase phase) {
    Register first = file.makeRoom(dwords, phase);
    file.claim(first, dwords, phase);
    return first;
  };
  if (auto accumulator = matrixAccumulator(instruction); accumulator && instruction.source(*accumulator).isValue())
    instruction.result() = instruction.result().tiedTo(*accumulator);
  for (unsigned index = 0; index < instruction.resultCount; ++index) {
    const Operand& result = instruction.result(index);
    if (!lifetimes.inBank(result))
      continue;
    resultPlaces[index] = take(result.dwords, Phase::Both);
    if (result.isTied())
      copies.push_back({result.tiedSource, resultPlaces[index]});
  }
  unsigned offset = 0;
  for (unsigned index = 0; index < instruction.sourceCount; offset += instruction.source(index++).dwords) {
    const Operand& source = instruction.source(index);
    if (lifetimes.inBank(source) && !isCopied(index))
      copies.push_back(
          {index, isGather(instruction) ? Register(resultPlaces[0] + offset) : take(source.dwords, Phase::Before)});
  }
  emitTransfers(instruction);
  rewrite(instruction);
}

void Assigner::claimFixedResults(const Instruction& instruction) {
  if (instruction.is(Pseudo::Call)) {
    auto convention = target::CallingConvention(instruction.auxiliary);
    file.claim(~preservedBy(function.subtarget, convention, bank), Phase::After);
    // The call writes the return address before the callee reads anything.
    if (bank == Bank::Scalar)
      file.claim(target::abi::returnAddress, 2, Phase::Both);
  }
  for (unsigned index = 0; index < instruction.resultCount; ++index) {
    const Operand& result = instruction.result(index);
    if (!result.isFixed() || !lifetimes.inBank(result))
      continue;
    resultPlaces[index] = result.code - firstCodeOf(bank);
    file.claim(resultPlaces[index], result.dwords, result.earlyClobber || result.isTied() ? Phase::Both : Phase::After);
    if (result.isTied())
      copies.push_back({result.tiedSource, resultPlaces[index]});
  }
}

void Assigner::claimFixedSources(const Instruction& instruction) {
  auto isReadElsewhere = [&](Value value) {
    return std::ranges::any_of(instruction.sources(), [&](const Operand& other) {
      return other.isValue() && !other.isFixed() && other.value() == value;
    });
  };
  llvm::SmallVector<Placement, 4> settled;
  for (unsigned index = 0; index < instruction.sourceCount; ++index) {
    const Operand& source = instruction.source(index);
    if (!source.isFixed() || !lifetimes.inBank(source) || isCopied(index))
      continue;
    Value value = source.value();
    Register first = source.code - firstCodeOf(bank);
    // A value that lives on moves for good, so that it is already there for the next such instruction.
    bool stays = !source.last && isWhole(source) && !file.isClaimed(first, source.dwords, Phase::Both) &&
                 !isReadElsewhere(value) && std::ranges::find(settled, value, &Placement::value) == settled.end();
    file.claim(first, source.dwords, stays ? Phase::Both : Phase::Before);
    copies.push_back({index, first});
    if (stays)
      settled.push_back({value, first});
    if (stays || (source.last && !isReadElsewhere(value)))
      file.lift(value);
  }
  file.makeWay();
  for (Placement placement : settled) {
    file.put(placement.value, placement.first);
    file.markSource(placement.value, false);
    file.pin(placement.value);
    llvm::erase_if(copies, [&](PrivateCopy copy) { return copy.first == placement.first; });
  }
}

void Assigner::placeTiedResult(const Instruction& instruction, unsigned index) {
  const Operand& result = instruction.result(index);
  const Operand& source = instruction.source(result.tiedSource);
  if (source.isFixed()) {
    resultPlaces[index] = source.code - firstCodeOf(bank);
    file.claim(resultPlaces[index], result.dwords, Phase::After);
    file.makeWay();
    return;
  }
  if (lifetimes.inBank(source) && source.last) {
    Register first = file.registerOf(source.value()) + source.offset;
    auto sharesValue = [&](const Operand& other) { return other.isValue() && other.value() == source.value(); };
    bool readTwice = result.earlyClobber && std::ranges::count_if(instruction.sources(), sharesValue) > 1;
    if (!readTwice && source.dwords == result.dwords && first % file.alignmentOf(result.dwords) == 0 &&
        !file.isClaimed(first, result.dwords, Phase::After)) {
      file.pin(source.value());
      file.claim(first, result.dwords, Phase::After);
      resultPlaces[index] = first;
      return;
    }
  }
  placeResult(instruction, index, Phase::Both);
  copies.push_back({result.tiedSource, resultPlaces[index]});
}

/// The place that turns most of a copy, join or split into nothing.
Register Assigner::inheritedPlace(const Instruction& instruction, unsigned index, const RegisterMask& free) const {
  unsigned dwords = instruction.result(index).dwords;
  auto placeOf = [&](const Operand& source) -> unsigned {
    bool usable = lifetimes.inBank(source) && source.last && file.registerOf(source.value()) != noRegister;
    return usable ? file.registerOf(source.value()) + source.offset : noRegister;
  };
  if (instruction.is(Pseudo::Split)) {
    unsigned first = placeOf(instruction.source(0));
    for (const Operand& earlier : instruction.results().first(index))
      first += earlier.dwords;
    return file.fits(free, first, dwords) ? first : noRegister;
  }
  // A majority vote, weighted by size.
  Register best = noRegister;
  int lead = 0;
  unsigned offset = 0;
  for (const Operand& source : instruction.sources()) {
    unsigned first = placeOf(source) - offset;
    offset += source.dwords;
    if (!file.fits(free, first, dwords))
      continue;
    lead += first == best ? int(source.dwords) : -int(source.dwords);
    if (lead < 0) {
      best = first;
      lead = -lead;
    }
  }
  return best;
}

/// VCC or M0, which are not among the usable registers, if the result may be defined there and gains by it.
Register Assigner::specialPlace(const Instruction& instruction, unsigned index) const {
  const Value value = instruction.result(index).value();
  if (bank != Bank::Scalar || lifetimes[value].crossesCall)
    return noRegister;
  const target::OpcodeInfo* info = instruction.isReal() ? &target::info(instruction.opcode) : nullptr;
  const Register home = planner.homeOf(value);
  if (home == target::code::m0)
    return (info ? info->has(target::Flag::Salu) : instruction.is(Pseudo::Copy)) ? home : noRegister;
  const bool isBriefMask = home == noRegister && info && info->results[index].type == target::OperandType::Mask &&
                           lifetimes[value].end - position < budgets::lifeInVcc;
  const bool fillsVcc = file.sizeOf(value) == function.subtarget.laneMaskDwords();
  return fillsVcc && (home == target::code::vcc || isBriefMask) ? target::code::vcc : noRegister;
}

/// A place for a result that is free, or `noRegister` if others must make room.
Register Assigner::choosePlace(const Instruction& instruction, unsigned index, Phase phase) {
  const Value value = instruction.result(index).value();
  const unsigned dwords = file.sizeOf(value);
  const RegisterMask busy = file.busy(phase);
  if (Register special = specialPlace(instruction, index); special != noRegister && !busy.hasAny(special, dwords))
    return special;

  const RegisterMask free = file.supply().usable - busy;
  const Register home = planner.homeOf(value);
  const bool isHomeFree = file.fits(free, home, dwords);
  if (instruction.is(Pseudo::Split) || (isGather(instruction) && !isHomeFree)) {
    const bool staysAcrossCall = lifetimes[value].crossesCall && file.supply().preserved.any();
    if (Register first = inheritedPlace(instruction, index, staysAcrossCall ? file.freeFor(value, phase) : free);
        first != noRegister)
      return first;
  }
  if (isHomeFree)
    return home;
  // What stands in the way of a tuple, or in an argument's register until the call, would have to move anyway.
  const bool holdsSurvivor =
      home < RegisterMask::capacity && file.occupied().has(home) && lifetimes[file.ownerOf(home)].crossesCall;
  if ((planner.isPartOfTuple(value) || holdsSurvivor) && file.tryVacate(home, dwords, phase))
    return home;
  if (auto accumulator = accumulatorOf(instruction)) {
    const Operand& source = instruction.source(*accumulator);
    if (lifetimes.inBank(source) && file.fits(free, file.registerOf(source.value()) + source.offset, dwords) &&
        home != noRegister)
      return file.registerOf(source.value()) + source.offset;
  }
  return planner.bestPlace(value, file.freeFor(value, phase), position);
}

void Assigner::placeResult(const Instruction& instruction, unsigned index, Phase phase) {
  unsigned dwords = instruction.result(index).dwords;
  Register first = choosePlace(instruction, index, phase);
  if (first == noRegister)
    first = file.makeRoom(dwords, phase);
  file.claim(first, dwords, phase);
  resultPlaces[index] = first;
}

void Assigner::emitTransfers(const Instruction& instruction) {
  auto diesHere = [&](Value value) {
    return std::ranges::any_of(instruction.sources(), [&](const Operand& source) {
      return source.isValue() && source.last && source.value() == value;
    });
  };
  for (auto [value, origin] : file.changes()) {
    Operand whole = function.whole(value);
    Register now = file.registerOf(value);
    if (now != noRegister)
      transfers.add(transfers.physical(whole, now), transfers.locate(whole, origin));
    else if (origin != noRegister && !diesHere(value) && slots.evict(value, block))
      transfers.add(inSlot(whole, bank), transfers.physical(whole, origin));
  }
  for (auto [index, first] : copies) {
    const Operand& source = instruction.source(index);
    Register origin = source.isValue() ? file.originOf(source.value()) : noRegister;
    transfers.add(transfers.physical(source, first), transfers.locate(source, origin));
  }
  transfers.flush(rebuilt);
}

void Assigner::rewrite(Instruction& instruction) {
  llvm::SmallVector<Value, 8> dead;
  for (const Operand& source : instruction.sources())
    if (lifetimes.inBank(source) && source.last)
      dead.push_back(source.value());
  for (auto [index, first] : copies)
    instruction.source(index) = transfers.physical(instruction.source(index), first);
  for (Operand& source : instruction.sources())
    if (lifetimes.inBank(source))
      source = transfers.physical(source, file.registerOf(source.value()) + source.offset);
  for (Value value : dead)
    file.release(value);

  for (unsigned index = 0; index < instruction.resultCount; ++index) {
    Operand& result = instruction.result(index);
    if (resultPlaces[index] == noRegister)
      continue;
    if (!result.last) {
      file.put(result.value(), resultPlaces[index]);
      planner.defined(result.value(), resultPlaces[index], position);
    }
    result = transfers.physical(result, resultPlaces[index]);
  }
}

} // namespace swell::regalloc
