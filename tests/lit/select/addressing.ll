; Addressing modes.
;
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 %s

@table = addrspace(3) global [2048 x i32] poison

; CHECK-LABEL: {{^}}scalar_base:
; CHECK: global_load_b32 v{{[0-9]+}}, v{{[0-9]+}}, s[{{.*}}] offset:-8
define amdgpu_kernel void @scalar_base(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %q = getelementptr i32, ptr addrspace(1) %p, i64 -2
  %r = load i32, ptr addrspace(1) %q
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}distant_neighbours:
; CHECK: v_add_co_u32
; CHECK-NOT: v_add_co_u32
; CHECK: global_load_b32
define i32 @distant_neighbours(ptr addrspace(1) %p) {
  %p0 = getelementptr i32, ptr addrspace(1) %p, i64 10000
  %p1 = getelementptr i32, ptr addrspace(1) %p, i64 10010
  %a = load i32, ptr addrspace(1) %p0
  %b = load i32, ptr addrspace(1) %p1
  %r = xor i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: {{^}}half_of_a_scalar_dword:
; CHECK-NOT: global_load
; CHECK: s_lshr_b32
define amdgpu_kernel void @half_of_a_scalar_dword(ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr i8, ptr addrspace(4) %packet, i64 6
  %x = load i16, ptr addrspace(4) %p
  %r = zext i16 %x to i32
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}scalar_index:
; CHECK: s_load_b32 s{{[0-9]+}}, s[{{.*}}], s{{[0-9]+}} offset:0x10
define amdgpu_kernel void @scalar_index(ptr addrspace(1) noalias %out, ptr addrspace(4) %in, i32 %i) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %small = and i32 %i, 1023
  %p = getelementptr i32, ptr addrspace(4) %in, i32 %small
  %q = getelementptr i32, ptr addrspace(4) %p, i64 4
  %r = load i32, ptr addrspace(4) %q
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}frame_index:
; CHECK: scratch_store_b32 v{{[0-9]+}}, v1, s32
; CHECK: scratch_load_b32
define i32 @frame_index(i32 %i, i32 %v) {
  %array = alloca [2000 x i32], addrspace(5)
  %small = and i32 %i, 1
  %p = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %small
  %q = getelementptr inbounds i32, ptr addrspace(5) %p, i32 1500
  %far = getelementptr inbounds i32, ptr addrspace(5) %array, i32 1501
  store volatile i32 7, ptr addrspace(5) %far
  store volatile i32 %v, ptr addrspace(5) %q
  %r = load volatile i32, ptr addrspace(5) %far
  ret i32 %r
}

; CHECK-LABEL: {{^}}paired_lds:
; CHECK: ds_store_2addr_b32 {{.*}} offset0:1 offset1:129
; CHECK: ds_load_2addr_b32
define amdgpu_kernel void @paired_lds(ptr addrspace(1) noalias %out) "amdgpu-flat-work-group-size"="1,128" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(3) @table, i32 %id
  %p0 = getelementptr i32, ptr addrspace(3) %p, i32 1
  %p1 = getelementptr i32, ptr addrspace(3) %p, i32 129
  %id3 = mul i32 %id, 3
  store i32 %id, ptr addrspace(3) %p0
  store i32 %id3, ptr addrspace(3) %p1
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %a = load i32, ptr addrspace(3) %p0
  %b = load i32, ptr addrspace(3) %p1
  %r = sub i32 %a, %b
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}strided_lds:
; CHECK: ds_store_2addr_stride64_b32 {{.*}} offset0:1 offset1:20
; CHECK: ds_load_2addr_stride64_b32
define amdgpu_kernel void @strided_lds(ptr addrspace(1) noalias %out) "amdgpu-flat-work-group-size"="1,128" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(3) @table, i32 %id
  %p0 = getelementptr i32, ptr addrspace(3) %p, i32 64
  %p1 = getelementptr i32, ptr addrspace(3) %p, i32 1280
  %id3 = mul i32 %id, 3
  store i32 %id, ptr addrspace(3) %p0
  store i32 %id3, ptr addrspace(3) %p1
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %a = load i32, ptr addrspace(3) %p0
  %b = load i32, ptr addrspace(3) %p1
  %r = sub i32 %a, %b
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}rebased_lds:
; CHECK: ds_store_2addr_b32 {{.*}} offset0:3 offset1:200
; CHECK: ds_load_2addr_b32
define amdgpu_kernel void @rebased_lds(ptr addrspace(1) noalias %out) "amdgpu-flat-work-group-size"="1,128" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(3) @table, i32 %id
  %p0 = getelementptr i32, ptr addrspace(3) %p, i32 1027
  %p1 = getelementptr i32, ptr addrspace(3) %p, i32 1224
  %id3 = mul i32 %id, 3
  store i32 %id, ptr addrspace(3) %p0
  store i32 %id3, ptr addrspace(3) %p1
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %a = load i32, ptr addrspace(3) %p0
  %b = load i32, ptr addrspace(3) %p1
  %r = sub i32 %a, %b
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}
