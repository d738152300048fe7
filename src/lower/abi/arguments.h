#pragma once

#include "ir/builder.h"

namespace swell::lower {

using Dwords = llvm::SmallVector<ir::Value, 8>;

/// How many registers or stack words carry a value of this type.
unsigned dwordsToPass(const target::Subtarget& subtarget, ir::Type type);

/// Cuts `value` into the i32s that carry it.
Dwords splitIntoDwords(ir::Builder& builder, ir::Value value, ir::Extension extension);

/// The reverse of `splitIntoDwords`.
ir::Value joinDwords(ir::Builder& builder, std::span<const ir::Value> dwords, ir::Type type);

/// A register, or else a place among the arguments on the stack.
struct Location {
  target::OperandCode code = target::code::none;
  uint32_t stackOffset = 0;

  bool isRegister() const { return code != target::code::none; }
};

/// Hands out the locations of a calling convention, in order.
class LocationAssigner {
public:
  static LocationAssigner forArguments(const target::Subtarget& subtarget, ir::CallingConvention convention);
  static LocationAssigner forResults(const target::Subtarget& subtarget, ir::CallingConvention convention);

  /// The location of the next dword, which is an SGPR if `scalar` and one is left.
  Location next(bool scalar);
  /// Makes room on the stack, and returns its offset.
  uint32_t reserveStack(uint32_t bytes, uint32_t alignment);
  uint32_t stackBytes() const { return stackEnd; }

private:
  LocationAssigner(const target::Subtarget& subtarget, ir::CallingConvention convention, target::ArgumentRegisters free)
      : subtarget(subtarget), convention(convention), free(free) {}

  const target::Subtarget& subtarget;
  ir::CallingConvention convention;
  target::ArgumentRegisters free;
  uint32_t stackEnd = 0;
};

/// Whether the results are too many for registers. The caller then passes their address as a first argument.
bool returnsInMemory(const target::Subtarget& subtarget, const ir::Signature& signature);

/// The access to a value of `type` that is `offset` bytes above an aligned place on the stack.
ir::MemoryAccess stackAccess(ir::Type type, uint32_t offset);

/// Replaces `call` with one whose operands and results are all in registers.
void lowerCall(ir::Function& function, ir::Value call);

} // namespace swell::lower
