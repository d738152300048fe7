#pragma once

#include "check/random.h"
#include "function_text.h"

#include <llvm/ADT/ArrayRef.h>

namespace swell::fuzz {

using check::Random;

/// Writes random computations that are never undefined or poison.
class Expressions {
public:
  /// Each program uses a few types, so that its values meet.
  static std::vector<Type> choosePalette(Random& random);

  Expressions(FunctionText& text, Random& random, const std::vector<Type>& palette)
      : text(text), random(random), palette(palette) {}

  Type anyType() { return random.pick(palette); }
  /// Computes a value from `depth` levels of operations on what is at hand.
  Value compute(Type type, Kind need, unsigned depth);
  Value condition(bool uniform) { return comparison(i1, {.uniform = uniform}, 1); }
  Value comparison(Type type, Kind need, unsigned depth);
  /// A condition that is false, though the compiler cannot know it.
  Value never(bool uniform);
  /// An i32 below a power of two.
  Value index(unsigned limit, bool uniform);
  Value convert(const Value& value, Type type);
  Value resize(const Value& value, unsigned count);
  Value withoutNanOrDenormal(const Value& value);
  /// The bits of an exact value, as integers.
  Value bitsOf(const Value& value);

  Value constant(Type type);
  static Value oddNumbers(Type vector);
  static Value integer(Type type, int64_t number);
  static Value real(Type type, double number);
  Value unary(std::string_view opcode, const Value& value);
  Value binary(std::string_view opcode, const Value& a, const Value& b);
  Value cast(std::string_view opcode, const Value& value, Type type);
  Value select(const Value& condition, const Value& a, const Value& b, std::string_view opcode = "select");
  Value intrinsic(Type type, std::string_view name, llvm::ArrayRef<Value> operands, std::string_view flags = "");

  std::vector<Value> invariants; ///< values that dominate the whole function

private:
  template <typename... Parts>
  Value define(Type type, llvm::ArrayRef<Value> operands, const Parts&... parts);
  std::string scalarConstant(Type type);
  Value leaf(Type type, Kind need);
  Value idiom(Type type, Kind need, unsigned depth);
  Value integerOperation(Type type, Kind need, unsigned depth);
  Value division(const Value& a, Value b);
  Value narrowed(const Value& value, bool isSigned);
  Value exactFloatOperation(Type type, Kind need, unsigned depth);
  Value looseFloatOperation(Type type, Kind need, unsigned depth);
  Value vectorOperation(Type type, Kind need, unsigned depth);

  FunctionText& text;
  Random& random;
  const std::vector<Type>& palette;
};

} // namespace swell::fuzz
