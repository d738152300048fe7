// The function's own side of the calling conventions: its arguments, implicit inputs and results. It runs before
// legalisation, once the module pass has said which inputs each function gets.

#include "lower/abi/abi.h"

#include "ir/intrinsics.h"
#include "lower/abi/arguments.h"
#include "lower/abi/implicit_inputs.h"
#include "support/error.h"
#include "target/abi/shaders.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

namespace swell::lower {

using namespace ir;
using target::ImplicitInput;

namespace {

Value readKernelArgument(Builder& builder, const Parameter& parameter) {
  constexpr unsigned segmentAlignment = 16;
  constexpr unsigned maxGatheredDwords = 16;
  const target::EntryLayout& entry = builder.function.abi.entry;
  uint32_t offset = kernargOffset(builder.function, parameter.argument) + parameter.offset;
  Value segment = readInput(builder, ImplicitInput::KernargPointer);
  if (parameter.byReference) {
    Value address = builder.ptrAdd(segment, offset, flag::NoUnsignedWrap | flag::InBounds);
    AddressSpace space = parameter.pointerSpace.value_or(AddressSpace::Constant);
    return space == AddressSpace::Constant ? address : builder.addrSpaceCast(address, AddressSpace::Constant, space);
  }

  Type type = parameter.type;
  auto load = [&](Type loaded, uint32_t at) {
    auto memory = MemoryAccess::plain(AddressSpace::Constant, 0, segmentAlignment, access::Invariant);
    return builder.load(loaded, segment, memory.slice(at, loaded.bytes()), at);
  };
  uint32_t first = offset / 4;
  uint32_t end = llvm::divideCeil(offset + type.bytes(), 4);
  bool isPreloaded = end <= entry.preloadedDwords;
  bool isWholeDwords = type.bits() == 32 * (end - first);
  if (!isPreloaded && (isWholeDwords || end - first > maxGatheredDwords))
    return load(type, offset);

  // Scalar loads take only whole dwords, so the argument is cut out of those around it.
  Dwords dwords;
  for (uint32_t index = first; index < end; ++index)
    dwords.push_back(isPreloaded ? readRegister(builder, i32, entry.firstPreloaded + index) : load(i32, 4 * index));
  Value bits = builder.buildVector(dwords);
  if (isWholeDwords)
    return builder.bitcast(type, bits);
  if (type.isVector() && offset % 4 == 0 && 32 % type.elementBits() == 0 && type.elementBits() >= 8) {
    Value padded = builder.bitcast(type.withLanes(32 * dwords.size() / type.elementBits()), bits);
    Dwords elements;
    for (unsigned lane = 0; lane < type.lanes(); ++lane)
      elements.push_back(builder.extract(padded, lane));
    return builder.buildVector(elements);
  }
  bits = builder.lshr(builder.bitcast(Type::integer(32 * dwords.size()), bits), offset % 4 * 8);
  return builder.bitcast(type, builder.trunc(Type::integer(type.bits()), bits));
}

class AbiLowering {
public:
  explicit AbiLowering(Function& function)
      : function(function), builder(function), convention(function.signature.convention),
        locations(LocationAssigner::forArguments(function.subtarget, convention)) {}

  void run() {
    lowerArguments();
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        if (function.op(value) == Op::Call)
          lowerCall(function, value);
        else if (function.op(value) == Op::Intrinsic)
          lowerIntrinsic(value);
        else if (function.op(value) == Op::Ret && !function.isKernel())
          lowerReturn(value);
        else if (function.op(value) == Op::GlobalAddress)
          lowerAddress(value);
        else if (function.op(value) == Op::PtrAdd)
          foldAddress(value);
      }
    }
    function.signature.parameters.clear();
    function.signature.results = std::move(resultRegisters);
    function.abi.incomingArgumentBytes = locations.stackBytes();
  }

private:
  Function& function;
  Builder builder;
  CallingConvention convention;
  LocationAssigner locations;
  std::vector<Parameter> resultRegisters;
  Value resultAddress;
  Value callersLanes; ///< of a function that runs the whole wave

  void lowerArguments() {
    const std::vector<Parameter>& parameters = function.signature.parameters;
    std::vector<Value> arguments(parameters.size());
    Value body;
    for (Value value : function.instructions(Function::entry())) {
      if (function.op(value) == Op::Argument)
        arguments[function[value].immediate] = value;
      else if (!body)
        body = value;
    }
    builder.insertBefore(body);
    builder.location = 0;

    std::vector<bool> isSkipped(parameters.size());
    for (unsigned dword = 0; dword < 2 && function.abi.hasImplicitBuffer; ++dword)
      nextLocation(true);
    if (convention == CallingConvention::PixelShader)
      choosePixelInputs(arguments, isSkipped);
    if (convention == CallingConvention::WholeWave)
      callersLanes = builder.intrinsic(Intrinsic::init_whole_wave, i1);
    if (callersLanes && returnsInMemory(function.subtarget, function.signature))
      fail("the results of a whole-wave function must fit in registers");
    if (returnsInMemory(function.subtarget, function.signature)) {
      resultAddress = readArgument({.type = i32});
      function[resultAddress].knownLeadingZeros = 1; // so its stores can have offsets
    }
    for (size_t index = 0; index < parameters.size(); ++index) {
      Value value = isSkipped[index]             ? builder.undef(parameters[index].type)
                    : callersLanes && index == 0 ? callersLanes
                    : function.isKernel()        ? readKernelArgument(builder, parameters[index])
                                                 : readArgument(parameters[index]);
      if (!arguments[index])
        continue;
      if (function[value].block && function[arguments[index]].knownLeadingZeros)
        function[value].knownLeadingZeros = function[arguments[index]].knownLeadingZeros;
      function.replace(arguments[index], value);
    }
    if (isShader(convention))
      placeScratchWaveOffset();
  }

  /// A shader owns the registers of all its arguments, used or not.
  Location nextLocation(bool scalar) {
    const Location location = locations.next(scalar);
    if (isShader(convention))
      ++(scalar ? function.abi.entry.initialSgprs : function.abi.entry.initialVgprs);
    return location;
  }

  void placeScratchWaveOffset() {
    target::EntryLayout& entry = function.abi.entry;
    entry.registers[unsigned(ImplicitInput::ScratchWaveOffset)] =
        target::sgpr(target::abi::isMergedShader(function.subtarget, convention) ? 5 : entry.initialSgprs);
  }

  /// The first 16 vector arguments of a pixel shader are hardware inputs, which take registers only if enabled.
  void choosePixelInputs(std::span<const Value> arguments, std::vector<bool>& isSkipped) {
    constexpr unsigned inputCount = 16;
    constexpr uint32_t perspective = 0xf, interpolation = 0x7f, positionW = 1 << 11;
    uint32_t& allocated = function.abi.pixelInputsAllocated;
    uint32_t& enabled = function.abi.pixelInputsEnabled;
    if (auto initial = function.attribute("InitialPSInputAddr"))
      llvm::StringRef(*initial).getAsInteger(0, allocated);
    IndexMap<Value, uint32_t> uses = countUses(function);
    unsigned input = 0;
    for (size_t index = 0; index < arguments.size() && input < inputCount; ++index) {
      if (function.signature.parameters[index].inRegister)
        continue;
      uint32_t bit = 1u << input++;
      enabled |= arguments[index] && uses[arguments[index]] ? bit : 0;
      allocated |= enabled;
      isSkipped[index] = !(allocated & bit);
    }
    // The hardware hangs unless some interpolation is on.
    auto hangs = [&](uint32_t inputs) {
      return !(inputs & interpolation) || (!(inputs & perspective) && inputs & positionW);
    };
    if (hangs(allocated)) {
      nextLocation(false);
      nextLocation(false);
      allocated |= 1;
      enabled |= 1;
    }
    // PAL writes the registers as they are, where Mesa may turn on more of what is allocated.
    if (function.module->os == target::OperatingSystem::Pal && hangs(enabled))
      enabled |= 1u << std::countr_zero(allocated);
  }

  Value incomingArguments() { return readRegister(builder, i32, target::abi::stackPointer); }

  Value readArgument(const Parameter& parameter) {
    if (parameter.byValue && !isShader(convention)) {
      uint32_t offset = locations.reserveStack(parameter.pointeeBytes, parameter.pointeeAlignment);
      Value address = builder.ptrAdd(incomingArguments(), offset, flag::NoUnsignedWrap);
      AddressSpace space = parameter.pointerSpace.value_or(AddressSpace::Private);
      if (space != AddressSpace::Private)
        fail("a byval argument must be in the private address space");
      return address;
    }
    Dwords dwords;
    for (unsigned count = dwordsToPass(function.subtarget, parameter.type); count; --count) {
      Location location = nextLocation(parameter.inRegister);
      dwords.push_back(location.isRegister()
                           ? readRegister(builder, i32, location.code)
                           : builder.load(i32, incomingArguments(), stackAccess(i32, 0), location.stackOffset));
    }
    if (parameter.extension == Extension::Zero && parameter.type.isInteger() && !parameter.type.isVector() &&
        parameter.type.bits() < 32)
      function[dwords[0]].knownLeadingZeros = 32 - parameter.type.bits();
    return joinDwords(builder, dwords, parameter.type);
  }

  void lowerAddress(Value value) {
    if (std::optional<uint32_t> address = function.module->symbols[function[value].symbol()].ldsAddress)
      function.replace(value, Builder(function, value).int32(*address));
  }

  void foldAddress(Value sum) {
    if (function.isConstant(function.operand(sum, 0)) && function.isConstant(function.operand(sum, 1)))
      function.replace(sum, Builder(function, sum).emit(function[sum], function.operands(sum)));
  }

  void lowerReturn(Value ret) {
    builder.insertBefore(ret);
    auto resultLocations = LocationAssigner::forResults(function.subtarget, convention);
    resultRegisters.clear();
    Dwords dwords;
    for (unsigned index = 0; index < function.signature.results.size(); ++index) {
      const Parameter& result = function.signature.results[index];
      Value value = function.operand(ret, index);
      if (resultAddress) {
        builder.store(resultAddress, value, stackAccess(result.type, result.offset), result.offset);
        continue;
      }
      for (Value dword : splitIntoDwords(builder, value, result.extension)) {
        dwords.push_back(dword);
        bool scalar = isShader(convention) && result.type.isInteger();
        resultRegisters.push_back({.type = i32, .location = resultLocations.next(scalar).code});
      }
    }
    function.setOperands(ret, dwords);
    if (callersLanes)
      builder.intrinsic(Intrinsic::leave_with, voidType, {callersLanes});
  }

  void lowerIntrinsic(Value value) {
    const Instruction& instruction = function[value];
    builder.insertBefore(value);
    if (auto input = inputReadBy(instruction))
      function.replace(value, readInput(builder, *input));
    else if (instruction.is(Intrinsic::implicit_buffer_ptr) && isShader(convention)) // only Mesa passes one
      function.replace(value, function.abi.hasImplicitBuffer ? readRegister(builder, i64, target::sgpr(0))
                                                             : builder.undef(i64));
    else if (instruction.is(Intrinsic::groupstaticsize))
      function.replace(value, builder.int32(function.abi.ldsBytes));
    else if (instruction.is(Intrinsic::trap) && trapNeedsQueue(function))
      function.addOperand(value, readInput(builder, ImplicitInput::QueuePointer));
    else if (instruction.is(Intrinsic::returnaddress))
      function.replace(value, isCallable(convention) && function.isConstant(function.operand(value, 0), 0)
                                  ? readRegister(builder, i64, target::abi::returnAddress)
                                  : builder.constant(instruction.type, 0));
  }
};

} // namespace

void lowerAbi(Function& function) {
  AbiLowering(function).run();
}

} // namespace swell::lower
