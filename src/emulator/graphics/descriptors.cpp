// The fields are those of the manuals' chapters on images. Mesa's register descriptions supply what these leave out.

#include "emulator/graphics/descriptors.h"

#include "emulator/report.h"

#include <llvm/Support/MathExtras.h>

namespace swell::emulator {

namespace {

/// Bits of a descriptor, which may cross from one dword into the next. An absent field has no width.
struct Bits {
  unsigned first = 0;
  unsigned width = 0;

  uint64_t of(std::span<const uint32_t> words) const {
    uint64_t next = first % 32 + width > 32 ? words[first / 32 + 1] : 0;
    return (next << 32 | words[first / 32]) >> first % 32 & llvm::maxUIntN(width);
  }

  void set(std::span<uint32_t> words, uint64_t value) const {
    value = (value & llvm::maxUIntN(width)) << first % 32;
    words[first / 32] |= uint32_t(value);
    if (value >> 32)
      words[first / 32 + 1] |= uint32_t(value >> 32);
  }
};

struct ImageFields {
  Bits format;
  Bits numberFormat;
  Bits width;
  Bits height{78, 14};
  Bits firstLevel{108, 4};
  Bits lastLevel{112, 4};
  Bits mostLevel;
  Bits tiling{116, 5};
  Bits depth{128, 13};
  Bits pitch; ///< from gfx10 it shares its bits with the depth, in images that have none
  Bits firstLayer{144, 13};
  Bits lastLayer{128, 13};
  Bits resourceLevel;
};

constexpr Bits addressField{0, 40};
constexpr Bits swizzleField{96, 12};
constexpr Bits typeField{124, 4};
constexpr unsigned firstImageType = 8;

const ImageFields& imageFields(Generation generation) {
  // Before gfx9 the tiling is an index into a table of the driver's, so it says nothing here.
  static constexpr ImageFields gfx6{.format{52, 6},
                                    .numberFormat{58, 4},
                                    .width{64, 14},
                                    .tiling{},
                                    .pitch{141, 14},
                                    .firstLayer{160, 13},
                                    .lastLayer{173, 13}};
  static constexpr ImageFields gfx9{
      .format{52, 6}, .numberFormat{58, 4}, .width{64, 14}, .mostLevel{188, 4}, .pitch{141, 16}, .firstLayer{160, 13}};
  static constexpr ImageFields gfx10{
      .format{52, 9}, .width{62, 14}, .mostLevel{164, 4}, .pitch{128, 14}, .resourceLevel{95, 1}};
  static constexpr ImageFields gfx11{.format{52, 8}, .width{62, 14}, .mostLevel{48, 4}, .pitch{128, 14}};
  static constexpr ImageFields gfx12{.format{49, 8},
                                     .width{62, 16},
                                     .height{78, 16},
                                     .firstLevel{57, 5},
                                     .lastLevel{111, 5},
                                     .mostLevel{44, 5},
                                     .depth{128, 14},
                                     .pitch{128, 16}};
  static constexpr const ImageFields* fromGfx9[] = {&gfx9, &gfx10, &gfx11, &gfx12};
  return generation < Generation::Gfx9 ? gfx6 : *fromGfx9[size_t(generation) - size_t(Generation::Gfx9)];
}

bool hasPitch(Dimension dimension, Generation generation) {
  return generation < Generation::Gfx10 || (!hasLayers(dimension) && dimension != Dimension::D3);
}

namespace sampler {
constexpr Bits wrap[] = {{0, 3}, {3, 3}, {6, 3}};
constexpr Bits anisotropy{9, 3};
constexpr Bits comparison{12, 3};
constexpr Bits unnormalized{15, 1};
constexpr Bits truncates{27, 1};
constexpr Bits reduction{29, 2};
constexpr Bits lodBias{64, 14};
constexpr Bits magnification{84, 1}; // the next bit asks for anisotropy
constexpr Bits minification{86, 1};
constexpr Bits depthFilter{88, 2};
constexpr Bits mipFilter{90, 2};
constexpr Bits border{126, 2};
constexpr double lodUnit = 256;

/// The least and the most.
std::array<Bits, 2> lodRange(Generation generation) {
  unsigned width = generation >= Generation::Gfx12 ? 13 : 12;
  return {{{32, width}, {32 + width, width}}};
}
} // namespace sampler

TexelFormat modelled(std::optional<TexelFormat> format) {
  if (!format)
    report(Status::Unsupported, "the emulator does not model this data format");
  return *format;
}

} // namespace

std::optional<Image> Image::decode(const ImageWords& words, Generation generation) {
  const ImageFields& fields = imageFields(generation);
  auto read = [&](Bits field) { return uint32_t(field.of(words)); };
  if (read(typeField) < firstImageType || !read(fields.format))
    return std::nullopt;
  if (read(fields.tiling))
    report(Status::Unsupported, "the emulator models only images in linear order");

  Image image{.address = addressField.of(words) * alignment,
              .format = modelled(generation < Generation::Gfx10
                                     ? TexelFormat::fromFields(read(fields.format), read(fields.numberFormat))
                                     : TexelFormat::fromCode(generation, read(fields.format))),
              .swizzle = {read(swizzleField)},
              .dimension = Dimension(read(typeField) - firstImageType)};
  const Bits sizes[] = {fields.width, fields.height, fields.depth};
  for (unsigned axis = 0; axis < axesOf(image.dimension); ++axis)
    image.size[axis] = read(sizes[axis]) + 1;
  if (hasPitch(image.dimension, generation))
    image.pitch = read(fields.pitch) + 1;
  if (hasLayers(image.dimension)) {
    image.firstLayer = read(fields.firstLayer);
    image.lastLayer = std::max(read(fields.lastLayer), image.firstLayer);
  }
  if (hasFragments(image.dimension)) {
    image.fragments = 1 << (read(fields.lastLevel) & 7);
  } else {
    image.firstLevel = read(fields.firstLevel);
    image.lastLevel = std::max(read(fields.lastLevel), image.firstLevel);
  }
  return image;
}

ImageWords Image::encode(Generation generation) const {
  const ImageFields& fields = imageFields(generation);
  ImageWords words{};
  addressField.set(words, address / alignment);
  fields.format.set(words, generation < Generation::Gfx10 ? unsigned(format.layout) : format.code(generation));
  fields.numberFormat.set(words, unsigned(format.number));
  fields.resourceLevel.set(words, 1);
  swizzleField.set(words, swizzle.selectors);
  typeField.set(words, firstImageType + unsigned(dimension));
  fields.width.set(words, size[0] - 1);
  fields.height.set(words, size[1] - 1);
  fields.depth.set(words, hasLayers(dimension) ? lastLayer : size[2] - 1);
  if (hasPitch(dimension, generation) && (pitch > size[0] || generation < Generation::Gfx10))
    fields.pitch.set(words, std::max(pitch, size[0]) - 1);
  fields.firstLayer.set(words, firstLayer);
  fields.lastLayer.set(words, lastLayer);
  fields.firstLevel.set(words, firstLevel);
  for (Bits field : {fields.lastLevel, fields.mostLevel})
    field.set(words, hasFragments(dimension) ? llvm::Log2_32(fragments) : lastLevel);
  return words;
}

std::array<uint32_t, 3> Image::sizeAt(uint32_t level) const {
  std::array<uint32_t, 3> reduced = size;
  for (uint32_t& length : reduced)
    length = std::max(length >> std::min(firstLevel + level, 31u), 1u);
  return reduced;
}

std::array<uint32_t, 3> Image::storedSize(uint32_t level) const {
  return level ? sizeAt(level - firstLevel) : std::array{std::max(pitch, size[0]), size[1], size[2]};
}

uint64_t Image::startOf(uint32_t level) const {
  uint64_t texels = 0;
  for (uint32_t earlier = 0; earlier < level; ++earlier) {
    auto [width, height, depth] = storedSize(earlier);
    texels += uint64_t(width) * height * depth;
  }
  return texels * (lastLayer + 1) * fragments * format.bytes();
}

std::optional<uint64_t> Image::addressOf(const TexelPlace& place) const {
  if (place.level >= levels() || place.layer >= layers() || place.fragment >= fragments)
    return std::nullopt;
  std::array<uint32_t, 3> bounds = sizeAt(place.level);
  std::array<uint32_t, 3> stored = storedSize(firstLevel + place.level);
  uint64_t index = firstLayer + place.layer;
  for (unsigned axis = 3; axis--;) {
    if (place.position[axis] >= bounds[axis])
      return std::nullopt;
    index = index * stored[axis] + place.position[axis];
  }
  return address + startOf(firstLevel + place.level) + (index * fragments + place.fragment) * format.bytes();
}

Sampler Sampler::decode(const SamplerWords& words, Generation generation) {
  auto read = [&](Bits field) { return uint32_t(field.of(words)); };
  if (read(sampler::anisotropy) || read(sampler::border) > unsigned(Border::White))
    report(Status::Unsupported, "the emulator does not model anisotropic filters and tables of border colours");
  auto [least, most] = sampler::lodRange(generation);
  return {.wrap = {Wrap(read(sampler::wrap[0])), Wrap(read(sampler::wrap[1])), Wrap(read(sampler::wrap[2]))},
          .magnification = read(sampler::magnification) ? Filter::Linear : Filter::Nearest,
          .minification = read(sampler::minification) ? Filter::Linear : Filter::Nearest,
          .depthFilter = Filter(read(sampler::depthFilter)),
          .mipFilter = Filter(read(sampler::mipFilter)),
          .reduction = Reduction(read(sampler::reduction)),
          .border = Border(read(sampler::border)),
          .comparison = Comparison(read(sampler::comparison)),
          .isUnnormalized = read(sampler::unnormalized) != 0,
          .truncates = read(sampler::truncates) != 0,
          .leastLod = read(least) / sampler::lodUnit,
          .mostLod = read(most) / sampler::lodUnit,
          .lodBias = llvm::SignExtend32(read(sampler::lodBias), sampler::lodBias.width) / sampler::lodUnit};
}

SamplerWords Sampler::encode(Generation generation) const {
  SamplerWords words{};
  for (unsigned axis = 0; axis < 3; ++axis)
    sampler::wrap[axis].set(words, unsigned(wrap[axis]));
  sampler::magnification.set(words, magnification == Filter::Linear);
  sampler::minification.set(words, minification == Filter::Linear);
  sampler::depthFilter.set(words, unsigned(depthFilter));
  sampler::mipFilter.set(words, unsigned(mipFilter));
  sampler::reduction.set(words, unsigned(reduction));
  sampler::border.set(words, unsigned(border));
  sampler::comparison.set(words, unsigned(comparison));
  sampler::unnormalized.set(words, isUnnormalized);
  sampler::truncates.set(words, truncates);
  auto [least, most] = sampler::lodRange(generation);
  least.set(words, int64_t(leastLod * sampler::lodUnit));
  most.set(words, int64_t(mostLod * sampler::lodUnit));
  sampler::lodBias.set(words, int64_t(lodBias * sampler::lodUnit));
  return words;
}

std::optional<BufferFormat> BufferFormat::decode(uint32_t word, std::optional<unsigned> typedCode,
                                                 Generation generation) {
  unsigned code = word >> 12 & (generation >= Generation::Gfx11 ? 63 : 127);
  unsigned layout = generation < Generation::Gfx10 ? code >> 3 : code;
  if (!layout)
    return std::nullopt;
  if (typedCode)
    return BufferFormat{modelled(TexelFormat::fromCode(generation, *typedCode))};
  return BufferFormat{modelled(generation < Generation::Gfx10 ? TexelFormat::fromFields(layout, code & 7)
                                                              : TexelFormat::fromCode(generation, code)),
                      {word & 07777}};
}

uint32_t BufferFormat::encode(Generation generation) const {
  unsigned code =
      generation < Generation::Gfx10 ? unsigned(format.layout) << 3 | unsigned(format.number) : format.code(generation);
  return swizzle.selectors | code << 12;
}

} // namespace swell::emulator
