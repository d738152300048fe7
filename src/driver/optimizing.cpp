// Takes a module through the optimiser, one level of the call graph after another, each on as many threads as help.

#include "driver/optimizing.h"

#include "driver/stopwatch.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "opt/calls/module_passes.h"
#include "opt/optimizer.h"
#include "support/error.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace swell::driver {
namespace {

class Optimization {
public:
  Optimization(const Options& options, std::string* listings) : options(options), listings(listings) {
    for (std::string_view name : opt::optimizerPassNames())
      times.push_back({name, 0});
  }

  using Action = llvm::function_ref<void(ir::Function&, opt::AfterPass)>;

  void forEach(std::span<ir::Function* const> functions, Action action) {
    std::vector<Job> jobs(functions.size());
    std::atomic<size_t> next = 0;
    auto work = [&] {
      for (size_t index = next++; index < jobs.size(); index = next++)
        run(*functions[index], jobs[index], action);
    };
    {
      std::vector<std::jthread> helpers(threadsFor(functions) - 1);
      for (std::jthread& helper : helpers)
        helper = std::jthread(work);
      work();
    }
    for (auto [function, job] : llvm::zip(functions, jobs))
      collect(*function, job);
  }

  std::vector<PassTime> times;

private:
  struct Job {
    std::string listings;
    std::vector<double> seconds;
    std::exception_ptr error;
  };

  size_t threadsFor(std::span<ir::Function* const> functions) const {
    constexpr uint64_t valuesPerThread = 8000;
    uint64_t values = 0;
    for (const ir::Function* function : functions)
      values += function->valueCount();
    const uint64_t useful = options.threads ? functions.size() : std::min(values / valuesPerThread, functions.size());
    return std::clamp<uint64_t>(useful, 1, options.mostThreads());
  }

  void run(ir::Function& function, Job& job, Action action) const {
    Stopwatch stopwatch;
    job.seconds.resize(options.timePasses ? times.size() : 0);
    try {
      action(function, [&](size_t pass) {
        if (options.timePasses)
          job.seconds[pass] += stopwatch.lap();
        inspect(function, times[pass].name, job);
      });
    } catch (...) {
      job.error = std::current_exception();
    }
  }

  void inspect(const ir::Function& function, std::string_view pass, Job& job) const {
    if (options.printsAfter(pass))
      append(job.listings, "; ", function.name(), " after ", pass, '\n', print(function), '\n');
    try {
      if (options.verify)
        verify(function);
    } catch (const Error& error) {
      fail(error.what(), ", after pass '", pass, "'");
    }
  }

  void collect(const ir::Function& function, const Job& job) {
    if (listings)
      *listings += job.listings;
    for (auto [time, seconds] : llvm::zip(times, job.seconds))
      time.seconds += seconds;
    try {
      if (job.error)
        std::rethrow_exception(job.error);
    } catch (const Error& error) {
      fail("in function '", function.name(), "': ", error.what());
    }
  }

  const Options& options;
  std::string* listings;
};

} // namespace

std::vector<PassTime> optimizeModule(ir::Module& module, const Options& options, std::string* listings) {
  const bool isMinimal = options.optimization == 0;
  Optimization optimization(options, listings);
  opt::Inliner inliner(module);
  for (auto level = inliner.nextLevel(); !level.empty(); level = inliner.nextLevel())
    optimization.forEach(level, [&](ir::Function& function, opt::AfterPass afterPass) {
      simplifyFunction(function, inliner, isMinimal, afterPass);
    });
  opt::removeUnusedSymbols(module);
  if (isMinimal)
    return std::move(optimization.times);

  opt::dropUnusedArguments(module);
  std::vector<ir::Function*> functions;
  for (const auto& function : module.functions)
    functions.push_back(function.get());
  optimization.forEach(functions, opt::finishFunction);
  opt::markUnusedServices(module);
  return std::move(optimization.times);
}

} // namespace swell::driver
