; Comparisons, and conditions in SCC and in lane masks.
;
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 %s

; CHECK-LABEL: {{^}}uniform_choice:
; CHECK: s_cmp_lt_i32
; CHECK-NOT: s_cmp
; CHECK: s_cselect_b32
define i32 @uniform_choice(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %k = icmp slt i32 %a, %b
  %r = select i1 %k, i32 %c, i32 7
  ret i32 %r
}

; CHECK-LABEL: {{^}}uniform_bit_test:
; CHECK: s_bitcmp
define i32 @uniform_bit_test(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %x = and i32 %a, 4
  %k = icmp eq i32 %x, 0
  %r = select i1 %k, i32 %b, i32 %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}uniform_wide_order:
; CHECK: v_cmp_{{..}}_u64
define i64 @uniform_wide_order(i64 inreg %a, i64 inreg %b, i64 inreg %c) {
  %k = icmp ult i64 %a, %b
  %r = select i1 %k, i64 %c, i64 -81985529216486896
  ret i64 %r
}

; CHECK-LABEL: {{^}}wide_sign:
; CHECK: v_cmp_{{..}}_i32
define i64 @wide_sign(i64 %a, i64 %b, i64 %c) {
  %k = icmp slt i64 %a, 0
  %r = select i1 %k, i64 %b, i64 %c
  ret i64 %r
}

; CHECK-LABEL: {{^}}wide_limit:
; CHECK: v_cmp_{{..}}_u32
define i64 @wide_limit(i64 %a, i64 %b, i64 %c) {
  %k = icmp ugt i64 %a, 8589934591
  %r = select i1 %k, i64 %b, i64 %c
  ret i64 %r
}

; CHECK-LABEL: {{^}}mixed_conditions:
; CHECK: s_cselect_b32
; CHECK-NOT: s_and_b32
define i32 @mixed_conditions(i32 inreg %u, i32 %a, i32 %b) {
  %k = icmp sgt i32 %u, 2
  %l = icmp ult i32 %a, %b
  %m = and i1 %k, %l
  %r = select i1 %m, i32 %a, i32 5
  ret i32 %r
}

; CHECK-LABEL: {{^}}constant_if_true:
; CHECK: v_cmp_{{ge|le}}_i32
; CHECK: v_cndmask_b32_e32 v0, 0x4d2, v2
define i32 @constant_if_true(i32 %a, i32 %b, i32 %c) {
  %k = icmp slt i32 %a, %b
  %r = select i1 %k, i32 1234, i32 %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}choice_of_conditions:
; CHECK: s_or_b32
define i32 @choice_of_conditions(i32 %a, i32 %b, i32 %c) {
  %k = icmp slt i32 %a, %b
  %l = icmp ult i32 %b, %c
  %m = icmp sgt i32 %a, %c
  %x = select i1 %k, i1 %l, i1 %m
  %r = sext i1 %x to i32
  ret i32 %r
}
