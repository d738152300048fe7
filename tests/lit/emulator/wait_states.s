; Each hazard of gfx7 to gfx9 and CDNA, with exactly the wait states that it needs.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE setreg and getreg: gfx700 gfx900
  s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0
  s_nop 1 ; CURE
  s_getreg_b32 s8, hwreg(HW_REG_MODE)
; REPORTS a hardware register is set

; CASE VCCZ as data: gfx900
  v_cmp_eq_u32 vcc, 0, v0
  s_nop 4 ; CURE
  v_mov_b32 v1, src_vccz
; REPORTS whether it is zero

; CASE lane select: gfx700 gfx900
  v_readfirstlane_b32 s8, v0
  s_nop 3 ; CURE
  v_readlane_b32 s9, v0, s8
; REPORTS selects a lane

; CASE v_div_fmas: gfx700 gfx900
  v_cmp_eq_u32 vcc, 0, v0
  s_nop 3 ; CURE
  v_div_fmas_f32 v1, v0, v0, v0
; REPORTS v_div_fmas reads

; CASE a wide store: gfx700 gfx900
  flat_store_dwordx4 v[4:5], v[8:11]
  s_nop 0 ; CURE
  v_mov_b32 v9, 0
; REPORTS more than 64 bits

; CASE a wide store: gfx942
  flat_store_dwordx4 v[4:5], v[8:11]
  s_nop 1 ; CURE
  v_mov_b32 v9, 0
; REPORTS more than 64 bits

; CASE a wide store with an SGPR offset: gfx942 gfx950
  s_mov_b64 s[6:7], 0
  buffer_store_dwordx4 v[8:11], off, s[4:7], s6
  s_nop 0 ; CURE
  v_mov_b32 v9, 0
; REPORTS more than 64 bits

; CASE a scalar address: gfx900
  v_readfirstlane_b32 s4, v4
  s_nop 4 ; CURE
  global_load_dword v1, v4, s[4:5]
; REPORTS a vector memory instruction reads

; CASE M0: gfx900
  s_mov_b32 m0, 0
  s_nop 0 ; CURE
  s_movrels_b32 s8, s4
; REPORTS SALU writes the M0

; CASE the source of DPP: gfx900
  v_mov_b32 v1, 0
  s_nop 1 ; CURE
  v_mov_b32_dpp v2, v1 row_shr:1
; REPORTS that DPP reads

; CASE EXEC and DPP: gfx900
  v_cmpx_eq_u32 vcc, v0, v0
  s_nop 4 ; CURE
  v_mov_b32_dpp v2, v0 row_shr:1
; REPORTS EXEC before DPP

; CASE across a branch: gfx900
  v_mov_b32 v1, 0
  s_branch 1
  s_nop 7
  s_nop 0 ; CURE
  v_mov_b32_dpp v2, v1 row_shr:1
; REPORTS that DPP reads

; CASE a scalar clause under XNACK: gfx900
  s_load_dword s8, s[4:5], 0
  s_nop 0 ; CURE
  s_load_dword s4, s[4:5], 0
; REPORTS overwrites its own source

; CASE a vector clause under XNACK: gfx900
  global_load_dword v1, v[4:5], off
  s_nop 0 ; CURE
  global_load_dword v4, v[4:5], off
; REPORTS overwrites its own source

; CASE a scalar load spoils VCCZ: gfx700
  s_mov_b64 vcc, 0
  s_load_dword s8, s[4:5], 0
  s_waitcnt lgkmcnt(0)
  s_mov_b64 vcc, vcc ; CURE
  s_cbranch_vccz 0
; REPORTS VCCZ is stale

; CASE half of VCC: gfx900
  s_mov_b32 vcc_lo, 0
  s_mov_b64 vcc, vcc ; CURE
  s_cbranch_vccz 0
; REPORTS VCCZ is stale

; CASE a shift amount at the end: gfx90a gfx942 gfx950 .next_free_vgpr=48
  v_lshlrev_b64 v[2:3], v47, v[4:5]
; REPORTS Shift64HighRegBug

; CASE an SGPR from VALU: gfx942
  v_readfirstlane_b32 s8, v0
  s_nop 1 ; CURE
  v_mov_b32 v1, s8
; REPORTS an SGPR that VALU reads

; CASE EXEC and a lane: gfx942
  v_cmpx_eq_u32 vcc, v0, v0
  s_nop 3 ; CURE
  v_readlane_b32 s8, v0, 0
; REPORTS before a lane is read

; CASE a fresh lane: gfx942
  v_mov_b32 v1, 0
  s_nop 0 ; CURE
  v_readfirstlane_b32 s8, v1
; REPORTS whose lane is read

; CASE a partial write: gfx942
  v_mov_b32_sdwa v1, v0 dst_sel:WORD_1
  s_nop 0 ; CURE
  v_mov_b32 v2, v1
; REPORTS written in part

; CASE a transcendental: gfx942
  v_rcp_f32 v1, v0
  s_nop 0 ; CURE
  v_mov_b32 v2, v1
; REPORTS transcendental result

; CASE v_permlane after a write: gfx950
  v_mov_b32 v1, 0
  s_nop 1 ; CURE
  v_permlane32_swap_b32 v1, v2
; REPORTS before v_permlane

; CASE v_permlane after v_cmpx: gfx950
  v_cmpx_eq_u32 vcc, v0, v0
  s_nop 3 ; CURE
  v_permlane32_swap_b32 v1, v2
; REPORTS before v_permlane

; CASE a dot product: gfx90a gfx942
  v_dot4_i32_i8 v1, v0, v0, v1
  v_dot4_i32_i8 v1, v0, v0, v1
  s_nop 2 ; CURE
  v_mov_b32 v2, v1
; REPORTS a dot product

; CASE EXEC and MFMA: gfx908 gfx90a
  v_cmpx_eq_u32 vcc, v0, v0
  s_nop 3 ; CURE
  v_mfma_f32_16x16x16f16 a[8:11], v[4:5], v[4:5], a[12:15]
; REPORTS before a matrix instruction

; CASE a fresh factor: gfx908 gfx90a
  v_mov_b32 v4, 0
  s_nop 1 ; CURE
  v_mfma_f32_16x16x16f16 a[8:11], v[4:5], v[4:5], a[12:15]
; REPORTS that a matrix instruction reads

; CASE reading an MFMA result: gfx908
  v_mfma_f32_16x16x16f16 a[8:11], v[4:5], v[4:5], a[12:15]
  s_nop 9 ; CURE
  v_accvgpr_read_b32 v1, a8
; REPORTS before it ends

; CASE reading an MFMA result: gfx90a
  v_mfma_f32_16x16x16f16 a[8:11], v[4:5], v[4:5], a[12:15]
  s_nop 10 ; CURE
  v_accvgpr_read_b32 v1, a8
; REPORTS before it ends

; CASE reading an MFMA result: gfx942
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[4:5], v[12:15]
  s_nop 6 ; CURE
  v_mov_b32 v1, v8
; REPORTS before it ends

; CASE reading an MFMA result: gfx950
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[4:5], v[12:15]
  s_nop 7 ; CURE
  v_mov_b32 v1, v8
; REPORTS before it ends

; CASE overwriting an MFMA result: gfx942
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[4:5], v[12:15]
  s_nop 6 ; CURE
  v_mov_b32 v8, 0
; REPORTS before it ends

; CASE overwriting an accumulator: gfx942
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[4:5], v[12:15]
  s_nop 2 ; CURE
  v_mov_b32 v12, 0
; REPORTS before it ends

; CASE overwriting an accumulator: gfx908
  v_mfma_f32_16x16x16f16 a[8:11], v[4:5], v[4:5], a[12:15]
  s_nop 4 ; CURE
  v_accvgpr_write_b32 a12, 0
; REPORTS before it ends

; CASE a result as a factor: gfx942
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[4:5], v[12:15]
  s_nop 6 ; CURE
  v_mfma_f32_16x16x16_f16 v[16:19], v[8:9], v[4:5], 0
; REPORTS the result of another

; CASE part of a result as an accumulator: gfx942
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[4:5], v[12:15]
  s_nop 4 ; CURE
  v_mfma_f32_16x16x16_f16 v[16:19], v[4:5], v[4:5], v[10:13]
; REPORTS the result of another

; CASE an accumulator for an MFMA of other passes: gfx942
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[4:5], v[12:15]
  s_nop 4 ; CURE
  v_mfma_f32_4x4x4_16b_f16 v[8:11], v[4:5], v[4:5], v[8:11]
; REPORTS the result of another

; CASE an accumulator for an MFMA of another opcode: gfx950
  v_mfma_f32_16x16x32_f16 v[8:11], v[4:7], v[4:7], v[8:11]
  v_mfma_f32_16x16x32_f16 v[8:11], v[4:7], v[4:7], v[8:11]
  s_nop 5 ; CURE
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[4:5], v[8:11]
; REPORTS the result of another

; CASE storing an f64 result: gfx942
  v_mfma_f64_16x16x4_f64 v[8:15], v[4:5], v[4:5], 0
  s_nop 9
  s_nop 7 ; CURE
  ds_write_b32 v4, v8
; REPORTS before it ends

; CASE v_fma_f64 after an f64 MFMA: gfx942
  v_mfma_f64_16x16x4_f64 v[8:15], v[4:5], v[4:5], 0
  s_nop 1 ; CURE
  v_fma_f64 v[2:3], 0, 0, 0
; REPORTS before it ends

; CASE a fresh AGPR: gfx908
  v_accvgpr_write_b32 a1, 0
  s_nop 2 ; CURE
  v_accvgpr_read_b32 v1, a1
; REPORTS an AGPR is written

; CASE storing from an AGPR: gfx908
  v_accvgpr_read_b32 v1, a1
  s_nop 1 ; CURE
  ds_write_b32 v4, v1
; REPORTS came from an AGPR

; CASE a generic target waits as its slowest member does: gfx950 gfx9-4-generic
  v_mfma_f64_16x16x4_f64 v[8:15], v[0:1], v[2:3], v[8:15]
  s_nop 15
  s_nop 2 ; CURE
  v_mov_b32 v1, v8
; REPORTS it needs 19 wait states
