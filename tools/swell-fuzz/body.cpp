#include "body.h"

#include <utility>

namespace swell::fuzz {
namespace {

constexpr unsigned deepestNesting = 5;
constexpr unsigned deepestLoops = 3;

} // namespace

std::string Body::write(unsigned variables, int count) {
  budget = count;
  converged = !signature;
  exit = text.newLabel();
  enter(variables);
  while (budget > 0)
    statement();
  jump(exit);
  text.start(exit, assignable);
  leave();
  return text.text();
}

void Body::enter(unsigned variables) {
  expressions.invariants = {{i32, "%id"}};
  if (signature) {
    expressions.invariants.insert(expressions.invariants.end(), signature->parameters.begin(),
                                  signature->parameters.end());
  } else {
    text.line("%id = call i32 @llvm.amdgcn.workitem.id.x()");
    text.line("%mine = getelementptr [", outputBytes, " x i8], ptr addrspace(1) %out, i32 %id");
    expressions.invariants.push_back({i32, "%x", {.uniform = true}});
    expressions.invariants.push_back({i64, "%y", {.uniform = true}});
  }
  nextOutput = random.below(outputBytes);
  if (plan.usesMemory)
    preparePads();
  for (assignable = 0; assignable < variables; ++assignable) {
    Type type = expressions.anyType();
    Kind kind{.uniform = random.oneIn(3), .exact = !type.isFloat() || random.oneIn(2)};
    text.variables.push_back(random.oneIn(8) ? expressions.constant(type) : loadInput(type, kind.uniform));
    text.variables.back().kind = kind;
  }
  if (!signature || !signature->recursive)
    return;
  Label deeper = text.newLabel();
  Label rest = text.newLabel();
  branch(expressions.binary("icmp ne", signature->parameters[0], Expressions::integer(i32, 0)), deeper, rest);
  text.start(deeper, assignable);
  call(*signature);
  jump(rest);
  text.start(rest, assignable);
}

/// Every variable ends in the output or in the result.
void Body::leave() {
  Value digest = Expressions::integer(i32, 0);
  unsigned stored = 0;
  for (const Value& variable : std::vector(text.variables)) {
    if (!variable.kind.exact || (!signature && stored + variable.type.bytes() < outputBytes / 2)) {
      storeOutput(variable);
      stored += variable.type.bytes();
    } else {
      Value mixed = expressions.binary("mul", digest, Expressions::integer(i32, 31));
      digest = expressions.binary("add", mixed, expressions.convert(variable, i32));
    }
  }
  if (signature)
    return text.line("ret ", expressions.convert(digest, signature->result));
  storeOutput(digest);
  for (const Pointer& pad : std::span(pads).subspan(!pads.empty())) {
    Type words = i32.withCount(padBytes / 4);
    Value contents{words, text.define("load ", words, ", ", pad.type, " ", pad.name, ", align 16")};
    storeOutput(expressions.intrinsic(i32, "vector.reduce.xor", {contents}));
  }
  text.line("ret void");
}

void Body::statements(unsigned count) {
  for (; count && budget > 0; --count)
    statement();
}

void Body::statement() {
  --budget;
  if (depth < deepestNesting && random.below(10) < plan.controlFlow) {
    unsigned choice = random.below(10);
    if (choice < 3 && loops.size() < deepestLoops)
      return loop();
    if (choice < (loops.empty() ? 4 : 6) && depth)
      return sideExit();
    return choice == 9 ? switchStatement() : ifElse();
  }
  if (plan.usesMemory && random.oneIn(3)) {
    if (converged && random.oneIn(5))
      return exchangeThroughLds();
    auto effect = random.pick({&Body::padAccess, &Body::padAccess, &Body::padAccess, &Body::arrayAccess,
                               &Body::ownAtomic, &Body::sharedAtomic});
    return (this->*effect)();
  }
  if (plan.crossesLanes && !irreducible && !signature && random.oneIn(5))
    return converged && random.oneIn(3) ? multiplyMatrices() : crossLane();
  if (!plan.callees.empty() && loops.size() < 2 && random.oneIn(8))
    return call(plan.callees[random.below(plan.callees.size())]);
  if (random.oneIn(12))
    return storeOutput(expressions.compute(expressions.anyType(), {.exact = false}, 2));
  if (random.oneIn(12))
    return assign(loadInput(expressions.anyType(), random.oneIn(2)));
  size_t index = random.below(assignable);
  Value variable = text.variables[index];
  Value value = expressions.compute(variable.type, variable.kind, random.between(0, 3));
  // Mixing in the old value keeps earlier statements alive.
  if (!variable.type.isFloat() && random.oneIn(2))
    value = expressions.binary(random.pick({"add", "xor"}), variable, value);
  text.variables[index].name = value.name;
}

/// Lets an exact value flow into some variable.
void Body::assign(const Value& value) {
  text.temporaries.push_back(value);
  size_t index = random.below(assignable);
  Value variable = text.variables[index];
  if (!value.kind.satisfies(variable.kind))
    return storeOutput(value);
  text.variables[index].name =
      expressions.binary(variable.type.isFloat() ? "fadd" : "xor", variable, expressions.convert(value, variable.type))
          .name;
}

void Body::nested(bool uniform) {
  bool wasConverged = std::exchange(converged, converged && uniform);
  ++depth;
  statements(random.between(0, 4));
  --depth;
  converged = wasConverged && !text.isReached(exit);
}

void Body::branch(const Value& condition, Label whenTrue, Label whenFalse) {
  if (random.oneIn(2))
    return text.line("br ", condition, ", ", text.edgeTo(whenTrue), ", ", text.edgeTo(whenFalse));
  Value opposite = expressions.binary("xor", condition, Expressions::integer(i1, 1));
  text.line("br ", opposite, ", ", text.edgeTo(whenFalse), ", ", text.edgeTo(whenTrue));
}

void Body::jump(Label target) {
  text.line("br ", text.edgeTo(target));
}

void Body::ifElse() {
  size_t count = text.variables.size();
  Label first = text.newLabel();
  Label join = text.newLabel();
  Label second = random.oneIn(2) ? text.newLabel() : join;
  // A variable that looks uniform may have come to differ, but a kernel's argument has not.
  bool uniform = converged && random.oneIn(4);
  branch(uniform ? expressions.binary("icmp slt", {i32, "%x"}, Expressions::integer(i32, 0))
                 : expressions.condition(random.oneIn(3)),
         first, second);
  text.start(first, count);
  nested(uniform);
  if (second != join && random.oneIn(4)) {
    branch(expressions.condition(random.oneIn(2)), second, join);
    uniform = false;
  } else {
    jump(join);
  }
  if (second != join) {
    text.start(second, count);
    nested(uniform);
    jump(join);
  }
  text.start(join, count);
}

void Body::switchStatement() {
  size_t count = text.variables.size();
  std::vector<Label> targets(random.between(2, 5));
  for (Label& target : targets)
    target = text.newLabel();
  Label join = targets.back();
  Value selector = expressions.index(8, random.oneIn(3));
  std::string cases;
  for (unsigned value = 0; value < 8; ++value)
    if (!random.oneIn(3))
      append(cases, " i32 ", value, ", ", text.edgeTo(random.pick(targets)));
  text.line("switch ", selector, ", ", text.edgeTo(random.pick(targets)), " [", cases, " ]");
  for (size_t index = 0; targets[index] != join; ++index) {
    if (!text.isReached(targets[index]))
      continue;
    text.start(targets[index], count);
    nested(false);
    jump(random.oneIn(4) ? targets[index + 1] : join);
  }
  text.start(join, count);
}

/// Counts a round, and returns whether another follows.
Value Body::nextRound(const Loop& loop) {
  Value& counter = text.variables[loop.counter];
  counter.name = expressions.binary("add nuw nsw", counter, Expressions::integer(i32, 1)).name;
  return expressions.binary("icmp ule", counter, loop.limit);
}

void Body::loop() {
  size_t count = text.variables.size();
  bool constant = random.oneIn(4);
  Loop loop{text.newLabel(), text.newLabel(), text.newLabel(), count};
  loop.limit = constant ? Expressions::integer(i32, random.between(1, 2))
                        : expressions.index(loops.empty() ? 4 : 2, random.oneIn(2));
  text.variables.push_back(Expressions::integer(i32, 0));

  // A second entry makes the loop irreducible.
  bool twoEntries = random.oneIn(8);
  bool wasIrreducible = std::exchange(irreducible, irreducible || twoEntries);
  Label middle = text.newLabel();
  if (twoEntries || random.oneIn(4))
    branch(expressions.condition(random.oneIn(2)), loop.header, twoEntries ? middle : loop.exit);
  else
    jump(loop.header);
  std::vector<bool> carried(count + 1, true);
  for (size_t index = 0; index < count && !twoEntries; ++index)
    carried[index] = index < assignable && !random.oneIn(4);
  text.start(loop.header, count + 1, carried);
  loops.push_back(loop);
  nested(false);
  if (twoEntries) {
    jump(middle);
    text.start(middle, count + 1);
  }
  nested(false);
  loops.pop_back();
  if (text.isReached(loop.latch)) {
    jump(loop.latch);
    text.start(loop.latch, count + 1);
  }
  branch(nextRound(loop), loop.header, loop.exit);
  irreducible = wasIrreducible;
  text.start(loop.exit, count);
}

/// A break, a continue or a return, from any depth.
void Body::sideExit() {
  size_t count = text.variables.size();
  Label rest = text.newLabel();
  Label side = text.newLabel();
  Value condition = expressions.condition(random.oneIn(3));
  const Loop* loop = loops.empty() || random.oneIn(6)
                         ? nullptr
                         : &loops[random.oneIn(3) ? random.below(loops.size()) : loops.size() - 1];
  Label target = !loop ? exit : random.oneIn(2) ? loop->exit : loop->latch;
  bool direct = random.oneIn(2);
  branch(condition, direct ? target : side, rest);
  if (!direct) {
    Loop left = loop ? *loop : Loop();
    text.start(side, count);
    nested(false);
    if (loop && target == left.latch && random.oneIn(2))
      branch(nextRound(left), left.header, left.exit);
    else
      jump(target);
  }
  converged &= !text.isReached(exit);
  text.start(rest, count);
}

void Body::call(const Signature& callee) {
  std::string arguments = "ptr addrspace(1) %in, ptr addrspace(1) %mine, ptr addrspace(1) %counters, i32 %id";
  for (const Value& parameter : callee.parameters) {
    if (!callee.recursive || &parameter != callee.parameters.data())
      append(arguments, ", ", expressions.compute(parameter.type, {}, 0));
    else if (&callee == signature)
      append(arguments, ", ", expressions.binary("sub", parameter, Expressions::integer(i32, 1)));
    else
      append(arguments, ", ", expressions.index(2, random.oneIn(2)));
  }
  std::string target = callee.name;
  // A twin has the same type, and does nothing.
  if (&callee != signature && random.oneIn(4))
    target = text.define("select ", expressions.condition(random.oneIn(2)), ", ptr ", callee.name, ", ptr ",
                         callee.name, ".twin");
  assign({callee.result, text.define("call ", callee.result, " ", target, "(", arguments, ")")});
}

} // namespace swell::fuzz
