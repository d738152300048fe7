; A sum over the active lanes of a row, computed with all lanes on. The lanes that wait at the branch keep their value.
;
; RUN: split-file %s %t
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs -filetype=hsaco %t/sum.ll -o %t/wave32
; RUN: swell-run %t/wave32 --launch %t/launch.json
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -verify-machineinstrs -filetype=hsaco %t/sum.ll -o %t/wave64
; RUN: swell-run %t/wave64 --launch %t/launch.json
; RUN: not swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %t/apart.ll -o /dev/null 2>&1 | FileCheck %s
; CHECK: whole-wave mode is not supported across a call

;--- sum.ll
define amdgpu_kernel void @sum(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %waiting = add i32 %id, 100
  %low = and i32 %id, 1
  %even = icmp eq i32 %low, 0
  br i1 %even, label %scan, label %done
scan:
  %a = call i32 @llvm.amdgcn.set.inactive(i32 %id, i32 0)
  %a1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 false)
  %b = add i32 %a, %a1
  %b2 = call i32 @llvm.amdgcn.update.dpp(i32 %id, i32 %b, i32 274, i32 15, i32 15, i1 true)
  %c = add i32 %b, %b2
  %c4 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %c, i32 276, i32 15, i32 15, i1 false)
  %d = add i32 %c, %c4
  %last = call i32 @llvm.amdgcn.readlane(i32 %d, i32 7)
  %both = add i32 %d, %last
  %total = call i32 @llvm.amdgcn.strict.wwm(i32 %both)
  br label %done
done:
  %r = phi i32 [ %total, %scan ], [ %waiting, %entry ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

;--- launch.json
[{"name": "sum", "kernel": "sum", "grid": [8, 1, 1], "block": [8, 1, 1], "args": [{"buffer": "", "size": 32}],
  "expect": [{"arg": 0, "type": "i32", "data": [12, 101, 14, 103, 18, 105, 24, 107]}]}]

;--- apart.ll
declare i32 @other(i32)
define i32 @apart(i32 %x) {
  %a = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)
  %b = call i32 @other(i32 %a)
  %w = call i32 @llvm.amdgcn.strict.wwm(i32 %b)
  ret i32 %w
}
