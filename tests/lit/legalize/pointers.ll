; Casts between address spaces, and 64-bit flat atomics that may be in scratch.

; RUN: swell-check -mcpu=gfx803 %s | FileCheck %s --implicit-check-not=undecided
; RUN: swell-check -mcpu=gfx1100 %s | FileCheck %s --implicit-check-not=undecided
; RUN: swell-check -mcpu=gfx942 -O0 %s | FileCheck %s --implicit-check-not=undecided
; CHECK: agree

target triple = "amdgcn-amd-amdhsa"

@lds = addrspace(3) global [1024 x i64] poison

define i32 @null_survives_casts(i1 %isNull) {
  %flat = select i1 %isNull, ptr null, ptr addrspacecast (ptr addrspace(3) @lds to ptr)
  %local = addrspacecast ptr %flat to ptr addrspace(3)
  %back = addrspacecast ptr addrspace(3) %local to ptr
  %localIsNull = icmp eq ptr addrspace(3) %local, addrspacecast (ptr null to ptr addrspace(3))
  %backIsNull = icmp eq ptr %back, null
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %back)
  %a = select i1 %localIsNull, i32 1, i32 2
  %b = select i1 %backIsNull, i32 %a, i32 4
  %c = select i1 %shared, i32 8, i32 %b
  ret i32 %c
}

define i64 @flat_atomic(i1 %inScratch, i64 %x, i64 %y) {
  %slot = alloca i64, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %local = getelementptr i64, ptr addrspace(3) @lds, i32 %lane
  %a = addrspacecast ptr addrspace(5) %slot to ptr
  %b = addrspacecast ptr addrspace(3) %local to ptr
  %p = select i1 %inScratch, ptr %a, ptr %b
  store i64 %x, ptr %p
  %old = atomicrmw add ptr %p, i64 %y monotonic
  %new = load i64, ptr %p
  %r = mul i64 %old, %new
  ret i64 %r
}
