// A call on a GPU costs dozens of instructions, fixes the registers, and hides divergence and address spaces. So nearly
// every call is inlined, up to budgets that keep the growth linear. Recursive functions are left alone.

#include "opt/calls/inliner.h"

#include "ir/analysis/call_graph.h"
#include "ir/intrinsics.h"
#include "opt/control_flow/cloner.h"
#include "opt/cost.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

/// What a callee may cost.
namespace limit {
constexpr uint64_t trivial = 16; ///< no more than the call; the budgets do not count
constexpr uint64_t plain = 1500;
constexpr uint64_t forStack =
    12000; ///< if an argument points into the caller's stack, which may then move to registers
} // namespace limit

/// How many values inlining may add.
namespace growth {
constexpr uint64_t perFunction = 1 << 18;
constexpr uint64_t perModule = 1 << 21;
constexpr uint64_t perInputValue = 32;
constexpr uint64_t unbudgeted = 64; ///< of a trivial callee
constexpr uint64_t sourceVariables = 1 << 16;
} // namespace growth

/// How often code is copied on its way up a chain of functions that are each called once.
constexpr uint32_t maxCopies = 32;

template <typename Action>
void forEachCall(const Function& function, Action action) {
  if (function.callSignatures.empty())
    return;
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (function.op(value) == Op::Call)
        action(value);
}

/// Whether it means something only in a frame of its own.
bool needsOwnFrame(const Instruction& instruction) {
  return instruction.op == Op::DynamicAlloca || instruction.op == Op::StackSave ||
         instruction.has(flag::MustTailCall) || instruction.is(Intrinsic::returnaddress) ||
         instruction.is(Intrinsic::kernarg_segment_ptr);
}

bool mayBeInlined(const Function& function) {
  return !function.module->symbols[function.symbol].isInterposable &&
         function.signature.convention < CallingConvention::WholeWave && !function.attribute("noinline");
}

bool areAlike(const Parameter& a, const Parameter& b) {
  return a.type == b.type && a.byValue == b.byValue && a.pointeeBytes == b.pointeeBytes &&
         (!a.byValue || a.pointerSpace == AddressSpace::Private);
}

/// A function that takes denormals as they come runs in any mode.
bool runsIn(const FloatMode& callee, const FloatMode& caller) {
  auto fits = [](DenormalMode own, DenormalMode other) {
    return (own.input == other.input || own.input == Denormals::Dynamic) &&
           (own.output == other.output || own.output == Denormals::Dynamic);
  };
  return fits(callee.f32, caller.f32) && fits(callee.f16f64, caller.f16f64) && callee.ieee == caller.ieee &&
         callee.dx10Clamp == caller.dx10Clamp && callee.strict == caller.strict;
}

bool mayInline(const Function& caller, Value call, const Function& callee) {
  const Signature& signature = caller.callSignatures[caller[call].immediate];
  return !caller[call].has(flag::NoInline) && signature.convention == callee.signature.convention &&
         std::ranges::equal(signature.parameters, callee.signature.parameters, areAlike) &&
         std::ranges::equal(signature.results, callee.signature.results, areAlike) &&
         callee.subtarget.waveSize == caller.subtarget.waveSize && runsIn(callee.floatMode, caller.floatMode);
}

bool pointsToStack(const Function& function, Value pointer) {
  constexpr unsigned maxDepth = 4;
  for (unsigned depth = 0; depth < maxDepth; ++depth)
    if (function.op(pointer) == Op::PtrAdd || function.op(pointer) == Op::AddrSpaceCast)
      pointer = function.operand(pointer, 0);
  return function.op(pointer) == Op::StackAddress;
}

/// Gives the code of one inlined call source locations of its own, which say where it was called.
class InlinedLocations {
public:
  InlinedLocations(const Module& module, std::vector<SourceLocation>& added, uint32_t call)
      : known(module.locations), added(added), call(call) {}

  uint32_t operator()(uint32_t location, unsigned depth = 0) {
    constexpr unsigned maxDepth = 64;
    if (!call || !location || depth == maxDepth)
      return call;
    if (const uint32_t copy = copies.lookup(location))
      return copy;
    if (!site)
      site = add(call < known.size() ? known[call] : added[call - known.size()]);
    SourceLocation copy = known[location];
    copy.inlinedAt = copy.inlinedAt ? (*this)(copy.inlinedAt, depth + 1) : site;
    return copies[location] = add(copy);
  }

private:
  uint32_t add(SourceLocation location) {
    added.push_back(location);
    return uint32_t(known.size() + added.size() - 1);
  }

  const std::vector<SourceLocation>& known;
  std::vector<SourceLocation>& added;
  uint32_t call;
  uint32_t site = 0;
  llvm::DenseMap<uint32_t, uint32_t> copies;
};

/// Puts a callee's body in the place of one call.
class Splice {
public:
  Splice(Function& caller, Value call, const Function& callee, std::vector<SourceLocation>& locations)
      : caller(caller), builder(caller), call(call), callee(callee),
        relocate(*caller.module, locations, caller[call].location), cloner(callee, caller, std::ref(relocate)) {}

  /// Starts in `block`, which has no terminator yet, and returns the block in which the caller goes on.
  Block run(Block block) {
    builder.insertAtEnd(block);
    builder.location = caller[call].location;
    Cloner::Values arguments;
    for (auto [parameter, argument] : llvm::zip(callee.signature.parameters, caller.operands(call).subspan(1)))
      arguments.push_back(parameter.byValue ? copyToStack(argument, parameter) : argument);
    const Value before = caller[block].last;
    const Cloner::Exits exits = cloner.copy(Function::entry(), Block(callee.blockCount() - 1), {block}, arguments);

    Cloner::Values results;
    if (exits.empty()) {
      for (const Parameter& result : callee.signature.results)
        results.push_back(caller.undef(result.type));
    } else {
      results = cloner.outputs(exits[0]);
    }
    const Block rest = exits.empty() ? caller.addBlock() : exits[0].edge.open(caller);
    markLifetimes(block, before, rest);
    copySourceVariables();
    replaceCall(results);
    return rest;
  }

private:
  Value addressOf(uint32_t slot) { return builder.emit(Op::StackAddress, i32, {}, 0, slot); }

  Value copyToStack(Value pointer, const Parameter& parameter) {
    caller.stackSlots.push_back({std::max(parameter.pointeeBytes, 1u), parameter.pointeeAlignment});
    ownSlots.push_back(uint32_t(caller.stackSlots.size() - 1));
    MemoryAccess memory = MemoryAccess::plain(AddressSpace::Private, 0, parameter.pointeeAlignment);
    memory.sourceSpace = AddressSpace::Private;
    memory.sourceAlignmentLog2 = memory.alignmentLog2;
    const Value copy = addressOf(ownSlots.back());
    builder.intrinsic(Intrinsic::lifetime_start, voidType, {copy});
    builder.access(Op::MemCopy, voidType, {copy, pointer, builder.int32(parameter.pointeeBytes)}, memory);
    return copy;
  }

  /// The callee's slots live no longer than it runs. Those without markers of their own get some.
  void markLifetimes(Block block, Value before, Block rest) {
    std::vector<bool> isMarked(callee.stackSlots.size());
    for (Value value : IndexRange<Value>{callee.valueCount()})
      if (callee[value].is(Intrinsic::lifetime_start))
        isMarked[callee[callee.operand(value, 0)].immediate] = true;
    if (const Value first = before ? caller.next(before) : caller[block].first)
      builder.insertBefore(first);
    for (auto [index, slot] : llvm::enumerate(cloner.slots())) {
      if (!slot || isMarked[index])
        continue;
      builder.intrinsic(Intrinsic::lifetime_start, voidType, {addressOf(*slot)});
      ownSlots.push_back(*slot);
    }
    builder.insertAtEnd(rest);
    for (uint32_t slot : ownSlots)
      builder.intrinsic(Intrinsic::lifetime_end, voidType, {addressOf(slot)});
  }

  /// Constants are left out: making them would count against the budgets, and so let `-g` change the code.
  void copySourceVariables() {
    if (!caller[call].location || caller.variables.size() + callee.variables.size() > growth::sourceVariables)
      return;
    for (SourceVariable variable : callee.variables) {
      variable.value = variable.value && callee[variable.value].block ? cloner[variable.value] : Value();
      if (variable.value) {
        variable.location = relocate(variable.location);
        caller.variables.push_back(variable);
      }
    }
  }

  void replaceCall(std::span<const Value> results) {
    if (!caller.type(call).isVoid())
      return caller.replace(call, results[0]);
    while (caller.op(caller.next(call)) == Op::Result)
      caller.replace(caller.next(call), results[caller[caller.next(call)].immediate]);
    caller.remove(call);
  }

  Function& caller;
  Builder builder;
  Value call;
  const Function& callee;
  InlinedLocations relocate;
  Cloner cloner;
  llvm::SmallVector<uint32_t> ownSlots;
};

} // namespace

Inliner::Inliner(Module& module) : module(module), facts(module.symbols.size()), budget(growth::perModule) {
  const CallGraph graph(module);
  std::vector<uint32_t> above(graph.nodes.size()); // one more than the level, once that is known
  for (uint32_t node : graph.postOrder()) {
    uint32_t level = 0;
    for (uint32_t callee : graph.nodes[node].callees)
      level = std::max(level, above[callee]);
    above[node] = level + (node != graph.indirectNode());
    if (node == graph.indirectNode())
      continue;
    Function& function = *module.functions[node];
    levels.resize(std::max<size_t>(levels.size(), level + 1));
    levels[level].push_back(&function);
    facts[function.symbol].level = level;
    budget += growth::perInputValue * function.valueCount();
    forEachCall(function, [&](Value call) {
      if (SymbolId callee = directCallee(function, call))
        ++facts[callee].calls;
    });
  }
}

std::span<Function* const> Inliner::nextLevel() {
  const uint32_t firstLocation = uint32_t(module.locations.size());
  for (Function* function : levelsBegun ? levels[levelsBegun - 1] : std::span<Function* const>()) {
    summarize(*function);
    publishLocations(*function, firstLocation);
  }
  if (levelsBegun == levels.size())
    return {};
  const std::vector<Function*>& level = levels[levelsBegun++];
  allowance = std::min(growth::perFunction, budget / level.size());
  return level;
}

void Inliner::summarize(const Function& function) {
  Facts& own = facts[function.symbol];
  budget -= own.growth;
  own.cost = costOf(function);
  own.isForced = function.attribute("alwaysinline").has_value();
  own.isInlinable = mayBeInlined(function);
  for (Value value : IndexRange<Value>{function.valueCount()})
    own.isInlinable &= !needsOwnFrame(function[value]);
  forEachCall(function, [&](Value call) {
    const SymbolId callee = directCallee(function, call);
    own.isInlinable &= !callee || !module.symbols[callee].function || facts[callee].level < own.level;
  });
}

void Inliner::publishLocations(Function& function, uint32_t first) {
  const uint32_t offset = uint32_t(module.locations.size()) - first;
  auto renumber = [&](uint32_t& location) { location += location >= first ? offset : 0; };
  for (SourceLocation location : std::exchange(facts[function.symbol].locations, {})) {
    renumber(location.inlinedAt);
    module.locations.push_back(location);
  }
  for (Value value : IndexRange<Value>{offset ? function.valueCount() : 0})
    renumber(function[value].location);
  for (SourceVariable& variable : function.variables)
    renumber(variable.location);
}

bool Inliner::isCalledOnce(SymbolId symbol) const {
  return facts[symbol].calls == 1 && module.symbols[symbol].isDiscardable;
}

const Function* Inliner::chooseCallee(const Function& caller, Value call, bool onlyForced) {
  const SymbolId symbol = caller.op(call) == Op::Call ? directCallee(caller, call) : SymbolId();
  if (!symbol || !facts[symbol].isInlinable || module.symbols[caller[caller.operand(call, 0)].symbol()].isInterposable)
    return nullptr;
  const Facts& known = facts[symbol];
  const Function& callee = *module.symbols[symbol].function;
  if ((onlyForced && !known.isForced) || !mayInline(caller, call, callee))
    return nullptr;
  if (known.cost <= limit::trivial && callee.valueCount() <= growth::unbudgeted)
    return &callee;

  // In a long chain, each function would copy all those below it. The one at its top takes them piece by piece instead.
  Facts& own = facts[caller.symbol];
  if (known.depth >= maxCopies && isCalledOnce(symbol) && isCalledOnce(caller.symbol) && mayBeInlined(caller) &&
      !onlyForced) {
    own.hasDeferredCalls = true;
    return nullptr;
  }

  const bool takesStack =
      std::ranges::any_of(caller.operands(call), [&](Value value) { return pointsToStack(caller, value); });
  // C's `inline` leaves a body that is only there to be inlined.
  const bool pays = known.isForced || isCalledOnce(symbol) || !module.symbols[symbol].isDefined ||
                    known.cost <= (takesStack ? limit::forStack : limit::plain);
  if (!pays || own.growth + callee.valueCount() > allowance)
    return nullptr;
  own.growth += callee.valueCount();
  own.depth = std::max(own.depth, known.depth + 1);
  return &callee;
}

/// It adds to `pending` the blocks that then hold deferred calls.
bool Inliner::inlineCallsIn(Function& caller, Block block, bool onlyForced, std::vector<Block>& pending) {
  // From the first call on, the instructions wait in `rest`, and move back one by one, between the callees' bodies.
  Block rest;
  Block current = block;
  bool bringsDeferredCalls = false;
  for (Value value : caller.instructions(block)) {
    if (const Function* callee = chooseCallee(caller, value, onlyForced)) {
      rest = rest ? rest : caller.splitBlock(value);
      current = Splice(caller, value, *callee, facts[caller.symbol].locations).run(current);
      bringsDeferredCalls |= facts[callee->symbol].hasDeferredCalls;
    } else if (rest && !caller[value].isTerminator()) {
      caller.insert(value, current);
    }
  }
  if (rest)
    LooseEdge{current}.connect(caller, rest);
  if (bringsDeferredCalls) {
    pending.push_back(block);
    for (Block added = rest; added.index < caller.blockCount(); ++added.index)
      pending.push_back(added);
  }
  return bool(rest);
}

ChangedControlFlow Inliner::inlineCalls(Function& caller, bool onlyForced) {
  std::vector<Block> pending;
  for (Block block : caller.callSignatures.empty() ? Function::BlockRange{} : caller.blocks())
    pending.push_back(block);
  bool changed = false;
  for (size_t index = 0; index < pending.size(); ++index)
    changed |= inlineCallsIn(caller, pending[index], onlyForced, pending);
  return changed;
}

} // namespace swell::opt
