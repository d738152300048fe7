// Turns a branch whose target is beyond 16 bits of dwords into a jump through the spare SGPRs. It runs last, since it
// needs the final size of every instruction, and so must leave no hazard of its own.

#include "finish/finish.h"

#include "finish/issue.h"
#include "support/error.h"
#include "target/encoding/encoding.h"

namespace swell::finish {
namespace {

using target::Feature;
using target::Operand;

/// More than a long branch takes, with its waits.
constexpr int64_t longBranchBytes = 64;

unsigned sizeOf(const target::Subtarget& subtarget, std::span<const CodeInstruction> instructions, size_t index) {
  auto hasLiteral = [](const CodeInstruction& half) {
    return std::ranges::count(half.sources, code::literal, &Operand::code) != 0;
  };
  const CodeInstruction& instruction = instructions[index];
  if (instruction.encoding == target::Encoding::DualY && hasLiteral(instructions[index - 1]))
    return 4;
  return target::encodedSize(subtarget, instruction);
}

/// A branch, with the bytes from its end to its target.
struct Branch {
  mir::BlockId block;
  size_t index;
  int64_t distance;
};

/// The function's branches, last first, if each took `growth` more bytes.
std::vector<Branch> measureBranches(const mir::Code& code, int64_t growth) {
  std::vector<Branch> branches;
  std::vector<int64_t> starts;
  int64_t offset = 0;
  for (const mir::CodeBlock& block : code.blocks) {
    starts.push_back(offset);
    for (size_t index = 0; index < block.instructions.size(); ++index) {
      offset += sizeOf(*code.subtarget, block.instructions, index);
      if (block.instructions[index].reference == mir::Reference::Block) {
        offset += growth;
        branches.push_back({mir::BlockId(starts.size() - 1), index, -offset});
      }
    }
  }
  for (Branch& branch : branches)
    branch.distance += starts[code.blocks[branch.block].instructions[branch.index].referent];
  std::ranges::reverse(branches);
  return branches;
}

/// A jump through the spare SGPRs. Hazards are resolved by now, so it brings its own cures.
std::vector<CodeInstruction> longBranch(const mir::Code& code, const CodeInstruction& branch) {
  const target::Subtarget& subtarget = *code.subtarget;
  Operand pair = Operand::registers(code.spareSgprs, 2);
  std::vector<CodeInstruction> jump;
  auto waitForDependencies = [&] {
    if (subtarget.has(Feature::VmemToScalarWriteHazard) || subtarget.generation >= target::Generation::Gfx11)
      jump.push_back(makeControl(Opcode::s_waitcnt_depctr, 0, branch));
  };
  auto addHalf = [&](Opcode opcode, unsigned index, mir::Reference reference) {
    Operand half = Operand::registers(pair.code + index);
    jump.push_back(makeAlu(opcode, half, {half, Operand{code::literal, 1}}, branch));
    jump.back().reference = reference;
    jump.back().referent = branch.referent;
  };
  waitForDependencies();
  jump.push_back(makeAlu(Opcode::s_getpc_b64, pair, {}, branch));
  waitForDependencies();
  addHalf(Opcode::s_add_u32, 0, mir::Reference::BlockLow);
  addHalf(Opcode::s_addc_u32, 1, mir::Reference::BlockHigh);
  waitForDependencies();
  jump.push_back(makeAlu(Opcode::s_setpc_b64, {}, {pair}, branch));
  if (branch.opcode != Opcode::s_branch) {
    unsigned bytes = 0;
    for (const CodeInstruction& instruction : jump)
      bytes += target::encodedSize(subtarget, instruction);
    jump.insert(jump.begin(), makeControl(target::info(branch.opcode).inverse, bytes / 4, branch));
  }
  return jump;
}

/// Measuring as if every branch were long settles them all in one round.
void lengthenFarBranches(mir::Code& code) {
  for (const Branch& branch : measureBranches(code, longBranchBytes)) {
    if (branch.distance >= INT16_MIN * 4 && branch.distance <= INT16_MAX * 4)
      continue;
    if (code.spareSgprs == code::none)
      fail("too few scalar registers are left for a long branch");
    code.resources.sgprs = std::max<unsigned>(code.resources.sgprs, code.spareSgprs + 2);
    std::vector<CodeInstruction>& instructions = code.blocks[branch.block].instructions;
    std::vector<CodeInstruction> jump = longBranch(code, instructions[branch.index]);
    instructions.insert(instructions.erase(instructions.begin() + branch.index), jump.begin(), jump.end());
  }
}

/// gfx10.1 mishandles a branch of exactly 0x3f dwords. Padding one can bring another to that distance.
bool padBuggyOffsets(mir::Code& code) {
  bool isChanged = false;
  for (const Branch& branch : measureBranches(code, 0)) {
    if (branch.distance != 0x3f * 4)
      continue;
    std::vector<CodeInstruction>& instructions = code.blocks[branch.block].instructions;
    CodeInstruction nop = makeControl(Opcode::s_nop, 0, instructions[branch.index]);
    instructions.insert(instructions.begin() + branch.index + 1, nop);
    isChanged = true;
  }
  return isChanged;
}

} // namespace

void relaxBranches(mir::Code& code) {
  size_t count = 0;
  for (const mir::CodeBlock& block : code.blocks)
    count += block.instructions.size();
  constexpr size_t largestInstruction = 16;
  if (count * largestInstruction > INT16_MAX * 4)
    lengthenFarBranches(code);
  for (bool isUnsettled = code.subtarget->has(Feature::Offset3fBug); isUnsettled;)
    isUnsettled = padBuggyOffsets(code);
}

} // namespace swell::finish
