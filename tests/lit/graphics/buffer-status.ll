; RUN: not swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o - 2>&1 | FileCheck %s

; CHECK: in function 'f': a buffer load with a status result (tfe) is not supported
define { float, i32 } @f(<4 x i32> inreg %resource) {
  %r = call { float, i32 } @llvm.amdgcn.raw.buffer.load.sl_f32i32s(<4 x i32> %resource, i32 0, i32 0, i32 0)
  ret { float, i32 } %r
}
