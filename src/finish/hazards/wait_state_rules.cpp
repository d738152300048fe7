// The distances that the manuals' section 4.5 and LLVM's hazard recogniser demand, as a table. A rule names the roles
// of two instructions and how the second depends on the first. Registers and encodings must be final.

#include "finish/hazards/wait_state_rules.h"

#include "target/isa/immediates.h"

namespace swell::finish {
namespace {

using target::Feature;
using enum target::Opcode;

enum Role : Roles {
  None = 0,
  Valu = 1 << 0,         ///< but not an MFMA
  VectorWriter = 1 << 1, ///< a `Valu` with a vector result
  ScalarWriter = 1 << 2, ///< a `Valu` that writes an SGPR, VCC or EXEC
  Trans = 1 << 3,
  PlainValu = 1 << 4, ///< a `Valu` that is not `Trans`
  Dot = 1 << 5,
  PartialWriter = 1 << 6, ///< places its result in a high half or a byte
  Dpp = 1 << 7,
  DivFmas = 1 << 8,
  LaneAccess = 1 << 9,
  Permlane = 1 << 10,
  ZeroFlagReader = 1 << 11, ///< takes VCCZ or EXECZ as data
  Mfma = 1 << 12,
  DoubleMfma = 1 << 13,
  DoubleFma = 1 << 14,
  AgprWrite = 1 << 15,
  AgprRead = 1 << 16,
  Vmem = 1 << 17,
  Ds = 1 << 18,
  WideStore = 1 << 19,       ///< of more than two dwords
  OffsetWideStore = 1 << 20, ///< a `WideStore` to a buffer with its scalar offset in a register
  Atomic = 1 << 21,
  M0Writer = 1 << 22,
  EarlyM0Reader = 1 << 23,
  SetReg = 1 << 24,
  GetReg = 1 << 25,
  DenormMode = 1 << 26,
  SaluWriter = 1 << 27,
  Smem = 1 << 28,
};

// How the second instruction of a rule must depend on the first.

bool always(const CodeInstruction&, const Issue&) {
  return true;
}

bool writes(const CodeInstruction& instruction, Range range) {
  return Range::of(instruction.results[0]).overlaps(range) || Range::of(instruction.results[1]).overlaps(range) ||
         (target::info(instruction.opcode).has(Flag::WritesExec) && range.overlaps(execRange));
}

bool readsScalar(const CodeInstruction& first, const Issue& second) {
  return std::ranges::any_of(second.reads, [&](Range read) { return read.isScalar() && writes(first, read); });
}

bool feedsBufferLoad(const CodeInstruction& first, const Issue& second) {
  return second.instruction().sources[0].dwords == 4 && readsScalar(first, second);
}

bool readsVector(const CodeInstruction& first, const Issue& second) {
  return std::ranges::any_of(second.reads, [&](Range read) { return read.isVector() && writes(first, read); });
}

bool touchesResult(const CodeInstruction& first, const Issue& second) {
  return readsVector(first, second) || second.writes.overlaps(Range::of(first.results[0]));
}

bool followsExec(const CodeInstruction& first, const Issue&) {
  return writes(first, execRange);
}

bool followsVcc(const CodeInstruction& first, const Issue&) {
  return writes(first, vccRange);
}

bool selectsLane(const CodeInstruction& first, const Issue& second) {
  return writes(first, Range::of(second.instruction().sources[1]));
}

bool overwritesData(const CodeInstruction& first, const Issue& second) {
  return second.writes.overlaps(Range::of(first.sources[target::slot::data]));
}

bool sameHardwareRegister(const CodeInstruction& first, const Issue& second) {
  auto id = [](const CodeInstruction& access) { return target::HardwareField::unpack(access.modifiers.immediate).id; };
  return id(first) == id(second.instruction());
}

bool readsInFirstTwo(const CodeInstruction& first, const Issue& second) {
  return writes(first, Range::of(second.instruction().sources[0])) ||
         writes(first, Range::of(second.instruction().sources[1]));
}

/// The same dot product may take the result as its addend at once.
bool dependsOnDot(const CodeInstruction& first, const Issue& second) {
  return second.opcode() == first.opcode ? readsInFirstTwo(first, second) : touchesResult(first, second);
}

} // namespace

struct WaitStateRules::Rule {
  Feature feature;
  Roles first;
  Roles second;
  bool (*applies)(const CodeInstruction& first, const Issue& second);
  unsigned waitStates;
};

namespace {

constexpr WaitStateRules::Rule allRules[] = {
    {Feature::ManualWaitStates, SetReg, SetReg | GetReg, sameHardwareRegister, 2},
    {Feature::ManualWaitStates, ScalarWriter, Vmem, readsScalar, 5},
    {Feature::ManualWaitStates, ScalarWriter, Vmem | Dpp, followsExec, 5},
    {Feature::ManualWaitStates, ScalarWriter, Mfma | Permlane, followsExec, 4},
    {Feature::ManualWaitStates, ScalarWriter, LaneAccess, selectsLane, 4},
    {Feature::ManualWaitStates, ScalarWriter, DivFmas, followsVcc, 4},
    {Feature::ManualWaitStates, ScalarWriter, ZeroFlagReader, always, 5},
    {Feature::ManualWaitStates, VectorWriter, Dpp | Mfma | Permlane, readsVector, 2},
    {Feature::ManualWaitStates, WideStore, Valu | Mfma, overwritesData, 1},
    {Feature::ManualWaitStates, M0Writer, EarlyM0Reader, always, 1},
    {Feature::ManualWaitStates, DoubleMfma, DoubleFma, always, 2},

    {Feature::ScalarLoadReadHazard, ScalarWriter, Smem, readsScalar, 4},
    {Feature::ScalarLoadReadHazard, SaluWriter, Smem, feedsBufferLoad, 4},
    {Feature::AgprMoveHazard, ScalarWriter, AgprWrite, followsExec, 4},
    {Feature::AgprMoveHazard, VectorWriter, AgprWrite, readsVector, 2},
    {Feature::AgprMoveHazard, AgprWrite, Mfma | AgprRead, readsInFirstTwo, 3},
    {Feature::AgprMoveHazard, AgprRead, Vmem | Ds, readsVector, 2},
    // Between a VALU write and a memory instruction's read, these two kinds do not count as a wait state.
    {Feature::AgprMoveHazard, AgprRead | AgprWrite, Vmem | Ds, always, 1},
    {Feature::DoubleMfmaMemoryHazard, DoubleMfma, Vmem | Ds, always, 1},

    {Feature::DotForwardingHazard, Dot, Valu | Mfma | Vmem | Ds, dependsOnDot, 3},
    {Feature::LongStoreDataHazard, WideStore, Valu | Mfma, overwritesData, 2},
    {Feature::LongStoreDataHazard, OffsetWideStore, Valu | Mfma, overwritesData, 1},
    {Feature::TransForwardingHazard, Trans, PlainValu, readsVector, 1},
    {Feature::PartialWriteForwardingHazard, PartialWriter, Valu | Mfma, touchesResult, 1},
    {Feature::ScalarResultForwardingHazard, ScalarWriter, Valu, readsScalar, 2},
    {Feature::LaneAccessForwardingHazard, ScalarWriter, LaneAccess, followsExec, 4},
    {Feature::LaneAccessForwardingHazard, VectorWriter, LaneAccess, readsInFirstTwo, 1},
    {Feature::FpAtomicToDenormModeHazard, Atomic, DenormMode, always, 3},
};

bool writesPartially(const Issue& issue) {
  const target::Modifiers& modifiers = issue.instruction().modifiers;
  if (issue.instruction().encoding == target::Encoding::Sdwa)
    return modifiers.sdwaResult != target::SdwaSelect::Dword;
  // llc counts a packed instruction whose first `op_sel_hi` bit is set, and so do we.
  if (issue.info->format == target::Format::Vop3p)
    return modifiers.opSelHi & 1 || issue.opcode() == v_fma_mixhi_f16;
  return modifiers.opSel & 8 || (issue.has(Flag::ReadsResult) && !issue.has(Flag::CrossLane));
}

Roles valuRoles(const Issue& issue) {
  const CodeInstruction& instruction = issue.instruction();
  Opcode opcode = instruction.opcode;
  if (issue.has(Flag::Matrix))
    return Mfma | (isDoubleMfma(instruction) ? DoubleMfma : None);
  Roles roles = Valu | (issue.has(Flag::Trans) ? Trans : PlainValu);
  auto add = [&](Role role, bool plays) { roles |= plays ? role : None; };
  for (Range written : issue.writes)
    roles |= written.isVector() ? VectorWriter : ScalarWriter;
  for (const target::Operand& source : instruction.sources)
    add(ZeroFlagReader, source.code == code::vccZero || source.code == code::execZero);
  add(Dot, issue.has(Flag::Dot));
  add(EarlyM0Reader, issue.info->format == target::Format::Vintrp || issue.info->format == target::Format::Vop3Intrp);
  add(PartialWriter, writesPartially(issue));
  add(Dpp, usesDpp(instruction));
  add(DivFmas, opcode == v_div_fmas_f32 || opcode == v_div_fmas_f64);
  add(LaneAccess, opcode == v_readlane_b32 || opcode == v_writelane_b32 || opcode == v_readfirstlane_b32);
  add(Permlane, issue.has(Flag::Swaps) && issue.has(Flag::CrossLane));
  add(DoubleFma, opcode == v_fma_f64 || opcode == v_fmac_f64);
  add(AgprWrite, opcode == v_accvgpr_write_b32);
  add(AgprRead, opcode == v_accvgpr_read_b32);
  return roles;
}

Roles vmemRoles(const Issue& issue) {
  const auto& sources = issue.instruction().sources;
  Roles roles = Vmem | (issue.has(Flag::Atomic) ? Atomic : None);
  if (sources[target::slot::data].dwords > 2)
    roles |= target::isScalarRegister(sources[target::slot::bufferOffset].code) ? OffsetWideStore : WideStore;
  return roles;
}

} // namespace

WaitStateRules::WaitStateRules(const target::Subtarget& subtarget) : subtarget(subtarget) {
  for (const Rule& rule : allRules) {
    if (subtarget.has(rule.feature)) {
      rules.push_back(&rule);
      firstRoles |= rule.first;
      secondRoles |= rule.second;
    }
  }
}

Roles WaitStateRules::rolesOf(const Issue& issue) const {
  if (issue.has(Flag::Valu))
    return subtarget.has(Feature::ManualWaitStates) ? valuRoles(issue) : 0;
  Roles roles = issue.has(Flag::Vmem) ? vmemRoles(issue) : issue.isDs() ? Ds : None;
  auto add = [&](Role role, bool plays) { roles |= plays ? role : None; };
  Opcode opcode = issue.opcode();
  add(EarlyM0Reader, issue.has(Flag::ReadsM0) || issue.instruction().modifiers.gds);
  add(M0Writer, issue.writes.overlaps(m0Range));
  add(SetReg, opcode == s_setreg_b32 || opcode == s_setreg_imm32_b32);
  add(SaluWriter, issue.has(Flag::Salu));
  add(Smem, issue.isSmem());
  add(GetReg, opcode == s_getreg_b32);
  add(DenormMode, opcode == s_denorm_mode);
  return roles;
}

unsigned WaitStateRules::horizon(const CodeInstruction& first, Roles roles) const {
  if (roles & Mfma)
    return mfmaHorizon(subtarget, first);
  unsigned most = 0;
  if (roles & firstRoles)
    for (const Rule* rule : rules)
      most = rule->first & roles ? std::max(most, rule->waitStates) : most;
  return most;
}

unsigned WaitStateRules::needed(const CodeInstruction& first, Roles roles, const Issue& second,
                                Roles laterRoles) const {
  if (!(laterRoles & secondRoles))
    return 0;
  unsigned most = roles & Mfma ? waitStatesAfterMfma(subtarget, first, second) : 0;
  for (const Rule* rule : rules)
    if (rule->first & roles && rule->second & laterRoles && rule->waitStates > most && rule->applies(first, second))
      most = rule->waitStates;
  return most;
}

} // namespace swell::finish
