#pragma once

#include <compare>
#include <cstdint>
#include <stddef.h>
#include <vector>

namespace swell {

/// A 32-bit index that cannot be mixed up with an index of another kind. The default is "none".
template <typename Tag>
struct Index {
  static constexpr uint32_t none = UINT32_MAX;
  uint32_t index = none;

  constexpr Index() = default;
  constexpr explicit Index(uint32_t index) : index(index) {}
  constexpr explicit operator bool() const { return index != none; }
  constexpr auto operator<=>(const Index&) const = default;
};

/// The indices from 0 up to a count, for a range-based loop.
template <typename Key>
struct IndexRange {
  struct Iterator {
    uint32_t index;

    Key operator*() const { return Key(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  uint32_t count;

  Iterator begin() const { return {0}; }
  Iterator end() const { return {count}; }
};

/// A dense table with one entry for each index of one kind.
template <typename Key, typename Entry>
class IndexMap {
public:
  IndexMap() = default;
  explicit IndexMap(size_t size, const Entry& initial = Entry()) : entries(size, initial) {}

  decltype(auto) operator[](Key key) { return entries[key.index]; }
  decltype(auto) operator[](Key key) const { return entries[key.index]; }

  Key add(Entry entry) {
    entries.push_back(std::move(entry));
    return Key(size() - 1);
  }
  void resize(size_t size, const Entry& initial = Entry()) { entries.resize(size, initial); }
  void assign(size_t size, const Entry& initial = Entry()) { entries.assign(size, initial); }
  void reserve(size_t size) { entries.reserve(size); }
  uint32_t size() const { return static_cast<uint32_t>(entries.size()); }

  auto begin() { return entries.begin(); }
  auto end() { return entries.end(); }
  auto begin() const { return entries.begin(); }
  auto end() const { return entries.end(); }

private:
  std::vector<Entry> entries;
};

} // namespace swell
