#include "check/reference/steering.h"

#include "check/semantics/semantics.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace swell::check {
namespace {

class Solver {
public:
  Solver(Wave& wave, const Activation& activation) : wave(wave), activation(&activation) {}

  /// One element of an integer operand.
  struct Term {
    const Operand& operand;
    unsigned element = 0;
  };

  bool solve(Term term, uint64_t wanted, unsigned depth) {
    const Type& type = term.operand.type;
    if (type.kind != Type::Integer || type.bits > 64)
      return false;
    wanted &= lowMask(type.bits);
    if (valueOf(term) == wanted)
      return true;
    if (term.operand.constant || !depth || ++work > mostWork)
      return false;
    const Function& function = *activation->function;
    if (const Operation* operation = function.definitions[term.operand.position])
      return invert(*operation, term.element, wanted, depth - 1);
    auto [first, last] = function.incoming.equal_range(term.operand.position);
    return std::any_of(first, last, [&](const auto& entry) {
      Term source{entry.second, term.element};
      return valueOf(source) == valueOf(term) && solve(source, wanted, depth - 1);
    });
  }

  Pins pins;

private:
  uint64_t valueOf(Term term) const {
    const Type& type = term.operand.type;
    return wave.in(*activation, term.operand, *wave.active)[type.count > 1 ? term.element * type.limbs() : 0].bits;
  }

  bool solveInCallee(const Operation& call, unsigned element, uint64_t wanted, unsigned depth) {
    auto callee = std::ranges::find(activation->finished, &call, &Activation::caller);
    if (callee == activation->finished.end())
      return false;
    const Activation* own = std::exchange(activation, &*callee);
    bool solved = solve({callee->exit->operands[0], element}, wanted, depth);
    activation = own;
    return solved;
  }

  bool invert(const Operation& operation, unsigned element, uint64_t wanted, unsigned depth) {
    std::string_view name = operation.name;
    auto term = [&](unsigned index) { return Term{operation.operands[index], element}; };
    auto set = [&](unsigned index, uint64_t value) { return solve(term(index), value, depth); };
    auto value = [&](unsigned index) { return valueOf(term(index)); };
    if (name == "load")
      return pin(value(0), element * operation.result.type.bits / 8, operation.operands[0].type.space, wanted);
    if (name == "call")
      return solveInCallee(operation, element, wanted, depth);
    if (name == "zext" || name == "sext" || name == "trunc" || name == "freeze")
      return set(0, wanted);
    if (name == "extractelement" && value(1) < operation.operands[0].type.count)
      return solve({operation.operands[0], static_cast<unsigned>(value(1))}, wanted, depth);
    if (name == "bitcast" && operation.operands[0].type.bits == 1 && operation.result.type.count == 1)
      return llvm::all_of(llvm::seq(operation.operands[0].type.count),
                          [&](unsigned bit) { return solve({operation.operands[0], bit}, wanted >> bit, depth); });
    if (name == "icmp")
      return compare(operation, term(0), term(1), wanted, depth);
    if ((name == "llvm.ucmp" || name == "llvm.scmp") && !wanted)
      return set(1, value(0)) || set(0, value(1));
    if (name == "select")
      return set(value(0) ? 1 : 2, wanted) || (set(0, !value(0)) && set(value(0) ? 2 : 1, wanted));
    if (name == "add")
      return set(1, wanted - value(0)) || set(0, wanted - value(1));
    if (name == "sub")
      return set(1, value(0) - wanted) || set(0, wanted + value(1));
    if (name == "xor")
      return set(1, wanted ^ value(0)) || set(0, wanted ^ value(1));
    if (name != "and" && name != "or")
      return false;
    // All ones get through any mask.
    if (name == "and" && wanted && operation.result.type.bits > 1)
      return (!operation.operands[1].constant && set(1, ~uint64_t(0))) || set(0, ~uint64_t(0));
    bool needsBoth = operation.result.type.bits == 1 && wanted == (name == "and");
    return needsBoth ? set(1, wanted) && set(0, wanted) : set(1, wanted) || set(0, wanted);
  }

  bool compare(const Operation& comparison, Term left, Term right, bool wanted, unsigned depth) {
    unsigned bits = left.operand.type.bits;
    if (bits > 64)
      return false;
    auto holds = [&](uint64_t a, uint64_t b) {
      return comparesTrue(comparison.numbers[0], {bits, a & lowMask(bits)}, {bits, b & lowMask(bits)}) == wanted;
    };
    uint64_t a = valueOf(left);
    uint64_t b = valueOf(right);
    for (uint64_t step : {uint64_t(0), uint64_t(1), ~uint64_t(0)}) {
      if (holds(a, a + step) && solve(right, a + step, depth))
        return true;
      if (holds(b + step, b) && solve(left, b + step, depth))
        return true;
    }
    return false;
  }

  bool pin(uint64_t base, uint64_t offset, Space space, uint64_t bits) {
    const Cell* cell = wave.dispatch.outcome.memory.find(base + offset);
    if (space == Space::Local || space == Space::Private || !cell || !cell->invented || cell->store)
      return false;
    pins[base + offset] = bits;
    return true;
  }

  static constexpr unsigned mostWork = 200;

  Wave& wave;
  const Activation* activation;
  unsigned work = 0;
};

} // namespace

Pins findPins(Wave& wave, const Activation& activation, const Operand& condition, bool wanted) {
  // The nearest load is the least likely to feed the other side too.
  for (unsigned depth = 2; depth <= steeringDepth; ++depth)
    if (Solver solver(wave, activation); solver.solve({condition}, wanted, depth))
      return solver.pins;
  return {};
}

} // namespace swell::check
