// swellc: compiles LLVM IR for AMD GPUs, with llc's flags.

#include "driver/flags.h"
#include "driver/identity.h"
#include "import/reader_faults.h"
#include "support/command.h"
#include "support/error.h"
#include "support/files.h"
#include "support/heap.h"
#include "support/progress.h"
#include "target/isa/subtarget.h"

#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

#include <list>

namespace {

using namespace swell;
namespace cl = llvm::cl;
using driver::FileType;

constexpr const char* overview = R"(compiles LLVM IR for AMD GPUs

  swellc -mcpu=gfx1100 -O3 -filetype=hsaco kernel.bc -o kernel.hsaco
)";

/// Flags that build scripts give llc, and that change nothing here.
constexpr const char* ignoredFlags[] = {"global-isel",
                                        "global-isel-abort",
                                        "fast-isel",
                                        "relocation-model",
                                        "code-model",
                                        "frame-pointer",
                                        "function-sections",
                                        "data-sections",
                                        "asm-verbose",
                                        "disable-verify",
                                        "enable-misched",
                                        "enable-post-misched",
                                        "enable-ipra",
                                        "enable-new-pm",
                                        "addrsig",
                                        "amdgpu-early-inline-all",
                                        "amdgpu-function-calls",
                                        "amdgpu-internalize-symbols",
                                        "amdgpu-kernarg-preload-count",
                                        "amdgpu-sched-strategy",
                                        "amdgpu-mfma-vgpr-form",
                                        "amdgpu-use-amdgpu-trackers",
                                        "amdgpu-scalarize-global-loads",
                                        "amdgpu-atomic-optimizer-strategy",
                                        "amdgpu-coerce-illegal-types",
                                        "enable-unsafe-fp-math",
                                        "enable-no-infs-fp-math",
                                        "enable-no-nans-fp-math",
                                        "enable-no-signed-zeros-fp-math",
                                        "enable-no-trapping-fp-math"};

enum class Report : uint8_t { None, Text, Json };

struct CommandLine {
  cl::OptionCategory category{"Options"};
  driver::Flags flags{category};
  cl::opt<std::string> input{cl::Positional, cl::desc("<.ll or .bc file>"), cl::init("-"), cl::cat(category)};
  cl::opt<std::string> output{"o", cl::desc("Output file, or - (default: named after the input)"),
                              cl::value_desc("file"), cl::cat(category)};
  cl::opt<FileType> fileType{"filetype", cl::desc("What to write"), cl::init(FileType::Assembly), cl::cat(category),
                             cl::values(clEnumValN(FileType::Assembly, "asm", "Assembly (default)"),
                                        clEnumValN(FileType::Object, "obj", "A relocatable object"),
                                        clEnumValN(FileType::CodeObject, "hsaco", "A loadable code object"))};
  cl::opt<unsigned> threads{"j", cl::desc("Threads (default: as many as help)"), cl::Prefix, cl::cat(category)};
  cl::opt<Report> report{"report", cl::desc("Describe each kernel's registers, memory and occupancy"),
                         cl::ValueOptional, cl::cat(category),
                         cl::values(clEnumValN(Report::Text, "", ""), clEnumValN(Report::Json, "json", "As JSON"))};
  cl::opt<unsigned> dynamicLds{"dynamic-lds", cl::desc("For the report: the LDS that a launch adds"),
                               cl::value_desc("bytes"), cl::cat(category)};
  cl::list<std::string> printAfter{"print-after", cl::desc("Show each function after this pass"),
                                   cl::value_desc("pass"), cl::CommaSeparated, cl::cat(category)};
  cl::opt<bool> printAfterAll{"print-after-all", cl::desc("Show each function after every pass"), cl::cat(category)};
  cl::opt<bool> timePasses{"time-passes", cl::desc("Show the time that each pass takes"), cl::cat(category)};
  std::list<cl::opt<std::string>> ignored;

  CommandLine() {
    for (const char* name : ignoredFlags)
      ignored.emplace_back(llvm::StringRef(name), cl::ValueOptional, cl::Hidden);
  }

  driver::Options options() const {
    driver::Options options = flags.options();
    options.fileType = fileType;
    options.threads = threads;
    options.endsProcess = true;
    options.findPressurePeaks = report != Report::None;
    if (dynamicLds.getNumOccurrences())
      options.dynamicLdsBytes = dynamicLds;
    options.printAfter.assign(printAfter.begin(), printAfter.end());
    options.printAfterAll = printAfterAll;
    options.timePasses = timePasses;
    return options;
  }

  std::string outputPath() const {
    if (!output.empty() || input == "-")
      return output.empty() ? "-" : output.getValue();
    llvm::StringRef stem = input;
    if (!stem.consume_back(".ll"))
      stem.consume_back(".bc");
    return stem.str() + (fileType == FileType::Assembly ? ".s" : fileType == FileType::Object ? ".o" : ".hsaco");
  }
};

void listProcessors() {
  for (const target::Processor& processor : target::processors())
    llvm::outs() << processor.name << '\n';
}

void printTimes(std::span<const driver::PassTime> times) {
  double total = 0;
  for (const driver::PassTime& time : times)
    total += time.seconds;
  auto printRow = [&](std::string_view name, double seconds) {
    llvm::errs() << llvm::format("%10.3f ms %5.1f%%  ", 1000 * seconds, 100 * seconds / total) << name << '\n';
  };
  for (const driver::PassTime& time : times)
    printRow(time.name, time.seconds);
  printRow("total", total);
}

driver::Output compileWithProgress(std::string_view input, driver::Options options, std::string& listings) {
  ProgressLine progress("swellc");
  options.progress = progress.updater();
  return driver::compile(input, options, &listings);
}

driver::Output compileFile(const std::string& path, const driver::Options& options) {
  const std::string input = readFile(path);
  const std::string where = concat(path == "-" ? "<stdin>" : path, ": ");
  import::onReaderFault(input.size() + options.libraryBytes(), abandonCommand(concat(where, import::readerFault)));
  std::string listings;
  try {
    driver::Output output = compileWithProgress(input, options, listings);
    llvm::errs() << listings;
    for (const std::string& warning : output.warnings)
      warn(where + warning);
    return output;
  } catch (const Error& error) {
    llvm::errs() << listings;
    fail(where, error.what());
  }
}

int run(int argc, char** argv) {
  tuneHeapForCompiling();
  dropLlvmFlags();
  CommandLine commandLine;
  cl::opt<bool> help("help", cl::desc("Show this text"), cl::cat(commandLine.category));
  cl::alias shortHelp("h", cl::aliasopt(help));
  cl::opt<bool> showVersion("version", cl::desc("Show the version"), cl::cat(commandLine.category));
  cl::ParseCommandLineOptions(argc, argv, overview);
  driver::Options options = commandLine.options();
  if (help) {
    cl::PrintHelpMessage();
  } else if (showVersion) {
    llvm::outs() << driver::versionLine("swellc");
  } else if (options.processor == "help") {
    listProcessors();
  } else {
    driver::Output output = compileFile(commandLine.input, options);
    writeFile(commandLine.outputPath(), output.bytes);
    if (commandLine.report != Report::None) {
      auto print = commandLine.report == Report::Json ? emit::printReportsAsJson : emit::printReports;
      (commandLine.outputPath() == "-" ? llvm::errs() : llvm::outs()) << print(output.kernels);
    }
    if (options.timePasses)
      printTimes(output.times);
  }
  return 0;
}

} // namespace

int main(int argc, char** argv) {
  return runCommand("swellc", 1, [&] { return run(argc, argv); });
}
