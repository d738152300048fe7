; DEFINE: %{compile} = swellc -mtriple=amdgcn--amdpal -verify-machineinstrs %s -o -
; RUN: %{compile} -mcpu=gfx900 | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: %{compile} -mcpu=gfx1030 | FileCheck %s --check-prefixes=CHECK,GFX10
; RUN: %{compile} -mcpu=gfx1201 | FileCheck %s --check-prefixes=CHECK,GFX12

; Only the channels that are used are fetched, and the coordinates stay where they are if the encoding allows.
; CHECK-LABEL: {{^}}narrowed:
; GFX9: image_sample_lz v[0:1], v[{{[0-9:]+}}], s[0:7], s[8:11] dmask:0xa da
; GFX10: image_sample_lz v[0:1], [v2, v0, v1], s[0:7], s[8:11] dmask:0xa dim:SQ_RSRC_IMG_2D_ARRAY
; GFX12: image_sample_lz v[0:1], [v2, v0, v1], s[0:7], s[8:11] dmask:0xa dim:SQ_RSRC_IMG_2D_ARRAY
; GFX12-NEXT: s_wait_samplecnt 0x0
define amdgpu_cs float @narrowed(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %t, float %slice, float %s) {
  %texel = call <3 x float> @llvm.amdgcn.image.sample.lz.2darray.v3f32.f32(
      i32 11, float %s, float %t, float %slice, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %y = extractelement <3 x float> %texel, i32 1
  %w = extractelement <3 x float> %texel, i32 2
  %sum = fadd float %y, %w
  ret float %sum
}

; A fetch that fails writes only its status, so the registers start as zeros.
; CHECK-LABEL: {{^}}status:
; CHECK: mov_b32{{.*}}, 0
; CHECK: image_load v[{{[0-9:]+}}], v{{[0-9]+}}, s[0:7] dmask:0x1 {{.*}}tfe
define amdgpu_cs float @status(<8 x i32> inreg %image, i32 %x) {
  %both = call { <4 x float>, i32 } @llvm.amdgcn.image.load.1d.sl_v4f32i32s.i32(
      i32 15, i32 %x, <8 x i32> %image, i32 1, i32 0)
  %status = extractvalue { <4 x float>, i32 } %both, 1
  %bits = bitcast i32 %status to float
  ret float %bits
}

; CHECK-LABEL: {{^}}halves:
; GFX9: image_sample_d v0, v[{{[0-9:]+}}], s[0:7], s[8:11] dmask:0x3 a16 d16
; GFX10: image_sample_d_g16 v0, {{.*}} dmask:0x3 dim:SQ_RSRC_IMG_1D a16 d16
define amdgpu_cs <2 x half> @halves(<8 x i32> inreg %image, <4 x i32> inreg %sampler, half %dx, half %dy, half %s) {
  %texel = call <2 x half> @llvm.amdgcn.image.sample.d.1d.v2f16.f16.f16(
      i32 3, half %dx, half %dy, half %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <2 x half> %texel
}

; CHECK-LABEL: {{^}}atomics:
; CHECK: image_atomic_add{{(_uint)?}} v0, v2, s[0:7] dmask:0x1{{( dim:SQ_RSRC_IMG_1D)?( unorm)?$}}
; CHECK: image_atomic_cmpswap v[0:1], v2, s[0:7] dmask:0x3 {{.*(glc|TH_ATOMIC_RETURN)}}
define amdgpu_cs float @atomics(<8 x i32> inreg %image, i32 %new, i32 %expected, i32 %x) {
  call i32 @llvm.amdgcn.image.atomic.add.1d.i32.i32(i32 %new, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %old = call i32 @llvm.amdgcn.image.atomic.cmpswap.1d.i32.i32(
      i32 %new, i32 %expected, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %bits = bitcast i32 %old to float
  ret float %bits
}

; CHECK-LABEL: {{^}}divergent:
; CHECK: [[LOOP:.LBB[0-9_]+]]:
; CHECK-COUNT-8: v_readfirstlane_b32
; CHECK: image_store
; CHECK: s_cbranch_execnz [[LOOP]]
define amdgpu_cs void @divergent(<8 x i32> %image, float %value, i32 %x) {
  call void @llvm.amdgcn.image.store.1d.f32.i32(float %value, i32 1, i32 %x, <8 x i32> %image, i32 0, i32 0)
  ret void
}
