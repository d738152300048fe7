; What hardware was seen to compute, where the manuals say otherwise or nothing.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE DPP permutes src1 of a reversed integer subtraction: gfx900 gfx942
  v_mul_u32_u24 v1, 1000, v0
  v_subrev_u32 v2, v0, v1 quad_perm:[1,0,3,2] ; = 1000 * (lane ^ 1) - lane
  v_cvt_f32_u32 v6, v0
  v_cvt_f32_u32 v7, v1
  v_subrev_f32 v2, v6, v7 quad_perm:[1,0,3,2] ; = f32(1000 * lane - (lane ^ 1))

; CASE on RDNA too: gfx1030 gfx1100 gfx1201
  v_mul_u32_u24 v1, 1000, v0
  v_subrev_nc_u32 v2, v0, v1 quad_perm:[1,0,3,2] ; = 1000 * (lane ^ 1) - lane

; CASE and of a reversed shift: gfx803 gfx942 gfx1030
  v_and_b32 v1, 7, v0
  v_lshlrev_b32 v2, v1, v0 quad_perm:[1,0,3,2] ; = (lane ^ 1) << (lane & 7)

; CASE but not from gfx11: gfx1100 gfx1201
  v_and_b32 v1, 7, v0
  v_lshlrev_b32 v2, v1, v0 quad_perm:[1,0,3,2] ; = lane << ((lane ^ 1) & 7)

; CASE v_mad_mix flushes half denormals: gfx900
  v_mov_b32 v1, 1
  v_mad_mix_f32 v2, v1, 1.0, 0 op_sel_hi:[1,0,0] ; = 0
  v_mov_b32 v1, 0x33800000
  v_mad_mixlo_f16 v2, v1, 1.0, 0 ; = 0

; CASE v_fma_mix keeps them: gfx906 gfx90a gfx950 gfx1100
  v_mov_b32 v1, 1
  v_fma_mix_f32 v2, v1, 1.0, 0 op_sel_hi:[1,0,0] ; = f32(2 ** -24)

; CASE unless its mode flushes: gfx906 gfx90a gfx950 gfx1100 .float_denorm_mode_16_64=0
  v_mov_b32 v1, 1
  v_fma_mix_f32 v2, v1, 1.0, 0 op_sel_hi:[1,0,0] ; = 0

; CASE or, on CDNA, the mode of f32: gfx90a gfx950 .float_denorm_mode_32=0
  v_mov_b32 v1, 1
  v_fma_mix_f32 v2, v1, 1.0, 0 op_sel_hi:[1,0,0] ; = 0

; CASE a dot product flushes half denormals: gfx90a
  v_mov_b32 v1, 0x8001
  v_mov_b32 v2, 0x400
  v_dot2_f32_f16 v3, v1, v2, 0 ; = 0
  v_dot2c_f32_f16 v3, v1, v2 ; = 0

; CASE on that processor alone: gfx908 gfx950 gfx1030 .float_denorm_mode_16_64=0
  v_mov_b32 v1, 0x8001
  v_mov_b32 v2, 0x400
  v_dot2_f32_f16 v3, v1, v2, 0 ; = 0xac800000

; CASE TTMP7 holds z, though only y was asked for: gfx1201 depth=3 .system_sgpr_workgroup_id_y=1
  s_lshr_b32 s6, ttmp7, 16
  s_cmp_eq_u32 s6, 2
  s_cbranch_scc0 1
  s_trap 2
; REPORTS in wave 0 of work-group (0, 0, 2)

; CASE the only wave is not told that it is the first at a barrier: gfx1201
  s_cmp_eq_u32 0, 1
  s_barrier_signal_isfirst -1
  s_barrier_wait -1
  s_wait_kmcnt 0
  s_cselect_b32 s8, 1, 0 ; = 0
