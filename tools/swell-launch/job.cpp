#include "job.h"

#include "support/command.h"
#include "support/error.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace swell::launch {

StringRef Job::programName() const {
  return llvm::sys::path::filename(words[0]);
}

bool Job::has(StringRef word) const {
  return llvm::is_contained(words, word);
}

bool Job::hasAny(std::initializer_list<StringRef> some) const {
  return llvm::any_of(some, [&](StringRef word) { return has(word); });
}

std::vector<StringRef> Job::valuesOf(StringRef flag) const {
  std::vector<StringRef> values;
  for (size_t index = 1; index < words.size(); ++index)
    if (words[index - 1] == flag)
      values.emplace_back(words[index]);
  return values;
}

StringRef Job::valueOf(StringRef flag) const {
  const std::vector<StringRef> values = valuesOf(flag);
  return values.empty() ? "" : values.back();
}

std::vector<StringRef> Job::suffixesOf(std::initializer_list<StringRef> prefixes) const {
  std::vector<StringRef> suffixes;
  for (StringRef word : words)
    if (llvm::any_of(prefixes, [&](StringRef prefix) { return word.consume_front(prefix); }))
      suffixes.push_back(word);
  return suffixes;
}

Job Job::with(StringRef flag, StringRef value) const {
  Job job = *this;
  for (size_t index = 1; index < words.size(); ++index)
    if (words[index - 1] == flag)
      job.words[index] = value;
  return job;
}

int Job::run(std::optional<StringRef> log) const {
  return statusOf(llvm::sys::Wait(start({std::nullopt, log, log}), std::nullopt));
}

llvm::sys::ProcessInfo Job::start(llvm::ArrayRef<std::optional<StringRef>> redirects) const {
  const auto program = llvm::sys::findProgramByName(words[0]);
  if (!program)
    fail("cannot find '", words[0], "'");
  const std::vector<StringRef> arguments(words.begin(), words.end());
  std::string problem;
  bool failed = false;
  const auto process = llvm::sys::ExecuteNoWait(*program, arguments, std::nullopt, redirects, 0, &problem, &failed);
  if (failed)
    fail(words[0], ": ", problem);
  return process;
}

int Job::statusOf(const llvm::sys::ProcessInfo& ended) const {
  if (ended.ReturnCode < 0)
    fail(words[0], " has crashed, was killed or could not start");
  return ended.ReturnCode;
}

TemporaryFolder::TemporaryFolder() {
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("swell-launch", folder))
    fail("cannot make a temporary folder: ", error.message());
}

TemporaryFolder::~TemporaryFolder() {
  llvm::sys::fs::remove_directories(folder);
}

bool isStrict() {
  const StringRef strict = std::getenv("SWELL_STRICT");
  return !strict.empty() && strict != "0";
}

bool usesOwnOptimizer() {
  return StringRef(std::getenv("SWELL_OPTIMIZE")) != "0";
}

bool overlapsHost() {
  return StringRef(std::getenv("SWELL_OVERLAP")) != "0";
}

void fallBack(std::string_view subject, std::string_view reason) {
  if (isStrict())
    fail(subject, ": ", reason);
  warn(concat(subject, ": ", reason, "; using LLVM's back end"));
}

bool isDeviceTriple(StringRef triple) {
  return triple.starts_with("amdgcn") || triple.starts_with("amdgpu");
}

} // namespace swell::launch
