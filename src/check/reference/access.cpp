#include "check/reference/access.h"

#include "check/reference/addresses.h"

#include <algorithm>

namespace swell::check {
namespace {

/// A page costs as much time and space as this many operations.
constexpr uint64_t stepsPerPage = 64;

/// Whether each scalar of the type has bytes to itself.
bool fillsBytes(const Type& type) {
  return type.bits % 8 == 0;
}

void fillUndefined(Scalar* value, const Type& type) {
  for (unsigned index = 0; index < type.scalars(); ++index)
    value[index] = Scalar::doubtful(Doubt::Undef, type.widthAt(index));
}

void readValue(Memory& memory, uint64_t address, const Type& type, Scalar* result) {
  if (!fillsBytes(type)) {
    Type bytes = Type::integer(8, type.bytes());
    llvm::SmallVector<Scalar, 8> packed(bytes.count);
    readValue(memory, address, bytes, packed.data());
    reinterpret(packed.data(), bytes, result, type);
    // Such a load is only defined after a store of the same type, which leaves the spare bits clear or undefined.
    unsigned used = type.bits * type.count % 8;
    if (used && (packed.back().bits & ~packed.back().unknown) >> used)
      fillUndefined(result, type);
    return;
  }
  for (unsigned index = 0; index < type.scalars(); ++index) {
    unsigned bytes = type.widthAt(index) / 8;
    result[index] = memory.read(address, bytes);
    address += bytes;
  }
}

/// Calls `visit(offset, bytes, scalar)` for the pieces in which a value lies in memory.
template <typename Visit>
void forEachPiece(const Type& type, const Scalar* value, Visit visit) {
  if (!fillsBytes(type)) {
    Type bytes = Type::integer(8, type.bytes());
    llvm::SmallVector<Scalar, 8> packed(bytes.count);
    reinterpret(value, type, packed.data(), bytes);
    return forEachPiece(bytes, packed.data(), visit);
  }
  for (unsigned index = 0, offset = 0; index < type.scalars(); offset += type.widthAt(index++) / 8)
    visit(offset, type.widthAt(index) / 8, value[index]);
}

/// A buffer's range is checked for each dword, or for each element if that is wider. Calls `visit(part, first scalar)`.
template <typename Visit>
void forEachCheckedPart(const Field& field, Visit visit) {
  const Type& type = field.type;
  if (!fillsBytes(type))
    return visit(field, 0);
  Type part = type;
  part.count = std::clamp(32 / type.bits, 1u, type.count);
  for (unsigned element = 0; element < type.count; element += part.count) {
    part.count = std::min(part.count, type.count - element);
    visit(Field{part, field.offset + element * type.bits / 8}, element * type.limbs());
  }
}

} // namespace

void readFields(Memory& memory, uint64_t address, llvm::ArrayRef<Field> fields, Scalar* result) {
  for (const Field& field : fields) {
    readValue(memory, address + field.offset, field.type, result);
    result += field.type.scalars();
  }
}

Pointer Access::pointer(unsigned index) const {
  const Scalar* value = wave.in(operation, index, lane);
  Space space = operation.operands[index].type.space;
  if (space != Space::BufferPointer)
    return {*value, space};
  return pointerInto(wave, resourceOf(value), {.offset = wave.decide(offsetOf(value), "a buffer offset")});
}

/// Whether a lenient run goes on past an address that is undefined, or points to nothing.
bool Access::isStray(const Pointer& pointer) const {
  const Scalar& address = pointer.value;
  return wave.dispatch.input.lenient && pointer.space != Space::Region &&
         (address.doubt >= Doubt::Undef || (!address.object && !isInputAddress(address.bits)));
}

/// Whether a write has no effect, because a helper lane makes it.
bool Access::isSuppressed(const Pointer& pointer) const {
  if (!wave.helpers.has(lane) || pointer.space == Space::Private || isPrivateAddress(pointer.value.bits))
    return false;
  // Only the intrinsics for buffers and images promise that.
  if (!operation.name.starts_with("llvm.amdgcn.") || pointer.space == Space::Local)
    wave.guess("helper lanes may or may not write through a pointer");
  return true;
}

uint64_t Access::locate(const Pointer& pointer, uint64_t offset, uint64_t bytes) {
  const Dispatch& dispatch = wave.dispatch;
  if (pointer.space == Space::Region || pointer.space >= Space::Constant32)
    undecided("the interpreter lacks address space ", static_cast<unsigned>(pointer.space));
  uint64_t address = wave.decide(pointer.value, "an address");
  if ((address | (pointer.range ? pointer.range->offset : 0)) & (operation.alignment - 1))
    undecided("an address is not aligned as promised");
  address += offset;
  if (pointer.space == Space::Local || pointer.space == Space::Private)
    address |= pointer.space == Space::Local ? localBase : privateBase;
  auto liesIn = [&](uint64_t start, uint64_t size) { return bytes <= size && address - start <= size - bytes; };

  if (uint16_t number = pointer.value.object) {
    if (number < dispatch.program.symbols.size() && !dispatch.program.symbols[number].defined) {
      dispatch.outcome.lacksSymbol = true;
      undecided("it uses the undefined variable ", dispatch.program.symbols[number].name);
    }
    if (!liesIn(dispatch.objects[number].address, dispatch.objects[number].size))
      undecided("an access leaves its variable");
  } else if (!isInputAddress(address) || !isInputAddress(address + bytes)) {
    undecided("an address points to nothing");
  } else if (!dispatch.input.invent && std::ranges::none_of(dispatch.input.buffers, [&](const Input::Buffer& buffer) {
               return liesIn(buffer.address, buffer.bytes.size());
             })) {
    undecided("an access leaves its buffer");
  }
  if (isPrivateAddress(address))
    return address | uint64_t(wave.firstItem + lane) << 32;
  if (address >= dynamicLocalBase) {
    uint32_t& used = dispatch.outcome.dynamicLdsUsed[dispatch.objects[pointer.value.object].address];
    used = std::max<uint32_t>(used, address % dynamicLocalStride + bytes);
  }
  if (wave.missedBarrier.has(lane))
    undecided("a lane uses memory after it missed a barrier");
  size_t pages = memory.pageCount();
  memory[address];
  wave.spend(1 + bytes / 2 + (memory.pageCount() - pages) * stepsPerPage);
  return address;
}

void Access::invent(uint64_t address, const Type& type) {
  const auto& inventor = wave.dispatch.input.invent;
  if (!inventor || address >= argumentBase)
    return;
  if (!fillsBytes(type) && type.count > 1)
    return invent(address, Type::integer(type.bits * type.count));
  for (unsigned index = 0; index < type.scalars(); ++index) {
    unsigned bytes = (type.widthAt(index) + 7) / 8;
    if (memory[address].fresh || memory[address + bytes - 1].fresh) {
      uint64_t bits = inventor(address, type, index) & lowMask(type.widthAt(index));
      // A load with !range has its bounds as numbers.
      if (operation.name == "load" && operation.numbers.size() == 2) {
        uint64_t low = operation.numbers[0];
        bits = low + (bits - low) % std::max<uint64_t>(1, (operation.numbers[1] - low) & lowMask(type.bits));
      }
      memory.invent(address, bytes, bits);
    }
    address += bytes;
  }
}

Reach Access::reachWith(const Accesses& earlier) const {
  uint32_t difference = earlier.item ^ wave.item(lane);
  Reach apart = difference == 0                                ? Reach::Item
                : difference < wave.dispatch.hardware.waveSize ? Reach::Wave
                : difference < Wave::itemsPerGroup             ? Reach::Group
                                                               : Reach::Grid;
  return std::max<Reach>(apart, earlier.reach);
}

/// Whether `earlier` happens before this access.
bool Access::follows(const Accesses& earlier) const {
  if (earlier.reach == Reach::Nobody)
    return true;
  Reach reach = reachWith(earlier);
  if (reach == Reach::Item || (reach != Reach::Grid && earlier.time < wave.dispatch.barrierTime))
    return true;
  unsigned otherLane = earlier.item % wave.dispatch.hardware.waveSize;
  return reach == Reach::Wave && earlier.time < std::min(wave.synchronisedAt[lane], wave.synchronisedAt[otherLane]);
}

void Access::record(Accesses& accesses, bool ordered) const {
  accesses = {.time = wave.dispatch.time,
              .item = wave.item(lane),
              .reach = ordered ? Reach::Item : reachWith(accesses),
              .atomic = operation.flags.atomic && (ordered || accesses.atomic)};
}

/// Handles an earlier access that this one does not follow, where one of them writes.
void Access::conflict(const Accesses& earlier) {
  if (operation.flags.atomic && earlier.atomic) {
    if (!orderIsMoot)
      wave.guess("the order of atomic operations matters");
  } else if (earlier.time < wave.acquireTime || operation.flags.isVolatile || wave.dispatch.input.lenient) {
    wave.guess("work-items communicate without a barrier");
  } else {
    undecided("work-items race");
  }
}

void Access::noteRead(uint64_t address, uint64_t bytes) {
  if (isPrivateAddress(address))
    return;
  for (uint64_t index = 0; index < bytes; ++index) {
    Cell& cell = memory[address + index];
    if (!follows(cell.writes))
      conflict(cell.writes);
    record(cell.reads, follows(cell.reads));
  }
}

/// Returns whether the write races with another.
bool Access::noteWrite(Cell& cell) {
  if (!follows(cell.reads))
    conflict(cell.reads);
  bool ordered = follows(cell.writes);
  bool bothAtomic = operation.flags.atomic && cell.writes.atomic;
  if (!ordered && bothAtomic)
    conflict(cell.writes);
  record(cell.writes, ordered);
  cell.store = &operation;
  return !ordered && !bothAtomic;
}

void Access::writeScalar(uint64_t address, unsigned bytes, const Scalar& value) {
  bool races = false;
  if (!isPrivateAddress(address))
    for (unsigned index = 0; index < bytes; ++index)
      races |= noteWrite(memory[address + index]);
  if (!races)
    return memory.write(address, bytes, value);
  // Stores that race leave an undefined value, unless they agree.
  wave.dispatch.outcome.storesRaced |= isLocalAddress(address);
  Scalar old = memory.read(address, bytes);
  bool agree = old.bits == value.bits && old.unknown == value.unknown && old.object == value.object &&
               old.low == value.low && old.high == value.high;
  memory.write(address, bytes, agree ? value : Scalar::doubtful(Doubt::Undef, 8 * bytes, value.bits));
}

void Access::writeValue(uint64_t address, const Type& type, const Scalar* value) {
  forEachPiece(type, value, [&](unsigned offset, unsigned bytes, const Scalar& piece) {
    writeScalar(address + offset, bytes, piece);
  });
}

void Access::noteUnplacedStore(const Type& type, const Scalar* value) {
  wave.spend(type.bytes());
  forEachPiece(type, value, [&](unsigned, unsigned bytes, const Scalar& piece) {
    wave.dispatch.outcome.unplacedStores.push_back({0, bytes, piece, &operation, wave.item(lane)});
  });
}

void Access::loadField(const Pointer& pointer, const Field& field, Scalar* result) {
  if (isStray(pointer))
    return fillUndefined(result, field.type);
  uint64_t address = locate(pointer, field.offset, field.type.bytes());
  invent(address, field.type);
  noteRead(address, field.type.bytes());
  readValue(memory, address, field.type, result);
}

void Access::storeField(const Pointer& pointer, const Field& field, const Scalar* value) {
  if (isStray(pointer)) {
    wave.dispatch.outcome.wildBytes += pointer.value.doubt >= Doubt::Undef ? field.type.bytes() : 0;
    return noteUnplacedStore(field.type, value);
  }
  uint64_t address = locate(pointer, field.offset, field.type.bytes());
  if (wave.dispatch.input.lenient && operation.flags.isVolatile && isPrivateAddress(address))
    noteUnplacedStore(field.type, value);
  writeValue(address, field.type, value);
}

void Access::load(const Pointer& pointer, llvm::ArrayRef<Field> fields, Scalar* result) {
  auto loadChecked = [&](const Field& part, unsigned first) {
    if (pointer.range->admits(part.offset, part.type.bytes()))
      loadField(pointer, part, result + first);
    else
      std::fill_n(result + first, part.type.scalars(), Scalar());
  };
  for (const Field& field : fields) {
    pointer.range ? forEachCheckedPart(field, loadChecked) : loadField(pointer, field, result);
    result += field.type.scalars();
  }
  if (operation.flags.acquire)
    wave.acquireTime = wave.dispatch.time;
}

void Access::store(const Pointer& pointer, llvm::ArrayRef<Field> fields, const Scalar* value) {
  if (pointer.space == Space::Constant)
    undecided("it stores to constant memory");
  if (isSuppressed(pointer))
    return;
  auto storeChecked = [&](const Field& part, unsigned first) {
    if (pointer.range->admits(part.offset, part.type.bytes()))
      storeField(pointer, part, value + first);
  };
  for (const Field& field : fields) {
    pointer.range ? forEachCheckedPart(field, storeChecked) : storeField(pointer, field, value);
    value += field.type.scalars();
  }
}

void Access::update(const Pointer& pointer, const Type& type, bool commutes, llvm::function_ref<void(Scalar*)> change) {
  llvm::SmallVector<Scalar, 2> value(type.scalars());
  if (pointer.range && !pointer.range->admits(0, type.bytes()))
    return change(value.data());
  if (isStray(pointer) || isSuppressed(pointer)) {
    fillUndefined(value.data(), type);
    return change(value.data());
  }
  uint64_t address = locate(pointer, 0, type.bytes());
  invent(address, type);
  const Cell& first = memory[address];
  const Operation* previous = first.store;
  orderIsMoot = commutes && previous && previous->name == operation.name && !previous->flags.resultUsed &&
                !operation.flags.resultUsed && previous->result.type.bits == type.bits && follows(first.reads);
  for (unsigned index = 0; index < type.bytes(); ++index)
    if (const Cell& cell = memory[address + index]; !follows(cell.writes))
      conflict(cell.writes);
  readValue(memory, address, type, value.data());
  change(value.data());
  writeValue(address, type, value.data());
  if (operation.flags.acquire)
    wave.acquireTime = wave.dispatch.time;
}

void Access::copy(const Pointer& to, const Pointer& from, uint64_t bytes) {
  if (!bytes || isSuppressed(to))
    return;
  wave.spend(std::min<uint64_t>(bytes, UINT32_MAX));
  for (const Pointer* side : {&to, &from})
    if (side->range && bytes > side->range->insideEnd)
      undecided("a copy leaves the range of its buffer");
  uint64_t source = locate(from, 0, bytes);
  uint64_t target = locate(to, 0, bytes);
  invent(source, Type::integer(32, bytes / 4));
  noteRead(source, bytes);
  llvm::SmallVector<std::pair<Scalar, unsigned>, 16> pieces;
  for (uint64_t offset = 0; offset < bytes; offset += pieces.back().second) {
    unsigned size = memory.annotatedBytes(source + offset);
    if (!size || size > bytes - offset)
      size = 1;
    pieces.emplace_back(memory.read(source + offset, size), size);
  }
  for (const auto& [value, size] : pieces) {
    writeScalar(target, size, value);
    target += size;
  }
}

void Access::makeUndefined(const Pointer& pointer) {
  if (!pointer.value.object)
    return;
  const Object& object = wave.dispatch.objects[pointer.value.object];
  if (!isPrivateAddress(object.address))
    return;
  wave.spend(object.size / 32);
  memory.makeUndefined(object.address | uint64_t(wave.firstItem + lane) << 32, object.size);
}

} // namespace swell::check
