; The search reaches stores that no guess would, and a saved launch holds all that it took.
;
; RUN: %none-differs swell-check -mcpu=gfx942 %s | FileCheck %s
; CHECK: guarded: agree: {{.*}} 4 of 4 blocks
; CHECK: configured: agree
; CHECK: hidden_arguments: agree
; CHECK: declines_them: undecided: an access leaves its variable
;
; RUN: sed 's/i32 77/i32 78/' %s | swellc -mcpu=gfx942 -filetype=hsaco -o %t
; RUN: not swell-check %s --code-object=%t --save=%t.json | FileCheck %s --check-prefix=WRONG
; RUN: not swell-check %s --code-object=%t --launch=%t.json | FileCheck %s --check-prefix=WRONG
; RUN: swell-run %t --launch=%t.json
; WRONG: guarded: differ
; WRONG: configured: differ

define amdgpu_kernel void @guarded(ptr addrspace(1) %in, ptr addrspace(1) %digests, ptr addrspace(1) %out) {
  %x = load i32, ptr addrspace(1) %in
  %scaled = mul i32 %x, 1664525
  %hash = xor i32 %scaled, 1013904223
  %digest = load <2 x i32>, ptr addrspace(1) %digests
  %low = extractelement <2 x i32> %digest, i32 0
  %first = icmp eq i32 %hash, %low
  br i1 %first, label %closer, label %end
closer:
  %square = mul i32 %hash, %hash
  %high = extractelement <2 x i32> %digest, i32 1
  %salted = add i32 %high, 123456789
  %second = icmp ne i32 %salted, %square
  br i1 %second, label %end, label %found
found:
  store i32 77, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

@settings = protected addrspace(4) externally_initialized constant { i32, ptr addrspace(1) } zeroinitializer

define amdgpu_kernel void @configured() {
  %out = load ptr addrspace(1), ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @settings, i64 8)
  store i32 77, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @hidden_arguments(ptr addrspace(1) %out) {
  %arguments = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %field = getelementptr i8, ptr addrspace(4) %arguments, i64 20
  %size = load i16, ptr addrspace(4) %field
  store i16 %size, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @declines_them(ptr addrspace(1) %out) "amdgpu-implicitarg-num-bytes"="0" {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %hidden
  store i32 %groups, ptr addrspace(1) %out
  ret void
}
