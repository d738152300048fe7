#include "check/machine.h"

#include "check/reference/addresses.h"
#include "check/store_log.h"
#include "support/error.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace swell::check {
namespace {

using emulator::LaunchArgument;
using emulator::Status;

/// Undefined symbols resolve to this, so that a code object loads. The interpreter stops before any use of one.
constexpr uint64_t undefinedSymbolAddress = 0x1000;

void fillLocalArguments(std::span<uint8_t> lds, const Input& input, std::span<const uint64_t> addresses) {
  for (size_t index = 0; index < addresses.size(); ++index)
    for (uint32_t offset = 0; offset < input.arguments[index].localBytes; ++offset)
      lds[addresses[index] + offset] = Memory::filler(localArgumentAddress(index) + offset);
}

/// Compares the emulator's memory with the interpreter's.
class Comparison {
public:
  Comparison(emulator::Memory& memory, const emulator::LoadedProgram& loaded, const Program& program,
             const Input& input)
      : memory(memory), loaded(loaded), program(program), input(input) {}

  void checkStored(std::span<const Stored> expected) {
    for (const Stored& stored : expected) {
      std::optional<uint64_t> address = machineAddress(stored.address);
      if (!address)
        continue;
      uint8_t bytes[8] = {};
      memory.read(*address, std::span(bytes, stored.bytes));
      auto actual = std::bit_cast<uint64_t>(bytes);
      ++trial.compared;
      if (!permits(stored.value, actual) && ++wrong == 1)
        trial.report = describeMismatch(stored, actual, program, input);
    }
    if (wrong > 1)
      append(trial.report, "\n  ", wrong, " of ", trial.compared, " values differ");
  }

  void checkLogged(const Expected& expected, StoreLog& log, std::span<const uint64_t> argumentAddresses) {
    trial.compared += expected.inLds.size() + expected.unplaced.size();
    const Stored* missing = log.findMissingFromLds(expected.inLds, program, argumentAddresses);
    missing = missing ? missing : log.findMissing(expected.unplaced);
    if (missing && ++wrong == 1)
      trial.report =
          concat("the code does not store the value ", Hex{missing->value.bits}, " of: ", describe(*missing->store));
  }

  void checkUntouched(const Memory& reference, uint64_t wildBytes) {
    memory.forEachStored([&](uint64_t address, std::span<const uint8_t> bytes) {
      for (size_t index = 0; index < bytes.size() && !wrong && isInputAddress(address); ++index, ++address) {
        const Cell* cell = reference.find(address);
        if ((cell && cell->store) || bytes[index] == reference.initialByte(address))
          continue;
        if (wildBytes) {
          --wildBytes;
          continue;
        }
        ++wrong;
        trial.report =
            concat("at ", describeAddress(address, program, input), "\n  the code stores the byte ", Hex{bytes[index]},
                   " over ", Hex{reference.initialByte(address)}, "\n  the IR stores nothing");
      }
    });
  }

  void checkSilence() {
    memory.forEachStored([&](uint64_t address, std::span<const uint8_t>) {
      if (++wrong == 1)
        trial.report =
            concat("at ", isInputAddress(address) ? describeAddress(address, program, input) : memory.describe(address),
                   "\n  the code stores there\n  the IR stores nothing");
    });
  }

  Trial trial;
  uint64_t wrong = 0;

private:
  std::optional<uint64_t> machineAddress(uint64_t address) const {
    if (isInputAddress(address))
      return address;
    for (const Symbol& symbol : program.symbols)
      if (uint64_t offset = address - symbol.object.address; offset < symbol.object.size)
        if (const emulator::Symbol* placed = emulator::codeObjectOf(*loaded.program).findSymbol(symbol.name))
          return loaded.address + placed->offset + offset;
    return std::nullopt;
  }

  emulator::Memory& memory;
  const emulator::LoadedProgram& loaded;
  const Program& program;
  const Input& input;
};

} // namespace

Hardware Machine::hardware() const {
  const emulator::Processor& processor = *emulator::codeObjectOf(*code).processor;
  return {.waveSize = kernel.waveSize(),
          .generation = static_cast<unsigned>(processor.generation),
          .fnuzFloat8 = !processor.has(emulator::Trait::OcpFloat8)};
}

emulator::Launch Machine::launchOf(const Input& input, const Outcome& outcome,
                                   std::vector<uint64_t>* ldsAddresses) const {
  emulator::Launch launch{.name = input.name, .kernel = kernel.name};
  launch.dispatch = {input.grid, input.block, input.dimensions, input.offset, input.dynamicLds};
  for (const Input::Argument& argument : input.arguments) {
    auto kind = argument.localBytes ? LaunchArgument::Kind::Local : LaunchArgument::Kind::Value;
    launch.arguments.push_back({kind, argument.bytes, argument.localBytes});
  }
  if (convention) {
    std::vector<uint64_t> addresses = convention->fill(input, launch);
    if (ldsAddresses)
      *ldsAddresses = std::move(addresses);
  }
  for (const Input::Buffer& buffer : input.buffers) {
    if (const Symbol* symbol = symbolAt(program, buffer.address))
      launch.variables.push_back({symbol->name, buffer.bytes});
    else
      launch.memory.push_back({buffer.address, buffer.bytes});
  }
  for (const Symbol& symbol : program.symbols) {
    if (!symbol.setByHost || !input.invent)
      continue;
    std::vector<uint8_t> bytes;
    for (uint64_t offset = 0; offset < symbol.object.size; ++offset)
      if (const Cell* cell = outcome.memory.find(symbol.object.address + offset); cell && cell->invented) {
        bytes.resize(offset);
        bytes.push_back(cell->initial);
      }
    if (!bytes.empty())
      launch.variables.push_back({symbol.name, bytes});
  }
  return launch;
}

emulator::Launch Machine::record(const Input& input, const Outcome& outcome) const {
  emulator::Launch launch = launchOf(input, outcome);
  if (!input.invent)
    return launch;
  for (uint64_t page : outcome.memory.pageAddresses()) {
    if (!isInputAddress(page))
      continue;
    if (launch.memory.empty() || launch.memory.back().address + launch.memory.back().bytes.size() != page)
      launch.memory.push_back({page});
    for (uint64_t address = page; address < page + Memory::pageSize; ++address)
      launch.memory.back().bytes.push_back(outcome.memory.initialByte(address));
  }
  return launch;
}

Trial Machine::run(const Input& input, const Outcome& outcome, const Expected& expected,
                   emulator::Options options) const {
  StoreLog log;
  std::vector<uint64_t> addresses;
  // A shader's first SGPR also locates PAL's global table, which small values must not put on top of the code.
  emulator::Device device({.first = emulator::layout::firstAllocation + (convention ? 0x7654'0000 : 0)});
  emulator::LoadedProgram loaded;
  emulator::Outcome ran;
  try {
    loaded = device.load(code, [](std::string_view) { return undefinedSymbolAddress; });
    emulator::Launch launch = launchOf(input, outcome, &addresses);
    emulator::setVariables(launch, loaded, device.memory);
    emulator::BoundLaunch bound = emulator::bindArguments(launch, kernel, device.memory);
    if (input.invent)
      device.memory.fillLazily([&](uint64_t address, std::span<uint8_t> page) {
        for (uint8_t& byte : page)
          byte = outcome.memory.initialByte(address++);
      });
    if (!convention)
      addresses = bound.addresses;
    // Where the stack has no bound, the host must give what the input needs.
    constexpr uint32_t bytesOfSavedRegisters = 512;
    options.dynamicStackBytes += outcome.stackBytes + outcome.callDepth * bytesOfSavedRegisters;
    options.checkLdsRaces = !outcome.storesRaced && !input.lenient;
    options.forgivesStrayAccesses = input.lenient;
    if (input.lenient)
      options.setLds = [&](std::span<uint8_t> lds) { fillLocalArguments(lds, input, addresses); };
    if (!expected.inLds.empty() || !expected.unplaced.empty())
      options.watchStores = [&](const emulator::WatchedStore& store) { log.add(store); };
    ran = device.run(loaded, kernel, bound.dispatch, options);
  } catch (const Error& refusal) {
    return {Trial::Result::CannotRun, concat("the emulator refuses the launch: ", refusal.what())};
  }
  if (llvm::StringRef report = ran.report; report.contains("the global table") && report.contains("must be aligned"))
    return {Trial::Result::CannotRun, "the argument that also locates PAL's global table is not aligned"};
  if (!ran.completed())
    return {ran.status == Status::Unsupported ? Trial::Result::CannotRun : Trial::Result::Differs, ran.report};

  Comparison comparison(device.memory, loaded, program, input);
  comparison.checkStored(expected.visible);
  comparison.checkLogged(expected, log, addresses);
  comparison.checkUntouched(outcome.memory, outcome.wildBytes);
  if (expected.isSilence)
    comparison.checkSilence();
  if (auto difference =
          convention ? convention->findDifference(outcome, ran.shader, comparison.trial.compared) : std::nullopt;
      difference && ++comparison.wrong == 1)
    comparison.trial.report = *difference;
  comparison.trial.instructions = ran.instructions;
  comparison.trial.result = comparison.wrong ? Trial::Result::Differs : Trial::Result::Matches;
  return comparison.trial;
}

Input inputOf(const emulator::Launch& launch, const Program& program, const Function& kernel,
              const Hardware& hardware) {
  const emulator::Dispatch& dispatch = launch.dispatch;
  Input input{launch.name,           dispatch.grid,       dispatch.block,
              dispatch.globalOffset, dispatch.dimensions, dispatch.dynamicLdsBytes};
  std::vector<emulator::MemoryContents> memory = launch.memory;
  for (const LaunchArgument& argument : launch.arguments) {
    size_t index = input.arguments.size();
    uint64_t address = argument.address.value_or(bufferAddress(index));
    if (argument.texture) {
      size_t bytes = index < kernel.parameters.size() ? kernel.parameters[index].bytes : 0;
      input.arguments.push_back(
          {describeTexture(*argument.texture, address, bytes, emulator::Generation(hardware.generation), memory)});
      if (argument.texture->image)
        input.buffers.push_back({address, argument.bytes});
      continue;
    }
    if (argument.kind != LaunchArgument::Kind::Buffer) {
      input.arguments.push_back({argument.bytes, argument.localBytes});
      continue;
    }
    auto pointer = std::bit_cast<std::array<uint8_t, 8>>(address);
    input.arguments.push_back({{pointer.begin(), pointer.end()}});
    input.buffers.push_back({address, argument.bytes});
  }
  for (const emulator::MemoryContents& contents : memory)
    input.buffers.push_back({contents.address, contents.bytes});
  for (const emulator::Variable& variable : launch.variables)
    for (const Symbol& symbol : program.symbols)
      if (symbol.name == variable.name)
        input.buffers.push_back({symbol.object.address, variable.bytes});
  return input;
}

} // namespace swell::check
