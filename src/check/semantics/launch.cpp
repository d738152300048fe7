// What a work-item can ask about its launch.

#include "check/semantics/semantics.h"

namespace swell::check {
namespace {

template <auto Query>
void query(Wave& wave, const Operation& operation) {
  if (wave.entry && !operation.name.ends_with("wavefrontsize"))
    undecided("a shader has no ", operation.name);
  for (unsigned lane : wave.active)
    *wave.out(operation, lane) = Query(wave, lane);
}

template <unsigned Axis>
Scalar itemId(const Wave& wave, unsigned lane) {
  uint32_t item = wave.firstItem + lane;
  for (unsigned axis = 0; axis != Axis; ++axis)
    item /= wave.dispatch.groupSize[axis];
  return {.bits = item % wave.dispatch.groupSize[Axis]};
}

template <unsigned Axis>
Scalar groupId(const Wave& wave, unsigned) {
  return {.bits = wave.dispatch.groupId[Axis]};
}

template <Scalar Dispatch::* Member>
Scalar pointer(const Wave& wave, unsigned) {
  return wave.dispatch.*Member;
}

Scalar waveSize(const Wave& wave, unsigned) {
  return {.bits = wave.dispatch.hardware.waveSize};
}
Scalar waveId(const Wave& wave, unsigned) {
  return {.bits = wave.firstItem / wave.dispatch.hardware.waveSize};
}

constexpr Meaning meanings[] = {
    {"llvm.amdgcn.workitem.id.x", query<itemId<0>>},
    {"llvm.amdgcn.workitem.id.y", query<itemId<1>>},
    {"llvm.amdgcn.workitem.id.z", query<itemId<2>>},
    {"llvm.amdgcn.workgroup.id.x", query<groupId<0>>},
    {"llvm.amdgcn.workgroup.id.y", query<groupId<1>>},
    {"llvm.amdgcn.workgroup.id.z", query<groupId<2>>},
    {"llvm.amdgcn.dispatch.ptr", query<pointer<&Dispatch::packet>>},
    {"llvm.amdgcn.implicitarg.ptr", query<pointer<&Dispatch::implicitArguments>>},
    {"llvm.amdgcn.kernarg.segment.ptr", query<pointer<&Dispatch::arguments>>},
    {"llvm.amdgcn.wavefrontsize", query<waveSize>},
    {"llvm.amdgcn.wave.id", query<waveId>},
};

} // namespace

std::span<const Meaning> launchMeanings() {
  return meanings;
}

} // namespace swell::check
