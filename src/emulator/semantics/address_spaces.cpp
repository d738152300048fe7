#include "emulator/semantics/address_spaces.h"

#include "emulator/execution/dispatcher.h"
#include "emulator/execution/trace.h"

#include <algorithm>
#include <cstring>

namespace swell::emulator {

using namespace target;

namespace {

template <bool isStore, typename Bytes>
void transfer(uint8_t* memory, Bytes bytes, size_t size) {
  auto copy = [size](uint8_t* to, const uint8_t* from) {
    size == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, size);
  };
  if constexpr (isStore)
    copy(memory, bytes);
  else
    copy(bytes, memory);
}

bool isForgiven(const Wave& wave, const Report& stop) {
  return stop.status == Status::MemoryFault && wave.run.options.forgivesStrayAccesses;
}

unsigned naturalAlignment(unsigned size) {
  return std::min(std::bit_ceil(size), 16u);
}

} // namespace

Location Accessor::privateLocation(uint64_t offset) const {
  uint64_t base = wave.pairAt(code::flatScratch);
  if (wave.chip.generation <= Generation::Gfx8)
    base = layout::hiddenPrivateBase + (base >> 32 << 8);
  if (base != wave.scratchAddress && !wave.run.options.forgivesStrayAccesses)
    report(Status::MemoryFault, "FLAT_SCRATCH does not point to the wave's scratch");
  return {Space::Scratch, base + uint64_t(int64_t(offset) >> 2) * 4 * wave.size + 4 * lane + offset % 4};
}

std::string Accessor::describeAccess(Location location, unsigned size, bool isStore) const {
  std::string place = concat("address ", Hex{location.address}, ", ", wave.run.memory.describe(location.address));
  if (location.space == Space::Lds)
    place = concat("LDS address ", Hex{location.address}, ", where the work-group has ", wave.run.ldsBytes, " bytes");
  if (auto offset = int64_t(location.address - wave.scratchAddress); location.space == Space::Scratch)
    place = concat("private address ", (offset >> std::countr_zero(4 * wave.size)) * 4 + (offset & 3),
                   ", where the work-item has ", wave.run.scratchBytes, " bytes");
  return concat(lane == scalarUnit ? "the scalar unit" : concat("lane ", lane), isStore ? " writes " : " reads ", size,
                " bytes at ", place);
}

void Accessor::fault(Location location, unsigned size, std::string_view cause) const {
  report(Status::MemoryFault, describeAccess(location, size, step.info->writesMemory()), cause.empty() ? "" : ": ",
         cause);
}

void Accessor::checkAlignment(Location location, unsigned size) const {
  const Chip& chip = wave.chip;
  unsigned alignment = std::min(size, 4u);
  if (step.has(Flag::Atomic)) {
    alignment = size;
  } else if (location.space == Space::Lds) {
    bool isWgpMode = wave.run.kernel.descriptor.resources1 >> 29 & 1;
    bool isBuggy = size > 4 && isWgpMode && chip.has(Erratum::LdsMisaligned);
    bool isFree = chip.has(Trait::UnalignedDsAccess) && !isBuggy;
    alignment = isFree ? 1 : step.isDs() || isBuggy ? naturalAlignment(size) : alignment;
  } else if (!step.isSmem()) {
    bool isFree = location.space == Space::Global || chip.has(Trait::UnalignedScratchAccess);
    alignment = isFree ? 1 : alignment;
  }
  if (location.address % alignment)
    fault(location, size, concat("it must be aligned to ", alignment));
}

void Accessor::blame(Report& stop) const {
  if (lane != scalarUnit)
    stop.lane = lane;
}

void Accessor::checkLoad(const Region& region, uint64_t address, size_t size) {
  Run& run = wave.run;
  std::span<const uint8_t> tags = region.tags.subspan(address - region.address, size);
  if (step.isSmem() && region.hasRecentTags && run.options.checkRules && !wave.invalidatedScalarCache &&
      std::memchr(tags.data(), run.memory.dispatchTag(), size))
    wave.staleValues.noteLoad(wave, step, address);
  // Compilers widen loads, and programs copy padding, so one written byte excuses the others.
  if (!run.checksReadsOf(region) || std::ranges::any_of(tags, std::identity()))
    return;
  Report read{Status::UnwrittenRead,
              concat(describeAccess({Space::Global, address}, size, false), ": nothing has written there")};
  if (run.options.unwrittenReads == UnwrittenReads::Stop)
    throw read;
  blame(read);
  addPlace(read, wave, &step);
  run.warning = std::move(read.message);
}

/// Each of these gives the number of bytes that were in bounds.
template <bool isStore>
unsigned Accessor::accessGlobal(uint64_t address, Bytes<isStore> bytes, unsigned size) {
  Run& run = wave.run;
  if (step.isCoherent && !run.hasTurn)
    run.dispatcher->awaitTurn(run);
  for (unsigned done = 0; done < size;) {
    Region* region = run.regionAt(address + done);
    if (!region)
      return done;
    size_t start = address + done - region->address;
    size_t piece = std::min<size_t>(size - done, region->bytes.size() - start);
    if constexpr (isStore) {
      if (!region->writable)
        fault({Space::Global, address}, size, "it is read-only");
      region->noteStore();
      // A stale first guess does no harm to a compare-and-swap loop, so scalar loads may read what atomics wrote.
      std::fill_n(&region->tags[start], piece, step.has(Flag::Atomic) ? tag::atomic : run.memory.dispatchTag());
      if (std::memcmp(&region->bytes[start], bytes + done, piece) != 0)
        wave.group.polling.noteChange();
    } else {
      checkLoad(*region, address + done, piece);
    }
    transfer<isStore>(&region->bytes[start], bytes + done, piece);
    done += unsigned(piece);
  }
  if (!isStore && step.isCoherent)
    wave.group.polling.noteRead({&wave, &step, lane, address}, {bytes, size});
  return size;
}

template <bool isStore>
unsigned Accessor::accessLds(uint64_t address, Bytes<isStore> bytes, unsigned size) {
  std::vector<uint8_t>& lds = wave.group.lds;
  if (wave.chip.has(Trait::DsNeedsM0) && step.isDs() && address + size > uint64_t(wave.m0()) + 1)
    fault({Space::Lds, address}, size, concat("M0 limits it to ", Hex{wave.m0()}));
  if (address >= lds.size())
    return 0;
  size = std::min(size, unsigned(lds.size() - address));
  if (wave.group.races.isWatching())
    wave.group.races.access(wave, step, unsigned(address), size, isStore ? bytes : nullptr);
  transfer<isStore>(&lds[address], bytes, size);
  if (!isStore && step.has(Flag::Atomic))
    wave.group.polling.noteRead({&wave, &step, lane, address, /*isLds=*/true}, {bytes, size});
  return size;
}

template <bool isStore>
unsigned Accessor::accessScratch(uint64_t address, Bytes<isStore> bytes, unsigned size) {
  uint64_t offset = address - wave.scratchAddress;
  unsigned row = 4 * wave.size;
  if (offset % row / 4 != lane)
    fault({Space::Scratch, address}, size, "that is another lane's scratch");
  for (unsigned done = 0; done < size; offset += row - offset % 4) {
    if (offset >= uint64_t(wave.run.scratchBytes) * wave.size)
      return done;
    if (size_t touched = wave.scratch.size(); offset >= touched) {
      wave.scratch.resize((offset / row + 1) * row);
      wave.run.garbage.fill(&wave.scratch[touched], wave.scratch.size() - touched);
    }
    unsigned piece = std::min(size - done, unsigned(4 - offset % 4));
    transfer<isStore>(&wave.scratch[offset], bytes + done, piece);
    done += piece;
  }
  return size;
}

template <bool isStore>
void Accessor::access(Location location, Bytes<isStore> bytes, unsigned size) {
  bool isAligned =
      (location.address & (naturalAlignment(location.space == Space::Scratch ? std::min(size, 4u) : size) - 1)) == 0;
  if (!isAligned)
    checkAlignment(location, size);
  unsigned done = location.space == Space::Global ? accessGlobal<isStore>(location.address, bytes, size)
                  : location.space == Space::Lds  ? accessLds<isStore>(location.address, bytes, size)
                                                  : accessScratch<isStore>(location.address, bytes, size);
  if (done == size)
    return;
  uint64_t alignment = location.address & -location.address;
  bool staysInBlock = isAligned || (done - 1) / alignment == (size - 1) / alignment;
  if (!done || !staysInBlock)
    fault(location, size);
  // What lies past the end stays the same, so that an atomic on a byte or a half can swap its whole dword.
  for (; done < size; ++done) {
    uint8_t beyond = 0;
    Garbage(wave.run.options.garbageSeed, location.address + done).fill(&beyond, 1);
    if constexpr (!isStore)
      bytes[done] = beyond;
    else if (!step.has(Flag::Atomic) || bytes[done] != beyond)
      fault(location, size);
  }
}

void Accessor::load(Location location, uint8_t* bytes, unsigned size) {
  try {
    access<false>(location, bytes, size);
  } catch (Report& stop) {
    blame(stop);
    if (!isForgiven(wave, stop))
      throw;
    wave.run.garbage.fill(bytes, size);
  }
}

void Accessor::store(Location location, const uint8_t* bytes, unsigned size) {
  if (const auto& watch = wave.run.options.watchStores; watch && lane != scalarUnit) {
    std::optional ldsAddress = location.space == Space::Lds ? std::optional(location.address) : std::nullopt;
    watch({wave.index * wave.size + lane, ldsAddress, {bytes, size}});
  }
  try {
    access<true>(location, bytes, size);
  } catch (Report& stop) {
    blame(stop);
    if (!isForgiven(wave, stop))
      throw;
  }
}

} // namespace swell::emulator
