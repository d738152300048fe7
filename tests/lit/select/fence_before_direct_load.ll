; A direct load to LDS can overtake its own wave's LDS accesses, so even the narrowest release waits for those.
; RUN: swellc -mcpu=gfx942 %s -o - | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: refill:
; CHECK: ds_read_b32
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_load_lds_dword
define i32 @refill(ptr addrspace(1) %from, ptr addrspace(3) inreg %tile, ptr addrspace(3) %mine) {
  %old = load i32, ptr addrspace(3) %mine
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %tile, i32 4, i32 0, i32 0)
  ret i32 %old
}
