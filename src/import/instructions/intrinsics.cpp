// Translates LLVM's target-independent intrinsics. Each is one operation, is dropped, or is written out with ordinary
// operations.

#include "import/function_importer.h"

#include "ir/intrinsics.h"
#include "support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace swell::import {

using ir::Op;
using ir::Predicate;
using ir::Type;
using ir::Value;
namespace id = llvm::Intrinsic;

namespace {

/// An intrinsic that is an operation on its first `operands` arguments.
struct DirectIntrinsic {
  id::ID id;
  Op op;
  uint8_t operands;
  id::ID constrained = id::not_intrinsic;
};

constexpr DirectIntrinsic directIntrinsics[] = {
    {id::fmuladd, Op::FMulAdd, 3, id::experimental_constrained_fmuladd},
    {id::fma, Op::Fma, 3, id::experimental_constrained_fma},
    {id::fshl, Op::FunnelShl, 3},
    {id::fshr, Op::FunnelShr, 3},
    {id::smin, Op::SMin, 2},
    {id::smax, Op::SMax, 2},
    {id::umin, Op::UMin, 2},
    {id::umax, Op::UMax, 2},
    {id::abs, Op::Abs, 1},
    {id::uadd_sat, Op::UAddSat, 2},
    {id::usub_sat, Op::USubSat, 2},
    {id::sadd_sat, Op::SAddSat, 2},
    {id::ssub_sat, Op::SSubSat, 2},
    {id::ctpop, Op::PopCount, 1},
    {id::bitreverse, Op::BitReverse, 1},
    {id::bswap, Op::ByteSwap, 1},
    {id::fabs, Op::FAbs, 1},
    {id::copysign, Op::CopySign, 2},
    {id::arithmetic_fence, Op::Freeze, 1}, // no rule looks through either
    {id::canonicalize, Op::Canonicalize, 1},
    {id::minnum, Op::MinNum, 2, id::experimental_constrained_minnum},
    {id::maxnum, Op::MaxNum, 2, id::experimental_constrained_maxnum},
    {id::minimum, Op::Minimum, 2, id::experimental_constrained_minimum},
    {id::maximum, Op::Maximum, 2, id::experimental_constrained_maximum},
    {id::minimumnum, Op::MinimumNum, 2},
    {id::maximumnum, Op::MaximumNum, 2},
    {id::floor, Op::Floor, 1, id::experimental_constrained_floor},
    {id::ceil, Op::Ceil, 1, id::experimental_constrained_ceil},
    {id::trunc, Op::FTrunc, 1, id::experimental_constrained_trunc},
    {id::rint, Op::RoundEven, 1},
    {id::nearbyint, Op::RoundEven, 1},
    {id::roundeven, Op::RoundEven, 1, id::experimental_constrained_roundeven},
    {id::round, Op::Round, 1, id::experimental_constrained_round},
    {id::sqrt, Op::Sqrt, 1, id::experimental_constrained_sqrt},
    {id::exp, Op::Exp, 1},
    {id::exp2, Op::Exp2, 1},
    {id::exp10, Op::Exp10, 1},
    {id::log, Op::Log, 1},
    {id::log2, Op::Log2, 1},
    {id::log10, Op::Log10, 1},
    {id::sin, Op::Sin, 1},
    {id::cos, Op::Cos, 1},
    {id::pow, Op::Pow, 2},
    {id::powi, Op::PowI, 2},
    {id::ldexp, Op::Ldexp, 2, id::experimental_constrained_ldexp},
    {id::fptosi_sat, Op::FpToSiSat, 1},
    {id::fptoui_sat, Op::FpToUiSat, 1},
    {id::not_intrinsic, Op::FAdd, 2, id::experimental_constrained_fadd},
    {id::not_intrinsic, Op::FSub, 2, id::experimental_constrained_fsub},
    {id::not_intrinsic, Op::FMul, 2, id::experimental_constrained_fmul},
    {id::not_intrinsic, Op::FDiv, 2, id::experimental_constrained_fdiv},
    {id::not_intrinsic, Op::FRem, 2, id::experimental_constrained_frem},
    {id::not_intrinsic, Op::FpExt, 1, id::experimental_constrained_fpext},
    {id::not_intrinsic, Op::FpTrunc, 1, id::experimental_constrained_fptrunc},
    {id::not_intrinsic, Op::FpToSi, 1, id::experimental_constrained_fptosi},
    {id::not_intrinsic, Op::FpToUi, 1, id::experimental_constrained_fptoui},
    {id::not_intrinsic, Op::SiToFp, 1, id::experimental_constrained_sitofp},
    {id::not_intrinsic, Op::UiToFp, 1, id::experimental_constrained_uitofp},
    {id::not_intrinsic, Op::FCmp, 2, id::experimental_constrained_fcmp},
    {id::not_intrinsic, Op::FCmp, 2, id::experimental_constrained_fcmps},
    {id::amdgcn_perm, Op::BytePermute, 3},
    {id::amdgcn_mulhi_u24, Op::MulHi24U, 2},
    {id::amdgcn_mulhi_i24, Op::MulHi24S, 2},
};

/// These only inform an optimiser, or have no effect on this target.
constexpr id::ID ignoredIntrinsics[] = {
    id::assume,
    id::experimental_noalias_scope_decl,
    id::invariant_end,
    id::donothing,
    id::sideeffect,
    id::var_annotation,
    id::dbg_declare,
    id::dbg_value,
    id::dbg_label,
    id::dbg_assign,
    id::prefetch,
    id::fake_use,
    id::pseudoprobe,
    id::vaend,
    id::amdgcn_unreachable,
};

/// These return their first argument.
constexpr id::ID transparentIntrinsics[] = {
    id::expect,         id::expect_with_probability, id::annotation,
    id::ptr_annotation, id::launder_invariant_group, id::strip_invariant_group,
};

uint64_t immediateArgument(const llvm::CallBase& call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

Value saturatingShift(ir::Builder& builder, Value value, Value amount, bool isSigned) {
  Type type = builder.type(value);
  Value shifted = builder.shl(value, amount);
  Value limit = builder.constant(type, ~uint64_t(0));
  if (isSigned)
    limit = builder.bitXor(builder.ashr(value, type.elementBits() - 1), builder.lshr(limit, 1));
  Value restored = builder.binary(isSigned ? Op::AShr : Op::LShr, shifted, amount);
  return builder.select(builder.icmp(Predicate::Eq, restored, value), shifted, limit);
}

Value multiplyFixed(ir::Builder& builder, Value a, Value b, uint64_t scale, bool isSigned, bool saturates) {
  Type type = builder.type(a);
  unsigned bits = type.elementBits();
  Type wide = type.withElement(Type::integer(bits * 2));
  Op extension = isSigned ? Op::SExt : Op::ZExt;
  Value left = builder.cast(extension, wide, a);
  Value product = builder.mul(left, builder.cast(extension, wide, b));
  product = builder.binary(isSigned ? Op::AShr : Op::LShr, product, scale);
  if (saturates) {
    Value largest = builder.lshr(builder.constant(wide, ~uint64_t(0)), bits + isSigned);
    product = builder.binary(isSigned ? Op::SMin : Op::UMin, product, largest);
    if (isSigned)
      product = builder.binary(Op::SMax, product, builder.bitNot(largest));
  }
  return builder.trunc(type, product);
}

Value threeWayCompare(ir::Builder& builder, Type type, Value a, Value b, bool isSigned) {
  Value greater = builder.zext(type, builder.icmp(isSigned ? Predicate::Sgt : Predicate::Ugt, a, b));
  Value isLess = builder.icmp(isSigned ? Predicate::Slt : Predicate::Ult, a, b);
  return builder.select(isLess, builder.constant(type, ~uint64_t(0)), greater);
}

} // namespace

void FunctionImporter::importIntrinsic(const llvm::CallBase& call) {
  id::ID which = call.getIntrinsicID();
  for (const DirectIntrinsic& row : directIntrinsics)
    if (row.id == which)
      return define(call, {importArithmetic(call, row.op, row.operands)});
  if (llvm::is_contained(ignoredIntrinsics, which))
    return;
  if (llvm::is_contained(transparentIntrinsics, which))
    return define(call, {operand(call, 0)});
  if (const auto* memory = llvm::dyn_cast<llvm::MemIntrinsic>(&call))
    return importMemoryIntrinsic(*memory);
  if (llvm::isa<llvm::WithOverflowInst>(call))
    return importOverflow(call);
  if (importVectorIntrinsic(call))
    return;

  auto pointerAt = [&](unsigned index) {
    return ir::MemoryAccess::plain(addressSpaceOf(call.getArgOperand(index)->getType()), 8, 4);
  };
  switch (which) {
  case id::lifetime_start:
  case id::lifetime_end:
    if (Value slot = operand(call, 0); function.op(slot) == Op::StackAddress)
      builder.intrinsic(which == id::lifetime_start ? ir::Intrinsic::lifetime_start : ir::Intrinsic::lifetime_end,
                        ir::voidType, {slot});
    return;
  case id::frexp: {
    Leaves leaves = leavesOf(call.getType(), layout);
    Value number = operand(call, 0);
    return define(call, {builder.emit(describeOperation(call, Op::FrexpMantissa, leaves[0].type), {number}),
                         builder.emit(describeOperation(call, Op::FrexpExponent, leaves[1].type), {number})});
  }
  case id::sincos: {
    Value angle = operand(call, 0);
    return define(call, {builder.emit(describeOperation(call, Op::Sin, builder.type(angle)), {angle}),
                         builder.emit(describeOperation(call, Op::Cos, builder.type(angle)), {angle})});
  }
  case id::modf: {
    // The fraction of an infinity is a zero.
    Value number = operand(call, 0);
    Type type = builder.type(number);
    Value whole = builder.unary(Op::FTrunc, number);
    Value isWhole = builder.fcmp(Predicate::Oeq, number, whole);
    Value fraction = builder.select(isWhole, builder.constant(type, 0), builder.binary(Op::FSub, number, whole));
    return define(call, {builder.binary(Op::CopySign, fraction, number), whole});
  }
  case id::ubsantrap:
    builder.intrinsic(ir::Intrinsic::trap, ir::voidType);
    return;
  case id::vastart:
    builder.store(operand(call, 0), variadicArguments, pointerAt(0));
    return;
  case id::vacopy:
    builder.store(operand(call, 0), builder.load(ir::i64, operand(call, 1), pointerAt(1)), pointerAt(0));
    return;
  case id::stackrestore:
    builder.emit(Op::StackRestore, ir::voidType, {operand(call, 0)});
    return;
  case id::experimental_convergence_anchor:
  case id::experimental_convergence_entry:
  case id::experimental_convergence_loop:
    return;
  default:
    if (Value value = expandIntrinsic(call))
      return define(call, {value});
    return importTargetIntrinsic(call);
  }
}

/// Builds the one result of an intrinsic that needs no more than ordinary operations, or returns none.
Value FunctionImporter::expandIntrinsic(const llvm::CallBase& call) {
  id::ID which = call.getIntrinsicID();
  if (call.getCalledFunction()->isTargetIntrinsic())
    return expandTargetIntrinsic(call);
  if (llvm::isa<llvm::ConstrainedFPIntrinsic>(call))
    return expandConstrained(call);
  if (call.getType()->isAggregateType())
    return {};

  Type type = importType(call.getType());
  switch (which) {
  case id::ctlz:
  case id::cttz:
    return builder.unary(which == id::ctlz ? Op::LeadingZeros : Op::TrailingZeros, operand(call, 0),
                         immediateArgument(call, 1) ? ir::flag::ZeroIsPoison : 0);
  case id::ushl_sat:
  case id::sshl_sat:
    return saturatingShift(builder, operand(call, 0), operand(call, 1), which == id::sshl_sat);
  case id::ucmp:
  case id::scmp:
    return threeWayCompare(builder, type, operand(call, 0), operand(call, 1), which == id::scmp);
  case id::is_fpclass:
    return builder.emit(Op::IsFpClass, type, {operand(call, 0)}, 0, immediateArgument(call, 1));
  case id::convert_from_fp16:
    return builder.cast(Op::FpExt, type, builder.bitcast(ir::f16, operand(call, 0)));
  case id::convert_to_fp16:
    return builder.bitcast(type, builder.cast(Op::FpTrunc, ir::f16, operand(call, 0)));
  case id::lround:
  case id::llround:
    return builder.cast(Op::FpToSi, type, builder.unary(Op::Round, operand(call, 0)));
  case id::lrint:
  case id::llrint:
    return builder.cast(Op::FpToSi, type, builder.unary(Op::RoundEven, operand(call, 0)));
  case id::fptrunc_round: {
    const llvm::Metadata* name = llvm::cast<llvm::MetadataAsValue>(call.getArgOperand(1))->getMetadata();
    llvm::RoundingMode mode = *llvm::convertStrToRoundingMode(llvm::cast<llvm::MDString>(name)->getString());
    return builder.emit(Op::FpTruncRound, type, {operand(call, 0)}, 0, uint64_t(mode));
  }
  case id::ptrmask:
    if (Value pointer = operand(call, 0), mask = operand(call, 1); builder.type(mask) == type)
      return builder.bitAnd(pointer, mask);
    return {};
  case id::objectsize:
    return builder.constant(type, immediateArgument(call, 1) ? 0 : ~uint64_t(0));
  case id::is_constant:
    return builder.boolean(llvm::isa<llvm::ConstantData>(call.getArgOperand(0)));
  case id::allow_runtime_check:
  case id::allow_ubsan_check:
    return builder.boolean(true);
  case id::smul_fix:
  case id::umul_fix:
  case id::smul_fix_sat:
  case id::umul_fix_sat:
    return multiplyFixed(builder, operand(call, 0), operand(call, 1), immediateArgument(call, 2),
                         which == id::smul_fix || which == id::smul_fix_sat,
                         which == id::smul_fix_sat || which == id::umul_fix_sat);
  case id::invariant_start:
    return builder.undef(type);
  case id::frameaddress:
    return builder.constant(type, 0);
  case id::stacksave:
    return type == ir::i32 ? builder.emit(Op::StackSave, type, {}) : Value();
  default:
    return {};
  }
}

Value FunctionImporter::expandConstrained(const llvm::CallBase& call) {
  const auto* row =
      llvm::find_if(directIntrinsics, [&](auto& row) { return row.constrained == call.getIntrinsicID(); });
  if (row == std::end(directIntrinsics))
    return {};
  ir::Instruction instruction = describeOperation(call, row->op, importType(call.getType()));
  instruction.flags = (instruction.flags | ir::flag::Strict) & ~ir::flag::AllowContract;
  if (const auto* comparison = llvm::dyn_cast<llvm::ConstrainedFPCmpIntrinsic>(&call))
    instruction.immediate = comparison->getPredicate();
  Values operands;
  for (unsigned i = 0; i < row->operands; ++i)
    operands.push_back(operand(call, i));
  return builder.emit(instruction, operands);
}

void FunctionImporter::importOverflow(const llvm::CallBase& call) {
  const auto& operation = llvm::cast<llvm::WithOverflowInst>(call);
  Value a = operand(call, 0);
  Value b = operand(call, 1);
  bool isSigned = operation.isSigned();
  if (operation.getBinaryOp() == llvm::Instruction::Mul) {
    Value product = builder.mul(a, b);
    Value high = builder.binary(isSigned ? Op::MulHiS : Op::MulHiU, a, b);
    Type type = builder.type(a);
    Value expected = isSigned ? builder.ashr(product, type.elementBits() - 1) : builder.constant(type, 0);
    return define(call, {product, builder.icmp(Predicate::Ne, high, expected)});
  }
  bool adds = operation.getBinaryOp() == llvm::Instruction::Add;
  Value result = builder.binary(adds ? Op::Add : Op::Sub, a, b);
  if (!isSigned)
    return define(call, {result, adds ? builder.icmp(Predicate::Ult, result, a) : builder.icmp(Predicate::Ult, a, b)});
  // Without overflow, the result is below `a` exactly when a negative number is added or a positive one taken away.
  Value shouldFall = builder.icmp(adds ? Predicate::Slt : Predicate::Sgt, b, 0);
  define(call, {result, builder.bitXor(shouldFall, builder.icmp(Predicate::Slt, result, a))});
}

} // namespace swell::import
