; Nothing is learnt through `freeze`, and nothing is fused through `llvm.arithmetic.fence`.
; RUN: swellc -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx1100 -verify-machineinstrs %s
; RUN: swell-check -mcpu=gfx700 -verify-machineinstrs %s

; CHECK-LABEL: range:
; CHECK: v_and_b32{{.*}} 0xff
define i32 @range(ptr addrspace(1) %p) {
  %v = load i32, ptr addrspace(1) %p, !range !0
  %f = freeze i32 %v
  %r = and i32 %f, 255
  ret i32 %r
}

; CHECK-LABEL: range_further_back:
; CHECK: v_and_b32{{.*}} 0x3ff
define i32 @range_further_back(ptr addrspace(1) %p) {
  %v = load i32, ptr addrspace(1) %p, !range !0
  %s = add i32 %v, 1
  %f = freeze i32 %s
  %r = and i32 %f, 1023
  ret i32 %r
}

; CHECK-LABEL: wrap_flag:
; CHECK: v_ashrrev_i32
define i32 @wrap_flag(i32 %x, i32 %y) {
  %a = lshr i32 %x, 1
  %b = lshr i32 %y, 1
  %s = add nsw i32 %a, %b
  %f = freeze i32 %s
  %r = ashr i32 %f, 4
  ret i32 %r
}

; CHECK-LABEL: narrow:
; CHECK: v_and_b32{{.*}} 0xff
define i32 @narrow(i32 %x) {
  %t = trunc nuw i32 %x to i8
  %f = freeze i8 %t
  %r = zext i8 %f to i32
  ret i32 %r
}

; CHECK-LABEL: element:
; CHECK: v_and_b32{{.*}} 0xff
define i32 @element(ptr addrspace(1) %p) {
  %v = load i32, ptr addrspace(1) %p, !range !0
  %vector = insertelement <3 x i32> zeroinitializer, i32 %v, i32 1
  %f = freeze <3 x i32> %vector
  %e = extractelement <3 x i32> %f, i32 1
  %r = and i32 %e, 255
  ret i32 %r
}

define { i100, i128, <3 x i8>, <32 x i1>, <4 x float>, <2 x i48> } @any_type({ i100, i128, <3 x i8>, <32 x i1>, <4 x float>, <2 x i48> } %x) {
  %f = freeze { i100, i128, <3 x i8>, <32 x i1>, <4 x float>, <2 x i48> } %x
  ret { i100, i128, <3 x i8>, <32 x i1>, <4 x float>, <2 x i48> } %f
}

; CHECK-LABEL: fence:
; CHECK: v_mul_f32
; CHECK: v_add_f32
define float @fence(float %a, float %b, float %c) {
  %p = fmul fast float %a, %b
  %f = call float @llvm.arithmetic.fence(float %p)
  %r = fadd fast float %f, %c
  ret float %r
}

; CHECK-LABEL: fence_of_pair:
; CHECK: v_pk_mul_f16
; CHECK: v_pk_add_f16
define <2 x half> @fence_of_pair(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %p = fmul fast <2 x half> %a, %b
  %f = call <2 x half> @llvm.arithmetic.fence(<2 x half> %p)
  %r = fadd fast <2 x half> %f, %c
  ret <2 x half> %r
}

; CHECK-LABEL: fence_between_constants:
; CHECK-COUNT-2: v_mul_f32
define float @fence_between_constants(float %a) {
  %p = fmul fast float %a, 3.0
  %f = call float @llvm.arithmetic.fence(float %p)
  %r = fmul fast float %f, 5.0
  ret float %r
}

!0 = !{i32 0, i32 256}
