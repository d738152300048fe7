// What each opcode reads and does, from the manuals' descriptions. AMD names instructions by a scheme, so most rows
// here are patterns of names.

#include "emulator/isa/properties.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace swell::emulator {

using namespace target;
using llvm::StringRef;

namespace {

/// Whether a name fits a pattern in which `*` stands for any text.
bool fits(StringRef name, StringRef pattern) {
  for (; !pattern.empty() && pattern.front() != '*'; pattern = pattern.drop_front(), name = name.drop_front())
    if (name.empty() || name.front() != pattern.front())
      return false;
  if (pattern.size() <= 1)
    return !pattern.empty() || name.empty();
  for (size_t next = name.find(pattern[1]); next != StringRef::npos; next = name.find(pattern[1], next + 1))
    if (fits(name.drop_front(next), pattern.drop_front()))
      return true;
  return false;
}

/// The patterns are separated by spaces.
bool fitsAny(StringRef name, StringRef patterns) {
  return llvm::any_of(llvm::split(patterns, ' '), [&](StringRef pattern) { return fits(name, pattern); });
}

struct Row {
  Flag flag;
  StringRef patterns;
};

constexpr Row aluRows[] = {
    {Flag::Branch, "s_branch s_cbranch_* s_call_b64"},
    {Flag::Wait, "s_nop s_wait* s_clause s_delay_alu"},
    {Flag::WaitsForCounter, "s_wait*"},
    {Flag::Compare, "v_cmp* s_cmp* s_bitcmp*"},
    {Flag::Trans, "v_exp_* v_log_* v_rcp_* v_rsq_* v_sqrt_* v_sin_* v_cos_* v_s_*"},
    {Flag::Dot, "v_dot*"},
    {Flag::Mix, "v_fma_mix* v_mad_mix*"},
    {Flag::Matrix, "v_mfma_* v_smfmac_* v_wmma_* v_swmmac_*"},
    {Flag::SingleFactors, "v_mfma_*_f32"},
    {Flag::DoubleFactors, "v_mfma_*f64"},
    {Flag::Permlane, "v_permlane*"},
    {Flag::Converts, "v_cvt_*"},
    {Flag::ConvertsSmallFloats, "v_cvt_*fp8* v_cvt_*bf8* v_cvt_*fp4*"},
    {Flag::ConvertsWithScale, "v_cvt_scalef32_*"},
    {Flag::SignExtendsLiteral, "*_i64*"},
    {Flag::IgnoresExec, "v_mfma_* v_smfmac_* v_wmma_* v_swmmac_* v_readlane_b32 v_writelane_b32 v_s_*"},
    {Flag::ReversedSubtract, "v_subrev_nc_* v_subrev_co_*"},
    {Flag::ReversedShift, "v_lshlrev_* v_lshrrev_* v_ashrrev_*"},
    {Flag::EndsBlock, "s_branch s_cbranch_* s_call_b64 s_*pc_b64 s_endpgm* s_barrier* s_getreg_b32 s_sendmsg*"},
    {Flag::EndsBlock, "exp lds_*_load"},
    {Flag::ReadsResult, "s_cmov* s_bitset* s_addk_i32 s_mulk_i32 v_smfmac_* v_swmmac_* v_writelane_b32 v_*_mixlo_f16 "
                        "v_*_mixhi_f16 v_permlane16_b32 v_permlanex16_b32 v_permlane*_var_b32"},
    // The conversions that fill a byte or a half of their result.
    {Flag::ReadsResult, "v_cvt_sr_* v_cvt_*pk_fp8_* v_cvt_*pk_bf8_* v_cvt_*pk_fp4_* v_cvt_scalef32_sr_fp8_* "
                        "v_cvt_scalef32_sr_bf8_* v_cvt_scalef32_f16_*"},
    {Flag::ReadsResult, "v_interp_p2_attr_f32"},
    {Flag::Indexes, "s_movrel* v_movrel* v_swaprel*"},
    {Flag::ReadsScc, "s_cbranch_scc* s_cselect_* s_cmov* s_addc_u32 s_subb_u32"},
    {Flag::ReadsVcc, "s_cbranch_vcc*"},
    {Flag::ReadsExec, "s_cbranch_exec* s_*_saveexec_* s_*_wrexec_*"},
    {Flag::ReadsM0, "s_movrel* v_movrel* s_sendmsg s_sendmsghalt s_ttracedata s_set_gpr_idx_on s_barrier_init"},
    {Flag::ReadsM0, "lds_*_load"},
    {Flag::ReadsM0Early, "s_movrel* v_interp*"},
    {Flag::WritesM0, "s_set_gpr_idx_on"},
    {Flag::WritesExec, "v_cmpx_* s_*_saveexec_* s_*_wrexec_*"},
    {Flag::WritesScc, "s_cmp* s_bitcmp* s_abs* s_bcnt* s_quadmask_* s_wqm_* s_not_* s_and_* s_or_* s_xor_* s_nand_* "
                      "s_nor_* s_xnor_* s_lsh* s_ashr_* s_bfe_* s_add*_u32 s_add*_i32 s_sub*_u32 s_sub_i32 s_min_i32 "
                      "s_min_u32 s_max_i32 s_max_u32 s_barrier_signal_isfirst s_barrier_leave"},
    {Flag::WritesMode, "s_setreg* s_round_mode s_denorm_mode s_set_gpr_idx_*"},
};

constexpr Row memoryRows[] = {
    {Flag::Load, "*_load_* image_*load image_sample* image_gather4* image_get_* image_bvh*"},
    {Flag::Store, "*_store_* image_store"},
    {Flag::Atomic, "*_atomic_* ds_add_* ds_sub_* ds_rsub_* ds_inc_* ds_dec_* ds_min_* ds_max_* ds_and_* ds_or_* "
                   "ds_xor_* ds_mskor_* ds_cmpstore_* ds_storexchg_* ds_cond_sub_* ds_pk_add_* ds_append ds_consume"},
    {Flag::FloatAtomic, "*_atomic_*f32 *_atomic_*f64"},
    {Flag::EndsBlock, "s_memtime s_memrealtime ds_gws_*"},
    {Flag::Formatted, "*_format_*"},
    {Flag::ToLds, "*_load_lds_*"},
    {Flag::SignExtends, "*_load*_i8* *_load*_i16"},
    {Flag::D16, "*_d16*"},
    {Flag::ReadsResult, "*_load*_d16*"},
    {Flag::HighHalf, "*_d16_hi*"},
    {Flag::TwoAddress, "ds_*_2addr_*"},
    {Flag::Stride64, "ds_*_stride64_*"},
    {Flag::ReadsM0, "*_load_lds_* ds_*_addtid_* ds_append ds_consume ds_gws_* ds_ordered_count"},
    {Flag::ReadsM0Early, "*_load_lds_* *_addtid_b32"},
};

bool isAnyOf(Format format, std::initializer_list<Format> formats) {
  return llvm::is_contained(formats, format);
}

/// The first type in a name gives the size, as in `ds_load_b64_tr_b16`. Counters and packed pairs take a dword.
uint8_t accessBytesOf(StringRef name) {
  if (name.contains("_pk_"))
    return 4;
  for (StringRef part : llvm::split(name, '_'))
    if (unsigned bits = 0; StringRef("biuf").contains(part[0]) && !part.drop_front().getAsInteger(10, bits))
      return uint8_t(bits / 8);
  return 4;
}

void markByName(std::vector<Properties>& table, std::span<const Row> rows, std::span<const Opcode> opcodes) {
  for (const Row& row : rows)
    for (StringRef pattern : llvm::split(row.patterns, ' '))
      for (Opcode opcode : opcodes)
        table[size_t(opcode)].flags.set(row.flag, fits(nameOf(opcode), pattern));
}

std::vector<Properties> describeOpcodes() {
  using enum Format;
  std::vector<Properties> table;
  std::vector<Opcode> memory;
  std::vector<Opcode> others;
  for (unsigned number = 0; number < opcodeCount; ++number) {
    Properties& properties = table.emplace_back(Properties{signatureOf(Opcode(number))});
    Format format = properties.format;
    properties.flags.set(Flag::Salu, isAnyOf(format, {Sop1, Sop2, Sopk, Sopc}));
    properties.flags.set(Flag::Valu, isAnyOf(format, {Vop1, Vop2, Vopc, Vop3, Vop3p, Vintrp, Vop3Intrp, Vinterp}));
    properties.flags.set(Flag::ReadsM0, isAnyOf(format, {Vintrp, Vop3Intrp}));
    properties.flags.set(Flag::Vmem, isAnyOf(format, {Flat, Global, Scratch, Mubuf, Mtbuf, Mimg}));
    (properties.has(Flag::Vmem) || isAnyOf(format, {Smem, Ds}) ? memory : others).push_back(Opcode(number));
  }
  markByName(table, memoryRows, memory);
  markByName(table, aluRows, others);
  for (Opcode opcode : memory)
    if (Properties& properties = table[size_t(opcode)]; properties.has(Flag::Load) || properties.writesMemory())
      properties.accessBytes = accessBytesOf(nameOf(opcode));
  return table;
}

} // namespace

const Properties& propertiesOf(Opcode opcode) {
  static const std::vector<Properties> table = describeOpcodes();
  return table[size_t(opcode)];
}

bool readsM0(const Processor& processor, Opcode opcode) {
  const Properties& properties = propertiesOf(opcode);
  bool isClamped = properties.format == Format::Ds && properties.accessBytes && processor.has(Trait::DsNeedsM0);
  return isClamped || properties.has(Flag::ReadsM0);
}

/// Vega keeps the older behaviour for the short encodings and the `legacy` opcodes, but not for multiply-adds.
bool zeroesHighHalf(const Chip& chip, Opcode opcode) {
  if (chip.generation != Generation::Gfx9)
    return chip.generation < Generation::Gfx9;
  if (isAnyOf(chip.disassembler.format(opcode), {Format::Vop1, Format::Vop2}))
    return !fitsAny(nameOf(opcode), "v_mac_f16 v_madak_f16 v_madmk_f16");
  return fits(nameOf(opcode), "*_legacy_*");
}

/// [AMDGPUUsage: Memory Model]
bool isCoherent(const Processor& processor, const Instruction& instruction) {
  const Properties& properties = propertiesOf(instruction.opcode);
  uint8_t policy = instruction.modifiers.cachePolicy;
  if (properties.format == Format::Ds || properties.format == Format::Scratch)
    return false;
  return properties.has(Flag::Atomic) ||
         (processor.generation >= Generation::Gfx12 ? policy >> cache::scopeShift & 3
                                                    : policy & (cache::glc | cache::scc));
}

/// From the tables of MFMA opcodes in the CDNA manuals. CDNA 3 halves the time of single blocks with narrow factors.
unsigned matrixPasses(const Processor& processor, const Instruction& instruction) {
  StringRef name = nameOf(instruction.opcode);
  bool isDouble = propertiesOf(instruction.opcode).has(Flag::DoubleFactors);
  if (name.contains("_4x4x"))
    return isDouble ? 4 : 2;
  unsigned slow = name.contains("_16x16x") ? 8 : 16;
  if (isDouble)
    return processor.has(Trait::Cdna4Pipeline) ? 2 * slow : slow;
  if (name.ends_with("f8f6f4")) {
    constexpr unsigned firstNarrowFormat = 2; // after fp8 and bf8
    unsigned formats[] = {instruction.modifiers.extra & 7u, instruction.modifiers.extra >> 7 & 7u};
    return std::ranges::min(formats) < firstNarrowFormat ? slow : slow / 2;
  }
  bool isHalved = processor.has(Trait::Cdna3Pipeline) && !fitsAny(name, "*_2b_* *_4b_* *_f32");
  return isHalved ? slow / 2 : slow;
}

} // namespace swell::emulator
