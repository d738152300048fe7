// A function's variables, and the statements that only compute.

#include "body.h"

#include <llvm/Support/MathExtras.h>

namespace swell::fuzz {

std::string Body::write(unsigned variables, int statements) {
  budget = statements;
  company = signature ? Company::SomeLanes : Company::Group;
  exit = text.newLabel();
  chooseEffects();
  enter(variables);
  while (budget > 0)
    statement();
  jump(exit);
  text.start(exit, lasting);
  leave();
  if (plan.isUnoptimized)
    text.movePhisToStack(random);
  return text.text();
}

/// Each function leaves out many kinds of statement, since some optimisations need the absence of others.
void Body::chooseEffects() {
  auto allow = [&](bool allowed, unsigned rarity, std::initializer_list<Statement> statements) {
    for (Statement statement : statements)
      if (allowed && random.oneIn(rarity))
        effects.push_back(statement);
  };
  allow(true, 4, {&Body::movePointer, &Body::inlineAssembly});
  allow(plan.usesMemory, 2, {&Body::padAccess, &Body::padAccess, &Body::neighbouringAccesses, &Body::arrayAccess});
  allow(plan.usesMemory, 4,
        {&Body::blockOperation, &Body::scopedArray, &Body::bufferAccess, &Body::ownAtomic, &Body::sharedAtomic,
         &Body::exchangeThroughLds, &Body::broadcast});
  allow(plan.isUnoptimized, 2, {&Body::tableAccess});
  allow(plan.crossesLanes, 1, {&Body::crossLane});
  allow(plan.matrix && !signature, 1, {&Body::multiplyMatrices, &Body::multiplyMatrices});
  allow(!plan.callees.empty(), 1, {&Body::anyCall});
}

void Body::enter(unsigned variables) {
  if (signature) {
    expressions.invariants = {{i32, "%x", {.uniform = true}}};
    receiveParameters();
  } else {
    expressions.invariants = plan.arguments;
    text.line("%id = call i32 @llvm.amdgcn.workitem.id.x()");
    // A lone work-item can read and write at uniform addresses without a race.
    text.line("%mine = getelementptr [", outputBytes, " x i8], ptr addrspace(1) %out, i32 ",
              plan.items == 1 ? "0" : "%id");
  }
  expressions.invariants.push_back({i32, "%id"});
  unsigned uniformShare = random.pick({1, 3, 3, 8});
  for (assignable = 0; assignable < variables; ++assignable) {
    Type type = expressions.anyType();
    Kind kind{.uniform = random.below(10) < uniformShare, .exact = !type.isFloat() || random.oneIn(2)};
    if (plan.matrix && !signature && assignable < 2) {
      type = plan.matrix->accumulator;
      kind = {.exact = !type.isFloat()};
    }
    text.variables.push_back(random.oneIn(8) ? expressions.constant(type) : loadInput(type, kind.uniform));
    text.variables.back().kind = kind;
  }
  prepareMemory();
  lasting = text.variables.size();
  if (signature && signature->recursive)
    recurse();
}

/// An i32 that depends on every bit of an exact value.
Value Body::digest(const Value& value) {
  Type words = value.type.integers(llvm::alignTo(value.type.bits, 32));
  Value bits = expressions.convert(expressions.bitsOf(value), words);
  bits = expressions.cast("bitcast", bits, i32.withCount(words.bytes() / 4));
  if (bits.type.count == 1)
    return bits;
  Value weighted = expressions.binary("mul", bits, Expressions::oddNumbers(bits.type));
  return expressions.intrinsic(i32, "vector.reduce.add", {weighted});
}

/// Every variable ends in the output or in the result.
void Body::leave() {
  Value total = number(0);
  unsigned stored = 0;
  for (const Value& variable : std::vector(text.variables.begin(), text.variables.begin() + assignable)) {
    if (!variable.kind.exact || (!signature && stored + variable.type.bytes() < outputBytes / 4)) {
      storeOutput(variable);
      stored += variable.type.bytes();
    } else {
      Value mixed = expressions.binary("mul", total, number(31));
      total = expressions.binary("add", mixed, digest(variable));
    }
  }
  for (const Value& pad : std::span(pads).subspan(!pads.empty()))
    if (random.oneIn(2))
      total = expressions.binary("xor", total, digest(load(i32.withCount(padBytes / 4), pad, 16)));
  if (signature)
    return returnValue(total);
  storeOutput(total);
  text.line("ret void");
}

void Body::statement() {
  constexpr unsigned deepestNesting = 5;
  --budget;
  if (depth < deepestNesting && random.below(10) < plan.controlFlow)
    structure();
  else if (!effects.empty() && random.below(5) < 2)
    (this->*random.pick(effects))();
  else if (random.oneIn(12))
    storeOutput(expressions.compute(expressions.anyType(), {.exact = false}, 2));
  else if (random.oneIn(8))
    assign(loadInput(expressions.anyType(), random.oneIn(2)));
  else
    computeVariable();
}

void Body::computeVariable() {
  size_t index = random.below(assignable);
  Value variable = text.variables[index];
  Value value = expressions.compute(variable.type, variable.kind, variable.type.count > 8 ? 0 : random.between(0, 3));
  // Mixing in the old value keeps earlier statements alive.
  if (!variable.type.isFloat() && !random.oneIn(3))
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
  bool losesBits = value.type != variable.type && value.type.bytes() > 4 && random.oneIn(2);
  Value term = expressions.convert(losesBits ? digest(value) : value, variable.type);
  text.variables[index].name = expressions.binary(variable.type.isFloat() ? "fadd" : "xor", variable, term).name;
}

/// Statements that compute nothing, but tie the hands of the scheduler and the allocator.
void Body::inlineAssembly() {
  if (random.oneIn(4))
    return text.line("call void @llvm.amdgcn.sched.barrier(i32 0)");
  Type type = random.pick({i32, i32, i64, i32.withCount(4)});
  Value value = expressions.compute(type, {}, 1);
  std::string constraints = type == i32 && random.oneIn(3) ? concat("={v", random.below(8), "},0") : "=v,0";
  for (int clobbers = random.between(0, 4); clobbers; --clobbers)
    append(constraints,
           random.pick({concat(",~{v", random.between(8, 15), "}"), concat(",~{s", random.between(4, 23), "}"),
                        std::string(",~{vcc}"), std::string(",~{scc}")}));
  assign({type, text.define("call ", type, " asm ", random.pick({"", "sideeffect "}), "\"\", \"", constraints, "\"(",
                            value, ")")});
}

} // namespace swell::fuzz
