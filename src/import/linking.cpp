// Decides which functions the module has: those of device libraries come in, and those that nothing reaches go, before
// either kind is read.

#include "import/linking.h"

#include "support/error.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace swell::import {
namespace {

bool isKernel(const llvm::Function& function) {
  const llvm::CallingConv::ID convention = function.getCallingConv();
  return convention == llvm::CallingConv::AMDGPU_KERNEL || convention == llvm::CallingConv::SPIR_KERNEL;
}

/// A walk over the symbols and constants that others name.
class Reach {
public:
  explicit Reach(BodyReader read) : read(read) {}

  void add(llvm::Value* value) {
    auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(value);
    if (constant && !llvm::isa<llvm::ConstantData>(constant) && reached.insert(constant).second)
      pending.push_back(constant);
  }
  bool contains(const llvm::Constant& constant) const { return reached.contains(&constant); }

  /// Looks into each symbol that it meets, if `enter` says so.
  void walk(llvm::function_ref<bool(llvm::GlobalValue&)> enter) {
    while (!pending.empty()) {
      llvm::Constant* constant = pending.pop_back_val();
      if (auto* global = llvm::dyn_cast<llvm::GlobalValue>(constant); global && !enter(*global))
        continue;
      if (auto* function = llvm::dyn_cast<llvm::Function>(constant)) {
        read(*function);
        for (llvm::Instruction& instruction : llvm::instructions(function))
          addOperands(instruction);
      }
      addOperands(*constant);
    }
  }

private:
  void addOperands(llvm::User& user) {
    for (llvm::Value* operand : user.operand_values())
      add(operand);
  }

  BodyReader read;
  llvm::SmallPtrSet<const llvm::Constant*, 32> reached;
  llvm::SmallVector<llvm::Constant*> pending;
};

/// LLVM's own linker copies what it takes, and would bring an assembler into the program.
class Linker {
public:
  Linker(llvm::Module& module, std::span<const std::unique_ptr<llvm::Module>> libraries)
      : module(module), libraries(libraries) {}

  /// A lazy reader must find its module as it left it, so nothing changes until all is read.
  void choose(BodyReader read) {
    Reach reach(read);
    for (llvm::GlobalValue& global : module.global_values())
      if (global.isDeclaration() && !global.use_empty())
        reach.add(&global);
    reach.walk([&](llvm::GlobalValue& global) {
      if (llvm::GlobalValue& chosen = resolve(global); &chosen != &global) {
        replacements.emplace_back(&global, &chosen);
        reach.add(&chosen);
        return false;
      }
      if (global.getParent() != &module)
        taken.push_back(&global);
      return global.getParent() != &module;
    });
  }

  void link() {
    const auto model = llvm::find_if(module, [](const llvm::Function& function) { return !function.isDeclaration(); });
    const llvm::AttributeList target = model == module.end() ? llvm::AttributeList() : model->getAttributes();
    for (auto [global, chosen] : replacements) {
      if (global->getType() != chosen->getType())
        fail("a library has '", std::string_view(global->getName()), "' in another address space");
      global->replaceAllUsesWith(chosen);
      if (global->getParent() == &module)
        global->eraseFromParent();
    }
    // A name that is in use is changed, which must not happen to a declaration.
    std::ranges::stable_partition(taken, &llvm::GlobalValue::isDeclaration);
    for (llvm::GlobalValue* global : taken)
      take(*global, target);
  }

private:
  /// The symbol that stands for all of the same name.
  llvm::GlobalValue& resolve(llvm::GlobalValue& global) {
    if (global.hasLocalLinkage() || !global.hasName())
      return global;
    auto visibleIn = [&](const llvm::Module& place) {
      llvm::GlobalValue* found = place.getNamedValue(global.getName());
      return found && !found->hasLocalLinkage() ? found : nullptr;
    };
    llvm::GlobalValue* own = visibleIn(module);
    if (own && !own->isDeclaration())
      return *own;
    for (const auto& library : libraries)
      if (llvm::GlobalValue* offered = visibleIn(*library); offered && !offered->isDeclaration())
        return *offered;
    return own ? *own : *declarations.try_emplace(global.getName(), &global).first->second;
  }

  void take(llvm::GlobalValue& global, const llvm::AttributeList& target) {
    if (llvm::GlobalValue* local = module.getNamedValue(global.getName()); local && global.isDeclaration())
      local->setName(local->getName() + ".own");
    if (llvm::isa<llvm::GlobalIFunc>(global))
      fail("the ifunc '", std::string_view(global.getName()), "' is not supported");
    if (!global.isDeclaration())
      global.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&global))
      object->setComdat(nullptr);
    global.removeFromParent();
    if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global))
      return module.insertGlobalVariable(variable);
    if (auto* alias = llvm::dyn_cast<llvm::GlobalAlias>(&global))
      return module.insertAlias(alias);
    auto& function = llvm::cast<llvm::Function>(global);
    module.getFunctionList().push_back(&function);
    // A library is for any processor, so its functions take the program's, as they do in clang.
    for (const char* key : {"target-cpu", "target-features"}) {
      function.removeFnAttr(key);
      if (target.hasFnAttr(key) && !function.isDeclaration())
        function.addFnAttr(target.getFnAttr(key));
    }
  }

  llvm::Module& module;
  std::span<const std::unique_ptr<llvm::Module>> libraries;
  llvm::StringMap<llvm::GlobalValue*> declarations; ///< of what only the libraries use, and nothing defines
  std::vector<std::pair<llvm::GlobalValue*, llvm::GlobalValue*>> replacements;
  std::vector<llvm::GlobalValue*> taken;
};

} // namespace

void linkLibraries(llvm::Module& module, std::span<const std::unique_ptr<llvm::Module>> libraries, BodyReader read) {
  Linker linker(module, libraries);
  linker.choose(read);
  linker.link();
}

void internalizeFunctions(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclarationForLinker() || isKernel(function))
      continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.setComdat(nullptr);
  }
}

void keepReachedFunctions(llvm::Module& module, BodyReader read) {
  Reach reach(read);
  for (llvm::GlobalValue& global : module.global_values())
    if (!llvm::isa<llvm::Function>(global) || !isDiscardable(global) || global.isUsedByMetadata())
      reach.add(&global);
  reach.walk([](llvm::GlobalValue&) { return true; });
  for (llvm::Function& function : module) {
    if (reach.contains(function) || function.isDeclaration())
      continue;
    function.deleteBody();
    function.setComdat(nullptr);
  }
}

bool isDiscardable(const llvm::GlobalValue& global) {
  // The host finds kernels and variables by name.
  const auto* function = llvm::dyn_cast<llvm::Function>(&global);
  if (!function)
    return llvm::isa<llvm::GlobalVariable>(global) && global.hasLocalLinkage();
  return global.isDiscardableIfUnused() && !isKernel(*function);
}

} // namespace swell::import
