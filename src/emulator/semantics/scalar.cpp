// The scalar unit's integer instructions.

#include "emulator/semantics/bits.h"
#include "emulator/semantics/semantics.h"
#include "emulator/wave.h"

namespace swell::emulator {

using namespace target;
using namespace bits;

namespace {

using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;

/// Calls a function with the instruction's sources. A first parameter `bool&` is SCC.
template <typename Result, typename A>
Result call(Result (*function)(A), Wave& wave, const Step& step) {
  return function(A(wave.readSource(step, 0)));
}

template <typename Result, typename A, typename B>
Result call(Result (*function)(A, B), Wave& wave, const Step& step) {
  return function(A(wave.readSource(step, 0)), B(wave.readSource(step, 1)));
}

template <typename Result, typename A, typename B>
Result call(Result (*function)(bool&, A, B), Wave& wave, const Step& step) {
  return function(wave.scc, A(wave.readSource(step, 0)), B(wave.readSource(step, 1)));
}

template <auto function>
void plain(Wave& wave, const Step& step) {
  wave.write(step.results[0], u64(call(+function, wave, step)));
}

/// SCC says whether the result is not zero.
template <auto function>
void tested(Wave& wave, const Step& step) {
  auto result = call(+function, wave, step);
  wave.scc = result != 0;
  wave.write(step.results[0], u64(result));
}

/// Changes its register, given the source or else the signed immediate.
template <auto function>
void updating(Wave& wave, const Step& step) {
  u64 operand = step.sources[0].isPresent() ? wave.readSource(step, 0) : u64(int16_t(step.modifiers.immediate));
  wave.write(step.results[0], function(wave.scc, wave.read(step.results[0]), operand));
}

/// Combines the source with EXEC, and leaves the old or the new EXEC in the result.
template <auto function, bool savesOld = true>
void withExec(Wave& wave, const Step& step) {
  Operand exec = Operand::registers(code::exec, step.info->results[0].dwords);
  u64 old = wave.read(exec);
  wave.write(exec, function(wave.readSource(step, 0), old));
  u64 changed = wave.read(exec);
  wave.scc = changed != 0;
  wave.write(step.results[0], savesOld ? old : changed);
}

template <typename Integer>
Integer andNot(Integer a, Integer b) {
  return a & ~b;
}

template <typename Integer>
Integer orNot(Integer a, Integer b) {
  return a | ~b;
}

template <typename Integer>
Integer nand(Integer a, Integer b) {
  return ~(a & b);
}

template <typename Integer>
Integer nor(Integer a, Integer b) {
  return ~(a | b);
}

u64 notAnd(u64 a, u64 b) {
  return ~a & b;
}

u64 notOr(u64 a, u64 b) {
  return ~a | b;
}

u32 withCarry(bool& scc, u64 exact) {
  scc = exact >> 32;
  return u32(exact);
}

i32 withOverflow(bool& scc, i64 exact) {
  scc = exact != i32(exact);
  return i32(exact);
}

template <unsigned amount>
u32 shiftAndAdd(bool& scc, u32 a, u32 b) {
  return withCarry(scc, (u64(a) << amount) + b);
}

template <typename Integer>
Integer minimum(bool& scc, Integer a, Integer b) {
  scc = a < b;
  return scc ? a : b;
}

template <typename Integer>
Integer maximum(bool& scc, Integer a, Integer b) {
  scc = a > b;
  return scc ? a : b;
}

template <typename Integer>
Integer extractPackedField(Integer value, u32 field) {
  return extractField(value, field, field >> 16 & 127);
}

template <typename Integer>
Integer quadMask(Integer value) {
  Integer mask = 0;
  for (unsigned quad = 0; quad < widthOf<Integer> / 4; ++quad)
    mask |= Integer((value >> 4 * quad & 15) != 0) << quad;
  return mask;
}

template <typename Integer>
Integer wholeQuads(Integer value) {
  return ((value | value >> 1 | value >> 2 | value >> 3) & Integer(0x1111'1111'1111'1111)) * 15;
}

template <typename Integer>
i32 trailingOnes(Integer value) {
  return trailingZeros<Integer>(~value);
}

template <typename Integer, bool bit>
i32 countBits(Integer value) {
  return std::popcount<Integer>(bit ? value : ~value);
}

template <typename Integer, bool bit>
u64 setBit(bool, u64 value, u64 position) {
  u64 mask = shiftLeft<Integer>(1, u32(position));
  return bit ? value | mask : value & ~mask;
}

u64 replicateBits(u32 value) {
  u64 result = 0;
  for (unsigned bit = 0; bit < 32; ++bit)
    result |= u64(value >> bit & 1) * 3 << 2 * bit;
  return result;
}

u32 absolute(i32 value) {
  return value < 0 ? -u32(value) : u32(value);
}

template <bool lowFromHigh, bool highFromHigh>
u32 pack(u32 low, u32 high) {
  return (low >> 16 * lowFromHigh & 0xffff) | high >> 16 * highFromHigh << 16;
}

template <bool value>
void testBit(Wave& wave, const Step& step) {
  unsigned width = 32 * step.info->sources[0].dwords;
  wave.scc = (wave.readSource(step, 0) >> wave.readSource(step, 1) % width & 1) == value;
}

/// The register that lies M0 above an operand.
Operand relative(const Wave& wave, Operand operand) {
  u64 name = u64(operand.code) + wave.m0();
  if (name + operand.dwords > std::min<unsigned>(wave.run.granted.sgprs, code::vcc))
    report(Status::BrokenRule, "an index reaches s", name, ", beyond the SGPRs that the descriptor declares");
  return Operand::registers(OperandCode(name), operand.dwords);
}

void moveFromRelative(Wave& wave, const Step& step) {
  // As on the hardware, a read out of range gets s0.
  Operand source = step.sources[0];
  u64 name = u64(source.code) + wave.m0();
  source.code = name + source.dwords <= code::vcc ? OperandCode(name) : sgpr(0);
  wave.write(step.results[0], wave.read(source));
}

void moveToRelative(Wave& wave, const Step& step) {
  wave.write(relative(wave, step.results[0]), wave.readSource(step, 0));
}

void addMovesAndArithmetic(SemanticsTable& table) {
  using enum Opcode;
  table.add({
      {s_mov_b32, plain<identity<u32>>},
      {s_mov_b64, plain<identity<u64>>},
      {s_movk_i32, updating<[](bool, u64, u64 value) { return value; }>},
      {s_cmov_b64, updating<[](bool scc, u64 old, u64 value) { return scc ? value : old; }>},
      {s_cselect_b64, plain<[](bool& scc, u64 a, u64 b) { return scc ? a : b; }>},
      {s_movrels_b64, moveFromRelative},
      {s_movreld_b64, moveToRelative},
      {s_sext_i32_i8, plain<identity<int8_t>>},
      {s_sext_i32_i16, plain<identity<int16_t>>},
      {s_pack_ll_b32_b16, plain<pack<false, false>>},
      {s_pack_lh_b32_b16, plain<pack<false, true>>},
      {s_pack_hl_b32_b16, plain<pack<true, false>>},
      {s_pack_hh_b32_b16, plain<pack<true, true>>},

      {s_add_u32, plain<shiftAndAdd<0>>},
      {s_lshl1_add_u32, plain<shiftAndAdd<1>>},
      {s_lshl2_add_u32, plain<shiftAndAdd<2>>},
      {s_lshl3_add_u32, plain<shiftAndAdd<3>>},
      {s_lshl4_add_u32, plain<shiftAndAdd<4>>},
      {s_sub_u32, plain<[](bool& scc, u32 a, u32 b) { return withCarry(scc, u64(a) - b); }>},
      {s_addc_u32, plain<[](bool& scc, u32 a, u32 b) { return withCarry(scc, u64(a) + b + scc); }>},
      {s_subb_u32, plain<[](bool& scc, u32 a, u32 b) { return withCarry(scc, u64(a) - b - scc); }>},
      {s_add_i32, plain<[](bool& scc, i32 a, i32 b) { return withOverflow(scc, i64(a) + b); }>},
      {s_sub_i32, plain<[](bool& scc, i32 a, i32 b) { return withOverflow(scc, i64(a) - b); }>},
      {s_addk_i32, updating<[](bool& scc, u64 a, u64 b) { return u32(withOverflow(scc, i64(i32(a)) + i32(b))); }>},
      {s_add_nc_u64, plain<[](u64 a, u64 b) { return a + b; }>},
      {s_sub_nc_u64, plain<[](u64 a, u64 b) { return a - b; }>},
      {s_mul_u64, plain<[](u64 a, u64 b) { return a * b; }>},
      {s_mulk_i32, updating<[](bool, u64 a, u64 b) { return a * b; }>},
      {s_mul_hi_u32, plain<multiplyHigh<u32>>},
      {s_mul_hi_i32, plain<multiplyHigh<i32>>},
      {s_abs_i32, tested<absolute>},
      {s_absdiff_i32, tested<[](u32 a, u32 b) { return absolute(i32(a - b)); }>},
      {s_min_i32, plain<minimum<i32>>},
      {s_min_u32, plain<minimum<u32>>},
      {s_max_i32, plain<maximum<i32>>},
      {s_max_u32, plain<maximum<u32>>},
  });
  table.addAliases({
      {s_cmov_b32, s_cmov_b64},
      {s_cmovk_i32, s_cmov_b64},
      {s_cselect_b32, s_cselect_b64},
      {s_movrels_b32, s_movrels_b64},
      {s_movreld_b32, s_movreld_b64},
      {s_mul_i32, s_mul_u64},
  });
}

/// The opcodes that come in two widths.
template <typename Unsigned>
void addBitOperations(SemanticsTable& table) {
  using enum Opcode;
  using Signed = std::make_signed_t<Unsigned>;
  auto either = [](Opcode narrow, Opcode wide) { return sizeof(Unsigned) == 4 ? narrow : wide; };
  table.add({
      {either(s_not_b32, s_not_b64), tested<bitNot<Unsigned>>},
      {either(s_and_b32, s_and_b64), tested<bitAnd<Unsigned>>},
      {either(s_or_b32, s_or_b64), tested<bitOr<Unsigned>>},
      {either(s_xor_b32, s_xor_b64), tested<bitXor<Unsigned>>},
      {either(s_nand_b32, s_nand_b64), tested<nand<Unsigned>>},
      {either(s_nor_b32, s_nor_b64), tested<nor<Unsigned>>},
      {either(s_xnor_b32, s_xnor_b64), tested<bitXnor<Unsigned>>},
      {either(s_and_not1_b32, s_and_not1_b64), tested<andNot<Unsigned>>},
      {either(s_or_not1_b32, s_or_not1_b64), tested<orNot<Unsigned>>},
      {either(s_lshl_b32, s_lshl_b64), tested<shiftLeft<Unsigned>>},
      {either(s_lshr_b32, s_lshr_b64), tested<shiftRight<Unsigned>>},
      {either(s_ashr_i32, s_ashr_i64), tested<shiftRight<Signed>>},
      {either(s_bfe_u32, s_bfe_u64), tested<extractPackedField<Unsigned>>},
      {either(s_bfe_i32, s_bfe_i64), tested<extractPackedField<Signed>>},
      {either(s_bfm_b32, s_bfm_b64), plain<fieldMask<Unsigned>>},
      {either(s_brev_b32, s_brev_b64), plain<reverse<Unsigned>>},
      {either(s_ctz_i32_b32, s_ctz_i32_b64), plain<trailingZeros<Unsigned>>},
      {either(s_ff0_i32_b32, s_ff0_i32_b64), plain<trailingOnes<Unsigned>>},
      {either(s_clz_i32_u32, s_clz_i32_u64), plain<leadingZeros<Unsigned>>},
      {either(s_cls_i32, s_cls_i32_i64), plain<leadingSigns<Signed>>},
      {either(s_bcnt0_i32_b32, s_bcnt0_i32_b64), tested<countBits<Unsigned, false>>},
      {either(s_bcnt1_i32_b32, s_bcnt1_i32_b64), tested<countBits<Unsigned, true>>},
      {either(s_quadmask_b32, s_quadmask_b64), tested<quadMask<Unsigned>>},
      {either(s_wqm_b32, s_wqm_b64), tested<wholeQuads<Unsigned>>},
      {either(s_bitset0_b32, s_bitset0_b64), updating<setBit<Unsigned, false>>},
      {either(s_bitset1_b32, s_bitset1_b64), updating<setBit<Unsigned, true>>},
      {either(s_bitcmp0_b32, s_bitcmp0_b64), testBit<false>},
      {either(s_bitcmp1_b32, s_bitcmp1_b64), testBit<true>},

      {either(s_and_saveexec_b32, s_and_saveexec_b64), withExec<bitAnd<u64>>},
      {either(s_or_saveexec_b32, s_or_saveexec_b64), withExec<bitOr<u64>>},
      {either(s_xor_saveexec_b32, s_xor_saveexec_b64), withExec<bitXor<u64>>},
      {either(s_nand_saveexec_b32, s_nand_saveexec_b64), withExec<nand<u64>>},
      {either(s_nor_saveexec_b32, s_nor_saveexec_b64), withExec<nor<u64>>},
      {either(s_xnor_saveexec_b32, s_xnor_saveexec_b64), withExec<bitXnor<u64>>},
      {either(s_and_not0_saveexec_b32, s_and_not0_saveexec_b64), withExec<notAnd>},
      {either(s_or_not0_saveexec_b32, s_or_not0_saveexec_b64), withExec<notOr>},
      {either(s_and_not1_saveexec_b32, s_and_not1_saveexec_b64), withExec<andNot<u64>>},
      {either(s_or_not1_saveexec_b32, s_or_not1_saveexec_b64), withExec<orNot<u64>>},
      {either(s_and_not0_wrexec_b32, s_and_not0_wrexec_b64), withExec<notAnd, false>},
      {either(s_and_not1_wrexec_b32, s_and_not1_wrexec_b64), withExec<andNot<u64>, false>},
  });
}

} // namespace

void addScalarSemantics(SemanticsTable& table) {
  addMovesAndArithmetic(table);
  addBitOperations<u32>(table);
  addBitOperations<u64>(table);
  table.add({{Opcode::s_bitreplicate_b64_b32, plain<replicateBits>}});
}

} // namespace swell::emulator
