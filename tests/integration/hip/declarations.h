// HIP's headers, up to 6.2 at least, use a macro that clang 22 lacks, and functions of the device libraries that clang
// 23 no longer declares.
#pragma once

#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif

#if __clang_major__ >= 23
#undef __CLANG_HIP_LIBDEVICE_DECLARES_H__
#include "/usr/lib/llvm-22/lib/clang/22/include/__clang_hip_libdevice_declares.h"
#endif
