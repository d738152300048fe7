// What the expansions after allocation write with. Scalars that they need were kept back beforehand; a VGPR is one that
// no value got, or else is saved to the frame for the while.

#include "regalloc/code/code_writer.h"

#include "regalloc/assigner.h"
#include "support/error.h"
#include "target/isa/immediates.h"

#include <algorithm>

namespace swell::regalloc {

using mir::Bank;
using target::Feature;
using target::Opcode;
using target::Operand;
using target::OperandCode;

CodeWriter::CodeWriter(const mir::Function& function, const Allocation& allocation)
    : function(function), subtarget(function.subtarget), allocation(allocation), wholeWave(allocation.vector.wholeWave),
      frameBytes(llvm::alignTo(function.frame.objectBytes, 4)) {
  RegisterMask used[3];
  for (const mir::Block& block : function.blocks) {
    for (const mir::Instruction* instruction : block.instructions) {
      for (const mir::Operand& operand : instruction->operands()) {
        // A spare scalar holds nothing while inline assembly runs, so that may clobber it.
        bool isClobber = instruction->is(mir::Pseudo::InlineAssembly) && operand.earlyClobber && operand.last;
        if (operand.isRegister() && !(isClobber && function.bankOf(operand) == Bank::Scalar))
          used[unsigned(function.bankOf(operand))].add(numberInBank(operand.code), operand.dwords);
      }
    }
  }
  unusedVgprs = allocation.vector.allowed - used[unsigned(Bank::Vector)];
  usedAgprs = used[unsigned(Bank::Accumulator)];
  findSpares(used[unsigned(Bank::Scalar)]);
}

void CodeWriter::findSparesForFrame() {
  if (sparePairs.size() == spareScalarPairs)
    return;
  RegisterMask passed;
  for (const mir::Block& block : function.blocks)
    for (const mir::Instruction* instruction : block.instructions)
      if (isInterface(*instruction))
        for (const mir::Operand& operand : instruction->operands())
          if (operand.isRegister() && function.bankOf(operand) == Bank::Scalar)
            passed.add(numberInBank(operand.code), operand.dwords);
  findSpares(passed);
}

void CodeWriter::findSpares(const RegisterMask& taken) {
  sparePairs.clear();
  RegisterMask scalars = allocation.scalar.allowed - taken;
  if (function.kind == mir::FunctionKind::Callable) {
    scalars = scalars - preservedBy(subtarget, function.convention, Bank::Scalar);
    scalars.remove(target::abi::returnAddress, 2);
  }
  for (Register pair = scalars.findRun(2, 2); pair != noRegister && sparePairs.size() < spareScalarPairs;
       pair = scalars.findRun(2, 2, pair + 2))
    sparePairs.push_back(target::sgpr(pair));
}

void CodeWriter::writeTo(std::vector<mir::CodeInstruction>& instructions) {
  output = &instructions;
  forgetSpares();
}

mir::CodeInstruction& CodeWriter::emit(const target::Instruction& instruction) {
  return output->emplace_back(mir::CodeInstruction{instruction, 0, location});
}

mir::CodeInstruction& CodeWriter::emit(Opcode opcode, std::initializer_list<Operand> results,
                                       std::initializer_list<Operand> sources) {
  mir::CodeInstruction& instruction = emit(target::Instruction{.opcode = opcode});
  std::ranges::copy(results, instruction.results.begin());
  std::ranges::copy(sources, instruction.sources.begin());
  return instruction;
}

OperandCode CodeWriter::spare(Spare purpose) const {
  if (!hasSpare(purpose))
    fail("too few scalar registers are left for spilling");
  return sparePairs[size_t(purpose)];
}

OperandCode CodeWriter::takeVgpr(const RegisterMask& eligible) {
  unsigned number = (unusedVgprs & eligible).next(0);
  if (number == RegisterMask::capacity)
    return target::code::none;
  unusedVgprs.remove(number);
  return target::vgpr(number);
}

OperandCode CodeWriter::takeWholeWaveVgpr() {
  OperandCode taken =
      takeVgpr(function.frame.hasCalls ? preservedBy(subtarget, target::CallingConvention::Function, Bank::Vector)
                                       : unusedVgprs);
  if (taken != target::code::none)
    wholeWave.add(taken - target::code::firstVgpr);
  return taken;
}

RegisterMask CodeWriter::idleAgprs() const {
  if (!subtarget.has(Feature::AccumulationRegisters) || function.kind != mir::FunctionKind::Kernel ||
      function.frame.hasCalls)
    return {};
  unsigned count = function.limits.vgprs;
  if (subtarget.has(Feature::UnifiedRegisterFile))
    count -= std::min<unsigned>(count, llvm::alignTo(allocation.vector.allowed.count(), 4));
  return RegisterMask::below(count) - usedAgprs;
}

void CodeWriter::withSpareVgpr(llvm::function_ref<void(Operand)> body) {
  size_t depth = borrowed.size();
  if (depth == spareVgprs.size()) {
    // The prologue would have to save a preserved register, and the epilogue could not borrow it.
    RegisterMask costly = function.kind == mir::FunctionKind::Callable
                              ? preservedBy(subtarget, function.convention, Bank::Vector)
                              : RegisterMask();
    spareVgprs.push_back(takeVgpr(unusedVgprs - costly));
    rescueSlots.push_back(spareVgprs.back() == target::code::none ? reserveFrame(4) : 0);
  }
  OperandCode chosen = spareVgprs[depth];
  bool rescues = chosen == target::code::none;
  if (rescues) {
    chosen = target::code::firstVgpr;
    while (llvm::is_contained(borrowed, chosen))
      ++chosen;
    storeToFrame(rescueSlots[depth], Operand::registers(chosen));
  }
  borrowed.push_back(chosen);
  body(Operand::registers(chosen));
  borrowed.pop_back();
  if (rescues)
    loadFromFrame(Operand::registers(chosen), rescueSlots[depth]);
}

void CodeWriter::withAllLanes(llvm::function_ref<void()> body) {
  unsigned dwords = subtarget.laneMaskDwords();
  Opcode move = dwords == 1 ? Opcode::s_mov_b32 : Opcode::s_mov_b64;
  Operand exec = Operand::registers(target::code::exec, dwords);
  Operand saved = Operand::registers(spare(Spare::General), dwords);
  emit(move, {saved}, {exec});
  emit(move, {exec}, {Operand::integer(-1, dwords)});
  body();
  emit(move, {exec}, {saved});
}

void CodeWriter::withWholeVgpr(llvm::function_ref<void(Operand)> body) {
  if (!wholeRescueSlot)
    wholeRescueSlot = reserveFrame(4);
  Operand chosen = Operand::registers(target::code::firstVgpr);
  withAllLanes([&] {
    storeToFrame(*wholeRescueSlot, chosen);
    body(chosen);
    loadFromFrame(chosen, *wholeRescueSlot);
  });
}

/// The scalar operand that reaches `offset` in the frame; `offset` becomes what is left for the immediate.
Operand CodeWriter::frameAddress(int32_t& offset, Opcode opcode) {
  bool flat = subtarget.has(Feature::FlatScratchInstructions);
  bool hasBase = function.kind == mir::FunctionKind::Callable;
  Operand base = Operand::registers(function.frame.base());
  target::OffsetRange range = target::offsetRange(subtarget, opcode);
  if (range.contains(offset)) {
    if (hasBase)
      return base;
    if (!flat)
      return Operand::integer(0);
    if (subtarget.has(Feature::ScratchWithoutAddress))
      return {};
  }
  Operand address = Operand::registers(spare(Spare::Address));
  int32_t span = range.maximum - range.minimum + 1;
  uint32_t window = (offset - range.minimum) / span * span;
  offset -= window;
  if (std::exchange(baseInSpare, window) == window)
    return address;
  Operand distance = Operand::integer(window * target::stackPointerScale(subtarget));
  if (!hasBase) {
    emit(Opcode::s_mov_b32, {address}, {distance});
    return address;
  }
  Operand savedScc = Operand::registers(spare(Spare::Address) + 1);
  emit(Opcode::s_cselect_b32, {savedScc}, {Operand::integer(1), Operand::integer(0)});
  emit(Opcode::s_add_i32, {address}, {base, distance});
  emit(Opcode::s_cmp_lg_u32, {}, {savedScc, Operand::integer(0)});
  return address;
}

void CodeWriter::accessFrame(bool isStore, Operand vectors, uint32_t offset) {
  using enum Opcode;
  static constexpr Opcode scratchOpcodes[][2] = {{scratch_load_b32, scratch_store_b32},
                                                 {scratch_load_b64, scratch_store_b64},
                                                 {scratch_load_b96, scratch_store_b96},
                                                 {scratch_load_b128, scratch_store_b128}};
  bool flat = subtarget.has(Feature::FlatScratchInstructions);
  for (unsigned done = 0, dwords = 0; done < vectors.dwords; done += dwords) {
    OperandCode first = vectors.code + done;
    // A buffer interleaves the lanes dword by dword.
    bool single = !flat || first % function.alignmentOf(Bank::Vector, 2) != 0;
    dwords = single ? 1 : std::min(4u, vectors.dwords - done);
    Opcode opcode = flat ? scratchOpcodes[dwords - 1][isStore] : isStore ? buffer_store_b32 : buffer_load_b32;
    int32_t immediate = offset + 4 * done;
    Operand address = frameAddress(immediate, opcode);
    mir::CodeInstruction& access = emit(opcode, {}, {});
    (isStore ? access.sources[target::slot::data] : access.results[0]) = Operand::registers(first, dwords);
    access.sources[flat ? target::slot::scalarAddress : target::slot::bufferOffset] = address;
    if (!flat)
      access.sources[target::slot::resource] = Operand::registers(mir::Frame::resource, 4);
    access.modifiers.immediate = immediate;
    access.footprint = &ir::scratchMemory;
    access.accessesFrame = true;
    access.referent = offset + 4 * done;
  }
}

void CodeWriter::storeToFrame(uint32_t offset, Operand vectors) {
  if (target::isVgpr(vectors.code) || subtarget.has(Feature::UnifiedRegisterFile))
    return accessFrame(true, vectors, offset);
  withSpareVgpr([&](Operand spare) {
    for (unsigned dword = 0; dword < vectors.dwords; ++dword) {
      emit(Opcode::v_accvgpr_read_b32, {spare}, {Operand::registers(vectors.code + dword)});
      accessFrame(true, spare, offset + 4 * dword);
    }
  });
}

void CodeWriter::loadFromFrame(Operand vectors, uint32_t offset) {
  if (target::isVgpr(vectors.code) || subtarget.has(Feature::UnifiedRegisterFile))
    return accessFrame(false, vectors, offset);
  withSpareVgpr([&](Operand spare) {
    for (unsigned dword = 0; dword < vectors.dwords; ++dword) {
      accessFrame(false, spare, offset + 4 * dword);
      emit(Opcode::v_accvgpr_write_b32, {Operand::registers(vectors.code + dword)}, {spare});
    }
  });
}

} // namespace swell::regalloc
