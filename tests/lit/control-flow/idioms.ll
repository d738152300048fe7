; Plain ifs and loops come out as the usual idioms, with no other mask work.
; RUN: swellc -mcpu=gfx1010 -verify-machineinstrs %s -o - | FileCheck %s --implicit-check-not=exec
; RUN: swell-check -mcpu=gfx1030 %s
; RUN: swell-check -mcpu=gfx803 -O0 %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: if_then:
; CHECK: s_and_saveexec_b32 [[SAVED:s[0-9]+]], vcc_lo
; CHECK-NEXT: s_cbranch_execz
; CHECK: s_mov_b32 exec_lo, [[SAVED]]
define i32 @if_then(i32 %x, ptr addrspace(1) %p) {
entry:
  %c = icmp ugt i32 %x, 7
  br i1 %c, label %then, label %join
then:
  %loaded = load volatile i32, ptr addrspace(1) %p
  br label %join
join:
  %r = phi i32 [ %loaded, %then ], [ %x, %entry ]
  ret i32 %r
}

; CHECK-LABEL: if_else:
; CHECK: saveexec_b32 [[SAVED:s[0-9]+]], [[CONDITION:.*]]
; CHECK-NEXT: s_cbranch_execz
; CHECK: s_and{{(n2)?}}_b32 exec_lo, [[SAVED]], [[CONDITION]]
; CHECK-NEXT: s_cbranch_execz
; CHECK: s_mov_b32 exec_lo, [[SAVED]]
define i32 @if_else(i32 %x, ptr addrspace(1) %p, ptr addrspace(1) %q) {
entry:
  %c = icmp ugt i32 %x, 7
  br i1 %c, label %then, label %else
then:
  %a = load volatile i32, ptr addrspace(1) %p
  br label %join
else:
  %b = load volatile i32, ptr addrspace(1) %q
  br label %join
join:
  %r = phi i32 [ %a, %then ], [ %b, %else ]
  ret i32 %r
}

; Every lane arrives behind the loop, so nothing collects the lanes that leave.
; CHECK-LABEL: divergent_loop:
; CHECK: s_mov_b32 [[SAVED:s[0-9]+]], exec_lo
; CHECK: s_and{{(n2)?}}_b32 exec_lo, exec_lo, vcc_lo
; CHECK-NEXT: s_cbranch_execnz
; CHECK: s_mov_b32 exec_lo, [[SAVED]]
define i32 @divergent_loop(i32 %x) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %x, %entry ], [ %half, %loop ]
  %sum = phi i32 [ %x, %entry ], [ %next, %loop ]
  %half = lshr i32 %rest, 1
  %next = add i32 %sum, %half
  %more = icmp ugt i32 %half, 3
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: uniform_loop:
; CHECK: s_cbranch_scc
define i32 @uniform_loop(i32 %x, i32 inreg %n) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %n, %entry ], [ %half, %loop ]
  %sum = phi i32 [ %x, %entry ], [ %next, %loop ]
  %half = lshr i32 %rest, 1
  %next = add i32 %sum, %half
  %more = icmp ugt i32 %half, 3
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
