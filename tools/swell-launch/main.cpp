// swell-launch: runs a clang command with swell as the back end for its AMD device code.
//
// It asks clang for the jobs that the command stands for, and replays them. A job that would generate device code
// stops at optimised IR instead, and swell takes it from there.

#include "driver/driver.h"
#include "driver/identity.h"
#include "support/command.h"
#include "support/error.h"
#include "support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/Support/raw_ostream.h>

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace {

using namespace swell;
using llvm::StringRef;

constexpr const char* usage = R"(Usage: swell-launch COMPILER ARGUMENT...

Runs a clang command with swell as the back end for its AMD device code, as in

  cmake -DCMAKE_HIP_COMPILER_LAUNCHER=swell-launch ...

What swell cannot compile goes to clang's own back end, with a warning. SWELL_STRICT=1 makes that an error.
)";

/// A command line.
struct Job {
  std::vector<StringRef> words;

  bool has(StringRef word) const { return llvm::is_contained(words, word); }
  bool hasAny(std::initializer_list<StringRef> some) const {
    return llvm::any_of(some, [&](StringRef word) { return has(word); });
  }
  /// The word after each `flag`.
  std::vector<StringRef> valuesOf(StringRef flag) const {
    std::vector<StringRef> values;
    for (size_t index = 1; index < words.size(); ++index)
      if (words[index - 1] == flag)
        values.push_back(words[index]);
    return values;
  }
  StringRef valueOf(StringRef flag) const {
    std::vector<StringRef> values = valuesOf(flag);
    return values.empty() ? "" : values.back();
  }

  bool isForDevice() const { return has("-cc1") && valueOf("-triple").starts_with("amdgcn"); }
  bool generatesDeviceCode() const { return isForDevice() && hasAny({"-emit-obj", "-S"}) && !has("-emit-llvm"); }
};

/// Returns the exit status. Standard error goes to the file `errors`, if one is named.
int run(const Job& job, std::optional<StringRef> errors = {}) {
  auto program = llvm::sys::findProgramByName(job.words[0]);
  if (!program)
    fail("cannot find '", std::string_view(job.words[0]), "'");
  std::string problem;
  std::optional<StringRef> redirects[] = {std::nullopt, errors, errors};
  int status = llvm::sys::ExecuteAndWait(*program, job.words, std::nullopt, redirects, 0, 0, &problem);
  if (status < 0)
    fail(std::string_view(job.words[0]), ": ", problem);
  return status;
}

/// Saves asking clang about the host's own commands.
bool mayHaveDeviceCode(const Job& command) {
  return !command.hasAny({"-###", "--version", "--help"}) && llvm::any_of(command.words, [](StringRef word) {
    return word.starts_with("@") || word.contains("hip") || word.contains("amdgcn") || word.contains("offload") ||
           word.contains("gfx") || word.starts_with("--config");
  });
}

bool isStrict() {
  StringRef strict = std::getenv("SWELL_STRICT");
  return !strict.empty() && strict != "0";
}

void fallBack(std::string_view file, std::string_view reason) {
  if (isStrict())
    fail(file, ": ", reason);
  llvm::errs() << "swell-launch: warning: " << file << ": " << reason << "; using LLVM's back end\n";
}

driver::Options optionsOf(const Job& job) {
  driver::Options options{.triple = job.valueOf("-triple").str(),
                          .processor = job.valueOf("-target-cpu").str(),
                          .features = llvm::join(job.valuesOf("-target-feature"), ","),
                          .optimization = 0,
                          .fileType = job.has("-emit-obj") ? driver::FileType::Object : driver::FileType::Assembly};
  for (StringRef word : job.words) {
    if (word.consume_front("-ffp-contract="))
      options.contractEverywhere = word == "fast";
    else if (word.consume_front("-O"))
      options.optimization = word == "0" ? 0 : word == "1" || word == "g" ? 1 : word == "3" ? 3 : 2;
  }
  return options;
}

class Launcher {
public:
  explicit Launcher(Job command) : command(std::move(command)) {
    if (std::error_code error = llvm::sys::fs::createUniqueDirectory("swell-launch", folder))
      fail("cannot make a temporary folder: ", error.message());
    // clang then names its temporary files in there.
    setenv("TMPDIR", folder.c_str(), 1);
  }
  ~Launcher() { llvm::sys::fs::remove_directories(folder); }

  int launch() {
    if (!listJobs() || llvm::none_of(jobs, [](const Job& job) { return job.isForDevice(); }))
      return run(command);
    if (llvm::none_of(jobs, [](const Job& job) { return job.generatesDeviceCode(); })) {
      for (const Job& job : jobs) {
        if (job.isForDevice() && job.has("-emit-llvm-bc") && !command.has("-emit-llvm")) {
          fallBack(job.valueOf("-main-file-name"), "in this mode, clang generates device code when it links");
          break;
        }
      }
      return run(command);
    }
    llvm::errs() << warnings;
    for (const Job& job : jobs)
      if (int status = job.generatesDeviceCode() ? compileForDevice(job) : run(job))
        return status;
    return 0;
  }

private:
  Job command;
  llvm::SmallString<128> folder;
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver{allocator};
  std::vector<Job> jobs;
  std::string warnings; ///< of clang's driver, which the replay leaves out

  std::string temporary(std::string_view name) const { return concat(std::string_view(folder.str()), '/', name); }

  /// Returns false if the compiler does not take the question, or has an error to report.
  bool listJobs() {
    Job question = command;
    question.words.push_back("-###");
    std::string answer = temporary("jobs");
    if (run(question, answer) != 0)
      return false;
    std::string text = readFile(answer);
    for (StringRef line : llvm::split(text, '\n')) {
      if (line.starts_with(" \"")) {
        llvm::SmallVector<const char*> words;
        llvm::cl::TokenizeGNUCommandLine(line, saver, words);
        jobs.push_back({{words.begin(), words.end()}});
      } else if (line.contains("error: ")) {
        return false;
      } else if (line.contains("warning: ")) {
        append(warnings, std::string_view(line), '\n');
      }
    }
    return true;
  }

  int compileForDevice(const Job& job) {
    std::string bitcode = temporary("device.bc");
    Job frontEnd = job;
    for (size_t index = 1; index < job.words.size(); ++index) {
      if (job.words[index - 1] == "-o")
        frontEnd.words[index] = bitcode;
      else if (job.words[index] == "-emit-obj" || job.words[index] == "-S")
        frontEnd.words[index] = "-emit-llvm-bc";
    }
    if (int status = run(frontEnd))
      return status;

    driver::Output output;
    try {
      output = driver::compile(readFile(bitcode), optionsOf(job));
    } catch (const Error& error) {
      fallBack(concat(std::string_view(job.valueOf("-main-file-name")), " for ",
                      std::string_view(job.valueOf("-target-cpu"))),
               error.what());
      return run(job);
    }
    writeFile(job.valueOf("-o").str(), output.bytes);
    return 0;
  }
};

/// Has ccache run the compiler through this program. It then hashes the compiler as usual, and swell as well.
void goBehindCcache(const std::string& self) {
  auto extend = [](const char* variable, char separator, std::string_view more) {
    const char* old = std::getenv(variable);
    setenv(variable, (old && *old ? concat(old, separator, more) : std::string(more)).c_str(), 1);
  };
  // ccache splits the prefix at spaces, which a path may hold.
  setenv(
      "PATH",
      concat(std::string_view(llvm::sys::path::parent_path(self)), ':', StringRef(std::getenv("PATH")).str()).c_str(),
      1);
  extend("CCACHE_PREFIX", ' ', llvm::sys::path::filename(self));
  extend("CCACHE_EXTRAFILES", ':', self);
  // An object that fell back to LLVM must not be served to a build that forbids that.
  extend("CCACHE_NAMESPACE", '-', isStrict() ? "swell-strict" : "swell");
}

int launch(int argc, char** argv) {
  Job command{{argv + 1, argv + argc}};
  if (argc > 1 && command.words[0] == "--version") {
    llvm::outs() << driver::versionLine("swell-launch");
    return 0;
  }
  if (argc < 2 || command.words[0].starts_with("-")) {
    bool wasAsked = command.hasAny({"--help", "-h"});
    (wasAsked ? llvm::outs() : llvm::errs()) << usage;
    return wasAsked ? 0 : 1;
  }
  if (mayHaveDeviceCode(command)) {
    if (llvm::sys::path::filename(command.words[0]) != "ccache")
      return Launcher(command).launch();
    goBehindCcache(llvm::sys::fs::getMainExecutable(argv[0], nullptr));
  }
  execvp(argv[1], argv + 1);
  fail("cannot run '", argv[1], "': ", std::strerror(errno));
}

} // namespace

int main(int argc, char** argv) {
  return runCommand("swell-launch", 1, [&] { return launch(argc, argv); });
}
