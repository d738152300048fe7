#include "check/reference/memory.h"

#include "check/random.h"
#include "check/reference/addresses.h"

#include <algorithm>

namespace swell::check {
namespace {

constexpr Cell undefinedCell{.unknown = 0xff, .doubt = Doubt::Undef};

} // namespace

uint8_t Memory::filler(uint64_t address) {
  return Random(address / 8).next() >> address % 8 * 8;
}

const Input::Buffer* Memory::bufferAt(uint64_t address) const {
  auto found = std::ranges::find_if(
      input.buffers, [&](const Input::Buffer& buffer) { return address - buffer.address < buffer.bytes.size(); });
  return found == input.buffers.end() ? nullptr : &*found;
}

void Memory::turnTo(uint64_t number) {
  std::unique_ptr<Page>& entry = pages[number];
  bool isNew = !entry;
  if (isNew)
    entry = std::make_unique<Page>();
  recent = entry.get();
  recentNumber = number;
  if (!isNew)
    return;
  uint64_t address = number * pageSize;
  if (!isInputAddress(address)) {
    recent->fill(undefinedCell);
    if (address >= symbolBase && address < argumentBase)
      fillFromSymbol(*recent, address);
    if (input.lenient && isLocalAddress(address) && address >= localArgumentAddress(0))
      for (Cell& cell : *recent)
        cell = {.bits = filler(address++)};
    return;
  }
  const Input::Buffer* buffer = nullptr;
  for (Cell& cell : *recent) {
    if (!buffer || address - buffer->address >= buffer->bytes.size())
      buffer = bufferAt(address);
    bool given = buffer;
    cell.bits = cell.initial = given ? buffer->bytes[address - buffer->address] : filler(address);
    cell.fresh = !given;
    ++address;
  }
}

void Memory::fillFromSymbol(Page& page, uint64_t address) {
  for (const Symbol& symbol : program.symbols) {
    uint64_t start = address - symbol.object.address;
    if (start >= symbol.bytes.size())
      continue;
    for (uint64_t index = 0; index < std::min(pageSize, symbol.bytes.size() - start); ++index)
      page[index] = {.bits = symbol.bytes[start + index], .fresh = symbol.setByHost && input.invent};
    auto patch = std::ranges::lower_bound(symbol.patches, start, {}, &Symbol::Patch::offset);
    for (; patch != symbol.patches.end() && patch->offset < start + pageSize; ++patch)
      write(symbol.object.address + patch->offset, patch->bytes, patch->value);
    for (const Input::Buffer& buffer : input.buffers)
      for (uint64_t index = 0; index < pageSize; ++index)
        if (uint64_t offset = address + index - buffer.address; offset < buffer.bytes.size())
          page[index] = {.bits = buffer.bytes[offset]};
    turnTo(address / pageSize);
    return;
  }
}

const Cell* Memory::find(uint64_t address) const {
  auto page = pages.find(address / pageSize);
  return page == pages.end() ? nullptr : &(*page->second)[address % pageSize];
}

void Memory::invent(uint64_t address, unsigned bytes, uint64_t bits) {
  for (unsigned index = 0; index < bytes; ++index) {
    Cell& cell = (*this)[address + index];
    cell.invented |= cell.fresh;
    if (cell.fresh)
      cell.bits = cell.initial = bits >> 8 * index;
    cell.fresh = false;
  }
}

unsigned Memory::annotatedBytes(uint64_t address) {
  const Cell& first = (*this)[address];
  if (first.piece != 1)
    return 0;
  unsigned bytes = annotations[address].bytes;
  for (unsigned index = 1; index < bytes; ++index)
    if ((*this)[address + index].piece != index + 1)
      return 0;
  return bytes;
}

Scalar Memory::read(uint64_t address, unsigned bytes) {
  if (annotatedBytes(address) == bytes)
    return annotations[address].value;
  Scalar value;
  for (unsigned index = 0; index < bytes; ++index) {
    Cell& cell = (*this)[address + index];
    cell.fresh = false;
    value.bits |= uint64_t(cell.bits) << 8 * index;
    value.unknown |= uint64_t(cell.unknown) << 8 * index;
    value.doubt = std::max<Doubt>(value.doubt, cell.doubt);
  }
  if (value.doubt == Doubt::Poison)
    value.unknown = lowMask(8 * bytes);
  return value;
}

void Memory::write(uint64_t address, unsigned bytes, const Scalar& value) {
  Scalar data = asData(value, 8 * bytes);
  for (unsigned index = 0; index < bytes; ++index) {
    Cell& cell = (*this)[address + index];
    cell.bits = data.bits >> 8 * index;
    cell.unknown = data.unknown >> 8 * index;
    cell.doubt = cell.unknown ? data.doubt : Doubt::None;
    cell.piece = value.isAnnotated() ? index + 1 : 0;
    cell.fresh = false;
  }
  if (value.isAnnotated())
    annotations[address] = {value, bytes};
}

void Memory::makeUndefined(uint64_t address, uint64_t bytes) {
  for (uint64_t end = address + bytes; address < end;) {
    uint64_t count = std::min(end - address, pageSize - address % pageSize);
    if (auto page = pages.find(address / pageSize); page != pages.end())
      std::fill_n(page->second->begin() + address % pageSize, count, undefinedCell);
    address += count;
  }
}

void Memory::endGroup() {
  for (auto page = pages.begin(); page != pages.end(); ++page)
    if (page->first >= localBase / pageSize)
      pages.erase(page);
  recentNumber = UINT64_MAX;
}

uint8_t Memory::initialByte(uint64_t address) const {
  if (const Cell* cell = find(address))
    return cell->initial;
  const Input::Buffer* buffer = bufferAt(address);
  return buffer ? buffer->bytes[address - buffer->address] : filler(address);
}

std::vector<uint64_t> Memory::pageAddresses() const {
  std::vector<uint64_t> addresses;
  for (const auto& page : pages)
    addresses.push_back(page.first * pageSize);
  std::ranges::sort(addresses);
  return addresses;
}

} // namespace swell::check
