// The reader of launch files, which must also read back what is printed of them.

#include "refusal.h"

#include "emulator/launch.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace swell::emulator;
  constexpr size_t largestPrinted = 1 << 16;
  std::string_view text(reinterpret_cast<const char*>(data), size);
  // It must not read this machine's files, however the key is spelt.
  if (text.find("file") != std::string_view::npos || text.find("\\u") != std::string_view::npos)
    return -1;
  std::vector<Launch> launches;
  try {
    launches = parseLaunches(text);
  } catch (const swell::Error& error) {
    if (isInternal(error))
      throw;
  }
  for (const Launch& launch : launches)
    for (const LaunchArgument& argument : launch.arguments)
      if (argument.bytes.size() > largestPrinted)
        return 0;
  if (!launches.empty())
    parseLaunches(printLaunches(launches));
  return 0;
}
