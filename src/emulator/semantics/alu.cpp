// What surrounds every ALU kernel: operands, DPP, SDWA, halves, modifiers, the float mode and EXEC.

#include "emulator/semantics/dpp.h"
#include "emulator/semantics/lanes.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cfenv>
#include <cmath>

namespace swell::emulator {

using namespace target;

namespace {

constexpr unsigned resultSlot = 3; ///< in `opSel`, and among the enables of VGPR indexing
constexpr unsigned sdwaDword = 6;
enum SdwaUnused : uint8_t { Pad, SignExtend, Preserve };

/// A byte or word that SDWA selects.
struct SdwaField {
  unsigned shift;
  unsigned width;

  explicit SdwaField(unsigned select)
      : shift(select < 4 ? 8 * select : 16 * (select & 1)), width(select < 4 ? 8 : 16) {}
  uint32_t mask() const { return ((1u << width) - 1) << shift; }
  uint32_t extract(uint32_t bits, bool isSigned) const {
    uint32_t top = bits << (32 - shift - width);
    return isSigned ? uint32_t(int32_t(top) >> (32 - width)) : top >> (32 - width);
  }
};

/// Makes the host round as the wave does.
class HostRounding {
public:
  explicit HostRounding(Rounding rounding) : isChanged(rounding != Rounding::Nearest) {
    constexpr int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (isChanged)
      std::fesetround(modes[size_t(rounding)]);
  }
  HostRounding(const HostRounding&) = delete;
  ~HostRounding() {
    if (isChanged)
      std::fesetround(FE_TONEAREST);
  }

private:
  bool isChanged;
};

/// One ALU instruction on its way from sources to results.
template <bool isByRows>
class Operation {
public:
  Operation(Wave& wave, const Step& step)
      : wave(wave), step(step), modifiers(step.modifiers), call(wave, step),
        active(step.isValu() && !step.has(Flag::IgnoresExec) ? wave.exec() : 1) {}

  SWELL_INLINE void compute() {
    if (!active)
      return;
    call.begin = std::countr_zero(active);
    call.end = std::bit_width(active);
    if (isByRows) {
      call.begin -= call.begin % rowLanes;
      call.end += -call.end % rowLanes;
    }
    call.single = controlsFor(wave, step.semantics->denormals, true);
    call.other = controlsFor(wave, step.semantics->denormals, false);
    for (unsigned slot = 0; slot < step.info->sourceCount; ++slot)
      fetch(slot);
    OperandType type = step.info->results[0].type;
    bool isSingle = type == OperandType::F32 || type == OperandType::V2F32 || step.has(Flag::Mix) ||
                    step.opcode == Opcode::v_cvt_pk_u8_f32;
    HostRounding rounding((isSingle ? call.single : call.other).rounding);
    runKernel(0);
    if (step.semantics->isPacked())
      runHighHalf();
  }

  SWELL_INLINE void commit() {
    Operand result = step.results[0];
    uint64_t mask = call.maskOut & active;
    if (step.has(Flag::Compare)) {
      if (step.has(Flag::WritesScc))
        wave.scc = mask;
      if (step.has(Flag::WritesExec))
        wave.setExec(mask);
      wave.write(result, mask);
    } else if (!isVectorRegister(result.code)) {
      wave.write(result, results[0][0]);
    } else {
      wave.write(step.results[1], mask);
      commitVector(result);
    }
  }

private:
  bool isSet(uint8_t bits, unsigned slot) const { return bits >> slot & 1; }

  /// What VGPR indexing adds to the register in a slot.
  unsigned indexFor(Operand operand, unsigned slot) const {
    bool applies = (wave.mode.bits & Mode::indexesVgprs) && isVgpr(operand.code) && (wave.m0() >> (12 + slot) & 1);
    return applies ? wave.m0() & 0xff : 0;
  }

  /// Sets each lane of the call's range to a function of its number, which may read that lane's old value.
  template <typename Function>
  SWELL_INLINE void forRange(uint32_t* lanes, Function function) const {
    constexpr unsigned width = isByRows ? rowLanes : 1;
    for (size_t first = call.begin, end = call.end; first < end; first += width) {
      uint32_t row[width];
#pragma GCC unroll 1
      for (unsigned lane = 0; lane < width; ++lane)
        row[lane] = function(first + lane);
      std::memcpy(lanes + first, row, sizeof row);
    }
  }

  /// Likewise, in the active lanes only.
  template <typename Function>
  SWELL_INLINE void forActive(Lanes& target, Function function) const {
    forRange(target.data(), [&, mask = active](size_t lane) {
      uint32_t changed = function(lane);
      return mask >> lane & 1 ? changed : target[lane];
    });
  }

  /// Replaces a dword of a source by a function of it.
  template <typename Function>
  SWELL_INLINE void transform(unsigned slot, unsigned dword, Function function) {
    const uint32_t* from = call.sources[slot][dword];
    uint32_t* to = copies[slot][dword].data();
    forRange(to, [&](size_t lane) { return function(from[lane]); });
    call.sources[slot][dword] = to;
  }

  void fetch(unsigned slot) {
    OperandInfo details = step.info->sources[slot];
    if (details.type == OperandType::Mask) {
      call.maskIn = wave.readMask(step.sources[slot]);
      return;
    }
    bool isMixedHalf = step.has(Flag::Mix) && isSet(modifiers.opSelHi, slot);
    fetchBits(slot, details.dwords, isMixedHalf);
    if (step.isDpp() && slot == permutedSlot(wave.chip, step))
      applyDpp(slot, details.dwords);
    if (details.isPacked() && step.info->format == Format::Vop3p) {
      arrangeHalves(slot, details);
      return;
    }
    if (step.encoding == Encoding::Sdwa && slot < 2)
      applySdwa(slot);
    if ((details.is16Bit() || isMixedHalf) && isSet(modifiers.opSel, slot))
      transform(slot, 0, [](uint32_t bits) { return bits >> 16; });
    if (isMixedHalf)
      widenHalf(slot);
    if (isSet(modifiers.neg | modifiers.abs, slot))
      applySign(slot, details);
  }

  /// From gfx11, the opcodes that cannot choose halves put an inline factor in both [RDNA3 ISA 7.2.1 and 7.5.1].
  bool repeatsInlineConstant() const {
    using enum Opcode;
    return wave.chip.generation >= Generation::Gfx11 &&
           llvm::is_contained({v_dot2_f16_f16, v_dot2_bf16_bf16, v_dot2_f32_bf16, v_dot2acc_f32_f16, v_dot2acc_f32_bf16,
                               v_pk_fmac_f16},
                              step.opcode);
  }

  void fetchBits(unsigned slot, unsigned dwords, bool isMixedHalf) {
    Operand operand = step.sources[slot];
    if (isVectorRegister(operand.code)) {
      unsigned index = indexFor(operand, slot);
      for (unsigned dword = 0; dword < dwords; ++dword)
        call.sources[slot][dword] =
            (index ? wave.indexedSource(operand.code + index + dword) : wave.vector(operand.code + dword)).data();
      return;
    }
    uint64_t value = isMixedHalf ? wave.read(operand, OperandType::F16) : wave.readSource(step, slot);
    if (slot < 2 && isInlineConstant(operand.code) && repeatsInlineConstant())
      value = uint16_t(value) * 0x10001u;
    unsigned begin = step.isDpp() ? 0 : call.begin;
    unsigned end = step.isDpp() ? wave.size : call.end;
    for (unsigned dword = 0; dword < dwords; ++dword) {
      std::fill(&copies[slot][dword][begin], copies[slot][dword].data() + end, uint32_t(value >> 32 * dword));
      call.sources[slot][dword] = copies[slot][dword].data();
    }
  }

  SWELL_INLINE void widenHalf(unsigned slot) {
    FloatControls controls = call.other;
    controls.flushesInputs |= call.single.flushesInputs && wave.chip.has(Trait::MixFlushesWithSingles);
    transform(slot, 0,
              [&](uint32_t bits) { return std::bit_cast<uint32_t>(float(decodeHalf(uint16_t(bits), controls))); });
  }

  void applyDpp(unsigned slot, unsigned dwords) {
    DppPattern pattern = dppPattern(wave, step);
    active &= pattern.enabled;
    for (unsigned dword = 0; dword < dwords; ++dword) {
      Lanes moved{};
      forEachLane(pattern.valid, [&](unsigned lane) { moved[lane] = call.sources[slot][dword][pattern.source[lane]]; });
      copies[slot][dword] = moved;
      call.sources[slot][dword] = copies[slot][dword].data();
    }
  }

  void applySdwa(unsigned slot) {
    unsigned select = unsigned(slot ? modifiers.sdwaSource1 : modifiers.sdwaSource0);
    bool isSigned = isSet(modifiers.sdwaSignExtend, slot);
    if (select != sdwaDword)
      transform(slot, 0,
                [field = SdwaField(select), isSigned](uint32_t bits) { return field.extract(bits, isSigned); });
  }

  /// Applies `op_sel`, `op_sel_hi`, `neg_lo` and `neg_hi`.
  void arrangeHalves(unsigned slot, OperandInfo details) {
    unsigned low = isSet(modifiers.opSel, slot);
    unsigned high = isSet(modifiers.opSelHi, slot);
    uint32_t negatesLow = details.isFloat() && isSet(modifiers.neg, slot);
    uint32_t negatesHigh = details.isFloat() && isSet(modifiers.abs, slot);
    if (details.dwords == 1) {
      uint32_t signs = negatesLow << 15 | negatesHigh << 31;
      transform(slot, 0,
                [=](uint32_t bits) { return ((bits >> 16 * low & 0xffff) | bits >> 16 * high << 16) ^ signs; });
      return;
    }
    LanePointers halves = call.sources[slot];
    for (unsigned lane = call.begin; lane < call.end; ++lane) {
      uint32_t first = halves[low][lane] ^ negatesLow << 31;
      copies[slot][1][lane] = halves[high][lane] ^ negatesHigh << 31;
      copies[slot][0][lane] = first;
    }
    call.sources[slot] = {copies[slot][0].data(), copies[slot][1].data()};
  }

  void applySign(unsigned slot, OperandInfo details) {
    bool isPackedFormat = step.info->format == Format::Vop3p;
    if (isPackedFormat && !details.isFloat())
      return; // the bits say which factors of a dot product are signed
    uint32_t sign = details.is16Bit() ? 0x8000 : details.isPacked() ? 0x8000'8000 : 0x8000'0000;
    bool takesAbsolute = isSet(modifiers.abs, slot) && !(isPackedFormat && step.info->sources[0].isPacked());
    uint32_t kept = takesAbsolute ? ~sign : ~0u;
    uint32_t flipped = isSet(modifiers.neg, slot) ? sign : 0;
    transform(slot, details.dwords - 1, [=](uint32_t bits) { return (bits & kept) ^ flipped; });
  }

  void runKernel(unsigned half) {
    call.result = {results[half].data(), results[1].data()};
    (isByRows ? step.semantics->rowKernel : step.semantics->kernel)(call);
    if (!modifiers.clamp && !modifiers.omod)
      return;
    OperandType type = step.info->results[0].type;
    if (type == OperandType::F32 || type == OperandType::V2F32)
      applyOutputModifiers<float>(true);
    else if (type == OperandType::F64)
      applyOutputModifiers<double>(false);
    else if (type == OperandType::F16 || (type == OperandType::V2F16 && step.semantics->isPacked()))
      applyOutputModifiers<Half>(false);
  }

  SWELL_INLINE void runHighHalf() {
    bool isWide = step.info->results[0].dwords == 2;
    for (unsigned slot = 0; slot < step.info->sourceCount; ++slot) {
      if (isWide)
        call.sources[slot][0] = call.sources[slot][1];
      else
        transform(slot, 0, [](uint32_t bits) { return bits >> 16; });
    }
    runKernel(1);
    if (!isWide)
      forRange(results[0].data(), [&](size_t lane) { return results[0][lane] | results[1][lane] << 16; });
  }

  /// The hardware ignores `omod` in IEEE mode, and where it keeps denormal results.
  template <typename Float>
  void applyOutputModifiers(bool isSingle) {
    constexpr float factors[] = {1, 2, 4, 0.5};
    bool scales = modifiers.omod && !(wave.mode.bits & Mode::ieee) && !wave.mode.keepsOutputDenormals(isSingle);
    bool clampsNan = (wave.mode.bits & Mode::dx10Clamp) || !wave.chip.has(Trait::IeeeModeBit);
    auto firstSource = call.sources[0];
    call.sources[0] = {call.result[0], call.result[1]};
    call.single.flushesInputs = call.other.flushesInputs = false;
    for (unsigned lane = call.begin; lane < call.end; ++lane) {
      Float value = detail::loadLane<Float>(call, 0, lane);
      if (scales)
        value = value == 0 ? 0 : value * factors[modifiers.omod];
      if (modifiers.clamp && (clampsNan || !std::isnan(value)))
        value = value > 1 ? Float(1) : value > 0 ? value : Float(0);
      detail::storeLane(call, call.result, lane, value);
    }
    call.sources[0] = firstSource; // a packed instruction's high half is still to come
    call.other = controlsFor(wave, step.semantics->denormals, false);
    call.single = controlsFor(wave, step.semantics->denormals, true);
  }

  void commitVector(Operand result) {
    unsigned index = indexFor(result, resultSlot);
    for (unsigned dword = 0; dword < result.dwords; ++dword) {
      Lanes& target = index ? wave.indexedResult(result.code + index + dword) : wave.vector(result.code + dword);
      const Lanes& values = results[dword];
      if (step.encoding == Encoding::Sdwa && unsigned(modifiers.sdwaResult) != sdwaDword)
        commitField(target, SdwaField(unsigned(modifiers.sdwaResult)), SdwaUnused(modifiers.sdwaUnused));
      else if (step.info->results[0].is16Bit() && step.encoding != Encoding::Sdwa)
        commitHalf(target);
      else
        forActive(target, [&](size_t lane) { return values[lane]; });
    }
  }

  SWELL_INLINE void commitHalf(Lanes& target) {
    bool isHigh = step.has(Flag::Mix) ? step.opcode == Opcode::v_fma_mixhi_f16 || step.opcode == Opcode::v_mad_mixhi_f16
                                      : isSet(modifiers.opSel, resultSlot);
    commitField(target, SdwaField(4 + isHigh), !isHigh && step.zeroesHighHalf ? Pad : Preserve);
  }

  SWELL_INLINE void commitField(Lanes& target, SdwaField field, SdwaUnused unused) {
    uint32_t kept = unused == Preserve ? ~field.mask() : 0;
    forActive(target, [&](size_t lane) {
      uint32_t value = field.extract(results[0][lane] << field.shift, unused == SignExtend);
      return (target[lane] & kept) | value << field.shift;
    });
  }

  Wave& wave;
  const Step& step;
  const Modifiers& modifiers;
  LaneCall call;
  uint64_t active;
  std::array<std::array<Lanes, 2>, 3> copies;
  std::array<Lanes, 2> results;
};

SWELL_SIMD void executeRows(Wave& wave, const Step& step) {
  Operation<true> operation(wave, step);
  operation.compute();
  operation.commit();
}

} // namespace

void executeAlu(Wave& wave, const Step& step) {
  Operation<false> operation(wave, step);
  operation.compute();
  operation.commit();
}

void executeAluByRows(Wave& wave, const Step& step) {
  constexpr int fewLanes = 4;
  if (uint64_t exec = wave.exec(); std::bit_width(exec) - std::countr_zero(exec) <= fewLanes)
    return executeAlu(wave, step);
  executeRows(wave, step);
}

void executePair(Wave& wave, const Step& step) {
  Operation<false> x(wave, step);
  Operation<false> y(wave, *step.pair);
  x.compute();
  y.compute();
  x.commit();
  y.commit();
}

} // namespace swell::emulator
