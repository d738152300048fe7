#include "emulator/device.h"

#include <gtest/gtest.h>
#include <llvm/BinaryFormat/ELF.h>

#include <cstring>

namespace swell::emulator {
namespace {

/// A kernel for gfx900 that consists of these words.
std::shared_ptr<Program> programOf(std::vector<uint32_t> words) {
  std::vector<uint8_t> code(4 * words.size());
  std::memcpy(code.data(), words.data(), code.size());
  return makeProgram({.processor = findProcessor(llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX900),
                      .kernels = {{.name = "kernel"}},
                      .segments = {{.size = code.size(), .contents = code, .executable = true}}});
}

TEST(Device, EndsAnEndlessRunWhenCancelled) {
  constexpr uint32_t branchToItself = 0xbf82'ffff;
  Device device;
  LoadedProgram loaded = device.load(programOf({branchToItself}));
  unsigned polls = 0;
  Outcome outcome =
      device.run(loaded, codeObjectOf(*loaded.program).kernels[0], {}, {.isCancelled = [&] { return ++polls == 3; }});
  EXPECT_EQ(outcome.status, Status::Cancelled);
  EXPECT_LT(outcome.instructions, 100'000);
}

} // namespace
} // namespace swell::emulator
