; A 64-bit division takes a short path when both numbers fit 32 bits, and a uniform one runs on the scalar unit.
; RUN: swellc -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx1100 %s
; RUN: swell-check -mcpu=gfx803 %s
target triple = "amdgcn-amd-amdhsa"

; The quotient and the remainder share both paths.
; CHECK-LABEL: both_results:
; CHECK: v_or_b32
; CHECK-COUNT-2: v_rcp_f32
; CHECK-NOT: v_rcp_f32
; CHECK: s_setpc_b64
define { i64, i64 } @both_results(i64 %x, i64 %y) {
  %quotient = sdiv i64 %x, %y
  %remainder = srem i64 %x, %y
  %first = insertvalue { i64, i64 } poison, i64 %quotient, 0
  %both = insertvalue { i64, i64 } %first, i64 %remainder, 1
  ret { i64, i64 } %both
}

; CHECK-LABEL: small_code:
; CHECK-NOT: exec
; CHECK: s_setpc_b64
define i64 @small_code(i64 %x, i64 %y) optsize {
  %quotient = udiv i64 %x, %y
  ret i64 %quotient
}

; CHECK-LABEL: uniform:
; CHECK: v_readfirstlane_b32
; CHECK-NOT: v_mul_hi_u32
; CHECK: s_setpc_b64
define i32 @uniform(i32 inreg %x, i32 inreg %y) {
  %quotient = udiv i32 %x, %y
  ret i32 %quotient
}
