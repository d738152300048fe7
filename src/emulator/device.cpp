#include "emulator/device.h"

#include "emulator/execution/dispatcher.h"
#include "emulator/execution/executor.h"
#include "emulator/execution/launch_state.h"
#include "emulator/host/services.h"
#include "emulator/program.h"
#include "support/error.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

namespace swell::emulator {

namespace {

namespace elf = llvm::ELF;

/// Applies the kinds of relocation that the ROCm loader does.
void relocate(Memory& memory, uint64_t loadAddress, const Relocation& relocation, const Device::Resolver& resolver) {
  uint64_t value = loadAddress + relocation.symbolOffset;
  if (!relocation.undefinedSymbol.empty()) {
    std::optional<uint64_t> address = resolver ? resolver(relocation.undefinedSymbol) : std::nullopt;
    if (!address)
      fail("the symbol ", relocation.undefinedSymbol, " is undefined");
    value = *address;
  }
  value += relocation.addend;
  size_t size = 4;
  if (relocation.type == elf::R_AMDGPU_ABS64 || relocation.type == elf::R_AMDGPU_RELATIVE64)
    size = 8;
  else if (relocation.type == elf::R_AMDGPU_ABS32_HI)
    value >>= 32;
  else if (relocation.type != elf::R_AMDGPU_ABS32_LO && relocation.type != elf::R_AMDGPU_ABS32)
    fail("a loader does not apply relocations of type ", relocation.type);
  memory.write(loadAddress + relocation.offset, {reinterpret_cast<const uint8_t*>(&value), size});
}

} // namespace

Device::Device(AddressRange range) : memory(range), host(std::make_unique<HostServices>(memory)) {}

Device::~Device() = default;

LoadedProgram Device::load(std::shared_ptr<Program> program, const Resolver& resolver) {
  const CodeObject& object = program->object;
  uint64_t address = memory.reserve(object.imageBytes());
  for (const Segment& segment : object.segments) {
    if (!segment.size)
      continue;
    const char* name = segment.executable ? "the code" : segment.writable ? "the variables" : "the constants";
    Region& region = memory.map(address + segment.offset, segment.size, name);
    region.writable = segment.writable;
    std::ranges::copy(segment.contents, region.bytes.begin());
  }
  for (const Relocation& relocation : object.relocations) {
    auto isPatchable = [&](const Segment& segment) {
      return !segment.executable && relocation.offset - segment.offset < segment.size;
    };
    if (std::ranges::none_of(object.segments, isPatchable))
      fail("a relocation at ", Hex{relocation.offset}, " lies outside the code object's data");
    relocate(memory, address, relocation, resolver);
  }
  return programs.emplace_back(LoadedProgram{std::move(program), address});
}

void Device::unload(const LoadedProgram& loaded) {
  for (const Segment& segment : loaded.program->object.segments)
    if (segment.size)
      memory.unmap(loaded.address + segment.offset);
  paths.clear();
  std::erase_if(programs, [address = loaded.address](const LoadedProgram& other) { return other.address == address; });
}

Outcome Device::run(const LoadedProgram& loaded, const Kernel& kernel, const Dispatch& dispatch,
                    const Options& options) {
  const CodeObject& object = loaded.program->object;
  Run run{memory,
          *host,
          programs,
          object,
          kernel,
          dispatch,
          options,
          Chip(*object.processor, kernel.waveSize()),
          Garbage(options.garbageSeed)};
  ShaderRun shaderRun;
  run.shaderRun = &shaderRun;
  prepareRun(run, loaded.address);
  llvm::scope_exit cleanUp([&] { finishRun(run); });
  memory.beginDispatch();
  std::unique_ptr<Paths>& known = paths[{loaded.address + kernel.descriptorOffset, options.checkRules}];
  if (!known)
    known = std::make_unique<Paths>();
  Outcome outcome = Dispatcher(run).run(*known);
  outcome.shader = std::move(shaderRun.output);
  return outcome;
}

} // namespace swell::emulator
