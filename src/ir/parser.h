#pragma once

#include "ir/module.h"
#include "support/listing.h"

namespace swell::ir {

/// Reads what `print` makes of a function, from the reader's current line on, into a module of its own. Values keep
/// their numbers. It checks the syntax and that all names are defined; the rest is for `verify`.
std::unique_ptr<Module> parseFunction(ListingReader& reader, const target::Subtarget& subtarget);

} // namespace swell::ir
