// An extraction of a byte or a half goes away if every instruction that reads it can select those bits itself.

#include "combine/combine.h"
#include "select/operation.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

namespace swell::combine {
namespace {

using namespace select;
using enum target::Opcode;
using mir::Instruction;
using mir::Operand;
using target::Encoding;
using target::Feature;
using target::Flag;

/// An aligned byte or half of a register.
struct Field {
  Operand whole;
  uint8_t offset = 0;
  uint8_t width = 0;
  bool isSigned = false;
  uint32_t foldableUses = 0;

  bool isHighHalf() const { return offset == 16 && width == 16; }
};

/// The field that `instruction` extracts; of width 0 if there is none.
Field extractedField(const Instruction& instruction) {
  if (!instruction.isReal() || instruction.encoding != Encoding::Native)
    return {};
  const auto constant = [&](unsigned index) {
    return instruction.source(index).isConstant() ? Source(instruction.source(index)).bits : ~uint64_t(0);
  };
  const auto field = [&](unsigned index, uint64_t offset, uint64_t width, bool isSigned) {
    const bool valid = (width == 8 || width == 16) && offset < 32 && offset % width == 0;
    const Operand& whole = instruction.source(index);
    return valid && whole.isValue() ? Field{whole, uint8_t(offset), uint8_t(width), isSigned} : Field();
  };
  switch (instruction.opcode) {
  case v_lshrrev_b32:
  case v_ashrrev_i32:
    return field(1, constant(0), 32 - constant(0), instruction.opcode == v_ashrrev_i32);
  case s_lshr_b32:
    return field(0, constant(1), 32 - constant(1), false);
  case v_and_b32:
    return field(1, 0, constant(0) == 0xff ? 8 : constant(0) == 0xffff ? 16 : 0, false);
  case v_bfe_u32:
  case v_bfe_i32:
    return field(0, constant(1), constant(2), instruction.opcode == v_bfe_i32);
  default:
    return {};
  }
}

class SubdwordFolder {
public:
  SubdwordFolder(mir::Function& function, const ValueFacts& facts)
      : function(function), subtarget(function.subtarget), facts(facts), fieldOf(function.values.size()), fields(1) {}

  bool run() {
    for (const mir::Block& block : function.blocks) {
      for (Instruction* instruction : block.instructions) {
        if (instruction->isReal() && target::info(instruction->opcode).has(Flag::Valu))
          noteUses(*instruction);
        if (const Field field = extractedField(*instruction); field.width) {
          fieldOf[instruction->result().value()] = uint32_t(fields.size());
          fields.push_back(field);
        }
      }
    }
    bool changed = false;
    for (const Use& use : uses) {
      const mir::Value value = use.instruction->source(use.slot).value();
      const Field& field = fields[fieldOf[value]];
      if (field.foldableUses == facts.entries[value].uses) {
        fold(use, field);
        changed = true;
      }
    }
    return changed;
  }

private:
  enum class Means : uint8_t { None, OpSel, Sdwa };
  struct Use {
    Instruction* instruction;
    uint8_t slot;
    Means means;
  };

  void noteUses(Instruction& instruction) {
    const auto slots = uint8_t(std::min(instruction.sourceCount - instruction.implicitSources, 3u));
    for (uint8_t slot = 0; slot < slots; ++slot) {
      const Operand& source = instruction.source(slot);
      if (!source.isValue() || !fieldOf[source.value()] || source.isFixed() || instruction.encoding != Encoding::Native)
        continue;
      Field& field = fields[fieldOf[source.value()]];
      const bool sameBank = function.bankOf(field.whole) == function.bankOf(source);
      const Means means = !sameBank                             ? Means::None
                          : selectsHalves(instruction)          ? byOpSel(instruction, slot, field)
                          : suitsSdwa(instruction, slot, field) ? Means::Sdwa
                                                                : Means::None;
      if (means != Means::None) {
        ++field.foldableUses;
        uses.push_back({&instruction, slot, means});
      }
    }
  }

  bool selectsHalves(const Instruction& instruction) const {
    return target::info(instruction.opcode).format == target::Format::Vop3p ||
           takesOpSel(subtarget, instruction.opcode);
  }

  Means byOpSel(const Instruction& instruction, unsigned slot, const Field& field) const {
    const target::OpcodeInfo& info = target::info(instruction.opcode);
    const target::Modifiers& modifiers = instruction.modifiers;
    if (!field.isHighHalf() || (modifiers.opSel >> slot & 1) || info.has(Flag::Dot) || info.has(Flag::Matrix) ||
        (slot == 2 && info.has(Flag::Accumulates)) || instruction.is(v_cndmask_b16) || hasShortLiteral(instruction) ||
        !keepsBusCount(instruction, slot))
      return Means::None;
    const bool highLaneHigh = modifiers.opSelHi >> slot & 1;
    const bool readsLowHalf = info.has(Flag::Mix)                    ? highLaneHigh
                              : info.format == target::Format::Vop3p ? !highLaneHigh && info.sources[slot].dwords == 1
                                                                     : info.sources[slot].is16Bit();
    return readsLowHalf ? Means::OpSel : Means::None;
  }

  /// Whether the instruction has a literal that only its 32-bit encoding can hold.
  bool hasShortLiteral(const Instruction& instruction) const {
    return !subtarget.has(Feature::Vop3Literal) && std::ranges::any_of(instruction.sources(), &Operand::isLiteral);
  }

  /// A scalar that is read twice takes the constant bus once, so neither use may change alone.
  bool keepsBusCount(const Instruction& instruction, unsigned slot) const {
    const Operand& source = instruction.source(slot);
    return function.bankOf(source) == mir::Bank::Vector ||
           std::ranges::count_if(instruction.sources(), [&](const Operand& other) { return other.sameAs(source); }) ==
               1;
  }

  bool suitsSdwa(const Instruction& instruction, unsigned slot, const Field& field) const {
    const target::OpcodeInfo& info = target::info(instruction.opcode);
    const bool extended = subtarget.has(Feature::SdwaScalar);
    if (!hasEncoding(subtarget, instruction.opcode, Encoding::Sdwa) || instruction.sourceCount > 2 ||
        info.resultCount != 1 || instruction.modifiers.opSel || instruction.modifiers.omod ||
        (info.has(Flag::Compare) && (!extended || instruction.modifiers.clamp)))
      return false;
    const bool signMatters = field.isSigned && (field.width == 8 || !info.sources[slot].is16Bit());
    if (signMatters && (info.sources[slot].isFloat() || takesNeg(instruction.opcode, slot)))
      return false;
    return keepsBusCount(instruction, slot) && std::ranges::all_of(instruction.sources(), [&](const Operand& source) {
             return extended ? !source.isLiteral() : function.bankOf(source) == mir::Bank::Vector;
           });
  }

  static void fold(const Use& use, const Field& field) {
    Instruction& instruction = *use.instruction;
    const target::OpcodeInfo& info = target::info(instruction.opcode);
    target::Modifiers& modifiers = instruction.modifiers;
    instruction.source(use.slot) = field.whole;
    if (use.means == Means::OpSel) {
      modifiers.opSel |= 1 << use.slot;
      modifiers.opSelHi |= (info.format == target::Format::Vop3p) << use.slot;
      return;
    }
    instruction.encoding = Encoding::Sdwa;
    if (use.slot == 0)
      modifiers.sdwaSource0 = target::sdwaSelect(field.offset, field.width);
    else
      modifiers.sdwaSource1 = target::sdwaSelect(field.offset, field.width);
    if (field.isSigned && (field.width == 8 || !info.sources[use.slot].is16Bit()))
      modifiers.sdwaSignExtend |= 1 << use.slot;
  }

  mir::Function& function;
  const target::Subtarget& subtarget;
  const ValueFacts& facts;
  IndexMap<mir::Value, uint32_t> fieldOf; ///< an index into `fields`, whose entry 0 is unused
  std::vector<Field> fields;
  std::vector<Use> uses;
};

} // namespace

bool foldSubdwords(mir::Function& function, const ValueFacts& facts) {
  return SubdwordFolder(function, facts).run();
}

} // namespace swell::combine
