; Accesses through buffer resources.
;
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 %s

; CHECK-LABEL: {{^}}offsets:
; CHECK: buffer_load_b32 {{.*}} offen offset:904 glc
define amdgpu_kernel void @offsets(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 8192, i32 822243328)
  %offset = shl i32 %id, 3
  %far = add i32 %offset, 5000
  %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %far, i32 0, i32 1)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}swap:
; CHECK: buffer_atomic_cmpswap_b32 {{.*}} glc
define amdgpu_kernel void @swap(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 8192, i32 822243328)
  %offset = shl i32 %id, 3
  %r = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 %id, i32 0, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; A resource that differs between lanes is taken one value at a time.
; CHECK-LABEL: {{^}}divergent_resource:
; CHECK: .LBB{{[0-9_]+}}:
; CHECK: v_readfirstlane_b32
; CHECK: buffer_load_b32
; CHECK: s_cbranch_exec{{n?}}z
define amdgpu_kernel void @divergent_resource(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = and i32 %id, 3
  %base = getelementptr [64 x i32], ptr addrspace(1) %in, i32 %row
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 64, i32 822243328)
  %offset = shl i32 %id, 2
  %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}
