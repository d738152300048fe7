#pragma once

#include "ir/analysis/call_graph.h"
#include "ir/builder.h"

namespace swell::lower {

/// Makes each function that uses an LDS variable trap if another object calls it by name. It may add functions.
void guardExportedLdsUsers(ir::Module& module);

/// The first module pass. It gives LDS variables their addresses, and fills in each function's `abi` from what it
/// and its callees need. Attributes that promise less are not believed.
void assignResources(ir::Module& module, const ir::CallGraph& calls);

/// Rewrites arguments, implicit inputs, calls and returns as `Input`s, register-sized values and memory accesses.
/// Each parameter of a signature then has a location. It must run before legalisation.
void lowerAbi(ir::Function& function);

/// The value of an implicit input that `assignResources` has provided for.
ir::Value readInput(ir::Builder& builder, target::ImplicitInput input);

/// The high half of the flat addresses of LDS or private memory, as an i32.
ir::Value apertureBase(ir::Builder& builder, ir::AddressSpace space);

} // namespace swell::lower
