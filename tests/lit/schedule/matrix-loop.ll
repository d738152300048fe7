; A matrix loop keeps its unit busy across the barrier, copies nothing on its back edge, and is reported.
; RUN: swellc -mcpu=gfx942 %s -o - | FileCheck %s
; RUN: swellc -mcpu=gfx942 %s -o %t.s --report | FileCheck %s --check-prefix=REPORT
; RUN: swell-check -mcpu=gfx942 -verify-machineinstrs %s

target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [4096 x i8] poison, align 16

; The last multiply of a round runs at the top of the next, and once more after the loop.
; CHECK-LABEL: product:
; CHECK: .LBB
; CHECK-NOT: {{v_mov|v_accvgpr|s_barrier}}
; CHECK: v_mfma
; CHECK-NOT: {{v_mov|v_accvgpr}}
; CHECK: s_cbranch_scc
; CHECK: v_mfma

; REPORT: loop
; REPORT-SAME: modelled
; REPORT: matrix
define amdgpu_kernel void @product(ptr addrspace(1) %out, ptr addrspace(1) %in) "amdgpu-flat-work-group-size"="128,128" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [32 x i8], ptr addrspace(3) @tile, i32 %id
  %other.id = xor i32 %id, 5
  %other = getelementptr [32 x i8], ptr addrspace(3) @tile, i32 %other.id
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x i32> [ zeroinitializer, %entry ], [ %sum3, %loop ]
  %from = getelementptr [128 x <4 x i64>], ptr addrspace(1) %in, i32 %i, i32 %id
  %fresh = load <4 x i64>, ptr addrspace(1) %from
  store <4 x i64> %fresh, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %factors = load <4 x i64>, ptr addrspace(3) %other
  %a = extractelement <4 x i64> %factors, i32 0
  %b = extractelement <4 x i64> %factors, i32 1
  %c = extractelement <4 x i64> %factors, i32 2
  %d = extractelement <4 x i64> %factors, i32 3
  %sum1 = call <4 x i32> @llvm.amdgcn.mfma.i32.16x16x32.i8(i64 %a, i64 %b, <4 x i32> %sum, i32 0, i32 0, i32 0)
  %sum2 = call <4 x i32> @llvm.amdgcn.mfma.i32.16x16x32.i8(i64 %b, i64 %c, <4 x i32> %sum1, i32 0, i32 0, i32 0)
  %sum3 = call <4 x i32> @llvm.amdgcn.mfma.i32.16x16x32.i8(i64 %c, i64 %d, <4 x i32> %sum2, i32 0, i32 0, i32 0)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %exit
exit:
  %at = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %sum3, ptr addrspace(1) %at
  ret void
}
