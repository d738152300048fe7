#include "emit/descriptor.h"

#include "support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace swell::emit {

Definition listArgumentTypes(const ir::Module& module) {
  std::string bytes;
  for (const auto& function : module.functions) {
    if (!function->isKernel())
      continue;
    std::vector<std::string> types;
    for (const ir::KernelArgument& argument : function->kernelArguments)
      if (!argument.hidden)
        types.push_back(argument.numberType.isVoid() ? "" : concat(argument.numberType));
    if (llvm::any_of(types, [](const std::string& type) { return !type.empty(); }))
      append(bytes, function->name(), '\0', llvm::join(types, ","), '\0');
  }
  return {.size = bytes.size(), .bytes = std::move(bytes)};
}

} // namespace swell::emit
