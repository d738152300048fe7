#pragma once

#include "ir/analysis/known_bits.h"
#include "ir/builder.h"

#include <optional>
#include <span>

namespace swell::lower {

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

/// A rewrite of legal IR. It returns a legal value that equals its root, or none; it changes nothing that exists.
struct Rule {
  ir::Op root;
  ir::Value (*apply)(Rewriter& rewriter, ir::Value value);
};

/// Identities of integer arithmetic, comparisons and choices.
std::span<const Rule> algebraRules();
/// Rules that do 64-bit work in 32 bits.
std::span<const Rule> narrowingRules();
/// Rules that bypass operations whose effect is on bits that nobody reads.
std::span<const Rule> demandedBitsRules();
/// Rules that form the machine's special operations, which hide their meaning from the other rules.
std::span<const Rule> machineRules();

} // namespace swell::lower
