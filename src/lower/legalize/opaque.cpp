// Gives legal types to the operands and results of intrinsics and inline assembly.

#include "ir/intrinsics.h"
#include "lower/abi/abi.h"
#include "lower/legalize/legality.h"
#include "lower/legalize/legalizer.h"
#include "support/error.h"

namespace swell::lower {

using namespace ir;

namespace {

/// For an intrinsic that moves data of any type between lanes, one bit for each operand that is such data.
unsigned movedOperands(Intrinsic intrinsic) {
  switch (intrinsic) {
  case Intrinsic::readfirstlane:
  case Intrinsic::readlane:
  case Intrinsic::mov_dpp:
  case Intrinsic::mov_dpp8:
  case Intrinsic::permlane64:
  case Intrinsic::wave_shuffle:
  case Intrinsic::strict_wwm:
  case Intrinsic::wwm:
  case Intrinsic::strict_wqm:
  case Intrinsic::softwqm:
  case Intrinsic::wqm:
    return 0b1;
  case Intrinsic::update_dpp:
  case Intrinsic::permlane16:
  case Intrinsic::permlanex16:
  case Intrinsic::set_inactive:
  case Intrinsic::set_inactive_chain_arg:
    return 0b11;
  case Intrinsic::writelane:
    return 0b101;
  default:
    return 0;
  }
}

Value moveByDwords(Builder& builder, const Instruction& instruction, Operands operands, unsigned moved) {
  Instruction part = instruction;
  part.type = i32;
  part.knownLeadingZeros = 0;
  Values results;
  for (unsigned offset = 0; offset < instruction.type.bits(); offset += 32) {
    Values pieces(operands.begin(), operands.end());
    for (unsigned i = 0; i < pieces.size(); ++i)
      if (moved >> i & 1)
        pieces[i] = readField(builder, pieces[i], offset, 32);
    results.push_back(builder.append(part, pieces));
  }
  return readBits(builder, instruction.type, builder.buildVector(results));
}

/// The legal type whose low bits hold a value of `type`.
Type containerOf(Type type) {
  if (type.dwords() > maxTupleDwords)
    fail("a value of type ", type, " does not fit in the registers of one operand");
  return type.isVector() && type.elementBits() == 16 ? type.withLanes(type.dwords() * 2) : Type::tuple(type.dwords());
}

} // namespace

Value legalizeOpaque(Builder& builder, Value value) {
  Function& function = builder.function;
  const Instruction& instruction = function[value];
  Operands operands = function.operands(value);
  if (instruction.is(Intrinsic::is_shared) || instruction.is(Intrinsic::is_private)) {
    AddressSpace space = instruction.is(Intrinsic::is_shared) ? AddressSpace::Local : AddressSpace::Private;
    Value aperture = apertureBase(builder, space);
    return builder.icmp(Predicate::Eq, builder.high(operands[0]), aperture);
  }
  if (instruction.op == Op::Intrinsic && instruction.type != i32 && instruction.type != f32)
    if (unsigned moved = movedOperands(instruction.intrinsic()))
      return moveByDwords(builder, instruction, operands, moved);

  for (unsigned i = 0; i < operands.size(); ++i) {
    Type type = builder.type(operands[i]);
    if (!isLegalType(type) && !function.isConstant(operands[i]))
      function.setOperand(value, i, readDwords(builder, containerOf(type), operands[i]));
  }
  if (isLegalType(instruction.type))
    return {};
  Instruction widened = instruction;
  widened.type = containerOf(instruction.type);
  widened.knownLeadingZeros = 0;
  Value result = builder.append(widened, operands);
  builder.insertAfter(value);
  return readBits(builder, instruction.type, result);
}

} // namespace swell::lower
