#pragma once

#include "mir/effects.h"
#include "mir/function.h"

namespace swell::schedule {

/// Finds the dependences that are not through values: memory, side effects and barriers. It looks at a bounded number
/// of earlier accesses, and assumes the worst of the others.
class OrderingRules {
public:
  /// Takes the next instruction, which belongs to `node`, and appends the nodes that it must follow.
  void add(uint32_t node, const mir::Instruction& instruction, llvm::SmallVectorImpl<uint32_t>& earlier);

private:
  static constexpr uint32_t none = UINT32_MAX;
  static constexpr unsigned spaceCount = 3;

  struct Access {
    uint32_t node;
    const ir::Footprint* footprint;
  };
  struct Space {
    llvm::SmallVector<Access, 8> writes; ///< each follows the one before
    llvm::SmallVector<Access, 16> reads; ///< those that no write follows yet
  };

  static void read(Space& space, const Access& access, llvm::SmallVectorImpl<uint32_t>& earlier);
  static void write(Space& space, const Access& access, llvm::SmallVectorImpl<uint32_t>& earlier);

  Space spaces[spaceCount];
  uint32_t lastBarrier = none;
};

} // namespace swell::schedule
