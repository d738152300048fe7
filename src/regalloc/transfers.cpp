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
  auto record = [&](const Operand& to, const Operand& from) {
    if (from.isUndefined() || (to.isRegister() && from.isRegister() && to.code == from.code))
      return;
    if (to.isSlot() || from.isSlot()) {
      (to.isSlot() ? stores : loads).push_back(function.create(Pseudo::Transfer, to, from));
      return;
    }
    destinations.push_back(to);
    sources.push_back(from);
  };
  if (source.isRegister() || source.isSlot())
    return record(destination, source);
  for (unsigned dword = 0; dword < destination.dwords; ++dword)
    record(destination.part(dword), constantAt(source, dword));
}

void Transfers::flush(std::vector<Instruction*>& instructions) {
  instructions.insert(instructions.end(), stores.begin(), stores.end());
  if (!destinations.empty())
    instructions.push_back(function.create(Pseudo::ParallelCopy, destinations, sources));
  instructions.insert(instructions.end(), loads.begin(), loads.end());
  stores.clear();
  destinations.clear();
  sources.clear();
  loads.clear();
}

} // namespace swell::regalloc
