// Takes a module from bytes to bytes.

#include "driver/passes.h"

#include "driver/front.h"
#include "driver/optimizing.h"
#include "driver/stopwatch.h"
#include "driver/threads.h"
#include "emit/usage.h"
#include "lower/abi/abi.h"
#include "lower/abi/structors.h"
#include "opt/calls/module_passes.h"
#include "opt/optimizer.h"
#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BuryPointer.h>

#include <algorithm>

namespace swell::driver {

namespace {

void checkPassNames(const Options& options) {
  std::vector<std::string_view> names = opt::optimizerPassNames();
  llvm::append_range(names, functionPassNames());
  for (const std::string& wanted : options.printAfter)
    if (wanted != "import" && !std::ranges::count(names, wanted))
      fail("there is no pass '", wanted, "'; the passes are import, ", llvm::join(names, ", "));
}

std::string write(const emit::Program& program, FileType type) {
  return type == FileType::Assembly ? writeAssembly(program)
         : type == FileType::Object ? writeObject(program)
                                    : writeCodeObject(program);
}

} // namespace

Output compile(std::string_view bytes, const Options& options, std::string* listings) {
  Output output;
  Stopwatch stopwatch;
  auto finished = [&](std::string_view name) {
    if (options.timePasses)
      output.times.push_back({name, stopwatch.lap()});
  };
  const std::vector<std::string_view> passNames = functionPassNames();
  checkPassNames(options);

  Imported imported = importModule(bytes, options, [&] { finished("read"); });
  ir::Module& module = *imported.module;
  output.warnings = std::move(imported.warnings);
  finished("import");

  if (options.optimizes) {
    const std::vector<PassTime> times = optimizeModule(module, options, listings);
    if (options.timePasses)
      llvm::append_range(output.times, times);
    stopwatch.lap();
  } else {
    opt::foldLibrarySettings(module);
  }

  lower::addStructorKernels(module, imported.subtarget);
  lower::guardExportedLdsUsers(module);
  const ir::CallGraph calls(module);
  lower::assignResources(module, calls);
  finished("resources");

  std::vector<double> seconds(passNames.size());
  auto freeInput = [&] {
    constexpr size_t worthFreeing = 4 << 20; // bytes of input, each of which takes about 20 in memory
    if (options.endsProcess && bytes.size() < worthFreeing)
      llvm::BuryPointer(std::move(imported.source));
    imported.source.reset();
    finished("free-input");
  };
  std::vector<emit::FunctionCode> code = compileFunctions(module, options, listings, seconds, freeInput);
  for (size_t pass = 0; options.timePasses && pass < passNames.size(); ++pass)
    output.times.push_back({passNames[pass], seconds[pass]});
  stopwatch.lap();

  const std::vector<emit::Usage> usages = sumUsage(module, calls, code);
  for (size_t index = 0; index < code.size(); ++index)
    if (const ir::Function& function = *module.functions[index]; isEntryPoint(function.signature.convention))
      output.kernels.push_back(reportOn(function, usages[index], code[index], options.dynamicLdsBytes));
  const emit::Program program = buildProgram(module, imported.subtarget, code, usages, options.needsListing());
  output.hasUndefinedSymbols = !undefinedSymbols(program).empty();
  if (options.withAssembly)
    output.assembly = writeAssembly(program);
  output.bytes = write(program, options.fileType);
  finished("write");
  return output;
}

} // namespace swell::driver
