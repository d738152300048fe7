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

; Setting these constants makes the block grow while its phis are visited.
define i32 @constants_on_own_back_edge(i32 %x) {
entry:
  br label %loop
loop:
  %s0 = phi i32 [ %x, %entry ], [ %half, %loop ]
  %c0 = phi i32 [ %x, %entry ], [ 1, %loop ]
  %c1 = phi i32 [ %x, %entry ], [ 2, %loop ]
  %c2 = phi i32 [ %x, %entry ], [ 3, %loop ]
  %c3 = phi i32 [ %x, %entry ], [ 4, %loop ]
  %c4 = phi i32 [ %x, %entry ], [ 5, %loop ]
  %c5 = phi i32 [ %x, %entry ], [ 6, %loop ]
  %c6 = phi i32 [ %x, %entry ], [ 7, %loop ]
  %c7 = phi i32 [ %x, %entry ], [ 8, %loop ]
  %s1 = xor i32 %s0, %c0
  %s2 = xor i32 %s1, %c1
  %s3 = xor i32 %s2, %c2
  %s4 = xor i32 %s3, %c3
  %s5 = xor i32 %s4, %c4
  %s6 = xor i32 %s5, %c5
  %s7 = xor i32 %s6, %c6
  %s8 = xor i32 %s7, %c7
  %half = lshr i32 %s0, 1
  %again = icmp ugt i32 %half, 3
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %s8
}
