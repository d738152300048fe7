// Chooses which values live in accumulation registers, where the file is unified. Values that matrix instructions and
// phis hand on to each other form a web, and move together: those first that cost the fewest copies for their relief.

#include "schedule/accumulators.h"

#include "mir/effects.h"
#include "schedule/peak_tree.h"
#include "target/isa/opcode_info.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/IntEqClasses.h>

#include <algorithm>
#include <numeric>

namespace swell::schedule {

using namespace mir;

namespace {

bool isMatrix(const Instruction& instruction) {
  return matrixAccumulator(instruction).has_value();
}

/// The operand through which a matrix instruction reads its accumulator, or null.
const Operand* accumulatorOf(const Instruction& instruction) {
  std::optional<unsigned> index = matrixAccumulator(instruction);
  return index ? &instruction.source(*index) : nullptr;
}

/// Whether the operand may be in accumulation registers as it stands.
bool takesAccumulators(const Instruction& instruction, const Operand& operand) {
  if (!instruction.isReal())
    return instruction.is(Pseudo::Phi) || instruction.is(Pseudo::Copy) || instruction.is(Pseudo::Join);
  const target::OpcodeInfo& info = target::info(instruction.opcode);
  bool isResult = instruction.resultCount && &operand == &instruction.result();
  if (isMatrix(instruction))
    return isResult || &operand <= &instruction.source(1) || &operand == accumulatorOf(instruction);
  if (info.format == target::Format::Smem || info.has(target::Flag::TwoAddress) || info.has(target::Flag::D16))
    return false;
  return info.has(target::Flag::Load)
             ? isResult
             : info.has(target::Flag::Store) && &operand == &instruction.source(target::slot::data);
}

/// The positions, counted through all blocks, from a value's definition to its last use.
struct Interval {
  uint32_t start = UINT32_MAX;
  uint32_t end = 0;
};

/// The values that matrix instructions and phis hand on to each other. They must all be in one bank.
struct Web {
  llvm::SmallVector<Value, 1> members;
  uint64_t copies = 0; ///< that moving it would cost, weighted by loop depth
  uint64_t relief = 0; ///< dwords times positions
  bool copiesInLoop = false;
  bool isMatrixResult = false;
};

class AccumulatorMover {
public:
  AccumulatorMover(Function& function, Analyses& analyses)
      : function(function), classes(function.values.size()), intervals(function.values.size()) {
    for (const Block& block : function.blocks)
      for (const Instruction* instruction : block.instructions)
        for (const Operand& source : instruction->sources())
          if (source.isValue() && (instruction->is(Pseudo::Phi) || &source == accumulatorOf(*instruction)))
            classes.join(source.payload, instruction->result().payload);
    classes.compress();
    webs.resize(classes.getNumClasses());
    survey(analyses.liveness(), analyses.loops());
  }

  unsigned run(int32_t vgprGoal, int32_t most) {
    std::erase_if(webs, [](const Web& web) { return web.relief == 0 || (web.copiesInLoop && !web.isMatrixResult); });
    std::ranges::stable_sort(webs, {}, [](const Web& web) {
      return std::pair(double(web.copies) / double(web.relief), -double(web.relief));
    });
    IndexMap<Value, bool> moved(function.values.size());
    PeakTree vectors(liveVectors);
    PeakTree accumulators(std::vector<int32_t>(liveVectors.size()));
    for (const Web& web : webs) {
      // The allocator spills to idle accumulation registers itself, and does it better for what vector code reads.
      constexpr int32_t addressable = target::maxVgprs;
      if (peakOver(web, vectors) <= (web.copiesInLoop ? addressable : vgprGoal))
        continue;
      add(web, accumulators, 1);
      if (accumulators.peak() > most) {
        add(web, accumulators, -1);
        continue;
      }
      add(web, vectors, -1);
      for (Value value : web.members) {
        moved[value] = true;
        function.values[value].bank = Bank::Accumulator;
      }
    }
    for (Block& block : function.blocks)
      insertCopies(block, moved);
    return accumulators.peak();
  }

private:
  Web& webOf(Value value) { return webs[classes[value.index]]; }

  void survey(const Liveness& liveness, const LoopForest& loops) {
    IndexMap<BlockId, uint32_t> blockEnds(function.blocks.size());
    uint32_t position = 0;
    for (BlockId id : function.blockIds()) {
      for (const Instruction* instruction : function.blocks[id].instructions) {
        for (const Operand& operand : instruction->operands())
          if (operand.isValue())
            note(*instruction, operand, position, loops.depth(id));
        ++position;
      }
      blockEnds[id] = position;
    }
    for (auto [value, block] : liveness.lastLiveOuts())
      intervals[value].end = std::max(intervals[value].end, blockEnds[block]);

    liveVectors.resize(position + 1);
    for (Value value : function.valueIds()) {
      auto [start, end] = intervals[value];
      if (function.values[value].bank != Bank::Vector || start >= end)
        continue;
      liveVectors[start] += function.values[value].dwords;
      liveVectors[end] -= function.values[value].dwords;
      webOf(value).relief += uint64_t(end - start) * function.values[value].dwords;
    }
    std::partial_sum(liveVectors.begin(), liveVectors.end(), liveVectors.begin());
    for (Value value : function.valueIds())
      webOf(value).members.push_back(value);
  }

  void note(const Instruction& instruction, const Operand& operand, uint32_t position, unsigned loopDepth) {
    Web& web = webOf(operand.value());
    bool isResult = &operand < instruction.sources().data();
    if (isResult)
      intervals[operand.value()].start = position;
    else if (!instruction.is(Pseudo::Phi))
      intervals[operand.value()].end = position;
    web.isMatrixResult |= isResult && isMatrix(instruction);
    // A join takes accumulators, but its parts are seldom made there.
    if (!takesAccumulators(instruction, operand) || instruction.is(Pseudo::Join)) {
      web.copies += uint64_t(operand.dwords) << std::min(4 * loopDepth, 32u);
      web.copiesInLoop |= loopDepth > 0 || operand.isFixed();
    }
  }

  int32_t peakOver(const Web& web, const PeakTree& live) const {
    int32_t peak = 0;
    for (Value value : web.members)
      peak = std::max(peak, live.peak(intervals[value].start, intervals[value].end));
    return peak;
  }

  void add(const Web& web, PeakTree& live, int32_t sign) const {
    for (Value value : web.members)
      live.add(intervals[value].start, intervals[value].end, sign * function.values[value].dwords);
  }

  void insertCopies(Block& block, const IndexMap<Value, bool>& moved) {
    std::vector<Instruction*> rebuilt;
    llvm::DenseMap<uint64_t, Value> copies;
    for (Instruction* instruction : block.instructions) {
      auto mustDetach = [&](const Operand& operand) {
        return operand.isValue() && moved[operand.value()] && !takesAccumulators(*instruction, operand);
      };
      for (Operand& source : instruction->sources()) {
        if (!mustDetach(source))
          continue;
        Value& copy = copies[uint64_t(source.payload) << 16 | source.offset << 8 | source.dwords];
        if (!copy) {
          copy = function.newValue(Bank::Vector, source.dwords).value();
          rebuilt.push_back(function.create(Pseudo::Copy, function.whole(copy),
                                            Operand::of(source.value(), source.dwords, source.offset)));
        }
        source.payload = copy.index;
        source.offset = 0;
      }
      rebuilt.push_back(instruction);
      for (Operand& result : instruction->results()) {
        if (!mustDetach(result))
          continue;
        Operand accumulator = function.whole(result.value());
        result.payload = function.newValue(Bank::Vector, result.dwords).payload;
        rebuilt.push_back(function.create(Pseudo::Copy, accumulator, function.whole(result.value())));
      }
    }
    block.instructions = std::move(rebuilt);
  }

  Function& function;
  llvm::IntEqClasses classes;
  std::vector<Web> webs;
  IndexMap<Value, Interval> intervals;
  std::vector<int32_t> liveVectors; ///< dwords at each position, before any move
};

} // namespace

unsigned moveToAccumulators(Function& function, Analyses& analyses, unsigned vgprGoal, unsigned most) {
  return AccumulatorMover(function, analyses).run(vgprGoal, most);
}

} // namespace swell::schedule
