; gfx950's fp6 conversions take several passes, so the result may not overlap a source, even one that dies there.
; RUN: swellc -mcpu=gfx950 -verify-machineinstrs %s -o - | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

; The arguments and the returned value both begin at v0.
; CHECK-LABEL: pack:
; CHECK: v_cvt_scalef32_2xpk16_fp6_f32 v[{{(1[89]|[2-9][0-9])}}:{{[0-9]+}}], v[0:15], v[0:15], v16
define <6 x i32> @pack(<16 x float> %values, float %scale) {
  %packed = call <6 x i32> @llvm.amdgcn.cvt.scalef32.2xpk16.fp6.f32(<16 x float> %values, <16 x float> %values, float %scale)
  ret <6 x i32> %packed
}

; CHECK-LABEL: unpack:
; CHECK: v_cvt_scalef32_pk32_f16_fp6 v[{{([89]|[1-9][0-9])}}:{{[0-9]+}}], v[0:5], v6
define <32 x half> @unpack(<6 x i32> %packed, float %scale) {
  %values = call <32 x half> @llvm.amdgcn.cvt.scalef32.pk32.f16.fp6(<6 x i32> %packed, float %scale)
  ret <32 x half> %values
}
