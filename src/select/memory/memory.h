#pragma once

#include "select/memory/addressing.h"
#include "select/memory/memory_model.h"

#include <map>

namespace swell::select {

/// Selects all that touches memory.
class Memory {
public:
  explicit Memory(Context& context) : context(context), addressing(context), model(context) {}

  void selectLoad(ir::Value load);
  void selectStore(ir::Value store);
  /// An `AtomicRmw` or an `AtomicCmpXchg`.
  void selectAtomic(ir::Value atomic);
  void selectFence(ir::Value fence) { model.emitFence(context.function[fence].memory); }
  void selectImage(ir::Value access);
  /// Selects `value`, if it is an intrinsic for buffers.
  bool selectBufferIntrinsic(ir::Value value);
  /// Selects `value`, if it is another intrinsic that accesses memory.
  bool selectIntrinsic(ir::Value value);

private:
  struct BufferCall;

  Address addressOf(ir::Value access, Path path, Opcode opcode, int64_t skipped = 0);
  Source emitScalarLoad(ir::Value load);
  Source emitVectorLoad(ir::Value load, Path path, unsigned skipped, unsigned bytes);
  void emitStore(ir::Value store, Path path, unsigned skipped, unsigned bytes);
  /// How many of the `bytes` that remain after `skipped` one instruction can move.
  unsigned pieceBytes(const ir::MemoryAccess& access, Path path, unsigned skipped) const;
  /// The address of an LDS access that is too poorly aligned for its size, as two elements; or nothing.
  std::optional<Address> twoElementAddress(ir::Value access, unsigned skipped, unsigned bytes);
  mir::Instruction& emitAtomic(ir::Value atomic, Opcode opcode, const Address& address, llvm::ArrayRef<Source> data);
  mir::Operand storable(const Source& data);
  /// Gives an instruction that does all or part of `value` its footprint and its cache controls.
  void describe(mir::Instruction& instruction, ir::Value value, AccessKind kind);
  /// The footprint of an intrinsic that reaches `bytes` bytes of LDS, from `offset` bytes past one of its operands.
  ir::Footprint localFootprint(ir::Value call, unsigned operand, int64_t offset, unsigned bytes, bool writes);
  ir::ByteRange boundsOf(ir::Value address, int64_t offset, unsigned bytes);
  target::OffsetRange offsetsToLds(ir::Value load, Opcode opcode, int64_t offset);
  void emitLoadToLds(ir::Value load, Opcode opcode, const Address& address, int64_t offset, uint64_t auxiliary);

  Address bufferAddress(const BufferCall& call, Opcode opcode, unsigned skipped = 0,
                        std::optional<target::OffsetRange> within = {});
  void finishBufferAccess(const BufferCall& call, const Address& address, mir::Instruction& instruction);
  void selectLoadWithStatus(const BufferCall& call, Opcode opcode);
  void selectBufferLoad(const BufferCall& call);
  void selectBufferStore(const BufferCall& call);
  void selectFormattedAccess(const BufferCall& call);
  void selectScalarBufferLoad(ir::Value load);
  void selectLoadToLds(ir::Value load);
  /// The cache controls that an intrinsic's last operand asks for.
  uint8_t auxiliaryPolicy(uint64_t auxiliary, AccessKind kind) const;
  void emitAfterIntrinsic(uint64_t auxiliary, mir::Instruction& instruction, AccessKind kind);

  Context& context;
  Addressing addressing;
  MemoryModel model;
  uint64_t ldsReached = 0;
  /// Numbers the registers that buffer accesses count from, above the numbers of values.
  std::map<std::array<uint64_t, 3>, uint32_t> bufferBases;
};

} // namespace swell::select
