; Inline assembly may hold every SGPR, as long as no spill or long branch needs one.
;
; RUN: swellc -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s
; CHECK: s_cbranch_scc
; CHECK: .amdhsa_next_free_sgpr 102
; RUN: swell-check -mcpu=gfx942 -verify-machineinstrs --function=saves %s

define amdgpu_kernel void @all(i32 %x) {
  %from0 = call <32 x i32> asm sideeffect "", "={s[0:31]}"()
  %from32 = call <32 x i32> asm sideeffect "", "={s[32:63]}"()
  %from64 = call <32 x i32> asm sideeffect "", "={s[64:95]}"()
  %from96 = call <4 x i32> asm sideeffect "", "={s[96:99]}"()
  %from100 = call <2 x i32> asm sideeffect "", "={s[100:101]}"()
  %skips = icmp eq i32 %x, 0
  br i1 %skips, label %end, label %sleep
sleep:
  call void @llvm.amdgcn.s.sleep(i32 1)
  br label %end
end:
  call void asm sideeffect "", "{s[0:31]}"(<32 x i32> %from0)
  call void asm sideeffect "", "{s[32:63]}"(<32 x i32> %from32)
  call void asm sideeffect "", "{s[64:95]}"(<32 x i32> %from64)
  call void asm sideeffect "", "{s[96:99]}"(<4 x i32> %from96)
  call void asm sideeffect "", "{s[100:101]}"(<2 x i32> %from100)
  ret void
}

; The prologue finds room to save EXEC, though the body has none.
define i32 @saves(i32 inreg %x) {
  %from0 = call <16 x i32> asm sideeffect "", "={s[0:15]}"()
  call void asm sideeffect "", "{s[0:15]}"(<16 x i32> %from0)
  %from16 = call <8 x i32> asm sideeffect "", "={s[16:23]}"()
  call void asm sideeffect "", "{s[16:23]}"(<8 x i32> %from16)
  %from24 = call <8 x i32> asm sideeffect "", "={s[24:31]}"()
  call void asm sideeffect "", "{s[24:31]}"(<8 x i32> %from24)
  %from36 = call <32 x i32> asm sideeffect "", "={s[36:67]}"()
  call void asm sideeffect "", "{s[36:67]}"(<32 x i32> %from36)
  %from68 = call <32 x i32> asm sideeffect "", "={s[68:99]}"()
  call void asm sideeffect "", "{s[68:99]}"(<32 x i32> %from68)
  %from100 = call <2 x i32> asm sideeffect "", "={s[100:101]}"()
  call void asm sideeffect "", "{s[100:101]}"(<2 x i32> %from100)
  %result = add i32 %x, 1
  ret i32 %result
}
