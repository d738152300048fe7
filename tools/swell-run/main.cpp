// swell-run: runs the kernels of a code object on the CPU.

#include "emulator/launch.h"
#include "support/command.h"
#include "support/error.h"
#include "support/progress.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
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
cl::opt<std::string> codePath(cl::Positional, cl::Required, cl::desc("CODE_OBJECT"), cl::cat(category));
cl::opt<std::string> launchPath("launch", cl::Required, cl::desc("The launches to run"), cl::value_desc("FILE.json"),
                                cl::cat(category));
cl::opt<bool> printsJson("json", cl::desc("Print the buffers as JSON, in hex"), cl::cat(category));
cl::opt<bool> traces("trace", cl::desc("Print each instruction with what it changed, to standard error"),
                     cl::cat(category));
cl::opt<uint64_t> limit("max-instructions", cl::init(Options().instructionLimit),
                        cl::desc("Stop a launch after so many wave instructions (default: a billion)"),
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

constexpr const char* overview = "runs the kernels of an AMD GPU code object on the CPU\n\n"
                                 "  swell-run saxpy.hsaco --launch saxpy.json\n";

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

Options chosenOptions(ProgressLine& progress) {
  Options options{.instructionLimit = limit,
                  .checkRules = !ignoresRules,
                  .checkLdsRaces = !ignoresRaces,
                  .exactApproximations = isExact,
                  .dynamicStackBytes = stackBytes,
                  .garbageSeed = seed,
                  .threads = llvm::hardware_concurrency(threads).compute_thread_count()};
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

void printBuffers(const Launch& launch, const Kernel& kernel, const LaunchResult& result) {
  std::string text = concat(launch.name, ": ", result.outcome.instructions, " instructions\n");
  unsigned next = 0;
  for (const KernelArgument& slot : kernel.arguments) {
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
  return llvm::json::Object{
      {"name", launch.name}, {"instructions", result.outcome.instructions}, {"buffers", std::move(buffers)}};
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

ExitStatus run() {
  auto program = within(codePath, [] {
    return makeProgram(CodeObject::parse(llvm::arrayRefFromStringRef(readFile(codePath)->getBuffer())));
  });
  auto launches = within(launchPath, [] {
    return parseLaunches(readFile(launchPath)->getBuffer(), llvm::sys::path::parent_path(launchPath));
  });

  ExitStatus status = Passed;
  llvm::json::Array entries;
  for (const Launch& launch : launches) {
    LaunchResult result = within(concat(launchPath, ": ", launch.name), [&] {
      ProgressLine progress(launch.name);
      return runLaunch(program, launch, chosenOptions(progress));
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

} // namespace

int main(int argc, char** argv) {
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([](llvm::raw_ostream& out) { out << "swell-run " SWELL_VERSION "\n"; });
  return runCommand("swell-run", Refused,
                    [&] { return cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs()) ? run() : Refused; });
}
