#pragma once

#include "check/random.h"
#include "check/reference/interpreter.h"

namespace swell::check {

/// What the code that a kernel can reach says about the inputs that suit it.
struct Survey {
  Survey(const Program& program, const Function& kernel, const Hardware& hardware);

  const Function& kernel;
  Hardware hardware;
  std::vector<const Function*> functions; ///< the kernel, and those that it names, however indirectly
  std::vector<uint64_t> comparedValues;
  unsigned dimensions = 1;
  bool usesDynamicLds = false;
  bool isSilent; ///< on no input could the host see that the kernel ran
};

/// The kind of values that an argument, or the memory behind it, holds.
struct Flavour {
  enum class Integers : uint8_t { Constant, Small, Ascending, Compared, Floats, Edges, Noise };
  enum class Floats : uint8_t { Whole, Unit, Moderate, Edges };

  uint64_t salt = 0;
  Integers integers = Integers::Small;
  Floats floats = Floats::Whole;
  uint32_t limit = 1; ///< of small integers, or the constant
};

/// The few choices from which a whole input follows.
struct Recipe {
  std::array<uint32_t, 3> block = {1, 1, 1};
  std::array<uint32_t, 3> groups = {1, 1, 1};
  std::vector<Flavour> arguments;
  Flavour elsewhere; ///< behind pointers that come from memory
  Pins pins;
};

constexpr unsigned openingRecipes = 9;
/// The recipe for an attempt. Early ones are tame, so that they are likely to be well defined.
Recipe freshRecipe(const Survey& survey, unsigned attempt, Random& random);
/// A recipe with a few choices made anew.
Recipe varied(Recipe recipe, const Survey& survey, Random& random);

Recipe withFewestItems(Recipe recipe, const Survey& survey, Random& random);
/// The input refers to `survey`.
Input makeInput(const Recipe& recipe, const Survey& survey);
/// Enlarges the LDS of an input to what the interpreter used on it.
void provideLds(Input& input, const Outcome& outcome);

} // namespace swell::check
