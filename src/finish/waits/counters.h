#pragma once

// The counters of outstanding memory operations, and the instructions that wait on them.

#include "finish/issue.h"

#include <optional>
#include <vector>

namespace swell::finish {

/// As gfx12 has them. Before it `Lds` counts scalar operations too, and before gfx10 `Load` counts stores.
enum class Counter : uint8_t { Load, Store, Lds, Scalar, Export };

constexpr Counter allCounters[] = {Counter::Load, Counter::Store, Counter::Lds, Counter::Scalar, Counter::Export};

template <typename Entry>
struct PerCounter : std::array<Entry, std::size(allCounters)> {
  Entry& operator[](Counter counter) { return this->data()[static_cast<unsigned>(counter)]; }
  const Entry& operator[](Counter counter) const { return this->data()[static_cast<unsigned>(counter)]; }
};

/// How many operations of each counter may stay outstanding.
struct Wait {
  static constexpr uint8_t any = 255;
  PerCounter<uint8_t> counts{{any, any, any, any, any}};

  void require(Counter counter, unsigned count) { counts[counter] = std::min<unsigned>(counts[counter], count); }
  void require(const Wait& other) {
    for (Counter counter : allCounters)
      require(counter, other.counts[counter]);
  }
  bool isEmpty() const { return counts == Wait().counts; }
};

/// The highest count that a wait can ask for.
unsigned highestCount(const target::Subtarget& subtarget, Counter counter);

/// What a function waits for when it starts and before it returns: all but stores.
Wait allResults(const target::Subtarget& subtarget);

/// What an instruction waits for, if it is a wait on these counters.
std::optional<Wait> waitOf(const target::Subtarget& subtarget, const CodeInstruction& instruction);

/// Appends the fewest instructions that make this wait before `next`.
void appendWait(const target::Subtarget& subtarget, Wait wait, const CodeInstruction& next,
                std::vector<CodeInstruction>& output);

} // namespace swell::finish
