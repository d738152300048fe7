#pragma once

#include "ir/module.h"

namespace swell::ir {

/// Who may call whom. Node N is `Module::functions[N]`; one more node stands for the target of an indirect call, and
/// calls every function whose address is taken.
class CallGraph {
public:
  struct Node {
    std::vector<uint32_t> callees;
    std::vector<uint32_t> callers;
    std::vector<SymbolId> externalCallees; ///< declared, but not defined
  };

  explicit CallGraph(const Module& module);

  std::vector<Node> nodes;

  uint32_t indirectNode() const { return nodes.size() - 1; }

  /// Carries facts from callees to callers until none changes. `merge(caller, callee)` says whether it changed one.
  template <typename Merge>
  void propagateToCallers(Merge merge) const {
    std::vector<uint32_t> order = postOrder();
    std::vector<uint32_t> pending(order.rbegin(), order.rend());
    std::vector<bool> isPending(nodes.size(), true);
    while (!pending.empty()) {
      uint32_t callee = pending.back();
      pending.pop_back();
      isPending[callee] = false;
      for (uint32_t caller : nodes[callee].callers) {
        if (merge(caller, callee) && !isPending[caller]) {
          isPending[caller] = true;
          pending.push_back(caller);
        }
      }
    }
  }

  /// All nodes, each after its callees unless it is part of a cycle.
  std::vector<uint32_t> postOrder() const;
};

/// The function that `call` names, through any alias; none if the call is indirect.
SymbolId directCallee(const Function& function, Value call);

} // namespace swell::ir
