; In code object version 4, a processor without aperture registers finds them in the queue, and the hidden arguments
; have another layout.
; RUN: swellc -mcpu=gfx803 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx803 %s
; CHECK: .amdhsa_kernarg_size 64
; CHECK: .amdhsa_user_sgpr_queue_ptr 1

@shared = internal addrspace(3) global [1024 x i64] poison

define internal void @put(i32 %id, i64 %value) noinline {
  %place = getelementptr i64, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %id
  store volatile i64 %value, ptr %place
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %offset = load i64, ptr addrspace(4) %hidden
  %sum = add i64 %offset, 5
  call void @put(i32 %id, i64 %sum)
  %from = getelementptr i64, ptr addrspace(3) @shared, i32 %id
  %value = load i64, ptr addrspace(3) %from
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %value, ptr addrspace(1) %to
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 400}
