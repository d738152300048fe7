#pragma once

#include "emulator/rules/rdna_hazards.h"
#include "emulator/step.h"

namespace swell::emulator {

struct Run;

/// The dependences that the hardware does not check, along the path that a wave really takes. They depend on
/// nothing but that path.
class Hazards {
public:
  /// Reports a step that comes too soon after another, and then remembers it.
  void check(const Run& run, const Step& step);
  /// Drops what can no longer matter, so that paths with the same future have equal states.
  void forgetOld(const Run& run);

  bool operator==(const Hazards&) const = default;
  struct Hash {
    size_t operator()(const Hazards& hazards) const;
  };

private:
  struct Issue {
    const Step* step = nullptr;
    uint64_t end = 0; ///< the wait state after it

    bool operator==(const Issue&) const = default;
  };

  /// The step that came `age` steps before the latest; a null one before the start.
  const Issue& recent(unsigned age) const { return history[(count - 1 - age) % history.size()]; }
  void checkWaitStates(const Chip& chip, const Step& step) const;
  void checkClause(const Chip& chip, const Step& step) const;
  void checkVccZero(const Chip& chip, const Step& step);

  std::array<Issue, 32> history;
  uint32_t count = 0;
  uint64_t now = 0;
  uint64_t matrixBusyUntil = 0;
  const Step* spoiledVccZero = nullptr;
  bool hasScalarLoadInFlight = false; ///< on gfx7
  RdnaHazards rdna;
};

/// The value for `Step::hazards`.
uint64_t hazardsEndingAt(const Chip& chip, const Step& step);

} // namespace swell::emulator
