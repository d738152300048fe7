#pragma once

#include "select/abi/abi.h"

namespace swell::select {

// Each selects `value`, if it is an intrinsic of its topic.

/// Exports, and the counters of stream output.
bool selectOutputIntrinsic(Context& context, ir::Value value);
/// What reads the attributes of a pixel's primitive.
bool selectInterpolation(Context& context, ir::Value value);

/// Selects what changes or reads the set of lanes that a shader runs.
class ShaderLanes {
public:
  ShaderLanes(Context& context, Abi& abi) : context(context), abi(abi) {}

  /// Sets the lanes that the function starts with. It must come straight after `Entry`, ahead of any vector copy.
  void enter();
  /// Selects `value`, if it is such an intrinsic.
  bool select(ir::Value value);

private:
  void initializeExec(ir::Value value);
  mir::Operand liveLanes();
  void setLiveLanes(const mir::Operand& mask);
  void keepLanes(const Source& mask);
  void endUnlessScc(bool isExecEmpty);

  Context& context;
  Abi& abi;
  bool tracksLiveLanes = false;
};

} // namespace swell::select
