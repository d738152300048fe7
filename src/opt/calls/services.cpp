// The runtime sets up a buffer for host calls, a heap and the like for each kernel whose metadata lists them. This
// finds which of those hidden arguments a kernel and its callees may read. It assumes shaped functions.

#include "ir/analysis/call_graph.h"
#include "ir/analysis/known_bits.h"
#include "ir/intrinsics.h"
#include "opt/calls/module_passes.h"

namespace swell::opt {

using namespace ir;

namespace {

namespace hidden = target::hidden;

/// Each is a pointer among the hidden arguments.
constexpr std::pair<unsigned, std::string_view> services[] = {
    {hidden::hostcallBuffer, "amdgpu-no-hostcall-ptr"},
    {hidden::multigridSync, "amdgpu-no-multigrid-sync-arg"},
    {hidden::heap, "amdgpu-no-heap-ptr"},
    {hidden::defaultQueue, "amdgpu-no-default-queue"},
    {hidden::completionAction, "amdgpu-no-completion-action"},
};

/// A bit for each row of that table.
using Services = uint8_t;
constexpr Services allServices = UINT8_MAX;

/// The offsets among the hidden arguments that a pointer may have.
struct Offsets {
  uint64_t least = 0;
  uint64_t most = 0;
};

Services servicesAt(Offsets offsets, const Instruction& load) {
  Services read = 0;
  for (auto [bit, service] : llvm::enumerate(services))
    if (int64_t(offsets.least) + load.offset() < service.first + 8 &&
        service.first < int64_t(offsets.most) + load.offset() + load.memory.bytes)
      read |= 1 << bit;
  return read;
}

Services ownServices(const Function& function) {
  llvm::DenseMap<uint32_t, Offsets> pointers;
  KnownBitsAnalysis known(function);
  Services read = 0;
  size_t followedUses = 0;
  for (Block block : function.blocks()) {
    for (Value value : function.instructions(block)) {
      const Instruction& instruction = function[value];
      if (instruction.is(Intrinsic::kernarg_segment_ptr))
        return allServices;
      if (instruction.is(Intrinsic::implicitarg_ptr))
        pointers[value.index] = {};
      if (instruction.op != Op::Load && instruction.op != Op::PtrAdd)
        continue;
      const auto found = pointers.find(function.operand(value, 0).index);
      if (found == pointers.end())
        continue;
      const Offsets offsets = found->second;
      ++followedUses;
      if (instruction.op == Op::Load) {
        read |= servicesAt(offsets, instruction);
        continue;
      }
      const KnownBits step = known(function.operand(value, 1));
      if (step.maybeOnes() >= hidden::size)
        return allServices;
      pointers[value.index] = {offsets.least + step.ones, offsets.most + step.maybeOnes()};
    }
  }
  if (pointers.empty())
    return 0;
  const IndexMap<Value, uint32_t> uses = countUses(function);
  size_t allUses = 0;
  for (const auto& [pointer, offsets] : pointers)
    allUses += uses[Value(pointer)];
  return allUses == followedUses ? read : allServices;
}

} // namespace

void markUnusedServices(Module& module) {
  const CallGraph calls(module);
  std::vector<Services> read(calls.nodes.size(), allServices);
  for (uint32_t node = 0; node < module.functions.size(); ++node) {
    const Function& function = *module.functions[node];
    if (calls.nodes[node].externalCallees.empty() && !module.symbols[function.symbol].isInterposable)
      read[node] = ownServices(function);
  }
  calls.propagateToCallers([&](uint32_t caller, uint32_t callee) {
    return std::exchange(read[caller], read[caller] | read[callee]) != read[caller];
  });
  for (uint32_t node = 0; node < module.functions.size(); ++node) {
    Function& function = *module.functions[node];
    for (auto [bit, service] : llvm::enumerate(services))
      if (function.isKernel() && !(read[node] >> bit & 1) && !function.attribute(service.second))
        function.attributes.emplace_back(service.second, "");
  }
}

} // namespace swell::opt
