; RUN: swellc -mcpu=gfx1100 --optimize -verify-machineinstrs %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx1100 --optimize --effort=1 %s

; CHECK-LABEL: {{^}}constants:
; CHECK-NOT: _f{{32|64}}
; CHECK: v_mov_b32_e32 v0, 6
define i32 @constants() {
  %a = sitofp i32 -7 to double
  %b = fdiv double %a, 3.0
  %c = fptrunc double %b to float
  %d = call float @llvm.fma(float %c, float %c, float 0.5)
  %e = call float @llvm.round(float %d)
  %f = call float @llvm.maxnum(float %e, float 2.0)
  %less = fcmp olt float %c, %f
  %g = fptosi float %f to i32
  %h = select i1 %less, i32 %g, i32 0
  ret i32 %h
}

; CHECK-LABEL: {{^}}neutral:
; CHECK-NOT: _f32
; CHECK: s_setpc
define float @neutral(float %x) {
  %a = fmul float %x, 1.0
  %b = fadd float %a, -0.0
  %c = fsub float %b, 0.0
  %d = fadd nsz float %c, 0.0
  %zero = fmul nnan nsz float %x, 0.0
  %e = fsub float %d, %zero
  ret float %e
}

; CHECK-LABEL: {{^}}signed_zero:
; CHECK: v_add_f32
define float @signed_zero(float %x) {
  %a = fadd float %x, 0.0
  ret float %a
}

; CHECK-LABEL: {{^}}flushing:
; CHECK: v_mul_f32
define float @flushing(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %a = fmul float %x, 1.0
  ret float %a
}

; CHECK-LABEL: {{^}}by_four:
; CHECK: v_mul_f32_e32 v0, 0x3e800000
define float @by_four(float %x) {
  %a = fdiv float %x, 4.0
  ret float %a
}

; CHECK-LABEL: {{^}}plain_multiply_add:
; CHECK: v_add_f32
; CHECK: v_mul_f32
define float @plain_multiply_add(float %x, float %y) {
  %a = call float @llvm.fma(float %x, float 1.0, float %y)
  %b = call float @llvm.fmuladd(float %a, float %y, float -0.0)
  ret float %b
}

; CHECK-LABEL: {{^}}in_double:
; CHECK-NOT: _f64
; CHECK: s_setpc
define float @in_double(float %x, float %y) {
  %a = fpext float %x to double
  %b = fpext float %y to double
  %product = fmul double %a, %b
  %narrow = fptrunc double %product to float
  %less = fcmp olt double %a, 0.5
  %again = fptrunc double %b to float
  %result = select i1 %less, float %narrow, float %again
  ret float %result
}

; A tenth is no float.
; CHECK-LABEL: {{^}}needs_double:
; CHECK: v_mul_f64
define float @needs_double(float %x) {
  %a = fpext float %x to double
  %product = fmul double %a, 0.1
  %narrow = fptrunc double %product to float
  ret float %narrow
}

; CHECK-LABEL: {{^}}vector_minimum:
; CHECK-COUNT-2: v_min_i32
define <2 x i32> @vector_minimum(<2 x i32> %x, <2 x i32> %y) {
  %less = icmp slt <2 x i32> %y, %x
  %mask = sext <2 x i1> %less to <2 x i32>
  %both = xor <2 x i32> %x, %y
  %masked = and <2 x i32> %both, %mask
  %least = xor <2 x i32> %masked, %x
  ret <2 x i32> %least
}

; CHECK-LABEL: {{^}}at_least:
; CHECK: v_cmp_le_f32
; CHECK-NOT: v_cmp
; CHECK: s_setpc
define i1 @at_least(float %x, float %y) {
  %above = fcmp olt float %y, %x
  %equal = fcmp oeq float %x, %y
  %either = or i1 %above, %equal
  ret i1 %either
}

; One branch serves both stores, and both choices.
; CHECK-LABEL: {{^}}one_condition:
; CHECK: v_cmpx
; CHECK-NOT: {{v_cmpx|saveexec|cndmask}}
; CHECK: s_setpc
define i32 @one_condition(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x, i32 %y) {
entry:
  %c = icmp ult i32 %x, %y
  br i1 %c, label %first, label %between
first:
  %product = mul i32 %x, %y
  %chosen = select i1 %c, i32 %product, i32 7
  store i32 %chosen, ptr addrspace(1) %p
  br label %between
between:
  %joined = phi i32 [ %product, %first ], [ %x, %entry ]
  %result = select i1 %c, i32 %joined, i32 %x
  br i1 %c, label %second, label %end
second:
  store i32 %x, ptr addrspace(1) %q
  br label %end
end:
  ret i32 %result
}

; CHECK-LABEL: {{^}}positive_choice:
; CHECK-NOT: {{v_bfi|v_cmp_.*f32}}
; CHECK: s_setpc
define float @positive_choice(i1 %c, float %x) {
  %base = select i1 %c, float 1.0, float 0.75
  %size = call float @llvm.fabs.f32(float %base)
  %is_small = fcmp olt float %size, 1.0
  %signed = call float @llvm.copysign.f32(float %x, float %base)
  %result = select i1 %is_small, float %signed, float %size
  ret float %result
}

define float @mixed_choice(i1 %c, float %x) {
  %base = select i1 %c, float 2.0, float -0.0
  %size = call float @llvm.fabs.f32(float %base)
  %is_zero = fcmp oeq float %base, 0.0
  %signed = call float @llvm.copysign.f32(float %x, float %base)
  %result = select i1 %is_zero, float %signed, float %size
  ret float %result
}

; CHECK-LABEL: {{^}}ring_and_stride:
; CHECK-NOT: {{v_rcp|cselect}}
; CHECK: s_setpc
define i32 @ring_and_stride(i32 %x, i8 inreg %limit) {
entry:
  %end = zext i8 %limit to i32
  br label %loop
loop:
  %ring = phi i32 [ 0, %entry ], [ %wrapped, %loop ]
  %stride = phi i32 [ 1, %entry ], [ %double, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %next = add i32 %ring, 1
  %fits = icmp slt i32 %next, 1
  %wrapped = select i1 %fits, i32 %next, i32 0
  %double = shl i32 %stride, 1
  %rest = urem i32 %x, %double
  %term = add i32 %rest, %ring
  %total = add i32 %sum, %term
  %more = icmp ult i32 %double, %end
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret i32 %total
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
