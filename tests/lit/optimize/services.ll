; The runtime sets up only the services that a kernel may use.
; RUN: swellc -mcpu=gfx942 --optimize %s -o - | FileCheck %s --implicit-check-not=hidden_hostcall --implicit-check-not=hidden_heap

define internal i64 @heap() noinline {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %place = getelementptr i8, ptr addrspace(4) %hidden, i64 96
  %heap = load i64, ptr addrspace(4) %place
  ret i64 %heap
}

; CHECK: hidden_heap_v1
; CHECK: .name: {{.*}}allocates
define amdgpu_kernel void @allocates(ptr addrspace(1) %out) {
  %heap = call i64 @heap()
  store i64 %heap, ptr addrspace(1) %out
  ret void
}

; CHECK: hidden_hostcall_buffer
; CHECK: hidden_heap_v1
; CHECK: .name: {{.*}}lets_it_escape
define amdgpu_kernel void @lets_it_escape(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %hidden, ptr addrspace(1) %out
  ret void
}
