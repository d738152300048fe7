// The fast handlers of plain loads and stores. Each finds all lanes' places at once, and checks that they lie in one
// region. Where they do not, or anything else is unusual, it leaves the instruction to the handler that goes lane by
// lane.

#include "emulator/semantics/buffer_resource.h"
#include "emulator/semantics/semantics.h"
#include "emulator/simd.h"

#include <cstring>

namespace swell::emulator {

using namespace target;

namespace {

constexpr Lanes zeros{};

/// Where each lane's bytes are.
struct Places {
  uint8_t* base = nullptr;
  uint64_t lanes = 0;       ///< that take part
  unsigned dwordStride = 4; ///< larger in scratch
  Lanes offsets;
};

/// Calls `action` with the size of an access as a constant.
template <typename Action>
void withSize(unsigned size, Action action) {
  auto isDoneAs = [&](auto constant) { return size == constant && (action(constant), true); };
  [&]<unsigned... sizes>(std::integer_sequence<unsigned, sizes...>) {
    (isDoneAs(std::integral_constant<unsigned, sizes>()) || ...);
  }(std::integer_sequence<unsigned, 4, 16, 8, 2, 1, 12>());
}

/// `forEachLane`, with a plain loop for the usual masks.
template <typename Visit>
SWELL_INLINE void forLanes(uint64_t lanes, Visit visit) {
  if (lanes != UINT32_MAX && lanes != UINT64_MAX)
    return forEachLane(lanes, visit);
#pragma GCC unroll 4
  for (unsigned lane = 0, count = lanes == UINT32_MAX ? rowLanes : maxLanes; lane < count; ++lane)
    visit(lane);
}

using FourDwords [[gnu::vector_size(16)]] = uint32_t;
using EightDwords [[gnu::vector_size(32)]] = uint32_t;

/// Takes the bytes of eight lanes, each in one piece, and transposes them into the registers.
template <unsigned dwords>
SWELL_INLINE void loadEightLanes(const uint8_t* base, const uint32_t* offsets, Lanes* result, unsigned first) {
  EightDwords rows[4];
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < 4; ++lane) {
    FourDwords low{};
    FourDwords high{};
    std::memcpy(&low, base + offsets[first + lane], 4 * dwords);
    std::memcpy(&high, base + offsets[first + lane + 4], 4 * dwords);
    rows[lane] = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
  }
  // Each round interleaves rows that are two apart.
#pragma GCC unroll 2
  for (unsigned round = 0; round < 2; ++round) {
    EightDwords mixed[] = {__builtin_shufflevector(rows[0], rows[2], 0, 8, 1, 9, 4, 12, 5, 13),
                           __builtin_shufflevector(rows[0], rows[2], 2, 10, 3, 11, 6, 14, 7, 15),
                           __builtin_shufflevector(rows[1], rows[3], 0, 8, 1, 9, 4, 12, 5, 13),
                           __builtin_shufflevector(rows[1], rows[3], 2, 10, 3, 11, 6, 14, 7, 15)};
    std::memcpy(rows, mixed, sizeof rows);
  }
#pragma GCC unroll 4
  for (unsigned dword = 0; dword < dwords; ++dword)
    std::memcpy(&result[dword][first], &rows[dword], sizeof(EightDwords));
}

template <unsigned size>
SWELL_SIMD void loadLanes(const Places& places, Lanes* result, bool signExtends) {
  const uint8_t* base = places.base;
  size_t stride = places.dwordStride;
  if constexpr (size == 8 || size == 16) {
    if (stride == 4 && (places.lanes == UINT32_MAX || places.lanes == UINT64_MAX)) {
      for (unsigned first = 0, end = std::bit_width(places.lanes); first < end; first += 8)
        loadEightLanes<size / 4>(base, places.offsets.data(), result, first);
      return;
    }
  }
  forLanes(places.lanes, [&](unsigned lane) {
    const uint8_t* from = base + places.offsets[lane];
    for (unsigned dword = 0; dword < (size + 3) / 4; ++dword) {
      uint32_t value = 0;
      std::memcpy(&value, from + dword * stride, std::min(size, 4u));
      constexpr unsigned unused = 32 - 8 * std::min(size, 4u);
      result[dword][lane] = unused && signExtends ? int32_t(value << unused) >> unused : value;
    }
  });
}

/// Outside scratch each lane makes one store, so that another thread sees no half of it.
template <unsigned size>
void storeLanes(const Places& places, const Lanes* data) {
  uint8_t* base = places.base;
  size_t stride = places.dwordStride;
  forLanes(places.lanes, [&](unsigned lane) {
    uint8_t* to = base + places.offsets[lane];
    if (size == 8 && stride == 4) {
      uint64_t pair = data[0][lane] | uint64_t(data[1][lane]) << 32;
      std::memcpy(to, &pair, sizeof pair);
      return;
    }
    for (unsigned dword = 0; dword < (size + 3) / 4; ++dword)
      std::memcpy(to + dword * stride, &data[dword][lane], std::min(size, 4u));
  });
}

/// The registers whose low bytes a store takes. `part` is 1 for the second of two addresses.
SWELL_INLINE const Lanes* dataOf(Wave& wave, const Step& step, unsigned part, Lanes& shifted) {
  const Lanes* data = &wave.vector(step.sources[slot::data + part].code);
  if (!step.has(Flag::HighHalf))
    return data;
  for (unsigned lane = 0; lane < maxLanes; ++lane)
    shifted[lane] = (*data)[lane] >> 16;
  return &shifted;
}

/// Ends a d16 load. With SRAM-ECC the hardware writes the whole register.
SWELL_INLINE void mergeHalves(Wave& wave, const Step& step, const Lanes& loaded, uint64_t lanes) {
  Lanes& result = wave.vector(step.results[0].code);
  if (wave.run.object.mayUseSramEcc)
    forEachLane(lanes, [&](unsigned lane) { wave.run.garbage.fill(&result[lane], 4); });
  unsigned shift = step.has(Flag::HighHalf) ? 16 : 0;
  forLanes(lanes, [&](unsigned lane) {
    result[lane] = (result[lane] & ~(0xffffu << shift)) | (loaded[lane] & 0xffff) << shift;
  });
}

void transfer(Wave& wave, const Step& step, const Places& places, unsigned part = 0) {
  Lanes halves;
  bool loadsHalves = step.has(Flag::Load) && step.has(Flag::D16);
  withSize(step.info->accessBytes, [&](auto size) {
    if (step.has(Flag::Load))
      loadLanes<size>(places, loadsHalves ? &halves : &wave.vector(step.results[0].code + part * (size / 4)),
                      step.has(Flag::SignExtends));
    else
      storeLanes<size>(places, dataOf(wave, step, part, halves));
  });
  if (loadsHalves)
    mergeHalves(wave, step, halves, places.lanes);
}

/// Those of `lanes` for which a predicate holds. It is called for all of the wave's.
template <typename Predicate>
SWELL_INLINE uint64_t lanesWhere(const Wave& wave, uint64_t lanes, Predicate holds) {
  uint64_t mask = 0;
  for (size_t first = 0, size = wave.size; first < size; first += rowLanes) {
    uint32_t row = 0;
    SWELL_ROW_LOOP
    for (unsigned lane = 0; lane < rowLanes; ++lane)
      row |= -uint32_t(holds(first + lane)) & laneBits[lane];
    mask |= uint64_t(row) << first;
  }
  return mask & lanes;
}

const Lanes& registerOrZeros(Wave& wave, Operand operand) {
  return operand.isPresent() ? wave.vector(operand.code) : zeros;
}

/// Carries out the access of `lanes`, if one region holds it.
template <typename AddressOf>
SWELL_INLINE bool transferGlobal(Wave& wave, const Step& step, uint64_t lanes, AddressOf addressOf) {
  unsigned size = step.info->accessBytes;
  Region* region = wave.run.regionAt(addressOf(std::countr_zero(lanes)));
  if (!region || region->bytes.size() < size || (step.has(Flag::Store) && !region->writable))
    return false;
  Places places;
  places.base = region->bytes.data();
  places.lanes = lanes;
  uint64_t start = region->address;
  auto last = uint32_t(std::min<uint64_t>(region->bytes.size() - size, UINT32_MAX));
  auto isOutside = [&](size_t lane) {
    uint64_t offset = addressOf(lane) - start;
    places.offsets[lane] = uint32_t(offset);
    return (uint32_t(offset >> 32) != 0) | (uint32_t(offset) > last);
  };
  if (lanesWhere(wave, lanes, isOutside))
    return false;

  uint8_t* tags = region->tags.data();
  if (step.has(Flag::Store)) {
    region->noteStore();
    wave.group.polling.noteChange();
    withSize(size, [&, tag = wave.run.memory.dispatchTag()](auto bytes) {
      forLanes(lanes, [&](unsigned lane) { std::memset(tags + places.offsets[lane], tag, bytes); });
    });
  } else if (wave.run.checksReadsOf(*region)) {
    bool isWritten = true;
    forLanes(lanes, [&](unsigned lane) { isWritten &= tags[places.offsets[lane]] != tag::unwritten; });
    if (!isWritten)
      return false;
  }
  transfer(wave, step, places);
  return true;
}

/// Likewise at the private addresses `base + variable`, if they are aligned and that scratch has been touched.
SWELL_INLINE bool transferPrivate(Wave& wave, const Step& step, int64_t base, const Lanes& variable) {
  uint32_t row = 4 * wave.size;
  int64_t last = (int64_t(wave.scratch.size() / row) - (step.info->accessBytes + 3) / 4) * 4;
  if (base < 0 || base > last || base % 4)
    return false;
  Places places;
  places.base = &wave.scratch[base / 4 * row];
  places.lanes = wave.exec();
  places.dwordStride = row;
  auto isUnusual = [&, most = uint32_t(last - base)](size_t lane) {
    places.offsets[lane] = variable[lane] / 4 * row + 4 * uint32_t(lane);
    uint32_t offset = variable[lane];
    return (offset > most) | (offset % 4 != 0);
  };
  if (lanesWhere(wave, places.lanes, isUnusual))
    return false;
  transfer(wave, step, places);
  return true;
}

/// Global and FLAT instructions. No region lies in an aperture, but pages that are filled on demand may.
SWELL_INLINE bool tryGlobal(Wave& wave, const Step& step) {
  Operand address = step.sources[slot::address];
  const Lanes& low = wave.vector(address.code);
  const Lanes& high = address.dwords > 1 ? wave.vector(address.code + 1) : zeros;
  auto isInAperture = [&](size_t lane) {
    uint32_t top = high[lane];
    return (top == layout::sharedAperture >> 32) | (top == layout::privateAperture >> 32);
  };
  if (step.info->format == Format::Flat && lanesWhere(wave, wave.exec(), isInAperture))
    return false;
  uint64_t base = wave.readSource(step, slot::scalarAddress) + step.modifiers.immediate;
  return transferGlobal(wave, step, wave.exec(),
                        [&](size_t lane) { return base + (low[lane] | uint64_t(high[lane]) << 32); });
}

SWELL_INLINE bool tryScratch(Wave& wave, const Step& step) {
  auto base = int32_t(wave.readSource(step, slot::scalarAddress));
  return wave.pairAt(code::flatScratch) == wave.scratchAddress && base >= 0 &&
         transferPrivate(wave, step, int64_t(base) + step.modifiers.immediate,
                         registerOrZeros(wave, step.sources[slot::address]));
}

SWELL_INLINE bool tryBuffer(Wave& wave, const Step& step) {
  BufferResource resource(wave, step.sources[slot::resource]);
  auto scalarOffset = uint32_t(wave.readSource(step, slot::bufferOffset));
  uint64_t base = resource.base + scalarOffset;
  uint32_t immediate = step.modifiers.immediate;
  const Lanes& variable = step.modifiers.offen ? wave.vector(step.sources[slot::address].code) : zeros;
  if (resource.isSwizzled) {
    uint64_t inScratch = base - wave.scratchAddress;
    return resource.addsLane && resource.elementSize == 4 && resource.indexStride == wave.size &&
           inScratch % (4 * wave.size) == 0 &&
           transferPrivate(wave, step, int64_t(inScratch / wave.size + immediate), variable);
  }
  std::optional<int64_t> end = resource.rawEnd(scalarOffset);
  if (!end)
    return false;
  auto startsBelow = [&](int64_t bound) {
    return
        [&, limit = uint32_t(std::max<int64_t>(bound, 0))](size_t lane) { return variable[lane] + immediate < limit; };
  };
  uint64_t inside = lanesWhere(wave, wave.exec(), startsBelow(*end - step.info->accessBytes + 1));
  uint64_t outside = wave.exec() & ~inside;
  if (outside && (step.has(Flag::D16) || lanesWhere(wave, outside, startsBelow(*end))))
    return false;
  if (inside && !transferGlobal(wave, step, inside, [&](size_t lane) { return base + (variable[lane] + immediate); }))
    return false;
  for (unsigned dword = 0; dword < step.results[0].dwords; ++dword)
    forEachLane(outside, [&](unsigned lane) { wave.vector(step.results[0].code + dword)[lane] = 0; });
  return true;
}

/// Says whether all lanes are in bounds and aligned.
SWELL_INLINE bool placeInLds(Wave& wave, const Step& step, uint32_t offset, Places& places) {
  unsigned size = step.info->accessBytes;
  uint64_t bytes = wave.group.lds.size();
  if (wave.chip.has(Trait::DsNeedsM0))
    bytes = std::min(bytes, uint64_t(wave.m0()) + 1);
  if (bytes < size)
    return false;
  places.base = wave.group.lds.data();
  places.lanes = wave.exec();
  const Lanes& addresses = wave.vector(step.sources[slot::address].code);
  auto isUnusual = [&, last = uint32_t(bytes - size), misalignment = std::bit_ceil(size) - 1](size_t lane) {
    uint32_t address = places.offsets[lane] = addresses[lane] + offset;
    return (address > last) | ((address & misalignment) != 0);
  };
  return !lanesWhere(wave, places.lanes, isUnusual);
}

SWELL_INLINE void accessLds(Wave& wave, const Step& step, const Places& places, unsigned part) {
  LdsRaces& races = wave.group.races;
  unsigned size = step.info->accessBytes;
  if (Lanes shifted; races.isWatching() && step.has(Flag::Store))
    return races.writeAll(wave, places.offsets, places.lanes, size, dataOf(wave, step, part, shifted));
  if (races.isWatching())
    races.readAll(wave, places.offsets, places.lanes, size);
  transfer(wave, step, places, part);
}

SWELL_INLINE bool tryLds(Wave& wave, const Step& step) {
  uint32_t immediate = step.modifiers.immediate;
  unsigned count = step.has(Flag::TwoAddress) ? 2 : 1;
  unsigned unit = step.info->accessBytes * (step.has(Flag::Stride64) ? 64 : 1);
  std::array<Places, 2> parts;
  for (unsigned part = 0; part < count; ++part)
    if (!placeInLds(wave, step, count == 1 ? immediate : (immediate >> 8 * part & 0xff) * unit, parts[part]))
      return false;
  for (unsigned part = 0; part < count; ++part)
    accessLds(wave, step, parts[part], part);
  return true;
}

template <bool attempt(Wave&, const Step&), Queue queue>
SWELL_SIMD void transferWave(Wave& wave, const Step& step) {
  if (wave.exec() && !wave.run.options.watchStores && attempt(wave, step))
    wave.waits.issue(wave, step, {queue});
  else
    step.execute(wave, step);
}

} // namespace

Handler specialiseTransfer(const Chip&, Step& step) {
  const Modifiers& modifiers = step.modifiers;
  if (step.has(Flag::Atomic) || step.has(Flag::ToLds) || step.isCoherent || modifiers.gds)
    return nullptr;
  bool hasAddress = step.sources[slot::address].isPresent();
  switch (step.info->format) {
  case Format::Ds:
    return hasAddress ? transferWave<tryLds, Queue::Lds> : nullptr;
  case Format::Flat:
  case Format::Global:
    return hasAddress ? transferWave<tryGlobal, Queue::Vector> : nullptr;
  case Format::Scratch:
    return transferWave<tryScratch, Queue::Vector>;
  case Format::Mubuf:
    return modifiers.idxen || modifiers.addr64 ? nullptr : transferWave<tryBuffer, Queue::Vector>;
  default:
    return nullptr;
  }
}

} // namespace swell::emulator
