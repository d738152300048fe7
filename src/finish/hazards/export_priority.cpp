// gfx11.5 can hang unless a wave yields after its exports, and it yields by lowering its priority. The sequence is that
// of LLVM's hazard recogniser.

#include "finish/hazards/export_priority.h"

#include "finish/issue.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::finish {

void raiseExportPriority(mir::Code& code) {
  using enum Opcode;
  constexpr int32_t usual = 2, highest = 3;
  if (!code.subtarget->has(target::Feature::ExportPriorityBug) || code.kind == mir::FunctionKind::Kernel)
    return;
  // A shader cannot know whether the function that it calls exports.
  const bool isShader = code.kind == mir::FunctionKind::Shader;
  auto mayExport = [&](const CodeInstruction& instruction) {
    return instruction.opcode == exp || (isShader && instruction.opcode == s_swappc_b64);
  };
  if (llvm::none_of(code.blocks,
                    [&](const mir::CodeBlock& block) { return llvm::any_of(block.instructions, mayExport); }))
    return;

  std::vector<CodeInstruction> output;
  if (isShader)
    output.push_back(makeControl(s_setprio, usual, {}));
  for (mir::CodeBlock& block : code.blocks) {
    for (auto [index, instruction] : llvm::enumerate(block.instructions)) {
      output.push_back(instruction);
      if (instruction.opcode == s_setprio)
        output.back().modifiers.immediate = std::min(instruction.modifiers.immediate + usual, highest);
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
