#include "emulator/rules/hazards.h"

#include "emulator/rules/wait_state_rules.h"
#include "emulator/wave.h"
#include "target/encoding/encoding.h"
#include "target/encoding/opcodes.h"

namespace swell::emulator {

using namespace target;
using enum Opcode;

namespace {

void checkShiftAmount(const Wave& wave, const Step& step) {
  bool isWideShift = step.opcode == v_lshlrev_b64 || step.opcode == v_lshrrev_b64 || step.opcode == v_ashrrev_i64;
  unsigned allocated = wave.run.granted.vgprs + wave.run.granted.agprs;
  if (isWideShift && step.sources[0].code == vgpr(allocated - 1) && allocated <= 256)
    report(Status::BrokenRule,
           "hazard: the amount of a 64-bit shift is in the last allocated VGPR [LLVM: Shift64HighRegBug]");
}

} // namespace

uint64_t hazardsEndingAt(const Subtarget& subtarget, const Step& step) {
  uint64_t mask = 0;
  std::span<const WaitStateRule> rules = waitStateRules();
  for (size_t index = 0; index < rules.size() && subtarget.generation < Generation::Gfx10; ++index)
    mask |= uint64_t(rules[index].endsAt(subtarget, step)) << index;
  return mask;
}

const char* findStaticProblem(const Subtarget& subtarget, const Step& step) {
  int32_t immediate = step.modifiers.immediate;
  Format format = step.info->format;
  if (subtarget.has(Feature::Offset3fBug) && step.has(Flag::Branch) && immediate == 0x3f)
    return "hazard: a branch over 0x3f dwords goes wrong [Mesa: Offset3fBug]";
  if (subtarget.has(Feature::InstFwdPrefetchBug) && step.opcode == s_set_inst_prefetch_distance)
    return "hazard: s_inst_prefetch can hang the processor [Mesa: InstFwdPrefetchBug]";
  if (subtarget.has(Feature::FlatSegmentOffsetBug) && format == Format::Flat && immediate)
    return "hazard: the offset of a FLAT instruction must be 0 [Mesa: FlatSegmentOffsetBug]";
  if (format == Format::Scratch && immediate < 0) {
    if (subtarget.has(Feature::NegativeScratchOffsetBug) && step.sources[slot::scalarAddress].isPresent())
      return "hazard: a negative offset from a scalar scratch address [LLVM: negative-scratch-offset-bug]";
    if (subtarget.has(Feature::NegativeUnalignedScratchOffsetBug) && step.sources[slot::address].isPresent() &&
        immediate % 4)
      return "hazard: a negative scratch offset that is no multiple of 4 [LLVM: negative-unaligned-scratch-offset-bug]";
  }
  bool isWideMad = step.opcode == v_mad_u64_u32 || step.opcode == v_mad_i64_i32;
  // The high half of the addend may be one that nothing needs.
  auto startsInResult = [&](Operand source) { return overlaps(Operand::registers(source.code), step.results[0]); };
  if (subtarget.has(Feature::MadIntraFwdBug) && isWideMad && std::ranges::any_of(step.sources, startsInResult))
    return "hazard: the result of a 64-bit multiply-add overlaps a source [LLVM: mad-intra-fwd-bug]";
  if (step.pair)
    return canPair(subtarget, step, *step.pair) ? nullptr
                                                : "the halves of a VOPD pair conflict in a register bank or a constant";
  // The hardware ignores the high half of a 16-bit literal, which compilers fill differently.
  Instruction instruction = step;
  for (unsigned slot = 0; slot < step.info->sourceCount; ++slot)
    if (step.info->sources[slot].is16Bit())
      instruction.sources[slot].literal &= 0xffff;
  return encodingProblem(subtarget, instruction);
}

void Hazards::check(const Wave& wave, const Step& step) {
  const Subtarget& subtarget = wave.subtarget;
  if (step.hazards)
    checkWaitStates(subtarget, step);
  if (subtarget.xnack == Setting::Any || subtarget.xnack == Setting::On)
    checkClause(subtarget, step);
  if (subtarget.generation >= Generation::Gfx10)
    rdna.check(subtarget, step);
  else
    checkVccZero(wave, step);
  if (subtarget.has(Feature::Shift64HighRegBug))
    checkShiftAmount(wave, step);

  now += step.opcode == s_nop ? (step.modifiers.immediate & 15) + 1 : 1;
  history[count++ % history.size()] = {&step, now};
  if (step.has(Flag::Matrix))
    matrixBusyUntil = now + matrixWindow;
}

void Hazards::checkWaitStates(const Subtarget& subtarget, const Step& step) const {
  for (uint64_t mask = step.hazards; mask; mask &= mask - 1) {
    const WaitStateRule& rule = waitStateRules()[std::countr_zero(mask)];
    bool startsAtMatrix = rule.window == matrixWindow;
    if (startsAtMatrix && now >= matrixBusyUntil)
      continue;
    for (unsigned age = 0; recent(age).step && now - recent(age).end < rule.window; ++age) {
      const auto& [first, end] = recent(age);
      unsigned needed = startsAtMatrix && !first->has(Flag::Matrix) ? 0 : rule.needs(subtarget, *first, step);
      if (now - end < needed)
        report(Status::BrokenRule, "hazard: ", rule.description, "; it needs ", needed, " wait states after '",
               toString(subtarget, *first), "', and has ", now - end, " [", rule.source, ']');
    }
  }
}

/// After a page fault the hardware replays a whole run of memory instructions, so none may overwrite another's source.
void Hazards::checkClause(const Subtarget& subtarget, const Step& step) const {
  if (!step.isSmem() && (!step.isVmem() || subtarget.generation >= Generation::Gfx10))
    return;
  auto continuesClause = [&](const Step* earlier) {
    return earlier && earlier->results[0].isPresent() && (step.isSmem() ? earlier->isSmem() : earlier->isVmem());
  };

  for (unsigned age = 0; age < history.size() && continuesClause(recent(age).step); ++age) {
    const Step& earlier = *recent(age).step;

    bool conflicts = earlier.reads.overlaps(step.results[0]) || earlier.reads.overlaps(earlier.results[0]) ||
                     step.reads.overlaps(step.results[0]);
    if (conflicts)
      report(Status::BrokenRule, "hazard: while XNACK may be on, a clause overwrites its own source; it also holds '",
             toString(subtarget, earlier), "' [LLVM: soft clauses]");
  }
}

/// The bit that says whether VCC is zero follows only writes to the whole of it. On gfx7, a scalar load spoils it.
void Hazards::checkVccZero(const Wave& wave, const Step& step) {
  constexpr Operand vcc = Operand::registers(code::vcc, 2);
  if (step.has(Flag::ReadsVcc) && spoiledVccZero)
    report(Status::BrokenRule, "hazard: VCCZ is stale after '", toString(wave.subtarget, *spoiledVccZero),
           "', until all of VCC is written [Mesa: SMEM corrupts VCCZ; LLVM: SIInsertWaitcnts]");
  bool isGfx7 = wave.subtarget.generation == Generation::Gfx7;
  if (isGfx7 && step.isSmem() && step.has(Flag::Load))
    spoiledVccZero = &step;
  if (isGfx7 && wave.waits.issued(Queue::Scalar) != wave.waits.completed(Queue::Scalar))
    return;
  for (Operand range : step.writes)
    if (overlaps(range, vcc))
      spoiledVccZero = range == vcc ? nullptr : &step;
}

} // namespace swell::emulator
