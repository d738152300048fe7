#include "opt/rules/rewriter.h"

namespace swell::opt {

using namespace ir;

Rewriter::Rewriter(Function& function)
    : function(function), builder(function), known(function), uses(countUses(function)) {}

void Rewriter::countNewUses() {
  Value value(uses.size());
  uses.resize(function.valueCount());
  for (; value.index < uses.size(); ++value.index)
    for (Value operand : function.operands(value))
      ++uses[operand];
}

void Rewriter::replace(Value value, Value replacement) {
  countNewUses();
  uses[replacement] += uses[value];
  releaseOperands(value);
  function.replace(value, replacement);
}

bool Rewriter::removeIfDead(Value value) {
  if (uses[value] || function[value].hasSideEffects())
    return false;
  releaseOperands(value);
  function.remove(value);
  return true;
}

void Rewriter::releaseOperands(Value value) {
  for (Value user = value;; user = dying.pop_back_val()) {
    for (Value operand : function.operands(user)) {
      if (--uses[operand] == 0 && operand != value && function[operand].block && !function[operand].hasSideEffects()) {
        function.remove(operand);
        dying.push_back(operand);
      }
    }
    if (dying.empty())
      return;
  }
}

} // namespace swell::opt
