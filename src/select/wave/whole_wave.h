#pragma once

#include "select/context.h"
#include "select/wave/whole_wave_plan.h"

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
      : context(context), selectAgain(std::move(selectAgain)), plan(planWholeWave(context.function)) {}

  /// Keeps, for later regions, what has been selected ahead of `value`.
  void prepareFor(ir::Value value) {
    if (!plan.kept.empty())
      keepBefore(value);
  }
  /// Selects `value`, if it is about inactive lanes.
  bool select(ir::Value value);
  /// Moves the vectors of each region to the registers set aside. It comes after all selection.
  void finish();

private:
  void keepBefore(ir::Value value);
  void keep(ir::Value value, WholeWavePlan::Keeping how);
  mir::Operand homeOf(ir::Value value, bool isIncoming = false);
  mir::Operand fetch(ir::Value kept);
  void copyInAllLanes(const mir::Operand& home, const mir::Operand& source);
  mir::Operand selectRegion(const WholeWavePlan::Region& region, const mir::Operand& home = {});
  void selectMember(ir::Value member, const Source& outside, const mir::Operand& activeLanes);

  Context& context;
  std::function<void(ir::Value)> selectAgain;
  const WholeWavePlan plan;
  llvm::SmallVector<ir::Value, 2> unkept; ///< selected, but not yet at home
  llvm::DenseMap<uint32_t, unsigned> homes;
  unsigned homeRegisters = 0;
  /// The first and the last instruction of each region, in order.
  std::vector<std::pair<const mir::Instruction*, const mir::Instruction*>> regions;
};

} // namespace swell::select
