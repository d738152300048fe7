// A derivative compares the four pixels of a quad, so the lanes of a quad that cover no pixel must run too, as helpers,
// without any effect. Here they are ordinary lanes: they wake as the shader starts, branch round its side effects, and
// stop at the first place after the last derivative that all lanes pass together. A kill is an edge to the exit. The
// passes that follow thus need know nothing of either. It assumes shaped control flow.
//
// The wave keeps a mask of its live lanes, those that are neither helpers nor killed. These intrinsics are made here:
//
//   wake_helpers     turns on every lane of a quad that has an active one
//   keep_lanes(c)    turns off for good the lanes where `c` fails; only where all lanes pass together
//   retire_lanes(c)  takes them out of the live mask, and ends the wave if that leaves none
//   kill(c)          does both; only where all lanes pass together, and none is a helper
//   live_quads       whether the lane's quad has a live lane
//   partial_quads    `lds_param_load`, where the rest of a quad may be waiting in another branch. An interpolation in
//                    such a place gets one more operand, and loads its attribute again

#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "lower/graphics/graphics.h"
#include "support/error.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::lower {
using namespace ir;

namespace {

/// For an interpolation, a bit for each operand that it reads from other lanes of the quad.
unsigned quadOperands(const Instruction& instruction) {
  using enum Intrinsic;
  if (instruction.is(interp_inreg_p10) || instruction.is(interp_inreg_p10_f16) || instruction.is(interp_p10_rtz_f16))
    return 0b101;
  return instruction.is(interp_inreg_p2) || instruction.is(interp_inreg_p2_f16) || instruction.is(interp_p2_rtz_f16);
}

bool usesAttributeQuads(const Instruction& instruction) {
  return instruction.is(Intrinsic::lds_param_load) || quadOperands(instruction);
}

bool discards(const Instruction& instruction) {
  return instruction.is(Intrinsic::kill) || instruction.is(Intrinsic::wqm_demote);
}

/// Whether a helper lane must not run the instruction. Its own stack it does need.
bool isVisibleOutside(const Instruction& instruction) {
  if (instruction.op != Op::Intrinsic)
    return instruction.op >= Op::Store && instruction.op <= Op::MemSet && instruction.op != Op::Fence &&
           instruction.memory.space != AddressSpace::Private;
  using enum Intrinsic;
  static constexpr Intrinsic writers[] = {export_, export_compr, export_row, image_store, global_load_lds, load_to_lds};
  static constexpr Intrinsic queries[] = {live_mask, ps_live, live_quads};
  const Intrinsic intrinsic = instruction.intrinsic();
  const bool isAtomic = !(~traitsOf(intrinsic) & (trait::Writes | trait::Divergent));
  const BufferAccess& buffer = info(intrinsic).buffer;
  return llvm::is_contained(writers, intrinsic) || (isAtomic && !llvm::is_contained(queries, intrinsic)) ||
         buffer.isStore() || buffer.action == BufferAction::ToLds;
}

class HelperLanes {
public:
  explicit HelperLanes(Function& function)
      : function(function), builder(function), convention(function.signature.convention) {}

  bool run() {
    if (!concernsFunction())
      return false;
    removeDeadCode(function);
    findCommonBlocks();
    survey();
    reloadAttributes();
    if (lastNeed)
      findEndOfHelpers();
    const std::vector<Value> guarded = findSideEffects();
    for (Value effect : llvm::reverse(guarded))
      guard(effect);
    for (const Discard& discard : llvm::reverse(discarding))
      lower(discard);
    if (!exits.empty())
      joinExits();
    if (!exits.empty() || (lastNeed && !endOfHelpers))
      returnWithLiveLanes();
    return !guarded.empty() || !exits.empty();
  }

private:
  struct Discard {
    Value value;
    bool isCommon;
    bool meetsHelpers = false;
  };

  bool needsHelpers(const Instruction& instruction) const {
    if (instruction.is(Intrinsic::image_sample))
      return convention == CallingConvention::PixelShader;
    return isShader(convention) && (instruction.is(Intrinsic::wqm) || instruction.is(Intrinsic::strict_wqm));
  }

  bool concernsFunction() const {
    if (convention == CallingConvention::PixelShader && function.attribute("amdgpu-ps-wqm-outputs"))
      fail("the attribute amdgpu-ps-wqm-outputs is not supported");
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (const Instruction& instruction = function[value];
            instruction.op == Op::Intrinsic &&
            (needsHelpers(instruction) || discards(instruction) || usesAttributeQuads(instruction)))
          return true;
    return false;
  }

  /// All lanes pass a block together if it is in no loop and no edge leads past it.
  void findCommonBlocks() {
    const LoopForest& loops = loopsOf(function);
    isCommon.resize(function.blockCount());
    Block furthest = Function::entry();
    for (Block block : function.blocks()) {
      isCommon[block] = furthest <= block && !loops.loopOf(block);
      for (Block successor : function[block].successors)
        furthest = std::max(furthest, successor);
    }
  }

  bool observesLanes() const {
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (const Instruction& each = function[value]; each.traits() & trait::Convergent && !each.type.isVoid() &&
                                                       !usesAttributeQuads(each) && !needsHelpers(each))
          return true;
    return false;
  }

  /// Finds the discards, the last instruction that needs helpers, and what runs where a quad may be incomplete.
  void survey() {
    bool followsKill = false;
    // Interpolation alone must not wake lanes that the program could notice.
    const bool mayWake = !observesLanes();
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        const Instruction& instruction = function[value];
        auto isLoadedApart = [&](Value operand) {
          return function[operand].is(Intrinsic::lds_param_load) && !isCommon[function[operand].block];
        };
        const bool hasWholeQuads =
            isShader(convention) && isCommon[block] && !followsKill &&
            !(quadOperands(instruction) && llvm::any_of(function.operands(value), isLoadedApart));
        if (instruction.is(Intrinsic::strict_wqm) && !hasWholeQuads)
          fail("llvm.amdgcn.strict.wqm is not supported in a branch, in a loop or after a kill");
        if (needsHelpers(instruction) || (usesAttributeQuads(instruction) && hasWholeQuads && mayWake))
          lastNeed = value;
        else if (usesAttributeQuads(instruction))
          inPartialQuads.push_back(value);
        if (discards(instruction))
          discarding.push_back({value, isCommon[block]});
        followsKill |= instruction.is(Intrinsic::kill);
      }
    }
    if (!discarding.empty() && !isShader(convention))
      fail("llvm.", name(function[discarding[0].value].intrinsic()), " is supported only in a shader's entry point");
  }

  void reloadAttributes() {
    IndexMap<Value, Value> ownLanes(function.valueCount());
    for (Value value : inPartialQuads) {
      builder.insertBefore(value);
      if (quadOperands(function[value]))
        function.addOperand(value, builder.boolean(true));
      else
        ownLanes[value] = builder.intrinsic(Intrinsic::partial_quads, f32, function.operands(value));
    }
    ownLanes.resize(function.valueCount());
    for (Block block : function.blocks())
      for (Value user : function.instructions(block))
        for (auto [index, operand] : llvm::enumerate(function.operands(user)))
          if (ownLanes[operand] && !(index < 3 && quadOperands(function[user]) >> index & 1))
            function.setOperand(user, index, ownLanes[operand]);
  }

  Value liveMask() { return builder.intrinsic(Intrinsic::live_mask, i1); }
  void keepLanes(Value mask) { builder.intrinsic(Intrinsic::keep_lanes, voidType, {mask}); }

  void findEndOfHelpers() {
    builder.insertAtEnd(Function::entry());
    builder.intrinsic(Intrinsic::wake_helpers, voidType);
    Block block = function[lastNeed].block;
    while (block.index < function.blockCount() && !isCommon[block])
      ++block.index;
    if (block.index == function.blockCount())
      return;
    if (block == function[lastNeed].block)
      builder.insertAfter(lastNeed);
    else
      builder.insertBefore(function.firstNonPhi(block));
    endOfHelpers = liveMask();
    keepLanes(endOfHelpers);
  }

  /// The first of each run of side effects that helpers reach. It also notes the discards that they do.
  std::vector<Value> findSideEffects() {
    std::vector<Value> found;
    auto discard = discarding.begin();
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        const Instruction& instruction = function[value];
        if (!lastNeed || value == endOfHelpers)
          return found;
        if (instruction.op == Op::Call && instruction.hasSideEffects())
          fail("a call that may write memory is not supported ahead of a derivative");
        if (discards(instruction))
          discard++->meetsHelpers = true;
        const Value previous = function.previous(value);
        if (isVisibleOutside(instruction) && !(previous && continuesRun(previous)))
          found.push_back(value);
      }
    }
    return found;
  }

  /// A run ends with an effect that has a result.
  bool continuesRun(Value value) const { return isVisibleOutside(function[value]) && function.type(value).isVoid(); }

  void guard(Value first) {
    Value last = first;
    while (continuesRun(last) && isVisibleOutside(function[function.next(last)]))
      last = function.next(last);
    const Block before = function[first].block;
    const Block after = function.splitBlock(function.next(last));
    builder.insertAtEnd(before);
    builder.br(after);
    const Block body = function.splitBlock(first);
    builder.insertAtEnd(before);
    builder.condBr(liveMask(), body, after);
    if (const Type type = function.type(last); !type.isVoid()) {
      builder.insertBefore(last);
      const Value result = builder.append(function[last], function.operands(last));
      function.replace(last, builder.phi(after, type, {result, builder.undef(type)}));
    }
  }

  void lower(const Discard& discard) {
    const Value condition = function.operand(discard.value, 0);
    const bool demotes = discard.meetsHelpers && function[discard.value].is(Intrinsic::wqm_demote);
    builder.insertBefore(discard.value);
    if (function.isConstant(condition, 1)) {
      // No lane goes.
    } else if (discard.isCommon && !discard.meetsHelpers) {
      builder.intrinsic(Intrinsic::kill, voidType, {condition});
    } else {
      // A geometry shader must go on to send its last message, even with no lane.
      if (convention == CallingConvention::GeometryShader)
        fail("a kill in a branch or a loop of a geometry shader is not supported");
      builder.intrinsic(Intrinsic::retire_lanes, voidType, {condition});
      const Value stays = demotes ? builder.intrinsic(Intrinsic::live_quads, i1) : condition;
      discard.isCommon ? keepLanes(stays) : leaveUnless(stays, discard.value);
    }
    function.remove(discard.value);
  }

  void leaveUnless(Value stays, Value position) {
    const Block before = function[position].block;
    const Block after = function.splitBlock(position);
    exits.push_back(function.addBlock());
    builder.insertAtEnd(before);
    builder.condBr(stays, after, exits.back());
  }

  Value findReturn() const {
    for (Block block : function.blocks())
      if (Value last = function.terminator(block); last && function.op(last) == Op::Ret)
        return last;
    return {};
  }

  void joinExits() {
    Value ret = findReturn();
    Block end;
    if (ret) {
      const Block before = function[ret].block;
      end = function.splitBlock(ret);
      builder.insertAtEnd(before);
      builder.br(end);
      for (auto [index, result] : llvm::enumerate(function.operands(ret))) {
        llvm::SmallVector<Value, 4> incoming(exits.size() + 1, builder.undef(function.type(result)));
        incoming[0] = result;
        function.setOperand(ret, index, builder.phi(end, function.type(result), incoming));
      }
    } else {
      end = function.addBlock();
      builder.insertAtEnd(end);
      llvm::SmallVector<Value, 4> results;
      for (const Parameter& result : function.signature.results)
        results.push_back(builder.undef(result.type));
      builder.ret(results);
    }
    for (Block exit : exits) {
      builder.insertAtEnd(exit);
      builder.br(end);
    }
  }

  /// The code that follows a shader with results takes EXEC as the pixels to write.
  void returnWithLiveLanes() {
    if (Value ret = findReturn(); ret && !function.signature.results.empty()) {
      builder.insertBefore(ret);
      keepLanes(liveMask());
    }
  }

  Function& function;
  Builder builder;
  CallingConvention convention;
  IndexMap<Block, bool> isCommon;
  Value lastNeed;
  Value endOfHelpers;
  std::vector<Discard> discarding;
  std::vector<Value> inPartialQuads;
  std::vector<Block> exits; ///< one for each edge on which lanes leave
};

} // namespace

opt::ChangedControlFlow placeHelperLanes(Function& function) {
  return HelperLanes(function).run();
}

} // namespace swell::lower
