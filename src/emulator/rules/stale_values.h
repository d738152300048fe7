#pragma once

#include "emulator/step.h"

#include <map>

namespace swell::emulator {

/// The registers of a wave that depend on a scalar load of bytes that the kernel has stored. The scalar cache may still
/// hold the old ones, which does no harm until the value has an effect.
class StaleValues {
public:
  bool isEmpty() const { return origins.empty(); }
  void noteLoad(const Wave& wave, const Step& load, uint64_t address);
  /// Call it before a step runs. Arithmetic passes staleness on, and any other use is reported.
  void follow(const Wave& wave, const Step& step);

private:
  struct Origin {
    const Step* load;
    uint64_t address;
  };

  const Origin* findAmongSources(const Wave& wave, const Step& step) const;
  [[noreturn]] static void reportUse(const Wave& wave, Origin origin);

  std::map<unsigned, Origin> origins; ///< by operand code, with SCC
};

} // namespace swell::emulator
