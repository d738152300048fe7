#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace swell::check {

/// Pseudo-random numbers (SplitMix64) that are the same with every standard library.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}
  /// One of many independent streams of a seed.
  Random(uint64_t seed, uint64_t stream) : state(Random(Random(seed).next() ^ stream).next()) {}

  uint64_t next() {
    uint64_t mixed = state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }
  unsigned below(uint64_t limit) { return next() % limit; }
  /// Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }
  bool oneIn(unsigned chances) { return below(chances) == 0; }

  template <typename Range>
  auto pick(const Range& choices) {
    return std::begin(choices)[below(std::size(choices))];
  }
  template <typename Choice>
  Choice pick(std::initializer_list<Choice> choices) {
    return choices.begin()[below(choices.size())];
  }

private:
  uint64_t state;
};

} // namespace swell::check
