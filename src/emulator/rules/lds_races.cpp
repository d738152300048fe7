#include "emulator/rules/lds_races.h"

#include "emulator/wave.h"

#include <cstring>

namespace swell::emulator {

using namespace target;

void LdsRaces::start(unsigned ldsBytes) {
  cells.resize((ldsBytes + 3) / 4);
}

void LdsRaces::arrive(unsigned wave, uint32_t ldsTicket, uint32_t vectorTicket) {
  arrived[wave] = ldsTicket;
  arrived[maxWaves + wave] = vectorTicket;
}

void LdsRaces::completeBarrier() {
  ordered = arrived;
  ++barriers;
}

bool LdsRaces::isUnordered(const Wave& wave, Access earlier) const {
  if (earlier.ticket <= ordered[earlier.actor] || earlier.actor == wave.index)
    return false;
  return earlier.actor != maxWaves + wave.index || earlier.ticket > wave.waits.completed(Queue::Vector);
}

void LdsRaces::splitIntoBytes() {
  std::vector<Cell> bytes(cells.size() * 4);
  for (size_t index = 0; index < bytes.size(); ++index)
    bytes[index] = cells[index / 4];
  cells = std::move(bytes);
  cellShift = 0;
}

void LdsRaces::access(const Wave& wave, const Step& step, unsigned address, unsigned size, const uint8_t* stored) {
  if (cellShift && (address | size) % 4)
    splitIntoBytes();
  bool isDirect = step.has(Flag::ToLds);
  bool isAtomic = !step.has(Flag::Load) && !step.has(Flag::Store);
  Access current{wave.waits.issued(isDirect ? Queue::Vector : Queue::Lds) + 1, wave.index + (isDirect ? maxWaves : 0)};

  for (unsigned at = address; at < address + size; at += 1 << cellShift) {
    Cell& cell = cells[at >> cellShift];
    auto check = [&](Access earlier, const char* what) {
      if (earlier.actor == current.actor || !isUnordered(wave, earlier))
        return;
      unsigned other = earlier.actor % maxWaves;
      report(other == wave.index ? Status::BrokenRule : Status::LdsRace, "race on LDS address ", Hex{at}, ": wave ",
             other, earlier.actor < maxWaves ? what : " loads memory into it", ", with no wait",
             other == wave.index ? "" : " and barrier", " before this ", stored ? "write" : "read",
             " [AMDGPUUsage: Memory Model]");
    };
    // What atomics touch is meant to be shared. Waves that store the same value may each read it back.
    if (isAtomic) {
      if (!cell.isWrittenAlike)
        check(cell.write, " writes it");
      cell.atomic = current;
      cell.atomicUntil = barriers + 1;
    }
    if (cell.atomicUntil > barriers)
      continue;
    check(cell.atomic, " updates it");
    if (!stored) {
      if (!cell.isWrittenAlike)
        check(cell.write, " writes it");
      if (cell.reads[0].actor != current.actor)
        cell.reads[1] = cell.reads[0];
      cell.reads[0] = current;
    } else if (std::memcmp(stored + (at - address), &wave.group.lds[at], 1 << cellShift) == 0) {
      cell.isWrittenAlike |= cell.write.actor != current.actor;
    } else {
      check(cell.write, " writes it");
      for (Access read : cell.reads)
        check(read, " reads it");
      cell = {.write = current};
    }
  }
}

} // namespace swell::emulator
