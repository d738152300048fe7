#include "emulator/execution/executor.h"

#include "emulator/execution/trace.h"
#include "emulator/graphics/shader_state.h"

#include <algorithm>
#include <utility>

namespace swell::emulator {

namespace {

using Visit = Paths::Visit;

constexpr size_t mostVisits = 100'000;
/// The limit counts no waits, but a loop of little else must end too.
constexpr unsigned waitsPerInstruction = 8;

void checkRegisters(Wave& wave, const Step& step) {
  const RegisterCounts& granted = wave.run.granted;
  if (step.needs.vgprs > granted.vgprs)
    report(Status::BrokenRule, "v", step.needs.vgprs - 1, " is beyond the ", granted.vgprs,
           " VGPRs that the descriptor declares");
  if (step.needs.agprs > granted.agprs)
    report(Status::BrokenRule, "a", step.needs.agprs - 1, " is beyond the ", granted.agprs,
           " AGPRs that the descriptor declares");
  if (step.needs.vgprs && wave.releasedVgprs)
    report(Status::BrokenRule, "a VGPR is used after the wave has released them");
  wave.used.include(step.needs);
  if (wave.used.sgprs + wave.used.reservedSgprs > granted.sgprs)
    report(Status::BrokenRule, wave.used.sgprs, " SGPRs, and ", wave.used.reservedSgprs,
           " for VCC and its like, are beyond the ", granted.sgprs, " that the descriptor declares");
}

/// One time slice of a wave. It remembers where it is, for reports.
class Slice {
public:
  Slice(Wave& wave, Paths& paths) : wave(wave), run(wave.run), paths(paths) {}

  void take() {
    try {
      uint64_t end = wave.clock + timeSlice;
      for (Visit* visit = nullptr; wave.state == Wave::State::Running && wave.clock < end;) {
        step = nullptr;
        visit = visit ? &successorOf(*visit) : &paths.visitOf(wave);
        if (mayRunFast(*visit))
          runFast(*visit->block);
        else
          runChecked(*visit);
        wave.hazards = visit->after;
        if (wave.pc == run.exit)
          reachExit(wave, step);
      }
    } catch (Report& stop) {
      if (stop.status != Status::Cancelled)
        addPlace(stop, wave, step);
      throw;
    }
  }

private:
  Visit& successorOf(Visit& visit) {
    Visit*& successor = visit.successors[wave.pc != visit.address + visit.block->bytes];
    if (!successor || successor->address != wave.pc)
      successor = &paths.visitOf(wave);
    return *successor;
  }

  /// Whether nothing can be reported but what the handlers and the waits find.
  bool mayRunFast(const Visit& visit) {
    const Block& block = *visit.block;
    uint64_t limit = run.options.instructionLimit;
    RegisterCounts used = wave.used;
    used.include(block.needs);
    if (!visit.after || run.options.trace || run.instructions + block.instructions > limit ||
        (wave.clock + block.steps.size()) / waitsPerInstruction > limit || wave.releasedVgprs ||
        used.sgprs + used.reservedSgprs > run.granted.sgprs)
      return false;
    wave.used = used;
    return true;
  }

  void runFast(const Block& block) {
    wave.pc += block.bytes;
    wave.clock += block.steps.size();
    run.instructions += block.instructions;
    bool checksAll = wave.waits.concerns(block.awaited);
    for (auto [next, executeFast, awaitsLoad] : block.steps) {
      step = next;
      if (checksAll || awaitsLoad)
        wave.waits.check(wave.chip, *next);
      executeFast(wave, *next);
    }
  }

  void runChecked(Visit& visit) {
    const Options& options = run.options;
    Hazards hazards = *wave.hazards;
    for (const Block::Entry& entry : visit.block->steps) {
      step = entry.step;
      run.instructions += !step->has(Flag::Wait);
      if (run.instructions > options.instructionLimit || ++wave.clock / waitsPerInstruction > options.instructionLimit)
        report(Status::LimitReached, "the kernel has not ended after ", options.instructionLimit, " instructions");
      checkRegisters(wave, *step);
      if (options.checkRules) {
        if (step->problem)
          report(Status::BrokenRule, step->problem);
        wave.waits.check(wave.chip, *step);
        hazards.check(run, *step);
      }
      wave.pc += step->bytes;
      if (options.trace)
        executeTraced(wave, *step);
      else
        step->executeFast(wave, *step);
    }
    hazards.forgetOld(run);
    visit.after = paths.intern(hazards);
  }

  Wave& wave;
  Run& run;
  Paths& paths;
  const Step* step = nullptr;
};

} // namespace

Visit& Paths::visitOf(const Wave& wave) {
  const LoadedProgram& loaded = programAt(wave.run, wave.pc);
  Visit*& visit = visitsByEntry[{wave.pc, wave.hazards}];
  if (!visit)
    visit = &visits.emplace_back(Visit{wave.pc, &loaded.program->blockAt(wave.pc - loaded.address, wave.chip)});
  return *visit;
}

void Paths::forgetIfFull(std::span<Wave> waves) {
  if (visits.size() < mostVisits)
    return;
  auto forgotten = std::exchange(states, {});
  for (Wave& wave : waves)
    wave.hazards = intern(*wave.hazards);
  visits.clear();
  visitsByEntry.clear();
}

const LoadedProgram& programAt(const Run& run, uint64_t address) {
  for (const LoadedProgram& loaded : run.programs)
    if (address - loaded.address <= loaded.program->object.imageBytes())
      return loaded;
  report(Status::MemoryFault, "control reaches ", Hex{address}, ", where no code is");
}

void runWave(Wave& wave, Paths& paths) {
  Slice(wave, paths).take();
}

} // namespace swell::emulator
