// Joins loads, and stores, of adjacent bytes into wider ones. One walk over each block gathers them in groups by
// address, and a group ends at the first access that may conflict with it. It assumes legal IR, known divergence, and
// that constants have moved into the offsets, so that neighbours have the same address operand.

#include "ir/analysis/aliasing.h"
#include "ir/analysis/known_bits.h"
#include "ir/builder.h"
#include "lower/addressing/addressing.h"
#include "lower/legalize/legalize.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace swell::lower {

using namespace ir;

namespace {

/// Bounds the time, and how far an access can move.
constexpr size_t maxOpenGroups = 32;
constexpr size_t maxGroupSize = 128;
constexpr unsigned maxVectorBytes = 16;
constexpr unsigned maxScalarBytes = 64;

struct Member {
  Value access;
  int64_t begin;
  int64_t end;
  uint32_t position; ///< in the block
};

/// Loads, or stores, off one address with nothing among them that forbids reordering them.
struct Group {
  Op op;
  Value address;
  AddressSpace space;
  uint16_t flags;
  Footprint footprint; ///< of any member, its bytes aside
  llvm::SmallVector<Member, 4> members;
};

/// Loads merge at the first of them, and stores at the last.
class AccessMerger {
public:
  explicit AccessMerger(Function& function) : function(function), builder(function), known(function) {}

  void run() {
    if (function.isKernel() && function.abi.entry.inputs.has(target::ImplicitInput::KernargPointer))
      gatherArgumentLoads();
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block))
        visit(widenToDword(value));
      closeIf([](const Group&) { return true; });
    }
  }

private:
  /// The hidden arguments can be read at any time, and at the entry they share the wait for the explicit ones.
  void gatherArgumentLoads() {
    const Block entry = Function::entry();
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        const Instruction& load = function[value];
        if (block == entry || !isStableLoad(load) || load.offset() < 0 ||
            load.offset() + load.memory.bytes > function.abi.kernargBytes)
          continue;
        const Instruction& address = function[function.operand(value, 0)];
        if (address.op == Op::Input && address.block == entry &&
            address.immediate == function.abi.entry[target::ImplicitInput::KernargPointer])
          function.insert(value, entry, function.terminator(entry));
      }
    }
  }

  template <typename Predicate>
  void closeIf(Predicate mustClose) {
    std::erase_if(groups, [&](Group& group) {
      if (!mustClose(group))
        return false;
      mergeGroup(group);
      return true;
    });
  }

  /// The scalar unit loads whole dwords. Returns the load that stands for `value` then.
  Value widenToDword(Value value) {
    const Instruction& load = function[value];
    if (!isStableLoad(load) || load.divergent || load.memory.bytes >= 4 || isSegment(load.memory.space))
      return value;
    Value address = function.operand(value, 0);
    unsigned skipped = load.memory.alignment() >= 4 ? 0 : load.offset() & 3;
    if ((load.memory.alignment() < 4 && known(address).trailingZeros() < 2) || skipped + load.memory.bytes > 4)
      return value;
    MemoryAccess memory = load.memory;
    memory.bytes = 4;
    memory.flags &= ~access::SignExtend;
    memory.alignmentLog2 = std::max<uint8_t>(memory.alignmentLog2, 2);
    builder.insertBefore(value);
    Value dword = builder.load(i32, address, memory, load.offset() - skipped);
    replaceLoad(value, dword, skipped);
    return dword;
  }

  void replaceLoad(Value load, Value whole, unsigned offset) {
    builder.insertBefore(load);
    Value part = extractPart(whole, offset, function[load]);
    if (part != whole)
      function[part].knownLeadingZeros = function[load].knownLeadingZeros;
    function.replace(load, part);
  }

  void visit(Value value) {
    const Instruction& instruction = function[value];
    if ((instruction.op != Op::Load && instruction.op != Op::Store) || !instruction.memory.isSimple()) {
      Traits traits = instruction.traits();
      if (traits & (trait::Reads | trait::Writes))
        closeIf([&](const Group& group) {
          return traits & trait::Writes ? group.footprint.spaces != 0 : group.op == Op::Store;
        });
      return;
    }

    Member member{value, instruction.offset(), instruction.offset() + instruction.memory.bytes, position++};
    Group wanted{instruction.op,
                 function.operand(value, 0),
                 instruction.memory.space,
                 uint16_t(instruction.memory.flags & ~access::SignExtend),
                 isStableLoad(instruction) ? invariantMemory
                                           : footprintOf(instruction.memory, instruction.op == Op::Store),
                 {member}};
    closeIf([&](const Group& group) { return conflicts(group, wanted) || group.members.size() == maxGroupSize; });
    auto home = std::ranges::find_if(groups, [&](const Group& group) {
      return function.resolve(group.address) == function.resolve(wanted.address) && group.op == wanted.op &&
             group.space == wanted.space && group.flags == wanted.flags &&
             group.footprint.anywhere() == wanted.footprint.anywhere();
    });
    if (home != groups.end())
      return home->members.push_back(member);
    if (groups.size() == maxOpenGroups)
      closeIf([oldest = groups[0].members[0].access](const Group& group) { return group.members[0].access == oldest; });
    groups.push_back(std::move(wanted));
  }

  /// Whether the one access of `later` must end `group`.
  bool conflicts(const Group& group, const Group& later) const {
    if (!mayConflict(group.footprint, later.footprint))
      return false;
    // A load still to come may be of any bytes, so any store ends a group of loads.
    if (group.op == Op::Load || function.resolve(group.address) != later.address || group.space != later.space)
      return true;
    const Member& access = later.members[0];
    return std::ranges::any_of(
        group.members, [&](const Member& member) { return member.begin < access.end && access.begin < member.end; });
  }

  void mergeGroup(Group& group) {
    std::span<Member> members(group.members.data(), group.members.size());
    if (members.size() < 2)
      return;
    std::ranges::sort(members, {},
                      [](const Member& member) { return std::tuple(member.begin, -member.end, member.position); });
    Alignment alignment = bestAlignment(group);
    while (members.size() > 1) {
      auto [count, memory] = longestRun(members, alignment);
      if (count > 1 && group.op == Op::Load)
        mergeLoads(members.first(count), memory);
      else if (count > 1)
        mergeStores(members.first(count), memory);
      members = members.subspan(count);
    }
  }

  /// The group's address plus `offset` is a multiple of 2^log2.
  struct Alignment {
    int64_t offset;
    unsigned log2;

    uint8_t at(int64_t other) const {
      return uint8_t(std::min<unsigned>(log2, std::countr_zero(uint64_t(other - offset))));
    }
  };

  Alignment bestAlignment(const Group& group) {
    Alignment best{0, std::min(known(function.resolve(group.address)).trailingZeros(), 8u)};
    for (const Member& member : group.members)
      if (unsigned log2 = function[member.access].memory.alignmentLog2; log2 > best.log2)
        best = {member.begin, log2};
    return best;
  }

  /// How many of the first members one access can stand for, and that access.
  std::pair<size_t, MemoryAccess> longestRun(std::span<const Member> members, Alignment alignment) const {
    Instruction merged = function[members[0].access];
    int64_t begin = members[0].begin;
    merged.memory.flags &= ~access::SignExtend;
    merged.memory.alignmentLog2 = alignment.at(begin);
    bool isScalar = isScalarLoad(merged);
    std::pair<size_t, MemoryAccess> best{1, {}};
    int64_t end = begin;
    int64_t skipped = 0;
    for (size_t index = 0; index < members.size(); ++index) {
      const Member& member = members[index];
      unsigned unit = std::min(unsigned(member.end - member.begin), 4u);
      skipped += std::max<int64_t>(member.begin - end, 0);
      end = std::max(end, member.end);
      if (end - begin > (isScalar ? maxScalarBytes : maxVectorBytes) || (member.begin - begin) % unit != 0 ||
          skipped > (isScalar ? 8 : 0))
        break;
      // A scalar load reads whole dwords anyway.
      merged.memory.bytes = uint32_t(isScalar ? (end - begin + 3) & ~3 : end - begin);
      if (isWorthwhile(merged.memory, isScalar))
        best = {index + 1, merged.memory};
    }
    return best;
  }

  bool isWorthwhile(const MemoryAccess& memory, bool isScalar) const {
    if (isScalar)
      return std::has_single_bit(memory.bytes) ||
             (memory.bytes == 12 && function.subtarget.generation >= target::Generation::Gfx12);
    if (memory.bytes != 2 && memory.bytes % 4 != 0)
      return false;
    // A misaligned LDS access is slow where it is allowed, and selection can pair the parts instead.
    if (memory.space == AddressSpace::Local && memory.alignment() < memory.bytes)
      return false;
    return isLegalAccess(function, memory);
  }

  void mergeLoads(std::span<const Member> members, const MemoryAccess& memory) {
    Value first = std::ranges::min(members, {}, &Member::position).access;
    builder.insertBefore(first);
    Value whole =
        builder.load(Type::tuple((memory.bytes + 3) / 4), function.operand(first, 0), memory, members[0].begin);
    function[whole].flags = function[members[0].access].flags;
    for (const Member& member : members)
      replaceLoad(member.access, whole, unsigned(member.begin - members[0].begin));
  }

  Value extractPart(Value whole, unsigned offset, const Instruction& load) {
    unsigned bytes = load.memory.bytes;
    if (bytes >= 4) {
      llvm::SmallVector<Value, 4> dwords;
      for (unsigned index = 0; index < bytes / 4; ++index)
        dwords.push_back(builder.extract(whole, offset / 4 + index));
      return builder.bitcast(load.type, builder.buildVector(dwords));
    }
    Value dword = builder.extract(whole, offset / 4);
    unsigned shift = offset % 4 * 8;
    Value bits = load.memory.has(access::SignExtend)
                     ? builder.ashr(builder.shl(dword, 32 - shift - bytes * 8), 32 - bytes * 8)
                     : builder.bitAnd(builder.lshr(dword, shift), lowBitMask(bytes * 8));
    return builder.bitcast(load.type, builder.trunc(Type::integer(load.type.bits()), bits));
  }

  void mergeStores(std::span<const Member> members, const MemoryAccess& memory) {
    Value last = std::ranges::max(members, {}, &Member::position).access;
    builder.insertBefore(last);
    llvm::SmallVector<Value, 4> dwords((memory.bytes + 3) / 4, builder.int32(0));
    for (size_t index = 0; index < members.size(); ++index) {
      unsigned offset = unsigned(members[index].begin - members[0].begin);
      unsigned bytes = unsigned(members[index].end - members[index].begin);
      Value data = function.operand(members[index].access, 1);
      Value& dword = dwords[offset / 4];
      if (bytes >= 4) {
        for (unsigned part = 0; part < bytes / 4; ++part)
          dwords[offset / 4 + part] = builder.dword(data, part);
      } else if (offset % 4 == 0 && index + 1 < members.size() && canPack(data, members[index + 1], members[index])) {
        dword = builder.bitcast(i32, builder.buildVector({data, function.operand(members[++index].access, 1)}));
      } else {
        Value bits = builder.resize(i32, builder.bitcast(function.type(data).asInteger(), data), Op::AnyExt);
        dword = builder.bitOr(builder.shl(builder.bitAnd(bits, lowBitMask(bytes * 8)), offset % 4 * 8), dword);
      }
    }
    Value whole = builder.store(function.operand(last, 0), builder.buildVector(dwords), memory, members[0].begin);
    function[whole].flags = function[members[0].access].flags;
    for (const Member& member : members)
      function.remove(member.access);
  }

  /// Whether two stores are of 16-bit values that make a pair.
  bool canPack(Value data, const Member& high, const Member& low) const {
    return function.subtarget.has(target::Feature::PackedInstructions) && high.end - low.begin == 4 &&
           high.begin - low.begin == 2 && function.type(data).bits() == 16 &&
           function.type(function.operand(high.access, 1)) == function.type(data);
  }

  Function& function;
  Builder builder;
  KnownBitsAnalysis known;
  std::vector<Group> groups;
  uint32_t position = 0;
};

} // namespace

void mergeAccesses(Function& function) {
  AccessMerger(function).run();
}

} // namespace swell::lower
