; What other waves write must reach a load through the vector cache, and gfx12 orders its system-scope stores.
; RUN: swellc -mcpu=gfx1201 %s -o - | FileCheck %s
; RUN: swellc -mcpu=gfx700 %s -o - | FileCheck %s --check-prefix=GFX7

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: after_agent_acquire:
; CHECK: global_inv
; CHECK-NOT: s_load
; CHECK: global_load_b32
define amdgpu_kernel void @after_agent_acquire(ptr addrspace(1) noalias readonly %data, ptr addrspace(1) noalias %out) {
  fence syncscope("agent") acquire
  %v = load i32, ptr addrspace(1) %data
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; The waves that write come later in the text than those that read.
; CHECK-LABEL: consumer_first:
; CHECK: global_load_b32
define amdgpu_kernel void @consumer_first(ptr addrspace(1) noalias %data, ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %id)
  %consumes = icmp eq i32 %first, 0
  br i1 %consumes, label %consume, label %produce
consume:
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %v = load i32, ptr addrspace(1) %data
  store i32 %v, ptr addrspace(1) %out
  ret void
produce:
  store i32 7, ptr addrspace(1) %data
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; CHECK-LABEL: nothing_published:
; CHECK-NOT: global_load
; CHECK: s_endpgm
define amdgpu_kernel void @nothing_published(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %v = load i32, ptr addrspace(1) %data
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: system_scope_stores:
; CHECK: buffer_store_b32
; CHECK-NEXT: s_wait_storecnt 0x0
; CHECK-NEXT: buffer_store_b32 {{.*}} offset:4 scope:SCOPE_SYS
; CHECK-NEXT: s_wait_storecnt 0x0
; CHECK-NEXT: buffer_store_b32 {{.*}} offset:8 scope:SCOPE_SYS
; CHECK-NEXT: s_wait_storecnt 0x0
define amdgpu_kernel void @system_scope_stores(ptr addrspace(8) %buffer, i32 %v) {
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %v, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %v, ptr addrspace(8) %buffer, i32 4, i32 0, i32 24)
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %v, ptr addrspace(8) %buffer, i32 8, i32 0, i32 -2147483648)
  ret void
}

; CHECK-LABEL: callee:
; CHECK: s_wait_samplecnt 0x0
; CHECK-NEXT: s_wait_bvhcnt 0x0
define i32 @callee(i32 %x) {
  ret i32 %x
}

; gfx7's scalar loads have no cache controls.
; CHECK-LABEL: scalar_buffer_policy:
; CHECK: s_buffer_load_b32 {{.*}} th:TH_LOAD_NT
; GFX7-LABEL: scalar_buffer_policy:
; GFX7: {{[[:space:]]}}buffer_load_dword {{.*}} glc
define amdgpu_kernel void @scalar_buffer_policy(<4 x i32> %buffer, ptr addrspace(1) %out) {
  %v = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 16, i32 1)
  store i32 %v, ptr addrspace(1) %out
  ret void
}
