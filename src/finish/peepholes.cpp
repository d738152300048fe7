// Removes what allocation and linearisation leave without effect: moves to the same register, compares with zero whose
// outcome SCC holds already, and branches to the next block. It also joins two moves to a pair, and two writes
// of EXEC. It looks at one block at a time, before encodings are chosen.

#include "finish/finish.h"

#include "finish/issue.h"
#include "target/isa/constants.h"

namespace swell::finish {
namespace {

using enum Opcode;
using target::Operand;

bool isPlain(const CodeInstruction& instruction) {
  return !instruction.verbatim && !instruction.glued && instruction.reference == mir::Reference::None &&
         instruction.encoding == target::Encoding::Native && instruction.modifiers == target::Modifiers();
}

bool isMove(const CodeInstruction& instruction) {
  Opcode opcode = instruction.opcode;
  return (opcode == s_mov_b32 || opcode == s_mov_b64 || opcode == v_mov_b32 || opcode == v_mov_b64) &&
         isPlain(instruction);
}

/// Two moves to the halves of an aligned pair are one, if the sources are a pair too or make an inline constant.
bool mergeMoves(const target::Subtarget& subtarget, CodeInstruction& first, const CodeInstruction& second) {
  Opcode wide = first.opcode == s_mov_b32 ? s_mov_b64 : first.opcode == v_mov_b32 ? v_mov_b64 : invalid;
  if (second.opcode != first.opcode || !target::hasOpcode(subtarget, wide) || !isPlain(first) || !isPlain(second))
    return false;
  bool isAscending = first.results[0].code % 2 == 0;
  const CodeInstruction& low = isAscending ? first : second;
  const CodeInstruction& high = isAscending ? second : first;
  auto isPair = [](Operand one, Operand other) {
    bool isGeneral = one.code < code::firstTrapTemporary || target::isVgpr(one.code);
    return isGeneral && one.code % 2 == 0 && other.code == one.code + 1;
  };
  if (!isPair(low.results[0], high.results[0]))
    return false;
  std::optional<Operand> source;
  if (isPair(low.sources[0], high.sources[0])) {
    source = Operand::registers(low.sources[0].code, 2);
  } else if (target::isConstant(low.sources[0]) && target::isConstant(high.sources[0])) {
    auto bits = [](const CodeInstruction& move) {
      return target::constantValue(target::OperandType::I32, move.sources[0]);
    };
    source = target::constantOperand(subtarget, target::OperandType::I64, bits(low) | bits(high) << 32);
  }
  if (source)
    first = makeAlu(wide, Operand::registers(low.results[0].code, 2), {*source}, first);
  return source.has_value();
}

/// EXEC need not be restored only to be narrowed.
bool mergeExecWrites(CodeInstruction& first, const CodeInstruction& second) {
  const Opcode opcode = second.opcode;
  const bool narrows =
      opcode == s_and_b32 || opcode == s_and_b64 || opcode == s_and_not1_b32 || opcode == s_and_not1_b64;
  const Operand exec = second.results[0];
  if (!narrows || exec.code != code::exec || !isMove(first) || !isPlain(second) || first.results[0] != exec ||
      second.sources[0] != exec || Range::of(second.sources[1]).overlaps(execRange) ||
      target::isConstant(first.sources[0]))
    return false;
  const Operand restored = first.sources[0];
  first = second;
  first.sources[0] = restored;
  return true;
}

/// The registers of which SCC says "not zero" after this instruction, if any.
Operand testedBy(const CodeInstruction& instruction) {
  if (target::info(instruction.opcode).has(Flag::TestsResult))
    return instruction.results[0];
  bool selects = instruction.opcode == s_cselect_b32 || instruction.opcode == s_cselect_b64;
  if (selects && instruction.sources[1].code == code::zero && target::isInlineConstant(instruction.sources[0].code) &&
      instruction.sources[0].code != code::zero)
    return instruction.results[0];
  return {};
}

bool comparesWithZero(const CodeInstruction& instruction, Operand tested) {
  Opcode opcode = instruction.opcode;
  return (opcode == s_cmp_lg_u32 || opcode == s_cmp_lg_i32 || opcode == s_cmp_lg_u64) && tested.isPresent() &&
         instruction.sources[0] == tested && instruction.sources[1].code == code::zero && isPlain(instruction);
}

void simplifyBlock(const target::Subtarget& subtarget, std::vector<CodeInstruction>& instructions) {
  size_t kept = 0;
  Operand tested;
  for (const CodeInstruction& instruction : instructions) {
    if ((isMove(instruction) && instruction.results[0] == instruction.sources[0]) ||
        comparesWithZero(instruction, tested))
      continue;
    const target::OpcodeInfo& info = target::info(instruction.opcode);
    auto overwrites = [&](Operand result) { return Range::of(result).overlaps(Range::of(tested)); };
    if (Operand result = testedBy(instruction); result.isPresent() && result.code != code::null)
      tested = result;
    else if (info.has(Flag::WritesScc) || info.has(Flag::WritesExec) || info.has(Flag::SideEffects) ||
             std::ranges::any_of(instruction.results, overwrites))
      tested = {};
    if (kept == 0 || (!mergeMoves(subtarget, instructions[kept - 1], instruction) &&
                      !mergeExecWrites(instructions[kept - 1], instruction)))
      instructions[kept++] = instruction;
  }
  instructions.resize(kept);
}

bool isBranch(const CodeInstruction& instruction) {
  return instruction.reference == mir::Reference::Block && !instruction.verbatim;
}

/// Drops the branches to where the code goes anyway, and turns a branch over a jump into one branch.
/// `firstOccupied[N]` is the first block from N on that has instructions.
void simplifyBranches(std::vector<CodeInstruction>& instructions, uint32_t next,
                      std::span<const uint32_t> firstOccupied) {
  auto goesToNext = [&](const CodeInstruction& branch) {
    return isBranch(branch) && branch.referent >= next && firstOccupied[branch.referent] == firstOccupied[next];
  };
  while (!instructions.empty() && goesToNext(instructions.back()))
    instructions.pop_back();
  size_t size = instructions.size();
  if (size >= 2 && instructions[size - 1].opcode == s_branch && isBranch(instructions[size - 1]) &&
      goesToNext(instructions[size - 2])) {
    instructions[size - 2].opcode = target::info(instructions[size - 2].opcode).inverse;
    instructions[size - 2].referent = instructions[size - 1].referent;
    instructions.pop_back();
  }
}

} // namespace

void applyPeepholes(mir::Code& code) {
  uint32_t count = code.blocks.size();
  std::vector<uint32_t> firstOccupied(count + 1, count);
  for (uint32_t index = count; index-- > 0;) {
    std::vector<CodeInstruction>& instructions = code.blocks[mir::BlockId(index)].instructions;
    simplifyBlock(*code.subtarget, instructions);
    simplifyBranches(instructions, index + 1, firstOccupied);
    firstOccupied[index] = instructions.empty() ? firstOccupied[index + 1] : index;
  }
}

} // namespace swell::finish
