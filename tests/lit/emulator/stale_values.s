; A scalar load of stored bytes is reported where its value has an effect, and only there.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE a value that is overwritten: gfx900 gfx1100
  global_store_dword v[4:5], v0, off
  s_load_dword s8, s[4:5], 0
  s_waitcnt lgkmcnt(0)
  s_add_u32 s9, s8, 1
  s_mov_b32 s9, 1 ; CURE
  v_mov_b32 v1, s9
  global_store_dword v[4:5], v1, off offset:8
; REPORTS is used: the scalar cache

; CASE a store by no lane: gfx900
  global_store_dword v[4:5], v0, off
  s_load_dword s8, s[4:5], 0
  s_waitcnt lgkmcnt(0)
  v_add_u32 v1, s8, v0
  s_mov_b64 exec, 0 ; CURE
  global_store_dword v[4:5], v1, off offset:8
; REPORTS is used: the scalar cache

; CASE a VGPR that only some lanes overwrite: gfx900
  global_store_dword v[4:5], v0, off
  s_load_dword s8, s[4:5], 0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v1, s8
  s_mov_b64 exec, 1
  s_mov_b64 exec, -1 ; CURE
  v_mov_b32 v1, 0
  s_mov_b64 exec, -1
  global_store_dword v[4:5], v1, off offset:8
; REPORTS is used: the scalar cache

; CASE a branch: gfx900
  global_store_dword v[4:5], v0, off
  s_load_dword s8, s[4:5], 0
  s_waitcnt lgkmcnt(0)
  s_cmp_eq_u32 s8, 0
  s_cselect_b32 s9, 1, 0
  s_cmp_eq_u32 s4, 0
  s_cmp_eq_u32 s9, 0
  s_cmp_eq_u32 s4, 0 ; CURE
  s_cbranch_scc1 0
; REPORTS is used: the scalar cache

; CASE a mask: gfx900
  global_store_dword v[4:5], v0, off
  s_load_dword s8, s[4:5], 0
  s_waitcnt lgkmcnt(0)
  v_cmp_eq_u32 vcc, s8, v0
  v_cmp_eq_u32 vcc, s4, v0 ; CURE
  s_and_b64 exec, exec, vcc
; REPORTS is used: the scalar cache

; CASE a register that an index reaches: gfx900
  global_store_dword v[4:5], v0, off
  s_mov_b32 m0, 1
  s_load_dword s9, s[4:5], 0
  s_waitcnt lgkmcnt(0)
  s_mov_b32 s9, 0 ; CURE
  s_movrels_b32 s10, s8
; REPORTS is used: the scalar cache

; CASE a block that an earlier wave has run: gfx900 waves=2
  s_load_dword s8, s[4:5], 0
  s_waitcnt lgkmcnt(0)
  s_add_u32 s9, s8, 1
  s_mov_b32 s9, 1 ; CURE
  v_mov_b32 v1, s9
  global_store_dword v[4:5], v1, off
; REPORTS is used: the scalar cache
