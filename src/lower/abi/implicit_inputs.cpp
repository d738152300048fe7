// Works out which implicit inputs each function needs, and reads them. The needs pass from callees to callers over the
// call graph, before functions are compiled apart; a callee that is not known needs them all.

#include "lower/abi/implicit_inputs.h"

#include "ir/intrinsics.h"
#include "lower/abi/lds_layout.h"
#include "support/error.h"

#include <llvm/Support/MathExtras.h>

namespace swell::lower {

using namespace ir;
using target::Feature;
using target::ImplicitInput;
using target::ImplicitInputs;
using enum target::ImplicitInput;

namespace {

struct InputRow {
  ImplicitInput input;
  Intrinsic intrinsic;
  std::string_view unusedAttribute;
};

constexpr InputRow inputRows[] = {
    {DispatchPointer, Intrinsic::dispatch_ptr, "amdgpu-no-dispatch-ptr"},
    {QueuePointer, Intrinsic::queue_ptr, "amdgpu-no-queue-ptr"},
    {KernargPointer, Intrinsic::kernarg_segment_ptr, ""},
    {DispatchId, Intrinsic::dispatch_id, "amdgpu-no-dispatch-id"},
    {WorkgroupIdX, Intrinsic::workgroup_id_x, "amdgpu-no-workgroup-id-x"},
    {WorkgroupIdY, Intrinsic::workgroup_id_y, "amdgpu-no-workgroup-id-y"},
    {WorkgroupIdZ, Intrinsic::workgroup_id_z, "amdgpu-no-workgroup-id-z"},
    {WorkitemIdX, Intrinsic::workitem_id_x, "amdgpu-no-workitem-id-x"},
    {WorkitemIdY, Intrinsic::workitem_id_y, "amdgpu-no-workitem-id-y"},
    {WorkitemIdZ, Intrinsic::workitem_id_z, "amdgpu-no-workitem-id-z"},
    {ImplicitArgumentPointer, Intrinsic::implicitarg_ptr, "amdgpu-no-implicitarg-ptr"},
    {DynamicLdsBase, Intrinsic::lds_kernel_id, "amdgpu-no-lds-kernel-id"},
};

// Code object version 4 has fewer hidden arguments, and finds the apertures in the queue.
constexpr unsigned hiddenBytesOfVersion4 = 56;
constexpr unsigned sharedBaseInQueue = 0x40;
constexpr unsigned privateBaseInQueue = 0x44;

constexpr unsigned workitemIdBits = 10;

uint32_t largestWorkitemId(const Function& function, unsigned dimension) {
  uint32_t size = function.requiredWorkgroupSize[dimension];
  return std::clamp(size ? size : function.maxFlatWorkgroupSize, 1u, 1u << workitemIdBits) - 1;
}

/// The inputs that the function's own instructions need. `FlatScratchInit` stands for a flat address of private memory.
ImplicitInputs ownInputs(const Function& function) {
  ImplicitInputs inputs;
  bool needsAperture = false;
  for (Block block : function.blocks()) {
    for (Value value : function.instructions(block)) {
      const Instruction& instruction = function[value];
      if (instruction.op == Op::AddrSpaceCast) {
        needsAperture |= isSegment(instruction.memory.sourceSpace);
        if (instruction.memory.sourceSpace == AddressSpace::Private)
          inputs.add(FlatScratchInit);
      }
      // A move between two spaces compares their flat addresses.
      if (instruction.op == Op::MemMove)
        needsAperture |= instruction.memory.space != instruction.memory.sourceSpace;
      // An atomic operation on a flat address may be expanded by address space.
      if (instruction.op == Op::AtomicRmw || instruction.op == Op::AtomicCmpXchg)
        needsAperture |= instruction.memory.space == AddressSpace::Flat;
      if (instruction.op != Op::Intrinsic)
        continue;
      needsAperture |= instruction.is(Intrinsic::is_shared) || instruction.is(Intrinsic::is_private);
      if (instruction.is(Intrinsic::trap) && trapNeedsQueue(function))
        inputs.add(QueuePointer);
      if (auto input = inputReadBy(instruction); input && (input != KernargPointer || function.isKernel()))
        inputs.add(*input);
    }
  }
  // The hidden arguments can be reached from the explicit ones.
  if (inputs.has(KernargPointer) && !function.attribute("amdgpu-no-implicitarg-ptr"))
    inputs.add(ImplicitArgumentPointer);
  if (needsAperture && !function.subtarget.has(Feature::ApertureRegisters))
    inputs.add(function.module->codeObjectVersion == 4 ? QueuePointer : ImplicitArgumentPointer);
  return inputs;
}

void layOutKernargSegment(Function& kernel, bool hasHiddenArguments) {
  // Without an operating system, nine words of grid and work-group sizes come first.
  constexpr uint32_t sizesBytes = 36;
  target::FunctionAbi& abi = kernel.abi;
  bool isHsa = kernel.module->os == target::OperatingSystem::Hsa;
  abi.explicitArguments = kernel.module->os == target::OperatingSystem::None ? sizesBytes : 0;
  uint32_t end = 0;
  for (const KernelArgument& argument : kernel.kernelArguments) {
    hasHiddenArguments |= argument.hidden;
    if (argument.hidden)
      continue;
    end = argument.offset + argument.bytes;
    abi.kernargAlignment = std::max(abi.kernargAlignment, argument.alignment);
  }
  abi.hiddenArguments = abi.explicitArguments + llvm::alignTo(end, isHsa ? target::hidden::alignment : 4);
  abi.kernargBytes = llvm::alignTo(abi.explicitArguments + end, 4);
  if (!hasHiddenArguments)
    return;
  uint32_t hiddenBytes = kernel.module->codeObjectVersion == 4 ? hiddenBytesOfVersion4 : target::hidden::size;
  hiddenBytes = kernel.numberAttribute("amdgpu-implicitarg-num-bytes").value_or(hiddenBytes);
  if (hiddenBytes)
    abi.kernargBytes = llvm::alignTo(abi.hiddenArguments + hiddenBytes, 4);
}

/// The dwords of the leading `inreg` arguments, as far as whole arguments fit.
unsigned dwordsToPreload(const Function& kernel, unsigned capacity) {
  unsigned dwords = 0;
  for (const Parameter& parameter : kernel.signature.parameters) {
    uint32_t end = kernargOffset(kernel, parameter.argument) + kernel.kernelArguments[parameter.argument].bytes;
    if (!parameter.inRegister || parameter.byReference || end > 4 * capacity)
      break;
    dwords = llvm::divideCeil(end, 4);
  }
  return dwords;
}

void layOutKernel(Function& kernel, ImplicitInputs inputs) {
  const target::Subtarget& subtarget = kernel.subtarget;
  bool isHsa = kernel.module->os == target::OperatingSystem::Hsa;
  layOutKernargSegment(kernel, inputs.has(ImplicitArgumentPointer));
  if (kernel.abi.kernargBytes || inputs.has(ImplicitArgumentPointer))
    inputs.add(KernargPointer);
  if (subtarget.has(Feature::ArchitectedFlatScratch) || !subtarget.has(Feature::FlatAddresses) || !isHsa)
    inputs.remove(FlatScratchInit);
  else if (subtarget.has(Feature::FlatScratchInstructions))
    inputs.add(FlatScratchInit);
  if (!subtarget.has(Feature::FlatScratchInstructions) && isHsa)
    inputs.add(PrivateSegmentBuffer);
  for (unsigned dimension = 1; dimension < 3; ++dimension)
    if (largestWorkitemId(kernel, dimension) == 0)
      inputs.remove(inDimension(WorkitemIdX, dimension));
  inputs.add(WorkgroupIdX);
  unsigned preloaded = isHsa ? dwordsToPreload(kernel, preloadCapacity(subtarget, inputs)) : 0;
  kernel.abi.entry = layOutKernelEntry(subtarget, inputs, preloaded);
}

/// Graphics functions have only what the hardware keeps in registers of its own.
ImplicitInputs graphicsInputs(const target::Subtarget& subtarget) {
  return subtarget.has(Feature::ArchitectedSgprs) ? ImplicitInputs{WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ}
                                                  : ImplicitInputs{};
}

Value readWorkitemId(Builder& builder, unsigned dimension) {
  Function& function = builder.function;
  const target::EntryLayout& entry = function.abi.entry;
  unsigned bits = std::bit_width(largestWorkitemId(function, dimension));
  if (bits == 0)
    return builder.int32(0);
  Value id = readRegister(builder, i32, entry[inDimension(WorkitemIdX, dimension)]);
  // The hardware leaves the fields of the ids that a kernel does not ask for at zero.
  bool isAlone = function.isKernel() && !entry.inputs.has(WorkitemIdY) && !entry.inputs.has(WorkitemIdZ);
  if (entry.packedWorkitemIds && !isAlone)
    return builder.bitAnd(builder.lshr(id, workitemIdBits * dimension), lowBitMask(bits));
  function[id].knownLeadingZeros = 32 - bits;
  return id;
}

/// The hardware puts z beside y whenever the grid has depth, whether or not the kernel asks for it.
Value readPackedWorkgroupId(Builder& builder, ImplicitInput input) {
  Value ids = readRegister(builder, i32, builder.function.abi.entry[input]);
  return input == WorkgroupIdX ? ids : input == WorkgroupIdY ? builder.bitAnd(ids, 0xffff) : builder.lshr(ids, 16);
}

} // namespace

std::optional<ImplicitInput> inputReadBy(const Instruction& instruction) {
  for (const InputRow& row : inputRows)
    if (instruction.is(row.intrinsic))
      return row.input;
  return std::nullopt;
}

ImplicitInputs inputsExpectedBy(const Module& module, SymbolId callee) {
  if (callee && module.symbols[callee].function)
    return module.symbols[callee].function->abi.entry.inputs;
  ImplicitInputs inputs = target::calleeInputs;
  if (module.os == target::OperatingSystem::Hsa)
    inputs.add(FlatScratchInit);
  if (!callee)
    return inputs;
  for (const auto& [key, value] : module.symbols[callee].attributes)
    for (const InputRow& row : inputRows)
      if (key == row.unusedAttribute)
        inputs.remove(row.input);
  return inputs;
}

bool trapNeedsQueue(const Function& function) {
  return function.module->os == target::OperatingSystem::Hsa && !isShader(function.signature.convention) &&
         function.subtarget.generation < target::Generation::Gfx9;
}

uint32_t kernargOffset(const Function& kernel, uint32_t argument) {
  const auto& arguments = kernel.kernelArguments;
  if (!arguments[argument].hidden)
    return kernel.abi.explicitArguments + arguments[argument].offset;
  uint32_t offset = 0;
  for (uint32_t earlier = 0; earlier < argument; ++earlier)
    if (arguments[earlier].hidden)
      offset = llvm::alignTo(offset, arguments[earlier].alignment) + arguments[earlier].bytes;
  return kernel.abi.hiddenArguments + llvm::alignTo(offset, arguments[argument].alignment);
}

void assignResources(Module& module, const CallGraph& calls) {
  layOutLds(module, calls);
  if (module.os == target::OperatingSystem::Mesa || module.os == target::OperatingSystem::None)
    for (unsigned half = 0; half < 2; ++half)
      module.scratchSymbols[half] = module.symbols.add({.name = concat("SCRATCH_RSRC_DWORD", half)});

  std::vector<ImplicitInputs> inputs(calls.nodes.size());
  inputs[calls.indirectNode()] = inputsExpectedBy(module, {});
  for (uint32_t node = 0; node < module.functions.size(); ++node) {
    inputs[node] = ownInputs(*module.functions[node]);
    for (SymbolId callee : calls.nodes[node].externalCallees)
      inputs[node].add(inputsExpectedBy(module, callee));
  }
  calls.propagateToCallers([&](uint32_t caller, uint32_t callee) {
    ImplicitInputs before = inputs[caller];
    inputs[caller].add(inputs[callee]);
    return inputs[caller] != before;
  });

  for (uint32_t node = 0; node < module.functions.size(); ++node) {
    Function& function = *module.functions[node];
    if (function.isKernel())
      layOutKernel(function, inputs[node]);
    else if (function.signature.convention == CallingConvention::Function)
      function.abi.entry = layOutCalleeEntry(function.subtarget, inputs[node]);
    else
      function.abi.entry = layOutCalleeEntry(function.subtarget, graphicsInputs(function.subtarget));
    function.abi.hasImplicitBuffer =
        module.os == target::OperatingSystem::Mesa && function.signature.convention > CallingConvention::Kernel;
    if (function.abi.hasImplicitBuffer)
      function.abi.entry.userSgprs = 2;
    // Outside HSA it is no register, but asks the code to work out FLAT_SCRATCH. Before gfx9 that is refused.
    if (module.os != target::OperatingSystem::Hsa && inputs[node].has(FlatScratchInit) &&
        function.subtarget.has(Feature::FlatAddresses) && isEntryPoint(function.signature.convention) &&
        !function.subtarget.has(Feature::ArchitectedFlatScratch))
      function.abi.entry.inputs.add(FlatScratchInit);
  }
}

Value readRegister(Builder& builder, Type type, target::OperandCode location) {
  Value value = builder.emit(Op::Input, type, {}, 0, location);
  builder.function[value].divergent = target::isVgpr(location);
  return value;
}

Value readInput(Builder& builder, ImplicitInput input) {
  const Function& function = builder.function;
  const target::EntryLayout& entry = function.abi.entry;
  if (function.isKernel() && input == ImplicitArgumentPointer)
    return builder.ptrAdd(readInput(builder, KernargPointer), function.abi.hiddenArguments,
                          flag::NoUnsignedWrap | flag::InBounds);
  if (function.isKernel() && input == DynamicLdsBase)
    return builder.int32(markDynamicBase(function.abi.ldsBytes));
  if (!function.isKernel() && input == KernargPointer)
    return builder.int64(0);

  bool isWorkitemId = input >= WorkitemIdX && input <= WorkitemIdZ;
  if (!entry.inputs.has(input) && !(isWorkitemId && function.isKernel()))
    fail("llvm.", name(std::ranges::find(inputRows, input, &InputRow::input)->intrinsic),
         " is not available in this calling convention");
  if (isWorkitemId)
    return readWorkitemId(builder, unsigned(input) - unsigned(WorkitemIdX));
  if (entry.packedWorkgroupIds && input >= WorkgroupIdX && input <= WorkgroupIdZ)
    return readPackedWorkgroupId(builder, input);
  Value value = readRegister(builder, Type::integer(32 * dwordsOf(input)), entry[input]);
  if (input == KernargPointer || input == ImplicitArgumentPointer || input == DispatchPointer || input == QueuePointer)
    builder.function[value].memory.alignmentLog2 = 2;
  return value;
}

Value packWorkitemIds(Builder& builder, ImplicitInputs wanted) {
  const target::EntryLayout& entry = builder.function.abi.entry;
  if (entry.packedWorkitemIds)
    return readRegister(builder, i32, entry[WorkitemIdX]);
  Value packed = builder.int32(0);
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (wanted.has(inDimension(WorkitemIdX, dimension)))
      packed = builder.bitOr(builder.shl(readWorkitemId(builder, dimension), workitemIdBits * dimension), packed);
  return packed;
}

Value apertureBase(Builder& builder, AddressSpace space) {
  bool isLds = space == AddressSpace::Local;
  if (builder.function.subtarget.has(Feature::ApertureRegisters))
    return readRegister(builder, i32, isLds ? target::code::sharedBase : target::code::privateBase);
  const MemoryAccess access = MemoryAccess::plain(AddressSpace::Constant, 4, 4, access::Invariant);
  if (builder.function.module->codeObjectVersion == 4)
    return builder.load(i32, readInput(builder, QueuePointer), access, isLds ? sharedBaseInQueue : privateBaseInQueue);
  if (const auto& abi = builder.function.abi; builder.function.isKernel() && abi.kernargBytes <= abi.hiddenArguments)
    fail("a flat address of LDS or private memory needs hidden arguments, and the kernel has none");
  return builder.load(i32, readInput(builder, ImplicitArgumentPointer), access,
                      isLds ? target::hidden::sharedBase : target::hidden::privateBase);
}

} // namespace swell::lower
