#include "mir/function.h"

#include <algorithm>
#include <memory>

namespace swell::mir {

std::span<Instruction* const> Block::phis() const {
  auto end = std::ranges::find_if(instructions, [](const Instruction* each) { return !each->is(Pseudo::Phi); });
  return {instructions.begin(), end};
}

unsigned Block::indexOfPredecessor(BlockId predecessor) const {
  return std::ranges::find(predecessors, predecessor) - predecessors.begin();
}

Instruction* Function::create(const Instruction& model, llvm::ArrayRef<Operand> results,
                              llvm::ArrayRef<Operand> sources) {
  size_t bytes = sizeof(Instruction) + (results.size() + sources.size()) * sizeof(Operand);
  auto* instruction = new (arena.Allocate(bytes, alignof(Instruction))) Instruction(model);
  instruction->resultCount = results.size();
  instruction->sourceCount = sources.size();
  Operand* operand = instruction->operands().data();
  for (const Operand& result : results)
    std::construct_at(operand++, result);
  for (const Operand& source : sources)
    std::construct_at(operand++, source);
  return instruction;
}

Instruction* Function::create(target::Opcode opcode, llvm::ArrayRef<Operand> results, llvm::ArrayRef<Operand> sources) {
  return create(Instruction{.opcode = opcode}, results, sources);
}

Instruction* Function::create(Pseudo pseudo, llvm::ArrayRef<Operand> results, llvm::ArrayRef<Operand> sources) {
  return create(Instruction{.pseudo = pseudo}, results, sources);
}

void Function::addEdge(BlockId from, BlockId to) {
  blocks[from].successors.push_back(to);
  blocks[to].predecessors.push_back(from);
}

} // namespace swell::mir
