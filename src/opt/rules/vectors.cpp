// Takes vectors apart where the machine would, so that the rules for scalars reach their elements. Pairs that it
// computes at once, of 16-bit numbers and perhaps of floats, stay.

#include "opt/rules/rewriter.h"

namespace swell::opt {

using namespace ir;

namespace {

constexpr unsigned maxLanes = 64;
using Elements = llvm::SmallVector<Value, 16>;

/// An insertion at a constant index makes a new list of elements.
Value insertAtConstant(Rewriter& rewriter, Value value) {
  Builder& builder = rewriter.builder;
  const unsigned lanes = builder.type(value).lanes();
  const uint64_t index = rewriter.function.constantBits(rewriter.operand(value, 2)).value_or(lanes);
  if (index >= lanes || lanes > maxLanes)
    return {};
  Elements elements;
  for (unsigned lane = 0; lane < lanes; ++lane)
    elements.push_back(lane == index ? rewriter.operand(value, 1) : builder.extract(rewriter.operand(value, 0), lane));
  return builder.buildVector(elements);
}

Value splitOperation(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  Builder& builder = rewriter.builder;
  const Type type = function.type(value);
  if (!type.isVector() || type.lanes() > maxLanes || !function[value].isPure())
    return {};
  const Type source = function.type(function.operands(value).back()).element();
  auto staysInPairs = [&](Type element) {
    return element.isFloat() && (element.bits() == 16 || (element == f32 && source == type.element() &&
                                                          function.subtarget.has(target::Feature::PackedFp32)));
  };
  const bool isNarrow = source.bits() > 1 && std::max(source.bits(), type.elementBits()) < 32;
  if (isNarrow || staysInPairs(source) || staysInPairs(type.element()))
    return {};

  Instruction scalar = function[value];
  scalar.type = type.element();
  Elements elements;
  for (unsigned lane = 0; lane < type.lanes(); ++lane) {
    Elements operands;
    for (Value operand : function.operands(value))
      operands.push_back(builder.extract(operand, lane));
    elements.push_back(builder.emit(scalar, operands));
  }
  return builder.buildVector(elements);
}

std::vector<Rule> listRules() {
  std::vector<Rule> rules{{Op::InsertDynamic, insertAtConstant, true}, {Op::Select, splitOperation, true}};
  for (auto [first, last] :
       {std::pair(Op::Add, Op::SExt), {Op::FpExt, Op::UiToFp}, {Op::FAdd, Op::Sqrt}, {Op::FCmp, Op::FCmp}})
    for (Op op = first; op <= last; op = Op(unsigned(op) + 1))
      rules.push_back({op, splitOperation, true});
  return rules;
}

} // namespace

std::span<const Rule> vectorRules() {
  static const std::vector<Rule> rules = listRules();
  return rules;
}

} // namespace swell::opt
