#pragma once

#include "check/reference/value.h"

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace swell::check {

/// Values that memory is to hold, by address.
using Pins = std::map<uint64_t, uint64_t>;

/// One launch of a kernel, as both the interpreter and the emulator get it.
struct Input {
  struct Argument {
    std::vector<uint8_t> bytes;
    uint32_t localBytes = 0; ///< for a pointer to LDS, in place of `bytes`
  };
  struct Buffer {
    uint64_t address = 0;
    std::vector<uint8_t> bytes;
  };

  std::string name;
  std::array<uint32_t, 3> grid = {1, 1, 1}; ///< in work-items
  std::array<uint32_t, 3> block = {1, 1, 1};
  std::array<uint64_t, 3> offset = {};
  unsigned dimensions = 1;
  uint32_t dynamicLds = 0;
  std::vector<Argument> arguments;
  std::vector<Buffer> buffers; ///< and the variables that the host sets
  /// If set, memory has no bounds, and this says what lies at an address that is first read as a scalar of `type`.
  std::function<uint64_t(uint64_t address, const Type& type, unsigned index)> invent;
  /// Whether to follow one execution past races and stray addresses, and to keep the stores that the host cannot see.
  /// The launch has one work-group, and the LDS behind its arguments starts with `Memory::filler`.
  bool lenient = false;
  // A shader has one wave, of `block[0]` lanes.
  uint64_t liveLanes = 0;
  std::vector<uint32_t> attributes;
};

} // namespace swell::check
