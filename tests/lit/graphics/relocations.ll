; Outside HSA an addend stands in the code, as LLVM's assembler leaves it.
; RUN: swellc -mtriple=amdgcn--amdpal -mcpu=gfx1030 -filetype=obj %s -o %t.o
; RUN: llvm-objdump -dr %t.o | FileCheck %s

; CHECK: s_add_u32 {{.*}} 00000004
; CHECK-NEXT: R_AMDGPU_REL32_LO table{{$}}
; CHECK-NEXT: s_addc_u32 {{.*}} 0000000C
; CHECK-NEXT: R_AMDGPU_REL32_HI table{{$}}
@table = addrspace(1) global [4 x float] zeroinitializer

define amdgpu_vs float @lookup(i32 %index) {
  %address = getelementptr float, ptr addrspace(1) @table, i32 %index
  %value = load float, ptr addrspace(1) %address
  ret float %value
}
