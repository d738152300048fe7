; RUN: swellc -mtriple=amdgcn-- -mcpu=gfx803 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,MAD,SLOW
; RUN: swellc -mtriple=amdgcn-- -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,MAD,FAST
; RUN: swellc -mtriple=amdgcn-- -mcpu=gfx1030 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,NOMAD,FAST

; CHECK-LABEL: two_chains_and_an_addend:
; CHECK-NOT: v_{{mul|add|sub}}
; CHECK-COUNT-4: v_fma_f64
; CHECK-NOT: v_
; CHECK: s_setpc
define double @two_chains_and_an_addend(double %a, double %b, double %c, double %d, double %e) {
  %ab = fmul fast double %a, %b
  %cd = fmul fast double %c, %d
  %ac = fmul fast double %a, %c
  %bd = fmul fast double %b, %d
  %left = fadd fast double %ab, %cd
  %right = fsub fast double %ac, %bd
  %both = fsub fast double %left, %right
  %sum = fsub fast double %e, %both
  ret double %sum
}

; CHECK-LABEL: contract_does_not_reorder:
; CHECK: v_mul_f64
; CHECK: v_fma_f64
; CHECK: v_add_f64
define double @contract_does_not_reorder(double %a, double %b, double %c, double %d, double %e) {
  %ab = fmul contract double %a, %b
  %cd = fmul contract double %c, %d
  %both = fadd contract double %ab, %cd
  %sum = fadd contract double %both, %e
  ret double %sum
}

; The uniform products turn divergent with their addend, which the verifier checks.
; CHECK-LABEL: uniform_products:
; CHECK-NOT: v_{{mul|add}}
; CHECK: .size
define amdgpu_ps float @uniform_products(float inreg %a, float inreg %b, float inreg %c, float %e) #0 {
  %ab = fmul fast float %a, %b
  %ac = fmul fast float %a, %c
  %both = fadd fast float %ab, %ac
  %sum = fadd fast float %e, %both
  ret float %sum
}

; CHECK-LABEL: flushing_needs_no_flag:
; MAD: v_madak_f32 v0, v0, v1, 0x41100000
; NOMAD: v_mul_f32
; NOMAD: v_add_f32
define float @flushing_needs_no_flag(float %a, float %b) #0 {
  %product = fmul float %a, %b
  %sum = fadd float %product, 9.0
  ret float %sum
}

; CHECK-LABEL: mode_unknown:
; SLOW: v_mul_f32
; SLOW: v_add_f32
; FAST: v_fma_f32 v0, v0, v1, v2
define float @mode_unknown(float %a, float %b, float %c) #1 {
  %sum = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %sum
}

; CHECK-LABEL: product_needed_anyway:
; CHECK: v_mul_f64
; CHECK: v_add_f64
define {double, double} @product_needed_anyway(double %a, double %b, double %c) {
  %product = fmul contract double %a, %b
  %sum = fadd contract double %product, %c
  %first = insertvalue {double, double} poison, double %product, 0
  %both = insertvalue {double, double} %first, double %sum, 1
  ret {double, double} %both
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #1 = { "denormal-fp-math-f32"="dynamic,dynamic" }
