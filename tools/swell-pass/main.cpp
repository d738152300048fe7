// swell-pass: runs single passes on the listings that `swellc -print-after` shows. It is for tests, and not installed.

#include "driver/passes.h"
#include "ir/parser.h"
#include "mir/parser.h"
#include "support/command.h"
#include "support/files.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/raw_ostream.h>

namespace {

using namespace swell;
namespace cl = llvm::cl;

constexpr const char* overview = R"(runs passes on listings of IR or machine SSA, and prints the results

  swell-pass -mcpu=gfx1100 -passes=simplify,dead-code test.sir
)";

/// Reads the function that starts on the reader's line, and gives its listing after the passes.
std::string transform(ListingReader& reader, const target::Subtarget& subtarget, std::span<const std::string> passes) {
  const ListingReader start = reader;
  ir::Function noFunction;
  mir::Function machine(subtarget);
  std::unique_ptr<ir::Module> module;
  if (reader.peekWord() == "machine")
    mir::parseFunction(reader, machine);
  else
    module = ir::parseFunction(reader, subtarget);
  try {
    return driver::runPasses(module ? *module->functions.front() : noFunction, machine, passes);
  } catch (const Error& error) {
    start.refuse(error.what());
  }
}

int run(int argc, char** argv) {
  dropLlvmFlags();
  cl::opt<std::string> input(cl::Positional, cl::desc("<listing>"), cl::init("-"));
  cl::opt<std::string> processor("mcpu", cl::desc("Processor or target id"), cl::Required);
  cl::opt<std::string> features("mattr", cl::desc("Features to turn on or off"), cl::value_desc("+a,-b"));
  cl::list<std::string> passes("passes", cl::desc("The passes to run, in order"), cl::CommaSeparated);
  cl::opt<bool> help("help", cl::desc("Show this text"), cl::callback([](const bool&) {
                       cl::PrintHelpMessage();
                       std::exit(0);
                     }));
  cl::ParseCommandLineOptions(argc, argv, overview);

  const target::Subtarget subtarget = target::makeSubtarget(processor, features);
  const std::vector<std::string> names(passes.begin(), passes.end());
  const std::string text = readFile(input);
  try {
    for (ListingReader reader(text); reader.nextLine();)
      llvm::outs() << transform(reader, subtarget, names);
  } catch (const Error& error) {
    fail(input == "-" ? "<stdin>" : input.getValue(), ": ", error.what());
  }
  return 0;
}

} // namespace

int main(int argc, char** argv) {
  return runCommand("swell-pass", 1, [&] { return run(argc, argv); });
}
