// An MFMA reads its accumulator and writes its result over many passes, and nothing interlocks with that. The
// distances are those of the CDNA manuals' "Dependency Resolution", as functions of the first MFMA's passes.

#include "finish/hazards/wait_state_rules.h"

namespace swell::finish {
namespace {

using target::Feature;

/// The wait states that each kind of later access needs.
struct Distances {
  unsigned accumulateSame;    ///< an MFMA of the same kind takes exactly the result as its accumulator
  unsigned accumulateOverlap; ///< another kind does, or the registers only overlap
  unsigned multiply;          ///< an MFMA takes it as a factor
  unsigned read;              ///< another vector ALU instruction reads it
  unsigned memoryRead;
  unsigned overwrite;
  unsigned overwriteAccumulator;
};

unsigned passesOf(const target::Subtarget& subtarget, const CodeInstruction& mfma) {
  return target::matrixPasses(subtarget, mfma.opcode, mfma.modifiers);
}

Distances distancesAfter(const target::Subtarget& subtarget, const CodeInstruction& mfma) {
  unsigned passes = passesOf(subtarget, mfma);
  if (!subtarget.has(Feature::UnifiedRegisterFile))
    return {0, 2, 4, passes + 2, 0, passes - 1, passes > 2 ? passes - 3 : 0};
  if (isDoubleMfma(mfma))
    return mfma.results[0].dwords == 2 ? Distances{4, 4, 6, 6, 9, 6, 0}
                                       : Distances{0, passes + 1, passes + 3, passes + 3, 18, passes + 3, 0};
  unsigned same = passes == 2 && subtarget.has(Feature::SplitMatrixPipeline) ? 2 : 0;
  if (subtarget.has(Feature::SplitMatrixPipeline) && target::info(mfma.opcode).matrix.a == target::MatrixElement::F32)
    return {same, passes, passes + 2, passes + 2, passes + 2, passes + 2, 0};
  bool isLate = subtarget.has(Feature::LateMfmaResult);
  unsigned done = passes + 3 + (isLate && passes > 2);
  return {same, passes + 1 + isLate, done, done, done, done, passes - 1};
}

/// A sparse MFMA accumulates into its result.
Range accumulatorOf(const CodeInstruction& mfma) {
  return Range::of(target::info(mfma.opcode).has(Flag::ReadsResult) ? mfma.results[0] : mfma.sources[2]);
}

} // namespace

bool isDoubleMfma(const target::Instruction& instruction) {
  return target::info(instruction.opcode).matrix.a == target::MatrixElement::F64;
}

unsigned mfmaHorizon(const target::Subtarget& subtarget, const CodeInstruction& mfma) {
  Distances distances = distancesAfter(subtarget, mfma);
  return std::max({distances.multiply, distances.read, distances.memoryRead});
}

unsigned waitStatesAfterMfma(const target::Subtarget& subtarget, const CodeInstruction& mfma, const Issue& second) {
  Range result = Range::of(mfma.results[0]);
  bool reads = second.reads.overlaps(result);
  if (second.has(Flag::Matrix)) {
    if (!reads)
      return 0;
    Distances distances = distancesAfter(subtarget, mfma);
    Range accumulator = accumulatorOf(second.instruction());
    if (std::ranges::count_if(second.reads, [&](Range read) { return read.overlaps(result); }) >
        accumulator.overlaps(result))
      return distances.multiply;
    bool isForwarded = accumulator == result && second.opcode() == mfma.opcode &&
                       passesOf(subtarget, second.instruction()) == passesOf(subtarget, mfma);
    return isForwarded ? distances.accumulateSame : distances.accumulateOverlap;
  }
  bool overwrites = second.writes.overlaps(result);
  bool overwritesAccumulator = second.writes.overlaps(accumulatorOf(mfma));
  if (!reads && !overwrites && !overwritesAccumulator)
    return 0;
  Distances distances = distancesAfter(subtarget, mfma);
  unsigned read = second.has(Flag::Valu) ? distances.read : distances.memoryRead;
  return std::max({reads ? read : 0, overwrites ? distances.overwrite : 0,
                   overwritesAccumulator ? distances.overwriteAccumulator : 0});
}

} // namespace swell::finish
