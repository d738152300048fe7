// Builds a module's call graph, and orders it so that callees come first.

#include "ir/analysis/call_graph.h"

namespace swell::ir {

SymbolId directCallee(const Function& function, Value call) {
  const Instruction& target = function[function.operand(call, 0)];
  if (target.op != Op::GlobalAddress)
    return {};
  const auto& symbols = function.module->symbols;
  SymbolId id = target.symbol();
  if (symbols[id].kind == Symbol::Kind::Alias && symbols[id].aliaseeOffset == 0)
    id = symbols[id].aliasee;
  return symbols[id].kind == Symbol::Kind::Function ? id : SymbolId();
}

CallGraph::CallGraph(const Module& module) : nodes(module.functions.size() + 1) {
  constexpr uint32_t none = UINT32_MAX;
  IndexMap<SymbolId, uint32_t> nodeOf(module.symbols.size(), none);
  for (uint32_t node = 0; node < module.functions.size(); ++node)
    nodeOf[module.functions[node]->symbol] = node;

  auto addEdge = [&](uint32_t caller, uint32_t callee) {
    if (!nodes[callee].callers.empty() && nodes[callee].callers.back() == caller)
      return;
    nodes[caller].callees.push_back(callee);
    nodes[callee].callers.push_back(caller);
  };
  auto addCall = [&](uint32_t caller, SymbolId callee) {
    if (nodeOf[callee] == none)
      nodes[caller].externalCallees.push_back(callee);
    else
      addEdge(caller, nodeOf[callee]);
  };

  for (uint32_t node = 0; node < module.functions.size(); ++node) {
    const Function& function = *module.functions[node];
    if (function.callSignatures.empty())
      continue;
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        if (function.op(value) != Op::Call)
          continue;
        if (SymbolId callee = directCallee(function, value))
          addCall(node, callee);
        else
          addEdge(node, indirectNode());
      }
    }
  }
  for (SymbolId id(0); id.index < module.symbols.size(); ++id.index) {
    const Symbol& symbol = module.symbols[id];
    if (symbol.kind == Symbol::Kind::Function && symbol.isAddressTaken && !symbol.isKernel)
      addCall(indirectNode(), id);
  }
}

std::vector<uint32_t> CallGraph::postOrder() const {
  std::vector<uint32_t> order;
  std::vector<bool> seen(nodes.size());
  std::vector<std::pair<uint32_t, uint32_t>> path; // a node, and how many of its callees have been visited
  for (uint32_t root = 0; root < nodes.size(); ++root) {
    if (seen[root])
      continue;
    seen[root] = true;
    path.emplace_back(root, 0);
    while (!path.empty()) {
      auto& [node, visited] = path.back();
      if (visited == nodes[node].callees.size()) {
        order.push_back(node);
        path.pop_back();
      } else if (uint32_t callee = nodes[node].callees[visited++]; !seen[callee]) {
        seen[callee] = true;
        path.emplace_back(callee, 0);
      }
    }
  }
  return order;
}

} // namespace swell::ir
