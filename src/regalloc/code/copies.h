#pragma once

#include "regalloc/code/code_writer.h"

namespace swell::regalloc {

/// Copies one dword, from a constant or a register of any bank.
void writeMove(CodeWriter& writer, target::OperandCode to, target::Operand from);

/// Turns copies, joins, splits and parallel copies into moves and swaps.
class CopyExpander {
public:
  explicit CopyExpander(CodeWriter& writer) : writer(writer) { writers.fill(noMove); }

  void expand(const mir::Instruction& instruction);

private:
  static constexpr uint16_t noMove = UINT16_MAX;

  struct Move {
    target::OperandCode to;
    target::Operand from;
    bool done = false;
  };

  void gather(const mir::Instruction& instruction);
  bool isReady(uint16_t index) const { return index != noMove && !moves[index].done && readers[moves[index].to] == 0; }
  void finish(Move& move);
  bool writePair(const Move& low, const Move& high);
  void writeSwap(target::OperandCode first, target::OperandCode second);
  void finishCycle(Move& start, llvm::function_ref<void(const Move&)> write);
  void breakCycle(Move& start);

  CodeWriter& writer;
  std::vector<Move> moves;
  std::vector<uint16_t> ready;
  std::array<uint16_t, target::code::end> readers{}; ///< how many moves still read each register
  std::array<uint16_t, target::code::end> writers;   ///< the move into each register
};

} // namespace swell::regalloc
