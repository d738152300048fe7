LEVELS = 40
NESTING = 5

print("define internal i32 @f0(i32 %x) {\n  %y = mul i32 %x, %x\n  ret i32 %y\n}")
for level in range(1, LEVELS):
    print(f"define internal i32 @f{level}(i32 %x) {{")
    print(f"  %y = call i32 @f{level - 1}(i32 %x)\n  %z = call i32 @f{level - 1}(i32 %y)\n  ret i32 %z\n}}")
print(f"define i32 @calls(i32 %x) {{\n  %y = call i32 @f{LEVELS - 1}(i32 %x)\n  ret i32 %y\n}}")

print("define void @loops() {\nhead0:")
for depth in range(1, NESTING + 1):
    print(f"  br label %head{depth}\nhead{depth}:")
    print(f"  %i{depth} = phi i32 [0, %head{depth - 1}], [%next{depth}, %latch{depth}]")
print(f"  call void @llvm.amdgcn.s.sleep(i32 1)\n  br label %latch{NESTING}")
for depth in range(NESTING, 0, -1):
    print(f"latch{depth}:\n  %next{depth} = add i32 %i{depth}, 1\n  %more{depth} = icmp ult i32 %next{depth}, 16")
    print(f"  br i1 %more{depth}, label %head{depth}, label %latch{depth - 1}, !llvm.loop !0")
print('latch0:\n  ret void\n}\n!0 = distinct !{!0, !{!"llvm.loop.unroll.full"}}')
