// The scalar instructions that combine lane masks and write EXEC. It leaves out the `and` with EXEC where a compare has
// cleared the inactive bits already.

#include "linearize/mask_builder.h"

#include "mir/effects.h"
#include "target/encoding/opcodes.h"

namespace swell::linearize {

using namespace mir;

target::Opcode MaskBuilder::opcodeOf(Operation operation) const {
  using enum target::Opcode;
  static constexpr target::Opcode opcodes[][2] = {
      {s_mov_b32, s_mov_b64},
      {s_and_b32, s_and_b64},
      {s_and_not1_b32, s_and_not1_b64},
      {s_or_b32, s_or_b64},
      {s_or_not1_b32, s_or_not1_b64},
      {s_and_saveexec_b32, s_and_saveexec_b64},
      {s_and_not0_saveexec_b32, s_and_not0_saveexec_b64},
  };
  return opcodes[unsigned(operation)][!function.subtarget.isWave32()];
}

Operand MaskBuilder::compute(Operation operation, llvm::ArrayRef<Operand> sources) {
  Operand result = function.newLaneMask();
  instructions.push_back(function.create(opcodeOf(operation), result, sources));
  return result;
}

bool MaskBuilder::isConfinedToExec(Operand mask) const {
  constexpr size_t lookBack = 32; // keeps the time linear; a miss costs one `and`
  for (const Instruction* instruction : llvm::reverse(llvm::ArrayRef(instructions).take_back(lookBack))) {
    if (effectsOf(*instruction).barrier)
      return false;
    if (instruction->resultCount && instruction->result().sameAs(mask))
      return instruction->isReal() && target::info(instruction->opcode).has(target::Flag::Compare) &&
             target::info(instruction->opcode).has(target::Flag::Valu);
  }
  return false;
}

Operand MaskBuilder::activeLanesOf(Condition condition) {
  if (condition.mask.sameAs(condition.inverted ? noLanes() : allLanes()))
    return function.exec();
  if (!condition.inverted && isConfinedToExec(condition.mask))
    return condition.mask;
  return compute(condition.inverted ? Operation::AndNot : Operation::And, {function.exec(), condition.mask});
}

Operand MaskBuilder::saveExec() {
  return compute(Operation::Move, function.exec());
}

Operand MaskBuilder::include(Operand lanes, Condition condition) {
  if (condition.mask.sameAs(condition.inverted ? allLanes() : noLanes()))
    return lanes;
  Operand added = activeLanesOf(condition);
  if (!lanes.sameAs(noLanes()))
    return compute(Operation::Or, {lanes, added});
  return added.isValue() ? added : saveExec();
}

Operand MaskBuilder::blend(Operand old, Operand fresh) {
  if (fresh.isUndefined() || fresh.sameAs(old))
    return old;
  if (old.isUndefined())
    return fresh;
  if (old.sameAs(allLanes()))
    return compute(Operation::OrNot, {fresh, function.exec()});
  if (old.sameAs(noLanes()) || fresh.sameAs(allLanes()))
    return include(old, {fresh});
  return include(compute(Operation::AndNot, {old, function.exec()}), {fresh});
}

void MaskBuilder::setExec(Operand lanes) {
  instructions.push_back(function.create(opcodeOf(Operation::Move), function.exec(), lanes));
}

void MaskBuilder::setExec(Operand lanes, Condition condition) {
  Operation operation = condition.inverted ? Operation::AndNot : Operation::And;
  instructions.push_back(function.create(opcodeOf(operation), function.exec(), {lanes, condition.mask}));
}

Operand MaskBuilder::saveAndNarrowExec(Condition condition) {
  Operation operation = condition.inverted ? Operation::AndNotSaveExec : Operation::AndSaveExec;
  if (target::hasOpcode(function.subtarget, opcodeOf(operation)))
    return compute(operation, condition.mask);
  Operand saved = saveExec();
  setExec(function.exec(), condition);
  return saved;
}

} // namespace swell::linearize
