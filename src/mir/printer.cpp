// Prints a function as a listing that "mir/parser.h" reads back. The forms of an operand are:
//
//   %7:v4        a result: value 7 is four vector dwords       0x80000, -1, 0.5, undef   of one dword; `0:2` has two
//   %7, %7.1-2   a source: all of it, or dwords 1 and 2        exec, off                 a register; an absent slot
//   %7.1@v5      the same, once it has a register              vslot[8+2]                two spilled dwords
//
// The constraints `(in vcc)`, `(tied 2)` and `(early)` may follow.

#include "mir/printer.h"

#include "mir/syntax.h"
#include "target/isa/opcode_info.h"
#include "target/syntax/parser.h"
#include "target/syntax/printer.h"

namespace swell::mir {
namespace {

using namespace syntax;

std::string physicalName(const Operand& operand) {
  std::string name;
  target::printOperand(name, operand.physical());
  return name;
}

bool namesValue(const Operand& operand) {
  return operand.isValue() || (operand.isRegister() && operand.value());
}

void printValue(std::string& text, const Function& function, const Operand& operand, bool isResult) {
  ValueInfo value = function.values[operand.value()];
  append(text, '%', operand.payload);
  if (isResult)
    append(text, ':', bankNames[unsigned(value.bank)], value.dwords > 1 ? concat(value.dwords) : "");
  if (operand.dwords != value.dwords || operand.offset)
    append(text, '.', operand.offset, operand.dwords > 1 ? concat("-", operand.offset + operand.dwords - 1) : "");
}

void print(std::string& text, const Function& function, const Operand& operand, bool isResult) {
  if (namesValue(operand)) {
    printValue(text, function, operand, isResult);
    text += operand.isRegister() ? '@' + physicalName(operand) : "";
  } else if (operand.isSlot()) {
    append(text, slotNames[unsigned(function.bankOf(operand))], '[', operand.payload + operand.offset, '+',
           operand.dwords, ']', operand.offset ? concat('.', operand.offset) : "");
  } else if (operand.isPresent()) {
    const std::string name = operand.isUndefined() ? "undef" : physicalName(operand);
    const bool saysSize = operand.dwords == 1 || target::parseRegister(name).dwords == operand.dwords;
    append(text, name, saysSize ? "" : concat(':', operand.dwords));
  } else {
    text += "off";
  }
  if (operand.isFixed())
    append(text, "(in ", physicalName(operand), ')');
  if (operand.isTied())
    append(text, "(tied ", operand.tiedSource, ')');
  if (operand.earlyClobber)
    text += "(early)";
}

/// Allocation removes phis, which leaves values that no result describes.
void declareUndefinedValues(std::string& text, const Function& function) {
  IndexMap<Value, uint8_t> isDescribed(function.values.size());
  for (const Block& block : function.blocks)
    for (const Instruction* instruction : block.instructions)
      for (const Operand& result : instruction->results())
        if (namesValue(result))
          isDescribed[result.value()] = true;
  for (const Block& block : function.blocks) {
    for (const Instruction* instruction : block.instructions) {
      for (const Operand& source : instruction->sources()) {
        if (!namesValue(source) || std::exchange(isDescribed[source.value()], true))
          continue;
        printValue(text += "  value ", function, function.whole(source.value()), true);
        text += '\n';
      }
    }
  }
}

} // namespace

std::string toString(const Function& function, const Instruction& instruction) {
  std::string text;
  for (const Operand& result : instruction.results()) {
    print(text, function, result, true);
    text += &result == &instruction.results().back() ? " = " : ", ";
  }
  text += instruction.isReal() ? target::nameOf(instruction.opcode) : pseudoNames[size_t(instruction.pseudo)];
  for (const Operand& source : instruction.sources()) {
    text += &source == instruction.sources().data() ? " " : ", ";
    print(text, function, source, false);
  }
  appendFields(text, instruction, instructionFields, ':');
  if (*instruction.footprint != ir::anyMemory)
    appendFields(text += " touches", *instruction.footprint, footprintFields, ':');
  return text;
}

std::string toString(const Function& function) {
  std::string text = concat("machine function ", Quoted{function.name});
  appendFields(text, function, functionFields, ':', Function(function.subtarget));
  text += " {\n";
  declareUndefinedValues(text, function);
  for (BlockId id : function.blockIds()) {
    const Block& block = function.blocks[id];
    append(text, 'b', id.index, ':', block.divergentLoop ? " divergent loop" : "");
    appendBlocks(text, " <- ", block.predecessors);
    for (const Instruction* instruction : block.instructions)
      append(text, "\n  ", toString(function, *instruction));
    appendBlocks(text, " -> ", block.successors);
    text += '\n';
  }
  return text + "}\n";
}

} // namespace swell::mir
