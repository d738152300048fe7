#include "check/reference/value.h"

#include "check/reference/real.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>

namespace swell::check {

Scalar asData(const Scalar& scalar, unsigned width) {
  if (scalar.object)
    return Scalar::doubtful(std::max(scalar.doubt, Doubt::Open), width, scalar.bits);
  return {.bits = scalar.bits, .unknown = scalar.unknown, .doubt = scalar.doubt};
}

Integer readInteger(const Scalar* limbs, unsigned bits) {
  Integer integer{llvm::APInt(bits, 0), llvm::APInt(bits, 0)};
  for (unsigned position = 0; position < bits; position += 64) {
    unsigned width = std::min(64u, bits - position);
    Scalar limb = asData(*limbs++, width);
    integer.value.insertBits(limb.bits, position, width);
    integer.unknown.insertBits(limb.unknown, position, width);
    integer.doubt = std::max(integer.doubt, limb.doubt);
  }
  return integer;
}

void writeInteger(Scalar* limbs, const Integer& integer) {
  unsigned bits = integer.value.getBitWidth();
  for (unsigned index = 0; index * 64 < bits; ++index) {
    uint64_t unknown =
        integer.doubt == Doubt::Poison ? lowMask(bits - index * 64) : integer.unknown.getRawData()[index];
    limbs[index] = {
        .bits = integer.value.getRawData()[index], .unknown = unknown, .doubt = unknown ? integer.doubt : Doubt::None};
  }
}

Scalar either(const Scalar& chosen, const Scalar& other, const Type& type, Doubt doubt) {
  doubt = std::max({doubt, chosen.doubt, other.doubt});
  if (type.kind == Type::Float) {
    Real real = readReal(chosen, type.format);
    real.include(readReal(other, type.format));
    real.doubt = doubt;
    return writeReal(real, type.format);
  }
  uint64_t unknown = chosen.unknown | other.unknown | (chosen.bits ^ other.bits);
  if (chosen.object != other.object || doubt == Doubt::Poison)
    unknown = lowMask(type.bits);
  return {.bits = chosen.bits, .unknown = unknown, .object = chosen.object, .doubt = unknown ? doubt : Doubt::None};
}

void reinterpret(const Scalar* source, const Type& from, Scalar* result, const Type& to) {
  if (from.bits == to.bits && from.count == to.count) {
    std::copy_n(source, from.scalars(), result);
    return;
  }
  unsigned index = 0;
  unsigned taken = 0;
  for (unsigned target = 0; target < to.scalars(); ++target) {
    unsigned width = to.widthAt(target);
    Scalar gathered;
    for (unsigned filled = 0; filled < width;) {
      unsigned available = index < from.scalars() ? from.widthAt(index) : 64;
      Scalar piece = index < from.scalars() ? asData(source[index], available) : Scalar::doubtful(Doubt::Undef, 64);
      unsigned step = std::min(width - filled, available - taken);
      uint64_t unknown = piece.unknown >> taken & lowMask(step);
      gathered.bits |= (piece.bits >> taken & lowMask(step)) << filled;
      gathered.unknown |= unknown << filled;
      if (unknown)
        gathered.doubt = std::max<Doubt>(gathered.doubt, piece.doubt);
      filled += step;
      taken += step;
      if (taken == available) {
        ++index;
        taken = 0;
      }
    }
    if (gathered.doubt == Doubt::Poison)
      gathered.unknown = lowMask(width);
    result[target] = gathered;
  }
}

bool permits(const Scalar& expected, uint64_t actual) {
  if (expected.object)
    return true;
  if ((expected.bits ^ actual) & ~expected.unknown)
    return false;
  if (expected.format == Format::None || !expected.unknown)
    return true;
  return readReal(expected, expected.format).contains(decode(actual, expected.format));
}

} // namespace swell::check
