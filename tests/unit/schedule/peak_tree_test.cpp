#include "schedule/peak_tree.h"

#include <gtest/gtest.h>

#include <random>

namespace swell::schedule {
namespace {

TEST(PeakTree, AgreesWithAnArray) {
  std::mt19937 random(1);
  for (uint32_t size : {1, 2, 7, 64, 100}) {
    std::vector<int32_t> counts(size);
    std::ranges::generate(counts, [&] { return 1000 + random() % 50; });
    PeakTree tree(counts);
    for (int step = 0; step < 200; ++step) {
      const uint32_t first = random() % (size + 1);
      const uint32_t end = random() % (size + 1);
      const int32_t change = step % 2 ? 0 : int32_t(random() % 21) - 10;
      tree.add(first, end, change);
      int32_t peak = 0;
      for (uint32_t position = first; position < end; ++position)
        peak = std::max(peak, counts[position] += change);
      ASSERT_EQ(tree.peak(first, end), peak);
      ASSERT_EQ(tree.peak(), std::ranges::max(counts));
    }
  }
}

} // namespace
} // namespace swell::schedule
