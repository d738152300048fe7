// A forward dataflow on the wave's graph. Reading the finished code keeps the allocator and the passes after it free of
// debug information, and whatever they do that this does not understand only hides a value.

#include "emit/debug/tracking.h"

#include "emit/debug/dwarf.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

#include <algorithm>
#include <map>
#include <set>

namespace swell::emit {
namespace {

using mir::CodeInstruction;
using target::Opcode;
using target::OperandCode;
namespace code = target::code;

constexpr uint32_t noLabel = UINT32_MAX;
/// In EXEC.
constexpr uint32_t allLanes = UINT32_MAX - 1;

struct Fact {
  Place place;
  uint32_t label = noLabel;
  bool isPartial = false; ///< it was copied for only some of the function's lanes, so it lasts until EXEC changes

  auto operator<=>(const Fact&) const = default;
};

/// What is known at one point, in order of place.
class Facts {
public:
  bool operator==(const Facts&) const = default;
  std::span<const Fact> all() const { return facts; }

  Fact at(Place place) const {
    const auto found = std::ranges::lower_bound(facts, place, {}, &Fact::place);
    return found != facts.end() && found->place == place ? *found : Fact{place};
  }

  /// A bound on their number keeps the time linear.
  void set(const Fact& fact) {
    constexpr size_t mostFacts = 1024;
    auto found = std::ranges::lower_bound(facts, fact.place, {}, &Fact::place);
    if (found != facts.end() && found->place == fact.place)
      found = facts.erase(found);
    if (fact.label != noLabel && facts.size() < mostFacts)
      facts.insert(found, fact);
  }

  template <typename Predicate>
  void forget(Predicate predicate) {
    std::erase_if(facts, predicate);
  }

  void keepCommon(const Facts& other) {
    forget([&](const Fact& fact) { return other.at(fact.place) != fact; });
  }

private:
  std::vector<Fact> facts;
};

bool isPlainCopy(const CodeInstruction& instruction) {
  using enum Opcode;
  using enum target::Encoding;
  return llvm::is_contained(
             {s_mov_b32, s_mov_b64, v_mov_b32, v_mov_b64, v_accvgpr_read_b32, v_accvgpr_write_b32, v_accvgpr_mov_b32},
             instruction.opcode) &&
         llvm::is_contained({Native, Vop3, DualX, DualY}, instruction.encoding) &&
         instruction.modifiers == target::Modifiers();
}

/// Applies instructions to the facts.
class Machine {
public:
  Machine(const mir::Code& code, const TrackedValues& tracked)
      : code(code), tracked(tracked),
        preserved(preservedRegisters(*code.subtarget, target::CallingConvention::Function)) {
    preserved.set(code::exec).set(code::execHigh);
    for (OperandCode holder : tracked.entryValues)
      facts.set({Place::of(holder), holder});
    facts.set({Place::of(code::exec), code::exec});
    if (!tracked.labelOfPiece.empty())
      for (const mir::DebugValue& debugValue : code.debugValues[0])
        facts.set({Place::of(debugValue.holder), tracked.labelOfPiece[debugValue.piece]});
  }

  /// `visit` is called for each instruction, when the facts are those that a debugger would find there.
  template <typename Visit>
  void run(const mir::CodeBlock& block, Visit visit) {
    for (std::span<const CodeInstruction> rest = block.instructions; !rest.empty();) {
      const auto issued = rest.first(rest[0].encoding == target::Encoding::DualX ? 2 : 1);
      rest = rest.subspan(issued.size());
      for (const CodeInstruction& instruction : issued)
        noteDebugValues(instruction, false);
      if (issued[0].opcode == Opcode::s_swappc_b64)
        facts.forget([&](const Fact& fact) { return !fact.place.isInFrame() && !preserved[fact.place.number]; });
      writes.clear();
      for (const CodeInstruction& instruction : issued) {
        visit();
        findWrites(instruction);
      }
      std::ranges::for_each(writes, [&](const Fact& fact) { write(fact); });
      for (const CodeInstruction& instruction : issued)
        noteDebugValues(instruction, true);
    }
  }

  Facts facts;

private:
  uint32_t labelIn(OperandCode holder) const { return facts.at(Place::of(holder)).label; }

  /// Later passes may have changed the instruction's registers.
  void noteDebugValues(const CodeInstruction& instruction, bool isResult) {
    if (!instruction.debugValues || tracked.labelOfPiece.empty())
      return;
    for (const mir::DebugValue& debugValue : code.debugValues[instruction.debugValues]) {
      auto covers = [&](target::Operand operand) {
        return unsigned(debugValue.holder - operand.code) < operand.dwords;
      };
      if (debugValue.isResult == isResult &&
          (isResult ? llvm::any_of(instruction.results, covers) : llvm::any_of(instruction.sources, covers)))
        facts.set({Place::of(debugValue.holder), tracked.labelOfPiece[debugValue.piece]});
    }
  }

  void copy(Place from, Place to) {
    const Fact old = facts.at(from);
    const bool isVector = to.isInFrame() || (to.kind == Place::Kind::Register && !target::isScalarRegister(to.number));
    const bool lacksLanes = labelIn(code::exec) != code::exec && labelIn(code::exec) != allLanes;
    writes.push_back({to, old.label, old.isPartial || (isVector && lacksLanes)});
  }

  void findWrites(const CodeInstruction& instruction) {
    const target::Operand result = instruction.results[0];
    const target::Operand source = instruction.sources[0];
    const bool hasLane = target::isInlineConstant(instruction.sources[1].code);
    const auto lane = uint8_t(instruction.sources[1].code - code::zero);
    if (instruction.opcode == Opcode::v_writelane_b32 && hasLane)
      return copy(Place::of(source.code), {Place::Kind::Lane, lane, result.code});

    for (target::Operand written : instruction.results)
      for (unsigned dword = 0; dword < written.dwords; ++dword)
        writes.push_back({Place::of(written.code + dword)});
    if (instruction.opcode == Opcode::v_readlane_b32 && hasLane)
      copy({Place::Kind::Lane, lane, source.code}, Place::of(result.code));
    if (isPlainCopy(instruction) && !target::isLiteral(source.code))
      for (unsigned dword = 0; dword < result.dwords; ++dword)
        copy(Place::of(source.code + dword), Place::of(result.code + dword));
    if (instruction.accessesFrame)
      findFrameWrites(instruction);
    findExecWrites(instruction);
  }

  void findFrameWrites(const CodeInstruction& instruction) {
    using enum Place::Kind;
    const bool isLoad = instruction.results[0].isPresent();
    const target::Operand data = isLoad ? instruction.results[0] : instruction.sources[target::slot::data];
    for (unsigned dword = 0; dword < data.dwords; ++dword) {
      const Place whole{WholeFrame, 0, instruction.referent + 4 * dword};
      const Place active{ActiveFrame, 0, whole.number};
      if (isLoad) {
        copy(facts.at(whole).label != noLabel ? whole : active, Place::of(data.code + dword));
      } else {
        llvm::append_values(writes, Fact{whole}, Fact{active});
        copy(Place::of(data.code + dword), labelIn(code::exec) == allLanes ? whole : active);
      }
    }
  }

  void findExecWrites(const CodeInstruction& instruction) {
    const target::Operand result = instruction.results[0];
    const unsigned dwords = code.subtarget->laneMaskDwords();
    if (info(instruction.opcode).has(target::Flag::WritesExec)) {
      for (unsigned dword = 0; dword < dwords; ++dword) {
        writes.push_back({Place::of(code::exec + dword)});
        if (result.isPresent() && info(instruction.opcode).has(target::Flag::SavesExec))
          copy(Place::of(code::exec + dword), Place::of(result.code + dword));
      }
    }
    if (result.code != code::exec || result.dwords != dwords)
      return;
    if (isPlainCopy(instruction) && instruction.sources[0].code == code::minusOne)
      writes.push_back({Place::of(code::exec), allLanes});
    // No lane is active that was not so on entry.
    if (instruction.opcode == Opcode::s_or_b32 || instruction.opcode == Opcode::s_or_b64)
      for (target::Operand source : instruction.sources)
        for (unsigned dword = 0; labelIn(source.code) == code::exec && dword < dwords; ++dword)
          copy(Place::of(source.code + dword), Place::of(code::exec + dword));
  }

  void write(const Fact& fact) {
    const Place place = fact.place;
    if (place.kind == Place::Kind::Lane)
      facts.set({Place::of(place.number)});
    else if (place.kind == Place::Kind::Register && place.number == code::exec)
      facts.forget([](const Fact& old) { return old.isPartial; });
    else if (place.kind == Place::Kind::Register && target::isVgpr(place.number))
      facts.forget(
          [&](const Fact& old) { return old.place.kind == Place::Kind::Lane && old.place.number == place.number; });
    facts.set(fact);
  }

  const mir::Code& code;
  const TrackedValues& tracked;
  target::RegisterSet preserved;
  std::vector<Fact> writes;
};

/// What holds at the start of each block that can be reached.
IndexMap<mir::BlockId, std::optional<Facts>> solve(const mir::Code& code, Machine& machine) {
  IndexMap<mir::BlockId, std::optional<Facts>> entries(code.blocks.size());
  entries[mir::BlockId(0)] = machine.facts;
  for (std::set<mir::BlockId> pending{mir::BlockId(0)}; !pending.empty();) {
    const mir::BlockId id = pending.extract(pending.begin()).value();
    machine.facts = *entries[id];
    machine.run(code.blocks[id], [] {});
    for (mir::BlockId successor : code.blocks[id].successors) {
      Facts common = entries[successor].value_or(machine.facts);
      common.keepCommon(machine.facts);
      if (std::exchange(entries[successor], common) != common)
        pending.insert(successor);
    }
  }
  return entries;
}

/// Keeps one place for each label, and changes it only when it must, or when a register has its own value back.
class MoveRecorder {
public:
  explicit MoveRecorder(const target::Subtarget& subtarget) : subtarget(subtarget) {}

  void record(const Facts& facts) {
    if (facts != last) {
      last = facts;
      update();
    }
    ++position;
  }

  std::vector<Move> moves;

private:
  void update() {
    std::map<uint32_t, Place> next;
    for (const Fact& fact : last.all()) {
      // Of a pair, DWARF numbers only the whole.
      const bool isHome = fact.label < code::end && fact.place == Place::of(fact.label);
      if (fact.label == allLanes || !(isHome || fact.place.isInFrame() || dwarfNumberOf(subtarget, fact.place.number)))
        continue;
      Place& chosen = next.try_emplace(fact.label, fact.place).first->second;
      const auto old = places.find(fact.label);
      if (isHome || (old != places.end() && old->second == fact.place && chosen.number != fact.label))
        chosen = fact.place;
    }
    for (const auto& [label, place] : places)
      if (!next.contains(label))
        moves.push_back({position, label, {}});
    for (const auto& [label, place] : next)
      if (const auto old = places.find(label); old == places.end() || old->second != place)
        moves.push_back({position, label, place});
    places = std::move(next);
  }

  const target::Subtarget& subtarget;
  Facts last;
  std::map<uint32_t, Place> places;
  uint32_t position = 0;
};

} // namespace

std::vector<Move> track(const mir::Code& code, const TrackedValues& tracked) {
  Machine machine(code, tracked);
  auto entries = solve(code, machine);
  MoveRecorder recorder(*code.subtarget);
  for (mir::BlockId id : IndexRange<mir::BlockId>{code.blocks.size()}) {
    machine.facts = entries[id].value_or(Facts());
    machine.run(code.blocks[id], [&] { recorder.record(machine.facts); });
  }
  return std::move(recorder.moves);
}

} // namespace swell::emit
