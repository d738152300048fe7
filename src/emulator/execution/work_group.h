#pragma once

#include "emulator/execution/executor.h"

namespace swell::emulator {

/// Runs work-groups of one dispatch one after another, in the same storage.
class WorkGroupRunner {
public:
  WorkGroupRunner(Run& run, Paths& paths) : run(run), paths(paths) {}

  /// Runs the waves in turn, until all have ended. A report leaves it with the instruction and the wave.
  void runGroup(std::array<uint32_t, 3> id);

private:
  /// What tells a work-group that waits from one that will never stop.
  struct Watch {
    uint64_t clock = 0; ///< of all its waves together, at the last look
    unsigned busyLooks = 0;
    bool changedMemory = false; ///< since it last yielded
    uint64_t memoryVersion = 0;
    std::unordered_set<uint64_t> states; ///< hashes of those that it has had with that version
  };

  void start(std::array<uint32_t, 3> id);
  void releaseBarrier();
  void yieldIfWaiting();
  bool repeatsState(uint64_t memoryVersion);
  [[noreturn]] void reportDeadlock(const Polling::Read& read) const;

  Run& run;
  Paths& paths;
  WorkGroup group;
  std::vector<Wave> waves;
  std::unique_ptr<Lanes[]> vectors; ///< of all the waves
  uint64_t nextCheckIn = 0;
  Watch watch;
};

} // namespace swell::emulator
