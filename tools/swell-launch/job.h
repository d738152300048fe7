#pragma once

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Program.h>

#include <optional>
#include <string>
#include <vector>

namespace swell::launch {

using llvm::StringRef;

/// A command line.
struct Job {
  std::vector<std::string> words;

  StringRef programName() const;
  bool has(StringRef word) const;
  bool hasAny(std::initializer_list<StringRef> some) const;
  /// The word after each `flag`.
  std::vector<StringRef> valuesOf(StringRef flag) const;
  StringRef valueOf(StringRef flag) const;
  /// The rest of each word that starts with one of `prefixes`.
  std::vector<StringRef> suffixesOf(std::initializer_list<StringRef> prefixes) const;
  /// A copy in which `value` follows each `flag`.
  Job with(StringRef flag, StringRef value) const;

  /// Returns the exit status. All that it prints goes to the file `log`, if one is named.
  int run(std::optional<StringRef> log = {}) const;
  /// Its three standard streams are the files in `redirects`, where those are named.
  llvm::sys::ProcessInfo start(llvm::ArrayRef<std::optional<StringRef>> redirects) const;
  /// Fails unless the process has exited by itself.
  int statusOf(const llvm::sys::ProcessInfo& ended) const;
};

/// Goes, with all that it holds, when the launcher is done.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path() const { return folder.str().str(); }
  std::string operator/(StringRef name) const { return path() + "/" + name.str(); }

private:
  llvm::SmallString<128> folder;
};

/// Whether `SWELL_STRICT` forbids falling back to LLVM's back end.
bool isStrict();

/// Whether swell is to do the work of LLVM's optimiser too. `SWELL_OPTIMIZE=0` says no.
bool usesOwnOptimizer();

/// Whether the host's side of a file may be compiled beside the device's. `SWELL_OVERLAP=0` says no.
bool overlapsHost();

/// Warns that LLVM will generate the code of `subject`, or fails if that is forbidden.
void fallBack(std::string_view subject, std::string_view reason);

/// Whether `triple` is for an AMD GPU, in either spelling.
bool isDeviceTriple(StringRef triple);

} // namespace swell::launch
