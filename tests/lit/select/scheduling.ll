; What holds the second load back, and what is only a hint.
; RUN: swellc -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx942 %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: {{^}}barrier:
; CHECK: global_load_dword
; CHECK: v_mul_lo_u32
; CHECK: global_load_dword
define i32 @barrier(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load i32, ptr addrspace(1) %p
  %square = mul i32 %a, %a
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %b = load i32, ptr addrspace(1) %q
  %r = xor i32 %square, %b
  ret i32 %r
}

; CHECK-LABEL: {{^}}priority:
; CHECK: global_load_dword
; CHECK: v_mul_lo_u32
; CHECK-NEXT: s_setprio 2
; CHECK-NEXT: global_load_dword
define i32 @priority(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load i32, ptr addrspace(1) %p
  %square = mul i32 %a, %a
  call void @llvm.amdgcn.s.setprio(i16 2)
  %b = load i32, ptr addrspace(1) %q
  %r = xor i32 %square, %b
  ret i32 %r
}

; CHECK-LABEL: {{^}}hints:
; CHECK-COUNT-2: global_load_dword
; CHECK: v_mul_lo_u32
define i32 @hints(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  call void @llvm.amdgcn.iglp.opt(i32 0)
  %a = load i32, ptr addrspace(1) %p
  %square = mul i32 %a, %a
  %b = load i32, ptr addrspace(1) %q
  call void @llvm.amdgcn.sched.group.barrier(i32 32, i32 2, i32 0)
  %r = xor i32 %square, %b
  ret i32 %r
}
