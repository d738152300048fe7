#include "check/reader/reader.h"

#include "check/reader/shaders.h"
#include "check/semantics/semantics.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace swell::check {
namespace {

using llvm::dyn_cast;
using llvm::isa;

bool attributeIsTrue(const llvm::Function& function, llvm::StringRef name) {
  return function.getFnAttribute(name).getValueAsString() == "true";
}

/// The flags that hold for every instruction of a function.
Flags flagsOf(const llvm::Function& function, const Dialect& dialect) {
  auto flushes = [&](const llvm::fltSemantics& format) {
    return function.getDenormalMode(format) != llvm::DenormalMode::getIEEE();
  };
  return {.noNans = attributeIsTrue(function, "no-nans-fp-math"),
          .noInfinities = attributeIsTrue(function, "no-infs-fp-math"),
          .noSignedZeros = attributeIsTrue(function, "no-signed-zeros-fp-math"),
          .contract = dialect.contractEverywhere,
          .flushSingle = flushes(llvm::APFloat::IEEEsingle()),
          .flushOthers = flushes(llvm::APFloat::IEEEdouble())};
}

bool isArithmeticFence(const llvm::User* user) {
  auto* intrinsic = dyn_cast<llvm::IntrinsicInst>(user);
  return intrinsic && intrinsic->getIntrinsicID() == llvm::Intrinsic::arithmetic_fence;
}

void addFlags(const llvm::Instruction& instruction, Flags& flags) {
  flags.resultUsed = !instruction.use_empty();
  flags.isVolatile = instruction.isVolatile();
  flags.atomic = instruction.isAtomic();
  if (isa<llvm::OverflowingBinaryOperator, llvm::TruncInst>(instruction)) {
    flags.noSignedWrap = instruction.hasNoSignedWrap();
    flags.noUnsignedWrap = instruction.hasNoUnsignedWrap();
  }
  flags.exact = isa<llvm::PossiblyExactOperator>(instruction) && instruction.isExact();
  flags.nonNegative = isa<llvm::PossiblyNonNegInst>(instruction) && instruction.hasNonNeg();
  if (auto* bitwise = dyn_cast<llvm::PossiblyDisjointInst>(&instruction))
    flags.disjoint = bitwise->isDisjoint();
  if (auto* comparison = dyn_cast<llvm::ICmpInst>(&instruction))
    flags.sameSign = comparison->hasSameSign();
  if (isa<llvm::FPMathOperator>(instruction)) {
    flags.noNans |= instruction.hasNoNaNs();
    flags.noInfinities |= instruction.hasNoInfs();
    flags.noSignedZeros |= instruction.hasNoSignedZeros();
    flags.contract |= instruction.hasAllowContract();
    flags.reciprocal = instruction.hasAllowReciprocal();
    flags.approximate = instruction.hasApproxFunc();
    flags.reassociate = instruction.hasAllowReassoc();
  }
  // An interval of doubles cannot hold an unrounded product closely enough for the fence to round it again.
  if (instruction.getOpcode() == llvm::Instruction::FMul && llvm::all_of(instruction.users(), isArithmeticFence))
    flags.contract = false;
}

LaunchBounds boundsOf(const llvm::Function& kernel) {
  LaunchBounds bounds;
  auto read = [&](llvm::StringRef name, std::initializer_list<uint32_t*> numbers) {
    llvm::StringRef list = kernel.getFnAttribute(name).getValueAsString();
    for (uint32_t* number : numbers) {
      auto [first, rest] = list.split(',');
      if (uint32_t value = 0; !first.trim().getAsInteger(10, value) && value)
        *number = value;
      list = rest;
    }
  };
  read("amdgpu-flat-work-group-size", {&bounds.fewestItems, &bounds.mostItems});
  read("amdgpu-max-num-workgroups", {&bounds.mostGroups[0], &bounds.mostGroups[1], &bounds.mostGroups[2]});
  kernel.getFnAttribute("amdgpu-implicitarg-num-bytes").getValueAsString().getAsInteger(0, bounds.hiddenArgumentBytes);
  if (llvm::MDNode* required = kernel.getMetadata("reqd_work_group_size");
      required && required->getNumOperands() == 3) {
    bounds.requiredBlock = {1, 1, 1};
    for (unsigned axis = 0; axis < 3; ++axis)
      if (auto* size = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(required->getOperand(axis)))
        (*bounds.requiredBlock)[axis] = std::clamp<uint64_t>(size->getLimitedValue(), 1, 1024);
  }
  return bounds;
}

/// The values from which results and the conditions of branches are computed, as far back as the search for inputs
/// looks.
llvm::DenseSet<const llvm::Value*> findSteeringValues(const llvm::Function& function, const Slots& slots) {
  std::vector<const llvm::Value*> level;
  for (const llvm::BasicBlock& block : function) {
    if (auto* branch = dyn_cast<llvm::BranchInst>(block.getTerminator()); branch && branch->isConditional())
      level.push_back(branch->getCondition());
    if (auto* exit = dyn_cast<llvm::ReturnInst>(block.getTerminator()); exit && exit->getReturnValue())
      level.push_back(exit->getReturnValue());
  }
  llvm::DenseSet<const llvm::Value*> found;
  for (unsigned depth = 0; depth <= steeringDepth; ++depth) {
    for (const llvm::Value* value : std::exchange(level, {})) {
      auto* instruction = dyn_cast<llvm::Instruction>(value);
      if (!instruction || !found.insert(value).second)
        continue;
      if (const llvm::AllocaInst* slot = slots.usedBy.lookup(value); !slot)
        llvm::append_range(level, instruction->operand_values());
      else if (found.insert(slot).second)
        llvm::append_range(level, slots.all.at(slot).storedValues);
    }
  }
  return found;
}

/// Whether the host could see an effect of the operation itself, on any input.
bool mayShow(const Operation& operation) {
  const llvm::Instruction& instruction = *operation.source;
  if (operation.semantics == lacking || operation.name.starts_with("llvm.amdgcn.s.sendmsg"))
    return true;
  // A callee answers for itself, and the assembly that the interpreter knows does not touch memory.
  if (operation.name == "assign" || !instruction.mayWriteToMemory() || isa<llvm::LoadInst>(instruction) ||
      operation.name.starts_with("llvm.stack") ||
      llvm::is_contained(llvm::map_range(controlMeanings(), std::mem_fn(&Meaning::semantics)), operation.semantics))
    return false;
  if (auto* call = dyn_cast<llvm::CallInst>(&instruction); call && call->isInlineAsm())
    return false;
  const llvm::Value* target = llvm::getLoadStorePointerOperand(&instruction);
  if (isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst, llvm::MemIntrinsic, llvm::LifetimeIntrinsic>(instruction))
    target = instruction.getOperand(0);
  Space space = target ? Space(target->getType()->getPointerAddressSpace()) : Space::Flat;
  return space != Space::Local && space != Space::Private;
}

class FunctionReader {
public:
  FunctionReader(ModuleReader& module, const llvm::Function& source, const Dialect& dialect, Function& function)
      : module(module), source(source), function(function), commonFlags(flagsOf(source, dialect)),
        ranks(rankBlocks(source)), wholeWave(findWholeWaveInstructions(source)), roles(findRoles(source)) {
    function.assumed = assumedStateOf(source, dialect);
    if (std::optional<emulator::Stage> stage = stageOf(source, dialect)) {
      wholeQuadValues = findWholeQuadValues(source);
      function.entry = entryOf(source, *stage);
      function.entry->usesQuads = wholeQuadValues.has_value();
      function.entry->results = module.fieldsOf(source.getReturnType());
    }
    // In those, some lanes that store to a slot are not active.
    if (wholeWave.empty() && !function.entry)
      slots = findSlots(source);
    steeringValues = findSteeringValues(source, slots);
  }

  void read() {
    function.bounds = boundsOf(source);
    function.usesWholeWave = !wholeWave.empty();
    function.resultScalars = module.typeOf(source.getReturnType()).scalars();
    for (const llvm::BasicBlock& block : source)
      if (ranks.ofBlock.contains(&block))
        blockNumbers.try_emplace(&block, blockNumbers.size());
    function.blocks.resize(blockNumbers.size());
    readParameters();
    for (const llvm::BasicBlock& block : source)
      if (ranks.ofBlock.contains(&block))
        readBlock(block, function.blocks[blockNumbers[&block]]);
    function.isSilent =
        llvm::none_of(function.blocks, [](const Block& block) { return llvm::any_of(block.operations, mayShow); });
  }

private:
  struct Place {
    Operand operand;
    unsigned size = 0;
    unsigned usesLeft = 0; ///< 0 if it is never given back
  };

  /// Places are shared between values that live inside one block, which keeps the frames of long functions small.
  Operand operandOf(const llvm::Value* value) {
    if (auto* constant = dyn_cast<llvm::Constant>(value))
      return module.operandOf(constant, function);
    if (auto found = places.find(value); found != places.end())
      return found->second.operand;
    if (slots.directLoads.contains(value))
      return contentsOf(slots.usedBy.lookup(value));
    Place place{{module.typeOf(value->getType())}};
    place.operand.type.role = roles.lookup(value);
    auto* instruction = dyn_cast<llvm::Instruction>(value);
    auto* intrinsic = dyn_cast<llvm::IntrinsicInst>(value);
    bool reduces = intrinsic && intrinsic->getCalledFunction()->getName().starts_with("llvm.vector.reduce.");
    place.size = place.operand.type.scalars() * (reduces ? 2 : 1);
    if (instruction && livesInItsBlock(*instruction) && !steeringValues.contains(value))
      place.usesLeft = instruction->getNumUses() + 1;
    place.operand.position = reserve(place.size, place.usesLeft);
    places[value] = place;
    return place.operand;
  }

  Operand contentsOf(const llvm::AllocaInst* slot) {
    if (!places.contains(slot)) {
      Type type = module.typeOf(slots.all.at(slot).type);
      places[slot] = {{type, reserve(type.scalars(), false)}};
    }
    return places[slot].operand;
  }

  uint32_t reserve(unsigned size, bool mayShare) {
    if (mayShare && !freePlaces[size].empty())
      return freePlaces[size].pop_back_val();
    return std::exchange(function.frameSize, function.frameSize + size);
  }

  /// A value that lives only among the operations of one instruction.
  Operand temporary(const Type& type) { return temporaries.emplace_back(type, reserve(type.scalars(), true)); }

  void release(const llvm::Value* value) {
    auto found = places.find(value);
    if (found != places.end() && found->second.usesLeft && --found->second.usesLeft == 0)
      freePlaces[found->second.size].push_back(found->second.operand.position);
  }

  void readParameters() {
    for (const llvm::Argument& argument : source.args()) {
      Parameter parameter{.value = operandOf(&argument),
                          .indirect = isKernel ? argument.hasByRefAttr() : argument.hasByValAttr()};
      llvm::Type* type = parameter.indirect ? argument.getPointeeInMemoryValueType() : argument.getType();
      llvm::Align alignment = module.layout.getABITypeAlign(type);
      if (parameter.indirect)
        alignment = argument.getParamAlign().value_or(alignment);
      parameter.fields = module.fieldsOf(type);
      parameter.bytes = module.layout.getTypeAllocSize(type);
      parameter.offset = llvm::alignTo(function.argumentBytes, alignment);
      parameter.perLane = function.entry && !argument.hasInRegAttr();
      parameter.isUsed = !argument.use_empty();
      parameter.extension = argument.hasSExtAttr()   ? Extension::Sign
                            : argument.hasZExtAttr() ? Extension::Zero
                                                     : Extension::None;
      if (parameter.value.type.role != Role::None && !parameter.indirect)
        parameter.fields[0].type.role = parameter.value.type.role;
      function.argumentBytes = parameter.offset + parameter.bytes * (parameter.perLane ? 64 : 1);
      function.parameters.push_back(parameter);
      restrict(argument, argument.getRange(), argument.getNoFPClass(), source.front().front(), function.blocks[0]);
    }
  }

  /// Adds the operations that poison a value outside its declared range or classes.
  void restrict(const llvm::Value& value, const std::optional<llvm::ConstantRange>& range, unsigned classes,
                const llvm::Instruction& place, Block& block) {
    if (!range && !classes)
      return;
    Operand operand = operandOf(&value);
    Operation operation{.result = operand, .operands = {operand}, .numbers = {classes}, .source = &place};
    if (range)
      for (const llvm::APInt& bound : {range->getLower(), range->getUpper()})
        operation.operands.push_back(operandOf(llvm::ConstantInt::get(value.getContext(), bound)));
    setMeaning(operation, range ? "range" : "nofpclass");
    if (operand.type.kind != Type::Aggregate)
      block.operations.push_back(std::move(operation));
  }

  void readBlock(const llvm::BasicBlock& llvmBlock, Block& block) {
    block.operations.reserve(llvmBlock.size());
    for (const llvm::Instruction& instruction : llvmBlock) {
      if (isa<llvm::PHINode>(instruction))
        continue;
      if (const llvm::AllocaInst* slot = slots.usedBy.lookup(&instruction))
        addSlotAccess(instruction, slot, block);
      else
        addOperations(instruction, block);
      auto* call = dyn_cast<llvm::CallInst>(&instruction);
      restrict(instruction, rangeOf(instruction), call ? call->getRetNoFPClass() : 0u, instruction, block);
      for (const llvm::Value* operand : instruction.operand_values())
        release(operand);
      release(&instruction);
    }
    const llvm::Instruction* terminator = llvmBlock.getTerminator();
    for (unsigned index = 0; index < terminator->getNumSuccessors(); ++index) {
      const llvm::BasicBlock* target = terminator->getSuccessor(index);
      Edge edge{blockNumbers[target], ranks.ofBackEdge.lookup_or({&llvmBlock, target}, ranks.ofBlock[target])};
      for (const llvm::PHINode& phi : target->phis())
        edge.moves.push_back({operandOf(&phi), operandOf(phi.getIncomingValueForBlock(&llvmBlock))});
      block.edges.push_back(std::move(edge));
    }
  }

  void addOperations(const llvm::Instruction& instruction, Block& block) {
    Operation operation{.result = operandOf(&instruction), .flags = commonFlags, .source = &instruction};
    addFlags(instruction, operation.flags);
    operation.flags.steers = steeringValues.contains(&instruction);
    readInstruction(instruction, operation);
    adaptToShader(instruction, wholeQuadValues ? &*wholeQuadValues : nullptr, operation);
    if (wholeWave.contains(&instruction))
      widenToWholeWave(instruction, operation, block);
    if (auto* call = dyn_cast<llvm::CallInst>(&instruction); call && call->isInlineAsm())
      expandAssembly(*call, operation, {module, function, block, [&](const Type& type) { return temporary(type); }});
    else
      block.operations.push_back(std::move(operation));
    for (const Operand& operand : std::exchange(temporaries, {}))
      freePlaces[operand.type.scalars()].push_back(operand.position);
  }

  /// A slot is undefined when it is made, and at either end of its lifetime.
  void addSlotAccess(const llvm::Instruction& instruction, const llvm::AllocaInst* slot, Block& block) {
    if (isa<llvm::AddrSpaceCastInst>(instruction) || slots.directLoads.contains(&instruction))
      return;
    Operation operation{.result = contentsOf(slot), .source = &instruction};
    if (isa<llvm::LoadInst>(instruction))
      operation.operands = {std::exchange(operation.result, operandOf(&instruction))};
    else if (auto* store = dyn_cast<llvm::StoreInst>(&instruction))
      operation.operands = {operandOf(store->getValueOperand())};
    else
      operation.operands = {operandOf(llvm::UndefValue::get(slots.all.at(slot).type))};
    setMeaning(operation, "assign");
    block.operations.push_back(std::move(operation));
  }

  /// Makes an operation run in all lanes. What only the active lanes computed is undefined in the others.
  void widenToWholeWave(const llvm::Instruction& instruction, Operation& operation, Block& block) {
    operation.flags.wholeWave = true;
    for (const llvm::Use& use : instruction.operands()) {
      auto* producer = dyn_cast<llvm::Instruction>(use);
      auto* argument = dyn_cast<llvm::Argument>(use);
      bool isEverywhere = producer ? wholeWave.contains(producer) : !argument || argument->hasInRegAttr() || isKernel;
      if (isEverywhere || isReadInActiveLanes(use))
        continue;
      Operand narrow = operandOf(use);
      Operation widening{.result = temporary(narrow.type),
                         .operands = {narrow, operandOf(llvm::UndefValue::get(use->getType()))},
                         .flags = {.wholeWave = true},
                         .source = &instruction};
      setMeaning(widening, "llvm.amdgcn.set.inactive");
      for (Operand& operand : operation.operands)
        if (!operand.constant && operand.position == narrow.position)
          operand = widening.result;
      block.operations.push_back(std::move(widening));
    }
  }

  static std::optional<llvm::ConstantRange> rangeOf(const llvm::Instruction& instruction) {
    if (const llvm::MDNode* range = instruction.getMetadata(llvm::LLVMContext::MD_range))
      return llvm::getConstantRangeFromMetadata(*range);
    auto* call = dyn_cast<llvm::CallBase>(&instruction);
    return call ? call->getRange() : std::nullopt;
  }

  void readInstruction(const llvm::Instruction& instruction, Operation& operation) {
    if (auto* math = dyn_cast<llvm::FPMathOperator>(&instruction))
      operation.ulps = math->getFPAccuracy();
    if (auto* call = dyn_cast<llvm::CallInst>(&instruction))
      return readCall(*call, operation);
    setMeaning(operation, instruction.getOpcodeName());
    if (auto* element = dyn_cast<llvm::GetElementPtrInst>(&instruction))
      return readElementAddress(*element, operation);
    for (const llvm::Value* operand : instruction.operand_values())
      if (!isa<llvm::BasicBlock>(operand))
        operation.operands.push_back(operandOf(operand));

    if (auto* comparison = dyn_cast<llvm::CmpInst>(&instruction)) {
      operation.numbers = {comparison->getPredicate()};
      noteCompared(comparison->getOperand(1));
    } else if (auto* choice = dyn_cast<llvm::SwitchInst>(&instruction)) {
      operation.operands.resize(1);
      for (const auto& entry : choice->cases()) {
        operation.operands.push_back(operandOf(entry.getCaseValue()));
        noteCompared(entry.getCaseValue());
      }
    } else if (auto* shuffle = dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
      llvm::append_range(operation.numbers, shuffle->getShuffleMask());
    } else if (auto* extract = dyn_cast<llvm::ExtractValueInst>(&instruction)) {
      operation.numbers = {firstScalarOf(extract->getAggregateOperand()->getType(), extract->getIndices())};
    } else if (auto* insert = dyn_cast<llvm::InsertValueInst>(&instruction)) {
      operation.numbers = {firstScalarOf(insert->getType(), insert->getIndices())};
    } else {
      readAccess(instruction, operation);
    }
  }

  void readAccess(const llvm::Instruction& instruction, Operation& operation) {
    llvm::AtomicOrdering ordering = llvm::AtomicOrdering::NotAtomic;
    if (auto* load = dyn_cast<llvm::LoadInst>(&instruction)) {
      operation.fields = module.fieldsOf(load->getType());
      if (operation.result.type.role != Role::None)
        operation.fields[0].type.role = operation.result.type.role;
      operation.alignment = load->getAlign().value();
      ordering = load->getOrdering();
      // Invented values keep to the range, unless a freeze makes the others harmless and so worth trying.
      bool isFrozen = llvm::any_of(load->users(), llvm::IsaPred<llvm::FreezeInst>) &&
                      !load->hasMetadata(llvm::LLVMContext::MD_noundef);
      if (auto range = rangeOf(*load); range && range->getBitWidth() <= 64 && !isFrozen)
        operation.numbers = {range->getLower().getSExtValue(), range->getUpper().getSExtValue()};
    } else if (auto* store = dyn_cast<llvm::StoreInst>(&instruction)) {
      operation.fields = module.fieldsOf(store->getValueOperand()->getType());
      operation.alignment = store->getAlign().value();
    } else if (auto* update = dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
      setMeaning(operation, module.keep("atomicrmw." + update->getOperationName(update->getOperation()).str()));
      operation.alignment = update->getAlign().value();
      ordering = update->getOrdering();
    } else if (auto* exchange = dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
      operation.alignment = exchange->getAlign().value();
      ordering = exchange->getSuccessOrdering();
    } else if (auto* fence = dyn_cast<llvm::FenceInst>(&instruction)) {
      // The fences around a barrier say nothing that the barrier does not.
      auto scope = source.getContext().getSyncScopeName(fence->getSyncScopeID()).value_or("");
      if (!scope.starts_with("workgroup") && !scope.starts_with("wavefront"))
        ordering = fence->getOrdering();
    } else if (auto* slot = dyn_cast<llvm::AllocaInst>(&instruction)) {
      operation.numbers = {
          static_cast<int64_t>(module.layout.getTypeAllocSize(slot->getAllocatedType()).getKnownMinValue())};
      operation.alignment = slot->getAlign().value();
      if (operation.result.type.space != Space::Private)
        throw Untranslatable{"stack slots outside private memory"};
    }
    operation.flags.acquire = llvm::isAcquireOrStronger(ordering);
  }

  void readElementAddress(const llvm::GetElementPtrInst& element, Operation& operation) {
    operation.flags.inBounds = element.isInBounds();
    operation.flags.noSignedWrap = element.hasNoUnsignedSignedWrap();
    operation.flags.noUnsignedWrap = element.hasNoUnsignedWrap();
    operation.operands = {operandOf(element.getPointerOperand())};
    operation.numbers = {0};
    for (auto step = llvm::gep_type_begin(element); step != llvm::gep_type_end(element); ++step) {
      if (llvm::StructType* structure = step.getStructTypeOrNull()) {
        uint64_t index = llvm::cast<llvm::Constant>(step.getOperand())->getUniqueInteger().getZExtValue();
        operation.numbers[0] += module.layout.getStructLayout(structure)->getElementOffset(index);
      } else {
        operation.operands.push_back(operandOf(step.getOperand()));
        operation.numbers.push_back(step.getSequentialElementStride(module.layout).getKnownMinValue());
      }
    }
  }

  int64_t firstScalarOf(llvm::Type* type, llvm::ArrayRef<unsigned> indices) {
    int64_t first = 0;
    for (unsigned index : indices) {
      for (unsigned earlier = 0; earlier < index; ++earlier)
        first += module.typeOf(llvm::ExtractValueInst::getIndexedType(type, earlier)).scalars();
      type = llvm::ExtractValueInst::getIndexedType(type, index);
    }
    return first;
  }

  void noteCompared(const llvm::Value* value) {
    if (auto* constant = dyn_cast<llvm::ConstantInt>(value); constant && constant->getBitWidth() <= 64)
      function.comparedValues.push_back(constant->getSExtValue());
  }

  void readCall(const llvm::CallInst& call, Operation& operation) {
    for (const llvm::Value* argument : call.args())
      if (!argument->getType()->isMetadataTy() && !argument->getType()->isTokenTy())
        operation.operands.push_back(operandOf(argument));
    if (call.isInlineAsm())
      return;
    if (!call.getIntrinsicID()) {
      operation.operands.push_back(operandOf(call.getCalledOperand()));
      auto* callee = dyn_cast<llvm::Function>(call.getCalledOperand());
      bool agrees = !callee || callee->getCallingConv() == call.getCallingConv();
      return setMeaning(operation, agrees ? "call" : "calls in another convention than the callee's");
    }
    llvm::StringRef name = llvm::Intrinsic::getBaseName(call.getIntrinsicID());
    if (name.starts_with("llvm.amdgcn.work") && (name.ends_with(".y") || name.ends_with(".z")))
      function.dimensions = std::max(function.dimensions, name.ends_with(".z") ? 3u : 2u);
    operation.flags.atomic = name.contains(".atomic.") || name.ends_with("ds.append") || name.ends_with("ds.consume");
    if (call.getType()->isStructTy())
      operation.fields = module.fieldsOf(call.getType());
    auto* constrained = dyn_cast<llvm::ConstrainedFPIntrinsic>(&call);
    setMeaning(operation, constrained ? unconstrained(*constrained, name, operation) : std::string_view(name));
  }

  /// In the default rounding mode, a constrained intrinsic means what its plain form does.
  std::string_view unconstrained(const llvm::ConstrainedFPIntrinsic& call, llvm::StringRef name, Operation& operation) {
    auto rounding = call.getRoundingMode().value_or(llvm::RoundingMode::Dynamic);
    if (rounding != llvm::RoundingMode::Dynamic && rounding != llvm::RoundingMode::NearestTiesToEven)
      return {name.data(), name.size()};
    if (auto* comparison = dyn_cast<llvm::ConstrainedFPCmpIntrinsic>(&call)) {
      operation.numbers = {comparison->getPredicate()};
      return "fcmp";
    }
    llvm::StringRef plain = name.rsplit('.').second;
    return findMeaning(plain) ? std::string_view(plain) : module.keep("llvm." + plain.str());
  }

  ModuleReader& module;
  const llvm::Function& source;
  Function& function;
  bool isKernel = source.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL;
  Flags commonFlags;
  BlockRanks ranks;
  Slots slots;
  llvm::DenseSet<const llvm::Value*> steeringValues;
  llvm::DenseSet<const llvm::Instruction*> wholeWave;
  llvm::DenseMap<const llvm::Value*, Role> roles;
  std::optional<llvm::DenseSet<const llvm::Value*>> wholeQuadValues;
  std::vector<Operand> temporaries;
  llvm::DenseMap<const llvm::BasicBlock*, uint32_t> blockNumbers;
  llvm::DenseMap<const llvm::Value*, Place> places;
  llvm::DenseMap<unsigned, llvm::SmallVector<uint32_t>> freePlaces; ///< by size
};

} // namespace

void setMeaning(Operation& operation, std::string_view name) {
  const Meaning* meaning = findMeaning(name);
  operation.name = name;
  operation.semantics = meaning ? meaning->semantics : lacking;
}

void translateFunction(ModuleReader& reader, const llvm::Function& source, const Dialect& dialect, Function& function) {
  if (dialect.optimizes ? source.isDeclaration() : source.isDeclarationForLinker())
    return;
  try {
    FunctionReader(reader, source, dialect, function).read();
  } catch (const Untranslatable& untranslatable) {
    function.blocks.clear();
    function.lacks = untranslatable.what;
  }
}

} // namespace swell::check
