; A number that is too large for its field is cut as llc cuts it, with a warning. Compute code gets an error.
; RUN: swellc -mtriple=amdgcn--amdpal -mcpu=gfx1100 %s -o - 2>&1 | FileCheck %s
; RUN: not swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o - 2>&1 | FileCheck %s --check-prefix=HSA

; CHECK: warning: {{.*}}in function 'f': there is no format 150, so it is cut to 22
; CHECK: warning: {{.*}}in function 'g': gfx1100 has no export target 32
; CHECK: tbuffer_load_format_x {{.*}} format:{{22|.BUF_FMT_32_FLOAT.}}
; CHECK: exp invalid_target_32 v0, off, off, off
; HSA: in function 'f': a typed buffer access has the format 150, which does not exist
define float @f(<4 x i32> inreg %resource) {
  %r = call float @llvm.amdgcn.raw.tbuffer.load.f32(<4 x i32> %resource, i32 0, i32 0, i32 150, i32 0)
  ret float %r
}

define void @g(float %x) {
  call void @llvm.amdgcn.exp.f32(i32 32, i32 1, float %x, float poison, float poison, float poison, i1 false, i1 false)
  ret void
}
