; Whole-wave mode, on llc's code: a sum over each four lanes, to which those that are off give 100.
;
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t
; RUN: swell-check %s --code-object=%t | FileCheck %s
; RUN: sed 's/i32 100)/i32 101)/' %s | not swell-check --code-object=%t | FileCheck %s --check-prefix=WRONG
; CHECK: sums: agree
; WRONG: sums: differ

define amdgpu_kernel void @sums(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %at
  %isOdd = trunc i32 %x to i1
  br i1 %isOdd, label %inside, label %end
inside:
  %all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 100)
  %neighbour = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %all, i32 177, i32 15, i32 15, i1 false)
  %pair = add i32 %all, %neighbour
  %opposite = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %pair, i32 78, i32 15, i32 15, i1 false)
  %quad = add i32 %pair, %opposite
  %sum = call i32 @llvm.amdgcn.strict.wwm(i32 %quad)
  store i32 %sum, ptr addrspace(1) %at
  br label %end
end:
  ret void
}
