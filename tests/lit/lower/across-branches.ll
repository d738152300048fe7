; Work is shared among branches, and a guarded load is awaited outside its guard.
; RUN: swellc -mcpu=gfx1100 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx1100 -verify-machineinstrs %s
; RUN: swell-check -mcpu=gfx942 -verify-machineinstrs %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: one_condition_twice:
; CHECK: v_bcnt_u32_b32
; CHECK-NOT: v_bcnt_u32_b32
; CHECK: s_setpc_b64
define i32 @one_condition_twice(i32 %x, i32 %y) {
entry:
  %odd = trunc i32 %y to i1
  br i1 %odd, label %first, label %between
first:
  %count = call i32 @llvm.ctpop.i32(i32 %x)
  %quotient = udiv i32 %y, %count
  br label %between
between:
  %a = phi i32 [ %quotient, %first ], [ %x, %entry ]
  br i1 %odd, label %second, label %exit
second:
  %count.again = call i32 @llvm.ctpop.i32(i32 %x)
  %quotient.again = udiv i32 %y, %count.again
  br label %exit
exit:
  %same = phi i32 [ %x, %between ], [ %quotient.again, %second ]
  %differs = phi i32 [ %y, %between ], [ %quotient.again, %second ]
  %sum = add i32 %a, %same
  %result = xor i32 %sum, %differs
  ret i32 %result
}

; CHECK-LABEL: border:
; CHECK: global_load_u8
; CHECK-NOT: vmcnt
; CHECK: global_load_u8
define amdgpu_kernel void @border(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %limit) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i8, ptr addrspace(1) %in, i32 %id
  %hasLeft = icmp ugt i32 %id, 0
  br i1 %hasLeft, label %left, label %between
left:
  %before = getelementptr i8, ptr addrspace(1) %at, i32 -1
  %byte = load i8, ptr addrspace(1) %before
  %number = uitofp i8 %byte to float
  br label %between
between:
  %a = phi float [ 1.0, %entry ], [ %number, %left ]
  %isLast = icmp uge i32 %id, %limit
  br i1 %isLast, label %exit, label %right
right:
  %after = getelementptr i8, ptr addrspace(1) %at, i32 1
  %next = load i8, ptr addrspace(1) %after
  %other = uitofp i8 %next to float
  br label %exit
exit:
  %b = phi float [ %other, %right ], [ 2.0, %between ]
  %sum = fsub float %a, %b
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %sum, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: short_remainders:
; CHECK-NOT: v_mul_lo_u32
; CHECK: s_setpc_b64
define i32 @short_remainders(i32 %x, i16 %y) {
  %signed = srem i32 %x, 57
  %unsigned = urem i32 %x, 100003
  %short = udiv i16 %y, 18
  %wide = zext i16 %short to i32
  %product = mul i32 %signed, %unsigned
  %scaled = mul i32 %x, 56
  %sum = add i32 %product, %wide
  %result = xor i32 %sum, %scaled
  ret i32 %result
}
