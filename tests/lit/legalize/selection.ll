; What the legaliser's choices look like in machine code.

; RUN: swellc -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: {{^}}signed_byte:
; CHECK: global_load_i8
; CHECK-NOT: v_bfe
; CHECK: s_setpc_b64
define i32 @signed_byte(ptr addrspace(1) %p) {
  %byte = load i8, ptr addrspace(1) %p
  %r = sext i8 %byte to i32
  ret i32 %r
}

; CHECK-LABEL: {{^}}bytes_stay_packed:
; CHECK: global_load_b128
; CHECK-NOT: v_
; CHECK: global_store_b128
define void @bytes_stay_packed(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %bytes = load <16 x i8>, ptr addrspace(1) %from
  store <16 x i8> %bytes, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}pairs:
; CHECK-COUNT-2: v_pk_add_u16
; CHECK-NEXT: s_setpc_b64
define <4 x i16> @pairs(<4 x i16> %a, <4 x i16> %b) {
  %r = add <4 x i16> %a, %b
  ret <4 x i16> %r
}

; CHECK-LABEL: {{^}}constant_divisor:
; CHECK-NOT: v_rcp
; CHECK: v_mul_hi_u32
define i32 @constant_divisor(i32 %x) {
  %r = udiv i32 %x, 10
  ret i32 %r
}

; Only metadata can rule out memory on which the instruction would not work.
; CHECK-LABEL: {{^}}atomic_maximum:
; CHECK: global_atomic_max_f32
; CHECK: global_atomic_cmpswap_b32
define void @atomic_maximum(ptr addrspace(1) %p, float %x) {
  %a = atomicrmw fmax ptr addrspace(1) %p, float %x monotonic, !amdgpu.no.fine.grained.memory !{}
  %b = atomicrmw fmax ptr addrspace(1) %p, float %x monotonic
  ret void
}

; CHECK-LABEL: {{^}}fat_pointer:
; CHECK-DAG: buffer_load_b128 {{.*}} offset:32
; CHECK-DAG: buffer_load_u16 {{.*}} offset:64
; CHECK: buffer_atomic_add_u32
define amdgpu_kernel void @fat_pointer(ptr addrspace(8) %resource, ptr addrspace(1) %out) {
  %base = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
  %p = getelementptr i8, ptr addrspace(7) %base, i32 32
  %data = load { <4 x float>, <4 x i32>, i16 }, ptr addrspace(7) %p
  store { <4 x float>, <4 x i32>, i16 } %data, ptr addrspace(1) %out
  %old = atomicrmw add ptr addrspace(7) %base, i32 1 monotonic
  ret void
}
