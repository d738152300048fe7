#pragma once

#include <llvm/Support/raw_ostream.h>

#include <chrono>
#include <functional>
#include <mutex>
#include <string>

namespace swell {

/// Shows how far a long run has come, on one line of a terminal, and erases that line at the end.
class ProgressLine {
public:
  using Clock = std::chrono::steady_clock;

  /// Nothing appears until `delay` has passed.
  explicit ProgressLine(std::string label, llvm::raw_ostream& stream = llvm::errs(),
                        Clock::duration delay = std::chrono::seconds(1));
  ~ProgressLine();

  /// A function that takes the share that is done, from any thread. It is empty unless the stream is a terminal.
  std::function<void(double share)> updater();

private:
  void update(double share);

  std::string label;
  llvm::raw_ostream& stream;
  Clock::time_point start;
  std::mutex mutex;
  int shownPercent = -1;
};

} // namespace swell
