// Translates loads, stores, atomics, fences and allocas. This is where an access gets the description that it keeps to
// the last pass.

#include "import/function_importer.h"

#include "import/attributes.h"
#include "import/limits.h"
#include "support/error.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>

namespace swell::import {

using ir::AddressSpace;
using ir::MemoryAccess;
using ir::Op;
using ir::Value;
namespace access = ir::access;

namespace {

ir::Ordering importOrdering(llvm::AtomicOrdering ordering) {
  using enum ir::Ordering;
  // LLVM leaves number 3 free for "consume".
  static constexpr ir::Ordering orderings[] = {NotAtomic, Unordered, Monotonic,      Acquire,
                                               Acquire,   Release,   AcquireRelease, Sequential};
  return orderings[unsigned(ordering)];
}

void importSynchronization(MemoryAccess& memory, llvm::AtomicOrdering ordering, llvm::SyncScope::ID scope,
                           const llvm::LLVMContext& context) {
  using enum ir::Scope;
  // No supported processor has clusters, which then count as the agent.
  static constexpr std::pair<std::string_view, ir::Scope> scopes[] = {{"", System},
                                                                      {"agent", Agent},
                                                                      {"cluster", Agent},
                                                                      {"workgroup", Workgroup},
                                                                      {"wavefront", Wavefront},
                                                                      {"singlethread", SingleThread}};
  memory.ordering = importOrdering(ordering);
  if (!memory.isAtomic())
    return;
  llvm::StringRef fullName = context.getSyncScopeName(scope).value_or("");
  llvm::StringRef name = fullName;
  if (name.consume_back("-one-as") || name.consume_back("one-as"))
    memory.flags |= access::OneAddressSpace;
  for (auto [known, imported] : scopes) {
    if (known == std::string_view(name)) {
      memory.scope = imported;
      return;
    }
  }
  fail("the synchronisation scope '", std::string_view(fullName), "' is not supported");
}

ir::AtomicOp importAtomicOp(llvm::AtomicRMWInst::BinOp op) {
  using enum ir::AtomicOp;
  using A = llvm::AtomicRMWInst;
  static constexpr std::pair<A::BinOp, ir::AtomicOp> operations[] = {
      {A::Xchg, Exchange},     {A::Add, Add},           {A::Sub, Sub},
      {A::And, And},           {A::Nand, Nand},         {A::Or, Or},
      {A::Xor, Xor},           {A::Max, SMax},          {A::Min, SMin},
      {A::UMax, UMax},         {A::UMin, UMin},         {A::FAdd, FAdd},
      {A::FSub, FSub},         {A::FMax, FMax},         {A::FMin, FMin},
      {A::FMaximum, FMaximum}, {A::FMinimum, FMinimum}, {A::UIncWrap, IncWrap},
      {A::UDecWrap, DecWrap},  {A::USubCond, SubCond},  {A::USubSat, SubSat}};
  for (auto [known, imported] : operations)
    if (known == op)
      return imported;
  fail("'atomicrmw ", std::string_view(A::getOperationName(op)), "' is not supported");
}

bool excludesPrivate(const llvm::MDNode* ranges) {
  for (unsigned i = 0; ranges && i + 1 < ranges->getNumOperands(); i += 2)
    if (integerOperand(ranges, i) <= unsigned(AddressSpace::Private) &&
        unsigned(AddressSpace::Private) < integerOperand(ranges, i + 1))
      return true;
  return false;
}

uint16_t importAccessMetadata(const llvm::Instruction& instruction) {
  static constexpr std::pair<std::string_view, uint16_t> targetKinds[] = {
      {"amdgpu.noclobber", access::Unclobbered},
      {"amdgpu.last.use", access::LastUse},
      {"amdgpu.no.fine.grained.memory", access::NoFineGrainedMemory},
      {"amdgpu.no.remote.memory", access::NoRemoteMemory},
      {"amdgpu.ignore.denormal.mode", access::IgnoreDenormalMode},
  };
  if (!instruction.hasMetadataOtherThanDebugLoc())
    return 0;
  llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>, 8> attached;
  instruction.getAllMetadataOtherThanDebugLoc(attached);
  uint16_t flags = 0;
  for (auto [kind, node] : attached) {
    if (kind == llvm::LLVMContext::MD_nontemporal)
      flags |= access::NonTemporal;
    else if (kind == llvm::LLVMContext::MD_invariant_load)
      flags |= access::Invariant;
    else if (kind == llvm::LLVMContext::MD_noalias_addrspace && excludesPrivate(node))
      flags |= access::NotPrivate;
    else if (kind > llvm::LLVMContext::MD_noalias_addrspace)
      for (auto [name, flag] : targetKinds)
        flags |= instruction.getContext().getMDKindID(name) == kind ? flag : 0;
  }
  return flags;
}

/// The address spaces that `amdgpu-synchronize-as` leaves out of a fence.
uint16_t importFenceSpaces(const llvm::MDNode* annotations) {
  constexpr uint16_t both = access::FenceSkipsLocal | access::FenceSkipsGlobal;
  uint16_t skipped = both;
  auto visit = [&](const llvm::MDNode* tag) {
    if (stringOperand(tag, 0) == "amdgpu-synchronize-as")
      skipped &= stringOperand(tag, 1) == "local" ? ~access::FenceSkipsLocal : ~access::FenceSkipsGlobal;
  };
  if (annotations) {
    visit(annotations);
    for (const llvm::MDOperand& tag : annotations->operands())
      visit(llvm::dyn_cast_or_null<llvm::MDNode>(tag));
  }
  return skipped == both ? 0 : skipped;
}

} // namespace

MemoryAccess FunctionImporter::describeAccess(const llvm::Instruction& instruction, const llvm::Value* pointer) {
  MemoryAccess memory;
  memory.space = addressSpaceOf(pointer->getType());
  memory.flags = importAccessMetadata(instruction) | (instruction.isVolatile() ? access::Volatile : 0);
  memory.scopes = aliasScopes.scopesOf(instruction);
  if (memory.space == AddressSpace::BufferResource)
    fail("a buffer resource cannot be used as an address");
  return memory;
}

FunctionImporter::Values FunctionImporter::loadLeaves(llvm::Type* type, Value address, const MemoryAccess& memory) {
  Values values;
  for (const Leaf& leaf : leavesOf(type, layout))
    values.push_back(builder.load(leaf.type, address, memory.slice(leaf.offset, leaf.type.bytes()), leaf.offset));
  return values;
}

void FunctionImporter::storeLeaves(const llvm::Value* value, Value address, const MemoryAccess& memory,
                                   uint64_t offset) {
  Values values = valuesOf(value);
  const Value* next = values.begin();
  for (const Leaf& leaf : leavesOf(value->getType(), layout)) {
    builder.store(address, *next++, memory.slice(offset + leaf.offset, leaf.type.bytes()), offset + leaf.offset);
    countValues(std::max(leaf.type.lanes(), leaf.type.dwords()));
  }
}

void FunctionImporter::importLoad(const llvm::LoadInst& load) {
  MemoryAccess memory = describeAccess(load, load.getPointerOperand());
  memory.alignmentLog2 = llvm::Log2(load.getAlign());
  importSynchronization(memory, load.getOrdering(), load.getSyncScopeID(), load.getContext());
  if (memory.isInvariant()) {
    memory.flags |= access::Invariant;
    memory.scopes = {};
  }
  Values values = loadLeaves(load.getType(), valueOf(load.getPointerOperand()), memory);
  if (load.getType()->isIntegerTy())
    noteRange(load, values[0]);
  define(load, values);
}

void FunctionImporter::importStore(const llvm::StoreInst& store) {
  MemoryAccess memory = describeAccess(store, store.getPointerOperand());
  memory.alignmentLog2 = llvm::Log2(store.getAlign());
  importSynchronization(memory, store.getOrdering(), store.getSyncScopeID(), store.getContext());
  storeLeaves(store.getValueOperand(), valueOf(store.getPointerOperand()), memory, 0);
}

void FunctionImporter::importAtomic(const llvm::AtomicRMWInst& atomic) {
  ir::Type type = importType(atomic.getType());
  MemoryAccess memory = describeAccess(atomic, atomic.getPointerOperand());
  memory.bytes = type.bytes();
  memory.alignmentLog2 = llvm::Log2(atomic.getAlign());
  memory.atomicOp = importAtomicOp(atomic.getOperation());
  if (atomic.use_empty())
    memory.flags |= access::UnusedResult;
  importSynchronization(memory, atomic.getOrdering(), atomic.getSyncScopeID(), atomic.getContext());
  define(atomic, {builder.access(Op::AtomicRmw, type, {operand(atomic, 0), operand(atomic, 1)}, memory)});
}

void FunctionImporter::importCompareAndSwap(const llvm::AtomicCmpXchgInst& atomic) {
  Value expected = valueOf(atomic.getCompareOperand());
  ir::Type type = builder.type(expected);
  if (type.isVector())
    fail("'cmpxchg' of type ", describe(atomic.getCompareOperand()->getType()), " is not supported");
  MemoryAccess memory = describeAccess(atomic, atomic.getPointerOperand());
  memory.bytes = type.bytes();
  memory.alignmentLog2 = llvm::Log2(atomic.getAlign());
  importSynchronization(memory, atomic.getMergedOrdering(), atomic.getSyncScopeID(), atomic.getContext());
  Value old = builder.access(Op::AtomicCmpXchg, type, {operand(atomic, 0), expected, operand(atomic, 2)}, memory);
  define(atomic, {old, builder.icmp(ir::Predicate::Eq, old, expected)});
}

void FunctionImporter::importFence(const llvm::FenceInst& fence) {
  MemoryAccess memory;
  memory.flags = importFenceSpaces(fence.getMetadata(llvm::LLVMContext::MD_mmra));
  importSynchronization(memory, fence.getOrdering(), fence.getSyncScopeID(), fence.getContext());
  builder.access(Op::Fence, ir::voidType, {}, memory);
}

Value FunctionImporter::addStackSlot(uint64_t bytes, uint64_t alignment) {
  if (std::max(bytes, alignment) > limit::stackSlotBytes)
    fail("a stack object of ", std::max(bytes, alignment), " bytes is too large: the limit is ", limit::stackSlotBytes);
  // Even an empty object has an address of its own.
  function.stackSlots.push_back({uint32_t(std::max<uint64_t>(bytes, 1)), uint32_t(alignment)});
  return builder.emit(Op::StackAddress, ir::i32, {}, 0, function.stackSlots.size() - 1);
}

void FunctionImporter::importAlloca(const llvm::AllocaInst& alloca) {
  llvm::TypeSize size = layout.getTypeAllocSize(alloca.getAllocatedType());
  if (size.isScalable())
    fail("scalable vectors are not supported");
  if (addressSpaceOf(alloca.getType()) != AddressSpace::Private)
    fail("'alloca' in address space ", alloca.getAddressSpace(), " is not supported: it must be in 5");
  uint64_t alignment = alloca.getAlign().value();
  if (alloca.isStaticAlloca()) {
    uint64_t count = llvm::cast<llvm::ConstantInt>(alloca.getArraySize())->getLimitedValue();
    return define(alloca, {addStackSlot(llvm::SaturatingMultiply(count, size.getFixedValue()), alignment)});
  }
  Value bytes = builder.mul(builder.resize(ir::i32, valueOf(alloca.getArraySize())), size.getFixedValue());
  MemoryAccess memory = MemoryAccess::plain(AddressSpace::Private, 0, alignment);
  define(alloca, {builder.access(Op::DynamicAlloca, ir::i32, {bytes}, memory)});
}

void FunctionImporter::importMemoryIntrinsic(const llvm::MemIntrinsic& call) {
  MemoryAccess memory = describeAccess(call, call.getRawDest());
  memory.alignmentLog2 = llvm::Log2(call.getDestAlign().valueOrOne());
  Op op = Op::MemSet;
  if (const auto* transfer = llvm::dyn_cast<llvm::MemTransferInst>(&call)) {
    op = llvm::isa<llvm::MemMoveInst>(call) ? Op::MemMove : Op::MemCopy;
    memory.sourceSpace = describeAccess(call, transfer->getRawSource()).space;
    memory.sourceAlignmentLog2 = llvm::Log2(transfer->getSourceAlign().valueOrOne());
  }
  builder.access(op, ir::voidType, {operand(call, 0), operand(call, 1), operand(call, 2)}, memory);
}

void FunctionImporter::noteRange(const llvm::Instruction& instruction, Value value) {
  std::optional<llvm::ConstantRange> range;
  if (const llvm::MDNode* node = instruction.getMetadata(llvm::LLVMContext::MD_range))
    range = llvm::getConstantRangeFromMetadata(*node);
  else if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction))
    range = call->getRange();
  if (!range || range->getBitWidth() > 64)
    return;
  uint8_t& zeros = function[value].knownLeadingZeros;
  zeros = std::max(zeros, uint8_t(range->getUnsignedMax().countLeadingZeros()));
}

} // namespace swell::import
