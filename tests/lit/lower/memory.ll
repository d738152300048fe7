; RUN: swell-check -mcpu=gfx803 %s
; RUN: swell-check -mcpu=gfx900 %s
; RUN: swell-check -mcpu=gfx1100 %s
; RUN: swellc -mcpu=gfx1100 %s -o - | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

@lds = internal addrspace(3) global [1024 x i32] undef

; CHECK-LABEL: indexed_array_in_registers:
; CHECK-NOT: scratch_
; CHECK: s_setpc
define i32 @indexed_array_in_registers(<4 x i32> %values, i32 %i, i32 %j, i8 %byte) {
  %array = alloca [6 x i32], align 16, addrspace(5)
  store <4 x i32> %values, ptr addrspace(5) %array
  %tail = getelementptr i32, ptr addrspace(5) %array, i32 4
  store i64 81985529216486895, ptr addrspace(5) %tail, align 4
  %at = urem i32 %i, 24
  %p = getelementptr i8, ptr addrspace(5) %array, i32 %at
  store i8 %byte, ptr addrspace(5) %p
  %to = urem i32 %j, 6
  %q = getelementptr i32, ptr addrspace(5) %array, i32 %to
  store i32 %i, ptr addrspace(5) %q
  %from = lshr i32 %at, 2
  %s = getelementptr i32, ptr addrspace(5) %array, i32 %from
  %r = load i32, ptr addrspace(5) %s
  ret i32 %r
}

; CHECK-LABEL: variable_around_a_loop:
; CHECK-NOT: scratch_
; CHECK: s_setpc
define double @variable_around_a_loop(i32 %n, double %x) {
entry:
  %sum = alloca double, addrspace(5)
  store double 0.0, ptr addrspace(5) %sum
  %count = and i32 %n, 7
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load double, ptr addrspace(5) %sum
  %new = fadd double %old, %x
  store double %new, ptr addrspace(5) %sum
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %count
  br i1 %again, label %loop, label %exit
exit:
  %r = load double, ptr addrspace(5) %sum
  ret double %r
}

; CHECK-LABEL: flat_pointers:
; CHECK-NOT: flat_
; CHECK: ds_store_b32
; CHECK-NOT: flat_
; CHECK: s_endpgm
define amdgpu_kernel void @flat_pointers(ptr %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %flat = addrspacecast ptr addrspace(3) @lds to ptr
  %p = getelementptr i32, ptr %flat, i32 %id
  store volatile i32 %id, ptr %p
  %v = load volatile i32, ptr %p
  %q = getelementptr i32, ptr %out, i32 %id
  store i32 %v, ptr %q
  ret void
}

; CHECK-LABEL: scalar_until_clobbered:
; CHECK: s_load_b32
; CHECK: global_store_b32
; CHECK: global_load_b32
define amdgpu_kernel void @scalar_until_clobbered(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %x = load i32, ptr addrspace(1) %a
  store i32 %x, ptr addrspace(1) %b
  %p = getelementptr i32, ptr addrspace(1) %a, i32 7
  %y = load i32, ptr addrspace(1) %p
  %q = getelementptr i32, ptr addrspace(1) %b, i32 9
  store i32 %y, ptr addrspace(1) %q
  ret void
}

; CHECK-LABEL: neighbours_merge:
; CHECK: global_load_b64 {{.*}} offset:4
; CHECK: global_store_b64
define void @neighbours_merge(ptr addrspace(1) %in, ptr addrspace(1) %out, i16 %n) {
  %i = sext i16 %n to i32
  %i1 = add nsw i32 %i, 1
  %i2 = add nsw i32 %i, 2
  %p1 = getelementptr i32, ptr addrspace(1) %in, i32 %i1
  %p2 = getelementptr i32, ptr addrspace(1) %in, i32 %i2
  %b = load i32, ptr addrspace(1) %p2
  %a = load i32, ptr addrspace(1) %p1
  %q = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %a, ptr addrspace(1) %q
  store i32 %b, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: store_between_loads:
; CHECK-NOT: global_load_b64
; CHECK: s_setpc
define i32 @store_between_loads(ptr addrspace(1) %p, ptr addrspace(1) %other) {
  %a = load i32, ptr addrspace(1) %p
  store i32 5, ptr addrspace(1) %other
  %q = getelementptr i32, ptr addrspace(1) %p, i32 1
  %b = load i32, ptr addrspace(1) %q
  %r = sub i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: bytes_merge:
; CHECK: global_load_b32
; CHECK: global_store_b32
define void @bytes_merge(ptr addrspace(1) align 4 %in, ptr addrspace(1) align 4 %out) {
  %p1 = getelementptr i8, ptr addrspace(1) %in, i32 1
  %p2 = getelementptr i8, ptr addrspace(1) %in, i32 2
  %a = load i8, ptr addrspace(1) %in, align 4
  %b = load i8, ptr addrspace(1) %p1
  %c = load i16, ptr addrspace(1) %p2
  %wide = sext i8 %b to i16
  %d = add i16 %c, %wide
  %q2 = getelementptr i8, ptr addrspace(1) %out, i32 2
  %q3 = getelementptr i8, ptr addrspace(1) %out, i32 3
  store i16 %d, ptr addrspace(1) %out, align 4
  store i8 %b, ptr addrspace(1) %q2
  store i8 %a, ptr addrspace(1) %q3
  ret void
}

; CHECK-LABEL: scalar_base:
; CHECK: global_store_b32 {{v[0-9]+}}, {{v[0-9]+}}, s[
define amdgpu_kernel void @scalar_base(ptr addrspace(1) %out, i8 %row) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %q = getelementptr [1024 x i32], ptr addrspace(1) %p, i8 %row
  store i32 %id, ptr addrspace(1) %q
  ret void
}

; CHECK-LABEL: one_atomic_for_the_wave:
; CHECK: v_mbcnt_lo
; CHECK: s_bcnt1
; CHECK: global_atomic_add
define amdgpu_kernel void @one_atomic_for_the_wave(ptr addrspace(1) %counter, ptr addrspace(1) %limit, i32 %step) {
  %old = atomicrmw add ptr addrspace(1) %counter, i32 %step monotonic
  %max = atomicrmw umax ptr addrspace(1) %limit, i32 %step monotonic
  ret void
}
