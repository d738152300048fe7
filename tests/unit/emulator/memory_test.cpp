#include "emulator/memory.h"

#include "support/error.h"

#include <gtest/gtest.h>

#include <array>

namespace swell::emulator {
namespace {

TEST(Memory, RefusesOverlapsAndGaps) {
  Memory memory;
  memory.map(1000, 100, "first");
  memory.map(1100, 100, "second");
  EXPECT_THROW(memory.map(1199, 1, "third"), Error);
  EXPECT_THROW(memory.map(901, 100, "third"), Error);
  std::array<uint8_t, 8> bytes{};
  EXPECT_NO_THROW(memory.read(1096, bytes));
  EXPECT_THROW(memory.read(1196, bytes), Error);
  EXPECT_EQ(memory.describe(1204), "byte 104 of second, which has 100 bytes");
  EXPECT_EQ(memory.describe(996), "4 bytes before first");
}

TEST(Memory, DescribesAnAddressByTheNearestEdge) {
  Memory memory;
  memory.map(0, 1000, "large");
  memory.map(1100, 4, "small");
  EXPECT_EQ(memory.describe(1004), "byte 1004 of large, which has 1000 bytes");
  EXPECT_EQ(memory.describe(1096), "4 bytes before small");
}

TEST(Memory, FillsEachPageOnce) {
  Memory memory;
  unsigned fills = 0;
  memory.fillLazily([&](uint64_t address, std::span<uint8_t> page) {
    ++fills;
    std::ranges::fill(page, uint8_t(address / Memory::pageSize));
  });
  std::array<uint8_t, 2> bytes{};
  memory.read(8 * Memory::pageSize - 1, bytes);
  memory.read(8 * Memory::pageSize - 1, bytes);
  EXPECT_EQ(bytes, (std::array<uint8_t, 2>{7, 8}));
  EXPECT_EQ(fills, 2u);
}

TEST(Memory, ReusesAnAddressOnlyWhenAllHaveBeenUsed) {
  Memory memory({.first = 1000, .end = 1600, .spacing = 100});
  EXPECT_EQ(memory.allocate(8, "kept").address, 1000u);
  memory.free(memory.allocate(8, "second").address);
  EXPECT_EQ(memory.describe(1204), "byte 4 of second, which has been freed");
  EXPECT_EQ(memory.allocate(8, "third").address, 1400u);
  EXPECT_EQ(memory.allocate(8, "fourth").address, 1200u);
  EXPECT_THROW(memory.allocate(8, "fifth"), Error);
}

TEST(Memory, GivesNoDispatchTheTagOfAnEarlierStore) {
  Memory memory;
  Region& region = memory.allocate(1, "buffer");
  memory.beginDispatch();
  region.noteStore();
  region.tags[0] = memory.dispatchTag();
  for (unsigned dispatch = 0; dispatch < 1000; ++dispatch) {
    memory.beginDispatch();
    ASSERT_NE(region.tags[0], memory.dispatchTag());
  }
}

TEST(Memory, ListsRunsOfStoredBytes) {
  Memory memory;
  Region& region = memory.map(1000, 5, "buffer");
  region.noteStore();
  std::ranges::copy(std::array<uint8_t, 5>{0, 1, tag::atomic, 0, 2}, region.tags.begin());
  std::vector<std::pair<uint64_t, size_t>> runs;
  memory.forEachStored(
      [&](uint64_t address, std::span<const uint8_t> bytes) { runs.emplace_back(address, bytes.size()); });
  EXPECT_EQ(runs, (decltype(runs){{1001, 2}, {1004, 1}}));
}

} // namespace
} // namespace swell::emulator
