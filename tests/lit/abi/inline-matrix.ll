; A wide result of inline assembly keeps clear of the sources, and the accumulator moves take their short names.

; RUN: swellc -mcpu=gfx90a -verify-machineinstrs %s -o - | FileCheck %s
; CHECK: v_accvgpr_write_b32 a{{[0-9]+}}, 1
; CHECK: v_mfma_f32_16x16x1f32 [[SUM:a\[[0-9:]+\]]], v{{[0-9]+}}, a{{[0-9]+}}, a[
; CHECK-NOT: [[SUM]]
; CHECK-SAME: {{$}}
; CHECK: v_mfma_f32_16x16x1f32 [[TIED:a\[[0-9:]+\]]], v{{[0-9]+}}, a{{[0-9]+}}, [[TIED]]

define amdgpu_kernel void @product(ptr addrspace(1) %memory, float %x) {
  %y = call float asm "v_accvgpr_write $0, 1", "=a"()
  %start = load <16 x float>, ptr addrspace(1) %memory
  %sum = call <16 x float> asm "v_mfma_f32_16x16x1f32 $0, $1, $2, $3", "=a,v,a,a"(float %x, float %y,
                                                                                 <16 x float> %start)
  %tied = call <16 x float> asm "v_mfma_f32_16x16x1f32 $0, $1, $2, $0", "=a,v,a,0"(float %x, float %y,
                                                                                  <16 x float> %sum)
  store <16 x float> %tied, ptr addrspace(1) %memory
  ret void
}
