; Without optimisation too, a device library's code for other processors goes.
; RUN: swellc -O0 -mcpu=gfx942 %s -o - | FileCheck %s --implicit-check-not=from_gfx11
; RUN: sed 's/i32 9402/i32 11000/' %s | swellc -O0 -mcpu=gfx1100 | FileCheck %s --check-prefix=GFX11
; CHECK: s_memrealtime
; GFX11: s_sendmsg_rtn_b64

@__oclc_ISA_version = internal addrspace(4) constant i32 9402

define internal i64 @from_gfx11() noinline "target-features"="+gfx11-insts" {
  %time = call i64 @llvm.amdgcn.s.sendmsg.rtn.i64(i32 131)
  ret i64 %time
}

define i64 @clock() {
  %version = load i32, ptr addrspace(4) @__oclc_ISA_version
  %isNew = icmp sgt i32 %version, 10999
  br i1 %isNew, label %new, label %old
new:
  %sent = call i64 @from_gfx11()
  ret i64 %sent
old:
  %read = call i64 @llvm.amdgcn.s.memrealtime()
  ret i64 %read
}
