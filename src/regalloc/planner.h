#pragma once

#include "regalloc/register_file.h"

namespace swell::regalloc {

/// Chooses among the free registers so that joins, phis and tied operands need no copies.
///
/// When the first value of such a web is defined, the planner picks a place for the whole web and tells the other
/// members. Until they are defined, it keeps unrelated values out of their way. All of this is only preference.
class Planner {
public:
  Planner(const mir::Function& function, mir::Bank bank, const Lifetimes& lifetimes, RegisterFile& file);

  /// A free place for result `index` of `instruction`, or `noRegister` if others must make room.
  Register choose(const mir::Instruction& instruction, unsigned index, Phase phase, Position now);

  /// Where the value should go, as far as that is decided.
  Register plannedFor(mir::Value value) const;

  /// Notes where a value was defined.
  void defined(mir::Value value, Register first, Position now);

private:
  /// Registers that values yet to be defined will want, and when.
  struct Reservation {
    Position from = 0;
    Position until = 0;
  };
  struct Ancestor {
    mir::Value value;
    unsigned offset = 0;
  };

  template <typename Visit>
  void forEachConsumer(mir::Value value, Visit visit) const;
  bool fits(const RegisterMask& free, unsigned first, unsigned dwords) const;
  Register inherited(const mir::Instruction& instruction, unsigned index, const RegisterMask& free) const;
  Register besideSiblings(mir::Value value, const RegisterMask& free) const;
  Register firstFit(const RegisterMask& free, unsigned dwords, Position now, Position end) const;
  bool mayTakeSpecial(const mir::Instruction& instruction, mir::Value value, Register first) const;
  void plan(mir::Value root, Register first, Position now);

  const mir::Function& function;
  mir::Bank bank;
  const Lifetimes& lifetimes;
  RegisterFile& file;
  IndexMap<mir::Value, Register> planned;
  std::array<Reservation, RegisterMask::capacity> reservations;
  std::vector<std::pair<mir::Value, Register>> pending;
};

} // namespace swell::regalloc
