#include "support/child_process.h"
#include "support/error.h"

#include <gtest/gtest.h>

#include <csignal>
#include <latch>
#include <mutex>
#include <thread>

namespace swell {
namespace {

using Strings = std::vector<std::string>;

std::string errorOf(void (*work)()) {
  try {
    runInChild([&] {
      work();
      return Strings();
    });
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(ChildProcess, ReturnsAnyBytes) {
  const Strings parts = {"", std::string(3 << 20, '\0'), "failed"};
  EXPECT_EQ(runInChild([&] { return Strings(parts); }), parts);
}

TEST(ChildProcess, EveryOtherEndIsAnError) {
  EXPECT_EQ(errorOf([] { fail("refused"); }), "refused");
  EXPECT_EQ(errorOf([] { abandonChild("given up")(); }), "given up");
  for (void (*work)() : {+[] { std::abort(); }, +[] { std::raise(SIGSEGV); }, +[] { std::exit(0); }})
    EXPECT_EQ(errorOf(work), "the child process that did the work crashed or was killed");
}

TEST(ChildProcess, WorksForAHostThatIgnoresItsChildren) {
  auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(runInChild([] { return Strings{"answer"}; }), Strings{"answer"});
  std::signal(SIGCHLD, before);
}

TEST(ChildProcess, OutlastsALockThatWasHeldDuringTheFork) {
  static std::latch locked(1);
  static std::atomic<bool> hasForked = false;
  pthread_atfork(
      nullptr,
      [] {
        hasForked = true;
        hasForked.notify_all();
      },
      nullptr);
  std::mutex mutex;
  std::jthread holder([&] {
    std::scoped_lock lock(mutex);
    locked.count_down();
    hasForked.wait(false);
  });
  locked.wait();
  auto work = [&] {
    std::scoped_lock lock(mutex);
    return Strings{"answer"};
  };
  EXPECT_EQ(runInChild(work), Strings{"answer"});
}

} // namespace
} // namespace swell
