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

  /// Whether even the longest slice stays within the limit.
  bool isFarFromLimit() const {
    constexpr uint64_t slack = timeSlice + Block::longest;
    uint64_t limit = run.options.instructionLimit;
    return run.instructions + slack <= limit && (wave.clock + slack) / waitsPerInstruction <= limit;
  }

  /// Whether nothing can be reported but what the handlers and the waits find.
  bool mayRunFast(const Visit& visit) {
    const RegisterCounts& needs = visit.block->needs;
    if (!visit.after || checksEachStep || wave.releasedVgprs)
      return false;
    if (needs.sgprs <= wave.used.sgprs && needs.reservedSgprs <= wave.used.reservedSgprs)
      return true;
    RegisterCounts used = wave.used;
    used.include(needs);
    if (used.sgprs + used.reservedSgprs > run.granted.sgprs)
      return false;
    wave.used = used;
    return true;
  }

  /// Says whether stale values need following from here on.
  bool checkSources() {
    wave.waits.check(wave.chip, *step);
    if (wave.staleValues.isEmpty())
      return false;
    wave.staleValues.follow(wave, *step);
    return true;
  }

  void runFast(const Block& block) {
    using enum Block::Awaits;
    wave.pc += block.bytes;
    wave.clock += block.steps.size();
    run.instructions += block.instructions;
    Block::Awaits checked = OwnLoad;
    if (wave.waits.concerns(block.awaited))
      checked = wave.waits.readsLate() ? Nothing : EarlierLoad;
    if (!wave.staleValues.isEmpty())
      checked = Nothing;
    for (auto [next, executeFast, awaits] : block.entries) {
      step = next;
      if (awaits >= checked && checkSources())
        checked = Nothing;
      executeFast(wave, *next);
    }
  }

  void runChecked(Visit& visit) {
    const Options& options = run.options;
    Hazards hazards = *wave.hazards;
    for (const Step* next : visit.block->steps) {
      step = next;
      run.instructions += !step->has(Flag::Wait);
      if (run.instructions > options.instructionLimit || ++wave.clock / waitsPerInstruction > options.instructionLimit)
        report(Status::LimitReached, "the kernel has not ended after ", options.instructionLimit, " instructions");
      checkRegisters(wave, *step);
      if (options.checkRules) {
        if (step->problem)
          report(Status::BrokenRule, step->problem);
        checkSources();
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
  const bool checksEachStep = run.options.trace || !isFarFromLimit();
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
