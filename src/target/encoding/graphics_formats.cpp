// Encodes and decodes image instructions, exports and interpolation. The layouts are from the manuals' chapters on
// microcode formats.

#include "target/encoding/graphics_formats.h"

#include "target/encoding/layouts.h"
#include "target/isa/forms.h"
#include "target/isa/graphics.h"
#include "target/isa/table.h"

namespace swell::target {
namespace {

using namespace layout;
using enum Generation;

struct ImageFields {
  Field opcodeHigh, extraWords, dimension, dmask, unnormalized, array, r128, a16, d16, texelFail, lodWarning;
  Field glc, slc, dlc, temporalHint, scope, agprs;
  Field data{40, 8}, resource{48, 5}, sampler{53, 5};
};

/// Adds the fields that MIMG has before gfx11.
constexpr ImageFields mimg(ImageFields fields) {
  fields.dmask = {8, 4};
  fields.unnormalized = {12, 1};
  fields.glc = {13, 1};
  fields.texelFail = fields.agprs ? Field() : Field{16, 1};
  fields.lodWarning = {17, 1};
  fields.slc = {25, 1};
  fields.d16 = {63, 1};
  return fields;
}

/// Adds the fields that VIMAGE and VSAMPLE share.
constexpr ImageFields gfx12Image(ImageFields fields) {
  fields.dimension = {0, 3};
  fields.r128 = {4, 1};
  fields.d16 = {5, 1};
  fields.a16 = {6, 1};
  fields.dmask = {22, 4};
  fields.data = {32, 8};
  fields.resource = {43, 7};
  fields.scope = {50, 2};
  fields.temporalHint = {52, 3};
  return fields;
}

constexpr ImageFields mimg7 = mimg({.array{14, 1}, .r128{15, 1}});
constexpr ImageFields mimg9 = mimg({.array{14, 1}, .a16{15, 1}});
constexpr ImageFields mimg90a = mimg({.array{14, 1}, .a16{15, 1}, .agprs{16, 1}});
constexpr ImageFields mimg10 =
    mimg({.opcodeHigh{0, 1}, .extraWords{1, 2}, .dimension{3, 3}, .r128{15, 1}, .a16{62, 1}, .dlc{7, 1}});
constexpr ImageFields mimg11{.extraWords{0, 1},
                             .dimension{2, 3},
                             .dmask{8, 4},
                             .unnormalized{7, 1},
                             .r128{15, 1},
                             .a16{16, 1},
                             .d16{17, 1},
                             .texelFail{53, 1},
                             .lodWarning{54, 1},
                             .glc{14, 1},
                             .slc{12, 1},
                             .dlc{13, 1},
                             .sampler{58, 5}};
constexpr ImageFields vimage = gfx12Image({.texelFail{55, 1}, .sampler{}});
constexpr ImageFields vsample =
    gfx12Image({.unnormalized{13, 1}, .texelFail{3, 1}, .lodWarning{40, 1}, .sampler{57, 7}});

const ImageFields& imageFields(const Subtarget& subtarget, Format format) {
  if (subtarget.has(Feature::UnifiedRegisterFile))
    return mimg90a;
  static constexpr const ImageFields* byGeneration[] = {&mimg7, &mimg7, &mimg9, &mimg10, &mimg11, &vimage};
  return format == Format::Vsample ? vsample : *byGeneration[unsigned(subtarget.generation)];
}

/// Where run `index` of an address starts.
Field addressField(Generation generation, unsigned index) {
  if (generation == Gfx12)
    return {uint8_t(index < 4 ? 64 + 8 * index : 56), 8};
  return {uint8_t(index ? 56 + 8 * index : 32), 8};
}

namespace exportField {
constexpr Field enabled{0, 4}, target{4, 6}, compressed{10, 1}, done{11, 1}, validMask{12, 1}, row{13, 1};
constexpr Field sources[] = {{32, 8}, {40, 8}, {48, 8}, {56, 8}};
} // namespace exportField

struct InterpolationFields {
  Field result{0, 8}, attribute, channel, high, parameter, outstanding, overtakesMemory, clamp, omod, opSel, neg, abs;
  std::array<Field, 3> sources;
};

const InterpolationFields& interpolationFields(Format format) {
  static constexpr InterpolationFields vintrp{
      .result{18, 8}, .attribute{10, 6}, .channel{8, 2}, .parameter{0, 2}, .sources{{{0, 8}}}};
  // The attribute has the place of VOP3's source 0.
  static constexpr InterpolationFields vop3{.attribute{32, 6},
                                            .channel{38, 2},
                                            .high{40, 1},
                                            .clamp{15, 1},
                                            .omod{59, 2},
                                            .neg{62, 2},
                                            .abs{9, 2},
                                            .sources{{{41, 9}, {50, 9}}}};
  static constexpr InterpolationFields ldsdir{
      .attribute{10, 6}, .channel{8, 2}, .outstanding{16, 4}, .overtakesMemory{23, 1}};
  static constexpr InterpolationFields vinterp{
      .outstanding{8, 3}, .clamp{15, 1}, .opSel{11, 4}, .neg{61, 3}, .sources{{{32, 9}, {41, 9}, {50, 9}}}};
  return format == Format::Vintrp      ? vintrp
         : format == Format::Vop3Intrp ? vop3
         : format == Format::Ldsdir    ? ldsdir
                                       : vinterp;
}

Frame graphicsFrame(Generation generation, Format format) {
  constexpr Field top6{26, 6}, top8{24, 8};
  const bool isGfx8Or9 = generation == Gfx8 || generation == Gfx9;
  switch (format) {
  case Format::Exp:
    return {top6, isGfx8Or9 ? 0b110001u : 0b111110u, {}, 2};
  case Format::Vintrp:
    return {top6, isGfx8Or9 ? 0b110101u : 0b110010u, {16, 2}, 1};
  case Format::Vop3Intrp:
    return frame(generation, Format::Vop3);
  case Format::Ldsdir:
    return {top8, 0b11001110, {20, 2}, 1};
  case Format::Vinterp:
    return {top8, 0b11001101, {16, 7}, 2};
  default:
    if (generation == Gfx12)
      return {top6, format == Format::Vsample ? 0b111001u : 0b110100u, {14, 8}, 3};
    return {top6, 0b111100, {18, uint8_t(generation == Gfx11 ? 8 : 7)}, 2};
  }
}

/// The words that a scattered address adds.
unsigned extraWords(const Subtarget& subtarget, const Instruction& instruction) {
  if (!instruction.laterAddressCount || subtarget.generation == Gfx12)
    return 0;
  return subtarget.generation == Gfx11 ? 1 : (instruction.laterAddressCount + 3) / 4;
}

unsigned numberOf(const Subtarget& subtarget, Operand operand) {
  return operand.isPresent() ? toHardware(subtarget.generation, operand.code) : 0;
}

void putImage(Bits& bits, const Subtarget& subtarget, const Instruction& instruction) {
  const Variant& variant = variantOf(subtarget, instruction.opcode);
  const ImageFields& fields = imageFields(subtarget, variant.format);
  const auto controls = controlsOf<ImageControls>(instruction.modifiers);
  bits.put(fields.opcodeHigh, variant.number() >> 7);
  bits.put(fields.extraWords, extraWords(subtarget, instruction));
  bits.put(fields.dimension, unsigned(controls.dimension));
  bits.put(fields.dmask, controls.dmask);
  bits.put(fields.unnormalized, controls.unnormalized);
  bits.put(fields.array, controls.array);
  bits.put(fields.r128, controls.r128);
  bits.put(fields.a16, controls.a16);
  bits.put(fields.d16, controls.d16);
  bits.put(fields.texelFail, instruction.modifiers.texelFail);
  bits.put(fields.lodWarning, controls.lodWarning);

  const uint8_t policy = encodedCachePolicy(instruction);
  bits.put(fields.glc, bool(policy & cache::glc));
  bits.put(fields.slc, bool(policy & cache::slc));
  bits.put(fields.dlc, bool(policy & cache::dlc));
  bits.put(fields.temporalHint, policy);
  bits.put(fields.scope, policy >> cache::scopeShift);

  const Operand data = instruction.results[0].isPresent() ? instruction.results[0] : instruction.sources[slot::data];
  bits.put(fields.data, numberOf(subtarget, data));
  bits.put(fields.agprs, isAgpr(data.code));
  bits.put(fields.resource, numberOf(subtarget, instruction.sources[slot::resource]) / 4);
  bits.put(fields.sampler, numberOf(subtarget, instruction.sources[slot::sampler]) / 4);

  const auto registers = addressRegisters(instruction);
  bits.put(addressField(subtarget.generation, 0), registers[0]);
  if (!instruction.laterAddressCount)
    return;
  unsigned index = 0;
  unsigned first = 0;
  for (unsigned run : addressRuns(subtarget, instruction.opcode, registers.size())) {
    bits.put(addressField(subtarget.generation, index++), registers[first]);
    first += run;
  }
}

void putExport(Bits& bits, const Subtarget& subtarget, const Instruction& instruction) {
  const auto controls = controlsOf<ExportControls>(instruction.modifiers);
  bits.put(exportField::target, controls.target);
  bits.put(exportField::compressed, controls.compressed);
  bits.put(exportField::done, controls.done);
  bits.put(exportField::validMask, controls.validMask);
  bits.put(exportField::row, controls.row);
  for (unsigned channel = 0; channel < 4; ++channel) {
    bits.put(exportField::enabled, instruction.sources[channel].isPresent() << channel);
    bits.put(exportField::sources[channel >> controls.compressed], numberOf(subtarget, instruction.sources[channel]));
  }
}

void putInterpolation(Bits& bits, const Subtarget& subtarget, const Instruction& instruction) {
  const InterpolationFields& fields = interpolationFields(info(instruction.opcode).format);
  const Modifiers& modifiers = instruction.modifiers;
  const auto controls = controlsOf<InterpolationControls>(modifiers);
  bits.put(fields.result, numberOf(subtarget, instruction.results[0]));
  for (unsigned slot = 0; slot < fields.sources.size(); ++slot)
    bits.put(fields.sources[slot], numberOf(subtarget, instruction.sources[slot]));
  bits.put(fields.attribute, controls.attribute);
  bits.put(fields.channel, controls.channel);
  bits.put(fields.high, controls.high);
  bits.put(fields.parameter, controls.parameter);
  bits.put(fields.outstanding, controls.outstanding);
  bits.put(fields.overtakesMemory, controls.overtakesMemory);
  bits.put(fields.clamp, modifiers.clamp);
  bits.put(fields.omod, modifiers.omod);
  bits.put(fields.opSel, modifiers.opSel);
  bits.put(fields.neg, modifiers.neg);
  bits.put(fields.abs, modifiers.abs);
}

/// Each of these fills in an instruction that has its opcode, and says whether it is well formed.
bool getAddress(const Bits& bits, const Subtarget& subtarget, Instruction& instruction, bool isScattered) {
  const unsigned dwords =
      imageAddressDwords(subtarget, instruction.opcode, controlsOf<ImageControls>(instruction.modifiers));
  llvm::SmallVector<uint8_t, 13> runs{uint8_t(dwords)};
  if (isScattered)
    runs = addressRuns(subtarget, instruction.opcode, dwords);
  for (unsigned index = 0; index < runs.size(); ++index) {
    const unsigned first = bits.get(addressField(subtarget.generation, index));
    if (first + runs[index] > maxVgprs)
      return false;
    if (index == 0)
      instruction.sources[slot::address] = Operand::registers(vgpr(first), isScattered ? 1 : dwords);
    for (unsigned dword = index == 0; isScattered && dword < runs[index]; ++dword)
      instruction.laterAddresses[instruction.laterAddressCount++] = first + dword;
  }
  return !runs.empty();
}

bool getImage(const Bits& bits, const Subtarget& subtarget, Instruction& instruction, const ImageFields& fields) {
  const OpcodeInfo& details = info(instruction.opcode);
  Modifiers& modifiers = instruction.modifiers;
  auto get = [&](Field field) { return uint16_t(bits.get(field)); };
  setControls(modifiers, ImageControls{.dmask = get(fields.dmask),
                                       .dimension = ImageDimension(get(fields.dimension)),
                                       .array = get(fields.array),
                                       .unnormalized = get(fields.unnormalized),
                                       .a16 = get(fields.a16),
                                       .d16 = get(fields.d16),
                                       .lodWarning = get(fields.lodWarning),
                                       .r128 = get(fields.r128)});
  modifiers.texelFail = get(fields.texelFail);
  modifiers.cachePolicy = get(fields.glc) * cache::glc | get(fields.slc) * cache::slc | get(fields.dlc) * cache::dlc |
                          get(fields.temporalHint) | get(fields.scope) << cache::scopeShift;

  const unsigned number = get(fields.data);
  const Operand data = Operand::registers(get(fields.agprs) ? agpr(number) : vgpr(number),
                                          imageDataDwords(subtarget, instruction.opcode, modifiers));
  if (details.has(Flag::Atomic) ? modifiers.cachePolicy & cache::glc : details.resultCount)
    instruction.results[0] = data;
  if (details.has(Flag::Atomic))
    modifiers.cachePolicy &= ~cache::glc;
  if (details.writesMemory())
    instruction.sources[slot::data] = data;

  bool fits = number + data.dwords <= maxVgprs;
  for (auto [slot, field] : {std::pair(slot::resource, fields.resource), {slot::sampler, fields.sampler}}) {
    const unsigned dwords = details.sources[slot].dwords;
    if (dwords)
      instruction.sources[slot] = Operand::registers(fromHardware(subtarget.generation, 4 * get(field)), dwords);
    fits &= !dwords || 4 * get(field) + dwords <= code::zero;
  }
  return fits && getAddress(bits, subtarget, instruction, subtarget.generation == Gfx12 || get(fields.extraWords));
}

bool getExport(const Bits& bits, const Subtarget& subtarget, Instruction& instruction) {
  auto get = [&](Field field, bool exists = true) { return uint16_t(exists ? bits.get(field) : 0); };
  const bool hasRows = subtarget.generation >= Gfx11;
  const ExportControls controls{.target = get(exportField::target),
                                .done = get(exportField::done),
                                .compressed = get(exportField::compressed, !hasRows),
                                .validMask = get(exportField::validMask, !hasRows),
                                .row = get(exportField::row, hasRows)};
  setControls(instruction.modifiers, controls);
  for (unsigned channel = 0; channel < 4; ++channel)
    if (get(exportField::enabled) >> channel & 1)
      instruction.sources[channel] =
          Operand::registers(vgpr(get(exportField::sources[channel >> controls.compressed])));
  return true;
}

bool getInterpolation(const Bits& bits, Instruction& instruction) {
  const OpcodeInfo& details = info(instruction.opcode);
  const InterpolationFields& fields = interpolationFields(details.format);
  Modifiers& modifiers = instruction.modifiers;
  auto get = [&](Field field) { return uint16_t(bits.get(field)); };
  setControls(modifiers, InterpolationControls{.attribute = get(fields.attribute),
                                               .channel = get(fields.channel),
                                               .high = get(fields.high),
                                               .parameter = get(details.sourceCount ? Field() : fields.parameter),
                                               .outstanding = get(fields.outstanding),
                                               .overtakesMemory = get(fields.overtakesMemory)});
  modifiers.clamp = get(fields.clamp);
  modifiers.omod = get(fields.omod);
  modifiers.opSel = get(fields.opSel);
  modifiers.neg = get(fields.neg);
  modifiers.abs = get(fields.abs);
  instruction.results[0] = Operand::registers(vgpr(get(fields.result)));
  for (unsigned slot = 0; slot < details.sourceCount; ++slot) {
    const Field field = fields.sources[slot];
    instruction.sources[slot] = Operand::registers(field.width == 8 ? vgpr(get(field)) : get(field));
    if (!isVgpr(instruction.sources[slot].code))
      return false;
  }
  return true;
}

std::optional<Opcode> findNumber(const Subtarget& subtarget, Format format, unsigned number) {
  for (unsigned index = 1; index < opcodeCount; ++index)
    if (const Variant& variant = variantOf(subtarget, Opcode(index));
        variant.format == format && variant.number() == number)
      return Opcode(index);
  return std::nullopt;
}

} // namespace

unsigned graphicsWords(const Subtarget& subtarget, const Instruction& instruction) {
  return graphicsFrame(subtarget.generation, formatOf(subtarget, instruction.opcode)).words +
         extraWords(subtarget, instruction);
}

void encodeGraphics(const Subtarget& subtarget, const Instruction& instruction, std::vector<uint32_t>& words) {
  const Variant& variant = variantOf(subtarget, instruction.opcode);
  const Frame shape = graphicsFrame(subtarget.generation, variant.format);
  Bits bits;
  bits.put(shape.tagField, shape.tag);
  bits.put(shape.opcode, variant.number());
  if (isImage(variant.format))
    putImage(bits, subtarget, instruction);
  else if (variant.format == Format::Exp)
    putExport(bits, subtarget, instruction);
  else
    putInterpolation(bits, subtarget, instruction);
  words.insert(words.end(), bits.words.begin(), bits.words.begin() + graphicsWords(subtarget, instruction));
}

std::optional<Decoded> decodeGraphics(const Subtarget& subtarget, std::span<const uint32_t> words) {
  Bits bits;
  std::ranges::copy(words.first(std::min(words.size(), bits.words.size())), bits.words.begin());
  using enum Format;
  for (Format format : {Mimg, Vsample, Exp, Vintrp, Vop3Intrp, Ldsdir, Vinterp}) {
    const Frame shape = graphicsFrame(subtarget.generation, format);
    if (bits.get(shape.tagField) != shape.tag)
      continue;
    static constexpr ImageFields noImage;
    const ImageFields& image = isImage(format) ? imageFields(subtarget, format) : noImage;
    const auto opcode = findNumber(subtarget, format, bits.get(shape.opcode) | bits.get(image.opcodeHigh) << 7);
    if (!opcode)
      continue;
    Instruction instruction{*opcode};
    const bool isWellFormed = isImage(format) ? getImage(bits, subtarget, instruction, image)
                              : format == Exp ? getExport(bits, subtarget, instruction)
                                              : getInterpolation(bits, instruction);
    const unsigned length = shape.words + bits.get(image.extraWords);
    if (isWellFormed && length <= words.size() && length >= graphicsWords(subtarget, instruction))
      return Decoded{instruction, {}, 4 * length};
  }
  return std::nullopt;
}

} // namespace swell::target
