#include "finish/hazards/wait_state_rules.h"

#include "target/isa/immediates.h"

namespace swell::finish {
namespace {

using target::Feature;
using target::Generation;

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
  FloatAtomic = 1 << 21,
  M0Writer = 1 << 22,
  EarlyM0Reader = 1 << 23,
  SetReg = 1 << 24,
  GetReg = 1 << 25,
  DenormMode = 1 << 26,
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

// Where a rule holds.

bool gcn(const target::Subtarget& subtarget) {
  return subtarget.generation < Generation::Gfx10;
}
bool fromGfx8(const target::Subtarget& subtarget) {
  return gcn(subtarget) && subtarget.generation >= Generation::Gfx8;
}
bool gfx908(const target::Subtarget& subtarget) {
  return subtarget.has(Feature::AccumulationRegisters) && !subtarget.has(Feature::UnifiedRegisterFile);
}
bool cdna(const target::Subtarget& subtarget) {
  return subtarget.has(Feature::AccumulationRegisters);
}
bool fromGfx90a(const target::Subtarget& subtarget) {
  return subtarget.has(Feature::UnifiedRegisterFile);
}
bool fromGfx942(const target::Subtarget& subtarget) {
  return subtarget.has(Feature::Gfx942Hazards);
}
bool gfx90a(const target::Subtarget& subtarget) {
  return fromGfx90a(subtarget) && !fromGfx942(subtarget);
}
bool gfx950(const target::Subtarget& subtarget) {
  return subtarget.has(Feature::Gfx950Hazards);
}
bool gfx10(const target::Subtarget& subtarget) {
  return subtarget.generation == Generation::Gfx10;
}

} // namespace

struct WaitStateRules::Rule {
  bool (*holdsOn)(const target::Subtarget&);
  Roles first;
  Roles second;
  bool (*applies)(const CodeInstruction& first, const Issue& second);
  unsigned waitStates;
};

namespace {

constexpr WaitStateRules::Rule allRules[] = {
    {gcn, SetReg, SetReg | GetReg, sameHardwareRegister, 2},
    {gcn, ScalarWriter, Vmem, readsScalar, 5},
    {gcn, ScalarWriter, Vmem, followsExec, 5},
    {gcn, ScalarWriter, LaneAccess, selectsLane, 4},
    {gcn, ScalarWriter, DivFmas, followsVcc, 4},
    {gcn, ScalarWriter, ZeroFlagReader, always, 5},
    {gcn, WideStore, Valu | Mfma, overwritesData, 1},
    {gcn, M0Writer, EarlyM0Reader, always, 1},
    {fromGfx8, ScalarWriter, Dpp, followsExec, 5},
    {fromGfx8, VectorWriter, Dpp, readsVector, 2},

    {cdna, ScalarWriter, Mfma, followsExec, 4},
    {cdna, VectorWriter, Mfma, readsVector, 2},
    {gfx908, ScalarWriter, AgprWrite, followsExec, 4},
    {gfx908, VectorWriter, AgprWrite, readsVector, 2},
    {gfx908, AgprWrite, Mfma | AgprRead, readsInFirstTwo, 3},
    {gfx908, AgprRead, Vmem | Ds, readsVector, 2},
    // An AGPR move between a VALU write and a memory instruction's read does not count as a wait state.
    {gfx908, AgprRead | AgprWrite, Vmem | Ds, always, 1},
    {fromGfx90a, Dot, Valu | Mfma | Vmem | Ds, dependsOnDot, 3},
    {fromGfx90a, DoubleMfma, DoubleFma, always, 2},
    // Likewise an f64 MFMA.
    {gfx90a, DoubleMfma, Vmem | Ds, always, 1},

    {fromGfx942, WideStore, Valu | Mfma, overwritesData, 2},
    {fromGfx942, OffsetWideStore, Valu | Mfma, overwritesData, 1},
    {fromGfx942, Trans, PlainValu, readsVector, 1},
    {fromGfx942, PartialWriter, Valu | Mfma, touchesResult, 1},
    {fromGfx942, ScalarWriter, Valu, readsScalar, 2},
    {fromGfx942, ScalarWriter, LaneAccess, followsExec, 4},
    {fromGfx942, VectorWriter, LaneAccess, readsInFirstTwo, 1},
    {gfx950, ScalarWriter, Permlane, followsExec, 4},
    {gfx950, VectorWriter, Permlane, readsVector, 2},

    {gfx10, FloatAtomic, DenormMode, always, 3},
};

bool writesPartially(const Issue& issue) {
  const target::Modifiers& modifiers = issue.instruction().modifiers;
  if (issue.instruction().encoding == target::Encoding::Sdwa)
    return modifiers.sdwaResult != target::Modifiers().sdwaResult;
  // llc counts a packed instruction whose first `op_sel_hi` bit is set, and so do we.
  if (issue.info->format == target::Format::Vop3p)
    return modifiers.opSelHi & 1 || issue.opcode() == Opcode::v_fma_mixhi_f16;
  return modifiers.opSel & 8 || (issue.has(Flag::ReadsResult) && !issue.has(Flag::CrossLane));
}

Roles valuRoles(const Issue& issue) {
  using enum Opcode;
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
  Roles roles = Vmem;
  if (sources[target::slot::data].dwords > 2)
    roles |= target::isScalarRegister(sources[target::slot::bufferOffset].code) ? OffsetWideStore : WideStore;
  if (issue.has(Flag::Atomic) && target::nameOf(issue.opcode()).rfind("_f") != std::string_view::npos)
    roles |= FloatAtomic;
  return roles;
}

} // namespace

WaitStateRules::WaitStateRules(const target::Subtarget& subtarget) : subtarget(subtarget) {
  for (const Rule& rule : allRules) {
    if (rule.holdsOn(subtarget)) {
      rules.push_back(&rule);
      firstRoles |= rule.first;
      secondRoles |= rule.second;
    }
  }
}

Roles WaitStateRules::rolesOf(const Issue& issue) const {
  using enum Opcode;
  if (issue.has(Flag::Valu))
    return gcn(subtarget) ? valuRoles(issue) : 0;
  Roles roles = issue.has(Flag::Vmem) ? vmemRoles(issue) : issue.isDs() ? Ds : None;
  auto add = [&](Role role, bool plays) { roles |= plays ? role : None; };
  Opcode opcode = issue.opcode();
  add(EarlyM0Reader, issue.has(Flag::ReadsM0) || issue.instruction().modifiers.gds);
  add(M0Writer, issue.writes.overlaps(m0Range));
  add(SetReg, opcode == s_setreg_b32 || opcode == s_setreg_imm32_b32);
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
