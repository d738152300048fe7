// Defines what a module only declares, so that the code which uses it can run. A stand-in for a function leaves its
// arguments where the comparison finds them, and returns what the input holds for it. That tests the calls themselves.

#include "check/reader/reader.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>

namespace swell::check {
namespace {

/// Work-items beyond these share their records with earlier ones.
constexpr unsigned recordCount = 64;
constexpr uint64_t largestCopy = 4096;
constexpr uint64_t largestVariable = 1 << 20;

/// A stand-in keeps none of the promises that the declaration made. Only how values are passed stays.
llvm::AttributeList withoutPromises(llvm::LLVMContext& context, const llvm::AttributeList& attributes, unsigned count) {
  using llvm::Attribute;
  auto keep = [&](llvm::AttributeSet all) {
    llvm::AttrBuilder kept(context);
    for (Attribute::AttrKind kind :
         {Attribute::ZExt, Attribute::SExt, Attribute::InReg, Attribute::StructRet, Attribute::ByVal, Attribute::ByRef})
      if (all.hasAttribute(kind))
        kept.addAttribute(all.getAttribute(kind));
    if (all.hasAttribute(Attribute::ByVal))
      kept.addAlignmentAttr(all.getAlignment());
    return llvm::AttributeSet::get(context, kept);
  };
  std::vector<llvm::AttributeSet> parameters;
  for (unsigned index = 0; index < count; ++index)
    parameters.push_back(keep(attributes.getParamAttrs(index)));
  return llvm::AttributeList::get(context, {}, keep(attributes.getRetAttrs()), parameters);
}

void leaveToHost(llvm::GlobalVariable& variable) {
  variable.setInitializer(llvm::Constant::getNullValue(variable.getValueType()));
  variable.setLinkage(llvm::GlobalValue::ExternalLinkage);
  variable.setExternallyInitialized(true);
}

void defineFunction(llvm::Function& function) {
  llvm::Module& module = *function.getParent();
  llvm::LLVMContext& context = module.getContext();
  function.setAttributes(withoutPromises(context, function.getAttributes(), function.arg_size()));
  function.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  function.addFnAttr(llvm::Attribute::NoInline);
  function.clearMetadata();
  for (llvm::User* user : function.users())
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(user); call && call->getCalledOperand() == &function)
      call->setAttributes(withoutPromises(context, call->getAttributes(), call->arg_size()));

  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(context, "entry", &function));
  llvm::Value* item =
      builder.CreateAnd(builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_workitem_id_x, {}), recordCount - 1);
  auto record = [&](llvm::Type* type, const llvm::Twine& part) {
    auto* records = new llvm::GlobalVariable(module, llvm::ArrayType::get(type, recordCount), false,
                                             llvm::GlobalValue::ExternalLinkage, nullptr,
                                             "swell." + function.getName() + "." + part, nullptr,
                                             llvm::GlobalValue::NotThreadLocal, unsigned(Space::Global));
    leaveToHost(*records);
    return builder.CreateGEP(type, records, item);
  };
  llvm::Value* calls = record(builder.getInt32Ty(), "calls");
  builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), calls), builder.getInt32(1)), calls);
  for (llvm::Argument& argument : function.args()) {
    llvm::Value* value = &argument;
    if (llvm::Type* copied = argument.getParamByValType();
        copied && module.getDataLayout().getTypeAllocSize(copied) <= largestCopy)
      value = builder.CreateAlignedLoad(copied, value, argument.getParamAlign().valueOrOne());
    builder.CreateStore(value, record(value->getType(), "argument." + llvm::Twine(argument.getArgNo())));
  }
  llvm::Type* result = function.getReturnType();
  builder.CreateRet(result->isVoidTy() ? nullptr : builder.CreateLoad(result, record(result, "result")));
}

} // namespace

bool addStandIns(llvm::Module& module) {
  bool added = false;
  for (llvm::GlobalVariable& variable : module.globals()) {
    llvm::Type* type = variable.getValueType();
    const auto space = Space(variable.getAddressSpace());
    if (!variable.isDeclaration() || variable.use_empty() || (space != Space::Global && space != Space::Constant) ||
        !type->isSized() || type->isScalableTy() || module.getDataLayout().getTypeAllocSize(type) > largestVariable)
      continue;
    leaveToHost(variable);
    added = true;
  }
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() || function.use_empty() || function.isIntrinsic() ||
        !obstacleToCalling(function).empty())
      continue;
    defineFunction(function);
    added = true;
  }
  return added;
}

} // namespace swell::check
