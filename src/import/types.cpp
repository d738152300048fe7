// Translates LLVM's types. A pointer becomes an integer or a tuple, and an aggregate the list of its leaves.

#include "import/types.h"

#include "import/limits.h"
#include "support/error.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/Support/raw_ostream.h>

namespace swell::import {
namespace {

ir::Type importVector(const llvm::FixedVectorType* vector) {
  ir::Type element = importType(vector->getElementType());
  uint64_t lanes = vector->getNumElements();
  if (element.isVector())
    fail("vectors of buffer pointers are not supported");
  if (lanes > ir::Type::maxLanes || lanes * element.bits() > limit::vectorBits)
    fail("the type ", describe(vector), " is too large: a vector may have ", ir::Type::maxLanes, " elements and ",
         limit::vectorBits, " bits");
  // Such a vector goes to memory as one integer.
  if (element.bits() % 8 != 0 && lanes * element.bits() > ir::Type::maxElementBits)
    fail("the type ", describe(vector), " is too large: it may have ", ir::Type::maxElementBits, " bits");
  return element.withLanes(unsigned(lanes));
}

/// Counts at least one for each part, so that the walk is bounded even over empty structures.
uint64_t countParts(const llvm::Type* type, unsigned depth, uint64_t& leaves) {
  if (depth > limit::nesting)
    fail("a type is nested more than ", limit::nesting, " deep");
  uint64_t parts = 0;
  leaves = type->isAggregateType() || type->isVoidTy() ? 0 : 1;
  uint64_t copies = type->isArrayTy() ? std::min<uint64_t>(type->getArrayNumElements(), UINT32_MAX) : 1;
  if (!type->isAggregateType() || copies == 0)
    return 1;
  for (const llvm::Type* member : type->subtypes()) {
    uint64_t memberLeaves = 0;
    parts += copies * countParts(member, depth + 1, memberLeaves);
    leaves += copies * memberLeaves;
    if (parts > limit::aggregateLeaves)
      fail("an aggregate value has more than ", limit::aggregateLeaves, " members");
  }
  return std::max<uint64_t>(parts, 1);
}

void appendLeaves(Leaves& leaves, llvm::Type* type, uint64_t offset, const llvm::DataLayout& layout) {
  if (auto* structure = llvm::dyn_cast<llvm::StructType>(type)) {
    if (!structure->isSized() || structure->isScalableTy())
      fail("the type ", describe(type), " is not supported");
    const llvm::StructLayout* members = layout.getStructLayout(structure);
    for (unsigned i = 0; i < structure->getNumElements(); ++i)
      appendLeaves(leaves, structure->getElementType(i), offset + members->getElementOffset(i), layout);
  } else if (type->isArrayTy()) {
    llvm::Type* element = type->getArrayElementType();
    for (uint64_t i = 0; i < type->getArrayNumElements(); ++i)
      appendLeaves(leaves, element, offset + (i ? i * layout.getTypeAllocSize(element) : 0), layout);
  } else if (!type->isVoidTy()) {
    leaves.push_back({type, importType(type), offset});
  }
}

} // namespace

ir::AddressSpace importAddressSpace(unsigned number) {
  return number > unsigned(ir::AddressSpace::BufferStridedPointer) ? ir::AddressSpace::Global
                                                                   : ir::AddressSpace(number);
}

ir::AddressSpace addressSpaceOf(const llvm::Type* pointer) {
  return importAddressSpace(pointer->getPointerAddressSpace());
}

ir::Type importType(const llvm::Type* type) {
  switch (type->getTypeID()) {
  case llvm::Type::VoidTyID:
    return ir::voidType;
  case llvm::Type::HalfTyID:
    return ir::f16;
  case llvm::Type::BFloatTyID:
    return ir::bf16;
  case llvm::Type::FloatTyID:
    return ir::f32;
  case llvm::Type::DoubleTyID:
    return ir::f64;
  case llvm::Type::IntegerTyID:
    if (type->getIntegerBitWidth() > ir::Type::maxElementBits)
      fail("the type ", describe(type), " is too large: an integer may have ", ir::Type::maxElementBits, " bits");
    return ir::Type::integer(type->getIntegerBitWidth());
  case llvm::Type::PointerTyID:
    return ir::pointerType(addressSpaceOf(type));
  case llvm::Type::FixedVectorTyID:
    return importVector(llvm::cast<llvm::FixedVectorType>(type));
  default:
    fail("the type ", describe(type), " is not supported");
  }
}

Leaves leavesOf(llvm::Type* type, const llvm::DataLayout& layout) {
  Leaves leaves;
  leaves.reserve(countLeaves(type));
  appendLeaves(leaves, type, 0, layout);
  return leaves;
}

unsigned countLeaves(const llvm::Type* type) {
  uint64_t leaves = 0;
  countParts(type, 0, leaves);
  return unsigned(leaves);
}

std::string describe(const llvm::Type* type) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  type->print(stream, /*IsForDebug=*/false, /*NoDetails=*/true);
  return text;
}

} // namespace swell::import
