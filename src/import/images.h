#pragma once

#include "ir/builder.h"

#include <string_view>

namespace swell::import {

/// Translates a call of `llvm.amdgcn.image.*`, whose name without type suffixes is `name`. Gives a value for each of
/// `resultTypes`.
llvm::SmallVector<ir::Value, 2> importImageIntrinsic(ir::Builder& builder, std::string_view name, ir::Operands operands,
                                                     std::span<const ir::Type> resultTypes);

} // namespace swell::import
