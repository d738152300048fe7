; Much of what a listing has to spell: odd names, slots, symbols, calls, assembly, DPP, scopes and spills.

@tile = internal addrspace(3) global [64 x float] poison, align 16

declare float @callee(float, i16 signext)

define amdgpu_kernel void @"a \22name\22"(ptr addrspace(1) noalias %out, i32 %n) #0 {
entry:
  %array = alloca [16 x float], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr float, ptr addrspace(3) @tile, i32 %id
  %x = load volatile float, ptr addrspace(3) %place, !alias.scope !0
  %element = getelementptr float, ptr addrspace(5) %array, i32 %n
  store volatile float %x, ptr addrspace(5) %element, !noalias !0
  %y = call float @callee(float %x, i16 signext -3)
  %copy = call i32 asm sideeffect "v_mov_b32 $0, $1\0A; 100%", "=v,v"(i32 %id)
  switch i32 %n, label %end [i32 -1, label %divide
                             i32 7, label %share]
divide:
  %quotient = fdiv float %x, %y
  store float %quotient, ptr addrspace(1) %out
  br label %end
share:
  %shifted = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %copy, i32 273, i32 3, i32 15, i1 true)
  %old = atomicrmw umax ptr addrspace(1) %out, i32 %shifted syncscope("agent-one-as") acquire
  br label %end
end:
  ret void
}

define void @spills(ptr addrspace(1) %p) "amdgpu-num-vgpr"="24" {
  %first = load volatile <32 x i32>, ptr addrspace(1) %p
  %second = load volatile <32 x i32>, ptr addrspace(1) %p
  store volatile <32 x i32> %first, ptr addrspace(1) %p
  store volatile <32 x i32> %second, ptr addrspace(1) %p
  ret void
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
