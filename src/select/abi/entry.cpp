// What a function starts with: its limits, its inputs, and a kernel's way to private memory.

#include "select/abi/abi.h"

#include "ir/module.h"
#include "select/abi/driver_scratch.h"
#include "target/encoding/opcodes.h"
#include "target/isa/immediates.h"
#include "target/model/occupancy.h"

namespace swell::select {

using mir::Bank;
using mir::Operand;
using mir::Pseudo;
using target::ImplicitInput;

namespace {

mir::Limits limitsOf(const ir::Function& function) {
  // Requests below these cannot hold the operands of every instruction beside the registers that are set aside.
  constexpr unsigned fewestVgprs = 24;
  constexpr unsigned fewestSgprs = 48;
  const target::Subtarget& subtarget = function.subtarget;
  unsigned leastWaves = minimumOccupancy(subtarget, function.maxFlatWorkgroupSize);
  unsigned mostWaves = occupancyForWorkGroup(subtarget, function.maxFlatWorkgroupSize, function.abi.ldsBytes);
  if (function.abi.ldsBytes == 0)
    mostWaves = subtarget.processor->maxWavesPerSimd;

  // The attribute is a hint: it gives way to the size of the work-group and of its LDS.
  const unsigned wantedLeast = function.numberAttribute("amdgpu-waves-per-eu", 0).value_or(0);
  const unsigned wantedMost = function.numberAttribute("amdgpu-waves-per-eu", 1).value_or(0);
  if (wantedLeast <= mostWaves)
    leastWaves = std::max(leastWaves, wantedLeast);
  if (wantedMost >= leastWaves)
    mostWaves = std::min(mostWaves, wantedMost);

  unsigned vgprs = vgprBudget(subtarget, leastWaves);
  unsigned sgprs = sgprBudget(subtarget, leastWaves);
  if (unsigned wanted = function.numberAttribute("amdgpu-num-vgpr").value_or(0))
    vgprs = std::min(vgprs, std::max(wanted * (subtarget.has(Feature::UnifiedRegisterFile) ? 2 : 1), fewestVgprs));
  if (unsigned wanted = function.numberAttribute("amdgpu-num-sgpr").value_or(0))
    sgprs = std::min(sgprs, std::max(wanted, fewestSgprs) - extraSgprs(subtarget, true, true));
  return {uint16_t(sgprs), uint16_t(vgprs), uint8_t(std::max(mostWaves, 1u)),
          uint8_t(minimumOccupancy(subtarget, function.maxFlatWorkgroupSize))};
}

mir::Denormals denormalsOf(ir::DenormalMode mode) {
  if (mode.isDynamic())
    return mir::Denormals::Dynamic;
  return mir::Denormals((mode.input == ir::Denormals::Keep) | (mode.output == ir::Denormals::Keep) << 1);
}

/// The instructions that point the scratch resource and FLAT_SCRATCH at this wave's part of the queue's memory.
std::vector<target::Instruction> scratchSetUp(const target::Subtarget& subtarget, const target::EntryLayout& entry) {
  using target::HardwareField;
  auto at = [](unsigned code) { return target::Operand::registers(code); };
  const target::Operand waveOffset = at(entry[ImplicitInput::ScratchWaveOffset]);
  std::vector<target::Instruction> code;
  auto add = [&](Opcode opcode, target::Operand result, target::Operand first, target::Operand second = {}) {
    code.push_back({.opcode = opcode, .results = {result}, .sources = {first, second}});
  };
  auto addWaveOffset = [&](unsigned result, unsigned base) {
    add(Opcode::s_add_u32, at(result), at(base), waveOffset);
    add(Opcode::s_addc_u32, at(result + 1), at(base + 1), target::Operand::integer(0));
  };

  if (entry.inputs.has(ImplicitInput::FlatScratchInit)) {
    const unsigned init = entry[ImplicitInput::FlatScratchInit];
    if (subtarget.generation < Generation::Gfx9) {
      add(Opcode::s_mov_b32, at(target::code::flatScratch), at(init + 1));
      add(Opcode::s_add_u32, at(init), at(init), waveOffset);
      add(Opcode::s_lshr_b32, at(target::code::flatScratch + 1), at(init), target::Operand::integer(8));
    } else if (subtarget.generation == Generation::Gfx9) {
      addWaveOffset(target::code::flatScratch, init);
    } else {
      addWaveOffset(init, init);
      for (unsigned half = 0; half < 2; ++half) {
        add(Opcode::s_setreg_b32, {}, at(init + half));
        code.back().modifiers.immediate = HardwareField{HardwareField::flatScratchLow + half}.pack();
      }
    }
  }
  if (entry.inputs.has(ImplicitInput::PrivateSegmentBuffer))
    addWaveOffset(target::abi::scratchResource, target::abi::scratchResource);
  return code;
}

/// Whether an `Input` names a register that the allocator hands out.
bool isAllocatable(const ir::Function& function, target::OperandCode code) {
  bool isStackPointer = code == target::abi::stackPointer && isCallable(function.signature.convention);
  return target::isVgpr(code) || (code < target::code::vcc && !isStackPointer);
}

} // namespace

void configure(const ir::Function& function, mir::Function& machine) {
  const ir::CallingConvention convention = function.signature.convention;
  machine.name = function.name();
  machine.kind = function.isKernel()    ? mir::FunctionKind::Kernel
                 : isShader(convention) ? mir::FunctionKind::Shader
                                        : mir::FunctionKind::Callable;
  machine.convention = convention;
  machine.limits = limitsOf(function);
  machine.f32Denormals = denormalsOf(function.floatMode.f32);
  machine.f16F64Denormals = denormalsOf(function.floatMode.f16f64);
  machine.frame.hasIncomingArguments = function.abi.incomingArgumentBytes != 0;
  if (function.isKernel() && function.module->os == target::OperatingSystem::Hsa)
    machine.frame.scratchSetUp = scratchSetUp(function.subtarget, function.abi.entry);
  else if (!isCallable(convention))
    setUpDriverScratch(function, machine.frame);
}

void Abi::enter() {
  const ir::Function& function = context.function;
  llvm::SmallVector<Operand, 16> results;
  auto receive = [&](target::OperandCode code, unsigned dwords) {
    auto [place, isNew] = inputs.try_emplace(code);
    if (isNew) {
      place->second = context.machine.newValue(target::isVgpr(code) ? Bank::Vector : Bank::Scalar, dwords);
      results.push_back(place->second.fixedTo(code));
    }
    return place->second;
  };
  if (context.machine.kind == mir::FunctionKind::Callable)
    returnAddress = receive(target::abi::returnAddress, 2);
  for (ir::Value value(0); value.index < function.valueCount(); ++value.index) {
    const ir::Instruction& input = function[value];
    if (input.op == ir::Op::Input && input.block && isAllocatable(function, input.immediate))
      receive(input.immediate, input.type.dwords());
  }
  context.append(Pseudo::Entry, results);
}

void Abi::selectInput(ir::Value value) {
  const target::OperandCode code = context.function[value].immediate;
  const mir::Frame& frame = context.machine.frame;
  if (isAllocatable(context.function, code)) {
    context.define(value, inputs.lookup(code));
  } else if (code == target::abi::stackPointer) {
    context.define(value, laneAddress(frame.isRealigned() ? mir::Frame::basePointer : frame.base()));
  } else if (code == target::code::sharedBase || code == target::code::privateBase) {
    // Read as 32 bits, an aperture gives its low half on some processors.
    Operand aperture = context.machine.newValue(Bank::Scalar, 2);
    context.append(Opcode::s_mov_b64, {aperture}, {Operand::registers(code, 2)});
    context.define(value, aperture.part(1));
  } else {
    context.define(value, Operand::registers(code));
  }
}

} // namespace swell::select
