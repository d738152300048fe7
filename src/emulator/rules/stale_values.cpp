// Every wave of a Triton program loads a scalar, and only the first stores it back. The others may then load it too
// late, but never use it. So the report waits for a use: a branch, an access, or a change to the wave's own state.
// Where in doubt, a register counts as stale: a VGPR stays so until one write replaces all its lanes and bits.

#include "emulator/rules/stale_values.h"

#include "emulator/wave.h"

namespace swell::emulator {

using namespace target;

namespace {

/// Whether its sources reach nothing but SCC and registers that later instructions have to name.
bool onlyComputes(const Step& step) {
  auto isOrdinary = [](Operand range) { return range.code + range.dwords <= code::m0 || isVectorRegister(range.code); };
  return (step.isValu() || step.has(Flag::Salu)) && !step.has(Flag::EndsBlock) && !step.has(Flag::WritesMode) &&
         (step.results[0].isPresent() || step.has(Flag::Compare)) && std::ranges::all_of(step.writes, isOrdinary);
}

bool replacesVgprs(const Wave& wave, const Step& step) {
  bool isWhole = step.isValu() ? !step.isDpp() && step.encoding != Encoding::Sdwa && !step.info->results[0].is16Bit()
                               : step.info->format == Format::Global || step.isDs();
  return isWhole && !step.has(Flag::ReadsResult) && wave.exec() == wave.allLanes();
}

bool usesIndex(const Wave& wave, const Step& step) {
  return step.has(Flag::Indexes) || (step.isValu() && (wave.mode.bits & Mode::indexesVgprs));
}

} // namespace

void StaleValues::noteLoad(const Wave& wave, const Step& load, uint64_t address) {
  // A shader may return any register.
  if (wave.run.kernel.shader || !std::ranges::all_of(load.writes, [](Operand range) { return range.code < code::m0; }))
    reportUse(wave, {&load, address});
  for (Operand range : load.writes)
    for (unsigned name = range.code; name < unsigned(range.code + range.dwords); ++name)
      origins[name] = {&load, address};
}

const StaleValues::Origin* StaleValues::findAmongSources(const Wave& wave, const Step& step) const {
  auto names = [&](OperandCode name) {
    return std::ranges::count(step.sources, name, &Operand::code) ||
           (step.pair && std::ranges::count(step.pair->sources, name, &Operand::code));
  };
  for (const auto& [name, origin] : origins) {
    bool isImplied = name == code::scc ? step.has(Flag::ReadsScc) || names(code::scc)
                                       : (name == code::vcc || name == code::vccHigh) && names(code::vccZero);
    if (isImplied || usesIndex(wave, step) || step.reads.overlaps(Operand::registers(OperandCode(name))))
      return &origin;
  }
  return nullptr;
}

void StaleValues::follow(const Wave& wave, const Step& step) {
  if ((step.isVmem() || step.isDs()) && !wave.exec() && !step.has(Flag::EndsBlock))
    return;
  const Origin* found = findAmongSources(wave, step);
  std::optional<Origin> origin = found ? std::optional(*found) : std::nullopt;
  if (origin && (!onlyComputes(step) || usesIndex(wave, step)))
    reportUse(wave, *origin);
  auto overwrite = [&](unsigned name) {
    if (origin)
      origins[name] = *origin;
    else if (!isVectorRegister(OperandCode(name)) || replacesVgprs(wave, step))
      origins.erase(name);
  };
  for (Operand range : step.writes)
    for (unsigned name = range.code; name < unsigned(range.code + range.dwords); ++name)
      overwrite(name);
  if (step.has(Flag::WritesScc))
    overwrite(code::scc);
}

void StaleValues::reportUse(const Wave& wave, Origin origin) {
  report(Status::BrokenRule, "a scalar load reads what the kernel stored at ", Hex{origin.address}, ", ",
         wave.run.memory.describe(origin.address), ", and the value of '", toString(wave.chip, *origin.load),
         "' is used: the scalar cache does not see vector stores [AMDGPUUsage: Memory Model]");
}

} // namespace swell::emulator
