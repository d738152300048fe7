; Lanes of one quad that sample different images still take their derivatives from each other.
; DEFINE: %{check} = swell-check -mtriple=amdgcn--amdpal -verify-machineinstrs --effort=0.3 %s
; RUN: %{check} -mcpu=gfx900 -O0
; RUN: %{check} -mcpu=gfx1100

define amdgpu_ps <4 x float> @two_images(<8 x i32> inreg %first, <8 x i32> inreg %second, <4 x i32> inreg %sampler) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %isOdd = trunc i32 %lane to i1
  %image = select i1 %isOdd, <8 x i32> %first, <8 x i32> %second
  %number = uitofp i32 %lane to float
  %s = fmul float %number, 0.0625
  %texel = call <4 x float> @llvm.amdgcn.image.sample.b.2d(
      i32 15, float 0.5, float %s, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}
