; On gfx12 the work-group ids lie in fixed registers, from which a phi needs a copy.
; RUN: swell-check -mcpu=gfx1201 -verify-machineinstrs %s
; RUN: swellc -mcpu=gfx1201 %s -o - | FileCheck %s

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

; On a grid with depth, z lies beside y even where nothing asks for it.
; CHECK-LABEL: y_alone:
; CHECK: {{(and|bfe).*ttmp7}}
define amdgpu_kernel void @y_alone(ptr addrspace(1) %out) {
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: y_in_callee:
; CHECK: {{(and|bfe).*ttmp7}}
define i32 @y_in_callee() {
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  ret i32 %y
}
