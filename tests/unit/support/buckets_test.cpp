#include "support/buckets.h"

#include <gtest/gtest.h>

namespace swell {
namespace {

TEST(Buckets, GroupsByKeyAndKeepsOrder) {
  const Buckets<char>::Entry entries[] = {{2, 'a'}, {0, 'b'}, {2, 'c'}, {3, 'd'}, {2, 'e'}};
  Buckets<char> buckets(5, entries);
  auto text = [&](uint32_t key) { return std::string(buckets[key].begin(), buckets[key].end()); };
  EXPECT_EQ(text(0), "b");
  EXPECT_EQ(text(1), "");
  EXPECT_EQ(text(2), "ace");
  EXPECT_EQ(text(3), "d");
  EXPECT_EQ(text(4), "");
}

} // namespace
} // namespace swell
