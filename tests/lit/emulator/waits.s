; Results arrive as late as the waits allow, and in any order that the hardware allows.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE loads return in order: gfx900 gfx1100
  global_load_dword v1, v[4:5], off
  global_load_dword v2, v[4:5], off
  s_waitcnt vmcnt(1) ; CURE
  v_mov_b32 v3, v1
; REPORTS it needs vmcnt(1)

; CASE a store counts with the loads: gfx900
  global_load_dword v1, v[4:5], off
  global_store_dword v[4:5], v0, off ; CURE
  s_waitcnt vmcnt(1)
  v_mov_b32 v3, v1
; REPORTS missing wait: v1 is read

; CASE a store has its own counter: gfx1030
  global_load_dword v1, v[4:5], off
  global_store_dword v[4:5], v0, off
  s_waitcnt vmcnt(1)
  v_mov_b32 v3, v1
; REPORTS it needs vmcnt(0)

; CASE scalar loads return in any order: gfx900 gfx1100
  s_load_dword s8, s[4:5], 0
  s_load_dword s9, s[4:5], 4
  s_waitcnt lgkmcnt(1)
  s_waitcnt lgkmcnt(0) ; CURE
  s_mov_b32 s10, s8
; REPORTS it needs lgkmcnt(0)

; CASE a scalar load may overtake LDS: gfx900
  ds_read_b32 v1, v4
  s_load_dword s8, s[4:5], 0
  ds_read_b32 v2, v4 ; CURE
  s_waitcnt lgkmcnt(1)
  v_mov_b32 v3, v1
; REPORTS missing wait: v1 is read

; CASE FLAT to memory may overtake LDS: gfx900
  ds_read_b32 v1, v4
  flat_load_dword v2, v[4:5]
  s_waitcnt lgkmcnt(1)
  v_mov_b32 v3, v1
; REPORTS it needs lgkmcnt(0)

; CASE a late result overwrites a newer one: gfx900
  ds_read_b32 v1, v4
  s_waitcnt lgkmcnt(0) ; CURE
  v_mov_b32 v1, 0
; REPORTS missing wait: v1 is overwritten

; CASE loads on different paths race for a register: gfx1100
  ds_load_b32 v1, v4
  s_waitcnt lgkmcnt(0) ; CURE
  global_load_b32 v1, v[4:5], off
  global_load_b32 v1, v[4:5], off
; REPORTS missing wait: v1 is overwritten

; CASE split counters: gfx1201
  global_load_b32 v1, v[4:5], off
  ds_load_b32 v2, v4
  s_load_b32 s8, s[4:5], 0
  s_wait_loadcnt 0 ; CURE
  s_wait_dscnt 0 ; CURE
  s_wait_kmcnt 0 ; CURE
  v_add3_u32 v3, v1, v2, s8
; REPORTS missing wait

; CASE a load into LDS: gfx942
  s_mov_b32 m0, 0
  s_nop 0
  global_load_lds_dword v[4:5], off
  s_waitcnt vmcnt(0) ; CURE
  ds_read_b32 v1, v4
; REPORTS may still be in flight; it needs vmcnt(0)
