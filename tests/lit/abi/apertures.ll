; Before gfx9 the apertures are hidden arguments, and a move between address spaces needs them to find its direction.
; RUN: swellc -mcpu=gfx803 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx803 %s
target triple = "amdgcn-amd-amdhsa"

; CHECK: .amdhsa_kernarg_size 272
; CHECK: hidden_private_base
define amdgpu_kernel void @move_from_private(ptr %out, i32 %n) "amdgpu-flat-work-group-size"="1,1" {
  %bytes = alloca [64 x i8], align 16, addrspace(5)
  call void @llvm.memset(ptr addrspace(5) %bytes, i8 7, i32 64, i1 false)
  %some = and i32 %n, 31
  %count = add i32 %some, 1
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  %to = getelementptr [64 x i8], ptr %out, i32 %id
  call void @llvm.memmove(ptr %to, ptr addrspace(5) %bytes, i32 %count, i1 false)
  ret void
}
