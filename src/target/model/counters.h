#pragma once

// The counters of outstanding memory operations: which events they count, and the instructions that wait on them.

#include "target/isa/opcode_info.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <optional>

namespace swell::target {

/// As gfx12 has them. Earlier processors count several of these as one.
enum class Counter : uint8_t { Load, Store, Lds, Scalar, Export, Sample, Bvh };

constexpr Counter allCounters[] = {Counter::Load,   Counter::Store,  Counter::Lds, Counter::Scalar,
                                   Counter::Export, Counter::Sample, Counter::Bvh};

template <typename Entry>
struct PerCounter : std::array<Entry, std::size(allCounters)> {
  Entry& operator[](Counter counter) { return this->data()[static_cast<unsigned>(counter)]; }
  const Entry& operator[](Counter counter) const { return this->data()[static_cast<unsigned>(counter)]; }
};

/// The counter that does the work of `counter` on this processor.
Counter physicalCounter(const Subtarget& subtarget, Counter counter);

/// The highest count that a wait can ask for.
unsigned highestCount(const Subtarget& subtarget, Counter counter);

/// An operation that a counter counts until it completes.
struct Event {
  Counter counter;
  bool isInOrder = true; ///< with the others of its counter that are
};

/// What an instruction starts, on physical counters.
llvm::SmallVector<Event, 2> eventsOf(const Subtarget& subtarget, Opcode opcode, const Modifiers& modifiers,
                                     bool hasResult);

/// How many operations of each physical counter may stay outstanding.
struct Wait {
  static constexpr uint8_t any = 255;
  PerCounter<uint8_t> counts{{any, any, any, any, any, any, any}};

  void require(Counter counter, unsigned count) { counts[counter] = std::min<unsigned>(counts[counter], count); }
  void require(const Wait& other) {
    for (Counter counter : allCounters)
      require(counter, other.counts[counter]);
  }
  bool isEmpty() const { return counts == Wait().counts; }
};

/// The wait until nothing that these counters stand for is outstanding.
Wait waitForAll(const Subtarget& subtarget, std::span<const Counter> counters);

/// A SOPP wait, or a SOPK one on the null register.
struct WaitInstruction {
  Opcode opcode;
  uint16_t immediate;
};

/// What an instruction waits for, if it is a wait on these counters.
std::optional<Wait> decodeWait(const Subtarget& subtarget, WaitInstruction instruction);

/// The fewest instructions that make this wait.
llvm::SmallVector<WaitInstruction, 4> encodeWait(const Subtarget& subtarget, Wait wait);

} // namespace swell::target
