// Writes the prologue and the epilogues of the calling convention, and counts the registers. It runs when all other
// code is written, since only then is it known which registers must be saved and how large the frame is.

#include "regalloc/code/frame.h"

#include "regalloc/assigner.h"
#include "support/error.h"
#include "target/abi/shaders.h"

#include <algorithm>

namespace swell::regalloc {

using mir::Bank;
using mir::Frame;
using target::Opcode;
using target::Operand;
using Instructions = std::vector<mir::CodeInstruction>;

namespace {

constexpr Operand stackPointer = Operand::registers(Frame::stackPointer);
constexpr Operand framePointer = Operand::registers(Frame::framePointer);
constexpr Operand basePointer = Operand::registers(Frame::basePointer);

Operand stackDistance(const CodeWriter& writer, int64_t bytes) {
  return Operand::integer(int32_t(bytes * target::stackPointerScale(writer.subtarget)));
}

template <typename Visit>
void forEachRegister(const RegisterMask& registers, Bank bank, Visit visit) {
  for (unsigned number = registers.next(0); number < RegisterMask::capacity; number = registers.next(number + 1))
    visit(Operand::registers(firstCodeOf(bank) + number));
}

/// Some registers of each bank.
struct Registers {
  RegisterMask masks[3];

  RegisterMask& operator[](Bank bank) { return masks[unsigned(bank)]; }
  void add(target::OperandCode first, unsigned dwords) {
    if (first < target::code::end)
      (*this)[bankOfRegister(first)].add(numberInBank(first), dwords);
  }
  void add(std::span<const mir::Operand> operands) {
    for (const mir::Operand& operand : operands)
      add(operand.code, operand.dwords);
  }
};

Registers findWrittenRegisters(const mir::Code& code, const mir::Function& function) {
  Registers written;
  for (const mir::CodeBlock& block : code.blocks)
    for (const mir::CodeInstruction& instruction : block.instructions)
      for (Operand result : instruction.results)
        written.add(result.code, result.dwords);
  // Calls and inline assembly write more than their instructions say.
  std::optional<target::CallingConvention> lastCallee;
  for (const mir::Block& block : function.blocks) {
    for (const mir::Instruction* instruction : block.instructions) {
      if (instruction->is(mir::Pseudo::InlineAssembly))
        written.add(instruction->results());
      const auto callee = target::CallingConvention(instruction->auxiliary);
      if (instruction->is(mir::Pseudo::Call) && std::exchange(lastCallee, callee) != callee)
        for (Bank bank : {Bank::Scalar, Bank::Vector, Bank::Accumulator})
          written[bank] = written[bank] | ~preservedBy(function.subtarget, callee, bank);
    }
  }
  return written;
}

void insertBeforeJump(mir::Code& code, const Exit& exit, const Instructions& epilogue) {
  Instructions& instructions = code.blocks[exit.block].instructions;
  instructions.insert(instructions.end() - 1, epilogue.begin(), epilogue.end());
}

/// The prologue and epilogue of a function that is called.
class CalleeFrame {
public:
  CalleeFrame(const mir::Code& code, llvm::ArrayRef<Exit> exits, CodeWriter& writer, SpillArea& spills,
              const Allocation& allocation)
      : writer(writer), frame(writer.function.frame), spills(spills), allocation(allocation),
        written(findWrittenRegisters(code, writer.function)) {
    if (writer.function.convention == target::CallingConvention::WholeWave) {
      writtenInAllLanes[Bank::Vector] = written[Bank::Vector] & allocation.vector.allowed;
      writtenInAllLanes[Bank::Accumulator] = written[Bank::Accumulator] & allocation.accumulator.allowed;
    }
    for (const Exit& exit : exits)
      outputs.add(exit.outputs);
    for (Bank bank : {Bank::Scalar, Bank::Vector, Bank::Accumulator})
      written[bank] = written[bank] & preservedBy(writer.subtarget, writer.function.convention, bank);
    written[Bank::Scalar] = written[Bank::Scalar] & allocation.scalar.allowed;
  }

  /// Returns the bytes that the frame takes of the stack.
  uint32_t write(Instructions& prologue, Instructions& epilogue) {
    // Saving scalars may take more VGPRs and more of the frame, so it is written first.
    Instructions saves;
    unsigned slot = spills.firstFreeScalarSlot();
    forEachRegister(written[Bank::Scalar], Bank::Scalar, [&](Operand scalar) {
      into(saves).spills.storeScalar(slot, scalar);
      into(epilogue).spills.loadScalar(scalar, slot++);
    });
    for (Bank bank : {Bank::Vector, Bank::Accumulator})
      saveVectors(written[bank] - wholeWave(bank), bank, saves, epilogue);
    Instructions wholeSaves;
    Instructions wholeRestores;
    Instructions idleRestores;
    for (Bank bank : {Bank::Vector, Bank::Accumulator}) {
      saveVectors(wholeWave(bank) - outputs[bank], bank, wholeSaves, wholeRestores);
      saveVectors(wholeWave(bank) & outputs[bank], bank, wholeSaves, idleRestores);
    }

    uint32_t bytes = writer.frameSize();
    if (frame.usesFramePointer())
      bytes = llvm::alignTo(bytes, Frame::stackAlignment) + (frame.isRealigned() ? frame.alignment : 0);
    into(prologue).enter();
    runWithAllLanes(wholeSaves, prologue);
    commitPointers(bytes);
    llvm::append_range(prologue, saves);
    into(epilogue).fetchPointers();
    runWithAllLanes(wholeRestores, epilogue);
    runWithIdleLanes(idleRestores, epilogue);
    leave();
    return bytes;
  }

private:
  CalleeFrame& into(Instructions& output) {
    writer.writeTo(output);
    return *this;
  }

  RegisterMask wholeWave(Bank bank) {
    return writtenInAllLanes[bank] |
           (bank == Bank::Vector ? writer.wholeWaveVgprs() : allocation.accumulator.wholeWave);
  }

  void saveVectors(const RegisterMask& registers, Bank bank, Instructions& saves, Instructions& restores) {
    for (unsigned first = registers.next(0), end = 0; first < RegisterMask::capacity; first = registers.next(end)) {
      end = std::min((~registers).next(first), first + 32);
      Operand run = Operand::registers(firstCodeOf(bank) + first, end - first);
      uint32_t offset = writer.reserveFrame(4 * run.dwords);
      into(saves).writer.storeToFrame(offset, run);
      into(restores).writer.loadFromFrame(run, offset);
    }
  }

  void runWithAllLanes(const Instructions& instructions, Instructions& output) {
    if (!instructions.empty()) {
      // Unlike `CodeWriter::withAllLanes`, this may change SCC.
      const Operand exec = writer.function.exec().physical();
      const Operand saved = Operand::registers(writer.spare(CodeWriter::Spare::General), exec.dwords);
      const bool isWave32 = exec.dwords == 1;
      writer.emit(isWave32 ? Opcode::s_or_saveexec_b32 : Opcode::s_or_saveexec_b64, {saved},
                  {Operand::integer(-1, exec.dwords)});
      llvm::append_range(output, instructions);
      writer.emit(isWave32 ? Opcode::s_mov_b32 : Opcode::s_mov_b64, {exec}, {saved});
    }
    writer.forgetSpares();
  }

  void runWithIdleLanes(const Instructions& instructions, Instructions& output) {
    if (instructions.empty())
      return;
    const Operand exec = writer.function.exec().physical();
    const Opcode invert = exec.dwords == 1 ? Opcode::s_not_b32 : Opcode::s_not_b64;
    writer.emit(invert, {exec}, {exec});
    llvm::append_range(output, instructions);
    writer.emit(invert, {exec}, {exec});
  }

  // The caller's pointers wait in spare scalars until there is a VGPR whose lanes may hold them.
  Operand oldFramePointer() const { return Operand::registers(writer.spare(CodeWriter::Spare::Carrier)); }
  Operand oldBasePointer() const { return Operand::registers(writer.spare(CodeWriter::Spare::Carrier) + 1); }

  void enter() {
    if (!frame.usesFramePointer())
      return;
    writer.emit(Opcode::s_mov_b32, {oldFramePointer()}, {framePointer});
    if (!frame.isRealigned()) {
      writer.emit(Opcode::s_mov_b32, {framePointer}, {stackPointer});
      return;
    }
    writer.emit(Opcode::s_mov_b32, {oldBasePointer()}, {basePointer});
    writer.emit(Opcode::s_mov_b32, {basePointer}, {stackPointer});
    writer.emit(Opcode::s_add_i32, {framePointer}, {stackPointer, stackDistance(writer, frame.alignment - 1)});
    writer.emit(Opcode::s_and_b32, {framePointer}, {framePointer, stackDistance(writer, -int64_t(frame.alignment))});
  }

  void commitPointers(uint32_t bytes) {
    if (!frame.usesFramePointer())
      return;
    spills.storeScalar(0, oldFramePointer());
    if (frame.isRealigned())
      spills.storeScalar(1, oldBasePointer());
    writer.emit(Opcode::s_add_i32, {stackPointer}, {stackPointer, stackDistance(writer, bytes)});
  }

  void fetchPointers() {
    if (frame.usesFramePointer())
      spills.loadScalar(oldFramePointer(), 0);
    if (frame.isRealigned())
      spills.loadScalar(oldBasePointer(), 1);
  }

  void leave() {
    if (!frame.usesFramePointer())
      return;
    writer.emit(Opcode::s_mov_b32, {stackPointer}, {frame.isRealigned() ? basePointer : framePointer});
    writer.emit(Opcode::s_mov_b32, {framePointer}, {oldFramePointer()});
    if (frame.isRealigned())
      writer.emit(Opcode::s_mov_b32, {basePointer}, {oldBasePointer()});
  }

  CodeWriter& writer;
  const Frame& frame;
  SpillArea& spills;
  const Allocation& allocation;
  Registers written;
  Registers writtenInAllLanes; ///< by a function that runs the whole wave
  Registers outputs;
};

/// Saves the VGPRs that a part of a chain must keep, in `saves`, and restores at each exit those that it does not pass.
void keepChainRegisters(mir::Code& code, llvm::ArrayRef<Exit> exits, CodeWriter& writer, Instructions& saves) {
  const mir::Function& function = writer.function;
  RegisterMask kept = writer.wholeWaveVgprs() | (findWrittenRegisters(code, function)[Bank::Vector] &
                                                 preservedBy(writer.subtarget, function.convention, Bank::Vector));
  kept.remove(0, numberInBank(target::abi::firstChainVector));
  std::vector<Registers> outputs(exits.size());
  RegisterMask saved;
  for (auto [exit, passed] : llvm::zip(exits, outputs)) {
    passed.add(exit.outputs);
    saved = saved | (kept - passed[Bank::Vector]);
  }
  if (!saved.count())
    return;
  const uint32_t start = writer.reserveFrame(4 * saved.count());
  auto offsetOf = [&](Operand vgpr) {
    return start + 4 * (saved & RegisterMask::below(numberInBank(vgpr.code))).count();
  };
  writer.writeTo(saves);
  writer.withAllLanes(
      [&] { forEachRegister(saved, Bank::Vector, [&](Operand vgpr) { writer.storeToFrame(offsetOf(vgpr), vgpr); }); });
  for (auto [exit, passed] : llvm::zip(exits, outputs)) {
    Instructions restores;
    const RegisterMask restored = saved - passed[Bank::Vector];
    writer.writeTo(restores);
    writer.withAllLanes([&] {
      forEachRegister(restored, Bank::Vector, [&](Operand vgpr) { writer.loadFromFrame(vgpr, offsetOf(vgpr)); });
    });
    insertBeforeJump(code, exit, restores);
  }
}

void writeKernelPrologue(mir::Resources& resources, CodeWriter& writer, bool startsChain) {
  const Frame& frame = writer.function.frame;
  bool hasStack = frame.hasCalls || frame.hasDynamicObjects;
  resources.frameBytes = hasStack ? llvm::alignTo(writer.frameSize(), Frame::stackAlignment) : writer.frameSize();
  resources.usesScratch = hasStack || resources.frameBytes != 0 || (startsChain && !frame.scratchSetUp.empty());
  if (!resources.usesScratch)
    return;
  const bool isSetUp =
      writer.subtarget.has(isChain(writer.function.convention) ? target::Feature::FlatScratchInstructions
                                                               : target::Feature::ArchitectedFlatScratch);
  if (frame.scratchSetUp.empty() && !isSetUp)
    fail("it needs private memory, which this entry point cannot set up");
  std::span<const ir::SymbolId> symbols(frame.scratchSymbols.data(), frame.scratchSymbols[0] ? 2 : 0);
  for (const target::Instruction& instruction : frame.scratchSetUp) {
    mir::CodeInstruction& emitted = writer.emit(instruction);
    if (symbols.empty() || instruction.sources[0].code != target::code::literal)
      continue;
    emitted.reference = mir::Reference::AbsoluteLow;
    emitted.referent = symbols.front().index;
    symbols = symbols.subspan(1);
  }
  if (hasStack)
    writer.emit(Opcode::s_mov_b32, {stackPointer}, {stackDistance(writer, resources.frameBytes)});
}

void countRegister(mir::Resources& resources, target::OperandCode first, unsigned dwords) {
  auto raise = [&](uint16_t& count, unsigned base) { count = std::max<unsigned>(count, first + dwords - base); };
  if (first < target::code::vcc)
    raise(resources.sgprs, target::code::firstSgpr);
  else if (first <= target::code::vccHigh)
    resources.usesVcc = true;
  else if (target::isVgpr(first))
    raise(resources.vgprs, target::code::firstVgpr);
  else if (target::isAgpr(first))
    raise(resources.agprs, target::code::firstAgpr);
}

void countRegisters(mir::Code& code, const mir::Function& function) {
  for (const mir::CodeBlock& block : code.blocks) {
    for (const mir::CodeInstruction& instruction : block.instructions) {
      for (Operand result : instruction.results)
        countRegister(code.resources, result.code, result.dwords);
      for (Operand source : instruction.sources)
        countRegister(code.resources, source.code, source.dwords);
      for (uint8_t number : std::span(instruction.laterAddresses).first(instruction.laterAddressCount))
        countRegister(code.resources, target::vgpr(number), 1);
    }
  }
  for (const mir::Block& block : function.blocks)
    for (const mir::Instruction* instruction : block.instructions)
      if (!instruction->isReal() && !instruction->is(mir::Pseudo::Entry))
        for (const mir::Operand& operand : instruction->operands())
          if (operand.isRegister())
            countRegister(code.resources, operand.code, operand.dwords);
}

} // namespace

void addFrame(mir::Code& code, llvm::ArrayRef<Exit> exits, CodeWriter& writer, SpillArea& spills,
              const Allocation& allocation) {
  Instructions prologue;
  Instructions epilogue;
  writer.location = 0;
  if (code.kind == mir::FunctionKind::Callable) {
    writer.findSparesForFrame();
    code.resources.frameBytes = CalleeFrame(code, exits, writer, spills, allocation).write(prologue, epilogue);
    code.resources.usesScratch = code.resources.frameBytes != 0;
  } else {
    Instructions saves;
    if (isChain(code.convention))
      keepChainRegisters(code, exits, writer, saves);
    writer.writeTo(prologue);
    writeKernelPrologue(code.resources, writer, !exits.empty());
    llvm::append_range(prologue, saves);
    writer.writeTo(epilogue);
    if (!writer.subtarget.has(target::Feature::FlatScratchInstructions) && !writer.function.frame.scratchSetUp.empty())
      for (const target::Instruction& instruction : target::abi::exchangeDisplaced())
        writer.emit(instruction);
  }
  for (const Exit& exit : exits)
    insertBeforeJump(code, exit, epilogue);
  Instructions& first = code.blocks[mir::BlockId(0)].instructions;
  first.insert(first.begin(), prologue.begin(), prologue.end());

  countRegisters(code, writer.function);
  code.resources.spilledSgprs = allocation.scalar.slotDwords;
  code.resources.spilledVgprs = allocation.vector.slotDwords + allocation.accumulator.slotDwords;
}

} // namespace swell::regalloc
