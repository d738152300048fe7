#include "finish/hazards/hazards.h"

#include "finish/finish.h"

namespace swell::finish {

void resolveHazards(mir::Code& code) {
  if (code.subtarget->generation >= target::Generation::Gfx10)
    breakDependencies(code);
  if (code.subtarget->generation <= target::Generation::Gfx10)
    insertWaitStates(code);
}

} // namespace swell::finish
