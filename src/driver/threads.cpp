// Spreads a module's functions over threads.

#include "driver/threads.h"

#include "driver/passes.h"
#include "support/error.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <numeric>
#include <thread>

namespace swell::driver {
namespace {

class JobQueue {
public:
  JobQueue(ir::Module& module, const Options& options, size_t passCount)
      : module(module), options(options), passCount(passCount), jobs(module.functions.size()), order(jobs.size()) {
    for (size_t index = 0; index < jobs.size(); ++index) {
      jobs[index].size = module.functions[index]->valueCount();
      totalSize += jobs[index].size;
    }
    // With the largest first, no thread is left alone with a long job at the end.
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return jobs[index].size; });
  }

  unsigned threadCount() const {
    // Starting a thread costs about as much as compiling a tenth of this.
    constexpr uint64_t valuesPerThread = 2000;
    if (options.threads || jobs.empty())
      return std::clamp<size_t>(jobs.size(), 1, std::max(options.threads, 1u));
    uint64_t largest = jobs[order.front()].size;
    uint64_t useful = 1 + (totalSize - largest) / std::max(valuesPerThread, largest / 4);
    return std::min<uint64_t>(useful, options.mostThreads());
  }

  void work(std::span<double> seconds) {
    for (size_t turn = nextTurn++; turn < order.size(); turn = nextTurn++)
      if (order[turn] < failed)
        run(order[turn], seconds);
  }

  std::vector<emit::FunctionCode> collect(std::string* listings) {
    std::vector<emit::FunctionCode> code;
    code.reserve(jobs.size());
    for (size_t index = 0; index < jobs.size(); ++index) {
      if (listings)
        *listings += jobs[index].result.listings;
      try {
        if (jobs[index].error)
          std::rethrow_exception(jobs[index].error);
      } catch (const Error& error) {
        fail("in function '", module.functions[index]->name(), "': ", error.what());
      } catch (const std::bad_alloc&) {
        fail("in function '", module.functions[index]->name(), "': out of memory");
      }
      code.push_back(std::move(jobs[index].result.code));
    }
    return code;
  }

private:
  struct Job {
    uint64_t size = 0;
    CompiledFunction result;
    std::exception_ptr error;
  };

  void run(size_t index, std::span<double> seconds) {
    Job& job = jobs[index];
    auto afterPass = [&] {
      if (options.progress)
        options.progress(double(done += job.size) / double(totalSize * passCount));
    };
    try {
      compileFunction(*module.functions[index], options, job.result, seconds, afterPass);
    } catch (...) {
      job.error = std::current_exception();
      failed = index;
    }
  }

  ir::Module& module;
  const Options& options;
  size_t passCount;
  std::vector<Job> jobs;
  std::vector<size_t> order;
  uint64_t totalSize = 0;
  std::atomic<size_t> nextTurn = 0;
  std::atomic<size_t> failed = SIZE_MAX; ///< a function with an error, which makes those after it pointless
  std::atomic<uint64_t> done = 0;        ///< values times passes
};

} // namespace

std::vector<emit::FunctionCode> compileFunctions(ir::Module& module, const Options& options, std::string* listings,
                                                 std::span<double> seconds, llvm::function_ref<void()> meanwhile) {
  JobQueue queue(module, options, seconds.size());
  std::vector<std::vector<double>> times(queue.threadCount() - 1, std::vector<double>(seconds.size()));
  {
    std::vector<std::jthread> helpers;
    helpers.reserve(times.size());
    for (std::vector<double>& time : times)
      helpers.emplace_back([&] { queue.work(time); });
    meanwhile();
    queue.work(seconds);
  }
  for (const std::vector<double>& time : times)
    std::ranges::transform(seconds, time, seconds.begin(), std::plus());
  return queue.collect(listings);
}

} // namespace swell::driver
