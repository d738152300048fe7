// Turns a crash, an endless loop or runaway memory in LLVM's bitcode reader into an error, with signal handlers and a
// timer.

#include "import/reader_faults.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <sys/resource.h>
#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <new>

namespace swell::import {
namespace {

// Sound bitcode takes about 0.1 s and 20 MB for each MB.
constexpr double baseSeconds = 3;
constexpr double secondsPerByte = 4e-6;
constexpr size_t baseMemory = 512 << 20;
constexpr size_t memoryPerByte = 256;
constexpr int ticksPerSecond = 20;

std::atomic<unsigned> readers = 0;
std::function<void()> quitProcess;
std::atomic<long> ticksLeft = 0;
size_t mostMemory = 0;

size_t peakMemory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return size_t(usage.ru_maxrss) << 10;
}

/// The heap may be corrupt or locked, so this neither allocates nor unwinds.
void quitIfReading(void* = nullptr) {
  if (readers)
    quitProcess();
}

void onTick(int) {
  if (readers && (--ticksLeft < 0 || peakMemory() > mostMemory))
    quitProcess();
}

void onFailedAllocation(void*, const char*, bool) {
  quitIfReading();
  throw std::bad_alloc();
}

void onFatalError(void*, const char* reason, bool) {
  quitIfReading();
  llvm::errs() << "LLVM ERROR: " << reason << '\n';
}

} // namespace

ReadingBitcode::ReadingBitcode() {
  ++readers;
}

ReadingBitcode::~ReadingBitcode() {
  --readers;
}

void onReaderFault(size_t inputBytes, std::function<void()> quit) {
  quitProcess = std::move(quit);
  ticksLeft = long(ticksPerSecond * (baseSeconds + secondsPerByte * double(inputBytes)));
  mostMemory = peakMemory() + baseMemory + memoryPerByte * inputBytes;
  llvm::sys::AddSignalHandler(quitIfReading, nullptr);
  llvm::install_bad_alloc_error_handler(onFailedAllocation);
  llvm::install_fatal_error_handler(onFatalError);
  std::set_new_handler([] { onFailedAllocation(nullptr, "", false); });

  // This timer counts the processor's time, so a busy machine does not run it down.
  std::signal(SIGVTALRM, onTick);
  constexpr timeval tick{0, 1'000'000 / ticksPerSecond};
  constexpr itimerval timer{tick, tick};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

} // namespace swell::import
