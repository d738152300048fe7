; Any name stays a name: in an object, through the assembler, in the report and in swell-check.
;
; RUN: swellc -mcpu=gfx1100 -filetype=obj %s -o %t.ours --report=json | FileCheck %s --check-prefix=JSON
; RUN: swellc -mcpu=gfx1100 %s -o - | llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj -o %t.theirs
; DEFINE: %{describe} = sh -c 'llvm-nm -gj "$0" && llvm-readelf --notes -x .rodata "$0" | grep -v ^Displ'
; RUN: %{describe} %t.ours > %t.ours.txt && %{describe} %t.theirs | cmp - %t.ours.txt
; RUN: ld.lld -shared %t.theirs -o %t.hsaco
; RUN: swell-check %s --code-object=%t.hsaco --json > %t.json
; RUN: FileCheck %s --check-prefix=JSON --implicit-check-not=undecided < %t.json

; JSON: "name": "a b; #c"
; JSON: "name": "say \"hi\" \\"
; JSON: "name": "two\nlines"
; JSON: "name": "ядро"
; JSON: raw"

@"one\0A\22variable\22" = protected addrspace(1) global i32 7

define internal void @"called \5C\0A"(ptr addrspace(1) %out) noinline {
  %value = load i32, ptr addrspace(1) @"one\0A\22variable\22"
  store i32 %value, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @"a b; #c"(ptr addrspace(1) %"out: 'x'") {
  call void @"called \5C\0A"(ptr addrspace(1) %"out: 'x'")
  ret void
}

define amdgpu_kernel void @"say \22hi\22 \5C"(ptr addrspace(1) %"out: 'x'") {
  call void @"called \5C\0A"(ptr addrspace(1) %"out: 'x'")
  ret void
}

define amdgpu_kernel void @"two\0Alines"(ptr addrspace(1) %"out: 'x'") {
  call void @"called \5C\0A"(ptr addrspace(1) %"out: 'x'")
  ret void
}

define amdgpu_kernel void @"ядро"(ptr addrspace(1) %"out: 'x'") {
  call void @"called \5C\0A"(ptr addrspace(1) %"out: 'x'")
  ret void
}

define amdgpu_kernel void @"\01raw"(ptr addrspace(1) %"out: 'x'") {
  call void @"called \5C\0A"(ptr addrspace(1) %"out: 'x'")
  ret void
}
