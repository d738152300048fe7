#include "mir/printer.h"

#include "support/text.h"
#include "target/isa/opcode_info.h"
#include "target/syntax/printer.h"

namespace swell::mir {
namespace {

constexpr std::string_view pseudoNames[] = {"",
                                            "entry",
                                            "phi",
                                            "copy",
                                            "join",
                                            "split",
                                            "address",
                                            "call",
                                            "assembly",
                                            "schedule_barrier",
                                            "schedule_group",
                                            "parallel_copy",
                                            "transfer",
                                            "jump",
                                            "branch_on_scc",
                                            "branch_on_lanes",
                                            "branch_on_exec",
                                            "return",
                                            "tail_call",
                                            "unreachable"};
static_assert(std::size(pseudoNames) == size_t(Pseudo::Unreachable) + 1);

void printPhysical(std::string& text, const Operand& operand) {
  target::printOperand(text, {target::OperandCode(operand.code), uint8_t(operand.dwords), operand.payload});
}

void printValue(std::string& text, const Function& function, const Operand& operand, bool isResult) {
  ValueInfo value = function.values[operand.value()];
  append(text, '%', operand.payload);
  if (isResult)
    append(text, ':', "sva"[unsigned(value.bank)], value.dwords > 1 ? concat(value.dwords) : "");
  else if (operand.dwords != value.dwords)
    append(text, '.', operand.offset, operand.dwords > 1 ? concat("-", operand.offset + operand.dwords - 1) : "");
}

void print(std::string& text, const Function& function, const Operand& operand, bool isResult) {
  if (operand.isValue() || (operand.isRegister() && operand.value()))
    printValue(text, function, operand, isResult);
  if (operand.isFixed() || (operand.isRegister() && operand.value()))
    text += '@';
  if (operand.isSlot())
    append(text, "sva"[unsigned(function.bankOf(operand))], "slot[", operand.payload + operand.offset, '+',
           operand.dwords, ']');
  else if (operand.code != target::code::none)
    printPhysical(text, operand);
  else if (!operand.isValue())
    text += operand.isUndefined() ? "undef" : "off";
  if (operand.isTied())
    append(text, "(tied ", operand.tiedSource, ')');
  if (operand.earlyClobber)
    text += "(early)";
}

void printModifiers(std::string& text, const Instruction& instruction) {
  const target::Modifiers& modifiers = instruction.modifiers;
  const std::pair<std::string_view, int64_t> fields[] = {{"imm", modifiers.immediate},
                                                         {"neg", modifiers.neg},
                                                         {"abs", modifiers.abs},
                                                         {"op_sel", modifiers.opSel},
                                                         {"op_sel_hi", modifiers.opSelHi},
                                                         {"omod", modifiers.omod},
                                                         {"clamp", modifiers.clamp},
                                                         {"cache", modifiers.cachePolicy},
                                                         {"encoding", int64_t(instruction.encoding)},
                                                         {"mode", int64_t(instruction.mode)},
                                                         {"aux", instruction.auxiliary},
                                                         {"merges_lanes", instruction.mergesLanes},
                                                         {"ordered", instruction.ordered}};
  for (auto [name, value] : fields)
    if (value)
      append(text, ' ', name, ':', value);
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
  printModifiers(text, instruction);
  return text;
}

std::string toString(const Function& function) {
  std::string text = concat("function ", function.name, '\n');
  for (BlockId id : function.blockIds()) {
    const Block& block = function.blocks[id];
    append(text, 'b', id.index, ':', block.predecessors.empty() ? "" : " ; from");
    for (BlockId predecessor : block.predecessors)
      append(text, " b", predecessor.index);
    text += block.divergentLoop ? ", a divergent loop" : "";
    for (const Instruction* instruction : block.instructions)
      append(text, "\n  ", toString(function, *instruction));
    for (BlockId successor : block.successors)
      append(text, " -> b", successor.index);
    text += '\n';
  }
  return text;
}

} // namespace swell::mir
