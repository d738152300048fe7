; On gfx12 the work-group ids lie in fixed registers, from which a phi needs a copy.
; RUN: swell-check -mcpu=gfx1201 -verify-machineinstrs %s

define amdgpu_kernel void @counts_from_id(ptr addrspace(1) %out) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  br label %loop
loop:
  %index = phi i32 [ %group, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %index, ptr addrspace(1) %to
  %next = add i32 %index, 4
  %more = icmp ult i32 %next, 16
  br i1 %more, label %loop, label %end
end:
  ret void
}
