// Reading and writing launch files.

#include "emulator/graphics/launch_fields.h"
#include "emulator/launch.h"
#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <cmath>

namespace swell::emulator {

namespace {

namespace json = llvm::json;

constexpr uint64_t largestBuffer = uint64_t(1) << 31;
constexpr size_t deepestNesting = 32;

/// Bytes, with their type where the file gives one.
struct Data {
  std::vector<uint8_t> bytes;
  std::optional<ElementType> type;
};

ElementType typeNamed(const Field& field, std::string_view name) {
  std::optional<ElementType> type = findElementType(name);
  if (!type)
    field.refuse("unknown type '", name, "'; the types are i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64");
  return *type;
}

uint64_t elementBits(const Field& field, ElementType type) {
  unsigned width = 8 * sizeOf(type);
  if (!isFloat(type))
    return isSigned(type) ? field.signedInteger(llvm::minIntN(width), llvm::maxIntN(width))
                          : field.integer(0, llvm::maxUIntN(width));
  double number = field.number();
  uint64_t bits = floatBits(type, number);
  if (std::isfinite(number) && !std::isfinite(floatValue(type, bits)))
    field.refuse("the number is too large for ", nameOf(type), R"(; write "inf" for infinity)");
  return bits;
}

Data parseElements(const Field& field, ElementType type) {
  Data data{.type = type};
  for (const Field& element : field.value.getAsArray() ? field.list() : std::vector{field}) {
    uint64_t bits = elementBits(element, type);
    for (unsigned byte = 0; byte < sizeOf(type); ++byte)
      data.bytes.push_back(uint8_t(bits >> 8 * byte));
  }
  return data;
}

Data parseNumpy(const Field& field, llvm::StringRef file) {
  auto contents = llvm::arrayRefFromStringRef(file);
  if (!file.starts_with("\x93NUMPY") || file.size() < 12)
    field.refuse("not a NumPy file");
  bool isVersion1 = contents[6] == 1;
  uint64_t headerSize = elementAt(contents.drop_front(8), isVersion1 ? ElementType::U16 : ElementType::U32, 0);
  uint64_t dataStart = (isVersion1 ? 10 : 12) + headerSize;
  if (dataStart > file.size())
    field.refuse("the NumPy file is cut short");
  llvm::StringRef header = file.substr(dataStart - headerSize, headerSize);
  llvm::SmallVector<llvm::StringRef> match;
  if (!llvm::Regex("'descr': *'[<|=]([iufb])([1248])'").match(header, &match))
    field.refuse("the NumPy file must hold little-endian integers or floating-point numbers");
  if (header.contains("'fortran_order': True"))
    field.refuse("the NumPy file is in Fortran order");
  ElementType type = typeNamed(field, concat(match[1] == "b" ? 'u' : match[1][0], 8 * (match[2][0] - '0')));
  uint64_t bytes = sizeOf(type);
  for (llvm::StringRef size : llvm::split(header.split("'shape': (").second.split(')').first, ','))
    if (uint64_t count = 0; !size.trim().getAsInteger(10, count))
      bytes = llvm::SaturatingMultiply(bytes, count);
  if (bytes > file.size() - dataStart)
    field.refuse("the NumPy file is cut short");
  return {contents.drop_front(dataStart).vec(), type};
}

Data readFile(const Field& field, std::string_view folder) {
  llvm::SmallString<128> path(field.string());
  llvm::sys::path::make_absolute(llvm::Twine(folder), path);
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    field.refuse("cannot read ", std::string(path), ": ", file.getError().message());
  if (path.ends_with(".npy"))
    return parseNumpy(field, (*file)->getBuffer());
  return {llvm::arrayRefFromStringRef((*file)->getBuffer()).vec()};
}

/// The field that holds an object's data, if it has one: `"TYPE": numbers` or `"file": path`.
std::string dataKey(const Field& field) {
  for (const auto& member : field.object())
    if (member.first.str() == "file" || findElementType(llvm::StringRef(member.first)))
      return member.first.str();
  return "";
}

Data parseDataField(const Field& field, std::string_view key, std::string_view folder) {
  return key == "file" ? readFile(field[key], folder) : parseElements(field[key], typeNamed(field, key));
}

/// A string of hex digits, `{"TYPE": numbers}` or `{"file": path}`.
Data parseData(const Field& field, std::string_view folder) {
  if (std::optional<llvm::StringRef> digits = field.value.getAsString()) {
    std::string bytes;
    if (digits->size() % 2 || !llvm::tryGetFromHex(*digits, bytes))
      field.refuse("expected two hex digits for each byte");
    return {{bytes.begin(), bytes.end()}};
  }
  if (!field.value.getAsObject() || field.object().size() != 1)
    field.refuse(R"(expected hex digits, a typed list such as {"f32": [1, 2.5]}, or {"file": PATH})");
  return parseDataField(field, field.object().begin()->first.str(), folder);
}

LaunchArgument parseArgument(const Field& field, std::string_view folder) {
  if (std::optional<Field> local = field.find("local")) {
    field.allowOnly({"local"});
    return {.kind = LaunchArgument::Kind::Local, .localBytes = uint32_t(local->integer(0, 1 << 24))};
  }
  if (std::optional<Field> value = field.find("value")) {
    field.allowOnly({"value"});
    Data data = parseData(*value, folder);
    return {.kind = LaunchArgument::Kind::Value, .bytes = std::move(data.bytes), .type = data.type};
  }
  if (field.find("sampler") && !field.find("image")) {
    field.allowOnly({"sampler"});
    return {.texture = Texture{.sampler = parseSampler(field["sampler"])}};
  }
  std::string key = field.find("buffer") ? "" : dataKey(field);
  if (!field.find("buffer") && key.empty())
    field.refuse("expected one of the fields value, buffer, local, sampler and file, or a type such as f32");
  field.allowOnly({"buffer", "size", "address", "image", "sampler"}, key);
  Data data = key.empty() ? parseData(field["buffer"], folder) : parseDataField(field, key, folder);
  if (std::optional<Field> size = field.find("size"))
    data.bytes.resize(size->integer(data.bytes.size(), largestBuffer));
  LaunchArgument argument{.kind = LaunchArgument::Kind::Buffer, .bytes = std::move(data.bytes), .type = data.type};
  if (std::optional<Field> address = field.find("address"))
    argument.address = address->integer();
  if (std::optional<Field> description = field.find("image")) {
    Image image = parseImage(*description);
    if (image.bytes() > largestBuffer || argument.bytes.size() > image.bytes())
      description->refuse("it has ", image.bytes(), " bytes, which must be from the data's ", argument.bytes.size(),
                          " to ", largestBuffer);
    if (argument.address.value_or(0) % Image::alignment)
      field["address"].refuse("an image must be aligned to ", Image::alignment);
    argument.bytes.resize(image.bytes());
    argument.texture = {image, field.find("sampler") ? std::optional(parseSampler(field["sampler"])) : std::nullopt};
  }
  return argument;
}

Expectation parseExpectation(const Field& field, const Launch& launch, std::string_view folder) {
  std::string key = field.find("data") ? "" : dataKey(field);
  field.allowOnly({"arg", "type", "data", "ulp", "atol", "rtol", "exact", "skip"}, key);
  Expectation expectation;
  uint64_t index = field["arg"].integer();
  if (index >= launch.arguments.size() || launch.arguments[index].kind != LaunchArgument::Kind::Buffer)
    field["arg"].refuse("argument ", index, " is not a buffer");
  expectation.argument = unsigned(index);

  Field given = field[key.empty() ? "data" : key];
  Data data = !key.empty()               ? parseDataField(field, key, folder)
              : given.value.getAsArray() ? parseElements(given, typeNamed(field["type"], field["type"].string()))
                                         : parseData(given, folder);
  expectation.type = data.type && !field.find("type") ? *data.type : typeNamed(field["type"], field["type"].string());
  expectation.bytes = std::move(data.bytes);
  if (expectation.bytes.empty() && !launch.arguments[index].bytes.empty())
    given.refuse("it has no elements, so nothing would be compared");
  if (expectation.bytes.size() % sizeOf(expectation.type))
    given.refuse("not a whole number of ", nameOf(expectation.type), " elements");
  if (size_t size = launch.arguments[index].bytes.size(); expectation.bytes.size() > size)
    given.refuse(expectation.bytes.size(), " bytes, but the buffer has ", size);

  auto tolerance = [&](std::string_view name) { return field.find(name) ? field[name].tolerance() : 0; };
  expectation.ulps = tolerance("ulp");
  expectation.absoluteTolerance = tolerance("atol");
  expectation.relativeTolerance = tolerance("rtol");
  expectation.exact = field.find("exact") && field["exact"].boolean();
  if (std::optional<Field> skip = field.find("skip"))
    for (const Field& element : skip->list())
      expectation.skipped.push_back(element.integer());
  std::ranges::sort(expectation.skipped);
  return expectation;
}

/// One to three numbers; the rest keep their values.
template <typename Number>
void parseTriple(const Field& field, std::array<Number, 3>& triple, uint64_t least) {
  std::vector<Field> items = field.list();
  if (items.empty() || items.size() > 3)
    field.refuse("expected one to three numbers");
  for (size_t axis = 0; axis < items.size(); ++axis)
    triple[axis] = Number(items[axis].integer(least, std::numeric_limits<Number>::max()));
}

Dispatch parseDispatch(const Field& field) {
  Dispatch dispatch;
  parseTriple(field["grid"], dispatch.grid, 1);
  parseTriple(field["block"], dispatch.block, 1);
  dispatch.dimensions = unsigned(field.find("dims") ? field["dims"].integer(1, 3) : field["grid"].list().size());
  if (std::optional<Field> offset = field.find("offset"))
    parseTriple(*offset, dispatch.globalOffset, 0);
  if (std::optional<Field> lds = field.find("dynamic_lds"))
    dispatch.dynamicLdsBytes = uint32_t(lds->integer(0, 1 << 24));
  return dispatch;
}

Launch parseLaunch(const Field& field, std::string_view folder) {
  std::optional<Field> shader = field.find("shader");
  if (shader)
    field.allowOnly({"name", "kernel", "shader", "args", "memory", "variables", "expect"});
  else
    field.allowOnly(
        {"name", "kernel", "grid", "block", "dims", "offset", "dynamic_lds", "args", "memory", "variables", "expect"});
  auto optionalList = [&](std::string_view name) {
    return field.find(name) ? field[name].list() : std::vector<Field>();
  };
  Launch launch;
  launch.kernel = field["kernel"].string();
  launch.name = field.find("name") ? field["name"].string() : launch.kernel;
  launch.dispatch =
      shader ? Dispatch{.shader = std::make_shared<ShaderInput>(parseShader(*shader, folder))} : parseDispatch(field);
  for (const Field& argument : optionalList("args"))
    launch.arguments.push_back(parseArgument(argument, folder));
  for (const Field& contents : optionalList("memory")) {
    contents.allowOnly({"address", "data"});
    launch.memory.push_back({contents["address"].integer(), parseData(contents["data"], folder).bytes});
  }
  for (const Field& variable : optionalList("variables")) {
    variable.allowOnly({"name", "data"});
    launch.variables.push_back({std::string(variable["name"].string()), parseData(variable["data"], folder).bytes});
  }
  for (const Field& expectation : optionalList("expect"))
    launch.expectations.push_back(parseExpectation(expectation, launch, folder));
  return launch;
}

/// The index of the quote that ends the string which starts at `start`, or the size of the text.
size_t endOfString(std::string_view text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != '"')
    at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

/// LLVM's JSON parser recurses once for each level, and keeps only the last of two fields with one name.
void checkStructure(std::string_view text) {
  std::vector<llvm::StringSet<>> open;
  std::string_view lastString;
  for (size_t at = 0; at < text.size(); ++at) {
    char character = text[at];
    if (character == '"') {
      lastString = text.substr(at, endOfString(text, at) + 1 - at);
      at += lastString.size() - 1;
    } else if (character == '[' || character == '{') {
      if (open.size() == deepestNesting)
        fail("lists and objects are nested more than ", deepestNesting, " deep");
      open.emplace_back();
    } else if (!open.empty() && (character == ']' || character == '}')) {
      open.pop_back();
    } else if (!open.empty() && character == ':') {
      std::optional<json::Value> name = llvm::expectedToOptional(json::parse(std::exchange(lastString, {})));
      if (name && !open.back().insert(name->getAsString().value_or("")).second)
        fail("line ", 1 + std::ranges::count(text.substr(0, at), '\n'), ": the field '",
             name->getAsString().value_or("").str(), "' is given twice");
    }
  }
}

std::string hexDigits(const std::vector<uint8_t>& bytes) {
  return llvm::toHex(bytes, /*LowerCase=*/true);
}

json::Object toJson(const LaunchArgument& argument) {
  if (argument.kind == LaunchArgument::Kind::Local)
    return json::Object{{"local", argument.localBytes}};
  if (argument.texture && !argument.texture->image)
    return json::Object{{"sampler", emulator::toJson(*argument.texture->sampler)}};
  json::Object object{{argument.kind == LaunchArgument::Kind::Value ? "value" : "buffer", hexDigits(argument.bytes)}};
  if (argument.address)
    object["address"] = concat(Hex{*argument.address});
  if (argument.texture)
    object["image"] = emulator::toJson(*argument.texture->image);
  if (argument.texture && argument.texture->sampler)
    object["sampler"] = emulator::toJson(*argument.texture->sampler);
  return object;
}

json::Object toJson(const MemoryContents& contents) {
  return json::Object{{"address", concat(Hex{contents.address})}, {"data", hexDigits(contents.bytes)}};
}

json::Object toJson(const Variable& variable) {
  return json::Object{{"name", variable.name}, {"data", hexDigits(variable.bytes)}};
}

json::Object toJson(const Expectation& expectation) {
  return json::Object{
      {"arg", expectation.argument},
      {"type", std::string(nameOf(expectation.type))},
      {"data", hexDigits(expectation.bytes)},
      {"ulp", expectation.ulps},
      {"atol", expectation.absoluteTolerance},
      {"rtol", expectation.relativeTolerance},
      {"exact", expectation.exact},
      {"skip", json::Array(expectation.skipped)},
  };
}

template <typename Item>
json::Array toJson(const std::vector<Item>& items) {
  json::Array array;
  for (const Item& item : items)
    array.push_back(toJson(item));
  return array;
}

std::string validUtf8(const std::string& text) {
  return json::isUTF8(text) ? text : json::fixUTF8(text);
}

} // namespace

std::vector<uint8_t> parseBytes(const Field& field, std::string_view folder) {
  return parseData(field, folder).bytes;
}

std::vector<Launch> parseLaunches(std::string_view text, std::string_view folder) {
  if (text.starts_with("\xef\xbb\xbf"))
    text.remove_prefix(3);
  checkStructure(text);
  llvm::Expected<json::Value> document = json::parse(text);
  if (!document)
    fail("not JSON: ", llvm::toString(document.takeError()));
  if (document->getAsObject())
    return {parseLaunch(Field(*document, "launch"), folder)};
  std::vector<Launch> launches;
  for (const Field& field : Field(*document, "launches").list())
    launches.push_back(parseLaunch(field, folder));
  if (launches.empty())
    fail("the list has no launch, so nothing would run");
  return launches;
}

std::string printLaunches(const std::vector<Launch>& launches) {
  json::Array array;
  for (const Launch& launch : launches) {
    json::Object object{
        {"name", validUtf8(launch.name)},        {"kernel", validUtf8(launch.kernel)},
        {"args", toJson(launch.arguments)},      {"memory", toJson(launch.memory)},
        {"variables", toJson(launch.variables)}, {"expect", toJson(launch.expectations)},
    };
    if (const Dispatch& dispatch = launch.dispatch; dispatch.shader) {
      object["shader"] = toJson(*dispatch.shader);
    } else {
      object["grid"] = json::Array(dispatch.grid);
      object["block"] = json::Array(dispatch.block);
      object["dims"] = dispatch.dimensions;
      object["offset"] = json::Array(dispatch.globalOffset);
      object["dynamic_lds"] = dispatch.dynamicLdsBytes;
    }
    array.push_back(std::move(object));
  }
  return llvm::formatv("{0:2}\n", json::Value(std::move(array)));
}

} // namespace swell::emulator
