; Like f32 operations on the two halves of a pair become one, where that needs no copy.
; RUN: swellc -mcpu=gfx942 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx942 -verify-machineinstrs %s
; RUN: swell-check -mcpu=gfx1100 -verify-machineinstrs %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: scaled_and_shifted:
; CHECK-NOT: v_mov
; CHECK: v_pk_mul_f32
; CHECK-NOT: v_mov
; CHECK: v_pk_add_f32 {{.*}} op_sel:[0,1] op_sel_hi:[1,0]
; CHECK-NOT: v_mov
; CHECK: s_endpgm
define amdgpu_kernel void @scaled_and_shifted(ptr addrspace(1) %memory) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <4 x float>, ptr addrspace(1) %memory, i32 %id
  %all = load <4 x float>, ptr addrspace(1) %at
  %x = extractelement <4 x float> %all, i32 0
  %y = extractelement <4 x float> %all, i32 1
  %z = extractelement <4 x float> %all, i32 2
  %w = extractelement <4 x float> %all, i32 3
  %xz = fmul float %x, %z
  %first = fadd float %xz, %w
  %yz = fmul float %y, %z
  %second = fadd float %yz, %z
  %low = insertelement <2 x float> poison, float %first, i32 0
  %both = insertelement <2 x float> %low, float %second, i32 1
  store <2 x float> %both, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: dependent:
; CHECK-NOT: v_pk_
; CHECK: s_endpgm
define amdgpu_kernel void @dependent(ptr addrspace(1) %memory) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <2 x float>, ptr addrspace(1) %memory, i32 %id
  %all = load <2 x float>, ptr addrspace(1) %at
  %x = extractelement <2 x float> %all, i32 0
  %y = extractelement <2 x float> %all, i32 1
  %square = fmul float %x, %x
  %rounded = call float @llvm.floor.f32(float %square)
  %product = fmul float %y, %rounded
  store float %product, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: fraction:
; CHECK-NOT: v_floor
; CHECK: v_fract_f64
define double @fraction(double %x) {
  %whole = call double @llvm.floor.f64(double %x)
  %rest = fsub double %x, %whole
  %limited = call double @llvm.minnum.f64(double %rest, double 0x3FEFFFFFFFFFFFFF)
  %isNan = fcmp uno double %x, 0.0
  %result = select i1 %isNan, double %x, double %limited
  ret double %result
}
