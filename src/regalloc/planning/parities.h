#pragma once

#include "regalloc/planning/webs.h"

namespace swell::regalloc {

/// Which VGPRs should be even and which odd, so that neighbouring instructions can issue as VOPD pairs.
class Parities {
public:
  /// Has no wishes, unless the bank is the vector one and the processor pairs instructions.
  Parities(const mir::Function& function, mir::Bank bank, const Webs& webs);

  /// Whether it counts on every tuple to start at an even register.
  bool wantsEvenTuples() const { return !classes.empty(); }
  /// The parity that the value's register should have, if that is settled.
  std::optional<bool> wantedBy(mir::Value value);
  /// Notes the value's register, which settles the parity of those that it is related to.
  void settle(mir::Value value, Register number);

private:
  /// A register whose parity is that of `node`, or the opposite.
  struct Parity {
    uint32_t node;
    bool isOpposite;
  };
  struct Half;

  Parity parityOf(const mir::Operand& operand);
  Parity find(Parity parity);
  bool tryToOppose(std::span<const std::pair<mir::Operand, mir::Operand>> pairs);
  bool tryToPair(const Half& one, const Half& other);
  void pairWithin(const mir::Block& block);

  const mir::Function& function;
  const Webs& webs;
  std::vector<Parity> classes; ///< a union-find forest: node 0 is even, and then come the values and the webs
  IndexMap<mir::Value, uint32_t> definedAt;
  uint32_t position = 0;
};

} // namespace swell::regalloc
