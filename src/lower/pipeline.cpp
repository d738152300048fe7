// The passes that take imported IR to legal IR. Each row names the form that its pass needs, which `opt::Pass`
// provides.

#include "lower/pipeline.h"

#include "lower/abi/abi.h"
#include "lower/addressing/addressing.h"
#include "lower/control_flow/control_flow.h"
#include "lower/expand/expand.h"
#include "lower/float/float.h"
#include "lower/graphics/graphics.h"
#include "lower/legalize/legalize.h"
#include "lower/rules/rules.h"
#include "opt/passes.h"

namespace swell::lower {
namespace {

using enum ir::Form;

void simplify(ir::Function& function) {
  static const opt::RuleIndex rules{opt::algebraRules(), narrowingRules(), demandedBitsRules()};
  applyRules(function, rules);
}

void combineIntegers(ir::Function& function) {
  static const opt::RuleIndex rules{opt::algebraRules(), narrowingRules(), demandedBitsRules(), machineRules()};
  applyRules(function, rules);
}

// clang-format off
constexpr opt::Pass table[] = {
    // name               function                     level  needs
    {"address-spaces",    opt::inferAddressSpaces,     1,     Shaped},
    {"image-channels",    narrowImageLoads,            1,     Any},
    {"helper-lanes",      placeHelperLanes,            0,     Shaped},
    {"expand",            expandOperations,            0,     Any},
    {"remainders",        expandRemainders,            0,     Any},
    {"short-divisions",   bypassLongDivisions,         2,     Any},
    {"stack-slots",       opt::promoteStackSlots,      1,     Shaped},
    {"indexed-slots",     opt::promoteIndexedSlots,    1,     Shaped},
    {"share-slots",       opt::shareStackSlots,        0,     Shaped},
    {"memory-objects",    opt::analyzeMemoryObjects,   1,     Shaped},
    {"gated-phis",        opt::mergeGatedPhis,         2,     Shaped},
    {"wave-atomics",      combineAtomics,              2,     Shaped},
    {"abi",               lowerAbi,                    0,     Shaped},
    {"legalize",          legalize,                    0,     Shaped},
    {"branches",          opt::convertBranches,        2,     Divergent},
    {"waterfall",         addWaterfallLoops,           0,     Divergent},
    {"offsets",           splitOffsets,                1,     LoopClosed},
    {"share-addresses",   shareAddresses,              2,     LoopClosed},
    {"simplify",          simplify,                    1,     LoopClosed},
    {"chain-products",    chainProducts,               2,     LoopClosed},
    {"merge-accesses",    mergeAccesses,               1,     LoopClosed},
    {"merge-buffers",     mergeBufferAccesses,         1,     LoopClosed},
    {"scalar-bases",      formScalarBases,             1,     LoopClosed},
    {"combine-integers",  combineIntegers,             1,     LoopClosed},
    {"pair-products",     pairProducts,                2,     LoopClosed},
    {"share-divisors",    shareDivisors,               2,     LoopClosed},
    {"combine-float",     combineFloat,                1,     LoopClosed},
    {"wide-compares",     compareDoublesAsIntegers,    2,     LoopClosed},
    {"dead-code",         ir::removeDeadCode,          0,     LoopClosed},
    {"hoist",             opt::hoistInvariants,        2,     LoopClosed},
    {"reduce-strength",   reduceStrength,              2,     LoopClosed},
    {"prefetch",          prefetchLoads,               2,     LoopClosed},
    {"guarded-loads",     deferGuardedUses,            2,     LoopClosed},
    {"sink",              opt::sinkValues,             2,     LoopClosed},
    {"pack-floats",       packFloatPairs,              2,     LoopClosed},
};
// clang-format on

} // namespace

std::span<const opt::Pass> passes() {
  return table;
}

} // namespace swell::lower
