; Variables on the stack, as a front end leaves them.
;
; RUN: %none-differs swell-check -mcpu=gfx1100 %s | FileCheck %s
; CHECK: swapped: agree: {{[1-9][0-9]*}} values
; CHECK: guarded: agree: {{.*}} 4 of 4 blocks
; CHECK: after_its_life: undecided: it stores nothing that the IR fixes
;
; RUN: sed 's/i32 77/i32 78/; s/store i32 %%old, ptr %%b/store i32 %%other, ptr %%b/' %s \
; RUN:   | swellc -mcpu=gfx1100 -filetype=hsaco -o %t
; RUN: not swell-check %s --code-object=%t | FileCheck %s --check-prefix=WRONG
; WRONG: swapped: differ
; WRONG: guarded: differ

; %old outlives a store to its slot, and only some lanes swap.
define amdgpu_kernel void @swapped(ptr addrspace(1) %out, i32 %x) {
  %a = alloca i32, addrspace(5)
  %b.private = alloca i32, addrspace(5)
  %b = addrspacecast ptr addrspace(5) %b.private to ptr
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %id, ptr addrspace(5) %a
  store i32 %x, ptr %b
  %odd = trunc i32 %id to i1
  br i1 %odd, label %swap, label %end
swap:
  %old = load i32, ptr addrspace(5) %a
  %other = load i32, ptr %b
  store i32 %other, ptr addrspace(5) %a
  store i32 %old, ptr %b
  br label %end
end:
  %first = load i32, ptr addrspace(5) %a
  %second = load i32, ptr %b
  %difference = sub i32 %first, %second
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %difference, ptr addrspace(1) %to
  ret void
}

define internal i32 @digest(ptr addrspace(1) %table) noinline {
  %result = alloca i32, addrspace(5)
  %word = load i32, ptr addrspace(1) %table
  %salted = add i32 %word, 123456789
  store i32 %salted, ptr addrspace(5) %result
  %returned = load i32, ptr addrspace(5) %result
  ret i32 %returned
}

; The search traces the condition through two slots and a call.
define amdgpu_kernel void @guarded(ptr addrspace(1) %table, ptr addrspace(1) %out, i32 %x) {
  %slot = alloca i32, addrspace(5)
  %scaled = mul i32 %x, 1664525
  %hash = xor i32 %scaled, 1013904223
  %digest = call i32 @digest(ptr addrspace(1) %table)
  store i32 %digest, ptr addrspace(5) %slot
  %kept = load i32, ptr addrspace(5) %slot
  %same = icmp eq i32 %hash, %kept
  br i1 %same, label %found, label %end
found:
  store i32 77, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

define amdgpu_kernel void @after_its_life(ptr addrspace(1) %out) {
  %slot = alloca i32, addrspace(5)
  call void @llvm.lifetime.start(ptr addrspace(5) %slot)
  store i32 5, ptr addrspace(5) %slot
  call void @llvm.lifetime.end(ptr addrspace(5) %slot)
  call void @llvm.lifetime.start(ptr addrspace(5) %slot)
  %stale = load i32, ptr addrspace(5) %slot
  store i32 %stale, ptr addrspace(1) %out
  ret void
}
