#pragma once

#include "expressions.h"
#include "target/subtarget.h"

namespace swell::fuzz {

/// The bytes of the input, and of each work-item's share of the output.
constexpr unsigned inputBytes = 2048;
constexpr unsigned outputBytes = 256;
/// The shared counters lie in a buffer of their own, one for each of these operations at each of two widths.
constexpr const char* commutingAtomics[] = {"add", "sub", "and", "or", "xor", "min", "max", "umin", "umax"};
constexpr unsigned counterBytes = 16 * std::size(commutingAtomics);
/// Each work-item has this much memory to itself in each address space, for reading and writing integers.
constexpr unsigned padBytes = 32;

/// A function that takes the input, the work-item's output and its id, and then `parameters`.
struct Signature {
  std::string name;
  Type result;
  std::vector<Value> parameters;
  bool recursive = false; ///< then its first parameter counts down
};

/// What the functions of a program have in common.
struct Plan {
  target::Subtarget subtarget;
  unsigned items = 64; ///< in a work-group
  std::vector<Type> palette;
  std::vector<Signature> callees;
  bool usesMemory = false;
  bool crossesLanes = false;
  unsigned controlFlow = 0; ///< how many statements in ten are branches or loops
};

/// Writes the body of a kernel or a function: statements over a set of variables.
class Body {
public:
  /// With no signature, it is the kernel's.
  Body(const Plan& plan, const Signature* signature, Random& random)
      : plan(plan), signature(signature), random(random), expressions(text, random, plan.palette) {}

  std::string write(unsigned variables, int statements);

private:
  using Label = FunctionText::Label;
  struct Loop {
    Label header;
    Label latch;
    Label exit;
    size_t counter; ///< a variable
    Value limit;
  };

  // body.cpp: variables and control flow
  void enter(unsigned variables);
  void leave();
  void statements(unsigned count);
  void statement();
  void assign(const Value& value);
  void nested(bool uniform);
  void branch(const Value& condition, Label whenTrue, Label whenFalse);
  void jump(Label target);
  void ifElse();
  void switchStatement();
  void loop();
  Value nextRound(const Loop& loop);
  void sideExit();
  void call(const Signature& callee);

  // effects.cpp: memory and other lanes
  struct Pointer {
    std::string type;
    std::string name;
  };
  Pointer offset(const Pointer& base, const Value& index, unsigned scale, unsigned bytes = 0);
  Value loadInput(Type type, bool uniform);
  void storeOutput(const Value& value);
  void preparePads();
  Pointer anyPad();
  void padAccess();
  void arrayAccess();
  void ownAtomic();
  void sharedAtomic();
  void exchangeThroughLds();
  void crossLane();
  void multiplyMatrices();

  const Plan& plan;
  const Signature* signature;
  Random& random;
  FunctionText text;
  Expressions expressions;
  int budget = 0;
  size_t assignable = 0; ///< the variables before the loop counters
  unsigned depth = 0;
  bool converged = true;    ///< all the work-items of the group come here together
  bool irreducible = false; ///< which lanes run together is not defined here
  std::vector<Loop> loops;
  Label exit = 0;
  std::vector<Pointer> pads;
  unsigned nextOutput = 0;
};

} // namespace swell::fuzz
