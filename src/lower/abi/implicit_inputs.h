#pragma once

#include "lower/abi/abi.h"

namespace swell::lower {

/// The implicit input that `instruction` returns, if it is such an intrinsic.
std::optional<target::ImplicitInput> inputReadBy(const ir::Instruction& instruction);

/// The implicit inputs that a caller must hand to `callee`, or to any function if that is none.
target::ImplicitInputs inputsExpectedBy(const ir::Module& module, ir::SymbolId callee);

/// What register `location` holds on entry.
ir::Value readRegister(ir::Builder& builder, ir::Type type, target::OperandCode location);

/// The work-item ids among `wanted`, packed as a callee expects them.
ir::Value packWorkitemIds(ir::Builder& builder, target::ImplicitInputs wanted);

/// Whether a trap handler needs to be told the queue, since the wave cannot ask for its doorbell.
bool trapNeedsQueue(const ir::Function& function);

/// Where an explicit argument is in a kernel's argument segment.
uint32_t kernargOffset(const ir::Function& kernel, uint32_t argument);

} // namespace swell::lower
