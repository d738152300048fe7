// Unoptimised IR keeps every variable on the stack. Where only whole loads and stores see a slot, the interpreter keeps
// it among the function's values, which is many times cheaper than memory and lets the search trace conditions.

#include "check/reader/reader.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>

namespace swell::check {
namespace {

using llvm::dyn_cast;

/// The type that all the accesses have, or null if something else sees the address. Collects the slot's users.
llvm::Type* findAccesses(const llvm::AllocaInst& slot, llvm::SmallVectorImpl<const llvm::Instruction*>& users) {
  llvm::Type* type = nullptr;
  users.assign(1, &slot);
  for (size_t index = 0; index < users.size(); ++index) {
    if (!users[index]->getType()->isPointerTy() || llvm::isa<llvm::LoadInst>(users[index]))
      continue;
    for (const llvm::Use& use : users[index]->uses()) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      users.push_back(user);
      if (user->isLifetimeStartOrEnd() || (index == 0 && llvm::isa<llvm::AddrSpaceCastInst>(user) &&
                                           user->getType()->getPointerAddressSpace() == unsigned(Space::Flat)))
        continue;
      bool isAddress = llvm::isa<llvm::LoadInst>(user) || (llvm::isa<llvm::StoreInst>(user) && use.getOperandNo() == 1);
      if (!isAddress || user->isVolatile() || user->isAtomic() || llvm::getLoadStoreAlignment(user) > slot.getAlign() ||
          (type && type != llvm::getLoadStoreType(user)))
        return nullptr;
      type = llvm::getLoadStoreType(user);
    }
  }
  const llvm::DataLayout& layout = slot.getDataLayout();
  bool fits = type && !type->isAggregateType() && !type->isScalableTy() &&
              layout.getTypeStoreSize(type) <= layout.getTypeAllocSize(slot.getAllocatedType()).getKnownMinValue();
  return fits ? type : nullptr;
}

/// Finds the loads whose users all come before the slot changes again.
void findDirectLoads(const llvm::BasicBlock& block, Slots& slots) {
  llvm::DenseMap<const llvm::AllocaInst*, llvm::SmallVector<const llvm::Value*, 2>> current;
  llvm::DenseSet<const llvm::Value*> outdated;
  for (const llvm::Instruction& instruction : block) {
    for (const llvm::Value* operand : instruction.operand_values())
      if (outdated.contains(operand))
        slots.directLoads.erase(operand);
    const llvm::AllocaInst* slot = slots.usedBy.lookup(&instruction);
    if (!slot)
      continue;
    if (!llvm::isa<llvm::LoadInst>(instruction)) {
      outdated.insert_range(std::exchange(current[slot], {}));
    } else if (livesInItsBlock(instruction) && !instruction.hasMetadata(llvm::LLVMContext::MD_range)) {
      current[slot].push_back(&instruction);
      slots.directLoads.insert(&instruction);
    }
  }
}

} // namespace

bool livesInItsBlock(const llvm::Instruction& instruction) {
  return !llvm::isa<llvm::PHINode>(instruction) && llvm::all_of(instruction.users(), [&](const llvm::User* user) {
    return llvm::cast<llvm::Instruction>(user)->getParent() == instruction.getParent() &&
           !llvm::isa<llvm::PHINode>(user);
  });
}

Slots findSlots(const llvm::Function& function) {
  Slots slots;
  llvm::SmallVector<const llvm::Instruction*> users;
  for (const llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* slot = dyn_cast<llvm::AllocaInst>(&instruction);
    if (!slot || slot->isArrayAllocation() || slot->getAddressSpace() != unsigned(Space::Private))
      continue;
    llvm::Type* type = findAccesses(*slot, users);
    if (!type)
      continue;
    Slots::Slot& found = slots.all[slot] = {type};
    for (const llvm::Instruction* user : users) {
      slots.usedBy[user] = slot;
      if (auto* store = dyn_cast<llvm::StoreInst>(user))
        found.storedValues.push_back(store->getValueOperand());
    }
  }
  if (!slots.all.empty())
    for (const llvm::BasicBlock& block : function)
      findDirectLoads(block, slots);
  return slots;
}

} // namespace swell::check
