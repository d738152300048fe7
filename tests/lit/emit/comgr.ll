; AMD's library, through which its runtimes read code objects, finds the target, the metadata and the descriptor.
;
; RUN: swellc -mcpu=gfx90a:xnack- -filetype=hsaco %s -o %t
; RUN: python3 %S/Inputs/comgr.py %t | FileCheck %s
; CHECK:      amdgcn-amd-amdhsa--gfx90a:xnack-
; CHECK-NEXT: fill.kd 64

define amdgpu_kernel void @fill(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}
