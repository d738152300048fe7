// How values travel between functions: cut into dwords, which take registers while those last and then the stack. It
// follows llc, so that either compiler's code can call the other's.

#include "lower/abi/arguments.h"

#include "support/error.h"

#include <llvm/Support/MathExtras.h>

namespace swell::lower {

using namespace ir;

namespace {

bool travelsInPairs(const target::Subtarget& subtarget, Type type) {
  return type.isVector() && type.elementBits() == 16 && subtarget.has(target::Feature::Instructions16Bit);
}

/// llc may send such an f32 unrounded, and may also take it to be rounded. So both sides round here.
bool travelsAsF32(const target::Subtarget& subtarget, Type element) {
  return element.isFloat() && element.bits() == 16 && !subtarget.has(target::Feature::Instructions16Bit);
}

void splitElement(Builder& builder, Value value, Extension extension, Dwords& dwords) {
  if (travelsAsF32(builder.function.subtarget, builder.type(value)))
    value = builder.cast(Op::FpExt, f32, value);
  Type type = builder.type(value);
  Op widen = extension == Extension::Sign                 ? Op::SExt
             : extension == Extension::Zero || type == i1 ? Op::ZExt
                                                          : Op::AnyExt;
  value = builder.resize(Type::integer(32 * type.dwords()), builder.bitcast(type.asInteger(), value), widen);
  for (unsigned index = 0; index < type.dwords(); ++index)
    dwords.push_back(builder.dword(value, index));
}

Value joinElement(Builder& builder, std::span<const Value> dwords, Type type) {
  if (travelsAsF32(builder.function.subtarget, type) && type == bf16)
    return builder.bitcast(bf16, builder.trunc(i16, builder.lshr(dwords[0], 16)));
  if (travelsAsF32(builder.function.subtarget, type))
    return builder.cast(Op::FpTrunc, type, builder.bitcast(f32, dwords[0]));
  Value whole = builder.bitcast(Type::integer(32 * dwords.size()), builder.buildVector(dwords));
  return builder.bitcast(type, builder.trunc(type.asInteger(), whole));
}

} // namespace

unsigned dwordsToPass(const target::Subtarget& subtarget, Type type) {
  return travelsInPairs(subtarget, type) ? type.dwords() : type.lanes() * type.element().dwords();
}

Dwords splitIntoDwords(Builder& builder, Value value, Extension extension) {
  Type type = builder.type(value);
  Dwords dwords;
  unsigned lane = 0;
  if (travelsInPairs(builder.function.subtarget, type)) {
    for (; lane + 1 < type.lanes(); lane += 2) {
      dwords.push_back(type.lanes() % 2 == 0
                           ? builder.dword(value, lane / 2)
                           : builder.bitcast(i32, builder.buildVector({builder.extract(value, lane),
                                                                       builder.extract(value, lane + 1)})));
    }
  }
  for (; lane < type.lanes(); ++lane)
    splitElement(builder, builder.extract(value, lane), extension, dwords);
  return dwords;
}

Value joinDwords(Builder& builder, std::span<const Value> dwords, Type type) {
  Type element = type.element();
  bool inPairs = travelsInPairs(builder.function.subtarget, type);
  if (inPairs && type.lanes() % 2 == 0)
    return builder.bitcast(type, builder.buildVector(dwords));
  Dwords elements;
  for (unsigned lane = 0; lane < type.lanes(); ++lane) {
    elements.push_back(inPairs
                           ? builder.extract(builder.bitcast(element.withLanes(2), dwords[lane / 2]), lane % 2)
                           : joinElement(builder, dwords.subspan(lane * element.dwords(), element.dwords()), element));
  }
  return builder.buildVector(elements);
}

LocationAssigner LocationAssigner::forArguments(const target::Subtarget& subtarget, CallingConvention convention) {
  return {subtarget, convention, argumentRegisters(convention)};
}

LocationAssigner LocationAssigner::forResults(const target::Subtarget& subtarget, CallingConvention convention) {
  return {subtarget, convention, resultRegisters(convention)};
}

Location LocationAssigner::next(bool scalar) {
  while (scalar && free.firstScalar < free.endScalar) {
    if (target::OperandCode candidate = free.firstScalar++; isArgumentRegister(subtarget, convention, candidate))
      return {candidate};
  }
  bool mayBeVector = !scalar || convention == CallingConvention::Function;
  if (mayBeVector && free.firstVector < free.endVector)
    return {free.firstVector++};
  if (isShader(convention))
    fail("the shader has more arguments or results than there are registers for");
  return {.stackOffset = reserveStack(4, 4)};
}

uint32_t LocationAssigner::reserveStack(uint32_t bytes, uint32_t alignment) {
  constexpr uint64_t maxStackBytes = 1 << 24;
  uint64_t offset = llvm::alignTo(stackEnd, std::max(alignment, 4u));
  uint64_t end = offset + llvm::alignTo(std::max(bytes, 4u), 4);
  if (end > maxStackBytes)
    fail("the arguments need more than ", maxStackBytes, " bytes of stack");
  stackEnd = end;
  return offset;
}

bool returnsInMemory(const target::Subtarget& subtarget, const Signature& signature) {
  uint64_t dwords = 0;
  for (const Parameter& result : signature.results)
    dwords += dwordsToPass(subtarget, result.type);
  target::ArgumentRegisters registers = resultRegisters(signature.convention);
  return !isShader(signature.convention) && dwords > uint64_t(registers.endVector - registers.firstVector);
}

MemoryAccess stackAccess(Type type, uint32_t offset) {
  return MemoryAccess::plain(AddressSpace::Private, 0, 4).slice(offset, type.bytes());
}

} // namespace swell::lower
