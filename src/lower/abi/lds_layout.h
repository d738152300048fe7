#pragma once

#include "ir/analysis/call_graph.h"

namespace swell::lower {

/// Replaces the address of every LDS and GDS variable with a number, and sets each entry point's `abi.ldsBytes`.
///
/// A variable that callable functions use has one address in all kernels, so no table is needed to find it. Only the
/// start of dynamic LDS differs from kernel to kernel: functions read it with `Intrinsic::lds_kernel_id`.
void layOutLds(ir::Module& module, const ir::CallGraph& calls);

/// What a kernel whose dynamic LDS starts at `address` hands to its callees.
uint32_t markDynamicBase(uint32_t address);

} // namespace swell::lower
