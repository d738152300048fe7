; DEFINE: %{compile} = swellc -mtriple=amdgcn--amdpal -verify-machineinstrs %s -o -
; RUN: %{compile} -mcpu=gfx900 | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: %{compile} -mcpu=gfx1100 | FileCheck %s --check-prefixes=CHECK,GFX11

; Helpers run up to the last derivative, and pass over the store before it.
; CHECK-LABEL: {{^}}store_between:
; CHECK-NEXT: s_mov_b{{32|64}} [[LIVE:s[][0-9:]+]], exec
; CHECK-NEXT: s_wqm_b{{32|64}} exec
; CHECK: image_sample
; CHECK: s_and_saveexec_b{{32|64}} {{.*}}, [[LIVE]]
; CHECK: image_store
; CHECK: image_sample
; CHECK: s_and_b{{32|64}} exec{{(_lo)?}}, exec{{(_lo)?}}, [[LIVE]]
; CHECK: exp mrt0
define amdgpu_ps void @store_between(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s, i32 %x) {
  %first = call float @llvm.amdgcn.image.sample.1d.f32.f32(
      i32 1, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  call void @llvm.amdgcn.image.store.1d.f32.i32(float %first, i32 1, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %second = call float @llvm.amdgcn.image.sample.1d.f32.f32(
      i32 1, float %first, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %second, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; A wave that loses its last pixel must still say that it is done.
; CHECK-LABEL: {{^}}kill:
; CHECK-NOT: s_wqm
; CHECK: s_and_b{{32|64}} exec
; CHECK-NEXT: s_cbranch_scc0 [[END:.LBB[0-9_]+]]
; CHECK: exp mrt0 v0, off, off, off done
; CHECK: [[END]]:
; GFX9-NEXT: exp null off, off, off, off done vm
; GFX11-NEXT: exp mrt0 off, off, off, off done
; CHECK-NEXT: s_endpgm
define amdgpu_ps void @kill(float %x) {
  %stays = fcmp ogt float %x, 0.0
  call void @llvm.amdgcn.kill(i1 %stays)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %x, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; A demoted lane goes on as long as its quad has a live one.
; CHECK-LABEL: {{^}}demote_in_branch:
; CHECK: s_wqm_b{{32|64}} exec
; CHECK: s_and{{n2|_not1}}_b{{32|64}} s
; CHECK: s_cbranch_scc0
; CHECK: s_wqm_b{{32|64}} s{{[][0-9:]+}}, [[LIVE:s[][0-9:]+]]
; CHECK: image_sample
; CHECK: s_mov_b{{32|64}} exec{{(_lo)?}}, [[LIVE]]
define amdgpu_ps float @demote_in_branch(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s) {
  %outside = fcmp olt float %s, 0.0
  br i1 %outside, label %discard, label %rest
discard:
  call void @llvm.amdgcn.wqm.demote(i1 false)
  br label %rest
rest:
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(
      i32 1, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %texel
}

; A prologue leaves its results in the helpers too, for the derivatives of the part that follows.
; CHECK-LABEL: {{^}}prologue:
; CHECK-NEXT: s_mov_b{{32|64}} [[LIVE:s[][0-9:]+]], exec
; CHECK-NEXT: s_wqm_b{{32|64}} exec
; CHECK-DAG: v_{{(dual_)?}}add_f32
; CHECK-DAG: v_{{(dual_)?}}mov_b32
; CHECK: s_mov_b{{32|64}} exec{{(_lo)?}}, [[LIVE]]
; CHECK-NEXT: .size
define amdgpu_ps <2 x float> @prologue(float %x, float %y) "amdgpu-ps-wqm-outputs" {
  %sum = fadd float %x, %y
  %both = insertelement <2 x float> splat (float 1.0), float %sum, i32 1
  ret <2 x float> %both
}

; The lanes that a ballot sees differ on the two sides of a kill.
; CHECK-LABEL: {{^}}ballots:
; CHECK: v_readfirstlane_b32
; CHECK: s_cbranch_scc0
; CHECK: v_readfirstlane_b32
define amdgpu_ps i32 @ballots(i32 %x) {
  %before = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %stays = icmp ne i32 %x, %before
  call void @llvm.amdgcn.kill(i1 %stays)
  %after = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %difference = sub i32 %after, %before
  ret i32 %difference
}

; These two ask for helpers only because the sample does.
; CHECK-LABEL: {{^}}soft:
; CHECK: image_sample
; CHECK-NOT: s_and_b{{32|64}} exec
; CHECK: quad_perm:[1,0,3,2]
; CHECK: s_and_b{{32|64}} exec
define amdgpu_ps float @soft(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s) {
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(
      i32 1, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %swapped = call float @llvm.amdgcn.update.dpp(float poison, float %texel, i32 177, i32 15, i32 15, i1 true)
  %result = call float @llvm.amdgcn.softwqm(float %swapped)
  ret float %result
}

; CHECK-LABEL: {{^}}helpers_are_active:
; CHECK: image_sample
; CHECK-NOT: s_and_b{{32|64}} exec
; CHECK: s_or_saveexec
; CHECK: s_and_b{{32|64}} exec
define amdgpu_ps float @helpers_are_active(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s) {
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(
      i32 1, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %filled = call float @llvm.amdgcn.set.inactive(float %texel, float 0.0)
  %swapped = call float @llvm.amdgcn.update.dpp(float poison, float %filled, i32 177, i32 15, i32 15, i1 true)
  %result = call float @llvm.amdgcn.strict.wwm(float %swapped)
  ret float %result
}

; What asks for the helpers need not be used.
; CHECK-LABEL: {{^}}soft_beside_dead:
; CHECK: s_wqm_b{{32|64}} exec
; CHECK: quad_perm:[1,0,3,2]
define amdgpu_ps float @soft_beside_dead(float %s) {
  %dead = call float @llvm.amdgcn.wqm(float %s)
  %doubled = fadd float %s, %s
  %swapped = call float @llvm.amdgcn.update.dpp(float poison, float %doubled, i32 177, i32 15, i32 15, i1 true)
  %result = call float @llvm.amdgcn.softwqm(float %swapped)
  ret float %result
}
