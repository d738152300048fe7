#include "remarks.h"

#include "support/text.h"

#include <llvm/Support/Format.h>
#include <llvm/Support/LineIterator.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/raw_ostream.h>

namespace swell::launch {
namespace {

constexpr StringRef passName = "kernel-resource-usage";

/// The last pattern counts.
bool isWanted(const std::vector<StringRef>& patterns) {
  return !patterns.empty() && (patterns.back().empty() || llvm::Regex(patterns.back().ltrim('=')).match(passName));
}

std::vector<std::string> remarksOn(const emit::KernelReport& kernel) {
  std::vector<std::string> remarks{"Function Name: " + kernel.name};
  auto add = [&](std::string_view name, const auto& value) { remarks.push_back(concat("    ", name, ": ", value)); };
  add("TotalSGPRs", kernel.sgprs);
  add("VGPRs", kernel.ordinaryVgprs);
  if (kernel.hasAgprs)
    add("AGPRs", kernel.agprs);
  add("ScratchSize [bytes/lane]", kernel.scratchBytes);
  add("Dynamic Stack", kernel.hasDynamicStack ? "True" : "False");
  add("Occupancy [waves/SIMD]", kernel.occupancy);
  add("SGPRs Spill", kernel.spilledSgprs);
  add("VGPRs Spill", kernel.spilledVgprs);
  add("LDS Size [bytes/block]", kernel.ldsBytes);
  return remarks;
}

void showSourceLine(const emit::KernelReport& kernel) {
  const auto source = llvm::MemoryBuffer::getFile(kernel.file);
  if (!source)
    return;
  const unsigned width = std::max<unsigned>(5, concat(kernel.line).size() + 1);
  for (llvm::line_iterator line(**source, /*SkipBlanks=*/false); !line.is_at_end(); ++line) {
    if (line.line_number() != kernel.line)
      continue;
    llvm::errs() << llvm::format_decimal(kernel.line, width) << " | " << *line << '\n';
    llvm::errs().indent(width) << " | ^\n";
  }
}

} // namespace

void remarkAsClang(const Job& job, std::span<const emit::KernelReport> kernels) {
  if (!isWanted(job.suffixesOf({"-Rpass-analysis"})))
    return;
  for (const emit::KernelReport& kernel : kernels) {
    for (auto [index, remark] : llvm::enumerate(remarksOn(kernel))) {
      llvm::errs() << (kernel.line ? concat(kernel.file, ':', kernel.line, ":1: ") : "") << "remark: " << remark
                   << " [-Rpass-analysis=" << passName << "]\n";
      if (index == 0 && !job.has("-fno-caret-diagnostics"))
        showSourceLine(kernel);
    }
  }
}

void remarkAsLinker(const Job& job, std::span<const emit::KernelReport> kernels) {
  if (!isWanted(job.suffixesOf({"-plugin-opt=-pass-remarks-analysis=", "-Rpass-analysis"})))
    return;
  for (const emit::KernelReport& kernel : kernels)
    for (const std::string& remark : remarksOn(kernel))
      llvm::outs() << (kernel.line ? kernel.file : "<unknown>") << ':' << kernel.line << ":0: " << remark << '\n';
}

} // namespace swell::launch
