; RUN: swellc -mtriple=amdgcn--amdpal -mcpu=gfx1030 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,PAL
; RUN: swellc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx803 -verify-machineinstrs %s -o - | FileCheck %s --check-prefix=MESA
; RUN: swellc -mtriple=amdgcn-- -mcpu=gfx600 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,BARE

; The inputs move out of the resource's way, the wave's offset among them, and the result moves back.
; CHECK-LABEL: {{^}}stack:
; CHECK: s_mov_b64 s[48:49], s[0:1]
; PAL: s_getpc_b64 s[0:1]
; PAL-DAG: s_mov_b32 s0, s48
; PAL: s_load_dwordx4 s[0:3], s[0:1], 0x10
; PAL-DAG: s_and_b32 s3, s3, 0xffdfffff
; BARE-DAG: s_mov_b32 s0, SCRATCH_RSRC_DWORD0@abs32@lo
; BARE-DAG: s_mov_b32 s1, SCRATCH_RSRC_DWORD1@abs32@lo
; BARE-DAG: s_mov_b32 s3, 0xe8f000
; CHECK-DAG: s_add_u32 s0, s0, s50
; CHECK: buffer_store_dword v0, off, s[0:3], 0
; CHECK: s_mov_b32 s0, s4{{[89]}}
; Mesa's first two SGPRs are the address itself in a compute shader.
; MESA-LABEL: {{^}}stack:
; MESA-DAG: s_mov_b32 s3, 0xe80000
; MESA-DAG: s_add_u32 s0, s0, s4
define amdgpu_cs i32 @stack(i32 inreg %table, i32 inreg %kept, i32 %value) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %value, ptr addrspace(5) %slot
  ret i32 %kept
}

; The hardware puts a merged shader's offset in s5, and PAL its table in s8.
; CHECK-LABEL: {{^}}merged:
; PAL: s_mov_b32 s0, s8
; PAL: s_load_dwordx4 s[0:3], s[0:1], 0x0
; PAL: s_add_u32 s0, s0, s5
; MESA-LABEL: {{^}}merged:
; MESA: s_load_dwordx2 s[0:1], s[48:49], 0x0
define amdgpu_gs void @merged(<9 x i32> inreg %system, i32 %value) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %value, ptr addrspace(5) %slot
  ret void
}

; CHECK-LABEL: {{^}}none:
; CHECK-NEXT: s_endpgm
define amdgpu_vs void @none(i32 inreg %table) {
  ret void
}

; PAL's note is not loaded, and must still have a place of its own in a code object.
; RUN: swellc -mtriple=amdgcn--amdpal -mcpu=gfx1030 -filetype=hsaco %s -o %t.so
; RUN: llvm-readelf --notes %t.so | FileCheck %s --check-prefix=NOTE
; NOTE: .entry_point_symbol: stack
