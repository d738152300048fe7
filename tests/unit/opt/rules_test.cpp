// Checks the integer rules by brute force. A pattern is tried with every constant, wrap flag and predicate, and what
// any rule makes of it must equal it on every input for which it is not poison.

#include "ir/fold.h"
#include "ir/printer.h"
#include "opt/rules/rewriter.h"

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

namespace swell::opt {
namespace {

using namespace ir;
using llvm::APInt;

/// The meaning of an operation by LLVM's reference manual; nothing stands for poison, and for undefined behaviour.
class Meaning {
public:
  using Result = std::optional<APInt>;

  Meaning(const Function& function, std::span<const uint64_t> inputs) : function(function), inputs(inputs) {}

  Result of(Value value) const {
    const Instruction& instruction = function[value];
    const unsigned width = instruction.type.bits();
    if (instruction.op == Op::Constant)
      return APInt(width, instruction.immediate);
    if (instruction.op == Op::Argument)
      return APInt(width, inputs[instruction.immediate]);
    if (instruction.op == Op::Undef)
      return std::nullopt;
    if (instruction.op == Op::Select) {
      const Result condition = of(function.operand(value, 0));
      return condition ? of(function.operand(value, condition->isOne() ? 1 : 2)) : std::nullopt;
    }
    llvm::SmallVector<APInt, 3> operands;
    for (Value operand : function.operands(value))
      if (const Result result = of(operand))
        operands.push_back(*result);
    // Here swell's IR promises more than LLVM's.
    if (operands.size() == 1 && width == 1 && instruction.op == (operands[0].isZero() ? Op::And : Op::Or))
      return operands[0];
    if (operands.size() < instruction.operandCount())
      return std::nullopt;
    if (operands.size() == 3)
      return instruction.op == Op::FunnelShl ? llvm::APIntOps::fshl(operands[0], operands[1], operands[2])
                                             : llvm::APIntOps::fshr(operands[0], operands[1], operands[2]);
    return operands.size() == 1 ? unary(instruction, operands[0]) : binary(instruction, operands[0], operands[1]);
  }

private:
  static Result unary(const Instruction& instruction, const APInt& a) {
    const unsigned width = instruction.type.bits();
    switch (instruction.op) {
      // clang-format off
    case Op::Trunc: return a.trunc(width);
    case Op::ZExt: return a.zext(width);
    case Op::SExt: return a.sext(width);
    case Op::Abs: return a.abs();
    case Op::PopCount: return APInt(width, a.popcount());
    case Op::LeadingZeros: return APInt(width, a.countl_zero());
    case Op::TrailingZeros: return APInt(width, a.countr_zero());
    case Op::BitReverse: return a.reverseBits();
    case Op::ByteSwap: return a.byteSwap();
    default: throw std::logic_error("no meaning for " + std::string(name(instruction.op)));
      // clang-format on
    }
  }

  static bool holds(Predicate predicate, const APInt& a, const APInt& b) {
    const bool outcomes[] = {a == b,   a != b,   a.ugt(b), a.uge(b), a.ult(b),
                             a.ule(b), a.sgt(b), a.sge(b), a.slt(b), a.sle(b)};
    return outcomes[unsigned(predicate) - unsigned(Predicate::Eq)];
  }

  static Result binary(const Instruction& instruction, const APInt& a, const APInt& b) {
    using Checked = APInt (APInt::*)(const APInt&, bool&) const;
    auto wrapping = [&](Checked asUnsigned, Checked asSigned) -> Result {
      bool wrapsUnsigned = false;
      bool wrapsSigned = false;
      const APInt result = (a.*asUnsigned)(b, wrapsUnsigned);
      static_cast<void>((a.*asSigned)(b, wrapsSigned));
      const bool breaks = (wrapsUnsigned && instruction.has(flag::NoUnsignedWrap)) ||
                          (wrapsSigned && instruction.has(flag::NoSignedWrap));
      return breaks ? Result() : result;
    };
    auto unless = [&](Flags promise, bool isBroken, const APInt& result) {
      return instruction.has(promise) && isBroken ? Result() : result;
    };
    const Op op = instruction.op;
    const bool isShift = op == Op::Shl || op == Op::LShr || op == Op::AShr;
    const bool overflows = (op == Op::SDiv || op == Op::SRem) && a.isMinSignedValue() && b.isAllOnes();
    if ((isShift && b.uge(a.getBitWidth())) || (op >= Op::UDiv && op <= Op::SRem && b.isZero()) || overflows)
      return std::nullopt;
    switch (op) {
      // clang-format off
    case Op::Add: return wrapping(&APInt::uadd_ov, &APInt::sadd_ov);
    case Op::Sub: return wrapping(&APInt::usub_ov, &APInt::ssub_ov);
    case Op::Mul: return wrapping(&APInt::umul_ov, &APInt::smul_ov);
    case Op::Shl: return wrapping(&APInt::ushl_ov, &APInt::sshl_ov);
    case Op::LShr: return unless(flag::Exact, a.lshr(b).shl(b) != a, a.lshr(b));
    case Op::AShr: return unless(flag::Exact, a.ashr(b).shl(b) != a, a.ashr(b));
    case Op::UDiv: return unless(flag::Exact, a.urem(b) != 0, a.udiv(b));
    case Op::SDiv: return unless(flag::Exact, a.srem(b) != 0, a.sdiv(b));
    case Op::URem: return a.urem(b);
    case Op::SRem: return a.srem(b);
    case Op::And: return a & b;
    case Op::Or: return unless(flag::Disjoint, a.intersects(b), a | b);
    case Op::Xor: return a ^ b;
    case Op::UMin: return llvm::APIntOps::umin(a, b);
    case Op::UMax: return llvm::APIntOps::umax(a, b);
    case Op::SMin: return llvm::APIntOps::smin(a, b);
    case Op::SMax: return llvm::APIntOps::smax(a, b);
    case Op::MulHiU: return llvm::APIntOps::mulhu(a, b);
    case Op::ICmp: return APInt(1, holds(instruction.predicate(), a, b));
      // clang-format on
    case Op::PtrAdd: {
      // An unsigned address moves by a signed distance.
      const unsigned wide = a.getBitWidth() + 2;
      const bool leaves = !(a.zext(wide) + b.sext(wide)).isIntN(a.getBitWidth());
      const bool breaks =
          (leaves && instruction.has(flag::NoSignedWrap)) || ((a + b).ult(a) && instruction.has(flag::NoUnsignedWrap));
      return breaks ? Result() : a + b;
    }
    default:
      throw std::logic_error("no meaning for " + std::string(name(op)));
    }
  }

  const Function& function;
  std::span<const uint64_t> inputs;
};

/// Goes through every way to answer a series of choices.
class Odometer {
public:
  size_t choose(size_t count) {
    if (next == digits.size())
      digits.emplace_back(0, count);
    return digits[next++].first;
  }
  bool advance() {
    next = 0;
    while (!digits.empty() && ++digits.back().first == digits.back().second)
      digits.pop_back();
    return !digits.empty();
  }

private:
  std::vector<std::pair<size_t, size_t>> digits;
  size_t next = 0;
};

/// Every number of a narrow type, and some telling ones of a wide type.
uint64_t chooseNumber(Odometer& odometer, Type type) {
  constexpr uint64_t samples[] = {0, 1, 2, 5, 8, 31, 0xf0, 0x8000'0000, 0x9e37'79b9'7f4a'7c15, ~uint64_t(0)};
  if (type.bits() <= 6)
    return odometer.choose(1 << type.bits());
  return samples[odometer.choose(std::size(samples))] & lowBitMask(type.bits());
}

/// One instance of a pattern such as `Add (Shl x 1) #`. The inputs are x, y and z, and the conditions p and q; `#` is
/// any constant and `?` is undefined; `Add|Sub` is either; `Add!` has any flags; `ZExt:6` names its width; `s=` names
/// an operand.
class Instance {
public:
  Instance(llvm::StringRef pattern, unsigned width, Odometer& odometer) : rest(pattern), odometer(odometer) {
    builder.insertAtEnd(function.addBlock());
    plain = Type::integer(width);
    root = operation();
    builder.ret({root});
  }

  Function function;
  Value root;
  std::vector<Type> inputs;

private:
  llvm::StringRef word() {
    rest = rest.ltrim();
    const llvm::StringRef taken =
        rest.take_front(std::max<size_t>(1, std::min(rest.find_first_of(" ()"), rest.size())));
    rest = rest.drop_front(taken.size());
    return taken;
  }

  Value operand(Type expected) {
    const llvm::StringRef text = word();
    if (text.ends_with("="))
      return names[text[0]] = operand(expected);
    if (text == "(") {
      const Value value = operation();
      word();
      return value;
    }
    if (int64_t number = 0; text == "#" || llvm::to_integer(text, number))
      return function.constant(expected, text == "#" ? chooseNumber(odometer, expected) : number);
    if (text == "?")
      return function.undef(expected);
    Value& input = names[text[0]];
    if (!input) {
      inputs.push_back(text[0] < 'x' ? i1 : plain);
      input = builder.append({Op::Argument, inputs.back(), 0, inputs.size() - 1}, {});
    }
    return input;
  }

  Flags chooseFlags(Op op) {
    if (op == Op::Add || op == Op::PtrAdd || op == Op::Sub || op == Op::Mul || op == Op::Shl)
      return Flags(odometer.choose(4));
    return odometer.choose(2) * (op == Op::Or ? flag::Disjoint : flag::Exact);
  }

  Value operation() {
    auto [spelling, width] = word().split(':');
    const bool hasFlags = spelling.consume_back("!");
    llvm::SmallVector<llvm::StringRef> choices;
    spelling.split(choices, '|');
    const std::string_view chosen = choices[odometer.choose(choices.size())];
    Op op{};
    while (name(op) != chosen)
      op = Op(unsigned(op) + 1);

    const Type named = width.empty() ? plain : Type::integer(std::stoi(width.str()));
    llvm::SmallVector<Value, 3> operands;
    while (!rest.empty() && !rest.starts_with(")")) {
      const bool hasModel = operands.size() > (op == Op::Select ? 1 : 0);
      operands.push_back(operand(hasModel ? function.type(operands.back()) : op >= Op::Trunc ? plain : named));
    }
    const Type type = op == Op::ICmp ? i1 : op >= Op::Trunc ? named : function.type(operands.back());
    const uint64_t predicate = op == Op::ICmp ? unsigned(Predicate::Eq) + odometer.choose(10) : 0;
    return builder.append({op, type, hasFlags ? chooseFlags(op) : 0, predicate}, operands);
  }

  llvm::StringRef rest;
  Odometer& odometer;
  Builder builder{function};
  Type plain;
  std::map<char, Value> names;
};

struct Pattern {
  unsigned width;
  const char* text;
};

// clang-format off
constexpr Pattern patterns[] = {
    // Folding.
    {3, "Add|Sub|Mul|UDiv|SDiv|URem|SRem|And|Or|Xor|Shl|LShr|AShr|UMin|UMax|SMin|SMax|MulHiU|ICmp # #"},
    {4, "Add|Sub|Mul|UDiv|SDiv|URem|SRem|And|Or|Xor|Shl|LShr|AShr|UMin|UMax|SMin|SMax|MulHiU|ICmp! x #"},
    {4, "And|Or|Xor|Sub|ICmp x x"},
    {4, "Abs|PopCount|LeadingZeros|TrailingZeros|BitReverse #"},
    {32, "ByteSwap #"},
    {3, "FunnelShl|FunnelShr # # #"},
    {3, "FunnelShl|FunnelShr x y #"},
    {32, "FunnelShr x # #"},
    {32, "FunnelShr # x #"},
    // Arithmetic.
    {3, "Add|PtrAdd! (Add|PtrAdd! x #) #"},
    {4, "Mul|And|Or|Xor (Mul|And|Or|Xor x #) #"},
    {3, "Shl|LShr|AShr (Shl|LShr|AShr! (And x #) #) #"},
    {4, "AShr (SExt:4 p) #"},
    {32, "Shl|Mul (Shl|Mul|LShr x #) #"},
    {32, "Shl (And (LShr x #) #) #"},
    {3, "Add|Sub x (Sub # y)"},
    {3, "Sub x (Sub x y)"},
    {3, "Add (Sub! x y) y"},
    {3, "Sub|Xor (Add|PtrAdd|Xor x y) y"},
    {3, "Sub|Xor (Add|PtrAdd|Xor x y) x"},
    {3, "PtrAdd! # x"},
    {3, "Shl! (Add! x #) #"},
    {32, "LShr (Mul (And (Add t=(Add (And s=(Sub x (And (LShr x 1) 0x55555555)) 0x33333333) "
         "(And (LShr s 2) 0x33333333)) (LShr t 4)) 0x0f0f0f0f) 0x01010101) 24"},
    {3, "URem|SRem (And x #) (Shl|LShr # y)"},
    {3, "UDiv|SDiv|URem|SRem! (And x #) (And|Or y #)"},
    {3, "And|Or|Xor|UMin|UMax|SMin|SMax|MulHiU (And|Or x #) (And|Or y #)"},
    {3, "Or|Xor (And x #) (And x #)"},
    {3, "And (Or|Xor x (And y #)) #"},
    {3, "And|Or x (And|Or x y)"},
    {3, "UMin (SMax x #) #"},
    {3, "Shl! (And|Or|Xor (Shl! x #) #) #"},
    // Casts.
    {3, "ZExt|SExt:6 (ZExt|SExt:4 (And x #))"},
    {3, "Trunc:2 (ZExt|SExt:6 x)"},
    {3, "Trunc:4 (ZExt|SExt:6 x)"},
    {4, "Trunc:2 (Trunc:3 x)"},
    {4, "ZExt|SExt:4 (Trunc:2 (And|AShr x #))"},
    {32, "ZExt:32 (Trunc:8 x)"},
    {4, "Trunc:2 (Add|Sub|Mul|And|Or|Xor|Shl|LShr! x #)"},
    {2, "Trunc:3 (Add|Sub|Mul|And|Or|Xor! (ZExt|SExt:5 x) (ZExt|SExt:5 y))"},
    {4, "Trunc:2 (Select p x #)"},
    {3, "ICmp (ZExt|SExt:5 x) (ZExt|SExt:5 y)"},
    {3, "ICmp (ZExt|SExt:5 x) #"},
    {3, "And|Or|Xor (ZExt|SExt p) (ZExt|SExt q)"},
    {3, "And|Or|Xor|ICmp (ZExt|SExt p) #"},
    {3, "ZExt (ICmp (And x #) 0)"},
    // Conditions.
    {3, "ICmp (And|Or x #) (And|Or y #)"},
    {3, "ICmp (Add|Sub|Xor! x #) #"},
    {3, "ICmp (Sub|Xor x y) 0"},
    {3, "ICmp p #"},
    {3, "ICmp (Add|Or s=(Shl x #) (And y #)) (Add|Or s #)"},
    {3, "ICmp s=(Shl x #) (Add|Or! s #)"},
    {3, "Select p (Add|Or s=(Shl x #) (And y #)) (Add|Or s #)"},
    {3, "And|Or (ICmp x y) (ICmp x y)"},
    {3, "And|Or (ICmp x y) (ICmp y x)"},
    {3, "Xor (ICmp x y) #"},
    {3, "And|Or:1 (And|Or|Xor:1 q (Xor:1 p #)) p"},
    {3, "ICmp|Add|Mul|Shl (Select p # #) #"},
    {3, "Trunc:2 (Select p # #)"},
    {3, "Select p # #"},
    {3, "Select p (ICmp (Add! x 1) y) #"},
    {3, "Select:1 p # (ICmp (Add! x 1) y)"},
    {3, "Select (Xor p #) x y"},
    {3, "Select p x ?"},
    {3, "Select p (Select p x y) z"},
    {3, "Select p z (Select p x y)"},
    {3, "Select (ICmp x y) x y"},
    {3, "Select (ICmp x y) y x"},
    {3, "Select (ICmp x #) (Sub! 0 x) x"},
    {3, "Select (ICmp x #) x (Sub! 0 x)"},
    {3, "Select (ICmp (And x #) 0) # #"},
    {3, "Xor (And (Xor x y) (ZExt|SExt p)) x"},
    {3, "Xor y (And (ZExt|SExt p) (Xor x y))"},
};
// clang-format on

testing::AssertionResult refines(const Instance& instance, Value result) {
  const Function& function = instance.function;
  Odometer odometer;
  do {
    llvm::SmallVector<uint64_t> inputs;
    for (Type type : instance.inputs)
      inputs.push_back(chooseNumber(odometer, type));
    const Meaning meaning(function, inputs);
    const Meaning::Result expected = meaning.of(instance.root);
    if (expected && (function.type(result) != function.type(instance.root) || meaning.of(result) != expected))
      return testing::AssertionFailure() << print(function) << "became " << print(function, result) << ", for inputs "
                                         << testing::PrintToString(inputs);
  } while (odometer.advance());
  return testing::AssertionSuccess();
}

TEST(Rules, HoldForEveryInputAndAreAllTried) {
  std::vector<Rule> rules;
  for (std::span<const Rule> group : {algebraRules(), arithmeticRules(), castRules(), conditionRules()})
    llvm::append_range(rules, group);
  // The others of this group need control flow.
  llvm::copy_if(phiRules(), std::back_inserter(rules), [](Rule rule) { return rule.root > Op::Select; });
  std::set<decltype(Rule::apply)> applied;

  for (const Pattern& pattern : patterns) {
    Odometer odometer;
    do {
      Instance instance(pattern.text, pattern.width, odometer);
      Function& function = instance.function;
      Rewriter rewriter(function);
      rewriter.builder.insertBefore(instance.root);
      if (Value folded = fold(rewriter.builder, function[instance.root], function.operands(instance.root))) {
        ASSERT_TRUE(refines(instance, folded)) << pattern.text;
        continue;
      }
      for (const Rule& rule : rules) {
        if (Value result = rule.root == function.op(instance.root) ? rule.apply(rewriter, instance.root) : Value()) {
          ASSERT_TRUE(refines(instance, result)) << pattern.text;
          applied.insert(rule.apply);
        }
      }
    } while (odometer.advance());
  }
  for (auto [index, rule] : llvm::enumerate(rules))
    EXPECT_TRUE(applied.contains(rule.apply)) << "no pattern applies rule " << index << ", of " << name(rule.root);
}

} // namespace
} // namespace swell::opt
