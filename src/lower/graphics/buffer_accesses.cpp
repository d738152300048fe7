// Joins a shader's buffer loads, and stores, of adjacent dwords: front ends give one for each constant or channel. The
// hardware checks the range of each dword by itself, unless the access starts below offset 0: then all of it fails. It
// assumes legal IR and known divergence.

#include "ir/analysis/known_bits.h"
#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "lower/graphics/graphics.h"
#include "target/encoding/opcodes.h"
#include "target/isa/forms.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

namespace swell::lower {
using namespace ir;

namespace {

struct Member {
  Value access;
  uint32_t offset;
  uint32_t dwords;
  uint32_t position; ///< in the block
};

/// The intrinsic and all its operands but the data, with the constant taken out of the offset.
using Key = llvm::SmallVector<uint32_t, 8>;

struct Group {
  Value stem; ///< of the offset
  llvm::SmallVector<Member, 4> members;
};

using Groups = std::map<Key, Group>;

/// Loads merge at the first of them, and stores at the last.
class BufferMerger {
public:
  explicit BufferMerger(Function& function) : function(function), builder(function), known(function) {}

  void run() {
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block))
        visit(value);
      for (Groups* groups : {&constants, &loads, &stores})
        close(*groups);
    }
  }

private:
  bool isStore(Value access) const { return function.type(access).isVoid(); }

  unsigned offsetIndex(Value access) const {
    const BufferAccess& buffer = info(function[access].intrinsic()).buffer;
    return buffer ? buffer.offset() : 1;
  }

  bool isMergeable(Value value) const {
    const Instruction& access = function[value];
    if (access.op != Op::Intrinsic || access.memory.has(access::Volatile))
      return false;
    const BufferAction action = info(access.intrinsic()).buffer.action;
    if (action != BufferAction::Store && !access.is(Intrinsic::s_buffer_load) &&
        (action != BufferAction::Load || access.hasSideEffects()))
      return false;
    const uint64_t swizzled = function.subtarget.generation >= target::Generation::Gfx12 ? 1 << 6 : 1 << 3;
    const Type type = isStore(value) ? function.type(function.operand(value, 0)) : access.type;
    return access.memory.bytes == 4 * type.dwords() &&
           !(function.constantBits(function.operands(value).back()).value_or(swizzled) & swizzled);
  }

  /// The part of `offset` that is not constant. The rest is added to `constant`.
  Value peel(Value offset, uint32_t& constant) {
    constexpr uint64_t mostPeeled = 1 << 20; // no sum wraps, and a negative term stays in the stem
    auto isSmall = [&](Value value) { return function.constantBits(value).value_or(mostPeeled) < mostPeeled; };
    const bool adds =
        function.op(offset) == Op::Add || (function.op(offset) == Op::Or && function[offset].has(flag::Disjoint));
    const Value term = adds ? function.operand(offset, 1) : offset;
    if (!isSmall(term))
      return offset;
    constant += *function.constantBits(term);
    return adds ? function.operand(offset, 0) : builder.int32(0);
  }

  void visit(Value value) {
    const Traits traits = function[value].traits();
    if (traits & trait::Writes)
      close(loads);
    if (!isMergeable(value)) {
      if (traits & (trait::Reads | trait::Writes))
        close(stores);
      return;
    }
    Member member{value, 0, function[value].memory.bytes / 4, position++};
    const Value stem = peel(function.operand(value, offsetIndex(value)), member.offset);
    Key key{uint32_t(function[value].intrinsic())};
    for (unsigned index = isStore(value); index < function[value].operandCount(); ++index)
      key.push_back((index == offsetIndex(value) ? stem : function.operand(value, index)).index);
    if (!isStore(value) || !continuesStores(key, member))
      close(stores);
    Group& group = (isStore(value) ? stores : traits & trait::Reads ? loads : constants)[key];
    group.stem = stem;
    group.members.push_back(member);
  }

  /// Stores by another resource or offset may be to the same bytes, so only one group of them is open.
  bool continuesStores(const Key& key, const Member& store) const {
    constexpr size_t mostStores = 64;
    const auto found = stores.find(key);
    return found != stores.end() && found->second.members.size() < mostStores &&
           llvm::none_of(
               found->second.members,
               [&](const Member& other) {
                 return other.offset < store.offset + 4 * store.dwords &&
                        store.offset < other.offset + 4 * other.dwords;
               });
  }

  void close(Groups& groups) {
    for (auto& [key, group] : std::exchange(groups, {})) {
      std::ranges::stable_sort(group.members, {}, &Member::offset);
      for (std::span<const Member> rest = group.members; !rest.empty();) {
        const std::span<const Member> run = rest.first(longestRun(rest, function.resolve(group.stem)));
        if (run.size() > 1)
          merge(run, function.resolve(group.stem));
        rest = rest.subspan(run.size());
      }
    }
  }

  /// Whether `first` may lie below offset 0 while `later` does not.
  bool mayStraddleZero(const Member& first, const Member& later, Value stem) {
    const Value offset = function.operand(later.access, offsetIndex(later.access));
    const KnownBits bits = known(stem);
    const unsigned alignment = std::min(bits.trailingZeros(), 31u);
    return first.offset >> alignment != later.offset >> alignment && !bits.isNonNegative() &&
           !known.isUnsignedSum(offset) && !function.attribute("relaxed-buffer-oob-mode");
  }

  /// How many of the first members one instruction can stand for.
  size_t longestRun(std::span<const Member> members, Value stem) {
    const Instruction& first = function[members[0].access];
    const bool isScalar = first.is(Intrinsic::s_buffer_load) && !first.divergent;
    const bool takesThree = isScalar || target::hasOpcode(function.subtarget, target::Opcode::buffer_load_b96);
    size_t best = 1;
    uint32_t dwords = 0;
    for (auto [index, member] : llvm::enumerate(members)) {
      if (member.offset != members[0].offset + 4 * dwords || (dwords += member.dwords) > (isScalar ? 16 : 4) ||
          mayStraddleZero(members[0], member, stem))
        break;
      if (std::has_single_bit(dwords) || (dwords == 3 && takesThree))
        best = index + 1;
    }
    return best;
  }

  void merge(std::span<const Member> run, Value stem) {
    const auto [earliest, latest] = std::ranges::minmax(run, {}, &Member::position);
    const Value place = isStore(earliest.access) ? latest.access : earliest.access;
    builder.insertBefore(place);
    Instruction whole = function[place];
    whole.memory.bytes = run.back().offset + 4 * run.back().dwords - run.front().offset;
    whole.memory.scopes = {};
    whole.memory.flags &= ~access::Unclobbered;
    whole.knownLeadingZeros = 0;
    llvm::SmallVector<Value, 8> operands(llvm::ArrayRef(function.operands(place).data(), whole.operandCount()));
    operands[offsetIndex(place)] = builder.binary(Op::Add, stem, builder.int32(run.front().offset));
    if (isStore(place))
      mergeStores(run, whole, operands);
    else
      mergeLoads(run, whole, operands);
  }

  void mergeLoads(std::span<const Member> run, Instruction whole, Operands operands) {
    whole.type = Type::tuple(whole.memory.bytes / 4);
    const Value loaded = builder.append(whole, operands);
    for (unsigned next = 0; const Member& member : run) {
      builder.insertBefore(member.access);
      llvm::SmallVector<Value, 8> dwords;
      while (dwords.size() < member.dwords)
        dwords.push_back(builder.extract(loaded, next++));
      function.replace(member.access, builder.bitcast(function.type(member.access), builder.buildVector(dwords)));
    }
  }

  void mergeStores(std::span<const Member> run, const Instruction& whole, llvm::SmallVectorImpl<Value>& operands) {
    llvm::SmallVector<Value, 4> dwords;
    for (const Member& member : run)
      for (unsigned index = 0; index < member.dwords; ++index)
        dwords.push_back(builder.dword(function.operand(member.access, 0), index));
    operands[0] = builder.buildVector(dwords);
    builder.append(whole, operands);
    for (const Member& member : run)
      function.remove(member.access);
  }

  Function& function;
  Builder builder;
  KnownBitsAnalysis known;
  Groups constants; ///< scalar loads, which no store concerns
  Groups loads;
  Groups stores;
  uint32_t position = 0;
};

} // namespace

void mergeBufferAccesses(Function& function) {
  // Compute code gets its buffer accesses as wide as its author meant them.
  if (!function.isKernel() && function.signature.convention != CallingConvention::Function)
    BufferMerger(function).run();
}

} // namespace swell::lower
