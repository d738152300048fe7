; The lanes and registers in which matrices lie. A[i][k] is i at k = 0, and B[k][j] is j + 1 at k = 0.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE MFMA: gfx90a gfx942
  v_cmp_gt_u32 vcc, 16, v0
  v_add_u32 v2, 1, v0
  v_cvt_f32_u32 v1, v0
  v_cvt_f32_u32 v2, v2
  v_cndmask_b32 v1, 0, v1, vcc
  v_mfma_f32_16x16x4f32 v[8:11], v1, v2, 1.0    ; v10 = f32((lane // 16 * 4 + 2) * (lane % 16 + 1) + 1)

; CASE MFMA in blocks, with one block of A for all: gfx942
  v_add_u32 v2, 1, v0
  v_mfma_i32_4x4x4_16b_i8 v[8:11], v0, v2, 0    ; v11 = (lane // 4 * 4 + 3) * (lane + 1)
  v_mfma_i32_4x4x4_16b_i8 v[8:11], v0, v2, 0 cbsz:4 abid:2 ; v11 = 11 * (lane + 1)

; CASE sparse MFMA: gfx942
  v_mov_b32 v2, 1
  v_mov_b32 v3, 0
  v_mov_b32 v12, 0x04030201
  v_mov_b32 v8, 0
  v_mov_b32 v6, 2
  v_smfmac_i32_16x16x64_i8 v[8:11], v[2:3], v[12:15], v6 ; v8 = 4 * 3

; CASE WMMA with copies of the factors: gfx1100
  v_and_b32 v8, 15, v0
  v_add_nc_u32 v10, 1, v8
  v_and_b32 v10, 15, v10
  v_mov_b32 v9, 0
  v_mov_b32 v11, 0
  v_wmma_i32_16x16x16_iu4 v[16:23], v[8:9], v[10:11], 0 ; v19 = (6 + lane // 16) * ((lane + 1) % 16)

; CASE an inline constant as a sum of halves: gfx1201
  v_mov_b32 v8, 0
  v_mov_b32 v9, 0
  v_mov_b32 v10, 0
  v_mov_b32 v11, 0
  v_wmma_f16_16x16x16_f16 v[16:19], v[8:11], v[8:11], 1.0 ; v17 = f16(1) * 0x10001

; CASE WMMA without copies: gfx1201
  v_cmp_gt_u32 vcc_lo, 16, v0
  v_cndmask_b32 v8, 0, v0, vcc_lo
  v_add_nc_u32 v10, 1, v0
  v_mov_b32 v9, 0
  v_wmma_i32_16x16x16_iu8 v[16:23], v[8:9], v[10:11], 0 ; v19 = (3 + lane // 16 * 8) * (lane % 16 + 1)

; CASE factors that are not copied: gfx1100
  v_wmma_i32_16x16x16_iu4 v[16:23], v[0:1], v[4:5], 0
; REPORTS each row of 16 lanes must hold the same factors
