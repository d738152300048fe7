// Moves instructions between blocks by register pressure: down past the blocks that have too few registers, and up out
// of the loops that have some to spare. Motion by how often a block runs was done on the IR, before pressure was known.

#include "schedule/motion.h"

#include "mir/edges.h"
#include "mir/effects.h"
#include "schedule/budgets.h"

#include <llvm/ADT/DenseMap.h>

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

/// Whether it computes one value, the same in whichever lanes are active.
bool isMovable(const Instruction& instruction) {
  if (instruction.resultCount != 1 || !instruction.result().isValue() || instruction.is(Pseudo::Phi))
    return false;
  Effects effects = effectsOf(instruction);
  if (effects.essential || effects.readsScc || effects.writesScc || instruction.encoding > target::Encoding::Sdwa ||
      std::ranges::any_of(instruction.sources(), &Operand::isRegister))
    return false;
  return !instruction.isReal() || !target::info(instruction.opcode).has(target::Flag::CrossLane);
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
      bool sinks = isMovable(*instruction) && function.bankOf(instruction->result()) != Bank::Scalar;
      BlockId target = sinks ? targetOf(*instruction, id, written) : id;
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

class Hoister {
public:
  Hoister(Function& function, const LoopForest& loops, const IndexMap<BlockId, Pressure>& spare)
      : function(function), loops(loops), values(function.values.size()), rooms(spare), taken(function.blocks.size()) {
    for (BlockId id : function.blockIds()) {
      for (Instruction* instruction : function.blocks[id].instructions)
        note(*instruction, id);
      if (BlockId loop = loops.loopOf(id))
        rooms[loop] = rooms[loop].min(spare[id]);
    }
  }

  IndexMap<BlockId, Pressure> run() {
    for (BlockId loop : llvm::reverse(loops.headers())) {
      hoistFrom(loop);
      if (BlockId parent = loops.parent(loop))
        rooms[parent] = rooms[parent].min(rooms[loop] - taken[loop]);
    }
    for (BlockId id : function.blockIds()) {
      if (BlockId around = loops.isHeader(id) ? loops.parent(id) : loops.loopOf(id))
        taken[id] += taken[around];
      if (hasRepeats)
        for (Instruction* instruction : function.blocks[id].instructions)
          renameSources(*instruction);
    }
    return std::move(taken);
  }

private:
  struct Facts {
    BlockId home;
    Value original;          ///< of which it was a repetition
    bool isConsumed = false; ///< a reader takes its registers, and so would need a copy in every round
  };

  void note(const Instruction& instruction, BlockId id) {
    for (const Operand& result : instruction.results()) {
      if (result.isValue())
        values[result.value()].home = id;
      if (result.isTied() && instruction.source(result.tiedSource).isValue())
        values[instruction.source(result.tiedSource).value()].isConsumed = true;
    }
    const bool gathers = instruction.is(Pseudo::Phi) || instruction.is(Pseudo::Join);
    for (const Operand& source : instruction.sources())
      if (source.isValue())
        values[source.value()].isConsumed |= gathers || source.isFixed();
  }

  void renameSources(Instruction& instruction) const {
    for (Operand& source : instruction.sources())
      while (source.isValue() && values[source.value()].original)
        source.payload = values[source.value()].original.index;
  }

  bool isInvariant(const Instruction& instruction, BlockId loop) const {
    auto varies = [&](const Operand& source) {
      return source.isValue() && loops.contains(loop, values[source.value()].home);
    };
    if (std::ranges::any_of(instruction.sources(), varies) || !isMovable(instruction) ||
        values[instruction.result().value()].isConsumed || instruction.result().isFixed())
      return false;
    if (!instruction.isReal())
      return instruction.is(Pseudo::Copy) || instruction.is(Pseudo::Join);
    return !target::info(instruction.opcode).accessBytes && modeNeededBy(instruction) == FloatMode::Any &&
           function.bankOf(instruction.result()) == Bank::Vector && !matrixAccumulator(instruction);
  }

  /// Says whether the instruction has left its block.
  bool hoist(Instruction& instruction, BlockId loop) {
    const Operand result = instruction.result();
    const Bank bank = function.bankOf(result);
    Value* original = nullptr;
    if (instruction.is(Pseudo::Copy)) {
      const Operand& source = instruction.source(0);
      original = &copies[{source.payload, source.code, source.offset << 8 | result.dwords << 2 | unsigned(bank)}];
    }
    if (original && *original) {
      values[result.value()] = {values[*original].home, *original};
      hasRepeats = true;
      return true;
    }
    const Pressure more = taken[loop] + Pressure::of(bank, result.dwords);
    if (!more.fitsIn((rooms[loop] - rooms[loop] / budgets::latencyShareOfSpare).max({})))
      return false;
    taken[loop] = more;
    if (original)
      *original = result.value();
    values[result.value()].home = loops.preheader(loop);
    insertAtEnd(function.blocks[loops.preheader(loop)], &instruction);
    return true;
  }

  void hoistFrom(BlockId loop) {
    copies.clear();
    for (BlockId id = loop; id <= loops.latch(loop); ++id.index) {
      if (id != loop && loops.isHeader(id))
        id = loops.latch(id);
      else
        std::erase_if(function.blocks[id].instructions,
                      [&](Instruction* each) { return isInvariant(*each, loop) && hoist(*each, loop); });
    }
  }

  Function& function;
  const LoopForest& loops;
  IndexMap<Value, Facts> values;
  IndexMap<BlockId, Pressure> rooms; ///< of each loop: what its most crowded block has to spare
  IndexMap<BlockId, Pressure> taken;
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint32_t>, Value> copies;
  bool hasRepeats = false;
};

} // namespace

IndexMap<BlockId, Pressure> hoistIntoSpareRegisters(Function& function, const LoopForest& loops,
                                                    const IndexMap<BlockId, Pressure>& spare) {
  // Whole-wave code needs its copies in lanes that a preheader does not run.
  if (loops.headers().empty() || function.wholeWaveVgprs)
    return IndexMap<BlockId, Pressure>(function.blocks.size());
  return Hoister(function, loops, spare).run();
}

bool sinkPastCrowdedBlocks(Function& function, Analyses& analyses, const IndexMap<BlockId, bool>& crowded) {
  return Sinker(function, analyses, crowded).run();
}

} // namespace swell::schedule
