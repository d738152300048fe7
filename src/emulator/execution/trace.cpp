#include "emulator/execution/trace.h"

#include "emulator/program.h"
#include "emulator/source_lines.h"

namespace swell::emulator {

using namespace target;

namespace {

/// The values of the given lanes; `value*count` stands for a run, and `-` for another lane.
void appendLanes(std::string& line, const Lanes& lanes, uint64_t mask) {
  auto valueAt = [&](unsigned lane) { return mask >> lane & 1 ? concat(Hex{lanes[lane]}) : "-"; };
  unsigned end = std::bit_width(mask);
  line += '[';
  for (unsigned lane = 0, next = 0; lane < end; lane = next) {
    std::string value = valueAt(lane);
    while (next < end && valueAt(next) == value)
      ++next;
    append(line, lane ? " " : "", value, next - lane > 1 ? concat('*', next - lane) : "");
  }
  line += ']';
}

} // namespace

void addPlace(Report& report, const Wave& wave, const Step* step) {
  auto triple = [](std::array<uint32_t, 3> id) { return concat('(', id[0], ", ", id[1], ", ", id[2], ')'); };
  if (step) {
    std::string source = sourceLocation(step->program->object, step->offset);
    append(report.message, "; at ", source, source.empty() ? "" : ", ", step->program->describe(step->offset), " '",
           toString(wave.chip, *step), "'");
  }
  append(report.message, " in wave ", wave.index, " of work-group ", triple(wave.group.id));
  if (report.lane)
    append(report.message, ", work-item ", triple(wave.workItemId(*report.lane)));
}

void executeTraced(Wave& wave, const Step& step) {
  const std::array<uint32_t, 3>& id = wave.group.id;
  std::string line = concat(id[0], ',', id[1], ',', id[2], '/', wave.index, ' ', step.program->describe(step.offset),
                            ": ", toString(wave.chip, step));
  uint64_t lanes = step.has(Flag::IgnoresExec) ? wave.allLanes() : wave.exec();
  step.execute(wave, step);

  std::string changes;
  for (Operand range : step.writes) {
    for (OperandCode name = range.code; name < range.code + range.dwords; ++name) {
      append(changes, ' ', toString(Operand::registers(name)), '=');
      if (isVectorRegister(name))
        appendLanes(changes, wave.vector(name), lanes);
      else
        append(changes, Hex{wave.scalars[name]});
    }
  }
  if (step.has(Flag::WritesScc))
    append(changes, " scc=", unsigned(wave.scc));
  if (step.has(Flag::WritesMode))
    append(changes, " mode=", Hex{wave.mode.bits});
  if (Operand data = step.sources[slot::data]; step.info->writesMemory() && isVectorRegister(data.code)) {
    changes += " data=";
    for (unsigned dword = 0; dword < data.dwords; ++dword)
      appendLanes(changes, wave.vector(data.code + dword), lanes);
  }
  wave.run.options.trace(changes.empty() ? line : concat(line, " ;", changes));
}

} // namespace swell::emulator
