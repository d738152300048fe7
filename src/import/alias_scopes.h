#pragma once

#include "ir/memory.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

namespace llvm {
class Function;
class Instruction;
class MDNode;
} // namespace llvm

namespace swell::import {

/// Turns one function's `!alias.scope` and `!noalias` lists into bits.
class AliasScopeNumbering {
public:
  explicit AliasScopeNumbering(const llvm::Function& function) : function(function) {}

  ir::AliasScopes scopesOf(const llvm::Instruction& instruction);

private:
  /// The scopes that one access has in one domain, sorted.
  using Group = llvm::SmallVector<const llvm::MDNode*, 2>;

  static llvm::SmallVector<Group, 2> groupsOf(const llvm::MDNode* list);
  void chooseGroups();

  const llvm::Function& function;
  bool hasChosen = false;
  llvm::SmallVector<Group, 0> groups;                         ///< by bit
  llvm::DenseMap<const llvm::MDNode*, ir::AliasScopes> lists; ///< what a list means in each of its two roles
};

} // namespace swell::import
