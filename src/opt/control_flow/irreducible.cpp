// Makes a graph reducible: the edges into a cycle with several entries go to one header, which dispatches on a phi.
// Cycles nest as in Steensgaard's forest (MSR-TR-93-14). It assumes that every block is reachable.

#include "ir/builder.h"
#include "opt/control_flow/shape.h"

#include <algorithm>
#include <utility>

namespace swell::opt {

using namespace ir;

namespace {

using Region = std::vector<Block>;

/// Peels the cycles of a function from the outside in. No code is copied: the entries of a cycle have the same
/// dominators outside it, so only their phis need care.
class CycleNesting {
public:
  explicit CycleNesting(Function& function) : function(function) {}

  void run() {
    std::vector<Region> pending(1);
    for (Block block : function.blocks())
      pending[0].push_back(block);
    while (!pending.empty()) {
      Region region = std::move(pending.back());
      pending.pop_back();
      for (Region& cycle : findCycles(region)) {
        Region entries = findEntries(cycle);
        if (entries.size() > 1)
          addDispatcher(entries);
        std::erase_if(cycle, [&](Block block) { return isEntry(block); });
        pending.push_back(std::move(cycle));
      }
    }
  }

private:
  /// Marks the members of a new set, and returns its mark.
  uint32_t markAll(const Region& region) {
    marks.resize(function.blockCount());
    ++lastMark;
    for (Block block : region)
      marks[block] = lastMark;
    return lastMark;
  }

  Region postOrder(const Region& region) {
    uint32_t unvisited = markAll(region);
    Region order;
    std::vector<std::pair<Block, unsigned>> path;
    auto enter = [&](Block block) {
      if (marks[block] != unvisited)
        return;
      marks[block] = 0;
      path.emplace_back(block, 0);
    };
    for (Block root : region) {
      enter(root);
      while (!path.empty()) {
        auto& [block, next] = path.back();
        if (next < function[block].successors.size()) {
          enter(function[block].successors[next++]);
        } else {
          order.push_back(block);
          path.pop_back();
        }
      }
    }
    return order;
  }

  /// The strongly connected components of more than one block, by Kosaraju's algorithm.
  std::vector<Region> findCycles(const Region& region) {
    Region order = postOrder(region);
    uint32_t unassigned = markAll(region);
    std::vector<Region> cycles;
    for (; !order.empty(); order.pop_back()) {
      Region component;
      auto claim = [&](Block block) {
        if (marks[block] != unassigned)
          return;
        marks[block] = 0;
        component.push_back(block);
      };
      claim(order.back());
      for (size_t index = 0; index < component.size(); ++index)
        for (Block predecessor : function[component[index]].predecessors)
          claim(predecessor);
      if (component.size() > 1)
        cycles.push_back(std::move(component));
    }
    return cycles;
  }

  Region findEntries(const Region& cycle) {
    cycleMark = markAll(cycle);
    Region entries;
    for (Block block : cycle)
      if (!std::ranges::all_of(function[block].predecessors, [&](Block from) { return isInCycle(from); }))
        entries.push_back(block);
    markAll(entries);
    return entries;
  }

  bool isInCycle(Block block) const { return block.index < marks.size() && marks[block] >= cycleMark; }
  bool isEntry(Block block) const { return marks[block] > cycleMark; }

  void addDispatcher(const Region& entries) {
    // Each entry is left with two predecessors, which end in jumps.
    for (Block entry : entries) {
      Block outside = gatherPredecessors(function, entry, [&](Block from) { return !isInCycle(from); });
      gatherPredecessors(function, entry, [&](Block from) { return from != outside; });
    }

    Builder builder(function);
    Block dispatcher = function.addBlock();
    std::vector<Value> switchOperands{builder.phi(dispatcher, i32)};
    for (unsigned index = 0; index < entries.size(); ++index) {
      Block entry = entries[index];
      for (Value phi : function.phis(entry)) {
        std::vector<Value> operands(2 * entries.size(), builder.undef(function.type(phi)));
        std::ranges::copy(function.operands(phi), operands.begin() + 2 * index);
        Value dispatched = builder.phi(dispatcher, function.type(phi), operands);
        function.setOperands(phi, {&dispatched, 1});
      }
      for (Block predecessor : std::exchange(function[entry].predecessors, {})) {
        function[predecessor].successors.clear();
        function.addEdge(predecessor, dispatcher);
        function.addOperand(switchOperands[0], builder.int32(index));
      }
      function.addEdge(dispatcher, entry);
      if (index > 0)
        switchOperands.push_back(builder.int32(index));
    }
    builder.insertAtEnd(dispatcher);
    builder.append({Op::Switch, voidType}, switchOperands);
    lowerSwitch(function, dispatcher);
  }

  Function& function;
  IndexMap<Block, uint32_t> marks;
  uint32_t lastMark = 0;
  uint32_t cycleMark = 0; ///< of the cycle at hand; its entries have the next
};

} // namespace

void makeReducible(Function& function) {
  CycleNesting(function).run();
}

} // namespace swell::opt
