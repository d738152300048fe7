// A derivative compares the four pixels of a quad, so the lanes of a quad that cover no pixel must run too, as helpers,
// without any effect. Here they are ordinary lanes: they wake as the shader starts, branch round its side effects, and
// leave where "helper_needs.h" says. A lane leaves by an edge to the exit, whether it is a helper or killed. The passes
// that follow thus need know nothing of either. It assumes shaped control flow.
//
// Where the whole wave is sure to be running, a change of EXEC does the work of such an edge. That holds in a block
// which all lanes pass together, but only up to the first edge: once a later pass finds that all lanes of some branch
// take it, it may put that branch last.
//
// The wave keeps a mask of its live lanes, those that are neither helpers nor killed. These intrinsics are made here:
//
//   wake_helpers     turns on every lane of a quad that has an active one
//   keep_lanes(c)    turns off for good the lanes where `c` fails
//   retire_lanes(c)  takes them out of the live mask, and ends the wave if that leaves none
//   kill(c)          does both; only where the whole wave is running, and no lane is a helper
//   live_quads       whether the lane's quad has a live lane
//   leave_with(m)    the function returns with EXEC set to `m`
//   partial_quads    `lds_param_load`, where the rest of a quad may be waiting in another branch. An interpolation in
//                    such a place gets one more operand, and loads its attribute again

#include "ir/analysis/divergence.h"
#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "lower/graphics/graphics.h"
#include "lower/graphics/helper_needs.h"
#include "support/error.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::lower {
using namespace ir;

namespace {

bool discards(const Instruction& instruction) {
  return instruction.is(Intrinsic::kill) || instruction.is(Intrinsic::wqm_demote);
}

bool concernsHelperLanes(const Function& function) {
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (discards(function[value]) || usesQuads(function, function[value]))
        return true;
  return false;
}

class HelperLanes {
public:
  explicit HelperLanes(Function& function)
      : function(function), builder(function), convention(function.signature.convention),
        needs(findHelperNeeds(function)) {}

  void run() {
    if (needs.wakesHelpers)
      wakeHelpers();
    survey();
    serveQuads();
    for (Value effect : llvm::reverse(sideEffects))
      guard(effect);
    for (const Departure& departure : llvm::reverse(departures))
      lower(departure);
    if (!exits.empty())
      joinExits();
    if (!exits.empty() || (needs.wakesHelpers && !endOfHelpers))
      returnWithLiveLanes();
  }

private:
  /// A kill, a demotion, or the end of the helpers.
  struct Departure {
    Value value;
    bool needsEdge;
    bool meetsHelpers;
    bool isInLoop;
  };

  Value liveMask() { return builder.intrinsic(Intrinsic::live_mask, i1); }
  Value keepLanes(Value mask) { return builder.intrinsic(Intrinsic::keep_lanes, voidType, {mask}); }

  void wakeHelpers() {
    if (needs.stop) {
      builder.insertBefore(needs.stop);
      endOfHelpers = keepLanes(liveMask());
    }
    builder.insertBefore(function.terminator(Function::entry()));
    builder.intrinsic(Intrinsic::wake_helpers, voidType);
  }

  /// Finds the departures, and the first of each run of side effects that helpers reach.
  void survey() {
    bool hasHelpers = needs.wakesHelpers;
    bool followsEdge = false;
    for (Block block : function.blocks()) {
      const bool isInLoop = bool(loopsOf(function).loopOf(block));
      for (Value value : function.instructions(block)) {
        const Instruction& instruction = function[value];
        loopsSeeLanes |= isInLoop && instruction.traits() & trait::Convergent && !discards(instruction);
        if (discards(instruction) && !isShader(convention))
          fail("llvm.", name(instruction.intrinsic()), " is supported only in a shader's entry point");
        if (discards(instruction) && function.isConstant(function.operand(value, 0), 1)) {
          function.remove(value);
        } else if (discards(instruction) || value == endOfHelpers) {
          followsEdge |= !needs.isCommon[block];
          departures.push_back({value, followsEdge, hasHelpers, isInLoop});
          hasHelpers &= value != endOfHelpers;
        } else if (hasHelpers && isVisibleOutside(instruction)) {
          if (instruction.op == Op::Call && needs.isNeeded[value])
            fail("a derivative cannot depend on a call that may write memory");
          if (const Value previous = function.previous(value); !previous || !continuesRun(previous))
            sideEffects.push_back(value);
        }
      }
    }
  }

  /// Where quads are whole, `strict_wqm` has nothing to do. Elsewhere selection computes its operand once more.
  void serveQuads() {
    IndexMap<Value, Value> ownLanes(function.valueCount());
    IndexMap<Value, bool> isPartial(function.valueCount());
    for (Value value : needs.inPartialQuads) {
      isPartial[value] = true;
      builder.insertBefore(value);
      if (quadOperands(function[value]))
        function.addOperand(value, builder.boolean(true));
      else if (function[value].is(Intrinsic::lds_param_load))
        ownLanes[value] = builder.intrinsic(Intrinsic::partial_quads, f32, function.operands(value));
    }
    ownLanes.resize(function.valueCount());
    for (Block block : function.blocks()) {
      for (Value user : function.instructions(block)) {
        for (auto [index, operand] : llvm::enumerate(function.operands(user)))
          if (ownLanes[operand] && !(index < 3 && quadOperands(function[user]) >> index & 1))
            function.setOperand(user, index, ownLanes[operand]);
        if (function[user].is(Intrinsic::strict_wqm) && !isPartial[user])
          function.replace(user, function.operand(user, 0));
      }
    }
  }

  /// A run ends with an effect that has a result.
  bool continuesRun(Value value) const { return isVisibleOutside(function[value]) && function.type(value).isVoid(); }

  void guard(Value first) {
    Value last = first;
    while (continuesRun(last) && isVisibleOutside(function[function.next(last)]))
      last = function.next(last);
    llvm::SmallVector<Value, 2> results;
    if (!function.type(last).isVoid())
      results.push_back(last);
    while (function.op(function.next(last)) == Op::Result)
      results.push_back(last = function.next(last));

    const Block before = function[first].block;
    const Block after = function.splitBlock(function.next(last));
    builder.insertAtEnd(before);
    builder.br(after);
    const Block body = function.splitBlock(first);
    builder.insertAtEnd(before);
    builder.condBr(liveMask(), body, after);
    for (Value result : results) {
      const Type type = function.type(result);
      builder.insertBefore(result);
      const Value inside = builder.append(function[result], function.operands(result));
      function.replace(result, builder.phi(after, type, {inside, builder.undef(type)}));
    }
  }

  void lower(const Departure& departure) {
    const Value value = departure.value;
    Value stays = function.operand(value, 0);
    builder.insertBefore(value);
    if (!departure.needsEdge && !departure.meetsHelpers) {
      builder.intrinsic(Intrinsic::kill, voidType, {stays});
      return function.remove(value);
    }
    if (value != endOfHelpers) {
      // A geometry shader must go on to send its last message, even with no lane.
      if (convention == CallingConvention::GeometryShader)
        fail("a kill in a branch or a loop of a geometry shader is not supported");
      builder.intrinsic(Intrinsic::retire_lanes, voidType, {stays});
    }
    if (departure.meetsHelpers && function[value].is(Intrinsic::wqm_demote)) {
      stays = builder.intrinsic(Intrinsic::live_quads, i1);
    } else if (departure.isInLoop && loopsSeeLanes) {
      // This adds no lane, but keeps the branch from folding. That would take the code before it out of the loop, where
      // the lanes of all rounds would vote together.
      stays = builder.bitOr(stays, liveMask());
    }
    if (departure.needsEdge)
      leaveUnless(stays, value);
    else
      keepLanes(stays);
    function.remove(value);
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
    const Value ret = findReturn();
    const std::vector<Parameter>& results = function.signature.results;
    if (!ret || results.empty())
      return;
    builder.insertBefore(ret);
    // A scalar result is read from the first active lane, which must not be one that has left.
    if (!exits.empty() && llvm::any_of(results, [](const Parameter& result) { return result.type.isInteger(); }))
      keepLanes(liveMask());
    builder.intrinsic(Intrinsic::leave_with, voidType, {liveMask()});
  }

  Function& function;
  Builder builder;
  CallingConvention convention;
  HelperNeeds needs;
  Value endOfHelpers;
  bool loopsSeeLanes = false; ///< something in a loop depends on which lanes are active
  std::vector<Departure> departures;
  std::vector<Value> sideEffects;
  std::vector<Block> exits; ///< one for each edge on which lanes leave
};

} // namespace

opt::ChangedControlFlow placeHelperLanes(Function& function) {
  if (!concernsHelperLanes(function))
    return false;
  removeDeadCode(function);
  analyzeDivergence(function);
  HelperLanes(function).run();
  return true;
}

} // namespace swell::lower
