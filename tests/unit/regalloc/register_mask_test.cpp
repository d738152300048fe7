#include "regalloc/register_mask.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace swell::regalloc {
namespace {

Register findRunSlowly(const std::bitset<RegisterMask::capacity>& bits, unsigned count, unsigned alignment) {
  for (unsigned first = 0; first + count <= bits.size(); first += alignment)
    if ((~bits >> first << (bits.size() - count)).none())
      return first;
  return noRegister;
}

TEST(RegisterMask, AgreesWithABitset) {
  std::mt19937 random(1);
  RegisterMask mask;
  std::bitset<RegisterMask::capacity> bits;
  for (int round = 0; round < 5000; ++round) {
    unsigned count = 1 + random() % 32;
    unsigned first = random() % (RegisterMask::capacity - count + 1);
    bool adds = random() % 2;
    adds ? mask.add(first, count) : mask.remove(first, count);
    for (unsigned number = first; number < first + count; ++number)
      bits[number] = adds;

    unsigned wanted = 1 + random() % 32;
    unsigned alignment = 1 << random() % 3;
    ASSERT_EQ(mask.count(), bits.count());
    ASSERT_EQ(mask.findRun(wanted, alignment), findRunSlowly(bits, wanted, alignment));
  }
}

} // namespace
} // namespace swell::regalloc
