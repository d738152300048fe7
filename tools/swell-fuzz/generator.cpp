#include "generator.h"

#include "body.h"

namespace swell::fuzz {
namespace {

driver::Options chooseOptions(Random& random, const std::vector<std::string>& processors) {
  driver::Options options{.triple = "amdgcn-amd-amdhsa", .processor = random.pick(processors)};
  bool wide = random.oneIn(3);
  if (wide && target::makeSubtarget(options.processor).has(target::Feature::Wave32))
    options.features = "+wavefrontsize64";
  options.optimization = random.pick({0, 1, 2, 3, 3, 3});
  options.fileType = driver::FileType::CodeObject;
  options.verify = true;
  if (random.oneIn(2)) {
    options.maxVgprs = random.pick({24, 32, 48});
    options.maxSgprs = random.pick({32, 40, 48});
  }
  return options;
}

std::string writeCallee(Plan& plan, Random& random) {
  Signature signature{
      .name = concat("@f", plan.callees.size()), .result = random.pick(plan.palette), .recursive = random.oneIn(6)};
  unsigned count = random.oneIn(10) ? 34 : random.between(1, 4);
  std::string parameters = "ptr addrspace(1) %in, ptr addrspace(1) %mine, ptr addrspace(1) %counters, i32 %id";
  for (unsigned index = 0; index < count; ++index) {
    signature.parameters.push_back({index ? random.pick(plan.palette) : i32, concat("%p", index)});
    append(parameters, ", ", signature.parameters.back());
  }
  std::string text = concat("define internal ", signature.result, " ", signature.name, "(", parameters, ") #0 {\n");
  unsigned variables = random.between(1, 6);
  append(text, Body(plan, &signature, random).write(variables, random.between(1, 6)), "}\n\n");
  append(text, "define internal ", signature.result, " ", signature.name, ".twin(", parameters, ") #0 {\n");
  append(text, "  ret ", signature.result, " zeroinitializer\n}\n\n");
  plan.callees.push_back(signature);
  return text;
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
  return {.name = "fuzz",
          .kernel = "kernel",
          .dispatch = {.grid = {plan.items, 1, 1}, .block = {plan.items, 1, 1}, .dimensions = 1},
          .arguments = {argument(Argument::Kind::Buffer, inputBytes),
                        argument(Argument::Kind::Buffer, plan.items * outputBytes),
                        argument(Argument::Kind::Buffer, counterBytes), argument(Argument::Kind::Value, 4),
                        argument(Argument::Kind::Value, 8)}};
}

} // namespace

TestCase generate(uint64_t seed, const std::vector<std::string>& processors) {
  Random random(seed, 0);
  TestCase test{.options = chooseOptions(random, processors)};
  Plan plan{.subtarget = target::makeSubtarget(test.options.processor, test.options.features),
            .items = random.pick({5u, 8u, 13u, 16u, 32u, 37u, 64u, 64u, 70u}),
            .palette = Expressions::choosePalette(random),
            .usesMemory = random.oneIn(2),
            .crossesLanes = random.oneIn(3),
            .controlFlow = random.pick({0u, 2u, 3u, 4u, 6u})};
  append(test.module, "target triple = \"", test.options.triple, "\"\n\n");
  append(test.module, "@pads = internal addrspace(3) global [", plan.items * padBytes, " x i8] poison, align 16\n\n");
  for (int callees = random.pick({0, 0, 0, 1, 1, 2}); callees; --callees)
    test.module += writeCallee(plan, random);
  // Calls have a register convention, which a squeezed register file cannot hold.
  if (!plan.callees.empty() && test.options.maxVgprs) {
    test.options.maxVgprs += 32;
    test.options.maxSgprs += 16;
  }
  test.module += "define amdgpu_kernel void @kernel(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, "
                 "ptr addrspace(1) noalias %counters, i32 %x, i64 %y) #0 {\n";
  unsigned variables = random.oneIn(6) ? random.between(20, 40) : random.between(2, 10);
  append(test.module, Body(plan, nullptr, random).write(variables, random.between(3, 30)), "}\n\n");
  append(test.module, "attributes #0 = { convergent \"amdgpu-flat-work-group-size\"=\"1,",
         random.pick({plan.items, 256u}), "\"");
  append(test.module, random.oneIn(4) ? " \"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\"" : "", " }\n");
  test.launch = chooseLaunch(plan, random);
  return test;
}

} // namespace swell::fuzz
