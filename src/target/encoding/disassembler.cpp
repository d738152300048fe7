#include "target/encoding/disassembler.h"

#include "support/error.h"
#include "target/encoding/encoding.h"
#include "target/isa/table.h"
#include "target/syntax/printer.h"

#include <algorithm>

namespace swell::target {

Signature signatureOf(Opcode opcode) {
  const OpcodeInfo& row = info(opcode);
  Signature signature{.format = row.format, .sourceCount = row.sourceCount};
  std::ranges::copy(row.results, signature.results.begin());
  std::ranges::copy(row.sources, signature.sources.begin());
  return signature;
}

Disassembler::Disassembler(unsigned elfMachine, unsigned waveSize) {
  const Processor* processor = findProcessorByElfMachine(elfMachine);
  if (!processor)
    fail("the instruction tables lack the processor ", Hex{elfMachine});
  auto chosen = std::make_shared<Subtarget>(makeSubtarget(*processor));
  chosen->waveSize = uint8_t(waveSize);
  subtarget = std::move(chosen);
}

std::optional<Decoded> Disassembler::decode(std::span<const uint32_t> words) const {
  return target::decode(*subtarget, words);
}

Format Disassembler::format(Opcode opcode) const {
  return variantOf(*subtarget, opcode).format;
}

std::string_view Disassembler::mnemonic(Opcode opcode) const {
  return target::mnemonic(*subtarget, opcode);
}

std::string Disassembler::print(const Instruction& instruction) const {
  return toString(*subtarget, instruction);
}

std::string Disassembler::print(Operand operand) {
  std::string text;
  printOperand(text, operand);
  return text;
}

} // namespace swell::target
