#pragma once

#include "select/context.h"
#include "select/memory/memory_opcodes.h"
#include "target/isa/immediates.h"

namespace swell::select {

/// The operands and modifiers that say where a memory instruction goes.
struct Address {
  Path path = Path::Flat;
  mir::Operand vector;
  mir::Operand scalar; ///< a base, or a buffer resource
  mir::Operand scalarOffset;
  target::Modifiers modifiers; ///< the offset, and how a buffer instruction reads `vector`
};

/// Emits a memory instruction. `data` has one operand for each data slot that it uses; `implicit` is M0 or the
/// result's old value.
mir::Instruction& emitAccess(Context& context, Opcode opcode, const Address& address, const mir::Operand& result,
                             llvm::ArrayRef<mir::Operand> data = {}, mir::Operand implicit = {});

/// The address of a stack slot.
Source emitStackAddress(Context& context, ir::Value slot);

/// Chooses addressing modes. Accesses to one base share the additions that their offsets need.
class Addressing {
public:
  explicit Addressing(Context& context) : context(context) {}

  /// The vector instructions that reach `space`.
  Path pathTo(ir::AddressSpace space) const;

  /// The address `pointer + offset` in `space`, for `opcode`, which is of the family `path`. `noWrap` promises that
  /// `pointer` alone is a valid address too. `within` replaces the instruction's own range of offsets.
  Address match(Path path, Opcode opcode, ir::AddressSpace space, ir::Value pointer, int64_t offset, bool noWrap,
                std::optional<target::OffsetRange> within = {});
  /// The address of a buffer access. `index` is absent for a raw one.
  Address matchBuffer(Opcode opcode, const Source& resource, const Source& index, ir::Value offset, int64_t extra,
                      const Source& scalarOffset, std::optional<target::OffsetRange> within = {});
  /// An LDS address whose offset is in `range`.
  Address matchLocal(ir::Value pointer, int64_t offset, target::OffsetRange range);

private:
  /// `base + index + offset`; the index is an unsigned dword, and may be absent.
  struct Sum {
    Source base;
    Source index;
    int64_t offset = 0;
  };

  /// Finds a scalar base, and an index that is a multiple of `alignment`.
  Sum decompose(ir::Value pointer, int64_t offset, ir::AddressSpace space, unsigned alignment);
  Address matchScalar(Sum sum, target::OffsetRange range);
  Address matchGlobal(Sum sum, target::OffsetRange range);
  Address matchAddr64(ir::Value pointer, int64_t offset, ir::AddressSpace space, target::OffsetRange range);
  Address matchPrivate(Path path, ir::Value pointer, int64_t offset, bool noWrap, target::OffsetRange range);
  Source widen(const Source& pointer, ir::AddressSpace space);
  mir::Operand bufferOffset(const Source& offset);
  /// Moves into `base` the part of `offset` that is beyond `range`, and gives the rest.
  int32_t absorb(Source& base, int64_t offset, target::OffsetRange range);

  struct SharedSum {
    ir::Block block;
    mir::Operand operand;
  };

  Context& context;
  llvm::DenseMap<std::pair<uint64_t, int64_t>, SharedSum> sums;
};

} // namespace swell::select
