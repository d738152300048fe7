// Stands in for the back end of `clang -cc1`.

#include "device_jobs.h"
#include "remarks.h"

#include "driver/driver.h"
#include "support/error.h"
#include "support/files.h"

#include <llvm/ADT/StringExtras.h>

namespace swell::launch {
namespace {

driver::Options optionsOf(const Job& job) {
  driver::Options options{.triple = job.valueOf("-triple").str(),
                          .processor = job.valueOf("-target-cpu").str(),
                          .features = llvm::join(job.valuesOf("-target-feature"), ","),
                          .optimization = 0,
                          .fileType = job.has("-emit-obj") ? driver::FileType::Object : driver::FileType::Assembly};
  for (StringRef mode : job.suffixesOf({"-ffp-contract="}))
    options.contractEverywhere = mode == "fast";
  for (StringRef level : job.suffixesOf({"-O"}))
    options.optimization = level == "0" ? 0 : level == "1" || level == "g" ? 1 : level == "3" ? 3 : 2;
  return options;
}

/// Whether the job asks for something that only LLVM's passes do.
bool needsLlvmPasses(const Job& job) {
  return !job.suffixesOf({"-fsanitize", "-fprofile", "-fcoverage-mapping", "-coverage-", "-fpass-plugin",
                          "-finstrument", "--hipstdpar", "-amdgpu-enable-hipstdpar", "-fopenmp", "-disable-llvm-"})
              .empty();
}

/// Runs clang as far as bitcode, and returns its exit status.
int emitBitcode(const Job& job, const std::string& path, std::initializer_list<std::string> moreFlags) {
  Job frontEnd = job.withOutput(path);
  for (std::string& word : frontEnd.words)
    if (word == "-emit-obj" || word == "-S")
      word = "-emit-llvm-bc";
  llvm::append_range(frontEnd.words, moreFlags);
  return frontEnd.run();
}

/// Nothing if swell cannot take the front end's own IR. It may still take what LLVM's optimiser makes of that.
std::optional<driver::Output> optimizeAndCompile(const Job& job, std::string_view bitcode, driver::Options options) {
  // A pass of LLVM's binds OpenCL's printf to the runtime.
  if (job.valueOf("-x") != "hip" && job.valueOf("-x") != "hip-cpp-output" &&
      bitcode.find("printf") != std::string_view::npos)
    return std::nullopt;
  options.optimizes = true;
  options.exportsOnlyKernels = job.has("-amdgpu-internalize-symbols");
  try {
    return driver::compile(bitcode, options);
  } catch (const Error&) {
    return std::nullopt;
  }
}

} // namespace

bool isDeviceCompilation(const Job& job) {
  return job.has("-cc1") && isDeviceTriple(job.valueOf("-triple"));
}

bool generatesDeviceCode(const Job& job) {
  return isDeviceCompilation(job) && job.hasAny({"-emit-obj", "-S"}) && !job.has("-emit-llvm");
}

int compileForDevice(const Job& job) {
  const TemporaryFolder folder;
  const std::string bitcode = folder / "device.bc";
  const driver::Options options = optionsOf(job);
  const bool optimizes = usesOwnOptimizer() && options.optimization > 0 && !needsLlvmPasses(job);
  if (int status = optimizes ? emitBitcode(job, bitcode, {"-disable-llvm-passes"}) : emitBitcode(job, bitcode, {}))
    return status;
  std::optional<driver::Output> output = optimizes ? optimizeAndCompile(job, readFile(bitcode), options) : std::nullopt;
  if (int status = optimizes && !output ? emitBitcode(job, bitcode, {"-w"}) : 0)
    return status;
  try {
    if (!output)
      output = driver::compile(readFile(bitcode), options);
  } catch (const Error& error) {
    fallBack(concat(std::string_view(job.valueOf("-main-file-name")), " for ", options.processor), error.what());
    return job.run();
  }
  writeFile(job.valueOf("-o").str(), output->bytes);
  remarkAsClang(job, output->kernels);
  return 0;
}

} // namespace swell::launch
