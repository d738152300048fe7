// The child leaves its answer in a file in memory. The parent needs neither the exit status, which a host that reaps
// all its children would take, nor the end of a pipe, which the host's other children could hold open.

#include "support/child_process.h"

#include "support/error.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/BinaryFormat/MsgPackReader.h>
#include <llvm/BinaryFormat/MsgPackWriter.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>

namespace swell {
namespace {

/// An answer is a list of strings. The last says how the work ended, so one that is cut short has no such word.
using Answer = std::vector<std::string>;
constexpr const char* done = "done";
constexpr const char* failed = "failed";
constexpr std::string_view stalled = "\xa7stalled"; // as MessagePack has it

constexpr int answerFile = 3;

std::string encode(const Answer& answer) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::msgpack::Writer writer(stream);
  for (const std::string& part : answer)
    writer.write(llvm::StringRef(part));
  return bytes;
}

Answer decode(llvm::StringRef bytes) {
  Answer answer;
  llvm::msgpack::Reader reader(bytes);
  for (llvm::msgpack::Object part;
       llvm::expectedToOptional(reader.read(part)) == true && part.Kind == llvm::msgpack::Type::String;)
    answer.emplace_back(part.Raw);
  return answer;
}

[[noreturn]] void exitWith(std::string_view bytes) {
  for (ssize_t written; !bytes.empty() && (written = write(answerFile, bytes.data(), bytes.size())) > 0;)
    bytes.remove_prefix(written);
  _exit(0);
}

/// A lock that another thread held during the fork, such as the guard of a static variable, is never released.
void exitIfStalled(int) {
  constexpr clock_t leastProgress = CLOCKS_PER_SEC / 2000;
  static std::atomic<clock_t> lastProgress = 0;
  static std::atomic<int> idleTicks = 0;
  clock_t now = clock();
  idleTicks = now - lastProgress.exchange(now) < leastProgress ? idleTicks + 1 : 0;
  if (idleTicks == 3)
    exitWith(stalled);
}

/// All signals are blocked on entry. Those that are meant for the host's process group stay so.
void leaveHost(int file) {
  dup2(file, answerFile);
  close_range(0, answerFile - 1, 0);
  close_range(answerFile + 1, ~0u, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  sigset_t own;
  sigemptyset(&own);
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGALRM, SIGVTALRM})
    sigaddset(&own, number);
  for (int number = 1; number < NSIG; ++number)
    std::signal(number, number == SIGALRM ? exitIfStalled : SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
  constexpr timeval tick{0, 250'000};
  constexpr itimerval timer{tick, tick};
  setitimer(ITIMER_REAL, &timer, nullptr);
  std::set_terminate([] { _exit(1); });
  std::atexit([] { _exit(1); });
}

[[noreturn]] void beChild(int file, llvm::function_ref<Answer()> work) noexcept {
  leaveHost(file);
  try {
    Answer answer = work();
    answer.emplace_back(done);
    exitWith(encode(answer));
  } catch (const std::bad_alloc&) {
    exitWith(encode({"out of memory", failed}));
  } catch (const std::exception& error) {
    exitWith(encode({error.what(), failed}));
  }
}

std::unique_ptr<llvm::MemoryBuffer> askChild(llvm::function_ref<Answer()> work) {
  int file = memfd_create("swell", MFD_CLOEXEC);
  if (file < 0)
    fail("cannot make a file for a child process: ", llvm::sys::StrError());
  llvm::scope_exit closeFile([&] { close(file); });

  sigset_t all;
  sigset_t hosts;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &hosts);
  pid_t child = fork();
  if (child == 0)
    beChild(file, work);
  int cause = errno;
  pthread_sigmask(SIG_SETMASK, &hosts, nullptr);
  if (child < 0)
    fail("cannot start a child process: ", llvm::sys::StrError(cause));

  // If the host has reaped the child, this fails, but not before the child has ended.
  llvm::sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
  auto bytes = llvm::MemoryBuffer::getOpenFile(file, "", -1);
  if (!bytes)
    fail("cannot read the answer of a child process: ", bytes.getError().message());
  return std::move(*bytes);
}

} // namespace

std::vector<std::string> runInChild(llvm::function_ref<std::vector<std::string>()> work) {
  constexpr int attempts = 4;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    std::unique_ptr<llvm::MemoryBuffer> bytes = askChild(work);
    if (std::string_view(bytes->getBuffer()) == stalled)
      continue;
    Answer answer = decode(bytes->getBuffer());
    if (answer.size() == 2 && answer.back() == failed)
      fail(answer.front());
    if (answer.empty() || answer.back() != done)
      fail("the child process that did the work crashed or was killed");
    answer.pop_back();
    return answer;
  }
  fail("the child process that did the work stalled ", attempts, " times");
}

std::function<void()> abandonChild(std::string_view message) {
  return [bytes = encode({std::string(message), failed})] { exitWith(bytes); };
}

} // namespace swell
