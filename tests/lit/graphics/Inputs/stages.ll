; Each shader takes more registers for its arguments than its code needs, so that any compiler counts the same.

@shared = internal addrspace(3) global [300 x i32] poison

define amdgpu_ps float @pixel(<12 x i32> inreg %user, <2 x float> %unused, <2 x float> %center, <2 x float> %centroid,
                              <3 x float> %pull) #0 {
  store i32 1, ptr addrspace(3) @shared
  %x = extractelement <3 x float> %pull, i32 2
  ret float %x
}

define amdgpu_cs void @compute(<12 x i32> inreg %user, <6 x i32> %ids) #1 {
  store i32 1, ptr addrspace(3) @shared
  ret void
}

define amdgpu_vs void @vertex(<9 x i32> inreg %user, <5 x i32> %ids) {
  ret void
}

define amdgpu_gs void @geometry(<17 x i32> inreg %user, <9 x i32> %ids) "amdgpu-ieee"="true" {
  ret void
}

define amdgpu_hs void @hull(<12 x i32> inreg %user, <3 x i32> %ids) "denormal-fp-math-f32"="preserve-sign" {
  ret void
}

define amdgpu_es void @exporter(i32 inreg %user, i32 %id) "amdgpu-dx10-clamp"="false" {
  ret void
}

define amdgpu_ls void @local(i32 inreg %user, i32 %id) {
  ret void
}

attributes #0 = { "InitialPSInputAddr"="2" }
attributes #1 = { "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" }
