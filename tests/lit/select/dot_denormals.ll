; gfx90a's v_dot2_f32_f16 reads half denormals as zero in every mode, so plain multiply-adds must not become one.
; RUN: swellc -mcpu=gfx90a %s -o - | FileCheck %s --implicit-check-not=v_dot2
; RUN: swell-check -mcpu=gfx90a %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: two_products:
; CHECK-COUNT-2: {{v_fmac?_f32}}
define float @two_products(<2 x half> %a, <2 x half> %b, float %sum) "denormal-fp-math-f32"="preserve-sign" {
  %x = fpext <2 x half> %a to <2 x float>
  %y = fpext <2 x half> %b to <2 x float>
  %x0 = extractelement <2 x float> %x, i32 0
  %x1 = extractelement <2 x float> %x, i32 1
  %y0 = extractelement <2 x float> %y, i32 0
  %y1 = extractelement <2 x float> %y, i32 1
  %first = call contract float @llvm.fma.f32(float %x1, float %y1, float %sum)
  %both = call contract float @llvm.fma.f32(float %x0, float %y0, float %first)
  ret float %both
}
