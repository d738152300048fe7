// Copies bitcode record by record, changing those that the tables name. The copy has no abbreviations but for blobs.

#include "downgrade/differences.h"
#include "downgrade/downgrade.h"
#include "support/error.h"

#include <llvm/Bitstream/BitstreamReader.h>
#include <llvm/Bitstream/BitstreamWriter.h>

#include <algorithm>
#include <set>

namespace swell::downgrade {
namespace {

using Record = llvm::SmallVector<uint64_t, 64>;

/// How an entry of an attribute group goes on.
enum AttributeForm : uint8_t { Enum, Integer, Key = 3, KeyAndValue, NoType, Type, Range, RangeList };

[[noreturn]] void failAsDamaged() {
  fail("the bitcode is cut short or damaged");
}

void check(llvm::Error error) {
  if (llvm::errorToBool(std::move(error)))
    failAsDamaged();
}

template <typename Result>
Result check(llvm::Expected<Result> result) {
  check(result.takeError());
  return std::move(*result);
}

/// How many operands the first attribute of `rest` has.
size_t lengthOfAttribute(llvm::ArrayRef<uint64_t> rest) {
  auto at = [&](size_t index) {
    if (index >= rest.size())
      failAsDamaged();
    return rest[index];
  };
  auto afterString = [&](size_t index) {
    while (at(index))
      ++index;
    return index + 1;
  };
  // The bounds of a wide range follow their two lengths.
  auto afterRange = [&](size_t index, uint64_t bits) {
    return bits <= 64 ? index + 2 : index + 1 + uint32_t(at(index)) + (at(index) >> 32);
  };
  size_t length = 0;
  switch (at(0)) {
  case Enum:
  case NoType:
    length = 2;
    break;
  case Integer:
  case Type:
    length = 3;
    break;
  case Key:
    return afterString(1);
  case KeyAndValue:
    return afterString(afterString(1));
  case Range:
    length = afterRange(3, at(2));
    break;
  case RangeList:
    length = 4;
    for (uint64_t count = at(2); count && length <= rest.size(); --count)
      length = afterRange(length, at(3));
    break;
  default:
    fail("attributes of form ", rest[0], " are not supported");
  }
  at(length - 1);
  return length;
}

void appendDenormalAttributes(Record& record, uint64_t modes) {
  for (std::string_view key : denormalAttributes) {
    record.push_back(KeyAndValue);
    llvm::append_range(
        record, concat(key, '\0', denormalModes[modes & 3].second, ',', denormalModes[modes >> 2 & 3].second, '\0'));
    modes >>= 4;
  }
}

Record translateAttributeGroup(llvm::ArrayRef<uint64_t> group) {
  constexpr unsigned versionShift = 56;
  Record result(group.take_front(2)); // its number, and what it applies to
  for (auto rest = group.drop_front(result.size()); !rest.empty();) {
    const auto attribute = rest.take_front(lengthOfAttribute(rest));
    rest = rest.drop_front(attribute.size());
    const uint64_t kind = attribute[0] == Key || attribute[0] == KeyAndValue ? 0 : attribute[1];
    if (auto hint = std::ranges::find(hints, kind, &Hint::kind); kind && hint != std::end(hints)) {
      // A group may not be empty.
      result.push_back(Key);
      llvm::append_range(result, concat(hint->keyword, '\0'));
    } else if (kind == denormalAttributeKind) {
      appendDenormalAttributes(result, attribute.back());
    } else if (kind > bitc::ATTR_KIND_NO_CREATE_UNDEF_OR_POISON) {
      fail("attribute number ", kind, " is not supported");
    } else if (kind == bitc::ATTR_KIND_MEMORY && attribute.back() >> versionShift > lastMemoryEncoding) {
      fail("encoding ", attribute.back() >> versionShift, " of the attribute 'memory' is not supported");
    } else {
      llvm::append_range(result, attribute);
    }
  }
  return result;
}

/// A function's retained nodes may now include its types and static variables, which the older verifier rejects. They
/// name their scopes themselves, so they can be left out. A function's record comes ahead of its list.
class RetainedNodes {
public:
  void translate(unsigned code, Record& record) {
    constexpr unsigned listOfSubprogram = 15;
    if (llvm::is_contained(unnumberedMetadata, code) || (code == bitc::METADATA_STRINGS && record.empty()))
      return;
    if (code == bitc::METADATA_SUBPROGRAM && record.size() > listOfSubprogram)
      lists.insert(record[listOfSubprogram]);
    // Operands count from 1.
    count += code == bitc::METADATA_STRINGS ? record[0] : 1;
    if (llvm::is_contained(retainableMetadata, code))
      retainable.insert(count);
    if (code == bitc::METADATA_NODE && lists.contains(count))
      llvm::erase_if(record, [&](uint64_t node) { return !retainable.contains(node); });
  }

  /// The numbers after `first` were a function's own.
  void forgetAfter(uint64_t first) {
    count = first;
    for (std::set<uint64_t>* nodes : {&lists, &retainable})
      nodes->erase(nodes->upper_bound(first), nodes->end());
  }

  uint64_t count = 0;

private:
  std::set<uint64_t> lists;
  std::set<uint64_t> retainable;
};

class Transcoder {
public:
  explicit Transcoder(std::string_view bytes) : input(bytes.substr(0, bytes.size() / 4 * 4)) {}

  std::string run() {
    // Archivers may leave some padding at the end.
    constexpr unsigned magicBits = 32, smallestBlock = 12;
    output.Emit(check(input.Read(magicBits)), magicBits);
    while (input.getCurrentByteNo() + smallestBlock <= input.getBitcodeBytes().size()) {
      const llvm::BitstreamEntry entry = check(input.advance());
      if (entry.Kind != llvm::BitstreamEntry::SubBlock)
        failAsDamaged();
      copyBlock(entry.ID, 0);
    }
    return {buffer.begin(), buffer.end()};
  }

private:
  /// The output's writer insists on whole words and closed blocks, even when an error unwinds it.
  struct OpenBlock {
    OpenBlock(llvm::BitstreamWriter& output, unsigned id) : output(output) { output.EnterSubblock(id, 4); }
    ~OpenBlock() { output.ExitBlock(); }
    llvm::BitstreamWriter& output;
  };

  static bool isDropped(unsigned block, unsigned depth) {
    // At the module's level, the table of values holds only positions. A linker does without the others.
    return (block == bitc::VALUE_SYMTAB_BLOCK_ID && depth == 1) || block == bitc::SYMTAB_BLOCK_ID ||
           block == bitc::GLOBALVAL_SUMMARY_BLOCK_ID || block == bitc::FULL_LTO_GLOBALVAL_SUMMARY_BLOCK_ID;
  }

  void copyBlock(unsigned block, unsigned depth) {
    constexpr unsigned deepest = 3;
    if (block == bitc::BLOCKINFO_BLOCK_ID)
      return readAbbreviations();
    if (isDropped(block, depth))
      return check(input.SkipBlock());
    if (block > bitc::SYNC_SCOPE_NAMES_BLOCK_ID || depth > deepest)
      fail("block number ", block, " is not supported");
    const auto* known = std::ranges::find(knownBlocks, block, &KnownBlock::id);
    check(input.EnterSubBlock(block));
    const OpenBlock open(output, block);
    const uint64_t metadataBefore = retained.count;
    for (;;) {
      const llvm::BitstreamEntry entry = check(input.advance());
      switch (entry.Kind) {
      case llvm::BitstreamEntry::Error:
        failAsDamaged();
      case llvm::BitstreamEntry::EndBlock:
        if (block == bitc::FUNCTION_BLOCK_ID)
          retained.forgetAfter(metadataBefore);
        return;
      case llvm::BitstreamEntry::SubBlock:
        copyBlock(entry.ID, depth + 1);
        break;
      case llvm::BitstreamEntry::Record:
        copyRecord(entry.ID, known == std::end(knownBlocks) ? nullptr : known);
      }
    }
  }

  void readAbbreviations() {
    abbreviations = check(input.ReadBlockInfoBlock());
    if (!abbreviations)
      failAsDamaged();
    input.setBlockInfo(&*abbreviations);
  }

  void copyRecord(unsigned abbreviation, const KnownBlock* block) {
    record.clear();
    llvm::StringRef blob;
    unsigned code = check(input.readRecord(abbreviation, record, &blob));
    if (block && !translateRecord(*block, code))
      return;
    if (!blob.data())
      return output.EmitRecord(code, record);
    auto layout = std::make_shared<llvm::BitCodeAbbrev>();
    record.insert(record.begin(), code);
    for (uint64_t operand : record)
      layout->Add(llvm::BitCodeAbbrevOp(operand));
    layout->Add(llvm::BitCodeAbbrevOp(llvm::BitCodeAbbrevOp::Blob));
    const unsigned number = output.EmitAbbrev(std::move(layout));
    if (number >> output.GetAbbrevIDWidth())
      failAsDamaged();
    output.EmitRecordWithBlob(number, record, blob);
  }

  /// Returns whether the record stays.
  bool translateRecord(const KnownBlock& block, unsigned& code) {
    constexpr unsigned operandsAfterOperation = 4;
    if (block.id == bitc::METADATA_BLOCK_ID)
      retained.translate(code, record);
    for (const RecordChange& change : recordChanges) {
      if (change.block == block.id && change.code == code) {
        code = change.oldCode;
        record.truncate(std::min<size_t>(record.size(), change.operands));
        return code != RecordChange::dropped;
      }
    }
    if (code > block.lastCode)
      fail(block.contents, " number ", code, " is not supported");
    if (block.id == bitc::MODULE_BLOCK_ID && code == bitc::MODULE_CODE_DATALAYOUT)
      checkDataLayout(std::string(record.begin(), record.end()));
    if (block.id == bitc::PARAMATTR_GROUP_BLOCK_ID)
      record = translateAttributeGroup(record);
    if (block.id == bitc::FUNCTION_BLOCK_ID && code == bitc::FUNC_CODE_INST_ATOMICRMW &&
        record.size() > operandsAfterOperation) {
      uint64_t& operation = record.rbegin()[operandsAfterOperation];
      operation &= ~elementwiseBit;
      if (operation > bitc::RMW_FMINIMUM)
        fail("atomicrmw number ", operation, " is not supported");
    }
    return true;
  }

  llvm::BitstreamCursor input;
  std::optional<llvm::BitstreamBlockInfo> abbreviations;
  llvm::SmallVector<char, 0> buffer;
  llvm::BitstreamWriter output{buffer};
  Record record;
  RetainedNodes retained;
};

} // namespace

std::string translateBitcode(std::string_view bytes) {
  return Transcoder(bytes).run();
}

} // namespace swell::downgrade
