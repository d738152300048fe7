; The global data share and its counters. The emulator has neither, so these are only held against llc's spelling.
;
; RUN: swellc -mtriple=amdgcn-- -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o - | FileCheck %s

; CHECK-LABEL: {{^}}atomic:
; CHECK: m0, 0x1000
; CHECK: ds_add_rtn_u32 {{.*}} offset:20 gds
define amdgpu_kernel void @atomic(ptr addrspace(1) %out, ptr addrspace(2) %p) "amdgpu-gds-size"="4096" {
  %q = getelementptr i32, ptr addrspace(2) %p, i32 5
  %old = atomicrmw add ptr addrspace(2) %q, i32 5 monotonic
  store i32 %old, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: {{^}}barrier:
; CHECK: s_mov_b32 m0, 0
; CHECK: ds_gws_barrier v0 offset:7 gds
; CHECK-NEXT: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
define void @barrier(i32 %waves) {
  call void @llvm.amdgcn.ds.gws.barrier(i32 %waves, i32 7)
  ret void
}

; CHECK-LABEL: {{^}}counter:
; CHECK: ds_ordered_count v{{[0-9]+}}, v{{[0-9]+}} offset:772 gds
define amdgpu_kernel void @counter(ptr addrspace(1) %out, ptr addrspace(2) %p, i32 %x) {
  %r = call i32 @llvm.amdgcn.ds.ordered.add(ptr addrspace(2) %p, i32 %x, i32 0, i32 0, i1 false, i32 1, i1 true, i1 true)
  store i32 %r, ptr addrspace(1) %out
  ret void
}
