#include "emulator/device.h"

#include "emulator/launch_state.h"
#include "emulator/program.h"
#include "emulator/work_group.h"
#include "support/error.h"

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

LoadedProgram Device::load(std::shared_ptr<Program> program, const Resolver& resolver) {
  const CodeObject& object = program->object;
  uint64_t address =
      memory.reserve(object.segments.empty() ? 0 : object.segments.back().offset + object.segments.back().size);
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

Outcome Device::run(const LoadedProgram& loaded, const Kernel& kernel, const Dispatch& dispatch,
                    const Options& options) {
  const CodeObject& object = loaded.program->object;
  Run run{memory,
          programs,
          object,
          kernel,
          dispatch,
          options,
          Chip(*object.processor, kernel.waveSize()),
          Garbage(options.garbageSeed)};
  prepareRun(run, loaded.address);
  memory.beginDispatch();
  auto groups = [&](unsigned axis) { return (dispatch.grid[axis] - 1) / dispatch.block[axis] + 1; };
  try {
    for (uint32_t z = 0; z < groups(2); ++z)
      for (uint32_t y = 0; y < groups(1); ++y)
        for (uint32_t x = 0; x < groups(0); ++x) {
          runWorkGroup(run, {x, y, z});
          if (options.progress)
            options.progress((z + (y + (x + 1.0) / groups(0)) / groups(1)) / groups(2));
        }
  } catch (const Report& stop) {
    return {stop.status, stop.message, run.instructions};
  }
  return {.instructions = run.instructions};
}

} // namespace swell::emulator
