// Reads the listing of a function, for tests of single passes. It first looks ahead for the blocks and values, since
// branches and phis name them before their definitions.

#include "ir/parser.h"

#include "ir/intrinsics.h"
#include "ir/syntax.h"
#include "target/isa/opcode_info.h"

#include <llvm/ADT/StringMap.h>

#include <utility>

namespace swell::ir {
namespace {

using namespace syntax;

/// Each number up to a function's highest takes the memory of an instruction.
constexpr uint32_t highestValue = (1 << 22) - 1;

std::optional<Type> typeNamed(llvm::StringRef name) {
  if (name == "void")
    return voidType;
  unsigned lanes = 1;
  if (name.consume_front("v") && (name.consumeInteger(10, lanes) || lanes < 2 || lanes > Type::maxLanes))
    return std::nullopt;
  for (Type type : {f16, f32, f64, bf16})
    if (name == concat(type))
      return type.withLanes(lanes);
  unsigned bits = 0;
  if (!name.consume_front("i") || name.getAsInteger(10, bits) || bits == 0 || bits > Type::maxElementBits)
    return std::nullopt;
  return Type::integer(bits).withLanes(lanes);
}

class Parser {
public:
  Parser(ListingReader& reader, Module& module, Function& function)
      : reader(reader), module(module), function(function) {}

  void run() {
    if (!reader.acceptWord("function"))
      reader.expected("'function'");
    function.symbol = symbolNamed(reader.quoted());
    function.signature = signature();
    module.symbols[function.symbol].kind = Symbol::Kind::Function;
    reader.readFields(function, functionFields);
    reader.expect("{");
    reader.expectEnd();
    reserveNames(reader);
    for (Block block; reader.nextLineOfBody(); reader.expectEnd()) {
      if (Block next(block ? block.index + 1 : 0); reader.acceptLabel(next.index))
        readBlockHeader(function[block = next]);
      else if (block)
        readInstruction(block);
      else
        readDeclaration();
    }
    if (function.blockCount() == 0)
      reader.refuse("the function has no block");
  }

private:
  void reserveNames(ListingReader ahead) {
    while (ahead.nextLineOfBody()) {
      if (ahead.atLabel())
        function.addBlock();
      if (!ahead.accept("%"))
        continue;
      const Value value(ahead.number(0, highestValue));
      while (function.valueCount() <= value.index)
        function.create({}, {});
      isDefined.resize(function.valueCount());
      if (std::exchange(isDefined[value], true))
        ahead.refuse('%', value.index, " is defined twice");
    }
  }

  SymbolId symbolNamed(const std::string& name) {
    SymbolId& symbol = symbols[name];
    return symbol ? symbol : symbol = module.symbols.add({.name = name});
  }

  Type type() {
    const std::optional<Type> named = typeNamed(reader.peekWord());
    if (!named)
      reader.expected("a type");
    reader.word();
    return *named;
  }

  std::vector<Parameter> parameters() {
    std::vector<Parameter> list;
    reader.expect("(");
    while (!reader.accept(")")) {
      if (!list.empty())
        reader.expect(",");
      list.push_back({.type = type(), .argument = uint32_t(list.size())});
      reader.readFields(list.back(), parameterFields);
    }
    return list;
  }

  Signature signature() {
    Signature read{CallingConvention(reader.oneOf(conventionNames, "a calling convention")), parameters()};
    if (reader.accept("->"))
      read.results = parameters();
    return read;
  }

  InlineAsm inlineAsm() {
    InlineAsm assembly{.constraints = reader.quoted()};
    assembly.text = reader.quoted();
    while (reader.accept("->"))
      assembly.results.push_back(type());
    assembly.hasSideEffects = reader.acceptWord("sideeffect");
    return assembly;
  }

  void readDeclaration() {
    if (reader.acceptWord("attributes")) {
      while (!reader.atEnd()) {
        std::string key = reader.quoted();
        function.attributes.emplace_back(std::move(key), reader.accept("=") ? reader.quoted() : "");
      }
    } else if (reader.acceptWord("slot")) {
      reader.expect(concat('#', function.stackSlots.size()));
      reader.readFields(function.stackSlots.emplace_back(), slotFields);
    } else if (reader.acceptWord("symbol")) {
      reader.expect("@");
      const SymbolId symbol = symbolNamed(reader.quoted());
      reader.readFields(module.symbols[symbol], symbolFields);
    } else {
      reader.expected("'attributes', 'slot', 'symbol' or 'b0:'");
    }
  }

  void readBlockHeader(BlockData& block) {
    block.divergentLoop = reader.accept("divergent loop");
    reader.readFields(block, blockFields);
    reader.readBlocks("<-", block.predecessors, function.blockCount());
  }

  /// The enumerator from `first` to `last` that the next word names.
  template <typename Enum>
  Enum enumerator(Enum first, Enum last, std::string_view what) {
    for (unsigned number = unsigned(first); number <= unsigned(last); ++number)
      if (reader.acceptWord(name(Enum(number))))
        return Enum(number);
    reader.expected(what);
  }

  /// The number of what `find` makes of the next word.
  uint64_t lookUp(auto find, std::string_view what) {
    const auto found = find(reader.peekWord());
    if (!found)
      reader.expected(what);
    reader.word();
    return uint64_t(*found);
  }

  /// What stands for the immediate, after the operation's name.
  uint64_t immediateOf(Op op) {
    switch (op) {
    case Op::ICmp:
      return uint64_t(enumerator(Predicate::Eq, Predicate::Sle, "an integer predicate"));
    case Op::FCmp:
      return uint64_t(enumerator(Predicate::False, Predicate::True, "a floating-point predicate"));
    case Op::Intrinsic:
      return lookUp(findIntrinsic, "an intrinsic");
    case Op::FloatMachine:
      return lookUp(target::findOpcode, "an opcode");
    case Op::GlobalAddress:
      reader.expect("@");
      return symbolNamed(reader.quoted()).index;
    case Op::Call:
      function.callSignatures.push_back(signature());
      return function.callSignatures.size() - 1;
    case Op::InlineAsm:
      function.inlineAsms.push_back(inlineAsm());
      return function.inlineAsms.size() - 1;
    default:
      if (!showsImmediate(op))
        return 0;
      reader.expect("#");
      return reader.number(0, UINT32_MAX);
    }
  }

  void readSpaces(Op op, MemoryAccess& memory) {
    auto space = [&] { return AddressSpace(reader.oneOf(spaceNames, "an address space")); };
    if (op == Op::AtomicRmw)
      memory.atomicOp = AtomicOp(reader.oneOf(atomicNames, "an atomic operation"));
    if (op == Op::AddrSpaceCast) {
      memory.sourceSpace = space();
      reader.expect("to");
    }
    if (op == Op::AddrSpaceCast || showsAccess(op))
      memory.space = space();
  }

  void readQualifiers(Instruction& instruction) {
    while (true) {
      if (std::optional<unsigned> ordering = reader.acceptOneOf(orderingNames)) {
        instruction.memory.ordering = Ordering(*ordering);
        instruction.memory.scope = Scope(reader.oneOf(scopeNames, "a scope"));
      } else if (std::optional<unsigned> access = reader.acceptOneOf(accessNames)) {
        instruction.memory.flags |= 1 << *access;
      } else if (std::optional<unsigned> flag = reader.acceptOneOf(flagNames)) {
        instruction.flags |= 1 << *flag;
      } else if (!reader.acceptField(instruction, instructionFields)) {
        return;
      }
    }
  }

  Value operand(Type implied) {
    if (reader.accept("%")) {
      const Value value(reader.number(0, highestValue));
      if (value.index >= isDefined.size() || !isDefined[value])
        reader.refuse('%', value.index, " is not defined");
      reader.accept("!");
      return value;
    }
    if (const bool isTrue = reader.acceptWord("true"); isTrue || reader.acceptWord("false"))
      return function.constant(i1, isTrue);
    const Type own = typeNamed(reader.peekWord()) ? type() : implied;
    if (own.isVoid())
      reader.expected("a value, or a constant with its type");
    if (reader.acceptWord("undef"))
      return function.undef(own);
    const uint64_t bits = reader.number();
    if (own.bits() > 64 || (bits > lowBitMask(own.bits()) && signExtend(bits, own.bits()) != int64_t(bits)))
      reader.refuse(int64_t(bits), " is no constant of type ", own);
    return function.constant(own, bits);
  }

  void readInstruction(Block block) {
    Instruction instruction;
    Value value;
    if (reader.accept("%")) {
      value = Value(reader.number());
      instruction.divergent = reader.accept("!");
      reader.expect(":");
      instruction.type = type();
      reader.expect("=");
    }
    instruction.op = enumerator(Op::Argument, Op::Unreachable, "an operation");
    instruction.immediate = immediateOf(instruction.op);
    readSpaces(instruction.op, instruction.memory);
    readQualifiers(instruction);
    if (instruction.op == Op::StackAddress && instruction.immediate >= function.stackSlots.size())
      reader.refuse("there is no slot #", instruction.immediate);
    if (instruction.op == Op::Argument && instruction.immediate >= function.signature.parameters.size())
      reader.refuse("there is no parameter #", instruction.immediate);

    llvm::SmallVector<Value, 4> operands;
    if (!reader.atEnd() && !ListingReader(reader).accept("->")) {
      do
        operands.push_back(operand(instruction.type));
      while (reader.accept(","));
    }
    if (instruction.isTerminator())
      reader.readBlocks("->", function[block].successors, function.blockCount());

    if (!value)
      value = function.create({}, {});
    function[value] = instruction;
    function.setOperands(value, operands);
    function.insert(value, block);
  }

  ListingReader& reader;
  Module& module;
  Function& function;
  IndexMap<Value, uint8_t> isDefined;
  llvm::StringMap<SymbolId> symbols;
};

} // namespace

std::unique_ptr<Module> parseFunction(ListingReader& reader, const target::Subtarget& subtarget) {
  auto module = std::make_unique<Module>();
  Function& function = *module->functions.emplace_back(std::make_unique<Function>());
  function.module = module.get();
  function.subtarget = subtarget;
  Parser(reader, *module, function).run();
  return module;
}

} // namespace swell::ir
