; A read of LDS waits for a load to LDS only if the two may overlap, in this round of a loop or the next.
; RUN: swellc -mcpu=gfx950 %s -o - | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

@dynamic = external addrspace(3) global [0 x i8], align 16
@front = internal addrspace(3) global [256 x i32] poison, align 16
@back = internal addrspace(3) global [256 x i32] poison, align 16

; CHECK-LABEL: may_overlap:
; CHECK: global_load_lds_dword
; CHECK: s_waitcnt vmcnt(0)
; CHECK: ds_read_b32
define amdgpu_kernel void @may_overlap(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(3) %p) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @dynamic, i32 4, i32 0, i32 0)
  %v = load i32, ptr addrspace(3) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: by_scope:
; CHECK-NOT: vmcnt
; CHECK: s_endpgm
define amdgpu_kernel void @by_scope(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(3) %p) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @dynamic, i32 4, i32 0, i32 0), !alias.scope !2
  %v = load i32, ptr addrspace(3) %p, !noalias !2
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; The read names only one of the load's two scopes, which promises nothing.
; CHECK-LABEL: part_of_the_scopes:
; CHECK: s_waitcnt vmcnt(0)
; CHECK: ds_read_b32
define amdgpu_kernel void @part_of_the_scopes(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(3) %p) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @dynamic, i32 4, i32 0, i32 0), !alias.scope !4
  %v = load i32, ptr addrspace(3) %p, !noalias !2
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: by_variable:
; CHECK: global_load_lds_dword
; CHECK: global_load_lds_dword
; CHECK: s_waitcnt vmcnt(1)
; CHECK: ds_read_b32
define amdgpu_kernel void @by_variable(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %i) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @front, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @back, i32 4, i32 0, i32 0)
  %p = getelementptr i32, ptr addrspace(3) @front, i32 %i
  %v = load i32, ptr addrspace(3) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; The instruction's offset would move the LDS address too, and M0 cannot go below zero to make up for it.
; CHECK-LABEL: offset_in_global_memory:
; CHECK: s_mov_b32 m0, 0
; CHECK: global_load_lds_dword v{{[0-9]+}}, s[{{[0-9:]+}}]{{$}}
define amdgpu_kernel void @offset_in_global_memory(ptr addrspace(1) %in) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %in, i32 1024
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) @dynamic, i32 4, i32 0, i32 0)
  ret void
}

; Each half is read while the other fills; the first was filled in the round before.
; CHECK-LABEL: by_offset:
; CHECK: .LBB
; CHECK: global_load_lds_dword
; CHECK: s_waitcnt vmcnt(1)
; CHECK: ds_read_b32
; CHECK: global_load_lds_dword
; CHECK: s_waitcnt vmcnt(1)
; CHECK: ds_read_b32 {{.*}} offset:256
define amdgpu_kernel void @by_offset(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) "amdgpu-flat-work-group-size"="64,64" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %second = getelementptr i8, ptr addrspace(3) @dynamic, i32 256
  %p = getelementptr inbounds i32, ptr addrspace(3) @dynamic, i32 %id
  %q = getelementptr inbounds i8, ptr addrspace(3) %p, i32 256
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %both, %loop ]
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) %second, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %a = load i32, ptr addrspace(3) %p
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @dynamic, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %b = load i32, ptr addrspace(3) %q
  %one = add i32 %sum, %a
  %both = xor i32 %one, %b
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  store i32 %both, ptr addrspace(1) %out
  ret void
}

; A scope that the loop declares says nothing of the load from the round before.
; CHECK-LABEL: renewed_scope:
; CHECK: .LBB
; CHECK: s_waitcnt vmcnt(0)
; CHECK: ds_read_b32
define amdgpu_kernel void @renewed_scope(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %next = add i32 %i, 256
  %p = getelementptr i8, ptr addrspace(3) @dynamic, i32 %i
  %q = getelementptr i8, ptr addrspace(3) @dynamic, i32 %next
  %v = load i32, ptr addrspace(3) %p, !noalias !2
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) %q, i32 4, i32 0, i32 0), !alias.scope !2
  %again = icmp slt i32 %v, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

!0 = !{!"domain"}
!1 = !{!"copies", !0}
!2 = !{!1}
!3 = !{!"others", !0}
!4 = !{!1, !3}
