// Lays out LDS over the call graph, before the functions are compiled apart.
//
// Nothing links LDS: a kernel allocates only what its own module shows it to need. So a function that uses a variable
// cannot serve a kernel from another object, and traps there, as llc's do. Dynamic LDS can, and its start is passed
// along.

#include "lower/abi/lds_layout.h"

#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "lower/abi/abi.h"
#include "support/error.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace swell::lower {

using namespace ir;

namespace {

constexpr uint32_t none = UINT32_MAX;

bool isLdsOrGds(const Symbol& symbol) {
  return symbol.space == AddressSpace::Local || symbol.space == AddressSpace::Region;
}

/// Whether its size is given at launch. All such variables start where the others end.
bool isDynamic(const Symbol& symbol) {
  return symbol.space == AddressSpace::Local && symbol.bytes == 0 && !symbol.absoluteAddress;
}

/// The start of dynamic LDS travels in the register where llc's kernels put their number, or nothing at all. This mark
/// tells ours apart. In llc's functions, which index a table with that register, it makes the load fault.
constexpr unsigned dynamicBaseBits = 18;
constexpr uint32_t dynamicBaseMark = 0x2d3bu << dynamicBaseBits;

/// Under one of llc's kernels it is 0, as it is in llc's functions.
Value readDynamicBase(Builder& builder) {
  Value base = builder.bitXor(builder.intrinsic(Intrinsic::lds_kernel_id, i32), dynamicBaseMark);
  return builder.select(builder.icmp(Predicate::Ult, base, 1u << dynamicBaseBits), base, builder.int32(0));
}

SymbolId variableOf(const Module& module, const Instruction& address) {
  const Symbol& symbol = module.symbols[address.symbol()];
  return symbol.kind == Symbol::Kind::Alias ? symbol.aliasee : address.symbol();
}

bool needsPlace(const Symbol& symbol) {
  return symbol.space == AddressSpace::Local && !isDynamic(symbol) && !symbol.absoluteAddress;
}

bool usesPlacedVariable(const Function& function) {
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (function.op(value) == Op::GlobalAddress &&
          needsPlace(function.module->symbols[variableOf(*function.module, function[value])]))
        return true;
  return false;
}

/// Leaves `function` to its own module, and gives its name to one that traps.
void splitOffEntrance(Module& module, Function& function) {
  Function& entrance = *module.functions.emplace_back(std::make_unique<Function>());
  entrance.module = &module;
  entrance.symbol = module.symbols.add(module.symbols[function.symbol]);
  entrance.subtarget = function.subtarget;
  entrance.signature.convention = function.signature.convention;
  module.symbols[entrance.symbol].function = &entrance;
  module.symbols[entrance.symbol].isAddressTaken = false;
  Builder builder(entrance);
  builder.insertAtEnd(entrance.addBlock());
  builder.intrinsic(Intrinsic::trap, voidType);
  builder.unreachable();

  Symbol& body = module.symbols[function.symbol];
  body.name += ".with.lds";
  body.linkage = Linkage::Internal;
  body.visibility = Visibility::Default;
}

/// Wide accesses need more alignment than most variables ask for.
uint64_t preferredAlignment(const Symbol& symbol) {
  return std::max(symbol.alignment, std::min<uint64_t>(16, std::bit_floor(symbol.bytes)));
}

class LdsLayout {
public:
  LdsLayout(Module& module, const CallGraph& calls)
      : module(module), calls(calls), functions(calls.nodes.size()), variables(module.symbols.size()) {}

  void run() {
    for (uint32_t node = 0; node < module.functions.size(); ++node)
      findUses(node);
    // Another object may call back through a pointer.
    for (uint32_t node = 0; node < calls.nodes.size(); ++node)
      functions[node].reachesLds |= !calls.nodes[node].externalCallees.empty();
    calls.propagateToCallers([&](uint32_t caller, uint32_t callee) {
      return functions[callee].reachesLds && !std::exchange(functions[caller].reachesLds, true);
    });
    for (uint32_t node = 0; node < module.functions.size(); ++node)
      if (isEntry(node))
        findReachedVariables(node);
    placeSharedVariables();
    for (uint32_t node = 0; node < module.functions.size(); ++node) {
      if (isEntry(node))
        placeOwnVariables(node);
      replaceUses(node);
    }
  }

private:
  struct FunctionFacts {
    std::vector<Value> uses;
    std::vector<SymbolId> ownVariables; ///< of an entry point: those that it alone has to place
    uint64_t end = 0;
    uint64_t dynamicAlignment = 0; ///< 0 without dynamic LDS
    uint32_t lastVisitor = none;
    bool reachesLds = false;
  };
  struct VariableFacts {
    std::vector<uint32_t> entries; ///< those that reach it
    uint64_t address = 0;
    bool isShared = false; ///< has the same address in every entry point
  };

  Module& module;
  const CallGraph& calls;
  std::vector<FunctionFacts> functions;
  IndexMap<SymbolId, VariableFacts> variables;
  std::vector<SymbolId> shared;

  bool isEntry(uint32_t node) const { return !isCallable(module.functions[node]->signature.convention); }

  void findUses(uint32_t node) {
    const Function& function = *module.functions[node];
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        if (function.op(value) != Op::GlobalAddress)
          continue;
        SymbolId id = variableOf(module, function[value]);
        const Symbol& symbol = module.symbols[id];
        if (!isLdsOrGds(symbol))
          continue;
        if (symbol.hasInitializer)
          fail("in function '", function.name(), "': the LDS variable '", symbol.name, "' cannot have an initializer");
        functions[node].uses.push_back(value);
        functions[node].reachesLds = true;
        bool isFixed = symbol.absoluteAddress || symbol.space == AddressSpace::Region;
        if ((isFixed || !isEntryPoint(function.signature.convention)) && !isDynamic(symbol) &&
            !std::exchange(variables[id].isShared, true))
          shared.push_back(id);
      }
    }
  }

  void findReachedVariables(uint32_t entry) {
    FunctionFacts& facts = functions[entry];
    facts.end = module.functions[entry]->numberAttribute("amdgpu-lds-size").value_or(facts.end);
    std::vector<uint32_t> pending = {entry};
    while (!pending.empty()) {
      uint32_t node = pending.back();
      pending.pop_back();
      for (Value use : functions[node].uses) {
        SymbolId id = variableOf(module, (*module.functions[node])[use]);
        VariableFacts& variable = variables[id];
        if (!variable.entries.empty() && variable.entries.back() == entry)
          continue;
        variable.entries.push_back(entry);
        if (isDynamic(module.symbols[id]))
          facts.dynamicAlignment = std::max(facts.dynamicAlignment, module.symbols[id].alignment);
        else if (!variable.isShared)
          facts.ownVariables.push_back(id);
      }
      auto visit = [&](uint32_t callee) {
        if (functions[callee].reachesLds && std::exchange(functions[callee].lastVisitor, entry) != entry)
          pending.push_back(callee);
      };
      std::ranges::for_each(calls.nodes[node].callees, visit);
      if (!calls.nodes[node].externalCallees.empty())
        visit(calls.indirectNode());
    }
  }

  /// Falling order of this key leaves little padding between variables.
  std::tuple<uint64_t, bool, uint32_t> packingKey(SymbolId id) const {
    const Symbol& symbol = module.symbols[id];
    return {preferredAlignment(symbol), symbol.bytes % preferredAlignment(symbol) == 0, ~id.index};
  }

  /// Each goes above all that its entry points have so far. The most widely used go first, which leaves few holes.
  void placeSharedVariables() {
    std::ranges::sort(shared, std::greater(), [&](SymbolId id) {
      return std::tuple(module.symbols[id].absoluteAddress.has_value(), variables[id].entries.size(), packingKey(id));
    });
    uint64_t gdsEnd = 0;
    for (SymbolId id : shared) {
      const Symbol& symbol = module.symbols[id];
      VariableFacts& variable = variables[id];
      if (symbol.space == AddressSpace::Region) {
        variable.address = llvm::alignTo(gdsEnd, symbol.alignment);
        gdsEnd = variable.address + symbol.bytes;
        continue;
      }
      // A function that no entry point here calls still needs its variables to be apart.
      if (variable.entries.empty())
        variable.entries.push_back(calls.indirectNode());
      for (uint32_t entry : variable.entries)
        variable.address = std::max(variable.address, llvm::alignTo(functions[entry].end, preferredAlignment(symbol)));
      if (symbol.absoluteAddress)
        variable.address = *symbol.absoluteAddress;
      for (uint32_t entry : variable.entries)
        functions[entry].end = std::max(functions[entry].end, variable.address + symbol.bytes);
    }
  }

  void placeOwnVariables(uint32_t entry) {
    FunctionFacts& facts = functions[entry];
    std::ranges::sort(facts.ownVariables, std::greater(), [&](SymbolId id) { return packingKey(id); });
    for (SymbolId id : facts.ownVariables) {
      variables[id].address = llvm::alignTo(facts.end, preferredAlignment(module.symbols[id]));
      facts.end = llvm::SaturatingAdd(variables[id].address, module.symbols[id].bytes);
    }
    if (facts.dynamicAlignment)
      facts.end = std::max(facts.end, llvm::alignTo(facts.end, facts.dynamicAlignment));
    Function& function = *module.functions[entry];
    const target::Processor& processor = *function.subtarget.processor;
    if (facts.end > processor.ldsBytes)
      fail("in function '", function.name(), "': it needs ", facts.end, " bytes of LDS, and ", processor.name, " has ",
           processor.ldsBytes);
    function.abi.ldsBytes = facts.end;
    function.abi.usesDynamicLds = facts.dynamicAlignment != 0;
  }

  void replaceUses(uint32_t node) {
    Function& function = *module.functions[node];
    for (Value use : functions[node].uses) {
      SymbolId id = variableOf(module, function[use]);
      // The name stays for now, since it tells alias analysis more than the address would. It can stand for only one
      // address, and a variable that only kernels use may have another in each.
      if (Symbol& symbol = module.symbols[id];
          id == function[use].symbol() && needsPlace(symbol) &&
          symbol.ldsAddress.value_or(variables[id].address) == variables[id].address) {
        symbol.ldsAddress = variables[id].address;
        continue;
      }
      Builder builder(function, use);
      Value address = !isDynamic(module.symbols[id]) ? builder.int32(variables[id].address)
                      : isEntry(node)                ? builder.int32(function.abi.ldsBytes)
                                                     : readDynamicBase(builder);
      function.replace(use, builder.add(address, module.symbols[function[use].symbol()].aliaseeOffset));
    }
  }
};

} // namespace

void guardExportedLdsUsers(Module& module) {
  auto isExported = [&](const std::unique_ptr<Function>& function) {
    return isCallable(function->signature.convention) && module.symbols[function->symbol].linkage < Linkage::Internal;
  };
  if (std::ranges::none_of(module.functions, isExported) || std::ranges::none_of(module.symbols, needsPlace))
    return;
  const CallGraph calls(module);
  std::vector<uint8_t> usesLds(calls.nodes.size());
  for (uint32_t node = 0; node < calls.indirectNode(); ++node)
    usesLds[node] = usesPlacedVariable(*module.functions[node]);
  calls.propagateToCallers([&](uint32_t caller, uint32_t callee) {
    return callee != calls.indirectNode() && usesLds[callee] && !std::exchange(usesLds[caller], true);
  });
  for (uint32_t node = 0; node < calls.indirectNode(); ++node) {
    Function& function = *module.functions[node];
    if (!usesLds[node] || !isExported(module.functions[node]))
      continue;
    if (!calls.nodes[node].callers.empty()) {
      splitOffEntrance(module, function);
      continue;
    }
    Value first = function[Function::entry()].first;
    while (function.op(first) == Op::Argument)
      first = function.next(first);
    Builder(function, first).intrinsic(Intrinsic::trap, voidType);
  }
}

uint32_t markDynamicBase(uint32_t address) {
  return address | dynamicBaseMark;
}

void layOutLds(Module& module, const CallGraph& calls) {
  LdsLayout(module, calls).run();
}

} // namespace swell::lower
