// Software pipelining for the loop of a tiled matrix product. Such a loop waits at a barrier and reads LDS before it
// can multiply, so the matrix unit would idle at the top of every round. The last multiplies of a round therefore move
// to the top of the next, and to the exit. This is a modulo schedule of two stages (Lam, PLDI 1988) without a prologue:
// the first round adds zero times zero to an accumulator that starts as zero.
//
// A loop with a barrier runs with all its lanes, so matrix operands may cross its edges like any other value.

#include "schedule/schedule.h"

#include "mir/edges.h"
#include "mir/effects.h"
#include "schedule/budgets.h"
#include "target/encoding/opcodes.h"
#include "target/model/timing.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace swell::schedule {

using namespace mir;

namespace {

/// Whether the block is a whole uniform loop, with a barrier, and without the author's own schedule.
bool suitsPipelining(const Block& block, BlockId id) {
  auto isBarrier = [](const Instruction* instruction) {
    return instruction->is(target::Opcode::s_barrier) || instruction->is(target::Opcode::s_barrier_wait);
  };
  auto pins = [](const Instruction* instruction) {
    return effectsOf(*instruction).barrier && !instruction->isTerminator();
  };
  return llvm::is_contained(block.successors, id) && block.terminator().is(Pseudo::BranchOnScc) &&
         std::ranges::any_of(block.instructions, isBarrier) && std::ranges::none_of(block.instructions, pins);
}

class LoopPipeliner {
public:
  LoopPipeliner(Function& function, BlockId id, const llvm::DenseSet<uint32_t>& zeros)
      : function(function), id(id), block(function.blocks[id]), zeros(zeros), model(function.subtarget),
        backEdge(block.indexOfPredecessor(id)) {
    for (Instruction* instruction : block.instructions) {
      for (const Operand& source : instruction->sources())
        if (source.isValue())
          ++values[source.payload].uses;
      for (const Operand& result : instruction->results())
        if (result.isValue())
          values[result.payload].definition = instruction;
    }
  }

  /// Returns the code for the exit: the deferred instructions as they were.
  std::vector<Instruction*> run() {
    std::vector<Instruction*> deferred = choose();
    std::erase_if(block.instructions, [&](Instruction* instruction) {
      return instruction->isReal() && instruction->resultCount && isDeferred(instruction->result());
    });
    std::vector<Instruction*> top;
    for (const Instruction* multiply : deferred)
      top.push_back(replay(*multiply));
    block.instructions.insert(block.instructions.begin() + block.phis().size(), top.begin(), top.end());
    block.instructions.insert(block.instructions.begin(), newPhis.begin(), newPhis.end());
    return deferred;
  }

private:
  struct ValueFacts {
    Instruction* definition = nullptr;
    uint32_t uses = 0;
    Instruction* phi = nullptr; ///< the accumulator that its one use in the loop leads to, through deferred code
    bool isLast = false;        ///< that use is the phi
    bool isDeferred = false;
    Operand previous; ///< what it was in the round before
  };

  bool isDeferred(const Operand& operand) const {
    return operand.isValue() && values.lookup(operand.payload).isDeferred;
  }

  bool isWhole(const Operand& operand) const {
    return operand.isValue() && operand.dwords == function.values[operand.value()].dwords;
  }

  bool isZero(const Operand& operand) const {
    return operand.isValue() ? zeros.contains(operand.payload)
                             : operand.isConstant() && operand.code == target::code::zero;
  }

  /// Whether all that it multiplies is made in this round. Otherwise it could run at the top as it is.
  bool hasFreshFactors(const Instruction& multiply, unsigned accumulator) const {
    for (auto [slot, source] : llvm::enumerate(multiply.sources())) {
      const Instruction* definition = source.isValue() ? values.lookup(source.payload).definition : nullptr;
      bool isFresh = definition && !definition->is(Pseudo::Phi);
      if (slot != accumulator && !isFresh && (slot < 2 || source.isValue()))
        return false;
    }
    return isWhole(multiply.source(accumulator));
  }

  /// The cycles from the end of a round until the first operands of the next can have arrived.
  int32_t startUpCycles() const {
    target::Timing read = model.timingOf(target::Opcode::ds_load_b128);
    return model.pipeline.branch + model.pipeline.barrier + read.latency + 3 * read.busy * function.limits.groupWaves;
  }

  /// Roughly what is left for factors that wait, beside the phis and the next tile. Only processors whose vector unit
  /// does the matrix work are asked: the others have accumulation registers to fall back on.
  int32_t spareVgprs() const {
    int32_t spare = std::min<int32_t>(function.limits.vgprs, target::maxVgprs) - budgets::vgprsForFactors;
    for (const Instruction* each : block.instructions) {
      const bool holds = each->isReal() ? target::info(each->opcode).has(target::Flag::Vmem) : each->is(Pseudo::Phi);
      if (holds && each->resultCount && function.bankOf(each->result()) == Bank::Vector)
        spare -= each->result().dwords;
    }
    return spare;
  }

  /// The last multiplies, in their order: enough to cover the start of a round, but a small part of all.
  std::vector<Instruction*> choose() {
    for (Instruction* phi : block.phis()) {
      const Operand& last = phi->source(backEdge);
      if (isWhole(last) && isZero(phi->source(1 - backEdge)) && values[last.payload].uses == 1)
        std::tie(values[last.payload].phi, values[last.payload].isLast) = std::pair(phi, true);
    }
    auto multiplies = llvm::make_filter_range(llvm::reverse(block.instructions),
                                              [](const Instruction* each) { return matrixAccumulator(*each); });
    size_t most = std::distance(multiplies.begin(), multiplies.end()) / 3;
    int32_t uncovered = startUpCycles();
    int32_t room = model.pipeline.matrixIsVector ? spareVgprs() : INT32_MAX;
    std::vector<Instruction*> chosen;
    for (Instruction* multiply : multiplies) {
      unsigned accumulator = *matrixAccumulator(*multiply);
      Instruction* phi = values[multiply->result().payload].phi;
      room -= multiply->source(0).dwords + multiply->source(1).dwords;
      if (uncovered <= 0 || room < 0 || chosen.size() == most || !phi || !hasFreshFactors(*multiply, accumulator))
        break;
      values[multiply->result().payload].isDeferred = true;
      if (ValueFacts& sum = values[multiply->source(accumulator).payload]; sum.uses == 1)
        sum.phi = phi;
      uncovered -= model.timingOf(multiply->opcode, multiply->modifiers).busy * function.limits.groupWaves;
      chosen.push_back(multiply);
    }
    std::ranges::reverse(chosen);
    return chosen;
  }

  /// What `source` was in the round before; zero in the first.
  Operand previousOf(const Operand& source) {
    Operand& previous = values[source.payload].previous;
    if (!previous.isPresent()) {
      Operand whole = function.whole(source.value());
      previous = function.newValue(function.bankOf(whole), whole.dwords);
      Instruction* phi = newPhis.emplace_back(function.create(Pseudo::Phi, previous, {whole, whole}));
      phi->source(1 - backEdge) = Operand::integer(0, whole.dwords);
    }
    return previous.part(source.offset, source.dwords);
  }

  /// The multiply as the next round does it. The last of a chain gives the accumulator, in place of its phi.
  Instruction* replay(const Instruction& multiply) {
    Instruction* copy = function.create(multiply, multiply.results(), multiply.sources());
    ValueFacts facts = values[multiply.result().payload];
    Operand result = facts.isLast ? facts.phi->result()
                                  : function.newValue(function.bankOf(multiply.result()), multiply.result().dwords);
    if (facts.isLast)
      std::erase(block.instructions, facts.phi);
    for (Operand& source : copy->sources())
      if (source.isValue())
        source = previousOf(source);
    copy->result().payload = result.payload;
    values[multiply.result().payload].previous = result;
    return copy;
  }

  Function& function;
  BlockId id;
  Block& block;
  const llvm::DenseSet<uint32_t>& zeros;
  target::MachineModel model;
  unsigned backEdge;
  llvm::DenseMap<uint32_t, ValueFacts> values;
  std::vector<Instruction*> newPhis;
};

/// The values that are zero in all their dwords.
llvm::DenseSet<uint32_t> findZeros(const Function& function) {
  llvm::DenseSet<uint32_t> zeros;
  auto isZero = [&](const Operand& source) {
    return source.isValue() ? zeros.contains(source.payload) : source.isConstant() && source.code == target::code::zero;
  };
  for (const Block& block : function.blocks)
    for (const Instruction* instruction : block.instructions)
      if ((instruction->is(Pseudo::Copy) || instruction->is(Pseudo::Join)) && instruction->result().isValue() &&
          std::ranges::all_of(instruction->sources(), isZero))
        zeros.insert(instruction->result().payload);
  return zeros;
}

} // namespace

void pipelineMatrixLoops(Function& function, Analyses& analyses) {
  std::optional<llvm::DenseSet<uint32_t>> zeros;
  std::vector<EdgeCode> exits;
  for (BlockId id : function.blockIds()) {
    const Block& block = function.blocks[id];
    if (!suitsPipelining(block, id))
      continue;
    BlockId exit = block.successors[block.successors[0] == id];
    Block& after = function.blocks[exit];
    bool isOwnExit = after.predecessors.size() == 1;
    if (isOwnExit && !after.phis().empty())
      continue;
    if (!zeros)
      zeros = findZeros(function);
    std::vector<Instruction*> epilogue = LoopPipeliner(function, id, *zeros).run();
    if (isOwnExit)
      after.instructions.insert(after.instructions.begin(), epilogue.begin(), epilogue.end());
    else if (!epilogue.empty())
      exits.push_back({id, exit, after.indexOfPredecessor(id), std::move(epilogue)});
  }
  splitEdges(function, analyses.loops(), std::move(exits));
}

} // namespace swell::schedule
