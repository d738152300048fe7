// The C API. No exception leaves it.

#include "swell/swell.h"

#include "driver/driver.h"
#include "support/version.h"

#include <new>

using namespace swell;

struct swell_options {
  driver::Options options{.fileType = driver::FileType::CodeObject};
  std::string error;
};

struct swell_result {
  driver::Output output;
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

} // namespace

const char* swell_version() {
  return version.data();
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
    result->output =
        driver::compile({static_cast<const char*>(ir), size}, options ? options->options : swell_options().options);
    for (const emit::KernelReport& kernel : result->output.kernels)
      result->kernels.push_back({kernel.name.c_str(), kernel.sgprs, kernel.vgprs, kernel.agprs, kernel.ldsBytes,
                                 kernel.scratchBytes, kernel.hasDynamicStack, kernel.spilledSgprs, kernel.spilledVgprs,
                                 kernel.codeBytes, kernel.dynamicLdsBytes ? kernel.occupancy : 0});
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
  *size = result->output.bytes.size();
  return result->output.bytes.data();
}

const char* swell_result_assembly(const swell_result* result) {
  return result->output.assembly.c_str();
}

size_t swell_result_kernel_count(const swell_result* result) {
  return result->kernels.size();
}

const swell_kernel* swell_result_kernel(const swell_result* result, size_t index) {
  return index < result->kernels.size() ? &result->kernels[index] : nullptr;
}
