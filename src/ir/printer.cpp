#include "ir/printer.h"

#include "ir/intrinsics.h"
#include "ir/module.h"
#include "support/text.h"

namespace swell::ir {
namespace {

constexpr std::string_view flagNames[] = {"nuw",      "nsw",     "exact",    "disjoint", "nneg", "inbounds",
                                          "nonzero",  "nonnull", "nnan",     "ninf",     "nsz",  "arcp",
                                          "contract", "afn",     "reassoc",  "strict",   "tail", "musttail",
                                          "pure",     "scalar",  "noinline", "denormals"};
constexpr std::string_view accessNames[] = {
    "volatile",  "nontemporal",      "invariant",   "unclobbered", "sext",       "one-as",      "no-fine-grained",
    "no-remote", "ignore-denormals", "not-private", "last-use",    "skip-local", "skip-global", "unused"};
constexpr std::string_view spaceNames[] = {"flat",    "global",     "region", "local",    "constant",
                                           "private", "constant32", "buffer", "resource", "strided"};
constexpr std::string_view orderingNames[] = {"", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"};
constexpr std::string_view scopeNames[] = {"singlethread", "wavefront", "workgroup", "agent", "system"};
constexpr std::string_view atomicNames[] = {"xchg", "add",      "sub",      "and",  "nand", "or",       "xor",
                                            "max",  "min",      "umax",     "umin", "fadd", "fsub",     "fmax",
                                            "fmin", "fmaximum", "fminimum", "inc",  "dec",  "sub_cond", "sub_sat"};

void appendBitNames(std::string& text, uint32_t bits, std::span<const std::string_view> names) {
  for (size_t i = 0; i < names.size(); ++i)
    if (bits >> i & 1)
      append(text, ' ', names[i]);
}

void appendValue(std::string& text, const Function& function, Value value) {
  const Instruction& instruction = function[value];
  if (instruction.op == Op::Undef)
    append(text, "undef");
  else if (instruction.op != Op::Constant)
    append(text, '%', value.index, instruction.divergent ? "!" : "");
  else if (instruction.type == i1)
    append(text, instruction.immediate ? "true" : "false");
  else if (instruction.type.isInteger() && !instruction.type.isVector())
    append(text, *function.signedConstant(value));
  else
    append(text, Hex{instruction.immediate});
}

void appendMemory(std::string& text, const Instruction& instruction) {
  const MemoryAccess& memory = instruction.memory;
  if (instruction.op == Op::AtomicRmw)
    append(text, ' ', atomicNames[unsigned(memory.atomicOp)]);
  if (instruction.op != Op::Fence)
    append(text, ' ', spaceNames[unsigned(memory.space)], " bytes=", memory.bytes, " align=", memory.alignment());
  if (instruction.offset() != 0)
    append(text, " offset=", instruction.offset());
  if (memory.isAtomic())
    append(text, ' ', orderingNames[unsigned(memory.ordering)], ' ', scopeNames[unsigned(memory.scope)]);
  appendBitNames(text, memory.flags, accessNames);
}

void appendDetails(std::string& text, const Function& function, const Instruction& instruction) {
  switch (instruction.op) {
  case Op::ICmp:
  case Op::FCmp:
    return append(text, ' ', name(instruction.predicate()));
  case Op::Intrinsic:
    return append(text, ' ', name(instruction.intrinsic()));
  case Op::GlobalAddress:
    return append(text, " @", function.module->symbols[instruction.symbol()].name);
  case Op::InlineAsm:
    return append(text, " \"", function.inlineAsms[instruction.immediate].constraints, '"');
  case Op::AddrSpaceCast:
    return append(text, ' ', spaceNames[unsigned(instruction.memory.sourceSpace)], " to ",
                  spaceNames[unsigned(instruction.memory.space)]);
  case Op::Argument:
  case Op::Input:
  case Op::StackAddress:
  case Op::Result:
  case Op::Extract:
  case Op::IsFpClass:
  case Op::FpTruncRound:
  case Op::FloatMachine:
    return append(text, " #", instruction.immediate);
  default:
    if (instruction.op >= Op::Load && instruction.op <= Op::MemSet)
      appendMemory(text, instruction);
  }
}

void appendBlocks(std::string& text, std::string_view introduction, std::span<const Block> blocks) {
  for (Block block : blocks) {
    append(text, introduction, 'b', block.index);
    introduction = ", ";
  }
}

} // namespace

std::string print(const Function& function, Value value) {
  const Instruction& instruction = function[value];
  std::string text;
  if (!instruction.type.isVoid() || (instruction.op >= Op::Intrinsic && !instruction.isTerminator())) {
    appendValue(text, function, value);
    append(text, ": ", instruction.type, " = ");
  }
  text += name(instruction.op);
  appendDetails(text, function, instruction);
  appendBitNames(text, instruction.flags, flagNames);
  std::string_view separator = " ";
  for (Value operand : function.operands(value)) {
    text += separator;
    appendValue(text, function, operand);
    separator = ", ";
  }
  if (instruction.isTerminator() && instruction.block)
    appendBlocks(text, " -> ", function[instruction.block].successors);
  return text;
}

std::string print(const Function& function) {
  std::string text = concat("function ", function.module ? function.name() : "", " {\n");
  for (Block block : function.blocks()) {
    append(text, 'b', block.index, ':', function[block].divergentLoop ? " divergent loop" : "");
    appendBlocks(text, " <- ", function[block].predecessors);
    text += '\n';
    for (Value value : function.instructions(block))
      append(text, "  ", print(function, value), '\n');
  }
  return text + "}\n";
}

} // namespace swell::ir
