#include "expressions.h"

#include <llvm/ADT/FloatingPointMode.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <bit>

namespace swell::fuzz {

std::vector<Type> Expressions::choosePalette(Random& random) {
  std::vector<Type> palette = {i32};
  for (int count = random.between(0, 4); count; --count) {
    Type type{Type::Integer, random.pick({1u, 1u, 8u, 8u, 16u, 16u, 16u, 32u, 64u, 64u, 64u})};
    if (random.oneIn(12))
      type.bits = random.pick({3, 7, 17, 24, 33, 48, 65, 96, 128});
    else if (random.oneIn(3))
      type = random.oneIn(12) ? Type{Type::BFloat, 16} : Type{Type::Float, random.pick({16u, 32u, 32u, 64u})};
    if (random.oneIn(3) && type.bits <= 64)
      type.count = random.pick({2, 2, 2, 3, 4, 4, 5, 8});
    palette.push_back(type);
  }
  return palette;
}

template <typename... Parts>
Value Expressions::define(Type type, llvm::ArrayRef<Value> operands, const Parts&... parts) {
  Value value{type, text.define(parts...), {.uniform = true}};
  for (const Value& operand : operands)
    value.kind = {value.kind.uniform && operand.kind.uniform, value.kind.exact && operand.kind.exact};
  return value;
}

Value Expressions::integer(Type type, int64_t number) {
  number = llvm::SignExtend64(number, std::min(type.bits, 64u));
  return {
      type, type.count > 1 ? concat("splat (", type.element(), " ", number, ")") : concat(number), {.uniform = true}};
}

Value Expressions::real(Type type, double number) {
  std::string digits = llvm::utohexstr(std::bit_cast<uint64_t>(number), false, 16);
  return {
      type, type.count > 1 ? concat("splat (", type.element(), " 0x", digits, ")") : "0x" + digits, {.uniform = true}};
}

std::string Expressions::scalarConstant(Type type) {
  if (type.isFloat()) {
    double number = random.pick({0.0, 0.0, 0.5, 1.0, 1.0, 2.0, 4.0, 3.0, 0.15625, 100.0, 0x1.8p-9, 4096.0});
    return real(type, random.oneIn(3) ? -number : number).name;
  }
  uint64_t power = uint64_t(1) << random.below(std::min(type.bits, 64u));
  uint64_t noise = random.next();
  uint64_t small = random.between(-17, 65);
  uint64_t byteMask = uint64_t(random.pick({0xff, 0xffff, 0xffffff})) << 8 * random.below(3);
  return integer(type,
                 random.pick({small, small, small & 7, power, power - 1, -power, byteMask, noise, noise & 0xffff}))
      .name;
}

Value Expressions::constant(Type type) {
  std::string name = scalarConstant(type.element());
  if (type.count == 1)
    return {type, name, {.uniform = true}};
  bool splat = random.oneIn(2);
  std::string elements;
  for (unsigned index = 0; index < type.count; ++index)
    append(elements, index ? ", " : "<", type.element(), " ", splat ? name : scalarConstant(type.element()));
  return {type, elements + ">", {.uniform = true}};
}

Value Expressions::oddNumbers(Type vector) {
  std::string elements;
  for (unsigned index = 0; index < vector.count; ++index)
    append(elements, index ? ", " : "<", vector.element(), " ", 2 * index + 1);
  return {vector, elements + ">", {.uniform = true}};
}

Value Expressions::unary(std::string_view opcode, const Value& value) {
  return define(value.type, {value}, opcode, " ", value);
}

Value Expressions::binary(std::string_view opcode, const Value& a, const Value& b) {
  bool compares = opcode.substr(1).starts_with("cmp");
  return define(compares ? a.type.integers(1) : a.type, {a, b}, opcode, " ", a, ", ", b.name);
}

Value Expressions::intrinsic(Type type, std::string_view name, llvm::ArrayRef<Value> operands, std::string_view flags) {
  std::string list;
  for (const Value& operand : operands)
    append(list, list.empty() ? "" : ", ", operand);
  return define(type, operands, "call ", flags, type, " @llvm.", name, "(", list, ")");
}

Value Expressions::cast(std::string_view opcode, const Value& value, Type type) {
  return value.type == type ? value : define(type, {value}, opcode, " ", value, " to ", type);
}

Value Expressions::select(const Value& condition, const Value& a, const Value& b, std::string_view opcode) {
  return define(a.type, {condition, a, b}, opcode, " ", condition, ", ", a, ", ", b);
}

Value Expressions::resize(const Value& value, unsigned count) {
  Type type = value.type.withCount(count);
  if (value.type.count == count)
    return value;
  if (count == 1)
    return define(type, {value}, "extractelement ", value, ", i32 ", random.below(value.type.count));
  if (value.type.count == 1)
    return define(type, {value}, "insertelement ", constant(type), ", ", value, ", i32 ", random.below(count));
  std::string mask;
  for (unsigned index = 0; index < count; ++index)
    append(mask, index ? ", " : "", "i32 ", random.below(value.type.count));
  return define(type, {value}, "shufflevector ", value, ", ", value.type, " poison, ", i32.withCount(count), " <", mask,
                ">");
}

Value Expressions::withoutNanOrDenormal(const Value& value) {
  Value classes = integer(i32, llvm::fcNan | llvm::fcSubnormal);
  return select(intrinsic(value.type.integers(1), "is.fpclass", {value, classes}), real(value.type, 1), value);
}

Value Expressions::bitsOf(const Value& value) {
  if (!value.type.isFloat())
    return value;
  // The bits of a NaN are not fixed.
  Value isNan = binary("fcmp uno", value, value);
  return cast("bitcast", select(isNan, constant(value.type), value), value.type.integers(value.type.bits));
}

Value Expressions::convert(const Value& value, Type type) {
  if (value.type == type)
    return value;
  if (value.type.bits * value.type.count == type.bits * type.count && !random.oneIn(4))
    return cast("bitcast", bitsOf(value), type);
  Value source = resize(value, type.count);
  unsigned from = source.type.bits;
  if (!source.type.isFloat() && !type.isFloat())
    return cast(from > type.bits ? "trunc" : random.pick({"zext", "sext"}), source, type);
  if (!source.type.isFloat())
    return cast(random.pick({"sitofp", "uitofp"}), source, type);
  if (!type.isFloat())
    return intrinsic(type, random.pick({"fptosi.sat", "fptoui.sat"}), {source});
  if (from == type.bits && source.type != type)
    return cast("fptrunc", cast("fpext", source, f32.withCount(type.count)), type);
  return cast(from > type.bits ? "fptrunc" : "fpext", source, type);
}

Value Expressions::leaf(Type type, Kind need) {
  std::vector<const Value*> usable;
  std::vector<const Value*> fitting;
  for (const std::vector<Value>* pool : {&text.temporaries, &text.variables, &invariants}) {
    for (const Value& value : *pool) {
      if (value.type.kind == Type::Pointer)
        continue;
      if (value.kind.satisfies(need) && (value.kind.exact || (value.type.isFloat() && value.type.bits != type.bits)))
        usable.push_back(&value);
      if (value.kind.satisfies(need) && value.type == type)
        fitting.push_back(&value);
    }
  }
  if (!fitting.empty() && !random.oneIn(6))
    return *random.pick(fitting);
  return usable.empty() ? constant(type) : convert(Value(*random.pick(usable)), type);
}

Value Expressions::index(unsigned limit, bool uniform) {
  Value source = compute(i32, {.uniform = uniform}, random.below(2));
  if (!random.oneIn(3))
    return binary("and", source, integer(i32, limit - 1));
  // The constant cannot become an address's offset, since the rest may be negative.
  Value mixed = binary("mul", source, integer(i32, 0x9e37'79b1));
  Value centred = binary("ashr", mixed, integer(i32, 32 - std::countr_zero(limit)));
  return binary(random.pick({"add", "add nsw"}), centred, integer(i32, limit / 2));
}

Value Expressions::never(bool uniform) {
  Value source{i32, "%x", {.uniform = true}};
  if (!uniform)
    source = binary("add", source, {i32, "%id"});
  return binary("icmp eq", source, integer(i32, 0x5eed'5eed));
}

Value Expressions::compute(Type type, Kind need, unsigned depth) {
  need.exact |= !type.isFloat();
  need.uniform |= random.oneIn(12);
  if (!depth)
    return leaf(type, need);
  depth = random.oneIn(3) ? 0 : depth - 1;
  Value value;
  if (random.oneIn(10)) {
    Value condition =
        comparison(random.oneIn(2) ? i1 : type.integers(1), {.uniform = need.uniform || random.oneIn(3)}, depth);
    Value a = compute(type, need, depth);
    value = select(condition, a, random.oneIn(3) ? constant(type) : compute(type, need, depth));
  } else if (random.oneIn(8)) {
    Type source = anyType();
    value = convert(compute(source, {need.uniform, need.exact || !source.isFloat()}, depth), type);
  } else if (random.oneIn(type.count > 1 ? 6 : 30)) {
    value = vectorOperation(type, need, depth);
  } else if (std::has_single_bit(type.bits) && type.bits >= 8 && random.oneIn(3)) {
    value = idiom(type, need, depth / 2);
  } else if (type.isFloat()) {
    value =
        need.exact || random.oneIn(3) ? exactFloatOperation(type, need, depth) : looseFloatOperation(type, need, depth);
  } else {
    value = type.bits == 1 && random.oneIn(2) ? comparison(type, need, depth) : integerOperation(type, need, depth);
  }
  text.temporaries.push_back(value);
  return value;
}

Value Expressions::comparison(Type type, Kind need, unsigned depth) {
  Type compared = anyType().withCount(type.count);
  Value a = compute(compared, need, depth);
  if (compared.bits == 1)
    return a;
  if (compared.isFloat() && random.oneIn(6))
    return intrinsic(type, "is.fpclass", {a, integer(i32, (random.below(256) << 2) | random.pick({0, 3}))});
  // Few bits, so that both outcomes occur.
  if (!compared.isFloat() && random.oneIn(3)) {
    Value masked = binary("and", a, integer(compared, random.pick({1, 2, 3, 4})));
    return binary(random.pick({"icmp eq", "icmp ne"}), masked, integer(compared, 0));
  }
  Value b = random.oneIn(3) ? constant(compared) : leaf(compared, need);
  if (compared.isFloat())
    return binary(concat("fcmp ", random.pick({"oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge",
                                               "ult", "ule", "une", "uno"})),
                  a, b);
  return binary(concat("icmp ", random.pick({"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"})), a,
                b);
}

/// A value with few significant bits, such as compilers have short forms for.
Value Expressions::narrowed(const Value& value, bool isSigned) {
  unsigned bits = random.pick({8, 12, 16, 23, 24, 25, 31, 32});
  if (bits >= value.type.bits)
    return value;
  if (!isSigned && random.oneIn(2))
    return binary("and", value, integer(value.type, llvm::maskTrailingOnes<uint64_t>(bits)));
  return binary(isSigned ? "ashr" : "lshr", value, integer(value.type, value.type.bits - bits));
}

Value Expressions::division(const Value& a, Value b) {
  bool isSigned = random.oneIn(2);
  bool narrow = random.oneIn(2);
  Type type = a.type;
  if (random.oneIn(2) && type.bits >= 8) {
    b = integer(type, random.pick({2, 3, 5, 6, 7, 8, 10, 14, 64, 100, 127, -2, -3, -7, -128}));
  } else {
    b = narrow ? narrowed(b, isSigned) : b;
    Value unsafe = binary("icmp ult", binary("add", b, integer(type, 1)), integer(type, 2));
    b = select(unsafe, integer(type, 1), b);
  }
  return binary(concat(isSigned ? "s" : "u", random.pick({"div", "rem"})), narrow ? narrowed(a, isSigned) : a, b);
}

Value Expressions::integerOperation(Type type, Kind need, unsigned depth) {
  Value a = compute(type, need, depth);
  Value b = random.oneIn(3) ? constant(type) : compute(type, need, depth);
  if (random.oneIn(8))
    std::swap(a, b);
  switch (type.bits == 1 ? 0 : random.below(20)) {
  default:
    return binary(random.pick({"add", "add", "sub", "mul", "and", "or", "xor", "xor"}), a, b);
  case 8:
  case 9:
  case 10: {
    Value amount = random.oneIn(3) ? binary("and", b, integer(type, std::bit_floor(type.bits) - 1))
                                   : integer(type, random.below(type.bits));
    return binary(random.pick({"shl", "lshr", "ashr"}), a, amount);
  }
  case 11:
    return type.bits > 64 && !random.oneIn(4) ? a : division(a, b);
  case 12:
    return intrinsic(type, random.pick({"smin", "smax", "umin", "umax"}), {a, b});
  case 13:
    return intrinsic(type, random.pick({"sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "scmp", "ucmp"}), {a, b});
  case 14:
    return intrinsic(type, random.pick({"fshl", "fshr"}),
                     {a, random.oneIn(2) ? a : b, random.oneIn(2) ? constant(type) : leaf(type, need)});
  case 15:
    if (random.oneIn(2))
      return intrinsic(type, random.pick({"ctlz", "cttz", "abs"}), {a, integer(i1, 0)});
    return intrinsic(type, random.pick({"ctpop", "bitreverse", type.bits % 16 ? "ctpop" : "bswap"}), {a});
  case 16: {
    std::string pair = concat("{", type, ", ", type.integers(1), "}");
    std::string both =
        text.define("call ", pair, " @llvm.", random.pick({"sadd", "uadd", "ssub", "usub", "smul", "umul"}),
                    ".with.overflow(", a, ", ", b, ")");
    Value result = define(type, {a, b}, "extractvalue ", pair, " ", both, ", 0");
    return select(define(type.integers(1), {a, b}, "extractvalue ", pair, " ", both, ", 1"), binary("xor", result, a),
                  result);
  }
  case 17: {
    bool isSigned = random.oneIn(2);
    Value left = narrowed(a, isSigned);
    return binary(random.pick({"mul", "mul", "add"}), left, narrowed(b, isSigned));
  }
  case 18: {
    if (type.bits > 64)
      return a;
    Type wide = type.integers(2 * type.bits);
    const char* extension = random.pick({"zext", "sext"});
    Value left = cast(extension, a, wide);
    Value product = binary("mul", left, cast(extension, b, wide));
    return cast("trunc", binary("lshr", product, integer(wide, type.bits)), type);
  }
  case 19: {
    Value left = binary("lshr", a, integer(type, 2));
    return binary("add nuw nsw", left, binary("lshr", b, integer(type, 2)));
  }
  }
}

Value Expressions::exactFloatOperation(Type type, Kind need, unsigned depth) {
  Value a = compute(type, need, depth);
  switch (random.below(12)) {
  case 0:
  case 1:
    return define(type, {a}, "fneg ", a);
  case 2:
    return intrinsic(type, "fabs", {a});
  case 3:
    return intrinsic(type, random.pick({"floor", "ceil", "trunc", "rint", "round", "sqrt", "canonicalize"}), {a});
  case 4:
    return intrinsic(type, "ldexp",
                     {a, binary("ashr", leaf(type.integers(32), {need.uniform}), integer(type.integers(32), 27))});
  }
  Value b = random.oneIn(3) ? constant(type) : compute(type, need, depth);
  switch (random.below(8)) {
  case 0:
  case 1:
    return intrinsic(type, "fma", {a, b, random.oneIn(3) ? constant(type) : compute(type, need, depth)});
  case 2:
    return intrinsic(type, random.pick({"minimum", "maximum", "minimumnum", "maximumnum"}), {a, b});
  default:
    return binary(random.pick({"fadd", "fadd", "fsub", "fmul", "fmul", "fdiv"}), a, b);
  }
}

Value Expressions::looseFloatOperation(Type type, Kind need, unsigned depth) {
  const char* flags =
      random.pick({"", "contract ", "contract ", "nsz ", "reassoc nsz contract ", "arcp afn contract "});
  Value a = compute(type, need, depth);
  Value b = random.oneIn(4) ? constant(type) : compute(type, need, depth);
  Value result;
  switch (random.below(8)) {
  case 0:
  case 1:
    result = intrinsic(type, "fmuladd", {a, b, compute(type, need, depth)}, flags);
    break;
  case 2:
    result = intrinsic(type, random.pick({"minnum", "maxnum", "copysign"}), {a, b}, flags);
    break;
  case 3:
    result = intrinsic(
        type, type.bits == 64 ? "sqrt" : random.pick({"sqrt", "exp", "exp2", "log", "log2", "sin", "cos"}), {a}, flags);
    break;
  default:
    result = binary(concat(random.pick({"fadd ", "fadd ", "fsub ", "fmul ", "fmul ", "fdiv "}), flags), a, b);
  }
  result.kind.exact = false;
  return result;
}

Value Expressions::vectorOperation(Type type, Kind need, unsigned depth) {
  Type vector = type.count > 1 ? type : type.withCount(random.pick({2, 4, 8}));
  Value a = compute(vector, need, depth);
  if (type.count == 1 && !type.isFloat() && random.oneIn(3))
    return intrinsic(type, concat("vector.reduce.", random.pick({"add", "xor", "or", "smax", "umin"})), {a});
  Value position = random.oneIn(2) ? index(std::bit_floor(vector.count), need.uniform || random.oneIn(2))
                                   : integer(i32, random.below(vector.count));
  if (type.count == 1)
    return define(type, {a, position}, "extractelement ", a, ", ", position);
  if (random.oneIn(2)) {
    Value element = compute(type.element(), need, depth);
    return define(type, {a, element, position}, "insertelement ", a, ", ", element, ", ", position);
  }
  Value b = compute(type, need, depth);
  std::string mask;
  for (unsigned element = 0; element < type.count; ++element)
    append(mask, element ? ", " : "", "i32 ", random.below(2 * type.count));
  return define(type, {a, b}, "shufflevector ", a, ", ", b, ", ", type.integers(32), " <", mask, ">");
}

} // namespace swell::fuzz
