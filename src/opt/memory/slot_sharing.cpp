// Colours stack slots: forward dataflow over the lifetime markers finds which are live together, and the others share
// a place, largest first. A slot without markers is always live.

#include "ir/intrinsics.h"
#include "opt/passes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace swell::opt {

using namespace ir;

namespace {

/// Only the largest slots take part, so that a set of them is one word.
constexpr unsigned maxCandidates = 64;
constexpr unsigned maxSweeps = 16;
using SlotSet = uint64_t;

class SlotSharing {
public:
  SlotSharing(Function& function, std::span<const Value> markers)
      : function(function), markers(markers), members(function.stackSlots.size()) {}

  void run() {
    chooseCandidates();
    if (candidates.size() > 1 && findConflicts())
      share();
  }

private:
  SlotSet slotOf(Value marker) const {
    const Instruction& address = function[function.operand(marker, 0)];
    return address.op == Op::StackAddress ? members[address.immediate] : 0;
  }

  void chooseCandidates() {
    for (Value marker : markers) {
      const Instruction& address = function[function.operand(marker, 0)];
      if (address.op == Op::StackAddress && function[marker].is(Intrinsic::lifetime_start))
        candidates.push_back(uint32_t(address.immediate));
    }
    std::ranges::sort(candidates, {}, [&](uint32_t slot) { return std::pair(~function.stackSlots[slot].bytes, slot); });
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
    candidates.resize(std::min<size_t>(candidates.size(), maxCandidates));
    for (unsigned index = 0; index < candidates.size(); ++index)
      members[candidates[index]] = SlotSet(1) << index;
  }

  /// A slot conflicts with those that may be live where it starts. Says whether the answer settled in time.
  bool findConflicts() {
    IndexMap<Block, SlotSet> liveOut(function.blockCount());
    for (unsigned sweep = 0; sweep < maxSweeps; ++sweep) {
      bool changed = false;
      const Value* marker = markers.data();
      for (Block block : function.blocks()) {
        SlotSet live = 0;
        for (Block predecessor : function[block].predecessors)
          live |= liveOut[predecessor];
        for (; marker != markers.data() + markers.size() && function[*marker].block == block; ++marker) {
          SlotSet slot = slotOf(*marker);
          bool starts = slot && function[*marker].is(Intrinsic::lifetime_start);
          if (starts)
            conflicts[std::countr_zero(slot)] |= live;
          live = starts ? live | slot : live & ~slot;
        }
        changed |= std::exchange(liveOut[block], live) != live;
      }
      if (!changed)
        return true;
    }
    return false;
  }

  void share() {
    std::array<uint32_t, maxCandidates> hosts{};
    std::array<SlotSet, maxCandidates> tenants{};
    std::array<SlotSet, maxCandidates> unwelcome{};
    for (unsigned guest = 0; guest < candidates.size(); ++guest) {
      unsigned host = 0;
      while (host < guest && (!tenants[host] || tenants[host] & conflicts[guest] || unwelcome[host] >> guest & 1))
        ++host;
      hosts[guest] = candidates[host];
      tenants[host] |= SlotSet(1) << guest;
      unwelcome[host] |= conflicts[guest];
      StackSlot& room = function.stackSlots[candidates[host]];
      room.alignment = std::max(room.alignment, function.stackSlots[candidates[guest]].alignment);
      if (host != guest)
        function.stackSlots[candidates[guest]].bytes = 0;
    }
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (function.op(value) == Op::StackAddress && members[function[value].immediate])
          function[value].immediate = hosts[std::countr_zero(members[function[value].immediate])];
  }

  Function& function;
  std::span<const Value> markers;   ///< in program order
  std::vector<uint32_t> candidates; ///< largest first
  std::vector<SlotSet> members;     ///< for each slot, the set of it alone if it is a candidate
  std::array<SlotSet, maxCandidates> conflicts{};
};

} // namespace

void shareStackSlots(Function& function) {
  if (function.stackSlots.empty())
    return;
  std::vector<Value> markers;
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (function[value].isLifetimeMarker())
        markers.push_back(value);
  SlotSharing(function, markers).run();
  for (Value marker : markers)
    function.remove(marker);
}

} // namespace swell::opt
