// LLVM lets these intrinsics name what the hardware lacks, and llc encodes the low bits. So does swell, but says so.

#include "ir/intrinsics.h"
#include "lower/graphics/graphics.h"
#include "support/text.h"
#include "target/isa/graphics.h"

namespace swell::lower {
using namespace ir;

namespace {

struct Field {
  std::string_view name;
  unsigned operand;
  unsigned bits;
};

/// Where the channel is among the operands. The attribute follows it.
constexpr std::pair<Intrinsic, unsigned> attributeReaders[] = {
    {Intrinsic::interp_mov, 1},    {Intrinsic::interp_p1, 1},     {Intrinsic::interp_p2, 2},
    {Intrinsic::interp_p1_f16, 1}, {Intrinsic::interp_p2_f16, 2}, {Intrinsic::lds_param_load, 0},
};

bool isExport(Intrinsic intrinsic) {
  return intrinsic == Intrinsic::export_ || intrinsic == Intrinsic::export_compr || intrinsic == Intrinsic::export_row;
}

llvm::SmallVector<Field, 3> fieldsOf(Intrinsic intrinsic) {
  llvm::SmallVector<Field, 3> fields;
  if (const BufferAccess& buffer = info(intrinsic).buffer;
      buffer.action == BufferAction::TypedLoad || buffer.action == BufferAction::TypedStore)
    fields = {{"format", buffer.extra(), 7}};
  for (auto [reader, channel] : attributeReaders)
    if (intrinsic == reader)
      fields = {{"channel", channel, 2}, {"attribute", channel + 1, 6}};
  if (intrinsic == Intrinsic::interp_mov)
    fields.push_back({"parameter", 0, 2});
  if (isExport(intrinsic))
    fields = {{"export target", 0, 6}};
  return fields;
}

} // namespace

void fitImmediates(Function& function, llvm::function_ref<void(std::string)> warn) {
  for (Block block : function.blocks()) {
    for (Value value : function.instructions(block)) {
      if (function.op(value) != Op::Intrinsic)
        continue;
      for (const Field& field : fieldsOf(function[value].intrinsic())) {
        const uint64_t given = function.constantBits(function.operand(value, field.operand)).value_or(0);
        const uint64_t kept = given & lowBitMask(field.bits);
        if (kept != given) {
          warn(concat("there is no ", field.name, ' ', given, ", so it is cut to ", kept));
          function.setOperand(value, field.operand, function.constant(i32, kept));
        }
        if (isExport(function[value].intrinsic()) && !hasExportTarget(function.subtarget, kept))
          warn(concat(function.subtarget.processor->name, " has no export target ", kept));
      }
    }
  }
}

} // namespace swell::lower
