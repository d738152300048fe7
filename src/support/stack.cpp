#include "support/stack.h"

#include <pthread.h>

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
  using Task = std::packaged_task<void()>;
  Task task(work);
  auto run = [](void* argument) -> void* {
    (*static_cast<Task*>(argument))();
    return nullptr;
  };
  // `llvm::thread` would abort the process where there is no room for the stack.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, needed);
  pthread_t thread;
  const int failure = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (failure)
    throw std::bad_alloc();
  pthread_join(thread, nullptr);
  task.get_future().get();
}

} // namespace swell
