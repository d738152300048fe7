; A value that outlives a call starts in a register that this callee keeps, and so need not move.
; RUN: swellc -mtriple=amdgcn--amdpal -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck %s

; CHECK: s_mul_i32 [[KEPT:s[0-9]+]], s0, s1
; CHECK-NOT: s_mov_b32 s{{[0-9]+}}, [[KEPT]]{{$}}
; CHECK: s_swappc_b64
; CHECK-NEXT: s_mov_b32 s0, [[KEPT]]{{$}}
define amdgpu_cs i32 @main(i32 inreg %a, i32 inreg %b) {
  %product = mul i32 %a, %b
  call amdgpu_gfx void @other()
  ret i32 %product
}

declare amdgpu_gfx void @other()
