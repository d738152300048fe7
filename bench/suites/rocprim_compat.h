// Debian's rocPRIM 5.3 knows RDNA only up to gfx1031, and takes later processors for GCN.
#pragma once

#if defined(__GFX11__) || defined(__GFX12__)
#define __gfx1031__ 1
#endif

// It also uses std::cout without its header.
#include <iostream>

// HIP 5.2's half-precision header expects these of the compiler.
#define __llvm_amdgcn_rcp_f16(x) (_Float16(1) / (x))
#define __llvm_amdgcn_rcp_2f16(x) __half2(_Float16(1) / static_cast<__half2_raw>(x).data)
