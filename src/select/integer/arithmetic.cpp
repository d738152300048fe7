// Integer operations on up to one dword.

#include "select/integer/integers.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Op;

/// What the scalar unit, which has no 16-bit instructions, needs of the high halves.
enum class Extension : uint8_t { None, Zeros, Sign };

/// An operation that is one instruction for each type and unit.
struct Direct {
  Op op;
  Opcode scalar;
  Opcode vector;
  Opcode vector16 = invalid;
  Opcode packed = invalid;
  Extension extension = Extension::None;
  bool clamp = false;
};

constexpr Direct directOperations[] = {
    {Op::Add, s_add_i32, v_add_nc_u32, v_add_nc_u16, v_pk_add_u16},
    {Op::Sub, s_sub_i32, v_sub_nc_u32, v_sub_nc_u16, v_pk_sub_i16},
    {Op::Mul, s_mul_i32, v_mul_lo_u32, v_mul_lo_u16, v_pk_mul_lo_u16},
    {Op::Shl, s_lshl_b32, v_lshlrev_b32, v_lshlrev_b16, v_pk_lshlrev_b16},
    {Op::LShr, s_lshr_b32, v_lshrrev_b32, v_lshrrev_b16, v_pk_lshrrev_b16, Extension::Zeros},
    {Op::AShr, s_ashr_i32, v_ashrrev_i32, v_ashrrev_i16, v_pk_ashrrev_i16, Extension::Sign},
    {Op::SMin, s_min_i32, v_min_i32, v_min_i16, v_pk_min_i16, Extension::Sign},
    {Op::SMax, s_max_i32, v_max_i32, v_max_i16, v_pk_max_i16, Extension::Sign},
    {Op::UMin, s_min_u32, v_min_u32, v_min_u16, v_pk_min_u16, Extension::Zeros},
    {Op::UMax, s_max_u32, v_max_u32, v_max_u16, v_pk_max_u16, Extension::Zeros},
    {Op::UAddSat, invalid, v_add_nc_u32, v_add_nc_u16, v_pk_add_u16, Extension::None, true},
    {Op::USubSat, invalid, v_sub_nc_u32, v_sub_nc_u16, v_pk_sub_u16, Extension::None, true},
    {Op::SAddSat, invalid, v_add_nc_i32, v_add_nc_i16, v_pk_add_i16, Extension::None, true},
    {Op::SSubSat, invalid, v_sub_nc_i32, v_sub_nc_i16, v_pk_sub_i16, Extension::None, true},
    {Op::MulHiU, s_mul_hi_u32, v_mul_hi_u32},
    {Op::MulHiS, s_mul_hi_i32, v_mul_hi_i32},
    {Op::Mul24U, invalid, v_mul_u32_u24},
    {Op::Mul24S, invalid, v_mul_i32_i24},
    {Op::MulHi24U, invalid, v_mul_hi_u32_u24},
    {Op::MulHi24S, invalid, v_mul_hi_i32_i24},
    {Op::FunnelShr, invalid, v_alignbit_b32},
    {Op::BitExtractU, invalid, v_bfe_u32},
    {Op::BitExtractS, invalid, v_bfe_i32},
    {Op::BytePermute, invalid, v_perm_b32},
    {Op::PopCount, s_bcnt1_i32_b32, v_bcnt_u32_b32},
    {Op::FirstBitHigh, s_clz_i32_u32, v_clz_i32_u32},
    {Op::FirstBitLow, s_ctz_i32_b32, v_ctz_i32_b32},
    {Op::BitReverse, s_brev_b32, v_bfrev_b32},
    {Op::Abs, s_abs_i32, invalid},
};

const Direct* findDirect(Op op) {
  const Direct* row = std::ranges::find(directOperations, op, &Direct::op);
  return row == std::end(directOperations) ? nullptr : row;
}

/// Before gfx9, every vector sum has a carry.
Opcode withCarryIfNeeded(const Context& context, Opcode opcode) {
  if (context.has(v_add_nc_u32))
    return opcode;
  return opcode == v_add_nc_u32 ? v_add_co_u32 : opcode == v_sub_nc_u32 ? v_sub_co_u32 : opcode;
}

Source emitDirect(Context& context, const Direct& row, ir::Type type, llvm::SmallVector<Source, 3> sources) {
  const bool scalar = !type.isVector() && context.has(row.scalar) &&
                      std::ranges::all_of(sources, [&](const Source& source) { return context.isScalar(source); });
  if (scalar) {
    // A shift reads only the low bits of its amount.
    const unsigned extended = type.bits() == 32 || row.extension == Extension::None ? 0 : isShift(row.op) ? 1 : 2;
    for (unsigned i = 0; i < extended; ++i)
      sources[i] = emitBitField(context, sources[i], 0, 16, row.extension == Extension::Sign);
    return context.emit(row.scalar, sources);
  }
  if (row.op == Op::Abs) {
    const Source negated = context.emit(withCarryIfNeeded(context, v_sub_nc_u32), {Source::constant(0), sources[0]});
    return context.emit(v_max_i32, {negated, sources[0]});
  }
  if (isShift(row.op))
    std::swap(sources[0], sources[1]);
  if (row.op == Op::PopCount)
    sources.push_back(Source::constant(0));
  const Opcode opcode = type.isVector() ? row.packed : type.bits() == 16 ? row.vector16 : row.vector;
  Operation operation(withCarryIfNeeded(context, opcode), sources);
  operation.clamp = row.clamp;
  return context.emit(operation);
}

/// A right shift of a left shift, or an extraction, whose amounts are constants.
bool selectBitField(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const Op op = function.op(value);
  const ir::Value operand = function.operand(value, 0);
  const auto amount = function.constantBits(function.operand(value, 1));
  if (!amount)
    return false;
  if (op == Op::BitExtractU || op == Op::BitExtractS) {
    const unsigned width = function.constantBits(function.operand(value, 2)).value_or(0) & 31;
    if (width == 0 || *amount + width > 32)
      return false;
    context.define(value, emitBitField(context, context.source(operand), *amount, width, op == Op::BitExtractS));
    return true;
  }
  const unsigned bits = function.type(value).bits();
  if (*amount >= bits)
    return false;
  const auto left =
      function.op(operand) == Op::Shl ? function.constantBits(function.operand(operand, 1)) : std::nullopt;
  if (left && *left <= *amount && context.isFoldable(operand)) {
    context.define(value,
                   emitBitField(context, context.source(operand, 0), *amount - *left, bits - *amount, op == Op::AShr));
    return true;
  }
  if (bits == 32 || !context.suitsScalarUnit(value))
    return false;
  context.define(value, emitBitField(context, context.source(operand), *amount, bits - *amount, op == Op::AShr));
  return true;
}

/// Whether a 24-bit product is also the plain one, which the scalar unit can compute.
bool isPlainProduct(Context& context, ir::Value value) {
  return std::ranges::all_of(context.function.operands(value), [&](ir::Value operand) {
    const ir::KnownBits known = context.knownBits(operand);
    return (context.function.op(value) == Op::Mul24U ? known.unsignedWidth() : known.signedWidth()) <= 24;
  });
}

} // namespace

bool isSum(const ir::Function& function, ir::Value value) {
  const ir::Instruction& instruction = function[value];
  return instruction.op == Op::Add || instruction.op == Op::PtrAdd ||
         (instruction.op == Op::Or && instruction.has(ir::flag::Disjoint));
}

Source shiftAmount(Context& context, ir::Value shift) {
  const ir::Function& function = context.function;
  const ir::Value amount = function.operand(shift, 1);
  const uint64_t read = function.type(shift).bits() - 1;
  const bool onlyWraps = function.op(amount) == Op::And && function[amount].block == context.block() &&
                         !(read & ~context.knownBits(function.operand(amount, 1)).ones &
                           context.knownBits(function.operand(amount, 0)).maybeOnes());
  return onlyWraps ? context.source(amount, 0) : context.source(amount);
}

Source emitShift(Context& context, Op op, const Source& value, unsigned amount) {
  if (amount == 0 || value.isUndefined())
    return value;
  if (value.isConstant()) {
    return Source::constant(op == Op::Shl    ? value.bits << amount
                            : op == Op::LShr ? value.bits >> amount
                                             : uint32_t(int32_t(value.bits) >> amount));
  }
  return emitDirect(context, *findDirect(op), ir::i32, {value, Source::constant(amount)});
}

Source emitBitField(Context& context, const Source& value, unsigned offset, unsigned width, bool isSigned) {
  const auto mask = uint32_t(ir::lowBitMask(width));
  if (value.isConstant())
    return Source::constant(isSigned ? ir::signExtend(value.bits >> offset, width) : value.bits >> offset & mask);
  if (offset + width == 32)
    return emitShift(context, isSigned ? Op::AShr : Op::LShr, value, offset);
  if (offset == 0 && !isSigned)
    return emitBitwise(context, Op::And, value, Source::constant(mask));
  if (!context.isScalar(value))
    return context.emit(isSigned ? v_bfe_i32 : v_bfe_u32, {value, Source::constant(offset), Source::constant(width)});
  if (offset == 0 && (width == 8 || width == 16))
    return context.emit(width == 8 ? s_sext_i32_i8 : s_sext_i32_i16, {value});
  return context.emit(isSigned ? s_bfe_i32 : s_bfe_u32, {value, Source::constant(width << 16 | offset)});
}

void selectArithmetic(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Type type = function.type(value);
  if (type == ir::i64)
    return selectWideArithmetic(context, value);

  Op op = function.op(value) == Op::PtrAdd ? Op::Add : function.op(value);
  const bool extracts = op == Op::LShr || op == Op::AShr || op == Op::BitExtractU || op == Op::BitExtractS;
  if (extracts && !type.isVector() && selectBitField(context, value))
    return;
  if ((op == Op::Mul24U || op == Op::Mul24S) && context.suitsScalarUnit(value) && isPlainProduct(context, value))
    op = Op::Mul;
  if (op == Op::Shl && type == ir::i32 && function.isConstant(function.operand(value, 1), 16)) {
    if (Source half = halfSource(context, function.operand(value, 0)); std::exchange(half.high, false))
      return context.define(value, emitBitwise(context, Op::And, half, Source::constant(0xffff0000)));
  }
  if (fuseWithOperand(context, value, op))
    return;

  const Direct* row = findDirect(op);
  if (!row || (type != ir::i32 && ((type != ir::i16 && type != ir::v2i16) || row->packed == invalid)))
    context.unsupported(value);
  llvm::SmallVector<Source, 3> sources;
  for (ir::Value operand : function.operands(value))
    sources.push_back(type.isVector() ? packedSource(context, operand) : context.source(operand));
  if (isShift(op) && type == ir::i32)
    sources[1] = shiftAmount(context, value);
  context.define(value, emitDirect(context, *row, type, sources));
}

} // namespace swell::select
