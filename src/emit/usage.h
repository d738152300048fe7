#pragma once

#include "emit/emit.h"
#include "emit/report.h"

namespace swell::emit {

/// What a function needs together with all that it may call.
struct Usage {
  mir::Resources own;
  unsigned sgprs = 0; ///< without the special registers
  unsigned vgprs = 0;
  unsigned agprs = 0;
  bool usesVcc = false;
  bool callsExternalCode = false;
  bool usesFlatScratch = false;
  bool hasDynamicStack = false; ///< the stack may grow beyond `stackBytes`
  uint64_t stackBytes = 0;
  uint64_t codeBytes = 0; ///< its own

  bool usesScratch() const { return stackBytes || hasDynamicStack; }
  unsigned totalSgprs(const target::Subtarget& subtarget) const;
  unsigned totalVgprs(const target::Subtarget& subtarget) const;
};

/// The last module pass: the usage of each of the module's functions.
std::vector<Usage> sumUsage(const ir::Module& module, const ir::CallGraph& calls,
                            std::span<const FunctionCode> functions);

/// The waves of `function` that fit on one SIMD.
unsigned occupancyOf(const ir::Function& function, const Usage& usage);

/// What `--report` says of a kernel. `dynamicLdsBytes` is what a launch adds, if the kernel uses dynamic LDS.
KernelReport reportOn(const ir::Function& kernel, const Usage& usage, const FunctionCode& code,
                      std::optional<uint32_t> dynamicLdsBytes);

} // namespace swell::emit
