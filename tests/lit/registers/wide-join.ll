; A tuple and the values that it is made of, which live on, need more registers than there are.
; RUN: swell-check -mcpu=gfx900 -max-vgprs=24 -verify-machineinstrs %s
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @wide_join(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <16 x i32>, ptr addrspace(1) %in, i32 %id
  %to = getelementptr <16 x i32>, ptr addrspace(1) %out, i32 %id
  %parts = load <16 x i32>, ptr addrspace(1) %from
  %tuple = call <16 x i32> asm sideeffect "", "=v,0"(<16 x i32> %parts)
  %sum = add <16 x i32> %parts, %tuple
  store <16 x i32> %sum, ptr addrspace(1) %to
  ret void
}
