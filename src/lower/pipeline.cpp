#include "lower/pipeline.h"

#include "ir/divergence.h"
#include "lower/abi.h"
#include "lower/control_flow.h"

namespace swell::lower {
namespace {

// clang-format off
constexpr Pass table[] = {
    // name               function                     level  divergence
    {"abi",               lowerAbi,                    0,     false},
    {"shape",             shapeControlFlow,            0,     false},
    {"dead-code",         ir::removeDeadCode,          0,     false},
    {"divergence",        ir::analyzeDivergence,       0,     true},
    {"waterfall",         addWaterfallLoops,           0,     true},
    {"close-loops",       closeDivergentLoops,         0,     true},
};
// clang-format on

} // namespace

std::span<const Pass> passes() {
  return table;
}

} // namespace swell::lower
