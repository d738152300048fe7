; RUN: swellc -mtriple=amdgcn--amdpal -mcpu=gfx1201 %s -o - | FileCheck %s

; CHECK-LABEL: {{^}}wave:
; CHECK: s_bfe_u32 s0, ttmp8, 0x50019
define amdgpu_cs i32 @wave() {
  %wave = call i32 @llvm.amdgcn.wave.id()
  ret i32 %wave
}

; CHECK-LABEL: {{^}}dead:
; CHECK-NOT: v_mov
; CHECK: s_setpc_b64
define amdgpu_gfx {i32, float} @dead() {
  %nothing = call {i32, float} @llvm.amdgcn.dead()
  ret {i32, float} %nothing
}
