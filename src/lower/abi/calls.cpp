// The caller's side of the calling conventions.

#include "lower/abi/arguments.h"
#include "lower/abi/implicit_inputs.h"
#include "support/error.h"

namespace swell::lower {

using namespace ir;
using target::ImplicitInput;

namespace {

class CallLowering {
public:
  CallLowering(Function& function, Value call)
      : function(function), builder(function, call), call(call), flags(function[call].flags),
        original(function.callSignatures[function[call].immediate]), lowered{original.convention},
        locations(LocationAssigner::forArguments(function.subtarget, original.convention)) {}

  void run() {
    SymbolId callee = directCallee(function, call);
    if (isEntryPoint(original.convention) || (callee && function.module->symbols[callee].isKernel))
      fail("a kernel or a shader cannot be called");
    operands.push_back(function.operand(call, 0));
    if (returnsInMemory(function.subtarget, original))
      passResultAddress();
    const bool setsExec = isChain(original.convention);
    if (setsExec)
      passInRegister(function.operand(call, 1), target::code::exec);
    for (unsigned index = setsExec; index < original.parameters.size(); ++index)
      pass(function.operand(call, index + 1), original.parameters[index]);
    if (original.convention == CallingConvention::Function)
      passImplicitInputs(inputsExpectedBy(*function.module, callee));
    replaceResults(emitCall());
  }

private:
  Function& function;
  Builder builder;
  Value call;
  Flags flags;
  const Signature original;
  Signature lowered;
  LocationAssigner locations;
  Dwords operands;
  Value stackPointer;
  Value resultAddress;

  void passInRegister(Value value, target::OperandCode location) {
    operands.push_back(value);
    lowered.parameters.push_back({.type = builder.type(value), .location = location});
  }

  /// The address of the arguments on the stack. A callee that gets any must return before this function does.
  Value outgoingArguments() {
    flags &= ~(flag::TailCall | flag::NoMemoryEffects);
    if (!stackPointer)
      stackPointer = builder.emit(Op::StackSave, i32, {});
    return stackPointer;
  }

  void pass(Value value, const Parameter& parameter) {
    if (parameter.byValue)
      return passCopy(value, parameter);
    for (Value dword : splitIntoDwords(builder, value, parameter.extension)) {
      Location location = locations.next(parameter.inRegister);
      if (location.isRegister())
        passInRegister(dword, location.code);
      else
        builder.store(outgoingArguments(), dword, stackAccess(i32, 0), location.stackOffset);
    }
  }

  void passCopy(Value source, const Parameter& parameter) {
    uint32_t offset = locations.reserveStack(parameter.pointeeBytes, parameter.pointeeAlignment);
    MemoryAccess memory = stackAccess(i32, 0);
    memory.sourceSpace = parameter.pointerSpace.value_or(AddressSpace::Private);
    memory.sourceAlignmentLog2 = std::countr_zero(parameter.pointeeAlignment);
    Value destination = builder.ptrAdd(outgoingArguments(), offset, flag::NoUnsignedWrap);
    builder.access(Op::MemCopy, voidType, {destination, source, builder.int32(parameter.pointeeBytes)}, memory);
  }

  void passResultAddress() {
    const Parameter& last = original.results.back();
    function.stackSlots.push_back({last.offset + 4 * last.type.dwords(), target::abi::stackAlignment});
    resultAddress = builder.emit(Op::StackAddress, i32, {}, 0, function.stackSlots.size() - 1);
    flags &= ~(flag::TailCall | flag::NoMemoryEffects);
    pass(resultAddress, {.type = i32});
  }

  void passImplicitInputs(target::ImplicitInputs wanted) {
    // Graphics code has none to give.
    if (!function.isKernel() && function.signature.convention != CallingConvention::Function)
      return;
    target::EntryLayout callee = layOutCalleeEntry(function.subtarget, wanted);
    bool wantsWorkitemIds = false;
    for (unsigned index = 0; index < target::implicitInputCount; ++index) {
      auto input = ImplicitInput(index);
      if (!wanted.has(input) || !target::calleeInputs.has(input))
        continue;
      if (callee[input] == target::abi::workitemIds)
        wantsWorkitemIds = true;
      else if (callee[input] < target::code::firstTrapTemporary)
        passInRegister(readInput(builder, input), callee[input]);
    }
    if (wantsWorkitemIds)
      passInRegister(packWorkitemIds(builder, wanted), target::abi::workitemIds);
  }

  /// Returns the dwords of the results.
  Dwords emitCall() {
    auto resultLocations = LocationAssigner::forResults(function.subtarget, original.convention);
    for (const Parameter& result : original.results)
      for (unsigned count = resultAddress ? 0 : dwordsToPass(function.subtarget, result.type); count; --count)
        lowered.results.push_back({.type = i32, .location = resultLocations.next(false).code});
    size_t count = lowered.results.size();
    function.callSignatures.push_back(std::move(lowered));
    Value newCall =
        builder.emit(Op::Call, count == 1 ? i32 : voidType, operands, flags, function.callSignatures.size() - 1);
    if (count == 1)
      return {newCall};
    Dwords dwords;
    for (unsigned index = 0; index < count; ++index)
      dwords.push_back(builder.result(i32, newCall, index));
    return dwords;
  }

  void replaceResults(std::span<const Value> dwords) {
    Dwords results;
    for (const Parameter& result : original.results) {
      if (resultAddress) {
        results.push_back(
            builder.load(result.type, resultAddress, stackAccess(result.type, result.offset), result.offset));
        continue;
      }
      unsigned count = dwordsToPass(function.subtarget, result.type);
      results.push_back(joinDwords(builder, dwords.first(count), result.type));
      dwords = dwords.subspan(count);
    }
    if (!function.type(call).isVoid())
      return function.replace(call, results[0]);
    while (function.op(function.next(call)) == Op::Result)
      function.replace(function.next(call), results[function[function.next(call)].immediate]);
    function.remove(call);
  }
};

} // namespace

void lowerCall(Function& function, Value call) {
  CallLowering(function, call).run();
}

} // namespace swell::lower
