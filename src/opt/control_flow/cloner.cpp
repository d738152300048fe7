// The blocks are in topological order, so all forward edges into one are known when its turn comes. A block that only
// one edge reaches continues the block before it, and its phis vanish.

#include "opt/control_flow/cloner.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

LooseEdge LooseEdge::detach(Function& function, Block predecessor, Block block) {
  function.removePredecessor(block, function.predecessorIndex(block, predecessor));
  auto& successors = function[predecessor].successors;
  if (successors.size() == 2)
    return {predecessor, successors[1] == block};
  successors.clear();
  function.remove(function.terminator(predecessor));
  return {predecessor};
}

void LooseEdge::connect(Function& function, Block to) const {
  if (side) {
    function[from].successors[*side] = to;
    function[to].predecessors.push_back(from);
    return;
  }
  Builder builder(function);
  builder.insertAtEnd(from);
  builder.br(to);
}

Block LooseEdge::open(Function& function) const {
  if (!side)
    return from;
  Block block = function.addBlock();
  connect(function, block);
  return block;
}

Cloner::Values incomingValues(const Function& function, Block predecessor, Block block) {
  Cloner::Values values;
  const unsigned index = function.predecessorIndex(block, predecessor);
  for (Value phi : function.phis(block))
    values.push_back(function.operand(phi, index));
  return values;
}

void connect(Function& function, LooseEdge edge, Block block, std::span<const Value> values) {
  edge.connect(function, block);
  for (auto [index, phi] : llvm::enumerate(function.phis(block)))
    function.addOperand(phi, values[index]);
}

Cloner::Cloner(const Function& source, Function& target, Relocation relocate)
    : source(source), target(target), relocate(std::move(relocate)), builder(target),
      slotCopies(source.stackSlots.size()) {}

Cloner::Exits Cloner::copy(Block firstBlock, Block lastBlock, LooseEdge entrance, std::span<const Value> inputs,
                           Verdict verdict) {
  first = firstBlock;
  last = lastBlock;
  valueCopies.resize(source.valueCount());
  blockCopies.assign(last.index - first.index + 1, {});
  builder.insertAtEnd(entrance.open(target));
  for (Block block = first; block <= last; ++block.index) {
    if (block != first && copyOf(block).arrivals.empty())
      continue;
    if (block != first)
      enter(block);
    size_t phis = 0;
    for (Value value : source.instructions(block)) {
      const Instruction& instruction = source[value];
      if (instruction.op == Op::Argument)
        valueCopies[value] = inputs[instruction.immediate];
      else if (instruction.op == Op::Phi && block == first)
        valueCopies[value] = inputs[phis++];
      else if (instruction.op != Op::Phi && !instruction.isTerminator())
        copyInstruction(value);
    }
    copyTerminator(block, verdict);
  }
  return std::exchange(exits, {});
}

Value Cloner::operator[](Value original) {
  const Instruction& instruction = source[original];
  if (first <= instruction.block && instruction.block <= last)
    return valueCopies[original];
  if (&source == &target)
    return original;
  return instruction.op == Op::Undef ? target.undef(instruction.type)
                                     : target.constant(instruction.type, instruction.immediate);
}

Cloner::Values Cloner::phiOperands(Block from, Block to) {
  Values values = incomingValues(source, from, to);
  for (Value& value : values)
    value = (*this)[value];
  return values;
}

Cloner::Values Cloner::outputs(const Exit& exit) {
  if (exit.to)
    return phiOperands(exit.from, exit.to);
  Values results;
  const Value ret = source.terminator(exit.from);
  for (unsigned index = 0; index < source[ret].operandCount(); ++index)
    results.push_back((*this)[source.operand(ret, index)]);
  return results;
}

void Cloner::enter(Block block) {
  BlockCopy& copy = copyOf(block);
  const auto phis = source.phis(block);
  const bool isHeader = std::ranges::any_of(source[block].predecessors, [&](Block from) { return from >= block; });
  if (copy.arrivals.size() == 1 && !isHeader) {
    builder.insertAtEnd(copy.arrivals[0].edge.open(target));
    for (auto [phi, value] : llvm::zip(phis, phiOperands(copy.arrivals[0].from, block)))
      valueCopies[phi] = value;
    return;
  }
  copy.block = target.addBlock();
  target[copy.block].unrollCount = source[block].unrollCount;
  builder.insertAtEnd(copy.block);
  builder.location = 0;
  for (Value phi : phis)
    valueCopies[phi] = builder.append(source[phi], {});
  for (const Arrival& arrival : copy.arrivals)
    connect(target, arrival.edge, copy.block, phiOperands(arrival.from, block));
}

void Cloner::copyInstruction(Value value) {
  Instruction instruction = source[value];
  Values operands;
  for (unsigned index = 0; index < instruction.operandCount(); ++index)
    operands.push_back((*this)[source.operand(value, index)]);
  if (&source != &target)
    adopt(instruction);
  builder.location = relocate(instruction.location);
  // Folding looks behind an operand, where it could find a value that another region's copies have not versioned.
  const bool mayFold =
      &source != &target || std::ranges::all_of(operands, [&](Value operand) { return target.isConstant(operand); });
  valueCopies[value] = mayFold ? builder.emit(instruction, operands) : builder.append(instruction, operands);
}

/// Renumbers what refers to the source's tables, and drops what held only within the source.
void Cloner::adopt(Instruction& instruction) {
  auto carry = [&](const auto& from, auto& to) {
    to.push_back(from[instruction.immediate]);
    return uint32_t(to.size() - 1);
  };
  instruction.memory.object = 0;
  instruction.memory.scopes = {};
  if (instruction.op == Op::StackAddress) {
    std::optional<uint32_t>& slot = slotCopies[instruction.immediate];
    if (!slot)
      slot = carry(source.stackSlots, target.stackSlots);
    instruction.immediate = *slot;
  } else if (instruction.op == Op::Call) {
    instruction.immediate = carry(source.callSignatures, target.callSignatures);
    instruction.flags &= ~flag::TailCall;
  } else if (instruction.op == Op::InlineAsm) {
    instruction.immediate = carry(source.inlineAsms, target.inlineAsms);
  }
}

void Cloner::copyTerminator(Block block, Verdict verdict) {
  const Value terminator = source.terminator(block);
  const auto successors = source[block].successors;
  const Block here = builder.block();
  builder.location = relocate(source[terminator].location);
  if (source.op(terminator) == Op::Unreachable)
    return builder.unreachable();
  if (source.op(terminator) != Op::CondBr)
    return follow(block, successors.empty() ? Block() : successors[0], {here});

  const Value condition =
      block == verdict.block ? builder.boolean(verdict.condition) : (*this)[source.operand(terminator, 0)];
  if (target.isConstant(condition))
    return follow(block, successors[target.isConstant(condition, 0)], {here});
  builder.append({Op::CondBr, voidType}, {condition});
  target[here].successors.resize(2);
  for (unsigned side : {0, 1})
    follow(block, successors[side], {here, side});
}

void Cloner::follow(Block from, Block to, LooseEdge edge) {
  if (to <= first || to > last)
    exits.push_back({from, to, edge});
  else if (to > from)
    copyOf(to).arrivals.push_back({from, edge});
  else
    connect(target, edge, copyOf(to).block, phiOperands(from, to));
}

} // namespace swell::opt
