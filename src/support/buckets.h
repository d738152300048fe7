#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace swell {

/// A list for each of a dense range of keys, all in one array.
template <typename Item>
class Buckets {
public:
  struct Entry {
    uint32_t key;
    Item item;
  };

  Buckets() = default;

  /// Sorts `entries` by key, in linear time. Items with one key keep their order.
  Buckets(uint32_t keyCount, std::span<const Entry> entries) : starts(keyCount + 2), items(entries.size()) {
    for (const Entry& entry : entries)
      ++starts[entry.key + 2];
    for (uint32_t key = 2; key < starts.size(); ++key)
      starts[key] += starts[key - 1];
    for (const Entry& entry : entries)
      items[starts[entry.key + 1]++] = entry.item;
  }

  std::span<const Item> operator[](uint32_t key) const {
    return {items.data() + starts[key], items.data() + starts[key + 1]};
  }

private:
  std::vector<uint32_t> starts;
  std::vector<Item> items;
};

} // namespace swell
