target triple = "amdgcn-amd-amdhsa"

@plain = addrspace(1) global i32 5
@pointer = protected addrspace(1) global ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @plain, i64 4)
@zeros = hidden addrspace(1) global [40 x i32] zeroinitializer, align 64
@named = internal addrspace(4) constant i32 9
@constant = private addrspace(4) constant [3 x i32] [i32 1, i32 2, i32 0]
@addresses = weak addrspace(4) constant { i8, ptr addrspace(1), ptr } { i8 1, ptr addrspace(1) @zeros, ptr @callee }
@placed = addrspace(1) global i16 7, section "my.data"
@outside = external addrspace(1) global i32
@"a \22quoted\22 näme" = protected addrspace(1) global i32 1
@other = alias i32, ptr addrspace(1) @plain
@lds = internal addrspace(3) global [9 x i32] poison

define internal i32 @callee(i32 %x) #1 {
  %place = getelementptr i32, ptr addrspace(4) @constant, i32 %x
  %value = load i32, ptr addrspace(4) %place
  ret i32 %value
}

define amdgpu_kernel void @first(ptr addrspace(1) noalias readonly %in, ptr addrspace(3) align 8 %local, <3 x i8> %odd,
                                 ptr addrspace(4) %image, { i16, double } %true) #0
    !kernel_arg_access_qual !0 !kernel_arg_type !1 !kernel_arg_base_type !1 !kernel_arg_type_qual !2
    !reqd_work_group_size !3 !vec_type_hint !4 {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count = load i32, ptr addrspace(4) %hidden
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %place = getelementptr i32, ptr addrspace(3) @lds, i32 %y
  store volatile i32 %count, ptr addrspace(3) %place
  ret void
}

define weak amdgpu_kernel void @"second kernel"(i32 inreg %n) #1 {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %value = call i32 @callee(i32 %i)
  store volatile i32 %value, ptr addrspace(1) @outside
  store volatile i32 %value, ptr addrspace(1) @plain
  store volatile i32 %value, ptr addrspace(1) @zeros
  store volatile i32 %value, ptr addrspace(1) @"a \22quoted\22 näme"
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The attributes are true, so that llc asks for the same inputs as swell finds.
attributes #0 = { "amdgpu-flat-work-group-size"="64,64" "uniform-work-group-size"="true" "amdgpu-max-num-workgroups"="4,5,6"
  "denormal-fp-math-f32"="preserve-sign,preserve-sign" "amdgpu-no-hostcall-ptr" "amdgpu-no-dispatch-ptr"
  "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z"
  "amdgpu-no-workitem-id-z" "amdgpu-no-flat-scratch-init" "amdgpu-no-lds-kernel-id" "amdgpu-no-cluster-id-y"
  "amdgpu-no-cluster-id-z" }
attributes #1 = { norecurse "amdgpu-ieee"="false" "amdgpu-no-implicitarg-ptr" "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr"
  "amdgpu-no-dispatch-id" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y"
  "amdgpu-no-workitem-id-z" "amdgpu-no-flat-scratch-init" "amdgpu-no-lds-kernel-id" "amdgpu-no-cluster-id-y"
  "amdgpu-no-cluster-id-z" }

!opencl.ocl.version = !{!5}
!0 = !{!"none", !"none", !"none", !"read_only", !"none"}
!1 = !{!"int*", !"long*", !"char3", !"image2d_t", !"struct s"}
!2 = !{!"const restrict", !"volatile", !"", !"", !""}
!3 = !{i32 16, i32 4, i32 1}
!4 = !{<4 x i32> poison, i32 0}
!5 = !{i32 2, i32 0}
