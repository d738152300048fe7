#pragma once

#include "emulator/wave.h"

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

namespace swell::emulator {

/// Deals the work-groups of a dispatch to threads, so that the result does not depend on how many there are.
///
/// One work-group at a time has the turn. It passes to the next in order when that group ends, or waits for others.
/// Later groups may run ahead, but only up to their first atomic or coherent access, or their first report. So only
/// groups that race through plain accesses can tell. A group that waits keeps its thread, and others get new ones.
class Dispatcher {
public:
  /// `prepared` is what each thread starts from.
  explicit Dispatcher(const Run& prepared);

  /// The calling thread takes part, with the paths that it has checked before.
  Outcome run(Paths& paths);

  /// Called every few thousand instructions. Like the next two, it reports `Cancelled` if the run is over.
  void checkIn(Run& run);
  void awaitTurn(Run& run);
  /// Lets the other work-groups run. `isStuck` says that this one has been in its present state before, with memory as
  /// it is now. Gives false, at once, if that holds for all that can run.
  bool yieldTurn(Run& run, bool changedMemory, bool isStuck);
  /// Counts the work-groups' changes to memory. Only the holder of the turn may ask.
  uint64_t memoryVersion() const { return version; }
  /// The flag of the GWS barrier, from before this arrival. It flips when every work-group has arrived.
  bool passGridBarrier(Run& run, bool arrives);

private:
  using Lock = std::unique_lock<std::mutex>;

  void work(Paths& paths);
  bool takeGroup(Lock& lock, Run& run, std::condition_variable& signal);
  void finishGroup(Lock& lock, Run& run, const std::exception_ptr& problem);
  bool waitForTurn(Lock& lock, Run& run);
  void passTurn(uint64_t from);
  void addThread();
  void account(Run& run);
  void stop(std::exception_ptr cause);
  void serveCaller(Lock& lock);
  template <typename Predicate>
  void waitUntil(Lock& lock, std::condition_variable& signal, Predicate isDone);

  const Run& prepared;
  std::array<uint64_t, 3> groupCounts;
  uint64_t groupCount = 1;
  std::thread::id caller = std::this_thread::get_id();

  std::mutex mutex; ///< for all below
  std::vector<std::thread> helpers;
  unsigned parallelism;
  unsigned idleThreads = 0;
  std::condition_variable hasWork;
  std::map<uint64_t, std::condition_variable*> running; ///< each work-group that has started, with what wakes it
  uint64_t nextGroup = 0;                               ///< to start
  uint64_t turn = 0;
  uint64_t frontier = 1; ///< the first work-group that has never had the turn
  uint64_t version = 0;
  uint64_t stuckInARow = 0;
  uint64_t gridBarrierArrivals = 0;
  uint64_t instructions = 0;
  std::exception_ptr failure;
  std::pair<uint64_t, std::string> warning{UINT64_MAX, ""}; ///< of the earliest work-group
};

} // namespace swell::emulator
