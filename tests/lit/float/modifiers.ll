; RUN: swellc -mtriple=amdgcn-- -mcpu=gfx906 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: swellc -mtriple=amdgcn-- -mcpu=gfx1100 -mattr=-real-true16 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX11

; CHECK-LABEL: stack_of_signs:
; CHECK-NOT: v_
; CHECK: v_fma_mix_f32 v0, -|v0|, v1, v2 op_sel:[1,0,0] op_sel_hi:[1,0,0]
define float @stack_of_signs(<2 x half> %pair, float %b, float %c) {
  %negated = fneg <2 x half> %pair
  %lane = extractelement <2 x half> %negated, i32 1
  %magnitude = call half @llvm.fabs.f16(half %lane)
  %wide = fpext half %magnitude to float
  %a = fneg float %wide
  %sum = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %sum
}

; CHECK-LABEL: widened_sum:
; CHECK-NOT: v_
; CHECK: v_fma_mix_f32 v0, v0, 1.0, v1 op_sel_hi:[1,0,0]
define float @widened_sum(half %a, float %b) {
  %wide = fpext half %a to float
  %sum = fadd float %wide, %b
  ret float %sum
}

; CHECK-LABEL: packed_lanes:
; CHECK-NOT: v_
; CHECK: v_pk_add_f16 v0, v0, v1 op_sel:[0,1] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
define <2 x half> @packed_lanes(<2 x half> %a, <2 x half> %b) {
  %swapped = shufflevector <2 x half> %b, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %difference = fsub <2 x half> %a, %swapped
  ret <2 x half> %difference
}

; CHECK-LABEL: high_half_in_place:
; GFX9: v_cvt_f16_f32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE
; CHECK-NOT: v_{{perm|pack|lshl}}
; CHECK: s_setpc
define <2 x half> @high_half_in_place(<2 x float> %a) {
  %narrow = fptrunc <2 x float> %a to <2 x half>
  ret <2 x half> %narrow
}

; CHECK-LABEL: negated_result:
; CHECK-NOT: v_
; CHECK: v_mul_f32_e64 v0, -v0, v1
define float @negated_result(float %a, float %b) {
  %product = fmul float %a, %b
  %negated = fneg float %product
  ret float %negated
}

; CHECK-LABEL: scaled_and_clamped:
; CHECK-NOT: v_
; CHECK: v_add_f32_e64 v0, v0, v1 clamp mul:4
define amdgpu_ps float @scaled_and_clamped(float %a, float %b) #0 {
  %sum = fadd float %a, %b
  %scaled = fmul nsz float %sum, 4.0
  %clamped = call float @llvm.amdgcn.fmed3.f32(float %scaled, float 0.0, float 1.0)
  ret float %clamped
}

; CHECK-LABEL: signed_zero_matters:
; CHECK-NOT: mul:4
; CHECK: v_mul_f32
define amdgpu_ps float @signed_zero_matters(float %a, float %b) #0 {
  %sum = fadd float %a, %b
  %scaled = fmul float %sum, 4.0
  ret float %scaled
}

; A NaN gives 1 here, and `clamp` would make it 0.
; CHECK-LABEL: minimum_first:
; CHECK-NOT: clamp
; GFX9: v_min_f32
; GFX11: v_minmax_f32
define float @minimum_first(float %a) {
  %low = call float @llvm.minnum.f32(float %a, float 1.0)
  %both = call float @llvm.maxnum.f32(float %low, float 0.0)
  ret float %both
}

; CHECK-LABEL: median:
; CHECK: v_med3_f32 v0, v0, -2.0, 4.0
define float @median(float %a) {
  %high = call float @llvm.maxnum.f32(float %a, float -2.0)
  %both = call float @llvm.minnum.f32(float %high, float 4.0)
  ret float %both
}

; CHECK-LABEL: third_byte:
; CHECK-NOT: v_
; CHECK: v_cvt_f32_ubyte2
define float @third_byte(i32 %word) {
  %shifted = lshr i32 %word, 16
  %byte = trunc i32 %shifted to i8
  %number = uitofp i8 %byte to float
  ret float %number
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
