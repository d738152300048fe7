#pragma once
// Outside HSA, an entry point makes its own scratch resource, in the registers where its first inputs arrive.

#include "target/abi/abi.h"

namespace swell::target::abi {

/// Where the values that belong in s[0:3] stay meanwhile: above all inputs and results.
constexpr OperandCode displacedInputs = sgpr(48);

constexpr bool isDisplaced(OperandCode code) {
  return code >= displacedInputs && code < displacedInputs + 4;
}

/// Where an input or a result is while s[0:3] hold the resource.
constexpr OperandCode displaced(OperandCode code) {
  return code < scratchResource + 4 ? displacedInputs + code : code;
}

/// From gfx9, these stages run as one with the stage before, and the hardware fills their first eight SGPRs.
inline bool isMergedShader(const Subtarget& subtarget, CallingConvention convention) {
  return subtarget.generation >= Generation::Gfx9 &&
         (convention == CallingConvention::HullShader || convention == CallingConvention::GeometryShader);
}

} // namespace swell::target::abi
