#pragma once

#include "emit/debug/locations.h"
#include "emit/loop_report.h"
#include "emit/program.h"
#include "ir/analysis/call_graph.h"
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
  uint32_t location = 0; ///< of the definition
  std::vector<LineEntry> lines;
  std::vector<VariableLocations> variables;
  std::string callFrame;               ///< see `describeCallFrame`
  std::vector<uint32_t> peakLocations; ///< where register pressure is highest, if a report is wanted
  std::vector<HotLoop> hotLoops;       ///< likewise
  mir::Resources resources;
  bool hasDynamicObjects = false; ///< on its stack
};

/// Encodes finished code, and prints it too if `withListing`.
FunctionCode encodeFunction(const ir::Function& function, const mir::Function& machine, const mir::Code& code,
                            bool withListing);

/// What a function needs with its callees: see "emit/usage.h".
struct Usage;

/// Gathers the code, and describes the kernels and the data. `functions` and `usages` have an entry for each of the
/// module's functions; the code is moved out.
Program buildProgram(const ir::Module& module, const target::Subtarget& subtarget, std::span<FunctionCode> functions,
                     const std::vector<Usage>& usages, bool withListing);

/// The name of a symbol in the output.
std::string symbolName(const ir::Symbol& symbol);

} // namespace swell::emit
