// Encodes and prints one function.

#include "emit/emit.h"

#include "emit/debug/sections.h"
#include "support/error.h"
#include "target/encoding/encoding.h"
#include "target/encoding/opcodes.h"
#include "target/isa/immediates.h"
#include "target/syntax/printer.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <utility>

namespace swell::emit {

using namespace llvm::ELF;
using mir::CodeInstruction;
using mir::Reference;
using target::Opcode;

namespace {

constexpr unsigned entryAlignment = 256;
constexpr unsigned instructionAlignment = 4;

struct SymbolReference {
  uint32_t relocation;
  std::string_view suffix;
};

std::optional<SymbolReference> symbolReference(Reference reference) {
  switch (reference) {
  case Reference::SymbolLow:
    return {{R_AMDGPU_REL32_LO, "@rel32@lo"}};
  case Reference::SymbolHigh:
    return {{R_AMDGPU_REL32_HI, "@rel32@hi"}};
  case Reference::GotLow:
    return {{R_AMDGPU_GOTPCREL32_LO, "@gotpcrel32@lo"}};
  case Reference::GotHigh:
    return {{R_AMDGPU_GOTPCREL32_HI, "@gotpcrel32@hi"}};
  case Reference::AbsoluteLow:
    return {{R_AMDGPU_ABS32_LO, "@abs32@lo"}};
  case Reference::AbsoluteHigh:
    return {{R_AMDGPU_ABS32_HI, "@abs32@hi"}};
  default:
    return std::nullopt;
  }
}

int32_t addendOf(const target::Instruction& instruction) {
  return std::ranges::find(instruction.sources, target::code::literal, &target::Operand::code)->literal;
}

/// Firmware that preloads arguments enters a kernel 256 bytes in. Older firmware starts here, and loads them itself.
std::vector<target::Instruction> preloadFallback(const ir::Function& kernel) {
  using target::Operand;
  constexpr Opcode loads[] = {Opcode::s_load_b32, Opcode::s_load_b64, Opcode::s_load_b128, Opcode::s_load_b256};
  const target::EntryLayout& entry = kernel.abi.entry;
  std::vector<target::Instruction> code;
  for (unsigned done = 0; done < entry.preloadedDwords;) {
    unsigned first = entry.firstPreloaded + done;
    unsigned dwords = std::min(8u, std::bit_floor(entry.preloadedDwords - done));
    while (first % std::min(dwords, 4u))
      dwords /= 2;
    code.push_back({.opcode = loads[std::countr_zero(dwords)],
                    .modifiers = {.immediate = int32_t(4 * done)},
                    .results = {Operand::registers(first, dwords)},
                    .sources = {Operand::registers(entry[target::ImplicitInput::KernargPointer], 2)}});
    done += dwords;
  }
  code.push_back({.opcode = Opcode::s_waitcnt,
                  .modifiers = {.immediate = target::packWaitCounts(kernel.subtarget.generation, {.lgkm = 0})}});
  int32_t skipped = (entryAlignment - codeSize(kernel.subtarget, code)) / 4 - 1;
  code.push_back({.opcode = Opcode::s_branch, .modifiers = {.immediate = skipped}});
  return code;
}

class Encoder {
public:
  Encoder(const ir::Function& function, const mir::Code& code)
      : function(function), code(code), subtarget(function.subtarget), blockStart(code.blocks.size()) {}

  void encode(FunctionCode& result) {
    Definition& definition = result.definition;
    uint32_t location = 0;
    if (moveTo(location, function.location))
      result.lines.push_back({0, location});
    if (function.abi.entry.preloadedDwords) {
      constexpr uint32_t nop = 0xbf800000;
      target::encode(subtarget, preloadFallback(function), words);
      words.resize(entryAlignment / 4, nop);
    }
    for (mir::BlockId block(0); block.index < code.blocks.size(); ++block.index) {
      blockStart[block] = words.size();
      const std::vector<CodeInstruction>& instructions = code.blocks[block].instructions;
      for (auto instruction = instructions.begin(); instruction != instructions.end(); ++instruction) {
        if (moveTo(location, instruction->location))
          result.lines.push_back({uint32_t(4 * words.size()), location});
        const bool isPair = instruction->encoding == target::Encoding::DualX;
        if (function.module->describesVariables)
          offsets.insert(offsets.end(), 1 + isPair, 4 * words.size());
        if (isPair) {
          encodePair(subtarget, instruction[0], instruction[1], words);
          ++instruction;
          continue;
        }
        target::encode(subtarget, *instruction, words);
        if (instruction->opcode == Opcode::s_getpc_b64)
          programCounter = words.size();
        if (instruction->reference != Reference::None)
          noteReference(*instruction, definition);
      }
    }
    std::ranges::for_each(branches, [&](const Branch& branch) { resolve(branch); });
    definition.size = 4 * words.size();
    offsets.push_back(definition.size);
    definition.bytes.assign(reinterpret_cast<const char*>(words.data()), definition.size);
  }

  void print(std::string& text) const {
    uint32_t location = 0;
    auto printLocation = [&](uint32_t next) {
      if (!moveTo(location, next) || !hasDebugInformation(*function.module))
        return;
      const ir::SourceLocation& source = function.module->locations[location];
      append(text, "\t.loc\t", source.file + 1, ' ', source.line, ' ', source.column, '\n');
    };
    printLocation(function.location);
    if (function.abi.entry.preloadedDwords) {
      for (const target::Instruction& instruction : preloadFallback(function))
        append(text, '\t', toString(subtarget, instruction), '\n');
      append(text, "\t.p2align\t", std::countr_zero(entryAlignment), '\n');
    }
    IndexMap<mir::BlockId, bool> isTarget(code.blocks.size());
    for (const Branch& branch : branches)
      isTarget[branch.target] = true;
    uint32_t branchesSeen = 0;
    for (mir::BlockId block(0); block.index < code.blocks.size(); ++block.index) {
      if (isTarget[block])
        append(text, label(block.index), ":\n");
      for (const CodeInstruction& instruction : code.blocks[block].instructions) {
        if (instruction.encoding != target::Encoding::DualY) {
          printLocation(instruction.location);
          text += '\t';
        }
        target::print(text, subtarget, instruction, expressionOf(instruction, branchesSeen));
        if (instruction.encoding != target::Encoding::DualX)
          text += '\n';
      }
    }
  }

  std::vector<uint32_t> offsets; ///< see `EncodedFunction`

private:
  /// A reference to a block from word `word`, in dwords from the start of the function.
  struct Branch {
    Reference kind;
    mir::BlockId target;
    uint32_t word;
    uint32_t origin;
  };

  const ir::Function& function;
  const mir::Code& code;
  const target::Subtarget& subtarget;
  std::vector<uint32_t> words;
  IndexMap<mir::BlockId, uint32_t> blockStart;
  std::vector<Branch> branches;
  uint32_t programCounter = 0; ///< what the last `s_getpc_b64` gave

  /// Says whether `next` starts another row of the line table. Code without a location stays in the row before it.
  static bool moveTo(uint32_t& location, uint32_t next) { return next && std::exchange(location, next) != next; }

  void noteReference(const CodeInstruction& instruction, Definition& definition) {
    uint32_t last = words.size() - 1;
    if (auto reference = symbolReference(instruction.reference)) {
      definition.relocations.push_back(
          {4 * uint64_t(last), reference->relocation, SymbolId(instruction.referent), addendOf(instruction)});
      words[last] = 0;
      return;
    }
    uint32_t origin = instruction.reference == Reference::Block ? last + 1 : programCounter;
    branches.push_back({instruction.reference, mir::BlockId(instruction.referent), last, origin});
  }

  void resolve(const Branch& branch) {
    int64_t distance = int64_t(blockStart[branch.target]) - branch.origin;
    uint32_t& word = words[branch.word];
    if (branch.kind != Reference::Block)
      word = 4 * distance >> (branch.kind == Reference::BlockHigh ? 32 : 0);
    else if (llvm::isInt<16>(distance))
      word = (word & 0xffff0000) | uint16_t(distance);
    else
      internalError("a branch is out of range");
  }

  std::string label(uint32_t block) const { return concat(".LBB", function.symbol.index, '_', block); }

  std::string expressionOf(const CodeInstruction& instruction, uint32_t& branchesSeen) const {
    if (instruction.reference == Reference::None)
      return {};
    if (auto reference = symbolReference(instruction.reference)) {
      const ir::Symbol& symbol = function.module->symbols[ir::SymbolId(instruction.referent)];
      int32_t addend = addendOf(instruction);
      return concat(quoteSymbol(symbolName(symbol)), reference->suffix, addend < 0 ? "" : "+", addend);
    }
    const Branch& branch = branches[branchesSeen++];
    if (branch.kind == Reference::Block)
      return label(instruction.referent);
    return concat('(', label(instruction.referent), '-',
                  quoteSymbol(symbolName(function.module->symbols[function.symbol])), '-', 4 * branch.origin,
                  branch.kind == Reference::BlockLow ? ")&4294967295" : ")>>32");
  }
};

} // namespace

FunctionCode encodeFunction(const ir::Function& function, const mir::Function& machine, const mir::Code& code,
                            bool withListing) {
  FunctionCode result{.location = function.location, .resources = code.resources};
  Definition& definition = result.definition;
  definition.symbol = SymbolId(function.symbol.index);
  definition.alignment =
      std::max<uint64_t>(function.module->symbols[function.symbol].alignment,
                         isEntryPoint(function.signature.convention) ? entryAlignment : instructionAlignment);
  Encoder encoder(function, code);
  encoder.encode(result);
  if (function.module->describesVariables) {
    const EncodedFunction encoded{function, machine, code, encoder.offsets};
    result.variables = locateVariables(encoded);
    result.callFrame = describeCallFrame(encoded);
  }
  if (withListing)
    encoder.print(definition.listing);
  return result;
}

} // namespace swell::emit
