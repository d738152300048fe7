#pragma once

// The kinds of instructions that `llvm.amdgcn.sched.barrier` and `llvm.amdgcn.sched.group.barrier` speak of.

#include "mir/function.h"

namespace swell::schedule {

enum class Kind : uint8_t {
  Other, ///< passes no barrier
  Valu,
  Salu,
  Matrix,
  Transcendental,
  VmemRead,
  VmemWrite,
  LdsRead,
  LdsWrite,
};
constexpr unsigned kindCount = 9;

/// A bit for each `Kind`.
using Kinds = uint16_t;

Kind kindOf(const mir::Function& function, const mir::Instruction& instruction);

/// The kinds that a `ScheduleBarrier` lets pass. None, for any other instruction.
Kinds kindsPassing(const mir::Instruction& instruction);

} // namespace swell::schedule
