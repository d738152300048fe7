// Scalar replacement: cuts each stack slot into cells wherever an access begins or ends, and makes the cells SSA
// variables. A cell has the type that it is accessed with, and a copy moves cell by cell. A slot may hold the address
// of another, which then comes to light; so the pass repeats, a few times at most.

#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "opt/memory/slot_addresses.h"
#include "opt/memory/ssa_variables.h"
#include "opt/passes.h"

#include <algorithm>
#include <bit>

namespace swell::opt {

using namespace ir;

namespace {

constexpr uint32_t maxSlotBytes = 2048;
constexpr unsigned maxRounds = 6;

/// A run of a slot's bytes.
struct Bytes {
  uint32_t slot = UINT32_MAX;
  uint32_t begin = 0;
  uint64_t size = 0;

  explicit operator bool() const { return slot != UINT32_MAX; }
};

/// What is known of the gap ahead of one byte of a slot.
struct Boundary {
  bool isCut = false;
  Type type;         ///< of the smallest access that begins here
  uint32_t cell = 0; ///< the one that holds the byte
};

struct Cell {
  uint32_t begin;
  Type type;
  Block lastAssigned;
  bool crossesBlocks = false; ///< it is read in a block that has not assigned it, so it may need phis
  bool changes = false;       ///< it is assigned more than once
  Value value;                ///< the last that was assigned

  uint32_t end() const { return begin + type.bytes(); }
};

/// A condition is stored as a byte.
Type storedType(Type type) {
  return type == i1 ? i8 : type;
}

class Promotion {
public:
  explicit Promotion(Function& function)
      : function(function), builder(function), addresses(function), firstBoundaries(function.stackSlots.size()),
        variables(function) {}

  /// Says whether another round might promote more.
  bool run() {
    if (!chooseSlots())
      return false;
    cutSlots();
    for (const Cell& cell : cells)
      variables.add(cell.type);
    noteAssignments();

    IndexMultiMap<Block, Value> users(function.blockCount());
    for (Value user : llvm::reverse(addresses.users()))
      users.add(function[user].block, user);
    variables.rewrite([&](Block block) {
      for (Value user : users[block])
        rewrite(user);
    });
    moveSourceVariables();
    for (uint32_t slot = 0; slot < firstBoundaries.size(); ++slot)
      if (firstBoundaries[slot])
        function.stackSlots[slot].bytes = 0;
    removeDeadCode(function);
    return hasStackSlots(function);
  }

private:
  Type accessedType(Value access) const {
    return function.type(function.op(access) == Op::Load ? access : function.operand(access, 1));
  }

  /// The bytes that `user` reaches through operand `index`, if they are in a slot that is still to be promoted.
  Bytes bytesOf(Value user, unsigned index) const {
    const Instruction& instruction = function[user];
    if (index == 1 && instruction.op != Op::MemCopy && instruction.op != Op::MemMove)
      return {};
    const Place place =
        isAccess(instruction.op) ? addresses.accessedPlace(user) : addresses.placeOf(function.operand(user, index));
    if (!place || !firstBoundaries[place.slot])
      return {};
    if (instruction.isLifetimeMarker())
      return {place.slot, 0, function.stackSlots[place.slot].bytes};
    return {place.slot, place.offset,
            isAccess(instruction.op) ? instruction.memory.bytes : function[function.operand(user, 2)].immediate};
  }

  bool chooseSlots() {
    for (auto [index, slot] : llvm::enumerate(function.stackSlots))
      if (SlotAddresses::Uses uses = addresses.uses(index); slot.bytes && !uses.escapes && !uses.isIndexed)
        firstBoundaries[index] = 0;
    std::vector<bool> isUsed(firstBoundaries.size());
    for (Value user : addresses.users()) {
      for (unsigned index : {0, 1}) {
        const Bytes bytes = bytesOf(user, index);
        if (!bytes || function[user].isLifetimeMarker())
          continue;
        isUsed[bytes.slot] = true;
        const uint32_t size = function.stackSlots[bytes.slot].bytes;
        const bool isWhole = !isAccess(function.op(user)) || storedType(accessedType(user)).bits() == bytes.size * 8;
        if (!isWhole || size > maxSlotBytes || bytes.size > size || bytes.begin > size - bytes.size)
          firstBoundaries[bytes.slot].reset();
      }
    }
    for (auto [index, slot] : llvm::enumerate(function.stackSlots)) {
      if (!firstBoundaries[index])
        continue;
      slot.bytes = isUsed[index] ? slot.bytes : 0;
      firstBoundaries[index] = uint32_t(boundaries.size());
      boundaries.resize(boundaries.size() + slot.bytes + 1);
      boundaries.back().isCut = true;
    }
    return !boundaries.empty();
  }

  Boundary* boundariesOf(Bytes bytes) { return &boundaries[*firstBoundaries[bytes.slot] + bytes.begin]; }

  static void merge(Boundary& boundary, Boundary other) {
    boundary.isCut |= other.isCut;
    if (!other.type.isVoid() && (boundary.type.isVoid() || other.type.bytes() < boundary.type.bytes()))
      boundary.type = other.type;
  }

  void cutSlots() {
    std::vector<std::pair<Bytes, Bytes>> copies;
    for (Value user : addresses.users()) {
      const Bytes both[] = {bytesOf(user, 0), bytesOf(user, 1)};
      for (Bytes bytes : both) {
        if (!bytes)
          continue;
        merge(*boundariesOf(bytes), {true, isAccess(function.op(user)) ? storedType(accessedType(user)) : voidType});
        boundariesOf(bytes)[bytes.size].isCut = true;
      }
      if (both[0] && both[1])
        copies.emplace_back(both[0], both[1]);
    }
    // A slot that is only copied takes its cells from those that it is copied to and from.
    auto align = [&](std::pair<Bytes, Bytes> copy) {
      for (uint32_t offset = 0; offset < copy.first.size; ++offset) {
        merge(boundariesOf(copy.first)[offset], boundariesOf(copy.second)[offset]);
        merge(boundariesOf(copy.second)[offset], boundariesOf(copy.first)[offset]);
      }
    };
    std::ranges::for_each(copies, align);
    std::for_each(copies.rbegin(), copies.rend(), align);
    for (auto [index, slot] : llvm::enumerate(function.stackSlots))
      if (firstBoundaries[index])
        makeCells(boundariesOf({uint32_t(index)}), slot.bytes);
  }

  /// Bytes that no access covers exactly become integers of up to a dword.
  void makeCells(Boundary* slot, uint32_t size) {
    for (uint32_t begin = 0, end = 0; begin < size; begin = cells.back().end()) {
      while (end <= begin || !slot[end].isCut)
        ++end;
      Type type = slot[begin].type;
      if (type.bytes() != end - begin)
        type = Type::integer(8 * std::min(std::bit_floor(end - begin), 1u << std::countr_zero(begin | 4)));
      for (uint32_t offset = 0; offset < type.bytes(); ++offset)
        slot[begin + offset].cell = uint32_t(cells.size());
      cells.push_back({begin, type});
    }
  }

  std::span<Cell> cellsOf(Bytes bytes) {
    if (!bytes || bytes.size == 0)
      return {};
    return {&cells[boundariesOf(bytes)->cell], &cells[boundariesOf(bytes)[bytes.size - 1].cell] + 1};
  }

  SsaVariables::Variable variableOf(const Cell& cell) const { return SsaVariables::Variable(&cell - cells.data()); }

  void assign(Cell& cell, Value value) {
    cell.changes |= bool(std::exchange(cell.value, value));
    variables.assign(variableOf(cell), value);
  }

  Bytes readBy(Value user) const { return bytesOf(user, function.op(user) == Op::Load ? 0 : 1); }

  /// The start of a lifetime discards the contents, which keeps them out of the phis of loops.
  Bytes writtenBy(Value user) const {
    return function.op(user) == Op::Load || function[user].is(Intrinsic::lifetime_end) ? Bytes() : bytesOf(user, 0);
  }

  void noteAssignments() {
    for (Value user : addresses.users()) {
      for (Cell& cell : cellsOf(readBy(user)))
        cell.crossesBlocks |= cell.lastAssigned != function[user].block;
      for (Cell& cell : cellsOf(writtenBy(user)))
        cell.lastAssigned = function[user].block;
    }
    for (Value user : addresses.users())
      for (const Cell& cell : cellsOf(writtenBy(user)))
        if (cell.crossesBlocks)
          variables.noteAssignment(variableOf(cell), function[user].block);
  }

  /// The largest integer that all the cells of some bytes, and those bytes themselves, are made of.
  Type commonUnit(Bytes bytes) {
    uint32_t distances = uint32_t(bytes.size) | 8;
    for (const Cell& cell : cellsOf(bytes))
      distances |= (cell.begin - bytes.begin) | cell.type.bytes();
    return Type::integer(8 << std::countr_zero(distances));
  }

  Value read(Bytes bytes, Type type) {
    const std::span<Cell> covered = cellsOf(bytes);
    if (covered.size() == 1 && covered[0].type.bytes() == bytes.size)
      return builder.bitcast(type, variables.read(variableOf(covered[0])));
    const Type unit = commonUnit(bytes);
    llvm::SmallVector<Value, 8> parts;
    for (const Cell& cell : covered) {
      const unsigned count = cell.type.bytes() / unit.bytes();
      const Value whole = builder.bitcast(unit.withLanes(count), variables.read(variableOf(cell)));
      for (unsigned index = 0; index < count; ++index)
        if (cell.begin + index * unit.bytes() - bytes.begin < bytes.size)
          parts.push_back(builder.extract(whole, index));
    }
    return builder.bitcast(type, builder.buildVector(parts));
  }

  /// The bytes are those of whole cells.
  void write(Bytes bytes, Value value) {
    const std::span<Cell> covered = cellsOf(bytes);
    if (covered.size() == 1)
      return assign(covered[0], builder.bitcast(covered[0].type, value));
    const Type unit = commonUnit(bytes);
    const Value whole = builder.bitcast(unit.withLanes(bytes.size / unit.bytes()), value);
    for (Cell& cell : covered) {
      llvm::SmallVector<Value, 8> parts;
      for (uint32_t offset = cell.begin; offset < cell.end(); offset += unit.bytes())
        parts.push_back(builder.extract(whole, (offset - bytes.begin) / unit.bytes()));
      assign(cell, builder.bitcast(cell.type, builder.buildVector(parts)));
    }
  }

  void rewrite(Value user) {
    if (!bytesOf(user, 0) && !bytesOf(user, 1))
      return;
    builder.insertBefore(user);
    if (function.op(user) == Op::Load) {
      const Type type = function.type(user);
      return function.replace(user, builder.trunc(type, read(readBy(user), storedType(type))));
    }
    if (function.op(user) == Op::Store) {
      write(writtenBy(user), builder.zext(storedType(accessedType(user)), function.operand(user, 1)));
    } else if (isTransfer(function.op(user))) {
      transfer(user);
    } else {
      for (const Cell& cell : cellsOf(writtenBy(user)))
        variables.assign(variableOf(cell), function.undef(cell.type));
    }
    function.remove(user);
  }

  Value repeated(Value byte, Type type) {
    if (type.bytes() % 4 != 0)
      return builder.bitcast(type, builder.splat(type.bytes(), byte));
    return builder.bitcast(type, builder.splat(type.dwords(), builder.mul(builder.zext(i32, byte), 0x01010101)));
  }

  void transfer(Value user) {
    const MemoryAccess memory = function[user].memory;
    const Bytes to = writtenBy(user);
    const Bytes from = readBy(user);
    const Bytes guide = to ? to : from;
    llvm::SmallVector<Value, 8> values;
    for (const Cell& cell : cellsOf(guide)) {
      const uint32_t offset = cell.begin - guide.begin;
      const Value source = function.operand(user, 1);
      if (function.op(user) == Op::MemSet)
        values.push_back(repeated(source, cell.type));
      else if (from)
        values.push_back(read({from.slot, from.begin + offset, cell.type.bytes()}, cell.type));
      else
        values.push_back(builder.load(cell.type, source, memory.ofSource().slice(offset, cell.type.bytes()), offset));
    }
    for (auto [cell, value] : llvm::zip(cellsOf(guide), values)) {
      const uint32_t offset = cell.begin - guide.begin;
      if (to)
        assign(cell, value);
      else
        builder.store(function.operand(user, 0), value, memory.ofDestination().slice(offset, cell.type.bytes()),
                      offset);
    }
  }

  /// For the debugger, a variable of the source that lay in a promoted slot becomes those cells that never change.
  void moveSourceVariables() {
    for (const SourceVariable& variable : std::exchange(function.variables, {})) {
      const Value address = variable.isInSlot && variable.value ? function.resolve(variable.value) : Value();
      if (!address || function.op(address) != Op::StackAddress || !firstBoundaries[function[address].immediate]) {
        function.variables.push_back(variable);
        continue;
      }
      const uint32_t slot = uint32_t(function[address].immediate);
      for (const Cell& cell : cellsOf({slot, 0, function.stackSlots[slot].bytes}))
        if (cell.value && !cell.changes && cell.end() <= variable.bytes)
          function.variables.push_back(
              {variable.entry, variable.location, variable.firstByte + cell.begin, cell.type.bytes(), cell.value});
    }
  }

  Function& function;
  Builder builder;
  SlotAddresses addresses;
  std::vector<std::optional<uint32_t>> firstBoundaries; ///< of each slot that is promoted
  std::vector<Boundary> boundaries;
  std::vector<Cell> cells;
  SsaVariables variables;
};

} // namespace

void promoteStackSlots(Function& function) {
  bool mayFindMore = hasStackSlots(function);
  for (unsigned round = 0; mayFindMore && round < maxRounds; ++round)
    mayFindMore = Promotion(function).run();
}

} // namespace swell::opt
