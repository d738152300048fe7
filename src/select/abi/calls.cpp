// Addresses of symbols, calls, returns and the stack pointer.

#include "select/abi/abi.h"

#include "ir/intrinsics.h"
#include "ir/module.h"
#include "target/abi/shaders.h"
#include "target/encoding/opcodes.h"

#include <utility>

namespace swell::select {

using mir::Bank;
using mir::Operand;
using mir::Pseudo;

namespace {

const Operand stackPointer = Operand::registers(mir::Frame::stackPointer);

/// Whether another code object may supply the symbol, so that only the loader knows its address.
bool needsGot(const ir::Symbol& symbol) {
  bool isLocal = symbol.linkage == ir::Linkage::Internal || symbol.linkage == ir::Linkage::Private;
  bool mayBeNull = !symbol.isDefined && symbol.linkage == ir::Linkage::Weak;
  return mayBeNull || (!isLocal && !symbol.isDsoLocal && symbol.visibility == ir::Visibility::Default);
}

/// The value that a driver's loader gives the symbol of a `GlobalAddress`.
Operand absoluteAddress(Context& context, ir::Value address, unsigned dwords) {
  const Operand result = context.machine.newValue(Bank::Scalar, dwords);
  mir::Instruction& instruction = context.append(Pseudo::Address, {result});
  instruction.auxiliary = context.function[address].symbol().index;
  instruction.isAbsolute = true;
  return result;
}

Source stackShift(const Context& context) {
  return Source::constant(std::countr_zero(stackPointerScale(context.subtarget)));
}

/// A count of one lane's bytes, in the units of the stack pointer.
Source inStackUnits(Context& context, const Source& bytes) {
  Source scalar = context.inScalar(bytes);
  return stackShift(context).isConstant(0) ? scalar : context.emit(Opcode::s_lshl_b32, {scalar, stackShift(context)});
}

void setStackPointer(Context& context, const Source& address) {
  context.append(Opcode::s_mov_b32, {stackPointer}, {inStackUnits(context, address).operand}).ordered = true;
}

} // namespace

bool Abi::select(ir::Value value) {
  switch (context.function.op(value)) {
  case ir::Op::Input:
    selectInput(value);
    return true;
  case ir::Op::GlobalAddress:
    selectAddress(value);
    return true;
  case ir::Op::Intrinsic:
    if (context.function[value].is(ir::Intrinsic::absolute_address))
      context.define(value, absoluteAddress(context, context.function.operand(value, 0), 1));
    else if (context.function[value].is(ir::Intrinsic::leave_with))
      exitLanes = context.source(value, 0);
    else
      return false;
    return true;
  case ir::Op::Call:
    selectCall(value);
    return true;
  case ir::Op::Ret:
    selectReturn(value);
    return true;
  case ir::Op::Unreachable:
    if (tailCall)
      selectChain(std::exchange(tailCall, {}));
    else
      context.append(Pseudo::Unreachable);
    return true;
  case ir::Op::InlineAsm:
    selectInlineAssembly(context, value);
    return true;
  case ir::Op::DynamicAlloca:
    selectDynamicAlloca(value);
    return true;
  case ir::Op::StackSave:
    context.define(value, laneAddress(mir::Frame::stackPointer));
    return true;
  case ir::Op::StackRestore:
    setStackPointer(context, context.source(value, 0));
    return true;
  default:
    return false;
  }
}

/// The private address at which a stack register points now.
Operand Abi::laneAddress(target::OperandCode pointer) {
  Operand address = context.machine.newValue(Bank::Scalar);
  mir::Instruction& read =
      stackShift(context).isConstant(0)
          ? context.append(Opcode::s_mov_b32, {address}, {Operand::registers(pointer)})
          : context.append(Opcode::s_lshr_b32, {address},
                           {Operand::registers(pointer), Operand::integer(stackShift(context).bits)});
  read.ordered = context.machine.frame.hasDynamicObjects;
  return address;
}

void Abi::selectAddress(ir::Value value) {
  const ir::Instruction& instruction = context.function[value];
  const ir::Module& module = *context.function.module;
  const ir::Symbol& symbol = module.symbols[instruction.symbol()];
  // The loaders of graphics drivers have no GOT.
  const bool hasGot = module.os != target::OperatingSystem::Pal && module.os != target::OperatingSystem::Mesa;
  if (!hasGot && !symbol.isDefined)
    return context.define(value, absoluteAddress(context, value, instruction.type.dwords()));
  Operand address = context.machine.newValue(Bank::Scalar, 2);
  mir::Instruction& compute = context.append(Pseudo::Address, {address});
  compute.auxiliary = instruction.symbol().index;
  compute.throughGot = hasGot && needsGot(symbol);
  if (compute.throughGot) {
    Operand entry = std::exchange(address, context.machine.newValue(Bank::Scalar, 2));
    context.append(Opcode::s_load_b64, {address}, {entry}).footprint = &ir::invariantMemory;
  }
  context.define(value, address.part(0, instruction.type.dwords()));
}

/// The size is the same for all lanes by now, and a multiple of the stack's alignment.
void Abi::selectDynamicAlloca(ir::Value value) {
  Source address = laneAddress(mir::Frame::stackPointer);
  if (uint64_t alignment = context.function[value].memory.alignment(); alignment > mir::Frame::stackAlignment) {
    address = context.emit(Opcode::s_add_u32, {address, Source::constant(alignment - 1)});
    address = context.emit(Opcode::s_and_b32, {address, Source::constant(-alignment)});
  }
  setStackPointer(context, context.emit(Opcode::s_add_u32, {address, context.inScalar(context.source(value, 0))}));
  context.define(value, address);
}

void Abi::passOperands(ir::Value user, unsigned first, std::span<const ir::Parameter> parameters,
                       llvm::SmallVectorImpl<Operand>& sources) {
  for (unsigned index = 0; index < parameters.size(); ++index) {
    const Source source = context.source(user, first + index);
    if (source.isUndefined())
      continue;
    const target::OperandCode location = parameters[index].location;
    sources.push_back(
        inOwnRegisters(context, target::isVgpr(location) ? Bank::Vector : Bank::Scalar, source).fixedTo(location));
  }
}

Operand inOwnRegisters(Context& context, Bank bank, const Source& source) {
  if (source.operand.isValue() && (bank == Bank::Scalar || context.machine.bankOf(source.operand) == bank))
    return context.inBank(bank, source);
  Operand copy = context.machine.newValue(bank, source.dwords());
  context.append(Pseudo::Copy, {copy}, {context.copyable(source)});
  return copy;
}

Operand movableMask(Context& context, const Source& mask) {
  // The move would not extend the sign of a literal.
  const bool fits = mask.isConstant() && (mask.dwords() == 1 || mask.bits <= INT32_MAX || mask.bits == UINT64_MAX);
  return fits ? context.copyable(mask) : context.inScalar(mask);
}

bool isTailCall(const ir::Function& function, ir::Value call) {
  const ir::Signature& signature = function.callSignatures[function[call].immediate];
  if (isChain(signature.convention))
    return true;
  if (!function[call].has(ir::flag::TailCall) || signature.convention != ir::CallingConvention::Function ||
      function.signature.convention != ir::CallingConvention::Function)
    return false;
  // The function must do nothing more but return what the call gave it.
  ir::Value ret = function.next(call);
  while (function.op(ret) == ir::Op::Result)
    ret = function.next(ret);
  if (function.op(ret) != ir::Op::Ret)
    return false;
  for (unsigned index = 0; index < function[ret].operandCount(); ++index) {
    ir::Value result = function.operand(ret, index);
    bool isPicked = function.op(result) == ir::Op::Result && function.operand(result, 0) == call;
    if (isPicked ? function[result].immediate != index : result != call || index != 0)
      return false;
  }
  return true;
}

void Abi::selectCall(ir::Value call) {
  const ir::Function& function = context.function;
  const ir::Signature& signature = function.callSignatures[function[call].immediate];
  if (isTailCall(function, call)) {
    tailCall = call;
    return;
  }
  llvm::SmallVector<Operand, 16> sources = {context.inScalar(context.source(call, 0))};
  passOperands(call, 1, signature.parameters, sources);
  // An address that is made for this call had better not stand where an argument is going.
  constexpr target::OperandCode afterImplicitInputs = target::sgpr(16);
  auto isInTheWay = [&](const Operand& source) {
    return source.isFixed() && source.code >= afterImplicitInputs && !target::isVgpr(source.code);
  };
  if (signature.convention == ir::CallingConvention::Function && context.isFoldable(function.operand(call, 0)) &&
      llvm::none_of(sources, isInTheWay))
    sources[0] = sources[0].fixedTo(afterImplicitInputs);
  llvm::SmallVector<Operand, 8> results;
  for (const ir::Parameter& result : signature.results)
    results.push_back(context.machine.newValue(Bank::Vector).fixedTo(result.location));
  mir::Instruction& instruction = context.append(Pseudo::Call, results, sources);
  instruction.auxiliary = uint32_t(signature.convention);
  instruction.ordered = true;
  defineResults(context, call, results);
}

void defineResults(Context& context, ir::Value producer, llvm::ArrayRef<Operand> results) {
  if (!context.function.type(producer).isVoid())
    return context.define(producer, results[0]);
  for (unsigned index = 0; index < results.size(); ++index)
    context.defineResult(producer, index, results[index]);
}

void Abi::selectReturn(ir::Value ret) {
  // Neither an argument nor preserved.
  constexpr target::OperandCode tailCallee = target::sgpr(40);
  const ir::Function& function = context.function;
  llvm::SmallVector<Operand, 16> sources;
  if (tailCall) {
    sources.push_back(inOwnRegisters(context, Bank::Scalar, context.source(tailCall, 0)).fixedTo(tailCallee));
    sources.push_back(returnAddress.fixedTo(target::abi::returnAddress));
    passOperands(tailCall, 1, function.callSignatures[function[tailCall].immediate].parameters, sources);
    tailCall = {};
    return leave(Pseudo::TailCall, sources);
  }
  if (returnAddress.isPresent())
    sources.push_back(returnAddress);
  passOperands(ret, 0, function.signature.results, sources);
  // A shader whose results are all undefined must still fall off its end.
  if (sources.empty() && !function.signature.results.empty())
    sources.push_back(inOwnRegisters(context, Bank::Vector, Operand::undefined()).fixedTo(target::vgpr(0)));
  leave(Pseudo::Return, sources);
}

void Abi::selectChain(ir::Value call) {
  const ir::Function& function = context.function;
  const Operand callee = inOwnRegisters(context, Bank::Scalar, context.source(call, 0));
  llvm::SmallVector<Operand, 16> sources = {
      context.has(Feature::FlatScratchInstructions) ? callee : callee.fixedTo(target::abi::chainCallee)};
  passOperands(call, 2, std::span(function.callSignatures[function[call].immediate].parameters).subspan(1), sources);
  exitLanes = context.source(call, 1);
  leave(Pseudo::TailCall, sources);
}

void Abi::leave(Pseudo how, llvm::SmallVectorImpl<Operand>& sources) {
  const Source lanes = std::exchange(exitLanes, {});
  if (lanes.isPresent())
    sources.push_back(movableMask(context, lanes));
  context.append(how, {}, sources).changesLanes = lanes.isPresent();
}

} // namespace swell::select
