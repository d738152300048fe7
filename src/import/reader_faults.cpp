#include "import/reader_faults.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Signals.h>

#include <unistd.h>

#include <atomic>
#include <new>

namespace swell::import {
namespace {

std::atomic<unsigned> readers = 0;
std::string message;
int exitStatus = 0;

/// The heap may be corrupt or locked, so this neither allocates nor unwinds.
void exitIfReading(void*) {
  if (!readers)
    return;
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(exitStatus);
}

void onFailedAllocation(void*, const char*, bool) {
  exitIfReading(nullptr);
  throw std::bad_alloc();
}

} // namespace

ReadingBitcode::ReadingBitcode() {
  ++readers;
}

ReadingBitcode::~ReadingBitcode() {
  --readers;
}

void exitOnReaderFault(const std::string& prefix, int status) {
  message = prefix + "the bitcode is damaged: LLVM's reader faulted on it, or ran out of memory\n";
  exitStatus = status;
  llvm::sys::AddSignalHandler(exitIfReading, nullptr);
  llvm::install_bad_alloc_error_handler(onFailedAllocation);
}

} // namespace swell::import
