// From gfx10, the hardware misses some dependencies until a certain kind of instruction comes between. Each such hazard
// is a small state machine, run as forward dataflow over final code whose memory waits are in place. `cure` asks for
// what must come before an instruction, and `observe` follows every instruction, the cures included.

#include "finish/hazards/dependency_hazards.h"

#include "finish/dataflow.h"
#include "finish/waits/counters.h"
#include "target/abi/abi.h"
#include "target/isa/forms.h"

#include <llvm/ADT/STLExtras.h>

#include <tuple>

namespace swell::finish {
namespace {

using target::Feature;
using target::Operand;
using target::Subtarget;

/// The fields of `s_waitcnt_depctr`. One that is zero waits for all outstanding accesses of its kind.
namespace dependency {
constexpr uint16_t saluWrites = 0x0001;
constexpr uint16_t valuVccWrites = 0x0002;
constexpr uint16_t vmemReads = 0x001c;
constexpr uint16_t valuSgprWrites = 0x0e00;
constexpr uint16_t valuVgprWrites = 0xf000;
} // namespace dependency

bool waitsFor(const Issue& issue, uint16_t field) {
  return issue.opcode() == Opcode::s_waitcnt_depctr && !(issue.instruction().modifiers.immediate & field);
}

bool writesScalar(const Issue& issue) {
  return std::ranges::any_of(issue.writes, &Range::isScalar);
}

/// Memory instructions wait for all VALU results by themselves.
bool drainsValu(const Issue& issue) {
  return issue.isVectorMemory() || waitsFor(issue, dependency::valuVgprWrites);
}

/// What goes before an instruction.
struct Cures {
  uint16_t dependencies = 0;
  bool scalarNop = false;
  bool vectorNop = false;
  bool vectorMove = false;
  bool storeWait = false;
};

/// SGPRs that a memory instruction has yet to read.
struct UnreadScalars {
  ScalarSet unread;

  void merge(const UnreadScalars& other) { unread.merge(other.unread); }
  bool operator==(const UnreadScalars&) const = default;
};

/// gfx10.1: a scalar instruction must not overwrite an SGPR that a vector memory instruction has yet to read.
struct VmemToScalarWrite : UnreadScalars {
  static bool holdsOn(const Subtarget& subtarget) { return subtarget.has(Feature::VmemToScalarWriteHazard); }
  void cure(const Subtarget&, const Issue& issue, Cures& cures) const {
    if (issue.leavesFunction() ? !unread.isEmpty() : !issue.has(Flag::Valu) && unread.overlaps(issue.writes))
      cures.dependencies |= dependency::vmemReads;
  }
  void observe(const Subtarget&, const Issue& issue) {
    bool waitsForAll = issue.opcode() == Opcode::s_waitcnt && issue.instruction().modifiers.immediate == 0;
    if (issue.isVectorMemory()) {
      unread.add(issue.reads);
      unread.add(execRange);
    } else if (issue.has(Flag::Valu) || waitsForAll || waitsFor(issue, dependency::vmemReads)) {
      unread.clear();
    }
  }
};

/// gfx10.1: nor must a vector instruction overwrite one that a scalar load has yet to read.
struct SmemToVectorWrite : UnreadScalars {
  static bool holdsOn(const Subtarget& subtarget) { return subtarget.has(Feature::SmemToVectorWriteHazard); }
  void cure(const Subtarget&, const Issue& issue, Cures& cures) const {
    cures.scalarNop |= issue.has(Flag::Valu) && unread.overlaps(issue.writes);
  }
  void observe(const Subtarget& subtarget, const Issue& issue) {
    std::optional<Wait> wait = waitOf(subtarget, issue.instruction());
    if (issue.isSmem())
      unread.add(issue.reads);
    else if (wait ? wait->counts[Counter::Lds] == 0 : issue.has(Flag::Salu))
      unread.clear();
  }
};

/// gfx10.1: a vector write of EXEC can overtake another unit's read of it.
struct VcmpxExecWar {
  bool isUnread = false;

  static bool holdsOn(const Subtarget& subtarget) { return subtarget.has(Feature::VcmpxExecWarHazard); }
  void cure(const Subtarget&, const Issue& issue, Cures& cures) const {
    if (isUnread && (issue.leavesFunction() || (issue.has(Flag::Valu) && issue.writes.overlaps(execRange))))
      cures.dependencies |= dependency::saluWrites;
  }
  void observe(const Subtarget&, const Issue& issue) {
    if (issue.has(Flag::Valu) ? writesScalar(issue) && !issue.has(Flag::CrossLane)
                              : waitsFor(issue, dependency::saluWrites))
      isUnread = false;
    else if (!issue.has(Flag::Valu))
      isUnread |= issue.isVectorMemory() || issue.reads.overlaps(execRange);
  }
  void merge(const VcmpxExecWar& other) { isUnread |= other.isUnread; }
  bool operator==(const VcmpxExecWar&) const = default;
};

/// gfx10.1: an LDS and a VMEM instruction with a branch between them, in either order.
struct LdsBranchVmemWar {
  static constexpr uint8_t lds = 1;
  static constexpr uint8_t vmem = 2;
  uint8_t last = 0;
  uint8_t beforeBranch = 0;

  static uint8_t kindOf(const Issue& issue) {
    return issue.has(Flag::ToLds) ? lds | vmem : issue.isDs() ? lds : issue.has(Flag::Vmem) ? vmem : 0;
  }
  static bool holdsOn(const Subtarget& subtarget) { return subtarget.has(Feature::LdsBranchVmemWarHazard); }
  void cure(const Subtarget&, const Issue& issue, Cures& cures) const {
    uint8_t kind = kindOf(issue);
    cures.storeWait |= issue.leavesFunction() ? last : kind && beforeBranch && (kind | beforeBranch) == (lds | vmem);
  }
  void observe(const Subtarget&, const Issue& issue) {
    // A flat access may take either path, so it settles nothing.
    if (issue.info->format == target::Format::Flat)
      last |= vmem;
    else if (kindOf(issue) ||
             (issue.opcode() == Opcode::s_waitcnt_vscnt && issue.instruction().modifiers.immediate == 0))
      *this = {kindOf(issue)};
    else if (issue.has(Flag::Branch))
      beforeBranch |= last;
  }
  void merge(const LdsBranchVmemWar& other) {
    last |= other.last;
    beforeBranch |= other.beforeBranch;
  }
  bool operator==(const LdsBranchVmemWar&) const = default;
};

/// A `v_permlane` must not be the first real vector instruction after a `v_cmpx`.
struct VcmpxPermlane {
  bool followsCompare = false;

  static bool holdsOn(const Subtarget& subtarget) { return subtarget.has(Feature::VcmpxPermlaneHazard); }
  void cure(const Subtarget&, const Issue& issue, Cures& cures) const {
    cures.vectorMove |= followsCompare && (issue.leavesFunction() || issue.has(Flag::Permlane));
  }
  void observe(const Subtarget&, const Issue& issue) {
    if (issue.has(Flag::Valu) && issue.opcode() != Opcode::v_nop)
      followsCompare = issue.has(Flag::Compare) && issue.writes.overlaps(execRange);
  }
  void merge(const VcmpxPermlane& other) { followsCompare |= other.followsCompare; }
  bool operator==(const VcmpxPermlane&) const = default;
};

/// VALU results that are still in the pipeline.
struct RecentResults {
  struct Result {
    Range registers;
    uint8_t valus = 0;     ///< since it
    bool isMarked = false; ///< has seen an event that the hazard cares about

    auto operator<=>(const Result&) const = default;
  };
  llvm::SmallVector<Result, 2> results;

  void advance(unsigned horizon) {
    for (Result& result : results)
      ++result.valus;
    llvm::erase_if(results, [&](const Result& result) { return result.valus > horizon; });
  }
  void add(const Issue& issue) {
    for (Range written : issue.writes)
      if (written.isVector())
        results.push_back({written});
  }
  void mark() {
    for (Result& result : results)
      result.isMarked = true;
  }
  void merge(const RecentResults& other) {
    results.append(other.results);
    llvm::sort(results);
    results.erase(std::unique(results.begin(), results.end()), results.end());
  }
  bool operator==(const RecentResults&) const = default;
};

/// gfx11.0: a transcendental result is not ready until six vector instructions, or two transcendental ones, follow.
struct ValuTransUse : RecentResults {
  static bool holdsOn(const Subtarget& subtarget) { return subtarget.has(Feature::ValuTransUseHazard); }
  void cure(const Subtarget&, const Issue& issue, Cures& cures) const {
    for (const Result& result : results)
      if (issue.leavesFunction() || (issue.has(Flag::Valu) && issue.reads.overlaps(result.registers)))
        cures.dependencies |= dependency::valuVgprWrites;
  }
  void observe(const Subtarget&, const Issue& issue) {
    if (drainsValu(issue))
      results.clear();
    if (issue.has(Flag::Valu))
      advance(5);
    if (issue.has(Flag::Trans)) {
      llvm::erase_if(results, [](const Result& result) { return result.isMarked; });
      mark();
      add(issue);
    }
  }
};

/// gfx11 in wave64: forwarding fails for two sources that were written on either side of a scalar write of EXEC.
struct ValuPartialForwarding : RecentResults {
  static bool holdsOn(const Subtarget& subtarget) {
    return subtarget.has(Feature::ValuPartialForwardingHazard) && !subtarget.isWave32();
  }
  void cure(const Subtarget&, const Issue& issue, Cures& cures) const {
    if (issue.leavesFunction() && !results.empty())
      cures.dependencies |= dependency::valuVgprWrites;
    for (const Result& older : results)
      if (older.isMarked && issue.has(Flag::Valu) && issue.reads.overlaps(older.registers))
        for (const Result& newer : results)
          if (newer.valus <= 4 && newer.valus < older.valus && older.valus - newer.valus <= 3 &&
              issue.reads.overlaps(newer.registers))
            cures.dependencies |= dependency::valuVgprWrites;
  }
  void observe(const Subtarget&, const Issue& issue) {
    if (drainsValu(issue))
      results.clear();
    if (issue.has(Flag::Valu)) {
      advance(7);
      add(issue);
    } else if (issue.writes.overlaps(execRange)) {
      mark();
    }
  }
};

/// A WMMA must not take the result of the vector instruction just before it, if that is a WMMA, as a factor or index.
struct WmmaFactor : RecentResults {
  static bool holdsOn(const Subtarget& subtarget) { return subtarget.generation >= target::Generation::Gfx11; }
  void cure(const Subtarget&, const Issue& issue, Cures& cures) const {
    unsigned slots = !issue.has(Flag::Matrix) ? 0 : issue.has(Flag::ReadsResult) ? 3 : 2;
    for (const Result& result : results) {
      cures.vectorNop |= issue.leavesFunction();
      for (unsigned slot = 0; slot < slots; ++slot)
        cures.vectorNop |= result.registers.overlaps(Range::of(issue.instruction().sources[slot]));
    }
  }
  void observe(const Subtarget&, const Issue& issue) {
    if (issue.has(Flag::Valu))
      results.clear();
    if (issue.has(Flag::Matrix))
      add(issue);
  }
};

/// gfx11: a load of an attribute must not overwrite a VGPR that a memory instruction has yet to read. The load has
/// fields of its own to wait for the vector ALU, and on gfx12 for this.
struct LdsDirectVmem {
  RegisterSet unread;

  static bool holdsOn(const Subtarget& subtarget) { return subtarget.generation == target::Generation::Gfx11; }

  void cure(const Subtarget&, const Issue& issue, Cures& cures) const {
    if (issue.info->format == target::Format::Ldsdir && unread.overlaps(issue.writes))
      cures.dependencies |= dependency::vmemReads;
  }

  void observe(const Subtarget&, const Issue& issue) {
    if (issue.isVectorMemory()) {
      unread.add(issue.reads);
      unread.add(issue.writes);
    } else if (issue.has(Flag::Valu) || issue.opcode() == Opcode::exp || waitsFor(issue, dependency::vmemReads)) {
      unread.clear();
    }
  }

  void merge(const LdsDirectVmem& other) { unread.merge(other.unread); }
  bool operator==(const LdsDirectVmem&) const = default;
};

/// Once the vector ALU has read an SGPR, it may miss a new value of it until the write has completed. That holds for
/// any read on gfx12, where it covers the aligned pair, and for lane masks on gfx11 in wave64.
struct StaleSgprRead {
  ScalarSet cached;
  ScalarSet saluWritten;
  ScalarSet valuWritten;

  static bool holdsOn(const Subtarget& subtarget) {
    return subtarget.has(Feature::ValuReadSgprHazard) ||
           (subtarget.has(Feature::ValuMaskWriteHazard) && !subtarget.isWave32());
  }
  void cure(const Subtarget& subtarget, const Issue& issue, Cures& cures) const {
    if (issue.leavesFunction()) {
      ScalarSet sgprs = valuWritten;
      sgprs.remove(vccRange);
      cures.dependencies |= (saluWritten.isEmpty() ? 0 : dependency::saluWrites) |
                            (sgprs.isEmpty() ? 0 : dependency::valuSgprWrites) |
                            (valuWritten.overlaps(vccRange) ? dependency::valuVccWrites : 0);
    }
    if (issue.isSmem() || issue.isVectorMemory())
      return;
    if (saluWritten.overlaps(issue.reads))
      cures.dependencies |= dependency::saluWrites;
    if (issue.has(Flag::Valu) || !subtarget.has(Feature::ValuReadSgprHazard))
      for (Range read : issue.reads)
        if (valuWritten.overlaps(read))
          cures.dependencies |= read.overlaps(vccRange) ? dependency::valuVccWrites : dependency::valuSgprWrites;
  }
  void observe(const Subtarget& subtarget, const Issue& issue) {
    bool coversAllReads = subtarget.has(Feature::ValuReadSgprHazard);
    if (issue.opcode() == Opcode::s_waitcnt_depctr)
      return completeWrites(issue);
    if (coversAllReads && (issue.isSmem() || issue.info->format == target::Format::Mubuf)) {
      saluWritten.clear();
      valuWritten.clear();
    }
    if (issue.isCall())
      cached.fill();
    if (!issue.has(Flag::Valu) && !issue.has(Flag::Salu))
      return;
    if (issue.has(Flag::Valu))
      noteReads(issue, coversAllReads);
    for (Range written : issue.writes) {
      // A lane mask is exposed until its first write has completed.
      bool isExposed = cached.overlaps(written) || saluWritten.overlaps(written) || valuWritten.overlaps(written);
      if (written.first >= code::m0 || !isExposed)
        continue;
      (issue.has(Flag::Valu) ? valuWritten : saluWritten).add(written);
      if (!coversAllReads)
        cached.remove(written);
    }
    // A carry that comes in and goes out in one register leaves it exposed to the next write.
    if (issue.has(Flag::Valu) && !coversAllReads)
      noteReads(issue, coversAllReads);
  }
  /// The caller may have read any register, and the call itself has written the return address.
  void enterCallee(const Subtarget& subtarget) {
    cached.fill();
    if (subtarget.has(Feature::ValuReadSgprHazard))
      saluWritten.add({target::abi::returnAddress, 2});
  }

  void noteReads(const Issue& issue, bool coversAllReads) {
    for (Range read : issue.reads)
      if (coversAllReads && read.isScalar())
        cached.add({uint16_t(read.first & ~1), 2});
    for (unsigned slot = 2; slot < issue.info->sourceCount; ++slot)
      if (issue.info->sources[slot].type == target::OperandType::Mask)
        cached.add(Range::of(issue.instruction().sources[slot]));
  }
  void completeWrites(const Issue& wait) {
    bool keepsVcc = valuWritten.overlaps(vccRange) && !waitsFor(wait, dependency::valuVccWrites);
    if (waitsFor(wait, dependency::saluWrites))
      saluWritten.clear();
    if (waitsFor(wait, dependency::valuSgprWrites))
      valuWritten.clear();
    keepsVcc ? valuWritten.add(vccRange) : valuWritten.remove(vccRange);
  }
  void merge(const StaleSgprRead& other) {
    cached.merge(other.cached);
    saluWritten.merge(other.saluWritten);
    valuWritten.merge(other.valuWritten);
  }
  bool operator==(const StaleSgprRead&) const = default;
};

struct Hazards {
  std::tuple<VmemToScalarWrite, SmemToVectorWrite, VcmpxExecWar, LdsBranchVmemWar, VcmpxPermlane, ValuTransUse,
             ValuPartialForwarding, WmmaFactor, LdsDirectVmem, StaleSgprRead>
      machines;

  /// Visits the hazards of this subtarget.
  template <typename Visitor>
  void forEach(const Subtarget& subtarget, Visitor visit) {
    std::apply([&](auto&... machine) { ((machine.holdsOn(subtarget) ? visit(machine) : void()), ...); }, machines);
  }
  void merge(const Hazards& other) {
    std::apply(
        [&]<typename... Machine>(Machine&... machine) { (machine.merge(std::get<Machine>(other.machines)), ...); },
        machines);
  }
  bool operator==(const Hazards&) const = default;
};

void appendCures(const Subtarget& subtarget, const Cures& cures, const Issue& issue,
                 std::vector<CodeInstruction>& output) {
  const CodeInstruction& next = issue.instruction();
  if (cures.storeWait)
    output.push_back(makeControl(Opcode::s_waitcnt_vscnt, 0, next));
  if (cures.scalarNop)
    output.push_back(makeAlu(Opcode::s_mov_b32, Operand::registers(code::null), {Operand::integer(0)}, next));
  if (cures.dependencies) {
    // gfx10.1 has no `hold_cnt` bit, and no generation gives bits 5 and 6 a meaning.
    uint16_t all = subtarget.has(Feature::VcmpxExecWarHazard) ? 0xff1f : 0xff9f;
    output.push_back(makeControl(Opcode::s_waitcnt_depctr, all & ~cures.dependencies, next));
  }
  if (cures.vectorMove) {
    // An instruction's own source is ready, and so is v0 at a return. A call leaves its loads for the callee to await.
    if (issue.isCall())
      appendWait(subtarget, allResults(subtarget), next, output);
    Operand ready = target::isVgpr(next.sources[0].code) ? next.sources[0] : Operand::registers(target::vgpr(0));
    output.push_back(makeAlu(Opcode::v_mov_b32, ready, {ready}, next));
  } else if (cures.vectorNop) {
    output.push_back(makeControl(Opcode::v_nop, 0, next));
  }
  if (next.opcode == Opcode::s_sendmsg && next.modifiers.immediate == target::deallocateVgprsMessage &&
      subtarget.generation >= target::Generation::Gfx11)
    output.push_back(makeControl(Opcode::s_nop, 0, next));
}

bool isPcRelative(const CodeInstruction& instruction) {
  return instruction.reference >= mir::Reference::SymbolLow && instruction.reference <= mir::Reference::GotHigh;
}

void cureIssue(const Subtarget& subtarget, const Issue& issue, Hazards& hazards, std::vector<CodeInstruction>& output) {
  Cures cures;
  hazards.forEach(subtarget, [&](const auto& machine) { machine.cure(subtarget, issue, cures); });
  size_t first = output.size();
  appendCures(subtarget, cures, issue, output);
  for (size_t index = first; index < output.size(); ++index) {
    Issue cure(subtarget, &output[index]);
    output[index].glued = issue.instruction().glued;
    hazards.forEach(subtarget, [&](auto& machine) { machine.observe(subtarget, cure); });
  }
  // This cure writes a register, which can start another hazard.
  if (cures.vectorMove)
    cureIssue(subtarget, issue, hazards, output);
}

void cureBlock(const Subtarget& subtarget, const mir::CodeBlock& block, Hazards& hazards,
               std::vector<CodeInstruction>& output) {
  unsigned bytesSincePc = 0; // that cures have added in a run of glued instructions
  forEachIssue(subtarget, block, [&](const Issue& issue) {
    size_t first = output.size();
    cureIssue(subtarget, issue, hazards, output);
    bytesSincePc = issue.instruction().glued ? bytesSincePc + 4 * (output.size() - first) : 0;
    issue.appendTo(output);
    if (isPcRelative(output.back()))
      for (Operand& source : output.back().sources)
        source.literal += source.code == code::literal ? bytesSincePc : 0;
    hazards.forEach(subtarget, [&](auto& machine) { machine.observe(subtarget, issue); });
  });
}

} // namespace

void breakDependencies(mir::Code& code) {
  const Subtarget& subtarget = *code.subtarget;
  Hazards entry;
  bool hasAny = false;
  entry.forEach(subtarget, [&](const auto&) { hasAny = true; });
  if (!hasAny)
    return;
  if (code.followsOtherCode())
    std::get<StaleSgprRead>(entry.machines).enterCallee(subtarget);
  rewriteForward(code, entry, [&](const mir::CodeBlock& block, Hazards& hazards, std::vector<CodeInstruction>& output) {
    cureBlock(subtarget, block, hazards, output);
  });
}

} // namespace swell::finish
