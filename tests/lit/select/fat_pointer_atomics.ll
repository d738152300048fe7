; An atomic through a buffer fat pointer keeps its scope and its ordering.
; RUN: swellc -mcpu=gfx1201 %s -o - | FileCheck %s --check-prefixes=CHECK,GFX12
; RUN: swellc -mcpu=gfx942 %s -o - | FileCheck %s --check-prefixes=CHECK,GFX942

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: scopes:
; GFX12: buffer_atomic_add_u32 {{.*}} offen{{$}}
; GFX12: buffer_atomic_or_b32 {{.*}} scope:SCOPE_SE
; GFX12: buffer_atomic_and_b32 {{.*}} scope:SCOPE_DEV
; GFX12: buffer_atomic_cmpswap_b32 {{.*}} scope:SCOPE_SYS
; GFX942: buffer_atomic_and {{.*}} offen{{$}}
; GFX942: buffer_atomic_cmpswap {{.*}} sc1
define void @scopes(ptr addrspace(7) inreg %to, i32 %value) {
  %wave = atomicrmw add ptr addrspace(7) %to, i32 %value syncscope("wavefront") monotonic
  %group = atomicrmw or ptr addrspace(7) %to, i32 %value syncscope("workgroup") monotonic
  %device = atomicrmw and ptr addrspace(7) %to, i32 %value syncscope("agent") monotonic
  %system = cmpxchg ptr addrspace(7) %to, i32 0, i32 %value monotonic monotonic
  ret void
}

; CHECK-LABEL: store_then_load:
; CHECK: global_store
; GFX12: s_wait_storecnt 0x0
; GFX942: s_waitcnt vmcnt(0)
; CHECK: buffer_load
define i32 @store_then_load(ptr addrspace(7) inreg %theirs, ptr addrspace(1) %mine) {
  store atomic i32 1, ptr addrspace(1) %mine syncscope("agent") seq_cst, align 4
  %flag = load atomic i32, ptr addrspace(7) %theirs syncscope("agent") seq_cst, align 4
  ret i32 %flag
}
