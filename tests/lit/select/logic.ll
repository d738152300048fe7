; Trees of bitwise operations, whatever their spelling.
;
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX11
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX950
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 %s

; CHECK-LABEL: {{^}}xor_of_three:
; GFX11: v_xor3_b32
; GFX950: bitop3:0x96
define i32 @xor_of_three(i32 %a, i32 %b, i32 %c) {
  %x = xor i32 %a, %b
  %r = xor i32 %x, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}or_of_three:
; CHECK: v_or3_b32
define i32 @or_of_three(i32 %a, i32 %b, i32 %c) {
  %x = or i32 %a, %b
  %r = or i32 %x, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}and_then_or:
; CHECK: v_and_or_b32
define i32 @and_then_or(i32 %a, i32 %b, i32 %c) {
  %x = and i32 %a, %b
  %r = or i32 %c, %x
  ret i32 %r
}

; CHECK-LABEL: {{^}}and_not:
; CHECK: v_bfi_b32
define i32 @and_not(i32 %a, i32 %b, i32 %c) {
  %x = xor i32 %b, -1
  %r = and i32 %a, %x
  ret i32 %r
}

; CHECK-LABEL: {{^}}or_not:
; CHECK: v_bfi_b32
define i32 @or_not(i32 %a, i32 %b, i32 %c) {
  %x = xor i32 %b, -1
  %r = or i32 %a, %x
  ret i32 %r
}

; CHECK-LABEL: {{^}}not_xor:
; CHECK: v_xnor_b32
define i32 @not_xor(i32 %a, i32 %b, i32 %c) {
  %x = xor i32 %a, %b
  %r = xor i32 %x, -1
  ret i32 %r
}

; CHECK-LABEL: {{^}}insert_by_xor:
; CHECK: v_bfi_b32
define i32 @insert_by_xor(i32 %a, i32 %b, i32 %c) {
  %x = xor i32 %b, %c
  %y = and i32 %x, %a
  %r = xor i32 %y, %c
  ret i32 %r
}

; CHECK-LABEL: {{^}}insert_by_masks:
; CHECK-COUNT-2: v_bfi_b32
define i64 @insert_by_masks(i64 %a, i64 %b, i64 %c) {
  %n = xor i64 %a, -1
  %x = and i64 %n, %c
  %y = and i64 %a, %b
  %r = or i64 %x, %y
  ret i64 %r
}

; CHECK-LABEL: {{^}}majority:
; GFX11: v_xor_b32
; GFX11: v_bfi_b32
; GFX950: bitop3:0xe8
define i32 @majority(i32 %a, i32 %b, i32 %c) {
  %x = or i32 %a, %b
  %y = and i32 %x, %c
  %z = and i32 %a, %b
  %r = or i32 %y, %z
  ret i32 %r
}

; CHECK-LABEL: {{^}}uniform_and_not:
; CHECK: {{s_and_not1_b64|s_andn2_b64}}
define i64 @uniform_and_not(i64 inreg %a, i64 inreg %b, i64 inreg %c) {
  %x = xor i64 %b, -1
  %r = and i64 %a, %x
  ret i64 %r
}

; CHECK-LABEL: {{^}}uniform_or_not:
; CHECK: {{s_or_not1_b32|s_orn2_b32}}
define i32 @uniform_or_not(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %x = xor i32 %b, -1
  %r = or i32 %a, %x
  ret i32 %r
}

; CHECK-LABEL: {{^}}uniform_not_and:
; CHECK: s_nand_b32
define i32 @uniform_not_and(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %x = and i32 %a, %b
  %r = xor i32 %x, -1
  ret i32 %r
}

; CHECK-LABEL: {{^}}uniform_not_or:
; CHECK: s_nor_b32
define i32 @uniform_not_or(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %x = or i32 %a, %b
  %r = xor i32 %x, -1
  ret i32 %r
}

; CHECK-LABEL: {{^}}uniform_not_xor:
; CHECK: s_xnor_b32
define i32 @uniform_not_xor(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %x = xor i32 %a, %b
  %r = xor i32 %x, -1
  ret i32 %r
}

; CHECK-LABEL: {{^}}variable_field:
; CHECK: v_bfe_u32
define i32 @variable_field(i32 %a, i32 %b, i32 %c) {
  %s = and i32 %b, 31
  %x = lshr i32 %a, %s
  %r = and i32 %x, 63
  ret i32 %r
}
