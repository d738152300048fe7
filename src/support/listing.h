#pragma once

// What the listings of both SSA forms have in common: named fields, quoted names, edges, and a reader of such lines.

#include "support/error.h"

#include <optional>
#include <span>
#include <type_traits>

namespace swell {

using Names = std::span<const std::string_view>;

/// A member of `Record` that a listing shows where it differs from the default: a flag by its name alone, an
/// enumerator by one of `names`, and all else as a number. One table of these serves the printer and the parser.
template <typename Record>
struct Field {
  std::string_view name;
  Names names;
  bool isFlag;
  int64_t (*get)(const Record&);
  void (*set)(Record&, int64_t);

  template <typename Get, typename Set, typename Member = std::invoke_result_t<Get, const Record&>>
  constexpr Field(std::string_view name, Get, Set, Names names = {})
      : name(name), names(names), isFlag(std::is_same_v<Member, bool>),
        get([](const Record& record) { return toNumber(Get()(record)); }),
        set([](Record& record, int64_t number) { Set()(record, decltype(unwrap(Member()))(number)); }) {}

private:
  static int64_t toNumber(auto member) { return int64_t(member); }
  template <typename Value>
  static int64_t toNumber(std::optional<Value> member) {
    return member ? int64_t(*member) : -1;
  }
  template <typename Value>
  static Value unwrap(Value);
  template <typename Value>
  static Value unwrap(std::optional<Value>);
};

/// A row of a table of fields. It is a macro since no pointer can name a bit field.
#define SWELL_FIELD(name, member, ...)                                                                                 \
  {name, [](const auto& record) { return record.member; },                                                             \
   [](auto& record, auto value) { record.member = value; } __VA_OPT__(, ) __VA_ARGS__}

template <typename Record, size_t count>
void appendFields(std::string& text, const Record& record, const Field<Record> (&fields)[count], char separator = '=',
                  const Record& defaults = {}) {
  for (const Field<Record>& field : fields) {
    const int64_t value = field.get(record);
    if (value == field.get(defaults))
      continue;
    append(text, ' ', field.name);
    if (uint64_t(value) < field.names.size())
      append(text, separator, field.names[value]);
    else if (!field.isFlag || !value)
      append(text, separator, value);
  }
}

/// Any bytes, which print as they are if they make one word, and else in quotes with `\XX` escapes.
struct Quoted {
  std::string_view bytes;
};
void appendPart(std::string& text, Quoted part);

void appendBlocks(std::string& text, std::string_view introduction, const auto& blocks) {
  for (auto block : blocks) {
    append(text, introduction, 'b', block.index);
    introduction = ", ";
  }
}

/// Reads a listing line by line. Every method skips spaces first, and every error names the line. A copy reads ahead.
class ListingReader {
public:
  explicit ListingReader(std::string_view text) : unread(text) {}

  template <typename... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail("line ", lineNumber, ": ", parts...);
  }
  /// Refuses what comes next.
  [[noreturn]] void expected(std::string_view what);

  /// Moves to the next line that is neither blank nor a `;` comment, if there is one.
  bool nextLine();
  /// The same inside a function, which ends with `}`.
  bool nextLineOfBody();
  bool atEnd();
  void expectEnd();

  /// Takes this punctuation if it comes next.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// Moves past the next `character` on the line, if there is one.
  bool skipPast(char character);

  /// A run of letters, digits, `_`, `.`, `$` and `-`, which may be empty.
  std::string_view peekWord();
  std::string_view word();
  bool acceptWord(std::string_view text);
  /// Takes the next word if it is among `names`, and gives its position there.
  std::optional<unsigned> acceptOneOf(Names names);
  unsigned oneOf(Names names, std::string_view what);
  /// What `Quoted` prints.
  std::string quoted();

  /// Decimal or hexadecimal, of up to 64 bits.
  int64_t number();
  uint32_t number(uint32_t least, uint32_t most);

  /// Takes a field of the table if one comes next.
  template <typename Record, size_t count>
  bool acceptField(Record& record, const Field<Record> (&fields)[count]) {
    for (const Field<Record>& field : fields) {
      if (!acceptWord(field.name))
        continue;
      const int64_t value = valueOfField(field.names, field.isFlag);
      field.set(record, value);
      if (field.get(record) != value)
        refuse('\'', field.name, "' cannot be ", value);
      return true;
    }
    return false;
  }

  void readFields(auto& record, const auto& fields) {
    while (acceptField(record, fields)) {
    }
  }

  /// Takes `bN:` if it comes next, where N must be `number`.
  bool acceptLabel(uint32_t number);
  bool atLabel();
  /// Appends what `appendBlocks` prints, if it comes next. The function has `count` blocks.
  template <typename Blocks>
  void readBlocks(std::string_view introduction, Blocks& blocks, uint32_t count) {
    for (; accept(introduction); introduction = ",")
      blocks.emplace_back(block(count));
  }

private:
  int64_t valueOfField(Names names, bool isFlag);
  uint32_t block(uint32_t count);

  std::string_view unread;
  std::string_view rest; ///< of the current line
  unsigned lineNumber = 0;
};

} // namespace swell
