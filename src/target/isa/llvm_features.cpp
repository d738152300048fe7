// Applies LLVM's features, as llvm_features.txt lists them, to a subtarget. No list can make swell use what the
// processor lacks or drop a workaround that it needs; but whatever a list forbids is either left out or refused.

#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace swell::target {
namespace {

static_assert(opcodeCount <= OpcodeSet().size());

enum class Effect : uint8_t {
  Ability,   ///< `-` takes away the feature and the opcodes, and `+` gives back those that the processor has
  Choice,    ///< sets or clears the feature, on a processor that has `condition`
  Setting,   ///< of the wave size or the target id
  Fault,     ///< `+` turns on the workaround
  Essential, ///< `-` is refused by a processor that has the feature or the opcode
  Inert,
};

struct LlvmFeature {
  std::string_view name;
  Effect effect;
  uint16_t firstOpcode;
  uint16_t opcodeCount;
  std::optional<Feature> feature;
  std::optional<Feature> condition;
};

#include "target/encoding/feature_data.inc"

void applySetting(Subtarget& subtarget, std::string_view name, bool enabled) {
  if (name == "xnack" || name == "sramecc") {
    Setting& setting = name == "xnack" ? subtarget.xnack : subtarget.sramecc;
    if (setting != Setting::Unsupported)
      setting = enabled ? Setting::On : Setting::Off;
  } else if (name == "wavefrontsize64" && subtarget.has(Feature::Wave32)) {
    subtarget.waveSize = enabled ? 64 : 32;
  } else if (name == "wavefrontsize32" && enabled) {
    if (!subtarget.has(Feature::Wave32))
      fail(subtarget.processor->name, " has no wave32");
    subtarget.waveSize = 32;
  }
}

void apply(Subtarget& subtarget, const LlvmFeature& entry, bool enabled) {
  const std::span opcodes(switchedOpcodes + entry.firstOpcode, entry.opcodeCount);
  const auto bit = static_cast<size_t>(entry.feature.value_or(Feature()));
  const bool isNative = entry.feature && subtarget.processor->features[bit];
  switch (entry.effect) {
  case Effect::Ability:
    if (isNative)
      subtarget.features[bit] = enabled;
    for (Opcode opcode : opcodes)
      subtarget.disabledOpcodes[static_cast<size_t>(opcode)] = !enabled;
    break;
  case Effect::Choice:
    if (!entry.condition || subtarget.has(*entry.condition))
      subtarget.features[bit] = enabled;
    break;
  case Effect::Setting:
    applySetting(subtarget, entry.name, enabled);
    break;
  case Effect::Fault:
    subtarget.features[bit] = enabled || isNative;
    break;
  case Effect::Essential:
    if (!enabled && (isNative || (!opcodes.empty() && hasOpcode(subtarget, opcodes[0]))))
      fail("swell cannot compile for ", subtarget.processor->name, " without the feature '", entry.name, "'");
    break;
  case Effect::Inert:
    break;
  }
}

} // namespace

std::vector<std::string_view> applyFeatures(Subtarget& subtarget, std::string_view features) {
  std::vector<std::string_view> unknown;
  for (llvm::StringRef text : llvm::split(features, ',')) {
    std::string_view name = text.drop_front(text.starts_with('+') || text.starts_with('-'));
    const LlvmFeature* entry = std::ranges::lower_bound(llvmFeatures, name, {}, &LlvmFeature::name);
    if (entry != std::end(llvmFeatures) && entry->name == name)
      apply(subtarget, *entry, !text.starts_with('-'));
    else if (!text.empty())
      unknown.push_back(text);
  }
  return unknown;
}

void copyRestrictions(Subtarget& subtarget, const Subtarget& other) {
  const Subtarget whole = makeSubtarget(*other.processor);
  for (const LlvmFeature& entry : llvmFeatures)
    if (entry.effect == Effect::Ability && entry.feature && whole.has(*entry.feature) && !other.has(*entry.feature))
      apply(subtarget, entry, false);
  for (Opcode opcode : switchedOpcodes)
    if (hasOpcode(whole, opcode) && !hasOpcode(other, opcode))
      subtarget.disabledOpcodes.set(static_cast<size_t>(opcode));
}

} // namespace swell::target
