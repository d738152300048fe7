#include "emulator/float_formats.h"

#include <gtest/gtest.h>
#include <llvm/ADT/APFloat.h>

#include <bit>
#include <cmath>

namespace swell::emulator {
namespace {

using llvm::APFloat;

struct Pair {
  FloatFormat format;
  const llvm::fltSemantics& reference;
};

const Pair pairs[] = {
    {formats::f16, APFloat::IEEEhalf()},           {formats::bf16, APFloat::BFloat()},
    {formats::fp8, APFloat::Float8E4M3FN()},       {formats::bf8, APFloat::Float8E5M2()},
    {formats::fp8Fnuz, APFloat::Float8E4M3FNUZ()}, {formats::bf8Fnuz, APFloat::Float8E5M2FNUZ()},
    {formats::fp6, APFloat::Float6E2M3FN()},       {formats::bf6, APFloat::Float6E3M2FN()},
    {formats::fp4, APFloat::Float4E2M1FN()},
};

TEST(FloatFormats, DecodeEveryValueAsLlvmDoes) {
  for (const auto& [format, reference] : pairs) {
    for (uint32_t bits = 0; bits < 1u << format.bits(); ++bits) {
      APFloat expected(reference, llvm::APInt(format.bits(), bits));
      if (expected.isNaN())
        ASSERT_TRUE(std::isnan(format.decode(bits))) << bits;
      else
        ASSERT_EQ(std::bit_cast<uint64_t>(format.decode(bits)), std::bit_cast<uint64_t>(expected.convertToDouble()))
            << bits;
    }
  }
}

TEST(FloatFormats, RoundBetweenEveryTwoValuesAsLlvmDoes) {
  constexpr std::pair<Rounding, llvm::RoundingMode> modes[] = {{Rounding::Nearest, APFloat::rmNearestTiesToEven},
                                                               {Rounding::Up, APFloat::rmTowardPositive},
                                                               {Rounding::Down, APFloat::rmTowardNegative},
                                                               {Rounding::TowardZero, APFloat::rmTowardZero}};
  for (const auto& [format, reference] : pairs) {
    for (uint32_t bits = 1; bits < 1u << format.bits(); ++bits) {
      double low = format.decode(bits - 1);
      double gap = format.decode(bits) - low;
      if (!std::isfinite(gap))
        continue;
      for (double value : {low, low + gap / 4, low + gap / 2, low + gap * 3 / 4}) {
        for (auto [rounding, mode] : modes) {
          APFloat expected(value);
          bool isInexact = false;
          expected.convert(reference, mode, &isInexact);
          ASSERT_EQ(format.encode(value, rounding), expected.bitcastToAPInt().getZExtValue()) << value;
        }
      }
    }
  }
}

TEST(FloatFormats, Overflow) {
  EXPECT_EQ(formats::f16.encode(65520), 0x7c00u);
  EXPECT_EQ(formats::f16.encode(1e300, Rounding::Down), 0x7bffu);
  EXPECT_EQ(formats::f16.encode(-1e9, Rounding::Nearest, true), 0xfbffu);
  EXPECT_EQ(formats::fp8.encode(1000), 0x7fu);
  EXPECT_EQ(formats::fp8Fnuz.encode(1000), 0x80u);
  EXPECT_EQ(formats::fp4.encode(-1000), 0xfu);
}

} // namespace
} // namespace swell::emulator
