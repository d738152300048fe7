#pragma once

#include "ir/analysis/known_bits.h"
#include "ir/builder.h"

#include <array>
#include <optional>
#include <span>

namespace swell::opt {

/// What a rule sees of the function. The builder stands ahead of the instruction at hand.
class Rewriter {
public:
  explicit Rewriter(ir::Function& function);

  ir::Function& function;
  ir::Builder builder;
  ir::KnownBitsAnalysis known;

  ir::Value operand(ir::Value user, unsigned index) const { return function.operand(user, index); }
  /// Whether `value` would go if the one instruction that uses it did.
  bool hasOneUse(ir::Value value) const { return value.index >= uses.size() || uses[value] <= 1; }
  /// The right operand of `value`, if that is a constant and the operation is `op`.
  std::optional<uint64_t> constantOperand(ir::Value value, ir::Op op) const {
    return function.op(value) == op ? function.constantBits(operand(value, 1)) : std::nullopt;
  }
  /// A constant to shift `value` by.
  ir::Value amount(ir::Value value, uint64_t bits) {
    return function.constant(function.type(value) == ir::i64 ? ir::i32 : function.type(value), bits);
  }
  ir::Value shift(ir::Op op, ir::Value value, uint64_t bits) { return builder.binary(op, value, amount(value, bits)); }

  /// Counts the operands of the instructions built since the last call.
  void countNewUses();
  /// Replaces `value`, and removes whatever only it used.
  void replace(ir::Value value, ir::Value replacement);
  /// Removes `value`, and what only it used, if it has no use and no effect. Says whether it did.
  bool removeIfDead(ir::Value value);

private:
  void releaseOperands(ir::Value value);

  IndexMap<ir::Value, uint32_t> uses;
  llvm::SmallVector<ir::Value> dying;
};

/// A rewrite. It returns a value that equals its root, or none; it changes nothing that exists.
///
/// The result may be poison only where the root was. But poison is only a value of which flags and known bits may be
/// untrue: `false & x` is false, and `true | x` true, whatever x is.
struct Rule {
  ir::Op root;
  ir::Value (*apply)(Rewriter& rewriter, ir::Value value);
  bool takesAnyType = false; ///< otherwise only roots that are scalars of up to 64 bits
};

/// Identities of integer arithmetic, comparisons and choices. Their results are legal if their roots are.
std::span<const Rule> algebraRules();

// These are for IR as a front end writes it, and what they build need not be legal.

std::span<const Rule> arithmeticRules();
std::span<const Rule> castRules();
std::span<const Rule> conditionRules();
std::span<const Rule> floatRules();
/// What is known of pointers, of constant memory and of the launch.
std::span<const Rule> memoryRules();
std::span<const Rule> phiRules();
std::span<const Rule> vectorRules();

/// Rules by the operation of their root.
class RuleIndex {
public:
  RuleIndex(std::initializer_list<std::span<const Rule>> groups);

  std::span<const Rule> operator[](ir::Op op) const { return rules[size_t(op)]; }

private:
  std::array<std::vector<Rule>, size_t(ir::Op::Unreachable) + 1> rules;
};

/// Folds, applies `rules` and merges equal values, all in one walk. It keeps the function's form.
void applyRules(ir::Function& function, const RuleIndex& rules);

} // namespace swell::opt
