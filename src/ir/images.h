#pragma once
// The image intrinsics work on registers as the hardware has them: the result and the data are tuples with the channels
// of `dmask` side by side, and the address is one operand for each dword.

#include "ir/function.h"
#include "ir/intrinsics.h"
#include "target/encoding/graphics.h"

namespace swell::ir {

/// The positions of the operands. One that an instruction lacks is undefined.
namespace imageOperand {
constexpr unsigned form = 0;      ///< an `ImageForm`
constexpr unsigned auxiliary = 1; ///< LLVM's cache policy
constexpr unsigned resource = 2;
constexpr unsigned sampler = 3;
constexpr unsigned data = 4;
constexpr unsigned firstAddress = 5;
} // namespace imageOperand

/// The instruction that an image intrinsic stands for.
struct ImageForm {
  target::Opcode opcode{};
  target::ImageControls controls;
  uint32_t texelFail = false;

  static ImageForm of(const Function& function, Value access) {
    return std::bit_cast<ImageForm>(function[function.operand(access, imageOperand::form)].immediate);
  }
  Value asConstant(Function& function) const { return function.constant(i64, std::bit_cast<uint64_t>(*this)); }

  target::Modifiers modifiers() const {
    return {.texelFail = bool(texelFail), .extra = std::bit_cast<uint16_t>(controls)};
  }
};

inline bool isImageAccess(const Instruction& instruction) {
  return instruction.op == Op::Intrinsic && instruction.intrinsic() >= Intrinsic::image_atomic &&
         instruction.intrinsic() <= Intrinsic::image_store;
}

} // namespace swell::ir
