// Gives phis legal types. The conversions that this leaves around them are the walk's to legalise.

#include "lower/legalize/legality.h"
#include "lower/legalize/legalizer.h"

namespace swell::lower {

using namespace ir;

namespace {

/// Whether `value` comes from an instruction that yields a tuple and probably takes it back, as matrix ones do.
bool comesFromOpaque(const Function& function, Value value, unsigned depth) {
  constexpr unsigned maxOperands = 4;
  Op op = function.op(value);
  if (op == Op::Intrinsic || op == Op::InlineAsm)
    return isLegalType(function.type(value));
  if (op != Op::Phi || depth == 0 || function[value].operandCount() > maxOperands)
    return false;
  return std::ranges::any_of(function.operands(value),
                             [&](Value operand) { return comesFromOpaque(function, operand, depth - 1); });
}

class PhiSplitter {
public:
  PhiSplitter(Function& function, Block block) : function(function), block(block), builder(function), edge(function) {}

  void run() {
    builder.insertBefore(function.firstNonPhi(block));
    for (Value phi : function.phis(block))
      legalize(phi);
  }

private:
  void legalize(Value phi) {
    Type type = function.type(phi);
    if (isOddInteger(type)) {
      Type wide = widenedType(type.bits());
      Value widened = addPhi(phi, wide, [&](Value value) { return edge.cast(Op::AnyExt, wide, value); });
      function.replace(phi, builder.trunc(type, widened));
    } else if (isMultiword(type)) {
      split(phi, i64);
    } else if (type.isVector()) {
      constexpr unsigned loopDepth = 3;
      Type piece = movedPiece(function.subtarget, type);
      if (piece != type && (type.dwords() == 1 || !comesFromOpaque(function, phi, loopDepth)))
        split(phi, piece);
    }
  }

  void split(Value phi, Type piece) {
    Type type = function.type(phi);
    Type carrier = piece.isVector() ? i32 : piece;
    Type whole = carrier.withLanes(type.bits() / piece.bits());
    Values pieces;
    for (unsigned i = 0; i < whole.lanes(); ++i) {
      auto take = [&](Value value) { return edge.bitcast(piece, edge.extract(edge.bitcast(whole, value), i)); };
      pieces.push_back(builder.bitcast(carrier, addPhi(phi, piece, take)));
    }
    function.replace(phi, builder.bitcast(type, builder.buildVector(pieces)));
  }

  template <typename Convert>
  Value addPhi(Value original, Type type, Convert convert) {
    Values operands;
    for (Block predecessor : function[block].predecessors) {
      edge.insertAtEnd(predecessor);
      operands.push_back(convert(function.operand(original, unsigned(operands.size()))));
    }
    Value phi = function.create({Op::Phi, type}, operands);
    function[phi].divergent = function[original].divergent;
    function.insert(phi, block, original);
    legalize(phi);
    return function.resolve(phi);
  }

  Function& function;
  Block block;
  Builder builder; ///< after the phis
  Builder edge;    ///< at the end of a predecessor
};

} // namespace

void splitPhis(Function& function) {
  for (Block block : function.blocks())
    if (function.op(function[block].first) == Op::Phi)
      PhiSplitter(function, block).run();
}

} // namespace swell::lower
