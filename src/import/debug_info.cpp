// Operands are read raw and cast with a check, and no walk trusts a chain to end: LLVM's verifier rejects some debug
// information of other versions, which is still worth having.

#include "import/debug_info.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace swell::import {

using namespace llvm::dwarf;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

namespace {

llvm::ArrayRef<llvm::MDOperand> elementsOf(const llvm::Metadata* list) {
  const auto* tuple = dyn_cast_or_null<llvm::MDTuple>(list);
  return tuple ? tuple->operands() : llvm::ArrayRef<llvm::MDOperand>();
}

const llvm::Metadata* enclosingScope(const llvm::Metadata* node) {
  if (const auto* block = dyn_cast<llvm::DILexicalBlockBase>(node))
    return block->getRawScope();
  if (const auto* subprogram = dyn_cast<llvm::DISubprogram>(node))
    return subprogram->getRawScope();
  if (const auto* type = dyn_cast<llvm::DIType>(node))
    return type->getRawScope();
  if (const auto* space = dyn_cast<llvm::DINamespace>(node))
    return space->getRawScope();
  const auto* variable = dyn_cast<llvm::DIVariable>(node);
  return variable ? variable->getRawScope() : nullptr;
}

/// The size of a type, looking through typedefs and qualifiers.
uint64_t bitsOf(const llvm::Metadata* node) {
  constexpr unsigned mostQualifiers = 32;
  for (unsigned step = 0; step < mostQualifiers; ++step) {
    const auto* derived = dyn_cast_or_null<llvm::DIDerivedType>(node);
    if (!derived || derived->getSizeInBits())
      break;
    node = derived->getRawBaseType();
  }
  const auto* type = dyn_cast_or_null<llvm::DIType>(node);
  return type ? type->getSizeInBits() : 0;
}

/// What one record says of a variable.
struct Piece {
  const llvm::Value* value = nullptr;
  uint64_t firstBit = 0;
  uint64_t bits = 0;
  bool isAddress = false;

  bool operator==(const Piece&) const = default;
  bool overlaps(const Piece& other) const {
    return firstBit < other.firstBit + other.bits && other.firstBit < firstBit + bits;
  }
};

/// The piece has no value if the record computes on its operand.
Piece pieceOf(const llvm::DbgVariableRecord& record, const llvm::DILocalVariable& variable) {
  Piece piece{.bits = bitsOf(variable.getRawType()), .isAddress = record.isDbgDeclare()};
  const auto* expression = dyn_cast_or_null<llvm::DIExpression>(record.getRawExpression());
  const auto* operand = dyn_cast_or_null<llvm::ValueAsMetadata>(record.getRawLocation());
  llvm::ArrayRef<uint64_t> operations = expression ? expression->getElements() : llvm::ArrayRef<uint64_t>();
  if (expression && expression->isValid() && expression->isFragment()) {
    piece.firstBit = expression->getFragmentInfo()->OffsetInBits;
    piece.bits = expression->getFragmentInfo()->SizeInBits;
    operations = operations.drop_back(3);
  }
  // Clang names the variable's address space like this, and optimisers leave it on the variable's values.
  if (operations.size() >= 4 && operations[0] == DW_OP_constu && operations[2] == DW_OP_swap &&
      operations[3] == DW_OP_xderef)
    operations = operations.drop_front(4);
  if (operand && operations.empty() && (record.isDbgValue() || record.isDbgDeclare()))
    piece.value = operand->getValue();
  return piece;
}

/// All that the records say of one copy of a variable.
struct History {
  const llvm::DILocation* location = nullptr;
  llvm::SmallVector<Piece, 1> pieces;

  void add(const Piece& piece) {
    constexpr size_t mostPieces = 64;
    if (llvm::is_contained(pieces, piece))
      return;
    bool isNew = true;
    for (Piece& old : pieces) {
      if (old.overlaps(piece)) {
        old.value = nullptr;
        isNew = false;
      }
    }
    if (pieces.size() < mostPieces)
      pieces.push_back({isNew ? piece.value : nullptr, piece.firstBit, piece.bits, piece.isAddress});
  }
};

bool fills(const Piece& piece, const llvm::DataLayout& layout) {
  constexpr uint64_t mostBits = 1 << 30;
  return piece.value && piece.firstBit % 8 == 0 && piece.firstBit < mostBits && piece.bits < mostBits &&
         (piece.isAddress || (piece.value->getType()->isSized() && !piece.value->getType()->isScalableTy() &&
                              layout.getTypeSizeInBits(piece.value->getType()) == piece.bits));
}

} // namespace

DebugImporter::DebugImporter(const llvm::Module& source, ir::Module& module) : module(module) {
  const llvm::NamedMDNode* units = source.getNamedMetadata("llvm.dbg.cu");
  for (unsigned index = 0; units && index < units->getNumOperands(); ++index) {
    const auto* unit = dyn_cast<llvm::DICompileUnit>(units->getOperand(index));
    // For the sake of remarks, clang keeps locations that it does not want emitted.
    if (!unit || unit->getEmissionKind() == llvm::DICompileUnit::NoDebug)
      continue;
    module.describesVariables |= unit->getEmissionKind() == llvm::DICompileUnit::FullDebug;
    if (std::exchange(module.debugEntries[0].tag, DW_TAG_compile_unit))
      continue;
    if (const auto* file = dyn_cast_or_null<llvm::DIFile>(unit->getRawFile())) {
      addText(0, DW_AT_name, file->getFilename());
      addText(0, DW_AT_comp_dir, file->getDirectory());
    }
    // Debuggers know HIP as C++.
    if (const llvm::DISourceLanguageName language = unit->getSourceLanguage(); !language.hasVersionedName())
      add(0, DW_AT_language, Kind::Unsigned,
          language.getName() == DW_LANG_HIP ? uint16_t(DW_LANG_C_plus_plus_14) : language.getName());
  }
}

uint32_t DebugImporter::fileNumber(const llvm::Metadata* node) {
  auto [entry, isNew] = files.try_emplace(node);
  if (isNew) {
    const auto* file = dyn_cast_or_null<llvm::DIFile>(node);
    ir::SourceFile named =
        file ? ir::SourceFile{file->getDirectory().str(), file->getFilename().str()} : ir::SourceFile();
    entry->second = fileNumbers.emplace(std::pair(named.directory, named.name), fileNumbers.size()).first->second;
    if (entry->second == module.files.size())
      module.files.push_back(std::move(named));
  }
  return entry->second;
}

uint32_t DebugImporter::addLocation(const llvm::Metadata* node, unsigned line, unsigned column, uint32_t inlinedAt) {
  const auto* scope = dyn_cast_or_null<llvm::DILocalScope>(node);
  if (!scope || !scope->getRawFile())
    return 0;
  module.locations.push_back({fileNumber(scope->getRawFile()), line, column, entryOf(scope), inlinedAt});
  return uint32_t(module.locations.size() - 1);
}

uint32_t DebugImporter::locationOf(const llvm::DILocation* location) {
  llvm::SmallVector<const llvm::DILocation*, 8> unseen;
  for (; location && locations.try_emplace(location).second;
       location = dyn_cast_or_null<llvm::DILocation>(location->getRawInlinedAt()))
    unseen.push_back(location);
  uint32_t index = location ? locations.lookup(location) : 0;
  for (const llvm::DILocation* next : llvm::reverse(unseen))
    index = locations[next] = addLocation(next->getRawScope(), next->getLine(), next->getColumn(), index);
  return index;
}

uint32_t DebugImporter::locationOf(const llvm::Function& function) {
  const auto* subprogram = dyn_cast_or_null<llvm::DISubprogram>(function.getMetadata(llvm::LLVMContext::MD_dbg));
  return subprogram ? addLocation(subprogram, subprogram->getScopeLine(), 0, 0) : 0;
}

uint32_t DebugImporter::entryOf(const llvm::GlobalVariable& variable) {
  const auto* whole =
      dyn_cast_or_null<llvm::DIGlobalVariableExpression>(variable.getMetadata(llvm::LLVMContext::MD_dbg));
  const auto* source = whole ? dyn_cast_or_null<llvm::DIGlobalVariable>(whole->getRawVariable()) : nullptr;
  // String literals have no name, and an optimiser may have split or shrunk a variable.
  if (!source || source->getName().empty() || !variable.getValueType()->isSized() ||
      variable.getDataLayout().getTypeAllocSizeInBits(variable.getValueType()) != bitsOf(source->getRawType()))
    return 0;
  return entryOf(source);
}

/// A parent always comes before its children.
uint32_t DebugImporter::entryOf(const llvm::Metadata* node) {
  llvm::SmallVector<const llvm::DINode*, 8> unseen;
  for (; llvm::isa_and_present<llvm::DILocalScope, llvm::DIType, llvm::DINamespace, llvm::DIVariable>(node) &&
         entries.try_emplace(node).second;
       node = enclosingScope(node))
    unseen.push_back(llvm::cast<llvm::DINode>(node));
  uint32_t entry = node ? entries.lookup(node) : 0;
  for (const llvm::DINode* next : llvm::reverse(unseen)) {
    if (!llvm::isa<llvm::DILexicalBlockFile>(next)) {
      const auto* local = dyn_cast<llvm::DILocalVariable>(next);
      entry = addEntry(local && local->isParameter() ? DW_TAG_formal_parameter : next->getTag(), entry);
      undescribed.emplace_back(entry, next);
    }
    entries[next] = entry;
  }
  return entry;
}

uint32_t DebugImporter::addEntry(unsigned tag, uint32_t parent) {
  module.debugEntries.push_back({uint16_t(tag ? tag : unsigned(DW_TAG_unspecified_type)), parent});
  return uint32_t(module.debugEntries.size() - 1);
}

std::vector<ir::SourceVariable>
DebugImporter::importVariables(const llvm::Function& function,
                               llvm::function_ref<ir::Value(const llvm::Value*)> valueOf) {
  if (!module.describesVariables)
    return {};
  llvm::MapVector<std::pair<const llvm::Metadata*, const llvm::Metadata*>, History> histories;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    for (const llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
      const auto* variable = dyn_cast_or_null<llvm::DILocalVariable>(record.getRawVariable());
      const auto* location = dyn_cast_or_null<llvm::DILocation>(record.getDebugLoc().getAsMDNode());
      if (!variable || !location)
        continue;
      History& history = histories[{variable, location->getRawInlinedAt()}];
      history.location = location;
      history.add(pieceOf(record, *variable));
    }
  }
  std::vector<ir::SourceVariable> variables;
  for (const auto& [key, history] : histories)
    for (const Piece& piece : history.pieces)
      if (fills(piece, function.getDataLayout()))
        if (const ir::Value value = valueOf(piece.value))
          variables.push_back({entryOf(key.first), locationOf(history.location), uint32_t(piece.firstBit / 8),
                               uint32_t(piece.bits / 8), value, piece.isAddress});
  return variables;
}

void DebugImporter::finish() {
  while (!undescribed.empty()) {
    const auto [entry, node] = undescribed.back();
    undescribed.pop_back();
    describe(entry, *node);
  }
}

void DebugImporter::describe(uint32_t entry, const llvm::DINode& node) {
  if (const auto* subprogram = dyn_cast<llvm::DISubprogram>(&node))
    describeSubprogram(entry, *subprogram);
  if (const auto* type = dyn_cast<llvm::DIType>(&node))
    describeType(entry, *type);
  if (const auto* space = dyn_cast<llvm::DINamespace>(&node))
    addText(entry, DW_AT_name, space->getName());
  if (const auto* variable = dyn_cast<llvm::DIVariable>(&node)) {
    addText(entry, DW_AT_name, variable->getName());
    addDeclaration(entry, variable->getRawFile(), variable->getLine());
    addReference(entry, DW_AT_type, variable->getRawType());
  }
  if (const auto* local = dyn_cast<llvm::DILocalVariable>(&node)) {
    if (local->isParameter())
      module.debugEntries[entry].rank = local->getArg();
    if (local->isArtificial())
      add(entry, DW_AT_artificial, Kind::Flag);
  }
  if (const auto* global = dyn_cast<llvm::DIGlobalVariable>(&node); global && !global->isLocalToUnit())
    add(entry, DW_AT_external, Kind::Flag);
}

/// It is the abstract instance, to which the function's code and each inlined copy refer.
void DebugImporter::describeSubprogram(uint32_t entry, const llvm::DISubprogram& subprogram) {
  addText(entry, DW_AT_name, subprogram.getName());
  addText(entry, DW_AT_linkage_name, subprogram.getLinkageName());
  addDeclaration(entry, subprogram.getRawFile(), subprogram.getLine());
  add(entry, DW_AT_inline, Kind::Unsigned, DW_INL_inlined);
  if (!subprogram.isLocalToUnit())
    add(entry, DW_AT_external, Kind::Flag);
  if (!module.describesVariables)
    return;
  if (const auto* type = dyn_cast_or_null<llvm::DISubroutineType>(subprogram.getRawType()))
    for (const llvm::Metadata* result : elementsOf(type->getRawTypeArray()).take_front())
      addReference(entry, DW_AT_type, result);
  for (const llvm::Metadata* node : elementsOf(subprogram.getRawRetainedNodes()))
    if (llvm::isa_and_present<llvm::DILocalVariable>(node))
      entryOf(node);
}

void DebugImporter::describeType(uint32_t entry, const llvm::DIType& type) {
  addText(entry, DW_AT_name, type.getName());
  addDeclaration(entry, type.getRawFile(), type.getLine());
  if (type.isForwardDecl() || type.isStaticMember())
    add(entry, DW_AT_declaration, Kind::Flag);
  else if (type.getSizeInBits() && type.getTag() != DW_TAG_member)
    add(entry, DW_AT_byte_size, Kind::Unsigned, llvm::divideCeil(type.getSizeInBits(), 8));
  if (type.isVector())
    add(entry, DW_AT_GNU_vector, Kind::Flag);

  if (const auto* basic = dyn_cast<llvm::DIBasicType>(&type); basic && basic->getEncoding())
    add(entry, DW_AT_encoding, Kind::Unsigned, basic->getEncoding());
  if (const auto* derived = dyn_cast<llvm::DIDerivedType>(&type))
    describeDerivedType(entry, *derived);
  if (const auto* composite = dyn_cast<llvm::DICompositeType>(&type))
    describeCompositeType(entry, *composite);
  if (const auto* function = dyn_cast<llvm::DISubroutineType>(&type))
    for (auto [index, part] : llvm::enumerate(elementsOf(function->getRawTypeArray())))
      addReference(index ? addEntry(part ? DW_TAG_formal_parameter : DW_TAG_unspecified_parameters, entry) : entry,
                   DW_AT_type, part);
}

void DebugImporter::describeDerivedType(uint32_t entry, const llvm::DIDerivedType& type) {
  addReference(entry, DW_AT_type, type.getRawBaseType());
  if (std::optional<unsigned> space = type.getDWARFAddressSpace())
    add(entry, DW_AT_address_class, Kind::Unsigned, *space);
  if (type.getTag() == DW_TAG_ptr_to_member_type)
    addReference(entry, DW_AT_containing_type, type.getRawExtraData());
  if ((type.getTag() != DW_TAG_member && type.getTag() != DW_TAG_inheritance) || type.isStaticMember() ||
      type.isVirtual())
    return;
  if (type.isBitField()) {
    add(entry, DW_AT_bit_size, Kind::Unsigned, type.getSizeInBits());
    add(entry, DW_AT_data_bit_offset, Kind::Unsigned, type.getOffsetInBits());
  } else {
    add(entry, DW_AT_data_member_location, Kind::Unsigned, type.getOffsetInBits() / 8);
  }
}

/// Of its methods, only those with code are described.
void DebugImporter::describeCompositeType(uint32_t entry, const llvm::DICompositeType& type) {
  addReference(entry, DW_AT_type, type.getRawBaseType());
  if (type.getFlags() & llvm::DINode::FlagEnumClass)
    add(entry, DW_AT_enum_class, Kind::Flag);
  for (auto [index, element] : llvm::enumerate(elementsOf(type.getRawElements()))) {
    if (const auto* range = dyn_cast_or_null<llvm::DISubrange>(element)) {
      const uint32_t child = addEntry(DW_TAG_subrange_type, entry);
      const auto* count = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(range->getRawCountNode());
      if (count && !count->isNegative())
        add(child, DW_AT_count, Kind::Unsigned, count->getLimitedValue());
    } else if (const auto* enumerator = dyn_cast_or_null<llvm::DIEnumerator>(element)) {
      const uint32_t child = addEntry(DW_TAG_enumerator, entry);
      const llvm::APInt& value = enumerator->getValue();
      addText(child, DW_AT_name, enumerator->getName());
      add(child, DW_AT_const_value, enumerator->isUnsigned() ? Kind::Unsigned : Kind::Signed,
          (enumerator->isUnsigned() ? value.zextOrTrunc(64) : value.sextOrTrunc(64)).getZExtValue());
    } else if (llvm::isa_and_present<llvm::DIDerivedType>(element)) {
      const uint32_t child = entryOf(element);
      module.debugEntries[child].rank = uint32_t(index);
    }
  }
}

void DebugImporter::add(uint32_t entry, uint16_t name, Kind kind, uint64_t value) {
  module.debugEntries[entry].attributes.push_back({name, kind, value});
}

void DebugImporter::addText(uint32_t entry, uint16_t name, std::string_view text) {
  if (!text.empty())
    module.debugEntries[entry].attributes.push_back({name, Kind::Text, 0, std::string(text)});
}

void DebugImporter::addReference(uint32_t entry, uint16_t name, const llvm::Metadata* node) {
  if (const uint32_t type = llvm::isa_and_present<llvm::DIType>(node) ? entryOf(node) : 0)
    add(entry, name, Kind::Entry, type);
}

void DebugImporter::addDeclaration(uint32_t entry, const llvm::Metadata* file, unsigned line) {
  if (!file || !line)
    return;
  add(entry, DW_AT_decl_file, Kind::File, fileNumber(file));
  add(entry, DW_AT_decl_line, Kind::Unsigned, line);
}

} // namespace swell::import
