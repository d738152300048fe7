// Chooses how each kind of memory instruction forms its address: what goes in vector registers, in scalar ones and in
// the offset field.

#include "select/memory/addressing.h"

#include "select/integer/integers.h"
#include "select/memory/global_data_share.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"

#include <bit>

namespace swell::select {
namespace {

using ir::AddressSpace;
using ir::Op;
using mir::Operand;
using target::OffsetRange;

/// The last dword of a resource that describes all of memory as 32-bit data, on gfx7.
constexpr uint32_t addr64Format = 0xf000;

/// Moves the constants that `pointer` adds into `offset`.
void peelConstants(const ir::Function& function, ir::Value& pointer, int64_t& offset) {
  constexpr unsigned maxDepth = 4; // every access walks anew, and lowering has folded the long chains
  for (unsigned depth = 0; depth < maxDepth && isSum(function, pointer); ++depth) {
    const auto constant = function.signedConstant(function.operand(pointer, 1));
    if (!constant)
      return;
    offset = ir::signExtend(uint64_t(offset) + uint64_t(*constant), function.type(pointer).bits());
    pointer = function.operand(pointer, 0);
  }
}

bool hasFrameRegister(const Context& context) {
  return context.machine.kind == mir::FunctionKind::Callable;
}

Address at(Path path, int32_t offset) {
  Address address;
  address.path = path;
  address.modifiers.immediate = offset;
  return address;
}

} // namespace

mir::Instruction& emitAccess(Context& context, Opcode opcode, const Address& address, const Operand& result,
                             llvm::ArrayRef<Operand> data, Operand implicit) {
  const Operand first = data.empty() ? Operand() : data[0];
  llvm::SmallVector<Operand, 5> sources;
  if (address.path == Path::Scalar || address.path == Path::ScalarBuffer)
    sources = {address.scalar, address.scalarOffset};
  else if (address.path == Path::Ds)
    sources = {address.vector, first, data.size() > 1 ? data[1] : Operand()};
  else
    sources = {address.vector, first, address.scalar, address.scalarOffset};
  while (!sources.empty() && !sources.back().isPresent())
    sources.pop_back();

  if (address.modifiers.gds)
    implicit = globalDataWindow(context);
  if (address.path == Path::Ds && !implicit.isPresent() && readsM0(context.subtarget, opcode))
    implicit = context.inM0(Source::constant(-1));
  const bool keepsPart = target::info(opcode).has(target::Flag::ReadsResult) || address.modifiers.texelFail;
  const Operand written = keepsPart ? result.tiedTo(sources.size()) : result;
  if (implicit.isPresent())
    sources.push_back(implicit);
  mir::Instruction& instruction = context.append(opcode, {&written, size_t(result.isPresent())}, sources);
  instruction.implicitSources = implicit.isPresent();
  instruction.modifiers = address.modifiers;
  if (address.modifiers.gds)
    finishGlobalDataAccess(context, instruction);
  return instruction;
}

Source emitStackAddress(Context& context, ir::Value slot) {
  const Source offset = Source::constant(context.slotOffset(context.function[slot].immediate));
  if (!hasFrameRegister(context))
    return offset;
  Source frame = Operand::registers(context.machine.frame.base());
  if (!context.has(Feature::FlatScratchInstructions))
    frame = emitShift(context, Op::LShr, frame, std::countr_zero(context.subtarget.waveSize));
  return context.forOverwriting(mir::Bank::Scalar, emitAdd(context, frame, offset));
}

Path Addressing::pathTo(AddressSpace space) const {
  switch (space) {
  case AddressSpace::Flat:
    if (!context.has(Feature::FlatAddresses))
      fail(context.subtarget.processor->name, " has no flat addresses (address space 0)");
    return Path::Flat;
  case AddressSpace::Local:
  case AddressSpace::Region:
    return Path::Ds;
  case AddressSpace::Private:
    return context.has(Feature::FlatScratchInstructions) ? Path::Scratch : Path::Buffer;
  case AddressSpace::Global:
  case AddressSpace::Constant:
  case AddressSpace::Constant32:
    if (context.has(Feature::GlobalInstructions))
      return Path::Global;
    if (!context.has(Feature::FlatAddresses))
      return Path::Buffer;
    return context.has(Feature::BufferAddr64) && !context.has(Feature::FlatForGlobal) ? Path::Buffer : Path::Flat;
  default:
    fail("access to address space ", unsigned(space), " is not supported");
  }
}

int32_t Addressing::absorb(Source& base, int64_t offset, OffsetRange range) {
  if (range.contains(offset))
    return int32_t(offset);
  // Round to the size of the range, so that neighbours arrive at the same sum.
  const uint64_t span = std::bit_floor(uint64_t(range.maximum - range.minimum + range.multiple));
  int64_t kept = int64_t((uint64_t(offset) - uint64_t(range.minimum)) % span) + range.minimum;
  kept -= kept % range.multiple;
  const Source moved = Source::constant(uint64_t(offset) - uint64_t(kept), base.dwords());
  if (!base.operand.isValue()) {
    base = emitAdd(context, base, moved);
    return int32_t(kept);
  }
  const uint64_t identity = uint64_t(base.operand.payload) << 16 | base.operand.offset << 8 | base.dwords();
  SharedSum& shared = sums[{identity, int64_t(moved.bits)}];
  if (shared.block != context.block())
    shared = {context.block(), emitAdd(context, base, moved).operand};
  base = shared.operand;
  return int32_t(kept);
}

Source Addressing::widen(const Source& pointer, AddressSpace space) {
  if (space != AddressSpace::Constant32)
    return pointer;
  const uint32_t high = context.function.numberAttribute("amdgpu-32bit-address-high-bits").value_or(0);
  return context.join({pointer, Source::constant(high)});
}

Addressing::Sum Addressing::decompose(ir::Value pointer, int64_t offset, AddressSpace space, unsigned alignment) {
  const ir::Function& function = context.function;
  if (space == AddressSpace::Constant32)
    return {widen(context.source(pointer), space), {}, offset};
  peelConstants(function, pointer, offset);
  if (isSum(function, pointer)) {
    for (unsigned side : {1, 0}) {
      const ir::Value index = function.operand(pointer, side);
      const Source base = context.source(pointer, 1 - side);
      if (!context.isScalar(base))
        continue;
      const uint64_t possible = context.knownBits(index).maybeOnes();
      if (possible <= UINT32_MAX && possible % alignment == 0)
        return {base, context.part(context.source(index), 0), offset};
    }
  }
  return {context.source(pointer), {}, offset};
}

Address Addressing::matchScalar(Sum sum, OffsetRange range) {
  const bool both = context.has(Feature::ScalarOffsetAndImmediate);
  if (!sum.index.isPresent() && !range.contains(sum.offset) && sum.offset % 4 == 0 &&
      uint64_t(sum.offset) <= UINT32_MAX)
    sum.index = Source::constant(std::exchange(sum.offset, 0));
  if (sum.index.isPresent())
    range = both ? OffsetRange{0, range.maximum, range.multiple} : OffsetRange{};
  Address address = at(Path::Scalar, absorb(sum.base, sum.offset, range));
  address.scalar = context.inScalar(sum.base);
  if (sum.index.isPresent())
    address.scalarOffset = context.inScalar(sum.index);
  return address;
}

Address Addressing::matchGlobal(Sum sum, OffsetRange range) {
  if (!context.isScalar(sum.base) || (sum.base.isUndefined() && !sum.index.isPresent())) {
    Address address = at(Path::Global, absorb(sum.base, sum.offset, range));
    address.vector = context.inVector(sum.base);
    return address;
  }
  Address address;
  if (!sum.index.isPresent() && sum.offset >= 0 && sum.offset <= INT32_MAX) {
    sum.index = Source::constant(0);
    address = at(Path::Global, absorb(sum.index, sum.offset, range));
  } else {
    address = at(Path::Global, absorb(sum.base, sum.offset, range));
  }
  address.scalar = context.inScalar(sum.base);
  address.vector = context.inVector(sum.index.isPresent() ? sum.index : Source::constant(0));
  return address;
}

Address Addressing::matchAddr64(ir::Value pointer, int64_t offset, AddressSpace space, OffsetRange range) {
  const ir::Function& function = context.function;
  Source base = widen(context.source(pointer), space);
  Source lanes;
  if (!context.isScalar(base)) {
    const bool splits = function.op(pointer) == Op::PtrAdd && space != AddressSpace::Constant32 &&
                        context.isScalar(context.source(pointer, 0));
    lanes = splits ? context.source(pointer, 1) : base;
    base = splits ? context.source(pointer, 0) : Source::constant(0, 2);
  }
  Address address = at(Path::Buffer, absorb(lanes.isPresent() ? lanes : base, offset, range));
  const Source records = Source::constant(lanes.isPresent() ? 0 : -1);
  address.scalar = context.inScalar(context.join({base, records, Source::constant(addr64Format)}));
  address.scalarOffset = Operand::integer(0);
  address.modifiers.addr64 = lanes.isPresent();
  if (lanes.isPresent())
    address.vector = context.inVector(lanes);
  return address;
}

Address Addressing::matchLocal(ir::Value pointer, int64_t offset, OffsetRange range) {
  ir::Value stem = pointer;
  int64_t total = offset;
  peelConstants(context.function, stem, total);
  const auto takesOffset = [&](ir::Value base) {
    return !context.has(Feature::NegativeDsBaseBug) || context.knownBits(base).isNonNegative();
  };
  if (total >= 0 && total % range.multiple == 0 && takesOffset(stem)) {
    pointer = stem;
    offset = total;
  }
  Source base = context.source(pointer);
  if (base.isConstant())
    offset += int64_t(std::exchange(base.bits, 0));
  if (offset < 0 || !takesOffset(pointer))
    range = {};
  Address address = at(Path::Ds, absorb(base, offset, range));
  address.vector = context.inVector(base);
  return address;
}

Address Addressing::matchPrivate(Path path, ir::Value pointer, int64_t offset, bool noWrap, OffsetRange range) {
  const ir::Function& function = context.function;
  // Until gfx12, a register that is negative by itself is out of range, whatever is added to it. Buffer instructions
  // have not checked the range of private memory since gfx9.
  const bool anySign = path == Path::Buffer ? context.atLeast(Generation::Gfx9) && !context.atLeast(Generation::Gfx11)
                                            : context.has(Feature::SignedScratchAddresses);
  const auto isSafe = [&](ir::Value term) { return anySign || context.knownBits(term).isNonNegative(); };

  ir::Value stem = pointer;
  int64_t total = offset;
  peelConstants(function, stem, total);
  if (function.op(stem) == Op::StackAddress || isSafe(stem)) {
    pointer = stem;
    offset = total;
  }

  Source frame;
  Source lanes = context.source(pointer);
  const bool indexesSlot = isSum(function, pointer) && function.op(function.operand(pointer, 0)) == Op::StackAddress;
  const bool isSlot = function.op(pointer) == Op::StackAddress;
  // With both registers, some processors lose a carry out of their low two bits.
  const bool takesBoth = path == Path::Buffer || !hasFrameRegister(context) ||
                         (context.has(Feature::ScratchWithBothAddresses) && !context.has(Feature::ScratchSwizzleBug));
  const auto slotOffset = [&] {
    return context.slotOffset(function[isSlot ? pointer : function.operand(pointer, 0)].immediate);
  };
  const bool splitsSlot =
      indexesSlot && isSafe(function.operand(pointer, 1)) &&
      (takesBoth || (context.has(Feature::ScratchWithBothAddresses) && (offset + slotOffset()) % 4 == 0 &&
                     context.knownBits(function.operand(pointer, 1)).trailingZeros() >= 2));
  if (isSlot || splitsSlot) {
    offset += slotOffset();
    lanes = isSlot ? Source::constant(0) : context.source(pointer, 1);
    frame = hasFrameRegister(context) ? Operand::registers(context.machine.frame.base()) : Operand();
  } else if (!isSafe(pointer) && !noWrap && offset > 0) {
    range = {};
  }
  if (lanes.isConstant())
    offset += int32_t(std::exchange(lanes.bits, 0));
  if (!range.contains(offset))
    range.minimum = 0;
  if (offset < range.minimum)
    range = {};

  Address address = at(path, absorb(lanes, offset, range));
  if (path == Path::Buffer) {
    address.scalar = Operand::registers(mir::Frame::resource, 4);
    address.scalarOffset = frame.isPresent() ? frame.operand : Operand::integer(0);
    address.modifiers.offen = !lanes.isConstant(0);
    address.vector = address.modifiers.offen ? context.inVector(lanes) : Operand();
  } else if (!context.isScalar(lanes)) {
    address.vector = context.inVector(lanes);
    address.scalar = frame.operand;
  } else if (frame.isPresent() || !lanes.isConstant(0) || !context.has(Feature::ScratchWithoutAddress)) {
    address.scalar = context.inScalar(frame.isPresent() ? emitAdd(context, frame, lanes) : lanes);
  }
  return address;
}

Address Addressing::match(Path path, Opcode opcode, AddressSpace space, ir::Value pointer, int64_t offset, bool noWrap,
                          std::optional<OffsetRange> within) {
  OffsetRange range = within.value_or(offsetRange(context.subtarget, opcode));
  if (path == Path::Ds) {
    Address address = matchLocal(pointer, offset, range);
    address.modifiers.gds = space == AddressSpace::Region;
    return address;
  }
  if (space == AddressSpace::Private)
    return matchPrivate(path, pointer, offset, noWrap, range);
  if (path == Path::Buffer)
    return matchAddr64(pointer, offset, space, range);
  if (path == Path::Global)
    return matchGlobal(decompose(pointer, offset, space, 1), range);
  if (path == Path::Scalar) {
    // The hardware drops the low bits of each term, not of their sum.
    const unsigned alignment = std::min<unsigned>(target::info(opcode).accessBytes, 4);
    const Sum sum = decompose(pointer, offset, space, alignment);
    if (sum.offset % alignment == 0)
      return matchScalar(sum, range);
    return matchScalar({widen(context.source(pointer), space), {}, offset}, offset % alignment ? OffsetRange{} : range);
  }

  // The register alone decides which memory a flat access goes to, so a distant offset must not stay out of it.
  Source base = widen(context.source(pointer), space);
  if (!range.contains(offset))
    range = offset < 0 ? OffsetRange{} : OffsetRange{0, range.maximum};
  Address address = at(Path::Flat, absorb(base, offset, range));
  address.vector = context.inVector(base);
  return address;
}

Operand Addressing::bufferOffset(const Source& offset) {
  const bool restricted = context.has(Feature::RestrictedScalarOffset);
  if (offset.isConstant(0) || offset.isUndefined())
    return restricted ? Operand::registers(target::code::null) : Operand::integer(0);
  const Operand constant = Operand::integer(int32_t(offset.bits));
  return offset.isConstant() && !restricted && !constant.isLiteral() ? constant : context.inScalar(offset);
}

Address Addressing::matchBuffer(Opcode opcode, const Source& resource, const Source& index, ir::Value offset,
                                int64_t extra, const Source& scalarOffset, std::optional<OffsetRange> within) {
  ir::Value stem = offset;
  int64_t total = extra;
  peelConstants(context.function, stem, total);
  if (total < 0) {
    stem = offset;
    total = extra;
  }
  Source lanes = context.source(stem);
  if (lanes.isConstant() && int32_t(lanes.bits) >= 0)
    total += int64_t(std::exchange(lanes.bits, 0));

  Address address = at(Path::Buffer, absorb(lanes, total, within.value_or(offsetRange(context.subtarget, opcode))));
  address.scalar = context.inScalar(resource);
  address.scalarOffset = bufferOffset(scalarOffset);
  address.modifiers.offen = !lanes.isConstant(0);
  address.modifiers.idxen = index.isPresent();
  if (index.isPresent())
    address.vector = context.inVector(address.modifiers.offen ? context.join({index, lanes}) : index);
  else if (address.modifiers.offen)
    address.vector = context.inVector(lanes);
  return address;
}

} // namespace swell::select
