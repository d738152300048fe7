#include "emulator/execution/work_group.h"

#include "emulator/execution/dispatcher.h"
#include "emulator/execution/launch_state.h"
#include "emulator/execution/trace.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

namespace swell::emulator {

using namespace target;

namespace {

/// A work-group that polls yields at once, unless it also changes memory: then after so many time slices.
constexpr unsigned patience = 64;
constexpr size_t mostStates = 4096;

uint64_t hashOf(const void* bytes, size_t size) {
  return llvm::xxh3_64bits(llvm::ArrayRef(static_cast<const uint8_t*>(bytes), size));
}

uint64_t hashOf(const Wave& wave) {
  uint64_t hash = llvm::hash_combine(wave.pc, wave.state, wave.scc, hashOf(wave.scalars.data(), sizeof wave.scalars),
                                     hashOf(wave.scratch.data(), wave.scratch.size()));
  for (auto [first, count] : {std::pair(0u, wave.run.granted.vgprs), {maxVgprs, wave.run.granted.agprs}})
    for (unsigned index = first; index < first + count; ++index)
      hash = llvm::hash_combine(hash, hashOf(wave.vectors[index].data(), wave.size * sizeof(uint32_t)));
  return hash;
}

} // namespace

void WorkGroupRunner::start(std::array<uint32_t, 3> id) {
  const Dispatch& dispatch = run.dispatch;
  auto wavesFor = [&](std::array<uint32_t, 3> size) {
    return (size[0] * size[1] * size[2] - 1) / run.chip.waveSize + 1;
  };
  run.garbage = Garbage(run.options.garbageSeed, run.groupNumber + 1);
  group.id = id;
  group.lds.resize(run.ldsBytes);
  run.garbage.fill(group.lds.data(), group.lds.size());
  if (run.options.setLds)
    run.options.setLds(group.lds);
  for (unsigned axis = 0; axis < 3; ++axis)
    group.size[axis] = std::min(dispatch.block[axis], dispatch.grid[axis] - id[axis] * dispatch.block[axis]);
  group.waveCount = wavesFor(group.size);
  group.barriersOpened = group.barriersCompleted = 0;
  group.isBarrierOverdue = false;
  group.polling.start();
  if (run.options.checkRules && run.options.checkLdsRaces)
    group.races.start(run.ldsBytes, group.waveCount);
  watch = {};

  size_t perWave = run.granted.agprs ? maxVgprs + run.granted.agprs : run.granted.vgprs;
  if (!vectors)
    vectors = std::make_unique_for_overwrite<Lanes[]>(perWave * wavesFor(dispatch.block) + 1);
  const Hazards* noHazards = paths.intern({});
  waves.clear();
  waves.reserve(group.waveCount);
  for (unsigned index = 0; index < group.waveCount; ++index) {
    Wave& wave = waves.emplace_back(run, group, index, &vectors[index * perWave]);
    wave.hazards = noHazards;
    startWave(wave);
  }
}

/// Completes the next barrier if every wave that still lives has signalled it, and lets the waves that wait go on.
void WorkGroupRunner::releaseBarrier() {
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

void WorkGroupRunner::yieldIfWaiting() {
  uint64_t clock = 0;
  for (const Wave& wave : waves)
    clock += wave.clock;
  if (clock - watch.clock < timeSlice)
    return;
  watch.clock = clock;
  auto [repeated, changedMemory] = group.polling.take();
  watch.changedMemory |= changedMemory;
  if (changedMemory)
    watch.states.clear();
  if (!repeated || (changedMemory && (repeated->isLds || ++watch.busyLooks % patience)))
    return;
  // No other work-group can change LDS.
  bool isDeadlocked = repeated->isLds ? repeatsState(watch.memoryVersion)
                                      : !run.dispatcher->yieldTurn(run, watch.changedMemory,
                                                                   repeatsState(run.dispatcher->memoryVersion()) &&
                                                                       !watch.changedMemory);
  if (isDeadlocked)
    reportDeadlock(*repeated);
  watch.changedMemory &= repeated->isLds;
}

bool WorkGroupRunner::repeatsState(uint64_t memoryVersion) {
  if (std::exchange(watch.memoryVersion, memoryVersion) != memoryVersion || watch.states.size() > mostStates)
    watch.states.clear();
  uint64_t hash = hashOf(group.lds.data(), group.lds.size());
  for (const Wave& wave : waves)
    hash = llvm::hash_combine(hash, hashOf(wave));
  return !watch.states.insert(hash).second;
}

void WorkGroupRunner::reportDeadlock(const Polling::Read& read) const {
  Report stop{Status::Deadlock, read.isLds
                                    ? concat("deadlock: the work-group waits for LDS address ", Hex{read.address},
                                             " to change, and none of its waves will change it")
                                    : concat("deadlock: every work-group that runs is waiting, this one for ",
                                             run.memory.describe(read.address), ", to change")};
  if (read.lane < maxLanes)
    stop.lane = read.lane;
  addPlace(stop, *read.wave, read.step);
  throw stop;
}

void WorkGroupRunner::runGroup(std::array<uint32_t, 3> id) {
  start(id);
  auto findIn = [&](Wave::State state) { return std::ranges::find(waves, state, &Wave::state); };
  for (bool runs = true; runs;) {
    for (Wave& wave : waves) {
      if (run.instructions >= nextCheckIn) {
        run.dispatcher->checkIn(run);
        nextCheckIn = run.instructions + timeSlice;
      }
      runWave(wave, paths);
    }
    releaseBarrier();
    paths.forgetIfFull(waves);
    runs = findIn(Wave::State::Running) != waves.end();
    if (runs)
      yieldIfWaiting();
  }
  if (auto stuck = findIn(Wave::State::AtBarrier); stuck != waves.end()) {
    const LoadedProgram& loaded = programAt(run, stuck->pc);
    Report stop{Status::BrokenRule,
                concat("a barrier never completes; at ", loaded.program->describe(stuck->pc - 4 - loaded.address))};
    addPlace(stop, *stuck, nullptr);
    throw stop;
  }
}

} // namespace swell::emulator
