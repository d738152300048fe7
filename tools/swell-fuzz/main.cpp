// swell-fuzz: compiles random programs, and checks their code against their IR.

#include "driver/identity.h"
#include "failure.h"
#include "support/command.h"
#include "support/error.h"
#include "target/isa/subtarget.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <cstring>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using namespace swell;
namespace cl = llvm::cl;
using fuzz::Finding;

constexpr const char* overview = R"(compiles random programs, and checks their code against their IR

  swell-fuzz --count=1000 --output=failures --reduce
)";

constexpr unsigned secondsForOneProgram = 60;
/// One of each family.
constexpr const char* usualProcessors[] = {"gfx700", "gfx803",  "gfx900",  "gfx906",  "gfx908",  "gfx90a", "gfx942",
                                           "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1151", "gfx1201"};

constexpr const char* graphicsProcessors[] = {"gfx700",  "gfx803",  "gfx900",  "gfx1010",
                                              "gfx1030", "gfx1100", "gfx1151", "gfx1201"};

struct CommandLine {
  cl::OptionCategory category{"Options"};
  cl::cat listed{category};
  cl::opt<uint64_t> seed{"seed", cl::desc("Of the first program (default: 1)"), cl::init(1), listed};
  cl::opt<uint64_t> count{"count", cl::desc("How many programs (default: 1000)"), cl::init(1000), listed};
  cl::list<std::string> processors{"mcpu", cl::desc("Choose among these processors"), cl::CommaSeparated, listed};
  cl::opt<std::string> output{"output", cl::desc("Save failures in this folder"), cl::value_desc("folder"), listed};
  cl::opt<bool> reduce{"reduce", cl::desc("Shrink saved failures with llvm-reduce"), listed};
  cl::opt<bool> llc{"llc", cl::desc("Compile with llc, to try the emulator on code that is not swell's"), listed};
  cl::opt<bool> optimize{"optimize", cl::desc("Write programs as a front end does, and optimise them"), listed};
  cl::opt<bool> device{"device", cl::desc("Run the programs on a real GPU too, and print a report to send us"), listed};
  cl::opt<bool> pixelShaders{"pixel-shaders", cl::desc("Make pixel shaders in place of kernels"), listed};
  cl::opt<bool> print{"print", cl::desc("Only print the first program"), listed};
  cl::opt<bool> verbose{"verbose", cl::desc("Show why a program is undecided"), listed};
  cl::opt<bool> help{"help", cl::desc("Show this text"), listed};
};

/// Shared with the process that does the work, so that it outlives a crash.
struct Progress {
  uint64_t done = 0;
  uint64_t counts[Finding::kinds] = {};
};

/// Memory that outlives the process that does the work.
template <typename Value>
Value& makeShared() {
  void* shared = mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED)
    fail("cannot map memory: ", std::strerror(errno));
  return *new (shared) Value{};
}

/// Prints the head of the report, and gives the GPU's processor. HIP does not survive a fork, so a child asks it.
std::string introduceGpu() {
  auto& processor = makeShared<std::array<char, 64>>();
  pid_t child = fork();
  if (child == 0) {
    _exit(runCommand("swell-fuzz", 2, [&] {
      runtime::Gpu gpu;
      gpu.processor.copy(processor.data(), processor.size() - 1);
      llvm::outs() << driver::versionLine("swell-fuzz") << "GPU: " << gpu.description << '\n';
      llvm::outs().flush();
      return 0;
    }));
  }
  if (child < 0 || waitpid(child, nullptr, 0) < 0 || !processor[0])
    fail("there is no GPU to run on");
  return processor.data();
}

class Campaign {
public:
  Campaign(const CommandLine& commandLine, const char* self)
      : commandLine(commandLine), processors(commandLine.processors.begin(), commandLine.processors.end()) {
    if (commandLine.pixelShaders && (commandLine.device || commandLine.optimize))
      fail("--pixel-shaders goes with neither --device nor --optimize");
    if (commandLine.device && !processors.empty())
      fail("--device takes its processor from the GPU; leave --mcpu out");
    if (commandLine.device)
      processors = {introduceGpu()};
    if (processors.empty() && commandLine.pixelShaders)
      processors.assign(std::begin(graphicsProcessors), std::end(graphicsProcessors));
    if (processors.empty())
      processors.assign(std::begin(usualProcessors), std::end(usualProcessors));
    for (const std::string& processor : processors)
      target::makeSubtarget(processor);
    checker = llvm::sys::path::parent_path(llvm::sys::fs::getMainExecutable(self, nullptr)).str() + "/swell-check";
    if (commandLine.reduce && commandLine.llc)
      fail("--reduce cannot shrink a failure of llc's code");
    if (commandLine.reduce) {
      auto found = llvm::sys::findProgramByName("llvm-reduce", {SWELL_LLVM_TOOLS});
      if (!found || commandLine.output.empty())
        fail("--reduce needs --output, and llvm-reduce in " SWELL_LLVM_TOOLS);
      reducer = *found;
    }
    if (std::error_code error =
            commandLine.output.empty() ? std::error_code() : llvm::sys::fs::create_directories(commandLine.output))
      fail("cannot create ", commandLine.output, ": ", error.message());
  }

  fuzz::TestCase next(const Progress& progress) const {
    uint64_t seed = commandLine.seed + progress.done;
    fuzz::TestCase test = commandLine.pixelShaders ? fuzz::generatePixelShader(seed, processors)
                                                   : fuzz::generate(seed, processors, commandLine.optimize);
    test.usesLlc = commandLine.llc;
    test.usesGpu = commandLine.device;
    return test;
  }

  Progress run() const {
    auto& progress = makeShared<Progress>();
    while (progress.done < commandLine.count) {
      pid_t worker = fork();
      if (worker == 0)
        work(progress);
      int status = 0;
      if (worker < 0 || waitpid(worker, &status, 0) < 0)
        fail("cannot start a process: ", std::strerror(errno));
      if (progress.done < commandLine.count)
        record(progress, next(progress),
               {Finding::Kind::Crashes, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "stopped"});
    }
    return progress;
  }

private:
  [[noreturn]] void work(Progress& progress) const {
    std::unique_ptr<runtime::Gpu> gpu = commandLine.device ? std::make_unique<runtime::Gpu>() : nullptr;
    while (progress.done < commandLine.count) {
      alarm(secondsForOneProgram);
      fuzz::TestCase test = next(progress);
      Finding finding = fuzz::examine(test, gpu.get());
      alarm(0);
      record(progress, test, finding);
    }
    _exit(0);
  }

  void record(Progress& progress, const fuzz::TestCase& test, const Finding& finding) const {
    uint64_t seed = commandLine.seed + progress.done;
    if (finding.isFailure() || (commandLine.verbose && !finding.report.empty()))
      llvm::outs() << "seed " << seed << ", " << test.options.processor << ": "
                   << (finding.isFailure() ? "" : "undecided: ") << finding.report << '\n';
    if (finding.isFailure() && !commandLine.output.empty())
      llvm::outs() << "  " << fuzz::save(test, finding, concat(commandLine.output, "/", seed), checker, reducer)
                   << '\n';
    llvm::outs().flush();
    ++progress.counts[static_cast<unsigned>(finding.kind)];
    if (++progress.done % 100 == 0 && llvm::errs().is_displayed())
      llvm::errs() << progress.done << '\r';
  }

  const CommandLine& commandLine;
  std::vector<std::string> processors;
  std::string checker;
  std::string reducer;
};

int run(int argc, char** argv) {
  dropLlvmFlags();
  CommandLine commandLine;
  if (!cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs()))
    return 2;
  if (commandLine.help) {
    cl::PrintHelpMessage();
    return 0;
  }
  Campaign campaign(commandLine, argv[0]);
  if (commandLine.print) {
    llvm::outs() << campaign.next({}).module;
    return 0;
  }
  Progress progress = campaign.run();
  auto [agree, tentative, undecided, differ, refused, crash] = progress.counts;
  llvm::outs() << concat(progress.done, " programs: ", agree, " agree, ", tentative, " agree tentatively, ", undecided,
                         " undecided, ", differ, " differ, ", refused, " refused, ", crash, " crash\n");
  if (commandLine.device)
    llvm::outs() << "These were the seeds from " << commandLine.seed
                 << ". Please send all of this to swell's developers, whatever it says.\n";
  return differ + refused + crash || (commandLine.device && !agree) ? 1 : 0;
}

} // namespace

int main(int argc, char** argv) {
  return runCommand("swell-fuzz", 2, [&] { return run(argc, argv); });
}
