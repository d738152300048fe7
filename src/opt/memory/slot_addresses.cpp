#include "opt/memory/slot_addresses.h"

#include "ir/analysis/known_bits.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

bool keepsPlace(const Instruction& instruction) {
  const AddressSpace space = instruction.memory.space;
  return instruction.op == Op::PtrAdd ||
         (instruction.op == Op::AddrSpaceCast && (space == AddressSpace::Flat || space == AddressSpace::Private));
}

/// Whether operand `index` of `user` is an address that it does no more with than access.
bool isPlainUse(const Function& function, Value user, unsigned index) {
  const Instruction& instruction = function[user];
  if (!instruction.memory.isSimple())
    return false;
  if (isTransfer(instruction.op))
    return index < (instruction.op == Op::MemSet ? 1 : 2) && function.isConstant(function.operand(user, 2));
  return index == 0 && (instruction.op == Op::Load || instruction.op == Op::Store || instruction.isLifetimeMarker());
}

} // namespace

SlotAddresses::SlotAddresses(const Function& function)
    : function(function), places(function.valueCount()), slotUses(function.stackSlots.size()) {
  KnownBitsAnalysis known(function);
  for (Block block : function.blocks()) {
    for (Value value : function.instructions(block)) {
      const Instruction& instruction = function[value];
      Place& place = places[value];
      if (instruction.op == Op::StackAddress)
        place.slot = uint32_t(instruction.immediate);
      else if (keepsPlace(instruction))
        place = places[function.operand(value, 0)];
      if (instruction.op != Op::Phi)
        inspect(value);
      if (!place)
        continue;
      allPointers.push_back(value);
      if (instruction.op != Op::PtrAdd)
        continue;
      if (const Value step = function.operand(value, 1); function.isConstant(step)) {
        place.offset += uint32_t(function[step].immediate);
      } else {
        const uint32_t strides = place.stride | 1u << std::min(known(step).trailingZeros(), 16u);
        place.stride = strides & -strides;
      }
    }
  }
  for (Block block : function.blocks())
    for (Value phi = function[block].first; function.op(phi) == Op::Phi; phi = function.next(phi))
      inspect(phi);
}

void SlotAddresses::inspect(Value user) {
  for (auto [index, operand] : llvm::enumerate(function.operands(user))) {
    const Place place = places[operand];
    if (!place || (index == 0 && places[user]))
      continue;
    Uses& uses = slotUses[place.slot];
    uses.isIndexed |= place.stride != 0;
    if (!isPlainUse(function, user, unsigned(index)))
      uses.escapes = true;
    else if (allUsers.empty() || allUsers.back() != user)
      allUsers.push_back(user);
  }
}

Place SlotAddresses::accessedPlace(Value access) const {
  Place place = placeOf(function.operand(access, 0));
  place.offset += uint32_t(function[access].offset());
  return place;
}

bool hasStackSlots(const Function& function) {
  return std::ranges::any_of(function.stackSlots, &StackSlot::bytes);
}

} // namespace swell::opt
