// Arguments, results and calls.

#include "body.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::fuzz {
namespace {

std::string typeInRegisters(const Parameter& parameter) {
  return parameter.passing == Passing::Alone ? concat(parameter.type) : concat("{i8, ", parameter.type, ", i64}");
}

std::string resultTypeOf(const Signature& signature) {
  return signature.result.passing == Passing::InMemory ? "void" : typeInRegisters(signature.result);
}

bool usesCallersStack(const Signature& signature) {
  auto inMemory = [](const Parameter& parameter) { return parameter.passing == Passing::InMemory; };
  return inMemory(signature.result) || llvm::any_of(signature.parameters, inMemory);
}

} // namespace

std::string spell(const Signature& signature, std::string_view function, const std::vector<std::string>& arguments,
                  std::string_view resultAddress) {
  std::string text = concat(signature.convention, resultTypeOf(signature), " ", function, "(");
  if (signature.result.passing == Passing::InMemory)
    append(text, "ptr addrspace(5) sret(", signature.result.type, ") ", resultAddress, ", ");
  text += "ptr addrspace(1) %in, ptr addrspace(1) %mine, ptr addrspace(1) %counters, i32 %id, i32 inreg %x";
  for (const auto& [parameter, argument] : llvm::zip(signature.parameters, arguments)) {
    if (parameter.passing == Passing::InMemory)
      append(text, ", ptr addrspace(5) byval(", parameter.type, ") align 4 ", argument);
    else
      append(text, ", ", typeInRegisters(parameter), " ", argument);
  }
  return text + ")";
}

std::string Body::pass(Value value, Passing passing) {
  // The ABI then passes a half as an f32, which changes some bits, and swell-check reports that: docs/verification.md.
  if (value.type.element() == Type{Type::Float, 16} && plan.subtarget.generation == target::Generation::Gfx7)
    value = expressions.withoutNanOrDenormal(value);
  if (passing == Passing::InStructure)
    return text.define("insertvalue ", typeInRegisters({value.type, passing}), " ",
                       random.pick({"poison", "zeroinitializer"}), ", ", value, ", 1");
  if (passing == Passing::Alone)
    return value.name;
  Value slot = allocate(value.type);
  store(value, slot, 4);
  return slot.name;
}

Value Body::receive(const std::string& name, const Parameter& parameter) {
  if (parameter.passing == Passing::InMemory)
    return load(parameter.type, {privatePointer, name}, 4);
  if (parameter.passing == Passing::InStructure)
    return {parameter.type, text.define("extractvalue ", typeInRegisters(parameter), " ", name, ", 1")};
  return {parameter.type, name};
}

void Body::receiveParameters() {
  for (const auto& [index, parameter] : llvm::enumerate(signature->parameters))
    expressions.invariants.push_back(receive(concat("%p", index), parameter));
}

void Body::recurse() {
  Label deeper = text.newLabel();
  Label rest = text.newLabel();
  branch(expressions.binary("icmp ne", {i32, "%p0"}, number(0)), deeper, rest);
  text.start(deeper, lasting);
  call(*signature);
  jump(rest);
  text.start(rest, lasting);
}

void Body::returnValue(const Value& value) {
  const Parameter& result = signature->result;
  for (const Signature& callee : plan.callees) {
    if (callee.result != result || usesCallersStack(callee) || random.oneIn(3))
      continue;
    storeOutput(value);
    std::string returned = text.define("tail call ", spell(callee, callee.name, argumentsFor(callee), ""));
    return text.line("ret ", resultTypeOf(callee), " ", returned);
  }
  Value converted = expressions.convert(value, result.type);
  if (result.passing != Passing::InMemory)
    return text.line("ret ", resultTypeOf(*signature), " ", pass(converted, result.passing));
  store(converted, {privatePointer, "%result"}, 4);
  text.line("ret void");
}

std::vector<std::string> Body::argumentsFor(const Signature& callee) {
  std::vector<std::string> arguments;
  if (callee.recursive)
    arguments.push_back(&callee == signature ? expressions.binary("sub", {i32, "%p0"}, number(1)).name
                                             : expressions.index(2, random.oneIn(2)).name);
  for (const Parameter& parameter : llvm::drop_begin(callee.parameters, arguments.size()))
    arguments.push_back(pass(expressions.compute(parameter.type, {}, 0), parameter.passing));
  return arguments;
}

void Body::call(const Signature& callee) {
  std::vector<std::string> arguments = argumentsFor(callee);
  std::string target = callee.name;
  // A twin has the same type, and does little.
  if (&callee != signature && random.oneIn(4))
    target = text.define("select ", expressions.condition(random.oneIn(2)), ", ptr ", callee.name, ", ptr ",
                         callee.name, ".twin");
  std::string result;
  if (callee.result.passing == Passing::InMemory) {
    result = allocate(callee.result.type).name;
    text.line("call ", spell(callee, target, arguments, result));
  } else {
    result = text.define("call ", spell(callee, target, arguments, ""));
  }
  assign(receive(result, callee.result));
}

void Body::anyCall() {
  if (loops.size() > 1 || (irreducible && plan.crossesLanes))
    return computeVariable();
  call(plan.callees[random.below(plan.callees.size())]);
}

} // namespace swell::fuzz
