#include "runtime/settings.h"

#include "support/error.h"

#include <llvm/Support/FileSystem.h>

#include <cstring>
#include <sstream>
#include <unistd.h>

namespace swell::runtime {

namespace {

constexpr const char* variable = "SWELL_RUN_SETTINGS";
constexpr const char* standIn = "libswell-hip.so";

void forEachField(auto& settings, auto& unwrittenReads, auto visit) {
  auto& options = settings.options;
  [&](auto&... fields) { (visit(fields), ...); }(settings.processor, settings.traces, settings.keepsGoing,
                                                 unwrittenReads, options.instructionLimit, options.checkRules,
                                                 options.checkLdsRaces, options.exactApproximations,
                                                 options.dynamicStackBytes, options.garbageSeed, options.threads);
}

void prependPath(const char* name, const std::string& path) {
  const char* old = std::getenv(name);
  setenv(name, (old && *old ? concat(path, ':', old) : path).c_str(), /*replace=*/true);
}

} // namespace

Settings Settings::fromEnvironment() {
  const char* text = std::getenv(variable);
  std::istringstream stream(text ? text : "");
  Settings settings;
  int unwrittenReads = 0;
  forEachField(settings, unwrittenReads, [&](auto& field) { stream >> field; });
  settings.options.unwrittenReads = emulator::UnwrittenReads(unwrittenReads);
  if (!stream || !emulator::findProcessor(settings.processor))
    fail("this is swell's stand-in for HIP; start the program with swell-run --mcpu=PROCESSOR -- PROGRAM");
  return settings;
}

void startProgram(std::span<const std::string> command, const Settings& settings, const std::string& libraries) {
  std::string path = concat(libraries, '/', standIn);
  if (!llvm::sys::fs::exists(path))
    fail(path, " is missing from this installation");
  std::ostringstream stream;
  auto unwrittenReads = int(settings.options.unwrittenReads);
  forEachField(settings, unwrittenReads, [&](const auto& field) { stream << field << ' '; });
  setenv(variable, stream.str().c_str(), /*replace=*/true);
  // The folder has a library for each name of HIP's. Preloading wins even where an RPATH finds the real one first.
  prependPath("LD_LIBRARY_PATH", libraries);
  prependPath("LD_PRELOAD", path.find(' ') == std::string::npos ? path : standIn);

  std::vector<char*> arguments;
  for (const std::string& argument : command)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  fail("cannot run ", command[0], ": ", std::strerror(errno));
}

} // namespace swell::runtime
