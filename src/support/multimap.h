#pragma once

#include "support/index.h"

#include <cstdint>
#include <vector>

namespace swell {

/// A list of entries for each index of one kind, all in one allocation. Each list yields its newest entry first.
template <typename Key, typename Entry>
class IndexMultiMap {
  static constexpr uint32_t endOfList = UINT32_MAX;

  struct Link {
    Entry entry;
    uint32_t next;
  };

public:
  /// Stays valid while entries are added.
  struct Range {
    const std::vector<Link>* links;
    uint32_t position;

    Range begin() const { return *this; }
    std::nullptr_t end() const { return nullptr; }
    bool empty() const { return position == endOfList; }
    bool operator!=(std::nullptr_t) const { return !empty(); }
    Entry operator*() const { return (*links)[position].entry; }
    void operator++() { position = (*links)[position].next; }
  };

  explicit IndexMultiMap(size_t keys) : heads(keys, endOfList) {}

  Range operator[](Key key) const { return {&links, heads[key]}; }
  void add(Key key, Entry entry) {
    links.push_back({entry, heads[key]});
    heads[key] = static_cast<uint32_t>(links.size() - 1);
  }
  void reserve(size_t entries) { links.reserve(entries); }

private:
  IndexMap<Key, uint32_t> heads;
  std::vector<Link> links;
};

} // namespace swell
