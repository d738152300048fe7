; A barrier at the head of a loop waits for the stores at its end. llc 22 leaves that wait out.
;
; RUN: swell-check -mcpu=gfx1100 %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t
; RUN: not swell-check %s --code-object=%t | FileCheck %s
; CHECK: k: differ: race on LDS

@lds = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="64,64" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %sum = add i32 %id, %i
  %index = and i32 %sum, 63
  %p = getelementptr i32, ptr addrspace(3) @lds, i32 %index
  %x = load i32, ptr addrspace(3) %p
  %y = add i32 %x, 1
  store i32 %y, ptr addrspace(3) %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 9
  br i1 %more, label %loop, label %end
end:
  store i32 0, ptr addrspace(1) %out
  ret void
}
