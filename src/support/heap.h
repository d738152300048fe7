#pragma once

namespace swell {

/// Sets the heap up for a process that compiles and then ends, which page faults would cost an eighth of its time.
void tuneHeapForCompiling();

} // namespace swell
