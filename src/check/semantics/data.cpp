// Operations that move values about without computing on them.

#include "check/reference/addresses.h"
#include "check/semantics/semantics.h"

#include <algorithm>

namespace swell::check {
namespace {

void copy(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    reinterpret(wave.in(operation, 0, lane), operation.operands[0].type, wave.out(operation, lane),
                operation.result.type);
}

/// Reads or writes a stack slot that is kept as a value.
void assign(Wave& wave, const Operation& operation) {
  unsigned scalars = operation.result.type.scalars();
  for (unsigned lane : wave.active)
    for (unsigned index = 0; index < scalars; ++index)
      wave.out(operation, lane)[index] = wave.in(operation, 0, lane)[index];
}

void unknowable(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    setDoubtful(wave, operation, lane, Doubt::Open);
}

/// Ends inline assembly. The numbers give the operand that holds each output, or -1 if none does, and its size.
void gatherOutputs(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    setDoubtful(wave, operation, lane, Doubt::Undef);
    Scalar* output = wave.out(operation, lane);
    for (size_t index = 0; index < operation.numbers.size(); index += 2) {
      if (operation.numbers[index] >= 0)
        std::copy_n(wave.in(operation, operation.numbers[index], lane), operation.numbers[index + 1], output);
      output += operation.numbers[index + 1];
    }
  }
}

void freeze(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    for (unsigned index = 0; index < operation.result.type.scalars(); ++index) {
      Scalar value = wave.in(operation, 0, lane)[index];
      value.doubt = std::min<Doubt>(value.doubt, Doubt::Open);
      wave.out(operation, lane)[index] = value;
    }
  }
}

void select(Wave& wave, const Operation& operation) {
  const Type& type = operation.result.type;
  bool byElement = operation.operands[0].type.count > 1;
  for (unsigned lane : wave.active) {
    for (unsigned index = 0; index < type.scalars(); ++index) {
      const Scalar& condition = wave.in(operation, 0, lane)[byElement ? index / type.limbs() : 0];
      Scalar chosen = wave.in(operation, condition.bits ? 1 : 2, lane)[index];
      if (condition.unknown)
        chosen = either(chosen, wave.in(operation, condition.bits ? 2 : 1, lane)[index], type, condition.doubt);
      wave.out(operation, lane)[index] = chosen;
    }
  }
  if (type.kind == Type::Float &&
      (operation.flags.noNans || operation.flags.noInfinities || operation.flags.noSignedZeros))
    applyFloatFlags(wave, operation);
}

void extractElement(Wave& wave, const Operation& operation) {
  const Operand& vector = operation.operands[0];
  for (unsigned lane : wave.active) {
    const Scalar& index = *wave.in(operation, 1, lane);
    if (index.doubt >= Doubt::Undef || wave.decide(index, "an element's index") >= vector.type.count)
      setDoubtful(wave, operation, lane, Doubt::Poison);
    else
      std::copy_n(elementOf(wave, vector, lane, index.bits), vector.type.limbs(), wave.out(operation, lane));
  }
}

void insertElement(Wave& wave, const Operation& operation) {
  const Type& type = operation.result.type;
  for (unsigned lane : wave.active) {
    const Scalar& index = *wave.in(operation, 2, lane);
    if (index.doubt >= Doubt::Undef || wave.decide(index, "an element's index") >= type.count) {
      setDoubtful(wave, operation, lane, Doubt::Poison);
      continue;
    }
    std::copy_n(wave.in(operation, 0, lane), type.scalars(), wave.out(operation, lane));
    std::copy_n(wave.in(operation, 1, lane), type.limbs(), wave.out(operation, lane) + index.bits * type.limbs());
  }
}

void shuffle(Wave& wave, const Operation& operation) {
  unsigned limbs = operation.result.type.limbs();
  int64_t count = operation.operands[0].type.count;
  for (unsigned lane : wave.active) {
    setDoubtful(wave, operation, lane, Doubt::Poison);
    Scalar* result = wave.out(operation, lane);
    for (int64_t source : operation.numbers) {
      if (source >= 0)
        std::copy_n(wave.in(operation, source >= count, lane) + source % count * limbs, limbs, result);
      result += limbs;
    }
  }
}

/// The number is the member's first scalar.
void extractValue(Wave& wave, const Operation& operation) {
  const Type& type = operation.result.type;
  for (unsigned lane : wave.active) {
    for (unsigned index = 0; index < type.scalars(); ++index) {
      Scalar value = wave.in(operation, 0, lane)[operation.numbers[0] + index];
      value.unknown &= lowMask(type.widthAt(index));
      wave.out(operation, lane)[index] = value;
    }
  }
}

void insertValue(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    Scalar* result = wave.out(operation, lane);
    std::copy_n(wave.in(operation, 0, lane), operation.result.type.scalars(), result);
    std::copy_n(wave.in(operation, 1, lane), operation.operands[1].type.scalars(), result + operation.numbers[0]);
  }
}

void castAddressSpace(Wave& wave, const Operation& operation) {
  const Type& from = operation.operands[0].type;
  const Type& to = operation.result.type;
  bool fattens = from.space == Space::Resource && to.space == Space::BufferPointer;
  if (!fattens && (from.bits > 64 || to.bits > 64 || from.space == Space::Constant32))
    lacking(wave, operation);
  for (unsigned lane : wave.active) {
    for (unsigned element = 0; element < to.count; ++element) {
      const Scalar* source = elementOf(wave, operation.operands[0], lane, element);
      Scalar* result = wave.out(operation, lane) + element * to.limbs();
      if (fattens)
        writeFatPointer(result, {source[0], source[1]}, {});
      else
        *result = castAddress(*source, from.space, to.space);
    }
  }
}

constexpr Meaning meanings[] = {
    {"assign", assign},
    {"bitcast", copy},
    {"freeze", freeze},
    {"select", select},
    {"extractelement", extractElement},
    {"insertelement", insertElement},
    {"shufflevector", shuffle},
    {"extractvalue", extractValue},
    {"insertvalue", insertValue},
    {"addrspacecast", castAddressSpace},
    {"llvm.amdgcn.addrspacecast.nonnull", castAddressSpace},
    {"llvm.amdgcn.strict.wwm", copy},
    {"llvm.amdgcn.wwm", copy},
    {"llvm.annotation", copy},
    {"llvm.ptr.annotation", copy},
    {"llvm.expect", copy},
    {"llvm.expect.with.probability", copy},
    {"llvm.launder.invariant.group", copy},
    {"llvm.strip.invariant.group", copy},
    {"llvm.invariant.start", unknowable},
    {"llvm.frameaddress", unknowable},
    {"llvm.returnaddress", unknowable},
    {"llvm.is.constant", unknowable},
    {"llvm.readcyclecounter", unknowable},
    {"llvm.readsteadycounter", unknowable},
    {"llvm.amdgcn.dispatch.id", unknowable},
    {"llvm.amdgcn.groupstaticsize", unknowable},
    {"llvm.amdgcn.queue.ptr", unknowable},
    {"llvm.amdgcn.s.getpc", unknowable},
    {"llvm.amdgcn.s.getreg", unknowable},
    {"llvm.amdgcn.s.memrealtime", unknowable},
    {"llvm.amdgcn.s.memtime", unknowable},
    {"asm", gatherOutputs},
};

} // namespace

std::span<const Meaning> dataMeanings() {
  return meanings;
}

} // namespace swell::check
