; gfx7 has no 16-bit inline constants. llvm-mc would make one of a literal, so a 16-bit constant goes in a register.

; RUN: swellc -mcpu=gfx700 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx700 %s

; CHECK-LABEL: one:
; CHECK-NOT: v_cvt_f32_f16{{.*}}, {{[0-9]}}
; CHECK: s_setpc_b64
define <2 x half> @one(<2 x half> %x) {
  %y = fadd <2 x half> %x, <half 0xH3C00, half 0xH0001>
  ret <2 x half> %y
}
