// swell-launch: runs a clang command with swell as the back end for its AMD device code.
//
// It asks clang for the jobs that the command stands for. Where clang itself would generate device code, the jobs are
// replayed, that one with swell. Where lld would, clang and its linker wrapper are led to this program in lld's place.

#include "device_jobs.h"
#include "replay.h"

#include "driver/identity.h"
#include "support/command.h"
#include "support/error.h"
#include "support/files.h"
#include "support/heap.h"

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
#include <filesystem>

namespace swell::launch {
namespace {

namespace fs = std::filesystem;

constexpr const char* usage = R"(Usage: swell-launch COMPILER ARGUMENT...

Runs a clang command with swell as the back end for its AMD device code, as in

  cmake -DCMAKE_HIP_COMPILER_LAUNCHER=swell-launch -DCMAKE_HIP_LINKER_LAUNCHER=swell-launch ...

What swell cannot compile goes to clang's own back end, with a warning. SWELL_STRICT=1 makes that an error.
swell does the work of LLVM's optimiser too, unless SWELL_OPTIMIZE=0.
The host's side of a HIP file is compiled beside the device's, unless SWELL_OVERLAP=0.
)";

/// Beside the link that leads clang to this program, one with this suffix leads to the linker that it hides.
constexpr const char* hiddenSuffix = ".hidden";

std::string self() {
  return llvm::sys::fs::getMainExecutable(nullptr, nullptr);
}

void prependTo(const char* variable, char separator, std::string_view more) {
  const char* old = std::getenv(variable);
  setenv(variable, (old && *old ? concat(more, separator, old) : std::string(more)).c_str(), 1);
}

void appendTo(const char* variable, char separator, std::string_view more) {
  const char* old = std::getenv(variable);
  setenv(variable, (old && *old ? concat(old, separator, more) : std::string(more)).c_str(), 1);
}

/// Saves asking clang about the host's own commands.
bool mayHaveDeviceCode(const Job& command) {
  return !command.hasAny({"-###", "--version", "--help"}) && llvm::any_of(command.words, [](StringRef word) {
    return word.starts_with("@") || word.starts_with("--config") ||
           llvm::any_of(std::array{"hip", "amdgcn", "amdgpu", "offload", "gfx"},
                        [&](StringRef part) { return word.contains(part); });
  });
}

bool isLinkerWrapper(const Job& job) {
  return job.programName().starts_with("clang-linker-wrapper");
}

/// The wrapper links through the clang beside it, which looks beside itself first.
std::optional<std::string> linkerOfWrapper(const Job& job) {
  auto linker = llvm::sys::findProgramByName(job.words[0]);
  if (linker)
    linker = llvm::sys::findProgramByName("ld.lld", {fs::canonical(*linker).parent_path().string()});
  if (!linker)
    linker = llvm::sys::findProgramByName("ld.lld");
  return linker ? std::optional(*linker) : std::nullopt;
}

/// The jobs that a command stands for.
struct Plan {
  std::vector<Job> jobs;
  std::string warnings; ///< of clang's driver, which a replay leaves out
};

class Launcher {
public:
  explicit Launcher(Job command) : command(std::move(command)) {
    // clang then names its temporary files in there.
    setenv("TMPDIR", folder.path().c_str(), 1);
  }

  int launch() {
    Plan plan = planOf(command);
    for (const Job& job : plan.jobs)
      if (isLinkerWrapper(job))
        if (const std::optional<std::string> linker = linkerOfWrapper(job))
          hideLinker(*linker);
    if (needsReplay(plan.jobs)) {
      llvm::errs() << plan.warnings;
      restoreColors(plan);
      return replay(plan.jobs);
    }
    // For a link, clang's driver writes some files itself, which a replay would lack.
    const auto link = std::ranges::find_if(plan.jobs, isDeviceLink);
    return link == plan.jobs.end() ? command.run() : runWithStandIn(*link);
  }

private:
  /// It is empty if the compiler does not take the question, or has an error to report.
  Plan planOf(Job question) const {
    question.words.emplace_back("-###");
    if (question.run(folder / "jobs") != 0)
      return {};
    Plan plan;
    llvm::BumpPtrAllocator allocator;
    llvm::StringSaver saver(allocator);
    const std::string text = readFile(folder / "jobs");
    for (StringRef line : llvm::split(text, '\n')) {
      if (line.starts_with(" \"")) {
        llvm::SmallVector<const char*> words;
        llvm::cl::TokenizeGNUCommandLine(line, saver, words);
        plan.jobs.push_back({{words.begin(), words.end()}});
      } else if (line.contains("error: ")) {
        return {};
      } else if (line.contains("warning: ")) {
        append(plan.warnings, std::string_view(line), '\n');
      }
    }
    return plan;
  }

  /// clang's driver would have seen the terminal, had it not been writing its plan to a file.
  void restoreColors(Plan& plan) const {
    const bool isChosen =
        llvm::any_of(command.words, [](StringRef word) { return word.starts_with("-f") && word.contains("color"); });
    if (isChosen || !StringRef(std::getenv("NO_COLOR")).empty() || !llvm::errs().has_colors())
      return;
    for (Job& job : plan.jobs)
      if (job.has("-cc1"))
        job.words.insert(llvm::find(job.words, "-cc1") + 1, "-fcolor-diagnostics");
  }

  /// Makes every clang from now on find this program under the linker's name.
  void hideLinker(const fs::path& linker) const {
    const std::string standIn = folder / linker.filename().string();
    if (fs::exists(standIn))
      return;
    fs::create_symlink(self(), standIn);
    fs::create_symlink(fs::absolute(linker), standIn + hiddenSuffix);
    prependTo("COMPILER_PATH", ':', folder.path());
  }

  int runWithStandIn(const Job& link) {
    if (const auto linker = llvm::sys::findProgramByName(link.words[0]))
      hideLinker(*linker);
    // The command's own -B would come before the environment.
    const auto firstFlag = std::ranges::find_if(command.words, [](StringRef word) { return word.starts_with("-"); });
    command.words.insert(firstFlag, "-B" + folder.path());
    for (const Job& job : planOf(command).jobs)
      if (isDeviceLink(job) && !job.words[0].starts_with(folder.path()))
        fallBack(job.words[0], "the launcher cannot stand in for a linker that is chosen by its path");
    return command.run();
  }

  Job command;
  const TemporaryFolder folder;
};

/// Has ccache run the compiler through this program. It then hashes the compiler as usual, and swell as well.
void goBehindCcache() {
  const fs::path program = self();
  // ccache splits the prefix at spaces, which a path may hold.
  prependTo("PATH", ':', program.parent_path().string());
  appendTo("CCACHE_PREFIX", ' ', program.filename().string());
  appendTo("CCACHE_EXTRAFILES", ':', program.string());
  // An object that fell back to LLVM must not be served to a build that forbids that.
  appendTo("CCACHE_NAMESPACE", '-', isStrict() ? "swell-strict" : "swell");
  appendTo("CCACHE_NAMESPACE", '-', usesOwnOptimizer() ? "optimize" : "opt");
}

int launch(int argc, char** argv) {
  tuneHeapForCompiling();
  if (const fs::path hidden = concat(argv[0], hiddenSuffix); fs::is_symlink(hidden)) {
    Job link{{argv, argv + argc}};
    link.words[0] = fs::read_symlink(hidden);
    return isDeviceLink(link) ? linkForDevice(link) : link.run();
  }
  const Job command{{argv + 1, argv + argc}};
  if (argc > 1 && command.words[0] == "--version") {
    llvm::outs() << driver::versionLine("swell-launch");
    return 0;
  }
  if (argc < 2 || command.words[0].starts_with("-")) {
    const bool wasAsked = command.hasAny({"--help", "-h"});
    (wasAsked ? llvm::outs() : llvm::errs()) << usage;
    return wasAsked ? 0 : 1;
  }
  if (mayHaveDeviceCode(command)) {
    if (command.programName() != "ccache")
      return Launcher(command).launch();
    goBehindCcache();
  }
  execvp(argv[1], argv + 1);
  fail("cannot run '", argv[1], "': ", std::strerror(errno));
}

} // namespace
} // namespace swell::launch

int main(int argc, char** argv) {
  return swell::runCommand("swell-launch", 1, [&] { return swell::launch::launch(argc, argv); });
}
