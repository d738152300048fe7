// Live-range splitting for tuples, once the order of instructions is final: the allocator frees a value only as a
// whole, so each tuple falls into pieces after its last use as one.

#include "combine/combine.h"

#include "target/isa/opcode_info.h"

#include <algorithm>

namespace swell::combine {
namespace {

using namespace mir;

/// Dwords `first` to `end`, as bits.
uint32_t dwordBits(unsigned first, unsigned end) {
  return uint32_t((uint64_t(1) << end) - (uint64_t(1) << first));
}

/// The pieces that a tuple can fall into without cutting any of some uses.
struct Pieces {
  uint32_t used = 0;
  uint32_t continued = 0; ///< dwords that must stay with the one before

  void add(const Function& function, const Operand& use) {
    ValueInfo tuple = function.values[use.value()];
    // A piece starts at an aligned register, so padding the use to its alignment keeps that alignment.
    unsigned alignment = function.alignmentOf(tuple.bank, use.dwords);
    unsigned first = use.offset / alignment * alignment;
    unsigned end = std::min<unsigned>(tuple.dwords, (use.offset + use.dwords + alignment - 1) / alignment * alignment);
    used |= dwordBits(first, end);
    continued |= dwordBits(first + 1, end);
  }
  bool isWhole(unsigned dwords) const { return continued == dwordBits(1, dwords); }
};

class TupleSplitter {
public:
  TupleSplitter(Function& function, const Liveness& liveness)
      : function(function), liveness(liveness), tuples(function.values.size()) {}

  void run() {
    firstInvolved.push_back(0);
    for (BlockId id : function.blockIds())
      survey(id);
    for (BlockId id : function.blockIds()) {
      planSplits(id);
      applySplits(id);
    }
    // Back edges were passed before their sources were split.
    for (Block& block : function.blocks)
      for (Instruction* phi : block.phis())
        renameSources(*phi, BlockId());
  }

private:
  struct Tuple {
    Pieces elsewhere; ///< the uses by phis and outside the defining block
    Pieces later;     ///< the uses below the point that the backward walk has reached
    BlockId seenIn;
    uint32_t nextUse = 0; ///< the position of the first of those, or of the terminator
    bool settled = false;
    const Instruction* split = nullptr;
    BlockId splitIn;
    bool splitForGood = false;
  };
  struct Plan {
    size_t position; ///< the split goes before this instruction
    Value tuple;
    Pieces pieces;
  };

  bool isTuple(const Operand& operand) const {
    return operand.isValue() && operand.payload < tuples.size() && function.values[operand.value()].dwords > 1;
  }

  /// Finds the instructions that name tuples, and the uses outside their defining blocks.
  void survey(BlockId id) {
    for (auto [position, instruction] : llvm::enumerate(function.blocks[id].instructions)) {
      if (std::ranges::none_of(instruction->operands(), [&](const Operand& operand) { return isTuple(operand); }))
        continue;
      involved.push_back(position);
      for (const Operand& source : instruction->sources())
        if (isTuple(source) && (instruction->is(Pseudo::Phi) || liveness.definingBlock(source.value()) != id))
          tuples[source.value()].elsewhere.add(function, source);
    }
    firstInvolved.push_back(involved.size());
  }

  std::span<const uint32_t> involvedIn(BlockId id) const {
    return {involved.data() + firstInvolved[id.index], involved.data() + firstInvolved[id.index + 1]};
  }

  Tuple& visit(Value value, BlockId id) {
    Tuple& tuple = tuples[value];
    if (tuple.seenIn != id) {
      tuple.seenIn = id;
      bool isLiveOut = liveness.isLiveOut(value, id);
      tuple.later = isLiveOut ? tuple.elsewhere : Pieces();
      // Only a split in the defining block dominates the uses in other blocks.
      tuple.settled = tuple.splitForGood || (isLiveOut && liveness.definingBlock(value) != id);
      tuple.nextUse = function.blocks[id].instructions.size() - 1;
      open.push_back(value);
    }
    return tuple;
  }

  void settle(Value value, size_t position) {
    Tuple& tuple = tuples[value];
    const ValueInfo info = function.values[value];
    if (!std::exchange(tuple.settled, true) && tuple.later.used && !tuple.later.isWhole(info.dwords))
      plans.push_back({position, value, tuple.later});
  }

  /// Whether some dwords of a load's result are not used. What took their registers would have to wait for the load.
  bool loadsInVain(const Instruction& instruction, const Operand& result) const {
    // LDS answers too soon for that to be worth registers.
    return instruction.isReal() && target::info(instruction.opcode).has(target::Flag::Load) &&
           target::info(instruction.opcode).format != target::Format::Ds &&
           tuples[result.value()].later.used != dwordBits(0, result.dwords);
  }

  void planSplits(BlockId id) {
    const Block& block = function.blocks[id];
    open.clear();
    plans.clear();
    for (uint32_t position : involvedIn(id))
      for (const Operand& result : block.instructions[position]->results())
        if (isTuple(result) && liveness.isLiveOut(result.value(), id))
          visit(result.value(), id);
    size_t phiCount = block.phis().size();
    for (uint32_t position : llvm::reverse(involvedIn(id))) {
      if (position < phiCount)
        break;
      const Instruction& instruction = *block.instructions[position];
      for (const Operand& result : instruction.results())
        if (isTuple(result) && tuples[result.value()].seenIn == id)
          settle(result.value(), loadsInVain(instruction, result) ? tuples[result.value()].nextUse : position + 1);
      for (const Operand& source : instruction.sources())
        if (isTuple(source) && source.dwords == function.values[source.value()].dwords) {
          visit(source.value(), id);
          settle(source.value(), position + 1);
        }
      for (const Operand& source : instruction.sources()) {
        if (isTuple(source)) {
          visit(source.value(), id).later.add(function, source);
          tuples[source.value()].nextUse = position;
        }
      }
    }
    for (Value value : open)
      settle(value, phiCount);
    std::ranges::stable_sort(plans, std::greater(), &Plan::position);
    // A terminator that reads the whole leaves no place for a split.
    std::erase_if(plans, [&](const Plan& plan) { return plan.position == block.instructions.size(); });
  }

  Instruction* createSplit(const Plan& plan, BlockId id) {
    ValueInfo info = function.values[plan.tuple];
    llvm::SmallVector<Operand, 16> results;
    for (unsigned first = 0, end = 1; first < info.dwords; first = end++) {
      while (end < info.dwords && (plan.pieces.continued >> end & 1))
        ++end;
      results.push_back(function.newValue(info.bank, end - first));
    }
    Instruction* split = function.create(Pseudo::Split, results, function.whole(plan.tuple));
    Tuple& tuple = tuples[plan.tuple];
    tuple.split = split;
    tuple.splitIn = id;
    tuple.splitForGood = liveness.definingBlock(plan.tuple) == id;
    return split;
  }

  void renameSources(Instruction& instruction, BlockId id) const {
    for (Operand& source : instruction.sources()) {
      if (!isTuple(source))
        continue;
      const Tuple& tuple = tuples[source.value()];
      if (!tuple.split || !(tuple.splitForGood || tuple.splitIn == id))
        continue;
      const Operand* piece = tuple.split->results().data();
      for (; source.offset >= piece->dwords; ++piece)
        source.offset -= piece->dwords;
      source.payload = piece->payload;
    }
  }

  void applySplits(BlockId id) {
    std::vector<Instruction*>& instructions = function.blocks[id].instructions;
    rebuilt.clear();
    size_t copied = 0;
    auto splitUpTo = [&](size_t position) {
      for (; !plans.empty() && plans.back().position <= position; plans.pop_back()) {
        for (; copied < plans.back().position; ++copied)
          rebuilt.push_back(instructions[copied]);
        rebuilt.push_back(createSplit(plans.back(), id));
      }
    };
    for (uint32_t position : involvedIn(id)) {
      splitUpTo(position);
      if (!instructions[position]->is(Pseudo::Phi))
        renameSources(*instructions[position], id);
    }
    splitUpTo(instructions.size());
    if (rebuilt.empty())
      return;
    rebuilt.insert(rebuilt.end(), instructions.begin() + copied, instructions.end());
    instructions = rebuilt;
  }

  Function& function;
  const Liveness& liveness;
  IndexMap<Value, Tuple> tuples;
  std::vector<uint32_t> involved;      ///< the positions in their blocks of the instructions that name tuples
  std::vector<uint32_t> firstInvolved; ///< of each block
  std::vector<Value> open;
  std::vector<Plan> plans; ///< last position first
  std::vector<Instruction*> rebuilt;
};

} // namespace

void splitTuples(Function& function, Analyses& analyses) {
  TupleSplitter(function, analyses.liveness()).run();
}

} // namespace swell::combine
