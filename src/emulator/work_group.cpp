#include "emulator/work_group.h"

#include "emulator/launch_state.h"
#include "emulator/program.h"
#include "emulator/source_lines.h"
#include "emulator/trace.h"

#include <algorithm>
#include <utility>

namespace swell::emulator {

using namespace target;

namespace {

/// A wave yields after so many instructions, in case it spins on what another wave will do.
constexpr unsigned timeSlice = 4096;

const LoadedProgram& programAt(const Run& run, uint64_t address) {
  for (const LoadedProgram& loaded : run.programs)
    if (address - loaded.address <= UINT32_MAX)
      return loaded;
  report(Status::MemoryFault, "control reaches ", Hex{address}, ", where no code is");
}

void checkRegisters(Wave& wave, const Step& step) {
  const RegisterCounts& granted = wave.run.granted;
  RegisterCounts& used = wave.used;
  if (step.needs.vgprs > granted.vgprs)
    report(Status::BrokenRule, "v", step.needs.vgprs - 1, " is beyond the ", granted.vgprs,
           " VGPRs that the descriptor declares");
  if (step.needs.agprs > granted.agprs)
    report(Status::BrokenRule, "a", step.needs.agprs - 1, " is beyond the ", granted.agprs,
           " AGPRs that the descriptor declares");
  if (step.needs.vgprs && wave.releasedVgprs)
    report(Status::BrokenRule, "a VGPR is used after the wave has released them");
  used.sgprs = std::max(used.sgprs, step.needs.sgprs);
  used.reservedSgprs = std::max(used.reservedSgprs, step.needs.reservedSgprs);
  if (used.sgprs + used.reservedSgprs > granted.sgprs)
    report(Status::BrokenRule, used.sgprs, " SGPRs, and ", used.reservedSgprs, " for VCC and its like, are beyond the ",
           granted.sgprs, " that the descriptor declares");
}

/// Runs one wave for a turn, and remembers where it is for reports.
class Turn {
public:
  explicit Turn(Wave& wave) : wave(wave), run(wave.run) {}

  void take() {
    try {
      for (unsigned count = 0; count < timeSlice && wave.state == Wave::State::Running; ++count) {
        fetch();
        execute();
      }
    } catch (Report& stop) {
      if (step) {
        std::string source = sourceLocation(loaded->program->object, step->offset);
        append(stop.message, "; at ", source, source.empty() ? "" : ", ", loaded->program->describe(step->offset), " '",
               toString(wave.chip, *step), "'");
      }
      append(stop.message, " in ", describe(wave));
      throw;
    }
  }

private:
  void fetch() {
    bool fallsThrough = step && wave.pc == loaded->address + step->offset + step->bytes;
    if (fallsThrough && step->next) {
      step = step->next;
      return;
    }
    const Step* previous = std::exchange(step, nullptr);
    const LoadedProgram& target = programAt(run, wave.pc);
    const Step& found = target.program->stepAt(wave.pc - target.address, wave.chip);
    if (fallsThrough)
      previous->next = &found;
    loaded = &target;
    step = &found;
  }

  void execute() {
    run.instructions += !step->has(Flag::Wait);
    if (run.instructions > run.options.instructionLimit || ++wave.clock / 8 > run.options.instructionLimit)
      report(Status::LimitReached, "the kernel has not ended after ", run.options.instructionLimit, " instructions");
    checkRegisters(wave, *step);
    if (run.options.checkRules) {
      if (step->problem)
        report(Status::BrokenRule, step->problem);
      wave.waits.check(wave.chip, *step);
      wave.hazards.check(wave, *step);
    }
    wave.pc += step->bytes;
    if (run.options.trace)
      executeTraced(wave, *step, *loaded->program);
    else
      step->execute(wave, *step);
  }

  Wave& wave;
  Run& run;
  const LoadedProgram* loaded = nullptr;
  const Step* step = nullptr;
};

void pollCancellation(Run& run) {
  if (!run.options.isCancelled || run.instructions < run.nextPoll)
    return;
  run.nextPoll = run.instructions + timeSlice;
  if (run.options.isCancelled())
    report(Status::Cancelled, "the run was cancelled");
}

/// Completes the next barrier if every wave that still lives has signalled it, and lets the waves that wait go on.
void releaseBarrier(WorkGroup& group, std::vector<Wave>& waves) {
  auto isLate = [&](const Wave& wave) {
    return wave.state != Wave::State::Ended && wave.barriersSignalled <= group.barriersCompleted;
  };
  if (std::ranges::any_of(waves, isLate))
    return;
  // A wave that has signalled and runs on is ordered with neither side, so give it a turn to reach its wait.
  bool anyRuns = std::ranges::count(waves, Wave::State::Running, &Wave::state);
  group.isBarrierOverdue = anyRuns && !group.isBarrierOverdue;
  if (group.isBarrierOverdue)
    return;
  for (const Wave& wave : waves)
    if (wave.state == Wave::State::Ended)
      group.races.arrive(wave.index, UINT32_MAX, UINT32_MAX);
  ++group.barriersCompleted;
  group.races.completeBarrier();
  for (Wave& wave : waves)
    if (wave.state == Wave::State::AtBarrier)
      wave.state = Wave::State::Running;
}

} // namespace

void runWorkGroup(Run& run, std::array<uint32_t, 3> id) {
  WorkGroup group{.id = id, .lds = std::vector<uint8_t>(run.ldsBytes)};
  run.garbage.fill(group.lds.data(), group.lds.size());
  if (run.options.setLds)
    run.options.setLds(group.lds);
  for (unsigned axis = 0; axis < 3; ++axis)
    group.size[axis] =
        std::min(run.dispatch.block[axis], run.dispatch.grid[axis] - id[axis] * run.dispatch.block[axis]);
  group.waveCount = (group.size[0] * group.size[1] * group.size[2] - 1) / run.chip.waveSize + 1;
  if (run.options.checkRules && run.options.checkLdsRaces)
    group.races.start(run.ldsBytes, group.waveCount);

  std::vector<Wave> waves;
  waves.reserve(group.waveCount);
  for (unsigned index = 0; index < group.waveCount; ++index)
    startWave(waves.emplace_back(run, group, index));

  auto findIn = [&](Wave::State state) { return std::ranges::find(waves, state, &Wave::state); };
  while (findIn(Wave::State::Running) != waves.end()) {
    for (Wave& wave : waves) {
      pollCancellation(run);
      Turn(wave).take();
    }
    releaseBarrier(group, waves);
  }
  if (auto stuck = findIn(Wave::State::AtBarrier); stuck != waves.end()) {
    const LoadedProgram& loaded = programAt(run, stuck->pc);
    report(Status::BrokenRule, "a barrier never completes; at ",
           loaded.program->describe(stuck->pc - 4 - loaded.address), " in ", describe(*stuck));
  }
}

} // namespace swell::emulator
