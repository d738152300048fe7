target triple = "amdgcn-amd-amdhsa"

@isa_version = external addrspace(4) constant i32

define linkonce_odr hidden i32 @dot(i32 %a, i32 %b) "denormal-fp-math"="dynamic" {
  %version = load i32, ptr addrspace(4) @isa_version
  %is_new = icmp sge i32 %version, 11000
  br i1 %is_new, label %new, label %old
new:
  %fast = call i32 @new_dot(i32 %a, i32 %b)
  ret i32 %fast
old:
  %slow = mul i32 %a, %b
  ret i32 %slow
}

define internal i32 @new_dot(i32 %a, i32 %b) "target-features"="+dot8-insts" {
  %sum = call i32 @llvm.amdgcn.sudot4(i1 true, i32 %a, i1 false, i32 %b, i32 0, i1 false)
  ret i32 %sum
}

define void @never_wanted(ptr %target) {
  indirectbr ptr %target, [label %end]
end:
  ret void
}
