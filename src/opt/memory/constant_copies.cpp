// A front end copies a kernel's struct argument, or a local table's initialiser, to the stack. If nothing else writes
// the slot, its reads can go to the original, and an index then needs no private memory. It assumes a shaped function
// whose address spaces are inferred.

#include "ir/builder.h"
#include "ir/module.h"
#include "opt/memory/slot_addresses.h"
#include "opt/passes.h"

namespace swell::opt {

using namespace ir;

namespace {

class CopyBypass {
public:
  explicit CopyBypass(Function& function)
      : function(function), builder(function), addresses(function), slots(function.stackSlots.size()),
        originals(function.valueCount()) {}

  void run() {
    for (Value user : addresses.users())
      if (function.op(user) != Op::Load && !function[user].isLifetimeMarker())
        noteWrite(user);
    bool changed = false;
    for (Value pointer : addresses.pointers())
      changed |= follow(pointer);
    if (!changed)
      return;
    for (Value user : addresses.users())
      redirect(user);
    removeDeadCode(function);
  }

private:
  struct Slot {
    unsigned writes = 0;
    Value source; ///< an argument or a variable
    uint64_t offset = 0;
    MemoryAccess reading;
  };

  void noteWrite(Value write) {
    const Instruction& instruction = function[write];
    const Place place = addresses.placeOf(function.operand(write, 0));
    if (!place)
      return;
    Slot& slot = slots[place.slot];
    ++slot.writes;
    if (instruction.op != Op::MemCopy || instruction.memory.sourceSpace != AddressSpace::Constant || place.offset ||
        place.stride || !function.isConstant(function.operand(write, 2), function.stackSlots[place.slot].bytes))
      return;
    Value source = function.operand(write, 1);
    if (function.op(source) == Op::AddrSpaceCast)
      source = function.operand(source, 0);
    if (function.op(source) == Op::PtrAdd && function.isConstant(function.operand(source, 1))) {
      slot.offset = function[function.operand(source, 1)].immediate;
      source = function.operand(source, 0);
    }
    // The original must be there to read even where the copy was not made.
    const Instruction& base = function[source];
    const bool isArgument = base.op == Op::Argument && function.signature.parameters[base.immediate].byReference;
    if (base.type == i64 && (isArgument || base.op == Op::GlobalAddress))
      slot.source = source;
    slot.reading = instruction.memory.ofSource();
  }

  /// Builds the pointer into the original that stands for one into a slot.
  bool follow(Value pointer) {
    const uint32_t index = addresses.placeOf(pointer).slot;
    const Slot& slot = slots[index];
    if (slot.writes != 1 || !slot.source || addresses.uses(index).escapes)
      return false;
    builder.insertAfter(pointer);
    if (function.op(pointer) == Op::StackAddress) {
      const bool isArgument = function.op(slot.source) == Op::Argument;
      originals[pointer] =
          builder.ptrAdd(isArgument ? slot.source : builder.append(function[slot.source], {}), slot.offset);
      function.stackSlots[index].bytes = 0;
      return true;
    }
    originals[pointer] = originals[function.operand(pointer, 0)];
    if (function.op(pointer) == Op::PtrAdd)
      originals[pointer] = builder.ptrAdd(originals[pointer], builder.sext(i64, function.operand(pointer, 1)));
    return true;
  }

  void redirect(Value user) {
    MemoryAccess& memory = function[user].memory;
    const bool isLoad = function.op(user) == Op::Load;
    if (!isLoad && originals[function.operand(user, 0)])
      return function.remove(user);
    if (!isLoad && !isTransfer(function.op(user)))
      return;
    const unsigned operand = isLoad ? 0 : 1;
    const Value pointer = function.operand(user, operand);
    if (!originals[pointer])
      return;
    const Place place = isLoad ? addresses.accessedPlace(user) : addresses.placeOf(pointer);
    const MemoryAccess reading = slots[place.slot].reading.slice(place.offset | place.stride, memory.bytes);
    function.setOperand(user, operand, originals[pointer]);
    if (isLoad) {
      memory = reading;
      memory.scopes = {};
    } else {
      memory.sourceSpace = reading.space;
      memory.sourceAlignmentLog2 = reading.alignmentLog2;
    }
  }

  Function& function;
  Builder builder;
  SlotAddresses addresses;
  std::vector<Slot> slots;
  IndexMap<Value, Value> originals;
};

} // namespace

void bypassConstantCopies(Function& function) {
  if (hasStackSlots(function))
    CopyBypass(function).run();
}

} // namespace swell::opt
