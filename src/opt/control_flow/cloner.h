#pragma once

#include "ir/builder.h"

#include <functional>
#include <optional>

namespace swell::opt {

/// An edge whose target is not chosen yet: one side of a branch, or else the end of a block that has no terminator.
struct LooseEdge {
  ir::Block from;
  std::optional<unsigned> side;

  /// Takes the edge from `predecessor` away from `block`, with the operands of its phis.
  static LooseEdge detach(ir::Function& function, ir::Block predecessor, ir::Block block);
  /// The phis of `to` then need one more operand.
  void connect(ir::Function& function, ir::Block to) const;
  /// A block without a terminator, which the edge alone leads to.
  ir::Block open(ir::Function& function) const;
};

/// Copies a region: a range of a shaped function's blocks, which is entered only at the first. Inlining, unrolling,
/// rotation and threading all copy with it. It folds as it goes, and leaves out what a constant branch does not reach.
class Cloner {
public:
  /// An edge of the copy that leaves the region or leads back to its start. A return has no `to`.
  struct Exit {
    ir::Block from; ///< in the source, like `to`
    ir::Block to;
    LooseEdge edge;
  };
  using Exits = llvm::SmallVector<Exit, 4>;
  using Values = llvm::SmallVector<ir::Value, 8>;

  /// A branch whose condition the caller knows for one copy.
  struct Verdict {
    ir::Block block;
    bool condition;
  };

  /// Gives the source location of a copy, from that of its original.
  using Relocation = std::function<uint32_t(uint32_t location)>;

  /// Copies within one function.
  explicit Cloner(ir::Function& function) : Cloner(function, function, std::identity()) {}
  /// Copies from another, which it only reads.
  Cloner(const ir::Function& source, ir::Function& target, Relocation relocate);

  /// Copies the blocks from `first` to `last` onto `entrance`. `inputs` stand for the phis of `first`, in order, or
  /// for the function's parameters.
  Exits copy(ir::Block first, ir::Block last, LooseEdge entrance, std::span<const ir::Value> inputs,
             Verdict verdict = {});

  /// What stands for `original` in the latest copy, which must have reached it if it is of the region.
  ir::Value operator[](ir::Value original);
  /// What the phis of `exit.to` take from the latest copy, or what it returns.
  Values outputs(const Exit& exit);
  /// The target's stack slot for each of the source's, where the two differ and a copy has used it.
  std::span<const std::optional<uint32_t>> slots() const { return slotCopies; }

private:
  struct Arrival {
    ir::Block from;
    LooseEdge edge;
  };
  struct BlockCopy {
    llvm::SmallVector<Arrival, 2> arrivals;
    ir::Block block;
  };

  BlockCopy& copyOf(ir::Block block) { return blockCopies[block.index - first.index]; }
  Values phiOperands(ir::Block from, ir::Block to);
  void enter(ir::Block block);
  void copyInstruction(ir::Value value);
  void adopt(ir::Instruction& instruction);
  void copyTerminator(ir::Block block, Verdict verdict);
  void follow(ir::Block from, ir::Block to, LooseEdge edge);

  const ir::Function& source;
  ir::Function& target;
  Relocation relocate;
  ir::Builder builder;
  ir::Block first;
  ir::Block last;
  IndexMap<ir::Value, ir::Value> valueCopies;
  std::vector<BlockCopy> blockCopies;
  std::vector<std::optional<uint32_t>> slotCopies;
  Exits exits;
};

/// What the phis of `block` take from `predecessor`.
Cloner::Values incomingValues(const ir::Function& function, ir::Block predecessor, ir::Block block);

/// Connects `edge` to `block`, whose phis take `values` from it.
void connect(ir::Function& function, LooseEdge edge, ir::Block block, std::span<const ir::Value> values);

} // namespace swell::opt
