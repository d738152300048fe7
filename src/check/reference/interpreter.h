#pragma once

#include "check/reference/memory.h"

namespace swell::check {

/// The facts about a processor that give target intrinsics their meaning.
struct Hardware {
  unsigned waveSize = 64;
  unsigned generation = 9; ///< 9 for gfx9xx, 11 for gfx11xx
  bool fnuzFloat8 = false; ///< whether 8-bit floats are the kind without infinities or a negative zero
};

/// A piece of the memory that the interpreter stored to, and what the IR permits there.
struct Stored {
  uint64_t address = 0;
  unsigned bytes = 0;
  Scalar value;
  const Operation* store = nullptr;
  uint32_t item = 0; ///< that stored it
};

/// What one lane of a shader exports.
struct Exported {
  unsigned target = 0;
  unsigned channels = 0; ///< a bit for each dword
  bool isDone = false;
  unsigned lane = 0;
  std::array<Scalar, 4> values; ///< of 32 bits, or of 16
  const Operation* source = nullptr;
};

/// What one lane of a shader returns, which may be nothing.
struct Returned {
  unsigned lane = 0;
  std::vector<Scalar> values;
  const Operation* source = nullptr;
};

/// What the IR says that a launch does.
struct Outcome {
  Outcome(const Program& program, const Input& input)
      : memory(program, input), reached(program.blockCount), sidesTaken(2 * reached.size()) {}

  Memory memory;
  std::vector<bool> reached;
  std::vector<bool> sidesTaken; ///< two for each block: whether its condition was ever false, and ever true
  uint64_t steps = 0;           ///< the work done, in operations on one element of one lane
  uint64_t stackBytes = 0;      ///< the most that a lane had in stack slots
  size_t callDepth = 0;         ///< the most frames that a wave had
  /// If not empty, why the launch has no defined result.
  std::string undecided;
  const Operation* stoppedAt = nullptr;
  /// If not empty, where the IR left a choice that steered the rest. `memory` is then just one permitted result:
  /// matching it counts as agreement, but missing it proves nothing.
  std::string guess;
  const Operation* guessedAt = nullptr;
  /// For sides that were not taken: what the input might hold to take them.
  std::map<uint32_t, Pins> leads;

  /// By the address of each piece of LDS that the launch provides: how many bytes were used.
  llvm::SmallDenseMap<uint64_t, uint32_t> dynamicLdsUsed;
  /// In a lenient run: the stray stores, and the volatile ones to the stack, in order and without addresses.
  std::vector<Stored> unplacedStores;
  uint64_t wildBytes = 0; ///< of those, how many went to an undefined address, which may be any

  std::vector<Exported> exports;
  std::vector<Returned> returns;
  bool storesRaced = false; ///< in LDS; the bytes concerned are undefined
  bool outOfSteps = false;
  bool lacksSymbol = false; ///< it stopped at one that the module only declares
};

/// Runs a kernel, each wave in lockstep. The outcome refers to `program` and `input`.
Outcome interpret(const Program& program, const Function& kernel, const Input& input, const Hardware& hardware,
                  uint64_t stepLimit);

} // namespace swell::check
