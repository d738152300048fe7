// The generated instruction tables.

#include "target/isa/table.h"

#include "target/isa/graphics.h"

namespace swell::target {

static constexpr uint64_t flag(Flag which) {
  return uint64_t(1) << static_cast<unsigned>(which);
}

static constexpr uint16_t trait(ImageTrait which) {
  return 1 << static_cast<unsigned>(which);
}

#include "target/encoding/table_data.inc"

} // namespace swell::target
