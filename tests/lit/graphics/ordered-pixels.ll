; The wave that is leaving changes by itself, so each round of the wait must read it.
; RUN: swellc -mtriple=amdgcn--amdpal -mcpu=gfx1030 %s -o %t.s
; RUN: FileCheck %s < %t.s
; RUN: llvm-mc -triple=amdgcn--amdpal -mcpu=gfx1030 -filetype=null %t.s
; RUN: not swellc -mtriple=amdgcn--amdpal -mcpu=gfx1100 %s -o - 2>&1 | FileCheck %s --check-prefix=NEW

; NEW: llvm.amdgcn.pops.exiting.wave.id is not supported on gfx1100

; CHECK: [[WAIT:.LBB[0-9_]+]]:
; CHECK-NEXT: s_mov_b32 s{{[0-9]+}}, src_pops_exiting_wave_id
; CHECK: s_cbranch_scc{{[01]}} [[WAIT]]
define amdgpu_ps void @main(i32 inreg %overlapped) {
entry:
  br label %wait
wait:
  %exiting = call i32 @llvm.amdgcn.pops.exiting.wave.id()
  %isAhead = icmp ule i32 %exiting, %overlapped
  br i1 %isAhead, label %wait, label %end
end:
  ret void
}
