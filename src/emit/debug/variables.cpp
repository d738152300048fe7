// Puts the places of a variable's dwords together into DWARF expressions.

#include "emit/debug/dwarf.h"
#include "emit/debug/locations.h"
#include "emit/debug/tracking.h"

#include <llvm/ADT/MapVector.h>

#include <algorithm>

namespace swell::emit {
namespace {

class VariableLocator {
public:
  explicit VariableLocator(const EncodedFunction& function)
      : function(function), pieces(function.machine.variablePieces) {
    // Pieces of the same value share a label.
    llvm::DenseMap<uint64_t, uint32_t> labels;
    for (const mir::VariablePiece& piece : pieces) {
      const uint64_t key = uint64_t(piece.place.payload) << 8 | piece.place.offset << 1 | piece.place.isValue();
      tracked.labelOfPiece.push_back(labels.try_emplace(key, target::code::end + labels.size()).first->second);
    }
    movesOfLabel.resize(target::code::end + labels.size());
    for (const Move& move : track(function.code, tracked))
      movesOfLabel[move.label].push_back(move);
  }

  std::vector<VariableLocations> run() const {
    llvm::MapVector<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>> copies;
    for (uint32_t piece = 0; piece < pieces.size(); ++piece) {
      const ir::SourceVariable& variable = variableOf(piece);
      copies[{variable.entry, function.source.module->locations[variable.location].inlinedAt}].push_back(piece);
    }
    std::vector<VariableLocations> variables;
    for (std::vector<uint32_t>& parts : llvm::make_second_range(copies)) {
      std::ranges::sort(parts, {}, [&](uint32_t piece) { return firstByteOf(piece); });
      const ir::SourceVariable& variable = variableOf(parts[0]);
      if (std::vector<VariableLocations::Range> ranges = rangesOf(parts); !ranges.empty())
        variables.push_back({variable.entry, variable.location, std::move(ranges)});
    }
    return variables;
  }

private:
  const ir::SourceVariable& variableOf(uint32_t piece) const {
    return function.source.variables[pieces[piece].variable];
  }
  uint32_t firstByteOf(uint32_t piece) const { return variableOf(piece).firstByte + 4 * pieces[piece].dword; }
  const std::vector<Move>& movesOf(uint32_t piece) const { return movesOfLabel[tracked.labelOfPiece[piece]]; }

  Place placeAt(uint32_t piece, uint32_t position) const {
    const auto later = std::ranges::upper_bound(movesOf(piece), position, {}, &Move::position);
    return later == movesOf(piece).begin() ? Place() : later[-1].place;
  }

  std::vector<VariableLocations::Range> rangesOf(std::span<const uint32_t> parts) const {
    std::vector<uint32_t> changes{0, uint32_t(function.offsets.size() - 1)};
    for (uint32_t piece : parts)
      for (const Move& move : movesOf(piece))
        changes.push_back(move.position);
    std::ranges::sort(changes);
    std::vector<VariableLocations::Range> ranges;
    for (size_t index = 1; index < changes.size(); ++index) {
      const uint32_t begin = function.offsets[changes[index - 1]];
      const uint32_t end = function.offsets[changes[index]];
      if (std::string expression = begin < end ? expressionAt(parts, changes[index - 1]) : ""; !expression.empty())
        ranges.push_back({begin, end, std::move(expression)});
    }
    return ranges;
  }

  /// It is empty if no part is anywhere.
  std::string expressionAt(std::span<const uint32_t> parts, uint32_t position) const {
    Expression expression(function.source.subtarget, function.frameBase());
    uint32_t done = 0;
    for (uint32_t piece : parts) {
      const ir::SourceVariable& variable = variableOf(piece);
      const mir::Operand operand = pieces[piece].place;
      const Place place = placeAt(piece, position);
      if (operand.isValue() && place.kind == Place::Kind::None)
        continue;
      if (firstByteOf(piece) > done)
        expression.piece(firstByteOf(piece) - done);
      if (variable.isInSlot)
        expression.laneMemory(operand.payload);
      else if (!operand.isValue())
        expression.constant(operand.payload);
      else
        describe(expression, place);
      const uint32_t bytes =
          variable.isInSlot ? variable.bytes : std::min(variable.bytes - 4 * pieces[piece].dword, 4u);
      if (!variable.isInSlot || parts.size() > 1 || variable.firstByte > 0)
        expression.piece(bytes);
      done = firstByteOf(piece) + bytes;
    }
    return std::move(expression.bytes);
  }

  static void describe(Expression& expression, Place place) {
    if (place.isInFrame())
      expression.laneMemory(place.number);
    else if (place.kind == Place::Kind::Lane)
      expression.lane(place.number, place.lane);
    else if (target::isScalarRegister(place.number))
      expression.wholeRegister(place.number);
    else
      expression.currentLane(place.number);
  }

  const EncodedFunction& function;
  std::span<const mir::VariablePiece> pieces;
  TrackedValues tracked;
  std::vector<std::vector<Move>> movesOfLabel;
};

} // namespace

std::vector<VariableLocations> locateVariables(const EncodedFunction& function) {
  return function.machine.variablePieces.empty() ? std::vector<VariableLocations>() : VariableLocator(function).run();
}

} // namespace swell::emit
