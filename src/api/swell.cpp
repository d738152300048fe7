// The C API. No exception leaves it.

#include "swell/swell.h"

#include "driver/driver.h"
#include "driver/identity.h"
#include "import/reader_faults.h"
#include "support/child_process.h"
#include "support/version.h"

#include <cstring>
#include <new>

using namespace swell;

struct swell_options {
  driver::Options options{.fileType = driver::FileType::CodeObject};
  std::string error;
};

/// A result as strings, in which form it can leave a child process. Each kernel has its name, then its record.
enum Part : uint8_t { Code, Assembly, FirstKernel };

struct swell_result {
  std::vector<std::string> parts = std::vector<std::string>(FirstKernel);
  std::vector<swell_kernel> kernels;
  std::string errorText;
  const char* error = nullptr;
};

namespace {

constexpr const char* outOfMemory = "out of memory";

/// Runs `action`, and returns null or its error, which `storage` then holds.
template <typename Action>
const char* errorOf(std::string& storage, Action action) noexcept {
  try {
    try {
      action();
      return nullptr;
    } catch (const std::exception& error) {
      storage = error.what();
      return storage.c_str();
    }
  } catch (const std::bad_alloc&) {
    return outOfMemory;
  }
}

std::vector<std::string> compileToParts(std::string_view input, const driver::Options& options) {
  driver::Output output = driver::compile(input, options);
  std::vector<std::string> parts(FirstKernel);
  parts[Code] = std::move(output.bytes);
  parts[Assembly] = std::move(output.assembly);
  for (const emit::KernelReport& kernel : output.kernels) {
    swell_kernel record{.sgprs = kernel.sgprs,
                        .vgprs = kernel.vgprs,
                        .agprs = kernel.agprs,
                        .lds_bytes = kernel.ldsBytes,
                        .scratch_bytes = kernel.scratchBytes,
                        .dynamic_stack = kernel.hasDynamicStack,
                        .spilled_sgprs = kernel.spilledSgprs,
                        .spilled_vgprs = kernel.spilledVgprs,
                        .code_bytes = kernel.codeBytes,
                        .occupancy = kernel.dynamicLdsBytes ? kernel.occupancy : 0};
    parts.push_back(kernel.name);
    parts.emplace_back(reinterpret_cast<const char*>(&record), sizeof record);
  }
  return parts;
}

/// LLVM's bitcode reader can corrupt the heap without faulting, so the host must not run it even after a trial.
std::vector<std::string> compileSafely(std::string_view input, const driver::Options& options) {
  if (options.trustsBitcode || (!import::isBitcode(input) && options.libraries.empty()))
    return compileToParts(input, options);
  return runInChild([&] {
    import::onReaderFault(input.size() + options.libraryBytes(), abandonChild(import::readerFault));
    return compileToParts(input, options);
  });
}

} // namespace

const char* swell_version() {
  return version.data();
}

const char* swell_build_id() {
  return driver::buildId;
}

swell_options* swell_options_create() {
  try {
    return new swell_options;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void swell_options_destroy(swell_options* options) {
  delete options;
}

const char* swell_options_set(swell_options* options, const char* name, const char* value) {
  if (!options || !name || !value)
    return "swell_options_set takes no null argument";
  return errorOf(options->error, [&] { driver::setOption(options->options, name, value); });
}

swell_result* swell_compile(const void* ir, size_t size, const swell_options* options) {
  auto* result = new (std::nothrow) swell_result;
  if (!result)
    return nullptr;
  if (!ir && size) {
    result->error = "the input is a null pointer";
    return result;
  }
  result->error = errorOf(result->errorText, [&] {
    result->parts =
        compileSafely({static_cast<const char*>(ir), size}, options ? options->options : swell_options().options);
    for (size_t part = FirstKernel; part < result->parts.size(); part += 2) {
      swell_kernel& kernel = result->kernels.emplace_back();
      std::memcpy(&kernel, result->parts[part + 1].data(), sizeof kernel);
      kernel.name = result->parts[part].c_str();
    }
  });
  return result;
}

void swell_result_destroy(swell_result* result) {
  delete result;
}

const char* swell_result_error(const swell_result* result) {
  return result ? result->error : outOfMemory;
}

const void* swell_result_code(const swell_result* result, size_t* size) {
  *size = result->parts[Code].size();
  return result->parts[Code].data();
}

const char* swell_result_assembly(const swell_result* result) {
  return result->parts[Assembly].c_str();
}

size_t swell_result_kernel_count(const swell_result* result) {
  return result->kernels.size();
}

const swell_kernel* swell_result_kernel(const swell_result* result, size_t index) {
  return index < result->kernels.size() ? &result->kernels[index] : nullptr;
}
