; Lanes leave, and helpers stop, in places where the order of the blocks or a vote could give them away.
; DEFINE: %{check} = swell-check -mtriple=amdgcn--amdpal -verify-machineinstrs --effort=0.2 %s
; RUN: %{check} -mcpu=gfx1100 | FileCheck %s
; RUN: %{check} -mcpu=gfx1201 -O0 -mattr=+wavefrontsize64 | FileCheck %s

; All lanes of the branch go, so it need not come before the second kill, which then has only some of the live lanes.
; CHECK: kill_after_dead_end: agree
define amdgpu_ps void @kill_after_dead_end(<4 x i32> inreg %buffer, i32 %x) {
entry:
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %index = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %lane)
  %offset = shl i32 %index, 2
  %isOdd = trunc i32 %index to i1
  br i1 %isOdd, label %doomed, label %rest
doomed:
  call void @llvm.amdgcn.raw.buffer.store(i32 %x, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  call void @llvm.amdgcn.kill(i1 false)
  br label %rest
rest:
  %stays = icmp ugt i32 %index, 64
  call void @llvm.amdgcn.kill(i1 %stays)
  call void @llvm.amdgcn.exp.i32(i32 0, i32 1, i32 %x, i32 poison, i32 poison, i32 poison, i1 true, i1 true)
  ret void
}

; The return is in a branch, and must not get its helpers back.
; CHECK: beside_endless_loop: agree
define amdgpu_ps float @beside_endless_loop(i32 %x) {
entry:
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %ends = icmp ult i32 %lane, 64
  br i1 %ends, label %end, label %forever
end:
  %whole = call i32 @llvm.amdgcn.wqm(i32 %x)
  %result = bitcast i32 %whole to float
  ret float %result
forever:
  br label %forever
}

; An attribute is no reason for a vote to see helpers.
; CHECK: vote_before_attribute: agree
define amdgpu_ps float @vote_before_attribute(i32 inreg %primitives, i32 %x) {
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %count = call i64 @llvm.ctpop(i64 %votes)
  %i = uitofp i64 %count to float
  %p = call float @llvm.amdgcn.lds.param.load(i32 1, i32 3, i32 %primitives)
  %first = call float @llvm.amdgcn.interp.inreg.p10(float %p, float %i, float %p)
  ret float %first
}

; Flat shading as LLPC writes it, where the rest of a quad waits in another branch.
; CHECK: flat_in_branch: agree
define amdgpu_ps float @flat_in_branch(i32 inreg %primitives, float %otherwise) {
entry:
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %isOdd = trunc i32 %lane to i1
  br i1 %isOdd, label %shade, label %end
shade:
  %p = call float @llvm.amdgcn.lds.param.load(i32 1, i32 3, i32 %primitives)
  %bits = bitcast float %p to i32
  %first = call i32 @llvm.amdgcn.mov.dpp(i32 %bits, i32 0, i32 15, i32 15, i1 true)
  %flat = bitcast i32 %first to float
  %whole = call float @llvm.amdgcn.strict.wqm(float %flat)
  br label %end
end:
  %value = phi float [%whole, %shade], [%otherwise, %entry]
  ret float %value
}

define internal amdgpu_gfx {i32, i32} @count(<4 x i32> inreg %buffer, i32 %offset) noinline {
  %old = call i32 @llvm.amdgcn.raw.buffer.atomic.add(i32 1, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %first = insertvalue {i32, i32} poison, i32 %old, 0
  %both = insertvalue {i32, i32} %first, i32 %offset, 1
  ret {i32, i32} %both
}

; The lanes that a kill takes were active for the `set.inactive` before it.
; CHECK: filled_before_kill: agree
define amdgpu_ps float @filled_before_kill(i32 %x) {
  %filled = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 7)
  %stays = trunc i32 %x to i1
  call void @llvm.amdgcn.kill(i1 %stays)
  %swapped = call i32 @llvm.amdgcn.update.dpp(i32 poison, i32 %filled, i32 177, i32 15, i32 15, i1 true)
  %neighbours = call i32 @llvm.amdgcn.strict.wwm(i32 %swapped)
  %result = bitcast i32 %neighbours to float
  ret float %result
}

; The vote is among the lanes of one round, though none of them comes back.
; CHECK: vote_before_kill_in_loop: agree
define amdgpu_ps void @vote_before_kill_in_loop(<4 x i32> inreg %buffer) {
entry:
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %turn = and i32 %lane, 3
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %latch]
  %goes = icmp eq i32 %round, %turn
  br i1 %goes, label %last, label %latch
last:
  %votes = call i32 @llvm.amdgcn.ballot(i1 true)
  %offset = shl i32 %lane, 2
  call void @llvm.amdgcn.raw.buffer.store(i32 %votes, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  call void @llvm.amdgcn.kill(i1 false)
  br label %latch
latch:
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %end
end:
  ret void
}

; Helpers pass over a call whose results they do not need.
; CHECK: call_before_derivative: agree
define amdgpu_ps float @call_before_derivative(<4 x i32> inreg %buffer) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %offset = shl i32 %lane, 2
  call void @llvm.amdgcn.raw.buffer.store(i32 %lane, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %both = call amdgpu_gfx {i32, i32} @count(<4 x i32> inreg %buffer, i32 %offset)
  %neighbour = call i32 @llvm.amdgcn.mov.dpp(i32 %lane, i32 177, i32 15, i32 15, i1 true)
  %whole = call i32 @llvm.amdgcn.wqm(i32 %neighbour)
  %old = extractvalue {i32, i32} %both, 0
  %same = extractvalue {i32, i32} %both, 1
  %sum = add i32 %old, %same
  %total = add i32 %sum, %whole
  %result = bitcast i32 %total to float
  ret float %result
}
