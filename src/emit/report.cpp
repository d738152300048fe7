#include "emit/report.h"

#include "emit/usage.h"
#include "support/text.h"
#include "target/model/occupancy.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

namespace swell::emit {

namespace {

bool usesDynamicLds(const ir::Function& kernel) {
  return kernel.abi.usesDynamicLds ||
         std::ranges::count(kernel.kernelArguments, ir::AddressSpace::Local, &ir::KernelArgument::pointerSpace);
}

/// 0 if not even one work-group fits.
unsigned occupancyForLds(const ir::Function& kernel, uint64_t bytes) {
  if (bytes > kernel.subtarget.processor->ldsBytes)
    return 0;
  return occupancyForWorkGroup(kernel.subtarget, kernel.maxFlatWorkgroupSize, bytes);
}

void findLimit(const ir::Function& kernel, KernelReport& report) {
  const target::Subtarget& subtarget = kernel.subtarget;
  unsigned byVgprs = occupancyForVgprs(subtarget, report.vgprs);
  unsigned bySgprs = occupancyForSgprs(subtarget, report.sgprs);
  unsigned byLds = occupancyForLds(kernel, uint64_t(report.ldsBytes) + *report.dynamicLdsBytes);
  report.occupancy = std::min(report.occupancy, byLds);
  unsigned bySize = occupancyForWorkGroup(subtarget, kernel.maxFlatWorkgroupSize, 0);
  report.limitedBy = report.occupancy == report.maxOccupancy ? "nothing"
                     : report.occupancy == bySize            ? "work-group size"
                     : report.occupancy == byLds             ? "lds"
                     : report.occupancy == byVgprs           ? "vgprs"
                                                             : "sgprs";
  if (report.occupancy >= std::min(byLds, report.maxOccupancy) || byVgprs == bySgprs)
    return;
  auto occupancyFor = byVgprs < bySgprs ? target::occupancyForVgprs : target::occupancyForSgprs;
  unsigned used = byVgprs < bySgprs ? report.vgprs : report.sgprs;
  while (report.registersToSave < used && occupancyFor(subtarget, used - report.registersToSave) <= report.occupancy)
    ++report.registersToSave;
}

llvm::json::Value asJson(const std::string& text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

std::string describeLds(const KernelReport& report) {
  std::string text = concat(report.ldsBytes, " bytes a work-group");
  if (!report.dynamicLdsBytes)
    text += ", and dynamic LDS of unknown size";
  else if (*report.dynamicLdsBytes)
    append(text, ", and ", *report.dynamicLdsBytes, " dynamic");
  return text;
}

std::string describeOccupancy(const KernelReport& report) {
  std::string text = concat(report.occupancy, " of ", report.maxOccupancy, " waves a SIMD");
  if (!report.dynamicLdsBytes)
    return "unknown without --dynamic-lds; at most " + text;
  if (report.occupancy < report.maxOccupancy)
    append(text, ", limited by ", report.limitedBy);
  if (report.registersToSave)
    append(text, "; ", report.registersToSave, " fewer would raise it");
  return text;
}

std::string describeLoop(const LoopReport& loop) {
  auto at = [](const std::string& line) { return line.empty() ? line : " at " + line; };
  std::string text =
      concat("\n  loop       ", loop.instructions, " instructions", at(loop.line), "; modelled: ", loop.cycles,
             " cycles a round for ", loop.waves, loop.waves == 1 ? " wave" : " waves");
  for (auto [index, busy] : llvm::enumerate(loop.busy))
    append(text, index ? ", " : "\n    busy     ", busy.unit, ' ', busy.percent, '%');
  for (auto [index, wait] : llvm::enumerate(loop.waits))
    append(text, index ? "\n             " : "\n    waits    ", wait.percent, "% for ", wait.cause, at(wait.line));
  return text;
}

llvm::json::Value asJson(const LoopReport& loop) {
  llvm::json::Object busy;
  for (const LoopReport::Busy& each : loop.busy)
    busy[each.unit] = each.percent;
  llvm::json::Array waits;
  for (const LoopReport::Wait& wait : loop.waits)
    waits.push_back(llvm::json::Object{{"for", wait.cause}, {"line", asJson(wait.line)}, {"percent", wait.percent}});
  return llvm::json::Object{{"line", asJson(loop.line)}, {"instructions", loop.instructions},
                            {"waves", loop.waves},       {"modelled_cycles", loop.cycles},
                            {"busy", std::move(busy)},   {"waits", std::move(waits)}};
}

} // namespace

KernelReport reportOn(const ir::Function& kernel, const Usage& usage, const FunctionCode& code,
                      std::optional<uint32_t> dynamicLdsBytes) {
  constexpr size_t maxPeakLines = 5;
  const target::Subtarget& subtarget = kernel.subtarget;
  KernelReport report{.name = kernel.name(),
                      .sgprs = usage.totalSgprs(subtarget),
                      .vgprs = usage.totalVgprs(subtarget),
                      .ordinaryVgprs = usage.vgprs,
                      .agprs = usage.agprs,
                      .hasAgprs = subtarget.has(target::Feature::AccumulationRegisters),
                      .ldsBytes = kernel.abi.ldsBytes,
                      .dynamicLdsBytes = usesDynamicLds(kernel) ? dynamicLdsBytes : 0,
                      .scratchBytes = uint32_t(usage.stackBytes),
                      .hasDynamicStack = usage.hasDynamicStack,
                      .spilledSgprs = usage.own.spilledSgprs,
                      .spilledVgprs = usage.own.spilledVgprs,
                      .codeBytes = uint32_t(usage.codeBytes),
                      .occupancy = occupancyOf(kernel, usage),
                      .maxOccupancy = subtarget.processor->maxWavesPerSimd,
                      .limitedBy = "unknown"};
  if (const ir::SourceLocation& definition = kernel.module->locations[kernel.location]; definition.line) {
    report.file = kernel.module->files[definition.file].name;
    report.line = definition.line;
  }
  if (report.dynamicLdsBytes)
    findLimit(kernel, report);
  for (uint32_t index : code.peakLocations) {
    std::string line = describeLocation(*kernel.module, index);
    if (!line.empty() && report.peakLines.size() < maxPeakLines && !std::ranges::count(report.peakLines, line))
      report.peakLines.push_back(std::move(line));
  }
  for (const HotLoop& loop : code.hotLoops)
    report.loops.push_back(reportOnLoop(kernel, loop, report.occupancy));
  return report;
}

std::string printReports(std::span<const KernelReport> reports) {
  std::string text;
  for (const KernelReport& report : reports) {
    append(text, report.name, "\n  registers  ", report.vgprs, " vector");
    if (report.agprs)
      append(text, " (", report.agprs, " accumulation)");
    append(text, ", ", report.sgprs, " scalar\n  spilled    ", report.spilledVgprs, " vector, ", report.spilledSgprs,
           " scalar\n");
    append(text, "  LDS        ", describeLds(report), '\n');
    append(text, "  scratch    ", report.scratchBytes, " bytes a work-item",
           report.hasDynamicStack ? ", and a dynamic stack\n" : "\n");
    append(text, "  code       ", report.codeBytes, " bytes\n");
    append(text, "  occupancy  ", describeOccupancy(report));
    if (!report.peakLines.empty())
      append(text, "\n  pressure   peaks at ", llvm::join(report.peakLines, ", "));
    for (const LoopReport& loop : report.loops)
      text += describeLoop(loop);
    text += '\n';
  }
  return text;
}

std::string printReportsAsJson(std::span<const KernelReport> reports) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream, 2);
  json.arrayBegin();
  for (const KernelReport& report : reports) {
    json.objectBegin();
    json.attribute("name", asJson(report.name));
    json.attribute("sgprs", report.sgprs);
    json.attribute("vgprs", report.vgprs);
    json.attribute("agprs", report.agprs);
    json.attribute("lds_bytes", report.ldsBytes);
    json.attribute("dynamic_lds_bytes", report.dynamicLdsBytes);
    json.attribute("scratch_bytes", report.scratchBytes);
    json.attribute("dynamic_stack", report.hasDynamicStack);
    json.attribute("spilled_sgprs", report.spilledSgprs);
    json.attribute("spilled_vgprs", report.spilledVgprs);
    json.attribute("code_bytes", report.codeBytes);
    json.attribute("occupancy", report.dynamicLdsBytes ? std::optional(report.occupancy) : std::nullopt);
    json.attribute("max_occupancy", report.maxOccupancy);
    json.attribute("limited_by", report.limitedBy);
    json.attribute("registers_to_save", report.registersToSave);
    json.attributeArray("peak_lines", [&] {
      for (const std::string& line : report.peakLines)
        json.value(asJson(line));
    });
    json.attributeArray("loops", [&] {
      for (const LoopReport& loop : report.loops)
        json.value(asJson(loop));
    });
    json.objectEnd();
  }
  json.arrayEnd();
  return text + '\n';
}

} // namespace swell::emit
