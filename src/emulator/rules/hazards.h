#pragma once

#include "emulator/rules/rdna_hazards.h"
#include "emulator/step.h"

namespace swell::emulator {

/// The dependences that the hardware does not check, along the path that a wave really takes.
class Hazards {
public:
  /// Reports a step that comes too soon after another, and then remembers it.
  void check(const Wave& wave, const Step& step);

private:
  struct Issue {
    const Step* step = nullptr;
    uint64_t end = 0; ///< the wait state after it
  };

  /// The step that came `age` steps before the latest; a null one before the start.
  const Issue& recent(unsigned age) const { return history[(count - 1 - age) % history.size()]; }
  void checkWaitStates(const Chip& chip, const Step& step) const;
  void checkClause(const Chip& chip, const Step& step) const;
  void checkVccZero(const Wave& wave, const Step& step);

  std::array<Issue, 32> history;
  uint32_t count = 0;
  uint64_t now = 0;
  uint64_t matrixBusyUntil = 0;
  const Step* spoiledVccZero = nullptr;
  RdnaHazards rdna;
};

/// The value for `Step::hazards`.
uint64_t hazardsEndingAt(const Chip& chip, const Step& step);

} // namespace swell::emulator
