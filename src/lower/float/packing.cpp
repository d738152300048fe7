// Makes one packed instruction of two like f32 operations, where the processor has those. This is superword-level
// parallelism as Larsen and Amarasinghe found it (PLDI 2000): pairs that exist already, such as those of a wide load,
// spread along their uses. A pair is made only if none of its operands needs a copy. It runs last, on legal IR.

#include "ir/intrinsics.h"
#include "lower/float/float.h"
#include "target/isa/constants.h"
#include "target/isa/opcode_info.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>

namespace swell::lower {

using namespace ir;

namespace {

/// Operations further apart than this stay single, since one of them would hold its registers all the way.
constexpr uint32_t longestMove = 96;
/// How many earlier readers of a pair are tried as a partner.
constexpr size_t partnersTried = 12;

/// Half of an aligned pair of registers.
struct Half {
  Value tuple; ///< or the low value, of two that will be put side by side
  uint32_t dword = 0;

  uint64_t pair() const { return uint64_t(tuple.index) << 8 | dword / 2; }
};

class Packer {
public:
  explicit Packer(Function& function) : function(function), builder(function), facts(function.valueCount()) {}

  void run() {
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (function.op(value) == Op::BuildVector && function.type(value).elementBits() == 32)
          notePlaces(function.operands(value));
    for (Block block : function.blocks())
      if (!hasMatrixInstructions(block))
        pack(block);
  }

private:
  struct Facts {
    Half place;
    uint32_t position = 0;
    bool isRead = false;
    bool isPacked = false;
  };
  enum class Source : uint8_t { Copied, Inline, Scalar, Existing, New };

  /// Packed instructions cannot run in the shadow of a matrix one.
  bool hasMatrixInstructions(Block block) const {
    for (Value value : function.instructions(block))
      if (function.op(value) == Op::Intrinsic &&
          target::info(info(function[value].intrinsic()).opcode).latency == target::LatencyClass::Matrix)
        return true;
    return false;
  }

  Value bare(Value value) const {
    for (Op op : {Op::FNeg, Op::Bitcast})
      if (function.op(value) == op && function.type(function.operand(value, 0)).lanes() == 1)
        value = function.operand(value, 0);
    return value;
  }

  Half placeOf(Value value) const {
    if (function.op(value) != Op::Extract)
      return facts[value].place;
    const Value tuple = function.operand(value, 0);
    const bool isView = function.op(tuple) == Op::Bitcast;
    return {isView ? function.operand(tuple, 0) : tuple, uint32_t(function[value].immediate)};
  }

  bool isUnplaced(Value value) const {
    return function[value].divergent && !placeOf(value).tuple && function.op(value) != Op::Input;
  }

  void placeTogether(Value low, Value high) {
    facts[high].place = {low, 1};
    facts[low].place = {low, 0};
  }

  void notePlaces(std::span<const Value> lanes) {
    for (size_t index = 0; index + 1 < lanes.size(); index += 2)
      if (Value low = bare(lanes[index]), high = bare(lanes[index + 1]); isUnplaced(low) && isUnplaced(high))
        placeTogether(low, high);
  }

  bool isCandidate(Value value) const {
    const Instruction& instruction = function[value];
    const Op op = instruction.op;
    // Other instructions fold these modifiers and conversions.
    auto isFolded = [&](Value operand) {
      return function.op(bare(operand)) == Op::FAbs || function.op(bare(operand)) == Op::FpExt;
    };
    return (op == Op::FAdd || op == Op::FSub || op == Op::FMul || op == Op::Fma) && instruction.type == f32 &&
           instruction.divergent && !(instruction.flags & (flag::Strict | flag::KeepsDenormals)) &&
           std::ranges::none_of(function.operands(value), isFolded);
  }

  Source classify(Value low, Value high) const {
    const Instruction& first = function[low];
    const Instruction& second = function[high];
    if (first.op == Op::Constant && low == high)
      return target::inlineConstant(function.subtarget, target::OperandType::F32, first.immediate) ? Source::Inline
                                                                                                   : Source::Scalar;
    if (!first.divergent && !second.divergent)
      return low == high || placeOf(low).tuple || first.op == Op::Constant ? Source::Scalar : Source::Copied;
    if (isUnplaced(low) && isUnplaced(high))
      return first.block == second.block && (first.op == Op::Phi) == (second.op == Op::Phi) ? Source::New
                                                                                            : Source::Copied;
    const Half one = placeOf(low);
    const Half other = placeOf(high);
    const bool mayTurn = first.op == Op::Extract;
    const bool fits = one.tuple && one.pair() == other.pair() && (mayTurn || one.dword <= other.dword);
    return fits ? Source::Existing : Source::Copied;
  }

  bool canPack(Value low, Value high) const {
    const Half wanted = facts[low].place;
    if (wanted.tuple != facts[high].place.tuple || wanted.dword > 0)
      return false;
    unsigned scalars = 0;
    llvm::SmallVector<Value, 6> placed;
    for (unsigned index = 0; index < function[low].operandCount(); ++index) {
      const Value one = bare(function.operand(low, index));
      const Value other = bare(function.operand(high, index));
      const Source source = classify(one, other);
      scalars += source == Source::Scalar;
      const bool isContested =
          source == Source::New && (llvm::is_contained(placed, one) || llvm::is_contained(placed, other));
      if (source == Source::Copied || scalars > 1 || isContested)
        return false;
      placed.append({one, other});
    }
    return true;
  }

  /// Where the packed instruction can stand: at the earlier of the two, at the later, or nowhere.
  Value placeFor(Value earlier, Value later) const {
    auto isThere = [&](Value operand) {
      return function[operand].block != function[later].block || facts[operand].position < facts[earlier].position;
    };
    if (!facts[earlier].isRead)
      return later;
    return std::ranges::all_of(function.operands(later), isThere) ? earlier : Value();
  }

  /// An accumulator keeps its order, which a loop's phi would otherwise have to restore.
  bool isHigh(Value value) const {
    const Half place = facts[value].place.tuple ? facts[value].place : placeOf(bare(function.operands(value).back()));
    return place.dword % 2;
  }

  bool tryPacking(Value earlier, Value later) {
    if (facts[earlier].isPacked || function.op(earlier) != function.op(later) ||
        facts[later].position - facts[earlier].position > longestMove)
      return false;
    const auto [low, high] = isHigh(earlier) && !isHigh(later) ? std::pair(later, earlier) : std::pair(earlier, later);
    const Value place = canPack(low, high) && !llvm::is_contained(function.operands(later), earlier)
                            ? placeFor(earlier, later)
                            : Value();
    if (!place)
      return false;
    builder.insertBefore(place);
    llvm::SmallVector<Value, 3> operands;
    for (unsigned index = 0; index < function[low].operandCount(); ++index) {
      const Value lanes[] = {function.operand(low, index), function.operand(high, index)};
      if (classify(bare(lanes[0]), bare(lanes[1])) == Source::New)
        placeTogether(bare(lanes[0]), bare(lanes[1]));
      operands.push_back(builder.buildVector(lanes));
    }
    const Value packed = builder.emit(function.op(low), v2f32, operands, function[low].flags & function[high].flags);
    const Value results[] = {builder.extract(packed, 0), builder.extract(packed, 1)};
    facts.resize(function.valueCount());
    for (auto [single, result] : {std::pair(low, results[0]), std::pair(high, results[1])}) {
      facts[result].position = facts[place].position;
      facts[single].isPacked = true;
      function.replace(single, result);
    }
    return true;
  }

  void findPartner(Value value) {
    llvm::SmallVector<Half, 4> places{facts[value].place};
    for (Value operand : llvm::reverse(function.operands(value)))
      places.push_back(function[operand].divergent ? placeOf(bare(operand)) : Half());
    llvm::erase_if(places, [](Half place) { return !place.tuple; });
    for (Half place : places) {
      const llvm::ArrayRef<Value> earlier = readers[place.pair()];
      for (Value partner : llvm::reverse(earlier.take_back(partnersTried)))
        if (tryPacking(partner, value))
          return;
    }
    for (Half place : places)
      readers[place.pair()].push_back(value);
  }

  void pack(Block block) {
    readers.clear();
    uint32_t position = 0;
    for (Value value : function.instructions(block)) {
      facts[value].position = ++position;
      if (function.op(value) != Op::Phi)
        for (Value operand : function.operands(value))
          facts[operand].isRead |= function[operand].block == block;
      if (isCandidate(value))
        findPartner(value);
    }
  }

  Function& function;
  Builder builder;
  IndexMap<Value, Facts> facts;
  llvm::DenseMap<uint64_t, llvm::SmallVector<Value, 4>> readers; ///< of each pair, and those that should fill it
};

} // namespace

void packFloatPairs(Function& function) {
  if (function.subtarget.has(target::Feature::PackedFp32) && !function.floatMode.strict)
    Packer(function).run();
}

} // namespace swell::lower
