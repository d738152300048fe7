// Which sources an instruction can read in place: constants, the constant bus and modifiers.

#include "select/operation.h"

#include "target/encoding/opcodes.h"
#include "target/isa/constants.h"
#include "target/isa/operand_rules.h"

#include <bit>

namespace swell::select {
namespace {

using target::Feature;
using target::Flag;
using target::Format;
using target::Opcode;
using target::OperandKind;
using target::OperandType;
using Move = Fit::Move;

OperandType elementOf(OperandType packed) {
  switch (packed) {
  case OperandType::V2I16:
    return OperandType::I16;
  case OperandType::V2F16:
    return OperandType::F16;
  case OperandType::V2BF16:
    return OperandType::BF16;
  case OperandType::V2I32:
    return OperandType::I32;
  default:
    return OperandType::F32;
  }
}

/// What an instruction computes with, once the modifiers of a constant source have acted.
uint64_t modifiedBits(const Source& source, const target::OperandInfo& slot) {
  if (slot.isPacked()) {
    const unsigned width = slot.dwords * 16;
    const uint64_t sign = uint64_t(1) << (width - 1);
    const auto lane = [&](bool high, bool negated) {
      return ((source.bits >> (high ? width : 0)) & (sign * 2 - 1)) ^ (negated ? sign : 0);
    };
    return lane(source.high, source.neg) | lane(!source.lowForHigh, source.negHigh) << width;
  }
  const bool half = slot.is16Bit() || source.widened;
  uint64_t bits = half ? uint16_t(source.bits >> (source.high ? 16 : 0)) : source.bits;
  const uint64_t sign = uint64_t(1) << (half ? 15 : slot.dwords == 2 ? 63 : 31);
  if (source.abs)
    bits &= ~sign;
  return source.neg ? bits ^ sign : bits;
}

class Planner {
public:
  Planner(const mir::Function& function, const Operation& operation)
      : function(function), subtarget(function.subtarget), operation(operation), opcode(operation.opcode),
        info(target::info(opcode)) {}

  Fit plan() {
    fit.possible = target::hasOpcode(subtarget, opcode) &&
                   (!operation.clamp || target::takesClamp(subtarget, opcode)) &&
                   (!operation.omod || target::takesOmod(subtarget, opcode));
    for (unsigned i = 0; i < operation.count; ++i) {
      Source& source = fit.sources[i] = operation.sources[i];
      if (source.isUndefined())
        source = Source::constant(0, source.dwords());
      if (source.isConstant())
        encodeConstant(i);
      else if (source.hasModifiers())
        checkModifiers(i);
      checkBank(i);
    }
    if (info.has(Flag::Valu))
      shareConstantBus();
    else
      shareLiteral();
    return fit;
  }

private:
  bool isVector(unsigned i) const {
    return fit.moves[i] == Move::ToVector ||
           (fit.moves[i] == Move::None && function.bankOf(fit.sources[i].operand) == mir::Bank::Vector);
  }
  bool isLiteral(unsigned i) const { return fit.moves[i] == Move::None && fit.sources[i].operand.isLiteral(); }
  bool isInline(unsigned i) const { return fit.moves[i] == Move::None && fit.sources[i].isConstant() && !isLiteral(i); }
  bool mustBeScalar(unsigned i) const { return !info.has(Flag::Valu) || info.sources[i].kind == OperandKind::Scalar; }

  void encodeConstant(unsigned i) {
    Source& source = fit.sources[i];
    const target::OperandInfo& slot = info.sources[i];
    const bool widened = source.widened;
    const unsigned dwords = slot.type == OperandType::Mask ? subtarget.laneMaskDwords() : slot.dwords;
    source = Source::constant(modifiedBits(source, slot), dwords);
    source.widened = widened;

    OperandType type = slot.type;
    if (type == OperandType::Mask)
      type = dwords == 1 ? OperandType::I32 : OperandType::I64;
    std::optional<target::Operand> encoded;
    if (slot.kind == OperandKind::Literal) {
      encoded = target::Operand{target::code::literal, 1, uint32_t(source.bits)};
    } else if (slot.isPacked() && info.format == Format::Vop3p && !info.has(Flag::Dot)) {
      const unsigned width = dwords * 16;
      const uint64_t high = source.bits >> width;
      if (source.bits == (high << width | high))
        encoded = target::inlineConstant(subtarget, elementOf(type), high);
      source.lowForHigh = encoded.has_value();
    }
    // Mixed-precision instructions disagree between generations on what an inline f16 is.
    if (!encoded && !widened && !(slot.type == OperandType::Mask && info.has(Flag::Valu)))
      encoded = target::constantOperand(subtarget, type, source.bits);
    if (!encoded || (encoded->code != target::code::literal && target::refusesInlineConstants(opcode, i))) {
      fit.moves[i] = Move::ToScalar;
      return;
    }
    encoded->dwords = uint8_t(dwords);
    source.operand = mir::Operand::constant(*encoded);
  }

  void checkModifiers(unsigned i) {
    const Source& source = fit.sources[i];
    if ((source.neg && !target::takesNeg(opcode, i)) ||
        ((source.abs || source.negHigh) && !target::takesAbs(opcode, i)))
      fit.looseSigns |= 1 << i;
    if (source.high && !info.sources[i].isPacked() && !info.has(Flag::Mix) && !target::takesOpSel(subtarget, opcode))
      fit.looseHalves |= 1 << i;
  }

  void checkBank(unsigned i) {
    const mir::Bank bank = function.bankOf(fit.sources[i].operand);
    const OperandKind kind = info.sources[i].kind;
    if (!fit.sources[i].isPresent() || kind == OperandKind::Literal)
      return;
    if (mustBeScalar(i)) {
      if (bank != mir::Bank::Scalar)
        fit.moves[i] = Move::ToScalar;
      return;
    }
    const bool vectorOnly = kind == OperandKind::Vector || (i == 2 && info.has(Flag::Accumulates)) ||
                            (kind == OperandKind::VectorOrInline && !isInline(i));
    if (bank == mir::Bank::Accumulator || (vectorOnly && bank != mir::Bank::Vector))
      fit.moves[i] = Move::ToVector;
  }

  /// An instruction has room for one literal word.
  bool claimLiteral(unsigned i) {
    const mir::Operand& operand = fit.sources[i].operand;
    if (literal.isPresent() && !literal.sameAs(operand))
      return false;
    literal = operand;
    return true;
  }

  void shareLiteral() {
    for (unsigned i = operation.count; i-- > 0;)
      if (isLiteral(i) && !claimLiteral(i))
        fit.moves[i] = Move::ToScalar;
  }

  /// Whether source `i` can be the literal of a 32-bit encoding.
  bool suitsShortEncoding(unsigned i) const {
    if (operation.clamp || operation.omod)
      return false;
    for (unsigned other = 0; other < operation.count; ++other)
      if (fit.sources[other].hasModifiers() || (other != i && !isVector(other)))
        return false;
    if (opcode == Opcode::v_mad_f32 || (opcode == Opcode::v_fma_f32 && hasOpcode(subtarget, Opcode::v_fmaak_f32)))
      return true;
    const Format format = target::formatOf(subtarget, opcode);
    if (format == Format::Vop1)
      return true;
    return format == Format::Vop2 && info.resultCount == 1 && (i == 0 || hasOpcode(subtarget, info.commuted));
  }

  /// Gives the bus first to what must be scalar, then to registers, then to constants.
  void shareConstantBus() {
    llvm::SmallVector<unsigned, 4> wanting;
    for (unsigned i = 0; i < operation.count; ++i)
      if (fit.sources[i].isPresent() && !isVector(i) && !isInline(i))
        wanting.push_back(i);
    if (wanting.empty())
      return;
    const auto rank = [&](unsigned i) {
      const bool fixed = mustBeScalar(i) || info.sources[i].kind == OperandKind::Literal;
      return (fixed ? 0 : fit.sources[i].isConstant() ? 8 : 4) + i;
    };
    std::ranges::sort(wanting, {}, rank);

    const unsigned limit = target::constantBusLimit(subtarget, opcode);
    llvm::SmallVector<unsigned, 4> onBus;
    for (unsigned i : wanting) {
      const bool repeated = std::ranges::any_of(onBus, [&](unsigned other) {
        return fit.sources[other].sameBitsAs(fit.sources[i]) && !((fit.looseSigns | fit.looseHalves) >> i & 1) &&
               !((fit.looseSigns | fit.looseHalves) >> other & 1);
      });
      if (!repeated && onBus.size() >= limit && !mustBeScalar(i)) {
        fit.moves[i] = Move::ToVector;
        continue;
      }
      if (!repeated)
        onBus.push_back(i);
      if (!isLiteral(i))
        continue;
      const bool encodable =
          info.sources[i].kind == OperandKind::Literal ||
          (!mustBeScalar(i) && !info.has(Flag::Mix) && (subtarget.has(Feature::Vop3Literal) || suitsShortEncoding(i)));
      if (!encodable || !claimLiteral(i))
        fit.moves[i] = Move::ToScalar;
    }
  }

  const mir::Function& function;
  const target::Subtarget& subtarget;
  const Operation& operation;
  const Opcode opcode;
  const target::OpcodeInfo& info;
  Fit fit;
  mir::Operand literal;
};

} // namespace

Source::Source(mir::Operand from) : operand(from) {
  if (!from.isConstant())
    return;
  const uint64_t value = from.isLiteral()
                             ? uint64_t(int64_t(int32_t(from.payload)))
                             : constantValue(from.dwords == 1 ? OperandType::I32 : OperandType::I64, from.physical());
  *this = constant(value, from.dwords);
}

Fit planFit(const mir::Function& function, const Operation& operation) {
  return Planner(function, operation).plan();
}

unsigned copiesToFit(const mir::Function& function, const Operation& operation) {
  constexpr unsigned impossible = 100;
  const Fit fit = planFit(function, operation);
  if (!fit.possible)
    return impossible;
  return fit.count(Move::ToScalar) + fit.count(Move::ToVector) + std::popcount(fit.looseSigns) +
         std::popcount(fit.looseHalves);
}

bool fits(const mir::Function& function, const Operation& operation) {
  return copiesToFit(function, operation) == 0;
}

} // namespace swell::select
