// Respells textual IR, a word at a time. It leaves what it does not recognise for LLVM's parser to judge.

#include "support/text.h"
#include "downgrade/differences.h"
#include "downgrade/downgrade.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>

namespace swell::downgrade {
namespace {

using llvm::APFloat;
using llvm::StringRef;

constexpr std::string_view fastMathFlags[] = {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"};
constexpr std::string_view memoryEffects[] = {"none", "read", "write", "readwrite"};

bool isInWord(char character) {
  return llvm::isAlnum(character) || std::string_view("_.$+-%@!#\\").find(character) != std::string_view::npos;
}

const llvm::fltSemantics* semanticsOf(StringRef type) {
  return llvm::StringSwitch<const llvm::fltSemantics*>(type)
      .Case("half", &APFloat::IEEEhalf())
      .Case("bfloat", &APFloat::BFloat())
      .Case("float", &APFloat::IEEEsingle())
      .Case("double", &APFloat::IEEEdouble())
      .Case("fp128", &APFloat::IEEEquad())
      .Default(nullptr);
}

/// Decimals now round to their type, and there are new forms: `f0x3DCCCCCD`, `0x1.8p3`, `+inf`, `-qnan`, `+nan(0x3)`.
std::optional<APFloat> parseNumber(StringRef word, StringRef payloadText, const llvm::fltSemantics& semantics) {
  llvm::APInt bits;
  if (word.consume_front("f0x")) {
    const unsigned width = APFloat::getSizeInBits(semantics);
    if (4 * word.size() != width || word.getAsInteger(16, bits))
      return std::nullopt;
    return APFloat(semantics, bits.zextOrTrunc(width));
  }
  const bool isNegative = word.starts_with("-");
  const StringRef magnitude = word.drop_front(isNegative || word.starts_with("+"));
  if (magnitude != word) {
    if (magnitude == "inf")
      return APFloat::getInf(semantics, isNegative);
    if (magnitude == "qnan")
      return APFloat::getQNaN(semantics, isNegative);
    if ((magnitude == "nan" || magnitude == "snan") && !payloadText.getAsInteger(0, bits))
      return (magnitude == "nan" ? APFloat::getQNaN : APFloat::getSNaN)(semantics, isNegative, &bits);
  }
  APFloat number(semantics);
  if (magnitude.empty() || !llvm::isDigit(magnitude[0]) || !magnitude.contains('.') ||
      llvm::errorToBool(number.convertFromString(word, APFloat::rmNearestTiesToEven).takeError()))
    return std::nullopt;
  return number;
}

/// A `float` is written as the `double` of the same value.
std::string spellNumber(const APFloat& number) {
  auto digits = [](uint64_t bits, unsigned count) { return llvm::utohexstr(bits, false, count); };
  const llvm::APInt bits = number.bitcastToAPInt();
  const uint64_t low = bits.getRawData()[0];
  switch (APFloat::SemanticsToEnum(number.getSemantics())) {
  case APFloat::S_IEEEhalf:
    return "0xH" + digits(low, 4);
  case APFloat::S_BFloat:
    return "0xR" + digits(low, 4);
  case APFloat::S_IEEEsingle:
    // A conversion would quieten a signalling NaN.
    return "0x" + digits(number.isNaN() ? low >> 31 << 63 | 0x7ffULL << 52 | (low & 0x7fffff) << 29
                                        : std::bit_cast<uint64_t>(number.convertToDouble()),
                         16);
  case APFloat::S_IEEEquad:
    return "0xL" + digits(low, 16) + digits(bits.getRawData()[1], 16);
  default:
    return "0x" + digits(low, 16);
  }
}

/// From `dynamic|ieee, float: preservesign` to two string attributes.
std::optional<std::string> spellDenormalModes(StringRef arguments) {
  std::string attributes;
  for (StringRef part : llvm::split(arguments, ',')) {
    const bool isFloat = part.split(':').first.trim() == "float";
    auto [output, input] = (isFloat ? part.split(':').second : part).split('|');
    append(attributes, " \"", denormalAttributes[isFloat], "\"=");
    char separator = '"';
    for (std::string_view mode : {output.trim(), (input.empty() ? output : input).trim()}) {
      const auto* known = std::ranges::find(denormalModes, mode, [](const auto& names) { return names.first; });
      if (known == std::end(denormalModes))
        return std::nullopt;
      append(attributes, std::exchange(separator, ','), known->second);
    }
    attributes += '"';
  }
  return attributes;
}

class Respeller {
public:
  explicit Respeller(StringRef text) : rest(text) { result.reserve(text.size()); }

  std::string run() && {
    while (!rest.empty()) {
      if (rest[0] == ';' || rest[0] == '"')
        result += take(std::min(rest.find(rest[0] == ';' ? '\n' : '"', 1), rest.size()) + 1);
      else if (!isInWord(rest[0]))
        result += take(1);
      else if (const StringRef word = take(rest.find_if_not(isInWord)); rest.starts_with(":"))
        respellField(word);
      else
        respellWord(word);
    }
    return std::move(result);
  }

private:
  StringRef take(size_t length) {
    const StringRef taken = rest.take_front(length);
    rest = rest.drop_front(taken.size());
    return taken;
  }

  /// What stands in brackets right after a word, on the same line, with the brackets.
  StringRef brackets() const {
    constexpr size_t longest = 128;
    const size_t end = rest.starts_with("(") ? rest.take_front(longest).find_first_of(")\n") : StringRef::npos;
    return end != StringRef::npos && rest[end] == ')' ? rest.take_front(end + 1) : "";
  }

  void respellField(StringRef name) {
    const StringRef value = rest.take_front(rest.find_first_of(",):\n", 1));
    if (llvm::is_contained(newDebugFields, std::pair<std::string_view, std::string_view>(node, name))) {
      take(value.size());
      if (const size_t comma = result.find_last_not_of(' '); !rest.consume_front(",") && result[comma] == ',')
        result.resize(comma);
    } else if (name == "target_mem" && llvm::is_contained(memoryEffects, std::string_view(value.drop_front().trim()))) {
      append(result, "target_mem0", std::string_view(value), ", target_mem1");
    } else {
      result += name;
    }
  }

  void respellWord(StringRef word) {
    if (llvm::is_contained(castsWithFlags, std::string_view(previous)) &&
        llvm::is_contained(fastMathFlags, std::string_view(word)))
      return;
    previous = word;
    if (word.starts_with("!DI"))
      node = word;
    if (const llvm::fltSemantics* semantics = semanticsOf(word))
      floatType = semantics;
    if (std::optional<std::string> old = oldSpelling(word)) {
      take(brackets().size());
      result += *old;
    } else {
      result += word;
    }
  }

  /// What stands for `word` and its brackets.
  std::optional<std::string> oldSpelling(StringRef word) const {
    if (StringRef("%@!#").contains(word[0]))
      return std::nullopt;
    const StringRef arguments = brackets().trim("()");
    if (std::string_view(word) == denormalAttributeKeyword)
      return spellDenormalModes(arguments);
    // A group of attributes may not be empty.
    if (std::ranges::count(hints, std::string_view(word), &Hint::keyword))
      return concat('"', std::string_view(word), '"');
    if (llvm::is_contained(droppedWords, std::string_view(word)))
      return "";
    if (unsigned bits; word[0] == 'b' && !word.drop_front().getAsInteger(10, bits))
      return concat('i', bits);
    // No other floating-point type is ever named between a number and its own.
    if (std::optional<APFloat> number = parseNumber(word, arguments, *floatType))
      return spellNumber(*number);
    return std::nullopt;
  }

  StringRef rest;
  std::string result;
  StringRef previous; ///< the last word
  StringRef node;     ///< the last kind of debug information
  const llvm::fltSemantics* floatType = &APFloat::IEEEdouble();
};

} // namespace

std::string translateText(std::string_view text) {
  return Respeller(text).run();
}

} // namespace swell::downgrade
