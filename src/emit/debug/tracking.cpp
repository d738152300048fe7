// A forward dataflow on the wave's graph. Reading the finished code keeps the allocator and the passes after it free of
// debug information, and whatever they do that this does not understand only hides a value.

#include "emit/debug/tracking.h"

#include "emit/debug/dwarf.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <memory>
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

/// What is known at one point. Copies share the buckets in which they agree, so that they cost only their differences.
class Facts {
public:
  Fact at(Place place) const {
    const std::span<const Fact> facts = factsIn(buckets[bucketOf(place)]);
    const auto found = std::ranges::lower_bound(facts, place, {}, &Fact::place);
    return found != facts.end() && found->place == place ? *found : Fact{place};
  }

  /// A bound on their number keeps the time linear.
  void set(const Fact& fact) {
    constexpr size_t mostInBucket = 96;
    const Fact old = at(fact.place);
    if (old == fact || (old.label == noLabel && fact.label == noLabel))
      return;
    std::vector<Fact>& facts = own(buckets[bucketOf(fact.place)]);
    auto found = std::ranges::lower_bound(facts, fact.place, {}, &Fact::place);
    if (old.label != noLabel)
      found = facts.erase(found);
    if (fact.label != noLabel && facts.size() < mostInBucket)
      facts.insert(found, fact);
    hasPartial |= fact.isPartial;
  }

  template <typename Predicate>
  void forget(Predicate predicate) {
    for (Bucket& bucket : buckets)
      forgetIn(bucket, predicate);
  }

  void forgetPartial() {
    if (std::exchange(hasPartial, false))
      forget([](const Fact& fact) { return fact.isPartial; });
  }

  void forgetLanesOf(Place vgpr) {
    forgetIn(buckets[bucketOf(vgpr)], [&](const Fact& fact) {
      return fact.place.kind == Place::Kind::Lane && fact.place.number == vgpr.number;
    });
  }

  /// Returns whether it knows less now.
  bool keepCommon(const Facts& other) {
    bool shrank = false;
    for (auto [bucket, others] : llvm::zip(buckets, other.buckets))
      if (bucket != others)
        shrank |= forgetIn(bucket, [&](const Fact& fact) { return other.at(fact.place) != fact; });
    return shrank;
  }

  /// Becomes like `other`, and calls `visit` with each fact that it loses and then gains, and with whether it gains it.
  template <typename Visit>
  void follow(const Facts& other, Visit visit) {
    for (auto [bucket, others] : llvm::zip(buckets, other.buckets)) {
      if (bucket == others)
        continue;
      for (bool isGained : {false, true}) {
        llvm::SmallVector<Fact, 4> difference;
        std::ranges::set_difference(factsIn(isGained ? others : bucket), factsIn(isGained ? bucket : others),
                                    std::back_inserter(difference));
        for (const Fact& fact : difference)
          visit(fact, isGained);
      }
      bucket = others;
    }
    hasPartial = other.hasPartial;
  }

private:
  using Bucket = std::shared_ptr<std::vector<Fact>>; ///< in order of place
  static constexpr unsigned bucketCount = 32;

  /// A VGPR's lanes are in its own bucket.
  static unsigned bucketOf(Place place) { return place.number / (place.isInFrame() ? 4 : 1) % bucketCount; }
  static std::span<const Fact> factsIn(const Bucket& bucket) { return bucket ? *bucket : std::span<const Fact>(); }

  static std::vector<Fact>& own(Bucket& bucket) {
    if (bucket.use_count() != 1)
      bucket = std::make_shared<std::vector<Fact>>(factsIn(bucket).begin(), factsIn(bucket).end());
    return *bucket;
  }

  template <typename Predicate>
  static bool forgetIn(Bucket& bucket, Predicate predicate) {
    return std::ranges::any_of(factsIn(bucket), predicate) && std::erase_if(own(bucket), predicate);
  }

  std::array<Bucket, bucketCount> buckets;
  bool hasPartial = false; ///< or had, since they were last forgotten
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
      const bool addsAll =
          (instruction.opcode == Opcode::s_or_saveexec_b32 || instruction.opcode == Opcode::s_or_saveexec_b64) &&
          instruction.sources[0].code == code::minusOne;
      for (unsigned dword = 0; dword < dwords; ++dword) {
        writes.push_back({Place::of(code::exec + dword)});
        if (addsAll && dword == 0)
          writes.back().label = allLanes;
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
      facts.forgetPartial();
    else if (place.kind == Place::Kind::Register && target::isVgpr(place.number))
      facts.forgetLanesOf(place);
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
      const bool isNew = !entries[successor];
      if (isNew)
        entries[successor] = machine.facts;
      if (isNew || entries[successor]->keepCommon(machine.facts))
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
    llvm::SmallVector<uint32_t, 8> changed;
    last.follow(facts, [&](const Fact& fact, bool isGained) {
      if (!canDescribe(fact))
        return;
      auto& places = labels[fact.label].places;
      const auto found = llvm::lower_bound(places, fact.place);
      if (isGained)
        places.insert(found, fact.place);
      else
        places.erase(found);
      changed.push_back(fact.label);
    });
    std::ranges::sort(changed);
    for (uint32_t label : changed)
      choosePlace(label);
    ++position;
  }

  std::vector<Move> moves;

private:
  struct Label {
    llvm::SmallVector<Place, 2> places; ///< sorted
    Place chosen;
  };

  static bool isHome(uint32_t label, Place place) { return label < code::end && place == Place::of(label); }

  /// Of a pair, DWARF numbers only the whole.
  bool canDescribe(const Fact& fact) const {
    return fact.label != allLanes &&
           (isHome(fact.label, fact.place) || fact.place.isInFrame() || dwarfNumberOf(subtarget, fact.place.number));
  }

  void choosePlace(uint32_t label) {
    auto& [places, chosen] = labels[label];
    Place best = places.empty() ? Place() : places.front();
    for (Place place : places)
      if (isHome(label, place) || (place == chosen && !isHome(label, best)))
        best = place;
    if (std::exchange(chosen, best) != best)
      moves.push_back({position, label, best});
  }

  const target::Subtarget& subtarget;
  Facts last;
  llvm::DenseMap<uint32_t, Label> labels;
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
