// By the LangRef, two accesses do not overlap if, in some domain, one's `!noalias` names all the other's scopes. So the
// scopes that an access has in one domain act as one, and get one bit. Groups beyond the last bit promise nothing.

#include "import/alias_scopes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace swell::import {

llvm::SmallVector<AliasScopeNumbering::Group, 2> AliasScopeNumbering::groupsOf(const llvm::MDNode* list) {
  llvm::SmallMapVector<const llvm::Metadata*, Group, 2> domains;
  for (const llvm::MDOperand& operand : list->operands())
    if (const auto* scope = llvm::dyn_cast_or_null<llvm::MDNode>(operand); scope && scope->getNumOperands() > 1)
      domains[scope->getOperand(1)].push_back(scope);
  llvm::SmallVector<Group, 2> found;
  for (auto& [domain, group] : domains) {
    llvm::sort(group);
    found.push_back(std::move(group));
  }
  return found;
}

void AliasScopeNumbering::chooseGroups() {
  llvm::SetVector<const llvm::MDNode*> memberships;
  llvm::DenseSet<const llvm::MDNode*> exclusions;
  llvm::DenseSet<const llvm::Metadata*> useful;
  llvm::DenseSet<const llvm::Metadata*> renewed; // declared where a loop may: they hold within one round only
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const auto* declaration = llvm::dyn_cast<llvm::NoAliasScopeDeclInst>(&instruction))
      if (!instruction.getParent()->isEntryBlock())
        renewed.insert_range(declaration->getScopeList()->operands());
    if (const llvm::MDNode* list = instruction.getMetadata(llvm::LLVMContext::MD_alias_scope))
      memberships.insert(list);
    const llvm::MDNode* list = instruction.getMetadata(llvm::LLVMContext::MD_noalias);
    if (list && exclusions.insert(list).second)
      useful.insert_range(list->operands());
  }
  auto counts = [&](const llvm::MDNode* scope) { return useful.contains(scope) && !renewed.contains(scope); };
  for (const llvm::MDNode* list : memberships)
    for (Group& group : groupsOf(list))
      if (groups.size() < ir::AliasScopes::capacity && llvm::all_of(group, counts) &&
          !llvm::is_contained(groups, group))
        groups.push_back(std::move(group));
}

ir::AliasScopes AliasScopeNumbering::scopesOf(const llvm::Instruction& instruction) {
  auto meaningOf = [&](unsigned kind) {
    const llvm::MDNode* list = instruction.getMetadata(kind);
    if (!list)
      return ir::AliasScopes();
    if (!std::exchange(hasChosen, true))
      chooseGroups();
    auto [entry, isNew] = lists.try_emplace(list);
    for (const Group& named : isNew ? groupsOf(list) : llvm::SmallVector<Group, 2>()) {
      for (auto [bit, group] : llvm::enumerate(groups)) {
        entry->second.member |= (group == named) << bit;
        entry->second.excluded |= std::ranges::includes(named, group) << bit;
      }
    }
    return entry->second;
  };
  return {meaningOf(llvm::LLVMContext::MD_alias_scope).member, meaningOf(llvm::LLVMContext::MD_noalias).excluded};
}

} // namespace swell::import
