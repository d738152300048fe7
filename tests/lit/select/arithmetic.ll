; Integer instructions that do the work of several operations.
;
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX11
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX942
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 %s

; CHECK-LABEL: {{^}}sum_of_three:
; CHECK: v_add3_u32
define i32 @sum_of_three(i32 %a, i32 %b, i32 %c) {
  %x = add i32 %a, %b
  %r = add i32 %x, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}shifted_term:
; CHECK: v_lshl_add_u32
define i32 @shifted_term(i32 %a, i32 %b, i32 %c) {
  %x = shl i32 %a, 5
  %r = add i32 %c, %x
  ret i32 %r
}

; CHECK-LABEL: {{^}}shifted_sum:
; CHECK: v_add_lshl_u32
define i32 @shifted_sum(i32 %a, i32 %b, i32 %c) {
  %x = add i32 %a, %b
  %r = shl i32 %x, 3
  ret i32 %r
}

; CHECK-LABEL: {{^}}shifted_or:
; CHECK: v_lshl_or_b32
define i32 @shifted_or(i32 %a, i32 %b, i32 %c) {
  %x = shl i32 %a, 7
  %r = or i32 %c, %x
  ret i32 %r
}

; CHECK-LABEL: {{^}}xor_term:
; CHECK: v_xad_u32
define i32 @xor_term(i32 %a, i32 %b, i32 %c) {
  %x = xor i32 %a, %b
  %r = add i32 %x, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}counted_term:
; CHECK: v_bcnt_u32_b32 v0, v0, v2
define i32 @counted_term(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.ctpop(i32 %a)
  %r = add i32 %x, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}product_term:
; CHECK: v_mad_u64_u32
define i32 @product_term(i32 %a, i32 %b, i32 %c) {
  %x = mul i32 %a, %b
  %r = add i32 %x, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}half_product_term:
; CHECK: v_mad_{{(legacy_)?}}u16
define i16 @half_product_term(i16 %a, i16 %b, i16 %c) {
  %x = mul i16 %a, %b
  %r = add i16 %x, %c
  ret i16 %r
}

; CHECK-LABEL: {{^}}packed_product_term:
; CHECK: v_pk_mad_u16
define <2 x i16> @packed_product_term(<2 x i16> %a, <2 x i16> %b, <2 x i16> %c) {
  %x = mul <2 x i16> %a, %b
  %r = add <2 x i16> %x, %c
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}narrow_product_term:
; CHECK: v_mad_u32_u24
define i32 @narrow_product_term(i32 %a, i32 %b, i32 %c) {
  %x = lshr i32 %a, 8
  %y = lshr i32 %b, 9
  %p = mul i32 %x, %y
  %r = add i32 %p, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}narrow_signed_product_term:
; CHECK: v_mad_i32_i24
define i32 @narrow_signed_product_term(i32 %a, i32 %b, i32 %c) {
  %x = ashr i32 %a, 8
  %y = ashr i32 %b, 9
  %p = mul i32 %x, %y
  %r = add i32 %p, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}uniform_shifted_term:
; CHECK: s_lshl2_add_u32
define i32 @uniform_shifted_term(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %x = shl i32 %a, 2
  %r = add i32 %x, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}smin_of_three_i32:
; CHECK: v_min3_i32
define i32 @smin_of_three_i32(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.smin(i32 %a, i32 %b)
  %r = call i32 @llvm.smin(i32 %x, i32 %c)
  ret i32 %r
}

; CHECK-LABEL: {{^}}smin_of_three_i16:
; CHECK: v_min3_i16
define i16 @smin_of_three_i16(i16 %a, i16 %b, i16 %c) {
  %x = call i16 @llvm.smin(i16 %a, i16 %b)
  %r = call i16 @llvm.smin(i16 %x, i16 %c)
  ret i16 %r
}

; CHECK-LABEL: {{^}}smax_of_three_i32:
; CHECK: v_max3_i32
define i32 @smax_of_three_i32(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.smax(i32 %a, i32 %b)
  %r = call i32 @llvm.smax(i32 %x, i32 %c)
  ret i32 %r
}

; CHECK-LABEL: {{^}}smax_of_three_i16:
; CHECK: v_max3_i16
define i16 @smax_of_three_i16(i16 %a, i16 %b, i16 %c) {
  %x = call i16 @llvm.smax(i16 %a, i16 %b)
  %r = call i16 @llvm.smax(i16 %x, i16 %c)
  ret i16 %r
}

; CHECK-LABEL: {{^}}umin_of_three_i32:
; CHECK: v_min3_u32
define i32 @umin_of_three_i32(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.umin(i32 %a, i32 %b)
  %r = call i32 @llvm.umin(i32 %x, i32 %c)
  ret i32 %r
}

; CHECK-LABEL: {{^}}umin_of_three_i16:
; CHECK: v_min3_u16
define i16 @umin_of_three_i16(i16 %a, i16 %b, i16 %c) {
  %x = call i16 @llvm.umin(i16 %a, i16 %b)
  %r = call i16 @llvm.umin(i16 %x, i16 %c)
  ret i16 %r
}

; CHECK-LABEL: {{^}}umax_of_three_i32:
; CHECK: v_max3_u32
define i32 @umax_of_three_i32(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.umax(i32 %a, i32 %b)
  %r = call i32 @llvm.umax(i32 %x, i32 %c)
  ret i32 %r
}

; CHECK-LABEL: {{^}}umax_of_three_i16:
; CHECK: v_max3_u16
define i16 @umax_of_three_i16(i16 %a, i16 %b, i16 %c) {
  %x = call i16 @llvm.umax(i16 %a, i16 %b)
  %r = call i16 @llvm.umax(i16 %x, i16 %c)
  ret i16 %r
}

; CHECK-LABEL: {{^}}smax_of_min:
; GFX11: v_minmax_i32
define i32 @smax_of_min(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.smin(i32 %a, i32 %b)
  %r = call i32 @llvm.smax(i32 %x, i32 %c)
  ret i32 %r
}

; CHECK-LABEL: {{^}}smin_of_max:
; GFX11: v_maxmin_i32
define i32 @smin_of_max(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.smax(i32 %a, i32 %b)
  %r = call i32 @llvm.smin(i32 %x, i32 %c)
  ret i32 %r
}

; CHECK-LABEL: {{^}}umax_of_min:
; GFX11: v_minmax_u32
define i32 @umax_of_min(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.umin(i32 %a, i32 %b)
  %r = call i32 @llvm.umax(i32 %x, i32 %c)
  ret i32 %r
}

; CHECK-LABEL: {{^}}umin_of_max:
; GFX11: v_maxmin_u32
define i32 @umin_of_max(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.umax(i32 %a, i32 %b)
  %r = call i32 @llvm.umin(i32 %x, i32 %c)
  ret i32 %r
}

; CHECK-LABEL: {{^}}signed_clamp:
; CHECK: v_med3_i32
define i32 @signed_clamp(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.smax(i32 %a, i32 -5)
  %r = call i32 @llvm.smin(i32 %x, i32 40)
  ret i32 %r
}

; CHECK-LABEL: {{^}}unsigned_clamp:
; CHECK: v_med3_u32
define i32 @unsigned_clamp(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.umin(i32 %a, i32 40)
  %r = call i32 @llvm.umax(i32 %x, i32 5)
  ret i32 %r
}

; CHECK-LABEL: {{^}}clamp_to_byte:
; CHECK: v_med3_i32
define i32 @clamp_to_byte(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.smax(i32 %a, i32 0)
  %r = call i32 @llvm.umin(i32 %x, i32 255)
  ret i32 %r
}

; CHECK-LABEL: {{^}}half_clamp:
; CHECK: v_med3_i16
define i16 @half_clamp(i16 %a, i16 %b, i16 %c) {
  %x = call i16 @llvm.smax(i16 %a, i16 -5)
  %r = call i16 @llvm.smin(i16 %x, i16 40)
  ret i16 %r
}

; CHECK-LABEL: {{^}}empty_clamp:
; CHECK-NOT: v_med3
define i32 @empty_clamp(i32 %a, i32 %b, i32 %c) {
  %x = call i32 @llvm.smax(i32 %a, i32 40)
  %r = call i32 @llvm.smin(i32 %x, i32 5)
  ret i32 %r
}

; CHECK-LABEL: {{^}}signed_field:
; CHECK: v_bfe_i32 v0, v0, 6, 23
define i32 @signed_field(i32 %a, i32 %b, i32 %c) {
  %x = shl i32 %a, 3
  %r = ashr i32 %x, 9
  ret i32 %r
}

; CHECK-LABEL: {{^}}uniform_field:
; CHECK: s_bfe_u32
define i32 @uniform_field(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %x = lshr i32 %a, 3
  %r = and i32 %x, 511
  ret i32 %r
}

; CHECK-LABEL: {{^}}uniform_half_shifts:
; CHECK: s_bfe_i32
define i16 @uniform_half_shifts(i16 inreg %a, i16 inreg %b, i16 inreg %c) {
  %x = ashr i16 %a, 3
  %r = call i16 @llvm.umin(i16 %x, i16 %b)
  ret i16 %r
}

; CHECK-LABEL: {{^}}added_condition:
; CHECK: {{v_add_co_ci_u32|v_addc_co_u32}}
define i32 @added_condition(i32 %a, i32 %b, i32 %c) {
  %k = icmp slt i32 %a, %b
  %x = zext i1 %k to i32
  %r = add i32 %c, %x
  ret i32 %r
}

; CHECK-LABEL: {{^}}subtracted_uniform_condition:
; CHECK: s_subb_u32
define i32 @subtracted_uniform_condition(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %k = icmp slt i32 %a, %b
  %x = zext i1 %k to i32
  %r = sub i32 %c, %x
  ret i32 %r
}

; CHECK-LABEL: {{^}}carry_out:
; CHECK: v_add_co_u32
; CHECK-NOT: v_cmp
define i32 @carry_out(i32 %a, i32 %b, i32 %c) {
  %s = add i32 %a, %b
  %k = icmp ult i32 %s, %a
  %r = select i1 %k, i32 %c, i32 %s
  ret i32 %r
}

; CHECK-LABEL: {{^}}wide_carry_out:
; CHECK: v_add_co_u32
; CHECK-NOT: v_cmp
define i64 @wide_carry_out(i64 %a, i64 %b, i64 %c) {
  %s = add i64 %a, %b
  %k = icmp ugt i64 %b, %s
  %r = select i1 %k, i64 %c, i64 %s
  ret i64 %r
}

; CHECK-LABEL: {{^}}wide_shifted_term:
; GFX942: v_lshl_add_u64 v[0:1], v[0:1], 3,
define i64 @wide_shifted_term(i64 %a, i64 %b, i64 %c) {
  %x = shl i64 %a, 3
  %r = add i64 %x, %c
  ret i64 %r
}

; CHECK-LABEL: {{^}}scaled_index:
; GFX11: v_mad_i64_i32
; GFX942: v_lshl_add_u64
define i64 @scaled_index(i64 %base, i32 %index) {
  %x = sext i32 %index to i64
  %y = shl i64 %x, 5
  %r = add i64 %base, %y
  ret i64 %r
}

; CHECK-LABEL: {{^}}wide_product_term:
; CHECK: v_mad_u64_u32
; CHECK-NOT: v_add
define i64 @wide_product_term(i64 %c, i32 %a, i32 %b) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %p = mul i64 %x, %y
  %r = add i64 %p, %c
  ret i64 %r
}

; CHECK-LABEL: {{^}}uniform_wide_sums:
; CHECK: s_subb_u32
; CHECK: s_addc_u32
define i64 @uniform_wide_sums(i64 inreg %a, i64 inreg %b, i64 inreg %c) {
  %x = sub i64 %a, %b
  %r = add i64 %x, 78187493530
  ret i64 %r
}

; CHECK-LABEL: {{^}}long_shifts:
; CHECK-NOT: rev_i64
define i64 @long_shifts(i64 %a, i64 %b, i64 %c) {
  %x = ashr i64 %a, 37
  %r = xor i64 %x, %b
  ret i64 %r
}

; CHECK-LABEL: {{^}}long_left_shift:
; CHECK-NOT: rev_b64
define i64 @long_left_shift(i64 %a, i64 %b, i64 %c) {
  %x = shl i64 %a, 33
  %r = xor i64 %x, %b
  ret i64 %r
}

; CHECK-LABEL: {{^}}middle_dword:
; CHECK: v_alignbit_b32
define i32 @middle_dword(i64 %a) {
  %x = lshr i64 %a, 11
  %r = trunc i64 %x to i32
  ret i32 %r
}
