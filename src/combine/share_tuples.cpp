// A value that is joined into a tuple and read elsewhere too would need registers in both places. So the join moves
// up to its last part, and from there on the tuple stands for its parts.

#include "combine/combine.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::combine {
namespace {

using mir::Instruction;
using mir::Operand;

/// A tuple is made no more than this many instructions early, since all of it then needs registers.
constexpr uint32_t maxAdvance = 24;

class TupleSharer {
public:
  TupleSharer(mir::Function& function, const ValueFacts& facts)
      : function(function), facts(facts), positions(function.values.size()), homes(function.values.size()) {}

  bool run() {
    for (mir::BlockId block : function.blockIds()) {
      if (findJoins(block))
        advanceJoins(function.blocks[block]);
      for (Instruction* instruction : function.blocks[block].instructions)
        if (sharing && !instruction->is(mir::Pseudo::Phi))
          redirect(*instruction);
    }
    return sharing;
  }

private:
  struct Home {
    const Instruction* join = nullptr;
    Operand part; ///< present once the join has been passed
  };
  struct Move {
    uint32_t after;
    uint32_t from;
  };

  /// Whether `source` can be made in place in the tuple `result`, and has other readers.
  bool isShared(const Operand& source, const Operand& result, mir::BlockId block) const {
    if (!source.isValue())
      return false;
    const ValueFacts::Entry& entry = facts.entries[source.value()];
    return entry.uses > 1 && entry.block == block && entry.definition->isReal() && !homes[source.value()].join &&
           source.dwords == 1 && function.values[source.value()].dwords == 1 &&
           function.bankOf(source) == function.bankOf(result);
  }

  bool findJoins(mir::BlockId block) {
    moves.clear();
    const std::vector<Instruction*>& instructions = function.blocks[block].instructions;
    for (uint32_t position = 0; position < instructions.size(); ++position) {
      const Instruction& instruction = *instructions[position];
      for (const Operand& result : instruction.results())
        if (result.isValue())
          positions[result.value()] = position;
      if (!instruction.is(mir::Pseudo::Join) || instruction.result().dwords != 2)
        continue;
      uint32_t ready = 0;
      bool shares = false;
      for (const Operand& source : instruction.sources()) {
        if (source.isValue() && facts.entries[source.value()].block == block)
          ready = std::max(ready, positions[source.value()]);
        if (isShared(source, instruction.result(), block)) {
          homes[source.value()].join = &instruction;
          shares = true;
        }
      }
      if (shares && position - ready <= maxAdvance) {
        moves.push_back({ready, position});
      }
      sharing |= shares;
    }
    return !moves.empty();
  }

  void advanceJoins(mir::Block& block) {
    llvm::stable_sort(moves, [](const Move& a, const Move& b) { return a.after < b.after; });
    llvm::SmallVector<Instruction*, 16> joins;
    for (const Move& move : moves)
      joins.push_back(std::exchange(block.instructions[move.from], nullptr));
    std::vector<Instruction*> rebuilt;
    rebuilt.reserve(block.instructions.size());
    size_t next = 0;
    for (uint32_t position = 0; position < block.instructions.size(); ++position) {
      if (block.instructions[position])
        rebuilt.push_back(block.instructions[position]);
      for (; next < moves.size() && moves[next].after == position; ++next)
        rebuilt.push_back(joins[next]);
    }
    block.instructions = std::move(rebuilt);
  }

  void redirect(Instruction& instruction) {
    for (Operand& source : instruction.sources()) {
      if (source.isValue() && homes[source.value()].part.isPresent() && !source.isFixed()) {
        source.offset = homes[source.value()].part.offset;
        source.payload = homes[source.value()].part.payload;
      }
    }
    if (!instruction.is(mir::Pseudo::Join))
      return;
    for (unsigned i = 0; i < instruction.sourceCount; ++i)
      if (const Operand& source = instruction.source(i); source.isValue() && homes[source.value()].join == &instruction)
        homes[source.value()].part = instruction.result().part(i);
  }

  mir::Function& function;
  const ValueFacts& facts;
  IndexMap<mir::Value, uint32_t> positions; ///< in the defining block
  IndexMap<mir::Value, Home> homes;
  std::vector<Move> moves;
  bool sharing = false;
};

} // namespace

bool shareTuples(mir::Function& function, const ValueFacts& facts) {
  return TupleSharer(function, facts).run();
}

} // namespace swell::combine
