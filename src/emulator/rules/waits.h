#pragma once

#include "emulator/step.h"

#include <algorithm>
#include <initializer_list>
#include <optional>

namespace swell::emulator {

/// A path along which results return. Scalar results return in any order, and the others in order.
enum class Queue : uint8_t {
  Vector,
  Lds,
  Scalar,
  Sample, ///< from gfx12
  Export, ///< also loads of attributes, and on gfx6 the data of stores
};
using QueueSet = std::initializer_list<Queue>;

/// What a wave has in flight. Nothing counts as having arrived until a wait proves that it has.
class Waits {
public:
  /// Notes an instruction whose result comes along all of `queues`.
  void issue(const Wave& wave, const Step& step, QueueSet queues);
  /// Notes an instruction that reads some registers late, until the counter of exports says that it has.
  void issueLateRead(const Wave& wave, const Step& step, std::span<const target::Operand> ranges);
  /// The wave waited until at most `count` operations were left on the queue's counter.
  void await(Queue queue, unsigned count);
  /// Reports a use of a register whose load may not have arrived.
  void check(const Chip& chip, const Step& step) {
    if (unchecked.intersects(step.awaited))
      checkEach(chip, step);
  }

  /// Likewise for a read that the instruction does not spell out.
  void checkRead(const Chip& chip, target::Operand range) const { checkArrived(chip, range, Use::Read); }
  /// Whether `check` could find anything among these registers.
  bool concerns(const RegisterSet& set) const { return unchecked.intersects(set); }
  /// Whether a register that has passed a check may fail the next.
  bool readsLate() const { return completed(Queue::Export) != issued(Queue::Export); }

  /// Operations have the tickets 1, 2, 3… in each queue.
  uint32_t issued(Queue queue) const { return issuedCounts[size_t(queue)]; }
  uint32_t completed(Queue queue) const { return completedCounts[size_t(queue)]; }

private:
  using Tickets = std::array<uint32_t, 5>;

  enum class Use : uint8_t { Read, Write };

  struct Ticket {
    uint32_t number;
    Queue queue;
  };

  struct Pending {
    std::array<Ticket, 2> tickets; ///< they differ only for a FLAT load that takes both paths
    const Step* load;
    bool isLateRead; ///< rather than a load
  };

  void checkEach(const Chip& chip, const Step& step);
  bool isComplete(Ticket ticket) const { return ticket.number <= completed(ticket.queue); }
  /// What comes along `inOrder` is sure to arrive before this use.
  void checkArrived(const Chip& chip, target::Operand range, Use use, std::optional<Queue> inOrder = {}) const;
  [[noreturn]] void reportMissingWait(const Chip& chip, unsigned name, Ticket ticket, Use use) const;

  Tickets issuedCounts{};
  Tickets completedCounts{};
  RegisterSet unchecked; ///< those that a load has written since they were last found to have arrived
  RegisterSet readLate;  ///< these stay unchecked until all late reads are over
  std::array<Pending, target::code::end> registers; ///< set only where `unchecked` says so
};

/// The value for `Step::awaited`.
RegisterSet registersAwaitedBy(const Step& step);

} // namespace swell::emulator
