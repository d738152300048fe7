// Translates a module: it declares every symbol first, and then fills in variables, aliases, functions and metadata.
// Initialisers become bytes and relocations.

#include "import/module_importer.h"

#include "import/attributes.h"
#include "import/function_importer.h"
#include "import/limits.h"
#include "import/linking.h"
#include "import/types.h"
#include "support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include <cstring>

#include <set>

namespace swell::import {
namespace {

/// Intrinsics and lists such as `llvm.used` are not part of the program's memory. As in llc, a function that only
/// looks like an intrinsic is an external one.
bool isReserved(const llvm::GlobalValue& global) {
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&global))
    return function->getIntrinsicID() != llvm::Intrinsic::not_intrinsic ||
           (function->isIntrinsic() && function->use_empty());
  return global.getName().starts_with("llvm.") &&
         (global.hasAppendingLinkage() || global.getSection() == "llvm.metadata");
}

ir::Linkage importLinkage(const llvm::GlobalValue& global) {
  if (global.hasPrivateLinkage())
    return ir::Linkage::Private;
  if (global.hasInternalLinkage())
    return ir::Linkage::Internal;
  if (global.hasCommonLinkage())
    return ir::Linkage::Common;
  return global.isWeakForLinker() ? ir::Linkage::Weak : ir::Linkage::External;
}

void writeBytes(ir::Symbol& symbol, uint64_t offset, const void* data, size_t size) {
  if (offset + size > limit::initializerBytes)
    fail("an initialiser may have at most ", limit::initializerBytes, " bytes");
  if (symbol.contents.size() < offset + size)
    symbol.contents.resize(offset + size);
  std::memcpy(symbol.contents.data() + offset, data, size);
}

void writeInteger(ir::Symbol& symbol, uint64_t offset, const llvm::APInt& value) {
  writeBytes(symbol, offset, value.getRawData(), (value.getBitWidth() + 7) / 8);
}

/// The bits of a vector whose elements are not whole bytes.
llvm::APInt packElements(const llvm::Constant* vector) {
  ir::Type type = importType(vector->getType());
  llvm::APInt bits(type.bits(), 0);
  for (unsigned i = 0; i < type.lanes(); ++i)
    if (const auto* element = llvm::dyn_cast_or_null<llvm::ConstantInt>(vector->getAggregateElement(i)))
      bits.insertBits(element->getValue(), i * type.elementBits());
  return bits;
}

template <typename Action>
void inContext(std::string_view kind, const llvm::GlobalValue& global, Action action) {
  try {
    action();
  } catch (const Error& error) {
    fail("in ", kind, " '", std::string_view(global.getName()), "': ", error.what());
  }
}

/// What the front end has to tell PAL, and the symbols through which a driver patches constants into the code.
void importGraphicsMetadata(const llvm::Module& source, ir::Module& module) {
  auto firstOf = [&](const char* name) {
    const llvm::NamedMDNode* list = source.getNamedMetadata(name);
    return list && list->getNumOperands() ? list->getOperand(0) : nullptr;
  };
  if (const llvm::MDNode* packed = firstOf("amdgpu.pal.metadata.msgpack"))
    module.palMetadata = stringOperand(packed, 0);
  else if (const llvm::MDNode* registers = firstOf("amdgpu.pal.metadata"))
    for (unsigned index = 0; index < registers->getNumOperands(); ++index)
      module.palRegisters.push_back(integerOperand(registers, index));

  const llvm::Function* relocates = source.getFunction("llvm.amdgcn.reloc.constant");
  if (!relocates)
    return;
  std::set<std::string> names;
  for (const llvm::User* call : relocates->materialized_users()) {
    const auto* name = llvm::cast<llvm::MetadataAsValue>(call->getOperand(0))->getMetadata();
    names.insert(stringOperand(llvm::dyn_cast<llvm::MDNode>(name), 0));
  }
  for (const std::string& name : names)
    if (!name.empty() && !source.getNamedValue(name))
      module.symbols.add({.name = name});
}

} // namespace

ModuleImporter::ModuleImporter(const llvm::Module& source, const Options& options, bool isForOptimizer)
    : options(options), layout(source.getDataLayout()), isForOptimizer(isForOptimizer), source(source),
      module(std::make_unique<ir::Module>()) {}

std::unique_ptr<ir::Module> ModuleImporter::run() {
  if (!source.ifunc_empty())
    fail("the ifunc '", std::string_view(source.ifunc_begin()->getName()), "' is not supported");
  for (const llvm::GlobalValue& global :
       llvm::concat<const llvm::GlobalValue>(source.globals(), source.functions(), source.aliases()))
    if (!isReserved(global))
      declare(global);
  for (const llvm::Function& function : source)
    exportRuntimeHandle(function);
  keepListedSymbols();
  importModuleMetadata();
  for (const llvm::GlobalVariable& variable : source.globals())
    if (!isReserved(variable))
      inContext("variable", variable, [&] { defineVariable(variable); });
  for (const llvm::GlobalAlias& alias : source.aliases())
    inContext("alias", alias, [&] { defineAlias(alias); });
  for (const llvm::Function& function : source)
    if (!isReserved(function))
      inContext("function", function, [&] { defineFunction(function); });
  debug.finish();
  return std::move(module);
}

ir::SymbolId ModuleImporter::symbolOf(const llvm::GlobalValue& global) const {
  ir::SymbolId symbol = symbols.lookup(&global);
  if (!symbol)
    fail("'", std::string_view(global.getName()), "' has no address");
  return symbol;
}

void ModuleImporter::declare(const llvm::GlobalValue& global) {
  ir::Symbol symbol;
  symbol.name = global.hasName() ? llvm::GlobalValue::dropLLVMManglingEscape(global.getName()).str()
                                 : concat("__unnamed_", ++unnamedCount);
  symbol.linkage = importLinkage(global);
  symbol.visibility = ir::Visibility(global.getVisibility());
  symbol.isDefined = !global.isDeclarationForLinker();
  symbol.isDsoLocal = global.isDSOLocal();
  symbol.isInterposable = global.isInterposable();
  symbol.isDiscardable = isDiscardable(global);
  symbol.space = importAddressSpace(global.getAddressSpace());
  if (const auto* object = llvm::dyn_cast<llvm::GlobalObject>(&global)) {
    symbol.section = object->getSection();
    if (object->hasComdat())
      symbol.comdat = object->getComdat()->getName();
  }
  symbols[&global] = module->symbols.add(std::move(symbol));
}

/// What `llvm.used` and the like name must stay.
void ModuleImporter::keepListedSymbols() {
  for (const llvm::GlobalVariable& list : source.globals()) {
    if (!isReserved(list) || !list.hasInitializer())
      continue;
    auto keep = [&](const llvm::Value* value) {
      if (ir::SymbolId id = symbols.lookup(llvm::dyn_cast<llvm::GlobalValue>(value->stripPointerCasts())))
        module->symbols[id].isDiscardable = false;
    };
    for (const llvm::Value* entry : list.getInitializer()->operand_values()) {
      keep(entry);
      if (const auto* structor = llvm::dyn_cast<llvm::ConstantStruct>(entry))
        llvm::for_each(structor->operand_values(), keep);
    }
  }
}

/// The runtime finds an enqueued kernel and its handle by name, so neither may stay local.
void ModuleImporter::exportRuntimeHandle(const llvm::Function& function) {
  const llvm::MDNode* associated = function.getMetadata(llvm::LLVMContext::MD_associated);
  if (!associated || associated->getNumOperands() != 1 || function.getCallingConv() != llvm::CallingConv::AMDGPU_KERNEL)
    return;
  const auto* variable = llvm::mdconst::dyn_extract_or_null<llvm::GlobalVariable>(associated->getOperand(0));
  if (!variable || variable->getSection() != ".amdgpu.kernel.runtime.handle")
    return;
  ir::Symbol& kernel = module->symbols[symbolOf(function)];
  kernel.runtimeHandle = symbolOf(*variable);
  ir::Symbol& handle = module->symbols[kernel.runtimeHandle];
  kernel.linkage = handle.linkage = ir::Linkage::External;
  kernel.visibility = ir::Visibility::Protected;
  handle.isDsoLocal = handle.isDiscardable = false;
}

void ModuleImporter::defineVariable(const llvm::GlobalVariable& variable) {
  ir::Symbol& symbol = module->symbols[symbolOf(variable)];
  llvm::Type* type = variable.getValueType();
  if (variable.isThreadLocal())
    fail("thread-local variables are not supported");
  symbol.alignment = variable.getAlign().valueOrOne().value();
  if (type->isSized()) {
    symbol.bytes = layout.getTypeAllocSize(type);
    symbol.alignment = (ir::isSegment(symbol.space) ? layout.getValueOrABITypeAlignment(variable.getAlign(), type)
                                                    : layout.getPreferredAlign(&variable))
                           .value();
  }
  symbol.debugEntry = debug.entryOf(variable);
  symbol.isConstant = variable.isConstant();
  symbol.isExternallyInitialized = variable.isExternallyInitialized();
  if (auto range = variable.getAbsoluteSymbolRange(); range && range->isSingleElement())
    symbol.absoluteAddress = uint32_t(range->getLower().getLimitedValue());
  symbol.hasInitializer = symbol.isDefined && !llvm::isa<llvm::UndefValue>(variable.getInitializer());
  if (symbol.hasInitializer)
    writeConstant(symbol, variable.getInitializer(), 0, 0);
}

void ModuleImporter::writeConstant(ir::Symbol& symbol, const llvm::Constant* constant, uint64_t offset,
                                   unsigned depth) const {
  llvm::Type* type = constant->getType();
  if (depth > limit::nesting)
    fail("a constant is nested more than ", limit::nesting, " deep");
  if (constant->isNullValue() || llvm::isa<llvm::UndefValue>(constant))
    return;
  if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(constant))
    return writeBytes(symbol, offset, data->getRawDataValues().data(), data->getRawDataValues().size());
  if (type->isVectorTy() && importType(type).elementBits() % 8 != 0)
    return writeInteger(symbol, offset, packElements(constant));

  if (auto* structure = llvm::dyn_cast<llvm::StructType>(type)) {
    const llvm::StructLayout* members = layout.getStructLayout(structure);
    for (unsigned i = 0; i < structure->getNumElements(); ++i)
      writeConstant(symbol, constant->getAggregateElement(i), offset + members->getElementOffset(i), depth + 1);
  } else if (type->isArrayTy() || type->isVectorTy()) {
    if (llvm::isa<llvm::ConstantExpr>(constant))
      fail("a constant expression of type ", describe(type), " is not supported in an initialiser");
    uint64_t stride =
        type->isArrayTy() ? layout.getTypeAllocSize(type->getArrayElementType()) : importType(type).elementBits() / 8;
    for (unsigned i = 0; const llvm::Constant* element = constant->getAggregateElement(i); ++i)
      writeConstant(symbol, element, offset + i * stride, depth + 1);
  } else if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(constant)) {
    writeInteger(symbol, offset, integer->getValue());
  } else if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(constant)) {
    writeInteger(symbol, offset, number->getValueAPF().bitcastToAPInt());
  } else if (!writeDistance(symbol, constant, offset, depth)) {
    Address address = evaluateAddress(constant, depth);
    unsigned bytes = importType(type).bytes();
    if (bytes != 4 && bytes != 8)
      fail("an address of type ", describe(type), " is not supported in an initialiser");
    if (address.symbol)
      symbol.relocations.push_back({offset, uint8_t(bytes), address.symbol, address.addend});
    writeInteger(symbol, offset, llvm::APInt(64, address.symbol ? 0 : address.addend).zextOrTrunc(bytes * 8));
  }
}

/// Profile data, for one, holds the distance from itself to another symbol.
bool ModuleImporter::writeDistance(ir::Symbol& symbol, const llvm::Constant* constant, uint64_t offset,
                                   unsigned depth) const {
  const auto* difference = llvm::dyn_cast<llvm::ConstantExpr>(constant);
  if (!difference || difference->getOpcode() != llvm::Instruction::Sub || !constant->getType()->isIntegerTy(64))
    return false;
  const Address to = evaluateAddress(difference->getOperand(0), depth + 1);
  const Address from = evaluateAddress(difference->getOperand(1), depth + 1);
  if (!to.symbol || !from.symbol || &module->symbols[from.symbol] != &symbol)
    return false;
  symbol.relocations.push_back({offset, 8, to.symbol, int64_t(offset + to.addend - from.addend), true});
  writeInteger(symbol, offset, llvm::APInt(64, 0));
  return true;
}

ModuleImporter::Address ModuleImporter::evaluateAddress(const llvm::Constant* constant, unsigned depth) const {
  if (depth > limit::nesting)
    fail("a constant is nested more than ", limit::nesting, " deep");
  if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(constant))
    return {symbolOf(*global)};
  if (constant->isNullValue() || llvm::isa<llvm::UndefValue>(constant))
    return {};
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(constant))
    return {{}, int64_t(integer->getValue().zextOrTrunc(64).getZExtValue())};
  const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(constant);
  if (!expression)
    fail("this kind of constant is not supported in an initialiser");

  Address address = evaluateAddress(expression->getOperand(0), depth + 1);
  llvm::Type* from = expression->getOperand(0)->getType();
  switch (expression->getOpcode()) {
  case llvm::Instruction::GetElementPtr:
    if (llvm::APInt offset(layout.getIndexTypeSizeInBits(from), 0);
        llvm::cast<llvm::GEPOperator>(expression)->accumulateConstantOffset(layout, offset))
      return {address.symbol, int64_t(uint64_t(address.addend) + offset.getSExtValue())};
    break;
  case llvm::Instruction::AddrSpaceCast:
    if (!ir::isSegment(addressSpaceOf(from)) && !ir::isSegment(addressSpaceOf(expression->getType())))
      return address;
    if (!address.symbol && uint32_t(address.addend) == (ir::isSegment(addressSpaceOf(from)) ? UINT32_MAX : 0))
      return {{}, ir::isSegment(addressSpaceOf(expression->getType())) ? -1 : 0};
    break;
  case llvm::Instruction::Add:
    if (const auto* addend = llvm::dyn_cast<llvm::ConstantInt>(expression->getOperand(1)))
      return {address.symbol, int64_t(address.addend + addend->getValue().sextOrTrunc(64).getZExtValue())};
    break;
  case llvm::Instruction::BitCast:
  case llvm::Instruction::IntToPtr:
  case llvm::Instruction::PtrToInt:
  case llvm::Instruction::PtrToAddr:
  case llvm::Instruction::Trunc:
    return address;
  }
  fail("this '", expression->getOpcodeName(), "' expression is not supported in an initialiser");
}

void ModuleImporter::defineAlias(const llvm::GlobalAlias& alias) {
  Address address = evaluateAddress(alias.getAliasee(), 0);
  const llvm::GlobalValue* target = &alias;
  for (const llvm::Value* value = alias.getAliasee();;) {
    while (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(value))
      value = expression->getOperand(0);
    target = llvm::dyn_cast<llvm::GlobalValue>(value);
    const auto* inner = llvm::dyn_cast<llvm::GlobalAlias>(value);
    if (!inner)
      break;
    value = inner->getAliasee();
    address.addend += evaluateAddress(inner->getAliasee(), 0).addend;
  }
  if (!target)
    fail("an alias must point into a function or a variable");
  ir::Symbol& symbol = module->symbols[symbolOf(alias)];
  symbol.kind = ir::Symbol::Kind::Alias;
  symbol.aliasee = symbolOf(*target);
  symbol.aliaseeOffset = address.addend;
  if (alias.getValueType()->isSized())
    symbol.bytes = layout.getTypeAllocSize(alias.getValueType());
}

void ModuleImporter::defineFunction(const llvm::Function& function) {
  ir::Symbol& symbol = module->symbols[symbolOf(function)];
  symbol.kind = ir::Symbol::Kind::Function;
  symbol.alignment = function.getAlign().valueOrOne().value();
  symbol.isKernel = function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL ||
                    function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL;
  symbol.isAddressTaken = function.hasAddressTaken(nullptr, false, true, /*IgnoreLLVMUsed=*/true, false,
                                                   /*IgnoreCastedDirectCall=*/true);
  if (!symbol.isDefined)
    symbol.attributes = importAttributeList(function);
  if (isForOptimizer ? function.isDeclaration() : !symbol.isDefined)
    return;
  if (function.isMaterializable()) {
    // Its body is another share's, but its features bear on the functions after it.
    options.subtargetFor(function.getFnAttribute("target-cpu").getValueAsString(),
                         function.getFnAttribute("target-features").getValueAsString());
    return;
  }
  ir::Function& target = *module->functions.emplace_back(std::make_unique<ir::Function>());
  symbol.function = &target;
  target.module = module.get();
  target.symbol = symbolOf(function);
  target.location = debug.locationOf(function);
  importFunctionProperties(function, options, target);
  FunctionImporter(*this, function, target).run();
}

std::vector<ir::Structor> ModuleImporter::importStructors(const char* name) const {
  std::vector<ir::Structor> structors;
  const llvm::GlobalVariable* list = source.getNamedGlobal(name);
  if (!list || !list->hasInitializer() || !llvm::isa<llvm::ConstantArray>(list->getInitializer()))
    return structors;
  for (const llvm::Value* operand : list->getInitializer()->operand_values()) {
    const auto* entry = llvm::cast<llvm::Constant>(operand);
    if (ir::SymbolId function = evaluateAddress(entry->getAggregateElement(1u), 0).symbol)
      structors.push_back({uint32_t(evaluateAddress(entry->getAggregateElement(0u), 0).addend), function});
  }
  return structors;
}

void ModuleImporter::importModuleMetadata() {
  module->triple = source.getTargetTriple().str();
  module->sourceName = source.getSourceFileName();
  module->assembly = source.getModuleInlineAsm();
  for (const char* flag : {"amdgpu_code_object_version", "amdhsa_code_object_version"})
    if (const auto* version = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(source.getModuleFlag(flag)))
      module->codeObjectVersion = unsigned(version->getLimitedValue(UINT32_MAX) / 100);
  module->constructors = importStructors("llvm.global_ctors");
  module->destructors = importStructors("llvm.global_dtors");
  if (const llvm::NamedMDNode* formats = source.getNamedMetadata("llvm.printf.fmts"))
    for (const llvm::MDNode* format : formats->operands())
      if (format->getNumOperands() > 0)
        module->printfFormats.push_back(stringOperand(format, 0));
  importGraphicsMetadata(source, *module);
  const llvm::NamedMDNode* version = source.getNamedMetadata("opencl.ocl.version");
  if (version && version->getNumOperands() > 0 && version->getOperand(0)->getNumOperands() > 1)
    module->openclVersion = {integerOperand(version->getOperand(0), 0), integerOperand(version->getOperand(0), 1)};
}

} // namespace swell::import
