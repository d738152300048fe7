// Keeps LLVM from overflowing its stack or taking quadratic time on deep input. Its parser recurses on brackets and
// walks chains of named types, and its verifier walks chains of scopes.

#include "import/nesting.h"

#include "import/limits.h"
#include "support/error.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/AsmParser/LLLexer.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

namespace swell::import {
namespace {

namespace token = llvm::lltok;

/// LLVM's parser recurses on brackets, so their depth must be bounded.
void checkBrackets(std::string_view text) {
  unsigned depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    switch (text[i]) {
    case ';':
    case '"':
      i = text.find(text[i] == ';' ? '\n' : '"', i + 1);
      if (i == std::string_view::npos)
        return;
      break;
    case '(':
    case '[':
    case '{':
    case '<':
      if (++depth > limit::nesting)
        fail("brackets are nested more than ", limit::nesting, " deep");
      break;
    case ')':
    case ']':
    case '}':
    case '>':
      depth -= depth > 0;
      break;
    }
  }
}

/// The type that the current token names, or nothing.
std::string typeName(const llvm::LLLexer& lexer) {
  if (lexer.getKind() == token::LocalVarID)
    return concat('#', lexer.getUIntVal());
  return lexer.getKind() == token::LocalVar ? concat('%', lexer.getStrVal()) : "";
}

/// About how many types the text defines, without the cost of its tokens.
size_t countTypeDefinitions(llvm::StringRef text) {
  size_t count = 0;
  for (size_t at = text.find("type"); at != llvm::StringRef::npos; at = text.find("type", at + 1))
    count += text.take_front(at).rtrim().ends_with('=');
  return count;
}

/// For each named type, the parser walks all that it holds as far as that is defined. This takes the same walks.
class NamedTypes {
public:
  NamedTypes(llvm::LLLexer& lexer, size_t textBytes) : lexer(lexer), stepsLeft(baseSteps + stepsPerByte * textBytes) {}

  /// Reads the definition that starts at the current token.
  void define(const std::string& name) {
    const uint32_t index = indexOf(name);
    Type type = readBody();
    for (uint32_t member : type.namedMembers)
      type.depth = std::max(type.depth, types[member].depth + 1);
    if (type.depth > limit::nesting)
      fail("named types are nested more than ", limit::nesting, " deep");
    types[index] = std::move(type);
    walk(index);
  }

private:
  // A step takes the parser about 20 ns.
  static constexpr uint64_t baseSteps = 1 << 25;
  static constexpr uint64_t stepsPerByte = 16;

  struct Type {
    llvm::SmallVector<uint32_t, 2> namedMembers;
    uint32_t memberCount = 1;
    uint32_t depth = 1;
    uint32_t lastWalk = 0;
  };

  uint32_t indexOf(const std::string& name) {
    const auto [entry, isNew] = indices.try_emplace(name, types.size());
    if (isNew)
      types.push_back({.depth = 0});
    return entry->second;
  }

  Type readBody() {
    auto opens = [](token::Kind kind) { return kind == token::lbrace || kind == token::lsquare; };
    auto closes = [](token::Kind kind) { return kind == token::rbrace || kind == token::rsquare; };
    Type type;
    if (lexer.getKind() == token::less)
      lexer.Lex();
    for (int open = opens(lexer.getKind()); open && lexer.getKind() != token::Eof;) {
      const std::string name = typeName(lexer);
      const token::Kind next = lexer.Lex();
      open += opens(next) - closes(next);
      type.memberCount += next == token::comma;
      // In older IR, anything else after a name makes a pointer of it.
      if (!name.empty() && (next == token::comma || closes(next)))
        type.namedMembers.push_back(indexOf(name));
    }
    return type;
  }

  void walk(uint32_t first) {
    ++walks;
    for (llvm::SmallVector<uint32_t, 32> pending{first}; !pending.empty();) {
      Type& type = types[pending.pop_back_val()];
      if (std::exchange(type.lastWalk, walks) == walks)
        continue;
      if (type.memberCount > stepsLeft)
        fail("too many named types hold too many others: LLVM's parser would take the square of their number in time");
      stepsLeft -= type.memberCount;
      pending.append(type.namedMembers);
    }
  }

  llvm::LLLexer& lexer;
  uint64_t stepsLeft;
  uint32_t walks = 0;
  llvm::StringMap<uint32_t> indices;
  std::vector<Type> types;
};

void checkNamedTypes(llvm::StringRef text, llvm::LLLexer& lexer) {
  size_t remaining = countTypeDefinitions(text);
  if (remaining <= limit::nesting)
    return;
  NamedTypes types(lexer, text.size());
  while (remaining && lexer.Lex() != token::Eof && lexer.getKind() != token::Error) {
    const std::string name = typeName(lexer);
    if (name.empty() || lexer.Lex() != token::equal || lexer.Lex() != token::kw_type)
      continue;
    --remaining;
    lexer.Lex();
    types.define(name);
  }
}

} // namespace

void checkNesting(std::string_view text, llvm::SourceMgr& sources, llvm::LLVMContext& context) {
  checkBrackets(text);
  llvm::SMDiagnostic unused;
  llvm::LLLexer lexer(text, sources, unused, context);
  checkNamedTypes(text, lexer);
}

void withoutDebugScopes(llvm::Module& module, llvm::function_ref<void()> verify) {
  std::vector<std::pair<llvm::Function*, llvm::MDNode*>> subprograms;
  std::vector<std::pair<llvm::Instruction*, llvm::DbgMarker*>> records;
  const llvm::scope_exit restore([&] {
    for (auto [function, subprogram] : subprograms)
      function->setMetadata(llvm::LLVMContext::MD_dbg, subprogram);
    for (auto [instruction, marker] : records)
      instruction->DebugMarker = marker;
  });
  for (llvm::Function& function : module) {
    llvm::MDNode* subprogram = function.getMetadata(llvm::LLVMContext::MD_dbg);
    if (!subprogram)
      continue;
    subprograms.emplace_back(&function, subprogram);
    function.eraseMetadata(llvm::LLVMContext::MD_dbg);
    for (llvm::Instruction& instruction : llvm::instructions(function))
      if (instruction.DebugMarker)
        records.emplace_back(&instruction, std::exchange(instruction.DebugMarker, nullptr));
  }
  verify();
}

} // namespace swell::import
