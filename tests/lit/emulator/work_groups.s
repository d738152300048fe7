; Barriers, declared registers, and kernels that do not end well.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE a wave that has ended does not hold a barrier: gfx900 waves=2
  v_cmp_gt_u32 vcc, 64, v0
  s_cbranch_vccz 1
  s_barrier

; CASE a barrier that is not signalled: gfx1201 waves=2
  s_barrier_signal -1 ; CURE
  s_barrier_wait -1
; REPORTS a barrier never completes

; CASE VGPRs: gfx900 gfx1100 .next_free_vgpr=8
  v_lshlrev_b64 v[7:8], 1, v[4:5]
; REPORTS v8 is beyond the 8 VGPRs

; CASE AGPRs: gfx90a .next_free_vgpr=56
  v_accvgpr_write_b32 a8, 0
; REPORTS a8 is beyond the 8 AGPRs

; CASE VCC takes the top SGPRs: gfx900 .next_free_sgpr=10
  s_mov_b32 s15, 0
  s_mov_b64 vcc, 0
; REPORTS are beyond the 16 that the descriptor declares

; CASE released VGPRs: gfx1100
  s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
  v_mov_b32 v1, 0
; REPORTS after the wave has released them

; CASE too few initial SGPRs: gfx1100 .system_sgpr_workgroup_id_x=1
; REPORTS needs 16 initial SGPRs

; CASE an endless loop: gfx900
  s_branch -1
; REPORTS has not ended after 100000 instructions

; CASE a trap: gfx900
  s_trap 2
; REPORTS the kernel trapped

; CASE a wild jump: gfx900
  s_setpc_b64 s[4:5]
; REPORTS where no code is

; CASE an unknown instruction: gfx900
  .long 0xffffffff
; REPORTS cannot decode

; CASE an instruction that is not modelled: gfx900
  ds_gws_sema_v gds
; REPORTS does not model ds_gws_sema_v
