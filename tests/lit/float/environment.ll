; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -verify-machineinstrs -filetype=hsaco %s -o %t.hsaco
; RUN: swell-run %t.hsaco --launch %S/Inputs/environment.json
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs -filetype=hsaco %s -o %t.hsaco
; RUN: swell-run %t.hsaco --launch %S/Inputs/environment.json

; The same sum before a change of rounding, under it, and after the mode is put back.
define amdgpu_kernel void @rounded(ptr addrspace(1) %out, i32 %rounding, float %a, float %b) strictfp {
  %saved = call i32 @llvm.get.fpmode.i32() strictfp
  %before = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.set.rounding(i32 %rounding) strictfp
  %read = call i32 @llvm.get.rounding() strictfp
  %during = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.set.fpmode.i32(i32 %saved) strictfp
  %after = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %mode = call i32 @llvm.get.fpmode.i32() strictfp
  %upward = or i32 %mode, 5
  call void @llvm.set.fpmode.i32(i32 %upward) strictfp
  %last = call i32 @llvm.get.rounding() strictfp

  %one = insertelement <3 x float> poison, float %before, i32 0
  %two = insertelement <3 x float> %one, float %during, i32 1
  %sums = insertelement <3 x float> %two, float %after, i32 2
  store <3 x float> %sums, ptr addrspace(1) %out
  %fourth = getelementptr i32, ptr addrspace(1) %out, i32 3
  store i32 %read, ptr addrspace(1) %fourth
  %fifth = getelementptr i32, ptr addrspace(1) %out, i32 4
  store i32 %last, ptr addrspace(1) %fifth
  ret void
}

; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o - | FileCheck %s
; CHECK-LABEL: exchange:
; CHECK: s_getreg_b32 {{.*}}, 0, 23)
; CHECK: s_getreg_b32 {{.*}}, 0, 5)
; CHECK: s_setreg_b32 {{.*}}, 0, 23)
; CHECK: s_setreg_b32 {{.*}}, 0, 5)
define i64 @exchange(i64 %new) strictfp {
  %old = call i64 @llvm.get.fpenv.i64() strictfp
  call void @llvm.set.fpenv.i64(i64 %new) strictfp
  ret i64 %old
}
