// Random graphs, irreducible ones among them, are shaped and then run by a small interpreter.

#include "ir/analysis/divergence.h"
#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "ir/fold.h"
#include "ir/intrinsics.h"
#include "opt/control_flow/shape.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <utility>

namespace swell::opt {
namespace {

using namespace ir;

constexpr unsigned seeds = 1500;
constexpr unsigned lanes = 6;

/// Each block stirs a uniform and a divergent number, branches on one of them, and stores their mix.
void generate(Function& function, unsigned seed) {
  std::mt19937 random(seed);
  unsigned count = 3 + random() % 12;
  Builder builder(function);
  for (unsigned index = 0; index < count; ++index)
    function.addBlock();
  auto pickTarget = [&](unsigned from) {
    return Block(random() % 5 == 0 ? 1 + random() % (count - 1) : from + 1 + random() % std::min(count - from - 1, 4u));
  };

  std::vector<std::array<Value, 2>> inputs(count);
  std::vector<std::array<Value, 2>> outputs(count);
  for (Block block : function.blocks()) {
    builder.insertAtEnd(block);
    auto& in = inputs[block.index];
    auto& out = outputs[block.index];
    if (block == Function::entry())
      in = {builder.intrinsic(Intrinsic::workgroup_id_x, i32), builder.intrinsic(Intrinsic::workitem_id_x, i32)};
    else
      in = {builder.phi(block, i32), builder.phi(block, i32)};
    for (unsigned kind : {0, 1})
      out[kind] = builder.add(builder.mul(in[kind], 0x9e3779b1), random());
    builder.store(out[0], out[1], MemoryAccess::plain(AddressSpace::Global, 4, 4));
    Value selector = builder.lshr(out[random() % 4 == 0], 29);
    unsigned kind = random() % 12;
    if (block.index == count - 1 || (kind == 0 && block.index > 0)) {
      builder.ret();
    } else if (kind < 3) {
      builder.append({Op::Switch, voidType}, {selector, builder.int32(1), builder.int32(2), builder.int32(4),
                                              builder.int32(5), builder.int32(7)});
      for (unsigned edge = 0; edge < 6; ++edge)
        function.addEdge(block, pickTarget(block.index));
    } else if (Block first = pickTarget(block.index), second = pickTarget(block.index); first != second) {
      builder.condBr(builder.icmp(Predicate::Ult, selector, 4), first, second);
    } else {
      builder.br(first);
    }
  }
  for (Block block : function.blocks())
    for (Block predecessor : function[block].predecessors)
      for (unsigned kind : {0, 1})
        function.addOperand(inputs[block.index][kind], outputs[predecessor.index][kind]);
}

/// Runs one lane, until it returns or has stored enough.
class Lane {
public:
  static constexpr size_t maxStores = 60;

  Lane(const Function& function, uint32_t id) : function(function), id(id), values(function.valueCount()) {}

  /// `observe` sees each block, with the one before it, once the block has run.
  template <typename Observer>
  std::vector<uint64_t> run(Observer observe) {
    for (Block block = Function::entry(), from; block && stores.size() < maxStores;) {
      std::vector<std::pair<Value, uint32_t>> incoming;
      for (Value phi : function.phis(block))
        incoming.emplace_back(phi, read(function.operand(phi, function.predecessorIndex(block, from))));
      for (auto [phi, bits] : incoming)
        values[phi] = bits;
      for (Value value : function.instructions(block))
        if (function.op(value) != Op::Phi)
          values[value] = evaluate(value);
      observe(from, block);
      const auto& successors = function[block].successors;
      from = std::exchange(block, successors.empty() ? Block() : successors[values[function.terminator(block)]]);
    }
    return stores;
  }

  uint32_t read(Value value) const {
    return function[value].block ? values[value] : uint32_t(function[value].immediate);
  }

private:
  /// A terminator's value is the index of its successor.
  uint32_t evaluate(Value value) {
    auto operand = [&](unsigned index) { return read(function.operand(value, index)); };
    switch (function.op(value)) {
    case Op::Intrinsic:
      return function[value].is(Intrinsic::workitem_id_x) ? id : 77;
    case Op::Add:
      return operand(0) + operand(1);
    case Op::Mul:
      return operand(0) * operand(1);
    case Op::Or:
      return operand(0) | operand(1);
    case Op::LShr:
      return operand(0) >> operand(1);
    case Op::ICmp:
      return evaluateComparison(function[value].predicate(), operand(0), operand(1), 32);
    case Op::Store:
      stores.push_back(uint64_t(operand(0)) << 32 | operand(1));
      return 0;
    case Op::CondBr:
      return !operand(0);
    case Op::Switch:
      for (unsigned index = 1; index < function[value].operandCount(); ++index)
        if (operand(index) == operand(0))
          return index;
      return 0;
    default:
      return 0;
    }
  }

  const Function& function;
  uint32_t id;
  IndexMap<Value, uint32_t> values;
  std::vector<uint64_t> stores;
};

std::vector<uint64_t> storesOf(const Function& function, uint32_t id) {
  return Lane(function, id).run([](Block, Block) {});
}

void prepare(Function& function, unsigned seed) {
  generate(function, seed);
  shapeControlFlow(function);
  analyzeDivergence(function);
  closeDivergentLoops(function);
}

TEST(ControlFlow, ShapingKeepsWhatEachLaneDoes) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Function original;
    Function shaped;
    generate(original, seed);
    prepare(shaped, seed);
    for (uint32_t id = 0; id < lanes; ++id) {
      std::vector<uint64_t> expected = storesOf(original, id);
      std::vector<uint64_t> actual = storesOf(shaped, id);
      actual.resize(std::min(actual.size(), Lane::maxStores));
      ASSERT_EQ(expected, actual) << "seed " << seed;
    }
  }
}

TEST(ControlFlow, LoopsAreContiguousWithOnePreheaderAndLatch) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Function function;
    prepare(function, seed);
    LoopForest loops(function);
    DominatorTree dominators(function);
    for (Block header : loops.headers()) {
      ASSERT_EQ(function[header].predecessors.size(), 2u);
      ASSERT_EQ(function[loops.preheader(header)].successors.size(), 1u);
      ASSERT_EQ(loops.loopOf(loops.latch(header)), header);
      for (Block block : function.blocks()) {
        Block around = loops.loopOf(block);
        while (around && around != header)
          around = loops.parent(around);
        ASSERT_EQ(bool(around), loops.contains(header, block));
        ASSERT_TRUE(!around || dominators.dominates(header, block));
      }
    }
  }
}

TEST(ControlFlow, ValuesLeaveDivergentLoopsThroughPhis) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Function function;
    prepare(function, seed);
    verifyDivergence(function);
    LoopForest loops(function);
    DominatorTree dominators(function);
    for (Block block : function.blocks()) {
      for (Value user : function.instructions(block)) {
        for (unsigned index = 0; index < function[user].operandCount(); ++index) {
          Block home = function[function.operand(user, index)].block;
          Block place = function.op(user) == Op::Phi ? function[block].predecessors[index] : block;
          ASSERT_TRUE(!home || dominators.dominates(home, place)) << "seed " << seed;
          for (Block loop = home ? loops.loopOf(home) : home; loop; loop = loops.parent(loop))
            ASSERT_TRUE(!function[loop].divergentLoop || loops.contains(loop, place)) << "seed " << seed;
        }
      }
    }
  }
}

// Lanes are together where they are at the same instruction in the same iteration of every loop around it.
TEST(Divergence, LanesThatAreTogetherAgreeOnUniformValues) {
  unsigned comparisons = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Function function;
    prepare(function, seed);
    LoopForest loops(function);
    std::map<std::pair<Value, std::vector<unsigned>>, uint32_t> seen;
    for (uint32_t id = 0; id < lanes; ++id) {
      Lane lane(function, id);
      std::vector<unsigned> iterations;
      lane.run([&](Block from, Block block) {
        iterations.resize(loops.depth(block) - (loops.isHeader(block) && from < block));
        iterations.resize(loops.depth(block));
        if (loops.isHeader(block))
          ++iterations.back();
        for (Value value : function.instructions(block)) {
          if (function[value].divergent)
            continue;
          auto [entry, isNew] = seen.try_emplace({value, iterations}, lane.read(value));
          comparisons += !isNew && function.op(value) == Op::Phi;
          ASSERT_EQ(entry->second, lane.read(value)) << "seed " << seed;
        }
      });
    }
  }
  EXPECT_GT(comparisons, seeds) << "the analysis calls nearly every phi divergent";
}

} // namespace
} // namespace swell::opt
