// Traces each address to the objects that it may point into: `noalias` arguments, stack slots and LDS variables. That
// numbers the accesses that touch one object alone, and finds the loads of global memory that no write can precede,
// which the scalar cache may serve. It needs shaped control flow, and pointers that still lead to the arguments.

#include "ir/analysis/loops.h"
#include "ir/intrinsics.h"
#include "ir/module.h"
#include "opt/passes.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <bit>

namespace swell::opt {

using namespace ir;

namespace {

/// Sets of objects: a bit for each `noalias` argument, stack slot and LDS variable, and one for all the rest.
using Objects = uint64_t;
constexpr Objects sharedObjects = 1;
constexpr Objects allObjects = ~Objects(0);

/// Intrinsics that order the program but change no global memory.
constexpr Intrinsic harmlessIntrinsics[] = {
    Intrinsic::s_barrier,      Intrinsic::s_barrier_signal,
    Intrinsic::s_barrier_wait, Intrinsic::wave_barrier,
    Intrinsic::sched_barrier,  Intrinsic::sched_group_barrier,
    Intrinsic::iglp_opt,       Intrinsic::s_setprio,
    Intrinsic::export_,        Intrinsic::export_compr,
    Intrinsic::export_row,     Intrinsic::kill,
    Intrinsic::keep_lanes,     Intrinsic::retire_lanes,
    Intrinsic::live_mask,      Intrinsic::live_quads,
    Intrinsic::ps_live,        Intrinsic::wake_helpers,
    Intrinsic::init_exec,      Intrinsic::init_exec_from_input,
};

/// Intrinsics with an operand that points into LDS.
constexpr std::pair<Intrinsic, unsigned> localPointers[] = {
    {Intrinsic::ds_read_tr4_b64, 0},        {Intrinsic::ds_read_tr6_b96, 0},
    {Intrinsic::ds_read_tr8_b64, 0},        {Intrinsic::ds_read_tr16_b64, 0},
    {Intrinsic::global_load_lds, 1},        {Intrinsic::load_to_lds, 1},
    {Intrinsic::raw_buffer_load_lds, 1},    {Intrinsic::raw_ptr_buffer_load_lds, 1},
    {Intrinsic::struct_buffer_load_lds, 1}, {Intrinsic::struct_ptr_buffer_load_lds, 1},
};

std::optional<unsigned> localPointerOf(const Instruction& instruction) {
  for (auto [intrinsic, operand] : localPointers)
    if (instruction.is(intrinsic))
      return operand;
  return std::nullopt;
}

/// A resource may cover any object.
bool loadsBuffer(const Instruction& instruction) {
  return instruction.op == Op::Intrinsic && info(instruction.intrinsic()).buffer.action == BufferAction::Load &&
         !instruction.hasSideEffects();
}

/// Whether the instruction may tell one wave that another has written something.
bool synchronizes(const Instruction& instruction) {
  return instruction.memory.ordering > Ordering::Monotonic || instruction.is(Intrinsic::s_barrier) ||
         instruction.is(Intrinsic::s_barrier_signal) || instruction.is(Intrinsic::s_barrier_wait);
}

/// Whether it makes visible the writes of other work-groups, which may belong to other kernels. It does not
/// invalidate the scalar cache.
bool acquiresFromAfar(const Instruction& instruction) {
  const MemoryAccess& memory = instruction.memory;
  return (memory.ordering == Ordering::Acquire || memory.ordering >= Ordering::AcquireRelease) &&
         memory.scope >= Scope::Agent;
}

class ObjectAnalysis {
public:
  explicit ObjectAnalysis(Function& function) : function(function), objects(function.valueCount(), allObjects) {}

  void numberObjects() {
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        Instruction& instruction = function[value];
        objects[value] = trace(value);
        std::optional<unsigned> pointer = isAccess(instruction.op)          ? std::optional(0u)
                                          : instruction.op == Op::Intrinsic ? localPointerOf(instruction)
                                                                            : std::nullopt;
        const Objects touched = pointer ? objects[function.operand(value, *pointer)] : 0;
        instruction.memory.object = std::has_single_bit(touched) ? uint8_t(std::bit_width(touched)) : 0;
      }
    }
  }

  void markUnclobberedLoads() {
    // Another wave may take another way, so a write that it publishes anywhere may precede what follows any barrier.
    const LoopForest& loops = loopsOf(function);
    Objects published = 0;
    walk(
        loops,
        [&](Value value) {
          written |= writtenBy(value);
          published |= synchronizes(function[value]) ? written : 0;
          readOnly = acquiresFromAfar(function[value]) ? 0 : readOnly;
        },
        [](Value) {});
    written = 0;
    walk(
        loops, [&](Value value) { written |= writtenBy(value) | (synchronizes(function[value]) ? published : 0); },
        [&](Value load) {
          if (function.op(load) == Op::Load)
            mark(function[load].memory, objects[function.operand(load, 0)]);
          else if (!written)
            function[load].memory.flags |= access::Unclobbered;
        });
  }

private:
  /// Visits each load after noting all that may precede it: what comes earlier, or anywhere in its nest of loops.
  void walk(const LoopForest& loops, auto note, auto visit) {
    for (Block block : function.blocks()) {
      if (loops.isHeader(block) && !loops.parent(block))
        for (Block member : loops.blocks(block))
          for (Value value : function.instructions(member))
            note(value);
      for (Value value : function.instructions(block)) {
        note(value);
        if (function.op(value) == Op::Load || loadsBuffer(function[value]))
          visit(value);
      }
    }
  }

  Objects trace(Value value) {
    const Instruction& instruction = function[value];
    switch (instruction.op) {
    case Op::Argument:
      return objectOf(function.signature.parameters[instruction.immediate]);
    case Op::GlobalAddress: {
      // Only a kernel's arguments cannot point to a variable in LDS, and those without a size all share one place.
      const Symbol& symbol = function.module->symbols[instruction.symbol()];
      bool isApart = function.isKernel() && symbol.space == AddressSpace::Local && symbol.isDefined &&
                     symbol.bytes > 0 && !symbol.absoluteAddress && symbol.kind == Symbol::Kind::Variable;
      return isApart ? namedObject(instruction) : symbol.kind == Symbol::Kind::Alias ? allObjects : sharedObjects;
    }
    case Op::StackAddress:
      return namedObject(instruction);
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

  Objects newObject() { return objectCount < 64 ? Objects(1) << objectCount++ : sharedObjects; }

  Objects namedObject(const Instruction& address) {
    Objects& object = named[{unsigned(address.op), address.immediate}];
    return object ? object : object = newObject();
  }

  Objects objectOf(const Parameter& parameter) {
    if (!parameter.pointerSpace)
      return allObjects;
    Objects object = parameter.noAlias ? newObject() : sharedObjects;
    readOnly |= parameter.readOnly && function.isKernel() ? object & ~sharedObjects : 0;
    return object;
  }

  Objects writtenBy(Value value) const {
    const Instruction& instruction = function[value];
    if (acquiresFromAfar(instruction))
      return allObjects;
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
    if (memory.has(access::Invariant | access::Unclobbered))
      memory.scopes = {}; // so that equal loads are numbered alike
  }

  Function& function;
  IndexMap<Value, Objects> objects;
  llvm::DenseMap<std::pair<unsigned, uint64_t>, Objects> named;
  unsigned objectCount = 1;
  Objects readOnly = 0;
  Objects written = 0;
};

} // namespace

void numberObjects(Function& function) {
  ObjectAnalysis(function).numberObjects();
}

void analyzeMemoryObjects(Function& function) {
  ObjectAnalysis analysis(function);
  analysis.numberObjects();
  if (isEntryPoint(function.signature.convention))
    analysis.markUnclobberedLoads();
}

} // namespace swell::opt
