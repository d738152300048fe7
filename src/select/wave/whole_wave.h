#pragma once

#include "select/context.h"

#include <functional>

namespace swell::select {

/// Selects `llvm.amdgcn.strict.wwm`, whose operand is computed with all lanes active; and `strict.wqm`, where
/// those are the lanes of active quads.
///
/// The expression is selected a second time, between two writes of EXEC. Inactive lanes of ordinary registers may
/// hold other values, so in between every vector lives in registers that are set aside.
class WholeWave {
public:
  WholeWave(Context& context, std::function<void(ir::Value)> selectAgain)
      : context(context), selectAgain(std::move(selectAgain)) {}

  /// Selects `value`, if it is an intrinsic about inactive lanes.
  bool select(ir::Value value);
  /// Moves the vectors of each region to the registers set aside. It comes after all selection.
  void finish();

private:
  void selectRegion(ir::Value value);
  std::vector<ir::Value> gatherExpression(ir::Value end, std::vector<ir::Value>& uniformInputs);
  void findInactiveLaneValues();

  Context& context;
  std::function<void(ir::Value)> selectAgain;
  IndexMap<ir::Value, bool> fillsInactiveLanes;
  /// The writes of EXEC that open and close each region, in order.
  std::vector<std::pair<const mir::Instruction*, const mir::Instruction*>> regions;
};

} // namespace swell::select
