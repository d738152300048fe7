#include "emit/loop_report.h"

#include "ir/module.h"
#include "support/text.h"
#include "target/model/occupancy.h"
#include "target/model/simulation.h"

#include <map>

namespace swell::emit {
namespace {

constexpr size_t mostLoops = 3;
constexpr size_t mostWaits = 4;
constexpr unsigned leastWaitPercent = 2;

/// By `target::Unit`.
constexpr struct {
  const char* name;
  const char* queue;
  const char* result;
} unitWords[target::unitCount] = {
    {"", "", "an ALU result"},
    {"scalar", "the scalar unit", "a scalar result"},
    {"vector", "the vector unit", "an ALU result"},
    {"transcendental", "the transcendental unit", "an ALU result"},
    {"matrix", "the matrix unit", "an ALU result"},
    {"lds", "the LDS unit", "an LDS access"},
    {"memory", "the memory unit", "a memory access"},
};

const char* describeStall(target::Stall stall, target::Unit unit) {
  const char* words[target::stallCount] = {unitWords[size_t(unit)].queue, unitWords[size_t(unit)].result, "a barrier",
                                           "wait states"};
  return words[size_t(stall)];
}

std::vector<LoopReport::Wait> longestWaits(const ir::Function& kernel, const HotLoop& loop,
                                           const target::LoopTiming& timing) {
  target::MachineModel model(kernel.subtarget);
  std::map<std::pair<std::string, std::string>, uint64_t> lost;
  for (auto [instruction, location, stalls] : llvm::zip(loop.instructions, loop.locations, timing.stalls))
    for (auto [stall, cycles] : llvm::enumerate(stalls))
      if (cycles)
        lost[{describeStall(target::Stall(stall), model.timingOf(instruction.opcode).unit),
              describeLocation(*kernel.module, location)}] += cycles;
  std::vector<LoopReport::Wait> waits;
  for (const auto& [key, cycles] : lost)
    if (uint32_t percent = cycles * 100 / timing.cycles; percent >= leastWaitPercent)
      waits.push_back({key.first, key.second, percent});
  std::ranges::stable_sort(waits, std::greater(), &LoopReport::Wait::percent);
  waits.resize(std::min(waits.size(), mostWaits));
  return waits;
}

} // namespace

std::string describeLocation(const ir::Module& module, uint32_t index) {
  if (index >= module.locations.size() || module.locations[index].line == 0)
    return {};
  return concat(module.files[module.locations[index].file].name, ':', module.locations[index].line);
}

std::vector<HotLoop> findHotLoops(const mir::Code& code) {
  std::vector<std::pair<uint32_t, HotLoop>> loops; // with their depths
  uint32_t firstCandidate = 0;                     // a loop that starts earlier holds another
  for (uint32_t latch = 0; latch < code.blocks.size(); ++latch) {
    for (const mir::CodeInstruction& branch : code.blocks[mir::BlockId(latch)].instructions) {
      if (branch.reference != mir::Reference::Block || branch.referent > latch || branch.referent < firstCandidate)
        continue;
      firstCandidate = latch + 1;
      HotLoop& loop = loops.emplace_back(code.blocks[mir::BlockId(latch)].loopDepth, HotLoop()).second;
      for (uint32_t block = branch.referent; block <= latch; ++block) {
        for (const mir::CodeInstruction& instruction : code.blocks[mir::BlockId(block)].instructions) {
          loop.instructions.push_back(instruction);
          loop.locations.push_back(instruction.location);
        }
      }
    }
  }
  // A loop is taken to run eight times for each time that it is entered.
  std::ranges::stable_sort(loops, std::greater(), [](const auto& loop) {
    return loop.second.instructions.size() << 3 * std::min(loop.first, 8u);
  });
  std::vector<HotLoop> hottest;
  for (auto& [depth, loop] : std::span(loops).first(std::min(loops.size(), mostLoops)))
    hottest.push_back(std::move(loop));
  return hottest;
}

LoopReport reportOnLoop(const ir::Function& kernel, const HotLoop& loop, unsigned occupancy) {
  unsigned groupWaves = minimumOccupancy(kernel.subtarget, kernel.maxFlatWorkgroupSize);
  unsigned groups = std::max(occupancy / groupWaves, 1u);
  target::LoopTiming timing = simulateLoop(kernel.subtarget, loop.instructions, groups, groupWaves);
  LoopReport report{.line = describeLocation(*kernel.module, loop.locations.back()),
                    .instructions = uint32_t(loop.instructions.size()),
                    .waves = groups * groupWaves,
                    .cycles = timing.cycles,
                    .waits = longestWaits(kernel, loop, timing)};
  for (unsigned unit = 1; unit < target::unitCount; ++unit)
    if (timing.busy[unit])
      report.busy.push_back({unitWords[unit].name, uint32_t(uint64_t(timing.busy[unit]) * 100 / timing.cycles)});
  std::ranges::stable_sort(report.busy, std::greater(), &LoopReport::Busy::percent);
  return report;
}

} // namespace swell::emit
