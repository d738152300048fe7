; A feature that is turned off stays out of the code, whether a flag or an attribute says so.
; RUN: swellc -mcpu=gfx942 %s -o - 2> %t.err | FileCheck %s --check-prefixes=CHECK,ON
; RUN: swellc -mcpu=gfx942 -mattr=-packed-fp32-ops,-enable-ds128,-sdwa %s -o - | FileCheck %s --check-prefixes=CHECK,OFF
; RUN: swellc -mcpu=gfx950 %s -o - | FileCheck %s --check-prefixes=CHECK,ON
; RUN: swell-check -mcpu=gfx942 -mattr=-packed-fp32-ops,-enable-ds128,-sdwa %s

; An unknown feature gets one warning, and none that llc knows gets any.
; RUN: FileCheck %s --check-prefix=WARNING < %t.err
; RUN: swellc -mcpu=gfx942 -mattr=-pakced-fp32-ops %s -o %t.s 2>&1 | FileCheck %s --check-prefix=MISSPELT
; RUN: llc -mtriple=amdgcn -mattr=help < /dev/null 2>&1 | sed -n '/Available features/,$s/^  \([^ ]*\) .*/+\1/p' > %t.all
; RUN: paste -sd, %t.all | xargs -I{} swellc -mcpu=gfx1201 -mattr={} /dev/null -o %t.s 2>&1 | count 0
; WARNING: swellc: warning: {{.*}}'+no-such-thing' is not a recognized feature for this target (ignoring feature)
; WARNING-NOT: warning
; MISSPELT: '-pakced-fp32-ops' is not a recognized feature

; RUN: not swellc -mcpu=gfx942 -mattr=-gfx9-insts %s -o - 2>&1 | FileCheck %s --check-prefix=ESSENTIAL
; RUN: not swellc -mcpu=gfx942 -mattr=-dot7-insts %s -o - 2>&1 | FileCheck %s --check-prefix=NEEDED
; ESSENTIAL: cannot compile for gfx942 without the feature 'gfx9-insts'
; NEEDED: in function 'dot': llvm.amdgcn.udot4 is not supported

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: {{^}}by_flag:
; ON: v_pk_mul_f32
; OFF-COUNT-2: v_mul_f32
define <2 x float> @by_flag(<2 x float> %a, <2 x float> %b) "target-features"="+no-such-thing" {
  %r = fmul <2 x float> %a, %b
  ret <2 x float> %r
}

; CHECK-LABEL: {{^}}by_attribute:
; CHECK-COUNT-2: v_mul_f32
define <2 x float> @by_attribute(<2 x float> %a, <2 x float> %b) #0 {
  %r = fmul <2 x float> %a, %b
  ret <2 x float> %r
}

; CHECK-LABEL: {{^}}wide_lds_load:
; ON: ds_read_b128
; OFF: ds_read2_b64
define <4 x i32> @wide_lds_load(ptr addrspace(3) %p) {
  %r = load <4 x i32>, ptr addrspace(3) %p, align 16
  ret <4 x i32> %r
}

; CHECK-LABEL: {{^}}top_byte:
; ON: v_add_u32_sdwa
; OFF: v_lshrrev_b32
define i32 @top_byte(i32 %a, i32 %b) {
  %byte = lshr i32 %a, 24
  %r = add i32 %byte, %b
  ret i32 %r
}

define i32 @dot(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.udot4(i32 %a, i32 %b, i32 %c, i1 false)
  ret i32 %r
}

attributes #0 = { "target-cpu"="gfx942" "target-features"="-packed-fp32-ops,+no-such-thing" }
