#pragma once

#include "regalloc/planning/planner.h"

namespace swell::regalloc {

/// When, around one instruction, a register must be free.
enum class Phase : uint8_t {
  Before = 1, ///< for a source that dies
  After = 2,  ///< for a result
  Both = 3,
};

/// Which value is in which register, as the allocator walks through a block.
///
/// A *step* covers one instruction. Within it values may be moved, evicted and brought back freely; only where each
/// was at the start and where it is at the end matters, since one parallel copy makes all the moves.
class RegisterFile {
public:
  RegisterFile(const mir::Function& function, mir::Bank bank, const Lifetimes& lifetimes, const RegisterSupply& supply,
               Planner& planner);

  /// A value that the step moved, evicted or brought in.
  struct Change {
    mir::Value value;
    Register origin;
  };

  Register registerOf(mir::Value value) const { return entries[value].at; }
  unsigned sizeOf(mir::Value value) const { return function.values[value].dwords; }
  unsigned alignmentOf(unsigned dwords) const { return function.alignmentOf(bank, dwords); }
  const RegisterMask& occupied() const { return held; }
  mir::Value ownerOf(Register number) const { return owners[number]; }
  const RegisterSupply& supply() const { return available; }

  void clear();
  void put(mir::Value value, Register first);
  /// Forgets a value, as it is dead.
  void release(mir::Value value);

  /// Notes that a phi has no register, so that its sources need none either.
  void keepInMemory(mir::Value phi) { entries[phi].staysInMemory = true; }

  void beginStep(Position position, mir::BlockId block);
  /// The instruction reads the value from a register, so the step must not evict it.
  void markSource(mir::Value value, bool dies);
  /// Takes a value out of its registers, and notes the change.
  void lift(mir::Value value);
  /// Keeps registers for an operand until the step ends. Values in the way stay until `makeWay`.
  void claim(Register first, unsigned dwords, Phase phase);
  void claim(const RegisterMask& registers, Phase phase);
  /// Forbids moving the value again in this step.
  void pin(mir::Value value);
  /// Moves or evicts the values that are in claimed registers.
  void makeWay();
  std::span<const Change> changes() const { return changed; }
  /// Where the value was when the step began.
  Register originOf(mir::Value value) const;

  /// The registers that are not free in `phase`, usable or not.
  RegisterMask busy(Phase phase) const;
  /// The free registers that a value may take without costing occupancy or a save.
  RegisterMask cheaplyFree(Phase phase) const { return opened - busy(phase); }
  bool isClaimed(Register first, unsigned dwords, Phase phase) const { return claims(phase).hasAny(first, dwords); }

  /// Whether the tuple may start at `first`, and is then wholly among `registers`.
  bool fits(const RegisterMask& registers, unsigned first, unsigned dwords) const {
    return first < RegisterMask::capacity && first % alignmentOf(dwords) == 0 && registers.hasAll(first, dwords);
  }
  /// The free registers that the value should choose among: those that callees keep if it must outlive a call.
  RegisterMask freeFor(mir::Value value, Phase phase) const;
  /// The value's planned place if that is free, else the best of `among`; or `noRegister`.
  Register findPlace(mir::Value value, const RegisterMask& among, Phase phase) const;

  /// Frees registers for a tuple by moving, or else evicting, other values. Fails if the operands alone are too many.
  Register makeRoom(unsigned dwords, Phase phase);
  /// Frees just these registers, if each value in them finds a free place elsewhere.
  bool tryVacate(Register first, unsigned dwords, Phase phase);
  /// Finds a place for a value that has none, and notes the change.
  void bringIn(mir::Value value, Register preferred = noRegister);
  /// The same for a value that the instruction does not need, if a place is free or can be had by evicting.
  bool tryBringIn(mir::Value value);

private:
  struct Entry {
    Register at = noRegister;
    Register origin = noRegister;
    bool dies = false;
    bool staysInMemory = false;
    uint32_t sourceIn = 0;  ///< a step's number
    uint32_t changedIn = 0; ///< likewise
  };

  bool isSource(mir::Value value) const { return entries[value].sourceIn == step; }
  bool dies(mir::Value value) const { return isSource(value) && entries[value].dies; }
  Phase phaseOf(mir::Value value) const { return dies(value) ? Phase::Before : Phase::Both; }
  RegisterMask claims(Phase phase) const;
  RegisterMask inTheWay(Phase phase) const { return phase == Phase::After ? held - dying : held; }
  void noteChange(mir::Value value);
  bool grow();
  Register tryMakeRoom(unsigned dwords, Phase phase);
  Register cheapestToVacate(unsigned dwords, Phase phase, unsigned largestMoved) const;
  uint64_t distanceToNeed(mir::Value value) const;
  Register bestToEvict(unsigned dwords, Phase phase) const;
  llvm::SmallVector<mir::Value, 8> liftAll(const RegisterMask& registers);
  Register vacate(Register first, unsigned dwords, Phase phase);
  Register evictFor(unsigned dwords, Phase phase);
  Register placeBesideNeighbour(mir::Value value, const RegisterMask& among) const;
  void relocate(llvm::SmallVector<mir::Value, 8> values);

  const mir::Function& function;
  mir::Bank bank;
  const Lifetimes& lifetimes;
  Planner& planner;
  RegisterSupply available;
  RegisterMask opened; ///< the cheap registers, and those that it has had to take besides
  IndexMap<mir::Value, Entry> entries;
  std::array<mir::Value, RegisterMask::capacity> owners;
  RegisterMask held;

  uint32_t step = 0;
  Position position = 0;
  mir::BlockId block;
  RegisterMask dying;
  RegisterMask pinned;
  RegisterMask claimedBefore;
  RegisterMask claimedAfter;
  std::vector<Change> changed;
};

} // namespace swell::regalloc
