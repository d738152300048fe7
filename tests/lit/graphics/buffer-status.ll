; A load with a status gets one more register, and all start as zeros.
; DEFINE: %{flags} = -mtriple=amdgcn--amdpal -verify-machineinstrs %s
; RUN: swellc %{flags} -mcpu=gfx900 -o - | FileCheck %s
; RUN: swell-check %{flags} -mcpu=gfx900 --effort=0.1
; RUN: swell-check %{flags} -mcpu=gfx1201 --effort=0.1
; RUN: not swellc %{flags} -mcpu=gfx90a -o - 2>&1 | FileCheck %s --check-prefix=REFUSED

; REFUSED: in function 'plain': llvm.amdgcn.raw.buffer.load of type i16 with a status is not supported on gfx90a

; CHECK-LABEL: {{^}}plain:
; CHECK-COUNT-2: v_mov_b32_e32 v{{[0-9]}}, 0
; CHECK: buffer_load_ushort v[{{[0-9]:[0-9]}}], off, s[4:7], 0 offset:6 tfe
define amdgpu_gfx { i16, i32 } @plain(<4 x i32> inreg %resource) {
  %r = call { i16, i32 } @llvm.amdgcn.raw.buffer.load(<4 x i32> %resource, i32 6, i32 0, i32 0)
  ret { i16, i32 } %r
}

; CHECK-LABEL: {{^}}formatted:
; CHECK: buffer_load_format_xyzw v[{{0:4|1:5}}], v{{[0-9]}}, s[4:7], 0 idxen tfe
define amdgpu_gfx { <4 x float>, i32 } @formatted(<4 x i32> inreg %resource, i32 %index) {
  %r = call { <4 x float>, i32 } @llvm.amdgcn.struct.buffer.load.format(
      <4 x i32> %resource, i32 %index, i32 0, i32 0, i32 0)
  ret { <4 x float>, i32 } %r
}
