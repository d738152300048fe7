; Our own line table, and the one that the assembler makes of our directives, both name the lines.
; RUN: swellc -mcpu=gfx1100 -filetype=hsaco %s -o %t.hsaco
; RUN: swellc -mcpu=gfx1100 -filetype=obj %s -o %t.o
; RUN: swellc -mcpu=gfx1100 %s -o - | llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj -o %t.mc.o
; RUN: llvm-dwarfdump --verify %t.hsaco %t.o %t.mc.o
; RUN: llvm-objdump -d -l %t.hsaco | FileCheck %s
; RUN: llvm-objdump -d -l %t.o | FileCheck %s
; RUN: llvm-objdump -d -l %t.mc.o | FileCheck %s
; CHECK: /src/a "b".cl:10
; CHECK: /src/a "b".cl:12
; CHECK: v_mul_f32
; CHECK: /include/store.h:3
; CHECK: global_store_b32

; Debug information changes no code.
; RUN: opt -strip-debug %s | swellc -mcpu=gfx1100 -filetype=obj -o %t.plain.o
; RUN: llvm-readelf -x .text %t.o > %t.with
; RUN: llvm-readelf -x .text %t.plain.o | diff - %t.with

; RUN: swellc -mcpu=gfx1100 --report %s -o %t.s | FileCheck %s --check-prefix=REPORT
; REPORT: pressure peaks at a "b".cl:1{{[12]}}

define amdgpu_kernel void @square(ptr addrspace(1) %data) !dbg !4 {
  %id = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !6
  %place = getelementptr float, ptr addrspace(1) %data, i32 %id, !dbg !6
  %x = load float, ptr addrspace(1) %place, !dbg !6
  %square = fmul float %x, %x, !dbg !7
  store float %square, ptr addrspace(1) %place, !dbg !8
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "a \22b\22.cl", directory: "/src")
!3 = !DIFile(filename: "/include/store.h", directory: "/src")
!4 = distinct !DISubprogram(name: "square", file: !2, line: 10, scopeLine: 10, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!5 = !DILexicalBlockFile(scope: !4, file: !3, discriminator: 0)
!6 = !DILocation(line: 11, column: 3, scope: !4)
!7 = !DILocation(line: 12, column: 5, scope: !4)
!8 = !DILocation(line: 3, column: 1, scope: !5)
