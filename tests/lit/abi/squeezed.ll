; Calls, and wide scalar loads on their way into a matrix instruction, fit a small scalar file.
; RUN: swell-check -mcpu=gfx90a -max-sgprs=32 -verify-machineinstrs %s | FileCheck %s
; CHECK: calls: agree
; CHECK: multiplies: agree

define internal i32 @square(i32 %x) noinline {
  %y = mul i32 %x, %x
  ret i32 %y
}

define amdgpu_kernel void @calls(ptr addrspace(1) %out, i32 %x) {
  %once = call i32 @square(i32 %x)
  %twice = call i32 @square(i32 %once)
  store i32 %twice, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @multiplies(ptr addrspace(4) %in, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="64,64" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = load <32 x i32>, ptr addrspace(4) %in
  %total = call <32 x i32> @llvm.amdgcn.mfma.i32.32x32x4i8(i32 %id, i32 %id, <32 x i32> %start, i32 0, i32 0, i32 0)
  %to = getelementptr <32 x i32>, ptr addrspace(1) %out, i32 %id
  store <32 x i32> %total, ptr addrspace(1) %to
  ret void
}
