#pragma once

// The scheduler's limits and margins, each with its reason.

#include <cstdint>

namespace swell::schedule::budgets {

// Registers.

/// Scalars that values cannot have: lane masks that linearisation adds, spares, and the scratch resource.
constexpr int32_t reservedScalars = 16;
/// One vector register in this many stays free. Tuples leave gaps, so a file that is filled to the brim needs copies.
constexpr int32_t fragmentationShare = 24;
/// When values move to accumulation registers, this many VGPRs are freed beyond need, for loads to run ahead in.
constexpr int32_t vgprsForLatency = 32;
/// Of a loop's spare registers, one in this many is left for hiding latency. The others may hold invariants.
constexpr int32_t latencyShareOfSpare = 3;
/// What a matrix loop needs for its addresses and its present factors, before any may wait for the next round.
constexpr int32_t vgprsForFactors = 40;
/// A matrix loop that would leave fewer than this for its next factors gives up a wave instead.
constexpr int32_t vgprsToFeedMatrixUnit = 12;
/// A block that spills anyway had better spill this many more than wait for each load in turn.
constexpr int32_t slackWhenSpilling = 16;

// Time.

/// How many issue slots ahead of its deadline an instruction may start while the wave has other work. Earlier gains
/// nothing, and takes the registers of more urgent ones.
constexpr int32_t lookAheadSlots = 48;
/// The look-aheads, in cycles, that a loop with matrix instructions tries. The first serves other matrix blocks.
constexpr int32_t matrixLookAheads[] = {128, 32, 512, 4096};
/// A stall of this many slots is worth filling with work that is not due yet.
constexpr int32_t longStallSlots = 8;
/// The waves of a work-group run in step, and so share each unit evenly. Beyond two they drift apart.
constexpr unsigned wavesInStep = 2;
/// A loop with up to this many buffers in flight beyond the present one is seen to wait for each.
constexpr unsigned roundsOfWaits = 3;

// Compile time.

/// A smaller block has nothing to reorder.
constexpr unsigned smallestBlock = 3;
/// A larger matrix loop tries the other look-aheads only on its best order.
constexpr unsigned fullySearchedNodes = 640;
/// How many instructions one may pass. It bounds the time that each costs, and covers a memory latency on RDNA.
constexpr uint32_t longestJump = 768;
/// How many earlier accesses one is compared with. It follows all the others.
constexpr unsigned accessesCompared = 32;

} // namespace swell::schedule::budgets
