#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace swell {

/// A number that prints as 0x….
struct Hex {
  uint64_t value;
};

void appendPart(std::string& text, std::string_view part);
void appendPart(std::string& text, Hex part);
void appendSigned(std::string& text, int64_t part);
void appendUnsigned(std::string& text, uint64_t part);

template <std::integral Integer>
void appendPart(std::string& text, Integer part) {
  if constexpr (std::same_as<Integer, char>)
    text.push_back(part);
  else if constexpr (std::signed_integral<Integer>)
    appendSigned(text, part);
  else
    appendUnsigned(text, part);
}

/// Appends strings, characters and integers to `text`.
template <typename... Parts>
void append(std::string& text, const Parts&... parts) {
  (appendPart(text, parts), ...);
}

template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  append(text, parts...);
  return text;
}

} // namespace swell
