#pragma once

#include "import/import.h"
#include "ir/function.h"

namespace llvm {
class AttributeList;
class DataLayout;
class Function;
class FunctionType;
class MDNode;
} // namespace llvm

namespace swell::import {

/// Sets all of `target` but its code: signature, subtarget, modes, attributes and kernel arguments.
void importFunctionProperties(const llvm::Function& source, const Options& options, ir::Function& target);

std::vector<std::pair<std::string, std::string>> importAttributeList(const llvm::Function& function);

/// A variadic function takes one more parameter: a flat pointer to its other arguments.
ir::Signature importSignature(const llvm::FunctionType* type, unsigned convention,
                              const llvm::AttributeList& attributes, const llvm::DataLayout& layout);

/// An operand of a metadata node; empty or zero where the node, or an operand of that kind, is missing.
std::string stringOperand(const llvm::MDNode* node, unsigned index);
uint32_t integerOperand(const llvm::MDNode* node, unsigned index);

} // namespace swell::import
