; A broadcast from a block that the instruction does not have is undecided.

; RUN: not swell-check -mcpu=gfx942 --effort=0.1 %s | FileCheck %s
; CHECK: beyond: undecided: a matrix instruction broadcasts a block that it does not have

define amdgpu_kernel void @beyond(ptr addrspace(1) %out, float %x) "amdgpu-flat-work-group-size"="64,64" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr <32 x float>, ptr addrspace(1) %out, i32 %id
  %sum = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %x, float %x, <32 x float> zeroinitializer,
                                                            i32 2, i32 2, i32 0)
  store <32 x float> %sum, ptr addrspace(1) %to
  ret void
}
