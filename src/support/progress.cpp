#include "support/progress.h"

#include "support/text.h"

namespace swell {

ProgressLine::ProgressLine(std::string label, llvm::raw_ostream& stream, Clock::duration delay)
    : label(std::move(label)), stream(stream), start(Clock::now() + delay) {}

ProgressLine::~ProgressLine() {
  if (shownPercent >= 0)
    stream << "\r\033[K";
}

std::function<void(double)> ProgressLine::updater() {
  if (!stream.is_displayed())
    return {};
  return [this](double share) { update(share); };
}

void ProgressLine::update(double share) {
  if (Clock::now() < start)
    return;
  std::scoped_lock lock(mutex);
  if (int percent = int(100 * share); percent > shownPercent) {
    shownPercent = percent;
    stream << concat('\r', label, ": ", percent, '%');
  }
}

} // namespace swell
