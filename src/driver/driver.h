#pragma once

#include "emit/report.h"
#include "import/import.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace swell::driver {

enum class FileType : uint8_t { Assembly, Object, CodeObject };

/// How to compile a module.
struct Options {
  std::string triple;                              ///< if empty, the module's
  std::string defaultTriple = "amdgcn-amd-amdhsa"; ///< for a module that has none
  std::string processor;                           ///< if empty, the module's `target-cpu`
  std::string features; ///< as in `+wavefrontsize64,-xnack`; a function's own come after these
  unsigned optimization = 2;
  bool optimizes = false;          ///< the input is as a front end emits it
  bool exportsOnlyKernels = false; ///< with that, no other object calls the module's functions
  std::vector<import::Library> libraries;
  bool contractEverywhere = false; ///< `-fp-contract=fast`
  FileType fileType = FileType::Assembly;
  unsigned codeObjectVersion = 0;          ///< if 0, the module's
  unsigned threads = 1;                    ///< 0 takes as many as the machine has and the module can use
  bool withAssembly = false;               ///< fills `Output::assembly`, whatever the file type
  bool findPressurePeaks = false;          ///< for the reports on kernels
  std::optional<uint32_t> dynamicLdsBytes; ///< for those too: what a launch adds to a kernel that uses dynamic LDS
  bool trustsBitcode = false;              ///< lets the C API read it in the host's own process
  bool endsProcess = false;                ///< the process ends after this, so small things need not be freed

  std::function<void(double share)> progress; ///< may be empty; it is called from any of the threads

  // For looking into the compiler.
  bool verify = false;
  bool timePasses = false;
  bool printAfterAll = false;
  std::vector<std::string> printAfter;
  unsigned maxVgprs = 0; ///< if not 0, squeezes the register file to force spilling
  unsigned maxSgprs = 0;

  unsigned mostThreads() const;
  bool printsAfter(std::string_view pass) const;
  import::Linking linking() const { return {libraries, optimizes, exportsOnlyKernels}; }
  /// The size of the libraries, which counts as the input's.
  size_t libraryBytes() const;
  bool needsListing() const { return withAssembly || fileType == FileType::Assembly; }
};

/// Sets an option from text, by the names in the C API's header. Fails on another name, and on a value that is wrong.
void setOption(Options& options, std::string_view name, std::string_view value);

/// The time that one pass took, over all functions.
struct PassTime {
  std::string_view name;
  double seconds;
};

/// What a compilation gives.
struct Output {
  std::string bytes;
  std::string assembly;
  std::vector<emit::KernelReport> kernels;
  bool hasUndefinedSymbols = false; ///< which a linker or the loader must supply
  std::vector<std::string> warnings;
  std::vector<PassTime> times; ///< with `Options::timePasses`, in the passes' order
};

/// Compiles LLVM IR, as text or bitcode. It throws an `Error` that names the function, but not the file.
/// What `printAfter` asks for is appended to `listings`, even if compilation then fails.
Output compile(std::string_view input, const Options& options, std::string* listings = nullptr);

} // namespace swell::driver
