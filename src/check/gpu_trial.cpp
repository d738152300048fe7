// An input fixes the addresses of its memory, and a GPU chooses its own. So the memory behind each pointer argument
// becomes a buffer that can lie anywhere. That is wrong for a kernel that finds pointers in memory, or computes with
// their bits, so the emulator tries the moved input first.

#include "check/gpu_trial.h"

#include "check/reference/addresses.h"
#include "support/error.h"

#include <cstring>

namespace swell::check {
namespace {

using emulator::LaunchArgument;

constexpr uint64_t largestBuffer = 64 << 20;
constexpr uint64_t keptAlignment = 256; ///< that of HIP's allocations

/// A launch whose buffers can move, with the address at which the input has each.
struct MovableLaunch {
  emulator::Launch launch;
  std::vector<uint64_t> origins;
};

MovableLaunch makeMovable(emulator::Launch launch, const Outcome& outcome) {
  std::vector<emulator::MemoryContents> memory = std::exchange(launch.memory, {});
  std::vector<uint64_t> origins(launch.arguments.size());
  for (size_t index = 0; index < origins.size(); ++index) {
    LaunchArgument& argument = launch.arguments[index];
    uint64_t pointer = 0;
    if (argument.bytes.size() == sizeof pointer)
      std::memcpy(&pointer, argument.bytes.data(), sizeof pointer);
    uint64_t first = pointer;
    uint64_t end = 0;
    for (const auto& [address, bytes] : memory) {
      if (address >> regionBits == pointer >> regionBits) {
        first = std::min(first, address);
        end = std::max({end, pointer, address + bytes.size()});
      }
    }
    if (!end)
      continue;
    origins[index] = first -= first % keptAlignment;
    if (end - first > largestBuffer)
      fail("a buffer spans more than ", largestBuffer >> 20, " MiB");
    argument = {.kind = LaunchArgument::Kind::Buffer, .offset = pointer - first};
    for (uint64_t address = first; address < end; ++address)
      argument.bytes.push_back(outcome.memory.initialByte(address));
  }
  return {std::move(launch), std::move(origins)};
}

Trial compare(const MovableLaunch& moved, const emulator::LaunchResult& result, const Machine& machine,
              const Input& input, const Outcome& outcome, const Expected& expected) {
  Trial trial{.instructions = result.outcome.instructions};
  if (!result.outcome.completed())
    return {Trial::Result::Differs, result.outcome.report};
  for (size_t index = 0; index < moved.origins.size(); ++index) {
    const std::vector<uint8_t>& buffer = result.buffers[index];
    uint64_t origin = moved.origins[index];
    for (const Stored& stored : expected.visible) {
      if (stored.address < origin || stored.address + stored.bytes > origin + buffer.size())
        continue;
      uint64_t actual = 0;
      std::memcpy(&actual, &buffer[stored.address - origin], stored.bytes);
      ++trial.compared;
      if (!permits(stored.value, actual))
        return {Trial::Result::Differs, describeMismatch(stored, actual, machine.program, input)};
    }
    for (size_t offset = 0; offset < buffer.size(); ++offset) {
      if (buffer[offset] == moved.launch.arguments[index].bytes[offset])
        continue;
      if (const Cell* cell = outcome.memory.find(origin + offset); !cell || !cell->store)
        return {Trial::Result::Differs,
                concat("at ", describeAddress(origin + offset, machine.program, input), "\n  the code stores the byte ",
                       Hex{buffer[offset]}, "\n  the IR stores nothing")};
    }
  }
  return trial;
}

} // namespace

Trial runOnGpu(const Machine& machine, const Input& input, const Outcome& outcome, const Expected& expected,
               const std::function<emulator::LaunchResult(const emulator::Launch&)>& gpu) {
  try {
    MovableLaunch moved = makeMovable(machine.record(input, outcome), outcome);
    emulator::Options options{.instructionLimit = 1'000'000 + 200 * outcome.steps, .checkRules = false};
    Trial emulated = compare(moved, runLaunch(machine.code, moved.launch, options), machine, input, outcome, expected);
    if (emulated.result != Trial::Result::Matches)
      fail("it depends on where its memory lies");
    if (!emulated.compared)
      fail("nothing is stored to its buffers");
    Trial trial = compare(moved, gpu(moved.launch), machine, input, outcome, expected);
    trial.instructions = emulated.instructions;
    if (trial.result == Trial::Result::Differs)
      trial.report = "on the GPU, but not on the emulator: " + trial.report;
    return trial;
  } catch (const Error& error) {
    return {Trial::Result::CannotRun, concat("the input cannot run on a GPU: ", error.what())};
  }
}

} // namespace swell::check
