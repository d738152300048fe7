; Moving data between lanes.
;
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 %s

; CHECK-LABEL: {{^}}dpp_in_sum:
; CHECK: v_add_nc_u32_dpp {{.*}}row_shr:1 {{.*}}bound_ctrl
define amdgpu_kernel void @dpp_in_sum(ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %v = mul i32 %id, 40503
  %m = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %v, i32 273, i32 15, i32 15, i1 false)
  %r = add i32 %id, %m
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}dpp_with_identity:
; CHECK: v_min_u32_dpp {{.*}}row_mask:0x5
define amdgpu_kernel void @dpp_with_identity(ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %v = mul i32 %id, 40503
  %m = call i32 @llvm.amdgcn.update.dpp(i32 -1, i32 %v, i32 274, i32 5, i32 15, i1 false)
  %r = call i32 @llvm.umin(i32 %m, i32 %id)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}dpp_with_other_old_value:
; CHECK: v_mov_b32_dpp
; CHECK: v_add_nc_u32_e32
define amdgpu_kernel void @dpp_with_other_old_value(ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %v = mul i32 %id, 40503
  %m = call i32 @llvm.amdgcn.update.dpp(i32 9, i32 %v, i32 274, i32 15, i32 15, i1 false)
  %r = add i32 %m, %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}ballot_of_compare:
; CHECK: v_cmp
; CHECK-NOT: s_and_b32
define amdgpu_kernel void @ballot_of_compare(ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %v = mul i32 %id, 40503
  %k = icmp ugt i32 %v, 100000
  %m = call i64 @llvm.amdgcn.ballot.i64(i1 %k)
  %r = trunc i64 %m to i32
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}lanes_read_and_written:
; CHECK: v_readlane_b32
; CHECK: v_writelane_b32
define amdgpu_kernel void @lanes_read_and_written(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %v = mul i32 %id, 40503
  %s = call i32 @llvm.amdgcn.readlane(i32 %v, i32 0)
  %lane = and i32 %n, 15
  %r = call i32 @llvm.amdgcn.writelane(i32 %s, i32 %lane, i32 %id)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}permutation_with_offset:
; CHECK: ds_bpermute_b32 {{.*}}offset:8
define amdgpu_kernel void @permutation_with_offset(ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %v = mul i32 %id, 40503
  %x = and i32 %id, 7
  %y = shl i32 %x, 2
  %z = add i32 %y, 8
  %r = call i32 @llvm.amdgcn.ds.bpermute(i32 %z, i32 %v)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}
