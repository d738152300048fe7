// Live-range splitting for tuples, once the order of instructions is final: the allocator frees a value only as a
// whole, so each tuple falls into pieces after its last use as one.

#include "combine/combine.h"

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
    for (BlockId id : function.blockIds())
      noteUsesElsewhere(id);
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

  void noteUsesElsewhere(BlockId id) {
    for (const Instruction* instruction : function.blocks[id].instructions)
      for (const Operand& source : instruction->sources())
        if (isTuple(source) && (instruction->is(Pseudo::Phi) || liveness.definingBlock(source.value()) != id))
          tuples[source.value()].elsewhere.add(function, source);
  }

  Tuple& visit(Value value, BlockId id) {
    Tuple& tuple = tuples[value];
    if (tuple.seenIn != id) {
      tuple.seenIn = id;
      bool isLiveOut = liveness.isLiveOut(value, id);
      tuple.later = isLiveOut ? tuple.elsewhere : Pieces();
      // Only a split in the defining block dominates the uses in other blocks.
      tuple.settled = tuple.splitForGood || (isLiveOut && liveness.definingBlock(value) != id);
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

  void planSplits(BlockId id) {
    const Block& block = function.blocks[id];
    open.clear();
    plans.clear();
    for (const Instruction* instruction : block.instructions)
      for (const Operand& result : instruction->results())
        if (isTuple(result) && liveness.isLiveOut(result.value(), id))
          visit(result.value(), id);
    size_t phiCount = block.phis().size();
    for (size_t position = block.instructions.size(); position-- > phiCount;) {
      const Instruction& instruction = *block.instructions[position];
      for (const Operand& result : instruction.results())
        if (isTuple(result) && tuples[result.value()].seenIn == id)
          settle(result.value(), position + 1);
      for (const Operand& source : instruction.sources())
        if (isTuple(source) && source.dwords == function.values[source.value()].dwords) {
          visit(source.value(), id);
          settle(source.value(), position + 1);
        }
      for (const Operand& source : instruction.sources())
        if (isTuple(source))
          visit(source.value(), id).later.add(function, source);
    }
    for (Value value : open)
      settle(value, phiCount);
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
    for (size_t position = 0; position < instructions.size(); ++position) {
      for (; !plans.empty() && plans.back().position == position; plans.pop_back())
        rebuilt.push_back(createSplit(plans.back(), id));
      if (!instructions[position]->is(Pseudo::Phi))
        renameSources(*instructions[position], id);
      rebuilt.push_back(instructions[position]);
    }
    if (rebuilt.size() != instructions.size())
      instructions = rebuilt;
  }

  Function& function;
  const Liveness& liveness;
  IndexMap<Value, Tuple> tuples;
  std::vector<Value> open;
  std::vector<Plan> plans; ///< last position first
  std::vector<Instruction*> rebuilt;
};

} // namespace

void splitTuples(Function& function, Analyses& analyses) {
  TupleSplitter(function, analyses.liveness()).run();
}

} // namespace swell::combine
