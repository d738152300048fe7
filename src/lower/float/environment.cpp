// Reading and setting the rounding mode and the floating-point environment, which are fields of hardware registers.

#include "ir/intrinsics.h"
#include "lower/float/float_builder.h"
#include "target/isa/immediates.h"

namespace swell::lower {

using namespace ir;
using target::HardwareField;

namespace {

constexpr HardwareField roundingField{HardwareField::mode, 0, 4};
constexpr HardwareField controlField{HardwareField::mode, 0, 24};
constexpr HardwareField environmentField{HardwareField::mode, 0, 23};
constexpr unsigned trapStatusRegister = 3;
constexpr HardwareField exceptionField{trapStatusRegister, 0, 5};

/// What `llvm.get.rounding` gives for each value of the rounding field. The numbers from 8 on are AMD's, for where f32
/// rounds one way and the other types another.
constexpr unsigned roundingNumbers[16] = {1, 11, 14, 17, 8, 2, 15, 18, 9, 12, 3, 19, 10, 13, 16, 0};
/// The numbers 4 to 7 are unused, and without that gap each fits in four bits.
constexpr unsigned gap = 4;

/// The conversion in one direction, as sixteen entries of four bits.
constexpr uint64_t roundingTable(bool toField) {
  uint64_t table = 0;
  for (uint64_t field = 0; field < 16; ++field) {
    uint64_t packed = roundingNumbers[field] < gap ? roundingNumbers[field] : roundingNumbers[field] - gap;
    table |= toField ? field << 4 * packed : packed << 4 * field;
  }
  return table;
}

Value lookUp(Builder& builder, uint64_t table, Value index) {
  Value entries = builder.lshr(builder.int64(table), builder.zext(i64, builder.shl(index, 2)));
  return builder.bitAnd(builder.trunc(i32, entries), 15);
}

Value read(Builder& builder, HardwareField field) {
  return builder.intrinsic(Intrinsic::s_getreg, i32, {builder.int32(field.pack())});
}

Value write(Builder& builder, HardwareField field, Value bits) {
  return builder.intrinsic(Intrinsic::s_setreg, voidType, {builder.int32(field.pack()), bits});
}

} // namespace

Value lowerEnvironmentAccess(Builder& builder, const Instruction& access, Operands operands) {
  // Rounding, denormals, the clamp and IEEE bits, the enabled exceptions, and from gfx9 on the f16 overflow bit.
  uint64_t controlBits = builder.function.subtarget.generation >= target::Generation::Gfx9 ? 0x87f3ff : 0x7f3ff;
  switch (access.intrinsic()) {
  case Intrinsic::get_rounding: {
    Value packed = lookUp(builder, roundingTable(false), read(builder, roundingField));
    return builder.select(builder.icmp(Predicate::Ult, packed, gap), packed, builder.add(packed, gap));
  }
  case Intrinsic::set_rounding: {
    Value packed = builder.binary(Op::UMin, operands[0], builder.sub(operands[0], gap));
    return write(builder, roundingField, lookUp(builder, roundingTable(true), packed));
  }
  case Intrinsic::get_fpenv: {
    Value mode = read(builder, environmentField);
    return builder.resize(access.type, builder.pair(mode, read(builder, exceptionField)));
  }
  case Intrinsic::set_fpenv: {
    Value environment = builder.resize(i64, operands[0]);
    write(builder, environmentField, builder.low(environment));
    return write(builder, exceptionField, builder.high(environment));
  }
  case Intrinsic::get_fpmode:
    return builder.resize(access.type, builder.bitAnd(read(builder, controlField), controlBits));
  case Intrinsic::set_fpmode: {
    Value others = builder.bitAnd(read(builder, controlField), ~controlBits);
    return write(builder, controlField,
                 builder.bitOr(others, builder.bitAnd(builder.resize(i32, operands[0]), controlBits)));
  }
  default:
    return {};
  }
}

} // namespace swell::lower
