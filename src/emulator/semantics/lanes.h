#pragma once

// Turns a function of one lane's values into an ALU kernel. The function's types say how operands are read and written.

#include "emulator/semantics/semantics.h"
#include "emulator/wave.h"

#include <concepts>
#include <utility>

namespace swell::emulator {

/// An f16 operand. Arithmetic on it is done in double precision, which leaves one rounding that matters.
struct Half {
  double value;

  Half(double value) : value(value) {}
  operator double() const { return value; }
};

/// A result with its lane's bit of the second result.
template <typename Value>
struct WithFlag {
  Value value;
  bool flag;
};

/// The mode of f32, or of f16 and f64, as it holds for one instruction.
struct FloatControls {
  Rounding rounding = Rounding::Nearest;
  bool flushesInputs = false;
  bool flushesOutputs = false;
};

/// The low and the high dword of an operand, for each lane.
using LanePointers = std::array<const uint32_t*, 2>;

/// An ALU operation whose operands have been fetched, with their modifiers applied.
struct LaneCall {
  const Wave& wave;
  const Step& step;
  unsigned begin = 0; ///< the first active lane
  unsigned end = 0;
  FloatControls single;
  FloatControls other;
  std::array<LanePointers, 3> sources;
  std::array<uint32_t*, 2> result;
  uint64_t maskIn = 0;
  uint64_t maskOut = 0;
};

/// The optional first parameter of a lane function, for those that need more than their operands.
struct Lane {
  const LaneCall& call;
  unsigned index;

  bool clamps() const { return call.step.modifiers.clamp; }
  bool has(Trait trait) const { return call.wave.chip.has(trait); }
  const target::Modifiers& modifiers() const { return call.step.modifiers; }
};

template <std::unsigned_integral Bits>
constexpr Bits flushDenormal(Bits bits) {
  constexpr Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);
  constexpr Bits smallestNormal = Bits(1) << (sizeof(Bits) == 2 ? 10 : sizeof(Bits) == 4 ? 23 : 52);
  return Bits(bits & ~sign) < smallestNormal ? bits & sign : bits;
}

double decodeHalf(uint16_t bits, const FloatControls& controls);
uint16_t encodeHalf(double value, const LaneCall& call);

/// The value that an operand's bits stand for.
template <typename Value>
Value fromBits(uint64_t bits, const LaneCall& call) {
  if constexpr (std::same_as<Value, float>)
    return std::bit_cast<float>(call.single.flushesInputs ? flushDenormal(uint32_t(bits)) : uint32_t(bits));
  else if constexpr (std::same_as<Value, double>)
    return std::bit_cast<double>(call.other.flushesInputs ? flushDenormal(bits) : bits);
  else if constexpr (std::same_as<Value, Half>)
    return decodeHalf(uint16_t(bits), call.other);
  else
    return Value(bits);
}

template <typename Value>
uint64_t toBits(Value value, const LaneCall& call) {
  if constexpr (std::same_as<Value, float>)
    return call.single.flushesOutputs ? flushDenormal(std::bit_cast<uint32_t>(value)) : std::bit_cast<uint32_t>(value);
  else if constexpr (std::same_as<Value, double>)
    return call.other.flushesOutputs ? flushDenormal(std::bit_cast<uint64_t>(value)) : std::bit_cast<uint64_t>(value);
  else if constexpr (std::same_as<Value, Half>)
    return encodeHalf(value, call);
  else
    return std::make_unsigned_t<Value>(value);
}

namespace detail {

template <typename Value>
constexpr bool isWide = sizeof(Value) == 8 && !std::same_as<Value, Half>;

/// A `bool` parameter is the lane's bit of the mask operand.
template <typename Value>
Value loadLane(const LaneCall& call, size_t slot, unsigned lane) {
  if constexpr (std::same_as<Value, bool>)
    return call.maskIn >> lane & 1;
  else if constexpr (isWide<Value>)
    return fromBits<Value>(call.sources[slot][0][lane] | uint64_t(call.sources[slot][1][lane]) << 32, call);
  else
    return fromBits<Value>(call.sources[slot][0][lane], call);
}

template <typename Value>
void storeLane(LaneCall& call, unsigned lane, Value value) {
  uint64_t bits = toBits(value, call);
  call.result[0][lane] = uint32_t(bits);
  if constexpr (isWide<Value>)
    call.result[1][lane] = uint32_t(bits >> 32);
}

inline void storeLane(LaneCall& call, unsigned lane, bool value) {
  call.maskOut |= uint64_t(value) << lane;
}

template <typename Value>
void storeLane(LaneCall& call, unsigned lane, WithFlag<Value> value) {
  storeLane(call, lane, value.value);
  storeLane(call, lane, value.flag);
}

template <auto function, typename... Sources, size_t... slots>
void runLanes(LaneCall& shared, std::index_sequence<slots...>) {
  LaneCall call = shared; // a copy, which the results cannot alias
  for (unsigned lane = call.begin; lane < call.end; ++lane) {
    if constexpr (std::invocable<decltype(function), Lane, Sources...>)
      storeLane(call, lane, function(Lane{call, lane}, loadLane<Sources>(call, slots, lane)...));
    else
      storeLane(call, lane, function(loadLane<Sources>(call, slots, lane)...));
  }
  shared.maskOut = call.maskOut;
}

template <auto function, typename... Sources>
void kernel(LaneCall& call) {
  runLanes<function, Sources...>(call, std::index_sequence_for<Sources...>());
}

template <auto function, typename Result, typename... Sources>
constexpr LaneKernel kernelFor(Result (*)(Sources...)) {
  return kernel<function, Sources...>;
}

template <auto function, typename Result, typename... Sources>
constexpr LaneKernel kernelFor(Result (*)(Lane, Sources...)) {
  return kernel<function, Sources...>;
}

} // namespace detail

/// The semantics of an opcode that applies `function` to each lane.
template <auto function, Denormals denormals = Denormals::AsMode>
constexpr Semantics lanewise{
    .handler = executeAlu, .kernel = detail::kernelFor<function>(+function), .denormals = denormals};

} // namespace swell::emulator
