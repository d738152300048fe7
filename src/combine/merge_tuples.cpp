#include "combine/combine.h"
#include "mir/edges.h"
#include "support/buckets.h"

#include <algorithm>

namespace swell::combine {
namespace {

using namespace mir;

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
    for (BlockId id : function.blockIds())
      mergePhisOfOneTuple(id);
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

  /// Merges the phis that take, on the last edge into `block`, each part of one tuple: a load that a loop carries.
  void mergePhisOfOneTuple(BlockId block) {
    std::vector<Instruction*> phis;
    auto lastSource = [&](const Instruction* phi) { return resolve(phi->sources().back()); };
    for (Instruction* phi : function.blocks[block].phis()) {
      Operand source = lastSource(phi);
      if (isFreePhi(phi->result()) && source.isValue() && source.dwords < function.values[source.value()].dwords)
        phis.push_back(phi);
    }
    std::ranges::stable_sort(phis, {}, [&](const Instruction* phi) {
      Operand source = lastSource(phi);
      return std::pair<uint32_t, uint32_t>(source.payload, uint32_t(source.offset));
    });
    for (size_t first = 0, end = 0; first < phis.size(); first = end) {
      Value tuple = lastSource(phis[first]).value();
      unsigned covered = 0;
      bool adjacent = true;
      for (; end < phis.size() && lastSource(phis[end]).value() == tuple; ++end) {
        Operand source = lastSource(phis[end]);
        adjacent &= source.offset == covered && isAligned(source, covered);
        covered += source.dwords;
      }
      if (adjacent && covered == function.values[tuple].dwords)
        merge(llvm::ArrayRef(phis).slice(first, end - first), block);
    }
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

void mergeTuples(Function& function, Analyses& analyses) {
  TupleMerger(function, analyses.loops()).run();
}

} // namespace swell::combine
