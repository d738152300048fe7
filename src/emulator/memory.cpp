#include "emulator/memory.h"

#include "support/error.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace swell::emulator {

namespace {

constexpr uint64_t largestRegion = uint64_t(1) << 36;
constexpr size_t mostFreed = 4096; ///< that are remembered

/// Calls `visit(region, offset in it, offset in the access, size)` for each region that an access touches.
template <typename Visit>
void forEachPiece(Memory& memory, uint64_t address, size_t size, Visit visit) {
  for (size_t done = 0; done < size;) {
    Region* region = memory.find(address + done);
    if (!region)
      fail("address ", Hex{address + done}, " is ", memory.describe(address + done));
    size_t start = address + done - region->address;
    size_t piece = std::min(size - done, region->bytes.size() - start);
    visit(*region, start, done, piece);
    done += piece;
  }
}

/// The pages of a large `calloc` cost nothing until they are touched.
void addStorage(Region& region, uint64_t size, uint8_t* hostBytes) {
  region.storage.reset(static_cast<uint8_t*>(std::calloc(size + 1, hostBytes ? 1 : 2)));
  if (!region.storage)
    fail("there is no memory for the ", size, " bytes of ", region.name);
  region.bytes = {hostBytes ? hostBytes : region.storage.get(), size};
  region.tags = {region.storage.get() + (hostBytes ? 0 : size), size};
}

} // namespace

/// An address comes up again only when all others have, so that a pointer to freed memory stays invalid.
uint64_t Memory::reserve(uint64_t size) {
  std::lock_guard lock(mutex);
  auto roomFor = [&](uint64_t bytes) { return (std::min(bytes, largestRegion) / range.spacing + 2) * range.spacing; };
  for (bool hasWrapped = false;;) {
    if (nextFree + roomFor(size) > range.end) {
      if (std::exchange(hasWrapped, true))
        fail("the device has run out of addresses");
      nextFree = range.first;
    }
    auto next = regions.lower_bound(nextFree);
    if (next == regions.end() || next->first - nextFree >= roomFor(size))
      return std::exchange(nextFree, nextFree + roomFor(size));
    nextFree = next->first - next->first % range.spacing + roomFor(next->second.bytes.size());
  }
}

Region& Memory::allocate(uint64_t size, std::string name) {
  return map(reserve(size), size, std::move(name));
}

Region& Memory::map(uint64_t address, uint64_t size, std::string name) {
  return insert(address, size, nullptr, std::move(name));
}

Region& Memory::share(uint64_t address, std::span<uint8_t> bytes, std::string name) {
  return insert(address, bytes.size(), bytes.data(), std::move(name));
}

Region& Memory::insert(uint64_t address, uint64_t size, uint8_t* hostBytes, std::string name) {
  std::lock_guard lock(mutex);
  if (size > largestRegion || address + size < address)
    fail(name, " is too large: ", size, " bytes");
  auto next = regions.lower_bound(address);
  bool overlapsNext = next != regions.end() && next->first - address < std::max<uint64_t>(size, 1);
  if (overlapsNext || (next != regions.begin() && std::prev(next)->second.contains(address, 1)))
    fail(name, " at ", Hex{address}, " overlaps ", (overlapsNext ? next : std::prev(next))->second.name);
  Region& region = regions[address];
  region.address = address;
  region.name = std::move(name);
  try {
    addStorage(region, size, hostBytes);
  } catch (const Error&) {
    regions.erase(address);
    throw;
  }
  return region;
}

void Memory::unmap(uint64_t address) {
  regions.erase(address);
}

void Memory::free(uint64_t address) {
  const Region& region = regions.at(address);
  freed.push_front({address, region.bytes.size(), region.name});
  if (freed.size() > mostFreed)
    freed.pop_back();
  unmap(address);
}

void Memory::beginDispatch() {
  if (++currentTag < tag::earlier)
    return;
  currentTag = tag::unwritten + 1;
  auto age = [](auto& table) {
    for (auto& [address, region] : table)
      if (region.hasRecentTags.exchange(false))
        std::ranges::replace_if(region.tags, [](uint8_t tag) { return tag && tag < tag::earlier; }, tag::earlier);
  };
  age(regions);
  age(pages);
}

void Memory::fillLazily(Filler newFiller) {
  filler = std::move(newFiller);
}

Region* Memory::find(uint64_t address) {
  std::lock_guard lock(mutex);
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
  addStorage(page, pageSize, nullptr);
  filler(address, page.bytes);
  return &page;
}

void Memory::read(uint64_t address, std::span<uint8_t> bytes) {
  forEachPiece(*this, address, bytes.size(), [&](const Region& region, size_t start, size_t at, size_t size) {
    std::memmove(&bytes[at], &region.bytes[start], size);
  });
}

void Memory::write(uint64_t address, std::span<const uint8_t> bytes) {
  forEachPiece(*this, address, bytes.size(), [&](Region& region, size_t start, size_t at, size_t size) {
    std::memmove(&region.bytes[start], &bytes[at], size);
    if (region.startsUnwritten)
      std::memset(&region.tags[start], tag::earlier, size);
  });
}

void Memory::forEachStored(const std::function<void(uint64_t, std::span<const uint8_t>)>& visit) const {
  std::vector<const Region*> changed;
  auto collect = [&](const auto& table) {
    for (const auto& [address, region] : table)
      if (region.hasRecentTags)
        changed.push_back(&region);
  };
  collect(regions);
  collect(pages);
  std::ranges::sort(changed, {}, &Region::address);
  for (const Region* region : changed) {
    auto first = region->tags.begin();
    auto last = region->tags.end();
    for (auto run = std::find_if(first, last, std::identity()); run != last;) {
      auto end = std::find(run, last, 0);
      visit(region->address + (run - first), region->bytes.subspan(run - first, end - run));
      run = std::find_if(end, last, std::identity());
    }
  }
}

std::string Memory::describe(uint64_t address) const {
  std::lock_guard lock(mutex);
  auto next = regions.upper_bound(address);
  if (next == regions.begin() || !std::prev(next)->second.contains(address, 1))
    for (const Freed& former : freed)
      if (address - former.address < former.size)
        return concat("byte ", address - former.address, " of ", former.name, ", which has been freed");
  uint64_t before = next == regions.end() ? UINT64_MAX : next->first - address;
  if (next != regions.begin()) {
    const Region& region = std::prev(next)->second;
    uint64_t offset = address - region.address;
    if (offset < region.bytes.size() || offset - region.bytes.size() < std::min(before, range.spacing))
      return concat("byte ", offset, " of ", region.name, ", which has ", region.bytes.size(), " bytes");
  }
  if (before < range.spacing)
    return concat(before, " bytes before ", next->second.name);
  return "in no buffer";
}

} // namespace swell::emulator
