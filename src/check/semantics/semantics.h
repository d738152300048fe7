#pragma once

#include "check/reference/access.h"

#include <span>

namespace swell::check {

/// The meaning of an instruction or an intrinsic. A name that ends in a dot stands for a whole family.
struct Meaning {
  std::string_view name;
  Semantics semantics;
};

/// Null if the interpreter lacks it.
const Meaning* findMeaning(std::string_view name);

// The tables behind `findMeaning`, by topic.
std::span<const Meaning> controlMeanings();
std::span<const Meaning> dataMeanings();
std::span<const Meaning> integerMeanings();
std::span<const Meaning> floatMeanings();
std::span<const Meaning> conversionMeanings();
std::span<const Meaning> narrowFloatMeanings();
std::span<const Meaning> memoryMeanings();
std::span<const Meaning> atomicMeanings();
std::span<const Meaning> bufferMeanings();
std::span<const Meaning> launchMeanings();
std::span<const Meaning> crossLaneMeanings();
std::span<const Meaning> matrixMeanings();
std::span<const Meaning> imageMeanings();
std::span<const Meaning> shaderMeanings();

/// Stands in for an operation across lanes, in a shader that has helper lanes.
void amongHelpers(Wave& wave, const Operation& operation);

/// Stands in for what the interpreter lacks, which matters only if it is reached.
void lacking(Wave& wave, const Operation& operation);

/// An element of an operand. An operand that is no vector serves every element.
inline const Scalar* elementOf(const Wave& wave, const Operand& operand, unsigned lane, unsigned element) {
  return wave.in(operand, lane) + (operand.type.count > 1 ? element * operand.type.limbs() : 0);
}

template <void (*Rule)(Access&, Wave&, const Operation&, unsigned)>
void eachLane(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    Access access(wave, operation, lane);
    Rule(access, wave, operation, lane);
  }
}

/// Gives a lane's whole result the same doubt.
void setDoubtful(Wave& wave, const Operation& operation, unsigned lane, Doubt doubt);

/// Applies nnan, ninf and nsz to a result that is already written.
void applyFloatFlags(Wave& wave, const Operation& operation);

/// The result of `icmp`.
bool comparesTrue(unsigned predicate, const llvm::APInt& a, const llvm::APInt& b);

/// Folds the elements of the last operand with a two-operand meaning, starting from the first operand if there are two.
void reduceWith(Wave& wave, const Operation& operation, std::string_view name);

} // namespace swell::check
