#include "generator.h"

#include "body.h"
#include "pixel_shader.h"
#include "tiled_loop.h"

namespace swell::fuzz {
namespace {

using target::Feature;

driver::Options chooseOptions(Random& random, const std::vector<std::string>& processors) {
  driver::Options options{.triple = "amdgcn-amd-amdhsa", .processor = random.pick(processors)};
  target::Subtarget subtarget = target::makeSubtarget(options.processor);
  auto sometimes = [&](unsigned rarity, Feature needed, std::string_view feature) {
    if (random.oneIn(rarity) && subtarget.has(needed))
      append(options.features, options.features.empty() ? "" : ",", feature);
  };
  sometimes(3, Feature::Wave32, "+wavefrontsize64");
  sometimes(4, Feature::Xnack, "-xnack");
  sometimes(4, Feature::Sramecc, "-sramecc");
  sometimes(8, Feature::Wave32, "+cumode");
  sometimes(8, Feature::UnalignedAccessMode, "-unaligned-access-mode");
  options.optimization = random.pick({0, 1, 2, 3, 3, 3});
  options.fileType = driver::FileType::CodeObject;
  options.verify = true;
  return options;
}

/// Leaves only the room that a call's convention and a matrix instruction's operands need.
void squeeze(driver::Options& options, const Plan& plan, Random& random) {
  options.maxVgprs = random.pick({24, 32, 48});
  options.maxSgprs = random.pick({32, 40, 48});
  if (!plan.callees.empty()) {
    options.maxVgprs += 32;
    options.maxSgprs += 16;
  }
  if (plan.matrix)
    options.maxVgprs += 3 * plan.matrix->accumulator.bytes() / 4;
}

Plan choosePlan(const driver::Options& options, Random& random) {
  Plan plan{.subtarget = target::makeSubtarget(options.processor, options.features),
            .items = random.pick({1u, 5u, 8u, 13u, 16u, 32u, 37u, 64u, 70u}),
            .palette = Expressions::choosePalette(random),
            .arguments = {{i32, "%x", {.uniform = true}}},
            .isUnoptimized = options.optimizes,
            .usesMemory = random.oneIn(2),
            .crossesLanes = random.oneIn(3),
            .controlFlow = random.pick({0u, 1u, 2u, 3u, 4u, 6u})};
  for (int count = random.between(1, 4); count; --count)
    plan.arguments.push_back({random.pick(plan.palette).inMemory(), concat("%y", count), {.uniform = true}});
  if (std::vector<Matrix> matrices = matricesOf(plan.subtarget); !matrices.empty() && random.oneIn(5)) {
    plan.matrix = random.pick(matrices);
    plan.items = plan.subtarget.waveSize * random.pick({1, 1, 2});
  }
  return plan;
}

Parameter chooseParameter(const Plan& plan, Random& random) {
  Type type = random.pick(plan.palette);
  Passing passing = random.oneIn(4) ? random.pick({Passing::InStructure, Passing::InMemory}) : Passing::Alone;
  return {passing == Passing::InMemory ? type.inMemory() : type, passing};
}

std::string writeCallee(Plan& plan, Random& random) {
  Signature signature{.name = concat("@f", plan.callees.size()),
                      .convention = random.pick({"", "fastcc "}),
                      .result = chooseParameter(plan, random),
                      .recursive = random.oneIn(6)};
  std::vector<std::string> names;
  for (int count = random.oneIn(10) ? 34 : random.between(1, 4); count; --count) {
    signature.parameters.push_back(names.empty() ? Parameter{i32} : chooseParameter(plan, random));
    names.push_back(concat("%p", names.size()));
  }
  auto define = [&](std::string_view name, unsigned variables, int statements) {
    const char* wish =
        plan.isUnoptimized ? random.pick({"", "", "", "", " alwaysinline", " noinline", " noinline optnone"}) : "";
    return concat("define internal ", spell(signature, name, names, "%result"), wish, " #0 {\n",
                  Body(plan, &signature, random).write(variables, statements), "}\n\n");
  };
  unsigned variables = random.oneIn(10) ? 40 : random.between(1, 6);
  std::string text = define(signature.name, variables, random.between(1, 8));
  text += define(signature.name + ".twin", 1, 0);
  plan.callees.push_back(signature);
  return text;
}

std::string writeTableAndPragmas(Random& random) {
  std::string text = concat("@table = private addrspace(4) constant [", tableLength, " x i32] [");
  for (unsigned index = 0; index < tableLength; ++index)
    append(text, index ? ", i32 " : "i32 ", int32_t(random.next()));
  text += "], align 16\n";
  constexpr const char* pragmas[unrollPragmas] = {"enable\"", "disable\"", "count\", i32 2", "count\", i32 3"};
  for (unsigned index = 0; index < unrollPragmas; ++index)
    append(text, "!", index, " = distinct !{!", index, ", !{!\"llvm.loop.unroll.", pragmas[index], "}}\n");
  return text + "\n";
}

/// Some kernels have more values than even a whole register file holds.
unsigned chooseVariableCount(Plan& plan, Random& random) {
  if (plan.matrix || !random.oneIn(30))
    return random.oneIn(5) ? random.between(20, 40) : random.between(2, 10);
  plan.items = std::min(plan.items, 13u);
  return random.between(100, 300);
}

std::string writeKernel(const Plan& plan, unsigned variables, Random& random) {
  const char* preloaded = plan.subtarget.has(Feature::KernargPreload) && random.oneIn(3) ? "inreg " : "";
  std::string pointer = concat("ptr addrspace(1) ", preloaded, random.pick({"noalias ", "noalias ", ""}));
  std::string text =
      concat("define amdgpu_kernel void @kernel(", pointer, "%in, ", pointer, "%out, ", pointer, "%counters");
  for (const Value& argument : plan.arguments)
    append(text, ", ", argument.type, " ", preloaded, argument.name);
  int statements = random.between(3, random.oneIn(8) ? 80 : 30);
  return concat(text, ") #0 {\n", Body(plan, nullptr, random).write(variables, statements), "}\n\n");
}

emulator::Launch chooseLaunch(const Plan& plan, Random& random) {
  using Argument = emulator::LaunchArgument;
  auto argument = [&](Argument::Kind kind, size_t size) {
    Argument result{kind, std::vector<uint8_t>(size)};
    // Runs of zeros and ones make edge values.
    for (size_t index = 0; index < size;) {
      int fill = random.pick({-1, -1, -1, -1, 0, 0xff});
      for (int run = random.between(1, 8); run && index < size; --run)
        result.bytes[index++] = fill < 0 ? random.next() : fill;
    }
    return result;
  };
  emulator::Launch launch{.name = "fuzz",
                          .kernel = "kernel",
                          .dispatch = {.grid = {plan.items, 1, 1}, .block = {plan.items, 1, 1}, .dimensions = 1}};
  for (unsigned size : {inputBytes, plan.items * outputBytes, counterBytes})
    launch.arguments.push_back(argument(Argument::Kind::Buffer, size));
  for (const Value& value : plan.arguments)
    launch.arguments.push_back(argument(Argument::Kind::Value, value.type.bytes()));
  return launch;
}

} // namespace

TestCase generate(uint64_t seed, const std::vector<std::string>& processors, bool optimizes) {
  Random random(seed, 0);
  TestCase test{.options = chooseOptions(random, processors)};
  test.options.optimizes = optimizes;
  Plan plan = choosePlan(test.options, random);
  unsigned variables = chooseVariableCount(plan, random);
  append(test.module, "target triple = \"", test.options.triple, "\"\n\n");
  if (random.oneIn(optimizes ? 24 : 6)) {
    test.module += writeTiledLoop(plan, random);
    test.launch = chooseLaunch(plan, random);
    return test;
  }
  append(test.module, "@pads = internal addrspace(3) global [", plan.items * padBytes, " x i8] poison, align 16\n\n");
  if (optimizes)
    test.module += writeTableAndPragmas(random);
  for (int callees = optimizes ? random.between(0, 3) : random.pick({0, 0, 0, 0, 1, 1, 2}); callees; --callees)
    test.module += writeCallee(plan, random);
  test.module += writeKernel(plan, variables, random);
  append(test.module, "attributes #0 = { convergent \"amdgpu-flat-work-group-size\"=\"1,",
         random.pick({plan.items, 256u, 1024u}), "\"");
  const char* flushed = random.pick({"", "", "", "", "denormal-fp-math-f32", "denormal-fp-math"});
  append(test.module, *flushed ? concat(" \"", flushed, "\"=\"preserve-sign,preserve-sign\"") : "", " }\n");
  if (random.oneIn(2))
    squeeze(test.options, plan, random);
  test.launch = chooseLaunch(plan, random);
  return test;
}

TestCase generatePixelShader(uint64_t seed, const std::vector<std::string>& processors) {
  Random random(seed, 1);
  TestCase test{.options = chooseOptions(random, processors)};
  test.options.triple = "amdgcn--amdpal";
  test.module = concat("target triple = \"", test.options.triple, "\"\n\n",
                       writePixelShader(target::makeSubtarget(test.options.processor, test.options.features), random));
  return test;
}

} // namespace swell::fuzz
