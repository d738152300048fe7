// Removes loads whose result is at hand and stores that their block overwrites, and moves the loads that a loop repeats
// to its preheader. In a shaped function, the writes that may lie between two accesses are a range of the writes in the
// order of the blocks: from the first access to the second, or on to the end of the loops that hold only the second. A
// range that is too long counts as a conflict.

#include "ir/analysis/aliasing.h"
#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "ir/module.h"
#include "opt/passes.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

constexpr uint32_t maxWrites = 96;
constexpr unsigned maxAddressDepth = 8;
constexpr unsigned maxLevels = 8;
constexpr size_t maxUnreadStores = 16;

struct Address {
  Value base;
  int64_t offset;
};

class LoadElimination {
public:
  explicit LoadElimination(Function& function)
      : function(function), dominators(dominatorsOf(function)), loops(loopsOf(function)),
        firstWrites(function.blockCount() + 1), lastSureBlocks(function.blockCount()) {}

  ChangedControlFlow run() {
    listWrites();
    findSureBlocks();
    for (Block block : function.blocks()) {
      uint32_t position = firstWrites[block];
      unreadStores.clear();
      for (Value value : function.instructions(block)) {
        const Instruction& instruction = function[value];
        position += isWrite(instruction);
        if ((instruction.op == Op::Load || instruction.op == Op::Store) && instruction.memory.isSimple())
          visit(value, position);
        if (instruction.block == block)
          removeOverwritten(value);
      }
    }
    llvm::sort(updates);
    updates.erase(llvm::unique(updates), updates.end());
    llvm::erase_if(updates, [&](Value store) { return !mayWaitForExit(store); });
    for (Value store : updates)
      moveToExit(store);
    return !updates.empty();
  }

private:
  /// An access, and the number of the first write after it.
  struct Earlier {
    Value access;
    uint32_t position = 0;
  };

  static bool isWrite(const Instruction& instruction) { return instruction.traits() & trait::Writes; }

  void listWrites() {
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block))
        if (isWrite(function[value]))
          writes.push_back(value);
      firstWrites[Block(block.index + 1)] = uint32_t(writes.size());
    }
  }

  static bool mayNotReturn(const Instruction& instruction) {
    return instruction.op == Op::Call || instruction.op == Op::InlineAsm || instruction.is(Intrinsic::trap) ||
           instruction.is(Intrinsic::endpgm);
  }

  /// For each loop, the last block before a round may end early.
  void findSureBlocks() {
    for (Block block : function.blocks()) {
      bool mayStop = false;
      for (uint32_t index = firstWrites[block]; index < firstWrites[Block(block.index + 1)]; ++index)
        mayStop |= mayNotReturn(function[writes[index]]);
      for (Block loop = loops.loopOf(block); loop; loop = loops.parent(loop)) {
        auto isOutside = [&](Block target) { return !loops.contains(loop, target); };
        if (!mayStop && std::ranges::none_of(function[block].successors, isOutside))
          break;
        lastSureBlocks[loop] = std::min(lastSureBlocks[loop], Block(block.index - mayStop));
      }
    }
  }

  Address addressOf(Value access) const {
    Address address{function.operand(access, 0), function[access].offset()};
    for (unsigned depth = 0; depth < maxAddressDepth && function.op(address.base) == Op::PtrAdd; ++depth) {
      const std::optional<int64_t> step = function.signedConstant(function.operand(address.base, 1));
      if (!step)
        break;
      address = {function.operand(address.base, 0), int64_t(uint64_t(address.offset) + *step)};
    }
    return address;
  }

  Footprint footprint(Value value) const {
    const Instruction& instruction = function[value];
    if (instruction.isLifetimeMarker())
      return scratchMemory;
    if (!isAccess(instruction.op))
      return anyMemory;
    const Address address = addressOf(value);
    return footprintOf(instruction.memory, instruction.op != Op::Load, address.base, address.offset);
  }

  /// Whether any of these writes may change what `load` reads. The base of its address must not change among them.
  bool mayChange(Value load, uint32_t begin, uint32_t end) const {
    if (isStableLoad(function[load]))
      return false;
    const Footprint read = footprint(load);
    return end - begin > maxWrites || std::any_of(writes.begin() + begin, writes.begin() + end,
                                                  [&](Value write) { return mayConflict(footprint(write), read); });
  }

  uint32_t endOf(Block loop) const { return firstWrites[Block(loops.latch(loop).index + 1)]; }

  void visit(Value access, uint32_t position) {
    const Address address = addressOf(access);
    const MemoryAccess& memory = function[access].memory;
    Earlier& earlier = latest[{address.base.index, address.offset, memory.bytes << 8 | unsigned(memory.space)}];
    if (function.op(access) == Op::Load) {
      if (earlier.access && reuse(earlier, access, position))
        return;
      position = hoist(access, position);
      if (carryInRegister(access))
        return;
    }
    earlier = {access, position};
  }

  /// Keeps the list of unread stores, and removes those that `value` overwrites.
  void removeOverwritten(Value value) {
    const Instruction& instruction = function[value];
    if (!(instruction.traits() & (trait::Reads | trait::Writes)))
      return;
    if (instruction.op != Op::Store || !instruction.memory.isSimple()) {
      const Footprint read = footprint(value);
      return llvm::erase_if(unreadStores, [&](Value store) { return mayConflict(footprint(store), read); });
    }
    const Address address = addressOf(value);
    llvm::erase_if(unreadStores, [&](Value store) {
      const Address earlier = addressOf(store);
      const MemoryAccess& memory = function[store].memory;
      const bool isDead = earlier.base == address.base && earlier.offset == address.offset &&
                          memory.space == instruction.memory.space && memory.bytes <= instruction.memory.bytes;
      if (isDead)
        function.remove(store);
      return isDead;
    });
    if (unreadStores.size() == maxUnreadStores)
      unreadStores.erase(unreadStores.begin());
    unreadStores.push_back(value);
  }

  bool reuse(Earlier earlier, Value load, uint32_t position) {
    Instruction& first = function[earlier.access];
    const Instruction& second = function[load];
    const Value data = first.op == Op::Load ? earlier.access : function.operand(earlier.access, 1);
    const bool isWhole =
        function.type(data).bits() == second.memory.bytes * 8 && second.type.bits() == function.type(data).bits();
    if (!first.block || !dominators.dominates(first.block, second.block) ||
        !(isWhole || function.type(data) == second.type))
      return false;
    const Block loop = loops.outermostLoopLeft(second.block, first.block);
    if (mayChange(load, earlier.position, loop ? endOf(loop) : position))
      return false;
    first.knownLeadingZeros = std::min(first.knownLeadingZeros, second.knownLeadingZeros);
    function.replace(load, Builder(function, load).bitcast(second.type, data));
    return true;
  }

  /// Returns the load's position among the writes afterwards.
  uint32_t hoist(Value load, uint32_t position) {
    for (unsigned level = 0; level < maxLevels; ++level) {
      const Block block = function[load].block;
      const Block loop = loops.loopOf(block);
      if (!loop)
        break;
      llvm::SmallVector<Value, 8> moved;
      if (!(isSureToRun(block) || cannotFault(load)) || !collectInvariant(function.operand(load, 0), loop, moved, 0) ||
          mayChange(load, firstWrites[loop], endOf(loop)))
        break;
      moved.push_back(load);
      moveAhead(moved, loop);
      position = firstWrites[loop];
    }
    return position;
  }

  /// Whether the block runs in each round of its loop that begins.
  bool isSureToRun(Block block) const {
    const Block loop = loops.loopOf(block);
    return block <= lastSureBlocks[loop] && dominators.dominates(block, loops.latch(loop));
  }

  void moveAhead(std::span<const Value> values, Block loop) {
    for (Value value : values)
      function.insert(value, loops.preheader(loop), function.terminator(loops.preheader(loop)));
  }

  /// In `*sum += x`, each round but the first reads what the round before stored.
  bool carryInRegister(Value load) {
    const Block block = function[load].block;
    const Block loop = loops.loopOf(block);
    llvm::SmallVector<Value, 8> moved;
    if (!loop || !isSureToRun(block) || endOf(loop) - firstWrites[loop] > maxWrites ||
        !collectInvariant(function.operand(load, 0), loop, moved, 0))
      return false;
    const Value store = onlyUpdateOf(load, loop);
    if (!store)
      return false;
    moveAhead(moved, loop);
    Builder builder(function, function.terminator(loops.preheader(loop)));
    Value incoming[] = {builder.append(function[load], function.operands(load)), function.operand(store, 1)};
    if (function[loop].predecessors[0] != loops.preheader(loop))
      std::swap(incoming[0], incoming[1]);
    function.replace(load, builder.phi(loop, function.type(load), incoming));
    updates.push_back(store);
    return true;
  }

  /// The one write of the loop that may touch what `load` reads, if it writes just that, after it, in every round.
  Value onlyUpdateOf(Value load, Block loop) const {
    const Footprint read = footprint(load);
    Value store;
    for (uint32_t index = firstWrites[loop]; index < endOf(loop); ++index)
      if (function[writes[index]].block && mayConflict(footprint(writes[index]), read) &&
          std::exchange(store, writes[index]))
        return {};
    if (!store || function.op(store) != Op::Store || function.operand(store, 0) != function.operand(load, 0))
      return {};
    const Instruction& first = function[load];
    const Instruction& second = function[store];
    const bool matches = second.memory.isSimple() && second.offset() == first.offset() &&
                         second.memory.space == first.memory.space &&
                         function.type(function.operand(store, 1)) == first.type &&
                         loops.loopOf(second.block) == loop && dominators.dominates(second.block, loops.latch(loop));
    return matches && comesBefore(load, store) ? store : Value();
  }

  bool comesBefore(Value first, Value second) const {
    constexpr unsigned maxDistance = 256;
    if (function[first].block != function[second].block)
      return function[first].block < function[second].block;
    for (unsigned step = 0; step < maxDistance && first && first != second; ++step)
      first = function.next(first);
    return first == second;
  }

  /// Whether a loop that only its latch leaves does nothing else with the bytes that `store` writes in every round.
  bool mayWaitForExit(Value store) const {
    constexpr unsigned maxInstructions = 1024;
    const Block loop = function[store].block ? loops.loopOf(function[store].block) : Block();
    if (!loop || lastSureBlocks[loop] != loops.latch(loop) || function[loops.latch(loop)].successors.size() != 2)
      return false;
    const Footprint written = footprint(store);
    unsigned instructions = 0;
    for (Block block : loops.blocks(loop)) {
      for (Value value : function.instructions(block)) {
        const bool touchesMemory = value != store && function[value].traits() & (trait::Reads | trait::Writes);
        if (++instructions > maxInstructions || (touchesMemory && mayConflict(footprint(value), written)))
          return false;
      }
    }
    return true;
  }

  void moveToExit(Value store) {
    const Block loop = loops.loopOf(function[store].block);
    const Block latch = loops.latch(loop);
    const Block exit = function.splitEdge(latch, function[latch].successors[0] == loop);
    function.insert(store, exit, function.terminator(exit));
  }

  /// Whether the load is of the kernel's arguments, or lies within a variable.
  bool cannotFault(Value load) const {
    const Address address = addressOf(load);
    const Instruction& base = function[address.base];
    uint64_t bytes = 0;
    if (base.op == Op::Argument && function.signature.parameters[base.immediate].byReference)
      bytes = function.signature.parameters[base.immediate].pointeeBytes;
    else if (base.op == Op::GlobalAddress && function.module->symbols[base.symbol()].isDefined)
      bytes = function.module->symbols[base.symbol()].bytes;
    else if (base.is(Intrinsic::implicitarg_ptr))
      bytes = target::hidden::hostcallBuffer;
    return address.offset >= 0 && uint64_t(address.offset) + function[load].memory.bytes <= bytes;
  }

  /// Lists what must move for `value` to be known ahead of the loop, operands first. Says whether that can be.
  bool collectInvariant(Value value, Block loop, llvm::SmallVectorImpl<Value>& moved, unsigned depth) const {
    if (!loops.contains(loop, function[value].block) || llvm::is_contained(moved, value))
      return true;
    constexpr size_t maxMoved = 32;
    if (depth + moved.size() > maxMoved || !function[value].isSpeculatable())
      return false;
    for (Value operand : function.operands(value))
      if (!collectInvariant(operand, loop, moved, depth + 1))
        return false;
    moved.push_back(value);
    return true;
  }

  Function& function;
  const DominatorTree& dominators;
  const LoopForest& loops;
  std::vector<Value> writes;
  std::vector<Value> updates;                             ///< the stores whose loads `carryInRegister` has removed
  llvm::SmallVector<Value, maxUnreadStores> unreadStores; ///< of the block at hand
  IndexMap<Block, uint32_t> firstWrites;
  IndexMap<Block, Block> lastSureBlocks; ///< none for a loop without an exit
  llvm::DenseMap<std::tuple<uint32_t, int64_t, uint32_t>, Earlier> latest;
};

} // namespace

ChangedControlFlow removeRedundantLoads(Function& function) {
  numberObjects(function);
  return LoadElimination(function).run();
}

} // namespace swell::opt
