// Prints a function as a listing that "ir/parser.h" reads back.

#include "ir/printer.h"

#include "ir/intrinsics.h"
#include "ir/syntax.h"
#include "target/encoding/signature.h"

#include <llvm/ADT/SetVector.h>

#include <utility>

namespace swell::ir {
namespace {

using namespace syntax;

void appendBitNames(std::string& text, uint32_t bits, Names names) {
  for (size_t i = 0; i < names.size(); ++i)
    if (bits >> i & 1)
      append(text, ' ', names[i]);
}

/// A constant shows its type unless that is `implied`.
void appendValue(std::string& text, const Function& function, Value value, Type implied) {
  const Instruction& instruction = function[value];
  if (instruction.op != Op::Constant && instruction.op != Op::Undef)
    return append(text, '%', value.index, instruction.divergent ? "!" : "");
  if (instruction.op == Op::Constant && instruction.type == i1)
    return append(text, instruction.immediate ? "true" : "false");
  if (instruction.type != implied)
    append(text, instruction.type, ' ');
  if (instruction.op == Op::Undef)
    append(text, "undef");
  else if (instruction.type.isInteger() && !instruction.type.isVector())
    append(text, *function.signedConstant(value));
  else
    append(text, Hex{instruction.immediate});
}

void appendParameters(std::string& text, std::span<const Parameter> parameters) {
  text += '(';
  for (const Parameter& parameter : parameters) {
    append(text, &parameter == parameters.data() ? "" : ", ", parameter.type);
    appendFields(text, parameter, parameterFields, '=', {.argument = uint32_t(&parameter - parameters.data())});
  }
  text += ')';
}

void appendSignature(std::string& text, const Signature& signature) {
  append(text, ' ', conventionNames[unsigned(signature.convention)]);
  appendParameters(text, signature.parameters);
  if (!signature.results.empty())
    appendParameters(text += " -> ", signature.results);
}

void appendInlineAsm(std::string& text, const InlineAsm& assembly) {
  append(text, ' ', Quoted{assembly.constraints}, ' ', Quoted{assembly.text});
  for (Type type : assembly.results)
    append(text, " -> ", type);
  text += assembly.hasSideEffects ? " sideeffect" : "";
}

/// Appends what has a fixed place after the operation's name, and clears that in `rest`.
void appendDetails(std::string& text, const Function& function, Instruction& rest) {
  const Instruction instruction = rest;
  MemoryAccess& memory = rest.memory;
  auto take = [](auto& member) { return unsigned(std::exchange(member, {})); };
  rest.immediate = 0;
  switch (rest.op) {
  case Op::ICmp:
  case Op::FCmp:
    return append(text, ' ', name(instruction.predicate()));
  case Op::Intrinsic:
    return append(text, ' ', name(instruction.intrinsic()));
  case Op::FloatMachine:
    return append(text, ' ', nameOf(target::Opcode(instruction.immediate)));
  case Op::GlobalAddress:
    return append(text, " @", Quoted{function.module->symbols[instruction.symbol()].name});
  case Op::Call:
    return appendSignature(text, function.callSignatures[instruction.immediate]);
  case Op::InlineAsm:
    return appendInlineAsm(text, function.inlineAsms[instruction.immediate]);
  case Op::AddrSpaceCast:
    return append(text, ' ', spaceNames[take(memory.sourceSpace)], " to ", spaceNames[take(memory.space)]);
  case Op::AtomicRmw:
    append(text, ' ', atomicNames[take(memory.atomicOp)]);
    break;
  default:
    if (showsImmediate(rest.op))
      return append(text, " #", instruction.immediate);
  }
  rest.immediate = instruction.immediate;
  if (showsAccess(rest.op))
    append(text, ' ', spaceNames[take(memory.space)], " bytes=", take(memory.bytes),
           " align=", uint64_t(1) << take(memory.alignmentLog2));
}

/// The lines between a function's first and its blocks.
void appendDeclarations(std::string& text, const Function& function) {
  for (const auto& attribute : function.attributes) {
    append(text, &attribute == function.attributes.data() ? "  attributes " : " ", Quoted{attribute.first});
    if (!attribute.second.empty())
      append(text, '=', Quoted{attribute.second});
    text += &attribute == &function.attributes.back() ? "\n" : "";
  }
  for (const StackSlot& slot : function.stackSlots) {
    append(text, "  slot #", &slot - function.stackSlots.data());
    appendFields(text, slot, slotFields);
    text += '\n';
  }
  llvm::SetVector<const Symbol*> symbols;
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (function.op(value) == Op::GlobalAddress)
        symbols.insert(&function.module->symbols[function[value].symbol()]);
  for (const Symbol* symbol : symbols) {
    append(text, "  symbol @", Quoted{symbol->name});
    appendFields(text, *symbol, symbolFields);
    text += '\n';
  }
}

} // namespace

std::string print(const Function& function, Value value) {
  Instruction instruction = function[value];
  std::string text;
  if (!instruction.type.isVoid() || (instruction.op >= Op::Intrinsic && !instruction.isTerminator())) {
    appendValue(text, function, value, instruction.type);
    append(text, ": ", instruction.type, " = ");
  }
  text += name(instruction.op);
  appendDetails(text, function, instruction);
  MemoryAccess& memory = instruction.memory;
  const Scope scope = memory.isAtomic() ? std::exchange(memory.scope, MemoryAccess().scope) : memory.scope;
  appendFields(text, instruction, instructionFields);
  if (memory.isAtomic())
    append(text, ' ', orderingNames[unsigned(memory.ordering)], ' ', scopeNames[unsigned(scope)]);
  appendBitNames(text, memory.flags, accessNames);
  appendBitNames(text, instruction.flags, flagNames);
  std::string_view separator = " ";
  for (Value operand : function.operands(value)) {
    text += std::exchange(separator, ", ");
    appendValue(text, function, operand, instruction.type);
  }
  if (instruction.isTerminator() && instruction.block)
    appendBlocks(text, " -> ", function[instruction.block].successors);
  return text;
}

std::string print(const Function& function) {
  std::string text = concat("function ", Quoted{function.module ? function.name() : ""});
  appendSignature(text, function.signature);
  appendFields(text, function, functionFields);
  text += " {\n";
  appendDeclarations(text, function);
  for (Block block : function.blocks()) {
    append(text, 'b', block.index, ':', function[block].divergentLoop ? " divergent loop" : "");
    appendFields(text, function[block], blockFields);
    appendBlocks(text, " <- ", function[block].predecessors);
    text += '\n';
    for (Value value : function.instructions(block))
      append(text, "  ", print(function, value), '\n');
  }
  return text + "}\n";
}

} // namespace swell::ir
