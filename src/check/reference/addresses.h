#pragma once

#include "check/reference/value.h"

// The interpreter's map of flat addresses. Only those of the inputs are the machine's too; the rest are stand-ins.

namespace swell::check {

/// Each buffer of an input has a region to itself, and starts in the middle of it.
constexpr unsigned regionBits = 36;
constexpr uint64_t firstRegion = 1;
constexpr uint64_t regionCount = 1023;
constexpr uint64_t bufferAddress(uint64_t index) {
  return (2 * (firstRegion + index % regionCount) + 1) << (regionBits - 1);
}
constexpr bool isInputAddress(uint64_t address) {
  return (address >> regionBits) - firstRegion < regionCount;
}

constexpr uint64_t symbolBase = uint64_t(1) << 48;
constexpr uint64_t argumentBase = uint64_t(2) << 48;
constexpr uint64_t packetBase = uint64_t(3) << 48;
constexpr uint64_t localBase = uint64_t(4) << 48;
constexpr uint64_t privateBase = uint64_t(5) << 48;
/// Within LDS: where the launch's own share starts, and how far apart its pieces lie.
constexpr uint64_t dynamicLocalBase = localBase + 0x4000'0000;
constexpr uint64_t dynamicLocalStride = 0x10'0000;
/// Where the LDS of a kernel's argument lies. Variables of no size share the piece before the first.
constexpr uint64_t localArgumentAddress(uint64_t index) {
  return dynamicLocalBase + (index + 1) * dynamicLocalStride;
}

constexpr bool isLocalAddress(uint64_t address) {
  return address >> 48 == localBase >> 48;
}
constexpr bool isPrivateAddress(uint64_t address) {
  return address >> 48 == privateBase >> 48;
}

/// What an addrspacecast gives.
Scalar castAddress(Scalar pointer, Space from, Space to);

} // namespace swell::check
