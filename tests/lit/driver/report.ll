; RUN: swellc -mcpu=gfx900 --report %s -o %t.s | FileCheck %s
; RUN: swellc -mcpu=gfx900 --report=json %s -o %t.s | FileCheck %s --check-prefix=JSON
; RUN: FileCheck %s --check-prefix=ASSEMBLY < %t.s
; RUN: swellc -mcpu=gfx900 --report --dynamic-lds=21000 %s -o %t.s | FileCheck %s --check-prefix=GIVEN
; RUN: swellc -mcpu=gfx900 --report --dynamic-lds=65537 %s -o %t.s | FileCheck %s --check-prefix=EXCESS

@dynamic = external addrspace(3) global [0 x i32]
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
; GIVEN-LABEL: lds_bound
; GIVEN: occupancy 2 of 10
define amdgpu_kernel void @lds_bound() "amdgpu-flat-work-group-size"="1,256" {
  store volatile i32 0, ptr addrspace(3) @lds
  ret void
}

; CHECK-LABEL: dynamic_variable
; CHECK: LDS 0 bytes a work-group, and dynamic LDS of unknown size
; CHECK: occupancy unknown without --dynamic-lds; at most 10 of 10
; JSON: "name": "dynamic_variable"
; JSON: "dynamic_lds_bytes": null,
; JSON: "occupancy": null,
; GIVEN-LABEL: dynamic_variable
; GIVEN: LDS 0 bytes a work-group, and 21000 dynamic
; GIVEN: occupancy 3 of 10 waves a SIMD, limited by lds
; EXCESS-LABEL: dynamic_variable
; EXCESS: occupancy 0 of 10 waves a SIMD, limited by lds
define amdgpu_kernel void @dynamic_variable() "amdgpu-flat-work-group-size"="1,256" {
  store volatile i32 0, ptr addrspace(3) @dynamic
  ret void
}

; CHECK-LABEL: dynamic_argument
; CHECK: occupancy unknown
; GIVEN-LABEL: dynamic_argument
; GIVEN: occupancy 1 of 10
define amdgpu_kernel void @dynamic_argument(ptr addrspace(3) %local) "amdgpu-flat-work-group-size"="1,256" {
  store volatile i32 0, ptr addrspace(3) @lds
  store volatile i32 0, ptr addrspace(3) %local
  ret void
}
