// Scans text ahead of LLVM's parser, which recurses on brackets and walks chains of named types, for input that would
// overflow its stack or take quadratic time.

#include "import/nesting.h"

#include "import/limits.h"
#include "support/error.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/AsmParser/LLLexer.h>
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

/// Reads a structure's members, and returns the greatest depth among those that are known.
unsigned deepestMember(llvm::LLLexer& lexer, const llvm::StringMap<unsigned>& depths) {
  unsigned deepest = 0;
  if (lexer.getKind() == token::less)
    lexer.Lex();
  for (int open = lexer.getKind() == token::lbrace; open && lexer.getKind() != token::Eof;) {
    unsigned depth = depths.lookup(typeName(lexer));
    token::Kind next = lexer.Lex();
    open += (next == token::lbrace) - (next == token::rbrace);
    // In older IR, anything else after a name makes a pointer of it.
    if (next == token::comma || next == token::rbrace || next == token::rsquare)
      deepest = std::max(deepest, depth);
  }
  return deepest;
}

/// For each named type the parser walks all that it holds, so a chain of them takes the square of its length.
void checkNamedTypes(llvm::StringRef text, llvm::LLLexer& lexer) {
  llvm::StringMap<unsigned> depths;
  size_t remaining = text.count("= type ");
  if (remaining <= limit::nesting)
    return;
  while (remaining && lexer.Lex() != token::Eof && lexer.getKind() != token::Error) {
    const std::string name = typeName(lexer);
    if (name.empty() || lexer.Lex() != token::equal || lexer.Lex() != token::kw_type)
      continue;
    --remaining;
    lexer.Lex();
    unsigned depth = 1 + deepestMember(lexer, depths);
    if (depth > limit::nesting)
      fail("named types are nested more than ", limit::nesting, " deep");
    depths[name] = depth;
  }
}

} // namespace

void checkNesting(std::string_view text, llvm::SourceMgr& sources, llvm::LLVMContext& context) {
  checkBrackets(text);
  llvm::SMDiagnostic unused;
  llvm::LLLexer lexer(text, sources, unused, context);
  checkNamedTypes(text, lexer);
}

} // namespace swell::import
