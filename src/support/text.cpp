#include "support/text.h"

#include <charconv>

namespace swell {
namespace {

template <typename Integer>
void appendDigits(std::string& text, Integer value, int base) {
  char digits[24];
  text.append(digits, std::to_chars(digits, digits + sizeof digits, value, base).ptr);
}

} // namespace

void appendPart(std::string& text, std::string_view part) {
  text.append(part);
}

void appendPart(std::string& text, Hex part) {
  text.append("0x");
  appendDigits(text, part.value, 16);
}

void appendSigned(std::string& text, int64_t part) {
  appendDigits(text, part, 10);
}

void appendUnsigned(std::string& text, uint64_t part) {
  appendDigits(text, part, 10);
}

} // namespace swell
