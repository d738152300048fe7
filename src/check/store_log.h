#pragma once

#include "check/reference/interpreter.h"
#include "emulator/device.h"

#include <map>
#include <span>

namespace swell::check {

/// The stores that one work-group's machine code makes, for comparing those whose address the IR does not give.
class StoreLog {
public:
  void add(const emulator::WatchedStore& store);

  /// A value that the work-item that should store it never does, or null. Each logged byte serves once.
  const Stored* findMissing(std::span<const Stored> expected);
  /// A value that the code does not leave in LDS, wherever it keeps the variable, or null. `expected` is in order of
  /// address, and `argumentAddresses` says where the LDS of each argument starts.
  const Stored* findMissingFromLds(std::span<const Stored> expected, const Program& program,
                                   std::span<const uint64_t> argumentAddresses) const;

private:
  struct Item {
    std::vector<uint8_t> bytes; ///< in the order in which they were stored
    std::vector<bool> used;
    size_t next = 0; ///< after the last match
  };

  static bool take(Item& item, const Scalar& value, unsigned bytes);
  bool ldsHolds(uint64_t address, const Stored& stored) const;

  std::map<uint32_t, Item> items;
  std::map<uint64_t, uint8_t> lds;
};

} // namespace swell::check
