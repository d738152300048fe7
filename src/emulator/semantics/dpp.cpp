#include "emulator/semantics/dpp.h"

#include "emulator/isa/fields.h"

namespace swell::emulator {

using namespace target;

namespace {

constexpr int noLane = -1;

int dpp16Source(int control, int lane) {
  int row = lane & ~15;
  int column = lane & 15;
  int amount = control & 15;
  if (control < dpp::rowShiftLeft)
    return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
  switch (control - amount) {
  case dpp::rowShiftLeft:
    return column + amount < 16 ? lane + amount : noLane;
  case dpp::rowShiftRight:
    return column >= amount ? lane - amount : noLane;
  case dpp::rowRotateRight:
    return row | ((column - amount) & 15);
  case dpp::rowShare:
    return row | amount;
  case dpp::rowXorMask:
    return lane ^ amount;
  default:
    break;
  }
  switch (control) {
  case dpp::waveShiftLeft:
    return lane < 63 ? lane + 1 : noLane;
  case dpp::waveRotateLeft:
    return (lane + 1) & 63;
  case dpp::waveShiftRight:
    return lane > 0 ? lane - 1 : noLane;
  case dpp::waveRotateRight:
    return (lane - 1) & 63;
  case dpp::rowMirror:
    return lane ^ 15;
  case dpp::rowHalfMirror:
    return lane ^ 7;
  case dpp::rowBroadcast15:
    return row ? row - 1 : noLane;
  case dpp::rowBroadcast31:
    return lane >= 32 ? 31 : noLane;
  default:
    report(Status::Unsupported, "the DPP control ", Hex{unsigned(control)}, " is reserved");
  }
}

DppPattern patternFor(const Step& step, uint64_t exec, uint64_t allLanes) {
  const Modifiers& modifiers = step.modifiers;
  bool isDpp8 = step.encoding == Encoding::Dpp8 || step.encoding == Encoding::Vop3Dpp8;
  uint64_t readable = modifiers.fetchInactive ? allLanes : exec;
  DppPattern pattern;
  forEachLane(exec, [&](unsigned lane) {
    int source = isDpp8 ? int(lane & ~7) | (modifiers.immediate >> 3 * (lane & 7) & 7)
                        : dpp16Source(modifiers.immediate, int(lane));
    bool isValid = source != noLane && (readable >> source & 1);
    bool isUnmasked = (modifiers.rowMask >> lane / 16 & 1) && (modifiers.bankMask >> lane / 4 % 4 & 1);
    pattern.source[lane] = uint8_t(source);
    pattern.valid |= uint64_t(isValid) << lane;
    pattern.enabled |= uint64_t(isDpp8 || (isUnmasked && (isValid || modifiers.boundControl))) << lane;
  });
  return pattern;
}

} // namespace

DppPattern dppPattern(const Wave& wave, const Step& step) {
  if (const auto* planned = std::any_cast<DppPattern>(&step.plan); planned && wave.exec() == wave.allLanes())
    return *planned;
  return patternFor(step, wave.exec(), wave.allLanes());
}

void planDpp(const Chip& chip, Step& step) {
  uint64_t allLanes = UINT64_MAX >> (maxLanes - chip.waveSize);
  step.plan = patternFor(step, allLanes, allLanes);
}

/// The manuals say source 0, but the hardware reverses the sources first [LLVM PR 216835].
unsigned permutedSlot(const Chip& chip, const Step& step) {
  return step.has(Flag::ReversedSubtract) ||
         (step.has(Flag::ReversedShift) && chip.has(Trait::DppPermutesShiftedValue));
}

} // namespace swell::emulator
