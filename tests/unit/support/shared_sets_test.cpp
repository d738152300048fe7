#include "support/shared_sets.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

namespace swell {
namespace {

TEST(SharedSets, AgreeWithPlainSets) {
  std::mt19937 random(1);
  for (uint32_t limit : {1, 64, 65, 512, 513, 40000}) {
    SharedSets sets(limit);
    std::vector<SharedSets::Set> shared{SharedSets::empty};
    std::vector<std::set<uint32_t>> plain(1);
    for (int step = 0; step < 300; ++step) {
      size_t one = random() % shared.size();
      size_t other = random() % shared.size();
      uint32_t number = random() % limit;
      std::set<uint32_t> made = plain[one];
      if (step % 8 == 0) {
        shared.push_back(sets.above(shared[one], number));
        made.erase(made.begin(), made.upper_bound(number));
      } else if (step % 4 == 0) {
        shared.push_back(sets.below(shared[one], number + 1));
        made.erase(made.upper_bound(number), made.end());
      } else if (step % 4 == 1) {
        shared.push_back(sets.unite(shared[one], shared[other]));
        made.insert(plain[other].begin(), plain[other].end());
      } else {
        std::array added{number / 2, number * 7 / 8, number};
        shared.push_back(sets.with(shared[one], added));
        made.insert(added.begin(), added.end());
      }
      plain.push_back(made);
      EXPECT_EQ(sets.contains(shared.back(), number), made.contains(number));
    }

    std::vector<uint32_t> sums = sets.sums(shared, [](uint32_t number) { return number; });
    std::vector<uint32_t> holders(limit, UINT32_MAX);
    for (uint32_t index = 0; index < shared.size(); ++index) {
      std::set<uint32_t> listed;
      sets.forEachWhile(shared[index], [&](uint32_t number) { return listed.insert(number).second; });
      EXPECT_EQ(listed, plain[index]);
      EXPECT_TRUE(listed.empty() ? shared[index] == SharedSets::empty : sets.first(shared[index]) == *listed.begin());
      EXPECT_EQ(sums[index], std::accumulate(listed.begin(), listed.end(), 0u));
      for (uint32_t number : listed)
        holders[number] = index;
    }
    EXPECT_EQ(sets.lastHolders(shared), holders);
  }
}

TEST(SharedSets, AnOperationThatChangesNothingGivesTheSameSet) {
  SharedSets sets(1000);
  SharedSets::Set small = sets.with(SharedSets::empty, std::array{3u, 900u});
  SharedSets::Set large = sets.with(small, std::array{500u});
  EXPECT_EQ(sets.unite(small, large), large);
  EXPECT_EQ(sets.below(large, 901), large);
  EXPECT_EQ(sets.with(large, std::array{3u}), large);
  EXPECT_EQ(sets.below(large, 3), SharedSets::empty);
}

} // namespace
} // namespace swell
