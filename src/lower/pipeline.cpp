#include "lower/pipeline.h"

#include "ir/analysis/divergence.h"
#include "lower/abi/abi.h"
#include "lower/control_flow/control_flow.h"
#include "lower/float/float.h"
#include "lower/legalize/legalize.h"
#include "lower/memory_passes.h"
#include "lower/simplify.h"

namespace swell::lower {
namespace {

// clang-format off
constexpr Pass table[] = {
    // name               function                     level  divergence
    {"shape",             shapeControlFlow,            1,     false},
    {"address-spaces",    inferAddressSpaces,          1,     false},
    {"expand",            expandOperations,            0,     false},
    {"remainders",        expandRemainders,            0,     false},
    {"short-divisions",   bypassLongDivisions,         2,     false},
    {"shape",             shapeControlFlow,            0,     false},
    {"stack-slots",       promoteStackSlots,           1,     false},
    {"share-slots",       shareStackSlots,             0,     false},
    {"memory-objects",    analyzeMemoryObjects,        1,     false},
    {"wave-atomics",      combineAtomics,              2,     false},
    {"abi",               lowerAbi,                    0,     false},
    {"legalize",          legalize,                    0,     false},
    {"divergence",        ir::analyzeDivergence,       0,     false},
    {"branches",          convertBranches,             2,     false},
    {"waterfall",         addWaterfallLoops,           0,     false},
    {"close-loops",       closeDivergentLoops,         0,     true},
    {"offsets",           splitOffsets,                1,     true},
    {"share-addresses",   shareAddresses,              2,     true},
    {"simplify",          simplify,                    1,     true},
    {"chain-products",    chainProducts,               2,     true},
    {"merge-accesses",    mergeAccesses,               1,     true},
    {"scalar-bases",      formScalarBases,             1,     true},
    {"combine-integers",  combineIntegers,             1,     true},
    {"combine-float",     combineFloat,                1,     true},
    {"dead-code",         ir::removeDeadCode,          0,     true},
    {"hoist",             hoistInvariants,             2,     true},
    {"sink",              sinkValues,                  2,     true},
};
// clang-format on

} // namespace

std::span<const Pass> passes() {
  return table;
}

} // namespace swell::lower
