#include "emulator/memory.h"

#include "support/error.h"

#include <algorithm>
#include <cstring>

namespace swell::emulator {

namespace {

/// Regions lie so far apart that an index that overflows 32 bits still misses the next one.
constexpr uint64_t spacing = uint64_t(1) << 33;
constexpr uint64_t largestRegion = uint64_t(1) << 32;

/// Calls `visit(device bytes, offset in the access, size)` for each region that an access touches.
template <typename Visit>
void forEachPiece(Memory& memory, uint64_t address, size_t size, Visit visit) {
  for (size_t done = 0; done < size;) {
    Region* region = memory.find(address + done);
    if (!region)
      fail("address ", Hex{address + done}, " is ", memory.describe(address + done));
    size_t start = address + done - region->address;
    size_t piece = std::min(size - done, region->bytes.size() - start);
    visit(region->bytes.data() + start, done, piece);
    done += piece;
  }
}

} // namespace

uint64_t Memory::reserve(uint64_t size) {
  uint64_t address = nextFree;
  nextFree += (size / spacing + 2) * spacing;
  return address;
}

Region& Memory::allocate(uint64_t size, std::string name) {
  return map(reserve(size), size, std::move(name));
}

Region& Memory::map(uint64_t address, uint64_t size, std::string name) {
  if (size > largestRegion || address + size < address)
    fail(name, " is too large: ", size, " bytes");
  auto next = regions.lower_bound(address);
  bool overlapsNext = next != regions.end() && next->first - address < std::max<uint64_t>(size, 1);
  if (overlapsNext || (next != regions.begin() && std::prev(next)->second.contains(address, 1)))
    fail(name, " at ", Hex{address}, " overlaps ", (overlapsNext ? next : std::prev(next))->second.name);
  Region region{.address = address, .name = std::move(name), .bytes = std::vector<uint8_t>(size)};
  return regions.emplace_hint(next, address, std::move(region))->second;
}

void Memory::fillLazily(Filler newFiller) {
  filler = std::move(newFiller);
}

Region* Memory::find(uint64_t address) {
  auto next = regions.upper_bound(address);
  if (next != regions.begin() && std::prev(next)->second.contains(address, 1))
    return &std::prev(next)->second;
  if (!filler)
    return nullptr;
  uint64_t start = address - address % pageSize;
  if (auto page = pages.find(start); page != pages.end())
    return &page->second;
  bool touchesNext = next != regions.end() && next->first - start < pageSize;
  bool touchesPrevious =
      next != regions.begin() && std::prev(next)->first + std::prev(next)->second.bytes.size() > start;
  return touchesNext || touchesPrevious ? nullptr : fillPage(start);
}

Region* Memory::fillPage(uint64_t address) {
  Region& page = pages[address];
  page.address = address;
  page.bytes.resize(pageSize);
  filler(address, page.bytes);
  return &page;
}

void Memory::read(uint64_t address, std::span<uint8_t> bytes) {
  forEachPiece(*this, address, bytes.size(),
               [&](const uint8_t* device, size_t at, size_t size) { std::memcpy(&bytes[at], device, size); });
}

void Memory::write(uint64_t address, std::span<const uint8_t> bytes) {
  forEachPiece(*this, address, bytes.size(),
               [&](uint8_t* device, size_t at, size_t size) { std::memcpy(device, &bytes[at], size); });
}

void Memory::forEachStored(const std::function<void(uint64_t, std::span<const uint8_t>)>& visit) const {
  std::vector<const Region*> changed;
  auto collect = [&](const auto& table) {
    for (const auto& [address, region] : table)
      if (!region.stored.empty())
        changed.push_back(&region);
  };
  collect(regions);
  collect(pages);
  std::ranges::sort(changed, {}, &Region::address);
  for (const Region* region : changed) {
    auto first = region->stored.begin();
    auto last = region->stored.end();
    for (auto run = std::find_if(first, last, std::identity()); run != last;) {
      auto end = std::find(run, last, 0);
      visit(region->address + (run - first), std::span(region->bytes).subspan(run - first, end - run));
      run = std::find_if(end, last, std::identity());
    }
  }
}

std::string Memory::describe(uint64_t address) const {
  auto next = regions.upper_bound(address);
  uint64_t before = next == regions.end() ? UINT64_MAX : next->first - address;
  if (next != regions.begin()) {
    const Region& region = std::prev(next)->second;
    uint64_t offset = address - region.address;
    if (offset < region.bytes.size() || offset - region.bytes.size() < std::min(before, spacing))
      return concat("byte ", offset, " of ", region.name, ", which has ", region.bytes.size(), " bytes");
  }
  if (before < spacing)
    return concat(before, " bytes before ", next->second.name);
  return "in no buffer";
}

} // namespace swell::emulator
