#pragma once

#include "select/context.h"

namespace swell::select {

// Each selects `value`, if it is an intrinsic of its topic.

/// Those that move data between lanes.
bool selectCrossLaneIntrinsic(Context& context, ir::Value value);
/// Barriers, waits, messages, clocks, traps and hints.
bool selectWaveIntrinsic(Context& context, ir::Value value);
/// Any other that is one instruction.
bool selectAluIntrinsic(Context& context, ir::Value value);

} // namespace swell::select
