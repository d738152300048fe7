#pragma once

#include "emit/program.h"
#include "ir/call_graph.h"
#include "mir/code.h"

namespace swell::emit {

/// The code from `offset` on comes from a source location, as the module numbers them.
struct LineEntry {
  uint32_t offset;
  uint32_t location;
};

/// One function in machine code.
struct FunctionCode {
  Definition definition; ///< all but its section
  std::vector<LineEntry> lines;
  mir::Resources resources;
  bool hasDynamicObjects = false; ///< on its stack
};

/// Encodes finished code, and prints it too if `withListing`.
FunctionCode encodeFunction(const ir::Function& function, const mir::Code& code, bool withListing);

/// The last module pass. It adds callees' resources to their callers', and describes the kernels and the data.
/// `functions` has an entry for each of the module's.
Program buildProgram(const ir::Module& module, const ir::CallGraph& calls, const target::Subtarget& subtarget,
                     std::vector<FunctionCode> functions, bool withListing);

/// The name of a symbol in the output.
std::string symbolName(const ir::Symbol& symbol);

} // namespace swell::emit
