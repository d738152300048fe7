// Shapes of expression that the optimiser has rules for, and that chance would seldom build.

#include "expressions.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <bit>
#include <map>

namespace swell::fuzz {
namespace {

// An idiom is an expression in prefix form. In an opcode, `.` stands for a space; `@` marks an intrinsic, with its
// flags after `:`. A letter means the same throughout one use of an idiom:
//
//   a b c  any values           i j  small whole numbers that are not constant     p q  conditions
//   k l    any constants        n o  constants below the width                     w    the width
//   s      a value below the width         true  a condition that holds         yes  an intrinsic's flag
//   g h    widened halves

// clang-format off
constexpr std::string_view integerIdioms[] = {
    "(add (add a k) l)", "(mul (mul a k) l)", "(and (and a k) l)", "(or (or a k) l)", "(xor (xor a k) l)",
    "(add a (sub 0 b))", "(sub (sub a b) c)", "(add (add a b) c)", "(add (mul a b) c)", "(add (xor a b) c)",
    "(shl (mul a k) n)", "(mul (shl a n) k)", "(mul a (shl 1 n))", "(add (shl a n) b)", "(shl (add a b) n)",
    "(add (shl a s) b)", "(or (shl a s) b)", "(shl (add a k) n)", "(add (@ctpop a) b)",
    "(shl (shl a n) o)", "(lshr (lshr a n) o)", "(ashr (ashr a n) o)", "(lshr (shl a n) o)", "(ashr (shl a n) o)",
    "(shl (lshr a n) o)", "(shl (ashr a n) o)", "(shl (lshr.exact (shl a n) n) o)", "(ashr (lshr a n) s)",
    "(lshr (shl.nuw (lshr a n) n) o)", "(ashr (shl.nsw (ashr a n) n) o)", "(sdiv.exact (shl (ashr a 3) 3) 8)",
    "(shl (and (lshr a n) k) o)", "(and (lshr a n) (sub (shl 1 o) 1))", "(and (ashr a n) (sub (shl 1 o) 1))",
    "(and (lshr a s) (sub (shl 1 o) 1))", "(and a (sub (shl 1 s) 1))", "(lshr (and a k) n)",
    "(shl (sub (shl 1 s) 1) n)", "(and (or a k) l)", "(and (add a k) l)", "(and (mul (or a k) b) l)",
    "(or (shl a (or n 1)) (lshr b (sub w (or n 1))))", "(@fshl a 0 n)", "(@fshr 0 a n)", "(@fshl a b (and n 24))",
    "(or.disjoint (shl a n) (and b (sub (shl 1 n) 1)))",
    "(or (and (lshr a (and n 24)) 255) (or (shl (and b 255) (and o 24)) (and (shl a (and n 8)) -65536)))",
    "(or (or (and a 255) (and (shl b (and n 8)) 65280)) (and (lshr b (and o 24)) 16711680))",
    "(or (and a b) (and (xor a -1) c))", "(xor (and (xor a b) c) b)", "(or (and a k) (and b (xor k -1)))",
    "(xor (xor a b) c)", "(or (or a b) c)", "(or (and a b) c)", "(xor (xor a b) -1)", "(and a (xor b -1))",
    "(or a (xor b -1))", "(xor (and a b) -1)", "(or (and a b) (and c (or a b)))", "(xor (or a (xor b -1)) c)",
    "(@smin (@smax a k) l)", "(@smax (@smin a k) l)", "(@umin (@umax a k) l)", "(@umax (@umin a k) l)",
    "(@umin (@smax a n) 100)", "(@smin (@smin a b) c)", "(@umax (@umax a b) c)", "(@smin (@smax a b) c)",
    "(@umax (@umin a b) c)", "(@umin (and a k) (or b l))", "(@smax (lshr a n) (or b l))",
    "(sub (@umax a b) (@umin a b))", "(add (sub (@umax a b) (@umin a b)) c)", "(@smax a (sub 0 a))",
    "(add a (zext p))", "(sub a (zext p))", "(add a (sext p))", "(add (add a b) (zext p))",
    "(sub (sub a b) (zext p))", "(add (add a b) (zext (icmp.ult (add a b) a)))", "(and a (sext p))",
    "(select (xor p true) a b)", "(select (and p q) a b)", "(select (or p (xor q true)) a b)", "(select p k l)",
    "(select p (select q a b) b)", "(select (icmp.ne (zext p) 0) a b)", "(select (icmp.eq (sext p) 0) a b)",
    "(select (icmp.slt a b) a b)", "(select (icmp.ugt a b) a b)", "(select (icmp.slt a 0) (sub 0 a) a)",
    "(select (icmp.ult (and a k) (or b l)) a c)", "(select (icmp.eq (and a k) (or b l)) a c)",
    "(select (icmp.sle (lshr a n) (lshr b o)) a c)", "(select (icmp.slt (ashr a n) (ashr b o)) a c)",
    "(select (icmp.ne (and a (shl 1 n)) 0) b c)", "(select (icmp.eq a 0) -1 (@ctlz a yes))",
    "(select (icmp.eq a 0) w (@cttz a yes))", "(@ctlz (or a 1) yes)", "(select true a poison)",
    "(select (or p (icmp.eq (shl a 1) (shl a 1))) a undef)", "(freeze (add a b))",
    "(select (icmp.eq (and (shl 1 s) a) 0) b c)",
    "(add (mul (lshr a n) (lshr b o)) c)", "(add (mul (ashr a n) (ashr b o)) c)", "(mul (and a 255) (and b 255))",
    "(udiv (lshr a n) (or (lshr b o) 1))", "(add (udiv a (or b 1)) (urem a (or b 1)))",
};

constexpr std::string_view wordIdioms[] = {
    "(@amdgcn.mul.u24 a b)", "(@amdgcn.mul.i24 a b)", "(@amdgcn.mulhi.u24 a b)", "(@amdgcn.mulhi.i24 a b)",
    "(@amdgcn.ubfe a s n)", "(@amdgcn.sbfe a n o)", "(@amdgcn.ubfe a n o)", "(@amdgcn.sffbh a)",
    "(@amdgcn.alignbyte a b (and c 3))", "(@amdgcn.lerp a b c)", "(@amdgcn.sad.u8 a b c)", "(@amdgcn.sad.u16 a b c)",
};

constexpr std::string_view exactFloatIdioms[] = {
    "(fneg (@fabs a))", "(fneg (fmul a b))", "(fneg (fadd a b))", "(fneg (@fma a b c))", "(fmul (fneg a) (@fabs b))",
    "(@fma (fneg a) b (fneg c))", "(@fma a k b)", "(@fma a b k)", "(fadd a a)", "(fmul (fadd a b) 2)",
    "(fmul (fmul a b) 0.5)", "(fsub -0 a)", "(fsub 0 a)", "(fadd a -0)", "(fmul a 1)", "(fmul a -1)", "(fdiv a 4)",
    "(fdiv 1 a)", "(fmul a (select p 2 0.25))", "(fmul a (select p -4 -1))", "(select p (fneg a) (fneg b))",
    "(select p (@fabs a) k)", "(fneg (select p a k))", "(select (fcmp.olt a b) a b)", "(select (fcmp.ugt a b) a b)",
    "(select (fcmp.oge a k) k a)", "(select (fcmp.oeq (@fabs a) inf) b c)", "(select (fcmp.one (@fabs a) inf) b c)",
    "(select (or (fcmp.uno a a) (fcmp.oeq (@fabs a) inf)) b c)", "(select (and (fcmp.ord a 0) (fcmp.une a 0)) b c)",
    "(select (or (fcmp.olt a 0) (fcmp.oeq a inf)) b c)", "(select (fcmp.olt (fneg a) k) b c)",
    "(@minimum (@maximum a 0) 1)", "(@minimumnum (@maximumnum a 0) 1)", "(@maximumnum (@maximumnum a b) c)",
    "(@maximum (@maximum a b) c)", "(@canonicalize (@canonicalize (fneg a)))", "(fsub a (@floor a))",
    "(@copysign k i)", "(@copysign a (fneg i))", "(@trunc (@floor a))", "(@fma g h a)", "(@fma (fneg g) k h)",
    "(select (fcmp.olt (fadd g h) 0) a b)", "(select (fcmp.oge (fsub g k) 0) a b)",
};

constexpr std::string_view looseFloatIdioms[] = {
    "(fadd.contract (fmul.contract a b) c)", "(fsub.contract c (fmul.contract a b))",
    "(fsub.contract (fneg (fmul.contract a b)) c)", "(fadd.contract (fmul.contract a b) (fmul.contract c a))",
    "(fadd.fast (@fmuladd:fast i j (fmul.fast j j)) i)", "(fadd.fast (fadd.fast (fmul.fast i j) (fmul.fast i i)) j)",
    "(fmul.fast (fmul.fast i k) l)", "(fmul.nsz (fadd.nsz a b) 2)", "(fmul.nsz (fmul.nsz a b) 0.5)",
    "(fneg (fsub.nsz a b))", "(fneg (@fma:nsz a b c))", "(fdiv.arcp a k)", "(fdiv.afn a b)", "(fdiv.afn -1 a)",
    "(fdiv.contract.afn 1 (@sqrt:contract.afn a))", "(@minnum (@maxnum a 0) 1)", "(@maxnum (@minnum (fadd a b) 1) 0)",
    "(@minnum (@maxnum (fmul a b) k) l)", "(@minnum:nnan (@maxnum:nnan i k) l)", "(@maxnum (@maxnum a b) c)",
    "(@minnum (@maxnum a b) c)", "(fneg (@minnum a b))", "(@maxnum (@minnum i j) (@minnum (@maxnum i j) k))",
    "(select.nnan.nsz (fcmp.olt i j) i j)", "(@minimum:nnan i j)", "(fadd.contract (fmul.contract g h) a)",
};
// clang-format on

std::string spaced(llvm::StringRef word) {
  std::string text = word.str();
  std::ranges::replace(text, '.', ' ');
  return text;
}

/// Writes one use of an idiom.
class Instance {
public:
  Instance(Expressions& expressions, Random& random, Type type, Kind need, unsigned depth)
      : expressions(expressions), random(random), type(type), need(need), depth(depth) {}

  Value write(llvm::StringRef& rest) {
    rest = rest.ltrim();
    bool applies = rest.consume_front("(");
    llvm::StringRef word = rest.substr(0, rest.find_first_of(" )"));
    rest = rest.substr(word.size());
    if (!applies)
      return atom(word);
    std::vector<Value> operands;
    while (!rest.consume_front(")"))
      operands.push_back(write(rest));
    return apply(word, operands);
  }

private:
  Value apply(llvm::StringRef opcode, const std::vector<Value>& operands) {
    if (opcode.consume_front("@")) {
      auto [name, flags] = opcode.split(':');
      return expressions.intrinsic(type, name, operands, spaced(flags) + " ");
    }
    if (opcode == "zext" || opcode == "sext")
      return expressions.cast(opcode, operands[0], type);
    if (opcode.starts_with("select"))
      return expressions.select(operands[0], operands[1], operands[2], spaced(opcode));
    return operands.size() == 1 ? expressions.unary(opcode, operands[0])
                                : expressions.binary(spaced(opcode), operands[0], operands[1]);
  }

  Value atom(llvm::StringRef word) {
    if (word == "true")
      return Expressions::integer(type.integers(1), 1);
    if (word == "yes")
      return Expressions::integer(i1, 1);
    if (word == "poison" || word == "undef")
      return {type, word.str(), {.uniform = true}};
    if (double number = 0; !word.getAsDouble(number))
      return type.isFloat() ? Expressions::real(type, number) : Expressions::integer(type, number);
    auto [entry, isNew] = letters.try_emplace(word[0]);
    if (isNew)
      entry->second = meaningOf(word[0]);
    return entry->second;
  }

  Value meaningOf(char letter) {
    switch (letter) {
    case 'g':
    case 'h':
      return expressions.convert(expressions.compute(Type{Type::Float, 16, type.count}, need, 0), type);
    case 'i':
    case 'j':
      return expressions.cast("sitofp", expressions.compute(type.integers(8), need, 0), type);
    case 'k':
    case 'l':
      return expressions.constant(type);
    case 'n':
    case 'o':
      return Expressions::integer(type, random.below(type.bits) & random.pick({~0, ~0, ~7}));
    case 'p':
    case 'q':
      return expressions.comparison(type.integers(1), {.uniform = need.uniform || random.oneIn(3)}, 0);
    case 's':
      return expressions.binary("and", expressions.compute(type, need, 0), Expressions::integer(type, type.bits - 1));
    case 'w':
      return Expressions::integer(type, type.bits);
    default:
      return expressions.compute(type, need, depth);
    }
  }

  Expressions& expressions;
  Random& random;
  Type type;
  Kind need;
  unsigned depth;
  std::map<char, Value> letters;
};

} // namespace

Value Expressions::idiom(Type type, Kind need, unsigned depth) {
  bool loose = type.isFloat() && !need.exact && !random.oneIn(3);
  llvm::StringRef text = loose                             ? random.pick(looseFloatIdioms)
                         : type.isFloat()                  ? random.pick(exactFloatIdioms)
                         : type == i32 && random.oneIn(12) ? random.pick(wordIdioms)
                                                           : random.pick(integerIdioms);
  Value value = Instance(*this, random, type, need, depth).write(text);
  value.kind.exact &= !loose;
  return value;
}

} // namespace swell::fuzz
