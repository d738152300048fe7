; A read of LDS sinks to the side of a branch that uses it, unless other lanes could write before that side runs.
; RUN: swellc -mcpu=gfx942 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx942 %s
; RUN: swell-check -mcpu=gfx1100 %s

target triple = "amdgcn-amd-amdhsa"

@total = addrspace(3) global i32 poison

; CHECK-LABEL: one_side:
; CHECK: s_barrier
; CHECK-NOT: ds_read
; CHECK: s_cbranch_execz
; CHECK: ds_read_b32
define amdgpu_kernel void @one_side(ptr addrspace(1) %out, i32 %start) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %start, ptr addrspace(3) @total
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %old = load i32, ptr addrspace(3) @total
  %isFirst = icmp eq i32 %id, 0
  br i1 %isFirst, label %first, label %join
first:
  store i32 %old, ptr addrspace(1) %out
  br label %join
join:
  ret void
}

; CHECK-LABEL: other_side_writes:
; CHECK: ds_read_b32
; CHECK: saveexec
define void @other_side_writes(ptr addrspace(3) %place, ptr addrspace(1) %out, i1 %which) {
entry:
  %old = load i32, ptr addrspace(3) %place
  br i1 %which, label %writer, label %user
writer:
  store i32 7, ptr addrspace(3) %place
  br label %join
user:
  store i32 %old, ptr addrspace(1) %out
  br label %join
join:
  ret void
}
