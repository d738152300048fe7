// Fuses products into sums, and simplifies what legalisation leaves of floating-point code.
//
// A *product* is a multiply, under any negations and perhaps widened from f16. A *chain* is a product, or a
// multiply-add whose addend is a chain. Adding to a chain puts the addend innermost, which turns its multiply into a
// multiply-add.

#include "ir/intrinsics.h"
#include "lower/float/float.h"
#include "lower/float/float_builder.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

#include <algorithm>
#include <climits>
#include <cmath>

namespace swell::lower {

using namespace ir;
using target::Opcode;

namespace {

/// An operand of a sum.
struct Term {
  Value value;
  bool negated = false;
};

struct Product {
  Value multiply;
  bool negated = false;
};

/// A condition that holds for some classes of a value, numbered as in `llvm.is.fpclass`.
struct ClassTest {
  Value value;
  unsigned classes = 0;
};

/// Whether every number of a class compares with `bound` in the same way, so that any can stand for them all.
bool separatesClasses(const Function& function, Value compare, const llvm::APFloat& bound) {
  Predicate predicate = function[compare].predicate();
  if (predicate == Predicate::Ord || predicate == Predicate::Uno || bound.isInfinity())
    return true;
  Type type = function.type(function.operand(compare, 0));
  return bound.isZero() && function.floatMode.denormals(type).input == Denormals::Keep;
}

std::optional<ClassTest> asClassTest(const Function& function, Value condition) {
  const Instruction& test = function[condition];
  if ((test.op != Op::IsFpClass && test.op != Op::FCmp) || test.has(flag::Strict))
    return std::nullopt;
  Value value = function.operand(condition, 0);
  if (test.op == Op::IsFpClass)
    return ClassTest{value, unsigned(test.immediate)};
  auto bound = floatValue(function, function.operand(condition, 1));
  if (!bound || !separatesClasses(function, condition, *bound))
    return std::nullopt;

  constexpr double examples[] = {NAN, NAN, -INFINITY, -1, -1, 0, 0, 1, 1, INFINITY};
  bool ofMagnitude = function.op(value) == Op::FAbs;
  ClassTest result{ofMagnitude ? function.operand(value, 0) : value};
  double limit = bound->convertToDouble();
  for (unsigned index = 0; index < std::size(examples); ++index) {
    double x = ofMagnitude ? std::abs(examples[index]) : examples[index];
    unsigned outcome = x == limit ? 1 : x > limit ? 2 : x < limit ? 4 : 8;
    result.classes |= unsigned((unsigned(test.predicate()) & outcome) != 0) << index;
  }
  return result;
}

class FloatCombiner {
public:
  explicit FloatCombiner(Function& function) : function(function), builder(function) {}

  void run() {
    countUses();
    sweep(&FloatCombiner::combine);
    if (function.subtarget.has(target::Feature::PackedFp32))
      sweep(&FloatCombiner::unpack);
  }

private:
  struct Facts {
    uint32_t uses = 0;
    uint32_t usesInSums = 0;
    uint32_t chainLength = 0; ///< of a multiply-add that is a chain and may be reordered: how many products it has
  };

  static bool isSum(Op op) { return op == Op::FAdd || op == Op::FSub; }
  static bool isMultiplyAdd(Op op) { return op == Op::Fma || op == Op::FMad; }
  Facts& factsOf(Value value) { return facts[value.index]; }

  void countUses() {
    facts.resize(function.valueCount());
    for (Block block : function.blocks()) {
      for (Value user : function.instructions(block)) {
        for (Value operand : function.operands(user)) {
          ++factsOf(operand).uses;
          factsOf(operand).usesInSums += isSum(function.op(user)) && function[operand].block == block;
        }
      }
    }
  }

  void sweep(Value (FloatCombiner::*rule)(Value)) {
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        if (function[value].flags & (flag::Strict | flag::KeepsDenormals))
          continue;
        uint32_t firstNew = function.valueCount();
        if (Value replacement = (this->*rule)(value))
          replace(value, replacement, firstNew);
        else
          measureChain(value);
      }
    }
  }

  /// Replaces `value`, and keeps the facts true: values from `firstNew` on were made for the replacement.
  void replace(Value value, Value replacement, uint32_t firstNew) {
    facts.resize(function.valueCount());
    for (uint32_t index = firstNew; index < function.valueCount(); ++index)
      for (Value operand : function.operands(Value(index)))
        ++factsOf(operand).uses;
    factsOf(replacement).uses += factsOf(value).uses;
    factsOf(replacement).usesInSums += factsOf(value).usesInSums;

    llvm::SmallVector<Value, 8> dead{value};
    while (!dead.empty()) {
      Value user = dead.pop_back_val();
      for (Value operand : function.operands(user))
        if (--factsOf(operand).uses == 0 && function[operand].block && function[operand].isPure())
          dead.push_back(operand);
      if (user != value)
        function.remove(user);
    }
    function.replace(value, replacement);
    for (uint32_t index = firstNew; index < function.valueCount(); ++index)
      measureChain(Value(index));
  }

  Value combine(Value value) {
    switch (function.op(value)) {
    case Op::FAdd:
    case Op::FSub:
      return fuseSum(value);
    case Op::FMul:
      if (Value scaled = scaleByChoice(value))
        return scaled;
      return mergeConstantFactors(value);
    case Op::And:
    case Op::Or:
      return function.type(value) == i1 ? mergeClassTests(value) : Value();
    case Op::Select:
      return matchFraction(value);
    case Op::FCmp:
      return compareUnroundedSum(value);
    default:
      return {};
    }
  }

  FloatBuilder builderAt(Value value) {
    builder.insertBefore(value);
    return {builder, function[value], function.type(function.operand(value, 0))};
  }

  // Sums of products.

  /// Whether `value` goes away once `user` no longer needs it.
  bool belongsTo(Value value, Value user) {
    return factsOf(value).uses == 1 && function[value].block == function[user].block &&
           !function[value].has(flag::Strict);
  }

  bool isWidenedHalf(Value value) const {
    return function.op(value) == Op::FpExt && function.type(function.operand(value, 0)) == f16;
  }

  /// The product that `term` is, if fusing it into `sum` and into its other users would remove it.
  std::optional<Product> findProduct(Term term, Value sum) {
    auto [value, negated] = term;
    while ((function.op(value) == Op::FNeg || isWidenedHalf(value)) && belongsTo(value, sum)) {
      negated ^= function.op(value) == Op::FNeg;
      value = function.operand(value, 0);
    }
    if (function.op(value) != Op::FMul || function[value].has(flag::Strict))
      return std::nullopt;
    bool onlySumsUseIt = value == term.value && factsOf(value).uses <= factsOf(value).usesInSums;
    return belongsTo(value, sum) || onlySumsUseIt ? std::optional(Product{value, negated}) : std::nullopt;
  }

  /// The instruction that adds `addend` to the product as `sum` would.
  std::optional<Op> chooseFusion(Product product, Value addend, Value sum) {
    Type type = function.type(sum);
    bool mayFuse = function[sum].flags & function[product.multiply].flags & flag::AllowContract;
    auto factors = function.operands(product.multiply);
    auto op = chooseMultiplyAdd(function, type, {factors[0], factors[1], addend}, mayFuse);
    if (!op || function.type(product.multiply) == type)
      return op;
    // Widening both factors pays only where the instruction does it.
    Opcode mix = op == Op::Fma ? Opcode::v_fma_mix_f32 : Opcode::v_mad_mix_f32;
    bool suitsMode = op == Op::Fma || function.floatMode.f16f64.flushes();
    return mayFuse && suitsMode && target::hasOpcode(function.subtarget, mix) ? op : std::nullopt;
  }

  Value negate(FloatBuilder& b, Value value) {
    if (function.type(value) != v2f32)
      return b.neg(value);
    return builder.buildVector({b.neg(builder.extract(value, 0)), b.neg(builder.extract(value, 1))});
  }

  Value valueOf(FloatBuilder& b, Term term) { return term.negated ? negate(b, term.value) : term.value; }

  /// `op` on the factors of `product`, a multiply or a multiply-add, and on `addend`.
  Value multiplyAdd(FloatBuilder& b, Op op, Product product, Value addend) {
    Type type = b.origin.type;
    Value left = b.widen(type, function.operand(product.multiply, 0));
    Value right = b.widen(type, function.operand(product.multiply, 1));
    right = valueOf(b, {right, product.negated});
    return b.emit(op, {left, right, addend}, b.origin.flags & function[product.multiply].flags);
  }

  uint32_t chainLength(Value value, Value user) {
    if (findProduct({value}, user))
      return 1;
    if (function.op(value) == Op::FNeg && belongsTo(value, user))
      value = function.operand(value, 0);
    bool mayReorder = function[user].has(flag::AllowReassociation);
    return mayReorder && belongsTo(value, user) ? factsOf(value).chainLength : 0;
  }

  void measureChain(Value value) {
    if (!isMultiplyAdd(function.op(value)) || !function[value].has(flag::AllowReassociation))
      return;
    if (uint32_t inner = chainLength(function.operand(value, 2), value))
      factsOf(value).chainLength = inner + 1;
  }

  Value addToChain(Term chain, Term addend, Value sum) {
    llvm::SmallVector<Product, 8> links;
    for (;;) {
      bool isNegation = function.op(chain.value) == Op::FNeg;
      Value link = isNegation ? function.operand(chain.value, 0) : chain.value;
      if (!isMultiplyAdd(function.op(link)))
        break;
      links.push_back({link, chain.negated != isNegation});
      chain = {function.operand(link, 2), links.back().negated};
    }
    auto product = findProduct(chain, sum);
    auto op = product ? chooseFusion(*product, addend.value, sum) : std::nullopt;
    if (!op) {
      if (!links.empty())
        factsOf(links.front().multiply).chainLength = 0;
      return {};
    }
    FloatBuilder b = builderAt(sum);
    Value result = multiplyAdd(b, *op, *product, valueOf(b, addend));
    for (Product link : llvm::reverse(links))
      result = multiplyAdd(b, function.op(link.multiply), link, result);
    return result;
  }

  /// Of two chains the shorter is rebuilt, so that no product is rebuilt more than log n times.
  Value fuseSum(Value sum) {
    Term left{function.operand(sum, 0)};
    Term right{function.operand(sum, 1), function.op(sum) == Op::FSub};
    auto cost = [&](Term term) { return std::pair(chainLength(term.value, sum), factsOf(term.value).uses); };
    if (cost(right) < cost(left))
      std::swap(left, right);
    Value result = chainLength(left.value, sum) ? addToChain(left, right, sum) : Value();
    return !result && chainLength(right.value, sum) ? addToChain(right, left, sum) : result;
  }

  // Other rules.

  /// (x * a) * b is x * (a * b), where reordering is allowed: the scalings inside `exp` and `sin` meet the program's.
  Value mergeConstantFactors(Value outer) {
    Value inner = function.operand(outer, 0);
    if (function.op(inner) != Op::FMul || !(function[outer].flags & function[inner].flags & flag::AllowReassociation))
      return {};
    auto factor = floatValue(function, function.operand(outer, 1));
    auto innerFactor = floatValue(function, function.operand(inner, 1));
    if (!factor || !innerFactor || !(*factor * *innerFactor).isNormal())
      return {};
    double merged = (*factor * *innerFactor).convertToDouble();
    return builderAt(outer).mul(function.operand(inner, 0), merged, function[outer].flags & function[inner].flags);
  }

  /// A choice between two powers of two becomes one between their exponents, which are inline constants.
  Value scaleByChoice(Value product) {
    for (unsigned side : {0, 1}) {
      Value choice = function.operand(product, side);
      if (function.op(choice) != Op::Select || factsOf(choice).uses > 1 || function.type(product).bits() == 16)
        continue;
      auto exponentOf = [&](unsigned index) {
        auto factor = floatValue(function, function.operand(choice, index));
        return factor ? factor->getExactLog2() : INT_MIN;
      };
      auto [least, most] = std::minmax({exponentOf(1), exponentOf(2)});
      bool factorsAreInline = least >= -1 && most <= 2 && function.type(product) == f32;
      if (least < -16 || most > 64 || factorsAreInline)
        continue;
      FloatBuilder b = builderAt(product);
      Value exponent =
          b.select(function.operand(choice, 0), builder.int32(exponentOf(1)), builder.int32(exponentOf(2)));
      return b.ldexp(function.operand(product, 1 - side), exponent);
    }
    return {};
  }

  Value mergeClassTests(Value logic) {
    Value left = function.operand(logic, 0);
    Value right = function.operand(logic, 1);
    if (factsOf(left).uses > 1 && factsOf(right).uses > 1)
      return {};
    auto first = asClassTest(function, left);
    auto second = first ? asClassTest(function, right) : std::nullopt;
    if (!second || first->value != second->value)
      return {};
    unsigned classes =
        function.op(logic) == Op::And ? first->classes & second->classes : first->classes | second->classes;
    builder.insertBefore(logic);
    return builder.emit(Op::IsFpClass, i1, {first->value}, 0, classes);
  }

  /// Whether `value` is `min(x - floor(x), c)`, where c is the last number below 1.
  bool isLimitedFraction(Value value, Value x) const {
    if (function.op(value) != Op::MinNum)
      return false;
    Value difference = function.operand(value, 0);
    const double limit = function.type(x) == f32 ? 1 - 0x1p-24 : 1 - 0x1p-53;
    if (function.op(difference) != Op::FSub || !isNumber(function, function.operand(value, 1), limit))
      return false;
    Value whole = function.operand(difference, 1);
    return function.operand(difference, 0) == x && function.op(whole) == Op::Floor && function.operand(whole, 0) == x;
  }

  /// The libraries' `fract`, which passes NaNs on. The instruction differs from it only for infinities.
  Value matchFraction(Value choice) {
    constexpr unsigned nans = 0x3;
    Value x = function.operand(choice, 1);
    Value limited = function.operand(choice, 2);
    const bool hasInstruction =
        function.type(x) == f32 || (function.type(x) == f64 && !function.subtarget.has(target::Feature::FractBug));
    if (!hasInstruction || !isLimitedFraction(limited, x))
      return {};
    auto test = asClassTest(function, function.operand(choice, 0));
    if (!test || test->value != x || test->classes != nans)
      return {};
    builder.insertBefore(choice);
    FloatBuilder b(builder, function[limited], function.type(x));
    Value isInfinite = b.compare(Predicate::Oeq, b.abs(x), INFINITY);
    return b.select(isInfinite, function.operand(limited, 1), b.intrinsic(Intrinsic::fract, {x}));
  }

  /// Whether the f32 `value` holds a half.
  bool holdsHalf(Value value) const {
    auto constant = floatValue(function, value);
    if (!constant)
      return isWidenedHalf(value);
    bool losesBits = false;
    constant->convert(llvm::APFloat::IEEEhalf(), llvm::APFloat::rmNearestTiesToEven, &losesBits);
    return !losesBits;
  }

  /// A sum of two halves never rounds to zero, so where it is computed in f32 its sign needs no rounding.
  Value compareUnroundedSum(Value compare) {
    Value wide = function.operand(compare, 0);
    if (!isWidenedHalf(wide) || !isNumber(function, function.operand(compare, 1), 0.0) ||
        function.floatMode.f16f64 != DenormalMode{})
      return {};
    Value rounded = function.operand(wide, 0);
    if (function.op(rounded) != Op::FpTrunc)
      return {};
    Value sum = function.operand(rounded, 0);
    if (!isSum(function.op(sum)) || !holdsHalf(function.operand(sum, 0)) || !holdsHalf(function.operand(sum, 1)))
      return {};
    return builderAt(compare).compare(function[compare].predicate(), sum, 0.0);
  }

  // Pairs of f32.

  Value withoutSignOrCast(Value value) const {
    for (Op op : {Op::FNeg, Op::Bitcast})
      if (function.op(value) == op)
        value = function.operand(value, 0);
    return value;
  }

  /// Whether the lanes that `pair` is built of must be copied to make an aligned pair of registers.
  bool needsCopies(Value pair) const {
    Value low = withoutSignOrCast(function.operand(pair, 0));
    Value high = withoutSignOrCast(function.operand(pair, 1));
    const Instruction& first = function[low];
    const Instruction& second = function[high];
    if (low == high)
      return false;
    if (first.op == Op::Extract && second.op == Op::Extract)
      return function.operand(low, 0) != function.operand(high, 0) || first.immediate / 2 != second.immediate / 2;
    if (first.op == Op::Input && second.op == Op::Input)
      return first.immediate % 2 != 0 || second.immediate != first.immediate + 1;
    auto hasPlace = [](const Instruction& lane) { return lane.op == Op::Extract || lane.op == Op::Input; };
    return hasPlace(first) || hasPlace(second) || first.divergent != second.divergent;
  }

  /// Two instructions are better than a packed one that needs copies, or conversions that each could do itself.
  Value unpack(Value value) {
    const Instruction& instruction = function[value];
    if (instruction.op == Op::Extract && function.op(function.operand(value, 0)) == Op::BuildVector)
      return function.operand(function.operand(value, 0), unsigned(instruction.immediate));
    bool isArithmetic = isSum(instruction.op) || instruction.op == Op::FMul || instruction.op == Op::Fma;
    if (instruction.type != v2f32 || !isArithmetic)
      return {};
    auto isCostly = [&](Value operand) {
      if (function.op(operand) != Op::BuildVector || factsOf(operand).uses > 1)
        return false;
      auto isOwnWidening = [&](Value lane) { return isWidenedHalf(lane) && factsOf(lane).uses == 1; };
      return needsCopies(operand) || std::ranges::all_of(function.operands(operand), isOwnWidening);
    };
    if (std::ranges::none_of(function.operands(value), isCostly))
      return {};
    FloatBuilder b = builderAt(value);
    auto lane = [&](unsigned index) {
      llvm::SmallVector<Value, 3> operands;
      for (Value operand : function.operands(value))
        operands.push_back(builder.extract(operand, index));
      return b.emit(instruction.op, operands, instruction.flags);
    };
    return builder.buildVector({lane(0), lane(1)});
  }

  Function& function;
  Builder builder;
  std::vector<Facts> facts;
};

} // namespace

void combineFloat(Function& function) {
  FloatCombiner(function).run();
}

} // namespace swell::lower
