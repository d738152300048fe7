; Forms that real processors get wrong are never chosen.
; RUN: swellc -mcpu=gfx900 %s -o - | FileCheck %s --check-prefixes=CHECK,GCN,MAD
; RUN: swellc -mcpu=gfx1030 %s -o - | FileCheck %s --check-prefixes=CHECK,GCN
; RUN: swellc -mcpu=gfx1100 %s -o - | FileCheck %s --check-prefixes=CHECK,RDNA3
; RUN: swellc -mcpu=gfx942 %s -o - | FileCheck %s --check-prefixes=CHECK,GCN,SOUND
; RUN: swellc -mcpu=gfx950 %s -o - | FileCheck %s --check-prefixes=CHECK,GCN,SWAPPED
; RUN: swellc -mcpu=gfx9-4-generic %s -o - | FileCheck %s --check-prefixes=CHECK,GCN,SWAPPED
; RUN: swell-check -mcpu=gfx900 %s
; RUN: swell-check -mcpu=gfx950 %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: {{^}}permuted_subtrahend:
; CHECK: v_mov_b32_dpp
; CHECK-NOT: _dpp
; CHECK: s_setpc
define i32 @permuted_subtrahend(i32 %a, i32 %b) {
  %n = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %b, i32 177, i32 15, i32 15, i1 true)
  %r = sub i32 %a, %n
  ret i32 %r
}

; CHECK-LABEL: {{^}}permuted_minuend:
; CHECK: v_sub{{(_nc)?}}_u32_dpp
define i32 @permuted_minuend(i32 %a, i32 %b) {
  %n = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 177, i32 15, i32 15, i1 true)
  %r = sub i32 %n, %b
  ret i32 %r
}

; CHECK-LABEL: {{^}}permuted_shift_amount:
; GCN: v_mov_b32_dpp
; GCN: v_lshrrev_b32_e32
; RDNA3: v_lshrrev_b32_dpp
define i32 @permuted_shift_amount(i32 %a, i32 %b) {
  %amount = and i32 %b, 31
  %n = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %amount, i32 177, i32 15, i32 15, i1 true)
  %r = lshr i32 %a, %n
  ret i32 %r
}

; CHECK-LABEL: {{^}}high_half_of_second_factor:
; SOUND: v_pk_fma_f32 {{.*}} op_sel:[0,1,0]
; SWAPPED-NOT: op_sel:[0,1,0]
; SWAPPED: v_pk_fma_f32 {{.*}} op_sel:[1,0,0]
define <2 x float> @high_half_of_second_factor(ptr addrspace(1) %p, <2 x float> %a, <2 x float> %c) {
  %b = load <2 x float>, ptr addrspace(1) %p
  %low = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> zeroinitializer
  %high = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %s = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %low, <2 x float> %c)
  %r = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %high, <2 x float> %s)
  ret <2 x float> %r
}

; CHECK-LABEL: {{^}}keeps_half_denormals:
; MAD-NOT: v_mad_mix
; SWAPPED-NOT: v_fma_mix
; RDNA3: v_fma_mixlo_f16
; CHECK: s_setpc
define half @keeps_half_denormals(half %a, float %b, float %c) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %wide = fpext half %a to float
  %sum = call contract float @llvm.fmuladd.f32(float %wide, float %b, float %c)
  %r = fptrunc contract float %sum to half
  ret half %r
}

; CHECK-LABEL: {{^}}flushes_half_denormals:
; MAD: v_mad_mixlo_f16
define half @flushes_half_denormals(half %a, float %b, float %c) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %wide = fpext half %a to float
  %sum = call contract float @llvm.fmuladd.f32(float %wide, float %b, float %c)
  %r = fptrunc contract float %sum to half
  ret half %r
}
