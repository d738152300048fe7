// Checks the rules of machine SSA: edges, the shape of loops, definitions, sizes, banks, ties and SCC. It trusts no
// cached analysis. On the wave's graph a definition need not dominate its uses, since the wave may pass it with no
// lane.

#include "mir/verifier.h"

#include "mir/analysis/analyses.h"
#include "mir/effects.h"
#include "mir/printer.h"
#include "support/error.h"

#include <algorithm>

namespace swell::mir {

namespace {

class Verifier {
public:
  Verifier(const Function& function, Graph graph)
      : function(function), graph(graph), dominators(function), loops(LoopForest::ofLayout(function)),
        definitions(function.values.size()) {}

  void run() {
    for (BlockId id : function.blockIds()) {
      checkEdges(id);
      for (const Instruction* instruction : function.blocks[id].instructions)
        checkInstruction(*instruction, id);
    }
    for (const Block& block : function.blocks)
      for (const Instruction* phi : block.phis())
        for (unsigned index = 0; index < phi->sourceCount; ++index)
          checkUse(*phi, phi->source(index), block.predecessors[index]);
  }

private:
  void require(bool holds, const Instruction& instruction, const char* rule) const {
    if (!holds)
      internalError(rule, ": `", toString(function, instruction), "`");
  }

  void checkEdges(BlockId id) {
    const Block& block = function.blocks[id];
    if (block.instructions.empty())
      internalError("block ", id.index, " is empty");
    const Instruction& terminator = block.terminator();
    size_t successors = terminator.pseudo >= Pseudo::Return ? 0 : terminator.is(Pseudo::Jump) ? 1 : 2;
    require(terminator.isTerminator() && block.successors.size() == successors, terminator, "a block ends wrongly");
    require(successors < 2 || block.successors[0] != block.successors[1], terminator, "both edges have one target");
    require(block.predecessors.empty() == (id.index == 0), terminator, "an unreachable block, or an edge to the entry");
    for (BlockId predecessor : block.predecessors) {
      require(std::ranges::count(function.blocks[predecessor].successors, id) == 1, terminator, "a one-sided edge");
      BlockId loop = loops.isHeader(id) && predecessor < id ? loops.parent(id) : loops.loopOf(id);
      require(!loop || loops.contains(loop, predecessor), terminator, "a loop is entered past its header");
    }
    if (loops.isHeader(id)) {
      BlockId preheader = std::ranges::min(block.predecessors);
      require(block.predecessors.size() == 2 && preheader < id, terminator, "a loop needs one preheader and one latch");
      require(function.blocks[preheader].successors.size() == 1, terminator, "a preheader must end in a jump");
    }
    sccIsSet = false;
    pastPhis = false;
  }

  void checkUse(const Instruction& instruction, const Operand& source, BlockId block) const {
    if (!source.isValue())
      return;
    BlockId definition = definitions[source.value()];
    require(bool(definition), instruction, "a value is used before its definition");
    require(source.dwords > 0 && source.offset + source.dwords <= function.values[source.value()].dwords, instruction,
            "an operand lies outside its value");
    if (graph == Graph::Wave)
      return;
    require(dominators.dominates(definition, block), instruction, "a definition does not dominate its use");
  }

  void checkPseudo(const Instruction& instruction, BlockId block) const {
    bool isPhi = instruction.is(Pseudo::Phi);
    require(!isPhi || (!pastPhis && instruction.sourceCount == function.blocks[block].predecessors.size()), instruction,
            "a misplaced or incomplete phi");
    if (!isPhi && !instruction.is(Pseudo::Copy) && !instruction.is(Pseudo::Join))
      return;
    const Operand& result = instruction.result();
    unsigned dwords = 0;
    for (const Operand& source : instruction.sources()) {
      dwords += source.dwords;
      require(!isPhi || source.dwords == result.dwords, instruction, "sizes differ");
      require(!isPhi || !source.isRegister(), instruction, "a phi reads a physical register");
      bool sameBank = source.isConstant() || source.isUndefined() || function.bankOf(source) == function.bankOf(result);
      require(sameBank || (!isPhi && function.bankOf(result) != Bank::Scalar), instruction, "banks differ");
    }
    require(isPhi || dwords == result.dwords, instruction, "sizes differ");
  }

  void checkInstruction(const Instruction& instruction, BlockId block) {
    require(instruction.isTerminator() == (&instruction == &function.blocks[block].terminator()), instruction,
            "a terminator inside a block");
    if (instruction.isReal())
      require(target::hasOpcode(function.subtarget, instruction.opcode), instruction, "the processor lacks the opcode");
    else
      checkPseudo(instruction, block);
    pastPhis |= !instruction.is(Pseudo::Phi);

    Effects effects = effectsOf(instruction);
    require(sccIsSet || !effects.readsScc, instruction, "SCC is read but not set in the block");
    sccIsSet |= effects.writesScc;

    for (const Operand& source : instruction.sources()) {
      if (!instruction.is(Pseudo::Phi))
        checkUse(instruction, source, block);
      if (instruction.isReal() && source.isValue() && !source.isFixed())
        require(source.offset % function.alignmentOf(function.bankOf(source), source.dwords) == 0, instruction,
                "a misaligned part of a tuple");
    }
    for (const Operand& result : instruction.results()) {
      if (!result.isValue())
        continue;
      require(!std::exchange(definitions[result.value()], block), instruction, "a value is defined twice");
      require(result.offset == 0 && result.dwords == function.values[result.value()].dwords, instruction,
              "a result is not a whole value");
      if (!result.isTied())
        continue;
      require(result.tiedSource < instruction.sourceCount, instruction, "a tie to no source");
      const Operand& source = instruction.source(result.tiedSource);
      require(source.dwords == result.dwords &&
                  (!source.isValue() || function.bankOf(source) == function.bankOf(result)),
              instruction, "tied operands differ in size or bank");
    }
  }

  const Function& function;
  Graph graph;
  DominatorTree dominators;
  LoopForest loops;
  IndexMap<Value, BlockId> definitions;
  bool sccIsSet = false;
  bool pastPhis = false;
};

} // namespace

void verify(const Function& function, Graph graph) {
  Verifier(function, graph).run();
}

} // namespace swell::mir
