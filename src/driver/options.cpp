#include "driver/driver.h"

#include "support/error.h"
#include "support/files.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include <thread>

namespace swell::driver {

unsigned Options::mostThreads() const {
  static const unsigned cores = std::max(std::thread::hardware_concurrency(), 1u);
  return threads ? threads : cores;
}

bool Options::printsAfter(std::string_view pass) const {
  return printAfterAll || std::ranges::count(printAfter, pass);
}

size_t Options::libraryBytes() const {
  size_t bytes = 0;
  for (const import::Library& library : libraries)
    bytes += library.bytes.size();
  return bytes;
}

void setOption(Options& options, std::string_view name, std::string_view value) {
  constexpr unsigned maxThreads = 1024;
  auto choice = [&](std::initializer_list<std::string_view> choices) {
    auto found = std::ranges::find(choices, value);
    if (found == choices.end())
      fail("option '", name, "' is '", value, "', but must be one of ", llvm::join(choices, ", "));
    return unsigned(found - choices.begin());
  };
  auto number = [&](unsigned most) {
    unsigned result;
    if (!llvm::to_integer(value, result, 10) || result > most)
      fail("option '", name, "' is '", value, "', but must be a number from 0 to ", most);
    return result;
  };

  if (name == "mcpu")
    options.processor = value;
  else if (name == "mtriple")
    options.triple = value;
  else if (name == "mattr")
    options.features = value;
  else if (name == "O")
    options.optimization = number(3);
  else if (name == "optimize")
    options.optimizes = number(1);
  else if (name == "link")
    options.libraries.push_back({std::string(value), readFile(std::string(value))});
  else if (name == "fp-contract")
    options.contractEverywhere = choice({"fast", "on", "off"}) == 0;
  else if (name == "filetype")
    options.fileType = FileType(choice({"asm", "obj", "hsaco"}));
  else if (name == "assembly")
    options.withAssembly = number(1);
  else if (name == "dynamic-lds")
    options.dynamicLdsBytes = number(UINT32_MAX);
  else if (name == "threads")
    options.threads = number(maxThreads);
  else if (name == "trusted")
    options.trustsBitcode = number(1);
  else if (name == "verify")
    options.verify = number(1);
  else
    fail("there is no option '", name, "'");
}

} // namespace swell::driver
