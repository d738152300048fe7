#include "emulator/semantics/semantics.h"

namespace swell::emulator {

using target::Opcode;

SemanticsTable::SemanticsTable() : entries(target::opcodeCount) {
  for (auto addTopic :
       {addScalarSemantics, addControlSemantics, addIntegerSemantics, addFloatSemantics, addApproximateSemantics,
        addConversionSemantics, addSmallFloatSemantics, addCompareSemantics, addCrossLaneSemantics, addMatrixSemantics,
        addAtomicSemantics, addMemorySemantics, addFormattedSemantics, addStageSemantics})
    addTopic(*this);
}

void SemanticsTable::add(std::initializer_list<Row> rows) {
  for (const Row& row : rows)
    if (row.opcode != Opcode::invalid)
      (*this)[row.opcode] = row.semantics;
}

void SemanticsTable::addAliases(std::initializer_list<std::pair<Opcode, Opcode>> aliases) {
  for (auto [alias, original] : aliases)
    (*this)[alias] = (*this)[original];
}

void SemanticsTable::addPacked(std::initializer_list<std::pair<Opcode, Opcode>> aliases) {
  addAliases(aliases);
  for (auto [packed, element] : aliases)
    (*this)[packed].element = element;
}

const Semantics& semanticsOf(Opcode opcode) {
  static const SemanticsTable table;
  return table[opcode];
}

} // namespace swell::emulator
