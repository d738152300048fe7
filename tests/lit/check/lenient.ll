; The last resort compares stores that the host cannot see. A match is tentative, and a mismatch leaves it undecided.
;
; RUN: %none-differs swell-check -mcpu=gfx1100 %s | FileCheck %s
; CHECK-COUNT-5: agree: {{[1-9][0-9]*}} values on 9 inputs (9 tentative)
; CHECK-NEXT:    no_effect: agree: neither stores anything
;
; RUN: sed -E 's/^ .*; in the code: //' %s | swellc -mcpu=gfx1100 -filetype=hsaco -o %t
; RUN: not swell-check %s --code-object=%t | FileCheck %s --check-prefix=WRONG --implicit-check-not='values on'
; WRONG-COUNT-5: on a lenient input:

define amdgpu_kernel void @lds_argument(ptr addrspace(3) %in, ptr addrspace(3) %out) {
  %x = load i32, ptr addrspace(3) %in
  %to = getelementptr i32, ptr addrspace(3) %out, i32 3 ; in the code: %to = getelementptr i32, ptr addrspace(3) %out, i32 4
  store i32 %x, ptr addrspace(3) %to
  ret void
}

@table = addrspace(3) global [8 x i32] poison

define amdgpu_kernel void @lds_variable(i32 %x, i32 %y) {
  store i32 %x, ptr addrspace(3) @table
  %to = getelementptr i32, ptr addrspace(3) @table, i32 3 ; in the code: %to = getelementptr i32, ptr addrspace(3) @table, i32 4
  store i32 %y, ptr addrspace(3) %to
  ret void
}

define amdgpu_kernel void @volatile_slot(i32 %x) {
  %slot = alloca i32, addrspace(5)
  %y = mul i32 %x, 3 ; in the code: %y = mul i32 %x, 5
  store volatile i32 %y, ptr addrspace(5) %slot
  ret void
}

define amdgpu_kernel void @undefined_address(i32 %x) {
  %y = mul i32 %x, 3 ; in the code: %y = mul i32 %x, 5
  store volatile i32 %y, ptr addrspace(3) undef
  ret void
}

; Each lane reads what its neighbour wrote, trusting in lockstep.
@row = addrspace(3) global [32 x i32] poison

define amdgpu_kernel void @lockstep(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="32,32" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @row, i32 %id
  store i32 %id, ptr addrspace(3) %own
  %other = xor i32 %id, 1 ; in the code: %other = xor i32 %id, 2
  %from = getelementptr i32, ptr addrspace(3) @row, i32 %other
  %value = load i32, ptr addrspace(3) %from
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @no_effect(i32 %x) {
  %slot = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %slot
  ret void
}
