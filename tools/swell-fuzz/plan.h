#pragma once

#include "function_text.h"
#include "target/isa/subtarget.h"

#include <optional>

namespace swell::fuzz {

/// The bytes of the input, and of each work-item's share of the output.
constexpr unsigned inputBytes = 8192;
constexpr unsigned outputBytes = 512;
/// Each work-item has this much memory to itself in each address space, for reading and writing integers.
constexpr unsigned padBytes = 64;
/// The shared counters lie in a buffer of their own, one for each of these operations at each of two widths.
constexpr const char* commutingAtomics[] = {"add", "sub", "and", "or", "xor", "min", "max", "umin", "umax"};
/// After them comes a place that one work-item writes and all read.
constexpr unsigned mailboxOffset = 16 * std::size(commutingAtomics);
constexpr unsigned counterBytes = mailboxOffset + 16;

/// A program for the optimiser has a constant table of this many dwords, and this many nodes for `!llvm.loop`.
constexpr unsigned tableLength = 16;
constexpr unsigned unrollPragmas = 4;

/// How an argument or a result travels.
enum class Passing : uint8_t { Alone, InStructure, InMemory };

struct Parameter {
  Type type;
  Passing passing = Passing::Alone;

  bool operator==(const Parameter&) const = default;
};

/// A function that takes the input, the work-item's output, the counters, its id and `%x`, and then `parameters`.
struct Signature {
  std::string name;
  std::string convention;
  Parameter result;
  std::vector<Parameter> parameters;
  bool recursive = false; ///< then its first parameter counts down
};

/// A matrix intrinsic: D = A * B + C.
struct Matrix {
  std::string_view name;
  Type factor;
  Type accumulator;
};

/// What the functions of a program have in common.
struct Plan {
  target::Subtarget subtarget;
  unsigned items = 64; ///< in a work-group
  std::vector<Type> palette;
  std::vector<Value> arguments; ///< the kernel's, after its pointers
  std::vector<Signature> callees;
  std::optional<Matrix> matrix;
  bool isUnoptimized = false; ///< written as a front end would
  bool usesMemory = false;
  bool crossesLanes = false;
  unsigned controlFlow = 0; ///< how many statements in ten are branches or loops
};

/// The matrix intrinsics that a processor has.
std::vector<Matrix> matricesOf(const target::Subtarget& subtarget);
/// The text between `define` or `call` and the attributes, given how to spell the function and each argument.
std::string spell(const Signature& signature, std::string_view function, const std::vector<std::string>& arguments,
                  std::string_view resultAddress);

} // namespace swell::fuzz
