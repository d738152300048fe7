// Answers for one processor what the tables say for all.

#include "target/isa/opcode_info.h"

#include "target/isa/table.h"

#include <algorithm>
#include <span>

namespace swell::target {
namespace {

bool isWmma(const Subtarget& subtarget, const OpcodeInfo& opcode) {
  return opcode.has(Flag::Matrix) && subtarget.generation >= Generation::Gfx11;
}

bool isFormattedD16(const OpcodeInfo& opcode) {
  return opcode.has(Flag::Formatted) && opcode.has(Flag::D16);
}

unsigned wmmaDwords(const Subtarget& subtarget, OperandInfo operand, bool isAccumulator) {
  // gfx11 gives each accumulator element a dword, and repeats the factors in every 16 lanes.
  if (subtarget.generation == Generation::Gfx11)
    return isAccumulator ? 256 / subtarget.waveSize : operand.dwords * 2;
  return subtarget.isWave32() ? operand.dwords : std::max(1, operand.dwords / 2);
}

bool has64BitOperand(const OpcodeInfo& opcode) {
  auto isWide = [](OperandInfo operand) { return operand.dwords > 1 && operand.type != OperandType::Mask; };
  return isWide(opcode.results[0]) || std::ranges::any_of(opcode.sources, isWide);
}

bool hasVop3Form(const Subtarget& subtarget, const OpcodeInfo& opcode) {
  if (opcode.sources[1].kind == OperandKind::Literal || opcode.sources[2].kind == OperandKind::Literal)
    return false;
  return !opcode.has(Flag::NoVop3) && (!opcode.has(Flag::Dot) || subtarget.generation == Generation::Gfx9);
}

bool hasSdwaForm(const Subtarget& subtarget, const OpcodeInfo& opcode) {
  if (opcode.has(Flag::Accumulates) && !subtarget.has(Feature::SdwaMac))
    return false;
  return opcode.has(Flag::Sdwa) && subtarget.has(Feature::Sdwa);
}

bool hasDppForm(const Subtarget& subtarget, const OpcodeInfo& opcode) {
  if (has64BitOperand(opcode) && !subtarget.has(Feature::Dpp64Bit))
    return false;
  if (opcode.format == Format::Vopc && subtarget.generation < Generation::Gfx11)
    return false;
  return opcode.has(Flag::Dpp) && subtarget.has(Feature::Dpp);
}

/// The multiply-adds that one SIMD does in a pass.
unsigned productsPerPass(const Subtarget& subtarget, const MatrixShape& shape, const Modifiers& modifiers) {
  bool isFast = subtarget.has(Feature::FastMatrixUnit) && shape.blocks == 1;
  switch (shape.a) {
  case MatrixElement::F64:
    return subtarget.has(Feature::SlowF64Matrix) || shape.blocks > 1 ? 64 : 128;
  case MatrixElement::F32:
    return 128;
  case MatrixElement::Xf32:
    return 512;
  case MatrixElement::F16:
  case MatrixElement::Bf16:
    return isFast ? 1024 : 512;
  case MatrixElement::F8f6f4: // slower with a factor of eight bits
    return (modifiers.extra & 7) < 2 || (modifiers.extra >> 7 & 7) < 2 ? 4096 : 8192;
  default:
    return isFast ? 2048 : 512;
  }
}

} // namespace

std::string_view nameOf(Opcode opcode) {
  return namePool + opcodeNames[static_cast<unsigned>(opcode)];
}

std::optional<Opcode> findOpcode(std::string_view name) {
  std::span sorted(opcodesByName, opcodeCount);
  auto found = std::ranges::lower_bound(sorted, name, {}, nameOf);
  if (found == sorted.end() || nameOf(*found) != name)
    return std::nullopt;
  return *found;
}

std::string_view mnemonic(const Subtarget& subtarget, Opcode opcode) {
  return namePool + variantOf(subtarget, opcode).mnemonic;
}

Format formatOf(const Subtarget& subtarget, Opcode opcode) {
  return subtarget.disabledOpcodes[static_cast<size_t>(opcode)] ? Format::None : variantOf(subtarget, opcode).format;
}

bool hasOpcode(const Subtarget& subtarget, Opcode opcode) {
  return formatOf(subtarget, opcode) != Format::None;
}

bool hasEncoding(const Subtarget& subtarget, Opcode opcode, Encoding encoding) {
  const OpcodeInfo& details = info(opcode);
  Format format = formatOf(subtarget, opcode);
  bool isShort = format == Format::Vop1 || format == Format::Vop2 || format == Format::Vopc;
  bool pairs = subtarget.has(Feature::DualIssue) && subtarget.isWave32() && format != Format::None;
  constexpr unsigned firstYOnlyNumber = 16;
  switch (encoding) {
  case Encoding::Native:
    return format != Format::None;
  case Encoding::Vop3:
    return isShort && hasVop3Form(subtarget, details);
  case Encoding::Sdwa:
    return isShort && hasSdwaForm(subtarget, details);
  case Encoding::Dpp16:
    return isShort && hasDppForm(subtarget, details);
  case Encoding::Dpp8:
    return isShort && hasDppForm(subtarget, details) && subtarget.has(Feature::Dpp8);
  case Encoding::Vop3Dpp16:
  case Encoding::Vop3Dpp8:
    return format != Format::None && subtarget.has(Feature::Vop3Dpp) && hasDppForm(subtarget, details) &&
           (!isShort || hasVop3Form(subtarget, details));
  case Encoding::DualX:
    return pairs && details.dualNumber < firstYOnlyNumber;
  case Encoding::DualY:
    return pairs && details.dualNumber != OpcodeInfo::noDual;
  }
  return false;
}

unsigned resultDwords(const Subtarget& subtarget, Opcode opcode, unsigned slot) {
  const OpcodeInfo& details = info(opcode);
  OperandInfo result = details.results[slot];
  if (result.type == OperandType::Mask)
    return subtarget.laneMaskDwords();
  if (!result.isPresent())
    return 0;
  if (isWmma(subtarget, details))
    return wmmaDwords(subtarget, result, true);
  if (isFormattedD16(details) && subtarget.has(Feature::UnpackedD16))
    return details.accessBytes / 2;
  if (details.format == Format::Global && details.has(Flag::CrossLane) && !subtarget.isWave32())
    return result.dwords / 2; // a transposing load fetches one matrix for the whole wave
  return result.dwords;
}

unsigned sourceDwords(const Subtarget& subtarget, Opcode opcode, unsigned slot) {
  const OpcodeInfo& details = info(opcode);
  OperandInfo source = details.sources[slot];
  if (source.type == OperandType::Mask)
    return subtarget.laneMaskDwords();
  if (source.type == OperandType::Tuple && isWmma(subtarget, details))
    return wmmaDwords(subtarget, source, slot == 2);
  if (slot == slot::data && source.isPresent() && isFormattedD16(details) && subtarget.has(Feature::UnpackedD16))
    return details.accessBytes / 2;
  return source.dwords;
}

bool takesClamp(const Subtarget& subtarget, Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  if (!subtarget.has(Feature::IntegerClamp) && (!details.results[0].isFloat() || details.results[1].isPresent()))
    return false;
  return details.has(Flag::Clamp);
}

bool takesOmod(const Subtarget& subtarget, Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  if (subtarget.generation == Generation::Gfx9 && details.has(Flag::OpSel) && details.format == Format::Vop3)
    return false;
  return details.has(Flag::Omod) && details.results[0].isFloat();
}

bool takesNeg(Opcode opcode, unsigned source) {
  const OpcodeInfo& details = info(opcode);
  if (!details.has(Flag::Modifiers) || source >= std::min<unsigned>(details.sourceCount, 3))
    return false;
  if (source == 2 && details.has(Flag::Accumulates))
    return false;
  if (details.sources[source].isFloat())
    return true;
  if (details.has(Flag::MixedSigns) || details.isSparseMatrix())
    return source < 2;
  if (details.has(Flag::Matrix))
    return true;
  return source < 2 && (details.sources[2].type == OperandType::Mask || opcode == Opcode::v_pk_mov_b32);
}

bool takesAbs(Opcode opcode, unsigned source) {
  const OpcodeInfo& details = info(opcode);
  bool hasCarryInField = details.results[1].isPresent();
  return !hasCarryInField && !details.has(Flag::MixedSigns) && takesNeg(opcode, source);
}

bool takesOpSel(const Subtarget& subtarget, Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  if (!details.has(Flag::OpSel) || subtarget.generation < Generation::Gfx9)
    return false;
  if (details.has(Flag::Matrix))
    return subtarget.generation == Generation::Gfx11;
  Format format = formatOf(subtarget, opcode);
  if (details.has(Flag::Dot) && format == Format::Vop3p)
    return subtarget.has(Feature::DotOpSel);
  // Without true16 syntax, llvm-mc has no spelling for the halves of these.
  if (subtarget.has(Feature::True16) && !subtarget.has(Feature::True16Syntax))
    if (format == Format::Vopc || format == Format::Vop2 ||
        (format == Format::Vop1 && details.results[0].dwords == 1) ||
        (format == Format::Vop3 && details.results[0].type == OperandType::I16 && !details.has(Flag::Clamp)))
      return false;
  return format == Format::Vop3 || format == Format::Vop3p || subtarget.has(Feature::True16);
}

unsigned constantBusLimit(const Subtarget& subtarget, Opcode opcode) {
  bool is64BitShift = info(opcode).has(Flag::Shift) && info(opcode).results[0].dwords == 2;
  return subtarget.has(Feature::Vop3Literal) && !is64BitShift ? 2 : 1;
}

bool permutesSecondSource(const Subtarget& subtarget, Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  return details.has(Flag::Exchanges) && (!details.has(Flag::Shift) || subtarget.has(Feature::ReversedShiftDppBug));
}

bool readsM0(const Subtarget& subtarget, Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  if (details.format == Format::Ds && details.accessBytes && subtarget.has(Feature::DsNeedsM0))
    return true;
  return details.has(Flag::ReadsM0);
}

bool zeroesHighHalf(const Subtarget& subtarget, Opcode opcode) {
  if (subtarget.generation != Generation::Gfx9)
    return subtarget.generation < Generation::Gfx9;
  // gfx9 kept gfx8's behaviour in the short encodings, but for the multiply-adds, and in the `legacy` opcodes.
  const OpcodeInfo& details = info(opcode);
  Format format = formatOf(subtarget, opcode);
  if (format == Format::Vop1 || format == Format::Vop2)
    return details.sourceCount < 3;
  return details.has(Flag::ZeroesHighHalf);
}

unsigned matrixPasses(const Subtarget& subtarget, Opcode opcode, const Modifiers& modifiers) {
  const OpcodeInfo& details = info(opcode);
  const MatrixShape& shape = details.matrix;
  if (isWmma(subtarget, details))
    return subtarget.generation == Generation::Gfx11 && shape.a != MatrixElement::I4 ? 8 : 4;
  unsigned rate = productsPerPass(subtarget, shape, modifiers);
  unsigned factorDwords = details.sources[0].dwords;
  if (shape.a == MatrixElement::Bf16 && factorDwords == 1)
    rate /= 2;
  if (details.isSparseMatrix())
    rate *= 2;
  if (factorDwords == 4) // gfx950's shapes are twice as deep in the same time
    rate *= 2;
  return std::max(2u, unsigned(shape.m * shape.n * shape.k * shape.blocks) / rate);
}

} // namespace swell::target
