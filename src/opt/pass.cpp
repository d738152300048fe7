#include "opt/pass.h"

#include "ir/analysis/divergence.h"
#include "opt/control_flow/shape.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

void bringInto(Form form, Function& function) {
  Form& reached = function.analyses.form;
  if (reached < Form::Shaped && form >= Form::Shaped)
    shapeControlFlow(function);
  if (form >= Form::Divergent)
    analyzeDivergence(function);
  if (reached < Form::LoopClosed && form >= Form::LoopClosed)
    closeDivergentLoops(function);
  reached = std::max(reached, form);
}

ChangedControlFlow Pass::run(Function& function) const {
  bringInto(form, function);
  bool changed = false;
  if (body.index() == 0)
    std::get<0>(body)(function);
  else
    changed = std::get<1>(body)(function);
  if (changed)
    function.analyses = {};
  bringInto(form, function);
  function.analyses.form = std::min(function.analyses.form, std::max(form, Form::Shaped));
  return changed;
}

} // namespace swell::opt
