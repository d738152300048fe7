#pragma once

#include "emulator/graphics/texture_unit.h"

namespace swell::check {

/// What the name of an image intrinsic says.
struct ImageIntrinsic {
  emulator::ImageOperation operation;
  emulator::Dimension dimension;

  /// Nothing for other names, and for the image intrinsics that the interpreter lacks.
  static std::optional<ImageIntrinsic> parse(std::string_view name);

  /// After the resource come the sampler and `unorm` if it has them, and then two words of controls.
  unsigned resourceIndex(size_t operandCount) const { return operandCount - (operation.hasSampler() ? 5 : 3); }
};

} // namespace swell::check
