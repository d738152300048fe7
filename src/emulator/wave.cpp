#include "emulator/wave.h"

#include "emulator/isa/fields.h"

#include <cstring>

namespace swell::emulator {

using namespace target;

void Garbage::fill(void* bytes, size_t size) {
  auto next = [this] {
    state += 0x9e37'79b9'7f4a'7c15;
    uint64_t mixed = (state ^ state >> 29) * 0xbf58'476d'1ce4'e5b9;
    return mixed ^ mixed >> 32;
  };
  auto* at = static_cast<uint8_t*>(bytes);
  for (; size >= 8; size -= 8, at += 8) {
    uint64_t word = next();
    std::memcpy(at, &word, 8);
  }
  for (; size; --size)
    *at++ = uint8_t(next());
}

Region* Run::findRegion(uint64_t address) {
  Region* region = memory.find(address);
  if (region) {
    std::shift_right(recentRegions.begin(), recentRegions.end(), 1);
    recentRegions[0] = region;
  }
  return region;
}

Lanes& Wave::indexedResult(uint64_t name) {
  if (name - code::firstVgpr >= run.granted.vgprs)
    report(Status::BrokenRule, "an index reaches v", int64_t(name - code::firstVgpr), ", but the descriptor declares ",
           run.granted.vgprs, " VGPRs");
  return vector(OperandCode(name));
}

uint64_t Wave::readSpecial(Operand operand, OperandType type) const {
  if (isConstant(operand))
    return constantValue(type, operand);
  // An aperture is a 64-bit value whose low half is all that a 32-bit read sees.
  uint64_t width = operand.dwords > 1 ? UINT64_MAX : UINT32_MAX;
  switch (operand.code) {
  case code::none:
  case code::null:
    return 0;
  case code::sharedBase:
    return layout::sharedAperture & width;
  case code::sharedLimit:
    return (layout::sharedAperture + UINT32_MAX) & width;
  case code::privateBase:
    return layout::privateAperture & width;
  case code::privateLimit:
    return (layout::privateAperture + UINT32_MAX) & width;
  case code::vccZero:
    return (pairAt(code::vcc) & allLanes()) == 0;
  case code::execZero:
    return exec() == 0;
  case code::scc:
    return scc;
  default:
    if (operand.code < code::flatScratch || operand.code >= code::xnackMask + 2)
      report(Status::Unsupported, "the emulator does not model operand code ", operand.code, " here");
    return pairAt(operand.code) & width;
  }
}

} // namespace swell::emulator
