#include "schedule/sinking.h"

#include "mir/effects.h"

#include <algorithm>

namespace swell::schedule {

using namespace mir;

namespace {

/// The kinds of memory whose loads may not pass the instruction.
uint8_t spacesWrittenBy(const Instruction& instruction) {
  if (instruction.isTerminator())
    return 0;
  Effects effects = effectsOf(instruction);
  return effects.ordered || effects.barrier ? ir::spaces::all
         : effects.writesMemory             ? instruction.footprint->spaces
                                            : 0;
}

class Sinker {
public:
  Sinker(Function& function, Analyses& analyses, const IndexMap<BlockId, bool>& crowded)
      : function(function), crowded(crowded), loops(analyses.loops()), dominators(analyses.dominators()),
        uses(function.values.size()), cheapToKeep(function.values.size()), arrivals(function.blocks.size()) {
    IndexMap<Value, uint32_t> readers(function.values.size());
    for (const Block& block : function.blocks) {
      for (const Instruction* instruction : block.instructions) {
        constexpr uint32_t manyReaders = 4;
        for (const Operand& source : instruction->sources())
          if (source.isValue() && ++readers[source.value()] == manyReaders)
            cheapToKeep[source.value()] = true;
        if (instruction->isReal() && instruction->resultCount && instruction->result().isValue())
          cheapToKeep[instruction->result().value()] = target::info(instruction->opcode).format == target::Format::Ds;
      }
    }
  }

  // Going backwards, every use has its final block before its definition is looked at.
  bool run() {
    for (const Block& block : function.blocks)
      for (const Instruction* phi : block.phis())
        for (unsigned index = 0; index < phi->sourceCount; ++index)
          noteUse(phi->source(index), block.predecessors[index]);
    for (uint32_t index = function.blocks.size(); index-- > 0;)
      sinkFrom(BlockId(index));

    bool moved = false;
    for (BlockId id : function.blockIds()) {
      Block& block = function.blocks[id];
      block.instructions.insert(block.instructions.begin() + block.phis().size(), arrivals[id].rbegin(),
                                arrivals[id].rend());
      moved |= !arrivals[id].empty();
    }
    return moved;
  }

private:
  /// Where the uses of a value are, as far as they have been seen.
  struct Uses {
    BlockId common; ///< their nearest dominator
    BlockId last = BlockId(0);
  };

  void noteUse(const Operand& source, BlockId block) {
    if (!source.isValue())
      return;
    Uses& known = uses[source.value()];
    known = {known.common ? dominators.commonDominator(known.common, block) : block, std::max(known.last, block)};
  }

  bool isMovable(const Instruction& instruction) const {
    if (instruction.resultCount != 1 || !instruction.result().isValue() || instruction.is(Pseudo::Phi) ||
        function.bankOf(instruction.result()) == Bank::Scalar)
      return false;
    Effects effects = effectsOf(instruction);
    if (effects.essential || effects.readsScc || effects.writesScc || instruction.encoding > target::Encoding::Sdwa ||
        std::ranges::any_of(instruction.sources(), &Operand::isRegister))
      return false;
    return !instruction.isReal() || !target::info(instruction.opcode).has(target::Flag::CrossLane);
  }

  /// Whether the result is larger than the sources that would have to live on in its place.
  bool shrinks(const Instruction& instruction, BlockId target) const {
    if (instruction.is(Pseudo::Join) || instruction.is(Pseudo::Copy))
      return true;
    unsigned prolonged = 0;
    for (const Operand& source : instruction.sources())
      if (source.isValue() && function.bankOf(source) != Bank::Scalar && uses[source.value()].last < target &&
          !cheapToKeep[source.value()])
        prolonged += source.dwords;
    bool isLoad = target::info(instruction.opcode).has(target::Flag::Load);
    return prolonged < instruction.result().dwords + isLoad;
  }

  void sinkFrom(BlockId id) {
    std::vector<Instruction*>& instructions = function.blocks[id].instructions;
    if (crowded[id])
      nextCrowded = id;
    uint8_t written = 0;
    for (Instruction*& instruction : llvm::reverse(instructions)) {
      if (instruction->is(Pseudo::Phi))
        break;
      BlockId target = isMovable(*instruction) ? targetOf(*instruction, id, written) : id;
      for (const Operand& source : instruction->sources())
        noteUse(source, target);
      written |= spacesWrittenBy(*instruction);
      if (effectsOf(*instruction).barrier && !instruction->isTerminator())
        nextBarrier = id;
      if (target != id)
        arrivals[target].push_back(std::exchange(instruction, nullptr));
    }
    std::erase(instructions, nullptr);
    for (unsigned space = 0; space < nextWriters.size(); ++space)
      if (written >> space & 1)
        nextWriters[space] = id;
  }

  BlockId targetOf(const Instruction& instruction, BlockId id, uint8_t writtenBelow) const {
    BlockId target = uses[instruction.result().value()].common;
    if (!target || target == id)
      return id;
    if (BlockId loop = loops.outermostLoopLeft(target, id))
      target = loops.preheader(loop);
    // A barrier may change the floating-point mode, or be there to keep the order.
    if (target <= nextCrowded || target > nextBarrier || loops.loopOf(target) != loops.loopOf(id))
      return id;
    if (effectsOf(instruction).readsMemory)
      for (unsigned space = 0; space < nextWriters.size(); ++space)
        if ((instruction.footprint->spaces >> space & 1) &&
            ((writtenBelow >> space & 1) || nextWriters[space] < target))
          return id;
    return shrinks(instruction, target) ? target : id;
  }

  Function& function;
  const IndexMap<BlockId, bool>& crowded;
  const LoopForest& loops;
  const DominatorTree& dominators;
  IndexMap<Value, Uses> uses;
  /// Sources that serve many results, or that come from LDS and so are likely to follow their user.
  IndexMap<Value, bool> cheapToKeep;
  IndexMap<BlockId, std::vector<Instruction*>> arrivals; ///< last first
  // The nearest such blocks, looking forwards from the one at hand.
  BlockId nextCrowded;
  BlockId nextBarrier;
  std::array<BlockId, 3> nextWriters;
};

} // namespace

bool sinkPastCrowdedBlocks(Function& function, Analyses& analyses, const IndexMap<BlockId, bool>& crowded) {
  return Sinker(function, analyses, crowded).run();
}

} // namespace swell::schedule
