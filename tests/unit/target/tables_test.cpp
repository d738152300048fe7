// Holds the tables, the encoder, the decoder, the printer and the parser against llvm-mc.

#include "samples.h"

#include "support/error.h"
#include "target/encoding/encoding.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"
#include "target/isa/operand_rules.h"
#include "target/syntax/parser.h"
#include "target/syntax/printer.h"

#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <fstream>

namespace swell::target {
namespace {

/// One line of assembly: an instruction or a VOPD pair.
struct Line {
  std::vector<Instruction> instructions;
  std::string text;
};

/// The words that llvm-mc gives each line, and none for a line that it refuses.
std::vector<std::vector<uint32_t>> assemble(const Subtarget& subtarget, const std::vector<Line>& lines) {
  llvm::SmallString<128> input;
  llvm::SmallString<128> output;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("swell", "s", input));
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("swell", "out", output));
  llvm::FileRemover removeInput(input);
  llvm::FileRemover removeOutput(output);
  {
    std::ofstream source(input.c_str());
    for (const Line& line : lines)
      source << ".byte 0\n" << line.text << '\n';
  }
  std::string processor = concat("-mcpu=", subtarget.processor->name);
  std::string wave = concat("-mattr=+wavefrontsize", subtarget.waveSize);
  std::string tool = concat(SWELL_LLVM_TOOLS, "/llvm-mc");
  llvm::sys::ExecuteAndWait(tool, {tool, "-triple=amdgcn-amd-amdhsa", processor, wave, "-show-encoding", input}, {},
                            {std::nullopt, output.str(), ""});

  std::vector<std::vector<uint32_t>> encodings;
  std::ifstream listing(output.c_str());
  for (std::string text; std::getline(listing, text);) {
    if (text.starts_with("\t.byte"))
      encodings.emplace_back();
    size_t bracket = text.find("encoding: [");
    for (size_t at = bracket + 11, index = 0; bracket != text.npos && at < text.size(); at += 5, ++index) {
      if (index % 4 == 0)
        encodings.back().push_back(0);
      encodings.back().back() |= std::stoul(text.substr(at, 4), nullptr, 16) << index % 4 * 8;
    }
  }
  return encodings;
}

std::vector<Line> sampleLines(const Subtarget& subtarget, bool varied) {
  std::vector<Line> lines;
  for (unsigned opcode = 1; opcode < opcodeCount; ++opcode) {
    for (const Instruction& instruction : sampleInstructions(subtarget, Opcode(opcode), varied)) {
      if (instruction.encoding != Encoding::DualY)
        lines.emplace_back();
      lines.back().instructions.push_back(instruction);
      print(lines.back().text, subtarget, instruction);
    }
  }
  return lines;
}

std::string hex(const std::vector<uint32_t>& words) {
  std::string text;
  for (uint32_t word : words)
    append(text, ' ', Hex{word});
  return text;
}

/// What is wrong with swell's handling of a line, or nothing.
std::string fault(const Subtarget& subtarget, const Line& line, const std::vector<uint32_t>& expected) {
  if (const char* problem = encodingProblem(subtarget, line.instructions[0]))
    return problem;
  if (expected.empty())
    return "llvm-mc refuses it";
  std::vector<uint32_t> words;
  encode(subtarget, line.instructions, words);
  if (words != expected)
    return concat("encoded as", hex(words), ", not", hex(expected));
  if (codeSize(subtarget, line.instructions) != words.size() * 4)
    return "the size is wrong";
  std::optional<Decoded> decoded = decode(subtarget, words);
  if (!decoded || decoded->bytes != words.size() * 4 || decoded->instruction != line.instructions[0] ||
      (line.instructions.size() == 2 && decoded->second != line.instructions[1]))
    return concat("decoded as ", decoded ? toString(subtarget, decoded->instruction) : "nothing");
  words.pop_back();
  if (decode(subtarget, words))
    return "decoded though cut short";
  try {
    std::vector<Statement> parsed = parseAssembly(subtarget, line.text);
    if (!std::ranges::equal(parsed, line.instructions, {}, &Statement::instruction))
      return concat("parsed as ", toString(subtarget, parsed[0].instruction));
  } catch (const Error& error) {
    return concat("the parser refuses it as ", error.what());
  }
  return "";
}

void checkEveryRow(const Subtarget& subtarget, bool varied) {
  std::vector<Line> lines = sampleLines(subtarget, varied);
  std::vector<std::vector<uint32_t>> expected = assemble(subtarget, lines);
  ASSERT_EQ(expected.size(), lines.size());
  std::string faults;
  for (size_t index = 0; index < lines.size(); ++index)
    if (std::string found = fault(subtarget, lines[index], expected[index]); !found.empty())
      append(faults, subtarget.processor->name, " wave", subtarget.waveSize, ": ", lines[index].text, " ; ", found,
             '\n');
  EXPECT_TRUE(faults.empty()) << faults;
}

TEST(Tables, EveryRowOnEveryProcessor) {
  for (const Processor& processor : processors())
    checkEveryRow(makeSubtarget(processor), false);
}

TEST(Tables, EveryRowInWave64) {
  for (const char* processor : {"gfx1030", "gfx1100", "gfx1201"})
    checkEveryRow(makeSubtarget(processor, "+wavefrontsize64"), false);
}

TEST(Tables, OperandsAndModifiersOfEachEncodingFamily) {
  for (const char* processor : {"gfx700", "gfx803", "gfx908", "gfx90a", "gfx950", "gfx1030", "gfx1150", "gfx1201"})
    checkEveryRow(makeSubtarget(processor), true);
}

} // namespace
} // namespace swell::target
