// Splits a line of assembly into words, numbers and constant expressions.

#include "target/syntax/scanner.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace swell::target {
namespace {

bool isWordCharacter(char character) {
  return llvm::isAlnum(character) || character == '_' || character == '.' || character == '$';
}

} // namespace

std::string_view Scanner::remaining() {
  rest = llvm::StringRef(rest).ltrim();
  return rest;
}

bool Scanner::accept(std::string_view text) {
  bool matches = remaining().starts_with(text);
  rest.remove_prefix(matches ? text.size() : 0);
  return matches;
}

void Scanner::expect(std::string_view text) {
  if (!accept(text))
    refuse("expected '", text, "'");
}

bool Scanner::acceptWord(std::string_view text) {
  return peekWord() == text && accept(text);
}

bool Scanner::acceptCall(std::string_view name) {
  if (!acceptWord(name))
    return false;
  expect("(");
  return true;
}

std::string_view Scanner::peekWord() {
  return llvm::StringRef(remaining()).take_while(isWordCharacter);
}

std::string_view Scanner::word() {
  std::string_view taken = peekWord();
  rest.remove_prefix(taken.size());
  return taken;
}

unsigned Scanner::choice(std::span<const std::string_view> names) {
  std::string_view name = word();
  auto found = std::ranges::find(names, name);
  if (found == names.end() || name.empty())
    refuse("unknown name '", name, "'");
  return found - names.begin();
}

bool Scanner::atNumber() {
  llvm::StringRef text = llvm::StringRef(remaining()).ltrim("-+~( ");
  return !text.empty() && llvm::isDigit(text.front());
}

std::optional<double> Scanner::real() {
  llvm::StringRef text = remaining();
  size_t sign = text.starts_with("-");
  size_t digits = text.find_if_not(llvm::isDigit, sign);
  if (digits == sign || digits == text.npos || (text[digits] != '.' && text[digits] != 'e'))
    return std::nullopt;
  text = text.take_front(text.find_first_not_of("0123456789.e+-"));
  double value = 0;
  if (text.getAsDouble(value))
    refuse("malformed number");
  rest.remove_prefix(text.size());
  return value;
}

int64_t Scanner::integer() {
  uint64_t value = product();
  while (true) {
    if (accept("+"))
      value += product();
    else if (accept("-"))
      value -= product();
    else
      return int64_t(value);
  }
}

int64_t Scanner::integer(int64_t minimum, int64_t maximum) {
  int64_t value = integer();
  if (value < minimum || value > maximum)
    refuse(value, " is not between ", minimum, " and ", maximum);
  return value;
}

uint64_t Scanner::product() {
  uint64_t value = factor();
  while (true) {
    if (accept("*"))
      value *= factor();
    else if (accept("<<"))
      value <<= factor() % 64;
    else if (accept(">>"))
      value >>= factor() % 64;
    else
      return value;
  }
}

uint64_t Scanner::factor() {
  constexpr unsigned deepestNesting = 32;
  if (++depth > deepestNesting)
    refuse("an expression is nested too deeply");
  uint64_t value = 0;
  if (accept("(")) {
    value = integer();
    expect(")");
  } else if (accept("-")) {
    value = -factor();
  } else if (accept("~")) {
    value = ~factor();
  } else if (llvm::StringRef(word()).getAsInteger(0, value)) {
    refuse("expected a number");
  }
  --depth;
  return value;
}

} // namespace swell::target
