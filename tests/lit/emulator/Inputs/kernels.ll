@table = protected addrspace(1) global [2 x i32] [i32 5, i32 7]
@pointer = protected addrspace(1) global ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i32 1)

define amdgpu_kernel void @scale(ptr addrspace(1) %data, float %factor) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr float, ptr addrspace(1) %data, i32 %lane
  %old = load float, ptr addrspace(1) %place
  %new = fmul float %old, %factor
  store float %new, ptr addrspace(1) %place
  ret void
}

; Follows a relocated pointer, and adds to what it points to.
define amdgpu_kernel void @bump(ptr addrspace(1) %out) {
  %place = load ptr addrspace(1), ptr addrspace(1) @pointer
  %old = atomicrmw add ptr addrspace(1) %place, i32 1 monotonic
  store i32 %old, ptr addrspace(1) %out
  ret void
}

define internal i32 @factorial(i32 %n) noinline {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul i32 %rest, %n
  br label %end
end:
  %result = phi i32 [ 1, %entry ], [ %product, %more ]
  ret i32 %result
}

; Each work-item of a ragged grid writes the factorial of its global id, by way of LDS.
define amdgpu_kernel void @factorials(ptr addrspace(1) inreg %out, ptr addrspace(3) inreg %shared) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size.place = getelementptr i8, ptr addrspace(4) %hidden, i32 12
  %size = load i16, ptr addrspace(4) %size.place
  %wide = zext i16 %size to i32
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, %wide
  %id = add i32 %first, %lane
  %value = call i32 @factorial(i32 %id)
  %slot = getelementptr i32, ptr addrspace(3) %shared, i32 %lane
  store volatile i32 %value, ptr addrspace(3) %slot
  %again = load volatile i32, ptr addrspace(3) %slot
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %again, ptr addrspace(1) %place
  ret void
}

define amdgpu_kernel void @uninitialised(ptr addrspace(1) %out) {
  %slot = alloca i32, addrspace(5)
  %value = load volatile i32, ptr addrspace(5) %slot
  store i32 %value, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @whole() "uniform-work-group-size"="true" {
  ret void
}
