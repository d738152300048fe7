// Turns the moves of one point into instructions, in an order in which none overwrites what another still reads.

#include "regalloc/transfers.h"

#include "mir/effects.h"

namespace swell::regalloc {

using namespace mir;

Operand Transfers::locate(const Operand& source, Register origin) const {
  if (!source.isValue())
    return source;
  if (origin != noRegister)
    return physical(source, origin + source.offset);
  if (slots.isConstant(source.value()))
    return source;
  return slots.hasSlot(source.value()) ? inSlot(source, bank) : Operand::undefined(source.dwords);
}

Operand Transfers::constantAt(const Operand& source, unsigned dword) const {
  if (!source.isValue())
    return dwordOfConstant(function.subtarget, source, dword);
  const Operand* piece = lifetimes[source.value()].definition->sources().data();
  for (dword += source.offset; dword >= piece->dwords; ++piece)
    dword -= piece->dwords;
  return dwordOfConstant(function.subtarget, *piece, dword);
}

void Transfers::add(const Operand& destination, const Operand& source) {
  if (source.isUndefined())
    return;
  if (destination.isSlot() && !source.isRegister()) {
    relays.push_back({destination, source});
  } else if (destination.isSlot() || source.isSlot()) {
    (source.isSlot() ? loads : stores).push_back(function.create(Pseudo::Transfer, destination, source));
  } else if (!source.isRegister()) {
    for (unsigned dword = 0; dword < destination.dwords; ++dword) {
      if (Operand constant = constantAt(source, dword); !constant.isUndefined()) {
        destinations.push_back(destination.part(dword));
        sources.push_back(constant);
      }
    }
  } else if (destination.code != source.code) {
    destinations.push_back(destination);
    sources.push_back(source);
  }
}

/// `constants` says what the registers of `carrier` hold already.
void Transfers::writeRelay(Relay relay, Operand carrier, std::span<Operand> constants,
                           std::vector<Instruction*>& instructions) const {
  for (unsigned done = 0; done < relay.to.dwords; done += carrier.dwords) {
    Operand registers = carrier.part(0, std::min<unsigned>(carrier.dwords, relay.to.dwords - done));
    if (relay.from.isSlot()) {
      instructions.push_back(function.create(Pseudo::Transfer, registers, relay.from.part(done, registers.dwords)));
      std::ranges::fill(constants, Operand());
    }
    for (unsigned dword = 0; dword < registers.dwords && !relay.from.isSlot(); ++dword) {
      Operand constant = constantAt(relay.from, done + dword);
      if (!constant.isUndefined() && !std::exchange(constants[dword], constant).sameAs(constant))
        instructions.push_back(function.create(Pseudo::ParallelCopy, registers.part(dword), constant));
    }
    instructions.push_back(function.create(Pseudo::Transfer, relay.to.part(done, registers.dwords), registers));
  }
}

void Transfers::writeRelays(std::vector<Instruction*>& instructions, const RegisterMask& idle) const {
  std::array<Operand, 4> constants;
  for (unsigned dwords = constants.size(); dwords > 0 && bank != Bank::Scalar; dwords /= 2) {
    if (Register first = idle.findRun(dwords, function.alignmentOf(bank, dwords)); first != noRegister) {
      for (Relay relay : relays)
        writeRelay(relay, Operand::registers(firstCodeOf(bank) + first, dwords), constants, instructions);
      return;
    }
  }
  // The expansion of such a transfer borrows a register.
  for (auto [to, from] : relays) {
    if (from.isSlot())
      instructions.push_back(function.create(Pseudo::Transfer, to, from));
    for (unsigned dword = 0; dword < to.dwords && !from.isSlot(); ++dword)
      if (Operand constant = constantAt(from, dword); !constant.isUndefined())
        instructions.push_back(function.create(Pseudo::Transfer, to.part(dword), constant));
  }
}

void Transfers::flush(std::vector<Instruction*>& instructions, const RegisterMask& idle) {
  // In the order of their registers, neighbours can share one access.
  std::ranges::stable_sort(stores, {}, [](const Instruction* store) { return +store->source(0).code; });
  std::ranges::stable_sort(loads, {}, [](const Instruction* load) { return +load->result().code; });
  instructions.insert(instructions.end(), stores.begin(), stores.end());
  if (!relays.empty())
    writeRelays(instructions, idle);
  if (!destinations.empty())
    instructions.push_back(function.create(Pseudo::ParallelCopy, destinations, sources));
  instructions.insert(instructions.end(), loads.begin(), loads.end());
  stores.clear();
  relays.clear();
  destinations.clear();
  sources.clear();
  loads.clear();
}

} // namespace swell::regalloc
