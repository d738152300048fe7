; What the IR leaves open is never a difference, and what it fixes is. The code is compiled from a changed module.
;
; RUN: sed -E 's/^ .*; in the code: //' %s | swellc -mcpu=gfx1100 -filetype=hsaco -o %t
; RUN: not swell-check %s --code-object=%t --effort=0.1 | FileCheck %s

; CHECK-LABEL: poison: undecided: it stores nothing that the IR fixes
define amdgpu_kernel void @poison(ptr addrspace(1) %out, i32 %x) {
  %odd = or i32 %x, 1
  %y = lshr exact i32 %odd, 1 ; in the code: %y = add i32 %x, 9
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: no_poison: differ
define amdgpu_kernel void @no_poison(ptr addrspace(1) %out, i32 %x) {
  %odd = or i32 %x, 1
  %y = lshr i32 %odd, 1 ; in the code: %y = add i32 %x, 9
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: overflow: agree
define amdgpu_kernel void @overflow(ptr addrspace(1) %out, i8 %x) {
  %y = add nsw i8 %x, 100 ; in the code: %y = call i8 @llvm.sadd.sat(i8 %x, i8 100)
  store i8 %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: wraps: differ
define amdgpu_kernel void @wraps(ptr addrspace(1) %out, i8 %x) {
  %y = add i8 %x, 100 ; in the code: %y = call i8 @llvm.sadd.sat(i8 %x, i8 100)
  store i8 %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: divides_by_zero: undecided: a division is by zero
define amdgpu_kernel void @divides_by_zero(ptr addrspace(1) %out, i32 %x) {
  %zero = sub i32 %x, %x
  %y = udiv i32 1, %zero
  store i32 1, ptr addrspace(1) %out ; in the code: store i32 2, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: out_of_bounds: undecided: an access leaves its variable
define amdgpu_kernel void @out_of_bounds(ptr addrspace(1) %out) {
  %slot = alloca i32, addrspace(5)
  store i64 0, ptr addrspace(5) %slot, align 4
  store i32 1, ptr addrspace(1) %out ; in the code: store i32 2, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: races: undecided: work-items race
define amdgpu_kernel void @races(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="64,64" {
  %x = load i32, ptr addrspace(1) %out
  %y = add i32 %x, 1 ; in the code: %y = add i32 %x, 2
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: takes_turns: differ
define amdgpu_kernel void @takes_turns(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="64,64" {
  atomicrmw add ptr addrspace(1) %out, i32 1 monotonic ; in the code: atomicrmw add ptr addrspace(1) %out, i32 2 monotonic
  ret void
}

; CHECK-LABEL: may_fuse: agree
define amdgpu_kernel void @may_fuse(ptr addrspace(1) %out, float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %y = fadd contract float %product, %c ; in the code: %y = call float @llvm.fma(float %a, float %b, float %c)
  store float %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: may_not_fuse: differ
define amdgpu_kernel void @may_not_fuse(ptr addrspace(1) %out, float %a, float %b) {
  %product = fmul float %a, %b
  %c = fneg float %product
  %y = fadd float %product, %c ; in the code: %y = call float @llvm.fma(float %a, float %b, float %c)
  store float %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: may_err: agree
define amdgpu_kernel void @may_err(ptr addrspace(1) %out, i16 %x) {
  %a = sitofp i16 %x to float
  %y = fdiv float %a, 7.0, !fpmath !{float 2.5} ; in the code: %y = fmul float %a, 0x3FC24924A0000000
  store float %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: may_not_err: differ
define amdgpu_kernel void @may_not_err(ptr addrspace(1) %out, i16 %x) {
  %a = sitofp i16 %x to float
  %y = fdiv float %a, 7.0 ; in the code: %y = fmul float %a, 0x3FC24924A0000000
  store float %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: may_flush: agree
define amdgpu_kernel void @may_flush(ptr addrspace(1) %out) "denormal-fp-math-f32"="preserve-sign" {
  %y = fmul float 0x3810000000000000, 0.5 ; in the code: %y = fadd float 0.0, 0.0
  store float %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: may_not_flush: differ
define amdgpu_kernel void @may_not_flush(ptr addrspace(1) %out) {
  %y = fmul float 0x3810000000000000, 0.5 ; in the code: %y = fadd float 0.0, 0.0
  store float %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: fenced: differ
define amdgpu_kernel void @fenced(ptr addrspace(1) %out, double %a, double %b) {
  %product = fmul contract double %a, %b
  %rounded = call double @llvm.arithmetic.fence(double %product)
  %c = fneg double %rounded
  %y = fadd contract double %rounded, %c ; in the code: %y = call double @llvm.fma(double %a, double %b, double %c)
  store double %y, ptr addrspace(1) %out
  ret void
}

; The load may be poison, so the frozen value may be anything, and the mask matters.
; CHECK-LABEL: frozen: differ
define amdgpu_kernel void @frozen(ptr addrspace(1) %out) {
  %x = load i32, ptr addrspace(1) %out, !range !{i32 0, i32 256} ; in the code: %x = load i32, ptr addrspace(1) %out
  %frozen = freeze i32 %x
  %y = and i32 %frozen, 255 ; in the code: %y = add i32 %frozen, 0
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: keeps_bf16_denormals: differ
define amdgpu_kernel void @keeps_bf16_denormals(ptr addrspace(1) %out) "denormal-fp-math-f32"="preserve-sign" {
  %y = fmul bfloat 0xR0080, 0xR3F00 ; in the code: %y = fadd bfloat 0.0, 0.0
  store bfloat %y, ptr addrspace(1) %out
  ret void
}
