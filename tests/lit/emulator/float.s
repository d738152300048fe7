; Floating point follows the mode register.
; RUN: python3 %S/Inputs/cases.py %s %t

; CASE rounding: gfx1030
  v_add_f32 v1, 0x33000000, 1.0          ; = f32(1)
  s_round_mode 0x1
  v_add_f32 v1, 0x33000000, 1.0          ; = f32(1) + 1
  v_rndne_f32 v1, 0x40200000             ; = f32(2)
  v_mov_b32 v2, 0
  v_cvt_f16_f32 v2, 0x3f800001           ; = f16(1)
  s_round_mode 0x6
  v_cvt_f16_f32 v2, 0x3f800001           ; = f16(1) + 1
  v_cvt_f32_i32 v1, 0xfeffffff           ; = f32(-2**24 - 2)
  v_cvt_pkrtz_f16_f32 v1, 0x7f000000, -1.0 ; = f16(-1) << 16 | 0x7bff

; CASE denormals in and out: gfx1030
  v_mul_f32 v1, 0x00400000, 2.0          ; = 0x00800000
  v_rcp_f32 v1, 0x00400000               ; = f32(inf)
  s_denorm_mode 0xe
  v_mul_f32 v1, 0x00400000, 2.0          ; = 0
  v_mul_f32 v1, 0x00800000, 0.5          ; = 0x00400000
  s_denorm_mode 0xd
  v_mul_f32 v1, 0x00400000, 2.0          ; = 0x00800000
  v_mul_f32 v1, 0x00800000, -0.5         ; = 0x80000000
  v_cndmask_b32 v1, 1, 1, s0             ; = 1

; CASE v_mad rounds twice, and always flushes: gfx900
  v_mov_b32 v2, 0x3f800001
  v_mov_b32 v3, 0xbf800002
  v_mad_f32 v1, v2, v2, v3               ; = 0
  v_fma_f32 v1, v2, v2, v3               ; = f32(2**-46)
  v_mad_f32 v1, 1, 1.0, 0                ; = 0

; CASE a maximum does not flush: gfx803 .float_denorm_mode_32=0
  v_max_f32 v1, 1, 0                     ; = 1

; CASE IEEE mode: gfx1030
  v_min_f32 v1, 0x7fc00000, 1.0          ; = f32(1)
  v_min_f32 v1, 0x7f800001, 1.0          ; = 0x7fc00001
  v_min_f32 v1, 0, 0x80000000            ; = 0x80000000
  s_denorm_mode 0
  v_add_f32 v1, 1.0, 2.0 mul:2           ; = f32(3)
  v_add_f32 v1, 0x7fc00000, 2.0 clamp    ; = 0

; CASE outside IEEE mode: gfx1030 .ieee_mode=0 .dx10_clamp=0
  v_min_f32 v1, 0x7f800001, 1.0          ; = f32(1)
  v_add_f32 v1, 1.0, 2.0 mul:2           ; = f32(3)
  s_denorm_mode 0
  v_add_f32 v1, 1.0, 2.0 mul:2           ; = f32(6)
  v_add_f64 v[2:3], 1.0, -|2.0| div:2    ; = f64(-0.5)
  v_add_f32 v1, 0x7fc00000, 2.0 clamp    ; = 0x7fc00000

; CASE special operands: gfx1030
  v_cvt_i32_f32 v1, 0x7f800000           ; = 2**31 - 1
  v_cvt_u32_f32 v1, -1.0                 ; = 0
  v_fract_f32 v1, 0x80800000             ; = f32(1) - 1
  v_frexp_exp_i32_f32 v1, 1              ; = -148
  v_ldexp_f32 v1, 1.0, 0x7fffffff        ; = f32(inf)
  v_med3_f32 v1, 0x7fc00000, 2.0, 1.0    ; = f32(1)
  v_mul_legacy_f32 v1, 0x7f800000, 0     ; = 0
  v_sin_f32 v1, 0x3e800000               ; = f32(1)
  v_cos_f32 v1, 0x3e800000               ; = 0
  v_cmp_class_f32 s8, 0x80000001, 16     ; = -1
  v_div_fixup_f32 v1, 1.0, 0, -1.0       ; = f32(-inf)
  v_cubeid_f32 v1, 1.0, -2.0, 0.5        ; = f32(3)

; CASE pairs and mixed precision: gfx1030
  v_mov_b32 v2, 0x42004000
  v_pk_add_f16 v1, v2, v2 op_sel:[0,1] neg_hi:[1,0] ; = f16(5)
  v_fma_mix_f32 v1, -|v2|, 2.0, v2 op_sel:[1,0,0] op_sel_hi:[1,0,1] ; = f32(-4)
  v_fma_mixhi_f16 v2, v2, v2, 1.0 op_sel_hi:[1,1,0] ; = f16(5) << 16 | f16(2)
  v_dot2_f32_f16 v1, v2, v2, 1.0         ; = f32(30)

; CASE pairs of f32: gfx942
  v_mov_b32 v2, 2.0
  v_mov_b32 v3, 4.0
  v_pk_mul_f32 v[6:7], v[2:3], v[2:3] op_sel:[1,0] neg_hi:[0,1] ; = f32(-16) << 32 | f32(8)
  v_pk_mov_b32 v[6:7], v[2:3], v[2:3] op_sel:[1,0] ; = f32(2) << 32 | f32(4)

; CASE both halves of a pair read before either writes: gfx942
  v_mov_b32 v2, 2.0
  v_mov_b32 v3, 4.0
  v_pk_add_f32 v[2:3], v[2:3], 1.0 op_sel_hi:[0,0]                 ; = f32(3) << 32 | f32(3)
  v_mov_b32 v3, 4.0
  v_pk_add_f32 v[2:3], v[2:3], 1.0 op_sel:[1,0] op_sel_hi:[1,0]    ; = f32(5) << 32 | f32(5)
  v_mov_b32 v3, 4.0
  v_pk_add_f32 v[2:3], v[2:3], 1.0 op_sel:[1,0] op_sel_hi:[0,0]    ; = f32(6) << 32 | f32(5)
  s_mov_b32 s8, 1.0
  s_mov_b32 s9, 2.0
  v_pk_mul_f32 v[2:3], v[2:3], s[8:9] op_sel:[0,1] op_sel_hi:[1,0] ; = f32(6) << 32 | f32(10)

; CASE 8-bit floats without a negative zero: gfx942
  v_mov_b32 v1, 0
  v_cvt_pk_fp8_f32 v1, 1.0, -2.0 op_sel:[0,0,1] ; = 0xc8400000
  v_cvt_f32_fp8_sdwa v2, v1 src0_sel:BYTE_3 ; = f32(-2)

; CASE OCP's small floats: gfx950
  v_mov_b32 v1, 0
  v_cvt_pk_fp8_f32 v1, 1.0, -2.0         ; = 0xc038
  v_cvt_scalef32_pk_f32_fp8 v[2:3], v1, 4.0 ; = f32(-8) << 32 | f32(4)
  v_cvt_scalef32_pk_fp4_f32 v1, 2.0, -4.0, 2.0 op_sel:[0,0,0,1] ; = 0xc2c038
  v_mov_b32 v2, 0x3f880000
  v_cvt_sr_fp8_f32 v1, v2, 0             ; = 0xc2c038
  v_cvt_sr_fp8_f32 v1, v2, -1            ; = 0xc2c039

; CASE an inline constant fills both halves of a narrow dot product: gfx1100
  v_mov_b32 v1, 0
  v_mov_b32 v2, 0x42004000
  v_dot2_f16_f16 v1.l, v2, 2.0, 0        ; = f16(10)
