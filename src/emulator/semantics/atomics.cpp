// What each atomic leaves in memory. The same operation has the same name in every address space.

#include "emulator/float_formats.h"
#include "emulator/semantics/semantics.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace swell::emulator {

using namespace target;

namespace {

using u64 = uint64_t;

template <typename Integer, bool isMaximum>
u64 extremeInteger(u64 old, u64 data, u64) {
  return (Integer(data) < Integer(old)) == isMaximum ? old : data;
}

template <typename Float>
using Bits = std::conditional_t<sizeof(Float) == 4, uint32_t, u64>;

template <typename Float>
Float asFloat(u64 bits) {
  return std::bit_cast<Float>(Bits<Float>(bits));
}

template <typename Float, bool isMaximum>
u64 extremeFloat(u64 old, u64 data, u64) {
  Float a = asFloat<Float>(data);
  Float b = asFloat<Float>(old);
  if (std::isnan(a) || std::isnan(b))
    return std::isnan(a) ? old : data;
  return (a < b || (a == b && std::signbit(a))) == isMaximum ? old : data;
}

template <typename Float>
u64 addFloats(u64 old, u64 data, u64) {
  return std::bit_cast<Bits<Float>>(asFloat<Float>(old) + asFloat<Float>(data));
}

template <const FloatFormat& format>
u64 addPairs(u64 old, u64 data, u64) {
  auto half = [&](unsigned shift) {
    return format.encode(format.decode(old >> shift & 0xffff) + format.decode(data >> shift & 0xffff)) << shift;
  };
  return half(0) | half(16);
}

template <typename Float>
u64 swapIfEqualFloat(u64 old, u64 data, u64 expected) {
  return asFloat<Float>(old) == asFloat<Float>(expected) ? data : old;
}

u64 swap(u64, u64 data, u64) {
  return data;
}

u64 swapIfEqual(u64 old, u64 data, u64 expected) {
  return old == expected ? data : old;
}

u64 subtractToZero(u64 old, u64 data, u64) {
  return old < data ? 0 : old - data;
}

struct Operation {
  llvm::StringRef name;
  llvm::StringRef type; ///< a prefix of it
  AtomicUpdate update;
};

/// Operands are zero-extended, and the result is cut to size.
const Operation operations[] = {
    {"swap", "b", swap},
    {"storexchg", "b", swap},
    {"cmpswap", "b", swapIfEqual},
    {"cmpstore", "b", swapIfEqual},
    {"cmpswap", "f32", swapIfEqualFloat<float>},
    {"cmpswap", "f64", swapIfEqualFloat<double>},
    {"cmpstore", "f32", swapIfEqualFloat<float>},
    {"cmpstore", "f64", swapIfEqualFloat<double>},
    {"add", "u", [](u64 old, u64 data, u64) { return old + data; }},
    {"sub", "u", [](u64 old, u64 data, u64) { return old - data; }},
    {"rsub", "u", [](u64 old, u64 data, u64) { return data - old; }},
    {"csub", "u", subtractToZero},
    {"sub_clamp", "u", subtractToZero},
    {"cond_sub", "u", [](u64 old, u64 data, u64) { return old < data ? old : old - data; }},
    {"inc", "u", [](u64 old, u64 limit, u64) { return old >= limit ? 0 : old + 1; }},
    {"dec", "u", [](u64 old, u64 limit, u64) { return old == 0 || old > limit ? limit : old - 1; }},
    {"and", "b", [](u64 old, u64 data, u64) { return old & data; }},
    {"or", "b", [](u64 old, u64 data, u64) { return old | data; }},
    {"xor", "b", [](u64 old, u64 data, u64) { return old ^ data; }},
    {"mskor", "b", [](u64 old, u64 cleared, u64 set) { return (old & ~cleared) | set; }},
    {"min", "u", extremeInteger<u64, false>},
    {"max", "u", extremeInteger<u64, true>},
    {"min", "i32", extremeInteger<int32_t, false>},
    {"max", "i32", extremeInteger<int32_t, true>},
    {"min", "i64", extremeInteger<int64_t, false>},
    {"max", "i64", extremeInteger<int64_t, true>},
    {"min", "f32", extremeFloat<float, false>},
    {"max", "f32", extremeFloat<float, true>},
    {"min", "f64", extremeFloat<double, false>},
    {"max", "f64", extremeFloat<double, true>},
    {"add", "f32", addFloats<float>},
    {"add", "f64", addFloats<double>},
    {"pk_add", "f16", addPairs<formats::f16>},
    {"pk_add", "bf16", addPairs<formats::bf16>},
};

} // namespace

AtomicUpdate findAtomic(std::string_view name, std::string_view type) {
  for (const Operation& operation : operations)
    if (llvm::StringRef(name) == operation.name && type.starts_with(operation.type))
      return operation.update;
  return nullptr;
}

void addAtomicSemantics(SemanticsTable& table) {
  table.forEachOpcode([](Opcode opcode, Semantics& semantics) {
    if (!propertiesOf(opcode).has(Flag::Atomic))
      return;
    auto [name, type] = llvm::StringRef(nameOf(opcode)).split('_').second.rsplit('_');
    name.consume_front("atomic_");
    for (const char* suffix : {"_rtn", "_stride64", "_2addr"})
      name.consume_back(suffix);
    semantics.atomic = findAtomic(name, type);
    if (semantics.atomic == addFloats<float>)
      semantics.denormals = Denormals::Flushed;
  });
}

} // namespace swell::emulator
