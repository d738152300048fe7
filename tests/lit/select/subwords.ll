; Bytes and halves are read where they lie.
;
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s
; RUN: swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 %s

; CHECK-LABEL: {{^}}sum_of_bytes:
; GFX9: v_add_u32_sdwa {{.*}}BYTE_{{[13]}} {{.*}}BYTE_{{[13]}}
define i32 @sum_of_bytes(i32 %a, i32 %b, i32 %c) {
  %x = lshr i32 %a, 24
  %s = lshr i32 %b, 8
  %y = and i32 %s, 255
  %r = add i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: {{^}}signed_half:
; GFX9: v_xor_b32_sdwa {{.*}}sext(v0)
define i32 @signed_half(i32 %a, i32 %b, i32 %c) {
  %x = ashr i32 %a, 16
  %r = xor i32 %x, %b
  ret i32 %r
}

; CHECK-LABEL: {{^}}high_half:
; GFX9: WORD_1
; CHECK-NOT: v_lshrrev
define i16 @high_half(<2 x i16> %a, i16 %b) {
  %x = extractelement <2 x i16> %a, i32 1
  %r = mul i16 %x, %b
  ret i16 %r
}

; CHECK-LABEL: {{^}}swapped_halves:
; CHECK: v_pk_sub_i16 {{.*}}op_sel:[1,0] op_sel_hi:[0,1]
define <2 x i16> @swapped_halves(<2 x i16> %a, <2 x i16> %b) {
  %x = shufflevector <2 x i16> %a, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %r = sub <2 x i16> %x, %b
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}pair_0_2:
define <2 x i16> @pair_0_2(<2 x i16> %a, <2 x i16> %b) {
  %r = shufflevector <2 x i16> %a, <2 x i16> %b, <2 x i32> <i32 0, i32 2>
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}pair_0_3:
define <2 x i16> @pair_0_3(<2 x i16> %a, <2 x i16> %b) {
  %r = shufflevector <2 x i16> %a, <2 x i16> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}pair_1_2:
define <2 x i16> @pair_1_2(<2 x i16> %a, <2 x i16> %b) {
  %r = shufflevector <2 x i16> %a, <2 x i16> %b, <2 x i32> <i32 1, i32 2>
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}pair_1_3:
define <2 x i16> @pair_1_3(<2 x i16> %a, <2 x i16> %b) {
  %r = shufflevector <2 x i16> %a, <2 x i16> %b, <2 x i32> <i32 1, i32 3>
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}uniform_pair_0_2:
define <2 x i16> @uniform_pair_0_2(<2 x i16> inreg %a, <2 x i16> inreg %b) {
  %r = shufflevector <2 x i16> %a, <2 x i16> %b, <2 x i32> <i32 0, i32 2>
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}uniform_pair_0_3:
define <2 x i16> @uniform_pair_0_3(<2 x i16> inreg %a, <2 x i16> inreg %b) {
  %r = shufflevector <2 x i16> %a, <2 x i16> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}uniform_pair_1_2:
define <2 x i16> @uniform_pair_1_2(<2 x i16> inreg %a, <2 x i16> inreg %b) {
  %r = shufflevector <2 x i16> %a, <2 x i16> %b, <2 x i32> <i32 1, i32 2>
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}uniform_pair_1_3:
define <2 x i16> @uniform_pair_1_3(<2 x i16> inreg %a, <2 x i16> inreg %b) {
  %r = shufflevector <2 x i16> %a, <2 x i16> %b, <2 x i32> <i32 1, i32 3>
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}loaded_pair:
; CHECK: ds_{{.*}}d16_hi
; CHECK-NOT: v_
define <2 x i16> @loaded_pair(ptr addrspace(3) %p, ptr addrspace(3) %q) {
  %b = load i16, ptr addrspace(3) %q
  %a = load i16, ptr addrspace(3) %p
  %x = insertelement <2 x i16> poison, i16 %a, i32 0
  %r = insertelement <2 x i16> %x, i16 %b, i32 1
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}loaded_before_store:
; CHECK: global_load_{{u16|ushort}}
; CHECK: global_store
define <2 x i16> @loaded_before_store(ptr addrspace(1) %p, i16 %v) {
  %b = load i16, ptr addrspace(1) %p
  store i16 %v, ptr addrspace(1) %p
  %a = mul i16 %v, 3
  %x = insertelement <2 x i16> poison, i16 %a, i32 0
  %r = insertelement <2 x i16> %x, i16 %b, i32 1
  ret <2 x i16> %r
}

; CHECK-LABEL: {{^}}chosen_high_half:
; CHECK: v_cndmask_b32
; CHECK-NOT: v_lshrrev
; CHECK: v_perm_b32
define i32 @chosen_high_half(i32 %a, i32 %b, i32 %c) {
  %x = lshr i32 %a, 16
  %k = icmp slt i32 %b, %c
  %s = select i1 %k, i32 %x, i32 77
  %h = trunc i32 %s to i16
  %l = trunc i32 %c to i16
  %p = insertelement <2 x i16> poison, i16 %l, i32 0
  %q = insertelement <2 x i16> %p, i16 %h, i32 1
  %r = bitcast <2 x i16> %q to i32
  ret i32 %r
}

; CHECK-LABEL: {{^}}widened_high_half:
; CHECK: v_and_b32_e32 v0, 0xffff0000, v0
define float @widened_high_half(<2 x bfloat> %a) {
  %x = extractelement <2 x bfloat> %a, i32 1
  %r = fpext bfloat %x to float
  ret float %r
}

; CHECK-LABEL: {{^}}stored_high_half:
; CHECK: d16_hi
define void @stored_high_half(ptr addrspace(1) %p, i32 %a) {
  %x = lshr i32 %a, 16
  %h = trunc i32 %x to i16
  store i16 %h, ptr addrspace(1) %p
  ret void
}
