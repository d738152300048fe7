#include "check/semantics/semantics.h"

#include <llvm/ADT/StringMap.h>

namespace swell::check {

const Meaning* findMeaning(std::string_view name) {
  static const llvm::StringMap<const Meaning*> meanings = [] {
    llvm::StringMap<const Meaning*> all;
    for (auto table : {controlMeanings, dataMeanings, integerMeanings, floatMeanings, conversionMeanings,
                       narrowFloatMeanings, memoryMeanings, atomicMeanings, bufferMeanings, launchMeanings,
                       crossLaneMeanings, matrixMeanings, imageMeanings, shaderMeanings})
      for (const Meaning& meaning : table())
        all[meaning.name] = &meaning;
    return all;
  }();
  if (const Meaning* meaning = meanings.lookup(name))
    return meaning;
  for (size_t dot = name.rfind('.'); dot && dot != name.npos; dot = name.rfind('.', dot - 1))
    if (const Meaning* family = meanings.lookup(name.substr(0, dot + 1)))
      return family;
  return nullptr;
}

void lacking(Wave&, const Operation& operation) {
  undecided("the interpreter lacks ", operation.name);
}

void setDoubtful(Wave& wave, const Operation& operation, unsigned lane, Doubt doubt) {
  const Type& type = operation.result.type;
  for (unsigned index = 0; index < type.scalars(); ++index)
    wave.out(operation, lane)[index] = Scalar::doubtful(doubt, type.widthAt(index));
}

void reduceWith(Wave& wave, const Operation& operation, std::string_view name) {
  const Operand& vector = operation.operands.back();
  const Type& type = operation.result.type;
  // The reader gives a reduction a spare value, after its result, to hold each element in turn.
  Operand element{type, operation.result.position + type.scalars()};
  Operation step{.result = operation.result, .operands = {operation.result, element}, .flags = operation.flags};
  Semantics combine = findMeaning(name)->semantics;
  for (unsigned lane : wave.active)
    std::copy_n(wave.in(operation, 0, lane), type.scalars(), wave.out(operation, lane));
  for (unsigned index = operation.operands.size() == 1; index < vector.type.count; ++index) {
    for (unsigned lane : wave.active)
      std::copy_n(elementOf(wave, vector, lane, index), type.scalars(), wave.out(element, lane));
    combine(wave, step);
  }
}

} // namespace swell::check
