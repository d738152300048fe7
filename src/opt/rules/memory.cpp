// What is known before the kernel runs: constant variables, among them the device libraries' controls; where a pointer
// came from; and what the kernel's attributes promise of its launch.

#include "ir/intrinsics.h"
#include "ir/module.h"
#include "opt/rules/rewriter.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace swell::opt {

using namespace ir;

namespace {

constexpr unsigned maxDepth = 4;

/// A pointer and a constant distance from it.
struct Address {
  Value base;
  uint64_t offset = 0;
};

/// Looks through casts between 64-bit spaces too, which keep the bits.
Address decompose(const Function& function, Value pointer, uint64_t offset = 0) {
  for (unsigned depth = 0; depth < maxDepth; ++depth) {
    const Op op = function.op(pointer);
    if (op == Op::PtrAdd && function.isConstant(function.operand(pointer, 1)))
      offset += *function.signedConstant(function.operand(pointer, 1));
    else if (op != Op::AddrSpaceCast || function.type(function.operand(pointer, 0)) != function.type(pointer))
      break;
    pointer = function.operand(pointer, 0);
  }
  return {pointer, offset};
}

/// Where a plain load reads; nowhere for any other value.
Address sourceOf(const Function& function, Value load) {
  if (function.op(load) != Op::Load || !function[load].memory.isSimple())
    return {};
  return decompose(function, function.operand(load, 0), function[load].offset());
}

/// A load from a variable that never changes is a constant, or the address of a symbol.
Value loadConstant(Rewriter& rewriter, Value load) {
  constexpr unsigned maxBytes = 64;
  const Function& function = rewriter.function;
  const auto [base, offset] = sourceOf(function, load);
  if (!base || function.op(base) != Op::GlobalAddress)
    return {};
  const Symbol& variable = function.module->symbols[function[base].symbol()];
  const Type type = function.type(load);
  const unsigned bytes = function[load].memory.bytes;
  if (!variable.hasKnownContents() || bytes > maxBytes || offset > variable.bytes || bytes > variable.bytes - offset)
    return {};
  const auto relocation = std::ranges::partition_point(
      variable.relocations, [&](const DataRelocation& each) { return each.offset + each.bytes <= offset; });
  if (relocation != variable.relocations.end() && relocation->offset < offset + bytes) {
    if (relocation->offset != offset || relocation->isRelative || relocation->bytes != 8 || type != i64 ||
        pointerType(function.module->symbols[relocation->symbol].space) != i64)
      return {};
    const Value address = rewriter.builder.emit(Op::GlobalAddress, i64, {}, 0, relocation->symbol.index);
    return rewriter.builder.ptrAdd(address, relocation->addend);
  }
  uint64_t words[maxBytes / 8] = {};
  if (offset < variable.contents.size())
    std::memcpy(words, &variable.contents[offset], std::min<size_t>(bytes, variable.contents.size() - offset));
  return rewriter.builder.constantFromWords(type, words);
}

/// Whether the load could read at `pointer` instead, and stay inside a stack slot.
bool fitsInSlot(const Function& function, Value load, Value pointer, uint64_t offset) {
  Address address = decompose(function, pointer, offset);
  if (function.op(address.base) == Op::AddrSpaceCast)
    address = decompose(function, function.operand(address.base, 0), address.offset);
  if (function.op(address.base) != Op::StackAddress)
    return false;
  const StackSlot& slot = function.stackSlots[function[address.base].immediate];
  const MemoryAccess& memory = function[load].memory;
  return address.offset < slot.bytes && memory.bytes <= slot.bytes - address.offset &&
         (address.offset | slot.alignment) % memory.alignment() == 0;
}

/// A load from one of two stack slots reads both, so that they can move to registers. `std::min` returns such a choice.
Value loadBothSlots(Rewriter& rewriter, Value load) {
  const Function& function = rewriter.function;
  const auto [choice, offset] = sourceOf(function, load);
  if (!choice || function.op(choice) != Op::Select ||
      !fitsInSlot(function, load, rewriter.operand(choice, 1), offset) ||
      !fitsInSlot(function, load, rewriter.operand(choice, 2), offset))
    return {};
  auto read = [&](unsigned side) {
    return rewriter.builder.load(function.type(load), rewriter.operand(choice, side), function[load].memory,
                                 int64_t(offset));
  };
  const Value ifTrue = read(1);
  return rewriter.builder.select(rewriter.operand(choice, 0), ifTrue, read(2));
}

/// A flat pointer cast back to its own space is what it was.
Value castBack(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value flat = rewriter.operand(value, 0);
  const bool returns = function.op(flat) == Op::AddrSpaceCast && function[flat].memory.space == AddressSpace::Flat &&
                       function[flat].memory.sourceSpace == function[value].memory.space;
  return returns ? rewriter.operand(flat, 0) : Value();
}

/// The cast that a flat pointer into an object came from, or none.
Value castOf(const Function& function, Value pointer) {
  for (unsigned depth = 0;
       depth < maxDepth && function.op(pointer) == Op::PtrAdd && function[pointer].has(flag::InBounds); ++depth)
    pointer = function.operand(pointer, 0);
  const Instruction& cast = function[pointer];
  return cast.op == Op::AddrSpaceCast && cast.memory.space == AddressSpace::Flat && cast.has(flag::NonNull) &&
                 (cast.memory.sourceSpace == AddressSpace::Local || cast.memory.sourceSpace == AddressSpace::Private)
             ? pointer
             : Value();
}

/// The low half of a flat pointer into LDS or the stack is the pointer in that space. Inference of address spaces
/// leaves such halves of a loop's pointer; once the loop is unrolled, they would hide a stack slot's accesses.
Value segmentPointer(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  Builder& builder = rewriter.builder;
  const Value flat = rewriter.operand(value, 0);
  if (function.type(value) != i32)
    return {};
  auto lowHalf = [&](unsigned index) { return builder.trunc(i32, rewriter.operand(flat, index)); };
  if (function.op(flat) == Op::Select && castOf(function, rewriter.operand(flat, 1)) &&
      castOf(function, rewriter.operand(flat, 2))) {
    const Value ifTrue = lowHalf(1);
    return builder.select(rewriter.operand(flat, 0), ifTrue, lowHalf(2));
  }
  const Value cast = castOf(function, flat);
  if (!cast || cast == flat)
    return cast ? rewriter.operand(cast, 0) : Value();
  const Value base = lowHalf(0);
  return builder.ptrAdd(base, lowHalf(1));
}

/// The flat address of an object in LDS or on the stack is not null.
Value compareWithNull(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Predicate predicate = function[value].predicate();
  const bool isDecided = isEquality(predicate) && function.isConstant(rewriter.operand(value, 1), 0) &&
                         castOf(function, rewriter.operand(value, 0));
  return isDecided ? rewriter.builder.boolean(predicate == Predicate::Ne) : Value();
}

/// Nor is its aperture in doubt.
Value testAperture(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const bool asksForLds = function[value].is(Intrinsic::is_shared);
  const Value cast =
      asksForLds || function[value].is(Intrinsic::is_private) ? castOf(function, rewriter.operand(value, 0)) : Value();
  return cast ? rewriter.builder.boolean((function[cast].memory.sourceSpace == AddressSpace::Local) == asksForLds)
              : Value();
}

/// A work-item's id from an inlined function learns the kernel's bounds.
Value boundWorkitemId(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  Instruction id = function[value];
  const unsigned dimension = unsigned(id.intrinsic()) - unsigned(Intrinsic::workitem_id_x);
  if (dimension > 2)
    return {};
  const uint32_t required = function.requiredWorkgroupSize[dimension];
  const int zeros = std::countl_zero((required ? required : function.maxFlatWorkgroupSize) - 1);
  if (zeros <= id.knownLeadingZeros)
    return {};
  id.knownLeadingZeros = uint8_t(zeros);
  return zeros == 32 ? rewriter.builder.int32(0) : rewriter.builder.append(id, {});
}

/// The dimension whose entry `load` reads, in an array of three at `offset` from what `pointer` gives.
std::optional<unsigned> dimensionRead(const Function& function, Value load, Intrinsic pointer, unsigned offset,
                                      Type type) {
  const Address address = sourceOf(function, load);
  const uint64_t distance = address.offset - offset;
  const bool matches = address.base && function[address.base].is(pointer) && function.type(load) == type &&
                       distance < 3 * type.bytes() && distance % type.bytes() == 0;
  return matches && function.isKernel() && function.module->os == target::OperatingSystem::Hsa
             ? std::optional(distance / type.bytes())
             : std::nullopt;
}

/// A kernel that requires a size of work-group gets it.
Value loadGroupSize(Rewriter& rewriter, Value load) {
  constexpr unsigned sizesInDispatchPacket = 4;
  Function& function = rewriter.function;
  auto dimension = dimensionRead(function, load, Intrinsic::implicitarg_ptr, target::hidden::groupSizes, i16);
  if (!dimension)
    dimension = dimensionRead(function, load, Intrinsic::dispatch_ptr, sizesInDispatchPacket, i16);
  const uint32_t size = dimension ? function.requiredWorkgroupSize[*dimension] : 0;
  return size ? function.constant(i16, size) : Value();
}

/// With `uniform-work-group-size`, every work-group is among the whole ones.
Value isWholeGroup(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Instruction& id = function[rewriter.operand(value, 0)];
  if (id.op != Op::Intrinsic || function[value].predicate() != Predicate::Ult)
    return {};
  const auto dimension =
      dimensionRead(function, rewriter.operand(value, 1), Intrinsic::implicitarg_ptr, target::hidden::blockCounts, i32);
  const bool holds = dimension && id.is(Intrinsic(unsigned(Intrinsic::workgroup_id_x) + *dimension)) &&
                     function.attribute("uniform-work-group-size") == "true";
  return holds ? rewriter.builder.boolean(true) : Value();
}

// clang-format off
constexpr Rule rules[] = {
    {Op::Load, loadConstant, true}, {Op::Load, loadBothSlots, true}, {Op::Load, loadGroupSize},
    {Op::AddrSpaceCast, castBack},  {Op::ICmp, compareWithNull},     {Op::ICmp, isWholeGroup},
    {Op::Intrinsic, testAperture},  {Op::Intrinsic, boundWorkitemId}, {Op::Trunc, segmentPointer},
};
// clang-format on

} // namespace

std::span<const Rule> memoryRules() {
  return rules;
}

} // namespace swell::opt
