// A scalar that waits in SSA form costs something on each edge that the wave takes meanwhile: a phi's source, and then
// a move or a spill. With as many of them as there are edges, code and time would grow with the square of the input. So
// where more wait than registers hold, they go to spill slots that are updated in place, and cost only where they are
// set and taken. Each of the others is either brief or one of few.

#include "linearize/cells.h"

#include <algorithm>
#include <map>
#include <queue>

namespace swell::linearize {

using namespace mir;

namespace {

/// Blocks. Neighbouring branches keep their masks in registers, however crowded it is around them.
constexpr uint32_t longestBriefWait = 32;
/// Waiting scalars may fill one part in this many of the file.
constexpr int32_t waitingShareOfFile = 2;

/// For each block and for the end, how many blocks before it have too much waiting.
std::vector<uint32_t> countCrowdedBlocks(const Function& function, std::span<const Wait> waits) {
  const uint32_t blockCount = waits.back().last.index;
  std::vector<int32_t> changes(blockCount + 1);
  for (const Wait& wait : waits) {
    changes[wait.first.index] += wait.dwords;
    changes[wait.last.index] -= wait.dwords;
  }
  std::vector<uint32_t> counts{0};
  for (int32_t waiting = 0; int32_t change : changes) {
    waiting += change;
    counts.push_back(counts.back() + (waiting > function.limits.sgprs / waitingShareOfFile));
  }
  return counts;
}

Operand newSlot(Function& function, unsigned dwords) {
  Operand slot = function.newValue(Bank::Scalar, dwords);
  slot.kind = Operand::Kind::Slot;
  slot.code = firstCodeOf(Bank::Scalar);
  return slot;
}

void transfer(Function& function, std::vector<Instruction*>& code, Operand to, Operand from) {
  code.push_back(function.create(Pseudo::Transfer, to, from));
  code.back()->ordered = true;
  code.back()->auxiliary = Value::none;
}

} // namespace

bool isBrief(BlockId first, BlockId last) {
  return last.index <= first.index + longestBriefWait;
}

std::vector<Cell> assignCells(Function& function, std::span<const Wait> waits) {
  std::vector<Cell> cells(waits.size());
  if (waits.empty())
    return cells;
  const std::vector<uint32_t> crowded = countCrowdedBlocks(function, waits);
  // Backwards, a cell is free from where its wait begins. The top of each heap is the first to be so.
  std::map<uint32_t, std::priority_queue<std::pair<BlockId, size_t>>> usersBySize;
  for (size_t index = waits.size(); index-- > 0;) {
    const auto [first, last, dwords] = waits[index];
    if (crowded[first.index] == crowded[last.index])
      continue;
    auto& users = usersBySize[dwords];
    if (!users.empty() && users.top().first > last) {
      Cell& later = cells[users.top().second];
      later.isFirstUse = false;
      cells[index] = {.slot = later.slot, .isFirstUse = true};
      users.pop();
    } else {
      cells[index] = {.slot = newSlot(function, dwords), .isFirstUse = true, .isLastUse = true};
    }
    users.emplace(first, index);
  }
  return cells;
}

Operand loadCell(Function& function, std::vector<Instruction*>& code, Operand slot) {
  const Operand value = function.newValue(Bank::Scalar, slot.dwords);
  transfer(function, code, value, slot);
  return value;
}

void storeCell(Function& function, std::vector<Instruction*>& code, Operand slot, Operand source) {
  if (!source.isValue()) {
    code.push_back(function.create(Pseudo::Copy, function.newValue(Bank::Scalar, slot.dwords), source));
    source = code.back()->result();
  }
  transfer(function, code, slot, source);
}

void clearCell(Function& function, std::vector<Instruction*>& code, Operand slot) {
  for (unsigned dword = 0; dword < slot.dwords; ++dword)
    transfer(function, code, slot.part(dword), Operand::integer(0));
}

} // namespace swell::linearize
