#pragma once

#include "ir/function.h"

namespace swell::opt {

/// An address in a stack slot: a constant offset plus, perhaps, a variable one that is a multiple of `stride`.
struct Place {
  uint32_t slot = UINT32_MAX;
  uint32_t offset = 0;
  uint32_t stride = 0; ///< a power of two, or zero without a variable part

  explicit operator bool() const { return slot != UINT32_MAX; }
};

/// Follows the addresses of a shaped function's stack slots through offsets, and casts to and from flat pointers.
class SlotAddresses {
public:
  struct Uses {
    bool escapes = false; ///< its address goes to something other than `users`
    bool isIndexed = false;
  };

  explicit SlotAddresses(const ir::Function& function);

  Place placeOf(ir::Value pointer) const { return pointer.index < places.size() ? places[pointer] : Place(); }
  /// Where a load or a store begins.
  Place accessedPlace(ir::Value access) const;
  const Uses& uses(uint32_t slot) const { return slotUses[slot]; }
  /// The values that have a place, in the order of the program.
  std::span<const ir::Value> pointers() const { return allPointers; }
  /// Likewise the lifetime markers, and the plain loads, stores and transfers of a constant size, that touch a slot.
  std::span<const ir::Value> users() const { return allUsers; }

private:
  void inspect(ir::Value user);

  const ir::Function& function;
  IndexMap<ir::Value, Place> places;
  std::vector<Uses> slotUses;
  std::vector<ir::Value> allPointers;
  std::vector<ir::Value> allUsers;
};

/// Whether any slot is still in memory.
bool hasStackSlots(const ir::Function& function);

} // namespace swell::opt
