#include "emulator/elements.h"

#include "emulator/float_formats.h"
#include "support/text.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

namespace swell::emulator {

namespace {

struct Row {
  std::string_view name;
  std::string_view sourceName;
  unsigned size;
};

/// In the order of `ElementType`.
constexpr Row rows[] = {
    {"i8", "char", 1},  {"u8", "uchar", 1},    {"i16", "short", 2}, {"u16", "ushort", 2},
    {"i32", "int", 4},  {"u32", "uint", 4},    {"i64", "long", 8},  {"u64", "ulong", 8},
    {"f16", "half", 2}, {"bf16", "__bf16", 2}, {"f32", "float", 4}, {"f64", "double", 8},
};

std::optional<ElementType> findRow(std::string_view Row::* column, std::string_view name) {
  for (const Row& row : rows)
    if (row.*column == name)
      return ElementType(&row - rows);
  return std::nullopt;
}

} // namespace

std::optional<ElementType> findElementType(std::string_view name) {
  return findRow(&Row::name, name);
}

std::optional<ElementType> findPointeeType(std::string_view pointerTypeName) {
  return findRow(&Row::sourceName, pointerTypeName.substr(0, pointerTypeName.find_last_not_of("0123456789* ") + 1));
}

std::string_view nameOf(ElementType type) {
  return rows[size_t(type)].name;
}

unsigned sizeOf(ElementType type) {
  return rows[size_t(type)].size;
}

bool isFloat(ElementType type) {
  return type >= ElementType::F16;
}

bool isSigned(ElementType type) {
  return nameOf(type).front() == 'i';
}

uint64_t elementAt(std::span<const uint8_t> bytes, ElementType type, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * sizeOf(type)], sizeOf(type));
  unsigned unused = 64 - 8 * sizeOf(type);
  return isSigned(type) ? uint64_t(int64_t(bits << unused) >> unused) : bits;
}

double floatValue(ElementType type, uint64_t bits) {
  if (type == ElementType::F64)
    return std::bit_cast<double>(bits);
  if (type == ElementType::F32)
    return std::bit_cast<float>(uint32_t(bits));
  return (type == ElementType::F16 ? formats::f16 : formats::bf16).decode(uint32_t(bits));
}

uint64_t floatBits(ElementType type, double value) {
  if (type == ElementType::F64)
    return std::bit_cast<uint64_t>(value);
  if (type == ElementType::F32)
    return std::bit_cast<uint32_t>(float(value));
  return (type == ElementType::F16 ? formats::f16 : formats::bf16).encode(value);
}

std::string formatElement(ElementType type, uint64_t bits) {
  if (!isFloat(type))
    return isSigned(type) ? concat(int64_t(bits)) : concat(bits);
  double value = floatValue(type, bits);
  if (std::isnan(value))
    return "nan";
  char text[32];
  char* end = std::end(text);
  if (type == ElementType::F64)
    return {text, std::to_chars(text, end, value).ptr};
  if (type == ElementType::F32)
    return {text, std::to_chars(text, end, float(value)).ptr};
  for (int digits = 1;; ++digits) {
    double rounded = 0;
    std::from_chars(text, std::to_chars(text, end, value, std::chars_format::general, digits).ptr, rounded);
    if (floatBits(type, rounded) == bits)
      return {text, std::to_chars(text, end, rounded).ptr};
  }
}

} // namespace swell::emulator
