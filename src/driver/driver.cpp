// Takes a module from bytes to bytes.

#include "driver/passes.h"

#include "driver/stopwatch.h"
#include "driver/threads.h"
#include "emit/usage.h"
#include "import/import.h"
#include "lower/abi.h"
#include "lower/structors.h"
#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/TargetParser/Triple.h>

#include <algorithm>

namespace swell::driver {

namespace {

using target::OperatingSystem;

OperatingSystem operatingSystemOf(const llvm::Triple& triple) {
  if (triple.getArch() != llvm::Triple::amdgcn)
    fail("the target triple is '", triple.str(), "', but swell compiles only for amdgcn");
  switch (triple.getOS()) {
  case llvm::Triple::AMDHSA:
    return OperatingSystem::Hsa;
  case llvm::Triple::Mesa3D:
    return OperatingSystem::Mesa;
  case llvm::Triple::UnknownOS:
    return OperatingSystem::None;
  default:
    fail("the operating system '", std::string_view(triple.getOSName()), "' is not supported; use amdhsa");
  }
}

/// A module for another architecture is refused even if a flag names ours: its layouts would be wrong.
llvm::Triple chooseTriple(const import::Input& input, const Options& options) {
  llvm::Triple own(llvm::Triple::normalize(input.triple()));
  if (own.getArch() != llvm::Triple::UnknownArch && own.getArch() != llvm::Triple::r600 && !own.isAMDGCN())
    return own;
  if (!options.triple.empty())
    return llvm::Triple(llvm::Triple::normalize(options.triple));
  return input.triple().empty() ? llvm::Triple(options.defaultTriple) : own;
}

bool wasWrittenForWave64(std::string_view processor, std::string_view features) {
  const target::Processor* known = target::findProcessor(processor);
  return !known || !target::makeSubtarget(*known).isWave32() || llvm::StringRef(features).contains("+wavefrontsize64");
}

/// Makes each function's subtarget, and the module's, whose target id takes the settings that functions agree on.
class Subtargets {
public:
  Subtargets(const import::Input& input, const Options& options, OperatingSystem os) : options(options) {
    std::string processor = options.processor.empty() ? input.processor() : options.processor;
    if (processor.empty())
      fail("no processor is given: pass -mcpu, or give the functions a target-cpu");
    module = target::makeSubtarget(processor, os == OperatingSystem::Hsa ? "" : "-unaligned-access-mode");
    applyFeatures(module, options.features);
  }

  target::Subtarget forFunction(std::string_view processor, std::string_view features) {
    target::Subtarget subtarget = module;
    // Of features that were written for another processor, only the wave size says something about the code.
    if (processor.empty() || target::findProcessor(processor) == module.processor)
      applyFeatures(subtarget, features);
    else if (options.processor.empty())
      fail("functions are for both ", module.processor->name, " and ", processor, "; choose one with -mcpu");
    else if (wasWrittenForWave64(processor, features))
      applyFeatures(subtarget, "+wavefrontsize64");
    applyFeatures(subtarget, options.features);
    for (auto setting : {&target::Subtarget::xnack, &target::Subtarget::sramecc}) {
      if (module.*setting == target::Setting::Any)
        module.*setting = subtarget.*setting;
      else if (module.*setting != subtarget.*setting)
        fail("its xnack or sramecc setting differs from the module's, which is ", targetId(module));
    }
    return subtarget;
  }

  target::Subtarget module;

private:
  const Options& options;
};

void checkModule(const ir::Module& module, const target::Subtarget& subtarget) {
  bool isHsa = module.os == OperatingSystem::Hsa;
  if (isHsa && module.codeObjectVersion != 5 && module.codeObjectVersion != 6)
    fail("code object version ", module.codeObjectVersion, " is not supported; versions 5 and 6 are");
  if (isHsa && module.codeObjectVersion < 6 && subtarget.has(target::Feature::RequiresCodeObjectV6))
    fail(subtarget.processor->name, " needs code object version 6");
  if (!llvm::StringRef(module.assembly).trim().empty())
    fail("module-level inline assembly is not supported");
  for (const auto& function : module.functions) {
    if (isHsa && isShader(function->signature.convention))
      fail("in function '", function->name(), "': shaders are not supported for amdhsa; use -mtriple=amdgcn--");
    if (module.os == OperatingSystem::Mesa && function->isKernel())
      fail("in function '", function->name(), "': kernels are not supported for mesa3d; use amdhsa");
  }
}

void checkPassNames(const Options& options, const std::vector<std::string_view>& names) {
  for (const std::string& wanted : options.printAfter)
    if (wanted != "import" && !std::ranges::count(names, wanted))
      fail("there is no pass '", wanted, "'; the passes are import, ", llvm::join(names, ", "));
}

std::string write(const emit::Program& program, FileType type) {
  return type == FileType::Assembly ? writeAssembly(program)
         : type == FileType::Object ? writeObject(program)
                                    : writeCodeObject(program);
}

} // namespace

Output compile(std::string_view bytes, const Options& options, std::string* listings) {
  Output output;
  Stopwatch stopwatch;
  auto finished = [&](std::string_view name) {
    if (options.timePasses)
      output.times.push_back({name, stopwatch.lap()});
  };
  const std::vector<std::string_view> passNames = functionPassNames();
  checkPassNames(options, passNames);

  auto input = std::make_unique<import::Input>(bytes);
  finished("read");
  const llvm::Triple triple = chooseTriple(*input, options);
  const OperatingSystem os = operatingSystemOf(triple);
  Subtargets subtargets(*input, options, os);
  std::unique_ptr<ir::Module> module = input->translate(
      {.subtargetFor = [&](auto processor, auto features) { return subtargets.forFunction(processor, features); },
       .contractEverywhere = options.contractEverywhere});
  module->triple = triple.str();
  module->os = os;
  if (options.codeObjectVersion)
    module->codeObjectVersion = options.codeObjectVersion;
  checkModule(*module, subtargets.module);
  finished("import");

  lower::addStructorKernels(*module, subtargets.module);
  const ir::CallGraph calls(*module);
  lower::assignResources(*module, calls);
  finished("resources");

  std::vector<double> seconds(passNames.size());
  auto freeInput = [&] {
    input.reset();
    finished("free-input");
  };
  std::vector<emit::FunctionCode> code = compileFunctions(*module, options, listings, seconds, freeInput);
  for (size_t pass = 0; options.timePasses && pass < passNames.size(); ++pass)
    output.times.push_back({passNames[pass], seconds[pass]});
  stopwatch.lap();

  const std::vector<emit::Usage> usages = sumUsage(*module, calls, code);
  for (size_t index = 0; index < code.size(); ++index)
    if (const ir::Function& function = *module->functions[index]; isEntryPoint(function.signature.convention))
      output.kernels.push_back(reportOn(function, usages[index], code[index].peakLocations));
  const emit::Program program = buildProgram(*module, subtargets.module, code, usages, options.needsListing());
  if (options.withAssembly)
    output.assembly = writeAssembly(program);
  output.bytes = write(program, options.fileType);
  finished("write");
  return output;
}

} // namespace swell::driver
