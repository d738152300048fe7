; A variable that only kernels use may have another address in each.
; RUN: swell-check -mcpu=gfx1100 %s

@small = internal addrspace(3) global [1024 x i32] poison, align 4
@aligned = internal addrspace(3) global [1024 x i32] poison, align 64

define amdgpu_kernel void @alone(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(3) @small, i32 %id
  store volatile i32 %id, ptr addrspace(3) %place
  %value = load volatile i32, ptr addrspace(3) %place
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @together(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(3) @small, i32 %id
  %other = getelementptr i32, ptr addrspace(3) @aligned, i32 %id
  store volatile i32 %id, ptr addrspace(3) %place
  store volatile i32 -1, ptr addrspace(3) %other
  %value = load volatile i32, ptr addrspace(3) %place
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}
