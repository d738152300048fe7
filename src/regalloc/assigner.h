#pragma once

#include "regalloc/register_file.h"
#include "regalloc/transfers.h"

namespace swell::regalloc {

/// A value and the first of its registers.
struct Placement {
  mir::Value value;
  Register first;
};

/// Where the values of one bank are at the borders of blocks. A live value that is not listed is in its slot.
struct Borders {
  IndexMap<mir::BlockId, std::vector<Placement>> entries; ///< only of blocks with several predecessors; without phis
  IndexMap<mir::BlockId, std::vector<Placement>> exits;   ///< sorted by value

  RegisterMask usable;

  Register atExit(mir::BlockId block, mir::Value value) const;
};

/// Gives registers to the values of one bank, block by block, moving and evicting values where it must. It leaves
/// the edges between blocks to `resolveEdges`.
class Assigner {
public:
  Assigner(mir::Function& function, mir::Bank bank, const RegisterSupply& supply, const mir::Liveness& liveness,
           const mir::LoopForest& loops, const Lifetimes& lifetimes, const Webs& webs, SpillSlots& slots);

  Borders run();

private:
  /// A source that the instruction reads from a copy made for it alone.
  struct PrivateCopy {
    unsigned source;
    Register first;
  };

  void enter(mir::BlockId id);
  void inherit(mir::BlockId id, mir::BlockId predecessor);
  template <typename Filter>
  std::vector<Placement> placements(Filter keeps) const;
  void placePhis(mir::BlockId id);
  Register freeHomeOfPhi(const mir::Instruction& phi, mir::BlockId id);
  void commitPhis(mir::BlockId id);
  void enterLoop(mir::BlockId header);
  std::vector<Placement> liftMisplaced(const RegisterMask& booked);
  llvm::SmallVector<mir::Value, 32> evictIdleValues(mir::BlockId header);
  void leave(mir::BlockId id);

  void assign(mir::Instruction& instruction, std::span<mir::Instruction* const> upcoming);
  void reloadAhead(std::span<mir::Instruction* const> upcoming);
  bool isWhole(const mir::Operand& operand) const { return operand.dwords == file.sizeOf(operand.value()); }
  bool isCopied(unsigned source) const;
  void fetchSource(const mir::Instruction& instruction, unsigned index);
  bool overfillsFile(const mir::Instruction& instruction) const;
  bool isGather(const mir::Instruction& instruction) const;
  void assignFromMemory(mir::Instruction& instruction);
  void claimFixedResults(const mir::Instruction& instruction);
  void claimFixedSources(const mir::Instruction& instruction);
  void placeTiedResult(const mir::Instruction& instruction, unsigned index);
  Register inheritedPlace(const mir::Instruction& instruction, unsigned index, const RegisterMask& free) const;
  Register specialPlace(const mir::Instruction& instruction, unsigned index) const;
  Register choosePlace(const mir::Instruction& instruction, unsigned index, Phase phase);
  void placeResult(const mir::Instruction& instruction, unsigned index, Phase phase);
  void emitTransfers(const mir::Instruction& instruction);
  void rewrite(mir::Instruction& instruction);

  mir::Function& function;
  mir::Bank bank;
  const mir::Liveness& liveness;
  const mir::LoopForest& loops;
  const Lifetimes& lifetimes;
  SpillSlots& slots;
  Planner planner;
  RegisterFile file;
  Transfers transfers;
  Borders borders;

  mir::BlockId block;
  Position position = 0;
  std::vector<mir::Instruction*> rebuilt;
  llvm::SmallVector<Register, 8> resultPlaces;
  llvm::SmallVector<PrivateCopy, 8> copies;
};

/// The registers of `bank` that a callee of this convention keeps.
RegisterMask preservedBy(const target::Subtarget& subtarget, target::CallingConvention convention, mir::Bank bank);

} // namespace swell::regalloc
