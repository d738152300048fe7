// A function that stays a call need not be passed what it never reads. Its signature stays, and the argument becomes
// undefined. That holds only where no other object's definition can take the function's place.

#include "ir/analysis/call_graph.h"
#include "opt/calls/module_passes.h"

namespace swell::opt {

using namespace ir;

namespace {

/// Once dead code is removed, only the parameters that are read have an instruction.
std::vector<bool> findReadParameters(const Function& function) {
  std::vector<bool> isRead(function.signature.parameters.size());
  for (Value value : function.instructions(Function::entry()))
    if (function.op(value) == Op::Argument)
      isRead[function[value].immediate] = true;
  return isRead;
}

} // namespace

void dropUnusedArguments(Module& module) {
  IndexMap<SymbolId, std::vector<bool>> isRead(module.symbols.size());
  for (const auto& function : module.functions)
    if (const Symbol& symbol = module.symbols[function->symbol]; symbol.linkage >= Linkage::Internal)
      isRead[function->symbol] = findReadParameters(*function);

  for (const auto& caller : module.functions) {
    for (Value call : IndexRange<Value>{caller->valueCount()}) {
      const SymbolId callee = caller->op(call) == Op::Call ? directCallee(*caller, call) : SymbolId();
      if (!callee || isRead[callee].empty() || (*caller)[caller->operand(call, 0)].symbol() != callee)
        continue;
      const std::vector<Parameter>& parameters = module.symbols[callee].function->signature.parameters;
      if (!std::ranges::equal(caller->callSignatures[(*caller)[call].immediate].parameters, parameters, {},
                              &Parameter::type, &Parameter::type))
        continue;
      for (auto [index, parameter] : llvm::enumerate(parameters))
        if (!isRead[callee][index] && !parameter.byValue)
          caller->setOperand(call, unsigned(index) + 1, caller->undef(parameter.type));
    }
  }
}

} // namespace swell::opt
