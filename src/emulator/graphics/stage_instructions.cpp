// What a shader exchanges with the stages around it: attributes in, and exports out.

#include "emulator/graphics/interpolation.h"
#include "emulator/semantics/packed_bits.h"
#include "emulator/semantics/semantics.h"
#include "target/encoding/graphics.h"

#include <llvm/Support/MathExtras.h>

namespace swell::emulator {

using namespace target;

namespace {

constexpr size_t mostExports = 1 << 14;

const ShaderInput& inputOf(const Wave& wave) {
  if (!wave.run.dispatch.shader)
    report(Status::Unsupported, "only a shader has attributes and exports");
  return *wave.run.dispatch.shader;
}

/// The hardware reads the registers and EXEC when the export is granted [RDNA3 ISA 14.3].
void exportValues(Wave& wave, const Step& step) {
  inputOf(wave);
  auto controls = controlsOf<ExportControls>(step.modifiers);
  std::vector<Export>& exports = wave.run.shaderRun->output.exports;
  if (exports.size() == mostExports)
    report(Status::LimitReached, "the shader has made ", mostExports, " exports");
  Export& made =
      exports.emplace_back(Export{.target = controls.target, .lanes = wave.exec(), .isDone = controls.done != 0});
  std::array<Operand, 5> reads{Operand::registers(code::exec, wave.size / 32)};
  for (unsigned slot = 0; slot < 4; ++slot) {
    if (!step.sources[slot].isPresent())
      continue;
    made.channels |= 1 << (slot >> controls.compressed);
    made.values[slot >> controls.compressed] = wave.vector(step.sources[slot].code);
    reads[slot + 1] = step.sources[slot];
  }
  wave.waits.issueLateRead(wave, step, reads);
}

uint32_t attributeAt(const Wave& wave, uint32_t index) {
  const std::vector<uint32_t>& attributes = inputOf(wave).attributes;
  if (index >= attributes.size())
    report(Status::MemoryFault, "an attribute is read at LDS address ", Hex{4 * index}, ", where the launch gives ",
           4 * attributes.size(), " bytes");
  return attributes[index];
}

/// The operands of one lane.
struct Pixel {
  Wave& wave;
  const Step& step;
  unsigned lane;
  InterpolationControls controls = controlsOf<InterpolationControls>(step.modifiers);

  uint32_t bits(Parameter which) const {
    return attributeAt(wave, parameterIndex(wave.m0(), lane, controls.attribute, controls.channel, which));
  }
  float single(Parameter which) const { return std::bit_cast<float>(bits(which)); }
  float half(Parameter which) const { return halfOf(bits(which), controls.high); }
  float result() const { return std::bit_cast<float>(wave.vector(step.results[0].code)[lane]); }

  float source(unsigned slot) const { return sourceIn(slot, lane); }
  /// From the lane of the quad that `lds_param_load` gives a parameter, whether it is active or not.
  float source(unsigned slot, Parameter which) const { return sourceIn(slot, (lane & ~3u) + unsigned(which)); }

  float sourceIn(unsigned slot, unsigned other) const {
    auto dword = uint32_t(wave.readLane(step, slot, other));
    float value = step.info->sources[slot].is16Bit() ? halfOf(dword, step.modifiers.opSel >> slot & 1)
                                                     : std::bit_cast<float>(dword);
    value = step.modifiers.abs >> slot & 1 ? std::abs(value) : value;
    return step.modifiers.neg >> slot & 1 ? -value : value;
  }
};

uint32_t withOutputModifiers(uint32_t bits, const Step& step) {
  constexpr double factors[] = {1, 2, 4, 0.5};
  if (!step.modifiers.omod && !step.modifiers.clamp)
    return bits;
  bool isHalf = step.info->results[0].is16Bit();
  double value = (isHalf ? halfOf(bits, false) : std::bit_cast<float>(bits)) * factors[step.modifiers.omod];
  if (step.modifiers.clamp)
    value = value > 0 ? std::min(value, 1.0) : 0;
  return isHalf ? formats::f16.encode(value) : std::bit_cast<uint32_t>(float(value));
}

template <auto compute>
void pixelwise(Wave& wave, const Step& step) {
  if (step.info->format == Format::Vinterp)
    wave.waits.await(Queue::Export, controlsOf<InterpolationControls>(step.modifiers).outstanding);
  Lanes results;
  forEachLane(wave.exec(),
              [&](unsigned lane) { results[lane] = withOutputModifiers(compute(Pixel{wave, step, lane}), step); });
  bool fillsHalf = step.info->results[0].is16Bit() && !step.zeroesHighHalf;
  forEachLane(wave.exec(), [&](unsigned lane) {
    writeBits(&wave.vector(step.results[0].code), lane, step.modifiers.opSel & 8 ? 16 : 0, fillsHalf ? 16 : 32,
              results[lane]);
  });
}

/// These loads write every quad that has an active lane [RDNA3 ISA 12.2.1].
template <auto compute>
void quadwise(Wave& wave, const Step& step) {
  forEachLane(wholeQuads(wave.exec()),
              [&](unsigned lane) { wave.vector(step.results[0].code)[lane] = compute(Pixel{wave, step, lane}); });
  wave.waits.issue(wave, step, {Queue::Export});
}

uint32_t loadParameter(Pixel pixel) {
  uint32_t garbage = 0;
  pixel.wave.run.garbage.fill(&garbage, sizeof garbage);
  return pixel.lane % 4 < 3 ? pixel.bits(Parameter(pixel.lane % 4)) : garbage;
}

/// M0 has the address, and above it the logarithm of the size and whether to extend the sign [RDNA3 ISA 12.4].
uint32_t loadDirect(Pixel pixel) {
  uint32_t m0 = pixel.wave.m0();
  const std::vector<uint8_t>& lds = pixel.wave.group.lds;
  unsigned bits = 8 << std::min(m0 >> 16 & 3, 2u);
  uint32_t address = m0 & 0xffff;
  if (address % 4 || address + 4 > lds.size())
    report(Status::MemoryFault, "a direct load of LDS address ", Hex{address}, " is out of range, or not aligned");
  uint32_t dword = lds[address] | lds[address + 1] << 8 | lds[address + 2] << 16 | uint32_t(lds[address + 3]) << 24;
  return m0 >> 18 & 1 ? llvm::SignExtend32(dword, bits) : dword & llvm::maskTrailingOnes<uint32_t>(bits);
}

uint32_t moveParameter(Pixel pixel) {
  if (pixel.controls.parameter >= std::size(movedParameters))
    report(Status::BrokenRule, "there is no such parameter");
  return pixel.bits(movedParameters[pixel.controls.parameter]);
}

using enum Parameter;

template <Rounding rounding>
uint32_t firstStep(Pixel x) {
  return interpolate(x.source(0, P10), x.source(1), x.source(2, P0), rounding);
}

template <Rounding rounding>
uint32_t secondHalfStep(Pixel x) {
  return interpolateToHalf(x.source(0, P20), x.source(1), x.source(2), rounding);
}

uint32_t firstStepFromRegister(Pixel x) {
  return interpolate(x.half(P10), x.source(0), halfOf(std::bit_cast<uint32_t>(x.source(1)), x.controls.high));
}

} // namespace

void addStageSemantics(SemanticsTable& table) {
  using enum Opcode;
  using enum Rounding;
  table.add({
      {Opcode::exp, exportValues},
      {s_wait_event, [](Wave&, const Step&) {}},
      {v_interp_mov_f32, pixelwise<moveParameter>},
      {v_interp_p1_f32, pixelwise<[](Pixel x) { return interpolate(x.single(P10), x.source(0), x.single(P0)); }>},
      {v_interp_p2_attr_f32, pixelwise<[](Pixel x) { return interpolate(x.single(P20), x.source(0), x.result()); }>},
      {v_interp_p1ll_f16, pixelwise<[](Pixel x) { return interpolate(x.half(P10), x.source(0), x.half(P0)); }>},
      {v_interp_p1lv_f16, pixelwise<firstStepFromRegister>},
      {v_interp_p2_f16, pixelwise<[](Pixel x) { return interpolateToHalf(x.half(P20), x.source(0), x.source(1)); }>},
      {lds_param_load, quadwise<loadParameter>},
      {lds_direct_load, quadwise<loadDirect>},
      {v_interp_p10_f32, pixelwise<firstStep<Nearest>>},
      {v_interp_p2_f32, pixelwise<[](Pixel x) { return interpolate(x.source(0, P20), x.source(1), x.source(2)); }>},
      {v_interp_p10_f16_f32, pixelwise<firstStep<Nearest>>},
      {v_interp_p2_f16_f32, pixelwise<secondHalfStep<Nearest>>},
      {v_interp_p10_rtz_f16_f32, pixelwise<firstStep<TowardZero>>},
      {v_interp_p2_rtz_f16_f32, pixelwise<secondHalfStep<TowardZero>>},
  });
  table.addAliases({{v_interp_p2_legacy_f16, v_interp_p2_f16}});
}

} // namespace swell::emulator
