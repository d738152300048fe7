; A pair in inline assembly is held to the hardware's rules once it has its registers.

; RUN: not swellc -mcpu=gfx1100 %s -o /dev/null 2>&1 | FileCheck %s
; CHECK: inline assembly: {{.*}}cannot issue together

define i32 @same_parity(i32 %in_v0, i32 %in_v1) {
  %copy = call i32 asm "v_dual_mov_b32 $0, $1 :: v_dual_mov_b32 v3, v7", "={v2},v,~{v3}"(i32 %in_v1)
  ret i32 %copy
}
