// Moves a small array to registers although it is indexed: its cells become SSA variables, and a variable index a tree
// of selects. It sees loads and stores of private memory, not flat ones.

#include "ir/builder.h"
#include "opt/memory/slot_addresses.h"
#include "opt/memory/ssa_variables.h"
#include "opt/passes.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace swell::opt {

using namespace ir;

namespace {

constexpr uint32_t maxSlotBytes = 128;
/// How many selects may stand in for an indexed access, on average, and for all those of a small slot together.
constexpr uint32_t selectsPerAccess = 8;
constexpr uint32_t freeSelects = 256;

/// A slot becomes a row of integer variables of one size, its cells.
struct Slot {
  bool staysInMemory = false;
  uint32_t sizes = 0;      ///< the union of the bits of all access sizes
  uint32_t boundaries = 0; ///< likewise of where accesses may start
  uint32_t accesses = 0;
  uint32_t selects = 0;
  uint32_t cellBytes = 0; ///< zero if the slot stays in memory
  uint32_t cellCount = 0;
  SsaVariables::Variable firstCell;

  SsaVariables::Variable cell(uint32_t index) const { return SsaVariables::Variable(firstCell.index + index); }
};

class Promotion {
public:
  explicit Promotion(Function& function)
      : function(function), builder(function), addresses(function), variables(function),
        slots(function.stackSlots.size()) {}

  void run() {
    for (Value user : addresses.users())
      inspect(user);
    for (uint32_t index = 0; index < slots.size(); ++index)
      if (addresses.uses(index).isIndexed && !addresses.uses(index).escapes)
        decide(slots[index], function.stackSlots[index]);
    if (!variables.size())
      return;
    for (Value user : addresses.users())
      prepare(user);
    variables.rewrite([&](Block block) {
      for (Value value : function.instructions(block))
        rewrite(value);
    });
    for (Value address : addresses.pointers())
      if (function.op(address) == Op::StackAddress && slots[function[address].immediate].cellBytes)
        function.replace(address, builder.int32(0));
    for (Value user : addresses.users())
      if (function[user].isLifetimeMarker() && function.isConstant(function.operand(user, 0)))
        function.remove(user);
    removeDeadCode(function);
  }

private:
  void inspect(Value user) {
    if (isTransfer(function.op(user))) {
      for (Value pointer : function.operands(user))
        if (Place place = addresses.placeOf(pointer))
          slots[place.slot].staysInMemory = true;
    } else if (!function[user].isLifetimeMarker()) {
      inspectAccess(user, slots[addresses.accessedPlace(user).slot]);
    }
  }

  Type accessedType(Value access) const {
    return function.type(function.op(access) == Op::Load ? access : function.operand(access, 1));
  }

  /// The distance between the offsets that an indexed access may have, and the first of them.
  std::pair<uint32_t, uint32_t> candidates(Value access, Place place) const {
    uint32_t alignment = uint32_t(std::min<uint64_t>(function[access].memory.alignment(), 4));
    bool trustsAlignment = alignment > place.stride && function.stackSlots[place.slot].alignment >= alignment;
    return trustsAlignment ? std::pair(alignment, 0u) : std::pair(place.stride, place.offset % place.stride);
  }

  void inspectAccess(Value access, Slot& slot) {
    const MemoryAccess& memory = function[access].memory;
    Place place = addresses.accessedPlace(access);
    uint32_t slotBytes = function.stackSlots[place.slot].bytes;
    uint32_t boundaries = place.offset;
    if (place.stride) {
      auto [stride, first] = candidates(access, place);
      boundaries = stride | first;
      slot.selects += slotBytes / std::max(stride, 4u) * ((memory.bytes + 3) / 4);
    }
    // An access covers whole dwords, or lies within one.
    uint32_t unit = memory.bytes < 3 ? memory.bytes : 4;
    bool fitsCells = (memory.bytes | boundaries) % unit == 0 &&
                     (accessedType(access).bits() == memory.bytes * 8 || accessedType(access) == i1);
    bool isInside = memory.bytes <= slotBytes && (place.stride || place.offset <= slotBytes - memory.bytes);
    slot.staysInMemory |= memory.space != AddressSpace::Private || !fitsCells || !isInside;
    slot.sizes |= memory.bytes;
    slot.boundaries |= boundaries;
    ++slot.accesses;
  }

  void decide(Slot& slot, StackSlot& memory) {
    if (slot.staysInMemory || memory.bytes > maxSlotBytes ||
        slot.selects > freeSelects + selectsPerAccess * slot.accesses)
      return;
    slot.cellBytes = slot.sizes == 8 && slot.boundaries % 8 == 0 ? 8 : 4;
    slot.cellCount = (memory.bytes + slot.cellBytes - 1) / slot.cellBytes;
    slot.firstCell = SsaVariables::Variable(variables.size());
    for (uint32_t index = 0; index < slot.cellCount; ++index)
      variables.add(Type::integer(slot.cellBytes * 8));
    memory.bytes = 0;
  }

  Place promotedPlace(Value value) const {
    if (function.op(value) != Op::Load && function.op(value) != Op::Store)
      return {};
    Place place = addresses.accessedPlace(value);
    return place && slots[place.slot].cellBytes ? place : Place();
  }

  /// The cells that an access may start in.
  llvm::SmallVector<uint32_t, 32> firstCells(Value access, Place place) const {
    const Slot& slot = slots[place.slot];
    if (!place.stride)
      return {place.offset / slot.cellBytes};
    auto [stride, offset] = candidates(access, place);
    llvm::SmallVector<uint32_t, 32> cells;
    for (; offset + function[access].memory.bytes <= slot.cellCount * slot.cellBytes; offset += stride)
      if (cells.empty() || cells.back() != offset / slot.cellBytes)
        cells.push_back(offset / slot.cellBytes);
    return cells;
  }

  uint32_t cellsCovered(Value access, const Slot& slot) const {
    return std::max(function[access].memory.bytes / slot.cellBytes, 1u);
  }

  /// Calls `action` on the cells whose contents a lifetime marker discards.
  template <typename Action>
  void forEachDiscardedCell(Value value, Action action) {
    if (!function[value].isLifetimeMarker())
      return;
    const Slot& slot = slots[addresses.placeOf(function.operand(value, 0)).slot];
    for (uint32_t index = 0; index < slot.cellCount; ++index)
      action(slot.cell(index), Type::integer(slot.cellBytes * 8));
  }

  void prepare(Value value) {
    forEachDiscardedCell(
        value, [&](SsaVariables::Variable cell, Type) { variables.noteAssignment(cell, function[value].block); });
    Place place = promotedPlace(value);
    if (!place || function.op(value) != Op::Store)
      return;
    const Slot& slot = slots[place.slot];
    for (uint32_t first : firstCells(value, place))
      for (uint32_t part = 0; part < cellsCovered(value, slot); ++part)
        variables.noteAssignment(slot.cell(first + part), function[value].block);
  }

  /// The distance of an access from the start of its slot, whose address will become zero.
  Value offsetOf(Value access, Place place) {
    if (!place.stride)
      return builder.int32(place.offset);
    return builder.add(function.operand(access, 0), function[access].offset());
  }

  /// Picks among the cells by bisection, part by part.
  Value choose(const Slot& slot, std::span<const uint32_t> cells, uint32_t part, Value offset) {
    if (cells.size() <= 1)
      return cells.empty() ? builder.undef(Type::integer(slot.cellBytes * 8))
                           : variables.read(slot.cell(cells[0] + part));
    size_t middle = std::bit_ceil(cells.size()) / 2;
    Value below = choose(slot, cells.first(middle), part, offset);
    Value above = choose(slot, cells.subspan(middle), part, offset);
    // The cells are a power of two apart, so the halves differ in one bit, and all choices of a level share its test.
    Value bit = builder.bitAnd(offset, (cells[middle] - cells[0]) * slot.cellBytes);
    return builder.select(builder.icmp(Predicate::Eq, bit, 0), below, above);
  }

  void rewrite(Value access) {
    forEachDiscardedCell(access,
                         [&](SsaVariables::Variable cell, Type type) { variables.assign(cell, function.undef(type)); });
    Place place = promotedPlace(access);
    if (!place)
      return;
    builder.insertBefore(access);
    if (function.op(access) == Op::Load)
      return function.replace(access, load(access, place));
    store(access, place);
    function.remove(access);
  }

  Value bitPosition(Value offset) { return builder.shl(builder.bitAnd(offset, 3), 3); }

  Value load(Value access, Place place) {
    const Slot& slot = slots[place.slot];
    uint32_t bytes = function[access].memory.bytes;
    Value offset = offsetOf(access, place);
    auto cells = firstCells(access, place);
    llvm::SmallVector<Value, 4> parts;
    for (uint32_t part = 0; part < cellsCovered(access, slot); ++part)
      parts.push_back(choose(slot, cells, part, offset));
    Value bits = builder.buildVector(parts);
    if (bytes < slot.cellBytes)
      bits = builder.trunc(Type::integer(bytes * 8), builder.lshr(bits, bitPosition(offset)));
    return function.type(access) == i1 ? builder.trunc(i1, bits) : builder.bitcast(function.type(access), bits);
  }

  void store(Value access, Place place) {
    const Slot& slot = slots[place.slot];
    uint32_t bytes = function[access].memory.bytes;
    uint32_t parts = cellsCovered(access, slot);
    Value offset = offsetOf(access, place);
    Value data = function.operand(access, 1);
    if (function.type(data) == i1)
      data = builder.zext(i8, data);
    data = builder.bitcast(Type::integer(std::min(bytes, slot.cellBytes) * 8).withLanes(parts), data);
    auto cells = firstCells(access, place);
    if (bytes < slot.cellBytes) {
      // The other bytes may never have been written, and must not poison these.
      Value old = builder.unary(Op::Freeze, choose(slot, cells, 0, offset));
      Value position = bitPosition(offset);
      Value kept = builder.bitAnd(old, builder.bitNot(builder.shl(builder.int32(lowBitMask(bytes * 8)), position)));
      data = builder.bitOr(kept, builder.shl(builder.zext(i32, data), position));
      offset = builder.bitAnd(offset, ~3u);
    }
    for (uint32_t first : cells) {
      Value isHit =
          cells.size() == 1 ? builder.boolean(true) : builder.icmp(Predicate::Eq, offset, first * slot.cellBytes);
      for (uint32_t part = 0; part < parts; ++part) {
        SsaVariables::Variable cell = slot.cell(first + part);
        Value element = builder.extract(data, part);
        variables.assign(cell, builder.select(isHit, element, variables.read(cell)));
      }
    }
  }

  Function& function;
  Builder builder;
  SlotAddresses addresses;
  SsaVariables variables;
  std::vector<Slot> slots;
};

} // namespace

void promoteIndexedSlots(Function& function) {
  if (hasStackSlots(function))
    Promotion(function).run();
}

} // namespace swell::opt
