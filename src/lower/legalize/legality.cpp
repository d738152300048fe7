// Says which types, integer operations and memory accesses selection takes on a processor. It changes nothing.

#include "lower/legalize/legality.h"

#include "lower/legalize/legalize.h"

namespace swell::lower {

using namespace ir;
using target::Feature;
using target::Generation;

namespace {

enum TypeSet : uint8_t { Bit = 1, Half = 2, Word = 4, Double = 8, Packed = 16 };

struct Legality {
  uint8_t types = 0;
  Generation since = Generation::Gfx7;
};

Legality legalityOf(Op op) {
  switch (op) {
  case Op::And:
  case Op::Or:
  case Op::Xor:
    return {Bit | Half | Word | Double | Packed};
  case Op::Add:
  case Op::Sub:
  case Op::Shl:
  case Op::LShr:
  case Op::AShr:
    return {Half | Word | Double | Packed};
  case Op::ICmp:
    return {Half | Word | Double};
  case Op::PtrAdd:
    return {Word | Double};
  case Op::Mul:
  case Op::SMin:
  case Op::SMax:
  case Op::UMin:
  case Op::UMax:
    return {Half | Word | Packed};
  case Op::UAddSat:
  case Op::USubSat:
  case Op::SAddSat:
  case Op::SSubSat:
    return {Half | Word | Packed, Generation::Gfx9};
  case Op::BytePermute:
    return {Word, Generation::Gfx8};
  case Op::Abs:
  case Op::MulHiU:
  case Op::MulHiS:
  case Op::MulWideU:
  case Op::MulWideS:
  case Op::Mul24U:
  case Op::Mul24S:
  case Op::MulHi24U:
  case Op::MulHi24S:
  case Op::FunnelShr:
  case Op::BitExtractU:
  case Op::BitExtractS:
  case Op::PopCount:
  case Op::FirstBitHigh:
  case Op::FirstBitLow:
  case Op::BitReverse:
    return {Word};
  default:
    return {};
  }
}

uint8_t classify(const target::Subtarget& subtarget, Type type) {
  if (type == i16)
    return subtarget.has(Feature::Instructions16Bit) ? Half : 0;
  if (type == v2i16)
    return subtarget.has(Feature::PackedInstructions) ? Packed : 0;
  return type == i32 ? Word : type == i64 ? Double : type == i1 ? Bit : 0;
}

/// Whether a flat address in this function can point into private memory.
bool mayAddressScratch(const Function& function) {
  return !function.isKernel() || !function.stackSlots.empty() || !function.callSignatures.empty() ||
         function.abi.entry.inputs.has(target::ImplicitInput::FlatScratchInit);
}

} // namespace

bool isLegalType(Type type) {
  if (type.isVector())
    return type.elementBits() >= 8 && type.bits() % 32 == 0 && type.dwords() <= maxTupleDwords;
  return !isOddInteger(type) && type.bits() <= 64;
}

bool hasLegalElements(const target::Subtarget& subtarget, Type type) {
  if (type.elementBits() == 16)
    return type.lanes() == 2 && subtarget.has(Feature::PackedInstructions);
  return (type.elementBits() == 32 || type.elementBits() == 64) && type.dwords() <= maxTupleDwords;
}

bool isLegalIntegerOperation(const target::Subtarget& subtarget, Op op, Type type) {
  Legality legality = legalityOf(op);
  return (legality.types & classify(subtarget, type)) && subtarget.generation >= legality.since;
}

bool isLegalAccess(const Function& function, const MemoryAccess& memory) {
  const target::Subtarget& subtarget = function.subtarget;
  unsigned bytes = memory.bytes;
  bool isDwordAligned = memory.alignment() >= std::min(bytes, 4u);
  bool isFullyAligned = memory.alignment() >= bytes;
  auto allows = [&](Feature feature) { return subtarget.has(Feature::UnalignedAccessMode) && subtarget.has(feature); };
  bool hasLdsBug = subtarget.has(Feature::LdsMisalignedBug) && !subtarget.has(Feature::CuMode) && bytes > 4;

  if (bytes == 32 || bytes == 64)
    return isDwordAligned && memory.isSimple() && memory.has(access::Invariant | access::Unclobbered) &&
           (memory.space == AddressSpace::Global || memory.space == AddressSpace::Constant);
  if (bytes == 0 || bytes > 16 || (bytes > 2 && bytes % 4 != 0))
    return false;
  switch (memory.space) {
  case AddressSpace::Local:
  case AddressSpace::Region:
    if (bytes > 8 && !subtarget.has(Feature::Ds128))
      return false;
    // Aligned dwords are faster than one misaligned access, and selection pairs them.
    return isFullyAligned || (!isDwordAligned && allows(Feature::UnalignedDsAccess) && !hasLdsBug);
  case AddressSpace::Private:
    // A buffer interleaves the lanes' private memory dword by dword.
    return (bytes <= 4 || subtarget.has(Feature::FlatScratchInstructions)) &&
           (isDwordAligned || allows(Feature::UnalignedScratchAccess));
  case AddressSpace::Flat:
    if (bytes > 4 && subtarget.generation < Generation::Gfx9 && mayAddressScratch(function))
      return false;
    return isFullyAligned || (!hasLdsBug && (isDwordAligned || allows(Feature::UnalignedScratchAccess)));
  default:
    return isDwordAligned || allows(Feature::UnalignedBufferAccess);
  }
}

} // namespace swell::lower
