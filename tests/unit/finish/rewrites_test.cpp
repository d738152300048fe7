#include "listing.h"

#include "finish/finish.h"
#include "target/encoding/opcodes.h"

#include <gtest/gtest.h>

namespace swell::finish {
namespace {

/// A pass and a processor, to be called on assembly.
struct Rewrite {
  void (*pass)(mir::Code&);
  std::string_view processor;

  std::string operator()(std::string_view assembly) const { return Listing(processor, assembly).after(pass); }
  void expectUnchanged(std::string_view assembly) const { EXPECT_EQ((*this)(assembly), assembly); }
};

TEST(Encodings, AreTheShortest) {
  Rewrite encode{chooseEncodings, "gfx1030"};
  EXPECT_EQ(encode("v_sub_f32 v0, v1, s0"), "v_subrev_f32 v0, s0, v1");
  EXPECT_EQ(encode("v_cmp_lt_i32 vcc_lo, v1, 5"), "v_cmp_gt_i32 vcc_lo, 5, v1");
  EXPECT_EQ(encode("v_fma_f32 v0, v1, s2, v0"), "v_fmac_f32 v0, s2, v1");
  EXPECT_EQ(encode("v_fma_f32 v0, v1, v2, 3.0"), "v_fmaak_f32 v0, v1, v2, 0x40400000");
  EXPECT_EQ(encode("v_fma_f32 v0, 3.0, v1, v2"), "v_fmamk_f32 v0, v1, 0x40400000, v2");
  EXPECT_EQ(encode("s_mov_b32 s0, -1000; s_mov_b32 s1, 0x80000000"), "s_movk_i32 s0, 0xfc18; s_brev_b32 s1, 1");
  EXPECT_EQ(encode("s_add_i32 s0, 1000, s0; s_cmp_lt_u32 1000, s0"), "s_addk_i32 s0, 0x3e8; s_cmpk_gt_u32 s0, 0x3e8");
  encode.expectUnchanged("v_fma_f32 v0, -v1, v2, v0; s_add_i32 s0, s1, 0x3e8; s_cmp_lt_u32 s0, 0xfffffc18");
}

TEST(Encodings, KeepAShiftAmountOutOfTheLastRegister) {
  for (const char* processor : {"gfx90a", "gfx942", "gfx950", "gfx9-4-generic"}) {
    Listing listing(processor, "v_lshlrev_b64 v[0:1], v7, v[0:1]");
    listing.code.resources.vgprs = 8;
    EXPECT_EQ(listing.after(chooseEncodings), "v_swap_b32 v7, v3; v_lshlrev_b64 v[0:1], v3, v[0:1]; v_swap_b32 v7, v3");
  }
}

TEST(Peepholes, MergeMoves) {
  Rewrite simplify{applyPeepholes, "gfx942"};
  EXPECT_EQ(simplify("s_mov_b32 s1, s5; s_mov_b32 s0, s4; v_mov_b32 v2, 7; v_mov_b32 v3, 0; v_mov_b32 v4, v4"),
            "s_mov_b64 s[0:1], s[4:5]; v_mov_b64 v[2:3], 7");
  simplify.expectUnchanged("s_mov_b32 s0, s3; s_mov_b32 s1, s4; s_mov_b32 s2, -1; s_mov_b32 s3, 0");
}

TEST(Peepholes, DropACompareThatSccHoldsAlready) {
  Rewrite simplify{applyPeepholes, "gfx900"};
  EXPECT_EQ(simplify("s_and_b32 s0, s1, s2; s_mov_b32 s1, 0; s_cmp_lg_u32 s0, 0"),
            "s_and_b32 s0, s1, s2; s_mov_b32 s1, 0");
  simplify.expectUnchanged("s_and_b32 s0, s1, s2; s_mov_b32 s0, s3; s_cmp_lg_u32 s0, 0");
  simplify.expectUnchanged("s_and_b32 s0, s1, s2; s_add_u32 s3, s3, 1; s_cmp_lg_u32 s0, 0");
}

TEST(Peepholes, FallThrough) {
  Rewrite simplify{applyPeepholes, "gfx900"};
  EXPECT_EQ(simplify("s_cbranch_scc1 b1; s_branch b3; b1: v_nop; s_branch b3; b2: b3: s_endpgm"),
            "s_cbranch_scc0 b3; b1: v_nop; b2:; b3: s_endpgm");
}

TEST(DualIssue, PairsAcrossIndependentInstructions) {
  Rewrite pair{pairInstructions, "gfx1100"};
  EXPECT_EQ(pair("v_add_f32 v0, v4, v5; s_mov_b32 s0, 0; v_mul_f32 v1, v8, v7"),
            "v_dual_add_f32 v0, v4, v5 :: v_dual_mul_f32 v1, v7, v8; s_mov_b32 s0, 0");
  EXPECT_EQ(pair("v_and_b32 v0, v4, v5; s_mov_b32 s0, 0; v_mov_b32 v1, s0"),
            "s_mov_b32 s0, 0; v_dual_mov_b32 v1, s0 :: v_dual_and_b32 v0, v4, v5");
}

TEST(DualIssue, RespectsBanksDependenciesAndExec) {
  Rewrite pair{pairInstructions, "gfx1100"};
  pair.expectUnchanged("v_mov_b32 v0, v4; v_mov_b32 v2, v5");
  pair.expectUnchanged("v_mov_b32 v0, v4; v_mov_b32 v1, v8");
  pair.expectUnchanged("v_mov_b32 v0, v5; v_mov_b32 v1, v0");
  pair.expectUnchanged("v_mov_b32 v0, 0x100; v_mov_b32 v1, 0x200");
  pair.expectUnchanged("v_mov_b32 v0, v4; s_mov_b32 exec_lo, s0; v_mov_b32 v1, v5");
  pair.expectUnchanged("v_mov_b32 v0, v4; v_not_b32 v5, v0; v_mov_b32 v1, v5");
}

TEST(DualIssue, NeedsSourcesOfDifferentParityOnGfx11) {
  for (const char* processor : {"gfx1100", "gfx1151", "gfx11-generic"}) {
    Rewrite pair{pairInstructions, processor};
    pair.expectUnchanged("v_mov_b32 v0, v4; v_mov_b32 v1, v6");
    pair.expectUnchanged("v_add_f32 v0, s0, v4; v_mul_f32 v1, s0, v6");
    EXPECT_EQ(pair("v_mov_b32 v0, v4; v_mov_b32 v1, v7"), "v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v7");
  }
  Rewrite pair{pairInstructions, "gfx1201"};
  EXPECT_EQ(pair("v_add_f32 v0, s0, v4; v_mul_f32 v1, s0, v6"),
            "v_dual_add_f32 v0, s0, v4 :: v_dual_mul_f32 v1, s0, v6");
}

TEST(DualIssue, FirstHalfKeepsTheSourcesOfTheSecondOnGfx12) {
  Rewrite pair{pairInstructions, "gfx1201"};
  EXPECT_EQ(pair("v_mov_b32 v0, v5; v_mov_b32 v5, v6"), "v_dual_mov_b32 v0, v5 :: v_dual_mov_b32 v5, v6");
  // `v_and_b32` can only be the second half.
  const char* overwritesSource = "v_and_b32 v0, s0, v5; v_mov_b32 v5, s1";
  pair.expectUnchanged(overwritesSource);
  Rewrite pairOnGfx11{pairInstructions, "gfx1100"};
  EXPECT_EQ(pairOnGfx11(overwritesSource), "v_dual_mov_b32 v5, s1 :: v_dual_and_b32 v0, s0, v5");
}

TEST(ExecCode, ComparesWriteExecWhenNothingElseNeedsTheMask) {
  Rewrite simplify{simplifyExecCode, "gfx1030"};
  EXPECT_EQ(simplify("v_cmp_lt_f32 vcc_lo, v0, v1; s_andn2_b32 exec_lo, exec_lo, vcc_lo; b1: s_endpgm"),
            "v_cmpx_nlt_f32 v0, v1; b1: s_endpgm");
  EXPECT_EQ(simplify("v_cmp_eq_u32 vcc_lo, v0, v1; s_and_saveexec_b32 s0, vcc_lo; b1: s_endpgm"),
            "s_mov_b32 s0, exec_lo; v_cmpx_eq_u32 v0, v1; b1: s_endpgm");
  simplify.expectUnchanged("v_cmp_eq_u32 vcc_lo, v0, v1; s_and_saveexec_b32 s0, vcc_lo; b1: s_mov_b32 s1, vcc_lo");
  simplify.expectUnchanged("v_cmp_eq_u32 vcc_lo, v0, v1; v_mov_b32 v0, 0; s_and_saveexec_b32 s0, vcc_lo; b1: s_endpgm");
  simplify.expectUnchanged("v_cmp_eq_u32 vcc_lo, s0, v1; s_and_saveexec_b32 s0, vcc_lo; b1: s_endpgm");
  simplify.expectUnchanged(
      "v_cmp_eq_u32 vcc_lo, v0, v1; s_and_saveexec_b32 s0, vcc_lo; s_cbranch_scc0 b1; b1: s_endpgm");
}

TEST(ExecCode, ShortHarmlessRegionsAreNotSkipped) {
  Rewrite simplify{simplifyExecCode, "gfx900"};
  EXPECT_EQ(simplify("s_cbranch_execz b2; b1: s_mov_b32 s0, 1; v_mov_b32 v0, s0; b2: s_endpgm"),
            "; b1: s_mov_b32 s0, 1; v_mov_b32 v0, s0; b2: s_endpgm");
  simplify.expectUnchanged("s_cbranch_execz b2; b1: s_mov_b32 s0, 1; b2: v_mov_b32 v0, s0");
  simplify.expectUnchanged("s_cbranch_execz b2; b1: s_load_dword s2, s[0:1], 0x0; b2: s_endpgm");
  simplify.expectUnchanged("s_cbranch_execz b2; b1: v_readfirstlane_b32 s0, v0; b2: s_endpgm");
}

TEST(Stalls, AreFilledByIndependentInstructions) {
  EXPECT_EQ(
      (Rewrite{fillStalls, "gfx942"})("v_rcp_f32 v1, v0; v_mul_f32 v2, v1, v1; v_not_b32 v1, v0; v_not_b32 v3, v0"),
      "v_rcp_f32 v1, v0; v_not_b32 v3, v0; v_mul_f32 v2, v1, v1; v_not_b32 v1, v0");
  Rewrite fill{fillStalls, "gfx1100"};
  EXPECT_EQ(fill("v_not_b32 v1, v0; v_not_b32 v2, v1; v_not_b32 v3, v0"),
            "v_not_b32 v1, v0; v_not_b32 v3, v0; v_not_b32 v2, v1");
  fill.expectUnchanged("v_not_b32 v1, v0; ds_store_b32 v0, v1; ds_load_b32 v2, v3");
  fill.expectUnchanged("v_not_b32 v1, v0; v_not_b32 v2, v1; s_setprio 1; v_not_b32 v3, v0");
}

TEST(Clauses, GroupLoadsOfOneKind) {
  expectInsertions(
      formClauses, "gfx1030",
      "{s_clause 0x1; }s_load_dword s2, s[0:1], 0x0; s_load_dword s3, s[0:1], 0x8; global_load_dword v2, v[0:1], off");
}

TEST(AluDelays, NameTheNearestDependencies) {
  expectInsertions(insertAluDelays, "gfx1100",
                   "v_mov_b32 v0, 0; v_mov_b32 v1, 0; {s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | "
                   "instid1(VALU_DEP_1); }v_not_b32 v2, v0; v_not_b32 v3, v2");
}

void padFirstBlockAfterBranch(Listing& listing, size_t count) {
  mir::CodeInstruction nop;
  nop.opcode = target::Opcode::v_nop;
  listing.code.blocks[mir::BlockId(1)].instructions.assign(count, nop);
}

TEST(Branches, BecomeLongOnlyWhenFar) {
  for (size_t distance : {32000, 32768}) {
    Listing listing("gfx900", "s_cbranch_scc0 b2; b1: b2: s_endpgm");
    listing.code.spareSgprs = target::sgpr(10);
    padFirstBlockAfterBranch(listing, distance);
    bool isFar = distance > INT16_MAX;
    EXPECT_TRUE(listing.after(relaxBranches)
                    .starts_with(isFar ? "s_cbranch_scc1 6; s_getpc_b64 s[10:11]" : "s_cbranch_scc0 b2; b1:"));
    EXPECT_EQ(listing.code.resources.sgprs, isFar ? 12 : 0);
  }
}

TEST(Branches, AvoidOffset3fOnGfx1010) {
  Listing listing("gfx1010", "s_cbranch_scc0 b2; b1: b2: s_endpgm");
  padFirstBlockAfterBranch(listing, 0x3f);
  EXPECT_TRUE(listing.after(relaxBranches).starts_with("s_cbranch_scc0 b2; s_nop 0; b1:"));
}

} // namespace
} // namespace swell::finish
