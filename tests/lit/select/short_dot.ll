; A dot product that adds in place has a form of half the size, which gfx11 can also issue in pairs.
; RUN: swellc -mcpu=gfx942 %s -o - | FileCheck %s -DSHORT=v_dot2c_f32_f16
; RUN: swellc -mcpu=gfx1100 %s -o - | FileCheck %s -DSHORT=dot2acc_f32_f16
; RUN: swellc -mcpu=gfx906 %s -o - | FileCheck %s -DSHORT=v_dot2_f32_f16
; RUN: swell-check -mcpu=gfx942 %s
; RUN: swell-check -mcpu=gfx1100 %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: in_place:
; CHECK: [[SHORT]]{{.*}} v0, v1, v2
; CHECK-NOT: s_nop
; CHECK: [[SHORT]]{{.*}} v0, v2, v3
define float @in_place(float %sum, <2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %first = call float @llvm.amdgcn.fdot2(<2 x half> %a, <2 x half> %b, float %sum, i1 false)
  %second = call float @llvm.amdgcn.fdot2(<2 x half> %b, <2 x half> %c, float %first, i1 false)
  ret float %second
}

; CHECK-LABEL: clamped:
; CHECK: v_dot2_f32_f16 {{.*}} clamp
define float @clamped(float %sum, <2 x half> %a, <2 x half> %b) {
  %result = call float @llvm.amdgcn.fdot2(<2 x half> %a, <2 x half> %b, float %sum, i1 true)
  ret float %result
}

define float @constant_factor(float %sum, <2 x half> %a) {
  %result = call float @llvm.amdgcn.fdot2(<2 x half> <half 2.0, half 0.0>, <2 x half> %a, float %sum, i1 false)
  ret float %result
}
