#pragma once

#include "emulator/device.h"

namespace swell::emulator {

/// The host's side of what ROCm's device library calls hostcalls, on which `printf`, `assert` and `malloc` are built.
///
/// A wave takes a packet from a free list, fills eight words for each lane, puts it on a ready list and interrupts the
/// host. The host answers in place and clears the packet's flag [ROCm device libraries: hostcall_impl.cl, services.cl].
class HostServices {
public:
  explicit HostServices(Memory& memory) : memory(memory) {}

  /// The values of the hidden arguments.
  uint64_t hostcallBuffer();
  uint64_t heap();

  /// Answers the packets that are ready.
  void serve(const Options& options);
  /// Frees what kernels have given back, now that no thread can be using it.
  void finishDispatch();

private:
  using Slot = std::array<uint64_t, 8>;

  void continuePrint(Slot& slot, const Options& options);
  void manageMemory(Slot& slot);

  Memory& memory;
  Region* buffer = nullptr;
  uint64_t heapAddress = 0;
  std::map<uint64_t, std::vector<uint64_t>> messages; ///< that have begun, by their number
  uint64_t messageCount = 0;
  std::map<uint64_t, bool> allocations; ///< by address: whether it has been given back
};

} // namespace swell::emulator
