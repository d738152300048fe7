#include "emulator/program.h"

#include "emulator/isa/fields.h"
#include "emulator/report.h"
#include "emulator/rules/forms.h"
#include "emulator/rules/hazards.h"
#include "emulator/rules/waits.h"
#include "emulator/semantics/semantics.h"
#include "emulator/simd.h"

#include <algorithm>
#include <cstring>

namespace swell::emulator {

using namespace target;

namespace {

void readConstants(Step& step) {
  bool signExtends = step.has(Flag::SignExtendsLiteral);
  for (unsigned slot = 0; slot < step.sources.size(); ++slot) {
    Operand source = step.sources[slot];
    if (source.code == code::literal && signExtends && source.dwords > 1)
      step.constants[slot] = int32_t(source.literal);
    else if (isConstant(source))
      step.constants[slot] = constantValue(step.info->sources[slot].type, source);
    else if (source.isPresent() && source.code != code::null)
      continue;
    step.constantSlots |= 1 << slot;
  }
}

void listRegisters(Step& step, const Instruction& instruction, const Chip& chip) {
  const Properties& opcode = propertiesOf(instruction.opcode);
  for (Operand source : instruction.sources)
    if (isRegister(source))
      step.reads.add(source);
  for (uint8_t number : std::span(instruction.laterAddresses).first(instruction.laterAddressCount))
    step.reads.add(Operand::registers(vgpr(number)));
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
    raise(counts.reservedSgprs, chip.generation <= Generation::Gfx7 ? 4 : 6);
  else if (end > code::zero)
    report(Status::Unsupported, "a register range that runs past EXEC");
}

/// A shader may return by running off its end.
bool endsShader(const CodeObject& object, const Step& step) {
  const Symbol* last = object.isForPal ? object.functionAt(step.offset) : nullptr;
  // An empty shader starts where the next one does.
  return last &&
         std::ranges::any_of(std::ranges::equal_range(object.symbols, last->offset, {}, &Symbol::offset),
                             [&](const Symbol& own) { return own.offset + own.size == step.offset + step.bytes; });
}

/// `block` holds the steps before this one, whose loads may still write `loaded`.
Block::Awaits awaitsOf(const Step& step, const Block& block, const RegisterSet& loaded) {
  if (loaded.intersects(step.awaited) || step.has(Flag::Indexes))
    return Block::Awaits::OwnLoad;
  RegisterSet fresh = step.awaited;
  fresh.remove(block.awaited);
  return fresh.isEmpty() ? Block::Awaits::Nothing : Block::Awaits::EarlierLoad;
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

const Block& Program::blockAt(uint64_t offset, const Chip& chip) {
  std::lock_guard lock(mutex);
  if (const Block* known = blockIndex[chip.isWave32()].lookup(offset))
    return *known;
  Block block;
  RegisterSet loaded;
  try {
    do {
      const Step& step = stepAt(offset + block.bytes, chip);
      block.steps.push_back(&step);
      if (step.execute != doNothing || !step.awaited.isEmpty())
        block.entries.push_back({&step, step.executeFast, awaitsOf(step, block, loaded)});
      block.awaited.add(step.awaited);
      if (chip.generation > Generation::Gfx6) // where a register that is read may still await a late read
        loaded.remove(step.awaited);
      if ((step.isVmem() || step.isSmem() || step.isDs()) && isRegister(step.results[0]))
        loaded.add(step.results[0]);
      if (chip.generation == Generation::Gfx6 && step.isVmem() && step.info->writesMemory())
        loaded.add(step.sources[slot::data]);
      block.bytes += step.bytes;
      block.instructions += !step.has(Flag::Wait);
      block.needs.include(step.needs);
    } while (!block.steps.back()->has(Flag::EndsBlock) && block.steps.size() < Block::longest &&
             !endsShader(object, *block.steps.back()));
  } catch (const Report&) {
    // An instruction that cannot run is reported only if a wave gets there.
    if (block.steps.empty())
      throw;
  }
  return *(blockIndex[chip.isWave32()][offset] = &blocks.emplace_back(std::move(block)));
}

const Step& Program::stepAt(uint64_t offset, const Chip& chip) {
  for (const Segment& segment : object.segments) {
    if (!segment.executable || (offset - segment.offset) / 4 >= segment.contents.size() / 4 || offset % 4)
      continue;
    const Step*& step = stepIndex[chip.isWave32()][offset];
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
  step.program = this;
  step.isCoherent = isCoherent(chip, instruction);
  readConstants(step);
  for (unsigned slot = 0; step.isValu() && slot < step.constantLanes.size(); ++slot) {
    if (!(step.constantSlots >> slot & 1))
      continue;
    auto [entry, isNew] = constantLanes.try_emplace(uint32_t(step.constants[slot]));
    if (isNew)
      entry->second.fill(entry->first);
    step.constantLanes[slot] = &entry->second;
  }
  step.zeroesHighHalf = step.info->results[0].is16Bit() && zeroesHighHalf(chip, instruction.opcode);
  listRegisters(step, instruction, chip);
  Handler specialised = step.semantics->specialise ? step.semantics->specialise(chip, step) : nullptr;
  step.executeFast = specialised && hostHasSimd() ? specialised : step.execute;
  return step;
}

void Program::addHalves(Step& step, const Instruction& first, const Instruction& second, const Chip& chip) {
  step.halves = {&addStep(first, chip), &addStep(second, chip)};
  step.executeFast = executeHalves;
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
    step.execute = step.executeFast = executePair;
    if (!step.pair->reads.overlaps(step.results[0]))
      addHalves(step, decoded->instruction, decoded->second, chip);
    else if (!step.reads.overlaps(step.pair->results[0]))
      addHalves(step, decoded->second, decoded->instruction, chip);
    listRegisters(step, decoded->second, chip);
  } else if (auto halves = splitPacked(step)) {
    addHalves(step, halves->front(), halves->back(), chip);
  }
  for (const RegisterList* list : {&step.reads, &step.writes})
    for (Operand range : *list)
      countRegisters(step.needs, range, chip);
  step.awaited = registersAwaitedBy(step);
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
