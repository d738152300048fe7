#include "emulator/execution/launch_state.h"

#include "emulator/graphics/shader_state.h"
#include "emulator/host/services.h"
#include "support/error.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cstring>

namespace swell::emulator {

using namespace target;

namespace {

constexpr uint32_t largestScratchPerWave = 1 << 26;
constexpr unsigned preloadPrologueBytes = 256;

constexpr uint32_t field(uint32_t word, unsigned first, unsigned width = 1) {
  return word >> first & ((1u << width) - 1);
}

void put(Region& region, size_t offset, uint64_t value, size_t size) {
  std::memcpy(&region.bytes[offset], &value, std::min(size, sizeof value));
}

RegisterCounts grantedRegisters(const KernelDescriptor& descriptor, const Chip& chip) {
  bool isUnified = chip.has(Trait::UnifiedRegisterFile);
  unsigned total = (field(descriptor.resources1, 0, 6) + 1) * (isUnified || chip.isWave32() ? 8 : 4);
  unsigned vgprs = std::min({total, isUnified ? (field(descriptor.resources3, 0, 6) + 1) * 4 : total, 256u});
  unsigned agprs = isUnified ? std::min(total - vgprs, 256u) : chip.has(Trait::AccumulationRegisters) ? vgprs : 0;
  unsigned sgprs = chip.generation >= Generation::Gfx10 ? 128 : (field(descriptor.resources1, 6, 4) + 1) * 8;
  return {.sgprs = uint16_t(sgprs), .vgprs = uint16_t(vgprs), .agprs = uint16_t(agprs)};
}

void checkDispatch(const Run& run) {
  uint64_t workItems = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (!run.dispatch.grid[axis] || !run.dispatch.block[axis])
      fail("grid and block must not be empty");
    if (run.kernel.needsWholeWorkGroups && run.dispatch.grid[axis] % run.dispatch.block[axis])
      fail("grid: ", run.dispatch.grid[axis], " work-items are no multiple of the block's ", run.dispatch.block[axis],
           ", and ", run.kernel.name, " was compiled for whole work-groups only (uniform_work_group_size)");
    workItems *= std::min(run.dispatch.block[axis], 1u << 20);
  }
  if (uint32_t most = std::min(run.kernel.maxWorkGroupSize, 1024u); workItems > most)
    fail("block: ", workItems, " work-items, but ", run.kernel.name, " allows ", most);
  uint64_t ldsBytes = uint64_t(run.kernel.descriptor.ldsBytes) + run.dispatch.dynamicLdsBytes;
  if (ldsBytes > run.chip.ldsBytes)
    fail("the launch needs ", ldsBytes, " bytes of LDS, but ", run.chip.name, " has ", run.chip.ldsBytes);
  if (run.dispatch.arguments.size() > run.kernel.kernargBytes)
    fail(run.dispatch.arguments.size(), " bytes of arguments, but ", run.kernel.name, " takes ",
         run.kernel.kernargBytes);
  if (run.kernel.waveSize() == 32 && !run.chip.has(Trait::Wave32))
    fail(run.chip.name, " has no wave32");
}

uint64_t hiddenArgument(const Run& run, std::string_view kind) {
  const Dispatch& dispatch = run.dispatch;
  std::string_view name = kind.substr(std::strlen("hidden_"));
  if (name.ends_with("_x") || name.ends_with("_y") || name.ends_with("_z")) {
    unsigned axis = name.back() - 'x';
    name.remove_suffix(2);
    if (name == "block_count")
      return dispatch.grid[axis] / dispatch.block[axis];
    if (name == "group_size")
      return dispatch.block[axis];
    if (name == "remainder")
      return dispatch.grid[axis] % dispatch.block[axis];
    if (name == "global_offset")
      return dispatch.globalOffset[axis];
  }
  if (name == "hostcall_buffer")
    return run.options.print ? run.host.hostcallBuffer() : 0;
  if (name == "heap_v1")
    return run.options.print ? run.host.heap() : 0;
  const std::pair<std::string_view, uint64_t> values[] = {
      {"grid_dims", dispatch.dimensions},
      {"dynamic_lds_size", dispatch.dynamicLdsBytes},
      {"private_base", layout::privateAperture >> 32},
      {"shared_base", layout::sharedAperture >> 32},
      {"queue_ptr", run.queueAddress},
      {"multigrid_sync_arg", run.gridSyncAddress},
      {"none", 0},
      {"printf_buffer", 0},
      {"default_queue", 0},
      {"completion_action", 0},
  };
  for (auto [known, value] : values)
    if (name == known)
      return value;
  fail(run.kernel.name, " has an argument of the unknown kind ", kind);
}

Region& allocateReadOnly(Run& run, uint64_t size, std::string name) {
  Region& region = run.memory.allocate(size, std::move(name));
  region.writable = false;
  return region;
}

uint64_t makeKernarg(Run& run) {
  // Runtimes hand out whole cache lines, and compilers widen their loads into the rest.
  Region& region = allocateReadOnly(run, llvm::alignTo(run.kernel.kernargBytes + 1, 64), "the kernarg segment");
  run.garbage.fill(region.bytes.data(), region.bytes.size());
  for (const KernelArgument& argument : run.kernel.arguments) {
    if (argument.isHidden())
      put(region, argument.offset, hiddenArgument(run, argument.kind), argument.size);
    else if (size_t given = run.dispatch.arguments.size(); argument.offset < given)
      std::copy_n(&run.dispatch.arguments[argument.offset], std::min<size_t>(argument.size, given - argument.offset),
                  &region.bytes[argument.offset]);
  }
  return region.address;
}

/// An `hsa_kernel_dispatch_packet_t`.
uint64_t makePacket(Run& run, uint64_t descriptorAddress) {
  constexpr unsigned kernelDispatchType = 2;
  Region& packet = allocateReadOnly(run, 64, "the dispatch packet");
  put(packet, 0, kernelDispatchType, 2);
  put(packet, 2, run.dispatch.dimensions, 2);
  for (unsigned axis = 0; axis < 3; ++axis) {
    put(packet, 4 + 2 * axis, run.dispatch.block[axis], 2);
    put(packet, 12 + 4 * axis, run.dispatch.grid[axis], 4);
  }
  put(packet, 24, run.scratchBytes, 4);
  put(packet, 28, run.ldsBytes, 4);
  put(packet, 32, descriptorAddress, 8);
  put(packet, 40, run.kernargAddress, 8);
  return packet.address;
}

/// An `amd_queue_t`, of which kernels read the apertures.
uint64_t makeQueue(Run& run) {
  Region& queue = allocateReadOnly(run, 256, "the queue");
  put(queue, 0x40, layout::sharedAperture >> 32, 4);
  put(queue, 0x44, layout::privateAperture >> 32, 4);
  return queue.address;
}

/// What the device library's grid barrier counts in, with the sizes of the grid [ROCm device libraries: cg.cl].
uint64_t makeGridSync(Run& run) {
  uint64_t groups = 1;
  uint64_t items = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    groups *= llvm::divideCeil(run.dispatch.grid[axis], run.dispatch.block[axis]);
    items *= run.dispatch.grid[axis];
  }
  Region& state = run.memory.allocate(48, "the grid's barrier");
  put(state, 24, items, 8);
  put(state, 40, groups, 4);
  return state.address;
}

/// Fills the initial SGPRs from s0 up.
class SgprWriter {
public:
  explicit SgprWriter(Wave& wave) : wave(wave) {}

  void add(bool enabled, uint64_t value, unsigned dwords = 1) {
    if (!enabled)
      return;
    if (next + dwords > code::vcc)
      report(Status::BrokenRule, "the descriptor asks for more initial SGPRs than there are");
    wave.write(Operand::registers(sgpr(next), dwords), value);
    next += dwords;
  }

  unsigned next = 0;

private:
  Wave& wave;
};

void addScratchResource(SgprWriter& sgprs, bool enabled, const Wave& wave) {
  for (uint32_t word : scratchResource(layout::queueScratch, wave.chip, wave.size))
    sgprs.add(enabled, word);
}

/// Firmware that preloads skips the prologue that does the same. Work-groups take turns, so both ways are tried.
void preloadArguments(SgprWriter& sgprs, Wave& wave) {
  const Run& run = wave.run;
  unsigned count = field(run.kernel.descriptor.preload, 0, 7);
  if (!count || (wave.group.id[0] + run.options.garbageSeed) % 2) {
    sgprs.next += count;
    return;
  }
  for (unsigned dword = 0; dword < count; ++dword) {
    uint32_t value = 0;
    uint64_t address = run.kernargAddress + 4 * (field(run.kernel.descriptor.preload, 7, 9) + dword);
    run.memory.read(address, {reinterpret_cast<uint8_t*>(&value), 4});
    sgprs.add(true, value);
  }
  wave.pc += preloadPrologueBytes;
}

void setUserSgprs(SgprWriter& sgprs, Wave& wave) {
  const Run& run = wave.run;
  const KernelDescriptor& descriptor = run.kernel.descriptor;
  uint64_t flatScratch = layout::queueScratch;
  if (wave.chip.generation <= Generation::Gfx8)
    flatScratch = (layout::queueScratch - layout::hiddenPrivateBase) | uint64_t(run.scratchBytes) << 32;
  addScratchResource(sgprs, field(descriptor.properties, 0), wave);
  sgprs.add(field(descriptor.properties, 1), run.packetAddress, 2);
  sgprs.add(field(descriptor.properties, 2), run.queueAddress, 2);
  sgprs.add(field(descriptor.properties, 3), run.kernargAddress, 2);
  sgprs.add(field(descriptor.properties, 4), 0, 2);
  sgprs.add(field(descriptor.properties, 5), flatScratch, 2);
  sgprs.add(field(descriptor.properties, 6), run.scratchBytes);
  preloadArguments(sgprs, wave);

  unsigned declared = field(descriptor.resources2, 1, 5);
  if (sgprs.next > std::min(declared, 16u))
    report(Status::BrokenRule, "the descriptor enables ", sgprs.next, " user SGPRs, but counts ", declared,
           ", and at most 16 are set");
  sgprs.next = declared;
}

void setSystemSgprs(SgprWriter& sgprs, Wave& wave) {
  uint32_t enabled = wave.run.kernel.descriptor.resources2;
  const std::array<uint32_t, 3>& id = wave.group.id;
  unsigned userSgprs = sgprs.next;
  if (wave.chip.has(Trait::ArchitectedSgprs)) {
    // The ids y and z are valid together or not at all, and the dispatch's index is unknown [RDNA4 ISA, table 12].
    uint32_t* temporaries = &wave.scalars[code::firstTrapTemporary];
    bool hasYAndZ = field(enabled, 8, 2);
    if (hasYAndZ)
      temporaries[7] = id[2] << 16 | (id[1] & 0xffff);
    temporaries[8] = hasYAndZ << 30 | wave.index << 25 | field(temporaries[8], 0, 25);
    temporaries[9] = id[0];
  } else {
    for (unsigned axis = 0; axis < 3; ++axis)
      sgprs.add(field(enabled, 7 + axis), id[axis]);
  }
  sgprs.add(field(enabled, 10), uint32_t(wave.index == 0) << 31 | wave.index << 20 | wave.group.waveCount);
  if (wave.chip.has(Erratum::UserSgprInit16) && wave.size == 32 && sgprs.next > userSgprs && sgprs.next < 16 &&
      wave.run.options.checkRules)
    report(Status::BrokenRule, "a wave32 kernel needs 16 initial SGPRs on this processor, and has ", sgprs.next,
           " [LLVM: user-sgpr-init16-bug]");

  if (!wave.chip.has(Trait::ArchitectedFlatScratch))
    sgprs.add(field(enabled, 0), wave.scratchAddress - layout::queueScratch);
  else if (field(enabled, 0))
    wave.write(Operand::registers(code::flatScratch, 2), wave.scratchAddress);
}

void setWorkItemIds(Wave& wave) {
  const std::array<uint32_t, 3>& size = wave.group.size;
  unsigned axes = std::min(field(wave.run.kernel.descriptor.resources2, 11, 2) + 1, 3u);
  bool isPacked = wave.chip.has(Trait::PackedWorkItemIds);
  unsigned first = wave.index * wave.size;
  unsigned lanes = std::min(wave.size, size[0] * size[1] * size[2] - first);
  std::array<uint32_t, 3> id = wave.workItemId(0);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    wave.vectors[0][lane] = id[0];
    for (unsigned axis = 1; axis < axes; ++axis) {
      if (isPacked)
        wave.vectors[0][lane] |= id[axis] << 10 * axis;
      else
        wave.vectors[axis][lane] = id[axis];
    }
    for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis]; ++axis)
      id[axis] = 0;
  }
  wave.write(Operand::registers(code::exec, 2), ~uint64_t(0) >> (maxLanes - lanes));
}

Mode initialMode(uint32_t resources1, const Chip& chip) {
  uint32_t bits = field(resources1, 12, 8) | field(resources1, 26) * Mode::halfOverflowClamps;
  if (chip.has(Trait::IeeeModeBit))
    bits |= field(resources1, 21) * Mode::dx10Clamp | field(resources1, 23) * Mode::ieee;
  return {bits};
}

} // namespace

std::array<uint32_t, 4> scratchResource(uint64_t base, const Chip& chip, unsigned lanes) {
  uint32_t indexStride = lanes == 64 ? 3 : 2;
  return {uint32_t(base), uint32_t(base >> 32) | 1u << 31, UINT32_MAX,
          1 << 23 | indexStride << 21 | (chip.generation <= Generation::Gfx8 ? 1 << 19 : 0)};
}

void prepareRun(Run& run, uint64_t loadAddress) {
  const KernelDescriptor& descriptor = run.kernel.descriptor;
  checkDispatch(run);
  run.granted = grantedRegisters(descriptor, run.chip);
  run.ldsBytes = descriptor.ldsBytes + run.dispatch.dynamicLdsBytes;
  uint64_t scratchBytes =
      uint64_t(descriptor.scratchBytes) + run.kernel.usesDynamicStack() * run.options.dynamicStackBytes;
  if (scratchBytes * run.chip.waveSize > largestScratchPerWave)
    fail(run.kernel.name, " needs ", scratchBytes, " bytes of scratch for each work-item, which is too much");
  run.scratchBytes = field(descriptor.resources2, 0) ? uint32_t(llvm::alignTo(scratchBytes, 4)) : 0;
  run.entry = loadAddress + run.kernel.descriptorOffset + descriptor.entryOffset;
  if (run.kernel.shader)
    return prepareShader(run);
  if (run.dispatch.shader)
    fail(run.kernel.name, " is a kernel, which takes a grid and no registers");
  if (run.entry % 256 || run.kernel.descriptorOffset % 64)
    fail("the code of ", run.kernel.name, " must be aligned to 256 bytes, and its descriptor to 64");
  run.queueAddress = makeQueue(run);
  run.gridSyncAddress = run.dispatch.isCooperative ? makeGridSync(run) : 0;
  run.kernargAddress = makeKernarg(run);
  run.packetAddress = makePacket(run, loadAddress + run.kernel.descriptorOffset);
}

void finishRun(Run& run) {
  for (uint64_t address :
       {run.queueAddress, run.gridSyncAddress, run.kernargAddress, run.packetAddress, run.shaderRun->globalTable})
    if (address)
      run.memory.unmap(address);
  run.host.finishDispatch();
}

void startWave(Wave& wave) {
  Run& run = wave.run;
  wave.pc = run.entry;
  wave.mode = initialMode(run.kernel.descriptor.resources1, wave.chip);
  wave.scratchAddress = layout::queueScratch + uint64_t(wave.index + 1) * largestScratchPerWave;
  for (auto [first, count] : {std::pair(code::firstVgpr, run.granted.vgprs), {code::firstAgpr, run.granted.agprs}})
    for (unsigned index = 0; index < count; ++index)
      run.garbage.fill(wave.vector(first + index).data(), wave.size * sizeof(uint32_t));
  run.garbage.fill(wave.scalars.data(), sizeof wave.scalars);
  wave.scc = wave.scalars[code::scc] & 1;

  if (run.kernel.shader)
    return startShader(wave);
  SgprWriter sgprs(wave);
  setUserSgprs(sgprs, wave);
  setSystemSgprs(sgprs, wave);
  setWorkItemIds(wave);
}

} // namespace swell::emulator
