#pragma once

#include "ir/function.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace swell::select {

/// What a function computes in lanes that are not active, and where.
struct WholeWavePlan {
  /// What is computed between two writes of EXEC.
  struct Region {
    ir::Value root;
    bool onlyQuads = false;
    std::vector<ir::Value> members; ///< each after its operands
    std::vector<ir::Value> uniformInputs;
    std::vector<ir::Value> keptInputs;
  };

  /// How a value that a later region reads gets into registers of its own, where it is defined.
  enum class Keeping : uint8_t {
    ActiveLanes, ///< a plain copy
    AllLanes,    ///< an argument that means something in inactive lanes
    Computed,    ///< by its region
    Merged,      ///< a phi, for which each predecessor has a region
  };

  /// By the intrinsic that ends them, or the kept value that they compute. A phi has one for each operand.
  llvm::DenseMap<uint32_t, llvm::SmallVector<Region, 1>> regions;
  llvm::DenseMap<uint32_t, Keeping> kept;
  /// Inline assembly that only hides its operand from an optimiser, and so can be a copy.
  llvm::DenseSet<uint32_t> copies;
};

/// Whether the operand is computed in more lanes than the result.
bool endsRegion(const ir::Instruction& instruction);

/// Whether operand 0 is for the active lanes, and operand 1 for the others.
bool setsInactiveLanes(const ir::Instruction& instruction);

/// The register whose inactive lanes a call of `set.inactive.chain.arg` takes. Those outlast any other call.
ir::Value chainArgumentOf(const ir::Function& function, ir::Value call);

WholeWavePlan planWholeWave(const ir::Function& function);

} // namespace swell::select
