#pragma once

#include "expressions.h"
#include "plan.h"

namespace swell::fuzz {

/// Writes the body of a kernel or a function: statements over a set of variables.
class Body {
public:
  /// With no signature, it is the kernel's.
  Body(const Plan& plan, const Signature* signature, Random& random)
      : plan(plan), signature(signature), random(random), expressions(text, random, plan.palette) {}

  std::string write(unsigned variables, int statements);

private:
  using Label = FunctionText::Label;
  using Statement = void (Body::*)();

  /// Who is sure to come to a place together.
  enum class Company : uint8_t { Group, Wave, SomeLanes };

  struct Loop {
    Label header;
    Label latch;
    Label exit;
    size_t counter; ///< a variable
    Value limit;
    Company company = Company::SomeLanes;
    int step = 0; ///< of the variable after the counter, if that counts too
  };

  // body.cpp: variables and plain statements
  void chooseEffects();
  void enter(unsigned variables);
  void leave();
  Value digest(const Value& value);
  void statement();
  void computeVariable();
  void assign(const Value& value);
  void inlineAssembly();

  // control_flow.cpp
  void structure();
  void nested(Company within);
  Value conditionKeeping(Company kept);
  Company anyCompany();
  void branch(const Value& condition, Label whenTrue, Label whenFalse);
  void jump(Label target);
  void ifElse();
  void guardedValue();
  void deadEnd();
  void switchStatement();
  void loop();
  Value nextRound(const Loop& loop);
  void sideExit();
  void tangle();

  // front_end.cpp
  void countedLoop();
  void openLoop();
  void tableAccess();

  // calls.cpp
  void receiveParameters();
  void recurse();
  void returnValue(const Value& value);
  std::string pass(Value value, Passing passing);
  Value receive(const std::string& name, const Parameter& parameter);
  std::vector<std::string> argumentsFor(const Signature& callee);
  void call(const Signature& callee);
  void anyCall();

  // memory.cpp
  Value offset(const Value& base, const Value& index, unsigned scale, unsigned bytes = 0);
  Value flat(const Value& pointer);
  Value allocate(Type type);
  Value load(Type type, const Value& pointer, unsigned alignment, std::string_view qualifier = "");
  void store(const Value& value, const Value& pointer, unsigned alignment, std::string_view qualifier = "");
  Value loadInput(Type type, bool uniform);
  void storeOutput(const Value& value);
  void prepareMemory();
  void movePointer();
  Value anyPad();
  Type padType();
  Value padPlace(unsigned alignment);
  void padAccess();
  void neighbouringAccesses();
  void blockOperation();
  void arrayAccess();
  void scopedArray();
  void bufferAccess();
  void ownAtomic();
  void sharedAtomic();

  // lanes.cpp
  void barrier();
  void exchangeThroughLds();
  void broadcast();
  Value moveBetweenLanes(const Value& value);
  Value combineLanes();
  void crossLane();
  Value matrixFactor();
  void multiplyMatrices();

  static Value number(int64_t value) { return Expressions::integer(i32, value); }

  const Plan& plan;
  const Signature* signature;
  Random& random;
  FunctionText text;
  Expressions expressions;
  std::vector<Statement> effects;
  int budget = 0;

  // The variables are those that statements assign, then pointers, then the counters of loops.
  size_t assignable = 0;
  size_t lasting = 0;
  size_t cursor = 0;     ///< points into the input
  size_t padPointer = 0; ///< a flat pointer to one of the pads

  unsigned depth = 0;
  unsigned repeats = 1; ///< how often this place may run
  Company company = Company::Group;
  bool someHaveReturned = false;
  bool irreducible = false; ///< which lanes run together is not defined here
  std::vector<Loop> loops;
  Label exit = 0;

  std::vector<Value> pads;
  Value array;
  unsigned cursorTravel = 0;
  unsigned nextOutput = 0;
};

/// Of any loop.
constexpr unsigned mostRounds = 5;
/// The cursor starts here, and never goes further from it than this.
constexpr unsigned cursorStart = 2048;
/// Takes what the IR does not fix.
constexpr unsigned sinkOffset = outputBytes - 16;

} // namespace swell::fuzz
