// The instructions that libraries and Triton kernels commonly write by hand, as the ISA manuals describe them.

#include "check/reader/assembly_meanings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace swell::check {
namespace {

constexpr std::string_view word1 = "i32 i32";
constexpr std::string_view word2 = "i32 i32 i32";
constexpr std::string_view word3 = "i32 i32 i32 i32";
constexpr std::string_view float1 = "f32 f32";
constexpr std::string_view float2 = "f32 f32 f32";
constexpr std::string_view float3 = "f32 f32 f32 f32";

constexpr AssemblyMeaning meanings[] = {
    {"s_nop v_nop s_sleep s_setprio s_delay_alu s_waitcnt s_waitcnt_vscnt s_waitcnt_depctr s_wait_alu s_wait_loadcnt "
     "s_wait_storecnt s_wait_dscnt s_wait_kmcnt s_wait_loadcnt_dscnt s_wait_storecnt_dscnt s_barrier_signal",
     "", "donothing()"},
    {"s_barrier s_barrier_wait", "", "s.barrier()"},

    {"s_mov_b32 v_mov_b32 v_accvgpr_read v_accvgpr_read_b32 v_accvgpr_write v_accvgpr_write_b32", word1, "a"},
    {"s_mov_b64 v_mov_b64", "i64 i64", "a"},
    {"v_readfirstlane_b32", word1, "readfirstlane(a)"},

    {"s_not_b32 v_not_b32", word1, "xor(a, -1)"},
    {"s_and_b32 v_and_b32", word2, "and(a, b)"},
    {"s_or_b32 v_or_b32", word2, "or(a, b)"},
    {"s_xor_b32 v_xor_b32", word2, "xor(a, b)"},
    {"v_or3_b32", word3, "or(or(a, b), c)"},
    {"v_xor3_b32", word3, "xor(xor(a, b), c)"},
    {"v_and_or_b32", word3, "or(and(a, b), c)"},
    {"v_bfi_b32", word3, "or(and(a, b), and(xor(a, -1), c))"},
    {"v_bfe_u32", word3, "ubfe(a, b, c)"},
    {"v_bfe_i32", word3, "sbfe(a, b, c)"},
    {"s_brev_b32 v_bfrev_b32", word1, "bitreverse(a)"},
    {"v_bcnt_u32_b32", word2, "add(ctpop(a), b)"},
    {"v_perm_b32", word3, "perm(a, b, c)"},
    {"v_alignbit_b32", word3, "fshr(a, b, c)"},
    {"v_alignbyte_b32", word3, "alignbyte(a, b, c)"},
    {"s_lshl_b32", word2, "shl(a, and(b, 31))"},
    {"s_lshr_b32", word2, "lshr(a, and(b, 31))"},
    {"s_ashr_i32", word2, "ashr(a, and(b, 31))"},
    {"v_lshlrev_b32", word2, "shl(b, and(a, 31))"},
    {"v_lshrrev_b32", word2, "lshr(b, and(a, 31))"},
    {"v_ashrrev_i32", word2, "ashr(b, and(a, 31))"},
    {"v_lshl_or_b32", word3, "or(shl(a, and(b, 31)), c)"},

    {"s_add_u32 s_add_i32 v_add_u32 v_add_nc_u32", word2, "add(a, b)"},
    {"s_sub_u32 s_sub_i32 v_sub_u32 v_sub_nc_u32", word2, "sub(a, b)"},
    {"v_add_co_u32", "i32 carry i32 i32", "add(a, b)"},
    {"v_add3_u32", word3, "add(add(a, b), c)"},
    {"v_lshl_add_u32", word3, "add(shl(a, and(b, 31)), c)"},
    {"v_add_lshl_u32", word3, "shl(add(a, b), and(c, 31))"},
    {"s_mul_i32 v_mul_lo_u32", word2, "mul(a, b)"},
    {"s_mul_hi_u32 v_mul_hi_u32", word2, "trunc(lshr(mul(zext(a), zext(b)), 32))"},
    {"v_mul_u32_u24", word2, "mul.u24(a, b)"},
    {"v_mul_i32_i24", word2, "mul.i24(a, b)"},
    {"v_mad_u32_u24", word3, "add(mul.u24(a, b), c)"},
    {"v_mad_i32_i24", word3, "add(mul.i24(a, b), c)"},
    {"v_mad_u64_u32 v_mad_co_u64_u32", "i64 carry i32 i32 i64", "add(mul(zext(a), zext(b)), c)"},
    {"s_min_u32 v_min_u32", word2, "umin(a, b)"},
    {"s_max_u32 v_max_u32", word2, "umax(a, b)"},
    {"s_min_i32 v_min_i32", word2, "smin(a, b)"},
    {"s_max_i32 v_max_i32", word2, "smax(a, b)"},
    {"v_dot4_i32_i8", word3, "sdot4(a, b, c, 0)"},
    {"v_dot4c_i32_i8", word2, "sdot4(a, b, d, 0)"},
    {"v_dot4_u32_u8", word3, "udot4(a, b, c, 0)"},

    {"v_add_f32", float2, "fadd(a, b)"},
    {"v_sub_f32", float2, "fsub(a, b)"},
    {"v_mul_f32", float2, "fmul(a, b)"},
    {"v_fma_f32", float3, "fma(a, b, c)"},
    {"v_fmac_f32", float2, "fma(a, b, d)"},
    {"v_mac_f32", float2, "fmad.ftz(a, b, d)"},
    {"v_min_f32", float2, "minnum(a, b)"},
    {"v_max_f32", float2, "maxnum(a, b)"},
    {"v_max3_f32", float3, "maxnum(maxnum(a, b), c)"},
    {"v_med3_f32", float3, "fmed3(a, b, c)"},
    {"v_rcp_f32", float1, "rcp(a)"},
    {"v_rsq_f32", float1, "rsq(a)"},
    {"v_sqrt_f32", float1, "amdgcn.sqrt(a)"},
    {"v_exp_f32", float1, "amdgcn.exp2(a)"},
    {"v_log_f32", float1, "amdgcn.log(a)"},
    {"v_add_f64", "f64 f64 f64", "fadd(a, b)"},
    {"v_mul_f64", "f64 f64 f64", "fmul(a, b)"},
    {"v_fma_f64", "f64 f64 f64 f64", "fma(a, b, c)"},
    {"v_add_f16", "f16 f16 f16", "fadd(a, b)"},
    {"v_mul_f16", "f16 f16 f16", "fmul(a, b)"},
    {"v_pk_add_f16", "2xf16 2xf16 2xf16", "fadd(a, b)"},
    {"v_pk_mul_f16", "2xf16 2xf16 2xf16", "fmul(a, b)"},
    {"v_pk_max_f16", "2xf16 2xf16 2xf16", "maxnum(a, b)"},
    {"v_pk_fma_f16", "2xf16 2xf16 2xf16 2xf16", "fma(a, b, c)"},
    {"v_pk_add_f32", "2xf32 2xf32 2xf32", "fadd(a, b)"},
    {"v_pk_mul_f32", "2xf32 2xf32 2xf32", "fmul(a, b)"},
    {"v_pk_fma_f32", "2xf32 2xf32 2xf32 2xf32", "fma(a, b, c)"},
    {"v_dot2_f32_f16", "f32 2xf16 2xf16 f32", "fdot2(a, b, c)"},
    {"v_dot2c_f32_f16 v_dot2acc_f32_f16", "f32 2xf16 2xf16", "fdot2(a, b, d)"},

    {"v_cvt_f32_f16", "f32 f16", "fpext(a)"},
    {"v_cvt_f16_f32", "f16 f32", "fptrunc(a)"},
    {"v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", "2xf16 f32 f32", "cvt.pkrtz(a, b)"},
    {"v_cvt_f32_i32", "f32 i32", "sitofp(a)"},
    {"v_cvt_f32_u32", "f32 i32", "uitofp(a)"},
    {"v_cvt_f32_ubyte0", "f32 i32", "uitofp(and(a, 255))"},
    {"v_cvt_i32_f32", "i32 f32", "fptosi.sat(a)"},
    {"v_cvt_u32_f32", "i32 f32", "fptoui.sat(a)"},
};

} // namespace

const AssemblyMeaning* findAssemblyMeaning(std::string_view mnemonic) {
  static const llvm::StringMap<const AssemblyMeaning*> byMnemonic = [] {
    llvm::StringMap<const AssemblyMeaning*> all;
    for (const AssemblyMeaning& meaning : meanings)
      for (llvm::StringRef name : llvm::split(meaning.mnemonics, ' '))
        all[name] = &meaning;
    return all;
  }();
  return byMnemonic.lookup(mnemonic);
}

} // namespace swell::check
