#pragma once

// Turns a function of one lane's values into an ALU kernel. The function's types say how operands are read and written.

#include "emulator/semantics/semantics.h"
#include "emulator/simd.h"
#include "emulator/wave.h"

#include <concepts>
#include <cstring>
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

  bool operator==(const FloatControls&) const = default;
};

SWELL_INLINE FloatControls controlsFor(const Wave& wave, Denormals denormals, bool isSingle) {
  bool keepsAll = denormals == Denormals::Selected && !wave.chip.has(Trait::MinMaxHonourDenormals);
  bool flushesAll = denormals == Denormals::Flushed;
  bool keepsInputs = keepsAll || denormals == Denormals::InputsKept || wave.mode.keepsInputDenormals(isSingle);
  bool keepsOutputs = keepsAll || wave.mode.keepsOutputDenormals(isSingle);
  return {wave.mode.rounding(isSingle), flushesAll || !keepsInputs, flushesAll || !keepsOutputs};
}

/// The low and the high dword of an operand, for each lane.
using LanePointers = std::array<const uint32_t*, 2>;

/// An ALU operation whose operands have been fetched, with their modifiers applied.
struct LaneCall {
  LaneCall(const Wave& wave, const Step& step) : wave(wave), step(step), clamps(step.modifiers.clamp) {}

  const Wave& wave;
  const Step& step;
  bool clamps;
  unsigned begin = 0; ///< the first active lane, or the start of its row
  unsigned end = 0;
  FloatControls single;
  FloatControls other;
  std::array<LanePointers, 3> sources;
  std::array<uint32_t*, 2> result;
  uint64_t written = UINT64_MAX; ///< the lanes of the result that a kernel sets
  uint64_t maskIn = 0;
  uint64_t maskOut = 0;
};

/// The optional first parameter of a lane function, for those that need more than their operands.
struct Lane {
  const LaneCall& call;
  unsigned index;

  bool clamps() const { return call.clamps; }
  bool has(Trait trait) const { return call.wave.chip.has(trait); }
  const target::Modifiers& modifiers() const { return call.step.modifiers; }
};

template <std::unsigned_integral Bits>
constexpr Bits flushDenormal(Bits bits) {
  constexpr Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);
  constexpr Bits smallestNormal = Bits(1) << (sizeof(Bits) == 2 ? 10 : sizeof(Bits) == 4 ? 23 : 52);
  return Bits(bits & ~sign) < smallestNormal ? bits & sign : bits;
}

SWELL_INLINE double decodeHalf(uint16_t bits, const FloatControls& controls) {
  return formats::f16.decode(controls.flushesInputs ? flushDenormal(bits) : bits);
}

SWELL_INLINE uint16_t encodeHalf(double value, const LaneCall& call) {
  auto bits = uint16_t(formats::f16.encode(value, call.other.rounding, call.wave.mode.bits & Mode::halfOverflowClamps));
  return call.other.flushesOutputs ? flushDenormal(bits) : bits;
}

/// The value that an operand's bits stand for.
template <typename Value>
SWELL_INLINE Value fromBits(uint64_t bits, const LaneCall& call) {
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
SWELL_INLINE uint64_t toBits(Value value, const LaneCall& call) {
  if constexpr (std::same_as<Value, float>)
    return call.single.flushesOutputs ? flushDenormal(std::bit_cast<uint32_t>(value)) : std::bit_cast<uint32_t>(value);
  else if constexpr (std::same_as<Value, double>)
    return call.other.flushesOutputs ? flushDenormal(std::bit_cast<uint64_t>(value)) : std::bit_cast<uint64_t>(value);
  else if constexpr (std::same_as<Value, Half>)
    return encodeHalf(value, call);
  else
    return std::make_unsigned_t<Value>(value);
}

/// Copies a row of lanes, where their bits are set.
SWELL_INLINE void blendRow(uint32_t* __restrict target, const uint32_t* __restrict values, uint32_t mask) {
  SWELL_ROW_LOOP
  for (unsigned lane = 0; lane < rowLanes; ++lane) {
    uint32_t old = target[lane];
    uint32_t value = values[lane];
    target[lane] = mask & laneBits[lane] ? value : old;
  }
}

namespace detail {

template <typename Value>
constexpr bool isWide = sizeof(Value) == 8 && !std::same_as<Value, Half>;

template <typename Value>
constexpr bool isFloat = std::floating_point<Value> || std::same_as<Value, Half>;

/// A `bool` parameter is the lane's bit of the mask operand.
template <typename Value>
SWELL_INLINE Value loadLane(const LaneCall& call, size_t slot, size_t lane, bool maskBit = false) {
  if constexpr (std::same_as<Value, bool>)
    return maskBit;
  else if constexpr (isWide<Value>)
    return fromBits<Value>(call.sources[slot][0][lane] | uint64_t(call.sources[slot][1][lane]) << 32, call);
  else
    return fromBits<Value>(call.sources[slot][0][lane], call);
}

/// These put a result into `rows`, and give its flag.
template <typename Value>
SWELL_INLINE bool storeLane(const LaneCall& call, std::array<uint32_t*, 2> rows, size_t lane, Value value) {
  uint64_t bits = toBits(value, call);
  rows[0][lane] = uint32_t(bits);
  if constexpr (isWide<Value>)
    rows[1][lane] = uint32_t(bits >> 32);
  return false;
}

SWELL_INLINE bool storeLane(const LaneCall&, std::array<uint32_t*, 2>, size_t, bool value) {
  return value;
}

template <typename Value>
SWELL_INLINE bool storeLane(const LaneCall& call, std::array<uint32_t*, 2> rows, size_t lane, WithFlag<Value> value) {
  storeLane(call, rows, lane, value.value);
  return value.flag;
}

template <typename Result>
constexpr unsigned dwordsOf = std::same_as<Result, bool> ? 0 : 1 + isWide<Result>;
template <typename Value>
constexpr unsigned dwordsOf<WithFlag<Value>> = dwordsOf<Value>;

template <typename Value>
constexpr bool isDword = sizeof(Value) == 4 || std::same_as<Value, bool>;
template <typename Value>
constexpr bool isDword<WithFlag<Value>> = isDword<Value>;

template <auto function, Denormals denormals, bool takesLane, typename Result, typename... Sources>
struct Kernels {
  template <size_t... slots>
  SWELL_INLINE static Result compute(const LaneCall& call, size_t lane, [[maybe_unused]] bool maskBit,
                                     std::index_sequence<slots...>) {
    if constexpr (takesLane)
      return function(Lane{call, unsigned(lane)}, loadLane<Sources>(call, slots, lane, maskBit)...);
    else
      return function(loadLane<Sources>(call, slots, lane, maskBit)...);
  }

  static void byLanes(LaneCall& shared) {
    const LaneCall call = shared; // a copy, which the results cannot alias
    uint64_t flags = 0;
    for (unsigned lane = call.begin; lane < call.end; ++lane) {
      if (!(call.written >> lane & 1))
        continue;
      Result result = compute(call, lane, call.maskIn >> lane & 1, std::index_sequence_for<Sources...>());
      flags |= uint64_t(storeLane(call, call.result, lane, result)) << lane;
    }
    shared.maskOut = flags;
  }

  static constexpr bool usesMode = (isFloat<Result> || ... || isFloat<Sources>);
  static constexpr bool flushes = denormals == Denormals::Flushed;
  static constexpr FloatControls usual{Rounding::Nearest, flushes, flushes};

  /// Compiled for the usual float mode and no clamp, which leaves little in the loop. A result may be a source too.
  SWELL_INLINE static uint64_t computeRows(LaneCall call, uint64_t active) {
    call.clamps = false;
    if (usesMode)
      call.single = call.other = usual;
    uint64_t allFlags = 0;
#pragma GCC unroll 1
    for (size_t first = call.begin; first < call.end; first += rowLanes) {
      uint32_t rows[2][rowLanes];
      auto mask = uint32_t(call.maskIn >> first);
      uint32_t flags = 0;
      SWELL_ROW_LOOP
      for (unsigned lane = 0; lane < rowLanes; ++lane) {
        Result result = compute(call, first + lane, mask & laneBits[lane], std::index_sequence_for<Sources...>());
        flags |= -uint32_t(storeLane(call, {rows[0], rows[1]}, lane, result)) & laneBits[lane];
      }
      for (unsigned dword = 0; dword != dwordsOf<Result>; ++dword) {
        if (auto taken = uint32_t(active >> first); taken == UINT32_MAX)
          std::memcpy(call.result[dword] + first, rows[dword], sizeof rows[dword]);
        else
          blendRow(call.result[dword] + first, rows[dword], taken);
      }
      allFlags |= uint64_t(flags) << first;
    }
    return allFlags & active;
  }

  SWELL_SIMD static void byRows(LaneCall& call) {
    if (call.clamps || (usesMode && (call.single != usual || call.other != usual))) [[unlikely]]
      return call.step.semantics->kernel(call);
    call.maskOut = computeRows(call, call.written);
  }

  template <typename Source>
  SWELL_INLINE static void fetch(LaneCall& call, size_t slot, Lanes& copy) {
    target::OperandCode name = call.step.sources[slot].code;
    const Lanes* constant = call.step.constantLanes[slot];
    if constexpr (std::same_as<Source, bool>) {
      call.maskIn = constant ? call.step.constants[slot] : call.wave.pairAt(name);
    } else if (constant) {
      call.sources[slot][0] = constant->data();
    } else if (name >= target::code::firstVgpr) {
      call.sources[slot][0] = call.wave.vectors[name - target::code::firstVgpr].data();
    } else {
      copy.fill(call.wave.scalars[name]);
      call.sources[slot][0] = copy.data();
    }
  }

  SWELL_SIMD static void direct(Wave& wave, const Step& step) {
    constexpr uint32_t fields = Mode::indexesVgprs | (usesMode ? Mode::roundingFields | Mode::denormalFields : 0);
    if ((wave.mode.bits ^ Mode::denormalFields) & fields) [[unlikely]]
      return executePlain(wave, step);
    LaneCall call(wave, step);
    call.end = wave.size;
    std::array<Lanes, sizeof...(Sources)> copies;
    size_t slot = 0;
    ((fetch<Sources>(call, slot, copies[slot]), ++slot), ...);
    if constexpr (dwordsOf<Result> != 0)
      call.result[0] = wave.vector(step.results[0].code).data();
    [[maybe_unused]] uint64_t flags = computeRows(call, wave.exec());
    if constexpr (std::same_as<Result, bool>) {
      if (step.has(Flag::WritesExec))
        wave.setExec(flags);
      wave.write(step.results[0], flags);
    } else if constexpr (!std::is_arithmetic_v<Result>) {
      wave.write(step.results[1], flags);
    }
  }

  /// Only operations on dwords are common enough to be worth a third copy.
  static constexpr Handler directHandler() {
    if constexpr ((isDword<Result> && ... && isDword<Sources>))
      return direct;
    else
      return nullptr;
  }

  static constexpr Semantics semantics{.handler = executeAlu,
                                       .specialise = specialiseAlu,
                                       .kernel = byLanes,
                                       .rowKernel = byRows,
                                       .direct = directHandler(),
                                       .denormals = denormals};
};

template <auto function, Denormals denormals, typename Result, typename... Sources>
constexpr Semantics semanticsFor(Result (*)(Sources...)) {
  return Kernels<function, denormals, false, Result, Sources...>::semantics;
}

template <auto function, Denormals denormals, typename Result, typename... Sources>
constexpr Semantics semanticsFor(Result (*)(Lane, Sources...)) {
  return Kernels<function, denormals, true, Result, Sources...>::semantics;
}

} // namespace detail

/// The semantics of an opcode that applies `function` to each lane.
template <auto function, Denormals denormals = Denormals::AsMode>
constexpr Semantics lanewise = detail::semanticsFor<function, denormals>(+function);

} // namespace swell::emulator
