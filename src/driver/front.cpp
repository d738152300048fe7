// From the input's bytes to a module whose target is settled.

#include "driver/front.h"

#include "downgrade/downgrade.h"
#include "lower/graphics/graphics.h"
#include "support/error.h"

#include <llvm/TargetParser/Triple.h>

#include <future>
#include <set>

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
  case llvm::Triple::AMDPAL:
    return OperatingSystem::Pal;
  case llvm::Triple::UnknownOS:
    return OperatingSystem::None;
  default:
    fail("the operating system '", std::string_view(triple.getOSName()),
         "' is not supported; use amdhsa, amdpal or mesa3d");
  }
}

/// A module for another architecture is refused even if a flag names ours: its layouts would be wrong.
llvm::Triple chooseTriple(const import::Input& input, const Options& options) {
  llvm::Triple own(llvm::Triple::normalize(input.triple()));
  if (own.getArch() != llvm::Triple::UnknownArch && own.getArch() != llvm::Triple::r600 && !own.isAMDGCN())
    return own;
  if (!options.triple.empty())
    return llvm::Triple(llvm::Triple::normalize(downgrade::translateTriple(options.triple).triple));
  return input.triple().empty() ? llvm::Triple(options.defaultTriple) : own;
}

/// Of features that were written for another processor, the wave size and what was turned off still hold.
void applyForeignFeatures(target::Subtarget& subtarget, std::string_view processor, std::string_view features) {
  const target::Processor* known = target::findProcessor(processor);
  if (!known) {
    applyFeatures(subtarget, "+wavefrontsize64");
    return;
  }
  const target::Subtarget written = target::makeSubtarget(known->name, features);
  copyRestrictions(subtarget, written);
  if (!written.isWave32())
    applyFeatures(subtarget, "+wavefrontsize64");
}

/// Makes each function's subtarget, and the module's, whose target id takes the settings that functions agree on.
class Subtargets {
public:
  Subtargets(const import::Input& input, const Options& options, OperatingSystem os) : options(options) {
    chosen = options.processor.empty() ? downgrade::translateTriple(options.triple).processor : options.processor;
    std::string processor = chosen.empty() ? input.processor() : chosen;
    if (processor.empty())
      fail("no processor is given: pass -mcpu, or give the functions a target-cpu");
    module = target::makeSubtarget(processor, os == OperatingSystem::Hsa ? "" : "-unaligned-access-mode");
    warnOf(applyFeatures(module, options.features));
  }

  target::Subtarget forFunction(std::string_view processor, std::string_view features) {
    target::Subtarget subtarget = module;
    if (processor.empty() || target::findProcessor(processor) == module.processor)
      warnOf(applyFeatures(subtarget, features));
    else if (chosen.empty())
      fail("functions are for both ", module.processor->name, " and ", processor, "; choose one with -mcpu");
    else
      applyForeignFeatures(subtarget, processor, features);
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
  std::set<std::string> warnings;

private:
  const Options& options;
  std::string chosen; ///< the processor that the options name, if any

  void warnOf(std::span<const std::string_view> unknownFeatures) {
    for (std::string_view feature : unknownFeatures)
      warnings.insert(concat("'", feature, "' is not a recognized feature for this target (ignoring feature)"));
  }
};

void checkModule(const ir::Module& module, const target::Subtarget& subtarget) {
  bool isHsa = module.os == OperatingSystem::Hsa;
  if (isHsa && (module.codeObjectVersion < 4 || module.codeObjectVersion > 6))
    fail("code object version ", module.codeObjectVersion, " is not supported; versions 4, 5 and 6 are");
  if (isHsa && module.codeObjectVersion < 6 && subtarget.has(target::Feature::RequiresCodeObjectV6))
    fail(subtarget.processor->name, " needs code object version 6");
  if (!llvm::StringRef(module.assembly).trim().empty())
    fail("module-level inline assembly is not supported");
  for (const auto& function : module.functions) {
    if (isHsa && isShader(function->signature.convention))
      fail("in function '", function->name(), "': shaders are not supported for amdhsa; use -mtriple=amdgcn--");
    if (module.os == OperatingSystem::Mesa && function->isKernel())
      fail("in function '", function->name(), "': kernels are not supported for mesa3d; use amdhsa");
    if (function->numberAttribute("amdgpu-dynamic-vgpr-block-size").value_or(0))
      fail("in function '", function->name(), "': dynamic VGPRs are not supported");
  }
}

Imported importShare(std::string_view bytes, import::Share share, const Options& options,
                     llvm::function_ref<void()> afterReading) {
  auto input = std::make_unique<import::Input>(bytes, share, options.linking());
  afterReading();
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
  if (os != OperatingSystem::Hsa)
    for (const auto& function : module->functions)
      lower::fitImmediates(*function, [&](const std::string& warning) {
        subtargets.warnings.insert(concat("in function '", function->name(), "': ", warning));
      });
  return {std::move(module),
          subtargets.module,
          share.isEverything() ? std::move(input) : nullptr,
          {subtargets.warnings.begin(), subtargets.warnings.end()}};
}

Imported importShares(std::string_view bytes, std::span<const import::Share> shares, const Options& options,
                      llvm::function_ref<void()> afterReading) {
  std::vector<std::future<Imported>> others;
  for (import::Share share : shares.subspan(1))
    others.push_back(std::async(std::launch::async, [&, share] { return importShare(bytes, share, options, [] {}); }));
  Imported imported = importShare(bytes, shares.front(), options, afterReading);
  for (std::future<Imported>& other : others)
    import::appendShare(*imported.module, *other.get().module);
  return imported;
}

} // namespace

Imported importModule(std::string_view bytes, const Options& options, llvm::function_ref<void()> afterReading) {
  const std::vector<import::Share> shares =
      import::divide(bytes, options.linking().changesModule() ? 1 : options.mostThreads());
  try {
    return importShares(bytes, shares, options, afterReading);
  } catch (const Error&) {
    if (shares.size() == 1)
      throw;
    // What one thread makes of the whole module is what counts.
    return importShare(bytes, {}, options, afterReading);
  }
}

} // namespace swell::driver
