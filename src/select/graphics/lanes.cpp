// The initial EXEC, helper lanes and kills, as "lower/graphics/helper_lanes.cpp" leaves them.

#include "ir/intrinsics.h"
#include "select/graphics/graphics.h"
#include "support/error.h"
#include "target/encoding/graphics.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using mir::Operand;
using mir::Pseudo;

bool readsLiveLanes(const ir::Instruction& instruction) {
  return instruction.is(Intrinsic::live_mask) || instruction.is(Intrinsic::ps_live) ||
         instruction.is(Intrinsic::live_quads) || instruction.is(Intrinsic::retire_lanes);
}

/// Whether no edge leads past `home` or back over it.
bool isCommonBlock(const ir::Function& function, ir::Block home) {
  for (ir::Block block : function.blocks())
    for (ir::Block successor : function[block].successors)
      if (block < home ? successor > home : successor <= home)
        return false;
  return true;
}

/// The export with which a pixel shader that has lost all its lanes says that it is done; none if it need not.
target::ExportControls lastExport(const Context& context) {
  auto isSet = [&](std::string_view name, bool otherwise) {
    const auto value = context.function.attribute(name);
    return value ? *value != "0" : otherwise;
  };
  const bool hasColors = isSet("amdgpu-color-export", true);
  const bool mustExport = hasColors || isSet("amdgpu-depth-export", false) || !context.atLeast(Generation::Gfx10);
  if (context.machine.convention != ir::CallingConvention::PixelShader || !mustExport)
    return {};
  using namespace target::exportTarget;
  if (context.atLeast(Generation::Gfx11))
    return {.target = uint16_t(hasColors ? firstColor : depth), .done = true};
  return {.target = null, .done = true, .validMask = true};
}

} // namespace

void ShaderLanes::enter() {
  const ir::Function& function = context.function;
  if (function.isKernel())
    return;
  bool wakesHelpers = false;
  for (ir::Block block : function.blocks()) {
    for (ir::Value value : function.instructions(block)) {
      const ir::Instruction& instruction = function[value];
      if (instruction.op != ir::Op::Intrinsic)
        continue;
      tracksLiveLanes |= readsLiveLanes(instruction);
      wakesHelpers |= instruction.is(Intrinsic::wake_helpers);
      const bool setsExec = instruction.is(Intrinsic::init_exec) || instruction.is(Intrinsic::init_exec_from_input);
      if (setsExec && block == ir::Function::entry())
        initializeExec(value);
      else if (setsExec)
        restarts.emplace_back(function.firstNonPhi(block), value);
      if (instruction.is(Intrinsic::init_whole_wave))
        runWholeWave(value);
    }
  }
  const Operand exec = context.machine.exec();
  if (tracksLiveLanes)
    setLiveLanes(exec);
  if (wakesHelpers)
    context.append(context.forWave(s_wqm_b32, s_wqm_b64), {exec}, {exec});
}

void ShaderLanes::initializeExec(ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Value input = function.operand(value, 0);
  const Operand exec = context.machine.exec();
  const bool isLate = function[value].block != ir::Function::entry();
  if (context.machine.kind != mir::FunctionKind::Shader ||
      (isLate && (tracksLiveLanes || !isCommonBlock(function, context.block()))))
    fail("llvm.", name(function[value].intrinsic()), " must be in a shader, and in no branch or loop");
  if (function[value].is(Intrinsic::init_exec)) {
    const Source lanes = Source::constant(context.immediate(value, 0), exec.dwords);
    context.append(context.forWave(s_mov_b32, s_mov_b64), {exec}, {movableMask(context, lanes)}).changesLanes = true;
    return;
  }
  if (function.op(input) != ir::Op::Input || function[input].divergent)
    fail("the first operand of llvm.amdgcn.init.exec.from.input must be an inreg argument");
  if (!context.isDefined(input))
    abi.select(input);
  constexpr unsigned countBits = 7;
  const unsigned lanes = context.subtarget.waveSize;
  const Source field = Source::constant((context.immediate(value, 1) & (2 * lanes - 1)) | countBits << 16);
  const Operand count = context.emit(s_bfe_u32, {context.source(input), field});
  // A mask as wide as the wave would come out empty.
  const Operand partial = context.emit(context.forWave(s_bfm_b32, s_bfm_b64), {count, Source::constant(0)});
  context.emit(s_cmp_eq_u32, {count, Source::constant(lanes)});
  context.append(context.forWave(s_cselect_b32, s_cselect_b64), {exec}, {Operand::integer(-1, exec.dwords), partial})
      .changesLanes = true;
}

void ShaderLanes::restart() {
  const ir::Value start = restarts.front().first;
  for (; !restarts.empty() && restarts.front().first == start; restarts.pop_front())
    initializeExec(restarts.front().second);
}

void ShaderLanes::runWholeWave(ir::Value value) {
  const bool isOwnWave = context.machine.kind == mir::FunctionKind::Shader ||
                         context.machine.convention == ir::CallingConvention::WholeWave;
  if (!isOwnWave || context.function[value].block != ir::Function::entry())
    fail("llvm.amdgcn.init.whole.wave must start a shader");
  if (firstLanes.isPresent())
    return;
  firstLanes = context.machine.newLaneMask();
  context
      .append(context.forWave(s_or_saveexec_b32, s_or_saveexec_b64), {firstLanes},
              {Operand::integer(-1, firstLanes.dwords)})
      .changesLanes = true;
}

Operand ShaderLanes::liveLanes() {
  const Operand mask = context.machine.newLaneMask();
  context.append(Pseudo::GetLiveLanes, {mask}).ordered = true;
  return mask;
}

void ShaderLanes::setLiveLanes(const Operand& mask) {
  context.append(Pseudo::SetLiveLanes, {}, {mask}).ordered = true;
}

void ShaderLanes::keepLanes(const Source& mask) {
  const Operand exec = context.machine.exec();
  const Operand kept = mask.isConstant() ? context.copyable(mask) : context.inScalar(mask);
  context.append(context.forWave(s_and_b32, s_and_b64), {exec}, {exec, kept}).changesLanes = true;
}

void ShaderLanes::endUnlessScc(bool isExecEmpty) {
  // A geometry shader must go on to send its last message.
  if (context.machine.convention == ir::CallingConvention::GeometryShader)
    return;
  mir::Instruction& end = context.append(Pseudo::EndUnlessScc);
  setControls(end.modifiers, lastExport(context));
  end.changesLanes = !isExecEmpty;
}

bool ShaderLanes::select(ir::Value value) {
  const ir::Instruction& instruction = context.function[value];
  const Operand exec = context.machine.exec();
  const Opcode without = context.forWave(s_and_not1_b32, s_and_not1_b64);
  if (context.function.isKernel())
    return false;
  switch (instruction.intrinsic()) {
  case Intrinsic::init_whole_wave:
    context.define(value, firstLanes);
    return true;
  case Intrinsic::init_exec:
  case Intrinsic::init_exec_from_input:
  case Intrinsic::wake_helpers:
    return true;
  case Intrinsic::live_mask:
  case Intrinsic::ps_live:
    context.define(value, liveLanes());
    return true;
  case Intrinsic::live_quads:
    context.define(value, context.emit(context.forWave(s_wqm_b32, s_wqm_b64), {liveLanes()}));
    return true;
  case Intrinsic::keep_lanes:
    keepLanes(context.source(value, 0));
    return true;
  case Intrinsic::kill:
    keepLanes(context.source(value, 0));
    endUnlessScc(true);
    if (tracksLiveLanes)
      setLiveLanes(exec);
    return true;
  case Intrinsic::retire_lanes: {
    const Source stays = context.source(value, 0);
    const Operand retired = stays.isConstant(0) ? exec : context.emit(without, {exec, stays});
    const Operand remaining = context.emit(without, {liveLanes(), retired});
    endUnlessScc(false);
    setLiveLanes(remaining);
    return true;
  }
  default:
    return false;
  }
}

} // namespace swell::select
