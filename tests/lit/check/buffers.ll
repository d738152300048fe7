; Buffers of each kind, with their range checks. Each function agrees, and differs once the code is changed.
;
; RUN: swell-check -mcpu=gfx942 %s | FileCheck %s -DVERDICT=agree
; RUN: swell-check -mcpu=gfx1201 %s | FileCheck %s -DVERDICT=agree
; RUN: sed -E 's/^ .*; in the code: //' %s | swellc -mcpu=gfx942 -filetype=hsaco -o %t
; RUN: not swell-check %s --code-object=%t | FileCheck %s -DVERDICT=differ

; Lanes past the 40th dword read zeros.
; CHECK: fat_load: [[VERDICT]]
define amdgpu_kernel void @fat_load(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %fat = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 0, i64 160, i32 822243328) ; in the code: %fat = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 0, i64 168, i32 822243328)
  %from = getelementptr <2 x i32>, ptr addrspace(7) %fat, i32 %id
  %value = load <2 x i32>, ptr addrspace(7) %from
  %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %value, ptr addrspace(1) %to
  ret void
}

; CHECK: fat_loop: [[VERDICT]]
define amdgpu_kernel void @fat_loop(ptr addrspace(8) %buffer, i32 %x) {
entry:
  %start = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  %end = getelementptr i32, ptr addrspace(7) %start, i32 20 ; in the code: %end = getelementptr i32, ptr addrspace(7) %start, i32 19
  br label %loop
loop:
  %at = phi ptr addrspace(7) [ %start, %entry ], [ %next, %loop ]
  atomicrmw add ptr addrspace(7) %at, i32 %x monotonic
  %next = getelementptr i32, ptr addrspace(7) %at, i32 1
  %done = icmp eq ptr addrspace(7) %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK: fat_from_memory: [[VERDICT]]
define amdgpu_kernel void @fat_from_memory(ptr addrspace(1) %table, ptr addrspace(1) %out) {
  %fat = load ptr addrspace(7), ptr addrspace(1) %table
  %next = getelementptr i16, ptr addrspace(7) %fat, i32 3 ; in the code: %next = getelementptr i16, ptr addrspace(7) %fat, i32 4
  store i16 7, ptr addrspace(7) %next
  store ptr addrspace(7) %next, ptr addrspace(1) %out
  ret void
}

; Nine records of 12 bytes.
; CHECK: structured: [[VERDICT]]
define amdgpu_kernel void @structured(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 12, i64 9, i32 16936960) ; in the code: %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 12, i64 10, i32 16936960)
  %value = call i32 @llvm.amdgcn.struct.ptr.buffer.load(ptr addrspace(8) %buffer, i32 %id, i32 8, i32 0, i32 0)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}
