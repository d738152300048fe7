// The one test of whether two accesses may overlap: by kind of memory, object, alias scopes and ranges of bytes.

#include "ir/analysis/aliasing.h"

namespace swell::ir {

uint8_t spacesOf(const MemoryAccess& access) {
  switch (access.space) {
  case AddressSpace::Flat:
    return access.has(access::NotPrivate) ? spaces::global | spaces::lds : spaces::all;
  case AddressSpace::Local:
    return spaces::lds;
  case AddressSpace::Private:
    return spaces::scratch;
  default:
    return spaces::global;
  }
}

Footprint Footprint::hull(const Footprint& other) const {
  return {.spaces = uint8_t(spaces | other.spaces),
          .writes = writes || other.writes,
          .isOrdered = isOrdered || other.isOrdered,
          .alsoReadsGlobal = alsoReadsGlobal || other.alsoReadsGlobal,
          .object = object == other.object ? object : uint8_t(0),
          .scopes = scopes.commonWith(other.scopes),
          .base = base == other.base ? base : unknownBase,
          .offsets = offsets.hull(other.offsets),
          .addresses = addresses.hull(other.addresses)};
}

Footprint footprintOf(const MemoryAccess& access, bool writes, Value base, int64_t offset) {
  if (!writes && access.isSimple() && access.isInvariant())
    return invariantMemory;
  return {.spaces = spacesOf(access),
          .writes = writes,
          .isOrdered = !access.isSimple(),
          .isUnclobbered = !writes && access.isSimple() && access.has(access::Unclobbered),
          .object = access.object,
          .scopes = access.scopes,
          .base = base.index,
          .offsets = ByteRange::of(offset, access.bytes)};
}

bool mayConflict(const Footprint& first, const Footprint& second, bool acrossRounds) {
  if (first.isOrdered || second.isOrdered)
    return first.spaces && second.spaces;
  if ((!first.writes && !second.writes) || first.scopes.excludes(second.scopes))
    return false;
  auto overwritesSource = [](const Footprint& store, const Footprint& copy) {
    return copy.alsoReadsGlobal && store.writes && store.spaces & spaces::global;
  };
  if (overwritesSource(first, second) || overwritesSource(second, first))
    return true;
  if (!(first.spaces & second.spaces) || (first.object && second.object && first.object != second.object))
    return false;
  bool sameBase = !acrossRounds && first.base == second.base && first.base != Footprint::unknownBase;
  return sameBase ? first.offsets.overlaps(second.offsets) : first.addresses.overlaps(second.addresses);
}

} // namespace swell::ir
