; From gfx11 on, a kernel whose registers limit its occupancy gives them up while its last stores are under way.
; RUN: swellc -mcpu=gfx1100 %s -o - | FileCheck %s
; RUN: swellc -mcpu=gfx1201 %s -o - | FileCheck %s
; RUN: swellc -mcpu=gfx1030 %s -o - | not grep s_sendmsg

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: many:
; CHECK: global_store_b32
; CHECK-NEXT: s_nop 0
; CHECK-NEXT: s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
; CHECK-NEXT: s_endpgm
define amdgpu_kernel void @many(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="64,64" {
  call void asm sideeffect "", "~{v200}"()
  store i32 1, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: few:
; CHECK-NOT: s_sendmsg
; CHECK: s_endpgm
define amdgpu_kernel void @few(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}
