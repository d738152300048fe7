#pragma once
// The fields of image, export and interpolation instructions, as `Modifiers::extra` holds them.
//
//   images         sources: address, data, resource, sampler. An atomic returns its value in its data's registers
//   exports        sources: x, y, z, w; a channel that is off is absent. A compressed export names each register twice
//   interpolation  sources: in assembly order, without the attribute
//
// An image's address is source 0 if it lies in a row. Otherwise, and always on gfx12, source 0 is its first dword and
// `Instruction::laterAddresses` has each of the others. Before gfx10 only the resource knows how long an address is, so
// the decoder gives that of a one-dimensional image.

#include "target/encoding/signature.h"

#include <bit>

namespace swell::target {

/// Numbered as the `dim` field is.
enum class ImageDimension : uint16_t { D1, D2, D3, Cube, Array1D, Array2D, Multisampled, MultisampledArray };

struct ImageControls {
  uint16_t dmask : 4 = 0;
  ImageDimension dimension : 3 = ImageDimension::D1; ///< from gfx10
  uint16_t array : 1 = false;                        ///< `da`, before gfx10
  uint16_t unnormalized : 1 = false;
  uint16_t a16 : 1 = false;
  uint16_t d16 : 1 = false;
  uint16_t lodWarning : 1 = false; ///< `lwe`; `tfe` is `Modifiers::texelFail`
  uint16_t r128 : 1 = false;
  uint16_t unused : 3 = 0;
};

struct ExportControls {
  uint16_t target : 6 = 0;
  uint16_t done : 1 = false;
  uint16_t compressed : 1 = false; ///< before gfx11
  uint16_t validMask : 1 = false;  ///< likewise
  uint16_t row : 1 = false;        ///< from gfx11; M0 holds the row
  uint16_t unused : 6 = 0;
};

namespace exportTarget {
constexpr unsigned firstColor = 0;
constexpr unsigned depth = 8;
constexpr unsigned null = 9;
constexpr unsigned firstPosition = 12;
constexpr unsigned primitive = 20;
constexpr unsigned firstDualSource = 21;
constexpr unsigned firstParameter = 32;
} // namespace exportTarget

struct InterpolationControls {
  uint16_t attribute : 6 = 0;
  uint16_t channel : 2 = 0;
  uint16_t high : 1 = false;  ///< the high half of a 16-bit attribute, before gfx11
  uint16_t parameter : 2 = 0; ///< of `v_interp_mov_f32`: P10, P20 or P0
  /// How many operations may be outstanding as it starts: those of the export counter for VINTERP (`wait_exp`), and
  /// vector ALU instructions for LDSDIR (`wait_va_vdst`).
  uint16_t outstanding : 4 = 0;
  uint16_t overtakesMemory : 1 = false; ///< `wait_vm_vsrc:1` of gfx12's LDSDIR, which does not wait
};

/// What `Modifiers::extra` says, and the reverse.
template <typename Controls>
constexpr Controls controlsOf(const Modifiers& modifiers) {
  return std::bit_cast<Controls>(modifiers.extra);
}

template <typename Controls>
constexpr void setControls(Modifiers& modifiers, Controls controls) {
  modifiers.extra = std::bit_cast<uint16_t>(controls);
}

} // namespace swell::target
