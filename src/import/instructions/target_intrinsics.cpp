// Translates the AMDGPU intrinsics. Most keep their operands, and become the `Intrinsic` of their row in
// "ir/intrinsics.def".

#include "import/function_importer.h"

#include "import/attributes.h"
#include "import/images.h"
#include "import/types.h"
#include "ir/intrinsics.h"
#include "ir/module.h"
#include "support/error.h"
#include "target/encoding/registers.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace swell::import {

using ir::Op;
using ir::Value;
namespace id = llvm::Intrinsic;

namespace {

target::OperandCode importRegisterName(const llvm::Metadata* node) {
  namespace code = target::code;
  static constexpr std::pair<std::string_view, target::OperandCode> registers[] = {
      {"m0", code::m0},
      {"exec", code::exec},
      {"exec_lo", code::exec},
      {"exec_hi", code::execHigh},
      {"flat_scratch", code::flatScratch},
      {"flat_scratch_lo", code::flatScratch},
      {"flat_scratch_hi", code::flatScratch + 1},
  };
  std::string name = stringOperand(llvm::dyn_cast<llvm::MDNode>(node), 0);
  for (auto [known, operand] : registers)
    if (known == name)
      return operand;
  fail("the register '", name, "' cannot be read or written by name");
}

/// Bit 31 of a buffer intrinsic's last argument.
constexpr uint64_t volatileBufferAccess = uint64_t(1) << 31;

/// A buffer load that also says whether it failed. It gives a tuple that is one dword longer than its data.
llvm::SmallVector<Value, 2> loadWithStatus(ir::Builder& builder, ir::Instruction load, ir::Operands operands,
                                           const Leaves& results) {
  const ir::BufferAction action = info(load.intrinsic()).buffer.action;
  const ir::Type data = results[0].type;
  const bool fits = action == ir::BufferAction::Load
                        ? data.bits() == 8 || data.bits() == 16 || data.bits() % 32 == 0
                        : action == ir::BufferAction::FormattedLoad && data.elementBits() == 32;
  if (!fits || data.dwords() > 4 || results.size() != 2 || results[1].type != ir::i32 ||
      builder.function.subtarget.has(target::Feature::UnifiedRegisterFile))
    fail("llvm.", name(load.intrinsic()), " of type ", data, " with a status is not supported on ",
         builder.function.subtarget.processor->name);
  load.type = ir::Type::tuple(data.dwords() + 1);
  const Value registers = builder.append(load, operands);
  llvm::SmallVector<Value, 4> dwords;
  for (unsigned index = 0; index < data.dwords(); ++index)
    dwords.push_back(builder.extract(registers, index));
  const Value bits =
      data.bits() < 32 ? builder.trunc(ir::Type::integer(data.bits()), dwords[0]) : builder.buildVector(dwords);
  return {builder.bitcast(data, bits), builder.extract(registers, data.dwords())};
}

/// Whether the lane's own bit of a mask is set. The mask need not be uniform.
Value holdsLane(ir::Builder& builder, Value mask) {
  Value all = builder.int32(UINT32_MAX);
  Value lane = builder.intrinsic(ir::Intrinsic::mbcnt_lo, ir::i32, {all, builder.int32(0)});
  if (builder.type(mask) == ir::i64)
    lane = builder.zext(ir::i64, builder.intrinsic(ir::Intrinsic::mbcnt_hi, ir::i32, {all, lane}));
  return builder.icmp(ir::Predicate::Ne, builder.bitAnd(builder.lshr(mask, lane), 1), 0);
}

/// LLVM's structuriser marks branches with intrinsics that keep EXEC. Each gives the condition that it stands for in
/// one lane, and the same masks as in LLVM. Lanes meet again by themselves, so `end.cf` has nothing to do, unless its
/// mask is from elsewhere.
llvm::SmallVector<Value, 2> importStructure(ir::Builder& builder, const llvm::CallBase& call, ir::Operands operands) {
  auto ballot = [&](ir::Type type, Value holds) { return builder.intrinsic(ir::Intrinsic::ballot, type, {holds}); };
  switch (id::ID which = call.getIntrinsicID()) {
  case id::amdgcn_if:
  case id::amdgcn_else: {
    Value enters = which == id::amdgcn_if ? operands[0] : holdsLane(builder, operands[0]);
    return {enters, ballot(importType(call.getType()->getStructElementType(1)), builder.bitNot(enters))};
  }
  case id::amdgcn_if_break:
    return {builder.bitOr(ballot(builder.type(operands[1]), operands[0]), operands[1])};
  case id::amdgcn_loop:
    return {holdsLane(builder, operands[0])};
  default:
    if (!llvm::isa<llvm::ExtractValueInst, llvm::PHINode, llvm::IntrinsicInst>(call.getArgOperand(0))) {
      Value lanes = builder.bitOr(ballot(builder.type(operands[0]), builder.boolean(true)), operands[0]);
      builder.intrinsic(ir::Intrinsic::write_register, ir::voidType, {builder.int32(target::code::exec), lanes});
    }
    return {};
  }
}

} // namespace

Value FunctionImporter::importWorkitemId(const llvm::CallBase& call, unsigned dimension) {
  uint32_t required = function.requiredWorkgroupSize[dimension];
  uint32_t largest = (required ? required : function.maxFlatWorkgroupSize) - 1;
  if (largest == 0)
    return builder.int32(0);
  Value value = builder.intrinsic(ir::Intrinsic(unsigned(ir::Intrinsic::workitem_id_x) + dimension), ir::i32);
  function[value].knownLeadingZeros = uint8_t(std::countl_zero(largest));
  noteRange(call, value);
  return value;
}

Value FunctionImporter::expandTargetIntrinsic(const llvm::CallBase& call) {
  switch (id::ID which = call.getIntrinsicID()) {
  case id::amdgcn_workitem_id_x:
  case id::amdgcn_workitem_id_y:
  case id::amdgcn_workitem_id_z:
    return importWorkitemId(call, which - id::amdgcn_workitem_id_x);
  case id::amdgcn_reloc_constant: {
    const auto* node = llvm::cast<llvm::MetadataAsValue>(call.getArgOperand(0))->getMetadata();
    const auto& symbols = function.module->symbols;
    auto symbol = std::ranges::find(symbols, stringOperand(llvm::dyn_cast<llvm::MDNode>(node), 0), &ir::Symbol::name);
    if (symbol == symbols.end())
      fail("llvm.amdgcn.reloc.constant needs the name of a symbol");
    Value address = builder.emit(Op::GlobalAddress, ir::i64, {}, 0, symbol - symbols.begin());
    return builder.intrinsic(ir::Intrinsic::absolute_address, ir::i32, {address});
  }
  case id::amdgcn_wavefrontsize:
    return builder.int32(function.subtarget.waveSize);
  case id::amdgcn_addrspacecast_nonnull:
    return importAddrSpaceCast(call.getArgOperand(0), call.getType(), ir::flag::NonNull);
  case id::amdgcn_ubfe:
  case id::amdgcn_sbfe:
    if (!call.getType()->isIntegerTy(32))
      return {};
    return importArithmetic(call, which == id::amdgcn_ubfe ? Op::BitExtractU : Op::BitExtractS, 3);
  case id::amdgcn_mul_u24:
  case id::amdgcn_mul_i24: {
    bool isSigned = which == id::amdgcn_mul_i24;
    Value a = operand(call, 0);
    Value b = operand(call, 1);
    Value product = builder.binary(isSigned ? Op::Mul24S : Op::Mul24U, a, b);
    if (call.getType()->isIntegerTy(64))
      return builder.pair(product, builder.binary(isSigned ? Op::MulHi24S : Op::MulHi24U, a, b));
    return call.getType()->isIntegerTy(32) ? product : Value();
  }
  case id::amdgcn_make_buffer_rsrc: {
    Value base = operand(call, 0);
    if (builder.type(base) != ir::i64)
      fail("llvm.amdgcn.make.buffer.rsrc needs a 64-bit pointer");
    Value stride = builder.shl(builder.zext(ir::i32, operand(call, 1)), 16);
    Values words(importType(call.getType()).lanes() - 4, builder.int32(0));
    words.append({builder.low(base), builder.bitOr(builder.bitAnd(builder.high(base), 0xffff), stride),
                  builder.resize(ir::i32, operand(call, 2)), operand(call, 3)});
    return builder.buildVector(words);
  }
  default:
    return {};
  }
}

void FunctionImporter::importTargetIntrinsic(const llvm::CallBase& call) {
  if (std::string_view name = id::getBaseName(call.getIntrinsicID()); name.starts_with("llvm.amdgcn.image.")) {
    Values operands;
    for (const llvm::Value* argument : call.args())
      appendValuesOf(operands, argument);
    llvm::SmallVector<ir::Type, 2> resultTypes;
    for (const Leaf& leaf : leavesOf(call.getType(), layout))
      resultTypes.push_back(leaf.type);
    return define(call, importImageIntrinsic(builder, name, operands, resultTypes));
  }

  if (call.getIntrinsicID() == id::amdgcn_dead) {
    Values results;
    for (const Leaf& leaf : leavesOf(call.getType(), layout))
      results.push_back(builder.undef(leaf.type));
    return define(call, results);
  }

  if (llvm::is_contained({id::amdgcn_if, id::amdgcn_else, id::amdgcn_if_break, id::amdgcn_loop, id::amdgcn_end_cf},
                         call.getIntrinsicID())) {
    Values operands;
    for (const llvm::Value* argument : call.args())
      appendValuesOf(operands, argument);
    return define(call, importStructure(builder, call, operands));
  }

  auto [entry, isNew] = intrinsics.try_emplace(call.getCalledFunction());
  if (isNew) {
    std::string_view name = id::getBaseName(call.getIntrinsicID());
    std::optional<ir::Intrinsic> found = ir::findIntrinsic(name.substr(std::string_view("llvm.").size()));
    if (!found)
      fail("the intrinsic ", name, " is not supported");
    entry->second = *found;
  }
  ir::Intrinsic intrinsic = entry->second;

  Values operands;
  for (const llvm::Value* argument : call.args()) {
    if (const auto* metadata = llvm::dyn_cast<llvm::MetadataAsValue>(argument)) {
      if (intrinsic != ir::Intrinsic::read_register && intrinsic != ir::Intrinsic::write_register)
        fail("the intrinsic llvm.", name(intrinsic), " is not supported");
      operands.push_back(builder.int32(importRegisterName(metadata->getMetadata())));
    } else {
      appendValuesOf(operands, argument);
    }
  }

  ir::Instruction prototype = describeOperation(call, Op::Intrinsic, ir::voidType);
  prototype.immediate = uint64_t(intrinsic);
  if (traitsOf(intrinsic) & ir::trait::Reads)
    prototype.memory.scopes = aliasScopes.scopesOf(call);
  if (info(intrinsic).buffer || intrinsic == ir::Intrinsic::s_buffer_load) {
    llvm::Type* data = call.getType()->isVoidTy() ? call.getArgOperand(0)->getType() : call.getType();
    prototype.memory.space = ir::AddressSpace::BufferResource;
    const bool reportsFailure = data->isStructTy();
    prototype.memory.bytes = importType(reportsFailure ? data->getStructElementType(0) : data).bytes();
    if (function.constantBits(operands.back()).value_or(0) & volatileBufferAccess)
      prototype.memory.flags |= ir::access::Volatile;
    if (reportsFailure)
      return define(call, loadWithStatus(builder, prototype, operands, leavesOf(data, layout)));
  }
  defineResults(call, prototype, operands);
}

} // namespace swell::import
