; buffer_wbinvl1_vol drops only lines that are mapped as volatile, and Mesa maps none so.
; RUN: swellc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900 %s -o - | FileCheck %s

; CHECK: buffer_wbinvl1{{$}}
define amdgpu_cs void @acquire() {
  fence syncscope("agent") acquire
  ret void
}
