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

void SpillArea::storeScalar(unsigned slot, Operand scalar) {
  Lanes home = lanesOf(slot);
  Operand lane = Operand::integer(slot % writer.subtarget.waveSize);
  if (home.vgpr != target::code::none) {
    writer.emit(Opcode::v_writelane_b32, {Operand::registers(home.vgpr)}, {scalar, lane});
    return;
  }
  writer.withWholeVgpr([&](Operand spare) {
    writer.loadFromFrame(spare, home.frameOffset);
    writer.emit(Opcode::v_writelane_b32, {spare}, {scalar, lane});
    writer.storeToFrame(home.frameOffset, spare);
  });
}

void SpillArea::loadScalar(Operand scalar, unsigned slot) {
  // A vector instruction cannot write M0.
  if (scalar.code == target::code::m0) {
    Operand spare = Operand::registers(writer.spare(CodeWriter::Spare::Carrier));
    loadScalar(spare, slot);
    return writeMove(writer, scalar.code, spare);
  }
  Lanes home = lanesOf(slot);
  Operand lane = Operand::integer(slot % writer.subtarget.waveSize);
  if (home.vgpr != target::code::none) {
    writer.emit(Opcode::v_readlane_b32, {scalar}, {Operand::registers(home.vgpr), lane});
    return;
  }
  writer.withWholeVgpr([&](Operand spare) {
    writer.loadFromFrame(spare, home.frameOffset);
    writer.emit(Opcode::v_readlane_b32, {scalar}, {spare, lane});
  });
}

void SpillArea::transferScalars(const mir::Operand& to, const mir::Operand& from) {
  auto slotOf = [](const mir::Operand& operand) { return pointerSlots + operand.payload + operand.offset; };
  for (unsigned dword = 0; dword < to.dwords; ++dword) {
    if (!to.isSlot()) {
      loadScalar(Operand::registers(to.code + dword), slotOf(from) + dword);
      continue;
    }
    Operand scalar = from.isRegister() ? Operand::registers(from.code + dword) : from.physical();
    if (from.isSlot() || from.isLiteral()) {
      scalar = Operand::registers(writer.spare(CodeWriter::Spare::Carrier));
      if (from.isSlot())
        loadScalar(scalar, slotOf(from) + dword);
      else
        writeMove(writer, scalar.code, from.physical());
    }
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
  auto continues = [](const mir::Operand& run, const mir::Operand& next) {
    if (run.kind != next.kind || run.dwords + next.dwords > longestRun)
      return false;
    if (run.isSlot())
      return run.code == next.code && run.payload + run.offset + run.dwords == next.payload + next.offset;
    return run.isRegister() && run.code + run.dwords == next.code && numberInBank(next.code) != 0;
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
