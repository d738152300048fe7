#include "driver/flags.h"

#include "support/error.h"

#include <llvm/ADT/StringExtras.h>

namespace swell::driver {

namespace cl = llvm::cl;

Flags::Flags(cl::OptionCategory& category)
    : triple("mtriple", cl::desc("Target triple (default: the module's, or amdgcn-amd-amdhsa)"),
             cl::value_desc("triple"), cl::cat(category)),
      architecture("march", cl::desc("Architecture: amdgcn. A module without a triple then gets amdgcn--"),
                   cl::value_desc("name"), cl::cat(category)),
      processor("mcpu", cl::desc("Processor or target id (default: the module's); -mcpu=help lists them"),
                cl::value_desc("name"), cl::cat(category)),
      features("mattr", cl::desc("Features to turn on or off"), cl::value_desc("+a,-b"), cl::CommaSeparated,
               cl::cat(category)),
      optimization("O", cl::desc("Optimisation level, from -O0 to -O3 (default: -O2)"), cl::Prefix, cl::init('2'),
                   cl::cat(category)),
      optimizes("optimize", cl::desc("Take IR as a front end emits it, and do the work of opt as well"),
                cl::cat(category)),
      libraries("link", cl::desc("Take what the module lacks from this device library; may be repeated"),
                cl::value_desc("file"), cl::cat(category)),
      contraction("fp-contract",
                  cl::desc("'fast' fuses every multiply and add; 'on' and 'off', those that the IR allows"),
                  cl::value_desc("mode"), cl::init("on"), cl::cat(category)),
      codeObjectVersion("amdhsa-code-object-version", cl::desc("4, 5 or 6 (default: the module's, or 6)"),
                        cl::cat(category)),
      verify("verify-machineinstrs", cl::desc("Check the result of each pass"), cl::cat(category)),
      maxVgprs("max-vgprs", cl::desc("Use at most this many vector registers"), cl::cat(category)),
      maxSgprs("max-sgprs", cl::desc("Use at most this many scalar registers"), cl::cat(category)) {}

Options Flags::options() const {
  if (!architecture.empty() && architecture != "amdgcn")
    fail("-march=", architecture.getValue(), " is not supported; swell compiles only for amdgcn");
  Options options{.triple = triple,
                  .processor = processor,
                  .features = llvm::join(features, ","),
                  .optimizes = optimizes,
                  .codeObjectVersion = codeObjectVersion,
                  .verify = verify,
                  .maxVgprs = maxVgprs,
                  .maxSgprs = maxSgprs};
  setOption(options, "O", std::string(1, optimization));
  setOption(options, "fp-contract", contraction);
  for (const std::string& library : libraries)
    setOption(options, "link", library);
  if (!architecture.empty())
    options.defaultTriple = "amdgcn--";
  return options;
}

} // namespace swell::driver
