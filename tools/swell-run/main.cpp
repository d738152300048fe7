// swell-run: runs the kernels of a code object, or a whole HIP program, on the CPU.

#include "emulator/launch.h"
#include "runtime/gpu.h"
#include "runtime/settings.h"
#include "support/command.h"
#include "support/error.h"
#include "support/progress.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Threading.h>
#include <llvm/Support/WithColor.h>

#include <algorithm>

using namespace swell;
using namespace swell::emulator;
namespace cl = llvm::cl;

namespace {

cl::OptionCategory category("swell-run options");
cl::opt<std::string> codePath(cl::Positional, cl::desc("CODE_OBJECT | -- PROGRAM ARGUMENT..."), cl::cat(category));
cl::opt<std::string> launchPath("launch", cl::desc("The launches to run"), cl::value_desc("FILE.json"),
                                cl::cat(category));
cl::opt<std::string> processor("mcpu", cl::desc("The processor that a program finds"), cl::value_desc("NAME"),
                               cl::cat(category));
cl::opt<bool> usesGpu("device", cl::desc("Run the launches on a real GPU, through HIP"), cl::cat(category));
cl::opt<bool> keepsGoing("keep-going", cl::desc("Let a program go on after a report"), cl::cat(category));
cl::opt<UnwrittenReads>
    unwrittenReads("unwritten-reads", cl::init(Options().unwrittenReads),
                   cl::desc("When a program's kernel reads unwritten memory:"),
                   cl::values(clEnumValN(UnwrittenReads::Ignore, "ignore", "say nothing"),
                              clEnumValN(UnwrittenReads::Warn, "warn", "warn once for each kernel (default)"),
                              clEnumValN(UnwrittenReads::Stop, "stop", "report an error")),
                   cl::cat(category));
cl::opt<bool> printsJson("json", cl::desc("Print the buffers as JSON, in hex"), cl::cat(category));
cl::opt<bool> traces("trace", cl::desc("Print each instruction with what it changed, to standard error"),
                     cl::cat(category));
cl::opt<uint64_t>
    limit("max-instructions", cl::init(Options().instructionLimit),
          cl::desc("Stop a launch after so many wave instructions (default: a billion; none in a program)"),
          cl::value_desc("N"), cl::cat(category));
cl::opt<bool> ignoresRules("no-rules", cl::desc("Do not check waits, hazards and LDS races"), cl::cat(category));
cl::opt<bool> ignoresRaces("no-lds-races", cl::desc("Do not check LDS races"), cl::cat(category));
cl::opt<bool> isExact("exact", cl::desc("Round approximate instructions correctly"), cl::cat(category));
cl::opt<unsigned> stackBytes("dynamic-stack", cl::init(Options().dynamicStackBytes),
                             cl::desc("Scratch for each work-item where the stack has no bound (default: 16384)"),
                             cl::value_desc("BYTES"), cl::cat(category));
cl::opt<unsigned> seed("seed", cl::desc("Seed of the garbage in unwritten registers, LDS and scratch"),
                       cl::value_desc("N"), cl::cat(category));
cl::opt<unsigned> threads("threads", cl::desc("Threads that run work-groups (default: one for each core)"),
                          cl::value_desc("N"), cl::cat(category));
cl::opt<unsigned> shownElements("show", cl::init(64), cl::desc("Elements to print of each buffer (default: 64)"),
                                cl::value_desc("N"), cl::cat(category));

constexpr const char* overview = "runs an AMD GPU code object, or a whole HIP program, on the CPU\n\n"
                                 "  swell-run saxpy.hsaco --launch saxpy.json\n"
                                 "  swell-run --mcpu=gfx942 -- ./program argument\n";

enum ExitStatus { Passed = 0, Failed = 1, Refused = 2 };

/// Calls `action`, and puts `context` before the message if it refuses its input.
auto within(std::string_view context, auto action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(context, ": ", error.what());
  }
}

std::unique_ptr<llvm::MemoryBuffer> readFile(const std::string& path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    fail(file.getError().message());
  return std::move(*file);
}

Options chosenOptions() {
  return {.instructionLimit = limit,
          .checkRules = !ignoresRules,
          .checkLdsRaces = !ignoresRaces,
          .exactApproximations = isExact,
          .dynamicStackBytes = stackBytes,
          .garbageSeed = seed,
          .threads = llvm::hardware_concurrency(threads).compute_thread_count(),
          .unwrittenReads = unwrittenReads};
}

Options optionsForLaunch(ProgressLine& progress) {
  Options options = chosenOptions();
  // Standard output may be JSON.
  options.print = [](std::string_view text, bool isError) {
    (isError || printsJson ? llvm::errs() : llvm::outs()) << text;
  };
  if (traces)
    options.trace = [](std::string_view line) { llvm::errs() << concat(line, '\n'); };
  else
    options.progress = progress.updater();
  return options;
}

ElementType shownType(const Launch& launch, const KernelArgument& slot, unsigned index) {
  if (launch.arguments[index].type)
    return *launch.arguments[index].type;
  auto expectation = std::ranges::find(launch.expectations, index, &Expectation::argument);
  if (expectation != launch.expectations.end())
    return expectation->type;
  return findPointeeType(slot.typeName)
      .value_or(launch.arguments[index].bytes.size() % 4 ? ElementType::U8 : ElementType::U32);
}

/// The values of the lanes in a mask.
std::vector<uint32_t> valuesIn(const LaneValues& values, uint64_t lanes) {
  std::vector<uint32_t> chosen;
  for (unsigned lane = 0; lane < values.size(); ++lane)
    if (lanes >> lane & 1)
      chosen.push_back(values[lane]);
  return chosen;
}

/// A register that a shader exported or returned.
struct ShaderResult {
  std::string name;
  uint64_t lanes;
  std::vector<uint32_t> values;
};

std::vector<ShaderResult> resultsOf(const ShaderOutput& output) {
  std::vector<ShaderResult> results;
  for (const Export& made : output.exports)
    for (unsigned channel = 0; channel < 4; ++channel)
      if (made.channels >> channel & 1)
        results.push_back({concat(exportTargetName(made.target), '.', "xyzw"[channel]), made.lanes,
                           valuesIn(made.values[channel], made.lanes)});
  for (auto [index, value] : llvm::enumerate(output.sgprs))
    results.push_back({concat('s', index), output.exec, {value}});
  for (auto [index, values] : llvm::enumerate(output.vgprs))
    results.push_back({concat('v', index), output.exec, valuesIn(values, output.exec)});
  return results;
}

void printBuffers(const Launch& launch, const Kernel& kernel, const LaunchResult& result) {
  std::string text =
      concat(launch.name, ": ", usesGpu ? "on the GPU" : concat(result.outcome.instructions, " instructions"), '\n');
  for (const auto& [name, lanes, values] : resultsOf(result.outcome.shader)) {
    append(text, "  ", name, " in lanes ", Hex{lanes}, ": [");
    for (auto [index, value] : llvm::enumerate(values))
      append(text, index ? ", " : "", formatElement(name[0] == 's' ? ElementType::U32 : ElementType::F32, value));
    text += "]\n";
  }
  unsigned next = 0;
  for (const KernelArgument& slot :
       kernel.shader ? std::vector<KernelArgument>(launch.arguments.size()) : kernel.arguments) {
    if (slot.isHidden())
      continue;
    unsigned index = next++;
    if (launch.arguments[index].kind != LaunchArgument::Kind::Buffer)
      continue;
    ElementType type = shownType(launch, slot, index);
    size_t count = result.buffers[index].size() / sizeOf(type);
    append(text, "  argument ", index, slot.name.empty() ? "" : concat(" (", slot.name, ')'), ": ", nameOf(type), " [");
    for (size_t element = 0; element < std::min<size_t>(count, shownElements); ++element)
      append(text, element ? ", " : "", formatElement(type, elementAt(result.buffers[index], type, element)));
    append(text, count > shownElements ? concat(", and ", count - shownElements, " more") : "", "]\n");
  }
  llvm::outs() << text;
}

llvm::json::Object toJson(const Launch& launch, const LaunchResult& result) {
  llvm::json::Object buffers;
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    if (launch.arguments[index].kind == LaunchArgument::Kind::Buffer)
      buffers[concat(index)] = llvm::toHex(result.buffers[index], /*LowerCase=*/true);
  llvm::json::Object entry{
      {"name", launch.name}, {"instructions", result.outcome.instructions}, {"buffers", std::move(buffers)}};
  llvm::json::Array results;
  for (const auto& [name, lanes, values] : resultsOf(result.outcome.shader))
    results.push_back(
        llvm::json::Object{{"name", name}, {"lanes", concat(Hex{lanes})}, {"values", llvm::json::Array(values)}});
  if (launch.dispatch.shader)
    entry["results"] = std::move(results);
  return entry;
}

void printError(std::string_view message) {
  llvm::outs().flush();
  llvm::WithColor::error(llvm::errs(), "swell-run") << message << '\n';
}

/// Prints what went wrong in a launch, and says whether all was well.
bool verify(const Launch& launch, const LaunchResult& result) {
  if (!result.outcome.completed()) {
    printError(concat(launch.name, ": ", result.outcome.report));
    return false;
  }
  bool passed = true;
  for (const Expectation& expectation : launch.expectations) {
    if (std::optional<std::string> mismatch = findMismatch(expectation, result.buffers[expectation.argument])) {
      printError(concat(launch.name, ": ", *mismatch));
      passed = false;
    }
  }
  if (passed && !printsJson && !launch.expectations.empty())
    llvm::outs() << "  as expected\n";
  return passed;
}

ExitStatus runLaunches() {
  if (codePath.empty() || launchPath.empty())
    fail("give a code object and --launch, or --mcpu and a program after --");
  auto file = within(codePath, [] { return readFile(codePath); });
  auto program =
      within(codePath, [&] { return makeProgram(CodeObject::parse(llvm::arrayRefFromStringRef(file->getBuffer()))); });
  auto launches = within(launchPath, [] {
    return parseLaunches(readFile(launchPath)->getBuffer(), llvm::sys::path::parent_path(launchPath));
  });

  std::optional<runtime::Gpu> gpu;
  if (usesGpu)
    gpu.emplace();
  ExitStatus status = Passed;
  llvm::json::Array entries;
  for (const Launch& launch : launches) {
    LaunchResult result = within(concat(launchPath, ": ", launch.name), [&] {
      if (gpu)
        return gpu->run(codeObjectOf(*program), file->getBuffer(), launch);
      ProgressLine progress(launch.name);
      return runLaunch(program, launch, optionsForLaunch(progress));
    });
    if (printsJson)
      entries.push_back(toJson(launch, result));
    else if (result.outcome.completed())
      printBuffers(launch, *codeObjectOf(*program).findKernel(launch.kernel), result);
    if (!verify(launch, result))
      status = Failed;
  }
  if (printsJson)
    llvm::outs() << llvm::json::Value(std::move(entries)) << '\n';
  return status;
}

[[noreturn]] void runProgram(std::span<const std::string> command, const char* self) {
  if (command.empty() || !codePath.empty() || !launchPath.empty() || usesGpu || printsJson)
    fail("--mcpu takes a program after --, and no code object, --launch, --json or --device");
  if (const Processor* found = findProcessor(processor); !found || !found->members.empty())
    fail("--mcpu: '", processor, "' is not a processor that the emulator knows");
  runtime::Settings settings{processor, chosenOptions(), traces, keepsGoing};
  if (!limit.getNumOccurrences())
    settings.options.instructionLimit = UINT64_MAX;
  std::string executable = llvm::sys::fs::getMainExecutable(self, nullptr);
  startProgram(command, settings,
               concat(llvm::sys::path::parent_path(llvm::sys::path::parent_path(executable)), "/lib/swell"));
}

ExitStatus run(std::span<char*> arguments) {
  // A program's arguments are not ours to read, or to expand if they start with @.
  auto dashes = std::ranges::find(arguments, std::string_view("--"));
  std::vector<std::string> rest(dashes + (dashes != arguments.end()), arguments.end());
  if (!cl::ParseCommandLineOptions(int(dashes - arguments.begin()), arguments.data(), overview, &llvm::errs()))
    return Refused;
  if (!processor.empty())
    runProgram(rest, arguments[0]);
  if (!rest.empty())
    codePath = codePath.empty() && rest.size() == 1 ? rest[0] : "";
  return runLaunches();
}

} // namespace

int main(int argc, char** argv) {
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([](llvm::raw_ostream& out) { out << "swell-run " SWELL_VERSION "\n"; });
  return runCommand("swell-run", Refused, [&] { return run({argv, size_t(argc)}); });
}
