// The format comes from the kernel, so the C library sees only one conversion at a time, rebuilt from checked parts.

#include "emulator/host/printf.h"

#include "support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>

namespace swell::emulator {

namespace {

using llvm::StringRef;

constexpr int widestField = 1 << 16;

class Printer {
public:
  explicit Printer(std::span<const uint64_t> words) : words(words), format(takeString()) {}

  std::string print() {
    while (!format.empty()) {
      append(text, take([](char next) { return next != '%'; }));
      if (format.consume_front("%%"))
        text += '%';
      else if (format.consume_front("%") && !convert())
        break;
    }
    return text;
  }

private:
  StringRef take(llvm::function_ref<bool(char)> belongs) {
    StringRef taken = format.take_while(belongs);
    format = format.drop_front(taken.size());
    return taken;
  }

  uint64_t takeWord() {
    uint64_t word = words.empty() ? 0 : words.front();
    words = words.subspan(!words.empty());
    return word;
  }

  StringRef takeString() {
    StringRef string = StringRef(reinterpret_cast<const char*>(words.data()), words.size_bytes()).split('\0').first;
    words = words.subspan(std::min(words.size(), string.size() / 8 + 1));
    return string;
  }

  /// A width or a precision.
  int takeCount() {
    int count = 0;
    if (format.consume_front("*"))
      count = int(takeWord());
    else
      take(llvm::isDigit).getAsInteger(10, count);
    return std::clamp(count, -widestField, widestField);
  }

  bool convert() {
    std::string specification = concat('%', take([](char next) { return StringRef("-+ #0").contains(next); }), "*.*");
    int width = takeCount();
    int precision = format.consume_front(".") ? takeCount() : -1;
    StringRef length = take([](char next) { return StringRef("hljztL").contains(next); });
    if (format.empty() || words.empty())
      return false;
    char conversion = format.front();
    format = format.drop_front();
    auto add = [&](std::string_view type, auto value) {
      append(specification, type, conversion);
      std::string field(std::max(std::snprintf(nullptr, 0, specification.c_str(), width, precision, value), 0), '\0');
      std::snprintf(field.data(), field.size() + 1, specification.c_str(), width, precision, value);
      text += field;
    };
    bool isInteger = StringRef("diouxX").contains(conversion);
    if (isInteger && !length.empty() && length.front() != 'h')
      add("ll", static_cast<unsigned long long>(takeWord()));
    else if (isInteger || conversion == 'c')
      add(isInteger && length == "hh" ? "hh" : isInteger && length == "h" ? "h" : "", unsigned(takeWord()));
    else if (StringRef("fFeEgGaA").contains(conversion))
      add("", std::bit_cast<double>(takeWord()));
    else if (conversion == 's')
      add("", takeString().str().c_str());
    else if (conversion == 'p')
      add("", std::bit_cast<void*>(takeWord()));
    else
      takeWord();
    return true;
  }

  std::span<const uint64_t> words;
  StringRef format;
  std::string text;
};

} // namespace

std::string formatPrintf(std::span<const uint64_t> words) {
  return Printer(words).print();
}

} // namespace swell::emulator
