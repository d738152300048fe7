#include "ir/function.h"

#include "ir/module.h"
#include "support/error.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace swell::ir {
namespace {

/// Short lists are exact. Longer ones double, so that a phi can grow one operand at a time.
size_t operandCapacity(size_t count) {
  return count <= 2 ? count : std::bit_ceil(count);
}

size_t hashConstant(Op op, Type type, uint64_t bits) {
  uint64_t mixed = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 + type.key() + unsigned(op);
  return mixed * 0xff51afd7ed558ccd >> 32;
}

} // namespace

const std::string& Function::name() const {
  return module->symbols[symbol].name;
}

std::optional<std::string_view> Function::attribute(std::string_view key) const {
  for (const auto& [name, value] : attributes)
    if (name == key)
      return value;
  return std::nullopt;
}

std::optional<uint32_t> Function::numberAttribute(std::string_view key, unsigned position) const {
  llvm::StringRef list = attribute(key).value_or("");
  for (; position > 0; --position)
    list = list.split(',').second;
  uint32_t number = 0;
  return list.split(',').first.trim().getAsInteger(0, number) ? std::nullopt : std::optional(number);
}

Value Function::followReplacements(Value value) const {
  Value end = value;
  while (at(end).op == Op::Replaced)
    end = Value(uint32_t(at(end).immediate));
  while (value != end)
    value = Value(uint32_t(std::exchange(at(value).immediate, end.index)));
  return end;
}

Value* Function::allocateOperands(size_t count) {
  return arena.Allocate<Value>(operandCapacity(count));
}

Value Function::intern(Op op, Type type, uint64_t bits) {
  auto findSlot = [&](Op op, Type type, uint64_t bits) -> Value& {
    for (size_t slot = hashConstant(op, type, bits);; ++slot) {
      Value& entry = constantTable[slot & (constantTable.size() - 1)];
      if (!entry || (at(entry).immediate == bits && at(entry).type == type && at(entry).op == op))
        return entry;
    }
  };
  if (constantCount * 2 >= constantTable.size()) {
    size_t size = std::max<size_t>(128, constantTable.size() * 4);
    for (Value entry : std::exchange(constantTable, std::vector<Value>(size)))
      if (entry)
        findSlot(at(entry).op, at(entry).type, at(entry).immediate) = entry;
  }
  Value& entry = findSlot(op, type, bits);
  if (!entry) {
    entry = create(Instruction(op, type, 0, bits), {});
    ++constantCount;
  }
  return entry;
}

Value Function::constant(Type type, uint64_t bits) {
  if (type.bits() > 64)
    internalError("a constant of type ", type, " does not fit in one word");
  return intern(Op::Constant, type, bits & lowBitMask(type.bits()));
}

Value Function::undef(Type type) {
  return intern(Op::Undef, type, 0);
}

Value Function::create(const Instruction& prototype, std::span<const Value> operands) {
  Value value(valueCount());
  Instruction& instruction = *new (arena.Allocate<Instruction>()) Instruction(prototype);
  values.push_back(&instruction);
  instruction.block = {};
  instruction.previous = {};
  instruction.next = {};
  instruction.count = uint32_t(operands.size());
  instruction.operands = allocateOperands(operands.size());
  for (size_t i = 0; i < operands.size(); ++i)
    instruction.operands[i] = operands[i];
  return value;
}

void Function::insert(Value value, Block block, Value before) {
  remove(value);
  Instruction& instruction = at(value);
  BlockData& data = blockData[block];
  Value& backLink = before ? at(before).previous : data.last;
  instruction.block = block;
  instruction.next = before;
  instruction.previous = backLink;
  (backLink ? at(backLink).next : data.first) = value;
  backLink = value;
}

void Function::remove(Value value) {
  // The instruction keeps its own links, so that a walk that stands on it can go on.
  Instruction& instruction = at(value);
  if (!instruction.block)
    return;
  BlockData& data = blockData[instruction.block];
  (instruction.previous ? at(instruction.previous).next : data.first) = instruction.next;
  (instruction.next ? at(instruction.next).previous : data.last) = instruction.previous;
  instruction.block = {};
}

void Function::replace(Value value, Value replacement) {
  replacement = resolve(replacement);
  if (value == replacement)
    return;
  remove(value);
  Instruction& instruction = at(value);
  instruction.op = Op::Replaced;
  instruction.immediate = replacement.index;
  instruction.count = 0;
}

void Function::setOperands(Value user, std::span<const Value> operands) {
  Instruction& instruction = at(user);
  if (operands.size() > operandCapacity(instruction.count))
    instruction.operands = allocateOperands(operands.size());
  for (size_t i = 0; i < operands.size(); ++i)
    instruction.operands[i] = operands[i];
  instruction.count = uint32_t(operands.size());
}

void Function::addOperand(Value user, Value operand) {
  Instruction& instruction = at(user);
  if (instruction.count == operandCapacity(instruction.count)) {
    Value* larger = allocateOperands(instruction.count + 1);
    std::copy_n(instruction.operands, instruction.count, larger);
    instruction.operands = larger;
  }
  instruction.operands[instruction.count++] = operand;
}

Value Function::firstNonPhi(Block block) const {
  Value value = blockData[block].first;
  while (value && op(value) == Op::Phi)
    value = next(value);
  return value;
}

llvm::SmallVector<Value, 8> Function::phis(Block block) const {
  llvm::SmallVector<Value, 8> found;
  for (Value value = blockData[block].first; value && op(value) == Op::Phi; value = next(value))
    found.push_back(value);
  return found;
}

void Function::addEdge(Block from, Block to) {
  blockData[from].successors.push_back(to);
  blockData[to].predecessors.push_back(from);
}

unsigned Function::predecessorIndex(Block block, Block predecessor) const {
  const auto& predecessors = blockData[block].predecessors;
  return unsigned(std::ranges::find(predecessors, predecessor) - predecessors.begin());
}

void Function::removePredecessor(Block block, unsigned index) {
  auto& predecessors = blockData[block].predecessors;
  predecessors[index] = predecessors.back();
  predecessors.pop_back();
  for (Value phi = blockData[block].first; phi && op(phi) == Op::Phi; phi = next(phi))
    at(phi).operands[index] = at(phi).operands[--at(phi).count];
}

Block Function::splitBlock(Value first) {
  Block head = at(first).block;
  Block tail = addBlock();
  BlockData& headData = blockData[head];
  BlockData& tailData = blockData[tail];
  tailData.first = first;
  tailData.last = std::exchange(headData.last, std::exchange(at(first).previous, Value()));
  (headData.last ? at(headData.last).next : headData.first) = Value();
  for (Value value = first; value; value = next(value))
    at(value).block = tail;
  std::swap(headData.successors, tailData.successors);
  for (Block successor : tailData.successors)
    blockData[successor].predecessors[predecessorIndex(successor, head)] = tail;
  return tail;
}

Block Function::splitEdge(Block from, unsigned index) {
  Block middle = addBlock();
  Block to = std::exchange(blockData[from].successors[index], middle);
  blockData[to].predecessors[predecessorIndex(to, from)] = middle;
  blockData[middle].predecessors.push_back(from);
  blockData[middle].successors.push_back(to);
  insert(create(Instruction(Op::Br, voidType), {}), middle);
  return middle;
}

void Function::reorderBlocks(std::span<const Block> order) {
  IndexMap<Block, Block> renamed(blockCount());
  for (uint32_t i = 0; i < order.size(); ++i)
    renamed[order[i]] = Block(i);

  for (Block block : blocks()) {
    BlockData& data = blockData[block];
    if (renamed[block] != block)
      for (Value value = data.first; value; value = next(value))
        at(value).block = renamed[block];
    if (!renamed[block])
      continue;
    for (unsigned i = unsigned(data.predecessors.size()); i-- > 0;)
      if (!renamed[data.predecessors[i]])
        removePredecessor(block, i);
    for (Block& predecessor : data.predecessors)
      predecessor = renamed[predecessor];
    for (Block& successor : data.successors)
      successor = renamed[successor];
  }

  IndexMap<Block, BlockData> reordered;
  reordered.reserve(order.size());
  for (Block block : order)
    reordered.add(std::move(blockData[block]));
  blockData = std::move(reordered);
}

void Function::compact() {
  Function old;
  std::swap(old.arena, arena);
  std::swap(old.values, values);
  constantTable = std::vector<Value>();
  constantCount = 0;

  IndexMap<Value, Value> renamed(old.valueCount());
  for (Block block : blocks()) {
    blockData[block].last = {};
    for (Value value = std::exchange(blockData[block].first, {}); value; value = old.next(value))
      insert(renamed[value] = create(old[value], old.operands(value)), block);
  }
  auto rename = [&](Value value) {
    if (!renamed[value] && (old.op(value) == Op::Constant || old.op(value) == Op::Undef))
      renamed[value] = intern(old.op(value), old.type(value), old[value].immediate);
    return renamed[value];
  };
  for (Value user : IndexRange<Value>{valueCount()})
    for (Value& operand : std::span(at(user).operands, at(user).count))
      operand = rename(operand);
  for (SourceVariable& variable : variables)
    variable.value = variable.value ? rename(old.resolve(variable.value)) : Value();
}

void Function::discardBody() {
  arena = {};
  decltype(values)().swap(values);
  constantTable = std::vector<Value>();
  constantCount = 0;
  blockData = {};
  analyses = {};
}

std::vector<Block> reversePostOrder(const Function& function) {
  struct Visit {
    Block block;
    size_t remaining; // successors are taken last first, which leaves the first one first in the result
  };
  std::vector<Block> order;
  order.reserve(function.blockCount());
  IndexMap<Block, uint8_t> seen(function.blockCount());
  llvm::SmallVector<Visit, 32> stack;
  auto enter = [&](Block block) {
    if (!std::exchange(seen[block], 1))
      stack.push_back({block, function[block].successors.size()});
  };
  enter(Function::entry());
  while (!stack.empty()) {
    Visit& visit = stack.back();
    if (visit.remaining == 0)
      order.push_back(stack.pop_back_val().block);
    else
      enter(function[visit.block].successors[--visit.remaining]);
  }
  std::ranges::reverse(order);
  return order;
}

void removeDeadCode(Function& function) {
  IndexMap<Value, uint8_t> live(function.valueCount());
  llvm::SmallVector<Value, 64> pending;
  for (Block block : function.blocks()) {
    for (Value root : function.instructions(block)) {
      if (live[root] || !function[root].hasSideEffects())
        continue;
      live[root] = 1;
      pending.push_back(root);
      while (!pending.empty())
        for (Value operand : function.operands(pending.pop_back_val()))
          if (!std::exchange(live[operand], 1))
            pending.push_back(operand);
    }
  }
  for (uint32_t index = 0; index < live.size(); ++index)
    if (!live[Value(index)])
      function.remove(Value(index));
}

IndexMap<Value, uint32_t> countUses(const Function& function) {
  IndexMap<Value, uint32_t> uses(function.valueCount());
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      for (Value operand : function.operands(value))
        ++uses[operand];
  return uses;
}

} // namespace swell::ir
