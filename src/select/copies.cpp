// The part of the context that moves values between banks, and takes tuples apart and puts them together.

#include "select/context.h"
#include "target/encoding/opcodes.h"
#include "target/isa/constants.h"

namespace swell::select {
namespace {

using mir::Bank;
using mir::Operand;
using mir::Pseudo;

/// A vector copy that has gone unused for this many instructions is made again, to keep its life short.
constexpr uint32_t vectorCopyReach = 96;

/// Outside loops, a scalar constant serves this many blocks. Without a bound, long functions fill the file with them.
constexpr uint32_t scalarConstantReach = 64;

/// The operand that gives a pseudo-instruction a constant, if one does.
std::optional<Operand> encodeForCopy(const target::Subtarget& subtarget, const Source& source) {
  if (source.dwords() == 1)
    return Operand::constant(*target::constantOperand(subtarget, target::OperandType::I32, source.bits));
  if (int64_t(source.bits) == int32_t(source.bits))
    return Operand::integer(int32_t(source.bits), source.dwords());
  return std::nullopt;
}

} // namespace

Operand Context::copyable(const Source& source) {
  if (!source.isConstant())
    return source.operand;
  const std::optional<Operand> encoded = encodeForCopy(subtarget, source);
  return encoded ? *encoded : inScalar(source);
}

Operand Context::readFirstLane(uint32_t block, const Source& source) {
  llvm::SmallVector<Operand, 4> dwords;
  for (unsigned i = 0; i < source.dwords(); ++i) {
    const Source piece = part(source, i);
    if (isScalar(piece)) {
      dwords.push_back(copyable(piece));
      continue;
    }
    const bool inVgpr = machine.bankOf(piece.operand) == Bank::Vector;
    const Operand lanes = inVgpr ? piece.operand : copyIn(block, Bank::Vector, piece);
    dwords.push_back(machine.newValue(Bank::Scalar));
    insert(machine.create(Opcode::v_readfirstlane_b32, {dwords.back()}, {lanes}), block);
  }
  if (dwords.size() == 1 && dwords[0].isValue())
    return dwords[0];
  const Operand result = machine.newValue(Bank::Scalar, source.dwords());
  insert(machine.create(dwords.size() == 1 ? Pseudo::Copy : Pseudo::Join, {result}, dwords), block);
  return result;
}

Operand Context::copyIn(uint32_t block, Bank bank, const Source& source) {
  if (bank == Bank::Scalar && !isScalar(source))
    return readFirstLane(block, source);

  llvm::SmallVector<Operand, 4> parts;
  const mir::Instruction* maker = definition(source.operand);
  if (source.isConstant() && !encodeForCopy(subtarget, source))
    parts = {copyable(part(source, 0)), copyable(part(source, 1))};
  else if (maker && maker->is(Pseudo::Join) && maker->result().sameAs(source.operand))
    parts.assign(maker->sources().begin(), maker->sources().end());
  else
    parts = {copyable(source)};
  const Operand result = machine.newValue(bank, source.dwords());
  insert(machine.create(parts.size() == 1 ? Pseudo::Copy : Pseudo::Join, {result}, parts), block);
  return result;
}

Operand Context::copyAtEnd(ir::Block block, Bank bank, const Source& source) {
  return copyIn(block.index, bank, source);
}

Operand Context::forOverwriting(Bank bank, const Source& source) {
  if (source.operand.isValue() && machine.bankOf(source.operand) == bank)
    return source.operand;
  return copyIn(currentBlock.index, bank, source);
}

Operand Context::inBank(Bank bank, const Source& source) {
  const Operand& operand = source.operand;
  if ((operand.isValue() || operand.isRegister()) && machine.bankOf(operand) == bank)
    return operand;
  const uint32_t block = currentBlock.index;
  if (!operand.isValue() && !operand.isConstant())
    return copyIn(block, bank, source);

  const uint64_t identity = operand.isValue() ? uint64_t(operand.payload) << 8 | operand.offset : source.bits;
  SharedCopy& copy = copies[{identity, operand.dwords << 3 | unsigned(bank) << 1 | unsigned(operand.isValue())}];
  const auto position = uint32_t(machine.blocks[mir::BlockId(block)].instructions.size());
  const bool stale = bank != Bank::Scalar && copy.firstBlock == block && position - copy.position > vectorCopyReach;
  if (!copy.operand.isPresent() || block > copy.lastBlock || stale ||
      !dominators.dominates(ir::Block(copy.firstBlock), currentBlock)) {
    copy.firstBlock = copy.lastBlock = block;
    // Scalar registers are plenty, and a constant is made again rather than spilled.
    if (bank == Bank::Scalar && source.isConstant())
      copy.lastBlock = latches.empty() ? block + scalarConstantReach : latches.back();
    copy.operand = copyIn(block, bank, source);
  }
  copy.position = position;
  return copy.operand;
}

Operand Context::inM0(const Source& value) {
  const Operand scalar = inScalar(value);
  const bool whole = scalar.isValue() && machine.values[scalar.value()].dwords == 1;
  return (whole ? scalar : copyIn(currentBlock.index, Bank::Scalar, scalar)).fixedTo(target::code::m0);
}

Source Context::part(const Source& source, unsigned first, unsigned count) const {
  Operand operand = source.operand;
  uint64_t bits = source.bits;
  for (;;) {
    if (operand.isConstant())
      return Source::constant(bits >> (32 * first), count);
    if (operand.isUndefined())
      return Operand::undefined(count);
    operand = operand.part(first, count);
    const mir::Instruction* maker = definition(operand);
    if (!maker || !maker->is(Pseudo::Join))
      return operand;

    first = operand.offset;
    const Operand* piece = maker->sources().data();
    for (; first >= piece->dwords; ++piece)
      first -= piece->dwords;
    if (first + count > piece->dwords)
      return operand;
    operand = *piece;
    bits = Source(operand).bits;
  }
}

Source Context::join(llvm::ArrayRef<Source> parts) {
  if (parts.size() == 1)
    return parts[0];
  unsigned dwords = 0;
  bool undefined = true;
  bool constant = true;
  bool adjacent = parts[0].operand.isValue();
  Bank bank = Bank::Scalar;
  for (const Source& piece : parts) {
    undefined &= piece.isUndefined();
    constant &= piece.isConstant();
    adjacent &= piece.operand.sameAs(parts[0].operand.part(dwords, piece.dwords()));
    if (bank != Bank::Vector && !isScalar(piece))
      bank = machine.bankOf(piece.operand);
    dwords += piece.dwords();
  }
  if (undefined)
    return Operand::undefined(dwords);
  if (constant && dwords == 2)
    return Source::constant(parts[0].bits | parts[1].bits << 32, 2);
  if (adjacent && parts[0].operand.offset % machine.alignmentOf(bank, dwords) == 0)
    return parts[0].operand.part(0, dwords);

  llvm::SmallVector<Operand, 8> sources;
  for (const Source& piece : parts) {
    if (piece.isConstant() && piece.dwords() == 2)
      sources.append({copyable(part(piece, 0)), copyable(part(piece, 1))});
    else
      sources.push_back(copyable(piece));
  }
  const Operand result = machine.newValue(bank, dwords);
  insert(machine.create(Pseudo::Join, {result}, sources), currentBlock.index);
  return result;
}

} // namespace swell::select
