// Marks what the symbols that must stay lead to, and sweeps the rest. A symbol keeps its number, as a declaration that
// nothing names.

#include "opt/calls/module_passes.h"

#include <utility>

namespace swell::opt {

using namespace ir;

void removeUnusedSymbols(Module& module) {
  IndexMap<SymbolId, uint8_t> isUsed(module.symbols.size());
  IndexMap<SymbolId, uint8_t> isAddressTaken(module.symbols.size());
  std::vector<SymbolId> pending;
  auto use = [&](SymbolId id, bool takesAddress) {
    isAddressTaken[id] |= takesAddress;
    if (!std::exchange(isUsed[id], 1))
      pending.push_back(id);
  };
  for (SymbolId id : IndexRange<SymbolId>{module.symbols.size()})
    if (!module.symbols[id].isDiscardable)
      use(id, false);

  while (!pending.empty()) {
    const Symbol& symbol = module.symbols[pending.back()];
    pending.pop_back();
    for (SymbolId other : {symbol.aliasee, symbol.runtimeHandle})
      if (other)
        use(other, true);
    for (const DataRelocation& relocation : symbol.relocations)
      use(relocation.symbol, true);
    if (!symbol.function || !symbol.isDefined)
      continue;
    const Function& function = *symbol.function;
    for (Block block : function.blocks())
      for (Value user : function.instructions(block))
        for (auto [index, operand] : llvm::enumerate(function.operands(user)))
          if (function.op(operand) == Op::GlobalAddress)
            use(function[operand].symbol(), function.op(user) != Op::Call || index != 0);
  }

  for (SymbolId id : IndexRange<SymbolId>{module.symbols.size()}) {
    Symbol& symbol = module.symbols[id];
    symbol.isDefined &= isUsed[id] != 0;
    symbol.isAddressTaken = symbol.isDiscardable ? isAddressTaken[id] != 0 : symbol.isAddressTaken;
    if (!symbol.isDefined)
      symbol.function = nullptr;
  }
  std::erase_if(module.functions, [&](const auto& function) { return !module.symbols[function->symbol].function; });
}

} // namespace swell::opt
