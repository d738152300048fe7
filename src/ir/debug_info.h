// What a module says about its source. No pass may let it change the code.

#pragma once

#include "ir/instruction.h"

#include <string>
#include <vector>

namespace swell::ir {

struct SourceFile {
  std::string directory;
  std::string name;
};

struct SourceLocation {
  uint32_t file = 0; ///< an index into `Module::files`
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t scope = 0; ///< a function or a block of the source, in `Module::debugEntries`
  /// The location of the call that brought this code here, or 0. It comes earlier in `Module::locations`, and each
  /// inlined call has its own.
  uint32_t inlinedAt = 0;
};

/// A property of a `DebugEntry`, with DWARF's number for its name.
struct DebugAttribute {
  enum class Kind : uint8_t { Flag, Unsigned, Signed, Text, Entry, File };

  uint16_t name = 0;
  Kind kind = Kind::Flag;
  uint64_t value = 0;
  std::string text;
};

/// A type, function, scope or variable of the source, as DWARF describes it, but without its place in the machine.
struct DebugEntry {
  uint16_t tag = 0;
  uint32_t parent = 0;        ///< 0 is the compilation unit
  uint32_t rank = UINT32_MAX; ///< orders siblings, where their order has a meaning
  std::vector<DebugAttribute> attributes;
};

/// Says that some bytes of a source variable are `value` wherever that exists, or lie in the stack slot at `value`.
/// It does not keep the value alive.
struct SourceVariable {
  uint32_t entry = 0;    ///< in `Module::debugEntries`
  uint32_t location = 0; ///< tells apart the copies that inlining makes
  uint32_t firstByte = 0;
  uint32_t bytes = 0;
  Value value; ///< none if it has been optimised away
  bool isInSlot = false;
};

} // namespace swell::ir
