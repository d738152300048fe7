; RUN: llvm-as %S/Inputs/library.ll -o %t.library.bc
; RUN: echo '@isa_version = linkonce_odr addrspace(4) constant i32 9000' > %t.old.ll
; RUN: echo '@isa_version = linkonce_odr addrspace(4) constant i32 11000' > %t.new.ll

; The branch for another processor goes, whatever the order of the libraries. The first definition counts.
; RUN: swellc -mcpu=gfx900 --optimize --link %t.old.ll --link %t.new.ll --link %t.library.bc %s -o - \
; RUN:   | FileCheck %s --check-prefixes=CHECK,OLD --implicit-check-not=isa_version --implicit-check-not=s_swappc
; RUN: swellc -mcpu=gfx1100 --optimize --link %t.library.bc --link %t.new.ll %s -o - \
; RUN:   | FileCheck %s --check-prefixes=CHECK,NEW --implicit-check-not=isa_version --implicit-check-not=s_swappc
; RUN: swell-check -mcpu=gfx900 --optimize --link %t.library.bc --link %t.old.ll %s

; A library takes the program's wave size.
; CHECK-LABEL: {{^}}user:
; OLD: v_mul_lo_u32
; NEW: v_dot4_i32_iu8
define i32 @user(i32 %a, i32 %b) "target-features"="+wavefrontsize64" {
  %product = call i32 @dot(i32 %a, i32 %b)
  ret i32 %product
}

declare i32 @dot(i32, i32)

; What no library defines keeps its name, though the module has its own use for that.
; RUN: echo '@isa_version = internal addrspace(1) global i32 0' > %t.clash.ll && cat %s >> %t.clash.ll
; RUN: swellc -mcpu=gfx1100 --link %t.library.bc %t.clash.ll -o - | FileCheck %s --check-prefix=CLASH
; CLASH: isa_version@gotpcrel

; RUN: not swellc -mcpu=gfx900 --link %t.missing %s 2>&1 | FileCheck %s --check-prefix=MISSING
; MISSING: error: {{.*}}.missing
; RUN: head -c 200 %t.library.bc > %t.cut.bc
; RUN: not swellc -mcpu=gfx900 --link %t.cut.bc %s -o - 2>&1 | FileCheck %s --check-prefix=CUT
; CUT: in library '{{.*}}.cut.bc': the bitcode is cut short
; RUN: echo 'target triple = "x86_64-linux-gnu"' > %t.host.ll
; RUN: not swellc -mcpu=gfx900 --link %t.host.ll %s -o - 2>&1 | FileCheck %s --check-prefix=HOST
; HOST: in library '{{.*}}.host.ll': its target triple is 'x86_64-linux-gnu'

; What nothing reaches is not translated.
; RUN: sed 's/define void @never/define internal void @never/' %S/Inputs/library.ll | swellc -mcpu=gfx900 --optimize -o %t.s
