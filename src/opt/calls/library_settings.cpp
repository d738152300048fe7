// The ROCm device libraries test constants such as `__oclc_ISA_version`, and behind those tests they use instructions
// that the processor may lack. Where no optimiser has run, the tests are decided here, and the code behind them goes.

#include "ir/fold.h"
#include "opt/calls/module_passes.h"
#include "opt/control_flow/shape.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

bool isSetting(const Symbol& symbol) {
  return symbol.name.starts_with("__oclc_") && symbol.hasKnownContents() && symbol.relocations.empty() &&
         symbol.bytes <= sizeof(uint64_t);
}

std::optional<uint64_t> settingReadBy(const Function& function, Value value) {
  const Instruction& load = function[value];
  if (load.op != Op::Load || !load.memory.isSimple() || !load.type.isInteger() || load.type.isVector() || load.offset())
    return std::nullopt;
  const Instruction& address = function[function.operand(value, 0)];
  if (address.op != Op::GlobalAddress)
    return std::nullopt;
  const Symbol& setting = function.module->symbols[address.symbol()];
  if (!isSetting(setting) || load.memory.bytes != setting.bytes)
    return std::nullopt;
  std::array<uint8_t, sizeof(uint64_t)> bytes{};
  std::ranges::copy(setting.contents, bytes.begin());
  return std::bit_cast<uint64_t>(bytes);
}

/// Returns whether `known` gave any value.
bool replaceByConstants(Function& function, llvm::function_ref<std::optional<uint64_t>(Value)> known) {
  bool changed = false;
  for (Block block : function.blocks()) {
    for (Value value : function.instructions(block)) {
      if (const std::optional<uint64_t> bits = known(value)) {
        function.replace(value, function.constant(function.type(value), *bits));
        changed = true;
      }
    }
  }
  return changed;
}

bool foldIn(Function& function) {
  if (!replaceByConstants(function, [&](Value value) { return settingReadBy(function, value); }))
    return false;
  // A decided branch may leave a phi with one constant, which decides the next.
  constexpr unsigned rounds = 3;
  for (unsigned round = 0; round < rounds; ++round) {
    replaceByConstants(function, [&](Value value) {
      return evaluate(function, value, [&](Value operand) { return function.constantBits(operand); });
    });
    shapeControlFlow(function);
  }
  removeDeadCode(function);
  function.analyses = {};
  return true;
}

} // namespace

void foldLibrarySettings(Module& module) {
  if (std::ranges::none_of(module.symbols, isSetting))
    return;
  bool changed = false;
  for (const std::unique_ptr<Function>& function : module.functions)
    changed |= foldIn(*function);
  if (changed)
    removeUnusedSymbols(module);
}

} // namespace swell::opt
