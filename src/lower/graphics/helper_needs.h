#pragma once

#include "ir/function.h"

namespace swell::lower {

/// What a function asks of helper lanes. They run from its start to one place, and this says which.
struct HelperNeeds {
  bool wakesHelpers = false;
  /// The instruction before which the helpers stop. None if they run to the end.
  ir::Value stop;
  /// The blocks that all lanes pass together.
  IndexMap<ir::Block, bool> isCommon;
  /// The values that helpers must compute.
  IndexMap<ir::Value, bool> isNeeded;
  /// The instructions that read the rest of their quad where that may not be running.
  std::vector<ir::Value> inPartialQuads;
};

/// It assumes shaped control flow, known divergence and no dead code.
HelperNeeds findHelperNeeds(const ir::Function& function);

/// Whether the instruction works on whole quads, and so may be a reason to run helpers.
bool usesQuads(const ir::Function& function, const ir::Instruction& instruction);

/// For a step of interpolation, a bit for each operand that it reads from other lanes of the quad.
unsigned quadOperands(const ir::Instruction& instruction);

/// Whether a helper lane must not run the instruction. Its own stack it does need.
bool isVisibleOutside(const ir::Instruction& instruction);

} // namespace swell::lower
