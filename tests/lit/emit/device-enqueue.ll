; The runtime finds a kernel for OpenCL's device enqueue through its handle, so both are exported, as llc exports them.
; RUN: swellc -mcpu=gfx900 -filetype=obj %s -o %t.o
; RUN: llvm-readelf --symbols --notes %t.o | FileCheck %s
; RUN: llc -mcpu=gfx900 -filetype=obj %s -o %t.llc.o
; RUN: llvm-readelf --symbols --notes %t.llc.o | FileCheck %s

; CHECK-DAG: OBJECT GLOBAL DEFAULT {{.*}} block.handle{{$}}
; CHECK-DAG: FUNC GLOBAL PROTECTED {{.*}} block{{$}}
; CHECK-DAG: OBJECT GLOBAL PROTECTED {{.*}} block.kd{{$}}
; CHECK: .device_enqueue_symbol: block.handle
; CHECK: .name: block
; CHECK-NOT: .device_enqueue_symbol
; CHECK: .name: ordinary

target triple = "amdgcn-amd-amdhsa"

@block.handle = internal addrspace(1) externally_initialized constant { ptr addrspace(1), i32, i32 } zeroinitializer, section ".amdgpu.kernel.runtime.handle"
@other = addrspace(1) global i32 0

define internal amdgpu_kernel void @block() !associated !0 {
  ret void
}

define amdgpu_kernel void @ordinary() !associated !1 {
  ret void
}

!0 = !{ptr addrspace(1) @block.handle}
!1 = !{ptr addrspace(1) @other}
