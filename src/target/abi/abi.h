#pragma once

#include "target/encoding/registers.h"
#include "target/isa/subtarget.h"

#include <array>
#include <bitset>
#include <cstdint>
#include <initializer_list>

namespace swell::target {

/// The operating system of the triple, which decides how kernels are described and launched.
enum class OperatingSystem : uint8_t { Hsa, Mesa, Pal, None };

/// How a function is entered. All from `Kernel` on are started by the hardware and have no caller.
enum class CallingConvention : uint8_t {
  Function,      ///< also `fastcc` and `coldcc`
  Graphics,      ///< `amdgpu_gfx`
  WholeWave,     ///< the same, but it runs with every lane
  Chain,         ///< a part of a compute shader, which another part jumps to
  ChainPreserve, ///< one that keeps the VGPRs which it does not pass on
  Kernel,
  ComputeShader,
  PixelShader,
  VertexShader,
  GeometryShader,
  HullShader,
  ExportShader,
  LocalShader,
};

constexpr bool isEntryPoint(CallingConvention convention) {
  return convention >= CallingConvention::Kernel;
}
/// Whether it has a caller to return to, and its frame on that one's stack.
constexpr bool isCallable(CallingConvention convention) {
  return convention < CallingConvention::Chain;
}
constexpr bool isChain(CallingConvention convention) {
  return !isCallable(convention) && !isEntryPoint(convention);
}
constexpr bool isShader(CallingConvention convention) {
  return !isCallable(convention) && convention != CallingConvention::Kernel;
}

/// A value that a function receives without declaring it. Those that the hardware sets up are in its order.
enum class ImplicitInput : uint8_t {
  PrivateSegmentBuffer,
  DispatchPointer,
  QueuePointer,
  KernargPointer,
  DispatchId,
  FlatScratchInit,
  WorkgroupIdX,
  WorkgroupIdY,
  WorkgroupIdZ,
  ScratchWaveOffset,
  WorkitemIdX,
  WorkitemIdY,
  WorkitemIdZ,
  ImplicitArgumentPointer, ///< the hidden kernel arguments, which follow the explicit ones
  DynamicLdsBase,          ///< where the running kernel's fixed LDS ends; in the register of LLVM's LDS kernel id
};
constexpr unsigned implicitInputCount = 15;

/// The input for dimension 0, 1 or 2, given that for x.
constexpr ImplicitInput inDimension(ImplicitInput x, unsigned dimension) {
  return ImplicitInput(unsigned(x) + dimension);
}

/// The size of an input in registers.
unsigned dwordsOf(ImplicitInput input);

/// A set of implicit inputs.
class ImplicitInputs {
public:
  constexpr ImplicitInputs() = default;
  constexpr ImplicitInputs(std::initializer_list<ImplicitInput> inputs) {
    for (ImplicitInput input : inputs)
      add(input);
  }

  constexpr bool has(ImplicitInput input) const { return bits >> unsigned(input) & 1; }
  constexpr void add(ImplicitInput input) { bits |= 1u << unsigned(input); }
  constexpr void add(ImplicitInputs inputs) { bits |= inputs.bits; }
  constexpr void remove(ImplicitInput input) { bits &= ~(1u << unsigned(input)); }
  constexpr bool operator==(const ImplicitInputs&) const = default;

private:
  uint32_t bits = 0;
};

/// All that a caller hands to a callee of which it knows nothing.
constexpr ImplicitInputs calleeInputs = {
    ImplicitInput::DispatchPointer, ImplicitInput::QueuePointer,   ImplicitInput::ImplicitArgumentPointer,
    ImplicitInput::DispatchId,      ImplicitInput::WorkgroupIdX,   ImplicitInput::WorkgroupIdY,
    ImplicitInput::WorkgroupIdZ,    ImplicitInput::DynamicLdsBase, ImplicitInput::WorkitemIdX,
    ImplicitInput::WorkitemIdY,     ImplicitInput::WorkitemIdZ};

/// Where a function finds its implicit inputs on entry.
struct EntryLayout {
  ImplicitInputs inputs;
  std::array<OperandCode, implicitInputCount> registers{}; ///< of the members of `inputs`
  bool packedWorkitemIds = false;                          ///< ten bits each, in one register
  bool packedWorkgroupIds = false;                         ///< y and z have 16 bits each, in one register
  uint8_t userSgprs = 0;                                   ///< kernels: those that the command processor fills
  uint8_t initialSgprs = 0;                                ///< kernels: with the system's, but for the wave offset
  uint8_t initialVgprs = 0;
  uint8_t preloadedDwords = 0; ///< kernels: the first dwords of the arguments, from `firstPreloaded` on
  OperandCode firstPreloaded = code::none;

  OperandCode operator[](ImplicitInput input) const { return registers[unsigned(input)]; }
};

/// The user SGPRs that `inputs` leave for preloaded arguments.
unsigned preloadCapacity(const Subtarget& subtarget, ImplicitInputs inputs);

/// The initial registers of a kernel. The scratch wave offset comes last, so it has a register even though it is
/// not known until after allocation whether the kernel asks for it.
EntryLayout layOutKernelEntry(const Subtarget& subtarget, ImplicitInputs inputs, unsigned preloadedDwords);

/// The registers in which callers pass `inputs`; they are the same for every callee.
EntryLayout layOutCalleeEntry(const Subtarget& subtarget, ImplicitInputs inputs);

/// How a function meets its caller or the hardware.
struct FunctionAbi {
  EntryLayout entry;
  uint32_t ldsBytes = 0; ///< entry points: with that of their callees, up to the dynamic part
  bool usesDynamicLds = false;
  uint32_t explicitArguments = 0;     ///< kernels: their offset in the segment
  uint32_t hiddenArguments = 0;       ///< kernels: likewise
  uint32_t kernargBytes = 0;          ///< kernels: the whole segment
  uint32_t kernargAlignment = 4;      ///< kernels
  uint32_t incomingArgumentBytes = 0; ///< on the stack, at the start of the frame
  bool hasImplicitBuffer = false;     ///< Mesa's shaders: the first two SGPRs point to the scratch address
  uint32_t pixelInputsAllocated = 0;  ///< pixel shaders: `SPI_PS_INPUT_ADDR`
  uint32_t pixelInputsEnabled = 0;    ///< pixel shaders: `SPI_PS_INPUT_ENA`
};

/// The registers with a fixed role in calls.
namespace abi {
constexpr OperandCode scratchResource = sgpr(0); ///< four registers, without `FlatScratchInstructions`
constexpr OperandCode returnAddress = sgpr(30);  ///< a pair, which every call overwrites
constexpr OperandCode stackPointer = sgpr(32);   ///< see `stackPointerScale`
constexpr OperandCode framePointer = sgpr(33);
constexpr OperandCode basePointer = sgpr(34);
constexpr OperandCode workitemIds = vgpr(31);
constexpr unsigned stackAlignment = 16;
} // namespace abi

/// The stack pointer counts one lane's bytes with `scratch_*` instructions, and the whole wave's with buffers.
unsigned stackPointerScale(const Subtarget& subtarget);

/// One bit for each operand code.
using RegisterSet = std::bitset<code::end>;

/// The registers whose active lanes a callee of this convention leaves as it found them. It also keeps the inactive
/// lanes of every vector register. The return address is not among them, and the stack pointer is.
RegisterSet preservedRegisters(const Subtarget& subtarget, CallingConvention convention);

/// The registers that carry arguments or results, each range in the order of use.
struct ArgumentRegisters {
  OperandCode firstScalar;
  OperandCode endScalar;
  OperandCode firstVector;
  OperandCode endVector;
};
ArgumentRegisters argumentRegisters(CallingConvention convention);
ArgumentRegisters resultRegisters(CallingConvention convention);
/// Whether an SGPR in that range is free for arguments: implicit inputs and the scratch resource take some.
bool isArgumentRegister(const Subtarget& subtarget, CallingConvention convention, OperandCode scalar);

/// Offsets among the hidden kernel arguments of code object versions 5 and 6.
namespace hidden {
constexpr unsigned blockCounts = 0; ///< three dwords
constexpr unsigned groupSizes = 12; ///< three half-words, like the remainders
constexpr unsigned remainders = 18;
constexpr unsigned hostcallBuffer = 80;
constexpr unsigned multigridSync = 88;
constexpr unsigned heap = 96;
constexpr unsigned defaultQueue = 104;
constexpr unsigned completionAction = 112;
constexpr unsigned privateBase = 192;
constexpr unsigned sharedBase = 196;
constexpr unsigned queuePointer = 200;
constexpr unsigned size = 256;
constexpr unsigned alignment = 8;
} // namespace hidden

} // namespace swell::target
