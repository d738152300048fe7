// Helper lanes, kills, attributes and exports [AMDGPUUsage; LLVM: IntrinsicsAMDGPU.td].

#include "check/reference/real.h"
#include "check/semantics/semantics.h"
#include "emulator/graphics/interpolation.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::check {
namespace {

using emulator::Parameter;
using emulator::Rounding;
using enum Parameter;

void requireShader(Wave& wave, const Operation& operation) {
  if (!wave.entry)
    lacking(wave, operation);
}

void copy(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    std::copy_n(wave.in(operation, 0, lane), operation.result.type.scalars(), wave.out(operation, lane));
}

Lanes lanesThatFail(Wave& wave, const Operation& operation) {
  requireShader(wave, operation);
  Lanes failing;
  for (unsigned lane : wave.active)
    failing.mask |= uint64_t(!wave.decide(*wave.in(operation, 0, lane), "a condition")) << lane;
  return failing;
}

void kill(Wave& wave, const Operation& operation) {
  wave.terminate(lanesThatFail(wave, operation));
}

void demote(Wave& wave, const Operation& operation) {
  wave.demote(lanesThatFail(wave, operation));
}

/// `ps.live` may be computed anywhere, so it need not see that a lane was demoted.
template <bool SeesDemotion>
void isLive(Wave& wave, const Operation& operation) {
  requireShader(wave, operation);
  for (unsigned lane : wave.active) {
    bool wasDemoted = wave.helpers.has(lane) && Lanes{wave.dispatch.input.liveLanes}.has(lane);
    *wave.out(operation, lane) =
        wasDemoted && !SeesDemotion ? Scalar::doubtful(Doubt::Open, 1) : Scalar{.bits = !wave.helpers.has(lane)};
  }
}

/// The IR does not say how the inactive lanes of a quad vote.
void vote(Wave& wave, const Operation& operation) {
  uint64_t inFavour = 0;
  uint64_t against = 0;
  for (unsigned lane : wave.active)
    if (const Scalar& value = *wave.in(operation, 0, lane); !value.unknown)
      (value.bits ? inFavour : against) |= uint64_t(1) << lane;
  for (unsigned lane : wave.active) {
    bool holds = Lanes{emulator::wholeQuads(inFavour)}.has(lane);
    bool isOpen = !holds && Lanes{emulator::wholeQuads(~against)}.has(lane);
    *wave.out(operation, lane) = isOpen ? Scalar::doubtful(Doubt::Open, 1) : Scalar{.bits = holds};
  }
}

/// A shader that sets EXEC is given all lanes, and keeps those that it names.
void setExec(Wave& wave, const Operation& operation) {
  requireShader(wave, operation);
  uint64_t mask = wave.uniform(operation, 0);
  if (operation.operands.size() > 1) {
    uint64_t count = mask >> (wave.immediate(operation, 1) & 31) & 127;
    if (count > wave.laneCount)
      undecided("it asks for more lanes than there are");
    mask = lowMask(count);
  }
  wave.terminate({wave.active.mask & ~mask});
}

/// The operands are the target, the mask of channels, the values and `done`. A pair of halves takes two bits of the
/// mask.
template <unsigned Dwords>
void exportValues(Wave& wave, const Operation& operation) {
  requireShader(wave, operation);
  constexpr unsigned bitsForDword = 4 / Dwords;
  unsigned mask = wave.immediate(operation, 1);
  Exported made{.target = unsigned(wave.immediate(operation, 0)),
                .isDone = wave.immediate(operation, 2 + Dwords) != 0,
                .source = &operation};
  for (unsigned dword = 0; dword < Dwords; ++dword)
    made.channels |= ((mask >> dword * bitsForDword & lowMask(bitsForDword)) != 0) << dword;
  wave.spend(4 * std::popcount(wave.active.mask));
  for (unsigned lane : Lanes{wave.active.mask & ~wave.helpers.mask}) {
    made.lane = lane;
    for (unsigned dword = 0; dword < Dwords; ++dword)
      std::copy_n(wave.in(operation, 2 + dword, lane), bitsForDword, &made.values[dword * bitsForDword]);
    wave.dispatch.outcome.exports.push_back(made);
  }
}

/// The operands of an interpolation, for one lane.
struct Pixel {
  Wave& wave;
  const Operation& operation;
  unsigned lane;
  Doubt doubt = Doubt::None;

  float operand(unsigned index) { return std::bit_cast<float>(bitsIn(index, lane)); }

  /// From the lane of the quad that holds a parameter.
  uint32_t spread(unsigned index, Parameter which) {
    unsigned other = (lane & ~3u) + unsigned(which);
    if (operation.numbers[index] || (wave.active.has(other) && !wave.helpers.has(other)))
      return bitsIn(index, other);
    doubt = Doubt::Undef;
    return 0;
  }

  float spreadSingle(unsigned index, Parameter which) { return std::bit_cast<float>(spread(index, which)); }
  float spreadHalf(unsigned index, Parameter which) {
    return emulator::halfOf(spread(index, which), wave.immediate(operation, 3));
  }

  /// The operands from `first` are the channel and the attribute, and the last one is M0.
  uint32_t parameter(unsigned first, Parameter which) {
    const std::vector<uint32_t>& attributes = wave.dispatch.input.attributes;
    uint32_t m0 = wave.uniform(operation, operation.operands.size() - 1);
    uint32_t index = emulator::parameterIndex(m0, lane, wave.immediate(operation, first + 1) & 63,
                                              wave.immediate(operation, first) & 3, which);
    if (index >= attributes.size())
      undecided("an attribute lies outside the input");
    return attributes[index];
  }

  float single(unsigned first, Parameter which) { return std::bit_cast<float>(parameter(first, which)); }
  float half(unsigned first, Parameter which) {
    return emulator::halfOf(parameter(first, which), wave.immediate(operation, first + 2));
  }

private:
  uint32_t bitsIn(unsigned index, unsigned source) {
    const Scalar& value = *wave.in(operation, index, source);
    if (!value.isFixed())
      doubt = std::max<Doubt>({doubt, value.doubt, Doubt::Open});
    return value.bits;
  }
};

/// The manuals do not say which NaN comes out, nor what becomes of denormals.
template <auto Compute>
void interpolation(Wave& wave, const Operation& operation) {
  requireShader(wave, operation);
  const Type& type = operation.result.type;
  for (unsigned lane : wave.active) {
    Pixel pixel{wave, operation, lane};
    uint32_t bits = Compute(pixel);
    Real real = Real::exactly(decode(bits, type.format));
    real.allowFlush(type.format);
    *wave.out(operation, lane) =
        pixel.doubt == Doubt::None ? writeReal(real, type.format) : Scalar::doubtful(pixel.doubt, type.bits, bits);
  }
}

void moveParameter(Wave& wave, const Operation& operation) {
  uint64_t which = wave.immediate(operation, 0);
  if (which >= std::size(emulator::movedParameters))
    undecided("there is no such parameter");
  for (unsigned lane : wave.active)
    *wave.out(operation, lane) = {.bits = Pixel{wave, operation, lane}.parameter(1, emulator::movedParameters[which])};
}

/// It fills whole quads, whichever of their lanes are active.
void loadParameters(Wave& wave, const Operation& operation) {
  requireShader(wave, operation);
  for (unsigned lane : Lanes{emulator::wholeQuads(wave.active.mask)})
    *wave.out(operation, lane) = lane % 4 == 3
                                     ? Scalar::doubtful(Doubt::Undef, 32)
                                     : Scalar{.bits = Pixel{wave, operation, lane}.parameter(0, Parameter(lane % 4))};
}

using emulator::interpolate;
using emulator::interpolateToHalf;

template <Rounding Mode>
uint32_t firstHalfStep(Pixel& x) {
  return interpolate(x.spreadHalf(0, P10), x.operand(1), x.spreadHalf(2, P0), Mode);
}

template <Rounding Mode>
uint32_t secondHalfStep(Pixel& x) {
  return interpolateToHalf(x.spreadHalf(0, P20), x.operand(1), x.operand(2), Mode);
}

/// Whether each lane reads another of its own quad.
bool staysInQuad(const Wave& wave, const Operation& operation) {
  if (operation.name == "llvm.amdgcn.ds.swizzle")
    return wave.immediate(operation, 1) >> 14 == 0b10;
  return operation.name.ends_with(".dpp") && wave.immediate(operation, operation.operands.size() - 4) < 0x100;
}

constexpr Meaning meanings[] = {
    {"llvm.amdgcn.wqm", copy},
    {"llvm.amdgcn.softwqm", copy},
    {"llvm.amdgcn.strict.wqm", copy},
    {"llvm.amdgcn.wqm.vote", vote},
    {"llvm.amdgcn.wqm.demote", demote},
    {"llvm.amdgcn.kill", kill},
    {"llvm.amdgcn.ps.live", isLive<false>},
    {"llvm.amdgcn.live.mask", isLive<true>},
    {"llvm.amdgcn.init.exec", setExec},
    {"llvm.amdgcn.init.exec.from.input", setExec},
    {"llvm.amdgcn.exp", exportValues<4>},
    {"llvm.amdgcn.exp.row", exportValues<4>},
    {"llvm.amdgcn.exp.compr", exportValues<2>},
    {"llvm.amdgcn.interp.mov", moveParameter},
    {"llvm.amdgcn.interp.p1",
     interpolation<[](Pixel& x) { return interpolate(x.single(1, P10), x.operand(0), x.single(1, P0)); }>},
    {"llvm.amdgcn.interp.p2",
     interpolation<[](Pixel& x) { return interpolate(x.single(2, P20), x.operand(1), x.operand(0)); }>},
    {"llvm.amdgcn.interp.p1.f16",
     interpolation<[](Pixel& x) { return interpolate(x.half(1, P10), x.operand(0), x.half(1, P0)); }>},
    {"llvm.amdgcn.interp.p2.f16",
     interpolation<[](Pixel& x) { return interpolateToHalf(x.half(2, P20), x.operand(1), x.operand(0)); }>},
    {"llvm.amdgcn.lds.param.load", loadParameters},
    {"llvm.amdgcn.interp.inreg.p10",
     interpolation<[](Pixel& x) { return interpolate(x.spreadSingle(0, P10), x.operand(1), x.spreadSingle(2, P0)); }>},
    {"llvm.amdgcn.interp.inreg.p2",
     interpolation<[](Pixel& x) { return interpolate(x.spreadSingle(0, P20), x.operand(1), x.operand(2)); }>},
    {"llvm.amdgcn.interp.inreg.p10.f16", interpolation<firstHalfStep<Rounding::Nearest>>},
    {"llvm.amdgcn.interp.inreg.p2.f16", interpolation<secondHalfStep<Rounding::Nearest>>},
    {"llvm.amdgcn.interp.p10.rtz.f16", interpolation<firstHalfStep<Rounding::TowardZero>>},
    {"llvm.amdgcn.interp.p2.rtz.f16", interpolation<secondHalfStep<Rounding::TowardZero>>},
};

} // namespace

void amongHelpers(Wave& wave, const Operation& operation) {
  bool isPromised = operation.flags.wholeQuad && staysInQuad(wave, operation);
  if (wave.hasBrokenQuads() && !isPromised)
    wave.guess("helper lanes may or may not take part");
  findMeaning(operation.name)->semantics(wave, operation);
  // Whole-quad mode may bring back a lane that was killed, with any value.
  for (unsigned lane : wave.active)
    if (wave.hasBrokenQuads() && isPromised && (wave.active.mask >> (lane & ~3u) & 15) != 15)
      setDoubtful(wave, operation, lane, Doubt::Open);
}

std::span<const Meaning> shaderMeanings() {
  return meanings;
}

} // namespace swell::check
