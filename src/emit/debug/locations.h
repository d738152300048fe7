// Where a debugger finds a function's caller and its variables.

#pragma once

#include "ir/module.h"
#include "mir/code.h"

#include <string>

namespace swell::emit {

/// One copy of a source variable.
struct VariableLocations {
  /// A DWARF expression that holds from `begin` up to `end`, in bytes from the start of the function.
  struct Range {
    uint32_t begin;
    uint32_t end;
    std::string expression;
  };

  uint32_t entry = 0;    ///< in `ir::Module::debugEntries`
  uint32_t location = 0; ///< in `ir::Module::locations`
  std::vector<Range> ranges;
};

/// A function as it was encoded.
struct EncodedFunction {
  const ir::Function& source;
  const mir::Function& machine;
  const mir::Code& code;
  std::span<const uint32_t> offsets; ///< of each instruction, and then of the end

  /// None for a kernel, whose frame is at address 0.
  target::OperandCode frameBase() const {
    return code.kind != mir::FunctionKind::Callable ? target::code::none : machine.frame.base();
  }
};

std::vector<VariableLocations> locateVariables(const EncodedFunction& function);

/// DWARF's call frame instructions, with 4 bytes as the unit of code.
std::string describeCallFrame(const EncodedFunction& function);

} // namespace swell::emit
