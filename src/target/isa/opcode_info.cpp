#include "target/isa/opcode_info.h"

#include "target/encoding/table.h"

#include <algorithm>
#include <charconv>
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

bool hasVop3Form(const Subtarget& subtarget, Opcode opcode) {
  using enum Opcode;
  const OpcodeInfo& details = info(opcode);
  if (details.sources[1].kind == OperandKind::Literal || details.sources[2].kind == OperandKind::Literal)
    return false;
  switch (opcode) {
  case v_readfirstlane_b32:
  case v_readlane_b32:
  case v_writelane_b32:
  case v_swap_b16:
  case v_swap_b32:
  case v_permlane64_b32:
  case v_accvgpr_mov_b32:
  case v_pk_fmac_f16:
    return false;
  default:
    return !details.has(Flag::Dot) || subtarget.generation == Generation::Gfx9;
  }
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

/// The M, N and K in a matrix opcode's name, and the number of blocks.
struct MatrixShape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
  unsigned blocks = 1;
};

MatrixShape matrixShape(std::string_view name) {
  MatrixShape shape;
  const char* end = name.data() + name.size();
  const char* next = name.data() + name.rfind('_', name.find('x'));
  for (unsigned* size : {&shape.m, &shape.n, &shape.k, &shape.blocks})
    next = std::from_chars(next + 1, end, *size).ptr;
  return shape;
}

/// The multiply-adds that one SIMD does in a pass, for the element type that ends `name`.
unsigned productsPerPass(const Subtarget& subtarget, std::string_view name, const Modifiers& modifiers) {
  bool isGfx942 = subtarget.has(Feature::Gfx942Hazards);
  if (name.ends_with("f8f6f4")) {
    bool hasEightBitFactor = (modifiers.extra & 7) < 2 || (modifiers.extra >> 7 & 7) < 2;
    return hasEightBitFactor ? 4096 : 8192;
  }
  if (name.ends_with("f64"))
    return subtarget.has(Feature::Gfx950Hazards) ? 64 : name.ends_with("4b_f64") ? 64 : 128;
  if (name.ends_with("xf32"))
    return 512;
  if (name.ends_with("f32"))
    return 128;
  if (!isGfx942 || name.find("b_") != name.npos)
    return 512;
  return name.ends_with('8') ? 2048 : 1024;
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
  return variantOf(subtarget, opcode).format;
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
    return isShort && hasVop3Form(subtarget, opcode);
  case Encoding::Sdwa:
    return isShort && hasSdwaForm(subtarget, details);
  case Encoding::Dpp16:
    return isShort && hasDppForm(subtarget, details);
  case Encoding::Dpp8:
    return isShort && hasDppForm(subtarget, details) && subtarget.has(Feature::Dpp8);
  case Encoding::Vop3Dpp16:
  case Encoding::Vop3Dpp8:
    return format != Format::None && subtarget.has(Feature::Vop3Dpp) && hasDppForm(subtarget, details) &&
           (!isShort || hasVop3Form(subtarget, opcode));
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
  // On integer factors, the bit says that they are signed.
  if (details.has(Flag::Matrix)) {
    std::string_view name = nameOf(opcode);
    if (source == 2)
      return !details.has(Flag::ReadsResult) && name.find("_iu") == name.npos;
    return !name.ends_with("fp8") && !name.ends_with("bf8");
  }
  if (details.has(Flag::Dot))
    return source < 2 && !details.results[0].isFloat();
  return source < 2 && (details.sources[2].type == OperandType::Mask || opcode == Opcode::v_pk_mov_b32);
}

bool takesAbs(Opcode opcode, unsigned source) {
  const OpcodeInfo& details = info(opcode);
  if (details.results[1].isPresent()) // the carry takes the field's place
    return false;
  if ((details.has(Flag::Dot) || details.has(Flag::Matrix)) && nameOf(opcode).find("_iu") != std::string_view::npos)
    return false;
  return takesNeg(opcode, source);
}

bool takesOpSel(const Subtarget& subtarget, Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  if (!details.has(Flag::OpSel) || subtarget.generation < Generation::Gfx9)
    return false;
  if (details.has(Flag::Matrix))
    return subtarget.generation == Generation::Gfx11;
  Format format = formatOf(subtarget, opcode);
  if (details.has(Flag::Dot) && format == Format::Vop3p)
    return subtarget.generation < Generation::Gfx11 && !subtarget.has(Feature::Gfx942Hazards);
  // Without true16 syntax, llvm-mc has no spelling for the halves of these.
  if (subtarget.has(Feature::True16) && !subtarget.has(Feature::True16Syntax))
    if (format == Format::Vopc || format == Format::Vop2 ||
        (format == Format::Vop1 && details.results[0].dwords == 1) ||
        (format == Format::Vop3 && details.results[0].type == OperandType::I16 && !details.has(Flag::Clamp)))
      return false;
  return format == Format::Vop3 || format == Format::Vop3p || subtarget.has(Feature::True16);
}

unsigned constantBusLimit(const Subtarget& subtarget, Opcode opcode) {
  bool is64BitShift =
      opcode == Opcode::v_lshlrev_b64 || opcode == Opcode::v_lshrrev_b64 || opcode == Opcode::v_ashrrev_i64;
  return subtarget.has(Feature::Vop3Literal) && !is64BitShift ? 2 : 1;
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
  return nameOf(opcode).find("legacy") != std::string_view::npos;
}

unsigned matrixPasses(const Subtarget& subtarget, Opcode opcode, const Modifiers& modifiers) {
  std::string_view name = nameOf(opcode);
  const OpcodeInfo& details = info(opcode);
  if (isWmma(subtarget, details))
    return subtarget.generation == Generation::Gfx11 && !name.ends_with("iu4") ? 8 : 4;
  MatrixShape shape = matrixShape(name);
  unsigned rate = productsPerPass(subtarget, name, modifiers);
  unsigned factorDwords = details.sources[0].dwords;
  if (name.ends_with("bf16") && factorDwords == 1)
    rate /= 2;
  if (details.has(Flag::ReadsResult)) // sparse
    rate *= 2;
  if (factorDwords == 4) // gfx950's shapes are twice as deep in the same time
    rate *= 2;
  return std::max(2u, shape.m * shape.n * shape.k * shape.blocks / rate);
}

} // namespace swell::target
