// The hazards of gfx7 to gfx9 and CDNA, which independent instructions or `s_nop` cure.

#include "emulator/rules/wait_state_rules.h"

#include "emulator/isa/fields.h"

#include <algorithm>

namespace swell::emulator {

using namespace target;
using enum Opcode;

namespace {

using Design = const Processor&;
using Code = const Step&;

constexpr Operand exec = Operand::registers(code::exec, 2);
constexpr Operand vcc = Operand::registers(code::vcc, 2);
constexpr Operand m0 = Operand::registers(code::m0);

bool isGfx908(Design chip) {
  return chip.has(Trait::AccumulationRegisters) && !chip.has(Trait::UnifiedRegisterFile);
}

bool isGfx90aOrLater(Design chip) {
  return chip.has(Trait::UnifiedRegisterFile);
}

bool isGfx942OrLater(Design chip) {
  return chip.has(Trait::Cdna3Pipeline);
}

bool isGfx950(Design chip) {
  return chip.has(Trait::Cdna4Pipeline);
}

bool isMatrix(Code step) {
  return step.has(Flag::Matrix);
}

bool isPlainValu(Code step) {
  return step.isValu() && !isMatrix(step);
}

bool isMemory(Code step) {
  return step.isVmem() || step.isDs();
}

bool isDgemm(Code step) {
  return step.has(Flag::DoubleFactors);
}

/// Runs on the unit for narrow factors.
bool isXdl(Code step) {
  return !isDgemm(step) && !step.has(Flag::SingleFactors);
}

bool isSetreg(Code step) {
  return step.opcode == s_setreg_b32 || step.opcode == s_setreg_imm32_b32;
}

bool accessesLane(Code step) {
  return step.opcode == v_readlane_b32 || step.opcode == v_writelane_b32;
}

unsigned passesOf(Design chip, Code step) {
  return matrixPasses(chip, step);
}

/// The registers that a matrix instruction adds to.
Operand accumulatorOf(Code step) {
  return step.has(Flag::ReadsResult) ? step.results[0] : step.sources[2];
}

/// Whether `first` writes a register of the given kind that `second` reads.
bool feeds(Code first, Code second, bool (*isOfKind)(OperandCode)) {
  return std::ranges::any_of(first.writes,
                             [&](Operand range) { return isOfKind(range.code) && second.reads.overlaps(range); });
}

bool isScalar(OperandCode name) {
  return !isVectorRegister(name);
}

bool feedsFactor(Code first, Code second) {
  return std::ranges::any_of(second.sources, [&](const Operand& source) {
    return (&source != &second.sources[2] || second.has(Flag::ReadsResult)) && first.writes.overlaps(source);
  });
}

bool touchesResult(Code first, Code second) {
  return second.reads.overlaps(first.results[0]) || second.writes.overlaps(first.results[0]);
}

unsigned afterSetreg(Design chip, Code first, Code second) {
  auto idOf = [](Code step) { return HardwareField::of(step.modifiers.immediate).id; };
  if (!isSetreg(first) || idOf(first) != idOf(second))
    return 0;
  return isSetreg(second) && chip.generation <= Generation::Gfx7 ? 1 : 2;
}

bool needsM0Early(Design chip, Code step) {
  if (step.opcode == s_sendmsg || step.opcode == s_sendmsghalt || step.opcode == s_ttracedata)
    return chip.generation >= Generation::Gfx8;
  return chip.generation == Generation::Gfx9 && step.has(Flag::ReadsM0Early);
}

unsigned afterWideStore(Design chip, Code first, Code second) {
  Operand data = first.sources[slot::data];
  // Images with resources of 256 bits are exempt, and gfx6 has its counter of exports [LLVM: createsVALUHazard].
  if (first.info->format == Format::Mimg || chip.generation == Generation::Gfx6)
    return 0;
  if (!first.isVmem() || data.dwords <= 2 || !second.writes.overlaps(data))
    return 0;
  // The manuals exempt a store with an SGPR offset, but gfx950 was seen to need one wait state [LLVM PR 197267].
  if (first.isBuffer() && isScalarRegister(first.sources[slot::bufferOffset].code))
    return isGfx942OrLater(chip) ? 1 : 0;
  return isGfx942OrLater(chip) ? 2 : 1;
}

bool shiftsResult(Code step) {
  constexpr unsigned wholeDword = 6;
  if (step.encoding == Encoding::Sdwa)
    return unsigned(step.modifiers.sdwaResult) != wholeDword && isVgpr(step.results[0].code);
  bool selectsByte = step.has(Flag::Converts) && step.has(Flag::ReadsResult);
  return isPlainValu(step) && step.info->format != Format::Vop3p && (step.modifiers.opSel & (selectsByte ? 12 : 8));
}

unsigned afterDot(Design, Code first, Code second) {
  if (!first.has(Flag::Dot))
    return 0;
  return (first.opcode == second.opcode ? feedsFactor(first, second) : touchesResult(first, second)) ? 3 : 0;
}

/// Until the result of a matrix instruction can be read like any other.
unsigned untilWritten(Design chip, Code first, bool byMemory) {
  unsigned passes = passesOf(chip, first);
  if (isDgemm(first) && first.results[0].dwords == 2)
    return byMemory ? 9 : 6;
  if (isDgemm(first))
    return byMemory ? 18 : isGfx950(chip) ? 19 : 11;
  if (isGfx942OrLater(chip) && !isXdl(first))
    return passes + 2;
  return passes + 3 + (isGfx950(chip) && passes != 2);
}

/// Whether the result goes straight into the next accumulator. That takes the very registers, and as many passes
/// [CDNA3 ISA 7.5]; gfx950 was seen to need the same opcode too [LLVM PR 218363].
bool isForwarded(Design chip, Code first, Code second) {
  return first.results[0] == accumulatorOf(second) &&
         (!isGfx942OrLater(chip) || passesOf(chip, first) == passesOf(chip, second)) &&
         (!isGfx950(chip) || first.opcode == second.opcode);
}

unsigned untilAccumulable(Design chip, Code first, Code second) {
  unsigned passes = passesOf(chip, first);
  bool isSmallDgemm = isDgemm(first) && first.results[0].dwords == 2;
  if (isDgemm(first) && !isDgemm(second) && !isGfx942OrLater(chip))
    return 0;
  if (isForwarded(chip, first, second))
    return isSmallDgemm && isDgemm(second) ? 4 : isGfx942OrLater(chip) && passes == 2 ? 2 : 0;
  if (isDgemm(first))
    return isXdl(second) ? 0 : isSmallDgemm ? 4 : isGfx950(chip) ? 17 : 9;
  if (!isGfx942OrLater(chip))
    return passes + isDgemm(second);
  if (!isXdl(first))
    return isXdl(second) ? 0 : passes;
  return passes + 1 + (isGfx950(chip) && (isXdl(second) || passes != 2));
}

unsigned betweenMatrices(Design chip, Code first, Code second) {
  if (feedsFactor(first, second))
    return untilWritten(chip, first, false);
  return first.writes.overlaps(accumulatorOf(second)) ? untilAccumulable(chip, first, second) : 0;
}

unsigned afterMatrix(Design chip, Code first, Code second) {
  if (second.reads.overlaps(first.results[0]))
    return untilWritten(chip, first, isMemory(second));
  if (second.writes.overlaps(first.results[0]))
    return isDgemm(first) ? std::min(untilWritten(chip, first, false), 11u) : untilWritten(chip, first, false);
  bool readsLate = isGfx942OrLater(chip) ? isXdl(first) : !isDgemm(first);
  if (readsLate && second.writes.overlaps(first.sources[2]))
    return passesOf(chip, first) - 1;
  return isDgemm(first) && (second.opcode == v_fma_f64 || second.opcode == v_fmac_f64) ? 2 : 0;
}

unsigned afterMatrixOnGfx908(Design chip, Code first, Code second) {
  unsigned passes = passesOf(chip, first);
  if (second.opcode == v_accvgpr_read_b32)
    return feeds(first, second, isAgpr) ? passes + 2 : 0;
  if (second.opcode == v_accvgpr_write_b32 && second.writes.overlaps(first.results[0]))
    return passes - 1;
  if (second.opcode == v_accvgpr_write_b32)
    return second.writes.overlaps(first.sources[2]) ? std::max(passes, 3u) - 3 : 0;
  if (feedsFactor(first, second))
    return 4;
  return first.writes.overlaps(second.sources[2]) && first.results[0] != second.sources[2] ? 2 : 0;
}

bool usesAgprs(Design chip, Code step) {
  return isGfx908(chip) && (isMatrix(step) || step.opcode == v_accvgpr_read_b32 || step.opcode == v_accvgpr_write_b32);
}

bool startsMatrixPipeline(Design chip, Code step) {
  return isMatrix(step) || (isGfx908(chip) && step.opcode == v_accvgpr_write_b32);
}

/// The number of wait states, if the condition holds.
constexpr unsigned when(bool condition, unsigned states) {
  return condition ? states : 0;
}

constexpr const char* vega = "Vega ISA 4.5";
constexpr const char* cdna1 = "CDNA1 ISA 7.2";
constexpr const char* cdna3 = "CDNA3 ISA 4.5";
constexpr const char* cdna3Matrix = "CDNA3 ISA 7.5";
constexpr const char* cdna4 = "CDNA4 ISA 4.5";

constexpr WaitStateRule rules[] = {
    {"a hardware register is set, and then read or set", vega, 2,
     [](Design, Code second) { return isSetreg(second) || second.opcode == s_getreg_b32; }, afterSetreg},
    {"VALU writes VCC or EXEC, and VALU reads whether it is zero", vega, 5,
     [](Design, Code second) {
       return second.isValu() && std::ranges::any_of(second.sources, [](Operand source) {
                return source.code == code::vccZero || source.code == code::execZero;
              });
     },
     [](Design, Code first, Code) {
       return when(first.isValu() && (first.writes.overlaps(vcc) || first.writes.overlaps(exec)), 5);
     }},
    {"VALU writes an SGPR that selects a lane", vega, 4, [](Design, Code second) { return accessesLane(second); },
     [](Design, Code first, Code second) {
       return when(first.isValu() && first.writes.overlaps(second.sources[1]), 4);
     }},
    {"VALU writes the VCC that v_div_fmas reads", vega, 4,
     [](Design, Code second) { return second.opcode == v_div_fmas_f32 || second.opcode == v_div_fmas_f64; },
     [](Design, Code first, Code) { return when(first.isValu() && first.writes.overlaps(vcc), 4); }},
    {"VALU overwrites the data of a store of more than 64 bits", vega, 2,
     [](Design, Code second) { return second.isValu() && isVectorRegister(second.results[0].code); }, afterWideStore},
    {"VALU writes an SGPR that a vector memory instruction reads", vega, 5,
     [](Design chip, Code second) { return second.isVmem() && chip.generation >= Generation::Gfx8; },
     [](Design, Code first, Code second) { return when(first.isValu() && feeds(first, second, isScalar), 5); }},
    {"VALU writes an SGPR that a scalar load reads", "LLVM: checkSMRDHazards", 4,
     [](Design chip, Code second) { return second.isSmem() && chip.generation == Generation::Gfx6; },
     [](Design, Code first, Code second) { return when(first.isValu() && feeds(first, second, isScalar), 4); }},
    {"SALU writes the resource of a scalar load", "LLVM: checkSMRDHazards", 4,
     [](Design chip, Code second) {
       return second.isSmem() && second.sources[slot::address].dwords > 2 && chip.generation == Generation::Gfx6;
     },
     [](Design, Code first, Code second) { return when(first.has(Flag::Salu) && feeds(first, second, isScalar), 4); }},
    {"an interpolation writes the VGPR whose lane is read", "Mesa: README-ISA.md", 1,
     [](Design chip, Code second) {
       return chip.generation == Generation::Gfx6 &&
              (second.opcode == v_readlane_b32 || second.opcode == v_readfirstlane_b32);
     },
     [](Design, Code first, Code second) {
       return when(first.info->format == Format::Vintrp && feeds(first, second, isVgpr), 1);
     }},
    {"SALU writes the M0 that a message, an indexed move, an interpolation or a transfer to LDS reads", vega, 1,
     needsM0Early,
     [](Design, Code first, Code) { return when(first.has(Flag::Salu) && first.writes.overlaps(m0), 1); }},
    {"VALU writes a VGPR that DPP reads", vega, 2, [](Design, Code second) { return second.isDpp(); },
     [](Design, Code first, Code second) { return when(first.isValu() && feeds(first, second, isVgpr), 2); }},
    {"VALU writes EXEC before DPP", vega, 5, [](Design, Code second) { return second.isDpp(); },
     [](Design, Code first, Code) { return when(first.isValu() && first.writes.overlaps(exec), 5); }},

    {"VALU writes an SGPR that VALU reads", cdna3, 2,
     [](Design chip, Code second) { return isGfx942OrLater(chip) && second.isValu(); },
     [](Design, Code first, Code second) { return when(first.isValu() && feeds(first, second, isScalar), 2); }},
    {"VALU writes EXEC before a lane is read or written", cdna3, 4,
     [](Design chip, Code second) {
       return isGfx942OrLater(chip) && (accessesLane(second) || second.opcode == v_readfirstlane_b32);
     },
     [](Design, Code first, Code) { return when(first.isValu() && first.writes.overlaps(exec), 4); }},
    {"VALU writes the VGPR whose lane is read", cdna3, 1,
     [](Design chip, Code second) {
       return isGfx942OrLater(chip) && (second.opcode == v_readlane_b32 || second.opcode == v_readfirstlane_b32);
     },
     [](Design, Code first, Code second) { return when(first.isValu() && feeds(first, second, isVgpr), 1); }},
    {"VALU uses a register that was written in part", cdna3, 1,
     [](Design chip, Code second) { return isGfx942OrLater(chip) && second.isValu(); },
     [](Design, Code first, Code second) { return when(touchesResult(first, second) && shiftsResult(first), 1); }},
    {"other VALU reads a transcendental result", cdna3, 1,
     [](Design chip, Code second) { return isGfx942OrLater(chip) && second.isValu() && !second.has(Flag::Trans); },
     [](Design, Code first, Code second) { return when(first.has(Flag::Trans) && feeds(first, second, isVgpr), 1); }},
    {"VALU writes EXEC or a VGPR before v_permlane", cdna4, 4,
     [](Design chip, Code second) { return isGfx950(chip) && second.has(Flag::Permlane); },
     [](Design, Code first, Code second) {
       return when(first.isValu(), first.has(Flag::WritesExec) ? 4 : when(feeds(first, second, isVgpr), 2));
     }},

    {"VALU writes EXEC before a matrix instruction", cdna3Matrix, 4, startsMatrixPipeline,
     [](Design, Code first, Code) { return when(first.isValu() && first.writes.overlaps(exec), 4); }},
    {"VALU writes a register that a matrix instruction reads", cdna3Matrix, 2, startsMatrixPipeline,
     [](Design chip, Code first, Code second) {
       bool counts = isPlainValu(first) && (isGfx908(chip) || !first.has(Flag::Dot));
       return when(counts && feeds(first, second, isGfx908(chip) ? isVgpr : isVectorRegister), 2);
     }},
    {"the result of a dot product is used, and not as its accumulator", cdna3Matrix, 3,
     [](Design chip, Code second) { return isGfx90aOrLater(chip) && (isPlainValu(second) || isMemory(second)); },
     afterDot},
    {"a matrix instruction reads the result of another", cdna3Matrix, matrixWindow,
     [](Design chip, Code second) { return isGfx90aOrLater(chip) && isMatrix(second); }, betweenMatrices},
    {"the registers of a matrix instruction are used before it ends", cdna3Matrix, matrixWindow,
     [](Design chip, Code second) { return isGfx90aOrLater(chip) && (isPlainValu(second) || isMemory(second)); },
     afterMatrix},

    {"the AGPRs of a matrix instruction are used before it ends", cdna1, matrixWindow, usesAgprs, afterMatrixOnGfx908},
    {"an AGPR is written, and then read", cdna1, 3, usesAgprs,
     [](Design, Code first, Code second) {
       return when(first.opcode == v_accvgpr_write_b32 && feeds(first, second, isAgpr),
                   feedsFactor(first, second) ? 3 : 1);
     }},
    {"a memory instruction reads what came from an AGPR", cdna1, 2,
     [](Design chip, Code second) { return isGfx908(chip) && isMemory(second); },
     [](Design, Code first, Code second) {
       return when(first.opcode == v_accvgpr_read_b32 && feeds(first, second, isVgpr), 2);
     }},
};
static_assert(std::size(rules) <= 64);
static_assert(std::ranges::all_of(rules, [](const WaitStateRule& rule) {
  return rule.window == matrixWindow || rule.window <= longestOtherWindow;
}));

} // namespace

std::span<const WaitStateRule> waitStateRules() {
  return rules;
}

} // namespace swell::emulator
