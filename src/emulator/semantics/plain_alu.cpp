// The fast handlers of ALU instructions. Most take whole registers, constants and signs, and nothing more: for those,
// the operands go straight to the row kernel. executeAlu does the same for every instruction, in more steps.

#include "emulator/semantics/lanes.h"

namespace swell::emulator {

using namespace target;

namespace {

constexpr uint32_t unusualModeBits = Mode::roundingFields | Mode::indexesVgprs;

/// A call of a row kernel, with room for the operands that are not plain registers.
template <unsigned lanes>
class PlainOperation {
public:
  SWELL_INLINE PlainOperation(Wave& wave, const Step& step) : wave(wave), step(step), call(wave, step) {
    call.end = lanes;
    if (!wave.mode.keepsAllDenormals() || step.semantics->denormals == Denormals::Flushed) {
      call.single = controlsFor(wave, step.semantics->denormals, true);
      call.other = controlsFor(wave, step.semantics->denormals, false);
    }
  }

  SWELL_INLINE void run(uint64_t exec) {
    unsigned count = step.info->sourceCount;
    fetch(0);
    if (count > 1)
      fetch(1);
    if (count > 2)
      fetch(2);
    Operand result = step.results[0];
    if (step.has(Flag::Compare)) {
      step.semantics->rowKernel(call);
      if (step.has(Flag::WritesExec))
        wave.setExec(call.maskOut & exec);
      wave.write(result, call.maskOut & exec);
      return;
    }
    Lanes* target = &wave.vector(result.code);
    bool isWhole = exec == allLanes;
    Lanes* written = isWhole ? target : results.data();
    call.result = {written[0].data(), written[1].data()};
    step.semantics->rowKernel(call);
    wave.write(step.results[1], call.maskOut & exec);
    for (unsigned dword = 0; !isWhole && dword < result.dwords; ++dword)
      blend(target[dword], results[dword], exec);
  }

  /// Two f32 operations, each on the dwords that `op_sel` or `op_sel_hi` chooses.
  SWELL_INLINE void runPacked(uint64_t exec) {
    const Modifiers& modifiers = step.modifiers;
    for (unsigned half = 0; half < 2; ++half) {
      for (unsigned slot = 0; slot < step.info->sourceCount; ++slot) {
        unsigned dword = (half ? modifiers.opSelHi : modifiers.opSel) >> slot & 1;
        if (Operand operand = step.sources[slot]; isVectorRegister(operand.code))
          call.sources[slot][0] = wave.vector(operand.code + dword).data();
        else
          broadcast(slot, 0, uint32_t(wave.readSource(step, slot) >> 32 * dword));
        if ((half ? modifiers.abs : modifiers.neg) >> slot & 1)
          changeBits(slot, 0, ~0u, sign);
      }
      call.result = {results[half].data()};
      step.semantics->rowKernel(call);
    }
    for (unsigned half = 0; half < 2; ++half)
      blend(wave.vector(step.results[0].code + half), results[half], exec);
  }

private:
  static constexpr uint64_t allLanes = ~uint64_t(0) >> (maxLanes - lanes);
  static constexpr uint32_t sign = 0x8000'0000;

  SWELL_INLINE void fetch(unsigned slot) {
    Operand operand = step.sources[slot];
    if (isVectorRegister(operand.code)) {
      const Lanes* first = &wave.vector(operand.code);
      call.sources[slot] = {first[0].data(), first[1].data()};
    } else if (uint64_t value = wave.readSource(step, slot); step.info->sources[slot].type == OperandType::Mask) {
      call.maskIn = value;
      return;
    } else {
      broadcast(slot, 0, uint32_t(value));
      if (step.info->sources[slot].dwords > 1)
        broadcast(slot, 1, uint32_t(value >> 32));
    }
    if ((step.modifiers.neg | step.modifiers.abs) >> slot & 1) {
      OperandInfo details = step.info->sources[slot];
      uint32_t bit = details.is16Bit() ? sign >> 16 : sign;
      changeBits(slot, details.dwords - 1, step.modifiers.abs >> slot & 1 ? ~bit : ~0u,
                 step.modifiers.neg >> slot & 1 ? bit : 0);
    }
  }

  SWELL_INLINE void broadcast(unsigned slot, unsigned dword, uint32_t value) {
    std::fill_n(copies[slot][dword].begin(), lanes, value);
    call.sources[slot][dword] = copies[slot][dword].data();
  }

  SWELL_INLINE void changeBits(unsigned slot, unsigned dword, uint32_t kept, uint32_t flipped) {
    std::array<uint32_t, lanes> values;
    std::memcpy(values.data(), call.sources[slot][dword], sizeof values);
    for (unsigned lane = 0; lane < lanes; ++lane)
      copies[slot][dword][lane] = (values[lane] & kept) ^ flipped;
    call.sources[slot][dword] = copies[slot][dword].data();
  }

  SWELL_INLINE static void blend(Lanes& target, const Lanes& values, uint64_t exec) {
    for (size_t first = 0; first < lanes; first += rowLanes)
      blendRow(&target[first], &values[first], uint32_t(exec >> first));
  }

  Wave& wave;
  const Step& step;
  LaneCall call;
  std::array<std::array<Lanes, 2>, 3> copies;
  std::array<Lanes, 2> results;
};

template <unsigned lanes, bool isPacked>
SWELL_SIMD void execute(Wave& wave, const Step& step) {
  uint64_t exec = wave.exec();
  if ((wave.mode.bits & unusualModeBits) || !exec)
    return executeAlu(wave, step);
  PlainOperation<lanes> operation(wave, step);
  if constexpr (isPacked)
    operation.runPacked(exec);
  else
    operation.run(exec);
}

template <bool isXFirst>
void executeInTurn(Wave& wave, const Step& step) {
  if (isXFirst)
    step.executeHalf(wave, step);
  step.pair->executeFast(wave, *step.pair);
  if (!isXFirst)
    step.executeHalf(wave, step);
}

} // namespace

void executePlain(Wave& wave, const Step& step) {
  (wave.size == rowLanes ? execute<rowLanes, false> : execute<maxLanes, false>)(wave, step);
}

Handler specialiseAlu(const Chip& chip, Step& step) {
  if (!step.isValu() || step.has(Flag::IgnoresExec))
    return nullptr;
  const Properties& info = *step.info;
  const Modifiers& modifiers = step.modifiers;
  // A transcendental function costs too much to compute for lanes that are not active.
  if (step.isDpp() || step.encoding == Encoding::Sdwa || modifiers.clamp || modifiers.omod || step.has(Flag::Trans) ||
      step.has(Flag::Mix) || info.sourceCount < 1 || info.sourceCount > 3)
    return executeAluByRows;
  if (step.semantics->isPacked && info.results[0].type == OperandType::V2F32)
    return chip.isWave32() ? executeAluByRows : execute<maxLanes, true>;
  bool hasWholeResult =
      step.has(Flag::Compare) || (isVectorRegister(step.results[0].code) && !info.results[0].is16Bit());
  bool hasHalves = std::ranges::any_of(info.sources, &OperandInfo::isPacked) || info.format == Format::Vop3p;
  if (!hasWholeResult || hasHalves || modifiers.opSel)
    return executeAluByRows;
  if (step.semantics->direct && !modifiers.neg && !modifiers.abs)
    return step.semantics->direct;
  return chip.isWave32() ? execute<rowLanes, false> : execute<maxLanes, false>;
}

/// The halves can run one after the other, unless each reads the other's result.
Handler specialisePair(const Step& step) {
  const Step& y = *step.pair;
  return !y.reads.overlaps(step.results[0])   ? executeInTurn<true>
         : !step.reads.overlaps(y.results[0]) ? executeInTurn<false>
                                              : executePair;
}

} // namespace swell::emulator
