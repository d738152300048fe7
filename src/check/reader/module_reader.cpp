#include "check/reader/reader.h"

#include "check/reference/addresses.h"
#include "support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace swell::check {
namespace {

std::string symbolNameOf(const llvm::GlobalValue& value) {
  return llvm::GlobalValue::dropLLVMManglingEscape(value.getName()).str();
}

/// The most scalars in one value, and the most bytes in an initialiser.
constexpr uint64_t largestValue = 1 << 14;
constexpr uint64_t largestInitialiser = 1 << 26;
/// Between symbols, so that no two share a page.
constexpr uint64_t symbolAlignment = 1 << 12;

Space spaceOf(const llvm::Type* pointer) {
  return static_cast<Space>(std::min(pointer->getPointerAddressSpace(), 255u));
}

void addLimbs(const llvm::APInt& value, llvm::SmallVectorImpl<Scalar>& scalars) {
  for (unsigned index = 0; index < value.getNumWords(); ++index)
    scalars.push_back({.bits = value.getRawData()[index]});
}

} // namespace

ModuleReader::ModuleReader(const llvm::Module& module, Program& program)
    : layout(module.getDataLayout()), program(program) {
  if (module.size() + module.global_size() > UINT16_MAX / 2)
    fail("the module has too many symbols to interpret");
  program.symbols.emplace_back();
  uint64_t nextGlobal = symbolBase;
  uint64_t nextLocal = localBase + symbolAlignment;
  auto add = [&](const llvm::GlobalValue& value, uint64_t size) -> Symbol& {
    uint64_t& next = spaceOf(value.getType()) == Space::Local ? nextLocal : nextGlobal;
    objects[&value] = program.symbols.size();
    program.symbols.push_back({.object = {next, size}, .name = symbolNameOf(value)});
    next = llvm::alignTo(next + size + 1, symbolAlignment);
    return program.symbols.back();
  };
  for (const llvm::Function& function : module) {
    add(function, 0).function = program.functions.size();
    program.functions.push_back({.name = symbolNameOf(function)});
  }
  for (const llvm::GlobalVariable& variable : module.globals()) {
    llvm::Type* type = variable.getValueType();
    Symbol& symbol = add(variable, type->isSized() ? layout.getTypeAllocSize(type).getKnownMinValue() : 0);
    bool isLocal = spaceOf(variable.getType()) == Space::Local;
    symbol.dynamic = isLocal && symbol.object.size == 0;
    symbol.defined = isLocal || (!variable.isDeclarationForLinker() && symbol.object.size <= largestInitialiser);
    symbol.visible = !isLocal && !variable.hasLocalLinkage();
    symbol.setByHost = symbol.visible && symbol.defined && variable.isExternallyInitialized() &&
                       variable.getInitializer()->isNullValue();
    if (symbol.dynamic)
      symbol.object.address = dynamicLocalBase;
  }
  for (const llvm::GlobalVariable& variable : module.globals()) {
    Symbol& symbol = program.symbols[objects[&variable]];
    if (!symbol.defined || isLocalAddress(symbol.object.address) ||
        llvm::isa<llvm::UndefValue>(variable.getInitializer()))
      continue;
    symbol.bytes.resize(symbol.object.size);
    try {
      initialise(symbol, variable.getInitializer(), 0);
    } catch (const Untranslatable&) {
      symbol.defined = false;
    }
  }
}

void ModuleReader::initialise(Symbol& symbol, const llvm::Constant* constant, uint64_t offset) {
  llvm::Type* type = constant->getType();
  if (constant->isNullValue())
    return;
  if (auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(constant)) {
    llvm::copy(data->getRawDataValues(), symbol.bytes.begin() + offset);
  } else if (auto* structure = llvm::dyn_cast<llvm::StructType>(type)) {
    for (unsigned index = 0; index < structure->getNumElements(); ++index)
      initialise(symbol, constant->getAggregateElement(index),
                 offset + layout.getStructLayout(structure)->getElementOffset(index));
  } else if (type->isArrayTy()) {
    for (unsigned index = 0; index < type->getArrayNumElements(); ++index)
      initialise(symbol, constant->getAggregateElement(index),
                 offset + index * layout.getTypeAllocSize(type->getArrayElementType()));
  } else {
    llvm::SmallVector<Scalar> scalars;
    evaluate(constant, scalars);
    Type shape = typeOf(type);
    if (scalars.size() == 1 && !scalars[0].isFixed())
      return symbol.patches.push_back({offset, shape.bytes(), scalars[0]});
    llvm::SmallVector<Scalar> bytes(shape.bytes());
    reinterpret(scalars.data(), shape, bytes.data(), Type::integer(8, shape.bytes()));
    for (const Scalar& byte : bytes) {
      if (byte.unknown)
        symbol.patches.push_back({offset, 1, byte});
      symbol.bytes[offset++] = byte.bits;
    }
  }
}

Type ModuleReader::typeOf(llvm::Type* type) const {
  if (type->isVoidTy() || type->isTokenTy() || type->isMetadataTy())
    return {};
  if (type->isAggregateType()) {
    uint64_t scalars = 0;
    for (llvm::Type* member : type->subtypes())
      scalars +=
          typeOf(member).scalars() * (type->isArrayTy() ? std::min(type->getArrayNumElements(), largestValue + 1) : 1);
    if (scalars > largestValue)
      throw Untranslatable{"values this large"};
    return {.kind = Type::Aggregate, .bits = 64, .count = static_cast<uint32_t>(scalars)};
  }
  Type result{.count = 1};
  if (auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    result.count = vector->getNumElements();
    type = vector->getElementType();
  }
  result.format = type->isHalfTy()     ? Format::Half
                  : type->isBFloatTy() ? Format::BFloat
                  : type->isFloatTy()  ? Format::Single
                  : type->isDoubleTy() ? Format::Double
                                       : Format::None;
  if (result.format == Format::None && !type->isIntOrPtrTy())
    throw Untranslatable{"this type"};
  result.kind = type->isPointerTy() ? Type::Pointer : type->isIntegerTy() ? Type::Integer : Type::Float;
  result.bits = layout.getTypeSizeInBits(type);
  if (type->isPointerTy())
    result.space = spaceOf(type);
  if (uint64_t(result.count) * result.limbs() > largestValue)
    throw Untranslatable{"values this large"};
  return result;
}

void ModuleReader::addFields(llvm::Type* type, uint64_t offset, llvm::SmallVectorImpl<Field>& fields) const {
  if (!typeOf(type).scalars())
    return;
  if (auto* structure = llvm::dyn_cast<llvm::StructType>(type)) {
    for (auto [index, member] : llvm::enumerate(structure->elements()))
      addFields(member, offset + layout.getStructLayout(structure)->getElementOffset(index), fields);
  } else if (type->isArrayTy()) {
    llvm::Type* element = type->getArrayElementType();
    for (uint64_t index = 0; index < type->getArrayNumElements(); ++index)
      addFields(element, offset + index * layout.getTypeAllocSize(element), fields);
  } else {
    fields.push_back({typeOf(type), offset});
  }
}

llvm::SmallVector<Field, 1> ModuleReader::fieldsOf(llvm::Type* type) const {
  llvm::SmallVector<Field, 1> fields;
  addFields(type, 0, fields);
  return fields;
}

Scalar ModuleReader::evaluateAddress(const llvm::Constant* constant) {
  Type type = typeOf(constant->getType());
  if (type.scalars() != 1)
    throw Untranslatable{"this constant"};
  if (auto* alias = llvm::dyn_cast<llvm::GlobalAlias>(constant))
    return evaluateAddress(alias->getAliasee());
  if (auto* global = llvm::dyn_cast<llvm::GlobalValue>(constant); global && objects.contains(global)) {
    uint16_t object = objects[global];
    return {.bits = program.symbols[object].object.address & lowMask(type.bits), .object = object};
  }
  auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(constant);
  if (!expression)
    throw Untranslatable{"this constant"};
  llvm::SmallVector<Scalar> source;
  evaluate(expression->getOperand(0), source);
  Scalar result = source[0];
  Type sourceType = typeOf(expression->getOperand(0)->getType());
  llvm::APInt offset(type.bits, 0);
  auto* element = llvm::dyn_cast<llvm::GEPOperator>(expression);
  if (element && element->accumulateConstantOffset(layout, offset))
    result.bits = (result.bits + offset.getZExtValue()) & lowMask(type.bits);
  else if (expression->getOpcode() == llvm::Instruction::AddrSpaceCast)
    result = castAddress(result, sourceType.space, type.space);
  else if (!expression->isCast() || source.size() != 1 || (sourceType.bits != type.bits && !result.isFixed()))
    result = Scalar::doubtful(Doubt::Open, type.bits);
  result.bits &= lowMask(type.bits);
  return result;
}

void ModuleReader::evaluate(const llvm::Constant* constant, llvm::SmallVectorImpl<Scalar>& scalars) {
  Type type = typeOf(constant->getType());
  if (llvm::isa<llvm::UndefValue>(constant)) {
    Doubt doubt = llvm::isa<llvm::PoisonValue>(constant) ? Doubt::Poison : Doubt::Undef;
    for (unsigned index = 0; index < type.scalars(); ++index)
      scalars.push_back(Scalar::doubtful(doubt, type.widthAt(index)));
  } else if (constant->isNullValue()) {
    scalars.append(type.scalars(), Scalar());
  } else if (constant->getType()->isAggregateType() || constant->getType()->isVectorTy()) {
    for (size_t index = 0, end = scalars.size() + type.scalars(); scalars.size() < end; ++index) {
      const llvm::Constant* element = constant->getAggregateElement(index);
      if (!element)
        throw Untranslatable{"this constant"};
      evaluate(element, scalars);
    }
  } else if (auto* integer = llvm::dyn_cast<llvm::ConstantInt>(constant)) {
    addLimbs(integer->getValue(), scalars);
  } else if (auto* number = llvm::dyn_cast<llvm::ConstantFP>(constant)) {
    addLimbs(number->getValue().bitcastToAPInt(), scalars);
  } else {
    scalars.push_back(evaluateAddress(constant));
  }
}

Operand ModuleReader::operandOf(const llvm::Constant* constant, Function& user) {
  if (!operands.contains(constant)) {
    llvm::SmallVector<Scalar> scalars;
    evaluate(constant, scalars);
    operands[constant] = {typeOf(constant->getType()), static_cast<uint32_t>(program.constants.size()), true};
    llvm::append_range(program.constants, scalars);
  }
  Operand operand = operands[constant];
  for (unsigned index = 0; index < operand.type.scalars(); ++index)
    if (uint16_t object = program.constants[operand.position + index].object)
      user.symbols.push_back(object);
  return operand;
}

} // namespace swell::check
