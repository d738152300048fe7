; Instructions that can be encoded, and that the hardware does not carry out right.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE src0 of one parity: gfx1100 gfx1151 gfx11-generic
  v_dual_mul_f32 v10, v0, v4 :: v_dual_add_f32 v11, v2, v5
; REPORTS from VGPRs of the same parity

; CASE src1 of one parity: gfx1100 gfx1151
  v_dual_mul_f32 v10, v0, v5 :: v_dual_add_f32 v11, v1, v7
; REPORTS from VGPRs of the same parity

; CASE pairs that gfx11 runs: gfx1100
  v_dual_mul_f32 v10, v0, v4 :: v_dual_add_f32 v11, v1, v5
  v_dual_fmamk_f32 v10, v0, 0x1234, v5 :: v_dual_add_f32 v11, v1, v7
  v_dual_mov_b32 v10, v11 :: v_dual_mov_b32 v11, v10

; CASE pairs that gfx12 runs: gfx1201
  v_dual_mul_f32 v10, v0, v5 :: v_dual_add_f32 v11, v2, v7
  v_dual_mov_b32 v10, v11 :: v_dual_mov_b32 v11, v3

; CASE X overwrites src0 of Y: gfx1200 gfx12-generic
  v_dual_mov_b32 v10, v11 :: v_dual_mov_b32 v11, v10
; REPORTS the X half of a VOPD pair overwrites a source of the Y half

; CASE X overwrites src1 of Y: gfx1201
  v_dual_mul_f32 v10, v0, v5 :: v_dual_add_f32 v11, v1, v10
; REPORTS the X half of a VOPD pair overwrites a source of the Y half

; CASE a bank conflict: gfx1201
  .long 0xc8c80b00, 0x0a0a0d04 ; v_dual_mul_f32 v10, v0, v5 :: v_dual_add_f32 v11, v4, v6
; REPORTS the same register bank

; CASE a packed multiply-add that broadcasts a high half: gfx950 gfx9-4-generic
  v_pk_fma_f32 v[10:11], v[0:1], v[2:3], v[4:5] op_sel:[0,1,0]
; REPORTS ROCm/rocMLIR PR 2459

; CASE the same elsewhere: gfx90a gfx942
  v_pk_fma_f32 v[10:11], v[0:1], v[2:3], v[4:5] op_sel:[0,1,0]

; CASE a 6-bit conversion into its source: gfx950
  v_cvt_scalef32_2xpk16_fp6_f32 v[28:33], v[0:15], v[16:31], 1.0
; REPORTS several passes overlaps a source

; CASE a 6-bit conversion into other registers: gfx950
  v_cvt_scalef32_2xpk16_fp6_f32 v[32:37], v[0:15], v[16:31], 1.0

; CASE the constant bus: gfx900
  .long 0xd1010001, 0x00000a04 ; v_add_f32 v1, s4, s5
; REPORTS constant bus

; CASE the constant bus of a 64-bit shift: gfx1030
  .long 0xd6ff0002, 0x00000806 ; v_lshlrev_b64 v[2:3], s6, s[4:5]
; REPORTS constant bus

; CASE a literal in VOP3: gfx900
  .long 0xd1010001, 0x000200ff, 0x12345678
; REPORTS takes no literal

; CASE an odd SGPR pair: gfx900
  .long 0xbe870104 ; s_mov_b64 s[7:8], s[4:5]
; REPORTS SGPRs must be aligned

; CASE an odd VGPR pair: gfx90a
  .long 0x7e022100 ; v_cvt_f64_f32 v[1:2], v0
; REPORTS must start at an even one

; CASE a negated integer: gfx900
  .long 0xd1340001, 0x20020100 ; v_add_u32 v1, -v0, v0
; REPORTS undefined for an integer

; CASE DPP across rows: gfx1030
  .long 0x7e0202fa, 0xff014200 ; v_mov_b32 v1, v0 row_bcast:15
; REPORTS lacks this DPP control
