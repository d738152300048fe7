#include "listing.h"

#include "finish/waits/counters.h"
#include "support/text.h"
#include "target/syntax/parser.h"
#include "target/syntax/printer.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace swell::finish {

Listing::Listing(std::string_view processor, std::string_view assembly, std::string_view features)
    : subtarget(target::makeSubtarget(processor, features)) {
  std::string lines(assembly);
  std::ranges::replace(lines, ';', '\n');
  code.subtarget = &subtarget;
  mir::BlockId block = code.blocks.add({});
  for (const target::Statement& statement : target::parseAssembly(subtarget, lines)) {
    if (!statement.label.empty()) {
      block = code.blocks.add({});
      continue;
    }
    CodeInstruction instruction{statement.instruction};
    instruction.optionalWait = waitOf(subtarget, instruction).has_value();
    if (!statement.branchTarget.empty()) {
      instruction.reference = mir::Reference::Block;
      instruction.referent = std::stoi(statement.branchTarget.substr(1));
    }
    code.blocks[block].instructions.push_back(instruction);
  }
}

std::string Listing::after(void (*pass)(mir::Code&)) {
  pass(code);
  std::string text;
  for (uint32_t index = 0; index < code.blocks.size(); ++index) {
    if (index)
      append(text, "; b", index, ':');
    for (const CodeInstruction& instruction : code.blocks[mir::BlockId(index)].instructions) {
      if (instruction.encoding != target::Encoding::DualY && !text.empty())
        text += text.back() == ':' ? " " : "; ";
      target::print(text, subtarget, instruction,
                    instruction.reference == mir::Reference::Block ? concat('b', instruction.referent) : "");
    }
  }
  for (size_t suffix; (suffix = text.find("_e32")) != text.npos;)
    text.erase(suffix, 4);
  return text;
}

void expectInsertions(void (*pass)(mir::Code&), std::string_view processor, std::string_view marked,
                      std::string_view features) {
  std::string input;
  std::string expected;
  bool isInserted = false;
  for (char character : marked) {
    if (character == '{' || character == '}') {
      isInserted = character == '{';
      continue;
    }
    expected += character;
    if (!isInserted)
      input += character;
  }
  EXPECT_EQ(Listing(processor, input, features).after(pass), expected) << "on " << processor;
}

} // namespace swell::finish
