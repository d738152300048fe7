#pragma once

#include "ir/memory.h"
#include "ir/ops.h"
#include "ir/type.h"
#include "support/index.h"

namespace swell::ir {

/// An instruction of a function, and the value that it defines.
using Value = Index<struct ValueTag>;
using Block = Index<struct BlockTag>;
/// A function, variable or alias of a module.
using SymbolId = Index<struct SymbolTag>;

/// The enumerators are in "ir/intrinsics.h".
enum class Intrinsic : uint16_t;

/// One operation. Its operands and its place are reached through the `Function`.
struct Instruction {
  Op op = Op::Undef;
  bool divergent = false;        ///< may differ between lanes; valid once the analysis has run
  uint8_t accuracy = 0;          ///< the error that `!fpmath` allows, in tenths of an ULP
  uint8_t knownLeadingZeros = 0; ///< from a range on a load, a call or an argument
  Flags flags = 0;
  Type type;
  Block block; ///< none for a constant, and once removed
  uint64_t immediate = 0;
  MemoryAccess memory;
  uint32_t location = 0; ///< an index into `Module::locations`

  Instruction() = default;
  Instruction(Op op, Type type, Flags flags = 0, uint64_t immediate = 0)
      : op(op), flags(flags), type(type), immediate(immediate) {}

  bool has(Flags all) const { return (flags & all) == all; }
  Predicate predicate() const { return Predicate(immediate); }
  Intrinsic intrinsic() const { return Intrinsic(immediate); }
  bool is(Intrinsic which) const { return op == Op::Intrinsic && intrinsic() == which; }
  SymbolId symbol() const { return SymbolId(uint32_t(immediate)); }
  /// The constant byte offset of a memory operation.
  int64_t offset() const { return int64_t(immediate); }
  unsigned operandCount() const { return count; }

  /// The traits of the operation, refined by the intrinsic, the memory access and the flags.
  Traits traits() const;
  bool isTerminator() const { return op >= Op::Br; }
  /// Whether it must stay even if its value is unused.
  bool hasSideEffects() const { return traits() & (trait::Writes | trait::Terminator); }
  /// Whether its value depends on its operands alone, so that it may be moved and merged.
  bool isPure() const {
    return !(traits() & (trait::Pinned | trait::Reads | trait::Writes | trait::Convergent | trait::Terminator));
  }
  /// Whether it may run where the program would not have run it.
  bool isSpeculatable() const;
  bool isLifetimeMarker() const;

private:
  friend class Function;
  uint32_t count = 0;
  Value previous;
  Value next;
  Value* operands = nullptr;
};
static_assert(sizeof(Instruction) == 64);

/// Whether operand 0 is an address and the immediate an offset from it.
constexpr bool isAccess(Op op) {
  return op >= Op::Load && op <= Op::AtomicCmpXchg;
}

/// Whether operand 0 is where it writes, and operand 2 how many bytes.
constexpr bool isTransfer(Op op) {
  return op >= Op::MemCopy && op <= Op::MemSet;
}

/// Whether `instruction` is a load whose result no write of this kernel can change.
inline bool isStableLoad(const Instruction& instruction) {
  const MemoryAccess& memory = instruction.memory;
  return instruction.op == Op::Load && memory.isSimple() && (memory.isInvariant() || memory.has(access::Unclobbered));
}

} // namespace swell::ir
