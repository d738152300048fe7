// Changes of width, and the elements of vectors.

#include "select/integer/integers.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Op;

/// The low dword of a wide operation can be cheaper than the whole.
std::optional<Source> emitLowDword(Context& context, ir::Value wide) {
  const ir::Function& function = context.function;
  const Op op = function.op(wide);
  if ((op != Op::LShr && op != Op::AShr) || context.isScalar(context.source(wide)) || !context.isFoldable(wide))
    return std::nullopt;
  const Source value = context.source(wide, 0);
  const Source amount = context.source(wide, 1);
  if (context.knownBits(function.operand(wide, 1)).maybeOnes() >= 32 || context.part(value, 1).isConstant(0))
    return std::nullopt;
  return context.emit(v_alignbit_b32, {context.part(value, 1), context.part(value, 0), context.part(amount, 0)});
}

Source emitScalarPair(Context& context, Source low, Source high) {
  const Opcode pack = low.high ? (high.high ? s_pack_hh_b32_b16 : s_pack_hl_b32_b16)
                               : (high.high ? s_pack_lh_b32_b16 : s_pack_ll_b32_b16);
  const bool lowIsHigh = std::exchange(low.high, false);
  const bool highIsHigh = std::exchange(high.high, false);
  if (context.has(pack))
    return context.emit(pack, {low, high});
  low = emitBitField(context, low, lowIsHigh ? 16 : 0, 16, false);
  if (context.has(s_pack_ll_b32_b16))
    return context.emit(highIsHigh ? s_pack_lh_b32_b16 : s_pack_ll_b32_b16, {low, high});
  high = highIsHigh ? emitBitwise(context, Op::And, high, Source::constant(0xffff0000))
                    : emitShift(context, Op::Shl, high, 16);
  return emitBitwise(context, Op::Or, low, high);
}

/// Two halves in one register.
Source emitPair(Context& context, Source low, Source high) {
  const auto whole = [](Source half) {
    half.high = false;
    return half;
  };
  if (high.isUndefined() || high.isConstant(0))
    return low.high || high.isConstant(0) ? emitBitField(context, whole(low), low.high ? 16 : 0, 16, false) : low;
  if (low.isUndefined() || low.isConstant(0)) {
    if (!high.high)
      return emitShift(context, Op::Shl, high, 16);
    return low.isUndefined() ? whole(high) : emitBitwise(context, Op::And, whole(high), Source::constant(0xffff0000));
  }
  if (low.sameBitsAs(high) && !low.high && high.high)
    return low;
  if (context.isScalar(low) && context.isScalar(high))
    return emitScalarPair(context, low, high);
  const Source sixteen = Source::constant(16);
  if (low.high && !high.high)
    return context.emit(v_alignbit_b32, {high, whole(low), sixteen});
  if (!low.high && !high.high && context.has(v_lshl_or_b32) && hasZeroHighHalf(context, low))
    return context.emit(v_lshl_or_b32, {high, sixteen, low});
  if (!context.has(v_perm_b32))
    return emitScalarPair(context, low, high);
  const uint32_t selectors = (high.high ? 0x0706 : 0x0504) << 16 | (low.high ? 0x0302 : 0x0100);
  return context.emit(v_perm_b32, {whole(high), whole(low), Source::constant(selectors)});
}

} // namespace

bool hasZeroHighHalf(const Context& context, const Source& source) {
  if (source.isConstant())
    return source.bits <= 0xffff;
  const mir::Instruction* maker = context.definition(source.operand);
  if (!maker || !maker->isReal() || maker->encoding != target::Encoding::Native)
    return false;
  const target::OpcodeInfo& info = target::info(maker->opcode);
  using target::Flag;
  if (info.has(Flag::Load))
    return info.accessBytes <= 2 && !info.has(Flag::SignExtends) && !info.has(Flag::D16) && !info.has(Flag::Formatted);
  if (info.has(Flag::Valu) && info.results[0].is16Bit())
    return !info.has(Flag::ReadsResult) && maker->modifiers.opSel < 8 &&
           zeroesHighHalf(context.subtarget, maker->opcode);
  const auto constant = [&](unsigned index) {
    const Source operand = maker->source(index);
    return operand.isConstant() ? operand.bits : ~uint64_t(0);
  };
  switch (maker->opcode) {
  case v_and_b32:
  case s_and_b32:
    return std::min(constant(0), constant(1)) <= 0xffff;
  case v_lshrrev_b32:
    return constant(0) >= 16 && constant(0) < 32;
  case s_lshr_b32:
    return constant(1) >= 16 && constant(1) < 32;
  case v_bfe_u32:
    return constant(2) <= 16;
  case s_bfe_u32:
    return constant(1) >> 16 <= 16;
  default:
    return false;
  }
}

Source halfSource(const Context& context, ir::Value value) {
  Source source = context.source(value);
  const mir::Instruction* maker = context.definition(source.operand);
  if (!maker || (!maker->is(v_lshrrev_b32) && !maker->is(s_lshr_b32)) || maker->encoding != target::Encoding::Native)
    return source;
  const unsigned amount = maker->is(s_lshr_b32);
  if (!Source(maker->source(amount)).isConstant(16) || !maker->source(1 - amount).isValue())
    return source;
  source = maker->source(1 - amount);
  source.high = true;
  return source;
}

Source packedSource(const Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  if (function.op(value) != Op::BuildVector)
    return context.source(value);
  Source low = halfSource(context, function.operand(value, 0));
  const Source high = halfSource(context, function.operand(value, 1));
  if (!low.operand.isValue() || !low.sameBitsAs(high))
    return context.source(value);
  low.lowForHigh = !high.high;
  return low;
}

void selectResize(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const Op op = function.op(value);
  const ir::Value operand = function.operand(value, 0);
  const ir::Type from = function.type(operand);
  const ir::Type to = function.type(value);
  if (from.isVector() || to == ir::i1 || to.dwords() > 2)
    context.unsupported(value);
  if (op == Op::Trunc) {
    const std::optional<Source> cheaper = from == ir::i64 ? emitLowDword(context, operand) : std::nullopt;
    return context.define(value, cheaper ? *cheaper : context.part(context.source(operand), 0));
  }

  Source low = context.source(operand);
  if (from == ir::i1) {
    low = emitChoice(context, operand, Source::constant(op == Op::SExt ? -1 : 1), Source::constant(0));
  } else if (op == Op::SExt && from.bits() == 16) {
    low = halfSource(context, operand);
    const unsigned offset = std::exchange(low.high, false) ? 16 : 0;
    low = emitBitField(context, low, offset, 16, true);
  } else if (op != Op::AnyExt) {
    low = emitBitField(context, low, 0, from.bits(), op == Op::SExt);
  }
  if (to.dwords() == 1)
    return context.define(value, low);
  const bool copiesSign = op == Op::SExt && !context.knownBits(operand).isNonNegative();
  context.define(value, context.join({low, copiesSign ? emitShift(context, Op::AShr, low, 31) : Source::constant(0)}));
}

void selectBuildVector(Context& context, ir::Value value) {
  const auto elements = context.function.operands(value);
  const unsigned bits = context.function.type(value).elementBits();
  if (bits % 32 != 0 && (bits != 16 || elements.size() % 2 != 0))
    context.unsupported(value);
  llvm::SmallVector<Source, 8> parts;
  for (size_t i = 0; i < elements.size(); i += bits == 16 ? 2 : 1) {
    parts.push_back(bits == 16
                        ? emitPair(context, halfSource(context, elements[i]), halfSource(context, elements[i + 1]))
                        : context.source(elements[i]));
  }
  context.define(value, context.join(parts));
}

void selectExtract(Context& context, ir::Value value) {
  const ir::Type type = context.function.type(value);
  if (type.bits() % 16 != 0)
    context.unsupported(value);
  const auto firstBit = unsigned(context.function[value].immediate * type.bits());
  const Source dwords = context.part(context.source(value, 0), firstBit / 32, type.dwords());
  context.define(value, emitShift(context, Op::LShr, dwords, firstBit % 32));
}

} // namespace swell::select
