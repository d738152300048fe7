#pragma once

#include "regalloc/spill_slots.h"

namespace swell::regalloc {

/// Gathers what must move at one point of the code, and orders it: stores, what goes to memory from
/// anywhere but a register, one parallel copy, and loads.
class Transfers {
public:
  Transfers(mir::Function& function, mir::Bank bank, const Lifetimes& lifetimes, const SpillSlots& slots)
      : function(function), bank(bank), lifetimes(lifetimes), slots(slots) {}

  /// Where to read `source`, given the first register of its value or `noRegister`. A constant that has lost its
  /// register stays a value, to be recomputed.
  mir::Operand locate(const mir::Operand& source, Register origin) const;
  mir::Operand physical(const mir::Operand& part, Register first) const {
    return inRegisters(part, firstCodeOf(bank) + first);
  }

  /// Copies what `locate` gave to registers or to a slot.
  void add(const mir::Operand& destination, const mir::Operand& source);

  /// Appends the instructions, and starts afresh. It may overwrite the `idle` registers once it has stored them.
  void flush(std::vector<mir::Instruction*>& instructions, const RegisterMask& idle = {});

private:
  /// Fills a slot from another, or with a constant.
  struct Relay {
    mir::Operand to;
    mir::Operand from;
  };

  void writeRelays(std::vector<mir::Instruction*>& instructions, const RegisterMask& idle) const;
  void writeRelay(Relay relay, mir::Operand carrier, std::span<mir::Operand> constants,
                  std::vector<mir::Instruction*>& instructions) const;
  mir::Operand constantAt(const mir::Operand& source, unsigned dword) const;

  mir::Function& function;
  mir::Bank bank;
  const Lifetimes& lifetimes;
  const SpillSlots& slots;
  std::vector<mir::Instruction*> stores;
  std::vector<Relay> relays;
  std::vector<mir::Operand> destinations;
  std::vector<mir::Operand> sources;
  std::vector<mir::Instruction*> loads;
};

} // namespace swell::regalloc
