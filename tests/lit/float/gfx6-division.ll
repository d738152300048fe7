; gfx6's v_div_scale_f64 gives no usable condition.
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx600 %s -o - | FileCheck %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx600 %s

; CHECK-COUNT-2: v_cmp_eq_f64
; CHECK: s_xor_b64 vcc
; CHECK: v_div_fmas_f64
define double @quotient(double %a, double %b) {
  %negated = fneg double %a
  %r = fdiv double %negated, %b
  ret double %r
}
