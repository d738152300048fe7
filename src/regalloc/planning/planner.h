#pragma once

#include "regalloc/planning/interference_matrix.h"
#include "regalloc/planning/parities.h"

namespace swell::regalloc {

/// The registers of a bank that the allocator may hand out.
struct RegisterSupply {
  RegisterMask usable;
  RegisterMask cheap;     ///< those that cost neither occupancy nor a save
  RegisterMask costly;    ///< those that this function must save for its caller
  RegisterMask preserved; ///< those that its callees keep
  unsigned step;          ///< how many more it takes when the cheap ones do not do
};

/// Says where values should go so that none has to move later. All of this is only preference.
class Planner {
public:
  Planner(const mir::Function& function, mir::Bank bank, const Lifetimes& lifetimes, const Webs& webs,
          const RegisterSupply& supply);

  /// The value's place in its web, or `noRegister` if it has no web or the web has no place yet.
  Register homeOf(mir::Value value) const;
  /// Whether that place is booked for the value at `position`, with no other claim to it.
  bool hasBooked(mir::Value value, Position position) const;
  bool isPartOfTuple(mir::Value value) const;
  RegisterMask booked(Position from, Position until) const { return interference.booked(from, until); }

  /// The place among `free` where the value, and the rest of a web that has no place yet, can stay the longest.
  Register bestPlace(mir::Value value, const RegisterMask& free, Position now);

  /// A place for a loop's phi that stays clear up to `end`, if its web has to share its present one; or `noRegister`.
  Register betterPlaceInLoop(mir::Value phi, const RegisterMask& free, Position now, Position end);

  /// Notes where a value was defined.
  void defined(mir::Value value, Register first, Position now);

private:
  struct Booking {
    Register base = noRegister;
    bool isExclusive = false;
  };

  void packTuples(const RegisterSupply& supply);
  RegisterMask basesIn(const RegisterMask& registers, unsigned width) const;
  RegisterMask blockedBases(std::span<const Web::Step> steps, Position from, Position until) const;
  Register lowest(const RegisterMask& bases, std::optional<bool> parity) const;
  Register longestStay(std::span<const Web::Step> steps, const RegisterMask& bases, Position now,
                       std::optional<bool> parity) const;
  void book(WebId id, Register base, Position from);

  const mir::Function& function;
  mir::Bank bank;
  const Lifetimes& lifetimes;
  const Webs& webs;
  RegisterMask usable;
  Parities parities;
  InterferenceMatrix interference;
  IndexMap<WebId, Booking> bookings;
};

} // namespace swell::regalloc
