#include "check/reference/interpreter.h"

#include "check/reference/addresses.h"
#include "check/reference/wave.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <deque>

namespace swell::check {
namespace {

constexpr uint64_t packetBytes = 64;

/// An invented input gets as much LDS as it turns out to use.
uint64_t ldsBound(const Input& input, uint32_t given) {
  return input.invent ? dynamicLocalStride / 4 : given;
}

/// Writes the fields of the ABI's structures that a launch determines. The others stay undefined.
void writeLaunchFields(Dispatch& dispatch) {
  const Input& input = dispatch.input;
  auto write = [&](const Scalar& base, uint64_t offset, unsigned bytes, uint64_t value) {
    dispatch.outcome.memory.write(base.bits + offset, bytes, {.bits = value});
  };
  const Scalar& hidden = dispatch.implicitArguments;
  for (unsigned axis = 0; axis < 3; ++axis) {
    write(dispatch.packet, 4 + 2 * axis, 2, input.block[axis]);
    write(dispatch.packet, 12 + 4 * axis, 4, input.grid[axis]);
    if (dispatch.program.codeObjectVersion < 5) {
      write(hidden, 8 * axis, 8, input.offset[axis]);
      continue;
    }
    write(hidden, 4 * axis, 4, input.grid[axis] / input.block[axis]);
    write(hidden, 12 + 2 * axis, 2, input.block[axis]);
    write(hidden, 18 + 2 * axis, 2, input.grid[axis] % input.block[axis]);
    write(hidden, 40 + 8 * axis, 8, input.offset[axis]);
  }
  write(dispatch.packet, 2, 2, input.dimensions);
  if (dispatch.program.codeObjectVersion >= 5)
    write(hidden, 64, 2, input.dimensions);
}

void writeArguments(Dispatch& dispatch, const Function& kernel) {
  const Input& input = dispatch.input;
  if (input.arguments.size() != kernel.parameters.size())
    undecided("the launch has ", input.arguments.size(), " arguments for ", kernel.parameters.size(), " parameters");
  uint64_t hiddenOffset = llvm::alignTo(kernel.argumentBytes, 8);
  dispatch.arguments = dispatch.pointerTo({argumentBase, hiddenOffset + kernel.bounds.hiddenArgumentBytes});
  dispatch.implicitArguments = dispatch.arguments;
  dispatch.implicitArguments.bits += hiddenOffset;
  dispatch.packet = dispatch.pointerTo({packetBase, packetBytes});

  Memory& memory = dispatch.outcome.memory;
  for (size_t index = 0; index < input.arguments.size(); ++index) {
    const Input::Argument& argument = input.arguments[index];
    const Parameter& parameter = kernel.parameters[index];
    uint64_t address = argumentBase + parameter.offset;
    unsigned copies = parameter.perLane ? input.block[0] : 1;
    if (argument.localBytes) {
      Scalar pointer = dispatch.pointerTo({localArgumentAddress(index), ldsBound(input, argument.localBytes)});
      for (unsigned lane = 0; lane < copies; ++lane)
        memory.write(address + 4 * lane, 4, castAddress(pointer, Space::Flat, Space::Local));
    }
    for (size_t byte = 0; byte < std::min<size_t>(argument.bytes.size(), copies * parameter.bytes); ++byte)
      memory.write(address + byte, 1, {.bits = argument.bytes[byte]});
  }
  writeLaunchFields(dispatch);
}

void run(Wave& wave) {
  try {
    wave.run();
  } catch (const Undecided&) {
    wave.dispatch.outcome.stoppedAt = wave.current;
    throw;
  }
}

void runGroup(Dispatch& dispatch, const Function& kernel) {
  const Input& input = dispatch.input;
  unsigned items = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    uint32_t before = dispatch.groupId[axis] * input.block[axis];
    dispatch.groupSize[axis] = std::min(input.block[axis], input.grid[axis] - before);
    items *= dispatch.groupSize[axis];
  }
  std::deque<Wave> waves;
  unsigned waveSize = dispatch.hardware.waveSize;
  for (unsigned first = 0; first < items; first += waveSize)
    run(waves.emplace_back(dispatch, kernel, first, std::min(waveSize, items - first)));
  while (std::ranges::any_of(waves, [](const Wave& wave) { return wave.state == Wave::State::AtBarrier; })) {
    dispatch.barrierTime = ++dispatch.time;
    for (Wave& wave : waves) {
      if (wave.state != Wave::State::AtBarrier)
        continue;
      wave.state = Wave::State::Running;
      run(wave);
    }
  }
  if (!input.lenient)
    dispatch.outcome.memory.endGroup();
  ++dispatch.groupNumber;
}

void runGrid(Dispatch& dispatch, const Function& kernel) {
  const Input& input = dispatch.input;
  if (uint64_t(input.block[0]) * input.block[1] * input.block[2] > Wave::itemsPerGroup)
    undecided("the work-group is too large");
  auto groups = [&](unsigned axis) { return llvm::divideCeil(input.grid[axis], input.block[axis]); };
  auto& [x, y, z] = dispatch.groupId;
  for (z = 0; z < groups(2); ++z)
    for (y = 0; y < groups(1); ++y)
      for (x = 0; x < groups(0); ++x)
        runGroup(dispatch, kernel);
}

} // namespace

Outcome interpret(const Program& program, const Function& kernel, const Input& input, const Hardware& hardware,
                  uint64_t stepLimit) {
  Outcome outcome(program, input);
  Dispatch dispatch{program, input, hardware, outcome, stepLimit};
  for (const Symbol& symbol : program.symbols)
    dispatch.objects.push_back(
        {symbol.object.address, symbol.dynamic ? ldsBound(input, input.dynamicLds) : symbol.object.size});
  if (input.lenient)
    outcome.guess = "the IR is not well defined, or the host cannot see what it stores";
  try {
    writeArguments(dispatch, kernel);
    runGrid(dispatch, kernel);
  } catch (const Undecided& stop) {
    outcome.undecided = stop.reason;
  }
  return outcome;
}

} // namespace swell::check
