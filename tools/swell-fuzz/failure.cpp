#include "failure.h"

#include "check/check.h"
#include "llc.h"
#include "support/error.h"
#include "support/files.h"

#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

namespace swell::fuzz {
namespace {

/// Succeeds if the command after two arguments ends with the status in the first, and prints the text in the second.
constexpr const char* interestingness = R"(status=$1 text=$2; shift 2
output=$(timeout 10 "$@" 2>&1); ended=$?
[ "$status" = crash ] && { [ $ended -gt 3 ]; exit; }
[ $ended = "$status" ] && case $output in *"$text"*) ;; *) false;; esac)";

/// Enough for any generated program, and soon spent by the endless loops that shrinking makes.
const char* effortFor(const TestCase& test) {
  return test.launch ? "0.02" : "0.15";
}

/// As many as `swell-check` makes with so little effort.
constexpr unsigned attemptsForShader = 8;

std::vector<std::string> flagsOf(const driver::Options& options) {
  std::vector<std::string> flags = {"-mcpu=" + options.processor, concat("-O", options.optimization),
                                    "-verify-machineinstrs"};
  if (!options.features.empty())
    flags.push_back("-mattr=" + options.features);
  if (options.optimizes)
    flags.emplace_back("--optimize");
  if (options.maxVgprs)
    flags.insert(flags.end(), {concat("-max-vgprs=", options.maxVgprs), concat("-max-sgprs=", options.maxSgprs)});
  return flags;
}

/// The longest stretch of a report's first line that holds no number or name, and so survives shrinking.
std::string essenceOf(const Finding& finding) {
  llvm::StringRef rest = llvm::StringRef(finding.report).split('\n').first;
  if (rest.starts_with("at "))
    return "the IR";
  llvm::StringRef longest;
  while (!rest.empty()) {
    llvm::StringRef stretch = rest.substr(0, rest.find_first_of("0123456789%@'_;"));
    longest = stretch.size() > longest.size() ? stretch : longest;
    rest = rest.substr(stretch.size() + 1);
  }
  return longest.str();
}

} // namespace

Finding examine(const TestCase& test, const runtime::Gpu* gpu) {
  using Kind = Finding::Kind;
  try {
    check::Source source(test.module, {.features = test.options.features});
    std::optional<std::string> bytes =
        test.usesLlc ? compileWithLlc(test) : driver::compile(test.module, test.options).bytes;
    if (!bytes)
      return {Kind::Undecided, "llc cannot compile it"};
    auto code = check::loadCode(*bytes);
    check::Options options{.effort = std::stod(effortFor(test)), .mostAttempts = attemptsForShader};
    if (test.launch)
      options.launches = {*test.launch};
    if (gpu)
      options.gpu = [&](const emulator::Launch& launch) { return gpu->run(codeObjectOf(*code), *bytes, launch); };
    check::Result result = check::check(source, source.subjects()[0], code, options);
    if (result.verdict == check::Verdict::Agree)
      return {result.tentativeInputs ? Kind::Tentative : Kind::Agrees};
    return {result.verdict == check::Verdict::Differ ? Kind::Differs : Kind::Undecided, result.report};
  } catch (const Error& error) {
    return {Kind::Refused, error.what()};
  }
}

std::string save(const TestCase& test, const Finding& finding, const std::string& stem, const std::string& checker,
                 const std::string& reducer) {
  std::string module = stem + ".ll";
  writeFile(module, test.module);
  if (test.usesLlc)
    writeFile(stem + ".hsaco", compileWithLlc(test).value_or(""));
  std::vector<std::string> command =
      test.usesLlc ? std::vector{concat("--code-object=", stem, ".hsaco")} : flagsOf(test.options);
  command.insert(command.begin(), {checker, concat("--effort=", effortFor(test))});
  if (test.launch) {
    writeFile(stem + ".json", emulator::printLaunches({*test.launch}));
    command.push_back("--launch=" + stem + ".json");
  }
  if (test.usesGpu)
    command.emplace_back("--device");
  if (!reducer.empty()) {
    std::string status = finding.kind == Finding::Kind::Differs   ? "1"
                         : finding.kind == Finding::Kind::Refused ? "2"
                                                                  : "crash";
    std::vector<std::string> arguments = {reducer, "--in-place", "--test=/bin/sh", module};
    for (const std::string& argument :
         {std::string("-c"), std::string(interestingness), std::string("sh"), status, essenceOf(finding)})
      arguments.push_back("--test-arg=" + argument);
    for (const std::string& argument : command)
      arguments.push_back("--test-arg=" + argument);
    std::vector<llvm::StringRef> references(arguments.begin(), arguments.end());
    if (llvm::sys::ExecuteAndWait(reducer, references, std::nullopt, {"", "", ""}) != 0)
      llvm::errs() << "swell-fuzz: warning: llvm-reduce could not shrink " << module << '\n';
  }
  std::string line;
  for (const std::string& argument : command)
    append(line, argument, " ");
  return line + module;
}

} // namespace swell::fuzz
