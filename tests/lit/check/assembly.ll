; Inline assembly means what its instructions do, unless the result depends on how registers are assigned.
;
; RUN: %none-differs swell-check -mcpu=gfx1030 %s | FileCheck %s

; CHECK: sequence: agree
define i32 @sequence(i32 %a, i32 %b, i32 %c) {
  %r = call i32 asm "v_and_or_b32 v9, $1, 0xf0f0f0f, $2 ; a comment\0A V_LSHLREV_B32_e32 $0, $3, v9\0A s_nop 0\0A v_bfi_b32 $0, $1, $0, $2", "=&v,v,v,v,~{v9}"(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}

; CHECK: accumulates: agree
define float @accumulates(i32 %a, <2 x half> %b, float %c) {
  %dot = call float asm "v_dot2c_f32_f16 $0, $1, $2", "=v,v,v,0"(i32 %a, <2 x half> %b, float %c)
  %r = call float asm "v_fmac_f32 $0, 0.5, $1", "=v,v,0"(float %c, float %dot)
  ret float %r
}

; CHECK: two_results: agree
define i64 @two_results(i32 %a, i32 %b, i64 %c) {
  %pair = call { i64, i32 } asm "v_mad_u64_u32 $0, $1, $2, $3, $4", "=v,=s,v,v,v"(i32 %a, i32 %b, i64 %c)
  %r = extractvalue { i64, i32 } %pair, 0
  ret i64 %r
}

; CHECK: named_register: agree
define i32 @named_register() {
  %r = call i32 asm "s_mov_b32 s7, -3", "={s7}"()
  ret i32 %r
}

; The output may share the register of the second input.
; CHECK: late_clobber: undecided: the interpreter lacks '$2' in inline assembly
define i32 @late_clobber(i32 %a, i32 %b) {
  %r = call i32 asm "v_not_b32 $0, $1\0A v_and_b32 $0, $0, $2", "=v,v,v"(i32 %a, i32 %b)
  ret i32 %r
}

; CHECK: modifier: undecided: the interpreter lacks '$2 clamp' in inline assembly
define float @modifier(float %a, float %b) {
  %r = call float asm "v_add_f32_e64 $0, $1, $2 clamp", "=v,v,v"(float %a, float %b)
  ret float %r
}
