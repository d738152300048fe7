// Checks a function's edges, phis, types and dominance. It assumes nothing of the control flow, and trusts no cached
// analysis.

#include "ir/verifier.h"

#include "ir/printer.h"
#include "support/error.h"

#include <algorithm>
#include <utility>

namespace swell::ir {
namespace {

/// Dominators by Cooper, Harvey and Kennedy's iteration. Unlike `DominatorTree`, it takes any control flow.
class Dominance {
public:
  explicit Dominance(const Function& function) : nodes(function.blockCount()) {
    std::vector<Block> order = reversePostOrder(function);
    for (uint32_t i = 0; i < order.size(); ++i)
      nodes[order[i]].rank = i;
    nodes[Function::entry()].parent = Function::entry();
    std::span<const Block> rest = std::span(order).subspan(1);
    for (bool changed = true; changed;) {
      changed = false;
      for (Block block : rest) {
        Block parent;
        for (Block predecessor : function[block].predecessors)
          if (isReachable(predecessor))
            parent = parent ? meet(parent, predecessor) : predecessor;
        changed |= std::exchange(nodes[block].parent, parent) != parent;
      }
    }
    for (size_t i = rest.size(); i-- > 0;)
      nodes[nodes[rest[i]].parent].size += nodes[rest[i]].size;
    for (Block block : rest) {
      Node& parent = nodes[nodes[block].parent];
      nodes[block].preorder = parent.preorder + parent.numbered;
      parent.numbered += nodes[block].size;
    }
  }

  bool isReachable(Block block) const { return bool(nodes[block].parent); }
  bool dominates(Block dominator, Block block) const {
    return isReachable(dominator) && nodes[block].preorder - nodes[dominator].preorder < nodes[dominator].size;
  }

private:
  struct Node {
    Block parent;
    uint32_t rank = 0;
    uint32_t preorder = 0;
    uint32_t size = 1;
    uint32_t numbered = 1;
  };

  Block meet(Block a, Block b) const {
    while (a != b) {
      Block& later = nodes[a].rank > nodes[b].rank ? a : b;
      later = nodes[later].parent;
    }
    return a;
  }

  IndexMap<Block, Node> nodes;
};

class Verifier {
public:
  explicit Verifier(const Function& function)
      : function(function), dominance(function), positions(function.valueCount()) {}

  void run() {
    checkEdges();
    for (Block block : function.blocks())
      checkLayout(block);
    for (Block block : function.blocks()) {
      if (!dominance.isReachable(block))
        continue;
      for (Value value : function.instructions(block)) {
        checkDefinitions(value);
        require(hasRightTypes(value), value, "has the wrong types");
      }
    }
  }

private:
  void require(bool condition, Value value, std::string_view problem) const {
    if (!condition)
      internalError("'", print(function, value), "' in b", function[value].block.index, " ", problem);
  }

  void checkEdges() const {
    std::vector<std::pair<Block, Block>> outgoing;
    std::vector<std::pair<Block, Block>> incoming;
    for (Block block : function.blocks()) {
      for (Block successor : function[block].successors)
        outgoing.emplace_back(block, successor);
      for (Block predecessor : function[block].predecessors)
        incoming.emplace_back(predecessor, block);
    }
    std::ranges::sort(outgoing);
    std::ranges::sort(incoming);
    if (outgoing != incoming)
      internalError("the lists of predecessors and successors disagree");
  }

  size_t successorCount(const Instruction& terminator) const {
    if (terminator.op == Op::Switch)
      return terminator.operandCount();
    return terminator.op == Op::CondBr ? 2 : terminator.op == Op::Br ? 1 : 0;
  }

  void checkLayout(Block block) {
    const BlockData& data = function[block];
    if (!data.last || !function[data.last].isTerminator())
      internalError("b", block.index, " has no terminator");
    require(successorCount(function[data.last]) == data.successors.size(), data.last, "has the wrong successors");
    uint32_t position = 0;
    for (Value value : function.instructions(block)) {
      const Instruction& instruction = function[value];
      positions[value] = ++position;
      require(instruction.block == block, value, "is listed in another block");
      require(!instruction.isTerminator() || value == data.last, value, "does not end its block");
      if (instruction.op != Op::Phi)
        continue;
      require(value == data.first || function.op(function.previous(value)) == Op::Phi, value, "follows other code");
      require(instruction.operandCount() == data.predecessors.size(), value, "needs one operand for each predecessor");
    }
  }

  void checkDefinitions(Value user) const {
    Block block = function[user].block;
    bool isPhi = function.op(user) == Op::Phi;
    std::span<const Value> operands = function.operands(user);
    for (size_t i = 0; i < operands.size(); ++i) {
      const Instruction& definition = function[operands[i]];
      if (definition.op == Op::Constant || definition.op == Op::Undef)
        continue;
      require(bool(definition.block), user, "uses a value that was removed");
      Block place = isPhi ? function[block].predecessors[i] : block;
      bool isDefined = !isPhi && definition.block == block
                           ? positions[operands[i]] < positions[user]
                           : !dominance.isReachable(place) || dominance.dominates(definition.block, place);
      require(isDefined, user, "uses a value that does not dominate it");
    }
  }

  bool hasRightTypes(Value value) const {
    const Instruction& instruction = function[value];
    Type type = instruction.type;
    std::span<const Value> operands = function.operands(value);
    auto at = [&](size_t index) { return index < operands.size() ? function.type(operands[index]) : voidType; };
    auto allAre = [&](Type expected) {
      return std::ranges::all_of(operands, [&](Value operand) { return function.type(operand) == expected; });
    };
    bool keepsLanes = at(0).lanes() == type.lanes();

    switch (instruction.op) {
    case Op::Phi:
    case Op::Freeze:
      return allAre(type);
    case Op::Select:
      return (at(0) == i1 || at(0) == type.withElement(i1)) && at(1) == type && at(2) == type;
    case Op::Shl:
    case Op::LShr:
    case Op::AShr:
      return type.isInteger() && at(0) == type && (at(1) == type || (type == i64 && at(1) == i32));
    case Op::MulWideU:
    case Op::MulWideS:
      return type == i64 && allAre(i32);
    case Op::ICmp:
    case Op::FCmp:
      return at(0) == at(1) && at(0).isFloat() == (instruction.op == Op::FCmp) && type == at(0).withElement(i1);
    case Op::Trunc:
      return keepsLanes && type.isInteger() && at(0).isInteger() && type.bits() < at(0).bits();
    case Op::ZExt:
    case Op::SExt:
    case Op::AnyExt:
      return keepsLanes && type.isInteger() && at(0).isInteger() && type.bits() > at(0).bits();
    case Op::Bitcast:
      return type.bits() == at(0).bits();
    case Op::BuildVector:
      return operands.size() == type.lanes() && allAre(type.element());
    case Op::Extract:
      return type == at(0).element() && instruction.immediate < at(0).lanes();
    case Op::Load:
    case Op::Store:
    case Op::AtomicRmw:
    case Op::AtomicCmpXchg:
      return at(0) == pointerType(instruction.memory.space) && instruction.memory.bytes > 0;
    case Op::CondBr:
      return at(0) == i1;
    default:
      if (instruction.op >= Op::Add && instruction.op < Op::ICmp)
        return type.isInteger() && allAre(type);
      if (instruction.op >= Op::FAdd && instruction.op <= Op::Pow)
        return type.isFloat() && allAre(type);
      return true;
    }
  }

  const Function& function;
  Dominance dominance;
  IndexMap<Value, uint32_t> positions;
};

} // namespace

void verify(const Function& function) {
  Verifier(function).run();
}

} // namespace swell::ir
