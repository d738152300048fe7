; Each hazard of gfx10 to gfx12, with its cure.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE memory and a scalar write: gfx1010
  global_load_dword v1, v4, s[4:5]
  s_waitcnt_depctr 0xffe3 ; CURE
  s_mov_b32 s4, 0
; REPORTS VMEMtoScalarWriteHazard

; CASE a scalar load and a vector write: gfx1010
  s_load_dword s8, s[4:5], 0
  s_mov_b32 null, 0 ; CURE
  v_readfirstlane_b32 s4, v0
; REPORTS SMEMtoVectorWriteHazard

; CASE EXEC is read, then written: gfx1010
  s_mov_b32 s8, exec_lo
  s_waitcnt_depctr 0xfffe ; CURE
  v_cmpx_eq_u32 v0, v0
; REPORTS VcmpxExecWARHazard

; CASE LDS, a branch and memory: gfx1010
  ds_write_b32 v4, v0
  s_branch 0
  s_waitcnt_vscnt null, 0 ; CURE
  global_load_dword v1, v[4:5], off
; REPORTS LdsBranchVmemWARHazard

; CASE the branch offset 0x3f: gfx1010
  .long 0xbf82003f ; s_branch 0x3f
; REPORTS Offset3fBug

; CASE instruction prefetch: gfx1010
  s_inst_prefetch 1
; REPORTS InstFwdPrefetchBug

; CASE a FLAT offset: gfx1010
  flat_load_dword v1, v[4:5] offset:4
; REPORTS FlatSegmentOffsetBug

; CASE misaligned LDS in WGP mode: gfx1010
  ds_read_b64 v[2:3], v4 offset:4
; REPORTS must be aligned to 8

; CASE a negative scratch offset: gfx900
  scratch_load_dword v1, off, s4 offset:-4
; REPORTS negative-scratch-offset-bug

; CASE an odd negative scratch offset: gfx1010
  scratch_load_ubyte v1, v4, off offset:-1
; REPORTS negative-unaligned-scratch-offset-bug

; CASE a floating-point atomic and the mode: gfx1030
  global_atomic_fmax v[4:5], v0, off
  s_nop 2 ; CURE
  s_denorm_mode 0
; REPORTS FPAtomicToDenormModeHazard

; CASE v_permlane after v_cmpx: gfx1010 gfx1100 gfx1201
  v_cmpx_eq_u32 v0, v0
  v_nop
  v_mov_b32 v1, v1 ; CURE
  v_permlane16_b32 v1, v0, 0, 0
; REPORTS VcmpxPermlaneHazard

; CASE a transcendental result: gfx1100
  v_rcp_f32 v1, v0
  s_waitcnt_depctr 0xfff ; CURE
  v_mov_b32 v2, v1
; REPORTS VALUTransUseHazard

; CASE a transcendental result, six instructions on: gfx1100
  v_rcp_f32 v1, v0
  .fill 5, 4, 0x7e000000 ; v_nop
  v_nop ; CURE
  v_mov_b32 v2, v1
; REPORTS VALUTransUseHazard

; CASE sources from both sides of EXEC: gfx1100 wave64
  v_mov_b32 v1, 0
  s_mov_b64 exec, 1
  v_mov_b32 v2, 0
  s_waitcnt_depctr 0xfff ; CURE
  v_or_b32 v3, v1, v2
; REPORTS VALUPartialForwardingHazard

; CASE a mask is rewritten: gfx1100 wave64
  v_cndmask_b32 v1, 0, 1, s[8:9]
  s_mov_b64 s[8:9], 0
  s_waitcnt_depctr 0xfffe ; CURE
  s_mov_b32 s10, s8
; REPORTS VALUMaskWriteHazard

; CASE a 64-bit multiply-add: gfx1100
  v_mad_u64_u32 v[2:3], null, v2, v0, 0
; REPORTS mad-intra-fwd-bug

; CASE two scratch addresses: gfx1100
  v_mov_b32 v1, 2
  s_mov_b32 s8, 2
  scratch_load_b32 v2, v1, s8
; REPORTS FlatScratchSVSSwizzleBug

; CASE WMMA feeds WMMA: gfx1201
  v_wmma_f16_16x16x16_f16 v[8:11], v[4:7], v[4:7], 0
  v_nop ; CURE
  v_wmma_f16_16x16x16_f16 v[12:15], v[8:11], v[4:7], 0
; REPORTS a factor of WMMA

; CASE SALU rewrites what VALU read: gfx1201
  v_mov_b32 v1, s8
  s_mov_b32 s8, 0
  s_wait_alu 0xfffe ; CURE
  v_mov_b32 v1, s8
; REPORTS VALUReadSGPRHazard

; CASE VALU rewrites what VALU read: gfx1201
  v_mov_b32 v1, s8
  v_readfirstlane_b32 s8, v0
  s_wait_alu 0xf1ff ; CURE
  v_mov_b32 v1, s8
; REPORTS VALUReadSGPRHazard

; CASE only the first write after the use of a mask is unsafe: gfx1100 wave64
  v_cndmask_b32 v1, 0, 1, vcc
  v_cmp_eq_u32 vcc, v0, v0
  s_waitcnt_depctr 0xfffd
  v_cmp_eq_u32 vcc, v0, v0
  v_cndmask_b32 v1, 0, 1, vcc
