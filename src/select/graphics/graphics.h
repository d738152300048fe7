#pragma once

#include "select/abi/abi.h"

#include <list>

namespace swell::select {

// Each selects `value`, if it is an intrinsic of its topic.

/// Exports, their order, and the counters of stream output.
bool selectOutputIntrinsic(Context& context, ir::Value value);
/// What reads the attributes of a pixel's primitive.
bool selectInterpolation(Context& context, ir::Value value);
bool selectRayStack(Context& context, ir::Value value);

/// Selects what changes or reads the set of lanes that a shader runs.
class ShaderLanes {
public:
  ShaderLanes(Context& context, Abi& abi) : context(context), abi(abi) {}

  /// Sets the lanes that the function starts with. It must come straight after `Entry`, ahead of any vector copy.
  void enter();
  /// Does the same for a later block that sets them, if `value` is its first after the phis.
  void prepareFor(ir::Value value) {
    if (!restarts.empty() && restarts.front().first == value)
      restart();
  }
  /// Selects `value`, if it is such an intrinsic.
  bool select(ir::Value value);

private:
  void initializeExec(ir::Value value);
  void restart();
  void runWholeWave(ir::Value value);
  mir::Operand liveLanes();
  void setLiveLanes(const mir::Operand& mask);
  void keepLanes(const Source& mask);
  void endUnlessScc(bool isExecEmpty);

  Context& context;
  Abi& abi;
  bool tracksLiveLanes = false;
  std::list<std::pair<ir::Value, ir::Value>> restarts; ///< the start of a block, and the `init_exec` in it
  mir::Operand firstLanes;                             ///< those that were active before the whole wave was
};

} // namespace swell::select
