; These overwrite a part of their address, which is ready only when their result is.
; RUN: swellc -mtriple=amdgcn--amdpal -mcpu=gfx1201 -verify-machineinstrs %s -o %t.s
; RUN: FileCheck %s < %t.s
; RUN: llvm-mc -triple=amdgcn--amdpal -mcpu=gfx1201 -filetype=null %t.s
; RUN: not swellc -mtriple=amdgcn--amdpal -mcpu=gfx1030 %s -o - 2>&1 | FileCheck %s --check-prefix=OLD

; OLD: is not supported on gfx1030

; CHECK-LABEL: {{^}}stack:
; CHECK: v_mov_b32_e32 [[ADDRESS:v[0-9]+]], v0
; CHECK: ds_bvh_stack_push4_pop1_rtn_b32 v{{[0-9]+}}, [[ADDRESS]], v1, v[2:5] offset:16
; CHECK-NEXT: s_wait_dscnt 0
; CHECK-NEXT: v_sub_nc_u32_e32 v0, [[ADDRESS]], v0
define amdgpu_gfx i32 @stack(i32 %address, i32 %last, <4 x i32> %hits) {
  %pair = call {i32, i32} @llvm.amdgcn.ds.bvh.stack.push4.pop1.rtn(i32 %address, i32 %last, <4 x i32> %hits, i32 16)
  %moved = extractvalue {i32, i32} %pair, 1
  %growth = sub i32 %moved, %address
  ret i32 %growth
}

; CHECK-LABEL: {{^}}two_nodes:
; CHECK: ds_bvh_stack_push8_pop2_rtn_b64 v[{{[0-9]+:[0-9]+}}], v{{[0-9]+}}, v{{[0-9]+}}, v[2:9]
define amdgpu_gfx i64 @two_nodes(i32 %address, i32 %last, <8 x i32> %hits) {
  %pair = call {i64, i32} @llvm.amdgcn.ds.bvh.stack.push8.pop2.rtn(i32 %address, i32 %last, <8 x i32> %hits, i32 0)
  %nodes = extractvalue {i64, i32} %pair, 0
  ret i64 %nodes
}

; CHECK-LABEL: {{^}}dual:
; CHECK: image_bvh_dual_intersect_ray v[{{[0-9]+:[0-9]+}}], [v[0:1], v[2:3], v[4:6], v[7:9], v[10:11]], s[4:7]
; CHECK-NEXT: s_wait_bvhcnt 0
; CHECK-NEXT: v_mov_b32_e32 v0, v8
define amdgpu_gfx float @dual(i64 %tree, float %extent, i8 zeroext %mask, <3 x float> %origin, <3 x float> %direction,
                              <2 x i32> %nodes, <4 x i32> inreg %resource) {
  %all = call {<10 x i32>, <3 x float>, <3 x float>} @llvm.amdgcn.image.bvh.dual.intersect.ray(
      i64 %tree, float %extent, i8 %mask, <3 x float> %origin, <3 x float> %direction, <2 x i32> %nodes,
      <4 x i32> %resource)
  %turned = extractvalue {<10 x i32>, <3 x float>, <3 x float>} %all, 2
  %y = extractelement <3 x float> %turned, i32 1
  ret float %y
}

; CHECK-LABEL: {{^}}eight:
; CHECK: image_bvh8_intersect_ray v[{{[0-9]+:[0-9]+}}], [v[{{.*}}], v[{{.*}}], v[{{.*}}], v[{{.*}}], v{{[0-9]+}}], s[4:7]
define amdgpu_gfx <10 x i32> @eight(i64 %tree, float %extent, <3 x float> %origin, <3 x float> %direction, i32 %node,
                                    <4 x i32> inreg %resource) {
  %all = call {<10 x i32>, <3 x float>, <3 x float>} @llvm.amdgcn.image.bvh8.intersect.ray(
      i64 %tree, float %extent, i8 -1, <3 x float> %origin, <3 x float> %direction, i32 %node, <4 x i32> %resource)
  %hits = extractvalue {<10 x i32>, <3 x float>, <3 x float>} %all, 0
  ret <10 x i32> %hits
}
