#include "emulator/rules/rdna_hazards.h"

#include "emulator/isa/fields.h"
#include "emulator/report.h"

#include <llvm/ADT/Hashing.h>

#include <algorithm>

namespace swell::emulator {

using namespace target;
using enum Opcode;

namespace {

using Scalars = std::bitset<128>;

/// The fields of `s_waitcnt_depctr`.
enum Dependence : uint16_t { SaSdst = 0x1, VaVcc = 0x2, VmVsrc = 0x1c, VaSdst = 0xe00, VaVdst = 0xf000 };

bool awaits(const Step& step, Dependence field) {
  return step.opcode == s_waitcnt_depctr && (step.modifiers.immediate & field) == 0;
}

Scalars scalarsOf(Operand range) {
  return isScalarRegister(range.code) && range.code != code::null
             ? Scalars((uint64_t(1) << range.dwords) - 1) << range.code
             : Scalars();
}

Scalars scalarsOf(const RegisterList& list) {
  Scalars set;
  for (Operand range : list)
    set |= scalarsOf(range);
  return set;
}

Scalars execSet() {
  return scalarsOf(Operand::registers(code::exec, 2));
}

Scalars vccSet() {
  return scalarsOf(Operand::registers(code::vcc, 2));
}

/// The SGPRs and VCC.
Scalars ordinarySet() {
  return ~Scalars() >> (128 - code::firstTrapTemporary);
}

Scalars wholePairs(Scalars set) {
  constexpr uint64_t evenBits = 0x5555'5555'5555'5555;
  Scalars even = (set | set >> 1) & (Scalars(evenBits) << 64 | Scalars(evenBits));
  return even | even << 1;
}

/// LLVM does not follow two of the hazards across calls and returns, so its code would be reported if we did.
bool changesFunction(const Step& step) {
  return step.opcode == s_swappc_b64 || step.opcode == s_setpc_b64;
}

bool isMemory(const Step& step) {
  return step.isVmem() || step.isDs();
}

bool writesVectorSource(const Step& first, const Step& second) {
  return std::ranges::any_of(first.writes,
                             [&](Operand range) { return isVgpr(range.code) && second.reads.overlaps(range); });
}

[[noreturn]] void reportHazard(std::string_view description, std::string_view cure, std::string_view name) {
  report(Status::BrokenRule, "hazard: ", description, "; it needs ", cure, " between them [", name, ']');
}

} // namespace

void RdnaHazards::check(const Chip& chip, const Step& step) {
  Scalars read = scalarsOf(step.reads);
  Scalars written = scalarsOf(step.writes);
  if (chip.has(Erratum::VmemToScalarWrite))
    checkVmemToScalarWrite(step, read, written);
  if (chip.has(Erratum::SmemToVectorWrite))
    checkSmemToVectorWrite(chip, step, read, written);
  if (chip.has(Erratum::VcmpxExecWar))
    checkExecWrite(step, read, written);
  if (chip.has(Erratum::LdsBranchVmem))
    checkLdsBranchVmem(step);
  if (chip.generation == Generation::Gfx10)
    checkDenormMode(step);
  if (step.isValu()) {
    checkAfterLastValu(chip, step);
    if (chip.has(Erratum::ValuTransUse))
      checkTransUse(step);
    if (chip.has(Erratum::ValuPartialForwarding) && !chip.isWave32())
      checkPartialForwarding(step);
  }
  trackInFlight(step, written);
  if (chip.has(Erratum::ValuReadSgpr) || (chip.has(Erratum::ValuMaskWrite) && !chip.isWave32()))
    checkScalarReuse(chip, step, read & ordinarySet(), written & ordinarySet());
}

void RdnaHazards::forgetOld(const Chip& chip) {
  if (lastValu && !lastValu->has(Flag::Matrix))
    lastValu = nullptr;
  if (lastRealValu && !lastRealValu->has(Flag::WritesExec))
    lastRealValu = nullptr;
  if (chip.has(Erratum::ValuPartialForwarding) && !chip.isWave32())
    return;
  wroteExec = false;
  for (auto oldest = inFlight.rbegin(); oldest != inFlight.rend(); *oldest++ = {})
    if (oldest->step && oldest->step->has(Flag::Trans))
      break;
}

size_t RdnaHazards::hash() const {
  std::hash<Scalars> hashOf;
  size_t hash = llvm::hash_combine(hashOf(readByVmem), hashOf(readBySmem), hashOf(exposed), hashOf(unsafeFromSalu),
                                   hashOf(unsafeFromValu));
  for (InFlight earlier : inFlight)
    hash = llvm::hash_combine(hash, earlier.step);
  return hash;
}

void RdnaHazards::checkVmemToScalarWrite(const Step& step, Scalars read, Scalars written) {
  if (step.isValu() || awaits(step, VmVsrc) || (step.opcode == s_waitcnt && step.modifiers.immediate == 0))
    readByVmem.reset();
  else if (isMemory(step))
    readByVmem |= read | execSet();
  else if ((readByVmem & written & scalarsOf(step.results[0])).any())
    reportHazard("a scalar instruction writes an SGPR that a memory instruction read",
                 "a VALU instruction or s_waitcnt_depctr vm_vsrc(0)", "Mesa: VMEMtoScalarWriteHazard");
}

void RdnaHazards::checkSmemToVectorWrite(const Chip& chip, const Step& step, Scalars read, Scalars written) {
  bool drains = step.opcode == s_waitcnt ? WaitCounts(chip.generation, step.modifiers.immediate).lgkm == 0
                                         : step.opcode == s_waitcnt_lgkmcnt && step.modifiers.immediate == 0;
  if (drains || (step.has(Flag::Salu) && !step.has(Flag::Wait)))
    readBySmem.reset();
  else if (step.isSmem())
    readBySmem |= read;
  else if (step.isValu() && (readBySmem & written).any())
    reportHazard("VALU writes an SGPR that a scalar load read", "a SALU instruction", "Mesa: SMEMtoVectorWriteHazard");
}

void RdnaHazards::checkExecWrite(const Step& step, Scalars read, Scalars written) {
  if (step.isValu() && isExecBeingRead && (written & execSet()).any())
    reportHazard("VALU writes the EXEC that another unit read", "s_waitcnt_depctr sa_sdst(0)",
                 "Mesa: VcmpxExecWARHazard");
  bool hasMaskResult = std::ranges::any_of(step.results, [](Operand result) { return isScalarRegister(result.code); });
  if ((step.isValu() && hasMaskResult) || awaits(step, SaSdst))
    isExecBeingRead = false;
  else if (!step.isValu() && (isMemory(step) || (read & execSet()).any()))
    isExecBeingRead = true;
}

void RdnaHazards::checkLdsBranchVmem(const Step& step) {
  if (step.opcode == s_waitcnt_vscnt && step.modifiers.immediate == 0)
    lastMemory = MemoryKind::None;
  if (changesFunction(step))
    lastMemory = MemoryKind::None;
  branchedSinceMemory |= step.has(Flag::Branch);
  if (!isMemory(step) || step.info->format == Format::Flat)
    return;
  MemoryKind kind = step.isDs() || step.has(Flag::ToLds) ? MemoryKind::Lds : MemoryKind::Vector;
  if (branchedSinceMemory && lastMemory != MemoryKind::None && lastMemory != kind)
    reportHazard("an LDS and a vector memory instruction have a branch between them", "s_waitcnt_vscnt null, 0",
                 "Mesa: LdsBranchVmemWARHazard");
  lastMemory = kind;
  branchedSinceMemory = false;
}

void RdnaHazards::checkDenormMode(const Step& step) {
  if (step.opcode == s_denorm_mode && floatAtomicShadow)
    reportHazard("s_denorm_mode follows a floating-point atomic", "3 wait states", "LLVM: FPAtomicToDenormModeHazard");
  bool isWait = step.has(Flag::WaitsForCounter);
  unsigned states = step.isValu() || isWait ? 3 : step.opcode == s_nop ? step.modifiers.immediate + 1 : 1;
  floatAtomicShadow -= std::min(floatAtomicShadow, states);
  if (step.has(Flag::FloatAtomic))
    floatAtomicShadow = 3;
}

void RdnaHazards::checkAfterLastValu(const Chip& chip, const Step& step) {
  if (lastRealValu && lastRealValu->has(Flag::WritesExec) && chip.has(Erratum::VcmpxPermlane) &&
      step.has(Flag::Permlane))
    reportHazard("v_permlane follows v_cmpx", "a VALU instruction other than v_nop", "Mesa: VcmpxPermlaneHazard");
  if (lastValu && lastValu->has(Flag::Matrix) && step.has(Flag::Matrix))
    for (unsigned slot = 0; slot < (step.has(Flag::ReadsResult) ? 3 : 2); ++slot)
      if (lastValu->writes.overlaps(step.sources[slot]))
        reportHazard("a factor of WMMA is the result of the WMMA before", "a VALU instruction", "RDNA3 ISA 7.9.1");
  lastValu = &step;
  if (step.opcode != v_nop)
    lastRealValu = &step;
}

void RdnaHazards::checkTransUse(const Step& step) const {
  unsigned transcendentals = 0;
  for (unsigned age = 0; age < 6 && inFlight[age].step && transcendentals < 2; ++age) {
    const Step& earlier = *inFlight[age].step;
    transcendentals += earlier.has(Flag::Trans);
    if (earlier.has(Flag::Trans) && writesVectorSource(earlier, step))
      reportHazard("VALU reads a recent transcendental result", "s_waitcnt_depctr va_vdst(0)",
                   "Mesa: VALUTransUseHazard");
  }
}

/// Two sources were written on either side of a write to EXEC.
void RdnaHazards::checkPartialForwarding(const Step& step) const {
  std::array<bool, std::tuple_size_v<decltype(inFlight)>> isLatestWriter{};
  for (Operand source : step.reads) {
    auto writes = [&](InFlight earlier) { return earlier.step && earlier.step->writes.overlaps(source); };
    if (auto writer = std::ranges::find_if(inFlight, writes); isVgpr(source.code) && writer != inFlight.end())
      isLatestWriter[writer - inFlight.begin()] = true;
  }
  size_t second = std::ranges::find(isLatestWriter, true) - isLatestWriter.begin();
  bool crossedExecWrite = false;
  for (size_t first = second + 1; second < 5 && first <= second + 3; ++first) {
    crossedExecWrite |= inFlight[first - 1].followsExecWrite;
    if (crossedExecWrite && isLatestWriter[first])
      reportHazard("VALU reads VGPRs that were written before and after EXEC was", "s_waitcnt_depctr va_vdst(0)",
                   "Mesa: VALUPartialForwardingHazard");
  }
}

void RdnaHazards::trackInFlight(const Step& step, Scalars written) {
  if (step.isValu()) {
    std::shift_right(inFlight.begin(), inFlight.end(), 1);
    inFlight[0] = {&step, wroteExec};
    wroteExec = false;
  } else if (isMemory(step) || awaits(step, VaVdst)) {
    inFlight = {};
  } else {
    wroteExec |= (written & execSet()).any();
  }
}

/// VALU reads an SGPR (on gfx11, as a mask), it is written, and then it is read too soon.
void RdnaHazards::checkScalarReuse(const Chip& chip, const Step& step, Scalars read, Scalars written) {
  bool isAnyRead = chip.has(Erratum::ValuReadSgpr);
  const char* name = isAnyRead ? "Mesa: VALUReadSGPRHazard" : "Mesa: VALUMaskWriteHazard";
  if (awaits(step, SaSdst) || (isAnyRead && (step.isBuffer() || step.isSmem())))
    unsafeFromSalu.reset();
  if (awaits(step, VaSdst))
    unsafeFromValu &= vccSet();
  if (awaits(step, VaVcc))
    unsafeFromValu &= ~vccSet();
  if (isAnyRead && (step.isBuffer() || step.isSmem()))
    unsafeFromValu.reset();
  if (!step.isValu() && !step.has(Flag::Salu) && !step.has(Flag::ReadsVcc))
    return;

  if ((read & unsafeFromSalu).any())
    reportHazard("VALU read an SGPR, SALU wrote it, and now it is read", "a wait for sa_sdst(0)", name);
  if (step.isValu() && (read & unsafeFromValu).any())
    reportHazard("VALU read an SGPR, VALU wrote it, and now VALU reads it", "a wait for va_sdst(0) or va_vcc(0)", name);
  // SALU waits by itself for all of VALU's writes to the kind of register that it reads.
  for (Scalars kind : {vccSet(), ~vccSet()})
    if (!step.isValu() && (read & kind).any())
      unsafeFromValu &= ~kind;

  if (step.isValu() && isAnyRead) {
    exposed |= wholePairs(read);
  } else if (!isAnyRead && ((step.isValu() && read.any()) || changesFunction(step))) {
    exposed.reset();
  }
  unsafeFromSalu &= ~written;
  unsafeFromValu &= ~written;
  (step.isValu() ? unsafeFromValu : unsafeFromSalu) |= written & exposed;
  if (!isAnyRead)
    exposed &= ~written;
  for (unsigned slot = 0; slot < step.info->sourceCount && !isAnyRead; ++slot)
    if (step.info->sources[slot].type == OperandType::Mask)
      exposed |= scalarsOf(step.sources[slot]);
}

} // namespace swell::emulator
