// A DPP move that one instruction reads becomes that instruction's own DPP form.

#include "combine/combine.h"
#include "select/operation.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace swell::combine {
namespace {

using namespace select;
using enum target::Opcode;
using mir::Instruction;
using mir::Operand;
using target::Encoding;
using target::Flag;
using target::Opcode;

/// The value of source 0 that makes the result source 1.
constexpr std::pair<Opcode, uint32_t> identities[] = {
    {v_add_nc_u32, 0},       {v_or_b32, 0},           {v_xor_b32, 0},         {v_max_u32, 0},
    {v_and_b32, UINT32_MAX}, {v_min_u32, UINT32_MAX}, {v_min_i32, INT32_MAX}, {v_max_i32, 0x80000000},
};

class PermutationFolder {
public:
  PermutationFolder(mir::Function& function, const ValueFacts& facts) : function(function), facts(facts) {}

  bool run() {
    bool changed = false;
    for (mir::BlockId block : function.blockIds()) {
      // The lanes that are active must be the same for the move and for its reader.
      sinceChangeOfLanes.clear();
      for (Instruction*& instruction : function.blocks[block].instructions) {
        if (instruction->is(mir::Pseudo::InlineAssembly) || instruction->is(mir::Pseudo::Call) ||
            instruction->changesLanes)
          sinceChangeOfLanes.clear();
        if (instruction->is(v_mov_b32) && instruction->encoding != Encoding::Native)
          sinceChangeOfLanes.insert(instruction);
        else if (!sinceChangeOfLanes.empty() && instruction->isReal())
          changed |= fold(instruction, 0) || fold(instruction, 1);
      }
    }
    return changed;
  }

private:
  bool isIdentity(Opcode opcode, const Operand& old) const {
    const Instruction* maker = old.isValue() ? facts.entries[old.value()].definition : nullptr;
    return maker && maker->is(mir::Pseudo::Copy) && maker->source(0).isConstant() &&
           llvm::is_contained(identities, std::pair(opcode, uint32_t(Source(maker->source(0)).bits)));
  }

  bool fold(Instruction*& user, unsigned slot) {
    const target::OpcodeInfo& info = target::info(user->opcode);
    if (slot >= user->sourceCount || !user->source(slot).isValue() || user->encoding != Encoding::Native)
      return false;
    const ValueFacts::Entry& moved = facts.entries[user->source(slot).value()];
    if (moved.uses != 1 || !sinceChangeOfLanes.contains(moved.definition))
      return false;

    const Instruction& move = *moved.definition;
    const Opcode opcode = slot == 0 ? user->opcode : info.commuted;
    const target::Modifiers& own = user->modifiers;
    const bool hasSigns = own.neg || own.abs;
    if (opcode == invalid || !hasEncoding(function.subtarget, opcode, move.encoding) || user->sourceCount > 2 ||
        user->implicitSources || info.resultCount != 1 || info.has(Flag::Compare) || own.clamp || own.omod ||
        own.opSel || (hasSigns && (slot != 0 || move.encoding == Encoding::Dpp8)))
      return false;
    if (permutesSecondSource(function.subtarget, opcode))
      return false;
    // The short encodings reach only half of the registers with 16-bit operands.
    if (function.subtarget.has(target::Feature::True16) && (info.sources[0].is16Bit() || info.results[0].is16Bit()))
      return false;

    llvm::SmallVector<Operand, 3> sources{move.source(0)};
    if (user->sourceCount == 2)
      sources.push_back(user->source(1 - slot));
    if (function.bankOf(sources.back()) != mir::Bank::Vector || sources.back().dwords != 1 ||
        user->result().dwords != 1)
      return false;
    // A lane that the move leaves alone must come out as the other source.
    const bool keepsOld = move.implicitSources;
    if (keepsOld && (user->sourceCount != 2 || !isIdentity(opcode, move.source(1))))
      return false;
    if (keepsOld)
      sources.push_back(Operand(sources.back()));

    Instruction* folded = function.create(*user, {keepsOld ? user->result().tiedTo(2) : user->result()}, sources);
    folded->opcode = opcode;
    folded->encoding = move.encoding;
    folded->implicitSources = keepsOld;
    folded->modifiers = move.modifiers;
    folded->modifiers.neg = own.neg;
    folded->modifiers.abs = own.abs;
    user = folded;
    return true;
  }

  mir::Function& function;
  const ValueFacts& facts;
  llvm::SmallPtrSet<const Instruction*, 8> sinceChangeOfLanes;
};

} // namespace

bool foldLanePermutations(mir::Function& function, const ValueFacts& facts) {
  return PermutationFolder(function, facts).run();
}

} // namespace swell::combine
