// An event simulation of the waves of one SIMD. They issue in order, share the units, and stall on operands, counters
// and barriers. Two runs of different lengths give the cost of a round without that of starting and ending.

#include "target/model/simulation.h"

#include "target/encoding/opcodes.h"
#include "target/model/counters.h"

#include <queue>

namespace swell::target {
namespace {

constexpr unsigned warmUpRounds = 3;
constexpr unsigned measuredRounds = 4;

struct Step {
  const Instruction* instruction;
  Timing timing;
  Wait wait;
  llvm::SmallVector<Event, 2> events;
};

/// When a result is there, and which step makes it.
struct Arrival {
  int32_t cycle = 0;
  uint32_t step = 0;

  auto operator<=>(const Arrival&) const = default;
};

struct Wave {
  uint32_t position = 0;
  int32_t arrivedAtBarrier = 0;
  PerCounter<std::vector<Arrival>> counted;
  std::vector<Arrival> registers{code::end};
};

class Simulation {
public:
  Simulation(const Pipeline& pipeline, std::span<const Step> steps, unsigned groups, unsigned groupWaves)
      : stalls(steps.size()), steps(steps), groupWaves(groupWaves), units(pipeline), waves(groups * groupWaves),
        atBarrier(groups) {}

  std::vector<std::array<uint32_t, stallCount>> stalls;

  /// Returns when the last wave ends.
  int32_t run(unsigned rounds) {
    for (unsigned index = 0; index < waves.size(); ++index)
      runnable.emplace(0, index);
    int32_t now = 0;
    while (!runnable.empty()) {
      unsigned index = 0;
      std::tie(now, index) = runnable.top();
      runnable.pop();
      if (waves[index].position < rounds * steps.size())
        advance(index, now);
    }
    return now;
  }

private:
  static std::span<Arrival> registersOf(Wave& wave, Operand operand) {
    bool isRegister = isScalarRegister(operand.code) || (operand.code >= code::firstVgpr && operand.code < code::end);
    return isRegister ? std::span(wave.registers).subspan(operand.code, operand.dwords) : std::span<Arrival>();
  }

  static Arrival lastNeeded(Wave& wave, const Step& step) {
    Arrival last;
    for (Operand source : step.instruction->sources)
      for (Arrival arrival : registersOf(wave, source))
        last = std::max(last, arrival);
    for (Counter counter : allCounters)
      if (size_t spared = step.wait.counts[counter]; spared != Wait::any && wave.counted[counter].size() > spared)
        last = std::max(last, wave.counted[counter].rbegin()[spared]);
    return last;
  }

  void hold(unsigned wave, int32_t now, int32_t until, uint32_t step, Stall cause) {
    stalls[step][size_t(cause)] += until - now;
    runnable.emplace(until, wave);
  }

  void advance(unsigned index, int32_t now) {
    Wave& wave = waves[index];
    uint32_t place = wave.position % steps.size();
    const Step& step = steps[place];
    if (Arrival needed = lastNeeded(wave, step); needed.cycle > now)
      return hold(index, now, needed.cycle, needed.step, Stall::Result);
    if (int32_t accepted = units.acceptsAt(step.timing.unit); accepted > now)
      return hold(index, now, accepted, place, Stall::Unit);
    ++wave.position;
    Opcode opcode = step.instruction->opcode;
    if (opcode == Opcode::s_barrier || opcode == Opcode::s_barrier_wait)
      return arriveAtBarrier(index, now, place);
    if (opcode == Opcode::s_nop)
      return hold(index, now, now + step.timing.issue, place, Stall::WaitStates);

    Arrival result{units.start(step.timing, now), place};
    for (Event event : step.events)
      wave.counted[event.counter].push_back(
          wave.counted[event.counter].empty() ? result : std::max(result, wave.counted[event.counter].back()));
    // Counters say when loads arrive, and wait states when matrix instructions end.
    if (!step.events.empty() || step.timing.unit == Unit::Matrix)
      result = {};
    for (Operand written : step.instruction->results)
      std::ranges::fill(registersOf(wave, written), result);
    runnable.emplace(now + step.timing.issue, index);
  }

  void arriveAtBarrier(unsigned index, int32_t now, uint32_t place) {
    unsigned group = index / groupWaves;
    waves[index].arrivedAtBarrier = now;
    if (++atBarrier[group] < groupWaves)
      return;
    atBarrier[group] = 0;
    for (unsigned each = group * groupWaves; each < (group + 1) * groupWaves; ++each)
      hold(each, waves[each].arrivedAtBarrier, now + steps[place].timing.issue, place, Stall::Barrier);
  }

  using Turn = std::pair<int32_t, unsigned>;

  std::span<const Step> steps;
  unsigned groupWaves;
  Units units;
  std::vector<Wave> waves;
  std::vector<unsigned> atBarrier; ///< by group
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> runnable;
};

} // namespace

LoopTiming simulateLoop(const Subtarget& subtarget, std::span<const Instruction> body, unsigned groups,
                        unsigned groupWaves) {
  MachineModel model(subtarget);
  unsigned waves = groups * groupWaves;
  LoopTiming loop;
  std::vector<Step> steps;
  for (const Instruction& instruction : body) {
    Timing timing = model.timingOf(instruction.opcode, instruction.modifiers);
    if (instruction.encoding == Encoding::DualY)
      timing = {.latency = timing.latency};
    auto wait = decodeWait(subtarget, {instruction.opcode, uint16_t(instruction.modifiers.immediate)});
    steps.push_back(
        {&instruction, timing, wait.value_or(Wait()),
         eventsOf(subtarget, instruction.opcode, instruction.modifiers, instruction.results[0].isPresent())});
    loop.busy[size_t(timing.unit)] += timing.busy * waves;
  }
  Simulation shorter(model.pipeline, steps, groups, groupWaves);
  Simulation longer = shorter;
  loop.cycles = (longer.run(warmUpRounds + measuredRounds) - shorter.run(warmUpRounds)) / measuredRounds;
  loop.cycles = std::max(loop.cycles, std::ranges::max(loop.busy));
  loop.stalls = std::move(longer.stalls);
  for (size_t step = 0; step < steps.size(); ++step) {
    for (unsigned cause = 0; cause < stallCount; ++cause) {
      uint32_t& lost = loop.stalls[step][cause];
      lost = (lost - std::min(lost, shorter.stalls[step][cause])) / (measuredRounds * waves);
    }
  }
  return loop;
}

} // namespace swell::target
