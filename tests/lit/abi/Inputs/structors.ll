@llvm.global_ctors = appending addrspace(1) global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @third, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @second, ptr null },
  { i32, ptr, ptr } { i32 30, ptr @first, ptr null }]
@llvm.global_dtors = appending addrspace(1) global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 200, ptr @second, ptr null },
  { i32, ptr, ptr } { i32 30, ptr @third, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @first, ptr null }]
@state = internal addrspace(1) global i32 0

define internal void @first() {
  store i32 5, ptr addrspace(1) @state
  ret void
}

define internal void @second() {
  %old = load i32, ptr addrspace(1) @state
  %new = mul i32 %old, 3
  store i32 %new, ptr addrspace(1) @state
  ret void
}

define internal void @third() {
  %state = load i32, ptr addrspace(1) @state
  %right = icmp eq i32 %state, 15
  br i1 %right, label %signal, label %exit
signal:
  call void @llvm.trap()
  unreachable
exit:
  ret void
}
