; The vector unit's integer instructions, and the ways of reaching parts of registers and other lanes.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE arithmetic: gfx1030
  v_sub_nc_u32 v1, v0, 5 clamp                  ; = max(lane - 5, 0)
  v_add_nc_i32 v1, 0x7ffffff0, v0 clamp         ; = min(0x7ffffff0 + lane, 0x7fffffff)
  v_add_co_u32 v1, s8, -4, v0                   ; s8 = 0xfffffff0
  v_sub_co_ci_u32 v1, vcc_lo, v0, 5, s8         ; = lane - 5 - (lane >= 4)
  v_mad_i32_i24 v1, 0xfffffe, v0, 1             ; = 1 - 2 * lane
  v_mul_hi_u32_u24 v1, -1, -1                   ; = 0xffff
  v_mad_i64_i32 v[2:3], null, -3, v0, 1         ; = 1 - 3 * lane
  v_mad_u64_u32 v[2:3], s8, 1, v0, -4           ; s8 = 0xfffffff0
  v_med3_i32 v1, v0, 9, 3                       ; = min(max(lane, 3), 9)
  v_sad_u32 v1, -5, 0, 0                        ; = -5
  v_msad_u8 v1, 0x05050505, 8, 1                ; = 4
  v_dot4_i32_i8 v1, 0x0102ff03, -1, v0          ; = lane - 5
  v_dot8_u32_u4 v1, -1, -1, -16 clamp           ; = -1

; CASE bits: gfx1030
  v_bfe_i32 v1, 0xf0, v0, 4                     ; = ((0xf0 >> lane & 15) ^ 8) - 8
  v_bfe_u32 v1, -1, 0, 32                       ; = 0
  v_alignbyte_b32 v1, 1, -1, 7                  ; = 0x1ff
  v_perm_b32 v1, -2, 7, 0x0c0b0400              ; = 0x00fffe07
  v_ffbh_u32 v1, v0                             ; = 32 - lane.bit_length() if lane else -1
  v_lshlrev_b64 v[2:3], v0, -1                  ; = -1 << lane
  v_mbcnt_lo_u32_b32 v1, 0x55555555, 0          ; = (lane + 1) // 2

; CASE a truth table: gfx950
  v_bitop3_b32 v1, v0, 12, 5 bitop3:0xca        ; = lane & 12 | ~lane & 5

; CASE inactive lanes: gfx1030
  v_mov_b32 v1, 7
  s_mov_b32 exec_lo, 0x50
  v_mov_b32 v1, v0                              ; = lane if lane in (4, 6) else 7
  v_cmp_eq_u32 vcc_lo, v0, v0                   ; = 0x50
  v_readfirstlane_b32 s8, v0                    ; = 4
  v_readlane_b32 s8, v0, 41                     ; = 9
  v_cmpx_lt_u32 5, v0
  s_mov_b32 s8, exec_lo                         ; = 0x40

; CASE the high half is cleared: gfx803 gfx900
  v_mov_b32 v1, -1
  v_add_u16 v1, -1, v0                          ; = (lane - 1) % 2**16

; CASE the high half is kept: gfx1030
  v_mov_b32 v1, -1
  v_add_nc_u16 v1, v0, 1                        ; = 0xffff0001 + lane
  v_mad_u16 v1, v1, 2, 0 op_sel:[1,0,0,1]       ; = 0xfffe0001 + lane
  v_pk_sub_i16 v2, v1, v1 op_sel:[1,0] op_sel_hi:[0,0] ; = 0xfffd - lane

; CASE halves by name: gfx1100
  v_mov_b32 v1, 0x10002
  v_add_nc_u16 v1.h, v1.h, v0.l                 ; = (lane + 1) << 16 | 2
  v_swap_b16 v1.l, v1.h                         ; = 2 << 16 | lane + 1

; CASE both halves of a pair read first: gfx1100
  v_mov_b32 v1, 7
  v_mov_b32 v2, v0
  v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1 ; v[1:2] = 7 << 32 | lane

; CASE SDWA: gfx803 gfx1030
  v_mov_b32 v1, 0x11223344
  v_mov_b32 v2, 0x00800000
  v_mov_b32_sdwa v3, sext(v2) src0_sel:BYTE_2   ; = -128
  v_or_b32_sdwa v1, v0, v2 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src1_sel:WORD_1 ; = 0x11228044 | lane << 8
  v_or_b32_sdwa v1, v0, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src1_sel:WORD_1     ; = 0xffff8000 | lane << 8

; CASE DPP: gfx900
  v_mov_b32 v1, -1
  v_mov_b32_dpp v1, v0 row_shr:3                ; = lane - 3 if lane % 16 >= 3 else -1
  v_mov_b32_dpp v1, v0 row_shl:1 bound_ctrl:1   ; = lane + 1 if lane % 16 < 15 else 0
  v_mov_b32_dpp v1, v0 quad_perm:[3,2,1,0]      ; = lane ^ 3
  v_mov_b32_dpp v1, v0 row_bcast:15 row_mask:0xa ; = lane // 16 * 16 - 1 if lane & 16 else lane ^ 3
  v_mov_b32_dpp v1, v0 wave_ror:1               ; = (lane - 1) % 64
  v_mov_b32_dpp v1, v0 row_mirror bank_mask:1   ; = lane ^ 15 if lane % 16 < 4 else (lane - 1) % 64

; CASE permutations: gfx1100 wave64
  v_mov_b32_dpp v1, v0 dpp8:[1,2,3,4,5,6,7,0]   ; = lane & ~7 | (lane + 1) % 8
  v_mov_b32_dpp v1, v0 row_xmask:5              ; = lane ^ 5
  v_permlanex16_b32 v1, v0, 0x76543210, 0       ; = (lane ^ 16) & ~15 | (lane % 8 if lane % 16 < 8 else 0)
  v_permlane64_b32 v1, v0                       ; = lane ^ 32
  v_lshlrev_b32 v2, 2, v0
  ds_bpermute_b32 v1, v2, v0 offset:4           ; = lane & 32 | (lane + 1) % 32
  ds_permute_b32 v1, v2, v0 offset:4            ; = lane & 32 | (lane - 1) % 32
  ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)  ; = lane ^ 4

; CASE exchanging rows: gfx950
  v_mov_b32 v1, v0
  v_or_b32 v2, 64, v0
  v_permlane16_swap_b32 v1, v2                  ; = 64 + lane - 16 if lane & 16 else lane
  v_nop                                         ; v2 = 64 + lane if lane & 16 else lane + 16

; CASE forms that llc does not emit: gfx1100
  v_minmax_u32 v1, v0, 9, 3                     ; = max(min(lane, 9), 3)
  v_max3_u32 v2, v0, 5, 7                       ; = max(lane, 7)
  v_swap_b32 v1, v2                             ; v[1:2] = max(min(lane, 9), 3) << 32 | max(lane, 7)
  s_mov_b32 s8, 0x40003c00
  v_cvt_f32_f16_e64 v1, s8 op_sel:[1,0]         ; = f32(2)
  s_mov_b64 s[8:9], 0.5                         ; = f64(0.5)
  s_and_not0_saveexec_b32 s8, 5
  s_mov_b32 s8, exec_lo                         ; = ~5
