#include "support/stack.h"

#include <llvm/Support/thread.h>

#include <algorithm>
#include <future>

namespace swell {

void withRoomToRecurse(size_t inputBytes, llvm::function_ref<void()> work) {
  constexpr size_t stackPerInputByte = 32;
  constexpr size_t usualStack = 8 << 20;
  constexpr size_t largestStack = 1 << 30;
  size_t needed = std::min(stackPerInputByte * inputBytes, largestStack);
  if (needed <= usualStack)
    return work();
  std::packaged_task<void()> task(work);
  llvm::thread(std::optional<unsigned>(needed), [&] { task(); }).join();
  task.get_future().get();
}

} // namespace swell
