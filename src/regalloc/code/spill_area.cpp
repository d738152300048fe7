// Expands the transfers to and from spill slots, which allocation has numbered but not placed.

#include "regalloc/code/spill_area.h"

#include "regalloc/code/copies.h"

namespace swell::regalloc {

using target::Opcode;
using target::Operand;

SpillArea::SpillArea(CodeWriter& writer, const Allocation& allocation)
    : writer(writer), scalarDwords(allocation.scalar.slotDwords) {
  if (allocation.vector.slotDwords) {
    RegisterMask idle = writer.idleAgprs();
    for (unsigned number = idle.next(0); number < RegisterMask::capacity && agprs.size() < allocation.vector.slotDwords;
         number = idle.next(number + 1))
      agprs.push_back(target::agpr(number));
  }
  vectorBase = writer.reserveFrame(4 * (allocation.vector.slotDwords - agprs.size()));
  accumulatorBase = writer.reserveFrame(4 * allocation.accumulator.slotDwords);
  // Before anything else takes the registers that were kept back for them.
  if (scalarDwords || (writer.function.kind == mir::FunctionKind::Callable && writer.function.frame.usesFramePointer()))
    lanesOf(firstFreeScalarSlot() - 1);
}

const SpillArea::Lanes& SpillArea::lanesOf(unsigned slot) {
  while (lanes.size() <= slot / writer.subtarget.waveSize) {
    target::OperandCode vgpr = writer.takeWholeWaveVgpr();
    lanes.push_back({vgpr, vgpr == target::code::none ? writer.reserveFrame(4) : 0});
  }
  return lanes[slot / writer.subtarget.waveSize];
}

/// Calls `access` with the VGPR and the lane of each of `count` slots. Those in the frame are fetched a row at a time.
template <typename Access>
void SpillArea::accessLanes(bool isStore, unsigned first, unsigned count, Access access) {
  const unsigned waveSize = writer.subtarget.waveSize;
  for (unsigned start = first, end = 0; start < first + count; start = end) {
    end = std::min(first + count, (start / waveSize + 1) * waveSize);
    const Lanes home = lanesOf(start);
    auto accessRow = [&](Operand vgpr) {
      for (unsigned slot = start; slot < end; ++slot)
        access(slot - first, vgpr, Operand::integer(slot % waveSize));
    };
    if (home.vgpr != target::code::none) {
      accessRow(Operand::registers(home.vgpr));
      continue;
    }
    writer.withWholeVgpr([&](Operand spare) {
      writer.loadFromFrame(spare, home.frameOffset);
      accessRow(spare);
      if (isStore)
        writer.storeToFrame(home.frameOffset, spare);
    });
  }
}

void SpillArea::storeScalar(unsigned slot, Operand scalars) {
  accessLanes(true, slot, scalars.dwords, [&](unsigned dword, Operand vgpr, Operand lane) {
    const bool isConstant = target::isInlineConstant(scalars.code);
    writer.emit(Opcode::v_writelane_b32, {vgpr}, {Operand::registers(scalars.code + (isConstant ? 0 : dword)), lane});
  });
}

void SpillArea::loadScalar(Operand scalars, unsigned slot) {
  // A vector instruction cannot write M0.
  if (scalars.code == target::code::m0) {
    Operand spare = Operand::registers(writer.spare(CodeWriter::Spare::Carrier));
    loadScalar(spare, slot);
    return writeMove(writer, scalars.code, spare);
  }
  accessLanes(false, slot, scalars.dwords, [&](unsigned dword, Operand vgpr, Operand lane) {
    writer.emit(Opcode::v_readlane_b32, {Operand::registers(scalars.code + dword)}, {vgpr, lane});
  });
}

void SpillArea::transferScalars(const mir::Operand& to, const mir::Operand& from) {
  auto slotOf = [](const mir::Operand& operand) { return pointerSlots + operand.payload + operand.offset; };
  if (!to.isSlot())
    return loadScalar(to.physical(), slotOf(from));
  if (!from.isSlot() && !from.isLiteral())
    return storeScalar(slotOf(to), from.physical());
  for (unsigned dword = 0; dword < to.dwords; ++dword) {
    const Operand scalar = Operand::registers(writer.spare(CodeWriter::Spare::Carrier));
    if (from.isSlot())
      loadScalar(scalar, slotOf(from) + dword);
    else
      writeMove(writer, scalar.code, from.physical());
    storeScalar(slotOf(to) + dword, scalar);
  }
}

void SpillArea::accessVectors(bool isStore, const mir::Operand& slot, Operand vectors) {
  bool isVector = target::isVgpr(slot.code);
  unsigned first = slot.payload + slot.offset;
  for (; isVector && first < agprs.size() && vectors.dwords; ++first, ++vectors.code, --vectors.dwords)
    writeMove(writer, isStore ? agprs[first] : vectors.code, Operand::registers(isStore ? vectors.code : agprs[first]));
  if (!vectors.dwords)
    return;
  uint32_t offset = isVector ? vectorBase + 4 * (first - agprs.size()) : accumulatorBase + 4 * first;
  if (isStore)
    writer.storeToFrame(offset, vectors);
  else
    writer.loadFromFrame(vectors, offset);
}

size_t SpillArea::transferRun(std::span<mir::Instruction* const> instructions) {
  constexpr unsigned longestRun = 32; // the widest operand
  const bool isScalar = writer.function.bankOf(instructions.front()->result()) == mir::Bank::Scalar;
  auto continues = [&](const mir::Operand& run, const mir::Operand& next) {
    if (run.kind != next.kind || run.dwords + next.dwords > longestRun)
      return false;
    if (run.isSlot())
      return run.code == next.code && run.payload + run.offset + run.dwords == next.payload + next.offset;
    if (run.isConstant())
      return isScalar && run.code == target::code::zero && next.code == run.code;
    return run.isRegister() && run.code + run.dwords == next.code && numberInBank(next.code) != 0 &&
           next.code != target::code::m0 && run.code != target::code::m0;
  };
  mir::Operand to = instructions.front()->result();
  mir::Operand from = instructions.front()->source(0);
  size_t count = 1;
  for (const mir::Instruction* next : instructions.subspan(1)) {
    if (!next->is(mir::Pseudo::Transfer) || to.isSlot() == from.isSlot() || !continues(to, next->result()) ||
        !continues(from, next->source(0)))
      break;
    from.dwords = to.dwords += next->result().dwords;
    ++count;
  }
  transfer(to, from);
  return count;
}

void SpillArea::transfer(const mir::Operand& to, const mir::Operand& from) {
  if (writer.function.bankOf(to) == mir::Bank::Scalar)
    return transferScalars(to, from);
  if (to.isRegister())
    return accessVectors(false, from, to.physical());
  if (from.isRegister())
    return accessVectors(true, to, from.physical());
  writer.withSpareVgpr([&](Operand spare) {
    for (unsigned dword = 0; dword < to.dwords; ++dword) {
      if (from.isSlot())
        accessVectors(false, from.part(dword), spare);
      else
        writeMove(writer, spare.code, from.physical());
      accessVectors(true, to.part(dword), spare);
    }
  });
}

} // namespace swell::regalloc
