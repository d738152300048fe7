#pragma once

#include "mir/function.h"
#include "support/listing.h"

namespace swell::mir {

/// Reads what `toString` makes of a function, from the reader's current line on, into an empty one. Values keep their
/// numbers. It checks the syntax, the edges and that all names are defined; the rest is for `verify`.
void parseFunction(ListingReader& reader, Function& function);

} // namespace swell::mir
