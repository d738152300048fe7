// The fast handlers of ALU instructions. Most take whole registers, constants and signs, and nothing more: for those,
// the operands go straight to the row kernel. executeAlu does the same for every instruction, in more steps.

#include "emulator/semantics/dpp.h"
#include "emulator/semantics/lanes.h"

namespace swell::emulator {

using namespace target;

namespace {

constexpr uint32_t unusualModeBits = Mode::roundingFields | Mode::indexesVgprs;

/// A call of a row kernel, with room for the operands that are not plain registers.
template <unsigned lanes>
class PlainOperation {
public:
  SWELL_INLINE PlainOperation(Wave& wave, const Step& step, uint64_t exec) : wave(wave), step(step), call(wave, step) {
    call.end = lanes;
    call.written = exec;
    if (!wave.mode.keepsAllDenormals() || step.semantics->denormals == Denormals::Flushed) {
      call.single = controlsFor(wave, step.semantics->denormals, true);
      call.other = controlsFor(wave, step.semantics->denormals, false);
    }
  }

  SWELL_INLINE void run() {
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
        wave.setExec(call.maskOut);
      wave.write(result, call.maskOut);
      return;
    }
    Lanes* target = &wave.vector(result.code);
    call.result = {target[0].data(), target[1].data()};
    step.semantics->rowKernel(call);
    wave.write(step.results[1], call.maskOut);
  }

private:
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
    for (unsigned first = 0; first < lanes; first += rowLanes) {
      uint32_t row[rowLanes];
      SWELL_ROW_LOOP
      for (unsigned lane = 0; lane < rowLanes; ++lane)
        row[lane] = (call.sources[slot][dword][first + lane] & kept) ^ flipped;
      std::memcpy(&copies[slot][dword][first], row, sizeof row);
    }
    call.sources[slot][dword] = copies[slot][dword].data();
  }

  Wave& wave;
  const Step& step;
  LaneCall call;
  std::array<std::array<Lanes, 2>, 3> copies;
};

template <unsigned lanes>
SWELL_SIMD void execute(Wave& wave, const Step& step) {
  uint64_t exec = wave.exec();
  if ((wave.mode.bits & unusualModeBits) || !exec)
    return executeAlu(wave, step);
  PlainOperation<lanes>(wave, step, exec).run();
}

/// Whether each is a register or a constant, rather than a condition or an aperture.
bool hasPlainSources(const Step& step) {
  for (unsigned slot = 0; slot < step.constantLanes.size(); ++slot)
    if (!step.constantLanes[slot] && !isRegister(step.sources[slot]))
      return false;
  return true;
}

/// The operation on the dwords that `op_sel` or `op_sel_hi` chooses, unless one is the high dword of a constant.
std::optional<Instruction> halfOf(const Step& step, unsigned half) {
  const Modifiers& modifiers = step.modifiers;
  Instruction plain{.opcode = step.semantics->element, .encoding = Encoding::Vop3};
  plain.modifiers.neg = half ? modifiers.abs : modifiers.neg;
  plain.results[0] = Operand::registers(step.results[0].code + half);
  for (unsigned slot = 0; slot < step.info->sourceCount; ++slot) {
    unsigned dword = (half ? modifiers.opSelHi : modifiers.opSel) >> slot & 1;
    if (dword && !isRegister(step.sources[slot]))
      return std::nullopt;
    plain.sources[slot] = step.sources[slot];
    plain.sources[slot].code += dword;
    plain.sources[slot].dwords = 1;
  }
  return plain;
}

bool readsResultOf(const Instruction& reader, const Instruction& writer) {
  return std::ranges::count(reader.sources, writer.results[0].code, &Operand::code);
}

} // namespace

void executePlain(Wave& wave, const Step& step) {
  (wave.size == rowLanes ? execute<rowLanes> : execute<maxLanes>)(wave, step);
}

Handler specialiseAlu(const Chip& chip, Step& step) {
  if (step.isDpp())
    planDpp(chip, step);
  if (!step.isValu() || step.has(Flag::IgnoresExec))
    return nullptr;
  const Properties& info = *step.info;
  const Modifiers& modifiers = step.modifiers;
  // A transcendental function costs too much to compute for lanes that are not active.
  if (step.isDpp() || step.encoding == Encoding::Sdwa || modifiers.clamp || modifiers.omod || step.has(Flag::Trans) ||
      step.has(Flag::Mix) || info.sourceCount < 1 || info.sourceCount > 3)
    return executeAluByRows;
  bool hasWholeResult =
      step.has(Flag::Compare) || (isVectorRegister(step.results[0].code) && !info.results[0].is16Bit());
  bool hasHalves = std::ranges::any_of(info.sources, &OperandInfo::isPacked) || info.format == Format::Vop3p;
  if (!hasWholeResult || hasHalves || modifiers.opSel)
    return executeAluByRows;
  if (step.semantics->direct && !modifiers.neg && !modifiers.abs && hasPlainSources(step))
    return step.semantics->direct;
  return chip.isWave32() ? execute<rowLanes> : execute<maxLanes>;
}

std::optional<std::array<Instruction, 2>> splitPacked(const Step& step) {
  if (!step.semantics->isPacked() || step.info->results[0].type != OperandType::V2F32 || step.modifiers.clamp ||
      !hasPlainSources(step))
    return std::nullopt;
  std::optional low = halfOf(step, 0);
  std::optional high = halfOf(step, 1);
  if (!low || !high || (readsResultOf(*high, *low) && readsResultOf(*low, *high)))
    return std::nullopt;
  return readsResultOf(*high, *low) ? std::array{*high, *low} : std::array{*low, *high};
}

void executeHalves(Wave& wave, const Step& step) {
  // An index could make one half read the other's result.
  if (wave.mode.bits & Mode::indexesVgprs)
    return step.execute(wave, step);
  step.halves[0]->executeFast(wave, *step.halves[0]);
  step.halves[1]->executeFast(wave, *step.halves[1]);
}

} // namespace swell::emulator
