// The loader of code objects and the decoder, with a short run of each kernel.

#include "refusal.h"

#include "emulator/device.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace swell::emulator;
  try {
    std::shared_ptr<Program> program = makeProgram(CodeObject::parse({data, size}));
    Device device;
    device.memory.fillLazily([](uint64_t, std::span<uint8_t> page) { std::ranges::fill(page, 1); });
    LoadedProgram loaded = device.load(program);
    Options options{.instructionLimit = 200, .checkRules = size % 2 == 0, .trace = [](std::string_view) {}};
    for (const Kernel& kernel : codeObjectOf(*program).kernels)
      device.run(loaded, kernel, {.arguments = std::vector<uint8_t>(32, 1)}, options);
  } catch (const swell::Error& error) {
    if (isInternal(error))
      throw;
  }
  return 0;
}
