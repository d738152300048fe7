#pragma once

#include "ir/memory.h"
#include "ir/type.h"

#include <llvm/ADT/SmallVector.h>

#include <string>

namespace llvm {
class DataLayout;
class Type;
} // namespace llvm

namespace swell::import {

/// A scalar or a vector inside a value of any type.
struct Leaf {
  llvm::Type* source;
  ir::Type type;
  uint64_t offset; ///< in bytes, when the value is in memory
};
using Leaves = llvm::SmallVector<Leaf, 4>;

/// Numbers that the target does not define are global memory, as in llc.
ir::AddressSpace importAddressSpace(unsigned number);

/// The address space of a pointer, or of a vector of them.
ir::AddressSpace addressSpaceOf(const llvm::Type* pointer);

/// Translates a scalar, a vector or void.
ir::Type importType(const llvm::Type* type);

Leaves leavesOf(llvm::Type* type, const llvm::DataLayout& layout);

/// The number of leaves, which must be within the limit.
unsigned countLeaves(const llvm::Type* type);

/// The type as LLVM prints it, for messages.
std::string describe(const llvm::Type* type);

} // namespace swell::import
