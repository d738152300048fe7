#pragma once

#include "check/reference/real.h"
#include "check/semantics/semantics.h"

namespace llvm {
struct fltSemantics;
}

namespace swell::check {

/// One element of a floating-point operation, whose flags and denormal mode widen its operands and its result.
class FloatCase {
public:
  FloatCase(const Wave& wave, const Operation& operation, unsigned lane, unsigned element)
      : operation(operation), flags(operation.flags), format(operation.result.type.format), wave(wave), lane(lane),
        element(element) {}

  /// An operand of arithmetic, which may be flushed.
  Real operand(unsigned index);
  /// An operand of which only the sign changes.
  Real unflushed(unsigned index);
  Scalar bitsOf(unsigned index);
  /// The least and the greatest value of an integer operand.
  Real integer(unsigned index, bool isSigned);

  bool flushes(Format which) const { return which == Format::Single ? flags.flushSingle : flags.flushOthers; }
  Scalar result(Real real);
  Scalar unflushedResult(Real real);
  /// An integer result, of which the bits in `unknown` are open.
  Scalar integerResult(uint64_t bits, uint64_t unknown, unsigned width) const;
  /// Applies nnan, ninf and nsz.
  void applyFlags(Real& real);

  const Operation& operation;
  const Flags& flags;
  Format format;             ///< of the result
  Doubt doubt = Doubt::None; ///< of the operands read so far

private:
  const Wave& wave;
  unsigned lane;
  unsigned element;
};

using FloatRule = Scalar (*)(FloatCase&);

/// Fills `count` scalars of the result, from `first`.
void computeFloats(Wave& wave, const Operation& operation, unsigned first, unsigned count, FloatRule rule);

template <auto Rule>
void floating(Wave& wave, const Operation& operation) {
  computeFloats(wave, operation, 0, operation.result.type.count, Rule);
}

/// The format that the names of intrinsics call fp8, bf8 or fp4; otherwise null.
const llvm::fltSemantics* narrowFloatNamed(std::string_view name, const Hardware& hardware);

Real sum(const Real& a, const Real& b, Format format);
/// minnum or maxnum.
Real extremeNumber(const Real& a, const Real& b, bool greatest);
/// The result of `fcmp`, if it is the same for all that `a` and `b` permit.
std::optional<bool> comparesTrue(unsigned predicate, const Real& a, const Real& b);

} // namespace swell::check
