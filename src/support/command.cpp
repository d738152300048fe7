#include "support/command.h"

#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/raw_ostream.h>

#include <unistd.h>

#include <cstdlib>

namespace swell {
namespace {

std::string_view commandName;
int commandErrorStatus = 1;

/// An error takes one line, whatever the names in it hold.
std::string errorLine(std::string_view message, std::string_view severity = "error") {
  std::string line = concat(commandName, ": ", severity, ": ");
  for (unsigned char character : message) {
    if (character < ' ')
      append(line, '\\', llvm::toHex({character}));
    else
      line += character;
  }
  return line + '\n';
}

/// Left to themselves, LLVM's streams would report a failed write as a fatal error, with status 1.
void checkStreams() {
  llvm::errs().clear_error();
  llvm::outs().flush();
  if (llvm::outs().has_error())
    abandonCommand("standard output: cannot be written: " + llvm::outs().error().message())();
}

} // namespace

void warn(std::string_view message) {
  llvm::errs() << errorLine(message, "warning");
}

int runCommand(std::string_view name, int errorStatus, llvm::function_ref<int()> body) {
  commandName = name;
  commandErrorStatus = errorStatus;
  // Streams that exist before the check is registered are destroyed after it has run.
  checkStreams();
  std::atexit(checkStreams);
  try {
    return body();
  } catch (const std::bad_alloc&) {
    llvm::errs() << errorLine("out of memory");
  } catch (const std::exception& error) {
    llvm::errs() << errorLine(error.what());
  }
  return errorStatus;
}

std::function<void()> abandonCommand(std::string_view message) {
  return [line = errorLine(message)] {
    [[maybe_unused]] ssize_t written = write(STDERR_FILENO, line.data(), line.size());
    _exit(commandErrorStatus);
  };
}

void dropLlvmFlags() {
  llvm::cl::getRegisteredOptions(); // registers those that would come late
  llvm::cl::ResetCommandLineParser();
}

} // namespace swell
