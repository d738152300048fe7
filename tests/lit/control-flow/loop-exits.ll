; A lane keeps the condition from the round in which it left, also where the exit needs a block for its copies.
; RUN: swell-check -mcpu=gfx900 -O2 -verify-machineinstrs %s
; RUN: swell-check -mcpu=gfx1100 -O0 -verify-machineinstrs %s

define i32 @mask_on_split_exit(i32 %x, i32 inreg %stop) {
entry:
  %limit = and i32 %x, 3
  br label %header
header:
  %carried = phi i32 [ %x, %entry ], [ 0, %latch ]
  %round = phi i32 [ 0, %entry ], [ %next, %latch ]
  %stops = icmp eq i32 %stop, 12345
  br i1 %stops, label %exit, label %latch
latch:
  %next = add i32 %round, 1
  %flag = icmp ugt i32 %x, %round
  %again = icmp ult i32 %round, %limit
  %marked = icmp ne i32 %x, 2
  %both = xor i1 %flag, %marked
  br i1 %again, label %header, label %exit
exit:
  %value = phi i32 [ 7, %latch ], [ %carried, %header ]
  %condition = phi i1 [ %both, %latch ], [ false, %header ]
  %result = select i1 %condition, i32 %value, i32 %limit
  ret i32 %result
}
