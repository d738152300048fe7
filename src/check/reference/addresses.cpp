#include "check/reference/addresses.h"

namespace swell::check {
namespace {

bool isSegment(Space space) {
  return space == Space::Local || space == Space::Private || space == Space::Region;
}

} // namespace

Scalar castAddress(Scalar pointer, Space from, Space to) {
  constexpr uint64_t segmentNull = 0xffff'ffff;
  bool narrowResult = isSegment(to) || to == Space::Constant32;
  if (pointer.unknown)
    return Scalar::doubtful(pointer.doubt, narrowResult ? 32 : 64);
  if (isSegment(from)) {
    if (pointer.bits == segmentNull && !pointer.object)
      return {};
    pointer.bits |= from == Space::Private ? privateBase : localBase;
    // The aperture is the runtime's choice.
    return pointer.object ? pointer : Scalar::doubtful(Doubt::Open, 64, pointer.bits);
  }
  if (isSegment(to) && pointer.bits == 0)
    return {.bits = segmentNull};
  if (narrowResult)
    pointer.bits &= lowMask(32);
  return pointer;
}

} // namespace swell::check
