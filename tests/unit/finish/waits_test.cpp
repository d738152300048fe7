#include "listing.h"

#include "finish/finish.h"

#include <gtest/gtest.h>

namespace swell::finish {
namespace {

void expectWaits(std::string_view processor, std::string_view marked) {
  expectInsertions(insertWaits, processor, marked);
}

TEST(Waits, CountTheLoadsThatMayStayOutstanding) {
  expectWaits("gfx1100", "global_load_b32 v2, v[0:1], off; global_load_b32 v3, v[0:1], off; {s_waitcnt vmcnt(1); "
                         "}v_mov_b32 v4, v2; {s_waitcnt vmcnt(0); }v_mov_b32 v4, v3; v_mov_b32 v4, v2");
}

TEST(Waits, StoresCountOnlyBeforeGfx10) {
  expectWaits(
      "gfx900",
      "global_load_dword v2, v[0:1], off; global_store_dword v[0:1], v3, off; {s_waitcnt vmcnt(1); }v_mov_b32 v4, v2");
  expectWaits(
      "gfx1030",
      "global_load_dword v2, v[0:1], off; global_store_dword v[0:1], v3, off; {s_waitcnt vmcnt(0); }v_mov_b32 v4, v2");
}

TEST(Waits, AnExportHoldsItsSourcesAndExec) {
  expectWaits("gfx900", "exp pos0 v1, off, off, off; v_mov_b32 v2, v1; {s_waitcnt expcnt(0); }v_mov_b32 v1, v2");
  expectWaits("gfx1100", "exp mrt0 v1, off, off, off; {s_waitcnt expcnt(0); }s_mov_b32 exec_lo, s0");
}

TEST(Waits, AStoreHoldsItsDataOnGfx6) {
  expectWaits("gfx600", "buffer_store_dword v1, off, s[0:3], 0; {s_waitcnt expcnt(0); }v_mov_b32 v1, 0");
  expectWaits("gfx700", "buffer_store_dword v1, off, s[0:3], 0; v_mov_b32 v1, 0");
}

TEST(Waits, ALoadMayOvertakeTheWriteOfASample) {
  expectWaits("gfx900", "image_sample v1, v0, s[0:7], s[8:11] dmask:0x1; {s_waitcnt vmcnt(0); }"
                        "buffer_load_dword v1, off, s[0:3], 0");
}

TEST(Waits, ScalarLoadsCompleteInAnyOrder) {
  expectWaits("gfx900",
              "s_load_dword s2, s[0:1], 0x0; s_load_dword s3, s[0:1], 0x4; {s_waitcnt lgkmcnt(0); }s_mov_b32 s4, s2");
  expectWaits("gfx900", "ds_read_b32 v1, v0; s_load_dword s3, s[0:1], 0x4; {s_waitcnt lgkmcnt(0); }v_mov_b32 v2, v1");
}

TEST(Waits, FlatLoadsNeedBothCounters) {
  expectWaits(
      "gfx900",
      "flat_load_dword v2, v[0:1]; flat_load_dword v3, v[0:1]; {s_waitcnt vmcnt(0) lgkmcnt(0); }v_mov_b32 v4, v2");
  expectWaits("gfx1201",
              "flat_load_b32 v2, v[0:1]; flat_load_b32 v3, v[0:1]; {s_wait_loadcnt_dscnt 0x101; }v_mov_b32 v4, v2");
}

TEST(Waits, AResultIsNotOverwrittenEarly) {
  expectWaits(
      "gfx1100",
      "global_load_b32 v2, v[0:1], off; global_load_b32 v2, v[0:1], off; {s_waitcnt vmcnt(0); }v_mov_b32 v2, 0");
  expectWaits("gfx1201", "global_load_b32 v2, v[0:1], off; {s_wait_loadcnt 0x0; }global_load_b32 v2, v[0:1], off");
}

TEST(Waits, JoinsTakeTheWorsePath) {
  expectWaits("gfx1100", "global_load_b32 v2, v[0:1], off; s_cbranch_scc0 b2; b1: global_load_b32 v3, v[0:1], off; b2: "
                         "{s_waitcnt vmcnt(0); }v_mov_b32 v4, v2");
}

TEST(Waits, FollowBackEdges) {
  expectWaits("gfx1100", "v_mov_b32 v2, 0; b1: {s_waitcnt vmcnt(1); }v_mov_b32 v4, v2; global_load_b32 v2, v[0:1], "
                         "off; global_load_b32 v3, v[0:1], off; s_cbranch_scc0 b1; b2: s_endpgm");
}

TEST(Waits, LeaveALoopWhosePrefetchesTheyWouldDrain) {
  expectWaits("gfx1100", "global_load_b32 v2, v[0:1], off; {s_waitcnt vmcnt(0); }b1: v_mov_b32 v4, v2; {s_waitcnt "
                         "vmcnt(0); }v_mov_b32 v4, v3; global_load_b32 v3, v[0:1], off; s_cbranch_scc0 b1");
  expectWaits("gfx1100", "global_load_b32 v2, v[0:1], off; b1: global_load_b32 v3, v[0:1], off; {s_waitcnt vmcnt(0); "
                         "}v_add_f32 v4, v2, v3; s_cbranch_scc0 b1");
}

TEST(Waits, AreNotLostOnThePathAroundALoop) {
  expectWaits("gfx900",
              "global_load_dword v2, v[0:1], off; s_cbranch_scc0 b2; b1: {s_waitcnt vmcnt(0); }global_store_dword "
              "v[0:1], v2, off; s_cbranch_scc0 b1; b2: {s_waitcnt vmcnt(0); }v_mov_b32 v4, v2");
}

TEST(Waits, LdsIsReadAfterTheLoadsThatFillIt) {
  expectWaits("gfx942", "global_load_lds_dword v[0:1], off; {s_waitcnt vmcnt(0); }ds_read_b32 v2, v3");
}

TEST(Waits, OldBarriersNeedAllMemoryDone) {
  expectWaits("gfx900", "ds_write_b32 v0, v1; {s_waitcnt lgkmcnt(0); }s_barrier");
  expectWaits("gfx1030", "ds_write_b32 v0, v1; s_barrier");
}

TEST(Waits, OptionalOnesKeepOnlyWhatIsOutstanding) {
  Listing listing("gfx1030", "ds_write_b32 v0, v1; s_waitcnt vmcnt(0) lgkmcnt(0); s_waitcnt_vscnt null, 0; s_barrier; "
                             "s_waitcnt lgkmcnt(0); s_endpgm");
  EXPECT_EQ(listing.after(insertWaits), "ds_write_b32 v0, v1; s_waitcnt lgkmcnt(0); s_barrier; s_endpgm");
}

TEST(Waits, AFunctionWaitsForItsCallerAndForItself) {
  Listing listing("gfx1030", "s_waitcnt_vscnt null, 0; ds_read_b32 v0, v1; s_setpc_b64 s[30:31]");
  listing.code.kind = mir::FunctionKind::Callable;
  EXPECT_EQ(listing.after(insertWaits), "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0); s_waitcnt_vscnt null, 0x0; "
                                        "ds_read_b32 v0, v1; s_waitcnt lgkmcnt(0); s_setpc_b64 s[30:31]");
}

} // namespace
} // namespace swell::finish
