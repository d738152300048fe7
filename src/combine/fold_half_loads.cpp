// A loaded half that only becomes the top of a pair is loaded straight there.

#include "combine/combine.h"
#include "mir/effects.h"
#include "select/memory/memory_opcodes.h"
#include "select/operation.h"
#include "target/encoding/opcodes.h"

namespace swell::combine {
namespace {

using namespace select;
using enum target::Opcode;
using mir::Instruction;
using mir::Operand;

/// The selectors with which `v_perm_b32` joins two low halves.
constexpr uint32_t lowHalves = 0x05040100;

class HalfLoadFolder {
public:
  HalfLoadFolder(mir::Function& function, const ValueFacts& facts) : function(function), facts(facts) {}

  bool run() {
    for (mir::BlockId block : function.blockIds()) {
      std::vector<Instruction*>& instructions = function.blocks[block].instructions;
      if (std::ranges::any_of(instructions, [&](const Instruction* each) { return halvesOf(*each).has_value(); }))
        foldIn(block, instructions);
    }
    return changed;
  }

private:
  struct Halves {
    Operand low;
    Operand high;
  };

  bool isConstant(const Operand& operand, uint32_t bits) const {
    const Instruction* maker = operand.isValue() ? facts.entries[operand.value()].definition : nullptr;
    return Source(maker && maker->is(mir::Pseudo::Copy) ? maker->source(0) : operand).isConstant(bits);
  }

  bool isOnlyReadOnce(const Operand& operand) const {
    return operand.isValue() && facts.entries[operand.value()].uses == 1 &&
           function.bankOf(operand) == mir::Bank::Vector;
  }

  static bool isVectorMemory(const Instruction& instruction) {
    return instruction.isReal() && target::info(instruction.opcode).has(target::Flag::Vmem);
  }

  /// What `pair` joins, if it is a pair whose high half is a narrow load.
  std::optional<Halves> halvesOf(const Instruction& pair) const {
    Halves halves;
    if (pair.is(v_perm_b32) && isConstant(pair.source(2), lowHalves))
      halves = {pair.source(1), pair.source(0)};
    else if (pair.is(v_lshl_or_b32) && isConstant(pair.source(1), 16) && isNarrowLoad(pair.source(2)))
      halves = {pair.source(2), pair.source(0)};
    if (!isOnlyReadOnce(halves.low) || !isOnlyReadOnce(halves.high))
      return std::nullopt;
    const Instruction& load = *facts.entries[halves.high.value()].definition;
    // The second load would start only when the first is done, which costs far more than joining them.
    const bool wouldWait = isVectorMemory(load) && isVectorMemory(*facts.entries[halves.low.value()].definition);
    const bool suits =
        load.isReal() && !load.ordered && !wouldWait && hasOpcode(function.subtarget, intoHighHalf(load.opcode));
    return suits ? std::optional(halves) : std::nullopt;
  }

  /// Whether `operand` is loaded with zeros in its high half.
  bool isNarrowLoad(const Operand& operand) const {
    const Instruction* load = operand.isValue() ? facts.entries[operand.value()].definition : nullptr;
    return load && load->isReal() && intoHighHalf(load->opcode) != invalid &&
           !target::info(load->opcode).has(target::Flag::SignExtends);
  }

  /// The new load takes the place of the pair. Where that is past a store, it takes that of the old load instead.
  void foldIn(mir::BlockId block, std::vector<Instruction*>& instructions) {
    positions.resize(function.values.size());
    uint32_t sinceStore = 0;
    for (uint32_t position = 0; position < instructions.size(); ++position) {
      const Instruction& instruction = *instructions[position];
      for (const Operand& result : instruction.results())
        if (result.isValue())
          positions[result.value()] = position;
      const mir::Effects effects = mir::effectsOf(instruction);
      if (effects.essential)
        sinceStore = position + 1;
      const std::optional<Halves> halves = halvesOf(instruction);
      if (!halves || facts.entries[halves->high.value()].block != block)
        continue;
      const uint32_t loadAt = positions[halves->high.value()];
      const bool lowIsReady =
          facts.entries[halves->low.value()].block != block || positions[halves->low.value()] < loadAt;
      if (!lowIsReady && loadAt < sinceStore)
        continue;
      Instruction* merged = createLoad(*instructions[loadAt], instruction.result(), halves->low);
      instructions[position] = instructions[loadAt] = nullptr;
      instructions[lowIsReady ? loadAt : position] = merged;
      positions[merged->result().value()] = lowIsReady ? loadAt : position;
      changed = true;
    }
    std::erase(instructions, nullptr);
  }

  Instruction* createLoad(const Instruction& load, const Operand& result, const Operand& low) {
    llvm::SmallVector<Operand, 5> sources(load.sources().begin(), load.sources().end());
    sources.push_back(low);
    Instruction* merged = function.create(load, {result.tiedTo(load.sourceCount)}, sources);
    merged->opcode = intoHighHalf(load.opcode);
    merged->implicitSources = 1;
    return merged;
  }

  mir::Function& function;
  const ValueFacts& facts;
  IndexMap<mir::Value, uint32_t> positions; ///< in the defining block
  bool changed = false;
};

} // namespace

bool foldHalfLoads(mir::Function& function, const ValueFacts& facts) {
  // With error correction, writing half of a register clears the other half.
  const target::Setting correction = function.subtarget.sramecc;
  if (correction == target::Setting::Any || correction == target::Setting::On ||
      function.subtarget.has(target::Feature::HiddenSramecc))
    return false;
  return HalfLoadFolder(function, facts).run();
}

} // namespace swell::combine
