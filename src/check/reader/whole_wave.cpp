// llvm.amdgcn.strict.wwm takes a value "as if the entire program were executed" with all lanes on. That holds for the
// pure computation behind it, back to llvm.amdgcn.set.inactive, and not for what comes from memory, a phi or a call.
// llvm.amdgcn.strict.wqm turns on whole quads, which is the same for a computation that looks no further.

#include "check/reader/reader.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace swell::check {
namespace {

using namespace llvm::Intrinsic;

ID intrinsicOf(const llvm::Value* value) {
  auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(value);
  return call ? call->getIntrinsicID() : not_intrinsic;
}

bool canRunInAllLanes(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction) || instruction.mayReadOrWriteMemory())
    return false;
  // The ids arrive in registers, which a compiler may copy for the active lanes alone.
  return !llvm::isa<llvm::CallBase>(instruction) ||
         !llvm::is_contained<ID>({not_intrinsic, amdgcn_workitem_id_x, amdgcn_workitem_id_y, amdgcn_workitem_id_z,
                                  amdgcn_strict_wwm, amdgcn_wwm},
                                 intrinsicOf(&instruction));
}

/// Whether `root` comes from attributes and scalars alone, by operations that stay within a quad.
bool isQuadsOwn(const llvm::Value* root) {
  llvm::SetVector<const llvm::Value*> reached;
  reached.insert(root);
  for (size_t index = 0; index < reached.size(); ++index) {
    if (auto* argument = llvm::dyn_cast<llvm::Argument>(reached[index]); argument && !argument->hasInRegAttr())
      return false;
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(reached[index]);
    if (!instruction)
      continue;
    auto* call = llvm::dyn_cast<llvm::CallBase>(instruction);
    const bool permutesQuad =
        (intrinsicOf(instruction) == amdgcn_mov_dpp || intrinsicOf(instruction) == amdgcn_update_dpp) &&
        llvm::cast<llvm::ConstantInt>(call->getArgOperand(call->arg_size() - 4))->getZExtValue() < 0x100;
    if (!canRunInAllLanes(*instruction) || (call && call->isConvergent() && !permutesQuad))
      return false;
    reached.insert_range(instruction->operand_values());
  }
  return true;
}

bool endsWholeWave(const llvm::Value* value) {
  return intrinsicOf(value) == amdgcn_strict_wwm || intrinsicOf(value) == amdgcn_wwm ||
         (intrinsicOf(value) == amdgcn_strict_wqm && isQuadsOwn(llvm::cast<llvm::User>(value)->getOperand(0)));
}

} // namespace

bool isReadInActiveLanes(const llvm::Use& use) {
  return use.getOperandNo() == 0 && intrinsicOf(use.getUser()) == amdgcn_set_inactive;
}

llvm::DenseSet<const llvm::Instruction*> findWholeWaveInstructions(const llvm::Function& function) {
  std::vector<const llvm::Value*> pending;
  for (const llvm::Instruction& instruction : llvm::instructions(function))
    if (endsWholeWave(&instruction))
      pending.push_back(instruction.getOperand(0));
  llvm::DenseSet<const llvm::Instruction*> found;
  while (!pending.empty()) {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(pending.back());
    pending.pop_back();
    if (!instruction || !canRunInAllLanes(*instruction) || !found.insert(instruction).second)
      continue;
    for (const llvm::Use& use : instruction->operands())
      if (!isReadInActiveLanes(use))
        pending.push_back(use);
  }
  // The IR does not say which lanes take part in an operation whose result serves both modes.
  auto staysInside = [&](const llvm::Use& use) {
    auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    return endsWholeWave(user) || (found.contains(user) && !isReadInActiveLanes(use));
  };
  for (const llvm::Instruction* instruction : found) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(instruction);
    if (call && call->isConvergent() && intrinsicOf(call) != amdgcn_set_inactive &&
        !llvm::all_of(call->uses(), staysInside))
      throw Untranslatable{"cross-lane results that are used both in whole-wave mode and outside it"};
  }
  return found;
}

} // namespace swell::check
