// The statements that only an optimiser would not have left: loops that count, and tables.

#include "body.h"

#include <llvm/Support/SaveAndRestore.h>

namespace swell::fuzz {

/// `for (i = start; i < start + n * step; i += step)`, in the ways that people write it.
void Body::countedLoop() {
  const size_t count = text.variables.size();
  Loop loop{text.newLabel(), text.newLabel(), text.newLabel(), count};
  const int rounds = random.between(0, mostRounds - 1);
  const int step = random.pick({1, 1, 1, 3, 64, -1, -2});
  const Type type = random.pick({i32, i32, i32, i64, i32.integers(16)});
  auto constant = [&](int64_t value) { return Expressions::integer(type, value); };
  loop.limit = number(rounds - 1);
  loop.step = step;
  loop.company = company;

  const int base = 8 + random.below(8);
  Value start = constant(base);
  Value end = constant(base + rounds * step);
  const char* predicate =
      step > 0 ? random.pick({"icmp slt", "icmp ult", "icmp ne"}) : random.pick({"icmp sgt", "icmp ne"});
  if (random.oneIn(3)) {
    start = expressions.binary("add", expressions.convert(expressions.index(64, random.oneIn(2)), type), start);
    end = expressions.binary(random.pick({"add", "add nsw"}), start, constant(rounds * step));
  } else if (step == 64 && random.oneIn(2)) {
    // Some lanes do a round more than others.
    start = expressions.convert(expressions.index(64, false), type);
    end = constant(rounds * step - (rounds ? random.below(step) : 0));
    predicate = "icmp slt";
    loop.company = Company::SomeLanes;
  }
  text.variables.insert(text.variables.end(), {number(0), start});

  llvm::SaveAndRestore outerRepeats(repeats, repeats * mostRounds);
  jump(loop.header);
  text.start(loop.header, count + 2, std::vector(count + 2, true));
  const Label body = text.newLabel();
  branch(expressions.binary(predicate, text.variables[count + 1], end), body, loop.exit);
  text.start(body, count + 2);
  loops.push_back(loop);
  assign(expressions.convert(text.variables[count + 1], i32));
  if (plan.usesMemory && random.oneIn(2))
    arrayAccess();
  nested(loop.company);
  loops.pop_back();
  jump(loop.latch);
  text.start(loop.latch, count + 2);
  nextRound(loop);
  text.line("br ", text.edgeTo(loop.header),
            random.oneIn(2) ? concat(", !llvm.loop !", random.below(unrollPragmas)) : "");
  text.start(loop.exit, count);
}

/// A short body, for up to 15 rounds that the arguments decide. The counter may run at an end of its range.
void Body::openLoop() {
  const size_t count = text.variables.size();
  const Label header = text.newLabel();
  const Label body = text.newLabel();
  const Label done = text.newLabel();
  const Type type = random.pick({i32, i32, i64});
  auto constant = [&](int64_t value) { return Expressions::integer(type, value); };
  const int step = random.pick({1, 1, 3, -1, -2});
  const bool isSigned = random.oneIn(2);
  const uint64_t least = isSigned ? uint64_t(1) << (8 * type.bytes() - 1) : 0;
  // All values lie in a window, from which the one step beyond the bound does not wrap.
  const int window = 16 * std::abs(step);
  const uint64_t low = random.pick({least, least - 1 - window, uint64_t(100)});
  const Value start = constant(int64_t(step > 0 ? low : low + window));
  const Value bits = expressions.binary("lshr", {i32, "%x"}, number(random.below(28)));
  const Value rounds = expressions.convert(expressions.binary("and", bits, number(15)), type);
  const Value end = expressions.binary("add", start, expressions.binary("mul", rounds, constant(step)));
  const std::string predicate =
      random.oneIn(4) ? "icmp ne"
                      : concat("icmp ", isSigned ? "s" : "u", step > 0 ? "l" : "g", random.pick({"t", "t", "e"}));
  text.variables.push_back(start);

  llvm::SaveAndRestore outerRepeats(repeats, repeats * 16);
  jump(header);
  text.start(header, count + 1, std::vector(count + 1, true));
  branch(expressions.binary(predicate, text.variables[count], end), body, done);
  text.start(body, count + 1);
  const Value index = expressions.convert(text.variables[count], i32);
  assign(expressions.binary("mul", index, index));
  if (random.oneIn(3)) {
    const Label rest = text.newLabel();
    branch(expressions.binary("icmp eq", expressions.binary("and", index, number(15)), expressions.index(16, false)),
           done, rest);
    text.start(rest, count + 1);
  }
  text.variables[count].name = expressions.binary("add", text.variables[count], constant(step)).name;
  jump(header);
  text.start(done, count);
}

/// A constant table, read where it is or from a copy on the stack.
void Body::tableAccess() {
  Value table{constantPointer, "@table"};
  if (random.oneIn(2)) {
    const Value copy = allocate(i32.withCount(tableLength));
    text.line("call void @llvm.memcpy(", copy, ", ", table, ", i32 ", 4 * tableLength, ", i1 false)");
    table = copy;
  }
  const Value index = !loops.empty() && random.oneIn(2) ? text.variables[loops.back().counter]
                      : random.oneIn(2)                 ? number(random.below(tableLength / 2))
                                                        : expressions.index(tableLength / 2, random.oneIn(2));
  assign(load(random.pick({i32, i64, i32.integers(8), i32.withCount(2)}),
              offset(random.oneIn(3) ? flat(table) : table, index, 4), 4));
}

} // namespace swell::fuzz
