// Makes a sequence of moves of a parallel copy, as in Boissinot et al. (CGO 2009): first those whose destination nobody
// still reads, two dwords at once where an instruction can, and then the cycles.

#include "regalloc/code/copies.h"

#include "mir/effects.h"
#include "target/isa/constants.h"

namespace swell::regalloc {

using target::Feature;
using target::Opcode;
using target::Operand;
using target::OperandCode;

void writeMove(CodeWriter& writer, OperandCode to, Operand from) {
  Operand result = Operand::registers(to);
  if (!target::isAgpr(to)) {
    Opcode opcode = !target::isVgpr(to)         ? Opcode::s_mov_b32
                    : target::isAgpr(from.code) ? Opcode::v_accvgpr_read_b32
                                                : Opcode::v_mov_b32;
    writer.emit(opcode, {result}, {from});
  } else if (target::isVgpr(from.code) || target::isInlineConstant(from.code)) {
    writer.emit(Opcode::v_accvgpr_write_b32, {result}, {from});
  } else if (!writer.subtarget.has(Feature::UnifiedRegisterFile)) {
    writer.withSpareVgpr([&](Operand spare) {
      writeMove(writer, spare.code, from);
      writeMove(writer, to, spare);
    });
  } else if (target::isAgpr(from.code)) {
    writer.emit(Opcode::v_accvgpr_mov_b32, {result}, {from});
  } else {
    if (from.code == target::code::literal) {
      Operand spare = Operand::registers(writer.spare(CodeWriter::Spare::General));
      writeMove(writer, spare.code, std::exchange(from, spare));
    }
    writer.emit(Opcode::v_accvgpr_write_b32, {result}, {from});
  }
}

// Results and sources are two ways to cut one row of dwords.
void CopyExpander::gather(const mir::Instruction& instruction) {
  const mir::Operand* result = instruction.results().data();
  unsigned filled = 0;
  for (const mir::Operand& source : instruction.sources()) {
    for (unsigned dword = 0; dword < source.dwords; ++dword) {
      if (filled == result->dwords) {
        ++result;
        filled = 0;
      }
      OperandCode to = result->code + filled++;
      if (source.isUndefined() || (result->last && instruction.is(mir::Pseudo::Split)))
        continue;
      Operand from = source.isConstant() ? mir::dwordOfConstant(writer.subtarget, source, dword).physical()
                                         : Operand::registers(source.code + dword);
      if (from.code == to)
        continue;
      writers[to] = moves.size();
      moves.push_back({to, from});
      ++readers[from.code];
    }
  }
}

void CopyExpander::finish(Move& move) {
  move.done = true;
  --readers[move.from.code];
  if (isReady(writers[move.from.code]))
    ready.push_back(writers[move.from.code]);
}

bool CopyExpander::writePair(const Move& low, const Move& high) {
  const target::Subtarget& subtarget = writer.subtarget;
  bool scalar = target::isScalarRegister(low.to);
  if (target::isAgpr(low.to) || low.to == target::code::m0 ||
      (!scalar && !target::hasOpcode(subtarget, Opcode::v_mov_b64)))
    return false;
  Operand from = Operand::registers(low.from.code, 2);
  if (target::isConstant(low.from) && target::isConstant(high.from)) {
    uint64_t bits = target::constantValue(target::OperandType::I32, high.from) << 32 |
                    uint32_t(target::constantValue(target::OperandType::I32, low.from));
    std::optional<Operand> constant = target::inlineConstant(subtarget, target::OperandType::I64, bits);
    if (!constant && bits <= INT32_MAX)
      constant = Operand::integer(bits, 2);
    if (!constant)
      return false;
    from = *constant;
  } else if (target::isConstant(low.from) || target::isAgpr(low.from.code) || low.from.code % 2 != 0 ||
             high.from.code != low.from.code + 1) {
    return false;
  }
  writer.emit(scalar ? Opcode::s_mov_b64 : Opcode::v_mov_b64, {Operand::registers(low.to, 2)}, {from});
  return true;
}

void CopyExpander::writeSwap(OperandCode first, OperandCode second) {
  Operand a = Operand::registers(first);
  Operand b = Operand::registers(second);
  if (target::hasOpcode(writer.subtarget, Opcode::v_swap_b32)) {
    writer.emit(Opcode::v_swap_b32, {a, b}, {a, b});
  } else {
    writer.emit(Opcode::v_xor_b32, {a}, {a, b});
    writer.emit(Opcode::v_xor_b32, {b}, {a, b});
    writer.emit(Opcode::v_xor_b32, {a}, {a, b});
  }
}

/// Calls `write` on each move of the cycle, each before the one into its source.
void CopyExpander::finishCycle(Move& start, llvm::function_ref<void(const Move&)> write) {
  for (Move* move = &start; !move->done; move = &moves[writers[move->from.code]]) {
    write(*move);
    move->done = true;
    --readers[move->from.code];
  }
}

void CopyExpander::breakCycle(Move& start) {
  auto rotateThrough = [&](Operand spare) {
    writeMove(writer, spare.code, Operand::registers(start.to));
    finishCycle(start,
                [&](const Move& move) { writeMove(writer, move.to, move.from.code == start.to ? spare : move.from); });
  };
  if (target::isScalarRegister(start.to))
    return rotateThrough(Operand::registers(writer.spare(CodeWriter::Spare::General)));
  if (target::isAgpr(start.to))
    return writer.withSpareVgpr(rotateThrough);
  // Each swap finishes one move, and carries the first register's old contents on to the move that wants them.
  finishCycle(start, [&](const Move& move) {
    if (move.from.code != start.to)
      writeSwap(move.to, move.from.code);
  });
}

void CopyExpander::expand(const mir::Instruction& instruction) {
  gather(instruction);
  for (size_t index = 0; index < moves.size(); ++index)
    if (isReady(index))
      ready.push_back(index);
  // Half of a pair waits for the other, as long as there is something else to do.
  llvm::SmallVector<uint16_t, 8> waiting;
  for (size_t next = 0; next < ready.size() || !waiting.empty();) {
    const bool mayWait = next < ready.size();
    const uint16_t index = mayWait ? ready[next++] : waiting.pop_back_val();
    Move& move = moves[index];
    if (move.done)
      continue;
    const uint16_t partner = writers[move.to ^ 1];
    if (mayWait && target::isScalarRegister(move.to) && partner != noMove && !moves[partner].done &&
        !isReady(partner) && moves[partner].from.code == (move.from.code ^ 1)) {
      waiting.push_back(index);
      continue;
    }
    uint16_t low = writers[move.to & ~1];
    uint16_t high = writers[move.to | 1];
    if (isReady(low) && isReady(high) && writePair(moves[low], moves[high])) {
      finish(moves[low]);
      finish(moves[high]);
    } else {
      writeMove(writer, move.to, move.from);
      finish(move);
    }
  }
  for (Move& move : moves)
    if (!move.done)
      breakCycle(move);
  for (const Move& move : moves)
    writers[move.to] = noMove;
  moves.clear();
  ready.clear();
}

} // namespace swell::regalloc
