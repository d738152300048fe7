; Inline assembly may name the registers of the stack. Their contents survive, whether the frame or a value has them.
;
; RUN: swell-check -mcpu=gfx900 -verify-machineinstrs %s
; RUN: swell-check -mcpu=gfx1100 -verify-machineinstrs %s
; RUN: swell-check -mcpu=gfx942 -O0 %s

define i32 @with_stack(i32 inreg %x, i32 %index) {
  %slot = alloca [8 x i32], addrspace(5)
  %bounded = and i32 %index, 7
  %at = getelementptr i32, ptr addrspace(5) %slot, i32 %bounded
  store volatile i32 %index, ptr addrspace(5) %at
  %a = call i32 asm sideeffect "s_add_i32 $0, $1, 5", "={s32},{s33},~{scc}"(i32 %x)
  %b = call i32 asm sideeffect "s_mul_i32 $0, $0, 3", "={s1},0"(i32 %a)
  %c = call i32 asm sideeffect "s_mov_b32 s32, $1\0As_mul_i32 $0, s32, 7", "=s,s,~{s32}"(i32 %b)
  %kept = load volatile i32, ptr addrspace(5) %at
  %sum = add i32 %c, %kept
  ret i32 %sum
}

; With no stack, s32 and s33 are ordinary registers, and %wide may lie in them.
define amdgpu_kernel void @without(ptr addrspace(1) %out, <32 x i32> %wide, i32 %x) {
  %a = call i32 asm sideeffect "s_mov_b32 s32, $1\0As_mul_i32 $0, s32, 7", "={s33},s,~{s32}"(i32 %x)
  %all = insertelement <32 x i32> %wide, i32 %a, i32 0
  store <32 x i32> %all, ptr addrspace(1) %out
  ret void
}
