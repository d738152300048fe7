// Moves between lanes, and between registers that are not plainly named.

#include "emulator/semantics/bits.h"
#include "emulator/semantics/semantics.h"
#include "emulator/wave.h"

namespace swell::emulator {

using namespace target;

namespace {

void readFirstLane(Wave& wave, const Step& step) {
  wave.write(step.results[0], wave.readLane(step, 0, wave.exec() ? std::countr_zero(wave.exec()) : 0));
}

void readLane(Wave& wave, const Step& step) {
  wave.write(step.results[0], wave.readLane(step, 0, wave.readSource(step, 1) % wave.size));
}

void writeLane(Wave& wave, const Step& step) {
  wave.vector(step.results[0].code)[wave.readSource(step, 1) % wave.size] = uint32_t(wave.readSource(step, 0));
}

/// What a lane does when its source lane is not active.
enum class Inactive : uint8_t { Fetch, Zero, Skip };

template <typename SourceLane>
void gather(Wave& wave, const Step& step, unsigned slot, Inactive inactive, SourceLane sourceLane) {
  Lanes values = wave.vector(step.sources[slot].code);
  Lanes& result = wave.vector(step.results[0].code);
  uint64_t exec = wave.exec();
  if (exec == wave.allLanes()) {
    for (unsigned lane = 0, size = wave.size; lane < size; ++lane)
      result[lane] = values[sourceLane(lane)];
    return;
  }
  forEachLane(exec, [&](unsigned lane) {
    unsigned source = sourceLane(lane);
    if (inactive == Inactive::Fetch || (exec >> source & 1))
      result[lane] = values[source];
    else if (inactive == Inactive::Zero)
      result[lane] = 0;
  });
}

/// `op_sel` holds the bits for fetching inactive lanes and for bound control.
template <bool crossesRows, bool selectsPerLane>
void permuteRows(Wave& wave, const Step& step) {
  uint8_t controls = step.modifiers.opSel;
  uint64_t selects = selectsPerLane ? 0 : uint32_t(wave.readSource(step, 1)) | wave.readSource(step, 2) << 32;
  gather(wave, step, 0,
         controls & 1   ? Inactive::Fetch
         : controls & 2 ? Inactive::Zero
                        : Inactive::Skip,
         [&](unsigned lane) {
           uint64_t column = selectsPerLane ? wave.readLane(step, 1, lane) : selects >> lane % 16 * 4;
           return ((lane & ~15) ^ (crossesRows ? 16 : 0)) | unsigned(column & 15);
         });
}

void exchangeHalves(Wave& wave, const Step& step) {
  if (wave.size == 64)
    gather(wave, step, 0, Inactive::Fetch, [](unsigned lane) { return lane ^ 32; });
}

/// Exchanges the odd rows of the first register with the even rows of the second.
template <unsigned rowSize>
void swapRows(Wave& wave, const Step& step) {
  Lanes& first = wave.vector(step.results[0].code);
  Lanes& second = wave.vector(step.results[1].code);
  Lanes oldFirst = first;
  Lanes oldSecond = second;
  forEachLane(wave.exec(), [&](unsigned lane) {
    if (lane & rowSize)
      first[lane] = oldSecond[lane - rowSize];
    else
      second[lane] = oldFirst[lane + rowSize];
  });
}

void swapRegisters(Wave& wave, const Step& step) {
  Lanes& first = wave.vector(step.results[0].code);
  Lanes& second = wave.vector(step.results[1].code);
  forEachLane(wave.exec(), [&](unsigned lane) { std::swap(first[lane], second[lane]); });
}

void swapHalves(Wave& wave, const Step& step) {
  unsigned firstShift = step.modifiers.opSel & 8 ? 16 : 0;
  unsigned secondShift = step.modifiers.opSel & 1 ? 16 : 0;
  Lanes& first = wave.vector(step.results[0].code);
  Lanes& second = wave.vector(step.results[1].code);
  forEachLane(wave.exec(), [&](unsigned lane) {
    uint32_t difference = (first[lane] >> firstShift ^ second[lane] >> secondShift) & 0xffff;
    first[lane] ^= difference << firstShift;
    second[lane] ^= difference << secondShift;
  });
}

template <bool indexesSource, bool indexesResult>
void moveRelative(Wave& wave, const Step& step) {
  Lanes& result = wave.indexedResult(uint64_t(step.results[0].code) + (indexesResult ? wave.m0() : 0));
  forEachLane(wave.exec(), [&](unsigned lane) {
    result[lane] = indexesSource ? wave.indexedSource(uint64_t(step.sources[0].code) + wave.m0())[lane]
                                 : uint32_t(wave.readLane(step, 0, lane));
  });
}

unsigned swizzledLane(unsigned pattern, unsigned lane) {
  unsigned mask = pattern & 31;
  if (pattern >= 0xe000)
    return bits::reverse(lane) >> 27 >> std::popcount(mask) | (lane & mask);
  if (pattern >= 0xc000) {
    unsigned amount = pattern >> 5 & 31;
    return (lane & mask) | ((pattern >> 10 & 1 ? lane - amount : lane + amount) & ~mask);
  }
  if (pattern >= 0x8000)
    return (lane & ~3) | (pattern >> lane % 4 * 2 & 3);
  return ((lane & mask) | pattern >> 5) ^ pattern >> 10;
}

void swizzle(Wave& wave, const Step& step) {
  gather(wave, step, 0, Inactive::Zero,
         [&](unsigned lane) { return (lane & 32) | (swizzledLane(uint16_t(step.modifiers.immediate), lane) & 31); });
  wave.waits.issue(wave, step, {Queue::Lds});
}

/// The lane that each lane's address names. On gfx10 and gfx11 each half of a wave64 keeps to itself.
Lanes addressedLanes(Wave& wave, const Step& step) {
  bool isSplit = wave.chip.generation == Generation::Gfx10 || wave.chip.generation == Generation::Gfx11;
  unsigned reach = (isSplit ? 32 : wave.size) - 1;
  uint32_t offset = step.modifiers.immediate;
  Lanes lanes = wave.vector(step.sources[0].code);
  for (unsigned lane = 0; lane < maxLanes; ++lane)
    lanes[lane] = (lane & ~reach) | ((lanes[lane] + offset) / 4 & reach);
  return lanes;
}

template <Inactive inactive>
void permuteBackward(Wave& wave, const Step& step) {
  Lanes sources = addressedLanes(wave, step);
  gather(wave, step, 1, inactive, [&](unsigned lane) { return sources[lane]; });
  wave.waits.issue(wave, step, {Queue::Lds});
}

void permuteForward(Wave& wave, const Step& step) {
  Lanes targets = addressedLanes(wave, step);
  Lanes received{};
  forEachLane(wave.exec(), [&](unsigned lane) { received[targets[lane]] = uint32_t(wave.readLane(step, 1, lane)); });
  forEachLane(wave.exec(), [&](unsigned lane) { wave.vector(step.results[0].code)[lane] = received[lane]; });
  wave.waits.issue(wave, step, {Queue::Lds});
}

} // namespace

void addCrossLaneSemantics(SemanticsTable& table) {
  using enum Opcode;
  table.add({
      {v_readfirstlane_b32, readFirstLane},
      {v_readlane_b32, readLane},
      {v_writelane_b32, writeLane},
      {v_permlane16_b32, permuteRows<false, false>},
      {v_permlanex16_b32, permuteRows<true, false>},
      {v_permlane16_var_b32, permuteRows<false, true>},
      {v_permlanex16_var_b32, permuteRows<true, true>},
      {v_permlane64_b32, exchangeHalves},
      {v_permlane16_swap_b32, swapRows<16>},
      {v_permlane32_swap_b32, swapRows<32>},
      {v_swap_b32, swapRegisters},
      {v_swap_b16, swapHalves},
      {v_movrels_b32, moveRelative<true, false>},
      {v_movreld_b32, moveRelative<false, true>},
      {v_movrelsd_b32, moveRelative<true, true>},
      {ds_swizzle_b32, swizzle},
      {ds_permute_b32, permuteForward},
      {ds_bpermute_b32, permuteBackward<Inactive::Zero>},
      {ds_bpermute_fi_b32, permuteBackward<Inactive::Fetch>},
  });
}

} // namespace swell::emulator
