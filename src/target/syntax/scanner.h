#pragma once

#include "support/error.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace swell::target {

/// Reads the words, numbers and punctuation of one line of assembly. Every method skips spaces first.
class Scanner {
public:
  explicit Scanner(std::string_view line) : line(line), rest(line) {}

  template <typename... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    constexpr size_t longestQuote = 120;
    fail(parts..., " in '", line.substr(0, longestQuote), line.size() > longestQuote ? "...'" : "'");
  }

  std::string_view remaining();
  bool atEnd() { return remaining().empty(); }
  /// Takes this punctuation if it comes next.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// Takes this word if the next word is exactly it.
  bool acceptWord(std::string_view text);
  /// Takes `name(`.
  bool acceptCall(std::string_view name);

  /// A run of letters, digits, `_`, `.` and `$`, which may be empty.
  std::string_view peekWord();
  std::string_view word();
  /// The position among `names` of the next word.
  unsigned choice(std::span<const std::string_view> names);

  bool atNumber();
  /// A number with a point or an exponent, if one comes next.
  std::optional<double> real();
  /// An integer expression with `+`, `-`, `*`, `<<`, `>>`, `~` and parentheses.
  int64_t integer();
  int64_t integer(int64_t minimum, int64_t maximum);

private:
  std::string_view line;
  std::string_view rest;
  unsigned depth = 0;

  uint64_t product();
  uint64_t factor();
};

} // namespace swell::target
