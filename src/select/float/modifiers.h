#pragma once

#include "select/context.h"

namespace swell::select {

/// A value, and what happens to its sign: first `abs`, then `neg`.
struct SignedValue {
  ir::Value value;
  bool neg = false;
  bool abs = false;
};

/// What is under the negations and absolute values that make up `value`.
SignedValue stripSigns(const ir::Function& function, ir::Value value);

/// `value` as the source of a floating-point instruction. Negations, absolute values and the choice of a half become
/// modifiers, however they are stacked; so do those of each lane of a pair.
Source floatSource(Context& context, ir::Value value);

/// The same for a mixed-precision instruction, which also does a widening from f16.
Source mixedSource(const Context& context, ir::Value value);

/// `source` with the opposite sign, in both lanes if it is `packed`.
Source negated(Source source, bool packed = false);

} // namespace swell::select
