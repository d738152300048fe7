; A stack without a bound gets what the input needs, which here is more than the emulator's default.
;
; RUN: swell-check -mcpu=gfx1100 --function=deep %s | FileCheck %s
; CHECK: deep: agree: {{[1-9][0-9]*}} value

define internal i32 @descend(i32 %depth) {
  %slot = alloca [1024 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %slot, i32 %depth
  store volatile i32 %depth, ptr addrspace(5) %at
  %done = icmp eq i32 %depth, 0
  br i1 %done, label %bottom, label %deeper
bottom:
  ret i32 0
deeper:
  %next = sub i32 %depth, 1
  %below = call i32 @descend(i32 %next)
  %own = load volatile i32, ptr addrspace(5) %at
  %sum = add i32 %below, %own
  ret i32 %sum
}

define amdgpu_kernel void @deep(ptr addrspace(1) %out) {
  %sum = call i32 @descend(i32 12)
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
