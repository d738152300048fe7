#include "emulator/graphics/textures.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::emulator {

namespace {

/// `hsa_ext_image_channel_type_t`
uint32_t channelTypeOf(TexelFormat format) {
  using enum NumberFormat;
  constexpr std::pair<NumberFormat, uint32_t> ofBytes[] = {{Snorm, 0}, {Sint, 8}, {Uint, 11}, {Float, 13}};
  constexpr uint32_t unormBytes = 2;
  const auto* row = std::ranges::find(ofBytes, format.number, &std::pair<NumberFormat, uint32_t>::first);
  return (row == std::end(ofBytes) ? unormBytes : row->second) + format.bitsOf(0) / 16;
}

/// `hsa_ext_image_channel_order_t`: R, RG, RGB and RGBA.
constexpr uint32_t channelOrders[] = {1, 3, 6, 8};

} // namespace

std::vector<uint32_t> Texture::inRegisters(Generation generation) const {
  std::vector<uint32_t> words;
  if (image)
    llvm::append_range(words, image->encode(generation));
  if (sampler)
    llvm::append_range(words, sampler->encode(generation));
  return words;
}

/// The hardware's resource is followed by the channels' type and order, and by the width.
std::vector<uint32_t> Texture::inMemory(Generation generation) const {
  std::vector<uint32_t> words = inRegisters(generation);
  if (image)
    words.insert(words.begin() + ImageWords().size(),
                 {channelTypeOf(image->format), channelOrders[image->format.channels() - 1], image->size[0], 0});
  return words;
}

} // namespace swell::emulator
