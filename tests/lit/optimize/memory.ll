; RUN: swellc -mcpu=gfx1100 --optimize -verify-machineinstrs %s -o - | FileCheck %s --implicit-check-not=scratch_store
; RUN: swell-check -mcpu=gfx1100 --optimize --effort=1 %s

%mixed = type { i8, ptr, <2 x float>, [3 x i16] }
@primes = private addrspace(4) constant { [8 x i32], [56 x i32] } {
  [8 x i32] [i32 2, i32 3, i32 5, i32 7, i32 11, i32 13, i32 17, i32 19], [56 x i32] zeroinitializer }
@set_by_host = addrspace(4) externally_initialized constant i32 19
@shared = internal addrspace(3) global i32 poison

; A pointer keeps its address space through copies of a structure.
; CHECK-LABEL: {{^}}copied_structure:
; CHECK: global_store_b32
define amdgpu_kernel void @copied_structure(ptr addrspace(1) %out, i8 %fill) {
  %a = alloca %mixed, addrspace(5)
  %b = alloca %mixed, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %a to ptr
  call void @llvm.memset(ptr %flat, i8 %fill, i64 32, i1 false)
  %field = getelementptr %mixed, ptr %flat, i32 0, i32 1
  store ptr addrspace(1) %out, ptr %field
  call void @llvm.memcpy(ptr addrspace(5) %b, ptr %flat, i64 32, i1 false)
  %copy = getelementptr %mixed, ptr addrspace(5) %b, i32 0, i32 1
  %pointer = load ptr, ptr addrspace(5) %copy
  %odd = getelementptr i8, ptr addrspace(5) %b, i32 23
  %word = load i32, ptr addrspace(5) %odd, align 1
  store i32 %word, ptr %pointer
  ret void
}

; CHECK-LABEL: {{^}}reference_to_either:
; CHECK: v_min_i32
define i32 @reference_to_either(i32 %x, i32 %y) {
  %a = alloca i32, addrspace(5)
  %b = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %a
  store i32 %y, ptr addrspace(5) %b
  %less = icmp slt i32 %x, %y
  %either = select i1 %less, ptr addrspace(5) %a, ptr addrspace(5) %b
  %least = load i32, ptr addrspace(5) %either
  ret i32 %least
}

; CHECK-LABEL: {{^}}copied_table:
; CHECK: global_load_b32
define i32 @copied_table(i32 %x) {
  %copy = alloca [64 x i32], addrspace(5)
  call void @llvm.memcpy(ptr addrspace(5) %copy, ptr addrspace(4) align 4 @primes, i64 256, i1 false)
  %index = and i32 %x, 63
  %place = getelementptr i32, ptr addrspace(5) %copy, i32 %index
  %prime = load i32, ptr addrspace(5) %place
  ret i32 %prime
}

; CHECK-LABEL: {{^}}constant_variables:
; CHECK: set_by_host
; CHECK-NOT: primes
; CHECK: s_setpc
define i32 @constant_variables() {
  %known = load i32, ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @primes, i64 6)
  %unknown = load i32, ptr addrspace(4) @set_by_host
  %sum = add i32 %known, %unknown
  ret i32 %sum
}

; Only the load after the store that may overlap is repeated.
; CHECK-LABEL: {{^}}repeated_loads:
; CHECK-COUNT-2: global_load_b32
; CHECK-NOT: global_load_b32
; CHECK: s_setpc
define i32 @repeated_loads(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load i32, ptr addrspace(1) %p
  %next = getelementptr i32, ptr addrspace(1) %p, i64 1
  store i32 %a, ptr addrspace(1) %next
  %b = load i32, ptr addrspace(1) %p
  %c = load i32, ptr addrspace(1) %next
  store i32 5, ptr addrspace(1) %q
  %d = load i32, ptr addrspace(1) %p
  %product = mul i32 %b, %c
  %sum = add i32 %product, %d
  ret i32 %sum
}

; The first store is overwritten; the second may be read.
; CHECK-LABEL: {{^}}repeated_stores:
; CHECK-COUNT-2: global_store_b32
; CHECK-NOT: global_store_b32
; CHECK: s_setpc
define void @repeated_stores(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  store i32 1, ptr addrspace(1) %p
  store i32 2, ptr addrspace(1) %p
  %seen = load i32, ptr addrspace(1) %q
  %next = add i32 %seen, 1
  store i32 %next, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: {{^}}known_pointers:
; CHECK-NOT: src_shared_base
; CHECK: s_endpgm
define amdgpu_kernel void @known_pointers(ptr addrspace(1) %out) {
  %flat = addrspacecast ptr addrspace(3) @shared to ptr
  %is_shared = call i1 @llvm.amdgcn.is.shared(ptr %flat)
  %is_private = call i1 @llvm.amdgcn.is.private(ptr %flat)
  %is_null = icmp eq ptr %flat, null
  %back = addrspacecast ptr %flat to ptr addrspace(3)
  %same = icmp eq ptr addrspace(3) %back, @shared
  %a = insertelement <4 x i1> poison, i1 %is_shared, i32 0
  %b = insertelement <4 x i1> %a, i1 %is_private, i32 1
  %c = insertelement <4 x i1> %b, i1 %is_null, i32 2
  %d = insertelement <4 x i1> %c, i1 %same, i32 3
  %all = zext <4 x i1> %d to <4 x i32>
  store <4 x i32> %all, ptr addrspace(1) %out
  ret void
}

; As the device library has it.
define internal i32 @local_size() {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %whole_groups = load i32, ptr addrspace(4) %hidden
  %is_whole = icmp ult i32 %group, %whole_groups
  %offset = select i1 %is_whole, i64 12, i64 18
  %place = getelementptr inbounds i8, ptr addrspace(4) %hidden, i64 %offset
  %size = load i16, ptr addrspace(4) %place
  %wide = zext i16 %size to i32
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %sum = add i32 %wide, %y
  ret i32 %sum
}

; CHECK-LABEL: {{^}}required_size:
; CHECK: v{{[0-9]+}}, 48
; CHECK: .amdhsa_system_vgpr_workitem_id 0
define amdgpu_kernel void @required_size(ptr addrspace(1) %out) "uniform-work-group-size"="true" !reqd_work_group_size !{i32 48, i32 1, i32 1} {
  %size = call i32 @local_size()
  store i32 %size, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: {{^}}any_size:
; CHECK: s_cmp_lt_u32
define amdgpu_kernel void @any_size(ptr addrspace(1) %out) {
  %size = call i32 @local_size()
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %size, ptr addrspace(1) %place
  ret void
}

; A loop walks a flat pointer over a slot, as HIP's memcpy does. Unrolled, it leaves plain accesses.
; CHECK-LABEL: {{^}}walked_slot:
; CHECK-NOT: scratch_
; CHECK: s_setpc_b64
define i32 @walked_slot(i32 %x, i1 %isFirst) {
entry:
  %a = alloca [2 x i32], addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %a to ptr
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %loop]
  %at = phi ptr [%flat, %entry], [%further, %loop]
  %value = shl i32 %x, %round
  store i32 %value, ptr %at
  %further = getelementptr inbounds i32, ptr %at, i64 1
  %next = add i32 %round, 1
  %stays = icmp ult i32 %next, 2
  br i1 %stays, label %loop, label %end
end:
  %second = getelementptr inbounds i32, ptr %flat, i64 1
  %either = select i1 %isFirst, ptr %flat, ptr %second
  %result = load i32, ptr %either
  ret i32 %result
}
