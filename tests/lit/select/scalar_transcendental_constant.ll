; gfx12's scalar f16 transcendentals take no inline constant.
; RUN: swellc -mcpu=gfx1201 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx1201 %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: half_constant:
; CHECK-NOT: v_s_rsq_f16 s{{[0-9]+}}, 2.0
; CHECK: rsq_f16
define half @half_constant() {
  %root = call half @llvm.amdgcn.rsq.f16(half 2.0)
  ret half %root
}

; CHECK-LABEL: float_constant:
; CHECK: v_s_rsq_f32 s{{[0-9]+}}, 2.0
define float @float_constant() {
  %root = call float @llvm.amdgcn.rsq.f32(float 2.0)
  ret float %root
}
