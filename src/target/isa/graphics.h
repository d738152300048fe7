#pragma once
// The shapes of image instructions, and the rules of these, of exports and of interpolation.

#include "target/encoding/graphics.h"
#include "target/isa/subtarget.h"

#include <llvm/ADT/SmallVector.h>

namespace swell::target {

/// What an image opcode's address holds, in this order up to `Level`, and what else sets it apart.
enum class ImageTrait : uint8_t {
  Offset,
  Bias,
  Compare,
  Gradients,
  Position,
  Level,   ///< of detail, its lower limit, or a mip level
  G16,     ///< the gradients have 16 bits
  Gathers, ///< one channel of four texels or samples
  D16,     ///< the data may have 16 bits
  Ray,
};

extern const uint16_t imageTraits[];

inline bool has(Opcode opcode, ImageTrait trait) {
  return imageTraits[static_cast<uint16_t>(opcode)] >> static_cast<unsigned>(trait) & 1;
}

unsigned coordinateCount(ImageDimension dimension);
/// For one direction on the screen.
unsigned gradientCount(ImageDimension dimension);

/// Whether the gradients of an address lie two in a dword.
bool packsGradients(const Subtarget& subtarget, Opcode opcode, ImageControls controls);
unsigned imageAddressDwords(const Subtarget& subtarget, Opcode opcode, ImageControls controls);
/// With the dword that reports a failed fetch.
unsigned imageDataDwords(const Subtarget& subtarget, Opcode opcode, const Modifiers& modifiers);

/// The runs of consecutive registers, by size, that an address of `dwords` may be scattered over. None where it must
/// lie in one row.
llvm::SmallVector<uint8_t, 13> addressRuns(const Subtarget& subtarget, Opcode opcode, unsigned dwords);

/// The VGPRs of an image instruction's address, by number; and the reverse, in the shortest form.
llvm::SmallVector<uint8_t, 13> addressRegisters(const Instruction& instruction);
void setAddressRegisters(const Subtarget& subtarget, Instruction& instruction, std::span<const uint8_t> registers);

/// The controls that a ray intersection must have, and that its syntax leaves out.
ImageControls rayControls(const Subtarget& subtarget, bool a16);

bool hasExportTarget(const Subtarget& subtarget, unsigned target);

/// The part of `encodingProblem` that concerns the controls of these formats.
const char* graphicsProblem(const Subtarget& subtarget, const Instruction& instruction);

} // namespace swell::target
