// Correctly rounded f32 quotients of one divisor, as softmax and normalisation have them. The usual sequence scales by
// both operands, so none of its ten instructions can be shared. Where f64 runs at full rate, one reciprocal serves all.
//
// The reciprocal is `head + tail`, good to 2^-60. Then `fma(x, head, x * tail)` is the exact quotient where an f64
// holds that, which covers the ties among denormals. Any other quotient of two f32 is at least 2^-49 away from a tie,
// so rounding it twice does no harm. Head and tail have one sign, so that infinities do not cancel.

#include "ir/analysis/loops.h"
#include "ir/intrinsics.h"
#include "lower/float/float.h"
#include "lower/float/float_builder.h"

#include <llvm/ADT/DenseMap.h>

#include <cmath>

namespace swell::lower {

using namespace ir;

namespace {

/// Keeps the head below the reciprocal, by far more than the error of one step of Newton's method.
constexpr double shortfall = 1 - 0x1p-20;

struct Reciprocal {
  Value head;
  Value tail;
};

Reciprocal reciprocalOf(FloatBuilder& b, Value narrow) {
  if (auto constant = floatValue(b.function, narrow); constant && constant->isNormal()) {
    const double divisor = constant->convertToDouble();
    const double head = shortfall / divisor;
    return {b.builder.floatConstant(f64, head), b.builder.floatConstant(f64, std::fma(-divisor, head, 1) / divisor)};
  }
  const Value divisor = b.widen(f64, narrow);
  const Value one = b.number(divisor, 1);
  auto residual = [&](Value estimate) { return b.fma(b.neg(divisor), estimate, one); };
  // The refinement makes NaNs of the reciprocals of zero and infinity.
  auto mended = [&](Value part) { return b.intrinsic(Intrinsic::div_fixup, {part, divisor, one}); };
  const Value estimate = b.intrinsic(Intrinsic::rcp, {divisor});
  const Value inverse = b.fma(residual(estimate), estimate, estimate);
  const Value head = b.mul(inverse, shortfall);
  const Value tail = b.mul(residual(head), inverse);
  return {mended(head), mended(tail)};
}

} // namespace

void shareDivisors(Function& function) {
  if (!function.subtarget.has(target::Feature::FullRateF64) || function.floatMode.strict)
    return;
  struct Divisor {
    uint32_t quotients = 0;
    Reciprocal reciprocal;
  };
  const LoopForest& loops = loopsOf(function);
  for (Block block : function.blocks()) {
    llvm::SmallDenseMap<uint32_t, Divisor> divisors;
    llvm::SmallVector<Value, 16> quotients;
    for (Value value : function.instructions(block)) {
      const Instruction& instruction = function[value];
      if (instruction.op == Op::FDiv && instruction.type == f32 && !instruction.has(flag::KeepsDenormals)) {
        quotients.push_back(value);
        ++divisors[function.operand(value, 1).index].quotients;
      }
    }
    for (Value quotient : quotients) {
      const Value divisor = function.operand(quotient, 1);
      const Block home = function[divisor].block;
      const Block loop = loops.loopOf(block);
      auto& [count, reciprocal] = divisors[divisor.index];
      if (count < 2 && home && (!loop || loops.contains(loop, home)))
        continue;
      Builder builder(function, quotient);
      FloatBuilder b(builder, function[quotient], f32);
      if (!reciprocal.head)
        reciprocal = reciprocalOf(b, divisor);
      const Value dividend = b.widen(f64, function.operand(quotient, 0));
      function.replace(quotient, b.narrow(f32, b.fma(dividend, reciprocal.head, b.mul(dividend, reciprocal.tail))));
    }
  }
}

} // namespace swell::lower
