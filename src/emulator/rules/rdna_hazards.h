#pragma once

#include "emulator/step.h"

#include <bitset>

namespace swell::emulator {

/// The hazards of gfx10 and later, which last until a certain instruction cures them.
class RdnaHazards {
public:
  /// Reports a step that runs into a hazard, and notes those that it starts or cures.
  void check(const Chip& chip, const Step& step);
  /// See `Hazards`.
  void forgetOld(const Chip& chip);
  size_t hash() const;
  bool operator==(const RdnaHazards&) const = default;

private:
  using Scalars = std::bitset<128>;

  /// A recent VALU instruction whose result may still be on its way.
  struct InFlight {
    const Step* step = nullptr;
    bool followsExecWrite = false; ///< by SALU, since the VALU instruction before it

    bool operator==(const InFlight&) const = default;
  };

  void checkVmemToScalarWrite(const Step& step, Scalars read, Scalars written);
  void checkSmemToVectorWrite(const Chip& chip, const Step& step, Scalars read, Scalars written);
  void checkExecWrite(const Step& step, Scalars read, Scalars written);
  void checkLdsBranchVmem(const Step& step);
  void checkDenormMode(const Step& step);
  void checkAfterLastValu(const Chip& chip, const Step& step);
  void checkTransUse(const Step& step) const;
  void checkPartialForwarding(const Step& step) const;
  void trackInFlight(const Step& step, Scalars written);
  void checkScalarReuse(const Chip& chip, const Step& step, Scalars read, Scalars written);

  enum class MemoryKind : uint8_t { None, Lds, Vector };

  Scalars readByVmem;
  Scalars readBySmem;
  bool isExecBeingRead = false;
  MemoryKind lastMemory = MemoryKind::None;
  bool branchedSinceMemory = false;
  unsigned floatAtomicShadow = 0;
  const Step* lastValu = nullptr;
  const Step* lastRealValu = nullptr; ///< other than `v_nop`
  std::array<InFlight, 8> inFlight;   ///< the latest first
  bool wroteExec = false;
  Scalars exposed; ///< read by VALU in a way that makes the next write unsafe
  Scalars unsafeFromSalu;
  Scalars unsafeFromValu;
};

} // namespace swell::emulator
