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
    Queue queue = *queues.begin();
    bool isInOrder = queue == Queue::Lds || (queue == Queue::Vector && chip.has(Trait::VmemWritesInOrder));
    if (wave.exec() || queue == Queue::Scalar)
      checkArrived(chip, result, Use::Write, isInOrder ? std::optional(queue) : std::nullopt);
  }

  // Before gfx10, a FLAT instruction leaves at once the counter of the path that it does not take.
  bool countsInBoth = step.info->format == Format::Flat && chip.generation >= Generation::Gfx10;
  bool countsAsLoad =
      step.has(Flag::Load) || result.isPresent() || !step.info->writesMemory() || !chip.has(Trait::StoreCounter);
  auto count = [&](Queue queue) { issuedCounts[size_t(queue)] += queue != Queue::Vector || countsAsLoad; };
  for (Queue queue : queues)
    count(queue);
  if (countsInBoth)
    for (Queue queue : {Queue::Vector, Queue::Lds})
      if (std::ranges::find(queues, queue) == queues.end())
        count(queue);
  bool isEmptyFlat = step.info->format == Format::Flat && !wave.exec();
  if (hasResult && wave.run.options.checkRules && !isEmptyFlat && result.code + result.dwords <= code::end) {
    Queue first = *queues.begin();
    Queue last = *std::prev(queues.end());
    std::fill_n(&registers[result.code], result.dwords,
                Pending{{Ticket{issued(last), last}, Ticket{issued(first), first}}, &step, /*isLateRead=*/false});
    unchecked.add(result);
  }
  // gfx6 reads the data of a store as late as those of an export [LLVM: vmemWriteNeedsExpWaitcnt].
  if (chip.generation == Generation::Gfx6 && step.isVmem() && step.info->writesMemory())
    issueLateRead(wave, step, {&step.sources[slot::data], 1});
}

void Waits::issueLateRead(const Wave& wave, const Step& step, std::span<const Operand> ranges) {
  Ticket ticket{++issuedCounts[size_t(Queue::Export)], Queue::Export};
  Pending pending{{ticket, ticket}, &step, /*isLateRead=*/true};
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
  auto hasArrived = [&](unsigned name) {
    return isComplete(registers[name].tickets[0]) && isComplete(registers[name].tickets[1]);
  };
  if (!unchecked.allInCommon(step.awaited, hasArrived)) {
    for (Operand range : step.reads)
      checkArrived(chip, range, Use::Read);
    if (step.isValu() || step.has(Flag::Salu))
      for (Operand range : step.writes)
        checkArrived(chip, range, Use::Write);
  }
  unchecked.remove(step.awaited);
  if (readsLate())
    unchecked.add(readLate);
}

void Waits::checkArrived(const Chip& chip, Operand range, Use use, std::optional<Queue> inOrder) const {
  for (unsigned name = range.code; name < unsigned(range.code + range.dwords); ++name) {
    if (!unchecked.has(name) || (registers[name].isLateRead && use == Use::Read))
      continue;
    for (Ticket ticket : registers[name].tickets)
      if (!isComplete(ticket) && ticket.queue != inOrder)
        reportMissingWait(chip, name, ticket, use);
  }
}

[[gnu::noinline]] void Waits::reportMissingWait(const Chip& chip, unsigned name, Ticket ticket, Use use) const {
  Queue queue = ticket.queue;
  const Pending& pending = registers[name];
  report(Status::BrokenRule, "missing wait: ", toString(Operand::registers(OperandCode(name))), " is ",
         use == Use::Read ? "read" : "overwritten", " before '", toString(chip, *pending.load), "' has surely ",
         pending.isLateRead ? "read" : "written", " it; it needs ", counterName(chip, queue), '(',
         queue == Queue::Scalar ? 0 : issued(queue) - ticket.number, ") [ISA manuals: Data Dependency Resolution]");
}

} // namespace swell::emulator
