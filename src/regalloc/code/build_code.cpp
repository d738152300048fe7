// Turns allocated machine SSA into physical code: it expands each pseudo-instruction, and then adds the frame and the
// branches. All three banks have been assigned, on the wave's graph, and no phi is left.

#include "mir/printer.h"
#include "regalloc/code/copies.h"
#include "regalloc/code/debug_values.h"
#include "regalloc/code/frame.h"
#include "regalloc/code/layout.h"
#include "support/error.h"
#include "target/abi/shaders.h"
#include "target/isa/forms.h"
#include "target/isa/graphics.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;
using target::Opcode;

namespace {

class CodeBuilder {
public:
  CodeBuilder(const Function& function, const Allocation& allocation)
      : function(function), allocation(allocation), writer(function, allocation), spills(writer, allocation),
        copies(writer), debugValues(function, code), firstBlocks(function.blocks.size()),
        lastBlocks(function.blocks.size()) {
    code.subtarget = &function.subtarget;
    code.kind = function.kind;
    code.convention = function.convention;
    if (writer.hasSpare(CodeWriter::Spare::General))
      code.spareSgprs = writer.spare(CodeWriter::Spare::General);
  }

  Code run(const LoopForest& loops) {
    for (BlockId id : function.blockIds()) {
      firstBlocks[id] = startBlock(loops.depth(id));
      code.blocks[current].instructions.reserve(function.blocks[id].instructions.size() + 1);
      for (std::span<Instruction* const> rest = function.blocks[id].instructions; !rest.empty();)
        rest = rest.subspan(expandFirstOf(rest));
      lastBlocks[id] = current;
    }
    for (BlockId id : function.blockIds())
      for (BlockId successor : function.blocks[id].successors)
        code.blocks[lastBlocks[id]].successors.push_back(firstBlocks[successor]);
    if (earlyEnd)
      addEarlyEnd();
    addFrame(code, exits, writer, spills, allocation);
    layOutBranches(code, endings);
    return std::move(code);
  }

private:
  BlockId startBlock(uint32_t loopDepth) {
    current = code.blocks.add({.loopDepth = loopDepth});
    endings.add({});
    writer.writeTo(code.blocks[current].instructions);
    return current;
  }

  void expandReal(const Instruction& instruction) {
    CodeInstruction& result = writer.emit(
        {.opcode = instruction.opcode, .encoding = instruction.encoding, .modifiers = instruction.modifiers});
    std::ranges::transform(instruction.results(), result.results.begin(), &Operand::physical);
    std::span<const Operand> sources =
        instruction.sources().first(instruction.sourceCount - instruction.implicitSources);
    if (isImage(target::info(instruction.opcode).format))
      placeImageSources(result, sources);
    else
      std::ranges::transform(sources, result.sources.begin(), &Operand::physical);
    result.footprint = instruction.footprint;
    result.optionalWait = instruction.optionalWait;
    result.debugValues = debugValues.note(instruction);
  }

  /// The later runs of the address follow the slots.
  void placeImageSources(CodeInstruction& image, std::span<const Operand> sources) const {
    constexpr unsigned slots = target::slot::sampler + 1;
    std::ranges::transform(sources.first(slots), image.sources.begin(), &Operand::physical);
    auto registers = addressRegisters(image);
    for (const Operand& run : sources.subspan(slots))
      for (unsigned dword = 0; dword < run.dwords; ++dword)
        registers.push_back(run.code - target::code::firstVgpr + dword);
    setAddressRegisters(function.subtarget, image, registers);
  }

  /// It takes the place of a move to EXEC that nothing has seen.
  void setExec(target::Operand lanes) {
    const target::Operand exec = function.exec().physical();
    const Opcode move = exec.dwords == 1 ? Opcode::s_mov_b32 : Opcode::s_mov_b64;
    std::vector<CodeInstruction>& done = code.blocks[current].instructions;
    if (!done.empty() && done.back().opcode == move && done.back().results[0] == exec && !done.back().verbatim)
      done.pop_back();
    writer.emit(move, {exec}, {lanes});
  }

  void expandEarlyEnd(const Instruction& instruction) {
    endings[current] = {Opcode::s_cbranch_scc1, writer.location};
    endingEarly.push_back(current);
    const BlockId next = startBlock(code.blocks[current].loopDepth);
    code.blocks[endingEarly.back()].successors.push_back(next);
    if (!earlyEnd || instruction.changesLanes)
      earlyEnd = &instruction;
  }

  /// Writes the block that all early ends share. Results must still fall off the very end.
  void addEarlyEnd() {
    const BlockId last = current;
    const Instruction& ending = function.blocks[BlockId(function.blocks.size() - 1)].terminator();
    startBlock(0);
    for (BlockId block : endingEarly)
      code.blocks[block].successors.push_back(current);
    if (target::controlsOf<target::ExportControls>(earlyEnd->modifiers).done) {
      if (earlyEnd->changesLanes)
        setExec(target::Operand::integer(0, function.exec().dwords));
      writer.emit({.opcode = Opcode::exp, .modifiers = earlyEnd->modifiers});
    }
    writer.emit(Opcode::s_endpgm, {}, {});
    if (ending.is(Pseudo::Return) && ending.sourceCount) {
      startBlock(0);
      code.blocks[last].successors.push_back(current);
    }
  }

  void expandAbsoluteAddress(const Instruction& instruction) {
    for (unsigned half = 0; half < instruction.result().dwords; ++half) {
      CodeInstruction& move =
          writer.emit(Opcode::s_mov_b32, {target::Operand::registers(instruction.result().code + half)},
                      {{target::code::literal, 1, uint32_t(instruction.modifiers.immediate)}});
      move.reference = half ? Reference::AbsoluteHigh : Reference::AbsoluteLow;
      move.referent = instruction.auxiliary;
    }
  }

  // Each relocation is relative to its own literal, so its addend is that literal's distance from what `s_getpc` read.
  void expandAddress(const Instruction& instruction) {
    auto low = target::Operand::registers(instruction.result().code);
    auto high = target::Operand::registers(instruction.result().code + 1);
    writer.emit(Opcode::s_getpc_b64, {instruction.result().physical()}, {});
    uint32_t addend = instruction.modifiers.immediate + 4;
    if (function.subtarget.generation >= target::Generation::Gfx12) {
      writer.emit(Opcode::s_sext_i32_i16, {high}, {high}).glued = true;
      addend += 4;
    }
    auto add = [&](Opcode opcode, target::Operand half, uint32_t literal, Reference reference) {
      CodeInstruction& sum = writer.emit(opcode, {half}, {half, {target::code::literal, 1, literal}});
      sum.reference = reference;
      sum.referent = instruction.auxiliary;
      sum.glued = true;
    };
    add(Opcode::s_add_u32, low, addend, instruction.throughGot ? Reference::GotLow : Reference::SymbolLow);
    add(Opcode::s_addc_u32, high, addend + 8, instruction.throughGot ? Reference::GotHigh : Reference::SymbolHigh);
  }

  /// Labels and branches in the text cut it into blocks.
  void expandAssembly(const Instruction& instruction) {
    const std::vector<AssemblyInstruction>& text = function.assemblies[instruction.auxiliary];
    std::vector<BlockId> blockAt(text.size() + 1);
    std::vector<bool> startsBlock(text.size() + 1);
    for (size_t index = 0; index < text.size(); ++index)
      if (text[index].branchTarget >= 0)
        startsBlock[text[index].branchTarget] = startsBlock[index + 1] = true;
    std::vector<std::pair<BlockId, size_t>> branches;
    auto substitute = [&](target::Operand& operand) {
      if (operand.isPresent() && operand.code >= AssemblyInstruction::firstPlaceholder) {
        const Operand& actual = instruction.operands()[operand.code - AssemblyInstruction::firstPlaceholder];
        operand = actual.isConstant() ? actual.physical()
                                      : target::Operand::registers(actual.code + operand.literal, operand.dwords);
      }
    };

    for (size_t index = 0; index <= text.size(); ++index) {
      if (startsBlock[index]) {
        BlockId previous = current;
        blockAt[index] = startBlock(code.blocks[previous].loopDepth);
        if (index == 0 || text[index - 1].instruction.opcode != Opcode::s_branch)
          code.blocks[previous].successors.push_back(current);
      }
      if (index == text.size())
        break;
      if (text[index].branchTarget >= 0) {
        branches.emplace_back(current, index);
        continue;
      }
      CodeInstruction& copy = writer.emit(text[index].instruction);
      std::ranges::for_each(copy.results, substitute);
      std::ranges::for_each(copy.sources, substitute);
      copy.verbatim = true;
    }
    for (auto [block, index] : branches) {
      auto& successors = code.blocks[block].successors;
      successors.insert(successors.begin(), blockAt[text[index].branchTarget]);
      const Opcode branch = text[index].instruction.opcode;
      if (branch != Opcode::s_branch && target::info(branch).inverse == Opcode::invalid)
        fail("inline assembly branches with ", target::nameOf(branch), ", which is not supported");
      endings[block] = {branch, writer.location};
    }
  }

  void expandExit(const Instruction& instruction) {
    const std::span<const Operand> sources =
        instruction.sources().first(instruction.sourceCount - instruction.changesLanes);
    if (instruction.changesLanes)
      setExec(instruction.sources().back().physical());
    if (function.kind == FunctionKind::Callable || instruction.is(Pseudo::TailCall)) {
      writer.emit(Opcode::s_setpc_b64, {}, {instruction.source(0).physical()});
      exits.push_back({current, sources});
    } else if (sources.empty()) {
      writer.emit(Opcode::s_endpgm, {}, {});
    } else {
      for (const Operand& result : sources)
        if (target::abi::isDisplaced(result.code))
          writer.emit(Opcode::s_mov_b32, {target::Operand::registers(result.code - target::abi::displacedInputs)},
                      {result.physical()});
    }
  }

  /// Returns how many instructions it took.
  size_t expandFirstOf(std::span<Instruction* const> instructions) {
    const Instruction& first = *instructions.front();
    writer.location = first.location ? first.location : writer.location;
    if (first.is(Pseudo::Transfer))
      return spills.transferRun(instructions);
    expand(first);
    if (first.is(Pseudo::Call) || first.is(Pseudo::InlineAssembly))
      writer.forgetSpares();
    return 1;
  }

  void expand(const Instruction& instruction) {
    switch (instruction.pseudo) {
    case Pseudo::None:
      return expandReal(instruction);
    case Pseudo::Copy:
    case Pseudo::Join:
    case Pseudo::Split:
    case Pseudo::ParallelCopy:
      return copies.expand(instruction);

    case Pseudo::Address:
      return instruction.isAbsolute ? expandAbsoluteAddress(instruction) : expandAddress(instruction);
    case Pseudo::EndUnlessScc:
      return expandEarlyEnd(instruction);
    case Pseudo::InlineAssembly:
      return expandAssembly(instruction);
    case Pseudo::Call:
      writer.emit(Opcode::s_swappc_b64, {target::Operand::registers(target::abi::returnAddress, 2)},
                  {instruction.source(0).physical()});
      return;
    case Pseudo::Return:
    case Pseudo::TailCall:
      return expandExit(instruction);
    case Pseudo::Unreachable:
      writer.emit(Opcode::s_endpgm, {}, {});
      return;
    case Pseudo::Jump:
    case Pseudo::BranchOnScc:
    case Pseudo::BranchOnExec: {
      Opcode taken = instruction.is(Pseudo::BranchOnScc) ? Opcode::s_cbranch_scc1 : Opcode::s_cbranch_execnz;
      endings[current] = {taken, writer.location};
      return;
    }
    case Pseudo::Entry:
      debugValues.note(instruction);
      [[fallthrough]];
    case Pseudo::ScheduleBarrier: // a wait for nothing: no later pass moves across it, and then it goes
      writer.emit({.opcode = Opcode::s_waitcnt, .modifiers = {.immediate = UINT16_MAX}}).optionalWait = true;
      return;
    case Pseudo::ScheduleGroup:
    case Pseudo::GetLiveLanes:
    case Pseudo::SetLiveLanes:
    case Pseudo::Transfer:
    case Pseudo::Phi:
    case Pseudo::BranchOnLanes:
      internalError("cannot expand `", toString(function, instruction), "`");
    }
  }

  const Function& function;
  const Allocation& allocation;
  CodeWriter writer;
  SpillArea spills;
  CopyExpander copies;
  Code code;
  DebugValueRecorder debugValues;
  IndexMap<BlockId, Ending> endings;
  IndexMap<BlockId, BlockId> firstBlocks;
  IndexMap<BlockId, BlockId> lastBlocks;
  llvm::SmallVector<Exit, 1> exits;
  BlockId current;
  std::vector<BlockId> endingEarly;
  const Instruction* earlyEnd = nullptr; ///< the one that asks the most of the block that they share
};

} // namespace

Code buildCode(const Function& function, Analyses& analyses, const Allocation& allocation) {
  return CodeBuilder(function, allocation).run(analyses.loops());
}

} // namespace swell::regalloc
