; Addressing, range checks and atomics, and the accesses that are reported.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE narrow loads: gfx900 gfx1030
  v_mov_b32 v1, 0x11112222
  global_load_sbyte v2, v0, s[4:5] offset:128       ; = lane - 128
  global_load_short_d16_hi v1, v0, s[4:5]           ; = memory(lane, 2) << 16 | 0x2222
  s_load_dwordx2 s[8:9], s[4:5], 8                  ; = memory(8, 8)

; CASE each dword of a buffer has its own range check: gfx900 gfx1100
  s_mov_b32 s6, 24
  s_mov_b32 s7, 0x30020000
  v_lshlrev_b32 v1, 2, v0
  buffer_load_dwordx2 v[2:3], v1, s[4:7], 0 offen   ; = memory(4 * lane, max(min(24 - 4 * lane, 8), 0))
  buffer_store_dword v0, v1, s[4:7], 0 offen
  global_load_dword v2, v1, s[4:5]                  ; = lane if lane < 6 else memory(4 * lane)

; CASE LDS: gfx900 gfx1100
  v_lshlrev_b32 v1, 2, v0
  v_mov_b32 v2, 0
  v_mov_b32 v3, 9
  ds_write_b32 v1, v0
  ds_read2_b32 v[6:7], v2 offset0:3 offset1:1       ; = 1 << 32 | 3
  ds_inc_rtn_u32 v6, v2, v3                         ; = lane % 10
  ds_add_rtn_u32 v6, v2, v0 offset:4                ; = 1 + sum(range(lane))

; CASE compare and swap: gfx900 gfx1100
  v_mov_b32 v2, v0
  v_mov_b32 v3, 0x03020100
  flat_atomic_cmpswap v1, v[4:5], v[2:3] glc        ; = 0 if lane else memory(0)

; CASE scratch is each lane's own, and FLAT reaches it: gfx1100
  scratch_store_b32 off, v0, off offset:6
  s_mov_b64 s[8:9], src_private_base
  v_mov_b32 v2, 4
  v_mov_b32 v3, s9
  flat_load_u16 v1, v[2:3] offset:2                 ; = lane

; CASE a load into LDS: gfx942
  s_mov_b32 m0, 0
  v_lshlrev_b32 v1, 3, v0
  global_load_lds_dword v1, s[4:5]
  v_lshlrev_b32 v1, 2, v0
  ds_read_b32 v2, v1                                ; = memory(8 * lane)

; CASE past a buffer: gfx900
  global_store_byte v0, v0, s[4:5] offset:1000
; REPORTS lane 24 writes 1 bytes at address 0x20000000400, byte 1024 of argument 1, which has 1024 bytes

; CASE before a buffer: gfx900
  global_load_dword v1, v[4:5], off offset:-4
; REPORTS 4 bytes before argument 1

; CASE past the LDS: gfx900
  v_lshlrev_b32 v1, 2, v0
  ds_write_b32 v1, v0 offset:4
; REPORTS lane 63 writes 4 bytes at LDS address 0x100, where the work-group has 256 bytes

; CASE past the scratch: gfx1100
  scratch_store_b64 off, v[4:5], off offset:12
; REPORTS at private address 12, where the work-item has 16 bytes

; CASE scratch that was not set up: gfx900
  scratch_store_dword off, v0, s4
; REPORTS FLAT_SCRATCH does not point

; CASE M0 limits LDS: gfx803
  s_mov_b32 m0, 0
  s_mov_b32 m0, -1 ; CURE
  ds_write_b32 v4, v0
; REPORTS M0 limits it

; CASE misaligned LDS: gfx803
  s_mov_b32 m0, -1
  ds_read_b64 v[2:3], v4 offset:4
; REPORTS must be aligned to 8

; CASE a misaligned atomic: gfx1100
  global_atomic_add_u32 v[4:5], v0, off offset:2
; REPORTS must be aligned to 4

; CASE a store to the code: gfx900
  s_getpc_b64 s[8:9]
  global_store_dword v4, v0, s[8:9]
; REPORTS it is read-only

; CASE a scalar load of stored bytes: gfx900
  global_store_dword v[4:5], v0, off
  s_waitcnt vmcnt(0)
  s_dcache_inv ; CURE
  s_load_dword s8, s[4:5], 0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v1, s8
  global_store_dword v[4:5], v1, off offset:8
; REPORTS a scalar load reads what the kernel stored

; CASE halves of registers in LDS: gfx900 gfx1100
  v_lshlrev_b32 v1, 1, v0
  v_lshl_or_b32 v2, v0, 16, 7
  v_or_b32 v2, 0x800000, v2
  ds_write_b16_d16_hi v1, v2
  v_mov_b32 v3, 0x11112222
  ds_read_u16_d16_hi v3, v1 ; = (lane | 0x80) << 16 | 0x2222
  ds_read_i8_d16 v3, v1     ; = (lane | 0x80) << 16 | 0xff80 | lane
