// llc's code keeps the emulator honest about instructions and sequences that swell never emits.

#include "llc.h"

#include "support/error.h"
#include "support/files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

namespace swell::fuzz {
namespace {

/// Where llc 22 breaks a rule of the hardware: see docs/emulator.md.
constexpr const char* withoutKnownFaults[] = {
    "-amdgpu-enable-vopd=0",  // pairs whose sources have the same parity, on gfx11
    "-amdgpu-dpp-combine=0",  // DPP on reversed operands
    "-mattr=-mad-mix-insts",  // v_mad_mix flushes half denormals
    "-mattr=-load-store-opt", // gives a load to LDS an offset that moves its LDS address too
};

bool succeeds(const std::vector<std::string>& command) {
  constexpr unsigned seconds = 30;
  std::vector<llvm::StringRef> words(command.begin(), command.end());
  bool couldNotStart = false;
  int status =
      llvm::sys::ExecuteAndWait(words[0], words, std::nullopt, {"", "", ""}, seconds, 0, nullptr, &couldNotStart);
  if (couldNotStart)
    fail("cannot run ", command[0]);
  return status == 0;
}

} // namespace

std::optional<std::string> compileWithLlc(const TestCase& test) {
  llvm::SmallString<128> folder;
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("swell-fuzz", folder))
    fail("cannot make a temporary folder: ", error.message());
  llvm::scope_exit removeFolder([&] { llvm::sys::fs::remove_directories(folder); });
  const std::string stem = concat(std::string_view(folder.str()), "/case");
  // Without flat scratch, llc 22 passes such arguments in the registers of the scratch resource.
  writeFile(stem + ".ll", test.launch ? llvm::join(llvm::split(test.module, " inreg"), "") : test.module);

  const std::string tools = SWELL_LLVM_TOOLS;
  std::vector<std::string> llc = {tools + "/llc",
                                  "-mcpu=" + test.options.processor,
                                  "-mattr=" + test.options.features,
                                  concat("-O", test.options.optimization),
                                  "-filetype=obj",
                                  "-disable-symbolication",
                                  stem + ".ll"};
  llc.insert(llc.end(), std::begin(withoutKnownFaults), std::end(withoutKnownFaults));
  if (!succeeds(llc) || !succeeds({tools + "/ld.lld", "-shared", stem + ".o", "-o", stem + ".hsaco"}))
    return std::nullopt;
  return readFile(stem + ".hsaco");
}

} // namespace swell::fuzz
