#include "driver/identity.h"

#include "support/text.h"
#include "support/version.h"

namespace swell::driver {

const char* const buildId =
#include <build_id.inc>
    ;

std::string versionLine(std::string_view command) {
  return concat(command, ' ', version, " (build ", buildId, ")\n");
}

} // namespace swell::driver
