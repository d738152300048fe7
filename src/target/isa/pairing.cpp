// Which two instructions may issue as one VOPD pair: RDNA3 manual, 7.6, and RDNA4 manual, 7.8.

#include "target/encoding/encoding.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace swell::target {
namespace {

bool canBeHalf(const Subtarget& subtarget, const Instruction& half, Encoding which) {
  bool isShort =
      half.encoding == Encoding::Native || half.encoding == Encoding::DualX || half.encoding == Encoding::DualY;
  return isShort && hasEncoding(subtarget, half.opcode, which);
}

/// Each source slot has one port to each of four banks, and the third slot one to each parity.
bool sharePort(const Subtarget& subtarget, const Instruction& x, const Instruction& y) {
  // gfx12 reads the second of two moves through the third slot's port.
  if (subtarget.generation == Generation::Gfx12 && x.opcode == Opcode::v_mov_b32 && y.opcode == Opcode::v_mov_b32)
    return false;
  // The manual asks for different banks, but gfx11 tracks results in flight by parity (llvm-project, PR 220348).
  unsigned banks = subtarget.generation == Generation::Gfx11 ? 2 : 4;
  auto share = [&](unsigned slot, unsigned ports) {
    OperandCode first = x.sources[slot].code;
    OperandCode second = y.sources[slot].code;
    return isVgpr(first) && isVgpr(second) && first % ports == second % ports;
  };
  return share(0, banks) || share(1, banks) || share(2, 2);
}

/// Together the halves may read two SGPRs, or one and a literal.
bool scalarsFit(const Instruction& x, const Instruction& y) {
  llvm::SmallVector<Operand, 4> scalars;
  for (const Operand& source : llvm::concat<const Operand>(x.sources, y.sources)) {
    bool isFree = !source.isPresent() || source.code >= code::firstVgpr || isInlineConstant(source.code) ||
                  source.code == code::null;
    if (!isFree && !llvm::is_contained(scalars, source))
      scalars.push_back(source);
  }
  return scalars.size() <= 2 && std::ranges::count(scalars, code::literal, &Operand::code) <= 1;
}

} // namespace

bool canPair(const Subtarget& subtarget, const Instruction& x, const Instruction& y) {
  if (!canBeHalf(subtarget, x, Encoding::DualX) || !canBeHalf(subtarget, y, Encoding::DualY))
    return false;
  if (x.results[0].code % 2 == y.results[0].code % 2)
    return false;
  // From gfx12 on, the X half may write before the Y half has read.
  if (subtarget.generation == Generation::Gfx12 && llvm::is_contained(y.sources, x.results[0]))
    return false;
  return !sharePort(subtarget, x, y) && scalarsFit(x, y);
}

} // namespace swell::target
