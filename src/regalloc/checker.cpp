// A symbolic checker, after regalloc2's: forward dataflow over what each register and slot holds. It assumes that
// allocated operands still carry the names of their values.

#include "regalloc/checker.h"

#include "ir/analysis/dominators.h"
#include "mir/effects.h"
#include "mir/printer.h"
#include "regalloc/assigner.h"
#include "support/error.h"

namespace swell::regalloc {

using namespace mir;

namespace {

/// One dword of one value.
using Symbol = uint64_t;
constexpr Symbol garbage = UINT64_MAX;

Symbol symbolOf(Value value, unsigned dword) {
  return uint64_t(value.index) << 8 | dword;
}

/// What each register, and then each slot, holds.
using State = std::vector<Symbol>;

class Checker {
public:
  Checker(const Function& function, Bank bank, unsigned slotDwords)
      : function(function), bank(bank), dominators(function), entries(function.blocks.size()),
        definitions(function.values.size()) {
    entries[BlockId(0)].assign(RegisterMask::capacity + slotDwords, garbage);
    for (BlockId id : function.blockIds())
      for (const Instruction* instruction : function.blocks[id].instructions)
        if (!isMove(*instruction))
          for (const Operand& result : instruction->results())
            if (Value value = nameOf(*instruction, result))
              definitions[value] = {instruction, id};
  }

  // What a state knows only shrinks from round to round, so a read that fails in any round fails in the last.
  void run() {
    for (bool again = true; std::exchange(again, false);) {
      for (BlockId id : function.blockIds()) {
        State state = entries[id];
        if (state.empty())
          continue;
        for (const Instruction* instruction : function.blocks[id].instructions)
          if (!instruction->is(Pseudo::Phi))
            execute(*instruction, id, state);
        for (BlockId successor : function.blocks[id].successors)
          again |= follow(id, successor, state) && successor <= id;
      }
    }
  }

private:
  struct Definition {
    const Instruction* instruction = nullptr;
    BlockId block;
  };

  /// The transfers of linearisation's cells are ordered. They read and define values like any instruction.
  static bool isMove(const Instruction& instruction) {
    return instruction.is(Pseudo::ParallelCopy) || (instruction.is(Pseudo::Transfer) && !instruction.ordered);
  }
  bool isPlace(const Operand& operand) const {
    return (operand.isRegister() || operand.isSlot()) && function.bankOf(operand) == bank;
  }
  unsigned placeOf(const Operand& operand) const {
    return operand.isSlot() ? RegisterMask::capacity + operand.payload + operand.offset
                            : operand.code - firstCodeOf(bank);
  }
  Value nameOf(const Instruction& instruction, const Operand& operand) const {
    if (!isPlace(operand))
      return {};
    return operand.isSlot() ? Value(instruction.auxiliary) : operand.value();
  }
  bool isConstant(Value value) const { return isConstantDefinition(*definitions[value].instruction); }

  void expect(const State& state, unsigned place, const Operand& name, const Instruction& reader, BlockId block) const {
    // The wave may pass a use without its definition when no lane is active.
    if (!dominators.dominates(definitions[name.value()].block, block))
      return;
    for (unsigned dword = 0; dword < name.dwords; ++dword) {
      bool undefined = isConstant(name.value()) && hasUndefinedParts(name.value());
      if (state[place + dword] != symbolOf(name.value(), name.offset + dword) && !undefined)
        internalError("allocation lost %", name.payload, " before `", toString(function, reader), "` in block ",
                      block.index);
    }
  }

  bool hasUndefinedParts(Value value) const {
    return std::ranges::any_of(definitions[value].instruction->sources(), &Operand::isUndefined);
  }

  void move(const Instruction& instruction, State& state) const {
    llvm::SmallVector<std::pair<unsigned, Symbol>, 32> writes;
    for (unsigned index = 0; index < instruction.resultCount; ++index) {
      const Operand& to = instruction.result(index);
      const Operand& from = instruction.source(index);
      for (unsigned dword = 0; isPlace(to) && dword < to.dwords; ++dword) {
        bool recomputed = to.isRegister() && to.value() && isConstant(to.value());
        Symbol symbol = isPlace(from) ? state[placeOf(from) + dword]
                        : recomputed  ? symbolOf(to.value(), to.offset + dword)
                                      : garbage;
        writes.emplace_back(placeOf(to) + dword, symbol);
      }
    }
    for (auto [place, symbol] : writes)
      state[place] = symbol;
  }

  void checkConstraints(const Instruction& instruction, const Operand& result) const {
    auto broken = [&](const char* what) { internalError(what, " in `", toString(function, instruction), "`"); };
    if (result.value() && placeOf(result) % function.alignmentOf(bank, result.dwords) != 0 && instruction.isReal())
      broken("a misaligned result");
    for (unsigned index = 0; index < instruction.sourceCount; ++index) {
      const Operand& source = instruction.source(index);
      bool overlaps =
          isPlace(source) && source.code < result.code + result.dwords && result.code < source.code + source.dwords;
      if (result.isTied() && index == result.tiedSource) {
        if (source.code != result.code)
          broken("a broken tie");
      } else if (result.earlyClobber && overlaps) {
        broken("an early result on a source");
      }
    }
  }

  void execute(const Instruction& instruction, BlockId block, State& state) const {
    if (isMove(instruction))
      return move(instruction, state);
    for (const Operand& source : instruction.sources())
      if (nameOf(instruction, source))
        expect(state, placeOf(source), source, instruction, block);
    if (instruction.is(Pseudo::Call)) {
      RegisterMask kept = preservedBy(function.subtarget, target::CallingConvention(instruction.auxiliary), bank);
      for (unsigned number = 0; number < RegisterMask::capacity; ++number)
        state[number] = kept.has(number) ? state[number] : garbage;
    }
    for (const Operand& result : instruction.results()) {
      if (!isPlace(result))
        continue;
      checkConstraints(instruction, result);
      define(instruction, result, state);
    }
  }

  void define(const Instruction& instruction, const Operand& result, State& state) const {
    Value value = nameOf(instruction, result);
    for (unsigned dword = 0; dword < result.dwords; ++dword)
      state[placeOf(result) + dword] = value ? symbolOf(value, dword) : garbage;
  }

  /// Carries `state` along an edge, and says whether the target now knows less.
  bool follow(BlockId from, BlockId to, const State& state) {
    State arriving = state;
    const Block& target = function.blocks[to];
    for (const Instruction* phi : target.phis()) {
      const Operand& result = phi->result();
      if (!isPlace(result) || result.last)
        continue;
      const Operand& source = phi->source(target.indexOfPredecessor(from));
      if (source.isValue() && !isConstant(source.value()))
        expect(state, placeOf(result), source, *phi, from);
      define(*phi, result, arriving);
    }
    State& known = entries[to];
    if (known.empty()) {
      known = std::move(arriving);
      return true;
    }
    bool shrank = false;
    for (size_t place = 0; place < known.size(); ++place)
      if (known[place] != arriving[place])
        shrank |= std::exchange(known[place], garbage) != garbage;
    return shrank;
  }

  const Function& function;
  Bank bank;
  ir::DominatorTree dominators;
  IndexMap<BlockId, State> entries;
  IndexMap<Value, Definition> definitions;
};

} // namespace

void checkAllocation(const Function& function, Bank bank, unsigned slotDwords) {
  Checker(function, bank, slotDwords).run();
}

} // namespace swell::regalloc
