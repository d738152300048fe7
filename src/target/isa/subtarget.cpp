// Finds processors by name, and reads and writes target ids.

#include "target/isa/subtarget.h"

#include "support/error.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <utility>

namespace swell::target {
namespace {

constexpr std::pair<std::string_view, std::string_view> nicknames[] = {
    {"tahiti", "gfx600"},   {"pitcairn", "gfx601"}, {"verde", "gfx601"},     {"hainan", "gfx602"},
    {"oland", "gfx602"},    {"kaveri", "gfx700"},   {"hawaii", "gfx701"},    {"kabini", "gfx703"},
    {"mullins", "gfx703"},  {"bonaire", "gfx704"},  {"carrizo", "gfx801"},   {"iceland", "gfx802"},
    {"tonga", "gfx802"},    {"fiji", "gfx803"},     {"polaris10", "gfx803"}, {"polaris11", "gfx803"},
    {"tongapro", "gfx805"}, {"stoney", "gfx810"},
};

void appendSetting(std::string& text, std::string_view name, Setting setting) {
  if (setting == Setting::On || setting == Setting::Off)
    append(text, ':', name, setting == Setting::On ? '+' : '-');
}

[[noreturn]] void failOnUnknownProcessor(std::string_view name) {
  std::string known;
  for (const Processor& processor : processors())
    append(known, known.empty() ? "" : ", ", processor.name);
  fail("unknown processor '", name, "'; swell knows ", known);
}

} // namespace

const Processor* findProcessor(std::string_view name) {
  for (auto [nickname, official] : nicknames)
    if (nickname == name)
      name = official;
  auto found = std::ranges::find(processors(), name, &Processor::name);
  return found == processors().end() ? nullptr : &*found;
}

const Processor* findProcessorByElfMachine(unsigned machine) {
  auto found = std::ranges::find(processors(), machine, &Processor::elfMachine);
  return found == processors().end() ? nullptr : &*found;
}

Subtarget makeSubtarget(const Processor& processor) {
  Subtarget subtarget{&processor, processor.features, processor.generation};
  subtarget.waveSize = subtarget.has(Feature::Wave32) ? 32 : 64;
  subtarget.xnack = subtarget.has(Feature::Xnack) ? Setting::Any : Setting::Unsupported;
  subtarget.sramecc = subtarget.has(Feature::Sramecc) ? Setting::Any : Setting::Unsupported;
  return subtarget;
}

Subtarget makeSubtarget(std::string_view id, std::string_view features) {
  llvm::SmallVector<llvm::StringRef, 3> parts(llvm::split(id, ':'));
  const Processor* processor = findProcessor(parts[0]);
  if (!processor)
    failOnUnknownProcessor(parts[0]);
  Subtarget subtarget = makeSubtarget(*processor);
  for (std::string_view setting : llvm::drop_begin(parts)) {
    std::string_view feature = setting.substr(0, setting.size() - 1);
    bool isSupported = (feature == "xnack" && subtarget.has(Feature::Xnack)) ||
                       (feature == "sramecc" && subtarget.has(Feature::Sramecc));
    if (!isSupported || (setting.back() != '+' && setting.back() != '-'))
      fail("'", setting, "' is not a setting of ", processor->name);
    applyFeatures(subtarget, concat(setting.back(), feature));
  }
  applyFeatures(subtarget, features);
  return subtarget;
}

std::string targetId(const Subtarget& subtarget) {
  std::string text(subtarget.processor->name);
  appendSetting(text, "sramecc", subtarget.sramecc);
  appendSetting(text, "xnack", subtarget.xnack);
  return text;
}

} // namespace swell::target
