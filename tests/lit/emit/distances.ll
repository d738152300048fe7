; A variable may hold its own distance from another, as the data of coverage builds does.
; RUN: swellc -mcpu=gfx942 %s -o - | llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj -o %t.mc.o
; RUN: swellc -mcpu=gfx942 -filetype=obj %s -o %t.o
; RUN: llvm-readelf -r %t.mc.o | FileCheck %s
; RUN: llvm-readelf -r %t.o | FileCheck %s
; CHECK: 0000000000000008 {{.*}} R_AMDGPU_REL64 {{.*}} counters + c

; RUN: echo '[{"name": "k", "kernel": "k", "grid": [1], "block": [1], "args": [{"buffer": {"i32": [0]}}],' > %t.json
; RUN: echo '  "expect": [{"arg": 0, "data": {"i32": [42]}}]}]' >> %t.json
; RUN: swellc -mcpu=gfx942 -filetype=hsaco %s -o %t.hsaco && swell-run %t.hsaco --launch %t.json

@counters = hidden addrspace(1) global [2 x i32] [i32 41, i32 42]
@record = hidden addrspace(1) constant { i64, i64 } { i64 7, i64 sub (
  i64 ptrtoint (ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @counters, i64 4) to i64),
  i64 ptrtoint (ptr addrspace(1) @record to i64)) }

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %distance = load i64, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @record, i64 8)
  %start = ptrtoint ptr addrspace(1) @record to i64
  %address = add i64 %start, %distance
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  %value = load i32, ptr addrspace(1) %pointer
  store i32 %value, ptr addrspace(1) %out
  ret void
}
