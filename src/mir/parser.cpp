// Reads the listing of a function, for tests of single passes. It first looks ahead for the blocks and for the sizes
// of values, since branches and phis name them before their definitions.

#include "mir/parser.h"

#include "mir/syntax.h"
#include "target/isa/opcode_info.h"
#include "target/syntax/parser.h"
#include "target/syntax/printer.h"

#include <llvm/ADT/StringExtras.h>

namespace swell::mir {
namespace {

using namespace syntax;
namespace code = target::code;

/// Passes keep tables with an entry for each number up to a function's highest.
constexpr uint32_t highestValue = (1 << 22) - 1;
constexpr uint32_t largestTuple = 32;

ValueInfo readValueInfo(ListingReader& reader) {
  for (Bank bank : {Bank::Scalar, Bank::Vector, Bank::Accumulator}) {
    if (!reader.accept(bankNames[unsigned(bank)]))
      continue;
    const std::string_view size = reader.peekWord();
    return {bank, uint8_t(!size.empty() && llvm::isDigit(size.front()) ? reader.number(1, largestTuple) : 1)};
  }
  reader.expected("a bank, which is s, v or a,");
}

class Parser {
public:
  Parser(ListingReader& reader, Function& function) : reader(reader), function(function) {}

  void run() {
    reader.expect("machine function");
    function.name = reader.quoted();
    reader.readFields(function, functionFields);
    reader.expect("{");
    reader.expectEnd();
    reserveNames(reader);
    std::vector<ListingReader> labels;
    for (BlockId id; reader.nextLineOfBody(); reader.expectEnd()) {
      if (reader.acceptLabel(labels.size())) {
        id = BlockId(labels.size());
        labels.push_back(reader);
        function.blocks[id].divergentLoop = reader.accept("divergent loop");
        reader.readBlocks("<-", function.blocks[id].predecessors, function.blockCount());
      } else if (id) {
        readInstruction(function.blocks[id]);
      } else if (reader.acceptWord("value")) {
        operand();
      } else {
        reader.expected("'value' or 'b0:'");
      }
    }
    if (labels.empty())
      reader.refuse("the function has no block");
    for (BlockId id : function.blockIds())
      checkEdges(id, labels[id.index]);
  }

private:
  void reserveNames(ListingReader ahead) {
    while (ahead.nextLineOfBody()) {
      if (ahead.atLabel())
        function.blocks.add({});
      while (ahead.skipPast('%')) {
        const Value value(ahead.number(0, highestValue));
        if (!ahead.accept(":"))
          continue;
        function.values.resize(std::max(function.values.size(), value.index + 1), {Bank::Scalar, 1});
        isDefined.resize(function.values.size());
        function.values[value] = readValueInfo(ahead);
        isDefined[value] = true;
      }
    }
  }

  /// What the verifier's own analyses rely on.
  void checkEdges(BlockId id, const ListingReader& label) const {
    const Block& block = function[id];
    for (BlockId from : block.predecessors)
      if (!llvm::is_contained(function[from].successors, id))
        label.refuse('b', from.index, " does not go to b", id.index);
    for (BlockId to : block.successors)
      if (!llvm::is_contained(function[to].predecessors, id))
        label.refuse('b', to.index, " does not list b", id.index, " as a predecessor");
    if (id.index > 0 && llvm::none_of(block.predecessors, [&](BlockId from) { return from < id; }))
      label.refuse("no earlier block goes to b", id.index);
  }

  /// Takes a register range if one comes next.
  target::Operand acceptRegister() {
    ListingReader ahead = reader;
    std::string name(ahead.word());
    if (ahead.accept("[")) {
      append(name, '[', ahead.number(), ':');
      ahead.expect(":");
      append(name, ahead.number(), ']');
      ahead.expect("]");
    }
    const target::Operand range = target::parseRegister(name);
    if (range.isPresent())
      reader = ahead;
    return range;
  }

  /// The first of the registers that hold `dwords` dwords.
  target::OperandCode registerFor(unsigned dwords) {
    const target::Operand range = acceptRegister();
    if (!range.isPresent())
      reader.expected("a register");
    if (range.dwords && range.dwords != dwords)
      reader.refuse(range.dwords, " registers cannot hold ", dwords, " dwords");
    return range.code;
  }

  Operand valueOperand() {
    const Value value(reader.number());
    if (value.index >= isDefined.size() || !isDefined[value])
      reader.refuse('%', value.index, " is not defined");
    if (reader.accept(":"))
      readValueInfo(reader);
    Operand read = function.whole(value);
    if (reader.accept(".")) {
      const unsigned first = reader.number(0, read.dwords - 1);
      const unsigned last = reader.accept("-") ? reader.number(first, read.dwords - 1) : first;
      read = read.part(first, last - first + 1);
    }
    if (reader.accept("@")) {
      read.kind = Operand::Kind::Register;
      read.code = registerFor(read.dwords);
    }
    return read;
  }

  Operand slotOperand(Bank bank) {
    Operand read{.code = firstCodeOf(bank), .kind = Operand::Kind::Slot};
    reader.expect("[");
    const uint32_t first = reader.number(0, UINT32_MAX);
    reader.expect("+");
    read.dwords = reader.number(1, largestTuple);
    reader.expect("]");
    read.offset = reader.accept(".") ? reader.number(0, largestTuple - 1) : 0;
    read.payload = first - read.offset;
    return read;
  }

  Operand constantOperand() {
    for (target::OperandCode each = code::firstInlineFloat; each <= code::lastInlineFloat; ++each) {
      for (uint8_t dwords : {1, 2}) {
        std::string name;
        target::printOperand(name, {each, dwords});
        if (reader.acceptWord(name))
          return Operand::constant({each, 1});
      }
    }
    const llvm::StringRef word = reader.peekWord();
    if (word.starts_with("0x"))
      return Operand::literal(reader.number(0, UINT32_MAX));
    int32_t number = 0;
    if (word.getAsInteger(10, number))
      reader.expected("an operand");
    reader.word();
    return Operand::integer(number);
  }

  Operand unconstrainedOperand() {
    if (reader.accept("%"))
      return valueOperand();
    if (reader.acceptWord("off"))
      return {};
    if (std::optional<unsigned> bank = reader.acceptOneOf(slotNames))
      return slotOperand(Bank(*bank));
    Operand read = Operand::undefined();
    if (target::Operand range = acceptRegister(); range.isPresent())
      read = Operand::registers(range.code, std::max<unsigned>(range.dwords, 1));
    else if (!reader.acceptWord("undef"))
      read = constantOperand();
    if (reader.accept(":"))
      read.dwords = reader.number(0, largestTuple);
    return read;
  }

  Operand operand() {
    Operand read = unconstrainedOperand();
    for (; reader.accept("("); reader.expect(")")) {
      if (read.isValue() && reader.acceptWord("in"))
        read.code = registerFor(read.dwords);
      else if (reader.acceptWord("tied"))
        read.tiedSource = reader.number(0, Operand::untied - 1);
      else if (reader.acceptWord("early"))
        read.earlyClobber = true;
      else
        reader.expected("a constraint");
    }
    return read;
  }

  llvm::SmallVector<Operand, 8> operands() {
    llvm::SmallVector<Operand, 8> list;
    do
      list.push_back(operand());
    while (reader.accept(","));
    return list;
  }

  bool atOperands() {
    const std::string_view word = reader.peekWord();
    return !reader.atEnd() && !ListingReader(reader).accept("->") && word != "touches" &&
           !std::ranges::count(instructionFields, word, &Field<Instruction>::name);
  }

  void readInstruction(Block& block) {
    llvm::SmallVector<Operand, 8> results;
    if (ListingReader(reader).skipPast('=')) {
      results = operands();
      reader.expect("=");
    }
    Instruction model;
    if (std::optional<unsigned> pseudo = reader.acceptOneOf(pseudoNames))
      model.pseudo = Pseudo(*pseudo);
    else if (std::optional<target::Opcode> opcode = target::findOpcode(reader.peekWord());
             opcode && !reader.word().empty())
      model.opcode = *opcode;
    else
      reader.expected("an opcode");
    if (model.pseudo >= Pseudo::Phi && model.pseudo <= Pseudo::Join && results.size() != 1)
      reader.refuse("a ", pseudoNames[unsigned(model.pseudo)], " has one result");

    const llvm::SmallVector<Operand, 8> sources = atOperands() ? operands() : llvm::SmallVector<Operand, 8>();
    reader.readFields(model, instructionFields);
    if (ir::Footprint footprint; reader.acceptWord("touches")) {
      reader.readFields(footprint, footprintFields);
      model.footprint = function.keep(footprint);
    }
    if (model.isTerminator())
      reader.readBlocks("->", block.successors, function.blockCount());
    block.instructions.push_back(function.create(model, results, sources));
  }

  ListingReader& reader;
  Function& function;
  IndexMap<Value, uint8_t> isDefined;
};

} // namespace

void parseFunction(ListingReader& reader, Function& function) {
  Parser(reader, function).run();
}

} // namespace swell::mir
