// Interpolation. Up to gfx10 its instructions read an attribute from LDS. From gfx11 a load spreads the attribute over
// the lanes of each quad, active or not, and the arithmetic reads it from there.

#include "ir/intrinsics.h"
#include "select/float/modifiers.h"
#include "select/graphics/graphics.h"
#include "support/error.h"
#include "target/encoding/graphics.h"
#include "target/encoding/opcodes.h"
#include "target/isa/immediates.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using mir::Operand;
using target::InterpolationControls;

constexpr std::pair<Intrinsic, Opcode> quadSteps[] = {
    {Intrinsic::interp_inreg_p10, v_interp_p10_f32},           {Intrinsic::interp_inreg_p2, v_interp_p2_f32},
    {Intrinsic::interp_inreg_p10_f16, v_interp_p10_f16_f32},   {Intrinsic::interp_inreg_p2_f16, v_interp_p2_f16_f32},
    {Intrinsic::interp_p10_rtz_f16, v_interp_p10_rtz_f16_f32}, {Intrinsic::interp_p2_rtz_f16, v_interp_p2_rtz_f16_f32},
};

class Interpolation {
public:
  Interpolation(Context& context, ir::Value value) : context(context), function(context.function), value(value) {}

  bool select() {
    const Intrinsic intrinsic = function[value].intrinsic();
    switch (intrinsic) {
    case Intrinsic::interp_mov:
      return define(move(value, context.immediate(value, 0), 1));
    case Intrinsic::interp_p1: {
      // With 16 banks it takes two passes, and the second reads the source again.
      const Operand result = context.has(Feature::SixteenLdsBanks) ? newVector().early() : newVector();
      return define(emit(v_interp_p1_f32, result, {vector(0)}, value, 1).result());
    }
    case Intrinsic::interp_p2: {
      const Operand first = context.forOverwriting(mir::Bank::Vector, context.source(value, 0));
      mir::Instruction& second = emit(v_interp_p2_attr_f32, newVector().tiedTo(1), {vector(1), first}, value, 2);
      ++second.implicitSources;
      return define(second.result());
    }
    case Intrinsic::interp_p1_f16:
      if (context.has(Feature::SixteenLdsBanks))
        return define(emitForHalves(v_interp_p1lv_f16, {signedVector(0), move(value, firstVertex, 1)}, 1));
      return define(emitForHalves(v_interp_p1ll_f16, {signedVector(0)}, 1));
    case Intrinsic::interp_p2_f16:
      return define(emitForHalves(context.has(v_interp_p2_f16) ? v_interp_p2_f16 : v_interp_p2_legacy_f16,
                                  {signedVector(1), signedVector(0)}, 2));
    case Intrinsic::lds_param_load:
      return define(emit(lds_param_load, newVector(), {}, value, 0).result());
    case Intrinsic::partial_quads:
      return define(ownLanes(emit(lds_param_load, spareRegister(0), {}, value, 0).result()));
    case Intrinsic::lds_direct_load:
      require(lds_direct_load);
      context.appendWithImplicit(lds_direct_load, {spareRegister(0)}, {context.inM0(context.source(value, 0))});
      return define(ownLanes(spareRegister(0)));
    default:
      const auto* row = std::ranges::find(quadSteps, intrinsic, &std::pair<Intrinsic, Opcode>::first);
      return row != std::end(quadSteps) && define(emitQuadStep(row->second));
    }
  }

private:
  static constexpr unsigned firstVertex = 2; ///< P0, as a parameter

  bool define(const Operand& result) {
    context.define(value, result);
    return true;
  }

  void require(Opcode opcode) const {
    if (!context.has(opcode))
      context.unsupported(value);
  }

  Operand newVector() const { return context.machine.newValue(mir::Bank::Vector); }
  Operand vector(unsigned index) const { return context.inVector(context.source(value, index)); }

  /// An operand in a VGPR, with its negation as a modifier.
  Source signedVector(unsigned index) const {
    const SignedValue stripped = stripSigns(function, function.operand(value, index));
    if (stripped.abs)
      return vector(index);
    Source source = context.inVector(context.source(stripped.value));
    source.neg = stripped.neg;
    return source;
  }

  /// A register whose inactive lanes hold no value, and so may be overwritten. In whole-wave mode, which selects an
  /// instruction a second time, that is any.
  Operand spareRegister(unsigned number) const {
    if (context.isDefined(value))
      return newVector();
    context.machine.wholeWaveVgprs = std::max<unsigned>(context.machine.wholeWaveVgprs, number + 1);
    return Operand::registers(target::vgpr(number));
  }

  Operand ownLanes(const Operand& spare) const {
    const Operand copy = newVector();
    context.append(mir::Pseudo::Copy, {copy}, {spare}).ordered = true;
    return copy;
  }

  /// Emits an instruction for the channel and the attribute in the operands of `call` from `first` on. Its last
  /// operand is M0.
  mir::Instruction& emit(Opcode opcode, const Operand& result, llvm::ArrayRef<Source> inputs, ir::Value call,
                         unsigned first, InterpolationControls controls = {}) const {
    require(opcode);
    const uint64_t channel = context.immediate(call, first);
    const uint64_t attribute = context.immediate(call, first + 1);
    if (channel >= 4 || attribute >= 64)
      fail("llvm.", name(function[call].intrinsic()), " names no channel of an attribute");
    controls.channel = channel;
    controls.attribute = attribute;
    target::Modifiers modifiers;
    setControls(modifiers, controls);
    llvm::SmallVector<Operand, 3> sources;
    for (const Source& input : inputs) {
      modifiers.neg |= input.neg << sources.size();
      sources.push_back(input.operand);
    }
    sources.push_back(context.inM0(context.source(call, function[call].operandCount() - 1)));
    mir::Instruction& instruction = context.appendWithImplicit(opcode, {result}, sources);
    instruction.modifiers = modifiers;
    return instruction;
  }

  Operand move(ir::Value call, uint64_t parameter, unsigned first) const {
    if (parameter >= 4)
      fail("llvm.amdgcn.interp.mov has no parameter ", parameter);
    return emit(v_interp_mov_f32, newVector(), {}, call, first, {.parameter = uint16_t(parameter)}).result();
  }

  /// These instructions must round towards zero, by the mode of f16 and f64.
  Operand emitForHalves(Opcode opcode, llvm::ArrayRef<Source> inputs, unsigned first) const {
    constexpr int32_t field = target::HardwareField{target::HardwareField::mode, 2, 2}.pack();
    constexpr uint32_t towardsZero = 3, toNearest = 0;
    auto round = [&](uint32_t mode) {
      const Operand literal = Operand::literal(mode);
      context.append(s_setreg_imm32_b32, {}, {literal}).modifiers.immediate = field;
    };
    if (function.floatMode.strict)
      fail("llvm.", name(function[value].intrinsic()), " is not supported in a strictfp function");
    // A run of them shares one change of the mode.
    auto& emitted = context.machine.blocks[mir::BlockId(context.block().index)].instructions;
    const ir::Value previous = function.previous(value);
    if (previous &&
        (function[previous].is(Intrinsic::interp_p1_f16) || function[previous].is(Intrinsic::interp_p2_f16)) &&
        emitted.back()->is(s_setreg_imm32_b32))
      emitted.pop_back();
    else
      round(towardsZero);
    const bool isHigh = context.immediate(value, first + 2);
    const Operand result = emit(opcode, newVector(), inputs, value, first, {.high = isHigh}).result();
    round(toNearest);
    return result;
  }

  /// Source `slot` of a step that runs where the rest of its quad may hold other values.
  Operand reloaded(unsigned slot, unsigned spare) const {
    const ir::Value load = function.operand(value, slot);
    if (!function[load].is(Intrinsic::lds_param_load) && !function[load].is(Intrinsic::partial_quads))
      fail("in a branch, in a loop or after a kill, llvm.", name(function[value].intrinsic()),
           " must take its attribute straight from llvm.amdgcn.lds.param.load");
    return emit(lds_param_load, spareRegister(spare), {}, load, 0).result();
  }

  Operand emitQuadStep(Opcode opcode) const {
    require(opcode);
    const target::OpcodeInfo& info = target::info(opcode);
    const bool takesHalves = info.sources[0].is16Bit();
    const bool isFirstStep = opcode == v_interp_p10_f32 || info.sources[2].is16Bit();
    const bool reloads = function[value].operandCount() > 3u + takesHalves;
    std::array<Source, 3> inputs;
    inputs[1] = signedVector(1);
    inputs[2] = reloads && isFirstStep ? Source() : takesHalves && isFirstStep ? vector(2) : signedVector(2);
    inputs[0] = reloads ? reloaded(0, 0) : vector(0);
    if (reloads && isFirstStep) {
      const bool isSame = std::ranges::equal(function.operands(function.operand(value, 0)),
                                             function.operands(function.operand(value, 2)));
      inputs[2] = isSame ? inputs[0].operand : reloaded(2, 1);
    }
    mir::Instruction& instruction =
        context.append(opcode, {newVector()}, {inputs[0].operand, inputs[1].operand, inputs[2].operand});
    instruction.modifiers.neg = inputs[1].neg << 1 | inputs[2].neg << 2;
    if (takesHalves && context.immediate(value, 3))
      instruction.modifiers.opSel = isFirstStep ? 0b101 : 0b001;
    constexpr unsigned waitsForNothing = 7;
    setControls(instruction.modifiers, InterpolationControls{.outstanding = waitsForNothing});
    return instruction.result();
  }

  Context& context;
  const ir::Function& function;
  ir::Value value;
};

} // namespace

bool selectInterpolation(Context& context, ir::Value value) {
  return Interpolation(context, value).select();
}

} // namespace swell::select
