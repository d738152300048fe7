// The vector unit's integer instructions.

#include "emulator/semantics/bits.h"
#include "emulator/semantics/lanes.h"

#include <algorithm>
#include <limits>

namespace swell::emulator {

using namespace target;
using namespace bits;

namespace {

using u16 = uint16_t;
using i16 = int16_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;

template <typename Integer>
Integer saturate(i64 exact) {
  return Integer(std::clamp<i64>(exact, std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max()));
}

/// Saturates under `clamp`, and else wraps.
template <typename Integer>
Integer narrow(Lane lane, i64 exact) {
  return lane.clamps() ? saturate<Integer>(exact) : Integer(exact);
}

template <typename Integer>
Integer add(Lane lane, Integer a, Integer b) {
  return narrow<Integer>(lane, i64(a) + b);
}

template <typename Integer>
Integer subtract(Lane lane, Integer a, Integer b) {
  return narrow<Integer>(lane, i64(a) - b);
}

template <typename Integer>
Integer subtractReversed(Lane lane, Integer a, Integer b) {
  return subtract(lane, b, a);
}

template <typename Result, typename Factor>
Result multiplyAdd(Lane lane, Factor a, Factor b, Result c) {
  return narrow<Result>(lane, i64(a) * b + c);
}

WithFlag<u32> withCarry(Lane lane, i64 exact) {
  return {narrow<u32>(lane, exact), exact >> 32 != 0};
}

template <typename Integer>
i64 product24(Integer a, Integer b) {
  return i64(extractField(a, 0, 24)) * extractField(b, 0, 24);
}

template <typename Integer>
Integer multiply24(Lane lane, Integer a, Integer b) {
  return narrow<Integer>(lane, product24(a, b));
}

template <typename Integer>
Integer multiplyHigh24(Integer a, Integer b) {
  return Integer(product24(a, b) >> 32);
}

template <typename Integer>
Integer multiplyAdd24(Lane lane, Integer a, Integer b, Integer c) {
  return narrow<Integer>(lane, product24(a, b) + c);
}

/// The flag is bit 64 of the exact result.
template <typename Wide, typename Factor>
WithFlag<Wide> multiplyAddWide(Lane lane, Factor a, Factor b, Wide c) {
  Wide sum = 0;
  bool overflows = __builtin_add_overflow(Wide(a) * Wide(b), c, &sum);
  bool flag = std::is_signed_v<Wide> ? (i64(sum) < 0) != overflows : overflows;
  if (overflows && lane.clamps())
    sum = std::is_signed_v<Wide> && flag ? std::numeric_limits<Wide>::min() : std::numeric_limits<Wide>::max();
  return {sum, flag};
}

template <typename Integer>
Integer shiftLeftReversed(u32 amount, Integer value) {
  return shiftLeft(value, amount);
}

template <typename Integer>
Integer shiftRightReversed(u32 amount, Integer value) {
  return shiftRight(value, amount);
}

template <typename Integer>
Integer minimum(Integer a, Integer b) {
  return std::min(a, b);
}

template <typename Integer>
Integer maximum(Integer a, Integer b) {
  return std::max(a, b);
}

template <typename Integer, Integer first(Integer, Integer), Integer second(Integer, Integer)>
Integer chain(Integer a, Integer b, Integer c) {
  return second(first(a, b), c);
}

template <typename Integer>
Integer median(Integer a, Integer b, Integer c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

template <typename Integer>
Integer extractVariableField(Integer value, u32 offset, u32 width) {
  return extractField(value, offset, width & 31);
}

template <typename Integer>
Integer select(Integer ifClear, Integer ifSet, bool condition) {
  return condition ? ifSet : ifClear;
}

/// The pair, shifted right. Written in dwords, it keeps the host's vectors full.
u32 funnel(u32 high, u32 low, u32 amount) {
  return low >> amount % 32 | high << 1 << (31 - amount % 32);
}

u32 permuteBytes(u32 high, u32 low, u32 selectors) {
  u64 bytes = u64(high) << 32 | low;
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    unsigned selector = selectors >> shift & 0xff;
    u64 byte = selector == 12 ? 0 : 0xff;
    if (selector < 8)
      byte = bytes >> 8 * selector;
    else if (selector < 12)
      byte = -(bytes >> (16 * (selector - 8) + 15) & 1);
    result |= u32(byte & 0xff) << shift;
  }
  return result;
}

template <typename Integer>
Integer lookUpBits(Lane lane, Integer a, Integer b, Integer c) {
  Integer result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if (lane.modifiers().extra >> row & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

template <unsigned half>
u32 countLowerLanes(Lane lane, u32 mask, u32 addend) {
  return std::popcount(mask & u32(((u64(1) << lane.index) - 1) >> 32 * half)) + addend;
}

u32 averageBytes(u32 a, u32 b, u32 roundUp) {
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8)
    result |= ((a >> shift & 0xff) + (b >> shift & 0xff) + (roundUp >> shift & 1)) / 2 << shift;
  return result;
}

/// With `masked`, a zero in the reference matches anything.
i64 sumOfDifferences(u32 a, u32 reference, unsigned width, bool masked) {
  i64 sum = 0;
  for (unsigned shift = 0; shift < 32; shift += width)
    if (i64 wanted = extractField(reference, shift, width); wanted || !masked)
      sum += std::abs(extractField(a, shift, width) - wanted);
  return sum;
}

template <unsigned width, bool masked = false, unsigned shift = 0>
u32 addDifferences(Lane lane, u32 a, u32 b, u32 c) {
  return narrow<u32>(lane, (sumOfDifferences(a, b, width, masked) << shift) + c);
}

template <bool masked>
u64 addQuadDifferences(Lane lane, u64 a, u32 b, u64 sums) {
  u64 result = 0;
  for (unsigned quad = 0; quad < 4; ++quad) {
    i64 sum = sumOfDifferences(u32(a >> 8 * quad), b, 8, masked) + u16(sums >> 16 * quad);
    result |= u64(narrow<u16>(lane, sum)) << 16 * quad;
  }
  return result;
}

void addWideQuadDifferences(Wave& wave, const Step& step) {
  forEachLane(wave.exec(), [&](unsigned lane) {
    u64 a = wave.readLane(step, 0, lane);
    u32 b = u32(wave.readLane(step, 1, lane));
    for (unsigned quad = 0; quad < 4; ++quad) {
      i64 sum = sumOfDifferences(u32(a >> 8 * quad), b, 8, true) + wave.vector(step.sources[2].code + quad)[lane];
      wave.vector(step.results[0].code + quad)[lane] = step.modifiers.clamp ? saturate<u32>(sum) : u32(sum);
    }
  });
}

i64 sumOfProducts(u32 a, u32 b, unsigned width, bool isSignedA, bool isSignedB) {
  auto element = [width](u32 packed, unsigned shift, bool isSigned) {
    return isSigned ? i64(extractField(i32(packed), shift, width)) : i64(extractField(packed, shift, width));
  };
  i64 sum = 0;
  for (unsigned shift = 0; shift < 32; shift += width)
    sum += element(a, shift, isSignedA) * element(b, shift, isSignedB);
  return sum;
}

template <typename Integer, unsigned width>
Integer dot(Lane lane, u32 a, u32 b, Integer c) {
  return narrow<Integer>(lane, sumOfProducts(a, b, width, std::is_signed_v<Integer>, std::is_signed_v<Integer>) + c);
}

/// The `neg` bits say which factors are signed.
template <unsigned width>
i32 mixedDot(Lane lane, u32 a, u32 b, i32 c) {
  return narrow<i32>(lane, sumOfProducts(a, b, width, lane.modifiers().neg & 1, lane.modifiers().neg & 2) + c);
}

template <typename Element>
u32 packSaturated(i64 low, i64 high) {
  using Unsigned = std::make_unsigned_t<Element>;
  return Unsigned(saturate<Element>(low)) | u32(Unsigned(saturate<Element>(high))) << widthOf<Element>;
}

template <typename Byte>
u16 shiftAndPack(i32 a, i32 b, u32 amount) {
  return u16(packSaturated<Byte>(shiftRight(a, amount), shiftRight(b, amount)));
}

void addArithmetic(SemanticsTable& table) {
  using enum Opcode;
  table.add({
      {v_add_nc_u32, lanewise<add<u32>>},
      {v_add_nc_i32, lanewise<add<i32>>},
      {v_add_nc_u16, lanewise<add<u16>>},
      {v_add_nc_i16, lanewise<add<i16>>},
      {v_sub_nc_u32, lanewise<subtract<u32>>},
      {v_sub_nc_i32, lanewise<subtract<i32>>},
      {v_sub_nc_u16, lanewise<subtract<u16>>},
      {v_sub_nc_i16, lanewise<subtract<i16>>},
      {v_subrev_nc_u32, lanewise<subtractReversed<u32>>},
      {v_subrev_nc_u16, lanewise<subtractReversed<u16>>},
      {v_add_co_ci_u32, lanewise<[](Lane lane, u32 a, u32 b, bool c) { return withCarry(lane, i64(a) + b + c); }>},
      {v_sub_co_ci_u32, lanewise<[](Lane lane, u32 a, u32 b, bool c) { return withCarry(lane, i64(a) - b - c); }>},
      {v_subrev_co_ci_u32, lanewise<[](Lane lane, u32 a, u32 b, bool c) { return withCarry(lane, i64(b) - a - c); }>},
      {v_add3_u32, lanewise<[](u32 a, u32 b, u32 c) { return a + b + c; }>},
      {v_xad_u32, lanewise<[](u32 a, u32 b, u32 c) { return (a ^ b) + c; }>},
      {v_lshl_add_u32, lanewise<[](u32 a, u32 b, u32 c) { return shiftLeft(a, b) + c; }>},
      {v_lshl_add_u64, lanewise<[](u64 a, u32 b, u64 c) { return (a << (b % 8 > 4 ? 0 : b % 8)) + c; }>},
      {v_add_lshl_u32, lanewise<[](u32 a, u32 b, u32 c) { return shiftLeft(a + b, c); }>},

      {v_mul_lo_u32, lanewise<[](u32 a, u32 b) { return a * b; }>},
      {v_mul_lo_u16, lanewise<[](Lane lane, u16 a, u16 b) { return narrow<u16>(lane, i64(a) * b); }>},
      {v_mul_hi_u32, lanewise<multiplyHigh<u32>>},
      {v_mul_hi_i32, lanewise<multiplyHigh<i32>>},
      {v_mul_u32_u24, lanewise<multiply24<u32>>},
      {v_mul_i32_i24, lanewise<multiply24<i32>>},
      {v_mul_hi_u32_u24, lanewise<multiplyHigh24<u32>>},
      {v_mul_hi_i32_i24, lanewise<multiplyHigh24<i32>>},
      {v_mad_u32_u24, lanewise<multiplyAdd24<u32>>},
      {v_mad_i32_i24, lanewise<multiplyAdd24<i32>>},
      {v_mad_u16, lanewise<multiplyAdd<u16, u16>>},
      {v_mad_i16, lanewise<multiplyAdd<i16, i16>>},
      {v_mad_u32_u16, lanewise<multiplyAdd<u32, u16>>},
      {v_mad_i32_i16, lanewise<multiplyAdd<i32, i16>>},
      {v_mad_u64_u32, lanewise<multiplyAddWide<u64, u32>>},
      {v_mad_i64_i32, lanewise<multiplyAddWide<i64, i32>>},
  });
  table.addAliases({
      {v_add_co_u32, v_add_co_ci_u32},
      {v_sub_co_u32, v_sub_co_ci_u32},
      {v_subrev_co_u32, v_subrev_co_ci_u32},
      {v_mad_legacy_u16, v_mad_u16},
      {v_mad_legacy_i16, v_mad_i16},
  });
}

template <typename Integer>
void addOrderings(SemanticsTable& table, Opcode min, Opcode max, Opcode min3, Opcode max3, Opcode med3) {
  table.add({
      {min, lanewise<minimum<Integer>>},
      {max, lanewise<maximum<Integer>>},
      {min3, lanewise<chain<Integer, minimum, minimum>>},
      {max3, lanewise<chain<Integer, maximum, maximum>>},
      {med3, lanewise<median<Integer>>},
  });
}

void addBitOperations(SemanticsTable& table) {
  using enum Opcode;
  table.add({
      {v_mov_b32, lanewise<identity<u32>>},
      {v_mov_b16, lanewise<identity<u16>>},
      {v_mov_b64, lanewise<identity<u64>>},
      {v_pk_mov_b32, lanewise<[](u32 low, u32 high) { return u64(high) << 32 | low; }>},
      {v_cndmask_b32, lanewise<select<u32>>},
      {v_cndmask_b16, lanewise<select<u16>>},
      {v_not_b32, lanewise<bitNot<u32>>},
      {v_not_b16, lanewise<bitNot<u16>>},
      {v_and_b32, lanewise<bitAnd<u32>>},
      {v_and_b16, lanewise<bitAnd<u16>>},
      {v_or_b32, lanewise<bitOr<u32>>},
      {v_or_b16, lanewise<bitOr<u16>>},
      {v_xor_b32, lanewise<bitXor<u32>>},
      {v_xor_b16, lanewise<bitXor<u16>>},
      {v_xnor_b32, lanewise<bitXnor<u32>>},
      {v_or3_b32, lanewise<chain<u32, bitOr, bitOr>>},
      {v_xor3_b32, lanewise<chain<u32, bitXor, bitXor>>},
      {v_and_or_b32, lanewise<chain<u32, bitAnd, bitOr>>},
      {v_lshl_or_b32, lanewise<chain<u32, shiftLeft, bitOr>>},
      {v_bitop3_b32, lanewise<lookUpBits<u32>>},
      {v_bitop3_b16, lanewise<lookUpBits<u16>>},

      {v_lshlrev_b16, lanewise<shiftLeftReversed<u16>>},
      {v_lshlrev_b32, lanewise<shiftLeftReversed<u32>>},
      {v_lshlrev_b64, lanewise<shiftLeftReversed<u64>>},
      {v_lshrrev_b16, lanewise<shiftRightReversed<u16>>},
      {v_lshrrev_b32, lanewise<shiftRightReversed<u32>>},
      {v_lshrrev_b64, lanewise<shiftRightReversed<u64>>},
      {v_ashrrev_i16, lanewise<shiftRightReversed<i16>>},
      {v_ashrrev_i32, lanewise<shiftRightReversed<i32>>},
      {v_ashrrev_i64, lanewise<shiftRightReversed<i64>>},
      {v_lshl_b32, lanewise<shiftLeft<u32>>},
      {v_lshl_b64, lanewise<shiftLeft<u64>>},
      {v_lshr_b32, lanewise<shiftRight<u32>>},
      {v_lshr_b64, lanewise<shiftRight<u64>>},
      {v_ashr_i32, lanewise<shiftRight<i32>>},
      {v_ashr_i64, lanewise<shiftRight<i64>>},
      {v_alignbit_b32, lanewise<funnel>},
      {v_alignbyte_b32, lanewise<[](u32 high, u32 low, u32 bytes) { return funnel(high, low, 8 * bytes); }>},

      {v_bfe_u32, lanewise<extractVariableField<u32>>},
      {v_bfe_i32, lanewise<extractVariableField<i32>>},
      {v_bfi_b32, lanewise<[](u32 mask, u32 a, u32 b) { return (a & mask) | (b & ~mask); }>},
      {v_bfm_b32, lanewise<fieldMask<u32>>},
      {v_perm_b32, lanewise<permuteBytes>},
      {v_bfrev_b32, lanewise<reverse<u32>>},
      {v_clz_i32_u32, lanewise<leadingZeros<u32>>},
      {v_ctz_i32_b32, lanewise<trailingZeros<u32>>},
      {v_cls_i32, lanewise<leadingSigns<i32>>},
      {v_bcnt_u32_b32, lanewise<[](u32 a, u32 b) { return std::popcount(a) + b; }>},
      {v_mbcnt_lo_u32_b32, lanewise<countLowerLanes<0>>},
      {v_mbcnt_hi_u32_b32, lanewise<countLowerLanes<1>>},
      {v_prng_b32, lanewise<[](u32 a) { return a << 1 ^ (a >> 31) * 197; }>},
  });
  table.addAliases({{v_accvgpr_mov_b32, v_mov_b32}, {v_accvgpr_read_b32, v_mov_b32}, {v_accvgpr_write_b32, v_mov_b32}});
}

void addSubwordOperations(SemanticsTable& table) {
  using enum Opcode;
  table.add({
      {v_cvt_i32_i16, lanewise<[](i16 a) { return i32(a); }>},
      {v_cvt_u32_u16, lanewise<[](u16 a) { return u32(a); }>},
      {v_cvt_pk_u16_u32, lanewise<[](u32 a, u32 b) { return packSaturated<u16>(a, b); }>},
      {v_cvt_pk_i16_i32, lanewise<[](i32 a, i32 b) { return packSaturated<i16>(a, b); }>},
      {v_sat_pk_u8_i16, lanewise<[](i32 a) { return u16(packSaturated<uint8_t>(i16(a), a >> 16)); }>},
      {v_ashr_pk_i8_i32, lanewise<shiftAndPack<int8_t>>},
      {v_ashr_pk_u8_i32, lanewise<shiftAndPack<uint8_t>>},
      {v_lerp_u8, lanewise<averageBytes>},
      {v_sad_u8, lanewise<addDifferences<8>>},
      {v_sad_hi_u8, lanewise<addDifferences<8, false, 16>>},
      {v_sad_u16, lanewise<addDifferences<16>>},
      {v_sad_u32, lanewise<addDifferences<32>>},
      {v_msad_u8, lanewise<addDifferences<8, true>>},
      {v_qsad_pk_u16_u8, lanewise<addQuadDifferences<false>>},
      {v_mqsad_pk_u16_u8, lanewise<addQuadDifferences<true>>},
      {v_mqsad_u32_u8, addWideQuadDifferences},
      {v_dot2_i32_i16, lanewise<dot<i32, 16>>},
      {v_dot2_u32_u16, lanewise<dot<u32, 16>>},
      {v_dot4_i32_i8, lanewise<dot<i32, 8>>},
      {v_dot4_u32_u8, lanewise<dot<u32, 8>>},
      {v_dot8_i32_i4, lanewise<dot<i32, 4>>},
      {v_dot8_u32_u4, lanewise<dot<u32, 4>>},
      {v_dot4_i32_iu8, lanewise<mixedDot<8>>},
      {v_dot8_i32_iu4, lanewise<mixedDot<4>>},
  });
  table.addAliases(
      {{v_dot2c_i32_i16, v_dot2_i32_i16}, {v_dot4c_i32_i8, v_dot4_i32_i8}, {v_dot8c_i32_i4, v_dot8_i32_i4}});
  table.addPacked({
      {v_pk_add_u16, v_add_nc_u16},
      {v_pk_add_i16, v_add_nc_i16},
      {v_pk_sub_u16, v_sub_nc_u16},
      {v_pk_sub_i16, v_sub_nc_i16},
      {v_pk_mul_lo_u16, v_mul_lo_u16},
      {v_pk_mad_u16, v_mad_u16},
      {v_pk_mad_i16, v_mad_i16},
      {v_pk_min_u16, v_min_u16},
      {v_pk_min_i16, v_min_i16},
      {v_pk_max_u16, v_max_u16},
      {v_pk_max_i16, v_max_i16},
      {v_pk_lshlrev_b16, v_lshlrev_b16},
      {v_pk_lshrrev_b16, v_lshrrev_b16},
      {v_pk_ashrrev_i16, v_ashrrev_i16},
  });
}

} // namespace

void addIntegerSemantics(SemanticsTable& table) {
  using enum Opcode;
  addArithmetic(table);
  addOrderings<u32>(table, v_min_u32, v_max_u32, v_min3_u32, v_max3_u32, v_med3_u32);
  addOrderings<i32>(table, v_min_i32, v_max_i32, v_min3_i32, v_max3_i32, v_med3_i32);
  addOrderings<u16>(table, v_min_u16, v_max_u16, v_min3_u16, v_max3_u16, v_med3_u16);
  addOrderings<i16>(table, v_min_i16, v_max_i16, v_min3_i16, v_max3_i16, v_med3_i16);
  table.add({
      {v_minmax_u32, lanewise<chain<u32, minimum, maximum>>},
      {v_minmax_i32, lanewise<chain<i32, minimum, maximum>>},
      {v_maxmin_u32, lanewise<chain<u32, maximum, minimum>>},
      {v_maxmin_i32, lanewise<chain<i32, maximum, minimum>>},
  });
  addBitOperations(table);
  addSubwordOperations(table);
}

} // namespace swell::emulator
