#include "emulator/graphics/launch_fields.h"

#include <llvm/ADT/Sequence.h>

#include <cstring>

namespace swell::emulator {

namespace {

namespace json = llvm::json;
using Names = llvm::ArrayRef<llvm::StringRef>;

// By the values of the enumerations.
constexpr llvm::StringRef numberNames[] = {"unorm", "snorm", "uscaled", "sscaled", "uint",
                                           "sint",  "",      "float",   "",        "srgb"};
constexpr llvm::StringRef wrapNames[] = {"repeat",      "mirror",
                                         "clamp",       "mirror_once",
                                         "half_border", "mirror_once_half_border",
                                         "border",      "mirror_once_border"};
constexpr llvm::StringRef filterNames[] = {"none", "nearest", "linear"};
constexpr llvm::StringRef borderNames[] = {"transparent", "black", "white"};
constexpr llvm::StringRef comparisonNames[] = {"never", "<", "==", "<=", ">", "!=", ">=", "always"};

template <typename Enum>
Enum choice(const Field& field, Names names, size_t first = 0) {
  const llvm::StringRef* found = llvm::find(names.drop_front(first), field.string());
  if (found == names.end())
    field.refuse("expected one of ", llvm::join(names.drop_front(first), ", "));
  return Enum(found - names.begin());
}

/// As in the manuals: `2_10_10_10_unorm`.
std::string nameOf(TexelFormat format) {
  std::string name;
  for (unsigned channel = format.channels(); channel--;)
    append(name, format.bitsOf(channel), '_');
  return name + numberNames[size_t(format.number)].str();
}

TexelFormat parseFormat(const Field& field) {
  for (unsigned layout : llvm::seq(16u))
    for (unsigned number : llvm::seq<unsigned>(std::size(numberNames)))
      if (auto format = TexelFormat::fromFields(layout, number); format && nameOf(*format) == field.string())
        return *format;
  field.refuse("expected a format such as 32_float, 16_16_sint or 8_8_8_8_unorm");
}

std::vector<uint32_t> parseDwords(const Field& field, std::string_view folder) {
  std::vector<uint8_t> bytes = parseBytes(field, folder);
  if (bytes.size() % 4)
    field.refuse("not a whole number of dwords");
  std::vector<uint32_t> dwords(bytes.size() / 4);
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(dwords.data()));
  return dwords;
}

std::string hexDigits(const std::vector<uint32_t>& dwords) {
  return llvm::toHex(llvm::ArrayRef(reinterpret_cast<const uint8_t*>(dwords.data()), 4 * dwords.size()), true);
}

} // namespace

Image parseImage(const Field& field) {
  using enum Dimension;
  field.allowOnly({"format", "size", "pitch", "layers", "levels", "cube"});
  auto count = [&](std::string_view name, uint64_t most) {
    return uint32_t(field.find(name) ? field[name].integer(1, most) : 1);
  };
  Image image{.format = parseFormat(field["format"])};
  image.swizzle = Swizzle::forChannels(image.format.channels());
  std::vector<Field> sizes = field["size"].list();
  if (sizes.empty() || sizes.size() > 3)
    field["size"].refuse("expected one to three numbers");
  for (auto [axis, size] : llvm::enumerate(sizes))
    image.size[axis] = uint32_t(size.integer(1, axis == 2 ? Image::mostLayers : Image::largestSize));
  image.lastLayer = count("layers", Image::mostLayers) - 1;
  image.lastLevel = count("levels", std::bit_width(std::ranges::max(image.size))) - 1;

  bool isCube = field.find("cube") && field["cube"].boolean();
  if (isCube && (sizes.size() != 2 || image.layers() % 6))
    field.refuse("a cube has two sizes, and six layers or a multiple");
  if (field.find("layers") && sizes.size() == 3)
    field.refuse("an image with three sizes has no layers");
  image.dimension = isCube ? Cube : Dimension(sizes.size() - 1 + (field.find("layers") ? size_t(D1Array) : 0));
  if (field.find("pitch") && image.dimension != D2)
    field.refuse("only an image with two sizes and no layers has a pitch");
  if (field.find("pitch"))
    image.pitch = uint32_t(field["pitch"].integer(image.size[0], Image::largestSize));
  return image;
}

json::Object toJson(const Image& image) {
  json::Object object{{"format", nameOf(image.format)},
                      {"size", json::Array(std::span(image.size).first(axesOf(image.dimension)))},
                      {"levels", image.levels()},
                      {"cube", image.dimension == Dimension::Cube}};
  if (hasLayers(image.dimension))
    object["layers"] = image.layers();
  if (image.pitch)
    object["pitch"] = image.pitch;
  return object;
}

Sampler parseSampler(const Field& field) {
  field.allowOnly({"filter", "mip_filter", "wrap", "border", "compare", "normalized"});
  Sampler sampler;
  if (std::optional<Field> filter = field.find("filter"))
    sampler.magnification = sampler.minification = choice<Filter>(*filter, filterNames, 1);
  if (std::optional<Field> filter = field.find("mip_filter"))
    sampler.mipFilter = choice<Filter>(*filter, filterNames);
  if (std::optional<Field> wrap = field.find("wrap")) {
    std::vector<Field> modes = wrap->value.getAsArray() ? wrap->list() : std::vector(3, *wrap);
    if (modes.size() > 3)
      wrap->refuse("expected at most three modes");
    for (auto [axis, mode] : llvm::enumerate(modes))
      sampler.wrap[axis] = choice<Wrap>(mode, wrapNames);
  }
  if (std::optional<Field> border = field.find("border"))
    sampler.border = choice<Border>(*border, borderNames);
  if (std::optional<Field> comparison = field.find("compare"))
    sampler.comparison = choice<Comparison>(*comparison, comparisonNames);
  sampler.isUnnormalized = field.find("normalized") && !field["normalized"].boolean();
  return sampler;
}

json::Object toJson(const Sampler& sampler) {
  json::Array wrap;
  for (Wrap mode : sampler.wrap)
    wrap.push_back(wrapNames[size_t(mode)]);
  return json::Object{{"filter", filterNames[size_t(sampler.magnification)]},
                      {"mip_filter", filterNames[size_t(sampler.mipFilter)]},
                      {"wrap", std::move(wrap)},
                      {"border", borderNames[size_t(sampler.border)]},
                      {"compare", comparisonNames[size_t(sampler.comparison)]},
                      {"normalized", !sampler.isUnnormalized}};
}

ShaderInput parseShader(const Field& field, std::string_view folder) {
  field.allowOnly({"vgprs", "exec", "attributes", "returned_sgprs", "returned_vgprs"});
  ShaderInput shader;
  if (std::optional<Field> vgprs = field.find("vgprs"))
    for (const Field& lanes : vgprs->list())
      shader.vgprs.push_back(parseDwords(lanes, folder));
  if (std::optional<Field> exec = field.find("exec"))
    shader.exec = exec->integer();
  if (std::optional<Field> attributes = field.find("attributes"))
    shader.attributes = parseDwords(*attributes, folder);
  if (std::optional<Field> count = field.find("returned_sgprs"))
    shader.returnedSgprs = unsigned(count->integer(0, target::code::vcc - 1));
  if (std::optional<Field> count = field.find("returned_vgprs"))
    shader.returnedVgprs = unsigned(count->integer(0, target::maxVgprs - 1));
  return shader;
}

json::Object toJson(const ShaderInput& shader) {
  json::Array vgprs;
  for (const std::vector<uint32_t>& lanes : shader.vgprs)
    vgprs.push_back(hexDigits(lanes));
  return json::Object{{"vgprs", std::move(vgprs)},
                      {"exec", concat(Hex{shader.exec})},
                      {"attributes", hexDigits(shader.attributes)},
                      {"returned_sgprs", shader.returnedSgprs},
                      {"returned_vgprs", shader.returnedVgprs}};
}

} // namespace swell::emulator
