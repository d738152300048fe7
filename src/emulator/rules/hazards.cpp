#include "emulator/rules/hazards.h"

#include "emulator/isa/fields.h"
#include "emulator/rules/wait_state_rules.h"
#include "emulator/wave.h"

#include <llvm/ADT/Hashing.h>

namespace swell::emulator {

using namespace target;
using enum Opcode;

namespace {

void checkShiftAmount(const Run& run, const Step& step) {
  bool isWideShift = step.opcode == v_lshlrev_b64 || step.opcode == v_lshrrev_b64 || step.opcode == v_ashrrev_i64;
  unsigned allocated = run.granted.vgprs + run.granted.agprs;
  if (isWideShift && step.sources[0].code == vgpr(allocated - 1) && allocated <= 256)
    report(Status::BrokenRule,
           "hazard: the amount of a 64-bit shift is in the last allocated VGPR [LLVM: Shift64HighRegBug]");
}

/// Code for a generic target must wait as long as the slowest member needs.
unsigned mostNeeded(const WaitStateRule& rule, const Processor& target, const Step& first, const Step& second) {
  unsigned most = 0;
  for (const Processor& processor : target.implementations())
    most = std::max(most, rule.endsAt(processor, second) ? rule.needs(processor, first, second) : 0);
  return most;
}

} // namespace

uint64_t hazardsEndingAt(const Chip& chip, const Step& step) {
  uint64_t mask = 0;
  std::span<const WaitStateRule> rules = waitStateRules();
  for (size_t index = 0; index < rules.size() && chip.generation < Generation::Gfx10; ++index)
    for (const Processor& processor : chip.implementations())
      mask |= uint64_t(rules[index].endsAt(processor, step)) << index;
  return mask;
}

void Hazards::check(const Run& run, const Step& step) {
  const Chip& chip = run.chip;
  if (step.hazards)
    checkWaitStates(chip, step);
  if (run.object.mayUseXnack)
    checkClause(chip, step);
  if (chip.generation >= Generation::Gfx10)
    rdna.check(chip, step);
  else
    checkVccZero(chip, step);
  if (chip.has(Erratum::Shift64HighRegister))
    checkShiftAmount(run, step);

  now += step.opcode == s_nop ? (step.modifiers.immediate & 15) + 1 : 1;
  history[count++ % history.size()] = {&step, now};
  if (step.has(Flag::Matrix))
    matrixBusyUntil = now + matrixWindow;
}

void Hazards::forgetOld(const Run& run) {
  constexpr uint64_t present = 64; // later than any window is long
  bool hasWaitStates = run.chip.generation < Generation::Gfx10;
  bool isInClause = run.object.mayUseXnack;
  decltype(history) kept;
  size_t next = kept.size();
  for (unsigned age = 0; age < history.size() && recent(age).step; ++age) {
    const auto& [step, end] = recent(age);
    isInClause &= step->isSmem() || step->isVmem();
    if (isInClause || (hasWaitStates && now - end < (step->has(Flag::Matrix) ? matrixWindow : longestOtherWindow)))
      kept[--next] = {step, present - (now - end)};
  }
  history = kept;
  count = 0;
  matrixBusyUntil = hasWaitStates && matrixBusyUntil > now ? matrixBusyUntil - now + present : 0;
  now = present;
  rdna.forgetOld(run.chip);
}

size_t Hazards::Hash::operator()(const Hazards& hazards) const {
  size_t hash = hazards.rdna.hash();
  for (unsigned age = 0; age < hazards.history.size() && hazards.recent(age).step; ++age)
    hash = llvm::hash_combine(hash, hazards.recent(age).step);
  return hash;
}

void Hazards::checkWaitStates(const Chip& chip, const Step& step) const {
  for (uint64_t mask = step.hazards; mask; mask &= mask - 1) {
    const WaitStateRule& rule = waitStateRules()[std::countr_zero(mask)];
    bool startsAtMatrix = rule.window == matrixWindow;
    if (startsAtMatrix && now >= matrixBusyUntil)
      continue;
    for (unsigned age = 0; recent(age).step && now - recent(age).end < rule.window; ++age) {
      const auto& [first, end] = recent(age);
      unsigned needed = startsAtMatrix && !first->has(Flag::Matrix) ? 0 : mostNeeded(rule, chip, *first, step);
      if (now - end < needed)
        report(Status::BrokenRule, "hazard: ", rule.description, "; it needs ", needed, " wait states after '",
               toString(chip, *first), "', and has ", now - end, " [", rule.source, ']');
    }
  }
}

/// After a page fault the hardware replays a whole run of memory instructions, so none may overwrite another's source.
void Hazards::checkClause(const Chip& chip, const Step& step) const {
  if (!step.isSmem() && (!step.isVmem() || chip.generation >= Generation::Gfx10))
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
             toString(chip, earlier), "' [LLVM: soft clauses]");
  }
}

/// The bit that says whether VCC is zero follows only writes to the whole of it. Up to gfx7, a scalar load spoils it.
void Hazards::checkVccZero(const Chip& chip, const Step& step) {
  constexpr Operand vcc = Operand::registers(code::vcc, 2);
  if (step.has(Flag::ReadsVcc) && spoiledVccZero)
    report(Status::BrokenRule, "hazard: VCCZ is stale after '", toString(chip, *spoiledVccZero),
           "', until all of VCC is written [Mesa: SMEM corrupts VCCZ; LLVM: SIInsertWaitcnts]");
  if (chip.generation <= Generation::Gfx7 && step.isSmem()) {
    hasScalarLoadInFlight |= step.results[0].isPresent();
    spoiledVccZero = step.has(Flag::Load) ? &step : spoiledVccZero;
  }
  if (step.opcode == s_waitcnt && WaitCounts(chip.generation, step.modifiers.immediate).lgkm == 0)
    hasScalarLoadInFlight = false;
  if (hasScalarLoadInFlight)
    return;
  for (Operand range : step.writes)
    if (overlaps(range, vcc))
      spoiledVccZero = range == vcc ? nullptr : &step;
}

} // namespace swell::emulator
