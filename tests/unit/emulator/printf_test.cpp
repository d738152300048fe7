#include "emulator/host/printf.h"

#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <vector>

namespace swell::emulator {
namespace {

void add(std::vector<uint64_t>& words, const char* text) {
  size_t first = words.size();
  words.resize(first + std::strlen(text) / 8 + 1);
  std::memcpy(&words[first], text, std::strlen(text));
}

void add(std::vector<uint64_t>& words, double number) {
  words.push_back(std::bit_cast<uint64_t>(number));
}

void add(std::vector<uint64_t>& words, std::integral auto number) {
  words.push_back(number);
}

std::string print(auto... parts) {
  std::vector<uint64_t> words;
  (add(words, parts), ...);
  return formatPrintf(words);
}

TEST(Printf, FormatsAsTheCLibraryDoes) {
  EXPECT_EQ(print("%d %hhu %lu %04x%%", 0xffff'ffffu, 257, -1ll, 255), "-1 1 18446744073709551615 00ff%");
  EXPECT_EQ(print("[%*.*f] [%-4c] [%.f]", 7, 2, 0.125, 'x', 2.5), "[   0.12] [x   ] [2]");
  EXPECT_EQ(print("%.3s %10s %d", "a longer string", "12345678", 5), "a l   12345678 5");
}

TEST(Printf, SurvivesAWrongFormat) {
  EXPECT_EQ(print("%d, %d and %s", 1), "1, ");
  EXPECT_EQ(print("%n%y%d%", 0, 0, 3), "3");
  EXPECT_EQ(print("%999999999d", 1).size(), 65536u);
}

} // namespace
} // namespace swell::emulator
