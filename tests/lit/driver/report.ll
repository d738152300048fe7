; RUN: swellc -mcpu=gfx900 --report %s -o %t.s | FileCheck %s
; RUN: swellc -mcpu=gfx900 --report=json %s -o %t.s | FileCheck %s --check-prefix=JSON
; RUN: FileCheck %s --check-prefix=ASSEMBLY < %t.s

@lds = internal addrspace(3) global [8192 x i32] poison

; CHECK-LABEL: registers_bound
; CHECK: registers 70 vector
; CHECK: occupancy 3 of 10 waves a SIMD, limited by vgprs; 6 fewer would raise it
; JSON: "name": "registers_bound"
; JSON: "limited_by": "vgprs",
; JSON-NEXT: "registers_to_save": 6,
; ASSEMBLY: ; NumVgprs: 70
; ASSEMBLY: ; FloatMode: 240
; ASSEMBLY: ; VGPRBlocks: 17
; ASSEMBLY: ; NumVGPRsForWavesPerEU: 70
; ASSEMBLY: ; Occupancy: 3
; ASSEMBLY: ; COMPUTE_PGM_RSRC2:TGID_X_EN: 1
define amdgpu_kernel void @registers_bound() "amdgpu-flat-work-group-size"="1,256" {
  call void asm sideeffect "", "~{v69}"()
  ret void
}

; CHECK-LABEL: lds_bound
; CHECK: LDS 32768 bytes
; CHECK: occupancy 2 of 10 waves a SIMD, limited by lds{{$}}
define amdgpu_kernel void @lds_bound() "amdgpu-flat-work-group-size"="1,256" {
  store volatile i32 0, ptr addrspace(3) @lds
  ret void
}
