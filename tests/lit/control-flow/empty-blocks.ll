; The wave passes %second with no lane active, which must not change the uniform phi in %third.
; RUN: swell-check -mcpu=gfx900 -O1 -verify-machineinstrs %s
; RUN: swell-check -mcpu=gfx1100 -O2 -verify-machineinstrs %s
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @uniform_phi(ptr addrspace(1) noalias %out, i32 %a, i32 %b) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %to = getelementptr [1024 x i32], ptr addrspace(1) %out, i32 %group, i32 %id
  %rare = icmp eq i32 %a, 12345
  br i1 %rare, label %second, label %split
split:
  %odd = trunc i32 %id to i1
  br i1 %odd, label %first, label %aside
first:
  %other = add i32 %b, 77
  %seldom = icmp eq i32 %b, 54321
  br i1 %seldom, label %second, label %third
aside:
  store volatile i32 1, ptr addrspace(1) %to
  br label %end
second:
  %early = phi i32 [ %a, %entry ], [ %b, %first ]
  br label %third
third:
  %late = phi i32 [ %other, %first ], [ %early, %second ]
  br label %end
end:
  %result = phi i32 [ %late, %third ], [ %id, %aside ]
  store i32 %result, ptr addrspace(1) %to
  ret void
}
