// The statements that branch.

#include "body.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <bit>

namespace swell::fuzz {
namespace {

constexpr unsigned mostRepeats = mostRounds * mostRounds * mostRounds;

} // namespace

void Body::structure() {
  bool mayRepeat = repeats < mostRepeats;
  unsigned choice = random.below(24);
  if (choice == 19 && plan.isUnoptimized && repeats <= mostRounds)
    return openLoop();
  if (choice < 7 && mayRepeat)
    return choice == 0 ? tangle() : plan.isUnoptimized && choice > 2 ? countedLoop() : loop();
  if (choice < (loops.empty() ? 9 : 13) && depth)
    return sideExit();
  switch (choice) {
  case 20:
    return guardedValue();
  case 21:
    return deadEnd();
  case 22:
  case 23:
    return switchStatement();
  default:
    return ifElse();
  }
}

void Body::nested(Company within) {
  Company outside = company;
  company = std::max(company, within);
  ++depth;
  for (int count = random.between(0, 4); count && budget > 0; --count)
    statement();
  --depth;
  company = someHaveReturned ? Company::SomeLanes : outside;
}

Body::Company Body::anyCompany() {
  return random.oneIn(plan.matrix ? 3 : 2)
             ? Company::SomeLanes
             : std::max(company, random.pick({Company::Group, Company::Group, Company::Wave}));
}

/// A variable that looks uniform may have come to differ, but `%x` and the counters of a whole group's loops have not.
Value Body::conditionKeeping(Company kept) {
  if (kept == Company::SomeLanes)
    return expressions.condition(random.oneIn(3));
  Value bits = expressions.binary("lshr", {i32, "%x"}, number(random.below(32)));
  if (!loops.empty() && loops.back().company == Company::Group)
    bits = expressions.binary("add", bits, text.variables[loops.back().counter]);
  if (kept == Company::Wave) {
    Value wave = expressions.binary("lshr", {i32, "%id"}, number(std::countr_zero(plan.subtarget.waveSize)));
    bits = expressions.binary("add", bits, wave);
  }
  Value condition = expressions.cast("trunc", bits, i1);
  // The compiler must take this one for divergent.
  return random.oneIn(4) ? expressions.binary("or", condition, expressions.never(false)) : condition;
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
  Company within = anyCompany();
  branch(conditionKeeping(within), first, second);
  text.start(first, count);
  nested(within);
  if (second != join && random.oneIn(4)) {
    branch(expressions.condition(random.oneIn(2)), second, join);
    within = Company::SomeLanes;
  } else {
    jump(join);
  }
  if (second != join) {
    text.start(second, count);
    nested(within);
    jump(join);
  }
  text.start(join, count);
}

/// A phi that is undefined on one path, and used only by the lanes that took the other.
void Body::guardedValue() {
  size_t count = text.variables.size();
  Label defining = text.newLabel();
  Label join = text.newLabel();
  Type type = expressions.anyType();
  Value condition = expressions.condition(random.oneIn(3));
  text.variables.push_back({type, random.pick({"poison", "undef"})});
  branch(condition, defining, join);
  text.start(defining, count);
  nested(Company::SomeLanes);
  text.variables.push_back(expressions.compute(type, {.uniform = random.oneIn(2)}, 1));
  jump(join);
  text.start(join, count + 1);
  Value merged{type, text.variables.back().name};
  text.variables.pop_back();
  assign(expressions.select(condition, merged, expressions.constant(type)));
}

/// A path that no lane takes.
void Body::deadEnd() {
  size_t count = text.variables.size();
  Label end = text.newLabel();
  Label rest = text.newLabel();
  branch(expressions.never(random.oneIn(2)), end, rest);
  text.start(end, count);
  if (random.oneIn(3)) {
    jump(end);
  } else {
    if (random.oneIn(2))
      text.line("call void @llvm.trap()");
    text.line("unreachable");
  }
  text.start(rest, count);
}

void Body::switchStatement() {
  constexpr unsigned values = 8;
  size_t count = text.variables.size();
  std::vector<Label> targets(random.between(2, 5));
  for (Label& target : targets)
    target = text.newLabel();
  Label join = targets.back();
  Type type{Type::Integer, random.pick({8u, 16u, 32u, 32u, 32u, 64u})};
  int64_t stride = random.pick<int64_t>({1, 1, 1, 3, -5, 0x1'0000'0011});
  int64_t first = random.pick<int64_t>({0, 0, -3, 125, INT32_MAX - 2});
  Value selector = expressions.convert(expressions.index(values, random.oneIn(3)), type);
  selector = expressions.binary("mul", selector, Expressions::integer(type, stride));
  selector = expressions.binary("add", selector, Expressions::integer(type, first));
  bool complete = random.oneIn(5);
  std::string cases;
  for (int64_t value = 0; value < values; ++value)
    if (complete || !random.oneIn(3))
      append(cases, " ", Expressions::integer(type, first + value * stride), ", ", text.edgeTo(random.pick(targets)));
  Label otherwise = complete ? text.newLabel() : random.pick(targets);
  text.line("switch ", selector, ", ", text.edgeTo(otherwise), " [", cases, " ]");
  if (complete) {
    text.start(otherwise, count);
    text.line("unreachable");
  }
  for (size_t index = 0; targets[index] != join; ++index) {
    if (!text.isReached(targets[index]))
      continue;
    text.start(targets[index], count);
    nested(Company::SomeLanes);
    jump(random.oneIn(4) ? targets[index + 1] : join);
  }
  text.start(join, count);
}

/// Counts a round, and returns whether another follows.
Value Body::nextRound(const Loop& loop) {
  if (loop.step) {
    Value& index = text.variables[loop.counter + 1];
    index.name =
        expressions.binary(random.pick({"add", "add nsw"}), index, Expressions::integer(index.type, loop.step)).name;
  }
  Value& counter = text.variables[loop.counter];
  counter.name = expressions.binary("add nuw nsw", counter, number(1)).name;
  return expressions.binary(random.pick({"icmp ule", "icmp sle"}), counter, loop.limit);
}

void Body::loop() {
  size_t count = text.variables.size();
  Loop loop{text.newLabel(), text.newLabel(), text.newLabel(), count};
  loop.company = anyCompany() == Company::SomeLanes ? Company::SomeLanes : company;
  if (random.oneIn(4))
    loop.limit = number(random.between(1, 2));
  else if (loop.company == Company::SomeLanes)
    loop.limit = expressions.index(loops.empty() ? 4 : 2, random.oneIn(3));
  else
    loop.limit = expressions.select(conditionKeeping(loop.company), number(2), number(1));
  text.variables.push_back(number(0));

  // A second entry makes the loop irreducible.
  bool twoEntries = loop.company == Company::SomeLanes && random.oneIn(6);
  llvm::SaveAndRestore wasIrreducible(irreducible, irreducible || twoEntries);
  llvm::SaveAndRestore outerRepeats(repeats, repeats * mostRounds);
  Label middle = text.newLabel();
  if (twoEntries || random.oneIn(4))
    branch(conditionKeeping(loop.company), loop.header, twoEntries ? middle : loop.exit);
  else
    jump(loop.header);
  std::vector<bool> carried(count + 1, true);
  for (size_t index = 0; index < count && !twoEntries; ++index)
    carried[index] = index < lasting && !random.oneIn(4);
  text.start(loop.header, count + 1, carried);
  loops.push_back(loop);
  nested(loop.company);
  if (twoEntries) {
    jump(middle);
    text.start(middle, count + 1);
  }
  nested(loop.company);
  loops.pop_back();
  if (text.isReached(loop.latch)) {
    jump(loop.latch);
    text.start(loop.latch, count + 1);
  }
  branch(nextRound(loop), loop.header, loop.exit);
  text.start(loop.exit, count);
}

/// A break, a continue or a return, from any depth.
void Body::sideExit() {
  bool returns = loops.empty() || random.oneIn(6);
  size_t outermost = returns ? 0 : random.oneIn(3) ? random.below(loops.size()) : loops.size() - 1;
  // Earlier statements of a loop rely on its company, so its lanes leave it together or not at all.
  bool together = std::any_of(loops.begin() + outermost, loops.end(),
                              [](const Loop& loop) { return loop.company != Company::SomeLanes; });
  if (together && company != Company::Group)
    return ifElse();
  Company within = together ? Company::Group : Company::SomeLanes;
  Loop loop = returns ? Loop() : loops[outermost];
  Label target = returns ? exit : random.oneIn(2) ? loop.exit : loop.latch;

  size_t count = text.variables.size();
  Label rest = text.newLabel();
  Label side = random.oneIn(2) ? text.newLabel() : target;
  branch(conditionKeeping(within), side, rest);
  if (side != target) {
    text.start(side, count);
    nested(within);
    if (!returns && target == loop.latch && random.oneIn(2))
      branch(nextRound(loop), loop.header, loop.exit);
    else
      jump(target);
  }
  someHaveReturned |= returns && !together;
  if (someHaveReturned)
    company = Company::SomeLanes;
  text.start(rest, count);
}

/// Blocks that branch to each other at random. A branch backwards needs fuel.
void Body::tangle() {
  size_t count = text.variables.size();
  std::vector<Label> blocks(random.between(3, 7));
  for (Label& block : blocks)
    block = text.newLabel();
  llvm::SaveAndRestore wasIrreducible(irreducible, true);
  llvm::SaveAndRestore outerRepeats(repeats, repeats * mostRounds);
  text.variables.push_back(number(mostRounds));
  branch(expressions.condition(random.oneIn(2)), blocks[0], blocks[random.between(1, blocks.size() - 1)]);
  for (size_t index = 0; index + 1 < blocks.size(); ++index) {
    text.start(blocks[index], count + 1, std::vector(count + 1, true));
    nested(Company::SomeLanes);
    size_t target = random.below(blocks.size());
    Value condition = expressions.condition(random.oneIn(2));
    if (target <= index) {
      Value& fuel = text.variables[count];
      fuel.name = expressions.binary("sub", fuel, number(1)).name;
      condition = expressions.binary("and", condition, expressions.binary("icmp sgt", fuel, number(0)));
    }
    branch(condition, blocks[target], blocks[index + 1]);
  }
  text.start(blocks.back(), count);
}

} // namespace swell::fuzz
