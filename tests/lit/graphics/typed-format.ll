; RUN: not swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o - 2>&1 | FileCheck %s

; CHECK: in function 'f': a typed buffer access has the format 228, which does not exist
define float @f(<4 x i32> inreg %resource) {
  %r = call float @llvm.amdgcn.raw.tbuffer.load.f32(<4 x i32> %resource, i32 0, i32 0, i32 228, i32 0)
  ret float %r
}
