// The code sequences of "Memory Model" in LLVM's AMDGPUUsage, for gfx7 to gfx12.

#include "select/memory/memory_model.h"

#include "ir/intrinsics.h"
#include "ir/module.h"
#include "target/encoding/opcodes.h"
#include "target/model/counters.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Ordering;
using ir::Scope;
namespace cache = target::cache;
namespace memory = ir::spaces;

// gfx12's temporal hints.
constexpr uint8_t nonTemporalHint = 1;
constexpr uint8_t lastUseHint = 3;

bool acquires(Ordering ordering) {
  return ordering == Ordering::Acquire || ordering >= Ordering::AcquireRelease;
}

bool releases(Ordering ordering) {
  return ordering >= Ordering::Release;
}

bool isPlainVolatile(const ir::MemoryAccess& access, AccessKind kind) {
  return access.has(ir::access::Volatile) && !access.isAtomic() && kind <= AccessKind::Store &&
         spacesOf(access) != memory::lds;
}

} // namespace

void emitMemoryBarrier(Context& context) {
  constexpr int32_t anyAluInstruction = 0x40f;
  mir::Instruction& barrier = context.append(mir::Pseudo::ScheduleBarrier);
  barrier.modifiers.immediate = anyAluInstruction;
  barrier.ordered = true;
}

MemoryModel::Order MemoryModel::orderOf(const ir::MemoryAccess& access) {
  const uint8_t touched = spacesOf(access);
  const Scope widest = touched == memory::scratch ? Scope::SingleThread
                       : touched == memory::lds   ? Scope::Workgroup
                                                  : Scope::System;
  const bool own = access.has(ir::access::OneAddressSpace);
  return {std::min(access.scope, widest), own ? touched : memory::all, !own};
}

bool MemoryModel::spansCaches(Scope scope) const {
  if (scope != Scope::Workgroup)
    return scope > Scope::Workgroup;
  return context.atLeast(Generation::Gfx10) ? !context.has(Feature::CuMode) : context.has(Feature::TgSplit);
}

/// How gfx942 and gfx12 name a scope.
uint8_t MemoryModel::scopeBits(Scope scope) const {
  const unsigned level = scope < Scope::Workgroup ? 0 : unsigned(scope) - unsigned(Scope::Wavefront);
  if (context.atLeast(Generation::Gfx12))
    return spansCaches(scope) ? level << cache::scopeShift : 0;
  return (level & 1 ? cache::sc0 : 0) | (level & 2 ? cache::sc1 : 0);
}

uint8_t MemoryModel::atomicPolicy(Scope scope, AccessKind kind) const {
  if (context.atLeast(Generation::Gfx12))
    return scopeBits(scope);
  if (context.has(Feature::CacheScopeBits))
    return kind <= AccessKind::Store ? scopeBits(scope) : scope == Scope::System ? cache::sc1 : 0;
  if (kind != AccessKind::Load || !spansCaches(scope))
    return 0;
  const bool pastSecondLevel = context.subtarget.generation == Generation::Gfx10 && scope >= Scope::Agent;
  return pastSecondLevel ? cache::glc | cache::dlc : cache::glc;
}

uint8_t MemoryModel::plainPolicy(const ir::MemoryAccess& access, AccessKind kind) const {
  const Generation generation = context.subtarget.generation;
  const bool isLoad = kind == AccessKind::Load;
  const bool isVolatile = access.has(ir::access::Volatile);
  const bool nonTemporal = access.has(ir::access::NonTemporal);
  if (generation == Generation::Gfx12) {
    const uint8_t hint = isLoad && access.has(ir::access::LastUse) ? lastUseHint : nonTemporal ? nonTemporalHint : 0;
    return hint | (isVolatile ? scopeBits(Scope::System) : 0);
  }
  if (!isVolatile && !nonTemporal)
    return 0;
  if (context.has(Feature::CacheScopeBits))
    return isVolatile ? scopeBits(Scope::System) : cache::nt;
  const uint8_t noAllocation = generation == Generation::Gfx11 ? cache::dlc : 0;
  if (isVolatile)
    return noAllocation | (isLoad ? atomicPolicy(Scope::System, kind) : 0);
  return noAllocation | cache::slc | (isLoad && generation >= Generation::Gfx10 ? 0 : cache::glc);
}

uint8_t MemoryModel::cachePolicy(const ir::MemoryAccess& access, AccessKind kind) const {
  if (access.space == ir::AddressSpace::Local)
    return 0;
  if (access.ordering >= Ordering::Monotonic)
    return atomicPolicy(orderOf(access).scope, kind);
  return access.isAtomic() || kind > AccessKind::Store ? 0 : plainPolicy(access, kind);
}

bool MemoryModel::loadsToLds() {
  using enum ir::Intrinsic;
  if (!hasLoadsToLds) {
    hasLoadsToLds = false;
    for (ir::Block block : context.function.blocks())
      for (ir::Value value : context.function.instructions(block))
        if (context.function.op(value) == ir::Op::Intrinsic)
          for (ir::Intrinsic load : {global_load_lds, load_to_lds, raw_buffer_load_lds, raw_ptr_buffer_load_lds,
                                     struct_buffer_load_lds, struct_ptr_buffer_load_lds})
            *hasLoadsToLds |= context.function[value].is(load);
  }
  return *hasLoadsToLds;
}

MemoryModel::Counters MemoryModel::countersFor(Order order, bool loads, bool stores, bool releases) {
  const bool shared = order.scope >= Scope::Workgroup;
  // From gfx10, even accesses that share a cache can overtake each other.
  const bool overtaking = shared && releases && context.atLeast(Generation::Gfx10);
  const bool vector = (order.spaces & ~memory::lds) && (spansCaches(order.scope) || overtaking);
  const bool lds = shared && (order.spaces & memory::lds);
  // All waves see LDS operations in one order, so only accesses to other memory need to wait for them. A direct load
  // to LDS stands outside that order, even within its own wave.
  const bool direct = releases && (order.spaces & memory::lds) && loadsToLds();
  return {(vector && loads) || (direct && shared), vector && stores, direct || (lds && order.crossesSpaces)};
}

void MemoryModel::emitWait(Counters counters, bool optional) {
  using enum target::Counter;
  target::Wait wait;
  for (auto [wanted, counter] : {std::pair(counters.loads, Load),
                                 {counters.loads, Sample},
                                 {counters.loads, Bvh},
                                 {counters.stores, Store},
                                 {counters.lds, Lds},
                                 {counters.scalars, Scalar}})
    if (wanted)
      wait.require(physicalCounter(context.subtarget, counter), 0);
  const mir::Operand null = mir::Operand::registers(target::code::null);
  for (auto [opcode, immediate] : encodeWait(context.subtarget, wait)) {
    mir::Instruction& instruction = context.append(opcode, {}, {&null, target::info(opcode).sourceCount});
    instruction.modifiers.immediate = immediate;
    instruction.ordered = true;
    instruction.optionalWait = optional;
  }
}

void MemoryModel::emitRelease(Order order) {
  const bool hasScopes = context.has(Feature::CacheScopeBits);
  const bool writesBack = (order.spaces & memory::global) &&
                          order.scope >= (hasScopes ? Scope::Agent : Scope::System) &&
                          (context.has(buffer_wbl2) || context.has(global_wb));
  if (writesBack) {
    mir::Instruction& writeBack = context.appendOrdered(context.has(global_wb) ? global_wb : buffer_wbl2);
    if (hasScopes || context.has(global_wb))
      writeBack.modifiers.cachePolicy = scopeBits(order.scope);
  }
  emitWait(countersFor(order, true, true, true), !writesBack);
}

void MemoryModel::emitInvalidation(Order order) {
  if (!(order.spaces & memory::global) || !spansCaches(order.scope))
    return;
  if (context.has(global_inv) || context.has(buffer_inv)) {
    context.appendOrdered(context.has(global_inv) ? global_inv : buffer_inv).modifiers.cachePolicy =
        scopeBits(order.scope);
    return;
  }
  // A load that is still under way would put old data back.
  emitWait({.loads = true});
  if (context.has(buffer_gl0_inv)) {
    if (order.scope >= Scope::Agent)
      context.appendOrdered(buffer_gl1_inv);
    context.appendOrdered(buffer_gl0_inv);
  } else {
    if (order.scope == Scope::System && context.has(buffer_invl2))
      context.appendOrdered(buffer_invl2);
    // Mesa does not map memory as volatile, so the selective invalidation would miss it.
    const target::OperatingSystem os = context.function.module->os;
    const bool dropsAll =
        os == target::OperatingSystem::Mesa || os == target::OperatingSystem::Pal || !context.has(buffer_wbinvl1_vol);
    context.appendOrdered(dropsAll ? buffer_wbinvl1 : buffer_wbinvl1_vol);
  }
}

void MemoryModel::emitBefore(const ir::MemoryAccess& access, AccessKind kind) {
  if (kind == AccessKind::Load) {
    if (access.ordering == Ordering::Sequential)
      emitWait(countersFor(orderOf(access), true, true, true));
  } else if (releases(access.ordering)) {
    emitRelease(orderOf(access));
  } else if (kind == AccessKind::Store && !access.isAtomic()) {
    emitBeforeStore(cachePolicy(access, kind));
  }
}

void MemoryModel::emitBeforeStore(uint8_t cachePolicy) {
  if (!context.has(Feature::WaitsBeforeSystemScopeStores))
    return;
  if (const uint8_t system = scopeBits(Scope::System); (cachePolicy & system) == system)
    emitWait({.loads = true, .stores = true, .scalars = true});
}

void MemoryModel::emitAfter(const ir::MemoryAccess& access, AccessKind kind) {
  const bool returns = kind == AccessKind::Load || kind == AccessKind::ReturningAtomic;
  if (isPlainVolatile(access, kind))
    emitWait({.loads = returns, .stores = !returns});
  if (kind == AccessKind::Store || !acquires(access.ordering))
    return;
  const Order order = orderOf(access);
  emitWait(
      countersFor({order.scope, spacesOf(access), order.crossesSpaces}, returns, !returns, releases(access.ordering)));
  emitInvalidation(order);
}

void MemoryModel::emitFence(const ir::MemoryAccess& fence) {
  Order order{fence.scope, memory::all, !fence.has(ir::access::OneAddressSpace)};
  if (fence.has(ir::access::FenceSkipsLocal))
    order.spaces &= ~memory::lds;
  if (fence.has(ir::access::FenceSkipsGlobal))
    order.spaces &= memory::lds;
  const auto& emitted = context.machine.blocks[mir::BlockId(context.block().index)].instructions;
  const size_t before = emitted.size();
  if (releases(fence.ordering))
    emitRelease(order);
  else
    emitWait(countersFor(order, true, true, false));
  if (acquires(fence.ordering))
    emitInvalidation(order);
  if (emitted.size() == before)
    emitMemoryBarrier(context);
}

} // namespace swell::select
