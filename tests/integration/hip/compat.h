// What Debian's HIP 5.2 expects of a compiler, and clang 22 and 23 no longer provide.
#pragma once

#define __llvm_amdgcn_rcp_f16(x) (_Float16(1) / (x))
#define __llvm_amdgcn_rcp_2f16(x) (_Float16(1) / (x))

#include "declarations.h"

#include <hip/hip_runtime.h>

extern "C" __device__ inline __attribute__((used)) void __atomic_work_item_fence(unsigned, unsigned, unsigned) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}
