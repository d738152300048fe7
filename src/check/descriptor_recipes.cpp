#include "check/descriptor_recipes.h"

#include "emulator/graphics/descriptors.h"

namespace swell::check {
namespace {

using namespace emulator;
using enum ChannelLayout;
using enum NumberFormat;

constexpr unsigned attributeAlignment = 128;
constexpr unsigned mostAttributeStart = 4 * attributeAlignment;

/// Mostly formats that lose nothing, so that a wrong value shows.
TexelFormat drawFormat(Random& random) {
  if (!random.oneIn(3))
    return {Bits32x4, Float};
  return random.pick<TexelFormat>({{Bits8x4, Unorm},
                                   {Bits16x4, Float},
                                   {Bits16x2, Snorm},
                                   {Bits32, Float},
                                   {Bits32x4, Uint},
                                   {Bits2_10_10_10, Unorm}});
}

std::array<uint32_t, 8> drawBuffer(bool isStructured, uint64_t base, Generation generation, Random& random) {
  constexpr uint32_t rawCheck = 3;
  uint32_t stride = isStructured ? random.pick({64, 256, 8448, 16368}) : 0;
  uint32_t records = isStructured ? random.pick({3, 64, 1 << 16, 1 << 16}) : random.pick({64, 1024, 1 << 30, 1 << 30});
  TexelFormat format = drawFormat(random);
  uint32_t check = generation < Generation::Gfx10 || isStructured ? 0 : rawCheck;
  return {uint32_t(base), uint32_t(base >> 32) | stride << 16, records,
          BufferFormat{format, Swizzle::forChannels(format.channels())}.encode(generation) | check << 28};
}

Image drawImage(Role role, uint64_t base, Random& random) {
  Image image{.address = base, .format = drawFormat(random), .dimension = Dimension(unsigned(role) % 8)};
  if (role >= Role::AtomicImage)
    image.format = {role >= Role::WideAtomicImage ? Bits32x2 : Bits32, Uint};
  image.swizzle = Swizzle::forChannels(image.format.channels());
  for (unsigned axis = 0; axis < axesOf(image.dimension); ++axis)
    image.size[axis] = random.pick({5, 16, 37, 70, 300});
  if (hasLayers(image.dimension))
    image.lastLayer = random.pick({5, 11, 71});
  if (hasFragments(image.dimension))
    image.fragments = random.pick({4, 8});
  else
    image.lastLevel = random.pick({0, 3, 8, 8});
  return image;
}

/// Its bias is 0, as LLVM assumes when it turns a negative level into level 0.
Sampler drawSampler(Random& random) {
  Sampler sampler{.magnification = random.oneIn(4) ? Filter::Nearest : Filter::Linear,
                  .minification = random.oneIn(4) ? Filter::Nearest : Filter::Linear,
                  .mipFilter = random.pick({Filter::None, Filter::Nearest, Filter::Linear, Filter::Linear}),
                  .border = Border(random.below(3)),
                  .comparison = random.pick({Comparison::Less, Comparison::GreaterOrEqual})};
  for (Wrap& wrap : sampler.wrap)
    wrap = random.oneIn(6) ? Wrap(random.below(8)) : random.pick({Wrap::Repeat, Wrap::Mirror});
  return sampler;
}

} // namespace

std::array<uint32_t, 8> drawDescriptor(Role role, uint64_t base, unsigned number, Random random) {
  auto generation = Generation(number);
  if (role >= Role::Image)
    return drawImage(role, base, random).encode(generation);
  if (role == Role::Primitives)
    return {random.below(1 << 15) << 16 | random.below(mostAttributeStart / attributeAlignment) * attributeAlignment};
  if (role == Role::Offset)
    return {16 * random.below(random.pick({1, 4, 256}))};
  if (role != Role::Sampler)
    return drawBuffer(role == Role::StructuredBuffer, base, generation, random);
  auto [first, second, third, fourth] = drawSampler(random).encode(generation);
  return {first, second, third, fourth};
}

std::vector<uint32_t> drawAttributes(Random random) {
  constexpr unsigned attributes = 64;
  constexpr unsigned primitives = 16;
  // Each half lies between 1/2 and 4 in magnitude.
  auto half = [&] { return (0x3800 + random.below(0xc00)) | random.below(2) << 15; };
  std::vector<uint32_t> words(mostAttributeStart / 4 + attributes * primitives * 12);
  for (uint32_t& word : words) {
    word = half();
    word = word << 16 | half();
  }
  return words;
}

} // namespace swell::check
