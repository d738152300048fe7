; The author's scheduling hints hold.
; RUN: swellc -mcpu=gfx942 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx942 %s

target triple = "amdgcn-amd-amdhsa"

; Left alone, the load would start ahead of the multiply. Mask 0x10 lets it.
; CHECK-LABEL: loads_may_pass:
; CHECK: global_load_dword
; CHECK: v_mul_lo_u32
define i32 @loads_may_pass(ptr addrspace(1) %p, i32 %x) {
  %square = mul i32 %x, %x
  call void @llvm.amdgcn.sched.barrier(i32 16)
  %loaded = load i32, ptr addrspace(1) %p
  %both = xor i32 %square, %loaded
  ret i32 %both
}

; CHECK-LABEL: scalars_may_pass:
; CHECK: v_mul_lo_u32
; CHECK: global_load_dword
define i32 @scalars_may_pass(ptr addrspace(1) %p, i32 %x) {
  %square = mul i32 %x, %x
  call void @llvm.amdgcn.sched.barrier(i32 4)
  %loaded = load i32, ptr addrspace(1) %p
  %both = xor i32 %square, %loaded
  ret i32 %both
}

; CHECK-LABEL: groups:
; CHECK: v_mul_lo_u32
; CHECK: global_load_dword
; CHECK: v_mul_lo_u32
; CHECK: global_load_dword
define { i32, i32, i32, i32 } @groups(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x, i32 %y) {
  %first = load i32, ptr addrspace(1) %p
  %second = load i32, ptr addrspace(1) %q
  %xx = mul i32 %x, %x
  %yy = mul i32 %y, %y
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 32, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 32, i32 1, i32 0)
  %a = insertvalue { i32, i32, i32, i32 } poison, i32 %first, 0
  %b = insertvalue { i32, i32, i32, i32 } %a, i32 %second, 1
  %c = insertvalue { i32, i32, i32, i32 } %b, i32 %xx, 2
  %d = insertvalue { i32, i32, i32, i32 } %c, i32 %yy, 3
  ret { i32, i32, i32, i32 } %d
}
