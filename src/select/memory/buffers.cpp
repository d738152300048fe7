// The intrinsics that reach memory through a buffer resource.

#include "ir/intrinsics.h"
#include "select/integer/integers.h"
#include "select/memory/memory.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::AtomicOp;
using ir::Intrinsic;
using mir::Bank;
using mir::Operand;

using Action = ir::BufferAction;

#define CHANNELS(stem) {stem##_x, stem##_xy, stem##_xyz, stem##_xyzw}

/// By action, from `FormattedLoad` on; then by whether the data is 16-bit; then by the number of channels.
constexpr Opcode formattedOpcodes[4][2][4] = {
    {CHANNELS(buffer_load_format), CHANNELS(buffer_load_d16_format)},
    {CHANNELS(buffer_store_format), CHANNELS(buffer_store_d16_format)},
    {CHANNELS(tbuffer_load_format), CHANNELS(tbuffer_load_d16_format)},
    {CHANNELS(tbuffer_store_format), CHANNELS(tbuffer_store_d16_format)},
};

#undef CHANNELS

constexpr uint64_t volatileBit = uint64_t(1) << 31;
constexpr ir::MemoryAccess volatileAccess{.flags = ir::access::Volatile, .space = ir::AddressSpace::Global};

/// How many of the bytes that remain one instruction moves.
unsigned nextPiece(const Context& context, unsigned remaining) {
  return remaining == 12 && !context.has(buffer_load_b96) ? 8 : std::min(remaining, 16u);
}

/// Whether a load gives a status after its data.
bool reportsFailure(const ir::Instruction& load) {
  return load.memory.bytes && load.type.dwords() > llvm::divideCeil(load.memory.bytes, 4);
}

/// A register for each of `count` halves.
Source unpackHalves(Context& context, const Source& packed, unsigned count) {
  llvm::SmallVector<Source, 4> halves;
  for (unsigned index = 0; index < count; ++index) {
    const Source pair = context.part(packed, index / 2);
    halves.push_back(index % 2 ? emitShift(context, ir::Op::LShr, pair, 16) : pair);
  }
  return context.join(halves);
}

Source packHalves(Context& context, const Operand& halves) {
  llvm::SmallVector<Source, 2> pairs;
  for (unsigned index = 0; index < halves.dwords; index += 2) {
    Source pair = halves.part(index);
    if (index + 1 < halves.dwords) {
      const Source low = emitBitwise(context, ir::Op::And, pair, Source::constant(0xffff));
      pair = emitBitwise(context, ir::Op::Or, low, emitShift(context, ir::Op::Shl, halves.part(index + 1), 16));
    }
    pairs.push_back(pair);
  }
  return context.join(pairs);
}

Source emitResource(Context& context, ir::Value value) {
  const Source pointer = context.source(value, 0);
  const Source high = emitBitwise(context, ir::Op::And, context.part(pointer, 1), Source::constant(0xffff));
  const Source stride = emitShift(context, ir::Op::Shl, context.source(value, 1), 16);
  const Source address = emitBitwise(context, ir::Op::Or, high, stride);
  // Resources mostly agree in their last two dwords, which one move then copies.
  const Source format = context.join({context.part(context.source(value, 2), 0), context.source(value, 3)});
  return context.join({context.part(pointer, 0), address, format.isConstant() ? context.inScalar(format) : format});
}

} // namespace

/// A call of a buffer intrinsic.
struct Memory::BufferCall : ir::BufferAccess {
  ir::Value value;

  AccessKind kind() const {
    if (action == Atomic || action == Swap)
      return AccessKind::SilentAtomic;
    return isStore() ? AccessKind::Store : AccessKind::Load;
  }
};

uint8_t Memory::auxiliaryPolicy(uint64_t auxiliary, AccessKind kind) const {
  namespace cache = target::cache;
  const uint8_t known = context.atLeast(Generation::Gfx12)
                            ? cache::temporalHintMask | 3 << cache::scopeShift
                            : cache::glc | cache::slc | (context.atLeast(Generation::Gfx10) ? cache::dlc : 0) |
                                  (context.has(Feature::CacheScopeBits) ? cache::sc1 : 0);
  return (auxiliary & known) | (auxiliary & volatileBit ? model.cachePolicy(volatileAccess, kind) : 0);
}

void Memory::emitAfterIntrinsic(uint64_t auxiliary, mir::Instruction& instruction, AccessKind kind) {
  if (!(auxiliary & volatileBit))
    return;
  instruction.ordered = true;
  model.emitAfter(volatileAccess, kind);
}

Address Memory::bufferAddress(const BufferCall& call, Opcode opcode, unsigned skipped,
                              std::optional<target::OffsetRange> within) {
  const ir::Function& function = context.function;
  context.require(opcode, call.value);
  for (unsigned scalar : {call.resource(), call.scalarOffset()})
    if (function[function.operand(call.value, scalar)].divergent)
      internalError("a buffer access with a divergent resource or scalar offset has no waterfall loop");
  const Source index = call.structured ? context.source(call.value, call.offset() - 1) : Source();
  Address address = addressing.matchBuffer(opcode, context.source(call.value, call.resource()), index,
                                           function.operand(call.value, call.offset()), skipped,
                                           context.source(call.value, call.scalarOffset()), within);
  address.modifiers.cachePolicy = auxiliaryPolicy(context.immediate(call.value, call.auxiliary()), call.kind());
  if (call.isStore())
    model.emitBeforeStore(address.modifiers.cachePolicy);
  return address;
}

void Memory::finishBufferAccess(const BufferCall& call, const Address& address, mir::Instruction& instruction) {
  const ir::Instruction& intrinsic = context.function[call.value];
  ir::Footprint footprint{.spaces = ir::spaces::global,
                          .writes = call.kind() != AccessKind::Load,
                          .isUnclobbered = intrinsic.memory.has(ir::access::Unclobbered),
                          .scopes = intrinsic.memory.scopes};
  if (call.action <= Action::Store && !call.structured) {
    auto key = [](const Operand& operand) { return std::bit_cast<uint64_t>(operand); };
    const uint32_t fresh = context.function.valueCount() + bufferBases.size();
    footprint.base =
        bufferBases.try_emplace({key(address.scalar), key(address.vector), key(address.scalarOffset)}, fresh)
            .first->second;
    footprint.offsets = ir::ByteRange::of(address.modifiers.immediate, target::info(instruction.opcode).accessBytes);
  }
  instruction.footprint = context.machine.keep(footprint);
  instruction.ordered |= call.kind() == AccessKind::Load && intrinsic.hasSideEffects();
  emitAfterIntrinsic(context.immediate(call.value, call.auxiliary()), instruction, call.kind());
}

/// A load that works leaves the status alone, and one that fails may leave the data.
void Memory::selectLoadWithStatus(const BufferCall& call, Opcode opcode) {
  Address address = bufferAddress(call, opcode);
  address.modifiers.texelFail = true;
  const unsigned dwords = context.function.type(call.value).dwords();
  const llvm::SmallVector<Source, 5> zeros(dwords, Source::constant(0));
  const Operand before = context.forOverwriting(Bank::Vector, context.join(zeros));
  const Operand result = context.machine.newValue(Bank::Vector, dwords);
  finishBufferAccess(call, address, emitAccess(context, opcode, address, result, {}, before));
  context.define(call.value, result);
}

void Memory::selectBufferLoad(const BufferCall& call) {
  const ir::Instruction& load = context.function[call.value];
  const unsigned total = load.memory.bytes ? load.memory.bytes : load.type.bytes();
  if (reportsFailure(load))
    return selectLoadWithStatus(call, loadOpcode(Path::Buffer, total));
  llvm::SmallVector<Source, 2> pieces;
  for (unsigned skipped = 0, bytes = 0; skipped < total; skipped += bytes) {
    bytes = nextPiece(context, total - skipped);
    const Opcode opcode = loadOpcode(Path::Buffer, bytes, load.memory.has(ir::access::SignExtend));
    const Address address = bufferAddress(call, opcode, skipped);
    pieces.push_back(context.machine.newValue(Bank::Vector, (bytes + 3) / 4));
    finishBufferAccess(call, address, emitAccess(context, opcode, address, pieces.back().operand));
  }
  context.define(call.value, context.join(pieces));
}

void Memory::selectBufferStore(const BufferCall& call) {
  const ir::Value value = context.function.operand(call.value, 0);
  const unsigned declared = context.function[call.value].memory.bytes;
  const unsigned total = declared ? declared : context.function.type(value).bytes();
  for (unsigned skipped = 0, bytes = 0; skipped < total; skipped += bytes) {
    bytes = nextPiece(context, total - skipped);
    const Source data = total <= 2 && context.has(buffer_store_d16_hi_b16)
                            ? halfSource(context, value)
                            : context.part(context.source(value), skipped / 4, (bytes + 3) / 4);
    const Opcode opcode = storeOpcode(Path::Buffer, bytes, data.high);
    const Address address = bufferAddress(call, opcode, skipped);
    finishBufferAccess(call, address, emitAccess(context, opcode, address, {}, {storable(data)}));
  }
}

void Memory::selectFormattedAccess(const BufferCall& call) {
  const ir::Function& function = context.function;
  const bool isStore = call.isStore();
  const ir::Type type = function.type(isStore ? function.operand(call.value, 0) : call.value);
  const bool narrow = type.elementBits() == 16;
  // Legalisation pads three halves to four.
  const unsigned channels = function[call.value].memory.bytes / (narrow ? 2 : 4);
  if ((!narrow && type.elementBits() != 32) || channels - 1 >= 4)
    context.unsupported(call.value);
  const bool isUnpacked = narrow && channels > 1 && context.has(Feature::UnpackedD16);
  const Opcode opcode = formattedOpcodes[unsigned(call.action) - unsigned(Action::FormattedLoad)][narrow][channels - 1];
  if (reportsFailure(function[call.value]))
    return selectLoadWithStatus(call, opcode);
  Address address = bufferAddress(call, opcode);
  if (call.action >= Action::TypedLoad) {
    constexpr uint64_t formatCount = 128;
    const uint64_t format = context.immediate(call.value, call.extra());
    if (format >= formatCount)
      fail("a typed buffer access has the format ", format, ", which does not exist");
    address.modifiers.extra = uint16_t(format);
  }
  if (isStore) {
    const Source packed = context.source(call.value, 0);
    const Operand data = context.inVector(isUnpacked ? unpackHalves(context, packed, channels) : packed);
    return finishBufferAccess(call, address, emitAccess(context, opcode, address, {}, {data}));
  }
  const Operand result = context.machine.newValue(Bank::Vector, isUnpacked ? channels : type.dwords());
  const bool keepsPart = target::info(opcode).has(target::Flag::ReadsResult);
  const Operand old = keepsPart ? Operand::undefined(type.dwords()) : Operand();
  finishBufferAccess(call, address, emitAccess(context, opcode, address, result, {}, old));
  context.define(call.value, isUnpacked ? packHalves(context, result) : result);
}

void Memory::selectScalarBufferLoad(ir::Value load) {
  const ir::Instruction& instruction = context.function[load];
  const ir::Value offset = context.function.operand(load, 1);
  const Source resource = context.source(load, 0);
  const unsigned total = instruction.memory.bytes ? instruction.memory.bytes : instruction.type.bytes();
  const uint8_t policy = auxiliaryPolicy(context.immediate(load, 2), AccessKind::Load);
  const Opcode scalarOpcode = loadOpcode(Path::ScalarBuffer, std::bit_ceil(total));
  // A vector load serves where the scalar one has no field for the cache controls.
  const uint8_t scalarControls = context.atLeast(Generation::Gfx12)   ? 3 | 3 << target::cache::scopeShift
                                 : context.atLeast(Generation::Gfx10) ? target::cache::glc | target::cache::dlc
                                 : context.atLeast(Generation::Gfx8)  ? target::cache::glc
                                                                      : 0;
  if (!context.function[offset].divergent && context.has(scalarOpcode) && !(policy & ~scalarControls)) {
    Address address{.path = Path::ScalarBuffer, .scalar = context.inScalar(resource)};
    address.modifiers.cachePolicy = policy;
    const Source where = context.source(offset);
    if (where.isConstant() && offsetRange(context.subtarget, scalarOpcode).contains(int64_t(where.bits)))
      address.modifiers.immediate = int32_t(where.bits);
    else
      address.scalarOffset = context.inScalar(where);
    const Operand result = context.machine.newValue(Bank::Scalar, (std::bit_ceil(total) + 3) / 4);
    emitAccess(context, scalarOpcode, address, result.early()).footprint = &ir::invariantMemory;
    return context.define(load, result.part(0, instruction.type.dwords()));
  }
  llvm::SmallVector<Source, 4> pieces;
  for (unsigned skipped = 0, bytes = 0; skipped < total; skipped += bytes) {
    bytes = nextPiece(context, total - skipped);
    const Opcode opcode = loadOpcode(Path::Buffer, bytes);
    if (opcode == invalid)
      context.unsupported(load);
    Address address = addressing.matchBuffer(opcode, resource, {}, offset, skipped, Source::constant(0));
    address.modifiers.cachePolicy = policy;
    pieces.push_back(context.machine.newValue(Bank::Vector, (bytes + 3) / 4));
    emitAccess(context, opcode, address, pieces.back().operand).footprint = &ir::invariantMemory;
  }
  context.define(load, context.join(pieces));
}

bool Memory::selectBufferIntrinsic(ir::Value value) {
  const ir::Instruction& instruction = context.function[value];
  if (instruction.is(Intrinsic::make_buffer_rsrc)) {
    const Source resource = emitResource(context, value);
    const unsigned offsets = instruction.type.dwords() - 4;
    context.define(value, offsets ? context.join({Source::constant(0, offsets), resource}) : resource);
    return true;
  }
  if (instruction.is(Intrinsic::s_buffer_load)) {
    selectScalarBufferLoad(value);
    return true;
  }
  const BufferCall call{info(instruction.intrinsic()).buffer, value};
  if (!call)
    return false;
  if (call.action == Action::Load) {
    selectBufferLoad(call);
  } else if (call.action == Action::Store) {
    selectBufferStore(call);
  } else if (call.action == Action::ToLds) {
    const Opcode opcode = ldsLoadOpcode(Path::Buffer, context.immediate(value, 2));
    const uint64_t offset = context.immediate(value, call.extra());
    emitLoadToLds(value, opcode, bufferAddress(call, opcode, offset, offsetsToLds(value, opcode, offset)), offset,
                  context.immediate(value, call.auxiliary()));
  } else if (call.action >= Action::Atomic) {
    const bool compares = call.action == Action::Swap;
    const Opcode opcode = compares ? compareAndSwapOpcode(Path::Buffer, instruction.type)
                                   : atomicOpcode(Path::Buffer, call.atomicOp, instruction.type);
    Address address = bufferAddress(call, opcode);
    // That bit asks for the old value, which the result says already.
    address.modifiers.cachePolicy &= ~target::cache::glc;
    if (call.atomicOp == AtomicOp::FAdd && context.useCount(value) && !context.has(Feature::AtomicFaddReturns))
      context.unsupported(value);
    const Source data[] = {context.source(value, 0), context.source(value, 1)};
    finishBufferAccess(call, address, emitAtomic(value, opcode, address, {data, size_t(1 + compares)}));
  } else {
    selectFormattedAccess(call);
  }
  return true;
}

} // namespace swell::select
