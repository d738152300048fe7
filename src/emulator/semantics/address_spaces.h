#pragma once

#include "emulator/wave.h"

namespace swell::emulator {

enum class Space : uint8_t { Global, Lds, Scratch };

/// Where an access starts. In scratch it is the address in the backing memory, where the lanes' dwords alternate.
struct Location {
  Space space;
  uint64_t address;
};

/// One lane's accesses for one instruction, with the checks of bounds, alignment and races.
class Accessor {
public:
  static constexpr unsigned scalarUnit = maxLanes; ///< for `lane`

  Accessor(Wave& wave, const Step& step) : wave(wave), step(step) {}

  /// A load may run past the end of its object as far as its alignment makes that safe, and gets garbage there.
  /// So may an atomic that leaves those bytes as they are.
  void load(Location location, uint8_t* bytes, unsigned size);
  void store(Location location, const uint8_t* bytes, unsigned size);

  /// The place in scratch of a private address of this lane.
  Location privateLocation(uint64_t offset) const;

  unsigned lane = scalarUnit;

private:
  template <bool isStore>
  using Bytes = std::conditional_t<isStore, const uint8_t*, uint8_t*>;

  template <bool isStore>
  void access(Location location, Bytes<isStore> bytes, unsigned size);
  template <bool isStore>
  unsigned accessGlobal(uint64_t address, Bytes<isStore> bytes, unsigned size);
  template <bool isStore>
  unsigned accessLds(uint64_t address, Bytes<isStore> bytes, unsigned size);
  template <bool isStore>
  unsigned accessScratch(uint64_t address, Bytes<isStore> bytes, unsigned size);

  void checkLoad(const Region& region, uint64_t address, size_t size);
  void blame(Report& stop) const;
  void checkAlignment(Location location, unsigned size) const;
  std::string describeAccess(Location location, unsigned size, bool isStore) const;
  [[noreturn]] void fault(Location location, unsigned size, std::string_view cause = {}) const;

  Wave& wave;
  const Step& step;
};

} // namespace swell::emulator
