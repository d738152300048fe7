// Finds where flat pointers point, by sparse dataflow from casts and from what the host passed, and retargets their
// accesses (after Wu et al., CGO 2016). It sees only pointers in registers, so it gains from promoted stack slots.

#include "ir/builder.h"
#include "opt/passes.h"
#include "support/multimap.h"

#include <optional>

namespace swell::opt {

using namespace ir;

namespace {

/// Where a flat pointer points. Nothing stands for "no evidence yet", and `Flat` for "anywhere".
using Origin = std::optional<AddressSpace>;

Origin meet(Origin a, Origin b) {
  if (!a || !b)
    return a ? a : b;
  if (*a == *b)
    return a;
  auto isGlobal = [](AddressSpace space) { return space == AddressSpace::Global || space == AddressSpace::Constant; };
  return isGlobal(*a) && isGlobal(*b) ? AddressSpace::Global : AddressSpace::Flat;
}

bool isCopy(Op op) {
  return op == Op::MemCopy || op == Op::MemMove;
}

bool hasFlatAddress(const Instruction& instruction) {
  if (isCopy(instruction.op) && instruction.memory.sourceSpace == AddressSpace::Flat)
    return true;
  return (isAccess(instruction.op) || isTransfer(instruction.op)) && instruction.memory.space == AddressSpace::Flat;
}

class AddressSpaceInference {
public:
  explicit AddressSpaceInference(Function& function)
      : function(function), origins(function.valueCount()), derived(function.valueCount()),
        segmentPointers(function.valueCount()) {}

  void run(std::span<const Value> accesses) {
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (function.type(value) == i64)
          visit(value);
    while (!changed.empty()) {
      Value value = changed.pop_back_val();
      for (Value user : derived[value])
        lower(user, origins[value]);
    }
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (value.index < origins.size() && origins[value] && isSegment(*origins[value]))
          buildSegmentPointer(value);
    for (Value access : accesses)
      retarget(access);
  }

private:
  void lower(Value value, Origin origin) {
    Origin merged = meet(origins[value], origin);
    if (merged != origins[value])
      changed.push_back(value);
    origins[value] = merged;
  }

  void derive(Value value, Value source) {
    if (function.isConstant(source))
      lower(value, AddressSpace::Flat);
    else
      derived.add(source, value);
  }

  void visit(Value value) {
    const Instruction& instruction = function[value];
    std::span<const Value> operands = function.operands(value);
    switch (instruction.op) {
    case Op::PtrAdd:
      return derive(value, operands[0]);
    case Op::Select:
    case Op::Phi:
      for (Value operand : operands.subspan(instruction.op == Op::Select))
        derive(value, operand);
      return;
    case Op::AddrSpaceCast: {
      AddressSpace source = instruction.memory.sourceSpace;
      bool isPlain = source != AddressSpace::Region && source <= AddressSpace::Private;
      return lower(value, isPlain ? source : AddressSpace::Flat);
    }
    default:
      return lower(value, isFromHost(instruction) ? AddressSpace::Global : AddressSpace::Flat);
    }
  }

  /// The host knows no address in LDS or scratch.
  bool isFromHost(const Instruction& instruction) const {
    if (instruction.op == Op::Argument)
      return function.isKernel() && function.signature.parameters[instruction.immediate].pointerSpace.has_value();
    return instruction.op == Op::Load && instruction.memory.space == AddressSpace::Constant;
  }

  /// A segment's address is the low half of the flat one, unless that is null and so never accessed.
  void buildSegmentPointer(Value pointer) {
    Builder builder(function);
    builder.insertAfter(pointer);
    Value source = function.operand(pointer, 0);
    if (function.op(pointer) == Op::AddrSpaceCast)
      segmentPointers[pointer] = source;
    else if (function.op(pointer) == Op::PtrAdd)
      segmentPointers[pointer] =
          builder.ptrAdd(segmentPointers[source], builder.trunc(i32, function.operand(pointer, 1)));
    else
      segmentPointers[pointer] = builder.trunc(i32, pointer);
  }

  void retarget(Value access) {
    Instruction& instruction = function[access];
    retarget(access, 0, instruction.memory.space, instruction.op != Op::Load);
    if (isCopy(instruction.op))
      retarget(access, 1, instruction.memory.sourceSpace, false);
  }

  void retarget(Value access, unsigned operand, AddressSpace& space, bool writes) {
    Value address = function.operand(access, operand);
    Origin origin = space == AddressSpace::Flat ? origins[address] : std::nullopt;
    if (!origin)
      return;
    space = origin == AddressSpace::Constant && writes ? AddressSpace::Global : *origin;
    if (isSegment(*origin))
      function.setOperand(access, operand, segmentPointers[address]);
  }

  Function& function;
  IndexMap<Value, Origin> origins;
  IndexMultiMap<Value, Value> derived;
  IndexMap<Value, Value> segmentPointers;
  llvm::SmallVector<Value> changed;
};

} // namespace

void inferAddressSpaces(Function& function) {
  std::vector<Value> accesses;
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (hasFlatAddress(function[value]))
        accesses.push_back(value);
  if (accesses.empty())
    return;
  AddressSpaceInference(function).run(accesses);
  removeDeadCode(function);
}

} // namespace swell::opt
