// Strength reduction in straight code, as unrolling leaves it: an address or a product that differs from an earlier one
// by a constant starts from that one. It assumes legal IR with closed loops, and reuses no value outside its loop.

#include "ir/analysis/dominators.h"
#include "ir/analysis/known_bits.h"
#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "lower/addressing/addressing.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace swell::lower {

using namespace ir;

namespace {

/// How a value is widened to the type of the sum that it is a term of.
enum class Widening : uint8_t { None, Zero, Sign };

/// An address as a sum of scaled values.
struct LinearForm {
  /// Forms are compared term by term, so this bounds the cost of each comparison.
  static constexpr unsigned maxTerms = 6;

  struct Term {
    Value value;
    Widening widening = Widening::None;
    uint64_t factor = 0;

    auto operator<=>(const Term&) const = default;
  };

  std::array<Term, maxTerms> terms;
  unsigned count = 0;
  uint64_t constant = 0;

  uint64_t hashOfTerms() const {
    uint64_t hash = 0;
    for (unsigned index = 0; index < count; ++index)
      hash = (hash + terms[index].value.index) * 0x9e3779b97f4a7c15 + terms[index].factor;
    return hash >> 1;
  }
};

/// Where values may be reused: a loop's values stay in it.
class Reach {
public:
  explicit Reach(const Function& function) : dominators(dominatorsOf(function)), loops(loopsOf(function)) {}

  bool extends(Block from, Block to) const {
    return dominators.dominates(from, to) && loops.loopOf(from) == loops.loopOf(to);
  }

private:
  const DominatorTree& dominators;
  const LoopForest& loops;
};

/// Unlike splitting, this needs no sum to be free of overflow but those that the program computes: the earlier
/// access has happened, so its address was exact.
class AddressSharing {
public:
  explicit AddressSharing(Function& function) : function(function), known(function), reach(function) {}

  void run() {
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (isAccess(function.op(value)))
          visit(value);
  }

private:
  /// Bounds the walk down each address.
  static constexpr unsigned maxDepth = 8;
  static constexpr int64_t maxDistance = 1 << 16;

  struct Anchor {
    LinearForm form;
    Value access;
    Value address;
  };

  void visit(Value access) {
    Instruction& instruction = function[access];
    AddressSpace space = instruction.memory.space;
    if (space != AddressSpace::Global && space != AddressSpace::Constant && space != AddressSpace::Local)
      return;
    Value address = function.operand(access, 0);
    LinearForm form;
    if (!addTerm(form, address, Widening::None, 1, 0))
      return;
    std::sort(form.terms.begin(), form.terms.begin() + form.count);

    auto [entry, isNew] = anchorIndices.try_emplace(form.hashOfTerms(), uint32_t(anchors.size()));
    if (isNew)
      return anchors.push_back({form, access, address});
    Anchor& anchor = anchors[entry->second];
    int64_t distance = signExtend(form.constant - anchor.form.constant, function.type(address).bits());
    bool fits =
        distance >= (space == AddressSpace::Local ? -instruction.offset() : -maxDistance) && distance <= maxDistance;
    if (!fits || anchor.form.terms != form.terms || function.type(anchor.address) != function.type(address) ||
        function[anchor.address].divergent > function[address].divergent ||
        !reach.extends(function[anchor.access].block, instruction.block)) {
      anchor = {form, access, address};
      return;
    }
    function.setOperand(access, 0, anchor.address);
    instruction.immediate += distance;
  }

  uint64_t widened(Value constant, Widening widening) const {
    return widening == Widening::Sign ? *function.signedConstant(constant) : function[constant].immediate;
  }

  bool isExactSum(Value sum, Widening widening) {
    if (widening == Widening::Sign)
      return known.isSignedSum(sum);
    return (widening == Widening::None && function.op(sum) != Op::Or) || known.isUnsignedSum(sum);
  }

  /// Says whether there was room.
  bool addTerm(LinearForm& form, Value value, Widening widening, uint64_t factor, unsigned depth) {
    const Instruction& instruction = function[value];
    auto add = [&](unsigned index, Widening kind, uint64_t scale) {
      return addTerm(form, function.operand(value, index), kind, scale, depth + 1);
    };
    auto keepsWidening = [&] {
      return widening == Widening::None ||
             instruction.has(widening == Widening::Sign ? flag::NoSignedWrap : flag::NoUnsignedWrap);
    };
    switch (depth < maxDepth && !instruction.type.isVector() ? instruction.op : Op::Undef) {
    case Op::Constant:
      form.constant += factor * widened(value, widening);
      return true;
    case Op::Add:
    case Op::PtrAdd:
    case Op::Or:
      if (isExactSum(value, widening))
        return add(0, widening, factor) && add(1, widening, factor);
      break;
    case Op::Sub:
      if (keepsWidening())
        return add(0, widening, factor) && add(1, widening, -factor);
      break;
    case Op::Shl:
    case Op::Mul:
      if (Value right = function.operand(value, 1); function.isConstant(right) && keepsWidening())
        return add(0, widening,
                   instruction.op == Op::Mul ? factor * widened(right, widening)
                                             : factor << (function[right].immediate & 63));
      break;
    case Op::ZExt:
    case Op::SExt:
      if (instruction.type == i64)
        return add(0,
                   instruction.op == Op::SExt || instruction.has(flag::NonNegative) ? Widening::Sign : Widening::Zero,
                   factor);
      break;
    case Op::MulWideU:
    case Op::MulWideS:
      if (Value right = function.operand(value, 1); function.isConstant(right)) {
        Widening kind = instruction.op == Op::MulWideS ? Widening::Sign : Widening::Zero;
        return add(0, kind, factor * widened(right, kind));
      }
      break;
    default:
      break;
    }
    if (form.count == LinearForm::maxTerms)
      return false;
    form.terms[form.count++] = {value, widening, factor};
    return true;
  }

  Function& function;
  KnownBitsAnalysis known;
  Reach reach;
  std::vector<Anchor> anchors;
  llvm::DenseMap<uint64_t, uint32_t> anchorIndices;
};

/// Rewrites `(i + c) * stride + addend` from the last one with another `c`, as unrolled loops have them.
class ProductChaining {
public:
  explicit ProductChaining(Function& function)
      : function(function), builder(function), known(function), reach(function), uses(countUses(function)) {}

  void run() {
    std::vector<Value> products;
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        if (function.type(value) == i32 && function.op(value) == Op::Add && !chainSum(value, 0))
          chainSum(value, 1);
        if (function.type(value) == i32 && function.op(value) == Op::Mul)
          products.push_back(value);
      }
    }
    for (Value product : products)
      if (uses[product])
        chain(product, product, builder.int32(0));
  }

private:
  struct Link {
    Value value;
    uint32_t step = 0;
  };

  bool chainSum(Value sum, unsigned side) {
    Value product = function.operand(sum, side);
    Value addend = function.operand(sum, 1 - side);
    if (function.op(product) != Op::Mul || product.index >= uses.size() || function.isConstant(addend) ||
        !chain(sum, product, addend))
      return false;
    --uses[product];
    return true;
  }

  /// Says whether `root` was replaced.
  bool chain(Value root, Value product, Value addend) {
    for (unsigned side : {0, 1}) {
      Value index = function.operand(product, side);
      Value stride = function.operand(product, 1 - side);
      if (function[stride].divergent || function.isConstant(index))
        continue;
      uint32_t step = 0;
      if ((function.op(index) == Op::Add || function.op(index) == Op::Or) &&
          function.isConstant(function.operand(index, 1)) &&
          (function.op(index) == Op::Add ||
           !(known(function.operand(index, 0)).maybeOnes() & function[function.operand(index, 1)].immediate))) {
        step = uint32_t(function[function.operand(index, 1)].immediate);
        index = function.operand(index, 0);
      }
      Link& link = links[{index.index, stride.index, addend.index}];
      Link last = std::exchange(link, {root, step});
      if (!last.value || !isUsable(last.value = function.resolve(last.value), root))
        continue;
      builder.insertBefore(root);
      Value distance = builder.mul(stride, step - last.step);
      dropPromises(last.value);
      function.replace(root, builder.add(last.value, distance));
      return true;
    }
    return false;
  }

  /// The earlier value may have overflowed where none of its own users saw it. Its other leaves are the root's too.
  void dropPromises(Value value, unsigned depth = 0) {
    Op op = function.op(value);
    if (depth > 2 || (op != Op::Add && op != Op::Mul))
      return;
    function[value].flags = 0;
    for (Value operand : function.operands(value))
      dropPromises(operand, depth + 1);
  }
  bool isUsable(Value earlier, Value root) const {
    return function[earlier].block && reach.extends(function[earlier].block, function[root].block) &&
           function[earlier].divergent <= function[root].divergent;
  }

  Function& function;
  Builder builder;
  KnownBitsAnalysis known;
  Reach reach;
  IndexMap<Value, uint32_t> uses;
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint32_t>, Link> links;
};

} // namespace

void shareAddresses(Function& function) {
  AddressSharing(function).run();
}

void chainProducts(Function& function) {
  ProductChaining(function).run();
}

} // namespace swell::lower
