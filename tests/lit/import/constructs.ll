; Constructs that the importer turns into simpler ones.

; RUN: swell-check -mcpu=gfx1100 -verify-machineinstrs %s | FileCheck %s --implicit-check-not=undecided
; RUN: swell-check -mcpu=gfx900 -O0 %s | FileCheck %s --implicit-check-not=undecided
; CHECK: agree

target triple = "amdgcn-amd-amdhsa"

%record = type { i8, [2 x { i16, i64 }], {}, <3 x i32> }

@numbers = addrspace(4) constant [4 x i32] [i32 3, i32 5, i32 7, i32 11]
@mixed = addrspace(4) constant { i8, <8 x i1>, i24, ptr addrspace(4) } {
  i8 -2, <8 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 1>, i24 -70000,
  ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @numbers, i64 2) }

define i32 @initialisers(i32 %index) {
  %at = and i32 %index, 1
  %p = getelementptr i8, ptr addrspace(4) @mixed, i32 %at
  %byte = load i8, ptr addrspace(4) %p
  %odd = load i24, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @mixed, i64 4)
  %pointer = load ptr addrspace(4), ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @mixed, i64 8)
  %number = load i32, ptr addrspace(4) %pointer
  %a = zext i8 %byte to i32
  %b = sext i24 %odd to i32
  %sum = add i32 %a, %b
  %r = mul i32 %sum, %number
  ret i32 %r
}

define i64 @aggregates(ptr addrspace(1) %p, i64 %x, i1 %keep) {
entry:
  %loaded = load %record, ptr addrspace(1) %p
  %changed = insertvalue %record %loaded, i64 %x, 1, 1, 1
  br i1 %keep, label %join, label %other
other:
  %inner = extractvalue %record %changed, 1, 1
  %moved = insertvalue %record zeroinitializer, { i16, i64 } %inner, 1, 0
  br label %join
join:
  %merged = phi %record [ %changed, %entry ], [ %moved, %other ]
  %odd = trunc i64 %x to i1
  %chosen = select i1 %odd, %record %merged, %record %loaded
  %r = extractvalue %record %chosen, 1, 0, 1
  ret i64 %r
}

define i16 @vector_of_addresses(ptr addrspace(1) %base, <2 x i8> %indices, i1 %second) {
  %pointers = getelementptr %record, ptr addrspace(1) %base, <2 x i8> %indices, i32 1, i64 1, i32 0
  %p = extractelement <2 x ptr addrspace(1)> %pointers, i1 %second
  %r = load i16, ptr addrspace(1) %p
  ret i16 %r
}

define i32 @reductions(<5 x i32> %v, <3 x i8> %bytes) {
  %sum = call i32 @llvm.vector.reduce.add(<5 x i32> %v)
  %least = call i8 @llvm.vector.reduce.smin(<3 x i8> %bytes)
  %wide = zext i8 %least to i32
  %r = xor i32 %sum, %wide
  ret i32 %r
}

define i8 @three_way(i64 %a, i64 %b) {
  %signed = call i8 @llvm.scmp.i8.i64(i64 %a, i64 %b)
  %unsigned = call i8 @llvm.ucmp.i8.i64(i64 %a, i64 %b)
  %scaled = shl i8 %unsigned, 2
  %r = add i8 %signed, %scaled
  ret i8 %r
}

define i32 @repeated_edges(i32 %x) {
entry:
  %low = and i32 %x, 3
  switch i32 %low, label %other [ i32 0, label %join
                                  i32 2, label %join ]
other:
  %odd = trunc i32 %x to i1
  br i1 %odd, label %join, label %join
unreached:
  br label %join
join:
  %r = phi i32 [ 5, %entry ], [ 5, %entry ], [ %x, %other ], [ %x, %other ], [ 9, %unreached ]
  ret i32 %r
}
