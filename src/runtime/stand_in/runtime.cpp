// What all calls share: the lock, errors and reports; and the calls that the stand-in lacks.

#include "runtime/stand_in/runtime.h"

#include "support/error.h"

#include <cstdio>
#include <dlfcn.h>
#include <mutex>
#include <unistd.h>
#include <utility>

namespace swell::runtime {

namespace {

constexpr int reportStatus = 1;
constexpr int refusalStatus = 2;

void show(std::string_view kind, std::string_view message) {
  std::fflush(stdout);
  std::fputs(concat("swell-run: ", kind, ": ", message, '\n').c_str(), stderr);
}

/// The program's own handlers may wait for threads that are inside a call, so they do not run.
[[noreturn]] void endProcess(int status) {
  std::fflush(nullptr);
  _exit(status);
}

Runtime* start() {
  try {
    return new Runtime;
  } catch (const Error& error) {
    show("error", error.what());
    endProcess(refusalStatus);
  }
}

pid_t reportedIn = 0;

[[gnu::destructor]] void failAfterReport() {
  if (reportedIn == getpid())
    endProcess(reportStatus);
}

Result lack(const char* name, std::once_flag& once) {
  std::call_once(once, [&] { showWarning(concat(name, " is not supported")); });
  return lastError() = Result::NotSupported;
}

std::pair<const char*, const char*> nameAndTextOf(Result result) {
  switch (result) {
  case Result::Success:
    return {"hipSuccess", "no error"};
#define HIP_ERROR(name, number, text)                                                                                  \
  case Result::name:                                                                                                   \
    return {"hipError" #name, text};
#include "runtime/errors.def"
  }
  return {"hipErrorUnknown", "unknown error"};
}

} // namespace

Result call(llvm::function_ref<void(Runtime&)> body) {
  static auto* mutex = new std::recursive_mutex; // a host function in a stream may call back
  std::lock_guard lock(*mutex);
  static Runtime* runtime = start();
  try {
    body(*runtime);
    return Result::Success;
  } catch (Result result) {
    return lastError() = result;
  } catch (const Error& error) {
    showWarning(error.what());
    return lastError() = Result::InvalidValue;
  } catch (const std::bad_alloc&) {
    return lastError() = Result::OutOfMemory;
  }
}

Result& lastError() {
  thread_local Result result = Result::Success;
  return result;
}

int majorVersion() {
  constexpr int latest = 7;
  static const int version = [] {
    for (int major : {5, 6})
      if (dlopen(concat("libamdhip64.so.", major).c_str(), RTLD_LAZY | RTLD_NOLOAD))
        return major;
    return latest;
  }();
  return version;
}

void showWarning(std::string_view message) {
  show("warning", message);
}

void showReport(const Runtime& runtime, std::string_view message) {
  show("error", message);
  if (!runtime.settings.keepsGoing)
    endProcess(reportStatus);
  reportedIn = getpid();
}

SWELL_HIP Result hipGetLastError() {
  return std::exchange(lastError(), Result::Success);
}
SWELL_HIP_ALIAS(hipExtGetLastError, hipGetLastError);

SWELL_HIP Result hipPeekAtLastError() {
  return lastError();
}

SWELL_HIP const char* hipGetErrorName(Result result) {
  return nameAndTextOf(result).first;
}

SWELL_HIP const char* hipGetErrorString(Result result) {
  return nameAndTextOf(result).second;
}

SWELL_HIP Result hipDrvGetErrorName(Result result, const char** name) {
  return call([&](Runtime&) { at(name) = hipGetErrorName(result); });
}

SWELL_HIP Result hipDrvGetErrorString(Result result, const char** text) {
  return call([&](Runtime&) { at(text) = hipGetErrorString(result); });
}

SWELL_HIP Result hipGetProcAddress(const char* name, void** address, int version, uint64_t, int* isMissing) {
  constexpr int firstOfVersion6 = 600;
  return call([&](Runtime&) {
    require(name);
    void* renamed = version >= firstOfVersion6 ? dlsym(RTLD_DEFAULT, concat(name, "R0600").c_str()) : nullptr;
    at(address) = renamed ? renamed : dlsym(RTLD_DEFAULT, name);
    if (isMissing)
      *isMissing = !*address;
    require(*address);
  });
}

#define LACKING(name)                                                                                                  \
  SWELL_HIP Result name() {                                                                                            \
    static std::once_flag once;                                                                                        \
    return lack(#name, once);                                                                                          \
  }
#include "runtime/stand_in/lacking.def"

} // namespace swell::runtime
