; RUN: swellc -march=amdgcn -mcpu=gfx900 %s -o - | FileCheck %s
; RUN: swellc -march=amdgcn -mcpu=gfx900 -filetype=obj %s -o %t.o
; RUN: llvm-readelf -x .AMDGPU.config %t.o | FileCheck %s --check-prefix=CONFIG

; An unused input takes no register, integers return in SGPRs, and the code falls off its end.
; CHECK-LABEL: {{^}}pixel:
; CHECK-DAG: v_add_f32_e32 v0, s1, v0
; CHECK-DAG: s_mov_b32 s0, 7
; CHECK-NOT: s_endpgm
; CHECK: .size pixel
; SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR name only the second input.
; CONFIG: cc860200 02000000
; CONFIG: d0860200 02000000
define amdgpu_ps { i32, float } @pixel(i32 inreg %unused, float inreg %uniform, <2 x float> %skipped, float %x) {
  %sum = fadd float %uniform, %x
  %both = insertvalue { i32, float } { i32 7, float poison }, float %sum, 1
  ret { i32, float } %both
}

; CHECK-LABEL: {{^}}vertex:
; CHECK: s_endpgm
define amdgpu_vs void @vertex() {
  ret void
}

; Without an operating system, a kernel's arguments follow nine words of sizes.
; CHECK-LABEL: {{^}}kernel:
; CHECK: s_load_dwordx2 {{.*}}, 0x24
define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}
