#pragma once
// Outside HSA, an entry point makes its own scratch resource, in the registers where its first inputs arrive.

#include "target/abi/abi.h"
#include "target/encoding/instruction.h"

#include <vector>

namespace swell::target::abi {

/// Where the values that belong in s[0:3] stay meanwhile: above all inputs and results.
/// A chain passes the resource in the same registers, so there the two change places.
constexpr OperandCode displacedInputs = sgpr(48);

/// Where the address of the next part of a chain is clear of the resource, wherever that is.
constexpr OperandCode chainCallee = displacedInputs + 4;

/// A chain passes its vectors from here on, and the registers below are free for all.
constexpr OperandCode firstChainVector = vgpr(8);

constexpr bool isDisplaced(OperandCode code) {
  return code >= displacedInputs && code < displacedInputs + 4;
}

/// Where an input or a result is while s[0:3] hold the resource.
constexpr OperandCode displaced(OperandCode code) {
  return code < scratchResource + 4 ? displacedInputs + code : code;
}

/// The code that exchanges s[0:3] with their displaced registers.
std::vector<Instruction> exchangeDisplaced();

/// From gfx9, these stages run as one with the stage before, and the hardware fills their first eight SGPRs.
inline bool isMergedShader(const Subtarget& subtarget, CallingConvention convention) {
  return subtarget.generation >= Generation::Gfx9 &&
         (convention == CallingConvention::HullShader || convention == CallingConvention::GeometryShader);
}

} // namespace swell::target::abi
