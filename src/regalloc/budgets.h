#pragma once

// The limits and weights of register allocation. None bears on correctness. Distances are in instructions.

#include <cstddef>
#include <cstdint>

namespace swell::regalloc::budgets {

// Limits that keep time linear.

/// Changes in the live dwords of one web. Joining two webs walks both, and so does each search for a place.
constexpr size_t stepsInWeb = 96;
/// Holes in live ranges, for each instruction of the function. There may be as many as values times blocks.
constexpr size_t holesPerInstruction = 4;
/// Live values that are looked at on entering a loop, which is four times what a bank holds.
constexpr unsigned valuesAtLoopEntry = 1024;
/// Predecessors that are asked where a phi's source is, or searched for one edge. A switch may give thousands.
constexpr size_t predecessorsTried = 16;
/// Enclosing loops that count towards the distance to a use.
constexpr unsigned loopsAroundUse = 8;
/// Pairs of values that are compared before two spill slots become one, and gaps that are tried for one slot.
constexpr unsigned slotComparisons = 1024;
constexpr unsigned slotGapsTried = 64;

// Spilling.

/// Leaving a loop puts a use further away than any inside it.
constexpr uint32_t loopExitDistance = 1 << 24;
/// A constant comes back without a memory access, so it counts as this many times further away than it is.
constexpr unsigned constantDistanceFactor = 8;
/// Tuples do not pack perfectly, so a crowded loop gets this many spare registers, for a few more stores outside it.
constexpr int sparesInCrowdedLoop = 2;
/// One reload brings along what is needed this soon, into at most one in so many registers, so that one wait serves
/// all.
constexpr size_t reloadLookAhead = 48;
constexpr unsigned reloadShareOfFile = 8;
/// The scalars that linearisation and the spare pairs add to the pressure that the scheduler saw.
constexpr unsigned scalarsAddedLater = 16;
/// At most one in so many VGPRs is kept back for spilled scalars. What does not fit goes to memory.
constexpr unsigned laneShareOfFile = 8;

// Preferences.

/// A mask in VCC allows the short encodings, but one that stays there longer than this denies them to many others.
constexpr unsigned lifeInVcc = 24;
/// Two instructions further apart than this are seldom paired: a register between them is reused, and orders them.
constexpr size_t pairDistance = 6;

/// A copy that several edges share holds its register through at most this many blocks.
constexpr unsigned blocksUnderSharedCopy = 128;

/// The dwords that an edge may copy ahead of its branch, and so on the other edge too, to do without a block. A block
/// on a divergent edge needs an EXEC of its own, and ahead of an exit the copies run in every round.
constexpr unsigned copiesBeforeUniformBranch = 4;
constexpr unsigned copiesBeforeDivergentBranch = 32;
constexpr unsigned copiesBeforeDivergentExit = 2;

} // namespace swell::regalloc::budgets
