#include "emit/usage.h"

#include "support/error.h"
#include "target/model/occupancy.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace swell::emit {

using target::Feature;
using target::Generation;

namespace {

/// Nothing is known of a function in another object, so it gets all that one compiled by default may use. Where the
/// file is unified and cannot hold that twice, it is split as llc splits it.
void allowForExternalCode(const ir::Function& entry, Usage& usage) {
  constexpr unsigned defaultWorkgroupSize = 1024;
  const target::Subtarget& subtarget = entry.subtarget;
  unsigned waves = minimumOccupancy(subtarget, defaultWorkgroupSize);
  unsigned wanted = vgprBudget(subtarget, waves);
  usage.sgprs = std::max(usage.sgprs, sgprBudget(subtarget, waves));
  usage.usesVcc = usage.hasDynamicStack = true;
  if (subtarget.has(Feature::UnifiedRegisterFile)) {
    unsigned budget = vgprBudget(subtarget, minimumOccupancy(subtarget, entry.maxFlatWorkgroupSize));
    usage.vgprs = std::max(usage.vgprs, std::min(wanted, budget - wanted / 2));
    wanted = std::min<unsigned>(wanted, budget - std::min<unsigned>(budget, llvm::alignTo(usage.vgprs, 4)));
  } else {
    usage.vgprs = std::max(usage.vgprs, wanted);
  }
  if (subtarget.has(Feature::AccumulationRegisters))
    usage.agprs = std::max(usage.agprs, wanted);
}

/// The most private memory that the hardware can give a lane.
uint64_t maxStackBytes(const target::Subtarget& subtarget) {
  uint64_t waveBytes = subtarget.generation >= Generation::Gfx12   ? 256 * ((1 << 18) - 1)
                       : subtarget.generation == Generation::Gfx11 ? 256 * ((1 << 15) - 1)
                                                                   : 1024 * ((1 << 13) - 1);
  return waveBytes / subtarget.waveSize;
}

/// An entry point owns the registers that the hardware fills, even if its code never names them.
void completeEntryPoint(const ir::Function& function, Usage& usage) {
  const target::Subtarget& subtarget = function.subtarget;
  const target::EntryLayout& entry = function.abi.entry;
  if (usage.callsExternalCode)
    allowForExternalCode(function, usage);
  // Version 4 cannot ask the runtime for more stack, so it takes what llc assumes for an unknown callee.
  constexpr uint64_t assumedStackBytes = 16 << 10;
  if (function.module->codeObjectVersion == 4 && std::exchange(usage.hasDynamicStack, false))
    usage.stackBytes += assumedStackBytes;
  bool isArchitected = subtarget.has(Feature::ArchitectedFlatScratch);
  bool readsWaveOffset = !isArchitected && (usage.own.usesScratch || usage.usesScratch());
  usage.sgprs = std::max<unsigned>(usage.sgprs, entry.initialSgprs + readsWaveOffset);
  usage.vgprs = std::max<unsigned>(usage.vgprs, entry.initialVgprs);
  usage.usesFlatScratch = entry.inputs.has(target::ImplicitInput::FlatScratchInit);
  if (usage.stackBytes > maxStackBytes(subtarget))
    fail("in function '", function.name(), "': it needs ", usage.stackBytes, " bytes of private memory, and ",
         subtarget.processor->name, " has ", maxStackBytes(subtarget));
  if (usage.usesScratch() && usage.usesFlatScratch && function.module->os != target::OperatingSystem::Hsa &&
      subtarget.generation < Generation::Gfx9)
    fail("in function '", function.name(), "': a flat address of private memory on ", subtarget.processor->name,
         " is supported only in kernels for amdhsa");
}

} // namespace

unsigned Usage::totalSgprs(const target::Subtarget& subtarget) const {
  return sgprs + extraSgprs(subtarget, usesVcc, usesFlatScratch);
}

unsigned Usage::totalVgprs(const target::Subtarget& subtarget) const {
  return target::totalVgprs(subtarget, vgprs, agprs);
}

std::vector<Usage> sumUsage(const ir::Module& module, const ir::CallGraph& calls,
                            std::span<const FunctionCode> functions) {
  std::vector<Usage> usages(calls.nodes.size());
  for (uint32_t node = 0; node < functions.size(); ++node) {
    const mir::Resources& own = functions[node].resources;
    usages[node] = {.own = own,
                    .sgprs = own.sgprs,
                    .vgprs = own.vgprs,
                    .agprs = own.agprs,
                    .usesVcc = own.usesVcc,
                    .hasDynamicStack = functions[node].hasDynamicObjects,
                    .codeBytes = functions[node].definition.size};
    usages[node].callsExternalCode = !calls.nodes[node].externalCallees.empty();
  }
  // A function pointer may come from another code object.
  usages[calls.indirectNode()].callsExternalCode = true;

  std::vector<bool> isDone(calls.nodes.size());
  for (uint32_t node : calls.postOrder()) {
    Usage& usage = usages[node];
    for (uint32_t callee : calls.nodes[node].callees) {
      usage.hasDynamicStack |= !isDone[callee]; // recursion
      usage.stackBytes = std::max(usage.stackBytes, usages[callee].stackBytes);
    }
    usage.stackBytes += usage.own.frameBytes;
    isDone[node] = true;
  }
  calls.propagateToCallers([&](uint32_t caller, uint32_t callee) {
    bool changed = false;
    auto raise = [&](auto field) {
      changed |= usages[caller].*field < usages[callee].*field;
      usages[caller].*field = std::max(usages[caller].*field, usages[callee].*field);
    };
    raise(&Usage::sgprs);
    raise(&Usage::vgprs);
    raise(&Usage::agprs);
    raise(&Usage::usesVcc);
    raise(&Usage::callsExternalCode);
    raise(&Usage::hasDynamicStack);
    return changed;
  });

  usages.pop_back();
  for (uint32_t node = 0; node < functions.size(); ++node)
    if (isEntryPoint(module.functions[node]->signature.convention))
      completeEntryPoint(*module.functions[node], usages[node]);
  return usages;
}

unsigned occupancyOf(const ir::Function& function, const Usage& usage) {
  const target::Subtarget& subtarget = function.subtarget;
  return std::min({occupancyForVgprs(subtarget, usage.totalVgprs(subtarget)),
                   occupancyForSgprs(subtarget, usage.totalSgprs(subtarget)),
                   occupancyForWorkGroup(subtarget, function.maxFlatWorkgroupSize, function.abi.ldsBytes)});
}

} // namespace swell::emit
