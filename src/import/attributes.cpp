// Translates what LLVM says about a function apart from its body: the signature, floating-point modes, work-group size
// and the descriptions of kernel arguments.

#include "import/attributes.h"

#include "import/limits.h"
#include "import/types.h"
#include "support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Metadata.h>
#include <llvm/IR/Module.h>

namespace swell::import {
namespace {

constexpr uint32_t largestWorkgroup = 1024;

ir::CallingConvention importConvention(unsigned convention) {
  using enum target::CallingConvention;
  namespace cc = llvm::CallingConv;
  static constexpr std::pair<unsigned, ir::CallingConvention> conventions[] = {
      {cc::C, Function},
      {cc::Fast, Function},
      {cc::Cold, Function},
      {cc::AMDGPU_Gfx, Graphics},
      {cc::AMDGPU_Gfx_WholeWave, WholeWave},
      {cc::AMDGPU_CS_Chain, Chain},
      {cc::AMDGPU_CS_ChainPreserve, ChainPreserve},
      {cc::AMDGPU_KERNEL, Kernel},
      {cc::SPIR_KERNEL, Kernel},
      {cc::AMDGPU_CS, ComputeShader},
      {cc::AMDGPU_PS, PixelShader},
      {cc::AMDGPU_VS, VertexShader},
      {cc::AMDGPU_GS, GeometryShader},
      {cc::AMDGPU_HS, HullShader},
      {cc::AMDGPU_ES, ExportShader},
      {cc::AMDGPU_LS, LocalShader},
  };
  for (auto [number, imported] : conventions)
    if (number == convention)
      return imported;
  fail("calling convention ", convention, " is not supported");
}

uint32_t sizeInMemory(llvm::Type* type, const llvm::DataLayout& layout) {
  uint64_t bytes = layout.getTypeAllocSize(type);
  if (bytes > limit::stackSlotBytes)
    fail("an argument of ", bytes, " bytes is too large: the limit is ", limit::stackSlotBytes);
  return uint32_t(bytes);
}

void appendParameters(std::vector<ir::Parameter>& parameters, llvm::Type* type, unsigned argument,
                      llvm::AttributeSet attributes, const llvm::DataLayout& layout) {
  using llvm::Attribute;
  ir::Parameter common;
  common.argument = argument;
  common.extension = attributes.hasAttribute(Attribute::ZExt)   ? ir::Extension::Zero
                     : attributes.hasAttribute(Attribute::SExt) ? ir::Extension::Sign
                                                                : ir::Extension::None;
  common.inRegister = attributes.hasAttribute(Attribute::InReg);
  common.noAlias = attributes.hasAttribute(Attribute::NoAlias);
  common.readOnly = attributes.hasAttribute(Attribute::ReadOnly) || attributes.hasAttribute(Attribute::ReadNone);
  common.structReturn = attributes.hasAttribute(Attribute::StructRet);
  common.byValue = attributes.hasAttribute(Attribute::ByVal);
  common.byReference = attributes.hasAttribute(Attribute::ByRef);
  common.pointeeAlignment = uint32_t(std::min<uint64_t>(attributes.getAlignment().valueOrOne().value(), 1u << 31));
  if (llvm::Type* pointee = common.byValue ? attributes.getByValType() : attributes.getByRefType()) {
    common.pointeeBytes = sizeInMemory(pointee, layout);
    if (!attributes.getAlignment())
      common.pointeeAlignment = uint32_t(layout.getABITypeAlign(pointee).value());
  }
  for (const Leaf& leaf : leavesOf(type, layout)) {
    ir::Parameter& parameter = parameters.emplace_back(common);
    parameter.type = leaf.type;
    parameter.offset = uint32_t(leaf.offset);
    if (leaf.source->isPointerTy())
      parameter.pointerSpace = addressSpaceOf(leaf.source);
  }
}

ir::DenormalMode importDenormalMode(llvm::DenormalMode mode) {
  auto import = [](llvm::DenormalMode::DenormalModeKind kind) {
    if (kind == llvm::DenormalMode::Dynamic)
      return ir::Denormals::Dynamic;
    bool flushes = kind == llvm::DenormalMode::PreserveSign || kind == llvm::DenormalMode::PositiveZero;
    return flushes ? ir::Denormals::Flush : ir::Denormals::Keep;
  };
  return {import(mode.Input), import(mode.Output)};
}

ir::FloatMode importFloatMode(const llvm::Function& source, const ir::Function& target) {
  auto isSet = [&](std::string_view key, bool otherwise) {
    auto value = target.attribute(key);
    return value ? *value == "true" : otherwise;
  };
  ir::FloatMode mode;
  mode.f32 = importDenormalMode(source.getDenormalMode(llvm::APFloat::IEEEsingle()));
  mode.f16f64 = importDenormalMode(source.getDenormalMode(llvm::APFloat::IEEEdouble()));
  mode.ieee = isSet("amdgpu-ieee", !isShader(target.signature.convention));
  mode.dx10Clamp = isSet("amdgpu-dx10-clamp", true);
  mode.strict = source.hasFnAttribute(llvm::Attribute::StrictFP);
  return mode;
}

/// The name that OpenCL gives the type in `vec_type_hint`.
std::string openclTypeName(const llvm::Type* type, bool isSigned) {
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
    return concat(openclTypeName(vector->getElementType(), isSigned), vector->getNumElements());
  if (!type->isIntegerTy())
    return type->isHalfTy() || type->isFloatTy() || type->isDoubleTy() ? describe(type) : "unknown";
  unsigned bits = type->getIntegerBitWidth();
  std::string name = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : bits == 64 ? "long" : "";
  return concat(isSigned ? "" : "u", name.empty() ? describe(type) : name);
}

void importWorkgroupSize(const llvm::Function& source, ir::Function& target) {
  for (unsigned i = 0; i < 3; ++i) {
    target.requiredWorkgroupSize[i] = integerOperand(source.getMetadata("reqd_work_group_size"), i);
    target.workgroupSizeHint[i] = integerOperand(source.getMetadata("work_group_size_hint"), i);
  }
  const llvm::MDNode* hint = source.getMetadata("vec_type_hint");
  if (hint && hint->getNumOperands() > 0)
    if (const auto* example = llvm::dyn_cast_or_null<llvm::ValueAsMetadata>(hint->getOperand(0)))
      target.vectorTypeHint = openclTypeName(example->getType(), integerOperand(hint, 1));

  ir::CallingConvention convention = target.signature.convention;
  bool isOneWave = convention > ir::CallingConvention::ComputeShader;
  target.maxFlatWorkgroupSize = isOneWave ? target.subtarget.waveSize : largestWorkgroup;
  auto range = target.attribute("amdgpu-flat-work-group-size");
  if (!range)
    return;
  auto [first, second] = llvm::StringRef(*range).split(',');
  uint32_t least = 0;
  uint32_t most = 0;
  if (first.trim().getAsInteger(0, least) || second.trim().getAsInteger(0, most))
    fail("the attribute amdgpu-flat-work-group-size needs two numbers, not '", *range, "'");
  // llc ignores a range that the hardware cannot meet.
  if (least >= 1 && least <= most && most <= largestWorkgroup) {
    target.minFlatWorkgroupSize = least;
    target.maxFlatWorkgroupSize = most;
  }
}

void importKernelArguments(const llvm::Function& source, ir::Function& target) {
  const llvm::DataLayout& layout = source.getDataLayout();
  const llvm::MDNode* names = source.getMetadata("kernel_arg_name");
  const llvm::MDNode* types = source.getMetadata("kernel_arg_type");
  const llvm::MDNode* baseTypes = source.getMetadata("kernel_arg_base_type");
  const llvm::MDNode* accessQualifiers = source.getMetadata("kernel_arg_access_qual");
  const llvm::MDNode* typeQualifiers = source.getMetadata("kernel_arg_type_qual");
  uint64_t offset = 0;
  for (const llvm::Argument& argument : source.args()) {
    unsigned index = argument.getArgNo();
    llvm::Type* type = argument.hasByRefAttr() ? argument.getParamByRefType() : argument.getType();
    llvm::MaybeAlign declared = argument.hasByRefAttr() ? argument.getParamAlign() : std::nullopt;
    llvm::Align alignment = layout.getValueOrABITypeAlignment(declared, type);
    offset = llvm::alignTo(offset, alignment);

    ir::KernelArgument& imported = target.kernelArguments.emplace_back();
    imported.name = names && index < names->getNumOperands() ? stringOperand(names, index) : argument.getName().str();
    imported.offset = uint32_t(offset);
    imported.bytes = sizeInMemory(type, layout);
    imported.alignment = uint32_t(alignment.value());
    if (type->isIntegerTy() || type->is16bitFPTy() || type->isFloatTy() || type->isDoubleTy())
      imported.numberType = importType(type);
    imported.typeName = stringOperand(types, index);
    imported.baseTypeName = stringOperand(baseTypes, index);
    imported.accessQualifier = stringOperand(accessQualifiers, index);
    imported.typeQualifiers = stringOperand(typeQualifiers, index);
    imported.hidden = argument.hasAttribute("amdgpu-hidden-argument");
    if (type->isPointerTy()) {
      imported.pointerSpace = addressSpaceOf(type);
      imported.pointeeAlignment = uint32_t(argument.getParamAlign().valueOrOne().value());
    }
    if (argument.getType()->isPointerTy() && argument.hasNoAliasAttr())
      imported.actualAccess = argument.onlyReadsMemory()                          ? "read_only"
                              : argument.hasAttribute(llvm::Attribute::WriteOnly) ? "write_only"
                                                                                  : "";
    offset += imported.bytes;
    if (offset > limit::stackSlotBytes)
      fail("the arguments take more than ", limit::stackSlotBytes, " bytes");
  }
}

/// LLVM 22 says so with a feature, and LLVM 23 with a flag of the module.
bool relaxesBufferBounds(const llvm::Function& function) {
  llvm::Metadata* flag = function.getParent()->getModuleFlag("amdgpu.buffer.oob.mode");
  if (const auto* mode = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(flag))
    return mode->isOne();
  return function.getFnAttribute("target-features").getValueAsString().contains("+relaxed-buffer-oob-mode");
}

} // namespace

void importFunctionProperties(const llvm::Function& source, const Options& options, ir::Function& target) {
  target.attributes = importAttributeList(source);
  if (relaxesBufferBounds(source))
    target.attributes.emplace_back("relaxed-buffer-oob-mode", "");
  target.signature = importSignature(source.getFunctionType(), source.getCallingConv(), source.getAttributes(),
                                     source.getDataLayout());
  target.subtarget = options.subtargetFor(target.attribute("target-cpu").value_or(""),
                                          target.attribute("target-features").value_or(""));
  target.floatMode = importFloatMode(source, target);
  importWorkgroupSize(source, target);
  if (target.isKernel())
    importKernelArguments(source, target);
}

std::vector<std::pair<std::string, std::string>> importAttributeList(const llvm::Function& function) {
  using llvm::Attribute;
  static constexpr Attribute::AttrKind kept[] = {
      Attribute::OptimizeNone, Attribute::OptimizeForSize, Attribute::MinSize,     Attribute::NoRecurse,
      Attribute::NoReturn,     Attribute::NoInline,        Attribute::AlwaysInline};
  std::vector<std::pair<std::string, std::string>> attributes;
  for (const Attribute& attribute : function.getAttributes().getFnAttrs()) {
    if (attribute.isStringAttribute())
      attributes.emplace_back(attribute.getKindAsString(), attribute.getValueAsString());
    else if (llvm::is_contained(kept, attribute.getKindAsEnum()))
      attributes.emplace_back(attribute.getAsString(), "");
  }
  return attributes;
}

ir::Signature importSignature(const llvm::FunctionType* type, unsigned convention,
                              const llvm::AttributeList& attributes, const llvm::DataLayout& layout) {
  ir::Signature signature;
  signature.convention = importConvention(convention);
  for (unsigned i = 0; i < type->getNumParams(); ++i)
    appendParameters(signature.parameters, type->getParamType(i), i, attributes.getParamAttrs(i), layout);
  if (type->isVarArg())
    signature.parameters.push_back(
        {.type = ir::i64, .argument = type->getNumParams(), .pointerSpace = ir::AddressSpace::Flat});
  appendParameters(signature.results, type->getReturnType(), 0, attributes.getRetAttrs(), layout);
  return signature;
}

std::string stringOperand(const llvm::MDNode* node, unsigned index) {
  if (!node || index >= node->getNumOperands())
    return {};
  const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(node->getOperand(index));
  return text ? text->getString().str() : std::string();
}

uint32_t integerOperand(const llvm::MDNode* node, unsigned index) {
  if (!node || index >= node->getNumOperands())
    return 0;
  const auto* number = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(node->getOperand(index));
  return number ? uint32_t(number->getLimitedValue(UINT32_MAX)) : 0;
}

} // namespace swell::import
