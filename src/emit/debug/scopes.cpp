// Builds a function's tree of scopes from the source locations of its instructions.

#include "emit/debug/scopes.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/BinaryFormat/Dwarf.h>

namespace swell::emit {
namespace {

/// An entry, and the inlined call that it belongs to.
using Key = std::pair<uint32_t, uint32_t>;

class ScopeFinder {
public:
  ScopeFinder(const ir::Module& module, const FunctionCode& function) : module(module), function(function) {
    scopes.push_back({.entry = module.locations[function.location].scope});
  }

  std::vector<Scope> run() && {
    for (auto [index, line] : llvm::enumerate(function.lines)) {
      const uint32_t end =
          index + 1 < function.lines.size() ? function.lines[index + 1].offset : function.definition.size;
      if (line.offset < end)
        addRange(scopeOf(keyOf(line.location)), line.offset, end);
    }
    for (const VariableLocations& variable : function.variables) {
      const Key key{module.debugEntries[variable.entry].parent, module.locations[variable.location].inlinedAt};
      const uint32_t scope = indices.lookup(key);
      if (Key(scopes[scope].entry, scopes[scope].inlinedAt) == key)
        scopes[scope].variables.push_back(&variable);
    }
    return std::move(scopes);
  }

private:
  Key keyOf(uint32_t location) const {
    return {module.locations[location].scope, module.locations[location].inlinedAt};
  }
  bool isBlock(Key key) const { return module.debugEntries[key.first].tag == llvm::dwarf::DW_TAG_lexical_block; }
  bool isInlinedCall(Key key) const {
    return key.second && module.debugEntries[key.first].tag == llvm::dwarf::DW_TAG_subprogram;
  }

  /// Deeper scopes count as part of their ancestors, which bounds the time and the size.
  uint32_t scopeOf(Key key) {
    constexpr uint32_t deepest = 256;
    llvm::SmallVector<Key, 8> unseen;
    for (; (isBlock(key) || isInlinedCall(key)) && !indices.contains(key);
         key = isBlock(key) ? Key(module.debugEntries[key.first].parent, key.second) : keyOf(key.second))
      unseen.push_back(key);
    uint32_t scope = indices.lookup(key);
    for (Key next : llvm::reverse(unseen)) {
      if (scopes[scope].depth < deepest) {
        scopes[scope].children.push_back(scopes.size());
        scopes.push_back({next.first, next.second, scope, scopes[scope].depth + 1});
        scope = scopes.size() - 1;
      }
      indices[next] = scope;
    }
    return scope;
  }

  void addRange(uint32_t scope, uint32_t begin, uint32_t end) {
    for (; scope; scope = scopes[scope].parent) {
      auto& ranges = scopes[scope].ranges;
      if (!ranges.empty() && ranges.back().second == begin)
        ranges.back().second = end;
      else
        ranges.emplace_back(begin, end);
    }
  }

  const ir::Module& module;
  const FunctionCode& function;
  std::vector<Scope> scopes;
  llvm::DenseMap<Key, uint32_t> indices;
};

} // namespace

std::vector<Scope> findScopes(const ir::Module& module, const FunctionCode& function) {
  return ScopeFinder(module, function).run();
}

} // namespace swell::emit
