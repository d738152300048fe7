#pragma once

#include "finish/issue.h"

#include <vector>

namespace swell::finish {

/// The scalar registers whose values may still be read, at each block's borders. A call or a return reads all but VCC.
struct ScalarLiveness {
  explicit ScalarLiveness(const mir::Code& code);

  std::vector<ScalarSet> atStart;
  std::vector<ScalarSet> atEnd;
};

} // namespace swell::finish
