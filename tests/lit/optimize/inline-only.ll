; C's `inline` leaves a body that no object defines.
; RUN: swellc -mcpu=gfx942 --optimize %s -o - | FileCheck %s --implicit-check-not=step

define available_externally i32 @step(i32 %x) {
  %small = icmp ult i32 %x, 9
  br i1 %small, label %early, label %late
early:
  ret i32 77
late:
  %y = sub i32 1234, %x
  ret i32 %y
}

; CHECK-LABEL: {{^}}caller:
; CHECK: 0x4d2
define i32 @caller(i32 %x) {
  %y = call i32 @step(i32 %x)
  ret i32 %y
}
