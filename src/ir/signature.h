#pragma once

#include "ir/memory.h"
#include "ir/type.h"
#include "target/abi/abi.h"

#include <optional>
#include <string>
#include <vector>

namespace swell::ir {

using target::CallingConvention;

enum class Extension : uint8_t { None, Zero, Sign };

/// A scalar or a vector that is passed or returned. An aggregate gives one for each of its leaves.
struct Parameter {
  Type type;
  uint32_t argument = 0; ///< the argument of the LLVM function that it is part of
  uint32_t offset = 0;   ///< its byte offset in that argument
  std::optional<AddressSpace> pointerSpace;
  Extension extension = Extension::None;
  bool inRegister = false; ///< `inreg`
  bool noAlias = false;
  bool readOnly = false;
  bool structReturn = false;
  bool byValue = false;
  bool byReference = false;
  uint32_t pointeeBytes = 0; ///< of a `byval` or `byref` pointer
  uint32_t pointeeAlignment = 1;
  target::OperandCode location = target::code::none; ///< its register, once the ABI is lowered
};

struct Signature {
  CallingConvention convention = CallingConvention::Function;
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
};

/// An explicit argument of a kernel, as its metadata describes it. Strings are empty where the module is silent.
struct KernelArgument {
  std::string name;
  uint32_t offset = 0; ///< from the first explicit argument
  uint32_t bytes = 0;
  uint32_t alignment = 1;
  std::optional<AddressSpace> pointerSpace; ///< not set for `byref`
  uint32_t pointeeAlignment = 1;
  Type numberType;      ///< void unless the argument is one number
  std::string typeName; ///< these four come from OpenCL's `kernel_arg_*` lists
  std::string baseTypeName;
  std::string accessQualifier;
  std::string typeQualifiers;
  std::string actualAccess; ///< `read_only` or `write_only`, for a `noalias` pointer
  bool hidden = false;      ///< `amdgpu-hidden-argument`
};

/// The text of an inline assembly call. The operands of the call are its inputs, in the constraints' order.
struct InlineAsm {
  std::string text;
  std::string constraints; ///< as in LLVM: `=v,v,~{vcc}`
  std::vector<Type> results;
  bool hasSideEffects = false;
};

} // namespace swell::ir
