// Decides how far helper lanes run. As in ACO, that is up to one place, which all lanes pass together.
//
// A derivative needs them, for all that it is computed from. gfx11's attributes need only the registers of a whole
// quad. Those come cheapest with helpers running, but can be had without, so an attribute keeps the helpers only as
// long as the program could not tell.

#include "lower/graphics/helper_needs.h"

#include "ir/analysis/loops.h"
#include "ir/intrinsics.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::lower {
using namespace ir;

namespace {

bool keepsOutputsWhole(const Function& function) {
  return function.signature.convention == CallingConvention::PixelShader && function.attribute("amdgpu-ps-wqm-outputs");
}

/// Whether it asks for helper lanes only in a shader that has another reason to run them.
bool sharesHelpers(const Instruction& instruction) {
  using enum Intrinsic;
  return instruction.is(softwqm) || instruction.is(set_inactive) || instruction.is(strict_wwm) || instruction.is(wwm);
}

bool mayTouchStack(const Instruction& instruction) {
  const AddressSpace space = instruction.memory.space;
  return instruction.op == Op::Call ||
         ((isAccess(instruction.op) || isTransfer(instruction.op)) &&
          (space == AddressSpace::Private || space == AddressSpace::Flat || isTransfer(instruction.op)));
}

class Analysis {
public:
  explicit Analysis(const Function& function)
      : function(function), loops(loopsOf(function)), isSelfContained(function.valueCount()) {}

  HelperNeeds run() {
    findCommonBlocks();
    findDerivatives();
    if (!derivatives.empty())
      stopAfter(derivatives.back());
    serveAttributes();
    findNeededValues();
    return std::move(needs);
  }

private:
  /// All lanes pass a block together if it is in no loop and no edge leads past it. A block or a loop that leads
  /// nowhere counts as leading past all.
  void findCommonBlocks() {
    needs.isCommon.resize(function.blockCount());
    Block furthest = Function::entry();
    for (Block first = Function::entry(); first.index < function.blockCount();) {
      needs.isCommon[first] = furthest <= first && !loops.isHeader(first);
      const Block last = loops.isHeader(first) ? loops.latch(first) : first;
      Block reach = last;
      for (; first <= last; ++first.index)
        for (Block successor : function[first].successors)
          reach = std::max(reach, successor);
      furthest = std::max(furthest, reach > last ? reach : Block(function.blockCount()));
    }
  }

  /// Whether `user` can compute `value` again in lanes that have not been running.
  bool canRepeat(Value value, Value user) const {
    const Instruction& instruction = function[value];
    return !instruction.divergent || instruction.is(Intrinsic::lds_param_load) ||
           (isSelfContained[value] && (instruction.isPure() || instruction.block == function[user].block));
  }

  bool isDerivative(Value value) const {
    const Instruction& instruction = function[value];
    if (!isShader(function.signature.convention) || !usesQuads(function, instruction))
      return false;
    if (instruction.is(Intrinsic::strict_wqm))
      return !isSelfContained[value];
    for (auto [index, operand] : llvm::enumerate(function.operands(value)))
      if (index < 3 && quadOperands(instruction) >> index & 1 && !function[operand].is(Intrinsic::lds_param_load))
        return true;
    return !quadOperands(instruction) && !instruction.is(Intrinsic::lds_param_load);
  }

  void findDerivatives() {
    bool needsHelpers = false;
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        const Instruction& instruction = function[value];
        isSelfContained[value] =
            instruction.operandCount() && !(instruction.traits() & (trait::Pinned | trait::Reads | trait::Writes)) &&
            llvm::all_of(function.operands(value), [&](Value operand) { return canRepeat(operand, value); });
        const bool derives = isDerivative(value);
        needsHelpers |= derives;
        if (derives || sharesHelpers(instruction))
          derivatives.push_back(value);
      }
    }
    if (!needsHelpers)
      derivatives.clear();
  }

  void stopAfter(Value value) {
    needs.wakesHelpers = true;
    Block block = function[value].block;
    while (block.index < function.blockCount() && !needs.isCommon[block])
      ++block.index;
    needs.stop = block.index == function.blockCount() ? Value()
                 : block == function[value].block     ? function.next(value)
                                                      : function.firstNonPhi(block);
  }

  /// Whether running helpers could change what the program does. Their addresses and rounds may be anything.
  bool couldNotice(const Instruction& instruction) const {
    if (isVisibleOutside(instruction) || instruction.op == Op::Call || instruction.op == Op::InlineAsm)
      return true;
    if (instruction.op == Op::Load || (instruction.op == Op::CondBr && loops.loopOf(instruction.block)))
      return instruction.divergent;
    return instruction.traits() & trait::Convergent && !instruction.type.isVoid() && !usesQuads(function, instruction);
  }

  void serveAttributes() {
    auto isLoadedApart = [&](Value operand) {
      return function[operand].is(Intrinsic::lds_param_load) && !needs.isCommon[function[operand].block];
    };
    bool isPastStop = !needs.wakesHelpers;
    bool mayBeWhole = isShader(function.signature.convention);
    Value last;
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        const Instruction& instruction = function[value];
        isPastStop |= value == needs.stop;
        mayBeWhole &= !instruction.is(Intrinsic::kill) && !(isPastStop && couldNotice(instruction));
        if (!quadOperands(instruction) && !instruction.is(Intrinsic::lds_param_load) &&
            !instruction.is(Intrinsic::strict_wqm))
          continue;
        if (!mayBeWhole || !needs.isCommon[block] ||
            (quadOperands(instruction) && llvm::any_of(function.operands(value), isLoadedApart)))
          needs.inPartialQuads.push_back(value);
        else if (isPastStop)
          last = value;
      }
    }
    if (last)
      stopAfter(last);
  }

  /// Helpers must also take the branches that the live lanes take, and may get values through their stack.
  void findNeededValues() {
    needs.isNeeded.resize(function.valueCount());
    std::vector<Value> pending = derivatives;
    std::vector<Value> stackWriters;
    const Value last = derivatives.empty() ? Value() : derivatives.back();
    for (Block block : IndexRange<Block>{last ? function[last].block.index + 1 : 0})
      for (Value value : function.instructions(block))
        if (function.op(value) != Op::CondBr && function[value].hasSideEffects() && mayTouchStack(function[value]))
          stackWriters.push_back(value);
    for (Block block : function.blocks())
      if (last && (!needs.stop || block < function[needs.stop].block) && function[block].successors.size() > 1)
        pending.push_back(function.terminator(block));
    while (!pending.empty()) {
      const Value value = pending.back();
      pending.pop_back();
      if (needs.isNeeded[value])
        continue;
      needs.isNeeded[value] = true;
      llvm::append_range(pending, function.operands(value));
      if (mayTouchStack(function[value]) && !function.stackSlots.empty())
        llvm::append_range(pending, std::exchange(stackWriters, {}));
    }
  }

  const Function& function;
  const LoopForest& loops;
  HelperNeeds needs;
  std::vector<Value> derivatives;
  IndexMap<Value, bool> isSelfContained; ///< computed from nothing but attributes and uniform values
};

} // namespace

unsigned quadOperands(const Instruction& instruction) {
  using enum Intrinsic;
  if (instruction.is(interp_inreg_p10) || instruction.is(interp_inreg_p10_f16) || instruction.is(interp_p10_rtz_f16))
    return 0b101;
  return instruction.is(interp_inreg_p2) || instruction.is(interp_inreg_p2_f16) || instruction.is(interp_p2_rtz_f16);
}

bool usesQuads(const Function& function, const Instruction& instruction) {
  using enum Intrinsic;
  if (instruction.op != Op::Intrinsic)
    return instruction.op == Op::Ret && instruction.operandCount() && keepsOutputsWhole(function);
  if (instruction.is(image_sample))
    return function.signature.convention == CallingConvention::PixelShader;
  return instruction.is(wqm) || instruction.is(strict_wqm) || instruction.is(lds_param_load) ||
         quadOperands(instruction);
}

bool isVisibleOutside(const Instruction& instruction) {
  if (instruction.op == Op::Call)
    return instruction.hasSideEffects();
  if (instruction.op != Op::Intrinsic)
    return instruction.op >= Op::Store && instruction.op <= Op::MemSet && instruction.op != Op::Fence &&
           instruction.memory.space != AddressSpace::Private;
  using enum Intrinsic;
  static constexpr Intrinsic writers[] = {export_, export_compr, export_row, image_store, global_load_lds, load_to_lds};
  static constexpr Intrinsic queries[] = {live_mask, ps_live, live_quads, init_whole_wave};
  const Intrinsic intrinsic = instruction.intrinsic();
  const bool isAtomic = !(~traitsOf(intrinsic) & (trait::Writes | trait::Divergent));
  const BufferAccess& buffer = info(intrinsic).buffer;
  return llvm::is_contained(writers, intrinsic) || (isAtomic && !llvm::is_contained(queries, intrinsic)) ||
         buffer.isStore() || buffer.action == BufferAction::ToLds;
}

HelperNeeds findHelperNeeds(const Function& function) {
  return Analysis(function).run();
}

} // namespace swell::lower
