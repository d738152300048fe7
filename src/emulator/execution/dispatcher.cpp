#include "emulator/execution/dispatcher.h"

#include "emulator/execution/work_group.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/MathExtras.h>

#include <cfenv>
#include <utility>

namespace swell::emulator {

namespace {

/// A shorter run would gain little from threads.
constexpr double instructionsWorthThreads = 200'000;
/// Work-groups that run ahead by less than this lose more in handing over the turn.
constexpr uint64_t worthwhileLead = 2000;
constexpr ptrdiff_t mostWaitingGroups = 512;

} // namespace

Dispatcher::Dispatcher(const Run& prepared) : prepared(prepared) {
  const Dispatch& dispatch = prepared.dispatch;
  for (unsigned axis = 0; axis < 3; ++axis) {
    groupCounts[axis] = (dispatch.grid[axis] - 1) / dispatch.block[axis] + 1;
    groupCount = llvm::SaturatingMultiply(groupCount, groupCounts[axis]);
  }
  // Callbacks that see the waves' work expect it in order.
  const Options& options = prepared.options;
  bool isWatched = options.trace || options.watchStores || options.setLds || prepared.memory.isFilledLazily();
  parallelism = isWatched ? 1 : unsigned(std::clamp<uint64_t>(options.threads, 1, groupCount));
}

Outcome Dispatcher::run(Paths& paths) {
  // The program that calls may flush denormals, or round otherwise. New threads inherit these settings.
  std::fenv_t environment;
  std::fegetenv(&environment);
  std::fesetenv(FE_DFL_ENV);
  llvm::scope_exit restore([&] { std::fesetenv(&environment); });
  work(paths);
  for (std::thread& helper : helpers)
    helper.join();
  Outcome outcome{.instructions = instructions, .warning = warning.second};
  try {
    if (failure)
      std::rethrow_exception(failure);
  } catch (const Report& report) {
    outcome.status = report.status;
    outcome.report = report.message;
  }
  return outcome;
}

void Dispatcher::work(Paths& paths) {
  Run run = prepared;
  run.dispatcher = this;
  WorkGroupRunner runner(run, paths);
  std::condition_variable signal;
  Lock lock(mutex);
  while (takeGroup(lock, run, signal)) {
    lock.unlock();
    uint64_t row = run.groupNumber / groupCounts[0];
    std::exception_ptr problem;
    try {
      runner.runGroup(
          {uint32_t(run.groupNumber % groupCounts[0]), uint32_t(row % groupCounts[1]), uint32_t(row / groupCounts[1])});
    } catch (...) {
      problem = std::current_exception();
    }
    lock.lock();
    finishGroup(lock, run, problem);
  }
  hasWork.notify_all();
}

bool Dispatcher::takeGroup(Lock& lock, Run& run, std::condition_variable& signal) {
  auto isOver = [&] { return failure || (nextGroup == groupCount && running.empty()); };
  auto mayStart = [&] {
    return nextGroup < groupCount &&
           (turn == nextGroup || std::distance(running.lower_bound(frontier), running.end()) + 1 < parallelism);
  };
  ++idleThreads;
  waitUntil(lock, hasWork, [&] { return isOver() || mayStart(); });
  --idleThreads;
  if (isOver())
    return false;
  run.groupNumber = nextGroup++;
  run.hasTurn = turn == run.groupNumber;
  running[run.groupNumber] = &signal;
  account(run);
  run.groupStart = run.instructions;
  return true;
}

void Dispatcher::finishGroup(Lock& lock, Run& run, const std::exception_ptr& problem) {
  if (problem && waitForTurn(lock, run))
    stop(problem);
  account(run);
  running.erase(run.groupNumber);
  if (!run.warning.empty())
    warning = std::min(warning, {run.groupNumber, run.warning});
  if (turn != run.groupNumber)
    return;
  ++version;
  stuckInARow = 0;
  passTurn(run.groupNumber);
}

void Dispatcher::passTurn(uint64_t from) {
  auto later = running.upper_bound(from);
  if (later != running.end() && later->first < frontier) {
    turn = later->first;
  } else {
    // Groups that ran ahead to their end need no turn.
    frontier = later != running.end() ? later->first : nextGroup;
    if (frontier < groupCount && std::distance(running.begin(), later) < mostWaitingGroups)
      turn = frontier++;
    else if (!running.empty())
      turn = running.begin()->first;
  }
  if (auto holder = running.find(turn); holder != running.end())
    holder->second->notify_one();
}

/// Gives false if the run is over.
bool Dispatcher::waitForTurn(Lock& lock, Run& run) {
  waitUntil(lock, *running.at(run.groupNumber), [&] { return failure || turn == run.groupNumber; });
  run.hasTurn = !failure;
  return run.hasTurn;
}

void Dispatcher::awaitTurn(Run& run) {
  if (run.hasTurn)
    return;
  Lock lock(mutex);
  if (turn != run.groupNumber && run.instructions - run.groupStart < worthwhileLead)
    parallelism = 1;
  if (!waitForTurn(lock, run))
    report(Status::Cancelled, "the run is over");
}

bool Dispatcher::yieldTurn(Run& run, bool changedMemory, bool isStuck) {
  Lock lock(mutex);
  version += changedMemory;
  stuckInARow = isStuck ? stuckInARow + 1 : 0;
  if (stuckInARow > 2 * running.size())
    return false;
  run.hasTurn = false;
  passTurn(run.groupNumber);
  if (turn == nextGroup && idleThreads)
    hasWork.notify_one();
  else if (turn == nextGroup)
    addThread();
  if (!waitForTurn(lock, run))
    report(Status::Cancelled, "the run is over");
  return true;
}

bool Dispatcher::passGridBarrier(Run& run, bool arrives) {
  awaitTurn(run);
  bool flag = gridBarrierArrivals / groupCount % 2;
  gridBarrierArrivals += arrives;
  return flag;
}

void Dispatcher::checkIn(Run& run) {
  Lock lock(mutex);
  account(run);
  serveCaller(lock);
  if (failure)
    report(Status::Cancelled, "the run is over");
  double expected = double(instructions) / double(nextGroup) * double(groupCount);
  while (expected >= instructionsWorthThreads && helpers.size() + 1 < parallelism && !failure)
    addThread();
}

void Dispatcher::addThread() {
  if (failure)
    return;
  try {
    helpers.emplace_back([this] {
      Paths paths;
      work(paths);
    });
  } catch (const std::system_error& error) {
    stop(std::make_exception_ptr(Report{Status::Unsupported, concat("cannot start a thread: ", error.what())}));
  }
}

void Dispatcher::account(Run& run) {
  instructions += run.instructions - run.accounted;
  run.groupStart += instructions - run.instructions;
  run.instructions = run.accounted = instructions;
}

void Dispatcher::stop(std::exception_ptr cause) {
  if (!failure)
    failure = std::move(cause);
  for (auto [group, signal] : running)
    signal->notify_one();
  hasWork.notify_all();
}

/// The options ask for these callbacks on the thread that started the run.
void Dispatcher::serveCaller(Lock& lock) {
  const Options& options = prepared.options;
  if (std::this_thread::get_id() != caller)
    return;
  double share = double(nextGroup - running.size()) / double(groupCount);
  lock.unlock();
  if (options.progress)
    options.progress(share);
  bool isCancelled = options.isCancelled && options.isCancelled();
  lock.lock();
  if (isCancelled)
    stop(std::make_exception_ptr(Report{Status::Cancelled, "the run was cancelled"}));
}

template <typename Predicate>
void Dispatcher::waitUntil(Lock& lock, std::condition_variable& signal, Predicate isDone) {
  if (std::this_thread::get_id() != caller)
    return signal.wait(lock, isDone);
  while (!isDone() && !signal.wait_for(lock, std::chrono::milliseconds(20), isDone))
    serveCaller(lock);
}

} // namespace swell::emulator
