#include "emulator/graphics/shader_state.h"

#include "emulator/execution/launch_state.h"
#include "support/error.h"

#include <llvm/ADT/STLExtras.h>

#include <cstring>

namespace swell::emulator {

using namespace target;

namespace {

/// [AMDGPUUsage: Non-Kernel Functions]
constexpr OperandCode returnAddress = sgpr(30);
constexpr OperandCode stackPointer = sgpr(32);
constexpr uint64_t callerAddress = 0xca11'0000;

/// From gfx9 these stages run merged with the one before, and their first eight SGPRs are the hardware's.
bool isMerged(const Run& run) {
  Stage stage = run.kernel.shader->stage;
  return run.chip.generation >= Generation::Gfx9 && (stage == Stage::Hull || stage == Stage::Geometry);
}

/// An SGPR has the low half of the address of the global table, in which lies the resource for scratch. Another has the
/// wave's offset from its base [AMDGPUUsage: AMDPAL, Global Table].
void provideScratch(Wave& wave) {
  Run& run = wave.run;
  unsigned pointer = isMerged(run) ? 8 : 0;
  uint32_t table = wave.scalars[pointer] & ~3u;
  if (pointer >= run.dispatch.shader->sgprs.size())
    wave.scalars[pointer] = table;
  uint32_t offset = wave.scalars[isMerged(run) ? 5 : run.dispatch.shader->sgprs.size()];
  // The resource is always one for 64 lanes.
  std::array<uint32_t, 4> resource = scratchResource(wave.scratchAddress - offset, wave.chip, maxLanes);
  unsigned place = run.kernel.shader->stage == Stage::Compute ? sizeof resource : 0;
  Region& region = run.memory.map((run.entry >> 32 << 32) + table + place, sizeof resource, "the global table");
  std::memcpy(region.bytes.data(), resource.data(), sizeof resource);
  region.writable = false;
  run.shaderRun->globalTable = region.address;
}

void enterAsCallee(Wave& wave) {
  wave.write(Operand::registers(returnAddress, 2), callerAddress);
  wave.scalars[stackPointer] = 0;
  wave.write(Operand::registers(code::flatScratch, 2), wave.scratchAddress);
  if (!wave.chip.has(Trait::ArchitectedFlatScratch))
    llvm::copy(scratchResource(wave.scratchAddress, wave.chip, wave.size), wave.scalars.begin());
}

} // namespace

std::string exportTargetName(unsigned target) {
  struct Range {
    unsigned first;
    std::string_view name;
    bool isNumbered;
  };
  constexpr Range ranges[] = {{32, "param", true}, {21, "dual_src_blend", true}, {20, "prim", false}, {12, "pos", true},
                              {9, "null", false},  {8, "mrtz", false},           {0, "mrt", true}};
  const Range& range = *llvm::find_if(ranges, [&](const Range& next) { return target >= next.first; });
  return range.isNumbered ? concat(range.name, target - range.first) : std::string(range.name);
}

void prepareShader(Run& run) {
  const ShaderInput* input = run.dispatch.shader.get();
  if (!input)
    fail(run.kernel.name, " is a shader, which takes registers and no grid");
  if (std::max<size_t>(input->sgprs.size(), input->returnedSgprs) >= code::vcc)
    fail("a wave has no more than ", code::vcc - 1, " SGPRs for a shader's arguments");
  for (auto [index, lanes] : llvm::enumerate(input->vgprs))
    if (lanes.size() > run.chip.waveSize)
      fail("vgprs[", index, "]: ", lanes.size(), " lanes, but ", run.kernel.name, " has ", run.chip.waveSize);
  run.ldsBytes = run.chip.ldsBytes;
  run.exit = run.kernel.shader->stage == Stage::Function ? callerAddress : run.entry + run.kernel.shader->codeBytes;
}

void startShader(Wave& wave) {
  const Run& run = wave.run;
  const ShaderInput& input = *run.dispatch.shader;
  llvm::copy(input.sgprs, wave.scalars.begin());
  for (size_t index = 0; index < std::min<size_t>(input.vgprs.size(), run.granted.vgprs); ++index)
    llvm::copy(input.vgprs[index], wave.vectors[index].begin());
  wave.write(Operand::registers(code::exec, 2), input.exec & wave.allLanes());

  if (run.kernel.shader->stage == Stage::Function)
    enterAsCallee(wave);
  else if (run.scratchBytes && wave.chip.has(Trait::ArchitectedFlatScratch))
    wave.write(Operand::registers(code::flatScratch, 2), wave.scratchAddress);
  else if (run.scratchBytes)
    provideScratch(wave);
  if (wave.pc == run.exit)
    reachExit(wave, nullptr);
}

void reachExit(Wave& wave, const Step* last) {
  // A callee may start where the shader ends.
  if (wave.state != Wave::State::Running || (last && last->opcode == Opcode::s_swappc_b64))
    return;
  const ShaderInput& input = *wave.run.dispatch.shader;
  wave.waits.checkRead(wave.chip, Operand::registers(sgpr(0), input.returnedSgprs));
  wave.waits.checkRead(wave.chip, Operand::registers(vgpr(0), input.returnedVgprs));

  ShaderOutput& output = wave.run.shaderRun->output;
  output.hasReturned = true;
  output.exec = wave.exec();
  output.sgprs.assign(wave.scalars.begin(), wave.scalars.begin() + input.returnedSgprs);
  // A result that is undefined needs no register.
  output.vgprs.assign(wave.vectors, wave.vectors + std::min<unsigned>(input.returnedVgprs, wave.run.granted.vgprs));
  output.vgprs.resize(input.returnedVgprs);
  wave.state = Wave::State::Ended;
}

} // namespace swell::emulator
