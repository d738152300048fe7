// Inline assembly has a meaning if it is a straight sequence of known instructions without modifiers, on its operands,
// on registers that it clobbers and on literals. Each instruction becomes the operations of its formula.

#include "check/reader/assembly_meanings.h"
#include "check/reader/reader.h"
#include "check/reference/real.h"
#include "check/semantics/semantics.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>

namespace swell::check {
namespace {

using llvm::StringRef;

[[noreturn]] void refuse(StringRef what) {
  throw Untranslatable{concat("'", std::string_view(what), "' in inline assembly")};
}

Type typeNamed(StringRef name) {
  unsigned count = name.consume_front("2x") ? 2 : 1;
  unsigned bits = name.ends_with("16") ? 16 : name.ends_with("32") ? 32 : 64;
  if (name.starts_with("i"))
    return Type::integer(bits, count);
  Format format = bits == 16 ? Format::Half : bits == 32 ? Format::Single : Format::Double;
  return {.kind = Type::Float, .format = format, .bits = bits, .count = count};
}

/// A register's name stands for its value only if no other name overlaps it.
bool isSingleRegister(StringRef name) {
  return name.size() > 1 && StringRef("vsa").contains(name[0]) && llvm::all_of(name.drop_front(), llvm::isDigit);
}

class AssemblyReader {
public:
  AssemblyReader(const llvm::CallInst& call, const Operation& whole, const Expansion& expansion)
      : call(call), assembly(*llvm::cast<llvm::InlineAsm>(call.getCalledOperand())), whole(whole),
        expansion(expansion) {}

  void read() {
    readConstraints();
    for (StringRef line : llvm::split(assembly.getAsmString(), '\n'))
      if (StringRef statement = line.split(';').first.split("//").first.trim(); !statement.empty())
        readStatement(statement);
    gatherOutputs();
  }

private:
  struct Register {
    std::optional<Operand> value = std::nullopt;
    bool isWritable = false;
    bool isEarly = false; ///< whether it is sure to share nothing with an input, or to be one
  };

  void readConstraints() {
    llvm::InlineAsm::ConstraintInfoVector constraints = assembly.ParseConstraints();
    registers.resize(constraints.size());
    unsigned argument = 0;
    for (auto [number, constraint] : llvm::enumerate(constraints)) {
      if (constraint.isIndirect || constraint.Codes.empty())
        refuse("memory operands");
      StringRef code = constraint.Codes[0];
      size_t place = number;
      bool isTied = llvm::to_integer(code, place, 10);
      bool isNamed = code.starts_with("{");
      if (isNamed && isSingleRegister(code.trim("{}")))
        place = names.try_emplace(code.trim("{}"), number).first->second;
      names[concat('$', number)] = names[concat("${", number, '}')] = place;
      if (constraint.Type == llvm::InlineAsm::isOutput)
        outputs.push_back(place);
      Register& target = registers[place];
      if (constraint.Type != llvm::InlineAsm::isInput) {
        // Writing EXEC or the like does more than set a value.
        target.isWritable = !isNamed || isSingleRegister(code.trim("{}")) || code.starts_with("{vcc");
        target.isEarly = constraint.isEarlyClobber || constraint.Type == llvm::InlineAsm::isClobber;
        continue;
      }
      target.value = whole.operands[argument++];
      target.isEarly |= isTied;
      if (code == "s" && !target.value->constant)
        target.value = emit("llvm.amdgcn.readfirstlane", target.value->type, {*target.value});
    }
  }

  void readStatement(StringRef statement) {
    auto [word, rest] = llvm::getToken(statement);
    std::string lowered = word.lower();
    StringRef mnemonic = lowered;
    if (!mnemonic.consume_back("_e32"))
      mnemonic.consume_back("_e64");
    const AssemblyMeaning* meaning = findAssemblyMeaning(mnemonic);
    if (!meaning)
      refuse(word);
    StringRef formula = meaning->formula;
    if (meaning->types.empty()) {
      evaluate(formula, Type());
      return;
    }
    auto types = llvm::to_vector(llvm::split(meaning->types, ' '));
    auto words = llvm::to_vector(llvm::map_range(llvm::split(rest, ','), [](StringRef text) { return text.trim(); }));
    if (words.size() != types.size())
      refuse(statement);
    bool hasCarry = types[1] == "carry";
    sources.clear();
    for (size_t index = 1 + hasCarry; index < words.size(); ++index)
      sources.push_back(readOperand(words[index], typeNamed(types[index])));
    destination = words[0];
    resultType = typeNamed(types[0]);
    write(words[0], evaluate(formula, resultType));
    if (hasCarry && !words[1].starts_with("vcc") && words[1] != "null")
      write(words[1], std::nullopt);
  }

  Register* findRegister(StringRef word) {
    auto found = names.find(word);
    return found == names.end() ? nullptr : &registers[found->second];
  }

  void write(StringRef word, std::optional<Operand> value) {
    Register* target = findRegister(word);
    if (!target || !target->isWritable)
      refuse(word);
    target->value = value;
    inputsAreLost |= !target->isEarly;
  }

  Operand readOperand(StringRef word, const Type& type) {
    if (const Register* source = findRegister(word)) {
      if (!source->value || (inputsAreLost && !source->isWritable))
        refuse(word);
      return emit("bitcast", type, {*source->value});
    }
    // Wide and packed operands extend a literal each in its own way.
    bool isPlain = type.count == 1 && type.bits <= 32;
    int64_t integer = 0;
    double number = 0;
    if (!word.getAsInteger(0, integer) &&
        (isPlain || integer == 0 || (type.kind == Type::Integer && integer >= -16 && integer <= 64)))
      return emit("bitcast", type, {constant(integer, type.bits * type.count)});
    if (type.count != 1 || type.kind != Type::Float || !word.contains('.') || word.getAsDouble(number, isPlain))
      refuse(word);
    uint64_t bits = encode(roundTo(type.format, number), type.format);
    if (!isPlain && (bits & lowMask(32)))
      refuse(word);
    return emit("bitcast", type, {constant(bits, type.bits)});
  }

  Operand constant(uint64_t value, unsigned bits) {
    llvm::APInt integer(bits, value & lowMask(bits));
    return expansion.module.operandOf(llvm::ConstantInt::get(call.getContext(), integer), expansion.function);
  }

  /// Consumes one term of a formula. `type` is given for the whole formula alone.
  Operand evaluate(StringRef& formula, std::optional<Type> type, unsigned integerBits = 32) {
    StringRef word = formula.take_until([](char letter) { return StringRef("(,)").contains(letter); });
    formula = formula.drop_front(word.size());
    if (int64_t integer = 0; llvm::to_integer(word, integer))
      return constant(integer, integerBits);
    if (!formula.consume_front("("))
      return word == "d" ? readOperand(destination, resultType) : sources[word[0] - 'a'];
    llvm::SmallVector<Operand, 3> arguments;
    while (!formula.consume_front(")")) {
      arguments.push_back(evaluate(formula, std::nullopt, arguments.empty() ? 32 : arguments[0].type.bits));
      formula.consume_front(", ");
    }
    if (!type)
      type = word == "zext" ? Type::integer(64) : arguments[0].type;
    for (const char* prefix : {"", "llvm.", "llvm.amdgcn."})
      if (const Meaning* meaning = findMeaning(prefix + word.str()))
        return emit(meaning->name, *type, arguments);
    refuse(word);
  }

  /// The mode holds inside assembly too, but none of the promises that the function makes.
  Operand emit(std::string_view name, const Type& type, llvm::ArrayRef<Operand> operands) {
    Operation& operation = expansion.block.operations.emplace_back();
    operation.result = expansion.temporary(type);
    operation.operands.assign(operands);
    operation.flags = {.flushSingle = whole.flags.flushSingle, .flushOthers = whole.flags.flushOthers};
    operation.source = whole.source;
    setMeaning(operation, name);
    return operation.result;
  }

  void gatherOutputs() {
    Operation gathering{.result = whole.result, .source = whole.source};
    for (auto [index, place] : llvm::enumerate(outputs)) {
      Type type =
          expansion.module.typeOf(outputs.size() > 1 ? call.getType()->getStructElementType(index) : call.getType());
      const std::optional<Operand>& value = registers[place].value;
      gathering.numbers.append({value ? static_cast<int64_t>(gathering.operands.size()) : -1, type.scalars()});
      if (value)
        gathering.operands.push_back(emit("bitcast", type, {*value}));
    }
    setMeaning(gathering, "asm");
    expansion.block.operations.push_back(std::move(gathering));
  }

  const llvm::CallInst& call;
  const llvm::InlineAsm& assembly;
  const Operation& whole;
  const Expansion& expansion;
  std::vector<Register> registers;
  llvm::StringMap<size_t> names; ///< of the registers
  std::vector<size_t> outputs;
  bool inputsAreLost = false; ///< whether an output was written that may share an input's register

  // Of the statement at hand:
  llvm::SmallVector<Operand, 3> sources;
  StringRef destination;
  Type resultType;
};

} // namespace

void expandAssembly(const llvm::CallInst& call, const Operation& whole, const Expansion& expansion) {
  try {
    AssemblyReader(call, whole, expansion).read();
  } catch (const Untranslatable& untranslatable) {
    // That matters only if it is reached.
    Operation& standIn = expansion.block.operations.emplace_back(whole);
    standIn.name = expansion.module.keep(untranslatable.what);
    standIn.semantics = lacking;
  }
}

} // namespace swell::check
