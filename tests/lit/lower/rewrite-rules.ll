; Each function feeds a rewrite rule of the IR, and must still compute what its IR says.
; RUN: swell-check -mcpu=gfx700 %s
; RUN: swell-check -mcpu=gfx900 %s
; RUN: swell-check -mcpu=gfx1100 %s
; RUN: swellc -mcpu=gfx1100 %s -o - | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: known_constant:
; CHECK: v_mov_b32_e32 v0, 0
define i32 @known_constant(i32 %x) {
  %a = shl i32 %x, 8
  %r = and i32 %a, 255
  ret i32 %r
}

; CHECK-LABEL: gather_constants:
; CHECK: v_add_nc_u32_e32 v0, 12, v0
define i32 @gather_constants(i32 %x) {
  %a = add i32 %x, 20
  %r = sub i32 %a, 8
  ret i32 %r
}

; CHECK-LABEL: add_negation:
; CHECK: v_sub_nc_u32_e32 v0, v0, v1
define i32 @add_negation(i32 %x, i32 %y) {
  %n = sub i32 0, %y
  %r = add i32 %x, %n
  ret i32 %r
}

; CHECK-LABEL: scale_product:
; CHECK: v_mul_lo_u32 v0, {{v0, 44|44, v0}}
define i32 @scale_product(i32 %x) {
  %a = mul i32 %x, 11
  %r = mul i32 %a, 4
  ret i32 %r
}

; CHECK-LABEL: idle_mask_and_joined_shifts:
; CHECK: v_lshrrev_b32_e32 v0, 24, v0
; CHECK-NEXT: s_setpc
define i32 @idle_mask_and_joined_shifts(i32 %x) {
  %a = lshr i32 %x, 20
  %b = ashr i32 %a, 4
  %r = and i32 %b, 255
  ret i32 %r
}

define i32 @cancel_shifts(i16 %x, i16 %y) {
  %s = sext i16 %x to i32
  %a = shl i32 %s, 9
  %b = ashr i32 %a, 4
  %z = zext i16 %y to i32
  %c = shl i32 %z, 3
  %d = lshr i32 %c, 7
  %e = lshr i32 %c, 2
  %f = shl i32 %e, 5
  %g = xor i32 %b, %d
  %r = add i32 %g, %f
  ret i32 %r
}

define i64 @extend_truncation(i32 %x) {
  %a = lshr i32 %x, 17
  %t = trunc i32 %a to i16
  %b = sext i16 %t to i32
  %u = trunc i32 %x to i16
  %c = zext i16 %u to i32
  %d = add i32 %b, %c
  %r = sext i32 %d to i64
  ret i64 %r
}

; CHECK-LABEL: decided_comparisons:
; CHECK-NOT: v_cmp
; CHECK: s_setpc
define i32 @decided_comparisons(i32 %x, i32 %y) {
  %small = and i32 %x, 15
  %odd = or i32 %y, 1
  %a = icmp sle i32 %small, 15
  %b = icmp eq i32 %odd, 6
  %c = icmp ugt i32 %small, 15
  %p = select i1 %a, i32 %x, i32 1
  %q = select i1 %b, i32 2, i32 %p
  %s = select i1 %c, i32 3, i32 %q
  %m = call i32 @llvm.umin(i32 %small, i32 99)
  %n = call i32 @llvm.smax(i32 %small, i32 99)
  %t = add i32 %m, %n
  %r = xor i32 %s, %t
  ret i32 %r
}

define i32 @conditions(i32 %x, i32 %y, float %f) {
  %c = icmp slt i32 %x, %y
  %w = zext i1 %c to i32
  %d = icmp eq i32 %w, 0
  %a = select i1 %d, i32 %x, i32 %w
  %e = fcmp olt float %f, 1.0
  %n = xor i1 %e, true
  %r = select i1 %n, i32 %a, i32 %y
  ret i32 %r
}

; CHECK-LABEL: low_half_only:
; CHECK-NOT: _co_
; CHECK: s_setpc
define i32 @low_half_only(i64 %x, i64 %y, i1 %c) {
  %a = add i64 %x, %y
  %b = shl i64 %a, 3
  %s = select i1 %c, i64 %b, i64 %y
  %d = sub i64 %s, %x
  %r = trunc i64 %d to i32
  ret i32 %r
}

define i64 @shifts_by_halves(i64 %x, i64 %y) {
  %a = lshr i64 %x, 7
  %t = trunc i64 %a to i32
  %z = zext i32 %t to i64
  %b = ashr i64 %y, 37
  %c = shl i64 %x, 45
  %d = or i64 %z, %c
  %e = shl i64 %y, 5
  %f = lshr i64 %e, 32
  %g = xor i64 %d, %b
  %r = add i64 %g, %f
  ret i64 %r
}

; CHECK-LABEL: narrow_arithmetic:
; CHECK-NOT: {{[bui]64}}
; CHECK: s_setpc
define i64 @narrow_arithmetic(i16 %x, i8 %y) {
  %a = zext i16 %x to i64
  %b = zext i8 %y to i64
  %p = mul i64 %a, %b
  %s = shl i64 %p, 2
  %t = add i64 %s, %a
  %c = icmp slt i64 %t, 70000
  %r = select i1 %c, i64 %t, i64 %b
  ret i64 %r
}

define i32 @narrow_comparisons(i32 %x, i32 %y) {
  %sx = sext i32 %x to i64
  %sy = sext i32 %y to i64
  %zx = zext i32 %x to i64
  %zy = zext i32 %y to i64
  %a = icmp ult i64 %sx, %sy
  %b = icmp slt i64 %zx, %zy
  %c = icmp slt i64 %sx, %zy
  %p = select i1 %a, i32 1, i32 0
  %q = select i1 %b, i32 2, i32 0
  %s = select i1 %c, i32 4, i32 0
  %t = or i32 %p, %q
  %r = or i32 %t, %s
  ret i32 %r
}

; CHECK-LABEL: unread_bits:
; CHECK-NOT: v_and_b32
; CHECK: v_add_lshl_u32 v0, v0, v1, 16
define i32 @unread_bits(i32 %x, i32 %y) {
  %a = and i32 %x, 65535
  %b = shl i32 %y, 16
  %c = ashr i32 %b, 16
  %d = add i32 %a, %c
  %r = shl i32 %d, 16
  ret i32 %r
}

; CHECK-LABEL: multiply_24:
; CHECK-DAG: v_{{mul|mad}}_u32_u24
; CHECK-DAG: v_{{mul|mad}}_i32_i24
define i32 @multiply_24(i32 %x, i32 %y) {
  %a = lshr i32 %x, 8
  %b = and i32 %y, 16777215
  %p = mul i32 %a, %b
  %c = ashr i32 %x, 8
  %d = ashr i32 %y, 9
  %q = mul i32 %c, %d
  %r = xor i32 %p, %q
  ret i32 %r
}

; CHECK-LABEL: bit_fields:
; CHECK-DAG: v_bfe_u32 {{v[0-9]+}}, v0, 5, 3
; CHECK-DAG: v_bfe_i32 {{v[0-9]+}}, v1, 2, 23
define i32 @bit_fields(i32 %x, i32 %y) {
  %a = lshr i32 %x, 5
  %b = and i32 %a, 7
  %c = shl i32 %y, 7
  %d = ashr i32 %c, 9
  %n = and i32 %x, 31
  %e = lshr i32 %y, %n
  %f = and i32 %e, 1023
  %g = and i32 %x, 4080
  %h = lshr i32 %g, 4
  %i = xor i32 %b, %d
  %j = sub i32 %f, %h
  %r = add i32 %i, %j
  ret i32 %r
}

; CHECK-LABEL: permute_bytes:
; CHECK: v_perm_b32
; CHECK-NEXT: s_setpc
define i32 @permute_bytes(i32 %x, i32 %y) {
  %a = lshr i32 %x, 24
  %b = and i32 %y, 65280
  %c = shl i32 %x, 24
  %d = or i32 %a, %b
  %r = or i32 %d, %c
  ret i32 %r
}

; CHECK-LABEL: funnel_shift:
; CHECK: v_alignbit_b32 v0, v0, v1, 27
define i32 @funnel_shift(i32 %x, i32 %y) {
  %a = shl i32 %x, 5
  %b = lshr i32 %y, 27
  %r = or i32 %a, %b
  ret i32 %r
}

; The plain sum may wrap, so it must not inherit the promise of its twin.
define i64 @merged_values_lose_promises(i32 %x, i32 %y, i1 %c) {
  %p = lshr i32 %x, 1
  %q = lshr i32 %y, 1
  %promised = add nsw i32 %p, %q
  %a = sext i32 %promised to i64
  %plain = add i32 %q, %p
  %b = sext i32 %plain to i64
  %small = icmp ult i32 %plain, 1000
  %r = select i1 %small, i64 %a, i64 %b
  ret i64 %r
}

; CHECK-LABEL: select_by_bit:
; CHECK: v_bfe_i32 [[MASK:v[0-9]+]], v0, v1, 1
; CHECK: v_and_b32_e32 v0, {{.*}}[[MASK]]
define i32 @select_by_bit(i32 %x, i32 %n, i32 %y) {
  %position = and i32 %n, 31
  %bit = shl i32 1, %position
  %masked = and i32 %x, %bit
  %clear = icmp eq i32 %masked, 0
  %r = select i1 %clear, i32 0, i32 %y
  ret i32 %r
}

define <2 x i32> @select_scalars_by_mask(i32 %x, <2 x i32> inreg %y) {
  %c = icmp sgt i32 %x, 3
  %r = select i1 %c, <2 x i32> zeroinitializer, <2 x i32> %y
  ret <2 x i32> %r
}

; CHECK-LABEL: wrapped_shift_amount:
; CHECK-NOT: v_and_b32
; CHECK: s_setpc_b64
define i64 @wrapped_shift_amount(i64 %x, i64 %n) {
  %amount = and i64 %n, 63
  %r = shl i64 %x, %amount
  ret i64 %r
}

; CHECK-LABEL: widen_bit_test:
; CHECK-NOT: v_cmp
; CHECK: s_setpc_b64
define i32 @widen_bit_test(i32 %x) {
  %bit = lshr i32 %x, 31
  %set = icmp ne i32 %bit, 0
  %r = zext i1 %set to i32
  ret i32 %r
}

; CHECK-LABEL: field_of_shift:
; CHECK: v_bfe_i32 v0, v0, 8, 8
define i32 @field_of_shift(i32 %y) {
  %bytes = bitcast i32 %y to <4 x i8>
  %byte = extractelement <4 x i8> %bytes, i32 1
  %r = sext i8 %byte to i32
  ret i32 %r
}
