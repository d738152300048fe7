// swell-check: runs a module's IR and its machine code on the same inputs, and says where they differ.

#include "check/check.h"
#include "driver/flags.h"
#include "driver/identity.h"
#include "import/import.h"
#include "import/reader_faults.h"
#include "runtime/gpu.h"
#include "support/command.h"
#include "support/error.h"
#include "support/files.h"
#include "support/stack.h"

#include <llvm/Support/JSON.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

namespace {

using namespace swell;
namespace cl = llvm::cl;
using check::Result;
using check::Verdict;

constexpr const char* overview = R"(checks machine code against its LLVM IR

  swell-check -mcpu=gfx1100 -O3 kernel.bc
  swell-check kernel.bc --code-object=kernel.hsaco

  Exit status: 0 if every function agrees, 1 if one differs, 2 after an error,
  3 if some are undecided and none differs.
)";

enum ExitStatus { Agreed = 0, Differed = 1, Refused = 2, Undecided = 3 };

struct CommandLine {
  using Text = cl::opt<std::string>;
  cl::OptionCategory category{"Options"};
  cl::cat listed{category};
  driver::Flags flags{category};
  Text input{cl::Positional, cl::desc("<.ll or .bc file>"), cl::init("-"), listed};
  Text codeObject{"code-object", cl::desc("Check this code in place of swell's"), cl::value_desc("file"), listed};
  Text launches{"launch", cl::desc("Run kernels on these launches"), cl::value_desc("file"), listed};
  Text save{"save", cl::desc("Write the inputs that differ as a launch file"), cl::value_desc("file"), listed};
  Text emitModule{"emit-module", cl::desc("Only write the IR, with a kernel to call each function"),
                  cl::value_desc("file"), listed};
  cl::list<std::string> functions{"function", cl::desc("Check only this function"), cl::value_desc("name"), listed};
  cl::opt<unsigned> seed{"seed", cl::desc("Of the generated inputs (default: 1)"), cl::init(1), listed};
  cl::opt<double> effort{"effort", cl::desc("Millions of interpreter steps to spend on each function (default: 8)"),
                         cl::init(check::Options().effort), listed};
  cl::opt<bool> ignoresRules{"no-rules", cl::desc("Do not check waits, hazards and LDS races"), listed};
  cl::opt<bool> device{"device", cl::desc("Run the code on a real GPU too, through HIP"), listed};
  cl::opt<bool> json{"json", cl::desc("Print the results as JSON"), listed};
  cl::opt<bool> verbose{"verbose", cl::desc("Show each attempt"), listed};
  cl::opt<bool> trace{"trace", cl::desc("Show each instruction that runs, as swell-run does"), listed};
  cl::opt<bool> help{"help", cl::desc("Show this text"), listed};
  cl::opt<bool> showVersion{"version", cl::desc("Show the version"), listed};
};

std::string shownName(const std::string& path) {
  return path == "-" ? "<stdin>" : path;
}

/// Calls `use` with the contents of a file, and names the file in any error.
template <typename Use>
auto withFile(const std::string& path, Use use) {
  const std::string bytes = readFile(path);
  try {
    return use(std::string_view(bytes));
  } catch (const Error& error) {
    fail(shownName(path), ": ", error.what());
  }
}

check::Dialect dialectOf(const driver::Options& compilation, bool hasStandIns) {
  return {compilation.contractEverywhere,
          compilation.codeObjectVersion,
          compilation.optimizes,
          hasStandIns,
          compilation.triple,
          compilation.features};
}

check::Options checkOptions(const CommandLine& commandLine) {
  if (!(commandLine.effort > 0 && commandLine.effort <= 1000))
    fail("--effort must be above 0, and at most 1000");
  check::Options options{.seed = commandLine.seed};
  options.mostAttempts = std::max(8.0, options.mostAttempts * commandLine.effort / options.effort);
  options.fewestInputs *= std::max(1.0, commandLine.effort / options.effort);
  options.effort = commandLine.effort;
  if (commandLine.ignoresRules && commandLine.device)
    fail("--no-rules cannot go with --device: code that breaks a rule could hang a GPU");
  options.checksRules = !commandLine.ignoresRules;
  if (commandLine.verbose)
    options.log = [](std::string_view line) { llvm::errs() << line << '\n'; };
  if (commandLine.trace)
    options.trace = [](std::string_view line) { llvm::errs() << concat(line, '\n'); };
  if (!commandLine.launches.empty())
    options.launches = withFile(commandLine.launches, [&](std::string_view text) {
      llvm::StringRef folder = llvm::sys::path::parent_path(commandLine.launches);
      return emulator::parseLaunches(text, folder.empty() ? "." : folder);
    });
  return options;
}

/// Refuses a name on the command line, or in the launch file, that the module lacks.
void requireSubject(const check::Source& source, const std::string& name) {
  auto hasName = [&](const check::Subject& subject) {
    return subject.name == name || (subject.kernel && subject.kernel->name == name);
  };
  if (llvm::none_of(source.subjects(), hasName))
    fail("the module has no kernel or visible function named ", name);
}

void print(const Result& result) {
  std::string line = concat(result.name, ": ", nameOf(result.verdict));
  if (result.verdict != Verdict::Agree) {
    append(line, ": ", result.report);
  } else {
    append(line, ": ", result.values ? concat(result.values, " values") : "neither stores anything,", " on ",
           result.inputs, result.inputs == 1 ? " input" : " inputs");
    if (result.tentativeInputs)
      append(line, " (", result.tentativeInputs, " tentative)");
    append(line, ", ", result.blocksReached, " of ", result.blocks, " blocks (",
           100 * result.blocksReached / result.blocks, "%)");
    if (!result.report.empty())
      append(line, ", ", result.report);
  }
  llvm::outs() << line << '\n';
  llvm::outs().flush();
}

void printJson(const std::vector<Result>& results) {
  auto text = [](const std::string& bytes) { return llvm::json::isUTF8(bytes) ? bytes : llvm::json::fixUTF8(bytes); };
  llvm::json::OStream json(llvm::outs(), 1);
  json.array([&] {
    for (const Result& result : results)
      json.object([&] {
        json.attribute("name", text(result.name));
        json.attribute("verdict", llvm::StringRef(nameOf(result.verdict)));
        json.attribute("instructions", result.instructions);
        json.attribute("inputs", result.inputs);
        json.attribute("tentative_inputs", result.tentativeInputs);
        json.attribute("values", result.values);
        json.attribute("blocks", result.blocks);
        json.attribute("blocks_reached", result.blocksReached);
        if (!result.report.empty())
          json.attribute("report", text(result.report));
      });
  });
  llvm::outs() << '\n';
}

/// The module with stand-ins for what it only declares, and its code.
class Completion {
public:
  Completion(std::string_view bytes, const driver::Options& compilation) {
    withRoomToRecurse(bytes.size(), [&] { source.emplace(bytes, dialectOf(compilation, /*hasStandIns=*/true)); });
    code = check::loadCode(driver::compile(source->text(), compilation).bytes);
  }

  /// Replaces `result` if this module decides it.
  void decide(size_t subject, const check::Options& options, Result& result) const {
    Result second = check::check(*source, source->subjects()[subject], code, options);
    if (second.verdict == Verdict::Undecided)
      return;
    append(second.report, second.report.empty() ? "" : "\n  ", "with stand-ins for undefined symbols");
    result = std::move(second);
  }

private:
  std::optional<check::Source> source;
  std::shared_ptr<emulator::Program> code;
};

ExitStatus checkModule(const CommandLine& commandLine) {
  driver::Options compilation = commandLine.flags.options();
  check::Options options = checkOptions(commandLine);
  std::optional<check::Source> source;
  std::shared_ptr<emulator::Program> code;
  std::string codeFile;
  auto loadCode = [&](std::string_view bytes) { code = check::loadCode(codeFile = bytes); };
  std::optional<runtime::Gpu> gpu;
  if (commandLine.device) {
    gpu.emplace();
    if (compilation.processor.empty())
      compilation.processor = gpu->processor;
    options.gpu = [&](const emulator::Launch& launch) { return gpu->run(codeObjectOf(*code), codeFile, launch); };
  }
  std::string module;
  withFile(commandLine.input, [&](std::string_view bytes) {
    import::onReaderFault(bytes.size() + compilation.libraryBytes(),
                          abandonCommand(concat(shownName(commandLine.input), ": ", import::readerFault)));
    // The compiler's reader refuses what would bring LLVM's down, and names the cause.
    {
      const import::Input input(bytes, {}, {compilation.libraries});
      bytes = module = compilation.libraries.empty() ? std::string(bytes) : input.text();
    }
    compilation.libraries.clear();
    withRoomToRecurse(bytes.size(), [&] { source.emplace(bytes, dialectOf(compilation, /*hasStandIns=*/false)); });
    if (!commandLine.codeObject.empty() || !commandLine.emitModule.empty())
      return;
    compilation.fileType = driver::FileType::CodeObject;
    loadCode(driver::compile(source->isRewritten() ? source->text() : bytes, compilation).bytes);
  });
  if (!commandLine.emitModule.empty()) {
    writeFile(commandLine.emitModule, source->text());
    return Agreed;
  }
  if (!code)
    withFile(commandLine.codeObject, loadCode);
  for (const std::string& name : commandLine.functions)
    requireSubject(*source, name);
  for (const emulator::Launch& launch : options.launches)
    requireSubject(*source, launch.kernel);

  std::vector<Result> results;
  std::vector<emulator::Launch> counterexamples;
  std::optional<Completion> completion;
  for (const auto& [index, subject] : llvm::enumerate(source->subjects())) {
    if (!commandLine.functions.empty() && !llvm::is_contained(commandLine.functions, subject.name))
      continue;
    // PAL's metadata has room for one shader of each stage.
    options.isAlone = subject.sharesStage && subject.function->entry && commandLine.codeObject.empty();
    auto own = options.isAlone ? check::loadCode(driver::compile(source->textOf(subject), compilation).bytes) : code;
    Result& result = results.emplace_back(check::check(*source, subject, own, options));
    options.isAlone = false;
    if (result.verdict == Verdict::Undecided && result.lacksSymbol && commandLine.codeObject.empty() && !gpu) {
      if (!completion)
        completion.emplace(module, compilation);
      completion->decide(index, options, result);
    }
    if (result.counterexample)
      counterexamples.push_back(*result.counterexample);
    if (!commandLine.json)
      print(result);
  }
  if (commandLine.json)
    printJson(results);
  else if (results.empty())
    llvm::outs() << "undecided: the module has no kernel and no visible function\n";
  if (!counterexamples.empty() && !commandLine.save.empty())
    writeFile(commandLine.save, emulator::printLaunches(counterexamples));
  if (!counterexamples.empty())
    return Differed;
  auto agrees = [](const Result& result) { return result.verdict == Verdict::Agree; };
  return !results.empty() && llvm::all_of(results, agrees) ? Agreed : Undecided;
}

int run(int argc, char** argv) {
  dropLlvmFlags();
  CommandLine commandLine;
  if (!cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs()))
    return Refused;
  if (commandLine.help)
    cl::PrintHelpMessage();
  else if (commandLine.showVersion)
    llvm::outs() << driver::versionLine("swell-check");
  else
    return checkModule(commandLine);
  return 0;
}

} // namespace

int main(int argc, char** argv) {
  return runCommand("swell-check", Refused, [&] { return run(argc, argv); });
}
