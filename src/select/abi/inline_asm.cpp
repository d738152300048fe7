// Inline assembly: its constraints become operands, and its text becomes instructions.

#include "select/abi/abi.h"

#include "support/error.h"
#include "target/isa/constants.h"
#include "target/syntax/parser.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/MathExtras.h>

#include <map>

namespace swell::select {

using llvm::StringRef;
using mir::AssemblyInstruction;
using mir::Bank;
using mir::Operand;

namespace {

/// What `$N` stands for.
struct Placeholder {
  std::string text; ///< if it is no operand: a constant, a clobber or a reserved register
  bool isResult = false;
  unsigned index = 0; ///< among the results or the sources
};

/// A register that the frame reserves, and that a constraint names. The assembly has it while it runs.
struct Loan {
  std::string name;
  std::optional<Placeholder> input;
  std::optional<Placeholder> output;
};

Bank bankOf(target::OperandCode code) {
  return target::isVgpr(code) ? Bank::Vector : target::isAgpr(code) ? Bank::Accumulator : Bank::Scalar;
}

/// Whether a constant of `bits` bits meets an immediate constraint.
bool meets(const target::Subtarget& subtarget, StringRef constraint, int64_t value, unsigned bits) {
  using target::OperandType;
  auto isInline = [&](OperandType type, int64_t part) { return inlineConstant(subtarget, type, part).has_value(); };
  if (constraint == "DA")
    return isInline(OperandType::F32, int32_t(value)) && isInline(OperandType::F32, value >> 32);
  return constraint == "DB" || constraint.find_first_of("inX") != StringRef::npos ||
         (constraint.contains('I') && value >= -16 && value <= 64) ||
         (constraint.contains('J') && llvm::isInt<16>(value)) || (constraint.contains('B') && llvm::isInt<32>(value)) ||
         (constraint.contains('C') && (bits <= 32 || llvm::isUInt<32>(value) || (value < 0 && value >= -16))) ||
         (constraint.contains('A') && isInline(bits <= 16   ? OperandType::F16
                                               : bits <= 32 ? OperandType::F32
                                                            : OperandType::F64,
                                               value));
}

class InlineAssembly {
public:
  InlineAssembly(Context& context, ir::Value value)
      : context(context), function(context.function), value(value),
        assembly(function.inlineAsms[function[value].immediate]) {}

  void select() {
    llvm::SmallVector<StringRef> constraints;
    StringRef(assembly.constraints).split(constraints, ',', -1, false);
    for (StringRef constraint : constraints) {
      if (constraint.contains('*') || constraint.starts_with("!"))
        refuse(constraint);
      if (constraint.consume_front("="))
        addOutput(constraint);
      else if (constraint.consume_front("~"))
        addClobber(constraint);
      else
        addInput(constraint);
    }
    context.machine.assemblies.push_back(parse(withLoans(expandText())));
    mir::Instruction& instruction = context.append(mir::Pseudo::InlineAssembly, results, sources);
    instruction.auxiliary = context.machine.assemblies.size() - 1;
    instruction.ordered = assembly.hasSideEffects || !function[value].has(ir::flag::NoMemoryEffects);

    results.resize(assembly.results.size());
    for (unsigned index = 0; index < results.size(); ++index) {
      Operand result = context.machine.whole(results[index].value());
      bool staysScalar = function[value].has(ir::flag::ScalarResults) || assembly.results[index] == ir::i1;
      results[index] = staysScalar ? result : context.inVector(result);
    }
    defineResults(context, value, results);
  }

private:
  Context& context;
  const ir::Function& function;
  ir::Value value;
  const ir::InlineAsm& assembly;
  llvm::SmallVector<Operand> results;
  llvm::SmallVector<Operand> sources;
  std::vector<Placeholder> placeholders;
  std::map<target::OperandCode, Loan> loans;
  target::RegisterSet written;
  target::RegisterSet read;
  unsigned inputCount = 0;

  [[noreturn]] void refuse(std::string_view constraint) const {
    fail("the inline assembly constraint '", constraint, "' cannot be met");
  }

  /// Whether the allocator may put a value there.
  bool isAvailable(target::OperandCode code) const {
    const mir::Function& machine = context.machine;
    if (target::isVgpr(code))
      return code - target::code::firstVgpr < machine.limits.vgprs;
    if (target::isAgpr(code))
      return context.has(Feature::AccumulationRegisters) && code - target::code::firstAgpr < machine.limits.vgprs;
    if (code >= target::code::vcc)
      return code <= target::code::vccHigh || code == target::code::m0;
    return code < machine.limits.sgprs && !isReserved(code);
  }

  bool isReserved(target::OperandCode code) const {
    using mir::Frame;
    const Frame& frame = context.machine.frame;
    const bool isCallable = context.machine.kind == mir::FunctionKind::Callable;
    if (code < Frame::resource + 4)
      return !context.has(Feature::FlatScratchInstructions) &&
             (isCallable || frame.hasCalls || !frame.scratchSetUp.empty());
    if (code == Frame::stackPointer || code == Frame::framePointer)
      return isCallable || frame.usesFramePointer();
    return code == Frame::basePointer && isCallable && frame.isRealigned();
  }

  Loan& borrow(target::OperandCode code) {
    loans[code].name = concat('s', code - target::sgpr(0));
    return loans[code];
  }

  /// The loan for a constraint that names one reserved register, or null.
  Loan* loanFor(StringRef constraint, unsigned dwords) {
    if (!constraint.consume_front("{") || !constraint.consume_back("}"))
      return nullptr;
    target::Operand named = target::parseRegister(constraint.lower());
    return named.isPresent() && named.dwords == 1 && dwords == 1 && isReserved(named.code) ? &borrow(named.code)
                                                                                           : nullptr;
  }

  /// Adds the moves that save each borrowed register, pass values through it, and restore it.
  std::string withLoans(const std::string& text) {
    auto refer = [&](const Placeholder& placeholder) {
      placeholders.push_back(placeholder);
      return concat("${", placeholders.size() - 1, '}');
    };
    std::string before;
    std::string after;
    auto move = [](std::string& code, const std::string& to, const std::string& from) {
      append(code, "\ns_mov_b32 ", to, ", ", from, '\n');
    };
    for (const Loan& loan : llvm::make_second_range(loans)) {
      const std::string saved = refer({.isResult = true, .index = unsigned(results.size())});
      results.push_back(context.machine.newValue(Bank::Scalar).early());
      move(before, saved, loan.name);
      if (loan.input)
        move(before, loan.name, refer(*loan.input));
      if (loan.output)
        move(after, refer(*loan.output), loan.name);
      move(after, loan.name, saved);
    }
    return before + text + after;
  }

  /// The bank that a constraint asks for, and the register if it names one.
  std::pair<Bank, target::OperandCode> registersFor(StringRef constraint, unsigned dwords, target::RegisterSet& taken) {
    if (constraint.starts_with("{") && constraint.ends_with("}")) {
      target::Operand named = target::parseRegister(constraint.drop_front().drop_back().lower());
      if (!named.isPresent() || (named.dwords != dwords && named.dwords != 1 && named.code != target::code::vcc))
        refuse(constraint);
      for (unsigned dword = 0; dword < dwords; ++dword) {
        if (!isAvailable(named.code + dword))
          fail("the inline assembly constraint '", std::string_view(constraint), "' names a reserved register");
        taken.set(named.code + dword);
      }
      return {bankOf(named.code), named.code};
    }
    if (constraint.contains('v') || constraint.contains("VA"))
      return {Bank::Vector, target::code::none};
    if (constraint.contains('s') || constraint.contains('r'))
      return {Bank::Scalar, target::code::none};
    if (!constraint.contains('a') || !context.has(Feature::AccumulationRegisters))
      refuse(constraint);
    return {Bank::Accumulator, target::code::none};
  }

  /// The wide operands of a matrix instruction must not overlap in part, though constraints seldom say so.
  static bool mustStandApart(Bank bank, unsigned dwords) { return bank != Bank::Scalar && dwords > 4; }

  void addOutput(StringRef constraint) {
    bool isEarly = constraint.consume_front("&");
    ir::Type type = assembly.results[results.size()];
    unsigned dwords = type == ir::i1 ? context.subtarget.laneMaskDwords() : type.dwords();
    Loan* loan = loanFor(constraint, dwords);
    auto [bank, code] = registersFor(loan ? "s" : constraint, dwords, written);
    if (type == ir::i1 && bank != Bank::Scalar)
      refuse(constraint);
    isEarly |= mustStandApart(bank, dwords) && code == target::code::none;
    Operand result = context.machine.newValue(bank, dwords).fixedTo(code);
    placeholders.push_back({.isResult = true, .index = unsigned(results.size())});
    results.push_back(isEarly ? result.early() : result);
    if (loan)
      loan->output = std::exchange(placeholders.back(), {loan->name});
  }

  void addInput(StringRef constraint) {
    constraint.consume_front("%");
    ir::Value operand = function.operand(value, inputCount++);
    if (auto constant = function.signedConstant(operand);
        constant && !constraint.starts_with("{") && !constraint.contains("VA") &&
        meets(context.subtarget, constraint.ltrim('^'), *constant, function.type(operand).bits())) {
      bool isSmall = *constant >= -16 && *constant <= 64;
      placeholders.push_back({isSmall ? concat(*constant) : concat(Hex{*function.constantBits(operand)})});
      return;
    }

    Source source = context.source(operand);
    Bank bank;
    target::OperandCode code;
    if (unsigned output; !constraint.getAsInteger(10, output)) {
      if (output >= results.size() || results[output].dwords != source.dwords() || sources.size() >= Operand::untied)
        refuse(constraint);
      bank = context.machine.bankOf(results[output]);
      code = results[output].code;
      results[output] = results[output].tiedTo(sources.size());
      placeholders.push_back(placeholders[output]);
      for (Loan& loan : llvm::make_second_range(loans))
        if (loan.output && loan.output->index == output)
          loan.input = loan.output;
    } else {
      Loan* loan = loanFor(constraint, source.dwords());
      std::tie(bank, code) = registersFor(loan ? "s" : constraint, source.dwords(), read);
      placeholders.push_back({.index = unsigned(sources.size())});
      if (loan)
        loan->input = std::exchange(placeholders.back(), {loan->name});
    }
    if (function.type(operand) == ir::i1 && bank != Bank::Scalar)
      refuse(constraint);
    sources.push_back(inOwnRegisters(context, bank, source).fixedTo(code));
  }

  /// Memory, SCC and the registers that hold no values need no operand.
  void addClobber(StringRef constraint) {
    placeholders.push_back({constraint.trim("{}").lower()});
    target::Operand named = target::parseRegister(placeholders.back().text);
    for (unsigned dword = 0; named.isPresent() && dword < named.dwords; ++dword) {
      target::OperandCode code = named.code + dword;
      if (isReserved(code))
        borrow(code);
      if (!isAvailable(code) || written[code])
        continue;
      written.set(code);
      Operand result = context.machine.newValue(bankOf(code)).fixedTo(code);
      results.push_back(read[code] ? result : result.early());
    }
  }

  /// Writes out constants and LLVM's escapes, and leaves `${N}` for each register.
  std::string expandText() const {
    std::string text;
    StringRef rest = assembly.text;
    while (!rest.empty()) {
      auto [plain, tail] = rest.split('$');
      text += plain;
      if (plain.size() == rest.size())
        break;
      rest = tail;
      if (rest.consume_front("$")) {
        text += '$';
        continue;
      }
      StringRef reference = rest.take_while(llvm::isDigit);
      if (rest.consume_front("{"))
        std::tie(reference, rest) = rest.split('}');
      else
        rest = rest.drop_front(reference.size());
      expandReference(text, reference);
    }
    return text;
  }

  void expandReference(std::string& text, StringRef reference) const {
    auto [number, modifier] = reference.split(':');
    unsigned index;
    // Labels never leave their piece of assembly, so any number is unique enough.
    if (number.empty() && (modifier == "uid" || modifier == "comment" || modifier == "private"))
      text += modifier == "uid" ? "0" : modifier == "comment" ? ";" : ".L";
    else if (number.getAsInteger(10, index) || index >= placeholders.size())
      fail("inline assembly refers to an operand '$", std::string_view(reference), "' that it does not have");
    else if (placeholders[index].text.empty())
      append(text, "${", index, '}');
    else if (StringRef constant = placeholders[index].text; modifier == "n")
      text += constant.consume_front("-") ? constant.str() : "-" + constant.str();
    else
      text += constant;
  }

  /// Registers of the right kinds, for the parser to check the instructions with.
  std::vector<target::Operand> standIns() const {
    std::vector<target::Operand> operands;
    for (const Placeholder& placeholder : placeholders) {
      if (!placeholder.text.empty()) {
        operands.emplace_back();
        continue;
      }
      const Operand& operand = (placeholder.isResult ? results : sources)[placeholder.index];
      Bank bank = context.machine.bankOf(operand);
      unsigned index = operandNumber(placeholder);
      unsigned number = mustStandApart(bank, operand.dwords) ? 64 + 32 * (index % 6) : 4 * (index % 16);
      target::OperandCode code = bank == Bank::Scalar   ? target::sgpr(number)
                                 : bank == Bank::Vector ? target::vgpr(number)
                                                        : target::agpr(number);
      operands.push_back(target::Operand::registers(operand.isFixed() ? operand.code : code, operand.dwords));
    }
    return operands;
  }

  unsigned operandNumber(const Placeholder& placeholder) const {
    return placeholder.index + (placeholder.isResult ? 0 : results.size());
  }

  std::vector<AssemblyInstruction> parse(const std::string& text) const {
    if (results.size() + sources.size() > target::code::none - AssemblyInstruction::firstPlaceholder &&
        !sources.empty())
      fail("inline assembly has too many operands and clobbers");
    std::vector<target::Statement> statements = parseAssembly(context.subtarget, text, standIns());
    llvm::StringMap<std::vector<int32_t>> labels;
    int32_t count = 0;
    for (const target::Statement& statement : statements) {
      if (statement.label.empty())
        ++count;
      else
        labels[statement.label].push_back(count);
    }

    std::vector<AssemblyInstruction> code;
    auto substitute = [&](auto& operands, const auto& indices) {
      for (size_t slot = 0; slot < operands.size(); ++slot)
        if (indices[slot] >= 0)
          operands[slot].code = AssemblyInstruction::firstPlaceholder + operandNumber(placeholders[indices[slot]]);
    };
    for (target::Statement& statement : statements) {
      if (!statement.label.empty())
        continue;
      substitute(statement.instruction.results, statement.resultPlaceholders);
      substitute(statement.instruction.sources, statement.sourcePlaceholders);
      code.push_back({statement.instruction, findLabel(labels, statement.branchTarget, code.size())});
    }
    return code;
  }

  /// The instruction that a branch at `position` reaches; `1b` and `1f` are the nearest `1:` before and after it.
  static int32_t findLabel(const llvm::StringMap<std::vector<int32_t>>& labels, StringRef name, int32_t position) {
    if (name.empty())
      return -1;
    bool isNumbered = llvm::isDigit(name.front());
    if (auto found = labels.find(isNumbered ? name.drop_back() : name); found != labels.end()) {
      const std::vector<int32_t>& places = found->second;
      auto after = std::ranges::upper_bound(places, position);
      if (!isNumbered && places.size() == 1)
        return places[0];
      if (isNumbered && name.back() == 'b' && after != places.begin())
        return after[-1];
      if (isNumbered && name.back() == 'f' && after != places.end())
        return *after;
    }
    fail("inline assembly branches to '", std::string_view(name), "', which it does not define exactly once");
  }
};

} // namespace

void selectInlineAssembly(Context& context, ir::Value value) {
  InlineAssembly(context, value).select();
}

} // namespace swell::select
