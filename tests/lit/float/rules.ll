; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -verify-machineinstrs %s -o - | FileCheck %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a %s | FileCheck %s --check-prefix=RAN --implicit-check-not=undecided
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 %s | FileCheck %s --check-prefix=RAN --implicit-check-not=undecided
; RAN: agree

; CHECK-LABEL: zero_or_not_finite:
; CHECK-NOT: v_cmp
; CHECK: v_cmp_class_f32
; CHECK-NOT: v_cmp
; CHECK: s_setpc
define i1 @zero_or_not_finite(float %x) {
  %magnitude = call float @llvm.fabs.f32(float %x)
  %huge = fcmp ueq float %magnitude, 0x7FF0000000000000
  %zero = fcmp oeq float %x, 0.0
  %either = or i1 %huge, %zero
  ret i1 %either
}

; A denormal equals zero here, but is of another class.
; CHECK-LABEL: zero_when_flushing:
; CHECK: v_cmp_eq_f32
define i1 @zero_when_flushing(float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %nan = fcmp uno float %x, 0.0
  %zero = fcmp oeq float %x, 0.0
  %either = or i1 %nan, %zero
  ret i1 %either
}

; CHECK-LABEL: chosen_power_of_two:
; CHECK: v_cndmask_b32{{.*}} 0, 32,
; CHECK: v_ldexp_f32
define float @chosen_power_of_two(float %x) {
  %small = fcmp olt float %x, 1.0
  %factor = select i1 %small, float 0x41F0000000000000, float 1.0
  %scaled = fmul float %x, %factor
  ret float %scaled
}

; CHECK-LABEL: wide_power_of_two:
; CHECK: v_ldexp_f64 v[0:1], -v[0:1], 4
define double @wide_power_of_two(double %x) {
  %scaled = fmul double %x, -16.0
  ret double %scaled
}

; CHECK-LABEL: two_factors:
; CHECK: v_mul_f32_e32 v0, 0x41700000, v0
; CHECK-NOT: v_mul
; CHECK: s_setpc
define float @two_factors(float %x) {
  %thrice = fmul fast float %x, 3.0
  %product = fmul fast float %thrice, 5.0
  ret float %product
}

; CHECK-LABEL: reciprocal_root:
; CHECK-NOT: v_
; CHECK: v_rsq_f32_e32 v0, v0
define float @reciprocal_root(float %x) {
  %root = call afn float @llvm.sqrt.f32(float %x)
  %inverse = fdiv afn float 1.0, %root
  ret float %inverse
}

; CHECK-LABEL: sign_of_a_half_sum:
define i1 @sign_of_a_half_sum(half %x, half %y) {
  %sum = fadd half %x, %y
  %negative = fcmp olt half %sum, 0.0
  ret i1 %negative
}

; CHECK-LABEL: cube:
; CHECK-COUNT-2: v_mul_f32
define float @cube(float %x) {
  %power = call fast float @llvm.powi.f32.i32(float %x, i32 3)
  ret float %power
}

; CHECK-LABEL: class_of_a_half:
define i1 @class_of_a_half(half %x) {
  %denormal_or_infinite = call i1 @llvm.is.fpclass.f16(half %x, i32 148)
  ret i1 %denormal_or_infinite
}

; CHECK-LABEL: packed_clamp:
; CHECK: v_pk_mul_f16 v0, v0, v1 clamp
define <2 x half> @packed_clamp(<2 x half> %a, <2 x half> %b) {
  %product = fmul <2 x half> %a, %b
  %high = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %product, <2 x half> zeroinitializer)
  %both = call <2 x half> @llvm.minnum.v2f16(<2 x half> %high, <2 x half> splat (half 1.0))
  ret <2 x half> %both
}
