// What LLVM 23 and the main branch after it write, and LLVM 22 does not read. Only hints, permissions and details of
// debug information are ever dropped.

#pragma once

#include <llvm/Bitcode/LLVMBitCodes.h>
#include <llvm/Config/llvm-config.h>

#include <cstdint>
#include <string_view>
#include <utility>

namespace swell::downgrade {

static_assert(LLVM_VERSION_MAJOR == 22, "these tables start from LLVM 22");

namespace bitc = llvm::bitc;

// Attributes.

struct Hint {
  std::string_view keyword;
  unsigned kind; ///< in bitcode; 0 if no release has settled it
};

/// They only guide or restrain an optimiser. `dead_on_return` is older, but has gained a size.
constexpr Hint hints[] = {{"dead_on_return", bitc::ATTR_KIND_DEAD_ON_RETURN},
                          {"nooutline", 107},
                          {"flatten", 108},
                          {"noipa", 109},
                          {"nofreeobj", 0}};

constexpr unsigned denormalAttributeKind = 106;
constexpr std::string_view denormalAttributeKeyword = "denormal_fpenv";
/// What stands for it: the mode of most types, and that of `float`.
constexpr std::string_view denormalAttributes[] = {"denormal-fp-math", "denormal-fp-math-f32"};
/// The new and the old spelling, by the number in bitcode.
constexpr std::pair<std::string_view, std::string_view> denormalModes[] = {
    {"ieee", "ieee"}, {"preservesign", "preserve-sign"}, {"positivezero", "positive-zero"}, {"dynamic", "dynamic"}};

/// Up to this version of its encoding, `memory` has its locations in the same bits.
constexpr unsigned lastMemoryEncoding = 2;

/// String attributes that have lost their value "true".
constexpr std::string_view flagAttributes[] = {"uniform-work-group-size"};

/// String attributes, and then module flags, that were target features.
constexpr std::pair<std::string_view, std::string_view> featureAttributes[] = {{"amdgpu-tg-split", "tgsplit"}};
constexpr std::pair<std::string_view, std::string_view> featureFlags[] = {{"amdgpu.xnack", "xnack"},
                                                                          {"amdgpu.sramecc", "sramecc"}};

// Intrinsics and metadata.

constexpr std::pair<std::string_view, std::string_view> renamedMetadata[] = {
    {"atomic.ignore.denormal.mode", "amdgpu.ignore.denormal.mode"}};

struct NewIntrinsic {
  enum class Treatment : uint8_t { Refuse, Rename, Remove, WaitForAll };

  std::string_view name; ///< without the types that it is overloaded on
  Treatment treatment = Treatment::Refuse;
  std::string_view oldName;
};

/// A load that need not be complete until a mark is waited for may be complete sooner.
constexpr NewIntrinsic newIntrinsics[] = {
    {"llvm.amdgcn.load.async.to.lds", NewIntrinsic::Treatment::Rename, "llvm.amdgcn.load.to.lds"},
    {"llvm.amdgcn.global.load.async.lds", NewIntrinsic::Treatment::Rename, "llvm.amdgcn.global.load.lds"},
    {"llvm.amdgcn.raw.buffer.load.async.lds", NewIntrinsic::Treatment::Rename, "llvm.amdgcn.raw.buffer.load.lds"},
    {"llvm.amdgcn.raw.ptr.buffer.load.async.lds", NewIntrinsic::Treatment::Rename,
     "llvm.amdgcn.raw.ptr.buffer.load.lds"},
    {"llvm.amdgcn.struct.buffer.load.async.lds", NewIntrinsic::Treatment::Rename, "llvm.amdgcn.struct.buffer.load.lds"},
    {"llvm.amdgcn.struct.ptr.buffer.load.async.lds", NewIntrinsic::Treatment::Rename,
     "llvm.amdgcn.struct.ptr.buffer.load.lds"},
    {"llvm.amdgcn.asyncmark", NewIntrinsic::Treatment::Remove},
    {"llvm.amdgcn.wait.asyncmark", NewIntrinsic::Treatment::WaitForAll},
    {"llvm.amdgcn.av"},
    {"llvm.amdgcn.s.alloc.vgpr"},
    {"llvm.amdgcn.s.prefetch.inst"},
    {"llvm.amdgcn.s.wait.event"},
    {"llvm.cond.loop"},
    {"llvm.convert.from.arbitrary.fp"},
    {"llvm.convert.to.arbitrary.fp"},
    {"llvm.looptrap"},
    {"llvm.masked.sdiv"},
    {"llvm.masked.srem"},
    {"llvm.masked.udiv"},
    {"llvm.masked.urem"},
    {"llvm.pdep"},
    {"llvm.pext"},
    {"llvm.structured"},
    {"llvm.vector.reduce.fmaximumnum"},
    {"llvm.vector.reduce.fminimumnum"},
    {"llvm.write_volatile_register"},
};

// Text.

/// An atomic operation on a whole vector is also atomic for each element.
constexpr std::string_view droppedWords[] = {"elementwise", "prefalign"};

/// They may now have fast-math flags.
constexpr std::string_view castsWithFlags[] = {"sitofp", "uitofp"};

constexpr std::pair<std::string_view, std::string_view> newDebugFields[] = {
    {"!DIBasicType", "scope"}, {"!DIBasicType", "file"}, {"!DIBasicType", "line"}, {"!DICompileUnit", "dialect"}};

// Bitcode.

struct KnownBlock {
  unsigned id;
  unsigned lastCode;
  std::string_view contents;
};

/// The blocks that say what a program means. LLVM's reader passes over some records that it does not know.
constexpr KnownBlock knownBlocks[] = {
    {bitc::MODULE_BLOCK_ID, bitc::MODULE_CODE_IFUNC, "module record"},
    {bitc::PARAMATTR_GROUP_BLOCK_ID, bitc::PARAMATTR_GRP_CODE_ENTRY, "attribute record"},
    {bitc::TYPE_BLOCK_ID_NEW, bitc::TYPE_CODE_TARGET_TYPE, "type"},
    {bitc::CONSTANTS_BLOCK_ID, bitc::CST_CODE_PTRAUTH2, "constant"},
    {bitc::METADATA_BLOCK_ID, bitc::METADATA_FIXED_POINT_TYPE, "metadata record"},
    {bitc::FUNCTION_BLOCK_ID, bitc::FUNC_CODE_DEBUG_RECORD_DECLARE_VALUE, "instruction"},
};

struct RecordChange {
  static constexpr unsigned dropped = 0;
  static constexpr unsigned all = UINT32_MAX;

  unsigned block;
  unsigned code;
  unsigned oldCode;
  unsigned operands = all; ///< the most that the reader takes
};

constexpr RecordChange recordChanges[] = {
    // The features of the module's assembly, and a list of GUIDs.
    {bitc::MODULE_BLOCK_ID, 19, RecordChange::dropped},
    {bitc::MODULE_BLOCK_ID, 20, RecordChange::dropped},
    // Positions in the file, which no longer hold. The reader does without.
    {bitc::MODULE_BLOCK_ID, bitc::MODULE_CODE_VSTOFFSET, RecordChange::dropped},
    {bitc::METADATA_BLOCK_ID, bitc::METADATA_INDEX_OFFSET, RecordChange::dropped},
    {bitc::METADATA_BLOCK_ID, bitc::METADATA_INDEX, RecordChange::dropped},
    // Byte types, and their constants, were integers.
    {bitc::TYPE_BLOCK_ID_NEW, 27, bitc::TYPE_CODE_INTEGER},
    {bitc::CONSTANTS_BLOCK_ID, 35, bitc::CST_CODE_INTEGER},
    {bitc::CONSTANTS_BLOCK_ID, 36, bitc::CST_CODE_WIDE_INTEGER},
    // `newDebugFields`.
    {bitc::METADATA_BLOCK_ID, bitc::METADATA_BASIC_TYPE, bitc::METADATA_BASIC_TYPE, 9},
    {bitc::METADATA_BLOCK_ID, bitc::METADATA_COMPILE_UNIT, bitc::METADATA_COMPILE_UNIT, 23},
};

constexpr unsigned retainableMetadata[] = {bitc::METADATA_LOCAL_VAR, bitc::METADATA_LABEL,
                                           bitc::METADATA_IMPORTED_ENTITY};
constexpr unsigned unnumberedMetadata[] = {bitc::METADATA_NAME,         bitc::METADATA_KIND,
                                           bitc::METADATA_NAMED_NODE,   bitc::METADATA_GLOBAL_DECL_ATTACHMENT,
                                           bitc::METADATA_INDEX_OFFSET, bitc::METADATA_INDEX};

/// In the operation of an `atomicrmw`.
constexpr uint64_t elementwiseBit = 1 << 5;

} // namespace swell::downgrade
