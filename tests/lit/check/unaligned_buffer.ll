; A launch may put a buffer anywhere, not only at the start of one of the interpreter's pages.
; RUN: echo '{"kernel": "square", "grid": [1], "block": [1], "args": [{"u32": [7], "address": "0x1800000004"}]}' \
; RUN:   | swell-check -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s --launch=-

define amdgpu_kernel void @square(ptr addrspace(1) %place) {
  %value = load i32, ptr addrspace(1) %place
  %square = mul i32 %value, %value
  store i32 %square, ptr addrspace(1) %place
  ret void
}
