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
                          .fileType = job.has("-S") ? driver::FileType::Assembly : driver::FileType::Object,
                          .threads = 0};
  for (StringRef mode : job.suffixesOf({"-ffp-contract="}))
    options.contractEverywhere = mode == "fast";
  for (StringRef level : job.suffixesOf({"-O"}))
    options.optimization = level == "0" ? 0 : level == "1" || level == "g" ? 1 : level == "3" ? 3 : 2;
  return options;
}

/// How the flags begin that ask for something which only LLVM's passes do.
// clang-format off
constexpr std::string_view flagsForLlvmPasses[] = {
    "-fsanitize", "-fprofile", "-fcoverage-mapping", "-coverage-", "-finstrument", "-fmemory-profile", "-fpseudo-probe",
    "-fpass-plugin", "-load",
    "-fopenmp", "--hipstdpar", "-amdgpu-enable-hipstdpar",
    "-Rpass", "-opt-record-file", "-fdebug-pass-manager",
    "-disable-llvm-passes", "-disable-llvm-optzns",
};
// clang-format on

bool asksForLlvmPasses(StringRef word) {
  return word != "-Rpass-analysis=kernel-resource-usage" &&
         llvm::any_of(flagsForLlvmPasses, [&](StringRef flag) { return word.starts_with(flag); });
}

/// clang's driver and hipcc pass options of the AMDGPU target by themselves. Any other is the user's wish.
bool tunesLlvm(StringRef option) {
  return !option.ltrim('-').starts_with("amdgpu-") && !option.ltrim('-').starts_with("amdhsa-");
}

/// swell's optimiser has one level, which aims at speed.
bool suitsOwnOptimizer(const Job& job) {
  const std::vector<StringRef> levels = job.suffixesOf({"-O"});
  return !levels.empty() && llvm::is_contained({"2", "3", "fast"}, levels.back()) &&
         llvm::none_of(job.words, asksForLlvmPasses) && llvm::none_of(job.valuesOf("-mllvm"), tunesLlvm);
}

/// Runs clang as far as bitcode, and returns its exit status.
int emitBitcode(const Job& job, const std::string& path, std::initializer_list<std::string> moreFlags) {
  Job frontEnd = job.with("-o", path);
  for (std::string& word : frontEnd.words)
    if (word == "-emit-obj" || word == "-S")
      word = "-emit-llvm-bc";
  llvm::append_range(frontEnd.words, moreFlags);
  return frontEnd.run();
}

/// Nothing if swell cannot take the front end's own IR. It may still take what LLVM's optimiser makes of that. That one
/// also gets the code which needs a symbol from elsewhere: it binds OpenCL's printf to the runtime, and a program may
/// rely on it to remove a call.
std::optional<driver::Output> optimizeAndCompile(const Job& job, std::string_view bitcode, driver::Options options) {
  options.optimizes = true;
  options.exportsOnlyKernels = job.has("-amdgpu-internalize-symbols");
  try {
    driver::Output output = driver::compile(bitcode, options);
    return output.hasUndefinedSymbols ? std::nullopt : std::optional(std::move(output));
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
  const bool optimizes = usesOwnOptimizer() && suitsOwnOptimizer(job);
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

int compileAheadOfLink(const Job& job) {
  if (!usesOwnOptimizer() || !suitsOwnOptimizer(job))
    return job.run();
  const TemporaryFolder folder;
  const std::string bitcode = folder / "device.bc";
  if (int status = emitBitcode(job, bitcode, {"-disable-llvm-passes"}))
    return status;
  const std::optional<driver::Output> output = optimizeAndCompile(job, readFile(bitcode), optionsOf(job));
  if (!output)
    return emitBitcode(job, job.valueOf("-o").str(), {"-w"});
  writeFile(job.valueOf("-o").str(), output->bytes);
  remarkAsLinker(job, output->kernels);
  return 0;
}

} // namespace swell::launch
