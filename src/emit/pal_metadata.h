#pragma once

#include "emit/usage.h"

namespace swell::emit {

/// The note that tells PAL about the module's shaders: what the front end gave, with what only the back end knows.
/// `usages` has an entry for each function.
Definition describePipeline(const ir::Module& module, std::span<const Usage> usages, bool withListing);

} // namespace swell::emit
