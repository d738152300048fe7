// The parser of inline assembly. The first byte chooses the processor.

#include "refusal.h"

#include "target/encoding/encoding.h"
#include "target/isa/operand_rules.h"
#include "target/syntax/parser.h"
#include "target/syntax/printer.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace swell::target;
  if (size == 0)
    return 0;
  const Subtarget subtarget = makeSubtarget(processors()[data[0] % processors().size()]);
  const Operand placeholders[] = {Operand::registers(vgpr(0)), Operand::registers(sgpr(0)),
                                  Operand::registers(vgpr(2), 2), Operand::registers(sgpr(4), 4)};
  try {
    std::vector<Instruction> code;
    std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
    for (const Statement& statement : parseAssembly(subtarget, text, placeholders))
      if (statement.label.empty())
        code.push_back(statement.instruction);
    std::vector<uint32_t> words;
    encode(subtarget, code, words);
  } catch (const swell::Error& error) {
    if (isInternal(error))
      throw;
  }
  return 0;
}
