// Loads, stores and atomic operations through pointers.

#include "select/memory/memory.h"

#include "ir/intrinsics.h"
#include "select/integer/integers.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/model/occupancy.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::AddressSpace;
using mir::Bank;
using mir::Operand;

constexpr unsigned maxVectorBytes = 16;

/// Whether the offset alone says where in one dword the bytes of `load` are.
bool liesInKnownDword(Context& context, ir::Value load) {
  const ir::Instruction& instruction = context.function[load];
  return (instruction.offset() & 3) + instruction.memory.bytes <= 4 &&
         context.knownBits(context.function.operand(load, 0)).trailingZeros() >= 2;
}

/// The scalar cache does not see vector stores, so it serves only memory that the kernel has not written.
bool suitsScalarLoad(Context& context, ir::Value load) {
  const ir::MemoryAccess& access = context.function[load].memory;
  const bool unwritten =
      isConstantSpace(access.space) || (access.space == AddressSpace::Global && !access.has(ir::access::Volatile) &&
                                        access.has(ir::access::Invariant | ir::access::Unclobbered));
  const unsigned alignment = context.has(s_load_u8) ? std::min(access.bytes, 4u) : 4;
  if (!unwritten || access.isAtomic() || (access.alignment() < alignment && !liesInKnownDword(context, load)))
    return false;
  // An address in vector registers is worth fetching only where that saves instructions.
  return context.isScalar(context.source(load, 0)) ||
         (!context.function[context.function.operand(load, 0)].divergent && access.bytes > maxVectorBytes);
}

bool allowsUnalignedDs(const Context& context) {
  return context.has(Feature::UnalignedDsAccess) && context.has(Feature::UnalignedAccessMode) &&
         !(context.has(Feature::LdsMisalignedBug) && !context.has(Feature::CuMode));
}

} // namespace

Address Memory::addressOf(ir::Value access, Path path, Opcode opcode, int64_t skipped) {
  const ir::Instruction& instruction = context.function[access];
  if (!context.has(opcode)) {
    fail(context.subtarget.processor->name, " has no instruction for this ", instruction.memory.bytes, "-byte '",
         name(instruction.op), "' in address space ", unsigned(instruction.memory.space));
  }
  const bool noWrap = instruction.offset() == 0 || instruction.has(ir::flag::NoUnsignedWrap);
  return addressing.match(path, opcode, instruction.memory.space, context.function.operand(access, 0),
                          int64_t(instruction.immediate + skipped), noWrap);
}

ir::ByteRange Memory::boundsOf(ir::Value address, int64_t offset, unsigned bytes) {
  const ir::KnownBits known = context.knownBits(address);
  // The size of dynamic LDS is known only at the launch, but the addresses show roughly what it is.
  if (context.function.abi.usesDynamicLds) {
    const uint64_t capacity = context.subtarget.processor->ldsBytes;
    const uint64_t highest = known.maybeOnes() + offset + bytes;
    const uint64_t reached = highest <= capacity ? highest : known.ones + offset + bytes;
    if (reached > ldsReached && reached <= capacity) {
      ldsReached = reached;
      uint8_t& waves = context.machine.limits.waves;
      waves = std::min<unsigned>(
          waves, occupancyForWorkGroup(context.subtarget, context.function.maxFlatWorkgroupSize, reached));
    }
  }
  return ir::ByteRange::of(known.ones + offset, known.maybeOnes() - known.ones + bytes);
}

void Memory::describe(mir::Instruction& instruction, ir::Value value, AccessKind kind) {
  const ir::MemoryAccess& access = context.function[value].memory;
  const ir::Value address = context.function.operand(value, 0);
  const int64_t offset = context.function[value].offset();
  ir::Footprint footprint = footprintOf(access, kind != AccessKind::Load, address, offset);
  if (footprint.spaces == ir::spaces::lds)
    footprint.addresses = boundsOf(address, offset, access.bytes);
  instruction.footprint = footprint.spaces ? context.machine.keep(footprint) : &ir::invariantMemory;
  instruction.ordered |= footprint.isOrdered;
  if (target::info(instruction.opcode).has(target::Flag::Vmem))
    instruction.modifiers.cachePolicy = model.cachePolicy(access, kind);
}

ir::Footprint Memory::localFootprint(ir::Value call, unsigned operand, int64_t offset, unsigned bytes, bool writes) {
  const ir::MemoryAccess& access = context.function[call].memory;
  return {.spaces = ir::spaces::lds,
          .writes = writes,
          .object = access.object,
          .scopes = access.scopes,
          .addresses = boundsOf(context.function.operand(call, operand), offset, bytes)};
}

Operand Memory::storable(const Source& data) {
  const bool accumulated = context.machine.bankOf(data.operand) == Bank::Accumulator;
  return accumulated && context.has(Feature::UnifiedRegisterFile) ? data.operand : context.inVector(data);
}

unsigned Memory::pieceBytes(const ir::MemoryAccess& access, Path path, unsigned skipped) const {
  const unsigned bytes = std::min(access.bytes - skipped, maxVectorBytes);
  // A private buffer interleaves the lanes dword by dword.
  if (path == Path::Buffer && access.space == AddressSpace::Private)
    return std::min(bytes, 4u);
  if (bytes == 12 && !context.has(path == Path::Ds ? ds_load_b96 : buffer_load_b96))
    return 8;
  const uint64_t alignment = access.slice(skipped, bytes).alignment();
  if (access.space == AddressSpace::Region)
    return std::min(bytes, alignment >= 8 ? 8u : 4u);
  if (path != Path::Ds || bytes <= 8 || alignment >= 16 || allowsUnalignedDs(context))
    return bytes;
  return bytes == 16 && alignment == 8 ? 16 : 8;
}

std::optional<Address> Memory::twoElementAddress(ir::Value access, unsigned skipped, unsigned bytes) {
  const ir::Instruction& instruction = context.function[access];
  const unsigned element = bytes / 2;
  if (instruction.memory.space != AddressSpace::Local || (bytes != 8 && bytes != 16) ||
      instruction.memory.slice(skipped, bytes).alignment() != element)
    return std::nullopt;
  Address address = addressing.matchLocal(context.function.operand(access, 0), instruction.offset() + skipped,
                                          {0, 254 * element, element});
  const int32_t first = address.modifiers.immediate / int32_t(element);
  address.modifiers.immediate = first | (first + 1) << 8;
  return address;
}

Source Memory::emitScalarLoad(ir::Value load) {
  const ir::MemoryAccess& access = context.function[load].memory;
  const bool signExtends = access.has(ir::access::SignExtend);
  if (access.bytes < 4 && !(context.has(s_load_u8) && access.alignment() >= access.bytes)) {
    const int within = access.alignment() >= 4 ? 0 : int(context.function[load].offset() & 3);
    const Operand dword = context.machine.newValue(Bank::Scalar);
    describe(emitAccess(context, s_load_b32, addressOf(load, Path::Scalar, s_load_b32, -within), dword), load,
             AccessKind::Load);
    return emitBitField(context, dword, within * 8, access.bytes * 8, signExtends);
  }
  // A small register file may have no aligned run of 16 beside the address.
  const unsigned widest = context.machine.limits.sgprs >= 64 ? 64 : 32;
  llvm::SmallVector<Source, 2> pieces;
  for (unsigned skipped = 0; skipped < access.bytes;) {
    const unsigned left = std::min(access.bytes - skipped, widest);
    unsigned bytes = left;
    if (!context.has(loadOpcode(Path::Scalar, left))) {
      // Reading on to the next boundary of the alignment cannot fault.
      const unsigned wider = std::bit_ceil(left);
      bytes = access.slice(skipped, left).alignment() >= wider ? wider : std::bit_floor(left);
    }
    const Opcode opcode = loadOpcode(Path::Scalar, bytes, signExtends);
    const Address address = addressOf(load, Path::Scalar, opcode, skipped);
    const Operand result = context.machine.newValue(Bank::Scalar, (bytes + 3) / 4);
    // After a page fault the load runs again, so it must not have overwritten its address.
    const bool replays = result.dwords > 1 && context.subtarget.mayReplay();
    describe(emitAccess(context, opcode, address, replays ? result.early() : result), load, AccessKind::Load);
    pieces.push_back(result.part(0, (std::min(bytes, left) + 3) / 4));
    skipped += bytes;
  }
  return context.join(pieces);
}

Source Memory::emitVectorLoad(ir::Value load, Path path, unsigned skipped, unsigned bytes) {
  const ir::MemoryAccess& access = context.function[load].memory;
  Opcode opcode = loadOpcode(path, bytes, access.has(ir::access::SignExtend));
  std::optional<Address> address = twoElementAddress(load, skipped, bytes);
  if (address)
    opcode = bytes == 8 ? ds_load_2addr_b32 : ds_load_2addr_b64;
  else
    address = addressOf(load, path, opcode, skipped);
  const Operand result = context.machine.newValue(Bank::Vector, (bytes + 3) / 4);
  describe(emitAccess(context, opcode, *address, result), load, AccessKind::Load);
  return result;
}

void Memory::selectLoad(ir::Value load) {
  const ir::MemoryAccess& access = context.function[load].memory;
  if (suitsScalarLoad(context, load))
    return context.define(load, emitScalarLoad(load));
  const Path path = addressing.pathTo(access.space);
  model.emitBefore(access, AccessKind::Load);
  llvm::SmallVector<Source, 4> pieces;
  for (unsigned skipped = 0; skipped < access.bytes;) {
    const unsigned bytes = pieceBytes(access, path, skipped);
    pieces.push_back(emitVectorLoad(load, path, skipped, bytes));
    skipped += bytes;
  }
  model.emitAfter(access, AccessKind::Load);
  context.define(load, context.join(pieces));
}

void Memory::emitStore(ir::Value store, Path path, unsigned skipped, unsigned bytes) {
  const ir::MemoryAccess& access = context.function[store].memory;
  const ir::Value value = context.function.operand(store, 1);
  Source data = context.part(context.source(value), skipped / 4, (bytes + 3) / 4);
  if (const std::optional<Address> address = twoElementAddress(store, skipped, bytes)) {
    const unsigned half = data.dwords() / 2;
    const Operand halves[] = {context.inVector(context.part(data, 0, half)),
                              context.inVector(context.part(data, half, half))};
    const Opcode opcode = bytes == 8 ? ds_store_2addr_b32 : ds_store_2addr_b64;
    return describe(emitAccess(context, opcode, *address, {}, halves), store, AccessKind::Store);
  }
  if (access.bytes <= 2 && context.has(storeOpcode(path, bytes, true)))
    data = halfSource(context, value);
  const Opcode opcode = storeOpcode(path, bytes, data.high);
  const Address address = addressOf(store, path, opcode, skipped);
  describe(emitAccess(context, opcode, address, {}, {storable(data)}), store, AccessKind::Store);
}

void Memory::selectStore(ir::Value store) {
  const ir::MemoryAccess& access = context.function[store].memory;
  const Path path = addressing.pathTo(access.space);
  model.emitBefore(access, AccessKind::Store);
  for (unsigned skipped = 0; skipped < access.bytes;) {
    const unsigned bytes = pieceBytes(access, path, skipped);
    emitStore(store, path, skipped, bytes);
    skipped += bytes;
  }
  model.emitAfter(access, AccessKind::Store);
}

mir::Instruction& Memory::emitAtomic(ir::Value atomic, Opcode opcode, const Address& address,
                                     llvm::ArrayRef<Source> data) {
  const unsigned dwords = data[0].dwords();
  const Opcode silentTwin = target::info(opcode).twin;
  const bool returns = context.useCount(atomic) > 0 || (address.path == Path::Ds && silentTwin == invalid);
  llvm::SmallVector<Operand, 2> operands;
  Operand result;
  if (address.path == Path::Ds) {
    for (const Source& source : data)
      operands.push_back(context.inVector(source));
  } else if (address.path == Path::Buffer && returns) {
    operands = {context.forOverwriting(Bank::Vector, context.join(data))};
    result = context.machine.newValue(Bank::Vector, operands[0].dwords).tiedTo(target::slot::data);
  } else {
    operands = {context.inVector(context.join(data))};
  }
  if (returns && !result.isPresent())
    result = context.machine.newValue(Bank::Vector, dwords);
  mir::Instruction& instruction =
      emitAccess(context, address.path == Path::Ds && !returns ? silentTwin : opcode, address, result, operands);
  instruction.ordered = true;
  if (returns)
    context.define(atomic, result.part(0, dwords));
  return instruction;
}

void Memory::selectAtomic(ir::Value atomic) {
  const ir::Instruction& instruction = context.function[atomic];
  const ir::MemoryAccess& access = instruction.memory;
  const Path path = addressing.pathTo(access.space);
  const bool compares = instruction.op == ir::Op::AtomicCmpXchg;
  const Opcode opcode =
      compares ? compareAndSwapOpcode(path, instruction.type) : atomicOpcode(path, access.atomicOp, instruction.type);
  const Address address = addressOf(atomic, path, opcode);
  llvm::SmallVector<Source, 2> data{context.source(atomic, 1)};
  if (compares)
    data.insert(data.begin(), context.source(atomic, 2));

  const AccessKind kind = context.useCount(atomic) ? AccessKind::ReturningAtomic : AccessKind::SilentAtomic;
  model.emitBefore(access, kind);
  describe(emitAtomic(atomic, opcode, address, data), atomic, kind);
  model.emitAfter(access, kind);
}

/// Operand 1 is the LDS pointer and operand 2 the size. `offset` counts for both addresses.
/// The instruction's offset moves the LDS address too. M0 makes up for that, but has no sign.
target::OffsetRange Memory::offsetsToLds(ir::Value load, Opcode opcode, int64_t offset) {
  const int64_t lowest = int64_t(context.knownBits(context.function.operand(load, 1)).ones) + offset;
  return {0, int32_t(std::clamp<int64_t>(lowest, 0, offsetRange(context.subtarget, opcode).maximum))};
}

void Memory::emitLoadToLds(ir::Value load, Opcode opcode, const Address& address, int64_t offset, uint64_t auxiliary) {
  const Source correction = Source::constant(offset - address.modifiers.immediate);
  const Source destination = emitAdd(context, context.inScalar(context.source(load, 1)), correction);
  mir::Instruction& instruction = emitAccess(context, opcode, address, {}, {}, context.inM0(destination));
  const unsigned stride = std::bit_ceil(std::max<unsigned>(context.immediate(load, 2), 4));
  ir::Footprint footprint = localFootprint(load, 1, offset, stride * context.subtarget.waveSize, true);
  footprint.alsoReadsGlobal = true;
  instruction.footprint = context.machine.keep(footprint);
  emitAfterIntrinsic(auxiliary, instruction, AccessKind::Load);
}

/// The operands are the global pointer, the LDS pointer, the size, an offset for both, and cache controls.
void Memory::selectLoadToLds(ir::Value load) {
  const ir::Value pointer = context.function.operand(load, 0);
  const Opcode opcode = ldsLoadOpcode(Path::Global, context.immediate(load, 2));
  if (!context.has(opcode) || context.function.type(pointer) != ir::i64)
    context.unsupported(load);
  const auto offset = int32_t(context.immediate(load, 3));
  Address address = addressing.match(Path::Global, opcode, AddressSpace::Global, pointer, offset, false,
                                     offsetsToLds(load, opcode, offset));
  address.modifiers.cachePolicy = auxiliaryPolicy(context.immediate(load, 4), AccessKind::Load);
  emitLoadToLds(load, opcode, address, offset, context.immediate(load, 4));
}

bool Memory::selectIntrinsic(ir::Value value) {
  using ir::Intrinsic;
  const ir::Type type = context.function.type(value);
  const auto matched = [&](AddressSpace space, Opcode opcode) {
    context.require(opcode, value);
    return addressing.match(addressing.pathTo(space), opcode, space, context.function.operand(value, 0), 0, false);
  };
  const auto transposedLoad = [&](AddressSpace space, Opcode opcode) {
    const Operand result = context.machine.newValue(Bank::Vector, type.dwords());
    const ir::Footprint footprint = space == AddressSpace::Local ? localFootprint(value, 0, 0, type.bytes(), false)
                                                                 : ir::footprintOf({.space = space}, false);
    emitAccess(context, opcode, matched(space, opcode), result).footprint = context.machine.keep(footprint);
    context.define(value, result);
    return true;
  };
  const auto atomic = [&](AddressSpace space, ir::AtomicOp op) {
    const Opcode opcode = atomicOpcode(addressing.pathTo(space), op, type);
    emitAtomic(value, opcode, matched(space, opcode), {context.source(value, 1)});
    return true;
  };
  switch (context.function[value].intrinsic()) {
  case Intrinsic::ds_read_tr4_b64:
    return transposedLoad(AddressSpace::Local, ds_load_b64_tr_b4);
  case Intrinsic::ds_read_tr6_b96:
    return transposedLoad(AddressSpace::Local, ds_load_b96_tr_b6);
  case Intrinsic::ds_read_tr8_b64:
    return transposedLoad(AddressSpace::Local, ds_load_b64_tr_b8);
  case Intrinsic::ds_read_tr16_b64:
    return transposedLoad(AddressSpace::Local, ds_load_b64_tr_b16);
  case Intrinsic::global_load_tr_b64:
    return transposedLoad(AddressSpace::Global, global_load_tr_b64);
  case Intrinsic::global_load_tr_b128:
    return transposedLoad(AddressSpace::Global, global_load_tr_b128);
  case Intrinsic::flat_atomic_fmax_num:
    return atomic(AddressSpace::Flat, ir::AtomicOp::FMax);
  case Intrinsic::flat_atomic_fmin_num:
    return atomic(AddressSpace::Flat, ir::AtomicOp::FMin);
  case Intrinsic::global_atomic_fmax_num:
    return atomic(AddressSpace::Global, ir::AtomicOp::FMax);
  case Intrinsic::global_atomic_fmin_num:
    return atomic(AddressSpace::Global, ir::AtomicOp::FMin);
  case Intrinsic::global_load_lds:
  case Intrinsic::load_to_lds:
    selectLoadToLds(value);
    return true;
  default:
    return false;
  }
}

} // namespace swell::select
