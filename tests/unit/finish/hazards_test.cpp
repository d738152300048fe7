#include "listing.h"

#include "finish/finish.h"

#include <gtest/gtest.h>

namespace swell::finish {
namespace {

void expectCures(std::string_view processor, std::string_view marked, std::string_view features = "") {
  expectInsertions(resolveHazards, processor, marked, features);
}

TEST(WaitStates, AfterAVectorWriteOfAScalar) {
  expectCures("gfx900", "v_readfirstlane_b32 s0, v0; s_mov_b32 s1, 0; {s_nop 3; }global_load_dword v1, v0, s[0:1]");
  expectCures("gfx803", "v_readfirstlane_b32 s0, v0; {s_nop 3; }v_readlane_b32 s1, v1, s0");
  expectCures("gfx700", "v_cmp_eq_u32 vcc, v0, v1; {s_nop 3; }v_div_fmas_f32 v0, v1, v2, v3");
  // The jump is not on the way to the first target.
  expectCures("gfx700", "v_cmp_eq_u32 vcc, v0, v1; s_cbranch_scc0 b1; s_branch b2; b1: {s_nop 2; }v_div_fmas_f32 v0, "
                        "v1, v2, v3; b2: s_endpgm");
  expectCures("gfx942", "v_cmp_eq_u32 vcc, v0, v1; {s_nop 1; }v_cndmask_b32 v0, v1, v2, vcc");
  expectCures("gfx90a", "v_cmp_eq_u32 vcc, v0, v1; v_cndmask_b32 v0, v1, v2, vcc");
  expectCures("gfx1030", "v_readfirstlane_b32 s0, v0; global_load_dword v1, v0, s[0:1]");
}

TEST(WaitStates, AfterAVectorResult) {
  expectCures("gfx900", "v_mov_b32 v1, v0; {s_nop 1; }v_mov_b32_dpp v2, v1 row_shr:1 row_mask:0xf bank_mask:0xf");
  expectCures("gfx942", "v_rcp_f32 v1, v0; {s_nop 0; }v_mul_f32 v2, v1, v1");
  expectCures("gfx942", "v_mov_b32 v1, v0; {s_nop 0; }v_readfirstlane_b32 s0, v1");
  expectCures("gfx942", "v_fma_f16 v1, v0, v0, v0 op_sel:[0,0,0,1]; {s_nop 0; }v_mov_b32 v2, v1");
  expectCures("gfx950", "v_mov_b32 v1, v0; {s_nop 1; }v_permlane32_swap_b32 v1, v2");
  expectCures("gfx90a", "v_dot4_i32_i8 v0, v1, v2, v0; v_dot4_i32_i8 v0, v1, v2, v0; {s_nop 2; }v_mov_b32 v3, v0");
}

TEST(WaitStates, AfterScalarState) {
  expectCures("gfx900", "s_setreg_b32 hwreg(HW_REG_MODE), s0; {s_nop 1; }s_getreg_b32 s1, hwreg(HW_REG_MODE)");
  expectCures("gfx900", "s_mov_b32 m0, s0; {s_nop 0; }s_movrels_b32 s1, s2");
  expectCures("gfx1030", "global_atomic_fmin v[0:1], v2, off; {s_nop 2; }s_denorm_mode 15");
}

TEST(WaitStates, BeforeAWideStoresDataIsOverwritten) {
  expectCures("gfx900", "global_store_dwordx4 v[0:1], v[2:5], off; {s_nop 0; }v_mov_b32 v5, 0");
  expectCures("gfx942", "global_store_dwordx4 v[0:1], v[2:5], off; {s_nop 1; }v_mov_b32 v5, 0");
  expectCures("gfx950", "buffer_store_dwordx4 v[2:5], off, s[0:3], s4; {s_nop 0; }v_mov_b32 v5, 0");
  expectCures("gfx900", "global_store_dwordx2 v[0:1], v[2:3], off; v_mov_b32 v3, 0");
}

TEST(WaitStates, AroundMatrixInstructions) {
  expectCures("gfx908", "v_accvgpr_write_b32 a0, v0; {s_nop 1; }v_mfma_f32_4x4x1f32 a[0:3], v1, v2, a[0:3]; {s_nop 3; "
                        "}v_accvgpr_read_b32 v0, a0");
  expectCures("gfx90a", "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]; v_mfma_f32_32x32x8f16 a[0:15], "
                        "v[0:1], v[2:3], a[0:15]; {s_nop 15; s_nop 2; }v_accvgpr_read_b32 v0, a0");
  expectCures("gfx942", "v_mov_b32 v0, 0; {s_nop 1; }v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]; {s_nop "
                        "2; }v_mov_b32 v8, 0; {s_nop 2; }global_store_dword v[0:1], v4, off");
  expectCures("gfx950", "v_mfma_f32_16x16x32_f16 v[8:11], v[0:3], v[4:7], 0; {s_nop 7; }v_mfma_f32_16x16x32_f16 "
                        "v[12:15], v[8:11], v[4:7], 0");
}

TEST(WaitStates, OnlyTheSameMfmaForwardsItsAccumulator) {
  const std::string first = "v_mfma_f32_16x16x32_f16 v[8:11], v[0:3], v[4:7], v[8:11]; ";
  expectCures("gfx950", first + "v_mfma_f32_16x16x32_f16 v[8:11], v[0:3], v[4:7], v[8:11]");
  expectCures("gfx950", first + "{s_nop 5; }v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[4:5], v[8:11]");
  // Eight passes for 8-bit factors, then four for 4-bit ones.
  expectCures("gfx950", "v_mfma_f32_16x16x128_f8f6f4 v[8:11], v[0:7], v[0:7], v[8:11]; {s_nop 9; "
                        "}v_mfma_f32_16x16x128_f8f6f4 v[8:11], v[0:3], v[0:3], v[8:11] cbsz:4 blgp:4");
}

TEST(Hazards, GivingUpVgprsFollowsANop) {
  for (const char* processor : {"gfx1100", "gfx1201"})
    expectCures(processor, "{s_nop 0; }s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)");
}

TEST(WaitStates, CrossBlocksAndBackEdges) {
  expectCures("gfx900", "s_mov_b32 s0, 0; b1: {s_nop 3; }global_load_dword v1, v0, s[0:1]; v_readfirstlane_b32 s0, v0; "
                        "s_cbranch_scc0 b1");
}

TEST(WaitStates, ReachOverBlocksThatAreRewrittenInBetween) {
  expectCures("gfx900", "v_readfirstlane_b32 s0, v0; s_cbranch_scc0 b3; b1: s_endpgm; b2: s_endpgm; "
                        "b3: {s_nop 3; }global_load_dword v1, v0, s[0:1]");
}

TEST(WaitStates, AreSettledBeforeAReturn) {
  expectCures("gfx900", "v_readlane_b32 s33, v40, 2; {s_nop 3; }s_setpc_b64 s[30:31]");
}

TEST(WaitStates, SplitAClauseThatCouldNotBeReplayed) {
  expectCures("gfx900", "s_load_dword s2, s[0:1], 0x0; {s_nop 0; }s_load_dwordx2 s[0:1], s[0:1], 0x8");
  expectCures("gfx900:xnack-", "s_load_dword s2, s[0:1], 0x0; s_load_dwordx2 s[0:1], s[0:1], 0x8");
  expectCures("gfx942", "global_load_dword v2, v[0:1], off; {s_nop 0; }global_store_dword v[4:5], v3, off");
}

TEST(Dependencies, OfGfx1010) {
  expectCures("gfx1010", "global_load_dword v1, v0, s[0:1]; {s_waitcnt_depctr 0xff03; }s_mov_b32 s0, 0");
  expectCures("gfx1010", "global_load_dword v1, v0, s[0:1]; v_mov_b32 v2, 0; s_mov_b32 s0, 0");
  expectCures("gfx1010", "s_load_dword s2, s[0:1], 0x0; {s_mov_b32 null, 0; }v_readfirstlane_b32 s0, v0");
  expectCures("gfx1010", "s_mov_b32 s0, exec_lo; {s_waitcnt_depctr 0xff1e; }v_cmpx_eq_u32 v0, v1; {v_mov_b32 v3, v3; "
                         "}v_permlane16_b32 v2, v3, s0, s1");
  expectCures(
      "gfx1010",
      "ds_write_b32 v0, v1; s_cbranch_scc0 b1; b1: {s_waitcnt_vscnt null, 0x0; }global_store_dword v[0:1], v2, off");
  expectCures("gfx1010", "global_store_dword v[0:1], v2, off; s_cbranch_scc0 b1; b1: flat_store_dword v[0:1], v2; "
                         "{s_waitcnt_vscnt null, 0x0; }ds_write_b32 v0, v1");
  expectCures("gfx1030", "global_load_dword v1, v0, s[0:1]; s_mov_b32 s0, 0");
}

TEST(Dependencies, OfGfx11) {
  expectCures("gfx1100", "v_rcp_f32 v1, v0; v_rcp_f32 v2, v0; {s_waitcnt_depctr 0xf9f; }v_mov_b32 v3, v1");
  expectCures("gfx1100", "v_rcp_f32 v1, v0; v_rcp_f32 v2, v0; v_rcp_f32 v4, v0; v_mov_b32 v3, v1");
  expectCures("gfx1150", "v_rcp_f32 v1, v0; v_mov_b32 v3, v1");
  expectCures("gfx1100", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]; {v_nop; }v_wmma_f32_16x16x16_f16 "
                         "v[24:31], v[0:7], v[16:23], v[24:31]");
  expectCures("gfx1100",
              "v_mov_b32 v0, 0; s_mov_b64 exec, -1; v_mov_b32 v1, 0; {s_waitcnt_depctr 0xf9f; }v_add_f32 v2, v0, v1",
              "+wavefrontsize64");
  expectCures("gfx1100",
              "v_cndmask_b32 v0, v1, v2, vcc; s_mov_b64 vcc, 0; {s_waitcnt_depctr 0xff9e; }s_mov_b64 s[0:1], vcc",
              "+wavefrontsize64");
  expectCures("gfx1100",
              "v_add_co_ci_u32_e64 v0, s[0:1], v1, v2, s[0:1]; s_mov_b64 s[0:1], 0; {s_waitcnt_depctr 0xf19e; "
              "}s_mov_b32 s2, s0",
              "+wavefrontsize64");
  expectCures("gfx1100",
              "v_cndmask_b32 v0, v1, v2, vcc; s_mov_b64 vcc, 0; v_cmp_eq_u32 vcc, v0, v1; {s_waitcnt_depctr 0xff9c; "
              "}s_mov_b64 s[0:1], vcc",
              "+wavefrontsize64");
}

TEST(Dependencies, OfGfx12) {
  expectCures("gfx1201", "v_mov_b32 v0, s0; s_mov_b32 s1, 0; {s_wait_alu 0xff9e; }s_mov_b32 s2, s1");
  expectCures("gfx1201", "v_mov_b32 v0, s0; v_readfirstlane_b32 s0, v1; {s_wait_alu 0xf19f; }v_mov_b32 v0, s0");
  expectCures("gfx1201", "s_mov_b32 s1, 0; v_mov_b32 v0, s1");
}

TEST(Dependencies, TheMoveAfterACompareIsSafeItself) {
  expectCures("gfx1100", "v_cmpx_eq_u32 v0, v1; global_load_b32 v0, v1, s[0:1]; {s_waitcnt vmcnt(0) expcnt(0) "
                         "lgkmcnt(0); v_mov_b32 v0, v0; }s_swappc_b64 s[30:31], s[4:5]");
  expectCures("gfx1100", "v_cmpx_eq_u32 v0, v1; {v_mov_b32 v0, v0; s_waitcnt_depctr 0xf9f; }s_setpc_b64 s[30:31]",
              "+wavefrontsize64");
}

TEST(Dependencies, ACureInsideAnAddressMovesItsAddend) {
  Listing listing("gfx1201", "v_mov_b32 v0, s0; s_getpc_b64 s[0:1]; s_add_co_u32 s0, s0, 0x100");
  mir::CodeInstruction& addition = listing.code.blocks[mir::BlockId(0)].instructions.back();
  addition.glued = true;
  addition.reference = mir::Reference::SymbolLow;
  EXPECT_EQ(listing.after(resolveHazards),
            "v_mov_b32 v0, s0; s_getpc_b64 s[0:1]; s_wait_alu 0xff9e; s_add_co_u32 s0, s0, 0x104");
}

} // namespace
} // namespace swell::finish
