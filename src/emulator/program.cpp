#include "emulator/program.h"

#include "emulator/report.h"
#include "emulator/rules/forms.h"
#include "emulator/rules/hazards.h"
#include "emulator/semantics/semantics.h"

#include <algorithm>
#include <cstring>

namespace swell::emulator {

using namespace target;

namespace {

void listRegisters(Step& step, const Instruction& instruction, const Chip& chip) {
  const Properties& opcode = propertiesOf(instruction.opcode);
  for (Operand source : instruction.sources)
    if (isRegister(source))
      step.reads.add(source);
  for (Operand result : instruction.results)
    if (isRegister(result))
      step.writes.add(result);
  // A load that keeps half of its register merges it in when the data returns.
  if (opcode.has(Flag::ReadsResult) && !opcode.has(Flag::Load) && isRegister(instruction.results[0]))
    step.reads.add(instruction.results[0]);
  if (readsM0(chip, instruction.opcode))
    step.reads.add(Operand::registers(code::m0));
  if (opcode.has(Flag::ReadsVcc))
    step.reads.add(Operand::registers(code::vcc, chip.waveSize / 32));
  if (opcode.has(Flag::ReadsExec))
    step.reads.add(Operand::registers(code::exec, chip.waveSize / 32));
  if (opcode.has(Flag::WritesM0))
    step.writes.add(Operand::registers(code::m0));
  if (opcode.has(Flag::WritesExec))
    step.writes.add(Operand::registers(code::exec, chip.waveSize / 32));
}

void countRegisters(RegisterCounts& counts, Operand range, const Chip& chip) {
  auto raise = [](uint16_t& count, int least) { count = std::max(count, uint16_t(least)); };
  int end = range.code + range.dwords;
  if (isAgpr(range.code))
    raise(counts.agprs, end - code::firstAgpr);
  else if (isVgpr(range.code))
    raise(counts.vgprs, end - code::firstVgpr);
  else if (range.code < code::vcc)
    raise(counts.sgprs, end);
  else if (range.code <= code::vccHigh)
    raise(counts.reservedSgprs, 2);
  else if (range.code >= code::xnackMask)
    raise(counts.reservedSgprs, 4);
  else if (range.code >= code::flatScratch)
    raise(counts.reservedSgprs, chip.generation == Generation::Gfx7 ? 4 : 6);
  else if (end > code::zero)
    report(Status::Unsupported, "a register range that runs past EXEC");
}

/// How far past an instruction the processor may fetch.
unsigned prefetchBytes(const Chip& chip) {
  if (chip.generation >= Generation::Gfx10)
    return 3 * (chip.generation == Generation::Gfx10 ? 64 : 128);
  return chip.has(Trait::UnifiedRegisterFile) ? 16 * 64 : 0;
}

} // namespace

std::string toString(const Chip& chip, const Step& step) {
  return chip.disassembler.print(step) + (step.pair ? chip.disassembler.print(*step.pair) : "");
}

std::string toString(Operand operand) {
  return Disassembler::print(operand);
}

std::shared_ptr<Program> makeProgram(CodeObject object) {
  return std::make_shared<Program>(std::move(object));
}

const CodeObject& codeObjectOf(const Program& program) {
  return program.object;
}

const Step& Program::stepAt(uint64_t offset, const Chip& chip) {
  auto& segments = index[chip.isWave32()];
  segments.resize(object.segments.size());
  for (size_t number = 0; number < segments.size(); ++number) {
    const Segment& segment = object.segments[number];
    uint64_t dword = (offset - segment.offset) / 4;
    if (!segment.executable || dword >= segment.contents.size() / 4 || offset % 4)
      continue;
    segments[number].resize(segment.contents.size() / 4);
    const Step*& step = segments[number][dword];
    if (!step)
      step = &decode(segment, offset, chip);
    return *step;
  }
  report(Status::MemoryFault, "control reaches offset ", Hex{offset}, " of the code object, where no code is");
}

Step& Program::addStep(const Instruction& instruction, const Chip& chip) {
  Step& step = steps.emplace_back(Step{instruction});
  step.info = &propertiesOf(instruction.opcode);
  step.semantics = &semanticsOf(instruction.opcode);
  step.execute = step.semantics->handler;
  if (!step.execute)
    report(Status::Unsupported, "the emulator does not model ", chip.disassembler.mnemonic(instruction.opcode));
  step.signExtendsLiteral = nameOf(instruction.opcode).find("_i64") != std::string_view::npos;
  step.zeroesHighHalf = step.info->results[0].is16Bit() && zeroesHighHalf(chip, instruction.opcode);
  listRegisters(step, instruction, chip);
  return step;
}

const Step& Program::decode(const Segment& segment, uint64_t offset, const Chip& chip) {
  std::array<uint32_t, 5> words{};
  size_t remaining = segment.contents.size() - (offset - segment.offset);
  size_t count = std::min(words.size(), remaining / 4);
  std::memcpy(words.data(), &segment.contents[offset - segment.offset], count * 4);
  std::optional<Decoded> decoded = chip.disassembler.decode(std::span(words).first(count));
  if (!decoded)
    report(Status::Unsupported, "cannot decode the instruction ", Hex{words[0]}, ' ', Hex{words[1]}, " at ",
           describe(offset));

  Step& step = addStep(decoded->instruction, chip);
  step.offset = offset;
  step.bytes = uint8_t(decoded->bytes);
  if (step.encoding == Encoding::DualX) {
    step.pair = &addStep(decoded->second, chip);
    step.execute = executePair;
    listRegisters(step, decoded->second, chip);
  }
  for (const RegisterList* list : {&step.reads, &step.writes})
    for (Operand range : *list)
      countRegisters(step.needs, range, chip);
  step.hazards = hazardsEndingAt(chip, step);
  step.problem = remaining < prefetchBytes(chip) ? "the code ends without the padding that the prefetcher reads"
                                                 : findStaticProblem(chip, step);
  return step;
}

std::string Program::describe(uint64_t offset) const {
  const Symbol* function = object.functionAt(offset);
  return function ? concat(function->name, '+', Hex{offset - function->offset}) : concat(Hex{offset});
}

} // namespace swell::emulator
