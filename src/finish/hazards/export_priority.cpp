// gfx11.5 can hang unless a wave yields after its exports, and it yields by lowering its priority. The sequence is that
// of LLVM's hazard recogniser.

#include "finish/hazards/export_priority.h"

#include "finish/issue.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::finish {

void raiseExportPriority(mir::Code& code) {
  using enum Opcode;
  constexpr int32_t usual = 2;
  const bool computes = code.kind == mir::FunctionKind::Kernel || isChain(code.convention) ||
                        code.convention == target::CallingConvention::ComputeShader;
  if (!code.subtarget->has(target::Feature::ExportPriorityBug) || computes)
    return;
  // A shader cannot know whether the function that it calls exports.
  auto mayExport = [](const mir::CodeBlock& block) {
    return llvm::any_of(block.instructions,
                        [](const CodeInstruction& each) { return each.opcode == exp || each.opcode == s_swappc_b64; });
  };
  std::vector<CodeInstruction> output;
  if (code.kind == mir::FunctionKind::Shader && llvm::any_of(code.blocks, mayExport))
    output.push_back(makeControl(s_setprio, usual, {}));
  for (mir::CodeBlock& block : code.blocks) {
    for (auto [index, instruction] : llvm::enumerate(block.instructions)) {
      output.push_back(instruction);
      if (instruction.opcode == s_setprio && instruction.modifiers.immediate < usual && !instruction.verbatim)
        output.back().modifiers.immediate += usual;
      const Opcode next = index + 1 < block.instructions.size() ? block.instructions[index + 1].opcode : invalid;
      if (instruction.opcode != exp || next == exp)
        continue;
      output.push_back(makeControl(s_setprio, 0, instruction));
      if (next != s_endpgm)
        output.push_back(makeControl(s_waitcnt_expcnt, 0, instruction));
      output.insert(output.end(), 2, makeControl(s_nop, 0, instruction));
      if (next != s_endpgm)
        output.push_back(makeControl(s_setprio, usual, instruction));
    }
    block.instructions = std::exchange(output, {});
  }
}

} // namespace swell::finish
