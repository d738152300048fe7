#include "target/syntax/graphics.h"

#include "support/text.h"
#include "target/isa/forms.h"
#include "target/isa/graphics.h"
#include "target/syntax/parser.h"
#include "target/syntax/printer.h"

#include <llvm/ADT/StringRef.h>

namespace swell::target::syntax {
namespace {

constexpr std::string_view dimensionPrefix = "SQ_RSRC_IMG_";
constexpr std::string_view dimensionNames[] = {"1D",       "2D",       "3D",      "CUBE",
                                               "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
constexpr std::string_view parameterNames[] = {"p10", "p20", "p0"};
constexpr std::string_view channelNames = "xyzw";

/// Export targets, which are numbered from 0 where there are several.
struct TargetFamily {
  std::string_view name;
  unsigned first;
  unsigned count;
};

constexpr TargetFamily targetFamilies[] = {
    {"mrt", exportTarget::firstColor, 8},
    {"mrtz", exportTarget::depth, 1},
    {"null", exportTarget::null, 1},
    {"pos", exportTarget::firstPosition, 5},
    {"prim", exportTarget::primitive, 1},
    {"dual_src_blend", exportTarget::firstDualSource, 2},
    {"param", exportTarget::firstParameter, 32},
};

std::string targetName(const Subtarget& subtarget, unsigned target) {
  for (const TargetFamily& family : targetFamilies)
    if (target - family.first < family.count && hasExportTarget(subtarget, target))
      return family.count > 1 ? concat(family.name, target - family.first) : std::string(family.name);
  return concat("invalid_target_", target);
}

/// A control that is one word, and its bit in `Modifiers::extra`.
struct Switch {
  Format format;
  std::string_view name;
  uint16_t bit;
  bool leads = false;
};

template <typename Controls>
uint16_t bitOf(Controls controls) {
  return std::bit_cast<uint16_t>(controls);
}

std::span<const Switch> switches() {
  static const Switch all[] = {
      {Format::Mimg, "unorm", bitOf<ImageControls>({.unnormalized = 1}), true},
      {Format::Mimg, "r128", bitOf<ImageControls>({.r128 = 1})},
      {Format::Mimg, "a16", bitOf<ImageControls>({.a16 = 1})},
      {Format::Mimg, "lwe", bitOf<ImageControls>({.lodWarning = 1})},
      {Format::Mimg, "da", bitOf<ImageControls>({.array = 1})},
      {Format::Mimg, "d16", bitOf<ImageControls>({.d16 = 1})},
      {Format::Exp, "done", bitOf<ExportControls>({.done = 1})},
      {Format::Exp, "compr", bitOf<ExportControls>({.compressed = 1})},
      {Format::Exp, "vm", bitOf<ExportControls>({.validMask = 1})},
      {Format::Exp, "row_en", bitOf<ExportControls>({.row = 1})},
      {Format::Vop3Intrp, "high", bitOf<InterpolationControls>({.high = 1}), true},
  };
  return all;
}

ImageDimension parseDimension(Scanner& scanner) {
  llvm::StringRef name = scanner.word();
  name.consume_front(dimensionPrefix);
  const auto* found = std::ranges::find(dimensionNames, std::string_view(name));
  if (found == std::end(dimensionNames))
    scanner.refuse("unknown dimension '", std::string_view(name), "'");
  return ImageDimension(found - dimensionNames);
}

} // namespace

Places graphicsPlaces(Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  Places list;
  if (isImage(details.format)) {
    details.writesMemory() ? list.add(Place::Source, slot::data) : list.add(Place::Result);
    for (unsigned slot : {slot::address, slot::resource, slot::sampler})
      if (details.sources[slot].isPresent())
        list.add(Place::Source, slot);
    return list;
  }
  list.add(details.format == Format::Exp ? Place::ExportTarget : Place::Result);
  if (opcode == Opcode::v_interp_mov_f32)
    list.add(Place::Parameter);
  if (details.sourceCount)
    list.add(Place::Source, 0);
  if (details.format == Format::Vintrp || details.format == Format::Vop3Intrp || opcode == Opcode::lds_param_load)
    list.add(Place::Attribute);
  for (unsigned slot = 1; slot < details.sourceCount; ++slot)
    list.add(Place::Source, slot);
  return list;
}

void printGraphicsPlace(std::string& text, const Subtarget& subtarget, const Instruction& instruction, Place place) {
  const auto controls = controlsOf<InterpolationControls>(instruction.modifiers);
  if (place.kind == Place::ExportTarget)
    text += targetName(subtarget, controlsOf<ExportControls>(instruction.modifiers).target);
  else if (place.kind == Place::Parameter)
    text += controls.parameter < std::size(parameterNames) ? parameterNames[controls.parameter] : "invalid_param";
  else
    append(text, "attr", unsigned(controls.attribute), '.', channelNames[controls.channel]);
}

void parseGraphicsPlace(Scanner& scanner, const Subtarget& subtarget, Instruction& instruction, Place place) {
  uint16_t& extra = instruction.modifiers.extra;
  if (place.kind == Place::Parameter) {
    extra |= bitOf<InterpolationControls>({.parameter = uint16_t(scanner.choice(parameterNames))});
    return;
  }
  llvm::StringRef name = scanner.word();
  if (place.kind == Place::ExportTarget) {
    for (uint16_t target = 0; target < 64; ++target)
      if (hasExportTarget(subtarget, target) && name == targetName(subtarget, target))
        return setControls(instruction.modifiers, ExportControls{.target = target});
    scanner.refuse("the processor has no export target '", std::string_view(name), "'");
  }
  uint16_t attribute = 0;
  if (!name.consume_front("attr") || name.consumeInteger(10, attribute) || attribute >= 64 ||
      !name.consume_front(".") || name.size() != 1 || channelNames.find(name[0]) == channelNames.npos)
    scanner.refuse("expected an attribute such as attr0.x");
  extra |= bitOf<InterpolationControls>({.attribute = attribute, .channel = uint16_t(channelNames.find(name[0]))});
}

void printAddressList(std::string& text, const Subtarget& subtarget, const Instruction& instruction) {
  const auto registers = addressRegisters(instruction);
  unsigned first = 0;
  for (unsigned run : addressRuns(subtarget, instruction.opcode, registers.size())) {
    text += first ? ", " : "[";
    printOperand(text, Operand::registers(vgpr(registers[first]), run));
    first += run;
  }
  text += ']';
}

void parseAddressList(Scanner& scanner, Instruction& instruction) {
  Operand& head = instruction.sources[slot::address];
  do {
    std::string name(scanner.word());
    if (scanner.accept("[")) {
      const int64_t first = scanner.integer();
      append(name, '[', first, ':', scanner.accept(":") ? scanner.integer() : first, ']');
      scanner.expect("]");
    }
    const Operand run = parseRegister(name);
    if (!isVgpr(run.code) || instruction.laterAddressCount + run.dwords > instruction.laterAddresses.size())
      scanner.refuse("a list of addresses takes up to ", Instruction::maxAddresses, " VGPRs, by name");
    for (unsigned dword = 0; dword < run.dwords; ++dword) {
      if (head.isPresent())
        instruction.laterAddresses[instruction.laterAddressCount++] = run.code - code::firstVgpr + dword;
      else
        head = Operand::registers(run.code);
    }
  } while (scanner.accept(","));
  scanner.expect("]");
}

void printLeadingControls(std::string& text, const Subtarget& subtarget, const Instruction& instruction) {
  const auto controls = controlsOf<ImageControls>(instruction.modifiers);
  if (info(instruction.opcode).format == Format::Vop3Intrp)
    text += controlsOf<InterpolationControls>(instruction.modifiers).high ? " high" : "";
  if (!isImage(info(instruction.opcode).format) || has(instruction.opcode, ImageTrait::Ray))
    return;
  append(text, " dmask:", Hex{controls.dmask});
  if (subtarget.generation >= Generation::Gfx10)
    append(text, " dim:", dimensionPrefix, dimensionNames[unsigned(controls.dimension)]);
  text += controls.unnormalized ? " unorm" : "";
}

void printTrailingControls(std::string& text, const Subtarget& subtarget, const Instruction& instruction) {
  const Format format = info(instruction.opcode).format;
  const Modifiers& modifiers = instruction.modifiers;
  const uint16_t implied = has(instruction.opcode, ImageTrait::Ray) ? bitOf(rayControls(subtarget, false)) : 0;
  for (const Switch& control : switches()) {
    text += control.name == "lwe" && isImage(format) && modifiers.texelFail ? " tfe" : "";
    if (control.format == format && !control.leads && modifiers.extra & control.bit & ~implied)
      append(text, ' ', control.name);
  }

  const auto controls = controlsOf<InterpolationControls>(modifiers);
  const unsigned outstanding = controls.outstanding;
  if (format == Format::Vinterp)
    append(text, " wait_exp:", outstanding);
  else if (format == Format::Ldsdir && subtarget.generation == Generation::Gfx11)
    append(text, " wait_vdst:", outstanding);
  else if (format == Format::Ldsdir)
    append(text, " wait_va_vdst:", outstanding, " wait_vm_vsrc:", unsigned(controls.overtakesMemory));
}

bool parseGraphicsControl(Scanner& scanner, Instruction& instruction, std::string_view name) {
  const Format format = info(instruction.opcode).format;
  uint16_t& extra = instruction.modifiers.extra;
  auto number = [&](unsigned highest) { return uint16_t(scanner.integer(0, highest)); };
  auto isNamed = [&](const Switch& control) { return control.format == format && control.name == name; };
  if (auto control = std::ranges::find_if(switches(), isNamed); control != switches().end())
    extra |= control->bit;
  else if (isImage(format) && name == "dmask")
    extra |= bitOf<ImageControls>({.dmask = number(15)});
  else if (isImage(format) && name == "dim")
    extra |= bitOf<ImageControls>({.dimension = parseDimension(scanner)});
  else if (format == Format::Vinterp ? name == "wait_exp"
                                     : format == Format::Ldsdir && (name == "wait_vdst" || name == "wait_va_vdst"))
    extra |= bitOf<InterpolationControls>({.outstanding = number(15)});
  else if (format == Format::Ldsdir && name == "wait_vm_vsrc")
    extra |= bitOf<InterpolationControls>({.overtakesMemory = number(1)});
  else
    return false;
  return true;
}

} // namespace swell::target::syntax
