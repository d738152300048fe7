; What a module only declares gets stand-ins, whose records of their arguments are compared.
; RUN: swell-check -mcpu=gfx900 %s | FileCheck %s
; CHECK: passes: agree: {{[0-9][0-9]+}} values {{.*}}, with stand-ins for undefined symbols
; CHECK: reads: agree: {{.*}}, with stand-ins for undefined symbols

; Another compiler's code has none.
; RUN: swellc -mcpu=gfx900 -filetype=hsaco %s -o %t.hsaco
; RUN: not swell-check %s --code-object=%t.hsaco | FileCheck %s --check-prefix=GIVEN
; GIVEN: passes: undecided: it calls the undefined function take
; GIVEN: reads: undecided: it uses the undefined variable table

@table = external addrspace(1) global [4 x i32]

declare signext i16 @take(<40 x i32>, ptr addrspace(5) byval({ i8, i64 }), half) memory(none)

define amdgpu_kernel void @passes(<40 x i32> %many, i64 %wide, half %narrow) {
  %copy = alloca { i8, i64 }, addrspace(5)
  %pair = insertvalue { i8, i64 } { i8 7, i64 0 }, i64 %wide, 1
  store { i8, i64 } %pair, ptr addrspace(5) %copy
  %unused = call signext i16 @take(<40 x i32> %many, ptr addrspace(5) byval({ i8, i64 }) %copy, half %narrow)
  ret void
}

define amdgpu_kernel void @reads(ptr addrspace(1) %out) {
  %value = load i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i32 2)
  store i32 %value, ptr addrspace(1) %out
  ret void
}
