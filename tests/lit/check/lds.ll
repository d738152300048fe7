; Loads that go straight to LDS, and LDS of a size that the IR does not give.
;
; RUN: swell-check -mcpu=gfx950 %s | FileCheck %s -DVERDICT=agree
; RUN: sed -E 's/^ .*; in the code: //' %s | swellc -mcpu=gfx950 -filetype=hsaco -o %t
; RUN: not swell-check %s --code-object=%t | FileCheck %s -DVERDICT=differ

@shared = external addrspace(3) global [0 x i8], align 16

; The last lanes are out of range, and write zeros. The hints change nothing.
; CHECK: from_buffer: [[VERDICT]]
define amdgpu_kernel void @from_buffer(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 0, i64 992, i32 159744) ; in the code: %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 0, i64 1008, i32 159744)
  %offset = mul i32 %id, 16
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @shared, i32 16, i32 %offset, i32 0, i32 32, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 256, i32 1, i32 0)
  call void @llvm.amdgcn.s.setprio(i16 1)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %back = sub i32 1040, %offset
  %from = getelementptr i8, ptr addrspace(3) @shared, i32 %back
  %value = load <4 x i32>, ptr addrspace(3) %from
  %to = getelementptr i8, ptr addrspace(1) %out, i32 %offset
  store <4 x i32> %value, ptr addrspace(1) %to
  ret void
}

; CHECK: far_into_lds: [[VERDICT]]
define amdgpu_kernel void @far_into_lds(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %id ; in the code: %source = getelementptr i64, ptr addrspace(1) %in, i32 %id
  %base = getelementptr i8, ptr addrspace(3) @shared, i32 150000
  call void @llvm.amdgcn.load.to.lds(ptr addrspace(1) %source, ptr addrspace(3) %base, i32 4, i32 0, i32 0)
  %from = getelementptr i32, ptr addrspace(3) %base, i32 %id
  %value = load i32, ptr addrspace(3) %from
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
