#pragma once

#include "ir/instruction.h"
#include "target/encoding/instruction.h"

#include <optional>
#include <string_view>

namespace swell::ir {

/// An intrinsic that is no operation of its own. Its operands are LLVM's; one that LLVM requires to be immediate is
/// a constant. To add one, add a row to "ir/intrinsics.def".
enum class Intrinsic : uint16_t {
#define SWELL_INTRINSIC(enumerator, ...) enumerator,
#include "ir/intrinsics.def"
#undef SWELL_INTRINSIC
};

enum class BufferAction : uint8_t {
  None,
  Load,
  Store,
  FormattedLoad,
  FormattedStore,
  TypedLoad,
  TypedStore,
  ToLds,
  Atomic,
  Swap
};

/// What a buffer intrinsic does, and the positions of its operands.
struct BufferAccess {
  bool structured = false;
  BufferAction action = BufferAction::None;
  AtomicOp atomicOp = AtomicOp::Exchange;

  using enum BufferAction;
  explicit operator bool() const { return action != None; }
  bool isStore() const { return action == Store || action == FormattedStore || action == TypedStore; }
  unsigned resource() const { return action == Swap ? 2 : isStore() || action == Atomic; }
  unsigned offset() const { return resource() + 1 + (action == ToLds ? 2 : 0) + structured; }
  unsigned scalarOffset() const { return offset() + 1; }
  /// The format of a typed access, or the constant offset of a load to LDS.
  unsigned extra() const { return offset() + 2; }
  unsigned auxiliary() const { return extra() + (action == TypedLoad || action == TypedStore || action == ToLds); }
};

/// A row of "ir/intrinsics.def".
struct IntrinsicInfo {
  std::string_view name; ///< LLVM's, without `llvm.` and without type suffixes, as in `amdgcn.workitem.id.x`
  Traits traits;
  target::Opcode opcode{}; ///< where it is one instruction
  /// For an ALU instruction whose sources are not simply the operands, a letter for each operand:
  ///
  ///   x  the next source                    o  the old value of a result that is written in part
  ///   c  whether to clamp                   h  which half of the result to write
  ///   n  whether the next source is signed  b  which byte of the result to write
  ///   s  which part of source 0 to read     u  the same, for the conversions that came before `op_sel` could say it
  ///   t  the truth table
  std::string_view roles;
  BufferAccess buffer;
};

const IntrinsicInfo& info(Intrinsic intrinsic);
std::string_view name(Intrinsic intrinsic);
std::optional<Intrinsic> findIntrinsic(std::string_view name);
Traits traitsOf(Intrinsic intrinsic);

} // namespace swell::ir
