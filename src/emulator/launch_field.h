#pragma once

// What the readers of a launch file's parts share.

#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include <cmath>

namespace swell::emulator {

/// A JSON value with the path that leads to it, for errors.
class Field {
public:
  Field(const llvm::json::Value& value, std::string path) : value(value), path(std::move(path)) {}

  template <typename... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(path, ": ", parts...);
  }

  const llvm::json::Object& object() const {
    if (!value.getAsObject())
      refuse("expected an object");
    return *value.getAsObject();
  }

  /// A misspelt field must not pass for an absent one.
  void allowOnly(std::initializer_list<llvm::StringRef> names, llvm::StringRef dataKey = {}) const {
    for (const auto& member : object())
      if (!llvm::is_contained(names, llvm::StringRef(member.first)) &&
          (dataKey.empty() || member.first.str() != dataKey))
        refuse("unknown field '", member.first.str(), "'; the fields are ", llvm::join(names, ", "));
  }

  std::optional<Field> find(std::string_view name) const {
    const llvm::json::Value* member = object().get(name);
    return member ? std::optional(Field(*member, concat(path, '.', name))) : std::nullopt;
  }

  Field operator[](std::string_view name) const {
    std::optional<Field> member = find(name);
    if (!member)
      refuse("the field '", name, "' is missing");
    return *member;
  }

  std::vector<Field> list() const {
    if (!value.getAsArray())
      refuse("expected a list");
    std::vector<Field> items;
    for (const llvm::json::Value& item : *value.getAsArray())
      items.emplace_back(item, concat(path, '[', items.size(), ']'));
    return items;
  }

  std::string string() const {
    if (!value.getAsString())
      refuse("expected a string");
    return value.getAsString()->str();
  }

  uint64_t integer(uint64_t least = 0, uint64_t most = UINT64_MAX) const {
    std::optional<uint64_t> number = value.getAsUINT64();
    if (uint64_t parsed = 0; value.getAsString() && !value.getAsString()->getAsInteger(0, parsed))
      number = parsed;
    if (!number || *number < least || *number > most)
      refuse("expected an integer from ", least, " to ", most);
    return *number;
  }

  int64_t signedInteger(int64_t least, int64_t most) const {
    std::optional<int64_t> number = value.getAsInteger();
    if (int64_t parsed = 0; value.getAsString() && !value.getAsString()->getAsInteger(0, parsed))
      number = parsed;
    if (!number || *number < least || *number > most)
      refuse("expected an integer from ", least, " to ", most);
    return *number;
  }

  /// JSON has no infinities and NaNs, so they come as strings. No other number may become one.
  double number() const {
    std::optional<double> number = value.getAsNumber();
    llvm::StringRef text = value.getAsString().value_or("");
    if (double parsed = 0; !text.empty() && llvm::to_float(text, parsed))
      number = parsed;
    if (!number)
      refuse("expected a number");
    if (std::isinf(*number) && !text.contains_insensitive("inf"))
      refuse("the number is too large for f64");
    return *number;
  }

  double tolerance() const {
    if (!std::isfinite(number()) || number() < 0)
      refuse("expected a finite number, 0 or more");
    return number();
  }

  bool boolean() const {
    if (!value.getAsBoolean())
      refuse("expected true or false");
    return *value.getAsBoolean();
  }

  const llvm::json::Value& value;

private:
  std::string path;
};

/// The bytes of a field that holds data, in any of its forms.
std::vector<uint8_t> parseBytes(const Field& field, std::string_view folder);

} // namespace swell::emulator
