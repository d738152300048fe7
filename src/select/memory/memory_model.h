#pragma once

#include "select/context.h"

namespace swell::select {

/// What an access does, as the memory model sees it.
enum class AccessKind : uint8_t { Load, Store, ReturningAtomic, SilentAtomic };

/// The cache controls, waits, write-backs and invalidations that give accesses their ordering.
class MemoryModel {
public:
  explicit MemoryModel(Context& context) : context(context) {}

  /// The cache controls of a vector memory instruction.
  uint8_t cachePolicy(const ir::MemoryAccess& access, AccessKind kind) const;
  void emitBefore(const ir::MemoryAccess& access, AccessKind kind);
  /// The waits that a store with these cache controls needs, whatever its ordering.
  void emitBeforeStore(uint8_t cachePolicy);
  void emitAfter(const ir::MemoryAccess& access, AccessKind kind);
  void emitFence(const ir::MemoryAccess& fence);

private:
  /// Who must see what.
  struct Order {
    ir::Scope scope;
    uint8_t spaces;
    bool crossesSpaces;
  };
  struct Counters {
    bool loads = false;
    bool stores = false;
    bool lds = false;
    bool scalars = false;
  };

  static Order orderOf(const ir::MemoryAccess& access);
  /// Whether the threads of `scope` may have different first-level caches.
  bool spansCaches(ir::Scope scope) const;
  uint8_t scopeBits(ir::Scope scope) const;
  uint8_t atomicPolicy(ir::Scope scope, AccessKind kind) const;
  uint8_t plainPolicy(const ir::MemoryAccess& access, AccessKind kind) const;
  bool loadsToLds();
  Counters countersFor(Order order, bool loads, bool stores, bool releases);
  void emitWait(Counters counters, bool optional = true);
  void emitRelease(Order order);
  void emitInvalidation(Order order);

  Context& context;
  std::optional<bool> hasLoadsToLds;
};

/// Keeps memory accesses from being scheduled across this point.
void emitMemoryBarrier(Context& context);

} // namespace swell::select
