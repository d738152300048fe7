; The scalar unit, on the corners that compiled code seldom reaches.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE arithmetic and SCC: gfx900 gfx1100
  s_add_u32 s8, -1, 2                ; = 1
  s_addc_u32 s8, 1, 1                ; = 3
  s_sub_u32 s8, 1, 2                 ; = -1
  s_subb_u32 s8, 5, 1                ; = 3
  s_add_i32 s8, 0x7fffffff, 1        ; src_scc = 1
  s_add_i32 s8, -1, 1                ; src_scc = 0
  s_movk_i32 s8, 0x8000              ; = -0x8000
  s_addk_i32 s8, 0xffff              ; = -0x8001
  s_mulk_i32 s8, 0xfffe              ; = 0x10002
  s_lshl2_add_u32 s8, 0x40000000, 1  ; src_scc = 1
  s_mul_hi_i32 s8, -2, 3             ; = -1
  s_mul_hi_u32 s8, -2, 3             ; = 2
  s_absdiff_i32 s8, 2, 5             ; = 3
  s_min_u32 s8, -1, 4                ; = 4
  s_cmpk_lt_u32 s8, 0xffff           ; src_scc = 1
  s_cmpk_lt_i32 s8, 0xffff           ; src_scc = 0
  s_cmov_b32 s8, 9                   ; = 4

; CASE bits: gfx900 gfx1100
  s_bfe_i32 s8, -16, 0x40002         ; = -4
  s_bfe_u32 s8, -1, 0                ; src_scc = 0
  s_bfe_u64 s[8:9], -1, 0x280010     ; = 2**40 - 1
  s_bfm_b64 s[8:9], 4, 30            ; = 15 << 30
  s_ff1_i32_b64 s10, s[8:9]          ; = 30
  s_flbit_i32_b64 s10, s[8:9]        ; = 30
  s_flbit_i32 s10, -3                ; = 30
  s_flbit_i32 s10, -1                ; = -1
  s_lshl_b32 s10, 1, 33              ; = 2
  s_ashr_i64 s[8:9], -16, 2          ; = -4
  s_brev_b64 s[8:9], 6               ; = 6 << 60
  s_bitset1_b64 s[8:9], 33           ; = 6 << 60 | 1 << 33
  s_bitcmp1_b64 s[8:9], 33           ; src_scc = 1
  s_wqm_b32 s8, 0x1020               ; = 0xf0f0
  s_quadmask_b32 s8, 0x1020          ; = 0b1010
  s_bitreplicate_b64_b32 s[8:9], 5   ; = 0x33
  s_pack_lh_b32_b16 s8, 1, 0x20003   ; = 0x20001

; CASE EXEC: gfx900
  s_and_saveexec_b64 s[8:9], 12      ; = -1
  s_andn2_saveexec_b64 s[8:9], 6     ; = 12
  s_mov_b64 s[8:9], exec             ; = 2
  s_andn1_wrexec_b64 s[8:9], 1       ; = 2
  s_xor_saveexec_b64 s[8:9], 2       ; src_scc = 0

; CASE indexing: gfx1030
  s_mov_b32 m0, 2
  s_movreld_b32 s8, 7                ; s10 = 7
  s_movrels_b32 s11, s8              ; = 7
  v_movreld_b32 v8, v0               ; v10 = lane
  v_movrels_b32 v1, v8               ; = lane

; CASE VGPR index mode: gfx900
  s_set_gpr_idx_on 3, gpr_idx(DST)
  v_mov_b32 v8, v0
  s_set_gpr_idx_off                  ; v11 = lane

; CASE the mode register: gfx900 gfx1100
  s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 6
  s_getreg_b32 s8, hwreg(HW_REG_MODE, 0, 10) ; = 0x3f8

; CASE floating point: gfx1201
  s_mov_b32 s8, 1.0
  s_fmac_f32 s8, 2.0, 4.0            ; = f32(9)
  s_cvt_f16_f32 s9, s8               ; = f16(9)
  s_cmp_nlt_f32 0x7fc00000, s8       ; src_scc = 1
  v_s_sqrt_f32 s9, s8                ; = f32(3)

; CASE a 64-bit literal is extended as the opcode is signed or not: gfx1100
  s_ashr_i64 s[8:9], 0x80000000, 4   ; = -2**27
  s_lshr_b64 s[8:9], 0x80000000, 4   ; = 2**27
