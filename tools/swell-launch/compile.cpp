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
  Job frontEnd = job.withOutput(bitcode);
  for (std::string& word : frontEnd.words)
    if (word == "-emit-obj" || word == "-S")
      word = "-emit-llvm-bc";
  if (int status = frontEnd.run())
    return status;

  const driver::Options options = optionsOf(job);
  driver::Output output;
  try {
    output = driver::compile(readFile(bitcode), options);
  } catch (const Error& error) {
    fallBack(concat(std::string_view(job.valueOf("-main-file-name")), " for ", options.processor), error.what());
    return job.run();
  }
  writeFile(job.valueOf("-o").str(), output.bytes);
  remarkAsClang(job, output.kernels);
  return 0;
}

} // namespace swell::launch
