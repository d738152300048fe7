#pragma once

#include "ir/instruction.h"

#include <optional>
#include <string_view>

namespace swell::ir {

/// An intrinsic that is no operation of its own. Its operands are LLVM's; one that LLVM requires to be immediate is
/// a constant. To add one, add a row to "ir/intrinsics.def".
enum class Intrinsic : uint16_t {
#define SWELL_INTRINSIC(enumerator, name, traits) enumerator,
#include "ir/intrinsics.def"
#undef SWELL_INTRINSIC
};

/// LLVM's name without `llvm.` and without type suffixes, as in `amdgcn.workitem.id.x`.
std::string_view name(Intrinsic intrinsic);
std::optional<Intrinsic> findIntrinsic(std::string_view name);
Traits traitsOf(Intrinsic intrinsic);

} // namespace swell::ir
