#include "emulator/rules/waits.h"

#include "emulator/wave.h"
#include "target/encoding/graphics.h"

namespace swell::emulator {

using namespace target;

namespace {

std::string_view counterName(const Chip& chip, Queue queue) {
  constexpr std::string_view names[2][5] = {{"vmcnt", "lgkmcnt", "lgkmcnt", "vmcnt", "expcnt"},
                                            {"loadcnt", "dscnt", "kmcnt", "samplecnt", "expcnt"}};
  return names[chip.has(Trait::SplitCounters)][size_t(queue)];
}

} // namespace

void Waits::issue(const Wave& wave, const Step& step, QueueSet queues) {
  const Chip& chip = wave.chip;
  Operand result = step.results[0];
  bool hasResult = result.isPresent() && result.code != code::null;
  if (hasResult && wave.run.options.checkRules) {
    // A load may overwrite the result of an earlier one that is sure to arrive first.
    Tickets arrived = completedCounts;
    Queue queue = *queues.begin();
    if (queue == Queue::Lds || (queue == Queue::Vector && chip.has(Trait::VmemWritesInOrder)))
      arrived[size_t(queue)] = UINT32_MAX;
    if (wave.exec() || queue == Queue::Scalar)
      checkArrived(chip, result, arrived, Use::Write);
  }

  // Before gfx10, a FLAT instruction leaves at once the counter of the path that it does not take.
  bool countsInBoth = step.info->format == Format::Flat && chip.generation >= Generation::Gfx10;
  bool countsAsLoad =
      step.has(Flag::Load) || result.isPresent() || !step.info->writesMemory() || !chip.has(Trait::StoreCounter);
  Pending pending{.load = &step};
  auto count = [&](Queue queue) { return issuedCounts[size_t(queue)] += queue != Queue::Vector || countsAsLoad; };
  for (Queue queue : queues)
    pending.tickets[size_t(queue)] = count(queue);
  if (countsInBoth)
    for (Queue queue : {Queue::Vector, Queue::Lds})
      if (std::ranges::find(queues, queue) == queues.end())
        count(queue);
  bool isEmptyFlat = step.info->format == Format::Flat && !wave.exec();
  if (hasResult && wave.run.options.checkRules && !isEmptyFlat && result.code + result.dwords <= code::end) {
    std::fill_n(&registers[result.code], result.dwords, pending);
    unchecked.add(result);
  }
  // gfx6 reads the data of a store as late as those of an export [LLVM: vmemWriteNeedsExpWaitcnt].
  if (chip.generation == Generation::Gfx6 && step.isVmem() && step.info->writesMemory())
    issueLateRead(wave, step, {&step.sources[slot::data], 1});
}

void Waits::issueLateRead(const Wave& wave, const Step& step, std::span<const Operand> ranges) {
  Pending pending{.load = &step, .isLateRead = true};
  pending.tickets[size_t(Queue::Export)] = ++issuedCounts[size_t(Queue::Export)];
  for (Operand range : ranges) {
    if (!wave.run.options.checkRules || !isRegister(range))
      continue;
    // An atomic's result may be on its way to the same registers.
    for (unsigned name = range.code; name < unsigned(range.code + range.dwords); ++name)
      if (!unchecked.has(name) || registers[name].load != &step || registers[name].isLateRead)
        registers[name] = pending;
    unchecked.add(range);
    readLate.add(range);
  }
}

void Waits::await(Queue queue, unsigned count) {
  uint32_t& done = completedCounts[size_t(queue)];
  if (issued(queue) - done > count && (queue != Queue::Scalar || count == 0))
    done = issued(queue) - count;
  if (queue == Queue::Export && done == issued(queue))
    readLate = {};
}

RegisterSet registersAwaitedBy(const Step& step) {
  RegisterSet set;
  for (Operand range : step.reads)
    set.add(range);
  if (step.isValu() || step.has(Flag::Salu))
    for (Operand range : step.writes)
      set.add(range);
  return set;
}

void Waits::checkEach(const Chip& chip, const Step& step) {
  if (step.info->format == Format::Vinterp)
    await(Queue::Export, controlsOf<InterpolationControls>(step.modifiers).outstanding);
  for (Operand range : step.reads)
    checkArrived(chip, range, completedCounts, Use::Read);
  if (step.isValu() || step.has(Flag::Salu))
    for (Operand range : step.writes)
      checkArrived(chip, range, completedCounts, Use::Write);
  unchecked.remove(step.awaited);
  unchecked.add(readLate);
}

void Waits::checkArrived(const Chip& chip, Operand range, const Tickets& arrived, Use use) const {
  for (unsigned name = range.code; name < unsigned(range.code + range.dwords); ++name) {
    if (!unchecked.has(name) || (registers[name].isLateRead && use == Use::Read))
      continue;
    for (size_t index = 0; index < arrived.size(); ++index)
      if (registers[name].tickets[index] > arrived[index])
        reportMissingWait(chip, name, Queue(index), use);
  }
}

[[gnu::noinline]] void Waits::reportMissingWait(const Chip& chip, unsigned name, Queue queue, Use use) const {
  const Pending& pending = registers[name];
  report(Status::BrokenRule, "missing wait: ", toString(Operand::registers(OperandCode(name))), " is ",
         use == Use::Read ? "read" : "overwritten", " before '", toString(chip, *pending.load), "' has surely ",
         pending.isLateRead ? "read" : "written", " it; it needs ", counterName(chip, queue), '(',
         queue == Queue::Scalar ? 0 : issued(queue) - pending.tickets[size_t(queue)],
         ") [ISA manuals: Data Dependency Resolution]");
}

} // namespace swell::emulator
