// Translates what has the old syntax and a new meaning: triples, string attributes, module flags and intrinsics.

#include "downgrade/differences.h"
#include "downgrade/downgrade.h"
#include "support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <algorithm>

namespace swell::downgrade {
namespace {

using llvm::StringRef;

void addFeature(llvm::Function& function, char sign, std::string_view feature) {
  const std::string_view old = function.getFnAttribute("target-features").getValueAsString();
  function.addFnAttr("target-features", concat(old, old.empty() ? "" : ",", sign, feature));
}

void translateAttributes(llvm::Function& function, const Target& target) {
  if (!target.processor.empty() && !function.hasFnAttribute("target-cpu"))
    function.addFnAttr("target-cpu", target.processor);
  for (std::string_view key : flagAttributes)
    if (function.hasFnAttribute(key) && function.getFnAttribute(key).getValueAsString().empty())
      function.addFnAttr(key, "true");
  for (auto [key, feature] : featureAttributes)
    if (function.hasFnAttribute(key))
      addFeature(function, '+', feature);
  for (auto [key, feature] : featureFlags)
    if (auto* flag = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(function.getParent()->getModuleFlag(key)))
      addFeature(function, flag->isZero() ? '-' : '+', feature);
}

void renameMetadata(llvm::Module& module) {
  llvm::SmallVector<StringRef, 64> kinds;
  module.getMDKindNames(kinds);
  for (auto [name, oldName] : renamedMetadata) {
    if (!llvm::is_contained(kinds, StringRef(name)))
      continue;
    for (llvm::Function& function : module)
      for (llvm::Instruction& instruction : llvm::instructions(function))
        if (llvm::MDNode* node = instruction.getMetadata(name))
          instruction.setMetadata(oldName, node);
  }
}

void translateIntrinsic(llvm::Function& intrinsic, bool isKnownToBeNewer) {
  using enum NewIntrinsic::Treatment;
  const std::string name = intrinsic.getName().str();
  const auto* known = std::ranges::find_if(
      newIntrinsics, [&](const NewIntrinsic& entry) { return (name + '.').starts_with(concat(entry.name, '.')); });
  // In older IR, an unknown name is an external function.
  if (intrinsic.materialized_use_empty() || (known == std::end(newIntrinsics) && !isKnownToBeNewer))
    return;
  if (known == std::end(newIntrinsics) || known->treatment == Refuse)
    fail("the intrinsic '", name, "' is not supported: LLVM ", LLVM_VERSION_MAJOR, " does not have it");

  llvm::Module& module = *intrinsic.getParent();
  for (llvm::User* user : llvm::make_early_inc_range(intrinsic.materialized_users())) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (!call || call->getCalledFunction() != &intrinsic || !call->getType()->isVoidTy() ||
        call->hasArgument(&intrinsic))
      fail("'", name, "' is misused");
    if (known->treatment == Rename) {
      const std::string oldName = concat(known->oldName, name.substr(known->name.size()));
      call->setCalledFunction(module.getOrInsertFunction(oldName, intrinsic.getFunctionType()));
      continue;
    }
    if (llvm::IRBuilder<> builder(call); known->treatment == WaitForAll)
      builder.CreateCall(module.getOrInsertFunction("llvm.amdgcn.s.waitcnt", call->getType(), builder.getInt32Ty()),
                         builder.getInt32(0));
    call->eraseFromParent();
  }
}

} // namespace

void checkDataLayout(std::string_view layout) {
  for (StringRef part : llvm::split(layout, '-'))
    if (part.starts_with("p") && part.take_while(llvm::isAlpha).contains('o'))
      fail("a null pointer of all ones, as in the data layout's '", std::string_view(part), "', is not supported");
}

Target translateTriple(std::string_view triple) {
  auto [architecture, rest] = StringRef(triple).split('-');
  if (!architecture.consume_front("amdgpu"))
    return {std::string(triple)};
  Target target{concat("amdgcn-", std::string_view(rest))};
  // A processor has two digits after the point, and a family fewer.
  const auto [major, minor] = architecture.split('.');
  if (minor.size() > 1)
    target.processor = ("gfx" + major + minor).str();
  else if (!major.empty())
    target.processor = ("gfx" + major + (minor.empty() ? "" : "-") + minor + "-generic").str();
  return target;
}

void translateModule(llvm::Module& module, bool isKnownToBeNewer) {
  const Target target = translateTriple(module.getTargetTriple().str());
  if (target.triple != module.getTargetTriple().str()) {
    module.setTargetTriple(llvm::Triple(target.triple));
    isKnownToBeNewer = true;
  }
  for (llvm::Function& function : module) {
    if (!function.isDeclaration())
      translateAttributes(function, target);
    else if (function.isIntrinsic() && function.getIntrinsicID() == llvm::Intrinsic::not_intrinsic)
      translateIntrinsic(function, isKnownToBeNewer);
  }
  renameMetadata(module);
}

} // namespace swell::downgrade
