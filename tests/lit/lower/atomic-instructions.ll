; An atomic operation that an instruction can do, by itself or as an equal operation, is no loop.
; RUN: swellc -mcpu=gfx90a %s -o - | FileCheck %s --implicit-check-not=cmpswap --implicit-check-not=cmpst --check-prefixes=CHECK,SPLIT
; RUN: swellc -mcpu=gfx1100 %s -o - | FileCheck %s --implicit-check-not=cmpswap --implicit-check-not=cmpst --check-prefixes=CHECK,FLAT
; RUN: swell-check -mcpu=gfx90a %s
; RUN: swell-check -mcpu=gfx1100 %s

target triple = "amdgcn-amd-amdhsa"

@shared = addrspace(3) global [1024 x float] poison

; CHECK-LABEL: {{^}}on_any_memory:
; CHECK-COUNT-2: global_atomic_add
define amdgpu_kernel void @on_any_memory(ptr addrspace(1) %memory, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [2 x i32], ptr addrspace(1) %memory, i32 %id
  %old = atomicrmw sub ptr addrspace(1) %p, i32 %x monotonic
  %new = atomicrmw or ptr addrspace(1) %p, i32 0 monotonic
  %both = xor i32 %old, %new
  %q = getelementptr i32, ptr addrspace(1) %p, i32 1
  store i32 %both, ptr addrspace(1) %q
  ret void
}

; CHECK-LABEL: {{^}}on_the_device:
; CHECK: global_atomic_{{umax|max_u32}}
; CHECK: global_atomic_and
; CHECK: global_atomic_xor
define amdgpu_kernel void @on_the_device(ptr addrspace(1) %memory, i32 %x, i8 %y, i16 %z) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [3 x i32], ptr addrspace(1) %memory, i32 %id
  %old = atomicrmw umax ptr addrspace(1) %p, i32 %x monotonic, !amdgpu.no.remote.memory !0
  %byte = getelementptr i8, ptr addrspace(1) %p, i32 5
  %oldByte = atomicrmw and ptr addrspace(1) %byte, i8 %y monotonic, !amdgpu.no.remote.memory !0
  %half = getelementptr i8, ptr addrspace(1) %p, i32 6
  %oldHalf = atomicrmw xor ptr addrspace(1) %half, i16 %z monotonic, !amdgpu.no.remote.memory !0
  %toHalf = getelementptr i8, ptr addrspace(1) %p, i32 8
  store i16 %oldHalf, ptr addrspace(1) %toHalf
  %toByte = getelementptr i8, ptr addrspace(1) %p, i32 10
  store i8 %oldByte, ptr addrspace(1) %toByte
  ret void
}

; CHECK-LABEL: {{^}}difference_in_three_spaces:
; SPLIT-DAG: ds_add_rtn_f32
; SPLIT-DAG: global_atomic_add_f32
; FLAT: flat_atomic_add_f32
define amdgpu_kernel void @difference_in_three_spaces(ptr addrspace(1) %memory) {
  %own = alloca float, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %global = getelementptr [2 x float], ptr addrspace(1) %memory, i32 %id
  %local = getelementptr float, ptr addrspace(3) @shared, i32 %id
  %a = addrspacecast ptr addrspace(1) %global to ptr
  %b = addrspacecast ptr addrspace(3) %local to ptr
  %c = addrspacecast ptr addrspace(5) %own to ptr
  %which = urem i32 %id, 3
  %isGlobal = icmp eq i32 %which, 0
  %isLocal = icmp eq i32 %which, 1
  %segment = select i1 %isLocal, ptr %b, ptr %c
  %p = select i1 %isGlobal, ptr %a, ptr %segment
  %x = uitofp i32 %id to float
  store float 5.0, ptr %p
  %old = atomicrmw fsub ptr %p, float %x syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0
  %new = load float, ptr %p
  %both = fmul float %old, %new
  %q = getelementptr float, ptr addrspace(1) %global, i32 1
  store float %both, ptr addrspace(1) %q
  ret void
}

!0 = !{}
