// Parses what follows an instruction's operands, and the symbolic forms of 16-bit immediates.

#include "target/syntax/parse_fields.h"

#include "target/isa/forms.h"
#include "target/syntax/graphics.h"
#include "target/syntax/syntax.h"

#include <algorithm>
#include <bit>

namespace swell::target {
namespace {

struct NamedNumber {
  std::string_view name;
  unsigned number;
  Generation first = Generation::Gfx7;
  Generation last = Generation::Gfx12;
};

using enum Generation;

constexpr NamedNumber hardwareRegisters[] = {
    {"HW_REG_MODE", 1},
    {"HW_REG_STATUS", 2},
    {"HW_REG_TRAPSTS", 3, Gfx7, Gfx11},
    {"HW_REG_HW_ID", 4, Gfx7, Gfx9},
    {"HW_REG_GPR_ALLOC", 5},
    {"HW_REG_LDS_ALLOC", 6},
    {"HW_REG_IB_STS", 7},
    {"HW_REG_SH_MEM_BASES", 15, Gfx9, Gfx11},
    {"HW_REG_XCC_ID", 20, Gfx9, Gfx9},
    {"HW_REG_FLAT_SCR_LO", 20, Gfx10, Gfx11},
    {"HW_REG_FLAT_SCR_HI", 21, Gfx10, Gfx11},
    {"HW_REG_HW_ID1", 23, Gfx10},
    {"HW_REG_HW_ID2", 24, Gfx10},
    {"HW_REG_HW_ID", 23, Gfx10, Gfx10},
    {"HW_REG_SHADER_CYCLES", 29, Gfx10, Gfx11},
    {"HW_REG_SHADER_CYCLES_LO", 29, Gfx12},
    {"HW_REG_SHADER_CYCLES_HI", 30, Gfx12},
    {"HW_REG_WAVE_MODE", 1, Gfx12},
    {"HW_REG_WAVE_STATUS", 2, Gfx12},
};

constexpr NamedNumber messages[] = {
    {"MSG_INTERRUPT", 1},
    {"MSG_DEALLOC_VGPRS", deallocateVgprsMessage, Gfx11},
    {"MSG_GET_DOORBELL", 10, Gfx9, Gfx10},
    {"MSG_RTN_GET_DOORBELL", 128, Gfx11},
    {"MSG_RTN_GET_DDID", 129, Gfx11},
    {"MSG_RTN_GET_TMA", 130, Gfx11},
    {"MSG_RTN_GET_REALTIME", 131, Gfx11},
};

/// The fields of `s_waitcnt_depctr`, as masks.
constexpr NamedNumber dependencyCounters[] = {
    {"depctr_sa_sdst", 0x1},   {"depctr_va_vcc", 0x2},    {"depctr_vm_vsrc", 0x1c},   {"depctr_hold_cnt", 0x80},
    {"depctr_va_ssrc", 0x100}, {"depctr_va_sdst", 0xe00}, {"depctr_va_vdst", 0xf000},
};

unsigned lookUp(const Subtarget& subtarget, std::span<const NamedNumber> table, Scanner& scanner) {
  std::string_view name = scanner.word();
  for (const NamedNumber& entry : table)
    if (entry.name == name && subtarget.generation >= entry.first && subtarget.generation <= entry.last)
      return entry.number;
  scanner.refuse("unknown name '", name, "'");
}

/// Calls `parseField` for each of `a(1) b(2)`, which may have `&`, `|` or `,` between them.
template <typename Parser>
void parseFields(Scanner& scanner, Parser parseField) {
  do {
    parseField();
    scanner.expect(")");
  } while (scanner.accept("&") || scanner.accept("|") || scanner.accept(",") || !scanner.atEnd());
}

uint16_t parseWaitCounts(const Subtarget& subtarget, Scanner& scanner) {
  WaitCounts limits = waitCountLimits(subtarget.generation);
  WaitCounts counts;
  parseFields(scanner, [&] {
    static constexpr std::string_view names[] = {"vmcnt", "expcnt", "lgkmcnt"};
    constexpr unsigned WaitCounts::* fields[] = {&WaitCounts::vm, &WaitCounts::exp, &WaitCounts::lgkm};
    auto field = fields[scanner.choice(names)];
    scanner.expect("(");
    counts.*field = scanner.integer(0, limits.*field);
  });
  return packWaitCounts(subtarget.generation, counts);
}

uint16_t parseDependencyCounts(const Subtarget& subtarget, Scanner& scanner) {
  unsigned bits = 0xff9f;
  parseFields(scanner, [&] {
    unsigned mask = lookUp(subtarget, dependencyCounters, scanner);
    scanner.expect("(");
    bits = (bits & ~mask) | scanner.integer(0, mask >> std::countr_zero(mask)) << std::countr_zero(mask);
  });
  return bits;
}

uint16_t parseDelay(Scanner& scanner) {
  unsigned bits = 0;
  parseFields(scanner, [&] {
    static constexpr std::string_view names[] = {"instid0", "instid1", "instskip"};
    unsigned field = scanner.choice(names);
    scanner.expect("(");
    bits |=
        field == 2 ? scanner.choice(syntax::delaySkips) << 4 : scanner.choice(syntax::delayDependencies) << field * 7;
  });
  return bits;
}

uint16_t parseHardwareField(const Subtarget& subtarget, Scanner& scanner) {
  HardwareField field{
      unsigned(scanner.atNumber() ? scanner.integer(0, 63) : lookUp(subtarget, hardwareRegisters, scanner))};
  if (scanner.accept(",")) {
    field.offset = scanner.integer(0, 31);
    scanner.expect(",");
    field.width = scanner.integer(1, 32);
  }
  scanner.expect(")");
  return field.pack();
}

/// `[a,b,…]` as packed bits, the first lowest.
unsigned parseList(Scanner& scanner, unsigned longest, unsigned bitsEach = 1) {
  scanner.expect("[");
  unsigned bits = 0;
  unsigned count = 0;
  do
    bits |= scanner.integer(0, (1 << bitsEach) - 1) << count++ * bitsEach;
  while (count < longest && scanner.accept(","));
  scanner.expect("]");
  return bits;
}

/// The pattern of `ds_swizzle_b32`: a quad permutation, or masks that are and-ed, or-ed and xor-ed with the lane.
uint16_t parseSwizzle(Scanner& scanner) {
  static constexpr std::string_view modes[] = {"QUAD_PERM", "BROADCAST", "SWAP", "REVERSE", "BITMASK_PERM"};
  auto masks = [](unsigned kept, unsigned set, unsigned flipped) { return kept | set << 5 | flipped << 10; };
  auto next = [&](unsigned minimum, unsigned maximum) {
    scanner.expect(",");
    return unsigned(scanner.integer(minimum, maximum));
  };
  std::string_view mode = modes[scanner.choice(modes)];
  unsigned bits = 0;
  if (mode == "QUAD_PERM") {
    bits = 0x8000;
    for (unsigned lane = 0; lane < 4; ++lane)
      bits |= next(0, 3) << lane * 2;
  } else if (mode == "BITMASK_PERM") {
    scanner.expect(",");
    scanner.expect("\"");
    std::string_view pattern = scanner.word();
    if (pattern.size() != 5 || pattern.find_first_not_of("01pi") != pattern.npos)
      scanner.refuse("malformed swizzle mask");
    for (char bit : pattern)
      bits = bits << 1 | masks(bit == 'p' || bit == 'i', bit == '1', bit == 'i');
    scanner.expect("\"");
  } else {
    unsigned size = mode == "SWAP" ? next(1, 16) : next(2, 32);
    if (!std::has_single_bit(size))
      scanner.refuse("a swizzle's group size must be a power of two");
    bits =
        mode == "BROADCAST" ? masks(32 - size, next(0, size - 1), 0) : masks(31, 0, mode == "SWAP" ? size : size - 1);
  }
  scanner.expect(")");
  return bits;
}

class ModifierParser {
public:
  ModifierParser(const Subtarget& subtarget, Instruction& instruction, Scanner& scanner)
      : subtarget(subtarget), instruction(instruction), modifiers(instruction.modifiers),
        details(info(instruction.opcode)), scanner(scanner), name(scanner.word()) {
    scanner.accept(":");
  }

  void run() {
    if (syntax::parseGraphicsControl(scanner, instruction, name))
      return;
    bool isKnown = isMemory(details.format)
                       ? takeAddressing() || takeCacheControl()
                       : details.has(Flag::Valu) && (takeArithmetic() || takeMatrix() || takeSdwa() || takeDpp());
    if (!isKnown)
      scanner.refuse("unexpected '", name.empty() ? scanner.remaining().substr(0, 1) : name, "'");
  }

private:
  const Subtarget& subtarget;
  Instruction& instruction;
  Modifiers& modifiers;
  const OpcodeInfo& details;
  Scanner& scanner;
  std::string_view name;

  bool takeAddressing() {
    bool isTwoAddress = details.has(Flag::TwoAddress);
    if (name == "offset" && !isTwoAddress)
      modifiers.immediate =
          scanner.acceptCall("swizzle") ? parseSwizzle(scanner) : scanner.integer(INT32_MIN, INT32_MAX);
    else if ((name == "offset0" || name == "offset1") && isTwoAddress)
      modifiers.immediate |= scanner.integer(0, 255) << (name == "offset1" ? 8 : 0);
    else if (name == "offen" && isBuffer(details.format))
      modifiers.offen = true;
    else if (name == "idxen" && isBuffer(details.format))
      modifiers.idxen = true;
    else if (name == "addr64" && isBuffer(details.format))
      modifiers.addr64 = true;
    else if (name == "tfe")
      modifiers.texelFail = true;
    else if (name == "gds")
      modifiers.gds = true;
    else if (name == "format" && details.format == Format::Mtbuf)
      modifiers.extra = scanner.integer(0, 127);
    else
      return name == "lds" && details.has(Flag::ToLds);
    return true;
  }

  bool takeCacheControl() {
    if (subtarget.generation != Gfx12) {
      static constexpr NamedNumber bits[] = {{"glc", cache::glc}, {"slc", cache::slc}, {"dlc", cache::dlc},
                                             {"scc", cache::scc}, {"sc0", cache::sc0}, {"sc1", cache::sc1},
                                             {"nt", cache::nt}};
      auto found = std::ranges::find(bits, name, &NamedNumber::name);
      modifiers.cachePolicy |= found == std::end(bits) ? 0 : found->number;
      return found != std::end(bits);
    }
    if (name == "scope") {
      modifiers.cachePolicy |= scanner.choice(syntax::scopes) << cache::scopeShift;
      return true;
    }
    std::string_view hint = name == "th" ? scanner.word() : "";
    for (uint8_t policy = 0; policy < 32 && !hint.empty(); ++policy) {
      if (syntax::temporalHintName(details, policy) == hint) {
        modifiers.cachePolicy |= policy & cache::temporalHintMask;
        return true;
      }
    }
    return false;
  }

  void takeOpSel() {
    unsigned listed = parseList(scanner, 4);
    for (uint8_t bit : opSelEntries(instruction.opcode)) {
      modifiers.opSel |= listed & 1 ? bit : 0;
      listed >>= bit != 0;
    }
    if (listed)
      scanner.refuse("op_sel has too many entries");
  }

  bool takeArithmetic() {
    bool isPacked = details.format == Format::Vop3p;
    if (name == "clamp")
      modifiers.clamp = true;
    else if (name == "mul" && scanner.peekWord() != "3")
      modifiers.omod = scanner.integer(1, 4) / 2;
    else if (name == "div")
      modifiers.omod = scanner.integer(1, 2) == 2 ? 3 : 0;
    else if (name == "op_sel")
      takeOpSel();
    else if (name == "op_sel_hi" && isPacked)
      modifiers.opSelHi = parseList(scanner, 3);
    else if (name == "neg_lo" && isPacked)
      modifiers.neg = parseList(scanner, 3);
    else if (name == "neg_hi" && isPacked)
      modifiers.abs = parseList(scanner, 3);
    else if (name == "byte_sel" && hasByteSelect(subtarget, instruction.opcode))
      modifiers.opSel = opSelOfByteSelect(instruction.opcode, scanner.integer(0, 3));
    else if (name == "bitop3" && hasTruthTable(instruction.opcode))
      modifiers.extra = scanner.integer(0, 255);
    else if ((name == "fi" || name == "bound_ctrl") && details.has(Flag::Swaps))
      modifiers.opSel |= scanner.integer(0, 1) << (name == "bound_ctrl");
    else
      return false;
    return true;
  }

  bool takeMatrix() {
    if (!isMfma(subtarget, details)) {
      if (name != "index_key" || !details.isSparseMatrix())
        return false;
      modifiers.extra = scanner.integer(0, 3);
    } else if (name == "cbsz") {
      modifiers.extra |= scanner.integer(0, 7);
    } else if (name == "abid") {
      modifiers.extra |= scanner.integer(0, 15) << 3;
    } else if (name == "blgp" || name == "neg") {
      modifiers.extra |= (name == "neg" ? parseList(scanner, 3) : scanner.integer(0, 7)) << 7;
    } else {
      return false;
    }
    return true;
  }

  bool takeSdwa() {
    if (name == "dst_sel")
      modifiers.sdwaResult = SdwaSelect(scanner.choice(syntax::sdwaSelects));
    else if (name == "dst_unused")
      modifiers.sdwaUnused = SdwaUnused(scanner.choice(syntax::sdwaUnusedModes));
    else if (name == "src0_sel")
      modifiers.sdwaSource0 = SdwaSelect(scanner.choice(syntax::sdwaSelects));
    else if (name == "src1_sel")
      modifiers.sdwaSource1 = SdwaSelect(scanner.choice(syntax::sdwaSelects));
    else
      return false;
    instruction.encoding = Encoding::Sdwa;
    return true;
  }

  bool takeDppControl() {
    int amount = scanner.atNumber() ? scanner.integer(0, 31) : -1;
    for (const syntax::DppControl& family : syntax::dppControls) {
      if (family.name == name && amount >= family.amount && amount < family.amount + family.count) {
        modifiers.immediate = family.first + amount - family.amount;
        instruction.encoding = Encoding::Dpp16;
        return true;
      }
    }
    return false;
  }

  bool takeDpp() {
    if (name == "quad_perm" || name == "dpp8") {
      instruction.encoding = name == "dpp8" ? Encoding::Dpp8 : Encoding::Dpp16;
      modifiers.immediate = name == "dpp8" ? parseList(scanner, 8, 3) : parseList(scanner, 4, 2);
    } else if (name == "row_mask") {
      modifiers.rowMask = scanner.integer(0, 15);
    } else if (name == "bank_mask") {
      modifiers.bankMask = scanner.integer(0, 15);
    } else if (name == "fi") {
      modifiers.fetchInactive = scanner.integer(0, 1);
    } else if (name == "bound_ctrl") {
      scanner.integer(0, 1); // both values set the bit: 0 is an older spelling
      modifiers.boundControl = true;
    } else {
      return takeDppControl();
    }
    return true;
  }
};

} // namespace

int32_t parseImmediate(const Subtarget& subtarget, Opcode opcode, Scanner& scanner) {
  if (isPrefetch(opcode))
    return scanner.integer(INT32_MIN, INT32_MAX);
  if (scanner.atNumber()) {
    int64_t value = scanner.integer(INT16_MIN, UINT16_MAX);
    return hasSignedImmediate(opcode) ? int16_t(value) : uint16_t(value);
  }
  if (scanner.acceptCall("hwreg"))
    return parseHardwareField(subtarget, scanner);
  if (scanner.acceptCall("sendmsg")) {
    unsigned message = scanner.atNumber() ? scanner.integer(0, 255) : lookUp(subtarget, messages, scanner);
    scanner.expect(")");
    return message;
  }
  if (opcode == Opcode::s_waitcnt)
    return parseWaitCounts(subtarget, scanner);
  if (opcode == Opcode::s_waitcnt_depctr)
    return parseDependencyCounts(subtarget, scanner);
  if (opcode == Opcode::s_delay_alu)
    return parseDelay(scanner);
  scanner.refuse("expected a number");
}

void parseModifier(const Subtarget& subtarget, Instruction& instruction, Scanner& scanner) {
  ModifierParser(subtarget, instruction, scanner).run();
}

} // namespace swell::target
