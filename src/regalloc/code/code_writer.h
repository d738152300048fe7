#pragma once

#include "regalloc/regalloc.h"
#include "target/encoding/opcodes.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

namespace swell::regalloc {

/// Appends physical instructions to a block, and knows the registers and frame space that no value has.
///
/// Nothing that it writes changes SCC or EXEC, so it can stand anywhere.
class CodeWriter {
public:
  CodeWriter(const mir::Function& function, const Allocation& allocation);

  /// What a spare scalar pair is for. Each is free again after the expansion that uses it.
  enum class Spare : uint8_t { General, Address, Carrier };

  const mir::Function& function;
  const target::Subtarget& subtarget;

  uint32_t location = 0;

  void writeTo(std::vector<mir::CodeInstruction>& instructions);
  /// Says that the code just written may have overwritten the spare registers.
  void forgetSpares() { baseInSpare.reset(); }

  mir::CodeInstruction& emit(const target::Instruction& instruction);
  mir::CodeInstruction& emit(target::Opcode opcode, std::initializer_list<target::Operand> results,
                             std::initializer_list<target::Operand> sources);

  /// Inline assembly may have taken them all.
  bool hasSpare(Spare purpose) const { return size_t(purpose) < sparePairs.size(); }
  target::OperandCode spare(Spare purpose) const;
  /// Makes up for missing spares in a prologue or an epilogue, where only what is passed is live.
  void findSparesForFrame();
  /// Runs `body` with a VGPR that it may overwrite in the active lanes.
  void withSpareVgpr(llvm::function_ref<void(target::Operand)> body);
  /// Runs `body` with every lane active.
  void withAllLanes(llvm::function_ref<void()> body);
  /// Likewise, and with a VGPR that it may overwrite.
  void withWholeVgpr(llvm::function_ref<void(target::Operand)> body);

  /// Adds space to the frame, and returns its offset.
  uint32_t reserveFrame(uint32_t bytes) { return std::exchange(frameBytes, frameBytes + bytes); }
  uint32_t frameSize() const { return frameBytes; }
  void storeToFrame(uint32_t offset, target::Operand vectors);
  void loadFromFrame(target::Operand vectors, uint32_t offset);

  /// A VGPR that nothing else uses and that calls leave alone, or `code::none`. All its lanes are the caller's.
  target::OperandCode takeWholeWaveVgpr();
  const RegisterMask& wholeWaveVgprs() const { return wholeWave; }
  /// The accumulation registers that no value has and that cost no more than the limit allows.
  RegisterMask idleAgprs() const;

private:
  void findSpares(const RegisterMask& taken);
  target::OperandCode takeVgpr(const RegisterMask& eligible);
  void accessFrame(bool isStore, target::Operand vectors, uint32_t offset);
  target::Operand frameAddress(int32_t& offset, target::Opcode opcode);

  const Allocation& allocation;
  std::vector<mir::CodeInstruction>* output = nullptr;
  std::optional<uint32_t> baseInSpare; ///< the place in the frame that `Spare::Address` points to
  RegisterMask unusedVgprs;
  RegisterMask usedAgprs;
  RegisterMask wholeWave;
  llvm::SmallVector<target::OperandCode, 3> sparePairs;
  llvm::SmallVector<target::OperandCode, 2> spareVgprs;
  llvm::SmallVector<target::OperandCode, 2> borrowed;
  uint32_t frameBytes;
  llvm::SmallVector<uint32_t, 2> rescueSlots;
  std::optional<uint32_t> wholeRescueSlot;
};

} // namespace swell::regalloc
