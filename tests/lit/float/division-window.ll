; RUN: swellc -mtriple=amdgcn-- -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s -DSWITCH=s_setreg
; RUN: swellc -mtriple=amdgcn-- -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s -DSWITCH=s_denorm_mode

; Two divisions share one window, and the sum stays out of it.
; CHECK-LABEL: shared:
; CHECK: [[SWITCH]]
; CHECK-NOT: {{add|div_fixup}}_f32
; CHECK: [[SWITCH]]
; CHECK-NOT: [[SWITCH]]
; CHECK: s_setpc
define <3 x float> @shared(float %a, float %b, float %c) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %first = fdiv float %a, %b
  %sum = fadd float %a, %c
  %second = fdiv float %c, %a
  %one = insertelement <3 x float> poison, float %first, i32 0
  %two = insertelement <3 x float> %one, float %sum, i32 1
  %all = insertelement <3 x float> %two, float %second, i32 2
  ret <3 x float> %all
}

; CHECK-LABEL: restored:
; CHECK: s_getreg_b32 [[MODE:s[0-9]+]]
; CHECK: v_fma
; CHECK: s_setreg_b32 {{.*}}, [[MODE]]
; CHECK: v_div_fmas_f32
define float @restored(float %a, float %b) "denormal-fp-math-f32"="dynamic,dynamic" {
  %quotient = fdiv float %a, %b
  ret float %quotient
}

; CHECK-LABEL: unswitched:
; CHECK-NOT: [[SWITCH]]
; CHECK: s_setpc
define float @unswitched(float %a, float %b) {
  %quotient = fdiv float %a, %b
  ret float %quotient
}
