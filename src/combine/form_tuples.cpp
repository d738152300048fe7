// Decides which values travel as one tuple, so that the scheduler sees the pressure that the allocator will meet. Phis
// that are joined become one phi, and a join of parts that lie side by side already goes away.

#include "combine/combine.h"
#include "mir/edges.h"
#include "support/buckets.h"

#include <algorithm>

namespace swell::combine {
namespace {

using namespace mir;

/// A tuple is made no more than this many instructions early, since all of it then needs registers.
constexpr uint32_t maxAdvance = 24;

/// A value that is joined into a pair and read elsewhere too would need registers in both places. So the join moves up
/// to its last part, and from there on the pair stands for its parts.
class TupleSharer {
public:
  explicit TupleSharer(Function& function)
      : function(function), facts(function), positions(function.values.size()), homes(function.values.size()) {}

  void run() {
    for (BlockId block : function.blockIds()) {
      if (findJoins(block))
        advanceJoins(function.blocks[block]);
      for (Instruction* instruction : function.blocks[block].instructions)
        if (sharing && !instruction->is(Pseudo::Phi))
          redirect(*instruction);
    }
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
  bool isShared(const Operand& source, const Operand& result, BlockId block) const {
    if (!source.isValue())
      return false;
    const ValueFacts::Entry& entry = facts.entries[source.value()];
    return entry.uses > 1 && entry.block == block && entry.definition->isReal() && !homes[source.value()].join &&
           source.dwords == 1 && function.values[source.value()].dwords == 1 &&
           function.bankOf(source) == function.bankOf(result);
  }

  bool findJoins(BlockId block) {
    moves.clear();
    const std::vector<Instruction*>& instructions = function.blocks[block].instructions;
    for (uint32_t position = 0; position < instructions.size(); ++position) {
      const Instruction& instruction = *instructions[position];
      for (const Operand& result : instruction.results())
        if (result.isValue())
          positions[result.value()] = position;
      if (!instruction.is(Pseudo::Join) || instruction.result().dwords != 2)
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
      if (shares && position - ready <= maxAdvance)
        moves.push_back({ready, position});
      sharing |= shares;
    }
    return !moves.empty();
  }

  void advanceJoins(Block& block) {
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
    if (!instruction.is(Pseudo::Join))
      return;
    for (unsigned i = 0; i < instruction.sourceCount; ++i)
      if (const Operand& source = instruction.source(i); source.isValue() && homes[source.value()].join == &instruction)
        homes[source.value()].part = instruction.result().part(i);
  }

  Function& function;
  const ValueFacts facts;
  IndexMap<Value, uint32_t> positions; ///< in the defining block
  IndexMap<Value, Home> homes;
  std::vector<Move> moves;
  bool sharing = false;
};

class TupleMerger {
public:
  TupleMerger(Function& function, const LoopForest& loops)
      : function(function), loops(loops), facts(function.values.size()) {}

  void run() {
    for (BlockId id : function.blockIds())
      for (Instruction* instruction : function.blocks[id].instructions)
        note(instruction, id);
    // Merging phis makes joins in their predecessors, which may in turn merge other phis.
    for (size_t next = 0; next < joins.size(); ++next) {
      simplify(*joins[next]);
      mergePhisJoinedBy(*joins[next]);
    }
    for (Instruction* join : joins)
      simplify(*join);
    if (changed)
      rewrite();
  }

private:
  struct Facts {
    Instruction* phi = nullptr;
    BlockId block;
    Operand replacement;
  };

  void note(Instruction* instruction, BlockId block) {
    if (instruction->is(Pseudo::Join))
      joins.push_back(instruction);
    if (instruction->is(Pseudo::Phi) && !instruction->mergesLanes)
      facts[instruction->result().value()] = {instruction, block, {}};
  }

  Operand newValue(Bank bank, unsigned dwords) {
    facts.add({});
    return function.newValue(bank, dwords);
  }

  Operand resolve(Operand operand) const {
    while (operand.isValue() && facts[operand.value()].replacement.isPresent()) {
      const Operand& replacement = facts[operand.value()].replacement;
      operand.payload = replacement.payload;
      operand.offset += replacement.offset;
    }
    return operand;
  }

  /// Whether `operand` is all of a phi's result, and that phi is not yet part of another.
  bool isFreePhi(const Operand& operand) const {
    if (!operand.isValue() || operand.dwords != function.values[operand.value()].dwords)
      return false;
    const Facts& known = facts[operand.value()];
    return known.phi && !known.replacement.isPresent();
  }

  bool isAligned(const Operand& part, unsigned offset) const {
    return offset % function.alignmentOf(function.bankOf(part), part.dwords) == 0;
  }

  void mergePhisJoinedBy(const Instruction& join) {
    llvm::SmallVector<Instruction*, 16> phis;
    Bank bank = function.bankOf(join.result());
    unsigned offset = 0;
    for (const Operand& source : join.sources()) {
      if (!isFreePhi(source) || function.bankOf(source) != bank || !isAligned(source, offset))
        return;
      const Facts& known = facts[source.value()];
      if (known.block != facts[join.source(0).value()].block || std::ranges::count(phis, known.phi))
        return;
      phis.push_back(known.phi);
      offset += source.dwords;
    }
    if (phis.size() > 1 && !joinsInsideLoop(phis, facts[join.source(0).value()].block))
      merge(phis, facts[join.source(0).value()].block);
  }

  /// Whether merging would put copies into a loop for the sake of its exit.
  bool joinsInsideLoop(llvm::ArrayRef<Instruction*> phis, BlockId id) const {
    for (auto [index, predecessor] : llvm::enumerate(function.blocks[id].predecessors)) {
      if (!loops.outermostLoopLeft(predecessor, id))
        continue;
      Operand first = resolve(phis.front()->source(index));
      unsigned offset = 0;
      for (const Instruction* phi : phis) {
        Operand part = resolve(phi->source(index));
        if (part.isValue() && !isFreePhi(part) && !(first.isValue() && part.sameAs(first.part(offset, part.dwords))))
          return true;
        offset += part.dwords;
      }
    }
    return false;
  }

  void merge(llvm::ArrayRef<Instruction*> phis, BlockId id) {
    Bank bank = function.bankOf(phis.front()->result());
    unsigned dwords = 0;
    for (const Instruction* phi : phis)
      dwords += phi->result().dwords;

    llvm::SmallVector<Operand, 4> incoming;
    llvm::SmallVector<Operand, 16> parts;
    for (BlockId predecessor : function.blocks[id].predecessors) {
      parts.clear();
      for (const Instruction* phi : phis)
        parts.push_back(phi->source(incoming.size()));
      // As a phi's own source, a constant is only set on its edge.
      auto isZero = [](const Operand& part) {
        return part.isUndefined() || part.sameAs(Operand::integer(0, part.dwords));
      };
      if (std::ranges::all_of(parts, isZero)) {
        bool undefined = std::ranges::all_of(parts, &Operand::isUndefined);
        incoming.push_back(undefined ? Operand::undefined(dwords) : Operand::integer(0, dwords));
        continue;
      }
      incoming.push_back(newValue(bank, dwords));
      joins.push_back(function.create(Pseudo::Join, incoming.back(), parts));
      insertAtEnd(function.blocks[predecessor], joins.back());
    }

    Operand tuple = newValue(bank, dwords);
    Instruction* merged = function.create(Pseudo::Phi, tuple, incoming);
    newPhis.push_back({id.index, merged});
    note(merged, id);
    unsigned offset = 0;
    for (const Instruction* phi : phis) {
      facts[phi->result().value()].replacement = tuple.part(offset, phi->result().dwords);
      offset += phi->result().dwords;
    }
    changed = true;
  }

  /// Makes one source of each run that lies side by side already, and forwards a join that is one such run.
  void simplify(Instruction& join) {
    std::span<Operand> sources = join.sources();
    unsigned kept = 0;
    for (Operand source : sources) {
      source = resolve(source);
      Operand& run = sources[kept ? kept - 1 : 0];
      unsigned end = run.offset + run.dwords;
      bool continues =
          kept && run.isValue() &&
          (source.isUndefined() ? end + source.dwords <= function.values[run.value()].dwords
                                : source.isValue() && source.value() == run.value() && source.offset == end);
      if (continues)
        run.dwords += source.dwords;
      else
        sources[kept++] = source;
    }
    join.sourceCount = kept;
    const Operand& result = join.result();
    if (kept == 1 && sources[0].isValue() && function.bankOf(sources[0]) == function.bankOf(result) &&
        isAligned(result, sources[0].offset)) {
      facts[result.value()].replacement = sources[0];
      changed = true;
    }
  }

  void rewrite() {
    Buckets<Instruction*> phis(function.blocks.size(), newPhis);
    for (BlockId id : function.blockIds()) {
      std::vector<Instruction*>& instructions = function.blocks[id].instructions;
      instructions.insert(instructions.begin(), phis[id.index].begin(), phis[id.index].end());
      std::erase_if(instructions, [&](const Instruction* instruction) {
        return (instruction->is(Pseudo::Phi) || instruction->is(Pseudo::Join)) &&
               facts[instruction->result().value()].replacement.isPresent();
      });
      for (Instruction* instruction : instructions)
        for (Operand& source : instruction->sources())
          source = resolve(source);
    }
  }

  Function& function;
  const LoopForest& loops;
  IndexMap<Value, Facts> facts;
  std::vector<Instruction*> joins;
  std::vector<Buckets<Instruction*>::Entry> newPhis;
  bool changed = false;
};

} // namespace

void formTuples(Function& function, Analyses& analyses) {
  TupleSharer(function).run();
  TupleMerger(function, analyses.loops()).run();
  unifyJoins(function, analyses.loops());
}

} // namespace swell::combine
