// The layouts of immediates and the ranges of offsets, by generation.

#include "target/isa/immediates.h"

#include <algorithm>

namespace swell::target {
namespace {

OffsetRange signedBits(unsigned width) {
  int64_t half = int64_t(1) << (width - 1);
  return {-half, half - 1};
}

OffsetRange withoutNegatives(OffsetRange range) {
  return {0, range.maximum, range.multiple};
}

OffsetRange scalarOffsets(const Subtarget& subtarget, const OpcodeInfo& opcode) {
  if (subtarget.generation == Generation::Gfx7)
    return {0, subtarget.has(Feature::ScalarLiteralOffset) ? INT32_MAX : 255 * 4, 4};
  OffsetRange range = signedBits(subtarget.generation == Generation::Gfx12 ? 24 : 21);
  range.multiple = std::clamp<unsigned>(opcode.accessBytes, 1, 4);
  // With a negative offset, its sum with the scalar offset must not be negative: the manuals call that illegal.
  return withoutNegatives(range);
}

OffsetRange flatOffsets(const Subtarget& subtarget, Format format) {
  if (!subtarget.has(Feature::FlatOffsets) || (format == Format::Flat && subtarget.has(Feature::FlatSegmentOffsetBug)))
    return {};
  if (subtarget.generation == Generation::Gfx12)
    return signedBits(24);
  OffsetRange range = signedBits(subtarget.generation == Generation::Gfx10 ? 12 : 13);
  bool hasScratchBug =
      subtarget.has(Feature::NegativeScratchOffsetBug) || subtarget.has(Feature::NegativeUnalignedScratchOffsetBug);
  return format == Format::Flat || (format == Format::Scratch && hasScratchBug) ? withoutNegatives(range) : range;
}

} // namespace

WaitCounts waitCountLimits(Generation generation) {
  return {generation >= Generation::Gfx9 ? 63u : 15u, 7, generation >= Generation::Gfx10 ? 63u : 15u};
}

uint16_t packWaitCounts(Generation generation, WaitCounts counts) {
  WaitCounts limits = waitCountLimits(generation);
  unsigned vm = std::min(counts.vm, limits.vm);
  unsigned exp = std::min(counts.exp, limits.exp);
  unsigned lgkm = std::min(counts.lgkm, limits.lgkm);
  if (generation >= Generation::Gfx11)
    return exp | lgkm << 4 | vm << 10;
  return (vm & 15) | exp << 4 | lgkm << 8 | vm >> 4 << 14;
}

WaitCounts unpackWaitCounts(Generation generation, uint16_t immediate) {
  WaitCounts limits = waitCountLimits(generation);
  unsigned bits = immediate;
  if (generation >= Generation::Gfx11)
    return {bits >> 10, bits & 7, bits >> 4 & 63};
  return {((bits & 15) | bits >> 14 << 4) & limits.vm, bits >> 4 & 7, bits >> 8 & limits.lgkm};
}

bool hasDppControl(const Subtarget& subtarget, int control) {
  using namespace dpp;
  if (!subtarget.has(Feature::Dpp) || control < 0)
    return false;
  if (control < rowShiftLeft || control == rowMirror || control == rowHalfMirror)
    return true;
  if (control < waveShiftLeft)
    return control % 16 != 0;
  if (control < rowShare) {
    bool exists = control < rowMirror ? control % 4 == 0 : control <= rowBroadcast31;
    return exists && subtarget.has(Feature::DppWavefrontControls);
  }
  if (control < rowXorMask && subtarget.has(Feature::Dpp64Bit))
    return true;
  return control < rowXorMask + 16 && subtarget.has(Feature::DppRowShare);
}

OffsetRange offsetRange(const Subtarget& subtarget, Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  switch (details.format) {
  case Format::Smem:
    return scalarOffsets(subtarget, details);
  case Format::Ds:
    if (details.has(Flag::TwoAddress)) {
      unsigned unit = details.accessBytes * (details.has(Flag::Stride64) ? 64 : 1);
      return {0, 255 * unit, unit};
    }
    return {0, 0xffff};
  case Format::Flat:
  case Format::Global:
  case Format::Scratch:
    return flatOffsets(subtarget, details.format);
  case Format::Mubuf:
  case Format::Mtbuf:
    return {0, subtarget.generation == Generation::Gfx12 ? 0x7fffff : 0xfff};
  default:
    return {};
  }
}

} // namespace swell::target
