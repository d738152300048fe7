; RUN: swellc -mcpu=gfx1100 --optimize -verify-machineinstrs %s -o %t.s
; RUN: FileCheck %s --implicit-check-not=s_swappc --implicit-check-not=dropped_ < %t.s
; RUN: swell-check -mcpu=gfx1100 --optimize %s
; RUN: swell-check -mcpu=gfx900 --optimize -O0 %s
; RUN: swellc -mcpu=gfx1100 --optimize -j3 %s -o - | diff - %t.s

%pair = type { i32, float }
@dropped_table = internal addrspace(1) global i32 1
@listed = internal addrspace(1) global i32 1
@llvm.used = appending addrspace(1) global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @listed to ptr)], section "llvm.metadata"

define internal void @dropped_unreached() {
  store i32 1, ptr addrspace(1) @dropped_table
  ret void
}

define internal %pair @dropped_by_value(ptr addrspace(5) byval(%pair) %p) {
  %old = load i32, ptr addrspace(5) %p
  %new = mul i32 %old, 3
  store i32 %new, ptr addrspace(5) %p
  %result = load %pair, ptr addrspace(5) %p
  ret %pair %result
}

; The callee changes its own copy.
; CHECK-LABEL: {{^}}by_value:
; CHECK-NOT: scratch_
; CHECK: s_setpc
define i32 @by_value(i32 %x) {
  %p = alloca %pair, addrspace(5)
  store i32 %x, ptr addrspace(5) %p
  %result = call %pair @dropped_by_value(ptr addrspace(5) byval(%pair) %p)
  %theirs = extractvalue %pair %result, 0
  %ours = load i32, ptr addrspace(5) %p
  %both = xor i32 %theirs, %ours
  ret i32 %both
}

define internal i32 @dropped_apply(ptr %function, i32 %x) {
  %y = call i32 %function(i32 %x)
  ret i32 %y
}

define internal i32 @dropped_twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

; CHECK-LABEL: {{^}}through_pointer:
; CHECK: v_lshlrev_b32
define i32 @through_pointer(i32 %x) {
  %y = call i32 @dropped_apply(ptr @dropped_twice, i32 %x)
  ret i32 %y
}

; CHECK-LABEL: {{^}}stays:
define internal i32 @stays(i32 %x) noinline {
  %y = call i32 @dropped_twice(i32 %x)
  ret i32 %y
}

; CHECK-LABEL: {{^}}replaceable:
define weak i32 @replaceable(i32 %x) {
  ret i32 %x
}

; CHECK-LABEL: {{^}}flushes:
define internal float @flushes(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %y = fadd float %x, %x
  ret float %y
}

; CHECK-LABEL: {{^}}recursive:
; CHECK: s_swappc
define internal i32 @recursive(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @recursive(i32 %less)
  %sum = add i32 %rest, %n
  ret i32 %sum
end:
  ret i32 0
}

; CHECK-LABEL: {{^}}not_inlined:
; CHECK-COUNT-4: s_swappc
define i32 @not_inlined(i32 %x) {
  %a = call i32 @stays(i32 %x)
  %b = call i32 @replaceable(i32 %a)
  %n = and i32 %b, 7
  %c = call i32 @recursive(i32 %n)
  %f = uitofp i32 %c to float
  %g = call float @flushes(float %f)
  %d = bitcast float %g to i32
  ret i32 %d
}

; CHECK-LABEL: {{^}}plain:
define internal i32 @plain(i32 %x) {
  ret i32 %x
}

; CHECK-LABEL: {{^}}untouched:
; CHECK: s_swappc
define i32 @untouched(i32 %x) noinline optnone {
  %y = call i32 @plain(i32 %x)
  ret i32 %y
}

; CHECK-LABEL: {{^}}ignores_one:
define internal i32 @ignores_one(i32 %x, i32 %unused) noinline {
  ret i32 %x
}

; CHECK-LABEL: {{^}}passes_one:
; CHECK-NOT: 0x3039
; CHECK: s_swappc
define i32 @passes_one(i32 %x) {
  %y = call i32 @ignores_one(i32 %x, i32 12345)
  ret i32 %y
}

; CHECK: {{^}}listed:
