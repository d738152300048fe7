#include "target/model/timing.h"

#include "target/encoding/opcodes.h"

namespace swell::target {
namespace {

using enum Unit;

// clang-format off
/// A wave issues in every fourth cycle, which hides the latency of the ALUs.
constexpr Pipeline gcn{
    .slot = 4, .branch = 8, .barrier = 24, .skipSlots = 12, .ldsBytesPerCycle = 128, .cacheBytesPerCycle = 64,
    .matrixIsVector = false,
    .classes = {{
        // unit   issue busy latency
        {None,     4,    0,    4},   // Control
        {Scalar,   4,    1,    4},   // Salu
        {Scalar,   4,    1,    4},   // SaluFloat
        {Vector,   4,    4,    4},   // Valu
        {Vector,   4,    4,    8},   // Valu64
        {Vector,   16,   16,   16},  // QuarterRate
        {Vector,   16,   16,   20},  // Trans
        {Vector,   16,   16,   16},  // Double
        {Vector,   32,   32,   32},  // DoubleTrans
        {Matrix,   4,    4,    16},  // Matrix: busy for each pass, and the latency after the last
        {Scalar,   4,    1,    100}, // Smem
        {Lds,      4,    0,    64},  // Lds: the latency after the transfer
        {Memory,   4,    0,    500}, // Vmem: likewise
    }}};

constexpr Pipeline rdna{
    .slot = 1, .branch = 8, .barrier = 24, .skipSlots = 12, .ldsBytesPerCycle = 256, .cacheBytesPerCycle = 256,
    .matrixIsVector = true,
    .classes = {{
        {None,           1, 0,  1},
        {Scalar,         1, 1,  2},
        {Scalar,         1, 1,  4},
        {Vector,         1, 1,  5},
        {Vector,         1, 1,  6},
        {Vector,         1, 4,  8},
        {Transcendental, 1, 4,  10},
        {Vector,         1, 16, 32},
        {Vector,         1, 16, 36},
        {Matrix,         1, 4,  2},
        {Scalar,         1, 1,  100},
        {Lds,            1, 0,  64},
        {Memory,         1, 0,  500},
    }}};
// clang-format on

constexpr Pipeline cdna2 = [] {
  Pipeline pipeline = gcn;
  pipeline.classes[size_t(LatencyClass::Double)] = gcn.classes[size_t(LatencyClass::Valu64)];
  return pipeline;
}();

constexpr Pipeline cdna4 = [] {
  Pipeline pipeline = cdna2;
  pipeline.ldsBytesPerCycle = 256;
  return pipeline;
}();

/// Each row holds from its instruction set on.
constexpr std::pair<InstructionSet, const Pipeline*> pipelines[] = {
    {InstructionSet::Gfx600, &gcn},
    {InstructionSet::Gfx90a, &cdna2},
    {InstructionSet::Gfx950, &cdna4},
    {InstructionSet::Gfx1010, &rdna},
};

const Pipeline& pipelineOf(InstructionSet set) {
  return *std::prev(std::ranges::upper_bound(pipelines, set, {}, [](const auto& row) { return row.first; }))->second;
}

} // namespace

MachineModel::MachineModel(const Subtarget& subtarget)
    : pipeline(pipelineOf(subtarget.processor->instructionSet)), subtarget(subtarget) {}

Timing MachineModel::timingOf(Opcode opcode, const Modifiers& modifiers) const {
  const OpcodeInfo& details = info(opcode);
  Timing timing = pipeline.classes[size_t(details.latency)];
  if (timing.unit == None) {
    if (opcode == Opcode::s_nop)
      timing.issue *= (modifiers.immediate & 15) + 1;
    else if (opcode == Opcode::s_barrier || opcode == Opcode::s_barrier_wait)
      timing.issue = pipeline.barrier;
    else if (details.has(Flag::Branch))
      timing.issue = pipeline.branch;
    else if (details.has(Flag::Wait))
      timing.issue = 0;
  } else if (timing.accessesMemory()) {
    constexpr unsigned simds = 4;
    unsigned bytes = std::max<unsigned>(details.accessBytes, 4) << details.has(Flag::TwoAddress);
    bool isCacheControl = timing.unit == Memory && !details.accessBytes;
    unsigned rate = timing.unit == Lds ? pipeline.ldsBytesPerCycle : pipeline.cacheBytesPerCycle;
    timing.busy = isCacheControl ? 0 : simds * subtarget.waveSize * bytes / rate;
    timing.latency = isCacheControl ? timing.issue : timing.latency + timing.busy;
  } else if (timing.unit == Matrix) {
    timing.busy *= matrixPasses(subtarget, opcode, modifiers);
    timing.latency += timing.busy;
  } else if (timing.unit != Scalar && subtarget.has(Feature::Wave32) && !subtarget.isWave32()) {
    timing.busy *= 2; // a wave64 runs as two halves
  }
  return timing;
}

} // namespace swell::target
