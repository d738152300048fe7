; The first argument cannot be made in v0, which still holds %x. It alone is moved: it takes no other one's register.
; A function that only jumps to another needs no frame.
;
; RUN: swellc -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s --implicit-check-not=s33
; CHECK-LABEL: {{^}}caller:
; CHECK-NOT:   v_mov_b32
; CHECK:       v_mov_b32_e32 v0,
; CHECK-NOT:   v_mov_b32
; CHECK:       s_setpc_b64

declare hidden void @callee(i32, i32, i32, i32)

define void @caller(i32 %x) {
  %a = xor i32 %x, 1
  %b = xor i32 %x, 2
  %c = xor i32 %x, 3
  %d = xor i32 %x, 4
  tail call void @callee(i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}
