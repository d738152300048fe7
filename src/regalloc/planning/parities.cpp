// The halves of a VOPD pair need results of opposite parity, and sources of opposite parity in each slot (gfx12 asks
// less: different banks). This picks likely pairs in the final order of instructions, and keeps their demands in a
// union-find forest with a parity on each edge; a pair whose demands contradict the earlier ones is passed over. The
// pairs themselves are made after allocation, from whatever registers came of it.

#include "regalloc/planning/parities.h"

#include "mir/effects.h"
#include "regalloc/budgets.h"
#include "target/encoding/opcodes.h"

namespace swell::regalloc {

using namespace mir;
using target::Encoding;
using target::Opcode;

/// An instruction as the half of a pair would have it.
struct Parities::Half {
  Operand result;
  std::array<Operand, 2> sources; ///< absent where the slot reads no VGPR
  bool commutes = false;
  bool canBeFirst = false;
  unsigned scalars = 0;

  static std::optional<Half> of(const Function& function, const Instruction& instruction);
};

std::optional<Parities::Half> Parities::Half::of(const Function& function, const Instruction& instruction) {
  if (instruction.resultCount != 1 || instruction.result().dwords != 1 || !instruction.result().isValue() ||
      function.bankOf(instruction.result()) != Bank::Vector || instruction.encoding != Encoding::Native)
    return std::nullopt;
  Opcode opcode = instruction.is(Pseudo::Copy) ? Opcode::v_mov_b32 : instruction.opcode;
  if (instruction.is(Opcode::v_fma_f32) &&
      (instruction.source(2).last || std::ranges::any_of(instruction.sources(), &Operand::isLiteral)))
    opcode = Opcode::v_fmac_f32;
  if (!(instruction.isReal() || instruction.is(Pseudo::Copy)) || instruction.modifiers != target::Modifiers() ||
      !target::hasEncoding(function.subtarget, opcode, Encoding::DualY))
    return std::nullopt;

  Half half{.result = instruction.result(),
            .canBeFirst = target::hasEncoding(function.subtarget, opcode, Encoding::DualX)};
  for (auto [index, source] : llvm::enumerate(instruction.sources())) {
    if (function.bankOf(source) != Bank::Vector)
      half.scalars += source.isValue() || source.isLiteral();
    else if (index < half.sources.size() && source.isValue())
      half.sources[index] = source;
  }
  // The second slot takes only a VGPR.
  bool commutes = target::info(opcode).commuted != Opcode::invalid && opcode != Opcode::v_lshlrev_b32;
  if (commutes && !half.sources[1].isPresent())
    std::swap(half.sources[0], half.sources[1]);
  if (instruction.sourceCount > 1 && !half.sources[1].isPresent())
    return std::nullopt;
  half.commutes = commutes && half.sources[0].isPresent();
  return half;
}

Parities::Parities(const Function& function, Bank bank, const Webs& webs) : function(function), webs(webs) {
  if (bank != Bank::Vector || !target::hasEncoding(function.subtarget, Opcode::v_mov_b32, Encoding::DualX))
    return;
  for (uint32_t node = 0; node < 1 + function.values.size() + webs.ids().count; ++node)
    classes.push_back({node, false});
  definedAt.resize(function.values.size());
  for (const Block& block : function.blocks)
    pairWithin(block);
}

Parities::Parity Parities::find(Parity parity) {
  while (classes[parity.node].node != parity.node) {
    Parity& parent = classes[parity.node];
    const Parity above = classes[parent.node];
    parent = {above.node, parent.isOpposite != above.isOpposite};
    parity = {parent.node, parity.isOpposite != parent.isOpposite};
  }
  return parity;
}

Parities::Parity Parities::parityOf(const Operand& operand) {
  auto [web, offset] = webs.memberOf(operand.value());
  if (!web)
    return find({1 + operand.payload, false});
  if (webs[web].demanded != noRegister)
    return {0, bool((webs[web].demanded + offset + operand.offset) % 2)};
  if (webs[web].width > 1)
    return {0, bool((offset + operand.offset) % 2)};
  return find({1 + function.values.size() + web.index, false});
}

/// Demands opposite parities of each two operands that are both present: of all of them, or else of none.
bool Parities::tryToOppose(std::span<const std::pair<Operand, Operand>> pairs) {
  // Paths are shortened only here, before any link that may have to be undone.
  llvm::SmallVector<std::pair<Parity, Parity>, 3> roots;
  for (const auto& [one, other] : pairs)
    if (one.isPresent() && other.isPresent())
      roots.emplace_back(parityOf(one), parityOf(other));
  auto climb = [&](Parity parity) {
    while (classes[parity.node].node != parity.node)
      parity = {classes[parity.node].node, parity.isOpposite != classes[parity.node].isOpposite};
    return parity;
  };
  llvm::SmallVector<uint32_t, 3> linked;
  for (auto [first, second] : roots) {
    const Parity one = climb(first);
    const Parity other = climb(second);
    if (one.node != other.node) {
      auto [parent, child] = std::minmax(one.node, other.node);
      classes[child] = {parent, one.isOpposite == other.isOpposite};
      linked.push_back(child);
    } else if (one.isOpposite == other.isOpposite) {
      for (uint32_t node : linked)
        classes[node] = {node, false};
      return false;
    }
  }
  return true;
}

bool Parities::tryToPair(const Half& one, const Half& other) {
  if ((!one.canBeFirst && !other.canBeFirst) || one.scalars + other.scalars > 2)
    return false;
  auto tryOrder = [&](unsigned slot) {
    return tryToOppose({{{one.result, other.result},
                         {one.sources[0], other.sources[slot]},
                         {one.sources[1], other.sources[1 - slot]}}});
  };
  return tryOrder(0) || ((one.commutes || other.commutes) && tryOrder(1));
}

void Parities::pairWithin(const Block& block) {
  llvm::SmallVector<std::pair<uint32_t, Half>, 8> unpaired;
  for (const Instruction* instruction : block.instructions) {
    ++position;
    for (const Operand& result : instruction->results())
      if (result.isValue())
        definedAt[result.value()] = position;
    std::optional<Half> half = Half::of(function, *instruction);
    if (!half)
      continue;
    // It can move up to a partner that stands below all that it reads.
    uint32_t ready = position - std::min<uint32_t>(position, budgets::pairDistance + 1);
    llvm::erase_if(unpaired, [&](const auto& entry) { return entry.first <= ready; });
    for (const Operand& source : instruction->sources())
      if (source.isValue())
        ready = std::max(ready, definedAt[source.value()]);
    auto partner = std::ranges::find_if(
        unpaired, [&](const auto& entry) { return entry.first > ready && tryToPair(entry.second, *half); });
    if (partner != unpaired.end())
      unpaired.erase(partner);
    else
      unpaired.emplace_back(position, *half);
  }
}

std::optional<bool> Parities::wantedBy(Value value) {
  if (classes.empty())
    return std::nullopt;
  const Parity parity = parityOf(Operand::of(value, 1));
  return parity.node == 0 ? std::optional(parity.isOpposite) : std::nullopt;
}

void Parities::settle(Value value, Register number) {
  if (classes.empty())
    return;
  if (const Parity parity = parityOf(Operand::of(value, 1)); parity.node != 0)
    classes[parity.node] = {0, parity.isOpposite != bool(number % 2)};
}

} // namespace swell::regalloc
