; A variable index into small elements chooses among dwords.
; RUN: swellc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o - | FileCheck %s
; RUN: swell-check -mcpu=gfx1100 --effort=0.2 %s
; RUN: swell-check -mcpu=gfx700 --effort=0.2 %s

; CHECK-LABEL: {{^}}bytes:
; CHECK-COUNT-3: v_cndmask_b32
; CHECK-NOT: v_cndmask_b32
; CHECK-LABEL: {{^}}bits:
define <3 x i32> @bytes(<3 x i32> %dwords, i8 %element, i32 %any) {
  %index = urem i32 %any, 8
  %far = add i32 %index, 4
  %vector = bitcast <3 x i32> %dwords to <12 x i8>
  %changed = insertelement <12 x i8> %vector, i8 %element, i32 %far
  %result = bitcast <12 x i8> %changed to <3 x i32>
  ret <3 x i32> %result
}

define i64 @bits(i64 %word, i1 %element, i32 %any) {
  %index = and i32 %any, 63
  %vector = bitcast i64 %word to <64 x i1>
  %changed = insertelement <64 x i1> %vector, i1 %element, i32 %index
  %result = bitcast <64 x i1> %changed to i64
  ret i64 %result
}
