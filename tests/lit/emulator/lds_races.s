; Races on LDS are judged by waits and barriers, whichever wave runs first.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE a write and another wave's read: gfx1100 waves=2
  v_lshlrev_b32 v1, 2, v0
  v_xor_b32 v2, 128, v1
  ds_store_b32 v1, v0
  s_waitcnt lgkmcnt(0) ; CURE
  s_barrier ; CURE
  ds_load_b32 v3, v2
; REPORTS race on LDS address

; CASE a read and another wave's write: gfx1201 waves=2
  v_xor_b32 v2, 32, v0
  ds_load_u8 v3, v2
  s_wait_dscnt 0 ; CURE
  s_barrier_signal -1
  s_barrier_wait -1 ; CURE
  ds_store_b8 v0, v0
; REPORTS race on LDS address

; CASE a wait after the signal is too late: gfx1201 waves=2
  v_xor_b32 v2, 32, v0
  ds_store_b8 v0, v0
  s_barrier_signal -1
  s_wait_dscnt 0
  s_barrier_wait -1
  ds_load_u8 v3, v2
; REPORTS did not wait for that before the barrier

; CASE atomics, equal values and neighbouring bytes are no race: gfx900 waves=2
  ds_add_u32 v4, v0
  ds_write_b32 v4, v5 offset:4
  ds_read_b32 v1, v4 offset:4
  ds_write_b8 v0, v0 offset:9

; CASE a lock is released by a plain store: gfx900 waves=2
  ds_wrxchg_rtn_b32 v1, v4, v5
  ds_write_b32 v4, v4

; CASE the first of three readers is still in flight at the barrier: gfx942 waves=4
  v_cmp_gt_u32 vcc, 192, v0
  s_cbranch_vccz 2
  ds_read_b32 v1, v4
  v_cmp_gt_u32 vcc, 64, v0
  s_cbranch_vccnz 1
  s_waitcnt lgkmcnt(0)
  s_barrier
  v_cmp_gt_u32 vcc, 192, v0
  s_cbranch_vccnz 2
  ds_write_b32 v4, v5
; REPORTS wave 0 reads it, and did not wait for that before the barrier

; CASE two waves write one value, and a later one reads it: gfx900 waves=3
  v_cmp_gt_u32 vcc, 128, v0
  s_cbranch_vccz 2
  ds_write_b32 v4, v5
  s_cbranch_vccnz 2
  ds_read_b32 v1, v4
; REPORTS wave 0 writes it

; CASE the first wave writes what is there, and the second something else: gfx900 waves=2
  ds_write_b32 v4, v4
  s_waitcnt lgkmcnt(0)
  s_barrier
  v_lshrrev_b32 v1, 6, v0
  ds_write_b32 v4, v1
; REPORTS wave 0 writes it

; CASE the last wave sets a counter that the first has updated: gfx900 waves=2
  v_cmp_gt_u32 vcc, 64, v0
  s_cbranch_vccz 2
  ds_add_u32 v4, v5
  s_cbranch_vccnz 2
  ds_write_b32 v4, v4
; REPORTS wave 0 updates it

; CASE an atomic is still in flight at the barrier: gfx900 waves=2
  ds_add_u32 v4, v5
  s_waitcnt lgkmcnt(0) ; CURE
  s_barrier
  ds_read_b32 v1, v4
; REPORTS updates it, and did not wait for that before the barrier

; CASE a load into LDS is awaited, and a later one is not: gfx942
  s_mov_b64 exec, 15
  s_mov_b32 m0, 0
  v_lshlrev_b32 v1, 2, v0
  global_load_lds_dword v1, s[4:5]
  global_load_lds_dword v1, s[4:5] offset:16
  s_waitcnt vmcnt(1) ; CURE
  ds_read_u8 v2, v4 offset:15
  ds_read_u8 v3, v4 offset:32
; REPORTS LDS address 0xf may still be in flight; it needs vmcnt(1)

; CASE a load into LDS that brings the same bytes again: gfx950
  s_mov_b32 m0, 0
  v_lshlrev_b32 v1, 2, v0
  global_load_lds_dword v1, s[4:5]
  s_waitcnt vmcnt(0)
  s_barrier
  global_load_lds_dword v1, s[4:5]
  s_barrier
  s_waitcnt vmcnt(0) ; CURE
  ds_write_b32 v1, v0
; REPORTS may still be in flight; it needs vmcnt(0)

; CASE a load into LDS after its own wave's read: gfx950
  s_mov_b32 m0, 0
  v_lshlrev_b32 v1, 2, v0
  ds_read_b32 v2, v1
  s_waitcnt lgkmcnt(0) ; CURE
  global_load_lds_dword v1, s[4:5]
; REPORTS can overtake an earlier access of its own wave; it needs lgkmcnt(0)

; CASE another wave's load into LDS: gfx950 waves=2
  s_mov_b32 m0, 0
  v_cmp_gt_u32 vcc, 64, v0
  s_cbranch_vccnz 2
  global_load_lds_dword v4, s[4:5]
  s_waitcnt vmcnt(0) ; CURE
  s_barrier ; CURE
  s_cbranch_vccz 2
  ds_read_u8 v2, v4 offset:255
; REPORTS race on LDS address 0xff

; CASE a read that hundreds of others follow: gfx900 waves=2
  v_cmp_gt_u32 vcc, 64, v0
  s_cbranch_vccz .Lwriter
  ds_read_b32 v1, v4
  s_movk_i32 s8, 600
.Lagain:
  ds_read_b32 v1, v4 offset:4
  s_sub_u32 s8, s8, 1
  s_cbranch_scc0 .Lagain
  s_endpgm
.Lwriter:
  ds_write_b32 v4, v5
; REPORTS wave 0 reads it

; CASE one buffer is read while another is written, and then the first: gfx1100 waves=2
  v_xor_b32 v1, 32, v0
  ds_store_b8 v0, v0 offset:128
  ds_load_u8 v2, v1
  ds_store_b8 v0, v0 offset:192
  s_waitcnt lgkmcnt(0)
  s_barrier ; CURE
  v_cmp_gt_u32 vcc_lo, 32, v0
  s_cbranch_vccnz 2
  ds_store_b8 v0, v0
; REPORTS wave 0 reads it

; CASE a read of what its own wave has written allows a store that agrees: gfx900 waves=2
  ds_write_b32 v4, v5
  ds_read2_b32 v[2:3], v4 offset1:40
  ds_read2_b32 v[6:7], v4 offset0:40
