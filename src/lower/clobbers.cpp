#include "ir/intrinsics.h"
#include "ir/loops.h"
#include "lower/memory_passes.h"

#include <algorithm>

namespace swell::lower {

using namespace ir;

namespace {

/// Sets of objects in global memory: a bit for each `noalias` argument, and one for all the rest.
using Objects = uint64_t;
constexpr Objects sharedObjects = 1;
constexpr Objects allObjects = ~Objects(0);

/// Intrinsics that order the program but change no global memory.
constexpr Intrinsic harmlessIntrinsics[] = {
    Intrinsic::s_barrier,     Intrinsic::s_barrier_signal,    Intrinsic::s_barrier_wait, Intrinsic::wave_barrier,
    Intrinsic::sched_barrier, Intrinsic::sched_group_barrier, Intrinsic::iglp_opt,       Intrinsic::s_setprio,
};

class ClobberAnalysis {
public:
  explicit ClobberAnalysis(Function& function) : function(function), objects(function.valueCount(), allObjects) {}

  void run() {
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (function.type(value) == i64)
          objects[value] = trace(value);

    // What comes earlier in the order of blocks, or anywhere in the same nest of loops, counts as preceding.
    LoopForest loops(function);
    for (Block block : function.blocks()) {
      if (loops.isHeader(block) && !loops.parent(block))
        for (Block member : loops.blocks(block))
          for (Value value : function.instructions(member))
            written |= writtenBy(value);
      for (Value value : function.instructions(block)) {
        written |= writtenBy(value);
        if (function.op(value) == Op::Load)
          mark(function[value].memory, objects[function.operand(value, 0)]);
      }
    }
  }

private:
  Objects trace(Value value) {
    const Instruction& instruction = function[value];
    switch (instruction.op) {
    case Op::Argument:
      return newObject(function.signature.parameters[instruction.immediate]);
    case Op::GlobalAddress:
      return sharedObjects;
    case Op::PtrAdd:
    case Op::AddrSpaceCast:
      return objects[function.operand(value, 0)];
    case Op::Select:
      return objects[function.operand(value, 1)] | objects[function.operand(value, 2)];
    case Op::Phi: {
      Objects all = 0;
      for (Value operand : function.operands(value))
        if (function.op(operand) != Op::PtrAdd || function.operand(operand, 0) != value)
          all |= objects[operand];
      return all;
    }
    default:
      return allObjects;
    }
  }

  Objects newObject(const Parameter& parameter) {
    if (!parameter.pointerSpace)
      return allObjects;
    if (!parameter.noAlias || objectCount == 64)
      return sharedObjects;
    Objects object = Objects(1) << objectCount++;
    readOnly |= parameter.readOnly ? object : 0;
    return object;
  }

  Objects writtenBy(Value value) const {
    const Instruction& instruction = function[value];
    if (!(instruction.traits() & trait::Writes) || instruction.op == Op::Fence)
      return 0;
    if (instruction.op == Op::Intrinsic)
      return std::ranges::count(harmlessIntrinsics, instruction.intrinsic()) ? 0 : allObjects;
    if (!isAccess(instruction.op))
      return allObjects;
    if (isSegment(instruction.memory.space))
      return 0;
    // An atomic operation may be how another wave says that it has written something else.
    bool synchronises = instruction.memory.isAtomic() && instruction.op != Op::Store;
    return objects[function.operand(value, 0)] | (synchronises ? sharedObjects : 0);
  }

  void mark(MemoryAccess& memory, Objects read) const {
    if (memory.space != AddressSpace::Global || !memory.isSimple())
      return;
    if (!(read & ~readOnly))
      memory.flags |= access::Invariant;
    else if (!(read & written))
      memory.flags |= access::Unclobbered;
  }

  Function& function;
  IndexMap<Value, Objects> objects;
  unsigned objectCount = 1;
  Objects readOnly = 0;
  Objects written = 0;
};

} // namespace

void markUnclobberedLoads(Function& function) {
  if (isEntryPoint(function.signature.convention))
    ClobberAnalysis(function).run();
}

} // namespace swell::lower
