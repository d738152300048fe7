#include "support/progress.h"

#include <gtest/gtest.h>

namespace swell {
namespace {

using namespace std::chrono_literals;

struct Terminal : llvm::raw_string_ostream {
  using raw_string_ostream::raw_string_ostream;
  bool is_displayed() const override { return true; }
};

std::string shownAfter(ProgressLine::Clock::duration delay) {
  std::string text;
  Terminal terminal(text);
  {
    ProgressLine line("work", terminal, delay);
    for (double share : {0.25, 0.251, 0.2, 1.0})
      line.updater()(share);
  }
  return text;
}

TEST(ProgressLine, RisesAndIsErased) {
  EXPECT_EQ(shownAfter(0s), "\rwork: 25%\rwork: 100%\r\033[K");
}

TEST(ProgressLine, StaysOutOfShortRunsAndFiles) {
  EXPECT_EQ(shownAfter(24h), "");
  EXPECT_FALSE(ProgressLine("work", llvm::nulls(), 0s).updater());
}

} // namespace
} // namespace swell
