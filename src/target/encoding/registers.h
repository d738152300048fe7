#pragma once

// The numbers of registers and constants. They assume nothing of a processor, which may lack some.

#include <bit>
#include <cstdint>

namespace swell::target {

/// One number space for all that an operand can name, the same on every processor. It is gfx10's source
/// encoding with the accumulation registers on top; the encoder translates for the other generations.
using OperandCode = uint16_t;

/// The most VGPRs that a wave of any known processor can name. The number space, and all that is indexed by it, follow
/// from this; it may rise to 1,024.
constexpr unsigned maxVgprs = 256;
constexpr unsigned maxAgprs = 256;

namespace code {
constexpr OperandCode firstSgpr = 0;
constexpr OperandCode vcc = 106;
constexpr OperandCode vccHigh = 107;
constexpr OperandCode firstTrapTemporary = 108;
constexpr OperandCode m0 = 124;
constexpr OperandCode null = 125;
constexpr OperandCode exec = 126;
constexpr OperandCode execHigh = 127;
constexpr OperandCode zero = 128;        ///< 128 to 192 are the integers 0 to 64
constexpr OperandCode minusOne = 193;    ///< 193 to 208 are -1 to -16
constexpr OperandCode flatScratch = 220; ///< a pair, before gfx10
constexpr OperandCode xnackMask = 222;   ///< a pair, on gfx8 and gfx9
constexpr OperandCode sharedBase = 235;
constexpr OperandCode sharedLimit = 236;
constexpr OperandCode privateBase = 237;
constexpr OperandCode privateLimit = 238;
constexpr OperandCode exitingWave = 239;      ///< of ordered pixel shading, on gfx9 and gfx10
constexpr OperandCode firstInlineFloat = 240; ///< 0.5, -0.5, 1, -1, 2, -2, 4, -4, 1/(2 pi)
constexpr OperandCode lastInlineFloat = 248;
constexpr OperandCode vccZero = 251;
constexpr OperandCode execZero = 252;
constexpr OperandCode scc = 253;
constexpr OperandCode wideLiteral = 254; ///< of 64 bits: see `Modifiers::immediate`
constexpr OperandCode literal = 255;
constexpr OperandCode firstVgpr = 256;
constexpr OperandCode firstAgpr = firstVgpr + maxVgprs;
constexpr OperandCode end = firstAgpr + maxAgprs;
constexpr unsigned bits = std::bit_width(end); ///< of a field that holds any code
constexpr OperandCode none = (1 << bits) - 1;
} // namespace code

constexpr OperandCode sgpr(unsigned number) {
  return code::firstSgpr + number;
}
constexpr OperandCode vgpr(unsigned number) {
  return code::firstVgpr + number;
}
constexpr OperandCode agpr(unsigned number) {
  return code::firstAgpr + number;
}

/// An SGPR, or a register that sits among them: VCC, M0, EXEC.
constexpr bool isScalarRegister(OperandCode operand) {
  return operand < code::zero;
}
constexpr bool isVgpr(OperandCode operand) {
  return operand >= code::firstVgpr && operand < code::firstAgpr;
}
constexpr bool isAgpr(OperandCode operand) {
  return operand >= code::firstAgpr && operand < code::end;
}
constexpr bool isLiteral(OperandCode operand) {
  return operand == code::literal || operand == code::wideLiteral;
}
constexpr bool isInlineConstant(OperandCode operand) {
  return (operand >= code::zero && operand < code::minusOne + 16) ||
         (operand >= code::firstInlineFloat && operand <= code::lastInlineFloat);
}

} // namespace swell::target
