// Translates arithmetic, casts, address computations, and operations on vectors and aggregates, whether they are
// instructions or constant expressions.

#include "import/function_importer.h"

#include "support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

namespace swell::import {

using ir::Op;
using ir::Type;
using ir::Value;
namespace flag = ir::flag;

namespace {

/// The operation of an LLVM opcode that has one with the same operands.
std::optional<Op> directOperation(unsigned opcode) {
  using I = llvm::Instruction;
  switch (opcode) {
    // clang-format off
  case I::Add: return Op::Add;
  case I::Sub: return Op::Sub;
  case I::Mul: return Op::Mul;
  case I::UDiv: return Op::UDiv;
  case I::SDiv: return Op::SDiv;
  case I::URem: return Op::URem;
  case I::SRem: return Op::SRem;
  case I::And: return Op::And;
  case I::Or: return Op::Or;
  case I::Xor: return Op::Xor;
  case I::Shl: return Op::Shl;
  case I::LShr: return Op::LShr;
  case I::AShr: return Op::AShr;
  case I::FNeg: return Op::FNeg;
  case I::FAdd: return Op::FAdd;
  case I::FSub: return Op::FSub;
  case I::FMul: return Op::FMul;
  case I::FDiv: return Op::FDiv;
  case I::FRem: return Op::FRem;
  case I::Trunc: return Op::Trunc;
  case I::ZExt: return Op::ZExt;
  case I::SExt: return Op::SExt;
  case I::FPExt: return Op::FpExt;
  case I::FPTrunc: return Op::FpTrunc;
  case I::FPToSI: return Op::FpToSi;
  case I::FPToUI: return Op::FpToUi;
  case I::SIToFP: return Op::SiToFp;
  case I::UIToFP: return Op::UiToFp;
  case I::BitCast: return Op::Bitcast;
  case I::ICmp: return Op::ICmp;
  case I::FCmp: return Op::FCmp;
  default: return std::nullopt;
    // clang-format on
  }
}

ir::Flags when(bool condition, ir::Flags flags) {
  return condition ? flags : 0;
}

ir::Flags importFastMath(llvm::FastMathFlags flags) {
  return when(flags.noNaNs(), flag::NoNans) | when(flags.noInfs(), flag::NoInfinities) |
         when(flags.noSignedZeros(), flag::NoSignedZeros) | when(flags.allowReciprocal(), flag::AllowReciprocal) |
         when(flags.allowContract(), flag::AllowContract) | when(flags.approxFunc(), flag::ApproximateFunctions) |
         when(flags.allowReassoc(), flag::AllowReassociation);
}

ir::Flags importIntegerFlags(const llvm::User& user) {
  if (user.getRawSubclassOptionalData() == 0)
    return 0;
  if (const auto* wrapping = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(&user))
    return when(wrapping->hasNoUnsignedWrap(), flag::NoUnsignedWrap) |
           when(wrapping->hasNoSignedWrap(), flag::NoSignedWrap);
  if (const auto* truncation = llvm::dyn_cast<llvm::TruncInst>(&user))
    return when(truncation->hasNoUnsignedWrap(), flag::NoUnsignedWrap) |
           when(truncation->hasNoSignedWrap(), flag::NoSignedWrap);
  // Each of these has a single flag.
  return when(llvm::isa<llvm::PossiblyExactOperator>(user), flag::Exact) |
         when(llvm::isa<llvm::PossiblyDisjointInst>(user), flag::Disjoint) |
         when(llvm::isa<llvm::PossiblyNonNegInst>(user), flag::NonNegative);
}

/// The number of leaves ahead of the member that `indices` lead to.
unsigned firstLeafOf(llvm::Type* type, llvm::ArrayRef<unsigned> indices) {
  unsigned first = 0;
  for (unsigned index : indices) {
    if (type->isArrayTy()) {
      type = type->getArrayElementType();
      first += index * countLeaves(type);
      continue;
    }
    for (unsigned i = 0; i < index; ++i)
      first += countLeaves(type->getStructElementType(i));
    type = type->getStructElementType(index);
  }
  return first;
}

bool isBufferPointer(const llvm::Type* type) {
  return type->isPointerTy() && addressSpaceOf(type) >= ir::AddressSpace::BufferFatPointer;
}

} // namespace

void FunctionImporter::importInstruction(const llvm::Instruction& instruction) {
  using I = llvm::Instruction;
  using llvm::cast;
  switch (instruction.getOpcode()) {
  case I::PHI:
    return importPhi(cast<llvm::PHINode>(instruction));
  case I::Load:
    return importLoad(cast<llvm::LoadInst>(instruction));
  case I::Store:
    return importStore(cast<llvm::StoreInst>(instruction));
  case I::AtomicRMW:
    return importAtomic(cast<llvm::AtomicRMWInst>(instruction));
  case I::AtomicCmpXchg:
    return importCompareAndSwap(cast<llvm::AtomicCmpXchgInst>(instruction));
  case I::Fence:
    return importFence(cast<llvm::FenceInst>(instruction));
  case I::Alloca:
    return importAlloca(cast<llvm::AllocaInst>(instruction));
  case I::Call:
    return importCall(cast<llvm::CallBase>(instruction));
  case I::VAArg:
    return importVariadicArgument(cast<llvm::VAArgInst>(instruction));
  case I::Select:
  case I::Freeze:
  case I::ExtractValue:
  case I::InsertValue:
    return importAggregateOperation(instruction);
  default:
    if (instruction.isTerminator())
      return importTerminator(instruction);
    return define(instruction, {importOperator(instruction, instruction.getOpcode())});
  }
}

Value FunctionImporter::importOperator(const llvm::User& user, unsigned opcode) {
  using I = llvm::Instruction;
  if (auto op = directOperation(opcode))
    return importArithmetic(user, *op, user.getNumOperands());
  switch (opcode) {
  case I::GetElementPtr:
    return importAddress(llvm::cast<llvm::GEPOperator>(user));
  case I::PtrToInt:
  case I::PtrToAddr:
  case I::IntToPtr:
    return importPointerCast(user);
  case I::AddrSpaceCast:
    return importAddrSpaceCast(user.getOperand(0), user.getType(), 0);
  case I::ExtractElement: {
    Value vector = operand(user, 0);
    if (!builder.type(vector).isVector())
      return vector;
    return builder.emit(Op::ExtractDynamic, importType(user.getType()),
                        {vector, builder.resize(ir::i32, operand(user, 1))});
  }
  case I::InsertElement: {
    Type type = importType(user.getType());
    if (!type.isVector())
      return operand(user, 1);
    return builder.emit(Op::InsertDynamic, type,
                        {operand(user, 0), operand(user, 1), builder.resize(ir::i32, operand(user, 2))});
  }
  case I::ShuffleVector:
    if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&user))
      return importShuffle(user, shuffle->getShuffleMask());
    return importShuffle(user, llvm::cast<llvm::ConstantExpr>(user).getShuffleMask());
  default:
    fail("the instruction '", I::getOpcodeName(opcode), "' is not supported");
  }
}

ir::Instruction FunctionImporter::describeOperation(const llvm::User& user, Op op, Type type) const {
  ir::Instruction instruction(op, type);
  if (const auto* math = llvm::dyn_cast<llvm::FPMathOperator>(&user)) {
    instruction.flags = importFastMath(math->getFastMathFlags()) | floatFlags;
    instruction.accuracy = uint8_t(std::min(math->getFPAccuracy() * 10, 255.0f));
  } else {
    instruction.flags = importIntegerFlags(user);
  }
  if (op == Op::ICmp || op == Op::FCmp)
    if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&user))
      instruction.immediate = comparison->getPredicate();
  return instruction;
}

Value FunctionImporter::importArithmetic(const llvm::User& user, Op op, unsigned operandCount) {
  std::array<Value, 3> operands;
  for (unsigned i = 0; i < operandCount; ++i) {
    operands[i] = operand(user, i);
    if (op == Op::ICmp && isBufferPointer(user.getOperand(i)->getType()))
      operands[i] = builder.bitcast(Type::integer(builder.type(operands[i]).bits()), operands[i]);
  }
  return builder.emit(describeOperation(user, op, importType(user.getType())), {operands.data(), operandCount});
}

Value FunctionImporter::importPointerCast(const llvm::User& user) {
  Value value = operand(user, 0);
  Type to = importType(user.getType());
  if (isBufferPointer(user.getType()))
    return builder.bitcast(to, builder.resize(Type::integer(to.bits()), value));
  if (isBufferPointer(user.getOperand(0)->getType()))
    value = builder.bitcast(Type::integer(builder.type(value).bits()), value);
  return builder.resize(to, value);
}

Value FunctionImporter::importAddrSpaceCast(const llvm::Value* pointer, const llvm::Type* to, ir::Flags flags) {
  if (llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(pointer->stripInBoundsOffsets()))
    flags |= when(pointer->stripInBoundsOffsets()->getType() == pointer->getType(), flag::NonNull);
  Value value = valueOf(pointer);
  auto cast = [&](Value element) {
    return builder.addrSpaceCast(element, addressSpaceOf(pointer->getType()), addressSpaceOf(to), flags);
  };
  if (!to->isVectorTy())
    return cast(value);
  Values elements;
  for (unsigned i = 0; i < importType(to).lanes(); ++i)
    elements.push_back(cast(builder.extract(value, i)));
  return builder.buildVector(elements);
}

Value FunctionImporter::offsetPointer(Value pointer, const llvm::Type* type, Value offset, ir::Flags flags) {
  if (!isBufferPointer(type))
    return builder.ptrAdd(pointer, offset, flags);
  if (addressSpaceOf(type) == ir::AddressSpace::BufferResource)
    fail("'getelementptr' on a buffer resource is not supported");
  Value moved = builder.add(builder.extract(pointer, 0), offset, flags & flag::NoUnsignedWrap);
  return builder.emit(Op::InsertDynamic, builder.type(pointer), {pointer, moved, builder.int32(0)});
}

/// One addition for each variable index, and then one for all that is constant.
Value FunctionImporter::importAddress(const llvm::GEPOperator& address) {
  Type offsetType = isBufferPointer(address.getType()) ? ir::i32 : importType(address.getType());
  auto broadcast = [&](Value value) {
    bool isNarrow = offsetType.isVector() && !builder.type(value).isVector();
    return isNarrow ? builder.splat(offsetType.lanes(), value) : value;
  };
  ir::Flags wrapFlags = when(address.hasNoUnsignedWrap(), flag::NoUnsignedWrap) |
                        when(address.hasNoUnsignedSignedWrap(), flag::NoSignedWrap);
  ir::Flags flags = wrapFlags | when(address.isInBounds(), flag::InBounds);

  Value pointer = broadcast(operand(address, 0));
  uint64_t constantOffset = 0;
  for (auto step = llvm::gep_type_begin(address), end = llvm::gep_type_end(address); step != end; ++step) {
    if (llvm::StructType* structure = step.getStructTypeOrNull()) {
      uint64_t member = llvm::cast<llvm::Constant>(step.getOperand())->getUniqueInteger().getZExtValue();
      constantOffset += layout.getStructLayout(structure)->getElementOffset(unsigned(member));
      continue;
    }
    llvm::TypeSize size = step.getSequentialElementStride(layout);
    if (size.isScalable())
      fail("scalable vectors are not supported");
    uint64_t stride = size.getFixedValue();
    if (const auto* index = llvm::dyn_cast<llvm::ConstantInt>(step.getOperand())) {
      constantOffset += index->getValue().sextOrTrunc(64).getZExtValue() * stride;
      continue;
    }
    // Moving a constant past this index changes the intermediate addresses, about which only `nuw` still holds.
    if (constantOffset != 0)
      flags &= flag::NoUnsignedWrap;
    Value index = builder.resize(offsetType, broadcast(valueOf(step.getOperand())), Op::SExt);
    Value offset = std::has_single_bit(stride) ? builder.shl(index, std::countr_zero(stride), wrapFlags)
                                               : builder.mul(index, stride, wrapFlags);
    pointer = offsetPointer(pointer, address.getType(), offset, flags);
  }
  if (constantOffset == 0)
    return pointer;
  return offsetPointer(pointer, address.getType(), builder.constant(offsetType, constantOffset), flags);
}

Value FunctionImporter::importShuffle(const llvm::User& shuffle, llvm::ArrayRef<int> mask) {
  Value sources[] = {operand(shuffle, 0), operand(shuffle, 1)};
  unsigned lanes = builder.type(sources[0]).lanes();
  Type element = importType(shuffle.getType()).element();
  Values elements;
  for (int index : mask)
    elements.push_back(index < 0 ? builder.undef(element) : builder.extract(sources[index / lanes], index % lanes));
  return builder.buildVector(elements);
}

/// The operations that also apply to aggregates, leaf by leaf.
void FunctionImporter::importAggregateOperation(const llvm::Instruction& instruction) {
  if (const auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction)) {
    ir::Flags flags = describeOperation(instruction, Op::Select, ir::voidType).flags;
    Value condition = valueOf(select->getCondition());
    Values values = valuesOf(select->getTrueValue());
    Values others = valuesOf(select->getFalseValue());
    for (unsigned i = 0; i < values.size(); ++i)
      values[i] = builder.select(condition, values[i], others[i], flags);
    return define(instruction, values);
  }
  Values values = valuesOf(instruction.getOperand(0));
  llvm::Type* type = instruction.getOperand(0)->getType();
  if (const auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction))
    return define(instruction, std::span<const Value>(values).subspan(firstLeafOf(type, extract->getIndices()),
                                                                      countLeaves(instruction.getType())));
  if (const auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction)) {
    llvm::copy(valuesOf(insert->getInsertedValueOperand()), values.begin() + firstLeafOf(type, insert->getIndices()));
  } else {
    for (Value& value : values)
      value = builder.unary(Op::Freeze, value);
  }
  define(instruction, values);
}

} // namespace swell::import
