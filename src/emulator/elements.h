#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace swell::emulator {

/// How people read and write the bytes of a buffer.
enum class ElementType : uint8_t { I8, U8, I16, U16, I32, U32, I64, U64, F16, Bf16, F32, F64 };

/// From a launch file's name for it, such as "f32".
std::optional<ElementType> findElementType(std::string_view name);
/// From the C name of a pointer to it or to vectors of it, such as "float4*".
std::optional<ElementType> findPointeeType(std::string_view pointerTypeName);

std::string_view nameOf(ElementType type);
unsigned sizeOf(ElementType type);
bool isFloat(ElementType type);
bool isSigned(ElementType type);

/// The bits of element `index`, sign-extended where the type is a signed integer.
uint64_t elementAt(std::span<const uint8_t> bytes, ElementType type, size_t index);
/// Conversions between the bits of a floating-point element and its value.
double floatValue(ElementType type, uint64_t bits);
uint64_t floatBits(ElementType type, double value);
/// The shortest text that reads back as the same element.
std::string formatElement(ElementType type, uint64_t bits);

} // namespace swell::emulator
