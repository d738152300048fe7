// Where inputs, arguments and saved registers are, as LLVM's AMDGPU guide lays them out.

#include "target/abi/abi.h"

#include "target/abi/shaders.h"
#include "target/encoding/opcodes.h"

#include <algorithm>

namespace swell::target {

namespace {

using enum ImplicitInput;

constexpr unsigned maxUserSgprs = 16;
constexpr ImplicitInput userInputs[] = {PrivateSegmentBuffer, DispatchPointer, QueuePointer,
                                        KernargPointer,       DispatchId,      FlatScratchInit};
constexpr ImplicitInput workgroupIds[] = {WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ};

void place(EntryLayout& layout, ImplicitInput input, OperandCode location) {
  layout.registers[unsigned(input)] = location;
}

/// Where hardware keeps the work-group ids in trap temporaries, they are there for every function.
void placeArchitectedIds(EntryLayout& layout) {
  layout.packedWorkgroupIds = true;
  place(layout, WorkgroupIdX, code::firstTrapTemporary + 9);
  place(layout, WorkgroupIdY, code::firstTrapTemporary + 7);
  place(layout, WorkgroupIdZ, code::firstTrapTemporary + 7);
}

bool isGraphicsFunction(CallingConvention convention) {
  return convention == CallingConvention::Graphics || convention == CallingConvention::WholeWave;
}

void addRange(RegisterSet& set, OperandCode first, OperandCode end) {
  for (OperandCode operand = first; operand < end; ++operand)
    set.set(operand);
}

} // namespace

unsigned dwordsOf(ImplicitInput input) {
  if (input == PrivateSegmentBuffer)
    return 4;
  return input <= FlatScratchInit || input == ImplicitArgumentPointer ? 2 : 1;
}

unsigned preloadCapacity(const Subtarget& subtarget, ImplicitInputs inputs) {
  if (!subtarget.has(Feature::KernargPreload))
    return 0;
  unsigned free = maxUserSgprs;
  for (ImplicitInput input : userInputs)
    free -= inputs.has(input) ? dwordsOf(input) : 0;
  return free;
}

EntryLayout layOutKernelEntry(const Subtarget& subtarget, ImplicitInputs inputs, unsigned preloadedDwords) {
  EntryLayout layout{.inputs = inputs, .packedWorkitemIds = subtarget.has(Feature::PackedWorkItemIds)};
  unsigned next = 0;
  auto allocate = [&](ImplicitInput input) {
    if (!inputs.has(input))
      return;
    place(layout, input, sgpr(next));
    next += dwordsOf(input);
  };
  std::ranges::for_each(userInputs, allocate);
  layout.preloadedDwords = preloadedDwords;
  layout.firstPreloaded = sgpr(next);
  next += preloadedDwords;

  // The hardware fills the registers wrongly unless there are 16 in all.
  if (subtarget.has(Feature::UserSgprInit16Bug) && subtarget.isWave32()) {
    unsigned system = std::ranges::count_if(workgroupIds, [&](ImplicitInput input) { return inputs.has(input); });
    next = std::max(next, maxUserSgprs - system);
  }
  layout.userSgprs = next;
  if (subtarget.has(Feature::ArchitectedSgprs))
    placeArchitectedIds(layout);
  else
    std::ranges::for_each(workgroupIds, allocate);
  layout.initialSgprs = next;
  place(layout, ScratchWaveOffset, sgpr(next));

  for (unsigned dimension = 0; dimension < 3; ++dimension)
    place(layout, inDimension(WorkitemIdX, dimension), vgpr(layout.packedWorkitemIds ? 0 : dimension));
  layout.initialVgprs = layout.packedWorkitemIds ? 1 : inputs.has(WorkitemIdZ) ? 3 : inputs.has(WorkitemIdY) ? 2 : 1;
  return layout;
}

EntryLayout layOutCalleeEntry(const Subtarget& subtarget, ImplicitInputs inputs) {
  EntryLayout layout{.inputs = inputs, .packedWorkitemIds = true};
  unsigned next = 4;
  for (ImplicitInput input : {DispatchPointer, QueuePointer, ImplicitArgumentPointer, DispatchId, WorkgroupIdX,
                              WorkgroupIdY, WorkgroupIdZ, DynamicLdsBase}) {
    place(layout, input, sgpr(next));
    next += dwordsOf(input);
  }
  if (subtarget.has(Feature::ArchitectedSgprs))
    placeArchitectedIds(layout);
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    place(layout, inDimension(WorkitemIdX, dimension), abi::workitemIds);
  return layout;
}

unsigned stackPointerScale(const Subtarget& subtarget) {
  return subtarget.has(Feature::FlatScratchInstructions) ? 1 : subtarget.waveSize;
}

RegisterSet preservedRegisters(const Subtarget& subtarget, CallingConvention convention) {
  RegisterSet set;
  if (convention == CallingConvention::ChainPreserve)
    addRange(set, abi::firstChainVector, vgpr(maxVgprs));
  if (isChain(convention))
    return set;
  if (!subtarget.has(Feature::FlatScratchInstructions))
    addRange(set, abi::scratchResource, abi::scratchResource + 4);
  if (isGraphicsFunction(convention)) {
    addRange(set, sgpr(4), abi::returnAddress);
    addRange(set, abi::stackPointer, abi::basePointer + 1);
    addRange(set, sgpr(64), sgpr(106));
  } else {
    for (unsigned first = 32; first < 96; first += 16)
      addRange(set, sgpr(first), sgpr(first + 8));
    addRange(set, sgpr(96), sgpr(106));
  }
  for (unsigned first = 40; first < maxVgprs; first += 16)
    addRange(set, vgpr(first), vgpr(first + 8));
  if (subtarget.has(Feature::UnifiedRegisterFile))
    addRange(set, agpr(32), agpr(maxAgprs));
  return set;
}

ArgumentRegisters argumentRegisters(CallingConvention convention) {
  if (isChain(convention))
    return {sgpr(0), code::vcc, abi::firstChainVector, vgpr(maxVgprs)};
  if (isShader(convention))
    return {sgpr(0), sgpr(44), vgpr(0), vgpr(136)};
  if (isGraphicsFunction(convention))
    return {sgpr(4), sgpr(30), vgpr(0), vgpr(32)};
  return {sgpr(0), sgpr(30), vgpr(0), abi::workitemIds};
}

ArgumentRegisters resultRegisters(CallingConvention convention) {
  if (isShader(convention))
    return {sgpr(0), sgpr(44), vgpr(0), vgpr(136)};
  return {sgpr(0), sgpr(0), vgpr(0), vgpr(isGraphicsFunction(convention) ? 136 : 32)};
}

bool isArgumentRegister(const Subtarget& subtarget, CallingConvention convention, OperandCode scalar) {
  if (isChain(convention))
    return scalar < abi::displacedInputs || subtarget.has(Feature::FlatScratchInstructions);
  if (convention != CallingConvention::Function || scalar >= sgpr(16))
    return true;
  return scalar < sgpr(4) && subtarget.has(Feature::FlatScratchInstructions);
}

std::vector<Instruction> abi::exchangeDisplaced() {
  std::vector<Instruction> code;
  for (unsigned first = 0; first < 4; first += 2) {
    const Operand low = Operand::registers(scratchResource + first, 2);
    const Operand high = Operand::registers(displacedInputs + first, 2);
    for (Operand result : {high, low, high})
      code.push_back({.opcode = Opcode::s_xor_b64, .results = {result}, .sources = {low, high}});
  }
  return code;
}

} // namespace swell::target
