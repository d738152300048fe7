// The manuals leave the arithmetic of filtering to the graphics APIs. This follows Vulkan's chapter on image
// operations, with Direct3D's eight bits for the fractions of positions and levels.

#include "emulator/graphics/texture_unit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <cmath>

namespace swell::emulator {

namespace {

using Kind = ImageOperation::Kind;
using Colour = std::array<double, 4>;

constexpr double fractions = 256;
/// Far outside any image, and exact in fixed point.
constexpr double farthest = 1 << 24;

double bounded(double value) {
  return std::isnan(value) ? 0 : std::clamp(value, -farthest, farthest);
}

double toFixedPoint(double value) {
  return std::nearbyint(bounded(value) * fractions) / fractions;
}

/// Sampling flushes denormals [RDNA3 ISA 10.4].
double sampledValue(uint32_t bits) {
  auto value = std::bit_cast<float>(bits);
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0, value) : value;
}

uint32_t sampledBits(double value) {
  return std::bit_cast<uint32_t>(float(sampledValue(std::bit_cast<uint32_t>(float(value)))));
}

bool mirrorsOnce(Wrap wrap) {
  return wrap == Wrap::MirrorOnce || wrap == Wrap::MirrorOnceHalfBorder || wrap == Wrap::MirrorOnceBorder;
}

/// Nothing for a texel of the border.
std::optional<uint32_t> wrapped(int64_t index, int64_t size, Wrap wrap) {
  if (wrap == Wrap::Repeat)
    return llvm::mod(index, size);
  if (wrap == Wrap::Mirror)
    return std::min(llvm::mod(index, 2 * size), llvm::mod(~index, 2 * size));
  if (mirrorsOnce(wrap) && index < 0)
    index = ~index;
  if (wrap == Wrap::Clamp || wrap == Wrap::MirrorOnce)
    return std::clamp<int64_t>(index, 0, size - 1);
  return index >= 0 && index < size ? std::optional<uint32_t>(index) : std::nullopt;
}

/// One lane's read.
class Lookup {
public:
  Lookup(const ImageRead& read, const ImageAddress& address, llvm::function_ref<TexelBytes(uint64_t)> fetch)
      : operation(read.operation), image(read.image), sampler(read.sampler), address(address), fetch(fetch),
        isNormalized(!read.isUnnormalized && !sampler.isUnnormalized) {}

  Texel load(const TexelPlace& place) const {
    std::optional<uint64_t> start = image.addressOf(place);
    return image.swizzle.fromMemory(start ? image.format.decode(fetch(*start)) : Texel{}, image.format);
  }

  Texel loadFragments(unsigned channel) const {
    Texel values;
    TexelPlace place = address.place;
    for (unsigned index = 0; index < 4; ++index, ++place.fragment)
      values[index] = load(place)[channel];
    return values;
  }

  Texel querySize() const {
    if (address.place.level >= image.levels())
      return {0, 0, 0, image.levels()};
    auto [width, height, depth] = image.sizeAt(address.place.level);
    return {width, height, hasLayers(image.dimension) ? image.layers() : depth, image.levels()};
  }

  Texel queryLod() const { return {sampledBits(levelOf(clampedLod())), sampledBits(rawLod())}; }

  Texel sample() const {
    double lod = clampedLod();
    double level = levelOf(lod);
    auto first = uint32_t(level);
    if (image.format.isInteger() && !operation.compares)
      return texelAt(footprint(first, Filter::Nearest).first, first);

    Filter filter = lod > 0 ? sampler.minification : sampler.magnification;
    std::optional<Colour> colour;
    addLevel(colour, first, filter, 1 - (level - first));
    addLevel(colour, first + 1, filter, level - first);
    Texel texel;
    std::ranges::transform(colour.value_or(Colour()), texel.begin(), sampledBits);
    return texel;
  }

  /// Counter-clockwise from the lower left.
  Texel gather(unsigned channel) const {
    constexpr std::array<int, 2> corners[] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    auto level = uint32_t(std::lround(levelOf(clampedLod())));
    Index first = footprint(level, Filter::Linear).first;
    Texel values;
    for (auto [value, corner] : llvm::zip(values, corners)) {
      Texel texel = texelAt({first[0] + corner[0], first[1] + corner[1], first[2]}, level);
      value = operation.compares ? sampledBits(colourOf(texel)[0]) : texel[channel];
    }
    return values;
  }

private:
  using Index = std::array<int64_t, 3>;

  /// The first texel that a filter reads, and the weight of the next along each axis.
  struct Footprint {
    Index first{};
    ImageAddress::Vector weights{};
  };

  double rawLod() const {
    if (operation.hasLevel || operation.takesFirstLevel)
      return toFixedPoint(address.level + sampler.lodBias);
    std::array<uint32_t, 3> size = isNormalized ? image.sizeAt(0) : std::array{1u, 1u, 1u};
    double longest = 0;
    for (const ImageAddress::Vector& gradient : address.gradients)
      longest = std::fmax(longest, std::hypot(bounded(gradient[0]) * size[0], bounded(gradient[1]) * size[1],
                                              bounded(gradient[2]) * size[2]));
    return toFixedPoint(std::log2(longest) + bounded(address.bias) + sampler.lodBias);
  }

  double clampedLod() const {
    double least = std::max(sampler.leastLod, operation.hasLeastLevel ? toFixedPoint(address.level) : 0);
    return std::min(std::max(rawLod(), least), sampler.mostLod);
  }

  double levelOf(double lod) const {
    double level = std::min<double>(lod, image.levels() - 1);
    return sampler.mipFilter == Filter::None      ? 0
           : sampler.mipFilter == Filter::Nearest ? std::ceil(level - 0.5)
                                                  : level;
  }

  Wrap wrapOf(unsigned axis) const { return image.dimension == Dimension::Cube ? Wrap::Clamp : sampler.wrap[axis]; }

  Footprint footprint(uint32_t level, Filter planeFilter) const {
    Footprint result;
    for (unsigned axis = 0; axis < axesOf(image.dimension); ++axis) {
      double size = image.sizeAt(level)[axis];
      // The coordinates on a face of a cube run from 1 to 2.
      double position = address.position[axis] - (image.dimension == Dimension::Cube);
      position = bounded(isNormalized ? position * size : position) + address.offset[axis];
      if (Wrap wrap = wrapOf(axis); wrap == Wrap::HalfBorder || wrap == Wrap::MirrorOnceHalfBorder)
        position = std::clamp(position, mirrorsOnce(wrap) ? -size : 0, size - 1 / fractions);
      Filter filter = axis == 2 && sampler.depthFilter != Filter::None ? sampler.depthFilter : planeFilter;
      if (filter == Filter::Linear || !sampler.truncates)
        position = toFixedPoint(position) - (filter == Filter::Linear ? 0.5 : 0);
      result.first[axis] = int64_t(std::floor(position));
      result.weights[axis] = filter == Filter::Linear ? position - std::floor(position) : 0;
    }
    return result;
  }

  /// A sampled cube has eight numbers for each six faces [RDNA3 ISA 10.3].
  uint32_t layer() const {
    auto nearest = uint32_t(std::max(std::nearbyint(bounded(address.layer)), 0.0));
    if (image.dimension == Dimension::Cube)
      nearest = nearest / 8 * 6 + std::min(nearest % 8, 5u);
    return std::min(nearest, image.layers() - 1);
  }

  Texel texelAt(Index index, uint32_t level) const {
    TexelPlace place{.layer = layer(), .level = level};
    for (unsigned axis = 0; axis < axesOf(image.dimension); ++axis) {
      std::optional<uint32_t> inside = wrapped(index[axis], image.sizeAt(level)[axis], wrapOf(axis));
      if (!inside)
        return borderColour();
      place.position[axis] = *inside;
    }
    return load(place);
  }

  Texel borderColour() const {
    uint32_t colour = sampler.border == Border::White ? image.format.one() : 0;
    uint32_t alpha = sampler.border == Border::TransparentBlack ? 0 : image.format.one();
    return image.swizzle.fromMemory({colour, colour, colour, alpha}, image.format);
  }

  /// A comparison turns each texel into 0 or 1 before the filter sees it.
  Colour colourOf(const Texel& texel) const {
    Colour colour;
    std::ranges::transform(texel, colour.begin(), sampledValue);
    if (operation.compares) {
      Comparison relation = address.reference < colour[0]    ? Comparison::Less
                            : address.reference == colour[0] ? Comparison::Equal
                                                             : Comparison::Greater;
      colour.fill((unsigned(sampler.comparison) & unsigned(relation)) != 0);
    }
    return colour;
  }

  void addLevel(std::optional<Colour>& total, uint32_t level, Filter filter, double share) const {
    auto [first, weights] = footprint(level, filter);
    for (unsigned corner = 0; corner < 8; ++corner) {
      Index index = first;
      double weight = share;
      for (unsigned axis = 0; axis < 3; ++axis) {
        index[axis] += corner >> axis & 1;
        weight *= corner >> axis & 1 ? weights[axis] : 1 - weights[axis];
      }
      if (weight > 0)
        add(total, colourOf(texelAt(index, level)), weight);
    }
  }

  void add(std::optional<Colour>& total, Colour colour, double weight) const {
    for (unsigned channel = 0; channel < 4; ++channel) {
      double& value = colour[channel];
      if (sampler.reduction == Reduction::Blend)
        value = total ? (*total)[channel] + value * weight : value * weight;
      else if (total)
        value = sampler.reduction == Reduction::Minimum ? std::fmin(value, (*total)[channel])
                                                        : std::fmax(value, (*total)[channel]);
    }
    total = colour;
  }

  const ImageOperation& operation;
  const Image& image;
  const Sampler& sampler;
  const ImageAddress& address;
  llvm::function_ref<TexelBytes(uint64_t)> fetch;
  bool isNormalized;
};

} // namespace

std::optional<ImageOperation> ImageOperation::parse(std::string_view words, char separator) {
  constexpr std::pair<std::string_view, Kind> kinds[] = {
      {"load", Kind::Load},      {"store", Kind::Store},        {"atomic", Kind::Atomic}, {"sample", Kind::Sample},
      {"gather4", Kind::Gather}, {"msaa", Kind::LoadFragments}, {"lod", Kind::QueryLod},  {"resinfo", Kind::QuerySize},
  };
  constexpr std::pair<std::string_view, bool ImageOperation::*> suffixes[] = {
      {"o", &ImageOperation::hasOffset},        {"b", &ImageOperation::hasBias},
      {"c", &ImageOperation::compares},         {"d", &ImageOperation::hasGradients},
      {"cd", &ImageOperation::hasGradients},    {"l", &ImageOperation::hasLevel},
      {"mip", &ImageOperation::hasLevel},       {"cl", &ImageOperation::hasLeastLevel},
      {"lz", &ImageOperation::takesFirstLevel}, {"g16", &ImageOperation::hasShortGradients},
  };
  auto find = [](const auto& table, std::string_view name) {
    auto row = llvm::find_if(table, [&](const auto& entry) { return entry.first == name; });
    return row == std::end(table) ? std::nullopt : std::optional(row->second);
  };

  llvm::StringRef text = words;
  text.consume_front("get");
  auto [first, rest] = text.ltrim(separator).split(separator);
  std::optional<Kind> kind = find(kinds, first);
  if (!kind || (kind == Kind::LoadFragments && !rest.consume_front("load")))
    return std::nullopt;
  ImageOperation operation{*kind};
  if (kind == Kind::Atomic || rest.empty())
    return operation;
  for (llvm::StringRef word : llvm::split(rest, separator)) {
    auto flag = find(suffixes, word);
    if (!flag)
      return std::nullopt;
    operation.** flag = true;
  }
  return operation;
}

ImageAddress ImageAddress::read(const ImageOperation& operation, Dimension dimension,
                                llvm::function_ref<uint32_t(AddressPart)> next) {
  using enum AddressPart;
  ImageAddress address;
  unsigned axes = axesOf(dimension);
  if (operation.kind == Kind::QuerySize) {
    address.place.level = next(Body);
    return address;
  }
  if (!operation.hasSampler()) {
    std::generate_n(address.place.position.begin(), axes, [&] { return next(Body); });
    address.place.layer = hasLayers(dimension) ? next(Body) : 0;
    address.place.fragment = hasFragments(dimension) ? next(Body) : 0;
    address.place.level = operation.hasLevel ? next(Body) : 0;
    return address;
  }

  auto real = [&](bool isPresent, AddressPart part) { return isPresent ? sampledValue(next(part)) : 0; };
  auto readVector = [&](bool isPresent, AddressPart part, Vector& vector) {
    std::generate_n(vector.begin(), axes, [&] { return real(isPresent, part); });
  };
  uint32_t offsets = operation.hasOffset ? next(Offset) : 0;
  for (unsigned axis = 0; axis < axes; ++axis)
    address.offset[axis] = llvm::SignExtend32<6>(offsets >> 8 * axis);
  address.bias = real(operation.hasBias, Bias);
  address.reference = real(operation.compares, Reference);
  readVector(operation.hasGradients, HorizontalGradient, address.gradients[0]);
  readVector(operation.hasGradients, VerticalGradient, address.gradients[1]);
  readVector(true, Body, address.position);
  address.layer = real(hasLayers(dimension), Body);
  address.level = real(operation.hasLevel || operation.hasLeastLevel, Body);
  return address;
}

void ImageAddress::derive(const ImageAddress& topLeft, const ImageAddress& topRight, const ImageAddress& bottomLeft) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    gradients[0][axis] = topRight.position[axis] - topLeft.position[axis];
    gradients[1][axis] = bottomLeft.position[axis] - topLeft.position[axis];
  }
}

bool ImageRead::dependsOnGradients() const {
  return operation.kind == Kind::QueryLod || sampler.magnification != sampler.minification ||
         (sampler.mipFilter != Filter::None && image.levels() > 1);
}

Texel ImageRead::perform(const ImageAddress& address, llvm::function_ref<TexelBytes(uint64_t)> fetch) const {
  Lookup lookup(*this, address, fetch);
  if (!channelMask)
    return {};
  if (operation.gathers()) {
    unsigned channel = std::countr_zero(channelMask);
    return operation.kind == Kind::Gather ? lookup.gather(channel) : lookup.loadFragments(channel);
  }
  Texel texel = operation.kind == Kind::Sample      ? lookup.sample()
                : operation.kind == Kind::QueryLod  ? lookup.queryLod()
                : operation.kind == Kind::QuerySize ? lookup.querySize()
                                                    : lookup.load(address.place);
  Texel values{};
  for (unsigned channel = 0, next = 0; channel < 4; ++channel)
    if (channelMask >> channel & 1)
      values[next++] = texel[channel];
  return values;
}

unsigned valueCount(const ImageOperation& operation, unsigned channelMask) {
  return operation.gathers() ? 4 : std::max(std::popcount(channelMask), 1);
}

} // namespace swell::emulator
