; An access that starts below offset 0 fails as a whole, so dwords merge only if they lie on one side of it.
; RUN: swellc -mtriple=amdgcn--amdpal -mcpu=gfx1100 %s -o - | FileCheck %s
; RUN: swell-check -mtriple=amdgcn--amdpal -mcpu=gfx1100 %s

; CHECK-LABEL: {{^}}any_offset:
; CHECK-COUNT-2: buffer_load_b32
define amdgpu_ps float @any_offset(<4 x i32> inreg %buffer, i32 %offset) {
  %next = add i32 %offset, 4
  %a = call float @llvm.amdgcn.raw.buffer.load(<4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %b = call float @llvm.amdgcn.raw.buffer.load(<4 x i32> %buffer, i32 %next, i32 0, i32 0)
  %sum = fadd float %a, %b
  ret float %sum
}

; CHECK-LABEL: {{^}}no_wrap:
; CHECK: buffer_load_b64
define amdgpu_ps float @no_wrap(<4 x i32> inreg %buffer, i32 %offset) {
  %next = add nuw i32 %offset, 4
  %a = call float @llvm.amdgcn.raw.buffer.load(<4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %b = call float @llvm.amdgcn.raw.buffer.load(<4 x i32> %buffer, i32 %next, i32 0, i32 0)
  %sum = fadd float %a, %b
  ret float %sum
}

; CHECK-LABEL: {{^}}fields:
; CHECK: buffer_load_b64 {{.*}} offen offset:8
define amdgpu_ps float @fields(<4 x i32> inreg %buffer, i32 %index) {
  %record = shl i32 %index, 4
  %third = or i32 %record, 8
  %fourth = or i32 %third, 4
  %a = call float @llvm.amdgcn.s.buffer.load(<4 x i32> %buffer, i32 %third, i32 0)
  %b = call float @llvm.amdgcn.s.buffer.load(<4 x i32> %buffer, i32 %fourth, i32 0)
  %sum = fadd float %a, %b
  ret float %sum
}
