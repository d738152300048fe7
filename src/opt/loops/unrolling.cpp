// Unrolls loops whose rounds can be counted: fully where the copies stay small or let an array move to registers, and
// in part where a round is short. One run takes the innermost such loop of each nest. It assumes a shaped function,
// and for unrolling in part, known divergence.
//
// Every lane still runs round n together with the others, so convergent code may be copied.

#include "ir/analysis/loops.h"
#include "ir/module.h"
#include "opt/control_flow/duplication.h"
#include "opt/cost.h"
#include "opt/loops/trip_count.h"
#include "opt/passes.h"
#include "target/model/occupancy.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

/// What all the rounds of a loop may cost, without what folds.
namespace budget {
constexpr uint64_t plain = 640;
constexpr uint64_t branching = 320; ///< if a test stays in each round, or an inner loop does
constexpr uint64_t local = 1200;    ///< if the counter indexes LDS, whose accesses then merge
constexpr uint64_t array = 6000;    ///< if it indexes a stack slot that the registers can hold
constexpr uint64_t wideTable = 160; ///< if it reads 64-bit constants, which cost more as literals than as loads
constexpr uint64_t pragma = 1 << 15;
constexpr uint64_t partial = 160;
constexpr uint64_t function = 1 << 18; ///< the values of a function, beyond which it grows no more
} // namespace budget

constexpr unsigned maxRounds = 1024;
constexpr unsigned maxPartialRounds = 4096;
constexpr unsigned maxPartialCopies = 8;
constexpr unsigned openCopies = 4; ///< where the count is unknown; up to as many rounds are then left over
constexpr unsigned maxAddressDepth = 6;

/// How a value changes from round to round.
enum class Change : uint8_t {
  None,
  Constant, ///< it is a constant in each round
  Offset,   ///< by a constant, which folds into what uses it
  Counted,  ///< in some other way that depends on a counter
  Other,
};

/// One round of a loop.
struct Round {
  uint64_t values = 0;
  uint64_t cost = 0; ///< of what would not fold
  uint64_t budget = budget::plain;
  uint64_t loadedVgprs = 0;
  bool hasInnerLoop = false;
  bool readsWideTable = false;
  bool isConvergent = false;
};

class Unrolling {
public:
  explicit Unrolling(Function& function)
      : function(function), loops(loopsOf(function)), known(function), changes(function.valueCount()),
        size(function.valueCount()),
        registerBytes(
            4 * vgprBudget(function.subtarget, minimumOccupancy(function.subtarget, function.maxFlatWorkgroupSize))),
        spareVgprs(vgprBudget(function.subtarget, function.subtarget.processor->maxWavesPerSimd) * 2 / 3) {}

  bool run(bool (Unrolling::*unroll)(Block header)) {
    // Loops are found by their ranges, which copying does not change; but an outer loop's range lacks the copies.
    constexpr unsigned maxNesting = 8;
    IndexMap<Block, uint8_t> nesting(function.blockCount());
    for (Block header : llvm::reverse(loops.headers())) {
      const bool isSettled =
          nesting[header] >= maxNesting || (function[header].unrollCount != 1 && (this->*unroll)(header));
      if (Block parent = loops.parent(header))
        nesting[parent] = std::max<uint8_t>(nesting[parent], isSettled ? maxNesting : nesting[header] + 1);
    }
    if (duplication)
      duplication->finish();
    return duplication.has_value();
  }

  bool fully(Block header) {
    const std::optional<TripCount> count = findTripCount(function, known, header, maxRounds);
    if (!count)
      return false;
    const Round round = measure(header);
    const unsigned rounds = count->lastRound + (count->test != header || header == loops.latch(header));
    const unsigned wanted = function[header].unrollCount;
    const uint64_t limit = wanted >= rounds ? budget::pragma : wanted ? 0 : budgetOf(round, *count);
    if ((rounds > 1 && rounds * round.cost > limit) || !start(header, rounds * round.values))
      return false;

    std::optional<Duplication::Entrance> entrance = duplication->cut(loops.preheader(header));
    for (unsigned index = 0; entrance; ++index)
      entrance = duplication->copy(*entrance, verdictOn(*count, index));
    return true;
  }

  bool partly(Block header) {
    const unsigned wanted = function[header].unrollCount % BlockData::unrollFully;
    const Round round = measure(header);
    const uint64_t fitting = (wanted ? budget::pragma : budget::partial) / std::max<uint64_t>(round.cost, 1);
    unsigned copies = unsigned(std::min<uint64_t>(wanted ? wanted : maxPartialCopies, fitting));
    // Copies pay by overlapping their loads, which should not cost a wave.
    if (!wanted)
      copies = unsigned(std::min<uint64_t>(copies, spareVgprs / std::max<uint64_t>(round.loadedVgprs, 1)));
    if (copies < 2 || (round.hasInnerLoop && !wanted))
      return false;

    // If the copies divide the rounds, only the last needs the test.
    const std::optional<TripCount> count = findTripCount(function, known, header, maxPartialRounds);
    const bool mayOpen = copies >= openCopies && !round.isConvergent && (!count || count->lastRound > 2 * openCopies);
    const bool isCounted = count && count->isExact() && count->test == loops.latch(header);
    while (!wanted && isCounted && (count->lastRound + 1) % copies != 0)
      --copies;
    const bool dropsTests = isCounted && (count->lastRound + 1) % copies == 0;
    if (!wanted && (copies < 2 || !dropsTests))
      return mayOpen && openly(header, round);
    if (!start(header, copies * round.values))
      return false;

    const Cloner::Verdict stays = dropsTests ? verdictOn(*count, 0) : Cloner::Verdict{};
    repeat(header, copies, stays);
    function[header].unrollCount = 1;
    return true;
  }

private:
  static uint64_t budgetOf(const Round& round, const TripCount& count) {
    if (round.budget != budget::plain)
      return round.budget;
    if (round.readsWideTable)
      return budget::wideTable;
    return round.hasInnerLoop || !count.isExact() ? budget::branching : budget::plain;
  }

  /// Puts a loop of several rounds at a time ahead of one whose count is known only at run time. Lanes with counts of
  /// their own would make the wave run the most rounds of each loop, so the count must be uniform.
  bool openly(Block header, const Round& round) {
    const std::optional<Counter> counter = findCounter(function, header);
    if (!counter || function[counter->phi].divergent || function[counter->bound].divergent)
      return false;
    const int64_t reach = openCopies * counter->step;
    const bool isSurelyShort = reach > 0 && known(counter->bound).maybeOnes() < uint64_t(2 * reach);
    if (isSurelyShort || !start(header, openCopies * round.values))
      return false;

    const Block latch = loops.latch(header);
    const Cloner::Verdict stays{latch, function[latch].successors[0] == header};
    Cloner::Values phis = function.phis(header);
    const size_t place = llvm::find(phis, counter->phi) - phis.begin();
    const Duplication::Entrance entry = duplication->cut(loops.preheader(header));
    // Nothing here may fold, as in the cloner.
    Builder builder(function);
    builder.location = function[function.terminator(latch)].location;
    const Type type = function.type(counter->phi);
    auto compare = [&](Predicate predicate, Value a, Value b) {
      return builder.append({Op::ICmp, i1, 0, uint64_t(predicate)}, {a, b});
    };
    const Block fast = function.addBlock();
    // Ends the builder's block with a way to each loop.
    auto choose = [&](Value isFar, const Cloner::Values& values) {
      const Block far = function.addBlock();
      const Block near = function.addBlock();
      builder.condBr(isFar, far, near);
      connect(function, {far}, fast, values);
      duplication->close({{near}, values});
    };
    for (Value& phi : llvm::reverse(phis))
      phi = builder.phi(fast, function.type(phi));

    // While the counter is before `limit`, the next tests all stay in the loop; unless the limit has wrapped.
    builder.insertAtEnd(entry.edge.open(function));
    const Value limit = builder.append({Op::Add, type}, {counter->bound, function.constant(type, -reach)});
    const Value conditions[] = {compare(counter->isBefore, limit, counter->bound),
                                compare(counter->isBefore, entry.values[place], limit)};
    choose(builder.append({Op::And, i1}, conditions), entry.values);

    std::optional<Duplication::Entrance> entrance({{fast}, phis});
    for (unsigned index = 0; entrance && index < openCopies; ++index)
      entrance = duplication->copy(*entrance, stays);
    if (entrance) {
      builder.insertAtEnd(entrance->edge.open(function));
      choose(compare(counter->isBefore, entrance->values[place], limit), entrance->values);
    }
    function[header].unrollCount = 1;
    return true;
  }

  bool start(Block header, uint64_t growth) {
    if (size + growth > budget::function)
      return false;
    size += growth;
    if (!duplication)
      duplication.emplace(function);
    duplication->select(header, loops.latch(header));
    return true;
  }

  static Cloner::Verdict verdictOn(const TripCount& count, unsigned round) {
    if (round >= count.sureRounds && round < count.lastRound)
      return {};
    return {count.test, count.leavesIf == (round == count.lastRound)};
  }

  /// Puts further copies of the loop's body on its back edge.
  void repeat(Block header, unsigned copies, Cloner::Verdict stays) {
    const Block latch = loops.latch(header);
    // The copies are made from the loop as it is, so they start from a block that nothing reaches yet.
    const Block start = function.addBlock();
    std::optional<Duplication::Entrance> entrance({{start}, incomingValues(function, latch, header)});
    for (unsigned index = 1; entrance && index < copies; ++index)
      entrance = duplication->copy(*entrance, index + 1 < copies ? stays : Cloner::Verdict{});
    duplication->cut(latch).edge.connect(function, start);
    if (entrance)
      duplication->close(*entrance);
    if (stays.block)
      function.setOperand(function.terminator(stays.block), 0, function.constant(i1, stays.condition));
  }

  Round measure(Block header) {
    Round round;
    for (Block block : loops.blocks(header)) {
      round.hasInnerLoop |= loops.loopOf(block) != header;
      round.isConvergent |= hasConvergentCode(function, block);
      for (Value value : function.instructions(block)) {
        changes[value] = changeOf(value, header);
        ++round.values;
        round.cost += changes[value] >= Change::Counted ? costOf(function[value]) : 0;
        if (function.op(value) == Op::Load) {
          round.loadedVgprs += function[value].divergent ? function.type(value).dwords() : 0;
          round.readsWideTable |= changes[value] == Change::Constant && function.type(value).elementBits() == 64;
        }
        if (isAccess(function.op(value)) && followsCounter(changeOfOperand(value, 0, header)))
          round.budget = std::max(round.budget, budgetForIndexing(value));
      }
    }
    return round;
  }

  static bool followsCounter(Change change) { return change != Change::None && change != Change::Other; }

  Change changeOfOperand(Value user, unsigned index, Block header) const {
    const Value operand = function.operand(user, index);
    return loops.contains(header, function[operand].block) ? changes[operand] : Change::None;
  }

  Change changeOf(Value value, Block header) const {
    const Instruction& instruction = function[value];
    if (instruction.op == Op::Phi)
      return instruction.block == header ? changeOfCounter(value) : Change::Other;
    Change change = Change::None;
    bool isConstant = true;
    bool isCounted = false;
    for (unsigned index = 0; index < instruction.operandCount(); ++index) {
      const Change part = changeOfOperand(value, index, header);
      change = std::max(change, part);
      isCounted |= followsCounter(part);
      isConstant &= part == Change::Constant || function.isConstant(function.operand(value, index));
    }
    if (instruction.op == Op::CondBr)
      return isConstant ? Change::Constant : Change::Other;
    if (instruction.op == Op::Load && change <= Change::Offset && isKnownMemory(value))
      return Change::Constant;
    if (!instruction.isPure())
      return Change::Other;
    if (change == Change::None || isConstant)
      return change;
    const bool isLinear = instruction.op == Op::Add || instruction.op == Op::PtrAdd || instruction.op == Op::SExt ||
                          instruction.op == Op::ZExt ||
                          (instruction.op == Op::Shl && function.isConstant(function.operand(value, 1)));
    return change <= Change::Offset && isLinear ? Change::Offset : isCounted ? Change::Counted : Change::Other;
  }

  Change changeOfCounter(Value phi) const {
    const Block header = function[phi].block;
    const unsigned entryEdge = function.predecessorIndex(header, loops.preheader(header));
    const Value next = function.operand(phi, 1 - entryEdge);
    if (!function[next].isPure() || function[next].operandCount() != 2 || function.operand(next, 0) != phi ||
        !function.isConstant(function.operand(next, 1)))
      return Change::Other;
    return function.isConstant(function.operand(phi, entryEdge)) ? Change::Constant : Change::Offset;
  }

  /// What the address of an access is derived from.
  const Instruction& baseOf(Value access) const {
    Value address = function.operand(access, 0);
    for (unsigned depth = 0; depth < maxAddressDepth; ++depth) {
      const Op op = function.op(address);
      if (op == Op::PtrAdd || op == Op::AddrSpaceCast)
        address = function.operand(address, 0);
      else if (op == Op::Phi && loops.isHeader(function[address].block))
        address =
            function.operand(address, function[function[address].block].predecessors[0] >= function[address].block);
    }
    return function[address];
  }

  bool isKnownMemory(Value load) const {
    const Instruction& base = baseOf(load);
    return base.op == Op::GlobalAddress && function.module->symbols[base.symbol()].hasKnownContents();
  }

  uint64_t budgetForIndexing(Value access) const {
    const Instruction& base = baseOf(access);
    const AddressSpace space = function[access].memory.space;
    if (base.op == Op::StackAddress)
      return function.stackSlots[base.immediate].bytes <= registerBytes ? budget::array : budget::plain;
    return space == AddressSpace::Local ? budget::local : budget::plain;
  }

  Function& function;
  const LoopForest& loops;
  KnownBitsAnalysis known;
  IndexMap<Value, Change> changes; ///< within the loop that was last measured
  std::optional<Duplication> duplication;
  uint64_t size;
  uint32_t registerBytes;
  uint32_t spareVgprs; ///< for loads in flight, at full occupancy
};

} // namespace

ChangedControlFlow unrollFully(Function& function) {
  return !loopsOf(function).headers().empty() && Unrolling(function).run(&Unrolling::fully);
}

ChangedControlFlow unrollPartly(Function& function) {
  return !loopsOf(function).headers().empty() && Unrolling(function).run(&Unrolling::partly);
}

} // namespace swell::opt
