// Bitwise operations. A tree of them over at most three inputs is reduced to its truth table, which picks the
// instruction, so the way that the source spells a function does not matter.

#include "select/integer/integers.h"
#include "target/encoding/opcodes.h"

#include <bit>

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Op;

/// The truth tables of the three inputs, as `v_bitop3` numbers them, and of the constants 0 and -1.
constexpr std::array<uint8_t, 5> inputTables = {0xf0, 0xcc, 0xaa, 0x00, 0xff};

/// Instructions that compute a function of their sources.
struct Form {
  Opcode opcode;
  unsigned sourceCount;
  int (*function)(int a, int b, int c);
  Opcode wide = invalid; ///< the same for a scalar pair
  bool xorFirst = false; ///< source 0 is first combined with source 2 by an instruction of its own
};

constexpr Form scalarForms[] = {
    {s_and_not1_b32, 2, [](int a, int b, int) { return a & ~b; }, s_and_not1_b64},
    {s_or_not1_b32, 2, [](int a, int b, int) { return a | ~b; }, s_or_not1_b64},
    {s_nand_b32, 2, [](int a, int b, int) { return ~(a & b); }, s_nand_b64},
    {s_nor_b32, 2, [](int a, int b, int) { return ~(a | b); }, s_nor_b64},
    {s_xnor_b32, 2, [](int a, int b, int) { return ~(a ^ b); }, s_xnor_b64},
};

constexpr Form vectorForms[] = {
    {v_xnor_b32, 2, [](int a, int b, int) { return ~(a ^ b); }},
    {v_xor3_b32, 3, [](int a, int b, int c) { return a ^ b ^ c; }},
    {v_or3_b32, 3, [](int a, int b, int c) { return a | b | c; }},
    {v_and_or_b32, 3, [](int a, int b, int c) { return (a & b) | c; }},
    {v_bfi_b32, 3, [](int a, int b, int c) { return (a & b) | (~a & c); }},
    {v_bfi_b32, 3, [](int a, int b, int c) { return ((a ^ c) & b) | (~(a ^ c) & c); }, invalid, true},
};

/// A form, and which input each of its sources is.
struct Recipe {
  const Form* form = nullptr;
  std::array<uint8_t, 3> inputs{};
};

/// For each truth table, the first form that gives it.
template <size_t count>
constexpr std::array<Recipe, 256> recipesOf(const Form (&forms)[count]) {
  std::array<Recipe, 256> recipes;
  for (const Form& form : forms) {
    const uint8_t choices = form.opcode == v_bfi_b32 ? 5 : 3;
    for (uint8_t a = 0; a < 3; ++a) {
      for (uint8_t b = 0; b < choices; ++b) {
        for (uint8_t c = 0; c < choices; ++c) {
          Recipe& recipe = recipes[form.function(inputTables[a], inputTables[b], inputTables[c]) & 0xff];
          if (!recipe.form)
            recipe = {&form, {a, b, c}};
        }
      }
    }
  }
  return recipes;
}

constexpr std::array<Recipe, 256> scalarRecipes = recipesOf(scalarForms);
constexpr std::array<Recipe, 256> vectorRecipes = recipesOf(vectorForms);

uint64_t apply(Op op, uint64_t a, uint64_t b) {
  return op == Op::And ? a & b : op == Op::Or ? a | b : a ^ b;
}

/// A tree of bitwise operations, cut off at some depth on each side of its root.
class Tree {
public:
  Tree(const Context& context, ir::Value root, unsigned leftDepth, unsigned rightDepth)
      : context(context), function(context.function), scalar(context.suitsScalarUnit(root)) {
    const uint8_t left = gather(function.operand(root, 0), leftDepth);
    table = uint8_t(apply(function.op(root), left, gather(function.operand(root, 1), rightDepth)));
  }

  llvm::SmallVector<ir::Value, 4> inputs;
  unsigned operations = 1;
  uint8_t table = 0;

private:
  uint8_t gather(ir::Value value, unsigned depth) {
    const uint64_t allOnes = ir::lowBitMask(function.type(value).bits());
    if (function.isConstant(value, allOnes))
      return 0xff;
    // Uniform work stays on the scalar unit.
    const bool open = depth > 0 && isBitwise(function.op(value)) && context.isScalar(context.source(value)) == scalar;
    if (open && (context.isFoldable(value) || negatedOperand(function, value))) {
      ++operations;
      const uint8_t left = gather(function.operand(value, 0), depth - 1);
      return uint8_t(apply(function.op(value), left, gather(function.operand(value, 1), depth - 1)));
    }
    for (unsigned i = 0; i < inputs.size() && i < 3; ++i) {
      if (inputs[i] == value)
        return inputTables[i];
      if (function.isConstant(inputs[i]) && function.isConstant(value, ~function[inputs[i]].immediate))
        return uint8_t(~inputTables[i]);
    }
    inputs.push_back(value);
    return inputTables[std::min<size_t>(inputs.size() - 1, 2)];
  }

  const Context& context;
  const ir::Function& function;
  const bool scalar;
};

/// The sources of a recipe for one dword of the result, or for all of it.
llvm::SmallVector<Source, 3> sourcesOf(const Context& context, const Tree& tree, const Recipe& recipe, unsigned first,
                                       unsigned count) {
  llvm::SmallVector<Source, 3> sources;
  for (unsigned i = 0; i < recipe.form->sourceCount; ++i) {
    const unsigned input = recipe.inputs[i];
    sources.push_back(input < tree.inputs.size() ? context.part(context.source(tree.inputs[input]), first, count)
                                                 : Source::constant(input == 4 ? -1 : 0, count));
  }
  return sources;
}

bool selectScalarTree(Context& context, ir::Value value, const Tree& tree) {
  const Recipe& recipe = scalarRecipes[tree.table];
  if (!recipe.form)
    return false;
  const unsigned dwords = context.function.type(value).dwords();
  const Operation operation(dwords == 2 ? recipe.form->wide : recipe.form->opcode,
                            sourcesOf(context, tree, recipe, 0, dwords));
  if (!fits(context.machine, operation))
    return false;
  context.define(value, context.emit(operation));
  return true;
}

bool selectVectorTree(Context& context, ir::Value value, const Tree& tree) {
  constexpr static Form anyFunction = {v_bitop3_b32, 3, nullptr};
  Recipe recipe = vectorRecipes[tree.table];
  if (!recipe.form || recipe.form->xorFirst || !context.has(recipe.form->opcode))
    recipe = context.has(v_bitop3_b32) ? Recipe{&anyFunction, {0, 1, 2}} : recipe;
  if (!recipe.form || !context.has(recipe.form->opcode))
    return false;

  const unsigned dwords = context.function.type(value).dwords();
  llvm::SmallVector<Operation, 2> operations;
  for (unsigned dword = 0; dword < dwords; ++dword) {
    // A dword that is known to be zero simplifies each operation by itself.
    for (ir::Value input : tree.inputs)
      if (const Source piece = context.part(context.source(input), dword); piece.isConstant(0) || piece.isConstant(~0u))
        return false;
    operations.emplace_back(recipe.form->opcode, sourcesOf(context, tree, recipe, dword, 1));
    operations.back().extra = recipe.form == &anyFunction ? tree.table : 0;
    const Fit fit = planFit(context.machine, operations.back());
    if (1 + recipe.form->xorFirst + fit.count(Fit::Move::ToVector) >= tree.operations ||
        fit.count(Fit::Move::ToScalar) >= tree.operations)
      return false;
  }
  llvm::SmallVector<Source, 2> results;
  for (Operation& operation : operations) {
    if (recipe.form->xorFirst)
      operation.sources[0] = emitBitwise(context, Op::Xor, operation.sources[0], operation.sources[2]);
    results.push_back(context.emit(operation));
  }
  context.define(value, context.join(results));
  return true;
}

bool selectTree(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  if (!isBitwise(function.op(function.operand(value, 0))) && !isBitwise(function.op(function.operand(value, 1))))
    return false;
  constexpr std::pair<unsigned, unsigned> depths[] = {{3, 3}, {1, 1}, {2, 0}, {0, 2}, {1, 0}, {0, 1}};
  const bool scalar = context.suitsScalarUnit(value);
  for (const auto& [left, right] : depths) {
    const Tree tree(context, value, left, right);
    if (tree.operations > 1 && tree.inputs.size() <= 3 &&
        (scalar ? selectScalarTree(context, value, tree) : selectVectorTree(context, value, tree)))
      return true;
  }
  return false;
}

/// The low bits of a right shift.
bool selectMaskedShift(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Value shift = function.operand(value, 0);
  const uint64_t mask = function.constantBits(function.operand(value, 1)).value_or(0);
  if (!std::has_single_bit(mask + 1) || mask == 0 ||
      (function.op(shift) != Op::LShr && function.op(shift) != Op::AShr) || function[shift].block != context.block())
    return false;
  const unsigned width = std::bit_width(mask);
  const Source shifted = context.source(shift, 0);
  const Source offset = context.source(shift, 1);
  if (offset.isConstant() && offset.bits + width <= function.type(value).bits())
    context.define(value, emitBitField(context, shifted, offset.bits, width, false));
  else if (function.op(shift) == Op::LShr && function.type(value) == ir::i32 && width < 32 &&
           context.isFoldable(shift) && !context.isScalar(context.source(shift)))
    context.define(value, context.emit(v_bfe_u32, {shifted, offset, Source::constant(width)}));
  else
    return false;
  return true;
}

/// Whether one instruction on a scalar pair beats one for each half.
bool suitsPair(const Context& context, const Operation& operation) {
  const auto isWhole = [&](const Source& source) {
    const mir::Instruction* maker = context.definition(source.operand);
    return !maker || !maker->is(mir::Pseudo::Join) || !context.part(source, 1).isConstant();
  };
  return context.isScalar(operation.sources[0]) && context.isScalar(operation.sources[1]) &&
         isWhole(operation.sources[0]) && isWhole(operation.sources[1]) && fits(context.machine, operation);
}

} // namespace

ir::Value negatedOperand(const ir::Function& function, ir::Value value) {
  const bool negates = function.op(value) == Op::Xor && function.isConstant(function.operand(value, 1), ~uint64_t(0));
  return negates ? function.operand(value, 0) : ir::Value();
}

Source emitBitwise(Context& context, Op op, Source a, Source b) {
  if (b.isConstant())
    std::swap(a, b);
  if (b.isConstant())
    return Source::constant(apply(op, a.bits, b.bits));
  const bool scalar = context.isScalar(a) && context.isScalar(b);
  if (a.isConstant(0))
    return op == Op::And ? a : b;
  if (a.isConstant(~0u))
    return op == Op::And ? b : op == Op::Or ? a : context.emit(scalar ? s_not_b32 : v_not_b32, {b});
  if (op == Op::And && a.isConstant(0xffff) && hasZeroHighHalf(context, b))
    return b;
  if (scalar)
    return context.emit(op == Op::And ? s_and_b32 : op == Op::Or ? s_or_b32 : s_xor_b32, {b, a});
  return context.emit(op == Op::And ? v_and_b32 : op == Op::Or ? v_or_b32 : v_xor_b32, {a, b});
}

void selectLogic(Context& context, ir::Value value) {
  const Op op = context.function.op(value);
  const ir::Type type = context.function.type(value);
  if (op == Op::And && !type.isVector() && type.bits() <= 32 && selectMaskedShift(context, value))
    return;
  if (type.dwords() <= 2 && selectTree(context, value))
    return;
  if (op == Op::Or && type == ir::i32 &&
      (fuseWithOperand(context, value, Op::Or) ||
       (isSum(context.function, value) && fuseWithOperand(context, value, Op::Add))))
    return;

  const Source a = context.source(value, 0);
  Source b = context.source(value, 1);
  if (type.bits() == 16 && b.isConstant() && op != Op::And)
    b = Source::constant(ir::signExtend(b.bits, 16));
  if (type.dwords() == 2) {
    const Operation pair(op == Op::And ? s_and_b64 : op == Op::Or ? s_or_b64 : s_xor_b64, {a, b});
    if (suitsPair(context, pair))
      return context.define(value, context.emit(pair));
  }
  llvm::SmallVector<Source, 2> dwords;
  for (unsigned i = 0; i < type.dwords(); ++i)
    dwords.push_back(emitBitwise(context, op, context.part(a, i), context.part(b, i)));
  context.define(value, context.join(dwords));
}

} // namespace swell::select
