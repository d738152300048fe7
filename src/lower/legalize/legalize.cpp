// The walk of the legaliser, which "legalizer.h" describes. It assumes shaped control flow and a lowered ABI.

#include "lower/legalize/legalize.h"

#include "lower/expand/expand.h"
#include "lower/float/float.h"
#include "lower/legalize/legality.h"
#include "lower/legalize/legalizer.h"
#include "support/error.h"

namespace swell::lower {

using namespace ir;

namespace {

/// Bounds the memory that very wide integers and very long vectors can take.
constexpr uint32_t maxValues = 1 << 24;

/// How the function used a value before the walk.
namespace use {
constexpr uint8_t ZeroExtended = 1;
constexpr uint8_t SignExtended = 2;
constexpr uint8_t InsertedInto = 4; ///< the vector of an insertion at a constant index
constexpr uint8_t Other = 8;
} // namespace use

bool isConstantInsert(const Function& function, Value value) {
  return function.op(value) == Op::InsertDynamic && function.isConstant(function.operand(value, 2));
}

class Legalizer {
public:
  explicit Legalizer(Function& function) : function(function), builder(function), known(function) {}

  void run() {
    splitPhis(function);
    noteUses();
    for (Block block : function.blocks())
      walk(block);
    for (Value phi : vectorPhis)
      bringIncomingToRegisters(phi);
    removeDeadCode(function);
  }

private:
  void noteUses() {
    uses.resize(function.valueCount());
    for (Block block : function.blocks())
      for (Value user : function.instructions(block))
        for (Value operand : function.operands(user))
          uses[operand] |= kindOfUse(user, operand);
  }

  uint8_t kindOfUse(Value user, Value operand) const {
    switch (function.op(user)) {
    case Op::ZExt:
    case Op::UiToFp:
      return use::ZeroExtended;
    case Op::SExt:
    case Op::SiToFp:
      return use::SignExtended;
    default:
      return isConstantInsert(function, user) && !(uses[operand] & use::InsertedInto) ? use::InsertedInto : use::Other;
    }
  }

  uint8_t usesOf(Value value) const { return value.index < uses.size() ? uses[value] : use::Other; }

  /// Legalises all that follows `done`, or the whole block.
  void walk(Block block, Value done = {}) {
    while (Value value = done ? function.next(done) : function[block].first) {
      builder.insertBefore(value);
      if (Value replacement = legalize(value))
        function.replace(value, replacement);
      else if (function.previous(value) == done)
        done = value;
      if (function.valueCount() > maxValues)
        fail("the function is too large: it expands to more than ", maxValues, " operations");
    }
  }

  Value legalize(Value value) {
    const Instruction& instruction = function[value];
    Operands operands = function.operands(value);
    switch (instruction.op) {
    case Op::Phi:
      if (instruction.type.isVector())
        vectorPhis.push_back(value);
      return {};
    case Op::BuildVector:
      return {};
    case Op::Extract:
      return legalizeExtract(builder, operands[0], unsigned(instruction.immediate));
    case Op::ExtractDynamic:
      return expandDynamicExtract(builder, operands[0], operands[1]);
    case Op::InsertDynamic:
      // The last of a chain of insertions expands them all at once.
      if (usesOf(value) == use::InsertedInto && isConstantInsert(function, value))
        return {};
      return expandInsert(builder, value);
    case Op::Bitcast:
      return legalizeBitcast(instruction.type, operands[0]);
    case Op::AddrSpaceCast:
      return expandAddrSpaceCast(builder, instruction, operands[0]);
    case Op::Load:
      return legalizeLoad(builder, instruction, operands[0], preferredExtension(value));
    case Op::Store:
      return legalizeStore(builder, instruction, operands[0], operands[1]);
    case Op::MemCopy: // of a `byval` argument, which appears after control flow is shaped
      return function.isConstant(operands[2]) ? unrollCopy(builder, value) : Value();
    case Op::Intrinsic:
      if (Value lowered = lowerFloat(builder, instruction, operands))
        return lowered;
      [[fallthrough]];
    case Op::InlineAsm:
    case Op::Result:
      if (Value replacement = legalizeOpaque(builder, value))
        return replacement;
      break;
    default:
      if (isComputation(instruction.op))
        if (Value replacement = legalizeComputation(instruction, operands))
          return replacement;
    }
    bringOperandsToRegisters(value);
    return {};
  }

  static bool isComputation(Op op) { return op >= Op::Select && op < Op::FloatMachine; }

  Op preferredExtension(Value load) const {
    uint8_t kinds = usesOf(load);
    return kinds & use::ZeroExtended ? Op::ZExt : kinds & use::SignExtended ? Op::SExt : Op::AnyExt;
  }

  Value legalizeBitcast(Type type, Value source) {
    if (function.op(source) == Op::Bitcast || function.type(source) == type || !function[source].block)
      return builder.bitcast(type, source);
    if (type.isVector() || isMultiword(type) || (isLegalType(type) && isInRegisters(function, source)))
      return {};
    return readBits(builder, type, source);
  }

  Value legalizeComputation(const Instruction& instruction, Operands operands) {
    if (instruction.op == Op::Freeze)
      return legalizeFreeze(instruction.type, operands[0]);
    if (instruction.type.isVector())
      if (Value split = splitVectorOperation(builder, instruction, operands))
        return split;
    switch (instruction.op) {
    case Op::Trunc:
      return legalizeTruncation(builder, instruction, operands[0]);
    case Op::ZExt:
    case Op::SExt:
    case Op::AnyExt:
      return legalizeExtension(builder, instruction, operands[0]);
    case Op::Select:
      return isLegalType(instruction.type) ? Value() : legalizeInteger(builder, known, instruction, operands);
    default:
      return instruction.op >= Op::FpExt ? lowerFloat(builder, instruction, operands)
                                         : legalizeInteger(builder, known, instruction, operands);
    }
  }

  /// A freeze stays until selection, on whole registers, so that no rule learns anything about its operand.
  Value legalizeFreeze(Type type, Value source) {
    if (isLegalType(type) && (!type.isVector() || isInRegisters(function, source)))
      return isOpaque(source) ? source : Value();
    if (isOddInteger(type))
      return builder.trunc(type, builder.unary(Op::Freeze, builder.cast(Op::AnyExt, widenedType(type.bits()), source)));
    Values parts;
    if (type.bits() % 32 == 0 && type.elementBits() >= 8) {
      for (unsigned offset = 0; offset < type.bits(); offset += 32)
        parts.push_back(builder.unary(Op::Freeze, readField(builder, source, offset, 32)));
    } else {
      for (unsigned lane = 0; lane < type.lanes(); ++lane)
        parts.push_back(builder.unary(Op::Freeze, builder.extract(source, lane)));
    }
    return builder.bitcast(type, builder.buildVector(parts));
  }

  /// Whether `value` is one register's worth of bits about which nothing is promised.
  bool isOpaque(Value value) const {
    const Instruction& source = function[value];
    auto isUndefined = [&](Value operand) { return function.op(operand) == Op::Undef; };
    if (source.op == Op::ICmp)
      return std::ranges::none_of(function.operands(value), isUndefined);
    return (source.op == Op::Load || source.op == Op::Input) && !source.knownLeadingZeros;
  }

  void bringOperandsToRegisters(Value user) {
    Operands operands = function.operands(user);
    for (unsigned i = 0; i < operands.size(); ++i) {
      Type type = function.type(operands[i]);
      if (type.isVector() && isLegalType(type) && !isInRegisters(function, operands[i]))
        function.setOperand(user, i, readDwords(builder, type, operands[i]));
    }
  }

  void bringIncomingToRegisters(Value phi) {
    for (unsigned i = 0; i < function[phi].operandCount(); ++i) {
      Value incoming = function.operand(phi, i);
      if (isInRegisters(function, incoming))
        continue;
      Block predecessor = function[function[phi].block].predecessors[i];
      Value done = function.previous(function.terminator(predecessor));
      builder.insertAtEnd(predecessor);
      function.setOperand(phi, i, readDwords(builder, function.type(phi), incoming));
      walk(predecessor, done);
    }
  }

  Function& function;
  Builder builder;
  KnownBitsAnalysis known;
  IndexMap<Value, uint8_t> uses;
  std::vector<Value> vectorPhis;
};

} // namespace

void legalize(Function& function) {
  Legalizer(function).run();
}

} // namespace swell::lower
