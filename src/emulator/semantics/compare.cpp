// Scalar and vector compares, whose names say all about them: UNIT_cmp_PREDICATE_TYPE.

#include "emulator/semantics/lanes.h"

#include <algorithm>

namespace swell::emulator {

using namespace target;

namespace {

enum Relation : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

/// Each at the index that is the set of its relations.
constexpr std::string_view predicates[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                           "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};

template <typename Value>
bool holds(const Step& step, Value a, Value b) {
  uint32_t relation = a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered;
  return step.semantics->relations & relation;
}

template <typename Value>
bool compare(Lane lane, Value a, Value b) {
  return holds(lane.call.step, a, b);
}

template <typename Integer>
void compareScalars(Wave& wave, const Step& step) {
  using Immediate = std::conditional_t<std::is_signed_v<Integer>, int16_t, uint16_t>;
  auto b =
      step.sources[1].isPresent() ? Integer(wave.readSource(step, 1)) : Integer(Immediate(step.modifiers.immediate));
  wave.scc = holds(step, Integer(wave.readSource(step, 0)), b);
}

/// The classes' bits are the two NaNs, and then the numbers from minus to plus infinity.
template <typename Bits, unsigned fractionBits>
bool isInClass(Bits bits, uint32_t classes) {
  constexpr Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);
  constexpr Bits smallestNormal = Bits(1) << fractionBits;
  constexpr Bits infinity = sign - smallestNormal;
  Bits magnitude = bits & ~sign;
  if (magnitude > infinity)
    return classes >> (magnitude >> (fractionBits - 1) & 1) & 1;
  unsigned size = (magnitude != 0) + (magnitude >= smallestNormal) + (magnitude == infinity);
  return classes >> (bits & sign ? 5 - size : 6 + size) & 1;
}

struct TypeRow {
  std::string_view name;
  Semantics compare;
  Semantics classify;
  Handler scalar;
};

constexpr TypeRow types[] = {
    {"f16", lanewise<compare<Half>>, lanewise<isInClass<uint16_t, 10>>},
    {"f32", lanewise<compare<float>>, lanewise<isInClass<uint32_t, 23>>},
    {"f64", lanewise<compare<double>>, lanewise<isInClass<uint64_t, 52>>},
    {"i16", lanewise<compare<int16_t>>},
    {"u16", lanewise<compare<uint16_t>>},
    {"i32", lanewise<compare<int32_t>>, {}, compareScalars<int32_t>},
    {"u32", lanewise<compare<uint32_t>>, {}, compareScalars<uint32_t>},
    {"i64", lanewise<compare<int64_t>>},
    {"u64", lanewise<compare<uint64_t>>, {}, compareScalars<uint64_t>},
};

} // namespace

void addCompareSemantics(SemanticsTable& table) {
  table.forEachOpcode([](Opcode opcode, Semantics& semantics) {
    if (!propertiesOf(opcode).has(Flag::Compare) || semantics.handler)
      return;
    std::string_view name = nameOf(opcode);
    const TypeRow& type = *std::ranges::find(types, name.substr(name.size() - 3), &TypeRow::name);
    name.remove_suffix(4);
    std::string_view predicate = name.substr(name.rfind('_') + 1);
    semantics = predicate == "class" ? type.classify : type.compare;
    if (propertiesOf(opcode).has(Flag::Salu) && type.scalar)
      semantics = {type.scalar};
    semantics.relations = uint8_t(std::ranges::find(predicates, predicate == "ne" ? "lg" : predicate) - predicates);
  });
}

} // namespace swell::emulator
