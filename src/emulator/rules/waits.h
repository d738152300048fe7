#pragma once

#include "emulator/step.h"

#include <algorithm>
#include <initializer_list>

namespace swell::emulator {

/// A path along which results return. Vector and LDS results return in order, scalar ones in any order.
enum class Queue : uint8_t { Vector, Lds, Scalar };
using QueueSet = std::initializer_list<Queue>;

/// What a wave has in flight. Nothing counts as having arrived until a wait proves that it has.
class Waits {
public:
  /// Notes an instruction whose result comes along all of `queues`.
  void issue(const Wave& wave, const Step& step, QueueSet queues);
  /// The wave waited until at most `count` operations were left on the queue's counter.
  void await(Queue queue, unsigned count);
  /// Reports a use of a register whose load may not have arrived.
  void check(const Chip& chip, const Step& step) {
    if (unchecked.intersects(step.awaited))
      checkEach(chip, step);
  }

  /// Whether `check` could find anything among these registers.
  bool concerns(const RegisterSet& set) const { return unchecked.intersects(set); }

  /// Operations have the tickets 1, 2, 3… in each queue.
  uint32_t issued(Queue queue) const { return issuedCounts[size_t(queue)]; }
  uint32_t completed(Queue queue) const { return completedCounts[size_t(queue)]; }

private:
  using Tickets = std::array<uint32_t, 3>;

  struct Pending {
    Tickets tickets;
    const Step* load;
  };

  void checkEach(const Chip& chip, const Step& step);
  void checkArrived(const Chip& chip, target::Operand range, Tickets arrived, const char* use) const;

  Tickets issuedCounts{};
  Tickets completedCounts{};
  RegisterSet unchecked; ///< those that a load has written since they were last found to have arrived
  std::array<Pending, target::code::end> registers; ///< set only where `unchecked` says so
};

/// The value for `Step::awaited`.
RegisterSet registersAwaitedBy(const Step& step);

} // namespace swell::emulator
