// Addresses, loads and stores.

#include "check/reference/addresses.h"
#include "check/semantics/semantics.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <utility>

namespace swell::check {
namespace {

/// The numbers are a constant offset, then the stride of each index.
Scalar elementAddress(const Wave& wave, const Operation& operation, unsigned lane, unsigned element,
                      const Scalar& pointer, unsigned width) {
  Doubt doubt = pointer.doubt;
  __int128 offset = operation.numbers[0];
  bool negativeStep = offset < 0;
  for (unsigned index = 1; index < operation.operands.size(); ++index) {
    const Operand& operand = operation.operands[index];
    Scalar step = asData(*elementOf(wave, operand, lane, element), operand.type.bits);
    int64_t count = llvm::SignExtend64(step.bits, std::min(operand.type.bits, width));
    offset += static_cast<__int128>(count) * operation.numbers[index];
    negativeStep |= count < 0;
    doubt = std::max<Doubt>(doubt, step.doubt);
  }
  __int128 address = pointer.bits + offset;
  bool wraps = address < 0 || address > lowMask(width) || offset != llvm::SignExtend64(offset, width);
  if ((operation.flags.noSignedWrap && wraps) || (operation.flags.noUnsignedWrap && (negativeStep || wraps)))
    doubt = Doubt::Poison;
  uint64_t bits = address & lowMask(width);
  if (operation.flags.inBounds && pointer.object) {
    const Object& object = wave.dispatch.objects[pointer.object];
    if (((bits - object.address) & lowMask(width)) > object.size)
      doubt = Doubt::Poison;
  }
  return {.bits = bits, .unknown = doubt == Doubt::None ? 0 : lowMask(width), .object = pointer.object, .doubt = doubt};
}

void getElementPointer(Wave& wave, const Operation& operation) {
  const Type& type = operation.result.type;
  if (type.space > Space::BufferPointer)
    undecided("the interpreter lacks address space ", static_cast<unsigned>(type.space));
  for (unsigned lane : wave.active) {
    for (unsigned element = 0; element < type.count; ++element) {
      const Scalar* base = elementOf(wave, operation.operands[0], lane, element);
      Scalar* result = wave.out(operation, lane) + element * type.limbs();
      if (type.space == Space::BufferPointer)
        writeFatPointer(result, resourceOf(base), elementAddress(wave, operation, lane, element, offsetOf(base), 32));
      else
        *result = elementAddress(wave, operation, lane, element, *base, type.bits);
    }
  }
}

/// The number is the size of an element.
void allocate(Wave& wave, const Operation& operation) {
  Lanes all = wave.active;
  auto countOf = [&](unsigned lane) {
    return std::min<uint64_t>(wave.decide(*wave.in(operation, 0, lane), "a size"), UINT32_MAX);
  };
  for (Lanes left = all; left.mask; left.mask &= ~wave.active.mask) {
    wave.active = {};
    for (unsigned lane : left)
      wave.active.mask |= uint64_t(countOf(lane) == countOf(*left)) << lane;
    Scalar pointer = wave.allocate(countOf(*left) * operation.numbers[0], operation.alignment);
    for (unsigned lane : wave.active)
      *wave.out(operation, lane) = pointer;
  }
  wave.active = all;
}

void load(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  access.load(access.pointer(0), operation.fields, wave.out(operation, lane));
}

void store(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  access.store(access.pointer(1), operation.fields, wave.in(operation, 0, lane));
}

void copy(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  access.copy(access.pointer(0), access.pointer(1), wave.decide(*wave.in(operation, 2, lane), "a size"));
}

void fill(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  uint64_t bytes = wave.decide(*wave.in(operation, 2, lane), "a size");
  wave.spend(std::min<uint64_t>(bytes, UINT32_MAX));
  for (uint64_t offset = 0; offset < bytes; ++offset)
    access.store(access.pointer(0), Field{Type::integer(8), offset}, wave.in(operation, 1, lane));
}

void forget(Access& access, Wave&, const Operation& operation, unsigned) {
  access.makeUndefined(access.pointer(operation.operands.size() - 1));
}

/// The operands are the value if it is a store, the address or the addresses, the mask, and what a load gives without
/// it.
template <bool IsStore>
void masked(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  Type type = (IsStore ? operation.operands[0] : operation.result).type;
  const Operand& addresses = operation.operands[IsStore];
  unsigned count = std::exchange(type.count, 1);
  if (type.bits % 8 || addresses.type.bits > 64)
    lacking(wave, operation);
  for (unsigned element = 0; element < count; ++element) {
    Pointer pointer{*elementOf(wave, addresses, lane, element), addresses.type.space};
    Field field{type, addresses.type.count == 1 ? element * type.bytes() : 0};
    bool isEnabled = wave.decide(*elementOf(wave, operation.operands[IsStore + 1], lane, element), "a mask");
    unsigned first = element * type.limbs();
    if (IsStore && isEnabled)
      access.store(pointer, field, wave.in(operation, 0, lane) + first);
    else if (isEnabled)
      access.load(pointer, field, wave.out(operation, lane) + first);
    else if (!IsStore)
      std::copy_n(wave.in(operation, 2, lane) + first, type.limbs(), wave.out(operation, lane) + first);
  }
}

template <bool (*Test)(uint64_t)>
void isInSegment(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    const Scalar& pointer = *wave.in(operation, 0, lane);
    *wave.out(operation, lane) = {.bits = Test(pointer.bits), .unknown = pointer.unknown != 0, .doubt = pointer.doubt};
  }
}

/// Stack slots are not reused before their function returns, so there is nothing to save.
void saveStack(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    setDoubtful(wave, operation, lane, Doubt::Open);
}

constexpr Meaning meanings[] = {
    {"getelementptr", getElementPointer},
    {"alloca", allocate},
    {"load", eachLane<load>},
    {"store", eachLane<store>},
    {"llvm.masked.load", eachLane<masked<false>>},
    {"llvm.masked.gather", eachLane<masked<false>>},
    {"llvm.masked.store", eachLane<masked<true>>},
    {"llvm.masked.scatter", eachLane<masked<true>>},
    {"llvm.memcpy", eachLane<copy>},
    {"llvm.memcpy.inline", eachLane<copy>},
    {"llvm.memmove", eachLane<copy>},
    {"llvm.memset", eachLane<fill>},
    {"llvm.memset.inline", eachLane<fill>},
    {"llvm.lifetime.start", eachLane<forget>},
    {"llvm.lifetime.end", eachLane<forget>},
    {"llvm.stacksave", saveStack},
    {"llvm.stackrestore", saveStack},
    {"llvm.amdgcn.is.shared", isInSegment<isLocalAddress>},
    {"llvm.amdgcn.is.private", isInSegment<isPrivateAddress>},
};

} // namespace

std::span<const Meaning> memoryMeanings() {
  return meanings;
}

} // namespace swell::check
