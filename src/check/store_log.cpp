#include "check/store_log.h"

#include "check/comparison.h"
#include "check/reference/addresses.h"

#include <algorithm>
#include <cstring>

namespace swell::check {

void StoreLog::add(const emulator::WatchedStore& store) {
  Item& item = items[store.item];
  item.bytes.insert(item.bytes.end(), store.bytes.begin(), store.bytes.end());
  item.used.resize(item.bytes.size());
  for (size_t index = 0; store.ldsAddress && index < store.bytes.size(); ++index)
    lds[*store.ldsAddress + index] = store.bytes[index];
}

/// Looks after the last match first, since stores mostly keep their order.
bool StoreLog::take(Item& item, const Scalar& value, unsigned bytes) {
  for (size_t step = 0; step < item.bytes.size(); ++step) {
    size_t start = (item.next + step) % item.bytes.size();
    auto used = item.used.begin() + static_cast<ptrdiff_t>(start);
    if (start + bytes > item.bytes.size() || std::count(used, used + bytes, true))
      continue;
    uint64_t actual = 0;
    std::memcpy(&actual, &item.bytes[start], bytes);
    if (!permits(value, actual))
      continue;
    std::fill_n(used, bytes, true);
    item.next = start + bytes;
    return true;
  }
  return false;
}

const Stored* StoreLog::findMissing(std::span<const Stored> expected) {
  auto missing = std::ranges::find_if_not(
      expected, [&](const Stored& stored) { return take(items[stored.item], stored.value, stored.bytes); });
  return missing == expected.end() ? nullptr : &*missing;
}

bool StoreLog::ldsHolds(uint64_t address, const Stored& stored) const {
  uint64_t actual = 0;
  for (unsigned index = 0; index < stored.bytes; ++index) {
    auto byte = lds.find(address + index);
    if (byte == lds.end())
      return false;
    actual |= uint64_t(byte->second) << 8 * index;
  }
  return permits(stored.value, actual);
}

const Stored* StoreLog::findMissingFromLds(std::span<const Stored> expected, const Program& program,
                                           std::span<const uint64_t> argumentAddresses) const {
  auto objectOf = [&](const Stored& stored) {
    return stored.address >= dynamicLocalBase ? stored.address - stored.address % dynamicLocalStride
                                              : symbolAt(program, stored.address)->object.address;
  };
  // For the object at hand: what may lie between its addresses in the interpreter and in the machine.
  std::vector<uint64_t> shifts;
  uint64_t object = 0;
  for (const Stored& stored : expected) {
    if (objectOf(stored) != object) {
      object = objectOf(stored);
      shifts.clear();
      if (object >= localArgumentAddress(0))
        shifts = {argumentAddresses[(object - localArgumentAddress(0)) / dynamicLocalStride] - object};
      else
        for (auto byte = lds.lower_bound(stored.address - object); byte != lds.end(); ++byte)
          shifts.push_back(byte->first - stored.address);
    }
    std::erase_if(shifts, [&](uint64_t shift) { return !ldsHolds(stored.address + shift, stored); });
    if (shifts.empty())
      return &stored;
  }
  return nullptr;
}

} // namespace swell::check
