#include "support/listing.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

namespace swell {
namespace {

using llvm::StringRef;

bool isWordCharacter(char character) {
  return llvm::isAlnum(character) || StringRef("_.$-").contains(character);
}

std::optional<uint32_t> blockNamed(StringRef word) {
  uint32_t number = 0;
  return word.consume_front("b") && !word.getAsInteger(10, number) ? std::optional(number) : std::nullopt;
}

} // namespace

void appendPart(std::string& text, Quoted part) {
  if (!part.bytes.empty() && std::ranges::all_of(part.bytes, isWordCharacter))
    return append(text, part.bytes);
  llvm::raw_string_ostream stream(text);
  stream << '"';
  llvm::printEscapedString(part.bytes, stream);
  stream << '"';
}

void ListingReader::expected(std::string_view what) {
  constexpr size_t longestQuote = 40;
  if (atEnd())
    refuse("expected ", what, " at the end of the line");
  refuse("expected ", what, " before '", rest.substr(0, longestQuote), '\'');
}

bool ListingReader::nextLine() {
  while (!unread.empty()) {
    auto [line, others] = StringRef(unread).split('\n');
    rest = line.trim();
    unread = others;
    ++lineNumber;
    if (!rest.empty() && rest.front() != ';')
      return true;
  }
  return false;
}

bool ListingReader::nextLineOfBody() {
  if (!nextLine())
    refuse("the function lacks its '}'");
  return !accept("}");
}

bool ListingReader::atEnd() {
  rest = StringRef(rest).ltrim();
  return rest.empty();
}

void ListingReader::expectEnd() {
  if (!atEnd())
    expected("the end of the line");
}

bool ListingReader::accept(std::string_view text) {
  const bool matches = !atEnd() && rest.starts_with(text);
  rest.remove_prefix(matches ? text.size() : 0);
  return matches;
}

void ListingReader::expect(std::string_view text) {
  if (!accept(text))
    expected(concat('\'', text, '\''));
}

bool ListingReader::skipPast(char character) {
  const size_t position = rest.find(character);
  rest.remove_prefix(position == rest.npos ? rest.size() : position + 1);
  return position != std::string_view::npos;
}

std::string_view ListingReader::peekWord() {
  return atEnd() || rest.starts_with("->") ? StringRef() : StringRef(rest).take_while(isWordCharacter);
}

std::string_view ListingReader::word() {
  const std::string_view taken = peekWord();
  rest.remove_prefix(taken.size());
  return taken;
}

bool ListingReader::acceptWord(std::string_view text) {
  return peekWord() == text && accept(text);
}

std::optional<unsigned> ListingReader::acceptOneOf(Names names) {
  const auto found = std::ranges::find(names, peekWord());
  if (found == names.end() || word().empty())
    return std::nullopt;
  return found - names.begin();
}

unsigned ListingReader::oneOf(Names names, std::string_view what) {
  const std::optional<unsigned> position = acceptOneOf(names);
  if (!position)
    expected(what);
  return *position;
}

std::string ListingReader::quoted() {
  if (!peekWord().empty())
    return std::string(word());
  if (!accept("\""))
    expected("a name");
  std::string bytes;
  for (; !rest.empty() && rest.front() != '"'; rest.remove_prefix(1)) {
    uint8_t byte = rest.front();
    if (byte == '\\' && rest.starts_with("\\\\"))
      rest.remove_prefix(1);
    else if (byte == '\\' && rest.size() > 2 && llvm::tryGetHexFromNibbles(rest[1], rest[2], byte))
      rest.remove_prefix(2);
    bytes.push_back(char(byte));
  }
  expect("\"");
  return bytes;
}

int64_t ListingReader::number() {
  const bool isNegative = accept("-");
  StringRef digits = rest;
  const unsigned radix = digits.consume_front("0x") ? 16 : 10;
  uint64_t magnitude = 0;
  if (digits.consumeInteger(radix, magnitude))
    expected("a number");
  rest = digits;
  return int64_t(isNegative ? -magnitude : magnitude);
}

uint32_t ListingReader::number(uint32_t least, uint32_t most) {
  const int64_t value = number();
  if (value < least || value > most)
    refuse(value, " is not between ", least, " and ", most);
  return value;
}

int64_t ListingReader::valueOfField(Names names, bool isFlag) {
  if (accept("=") || accept(":"))
    return names.empty() ? number() : oneOf(names, "one of " + llvm::join(names, ", "));
  if (!isFlag)
    expected("a value");
  return 1;
}

bool ListingReader::atLabel() {
  return blockNamed(peekWord()).has_value();
}

bool ListingReader::acceptLabel(uint32_t number) {
  if (!atLabel())
    return false;
  if (blockNamed(word()) != number)
    refuse("blocks are numbered in order, so this must be b", number);
  expect(":");
  return true;
}

uint32_t ListingReader::block(uint32_t count) {
  const std::optional<uint32_t> number = blockNamed(peekWord());
  if (!number)
    expected("a block");
  if (*number >= count)
    refuse("there is no block ", word());
  word();
  return *number;
}

} // namespace swell
