#include "target/isa/subtarget.h"

#include "support/error.h"

#include <algorithm>
#include <utility>

namespace swell::target {
namespace {

constexpr std::pair<std::string_view, std::string_view> nicknames[] = {
    {"kaveri", "gfx700"},  {"hawaii", "gfx701"},    {"kabini", "gfx703"},    {"mullins", "gfx703"},
    {"bonaire", "gfx704"}, {"carrizo", "gfx801"},   {"iceland", "gfx802"},   {"tonga", "gfx802"},
    {"fiji", "gfx803"},    {"polaris10", "gfx803"}, {"polaris11", "gfx803"}, {"tongapro", "gfx805"},
    {"stoney", "gfx810"},
};

/// A feature that the user may turn on or off, on the generations from `first` to `last`.
struct Choice {
  std::string_view name;
  Feature feature;
  Generation first;
  Generation last;
};

constexpr Choice choices[] = {
    {"cumode", Feature::CuMode, Generation::Gfx10, Generation::Gfx12},
    {"flat-for-global", Feature::FlatForGlobal, Generation::Gfx7, Generation::Gfx7},
    {"fast-fmaf", Feature::FastFmaF32, Generation::Gfx7, Generation::Gfx12},
    {"precise-memory", Feature::PreciseMemory, Generation::Gfx7, Generation::Gfx12},
    {"unaligned-access-mode", Feature::UnalignedAccessMode, Generation::Gfx7, Generation::Gfx12},
    {"vopd", Feature::DualIssue, Generation::Gfx11, Generation::Gfx12},
};

/// Removes and returns what comes before the first separator.
std::string_view takeItem(std::string_view& list, char separator) {
  std::string_view item = list.substr(0, list.find(separator));
  list.remove_prefix(std::min(item.size() + 1, list.size()));
  return item;
}

void choose(Setting& setting, bool enabled) {
  if (setting != Setting::Unsupported)
    setting = enabled ? Setting::On : Setting::Off;
}

void applyFeature(Subtarget& subtarget, std::string_view name, bool enabled) {
  if (name == "xnack")
    choose(subtarget.xnack, enabled);
  if (name == "sramecc")
    choose(subtarget.sramecc, enabled);
  if (name == "tgsplit" && subtarget.has(Feature::Gfx90aMemoryModel))
    subtarget.features.set(static_cast<size_t>(Feature::TgSplit), enabled);
  if (name == "wavefrontsize64" && subtarget.has(Feature::Wave32))
    subtarget.waveSize = enabled ? 64 : 32;
  if (name == "wavefrontsize32" && enabled) {
    if (!subtarget.has(Feature::Wave32))
      fail(subtarget.processor->name, " has no wave32");
    subtarget.waveSize = 32;
  }
  for (const Choice& choice : choices)
    if (choice.name == name && subtarget.generation >= choice.first && subtarget.generation <= choice.last)
      subtarget.features.set(static_cast<size_t>(choice.feature), enabled);
}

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
  std::string_view name = takeItem(id, ':');
  const Processor* processor = findProcessor(name);
  if (!processor)
    failOnUnknownProcessor(name);
  Subtarget subtarget = makeSubtarget(*processor);
  while (!id.empty()) {
    std::string_view setting = takeItem(id, ':');
    std::string_view feature = setting.substr(0, setting.size() - 1);
    bool isSupported = (feature == "xnack" && subtarget.has(Feature::Xnack)) ||
                       (feature == "sramecc" && subtarget.has(Feature::Sramecc));
    if (!isSupported || (setting.back() != '+' && setting.back() != '-'))
      fail("'", setting, "' is not a setting of ", name);
    applyFeature(subtarget, feature, setting.back() == '+');
  }
  applyFeatures(subtarget, features);
  return subtarget;
}

void applyFeatures(Subtarget& subtarget, std::string_view features) {
  while (!features.empty()) {
    std::string_view feature = takeItem(features, ',');
    bool enabled = !feature.starts_with('-');
    if (!enabled || feature.starts_with('+'))
      feature.remove_prefix(1);
    applyFeature(subtarget, feature, enabled);
  }
}

std::string targetId(const Subtarget& subtarget) {
  std::string text(subtarget.processor->name);
  appendSetting(text, "sramecc", subtarget.sramecc);
  appendSetting(text, "xnack", subtarget.xnack);
  return text;
}

} // namespace swell::target
