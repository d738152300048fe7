; A matrix instruction's result, an accumulator that lives on and the tuple that a factor is part of do not all fit.
; RUN: swell-check -mcpu=gfx942 -max-vgprs=80 -verify-machineinstrs %s
; RUN: swell-check -mcpu=gfx908 -verify-machineinstrs %s
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @wide_accumulator(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <32 x i32>, ptr addrspace(1) %in, i32 %id
  %to = getelementptr <32 x i32>, ptr addrspace(1) %out, i32 %id
  %start = load <32 x i32>, ptr addrspace(1) %from
  %first = call <32 x i32> @llvm.amdgcn.mfma.i32.32x32x4i8(i32 %id, i32 %id, <32 x i32> %start, i32 0, i32 0, i32 0)
  %factor = extractelement <32 x i32> %first, i32 15
  %next = call <32 x i32> @llvm.amdgcn.mfma.i32.32x32x4i8(i32 %factor, i32 %id, <32 x i32> %start, i32 0, i32 0, i32 0)
  %sum = add <32 x i32> %first, %next
  %all = add <32 x i32> %sum, %start
  store <32 x i32> %all, ptr addrspace(1) %to
  %isLow = icmp ult i32 %id, 64
  br i1 %isLow, label %low, label %done

low:
  ; This one ignores EXEC where lanes may be inactive, so 32 registers are set aside for it.
  %last = call <32 x i32> @llvm.amdgcn.mfma.i32.32x32x4i8(i32 %id, i32 %id, <32 x i32> %all, i32 0, i32 0, i32 0)
  br label %done

done:
  %result = phi <32 x i32> [%first, %entry], [%last, %low]
  store <32 x i32> %result, ptr addrspace(1) %from
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,1024" }
