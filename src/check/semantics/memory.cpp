// Addresses, loads, stores, atomics and buffers.

#include "check/reference/access.h"
#include "check/reference/addresses.h"
#include "check/semantics/floats.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace swell::check {
namespace {

using llvm::APInt;

/// The numbers are a constant offset, then the stride of each index.
Scalar elementAddress(const Wave& wave, const Operation& operation, unsigned lane, unsigned element) {
  unsigned width = operation.result.type.bits;
  Scalar pointer = *elementOf(wave, operation.operands[0], lane, element);
  Doubt doubt = pointer.doubt;
  __int128 offset = operation.numbers[0];
  bool negativeStep = offset < 0;
  for (unsigned index = 1; index < operation.operands.size(); ++index) {
    const Operand& operand = operation.operands[index];
    Scalar step = asData(*elementOf(wave, operand, lane, element), operand.type.bits);
    int64_t count = llvm::SignExtend64(step.bits, std::min(operand.type.bits, width));
    offset += static_cast<__int128>(count) * operation.numbers[index];
    negativeStep |= count < 0;
    doubt = std::max<Doubt>(doubt, step.doubt);
  }
  __int128 address = pointer.bits + offset;
  bool wraps = address < 0 || address > lowMask(width) || offset != llvm::SignExtend64(offset, width);
  if ((operation.flags.noSignedWrap && wraps) || (operation.flags.noUnsignedWrap && (negativeStep || wraps)))
    doubt = Doubt::Poison;
  uint64_t bits = address & lowMask(width);
  if (operation.flags.inBounds && pointer.object) {
    const Object& object = wave.dispatch.objects[pointer.object];
    if (((bits - object.address) & lowMask(width)) > object.size)
      doubt = Doubt::Poison;
  }
  return {.bits = bits, .unknown = doubt == Doubt::None ? 0 : lowMask(width), .object = pointer.object, .doubt = doubt};
}

void getElementPointer(Wave& wave, const Operation& operation) {
  if (operation.result.type.bits > 64)
    undecided("the interpreter lacks buffer fat pointers");
  for (unsigned lane : wave.active)
    for (unsigned element = 0; element < operation.result.type.count; ++element)
      wave.out(operation, lane)[element] = elementAddress(wave, operation, lane, element);
}

/// The number is the size of an element.
void allocate(Wave& wave, const Operation& operation) {
  Lanes all = wave.active;
  auto countOf = [&](unsigned lane) {
    return std::min<uint64_t>(wave.decide(*wave.in(operation, 0, lane), "a size"), UINT32_MAX);
  };
  for (Lanes left = all; left.mask; left.mask &= ~wave.active.mask) {
    wave.active = {};
    for (unsigned lane : left)
      wave.active.mask |= uint64_t(countOf(lane) == countOf(*left)) << lane;
    Scalar pointer = wave.allocate(countOf(*left) * operation.numbers[0], operation.alignment);
    for (unsigned lane : wave.active)
      *wave.out(operation, lane) = pointer;
  }
  wave.active = all;
}

template <void (*Rule)(Access&, Wave&, const Operation&, unsigned)>
void eachLane(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    Access access(wave, operation, lane);
    Rule(access, wave, operation, lane);
  }
}

void load(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  access.load(access.pointer(0), operation.fields, wave.out(operation, lane));
}

void store(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  access.store(access.pointer(1), operation.fields, wave.in(operation, 0, lane));
}

void copy(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  access.copy(access.pointer(0), access.pointer(1), wave.decide(*wave.in(operation, 2, lane), "a size"));
}

void fill(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  uint64_t bytes = wave.decide(*wave.in(operation, 2, lane), "a size");
  wave.spend(std::min<uint64_t>(bytes, UINT32_MAX));
  for (uint64_t offset = 0; offset < bytes; ++offset)
    access.store(access.pointer(0), Field{Type::integer(8), offset}, wave.in(operation, 1, lane));
}

void forget(Access& access, Wave&, const Operation& operation, unsigned) {
  access.makeUndefined(access.pointer(operation.operands.size() - 1));
}

// Atomics

struct Change {
  std::string_view name;
  bool commutes;
  APInt (*apply)(const APInt& old, const APInt& operand);
};

constexpr Change integerChanges[] = {
    {"add", true, [](const APInt& a, const APInt& b) { return a + b; }},
    {"sub", true, [](const APInt& a, const APInt& b) { return a - b; }},
    {"and", true, [](const APInt& a, const APInt& b) { return a & b; }},
    {"or", true, [](const APInt& a, const APInt& b) { return a | b; }},
    {"xor", true, [](const APInt& a, const APInt& b) { return a ^ b; }},
    {"nand", false, [](const APInt& a, const APInt& b) { return ~(a & b); }},
    {"min", true, [](const APInt& a, const APInt& b) { return llvm::APIntOps::smin(a, b); }},
    {"max", true, [](const APInt& a, const APInt& b) { return llvm::APIntOps::smax(a, b); }},
    {"umin", true, [](const APInt& a, const APInt& b) { return llvm::APIntOps::umin(a, b); }},
    {"umax", true, [](const APInt& a, const APInt& b) { return llvm::APIntOps::umax(a, b); }},
    {"uinc_wrap", false, [](const APInt& a, const APInt& b) { return a.uge(b) ? a - a : a + 1; }},
    {"udec_wrap", false, [](const APInt& a, const APInt& b) { return a.isZero() || a.ugt(b) ? b : a - 1; }},
    {"usub_cond", false, [](const APInt& a, const APInt& b) { return a.uge(b) ? a - b : a; }},
    {"usub_sat", true, [](const APInt& a, const APInt& b) { return a.usub_sat(b); }},
};

/// Memory's own adders may flush denormals. Contended sums are taken to commute, within the error of any order.
Scalar changedFloat(std::string_view name, const Scalar& old, const Scalar& operand, Format format) {
  Real a = readReal(old, format);
  Real b = readReal(operand, format);
  Doubt doubt = std::max(a.doubt, b.doubt);
  a.allowFlush(format);
  b.allowFlush(format);
  Real result;
  if (name == "fadd" || name == "fsub") {
    result = sum(a, name == "fsub" ? negated(b) : b, format);
    result.terms = std::min(a.terms + 1, 255u);
    result.scale = std::max(a.terms ? a.scale : 0, a.magnitude()) + b.magnitude();
    if (!(result.scale < infoOf(format).largest))
      result = Real::anything(result.value);
    else if (a.terms)
      result.allowError(result.terms * ulpAt(result.scale, format), format);
  } else {
    result = extremeNumber(a, b, name.starts_with("fmax"));
    result.nan = std::max({result.nan, a.nan, b.nan});
  }
  result.allowFlush(format);
  result.allowEitherZero();
  result.doubt = doubt;
  return writeReal(result, format);
}

void readModifyWrite(Access& access, const Pointer& pointer, std::string_view name, const Type& type,
                     const Scalar* operand, Scalar* result) {
  const Change* change = std::ranges::find(integerChanges, name, &Change::name);
  bool isInteger = change != std::end(integerChanges);
  access.update(pointer, type, isInteger ? change->commutes : name != "xchg", [&](Scalar* value) {
    std::copy_n(value, type.scalars(), result);
    if (name == "xchg") {
      std::copy_n(operand, type.scalars(), value);
    } else if (isInteger) {
      Integer a = readInteger(value, type.bits);
      Integer b = readInteger(operand, type.bits);
      Doubt doubt = std::max(a.doubt, b.doubt);
      APInt unknown = doubt == Doubt::None ? APInt::getZero(type.bits) : APInt::getAllOnes(type.bits);
      writeInteger(value, {change->apply(a.value, b.value), unknown, doubt});
    } else {
      for (unsigned element = 0; element < type.count; ++element)
        value[element] = changedFloat(name, value[element], operand[element], type.format);
    }
  });
}

std::string_view lastPart(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

void atomic(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  readModifyWrite(access, access.pointer(0), lastPart(operation.name), operation.result.type,
                  wave.in(operation, 1, lane), wave.out(operation, lane));
}

bool exchangeIfEqual(Access& access, Wave& wave, const Pointer& pointer, const Type& type, const Scalar* expected,
                     const Scalar* replacement, Scalar* result) {
  bool equal = true;
  access.update(pointer, type, false, [&](Scalar* value) {
    for (unsigned limb = 0; limb < type.limbs(); ++limb)
      equal &= wave.decide(value[limb], "a comparand") == wave.decide(expected[limb], "a comparand");
    std::copy_n(value, type.limbs(), result);
    if (equal)
      std::copy_n(replacement, type.limbs(), value);
  });
  return equal;
}

void compareAndExchange(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  const Type& type = operation.operands[1].type;
  Scalar* result = wave.out(operation, lane);
  bool equal = exchangeIfEqual(access, wave, access.pointer(0), type, wave.in(operation, 1, lane),
                               wave.in(operation, 2, lane), result);
  result[type.limbs()] = {.bits = equal};
}

// Buffers

void makeResource(Wave& wave, const Operation& operation) {
  if (operation.result.type.bits != 128)
    undecided("the interpreter lacks buffer fat pointers");
  for (unsigned lane : wave.active) {
    auto field = [&](unsigned index) { return wave.decide(*wave.in(operation, index, lane), "a buffer resource"); };
    Scalar* resource = wave.out(operation, lane);
    resource[0] = {.bits = (field(0) & lowMask(48)) | field(1) << 48, .object = wave.in(operation, 0, lane)->object};
    resource[1] = {.bits = (field(2) & lowMask(32)) | field(3) << 32};
  }
}

/// Where a raw buffer access of `bytes` goes, unless that is out of range. The operands from `first` are the resource,
/// the offset and the scalar offset.
std::optional<Pointer> bufferPointer(Wave& wave, const Operation& operation, unsigned lane, unsigned first,
                                     uint64_t extra, uint64_t bytes) {
  Scalar resource[2];
  reinterpret(wave.in(operation, first, lane), operation.operands[first].type, resource, Type::integer(128));
  uint64_t base = wave.decide(resource[0], "a buffer resource");
  uint64_t settings = wave.decide(resource[1], "a buffer resource") >> 32;
  bool checksRawOffset = wave.dispatch.hardware.generation < 10 || (settings >> 28 & 3) == 3;
  bool hasFormat = settings >> (wave.dispatch.hardware.generation < 10 ? 15 : 12) & 15;
  bool addsLane = settings >> 23 & 1;
  if (base >> 48 || addsLane || !checksRawOffset || !hasFormat)
    undecided("the interpreter lacks this kind of buffer resource");
  uint64_t size = resource[1].bits & lowMask(32);
  uint64_t offset = wave.decide(*wave.in(operation, first + 1, lane), "a buffer offset") + extra;
  uint64_t scalarOffset = wave.decide(*wave.in(operation, first + 2, lane), "a buffer offset");
  if (offset >= size && offset <= UINT32_MAX)
    return std::nullopt;
  if (offset + scalarOffset + bytes > size || offset % std::min<uint64_t>(bytes, 4))
    undecided("a buffer access straddles its range, or is not aligned");
  return Pointer{{.bits = base + offset + scalarOffset, .object = resource[0].object}, Space::Global};
}

/// The range is checked for each dword, or for each element if that is wider.
template <typename Visit>
void forEachBufferPart(const Type& type, Visit visit) {
  Type part = type;
  part.count = std::clamp(32 / type.bits, 1u, type.count);
  for (unsigned element = 0; element < type.count; element += part.count) {
    part.count = std::min(part.count, type.count - element);
    visit(part, element * type.limbs(), element * type.bits / 8);
  }
}

void bufferLoad(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  forEachBufferPart(operation.result.type, [&](const Type& part, unsigned first, unsigned offset) {
    Scalar* result = wave.out(operation, lane) + first;
    if (auto pointer = bufferPointer(wave, operation, lane, 0, offset, part.bytes()))
      access.load(*pointer, Field{part}, result);
    else
      std::fill_n(result, part.scalars(), Scalar());
  });
}

void bufferStore(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  forEachBufferPart(operation.operands[0].type, [&](const Type& part, unsigned first, unsigned offset) {
    if (auto pointer = bufferPointer(wave, operation, lane, 1, offset, part.bytes()))
      access.store(*pointer, Field{part}, wave.in(operation, 0, lane) + first);
  });
}

void bufferAtomic(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  std::string_view name = llvm::StringSwitch<std::string_view>(lastPart(operation.name))
                              .Case("swap", "xchg")
                              .Case("smin", "min")
                              .Case("smax", "max")
                              .Case("inc", "uinc_wrap")
                              .Case("dec", "udec_wrap")
                              .Case("u32", "usub_cond")
                              .Default(lastPart(operation.name));
  const Type& type = operation.result.type;
  Scalar* result = wave.out(operation, lane);
  const Scalar* operand = wave.in(operation, 0, lane);
  auto pointer = bufferPointer(wave, operation, lane, name == "cmpswap" ? 2 : 1, 0, type.bytes());
  if (!pointer)
    std::fill_n(result, type.scalars(), Scalar());
  else if (name == "cmpswap")
    exchangeIfEqual(access, wave, *pointer, type, wave.in(operation, 1, lane), operand, result);
  else
    readModifyWrite(access, *pointer, name, type, operand, result);
}

/// Copies to LDS, where the lanes' data lie side by side from `base`.
void storeToLds(Access& access, Wave& wave, const Operation& operation, unsigned lane,
                const std::optional<Pointer>& source, uint64_t offset) {
  unsigned bytes = wave.immediate(operation, 2);
  Type type = bytes < 4 ? Type::integer(8 * bytes) : Type::integer(32, bytes / 4);
  Scalar data[4];
  if (source)
    access.load(*source, Field{type}, data);
  unsigned stride = bytes <= 4 ? 4 : 16;
  access.store(access.pointer(1), Field{Type::integer(32, type.count), offset + lane * stride}, data);
}

void globalLoadToLds(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  Pointer source = access.pointer(0);
  int64_t offset = llvm::SignExtend64<32>(wave.immediate(operation, 3));
  source.value.bits += offset;
  storeToLds(access, wave, operation, lane, source, offset);
}

template <bool (*Test)(uint64_t)>
void isInSegment(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    const Scalar& pointer = *wave.in(operation, 0, lane);
    *wave.out(operation, lane) = {.bits = Test(pointer.bits), .unknown = pointer.unknown != 0, .doubt = pointer.doubt};
  }
}

/// Stack slots are not reused before their function returns, so there is nothing to save.
void saveStack(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    setDoubtful(wave, operation, lane, Doubt::Open);
}

constexpr Meaning meanings[] = {
    {"getelementptr", getElementPointer},
    {"alloca", allocate},
    {"load", eachLane<load>},
    {"store", eachLane<store>},
    {"cmpxchg", eachLane<compareAndExchange>},
    {"atomicrmw.", eachLane<atomic>},
    {"llvm.memcpy", eachLane<copy>},
    {"llvm.memcpy.inline", eachLane<copy>},
    {"llvm.memmove", eachLane<copy>},
    {"llvm.memset", eachLane<fill>},
    {"llvm.memset.inline", eachLane<fill>},
    {"llvm.lifetime.start", eachLane<forget>},
    {"llvm.lifetime.end", eachLane<forget>},
    {"llvm.stacksave", saveStack},
    {"llvm.stackrestore", saveStack},
    {"llvm.amdgcn.is.shared", isInSegment<isLocalAddress>},
    {"llvm.amdgcn.is.private", isInSegment<isPrivateAddress>},
    {"llvm.amdgcn.make.buffer.rsrc", makeResource},
    {"llvm.amdgcn.raw.buffer.load", eachLane<bufferLoad>},
    {"llvm.amdgcn.raw.buffer.store", eachLane<bufferStore>},
    {"llvm.amdgcn.raw.buffer.atomic.", eachLane<bufferAtomic>},
    {"llvm.amdgcn.raw.ptr.buffer.load", eachLane<bufferLoad>},
    {"llvm.amdgcn.raw.ptr.buffer.store", eachLane<bufferStore>},
    {"llvm.amdgcn.raw.ptr.buffer.atomic.", eachLane<bufferAtomic>},
    {"llvm.amdgcn.global.load.lds", eachLane<globalLoadToLds>},
};

} // namespace

std::span<const Meaning> memoryMeanings() {
  return meanings;
}

} // namespace swell::check
