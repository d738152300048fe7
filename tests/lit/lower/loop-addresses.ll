; Loops add where they would multiply, and load a round early what a barrier waits for.
; RUN: swellc -mcpu=gfx1100 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx1100 -verify-machineinstrs %s
; RUN: swell-check -mcpu=gfx942 -verify-machineinstrs %s

target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison

; CHECK-LABEL: strided:
; CHECK: v_mul_lo_u32
; CHECK: .LBB
; CHECK-NOT: v_mul_lo_u32
; CHECK: s_endpgm
define amdgpu_kernel void @strided(ptr addrspace(1) %out, i32 %stride) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %shifted = add i32 %i, 5
  %product = mul i32 %shifted, %stride
  %more = xor i32 %sum, %product
  %next = add i32 %i, 7
  %again = icmp ult i32 %next, 90
  br i1 %again, label %loop, label %exit
exit:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %more, ptr addrspace(1) %at
  ret void
}

; The next tile arrives during this one's work. Nothing writes it, so the fences do not wait for it.
; CHECK-LABEL: tiles:
; CHECK: .LBB
; CHECK: ds_store_b32
; CHECK: global_load_b32
; CHECK-NOT: vmcnt
; CHECK: s_cbranch_scc
define amdgpu_kernel void @tiles(ptr addrspace(1) %out, ptr addrspace(1) noalias readonly %in) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %other.id = xor i32 %id, 33
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %other.id
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %from = getelementptr [64 x i32], ptr addrspace(1) %in, i32 %i, i32 %id
  %value = load i32, ptr addrspace(1) %from
  store i32 %value, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %shared = load i32, ptr addrspace(3) %other
  %more = add i32 %sum, %shared
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 5
  br i1 %again, label %loop, label %exit
exit:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %more, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: both_halves:
; CHECK-NOT: v_mul_
; CHECK: v_mad_u64_u32
; CHECK-NOT: v_mul_
; CHECK: s_setpc_b64
define i32 @both_halves(i32 %a, i32 %b) {
  %low = mul i32 %b, %a
  %wide.a = zext i32 %a to i64
  %wide.b = zext i32 %b to i64
  %product = mul nuw i64 %wide.a, %wide.b
  %shifted = lshr i64 %product, 32
  %high = trunc i64 %shifted to i32
  %both = xor i32 %low, %high
  ret i32 %both
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
