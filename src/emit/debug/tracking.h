#pragma once

#include "mir/code.h"

namespace swell::emit {

/// Where a dword is. For a vector, it is one dword for each lane.
struct Place {
  /// In the order of preference.
  enum class Kind : uint8_t {
    Register,
    Lane,        ///< one lane of a VGPR, which holds a scalar
    WholeFrame,  ///< stored with every lane active
    ActiveFrame, ///< stored for the lanes that were active
    None,
  };

  Kind kind = Kind::None;
  uint8_t lane = 0;
  uint32_t number = 0; ///< a register's code, or an offset in the frame

  static Place of(target::OperandCode holder) { return {Kind::Register, 0, holder}; }
  bool isInFrame() const { return kind == Kind::WholeFrame || kind == Kind::ActiveFrame; }
  auto operator<=>(const Place&) const = default;
};

/// From instruction number `position` on, counting through the blocks, the dword `label` is at `place`.
struct Move {
  uint32_t position;
  uint32_t label;
  Place place;
};

/// What to follow. A label below `code::end` is what that register held on entry.
struct TrackedValues {
  std::vector<target::OperandCode> entryValues;
  std::vector<uint32_t> labelOfPiece; ///< for the code's debug values; if empty, they are ignored
};

/// Follows dwords through the copies, spills and reloads of finished code. The moves are in order of position. At a
/// call they name only what the callee leaves alone, since that is when a debugger looks.
std::vector<Move> track(const mir::Code& code, const TrackedValues& tracked);

} // namespace swell::emit
