; Code for a generic target waits as long as its slowest member needs.
; RUN: swellc -mcpu=gfx942 %s -o - | FileCheck %s --check-prefixes=CHECK,FAST
; RUN: swellc -mcpu=gfx950 %s -o - | FileCheck %s --check-prefixes=CHECK,SLOW
; RUN: swellc -mcpu=gfx9-4-generic %s -o - | FileCheck %s --check-prefixes=CHECK,SLOW

target triple = "amdgcn-amd-amdhsa"

; CHECK: v_mfma_f64
; FAST-NEXT: s_nop 10
; SLOW-NEXT: s_nop 15
; SLOW-NEXT: s_nop 2
define double @reads_product(double %a, double %b, <4 x double> %c) {
  %m = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %a, double %b, <4 x double> %c, i32 0, i32 0, i32 0)
  %e = extractelement <4 x double> %m, i32 0
  %r = fadd double %e, %a
  ret double %r
}
