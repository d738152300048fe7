#include "check/recipe.h"

#include "check/descriptor_recipes.h"
#include "check/reference/addresses.h"
#include "check/reference/buffers.h"
#include "check/reference/real.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace swell::check {
namespace {

using Integers = Flavour::Integers;
using Floats = Flavour::Floats;

/// The least LDS that a launch adds, for all its pointer arguments together and for a variable of no size.
constexpr uint32_t generatedLdsBytes = 16384;

uint64_t drawFloat(Floats kind, Format format, Random& random) {
  const FormatInfo& info = infoOf(format);
  double fraction = static_cast<double>(random.next() >> 11) * 0x1p-53;
  double sign = random.oneIn(3) ? -1 : 1;
  if (kind == Floats::Edges && random.oneIn(3))
    return random.next() & lowMask(info.bits);
  double number = sign * std::ldexp(1 + fraction, random.between(-4, 5));
  if (kind == Floats::Whole)
    number = sign * random.between(1, 8) / (random.oneIn(4) ? 2 : 1);
  else if (kind == Floats::Unit)
    number = fraction;
  else if (kind == Floats::Edges && random.oneIn(2))
    number = sign * random.pick<double>({0, 0, 1, 0.5, 2, infinity, NAN, info.largest, info.smallestNormal,
                                         info.smallestNormal * fraction});
  return encode(roundTo(format, number), format);
}

uint64_t drawEdge(unsigned bits, Random& random) {
  unsigned width = random.oneIn(2) ? std::min(bits, 64u) - 1 : random.below(std::min(bits, 64u));
  switch (random.below(4)) {
  case 0:
    return random.between(-2, 2);
  case 1:
    return (uint64_t(1) << width) + random.between(-1, 1);
  case 2:
    return random.next() & lowMask(width);
  default:
    return random.next();
  }
}

bool holdsResource(const Type& type) {
  return type.kind == Type::Pointer && (type.space == Space::Resource || type.space == Space::BufferPointer);
}

/// A limb of a resource or a fat pointer. Some buffers are short, so that the range check matters.
uint64_t drawBuffer(uint64_t base, const Type& type, unsigned limb, Random random) {
  Resource resource = rawBuffer(base, random.pick({64, 1024, 1 << 30, 1 << 30}));
  Scalar fat[3];
  writeFatPointer(fat, resource, {.bits = random.pick<uint64_t>({0, 0, 32, 256})});
  return (type.space == Space::Resource ? resource[limb] : fat[limb]).bits;
}

uint64_t drawAddress(const Survey& survey, Random& random) {
  uint64_t region = survey.kernel.parameters.size() + random.below(regionCount / 2);
  return bufferAddress(region) + (uint64_t(random.below(1 << 12)) << 20);
}

/// A scalar of a value that the code takes for a descriptor, or for texels.
uint64_t drawForRole(const Survey& survey, const Type& type, unsigned index, Random random) {
  if (type.role == Role::Texels)
    return type.kind == Type::Float ? drawFloat(Floats::Moderate, type.format, random) : random.next();
  uint64_t base = drawAddress(survey, random);
  auto words =
      std::bit_cast<std::array<uint64_t, 4>>(drawDescriptor(type.role, base, survey.hardware.generation, random));
  unsigned position = index * std::min(type.bits, 64u);
  return words[position / 64 % words.size()] >> position % 64;
}

/// A scalar of the value of a type at an address.
uint64_t draw(const Flavour& flavour, const Survey& survey, uint64_t address, const Type& type, unsigned index) {
  unsigned limb = index % type.limbs();
  if (type.role != Role::None) {
    uint64_t start = type.role == Role::Texels ? address : address - index * std::min(type.bits, 64u) / 8;
    return drawForRole(survey, type, index, Random(flavour.salt, start));
  }
  Random random(flavour.salt, holdsResource(type) ? address - 8 * limb : address);
  if (type.kind == Type::Float)
    return drawFloat(flavour.floats, type.format, random);
  if (type.kind == Type::Pointer) {
    uint64_t base = drawAddress(survey, random);
    return holdsResource(type) ? drawBuffer(base, type, limb, random) : base;
  }
  switch (flavour.integers) {
  case Integers::Constant:
    return flavour.limit;
  case Integers::Small:
    return random.below(flavour.limit + 1);
  case Integers::Ascending:
    return (address & lowMask(20)) / ((type.bits + 7) / 8) * (flavour.limit % 3 + 1);
  case Integers::Compared:
    if (survey.comparedValues.empty() || random.oneIn(4))
      return random.below(flavour.limit + 1);
    return random.pick(survey.comparedValues) + (random.oneIn(2) ? random.between(-1, 1) : 0);
  case Integers::Floats:
    return drawFloat(flavour.floats,
                     type.bits <= 16   ? Format::Half
                     : type.bits == 32 ? Format::Single
                                       : Format::Double,
                     random);
  case Integers::Edges:
    return drawEdge(type.bits, random);
  case Integers::Noise:
    break;
  }
  return random.next();
}

bool isPointer(const Parameter& parameter) {
  return parameter.value.type.kind == Type::Pointer && !parameter.indirect;
}

/// Whether it stands for many values, rather than for one that may be a size.
bool isData(const Parameter& parameter) {
  return isPointer(parameter) || parameter.perLane;
}

Flavour anyFlavour(bool inMemory, Random& random) {
  Flavour flavour{.salt = random.next()};
  flavour.floats = random.pick({Floats::Whole, Floats::Unit, Floats::Moderate, Floats::Moderate, Floats::Edges});
  flavour.limit = random.pick({0, 1, 1, 2, 3, 4, 5, 8, 16, 17, 32, 64, 100, 128, 256, 1024});
  flavour.integers =
      inMemory
          ? random.pick({Integers::Constant, Integers::Small, Integers::Small, Integers::Small, Integers::Ascending,
                         Integers::Compared, Integers::Compared, Integers::Floats, Integers::Edges, Integers::Noise})
          : random.pick({Integers::Constant, Integers::Constant, Integers::Constant, Integers::Constant,
                         Integers::Small, Integers::Compared, Integers::Compared, Integers::Edges});
  return flavour;
}

/// Chooses a launch of about `items` work-items in each group.
void chooseShape(Recipe& recipe, const Survey& survey, uint32_t items, bool severalGroups, Random& random) {
  const LaunchBounds& bounds = survey.kernel.bounds;
  items = std::max(std::min(items, bounds.mostItems), bounds.fewestItems);
  recipe.block = {items, 1, 1};
  for (unsigned axis = 1; axis < survey.dimensions; ++axis) {
    uint32_t size = random.pick({1, 2, 2, 4, 8, 16});
    if (recipe.block[0] % size == 0 && recipe.block[0] >= size * size) {
      recipe.block[0] /= size;
      recipe.block[axis] = size;
    }
  }
  recipe.block = bounds.requiredBlock.value_or(recipe.block);
  recipe.groups = {1, 1, 1};
  unsigned axis = random.below(survey.dimensions);
  if (severalGroups)
    recipe.groups[axis] = std::min<uint32_t>(random.between(2, 3), bounds.mostGroups[axis]);
}

void chooseAnyShape(Recipe& recipe, const Survey& survey, Random& random) {
  uint32_t items = random.pick({1, 1, 1, 2, 3, 4, 8, 16, 32, 37, 64, 64, 128, 256, 1024});
  chooseShape(recipe, survey, items, random.oneIn(5), random);
}

/// A shader has one wave. In half the inputs of a pixel shader, some of the pixels are not covered.
void shapeAsShader(Input& input, const Entry& entry, const Survey& survey, Random random) {
  unsigned lanes = std::min(input.block[0] * input.block[1] * input.block[2], survey.hardware.waveSize);
  if (entry.setsExec)
    lanes = survey.hardware.waveSize;
  input.liveLanes = lowMask(lanes);
  if (entry.stage == emulator::Stage::Pixel && !entry.setsExec && random.oneIn(2))
    input.liveLanes =
        lanes == 1 ? 1 << random.below(4) : (random.next() & lowMask(lanes)) | uint64_t(1) << random.below(lanes);
  input.grid = input.block = {uint32_t(llvm::alignTo(lanes, 4)), 1, 1};
  if (entry.readsAttributes)
    input.attributes = drawAttributes(random);
}

/// Fills in the value of an argument for one lane. Lanes have their own memory behind a pointer, and share descriptors
/// with some of the others.
void drawArgument(const Flavour& flavour, const Survey& survey, size_t index, unsigned lane, uint8_t* bytes) {
  constexpr uint64_t laneStride = 1 << 20;
  const Parameter& parameter = survey.kernel.parameters[index];
  for (const Field& field : parameter.fields) {
    const Type& type = field.type;
    llvm::APInt bits(type.bits * type.count, 0);
    for (unsigned scalar = 0, position = 0; scalar < type.scalars(); position += type.widthAt(scalar++)) {
      uint64_t value = bufferAddress(index) + lane * laneStride;
      if (type.role != Role::None)
        value = drawForRole(survey, type, scalar,
                            Random(flavour.salt, 3 * index + (type.role == Role::Primitives ? 0 : lane % 3)));
      else if (holdsResource(type))
        value = drawBuffer(value, type, scalar % type.limbs(), Random(flavour.salt));
      else if (!isPointer(parameter) || scalar != 0)
        value = draw(flavour, survey,
                     field.offset + position + (survey.kernel.entry ? (64 * index + lane) * laneStride + lane * 4 : 0),
                     type, scalar);
      bits.insertBits(value & lowMask(type.widthAt(scalar)), position, type.widthAt(scalar));
    }
    llvm::StoreIntToMemory(bits, bytes + field.offset, type.bytes());
  }
}

} // namespace

Survey::Survey(const Program& program, const Function& kernel, const Hardware& hardware)
    : kernel(kernel), hardware(hardware), functions{&kernel}, isSilent(!kernel.resultScalars) {
  std::vector<bool> seen(program.symbols.size());
  for (size_t index = 0; index < functions.size(); ++index) {
    const Function& function = *functions[index];
    llvm::append_range(comparedValues, function.comparedValues);
    dimensions = std::max(dimensions, function.dimensions);
    isSilent &= function.isSilent;
    for (uint16_t number : function.symbols) {
      const Symbol& symbol = program.symbols[number];
      usesDynamicLds |= symbol.dynamic;
      if (symbol.function && !seen[number])
        functions.push_back(&program.functions[*symbol.function]);
      seen[number] = true;
    }
  }
  llvm::sort(comparedValues);
  comparedValues.erase(llvm::unique(comparedValues), comparedValues.end());
}

Recipe freshRecipe(const Survey& survey, unsigned attempt, Random& random) {
  struct Opening {
    uint32_t items;
    bool severalGroups;
    uint32_t size; ///< for the integer arguments, or 0 to give them the flavour of memory
    Integers integers;
    Floats floats;
  };
  constexpr Opening openings[openingRecipes] = {
      {1, false, 4, Integers::Small, Floats::Whole},   {64, false, 64, Integers::Small, Floats::Moderate},
      {37, false, 0, Integers::Edges, Floats::Edges},  {1, false, 0, Integers::Noise, Floats::Moderate},
      {4, true, 16, Integers::Noise, Floats::Unit},    {256, false, 256, Integers::Ascending, Floats::Whole},
      {1, false, 0, Integers::Edges, Floats::Edges},   {1, false, 1, Integers::Constant, Floats::Unit},
      {32, false, 21, Integers::Small, Floats::Edges},
  };
  Recipe recipe;
  if (attempt >= std::size(openings)) {
    chooseAnyShape(recipe, survey, random);
    recipe.elsewhere = anyFlavour(true, random);
    bool alike = random.oneIn(2);
    for (const Parameter& parameter : survey.kernel.parameters) {
      recipe.arguments.push_back(alike && isData(parameter) ? recipe.elsewhere : anyFlavour(isData(parameter), random));
      recipe.arguments.back().salt = random.next();
    }
    return recipe;
  }
  const Opening& opening = openings[attempt];
  chooseShape(recipe, survey, opening.items, opening.severalGroups, random);
  recipe.elsewhere = {random.next(), opening.integers, opening.floats, std::clamp(opening.size, 1u, 7u)};
  for (const Parameter& parameter : survey.kernel.parameters) {
    bool isSize = !isData(parameter) && opening.size;
    recipe.arguments.push_back(isSize ? Flavour{random.next(), Integers::Constant, opening.floats, opening.size}
                                      : recipe.elsewhere);
  }
  return recipe;
}

Recipe varied(Recipe recipe, const Survey& survey, Random& random) {
  size_t count = recipe.arguments.size();
  for (unsigned changes = 1 + random.below(1 + count / 4); changes; --changes) {
    size_t choice = random.below(count + 2 + count / 8);
    if (choice < count && random.oneIn(4))
      recipe.arguments[choice].salt = random.next();
    else if (choice < count)
      recipe.arguments[choice] = anyFlavour(isData(survey.kernel.parameters[choice]), random);
    else if (choice == count)
      recipe.elsewhere = anyFlavour(true, random);
    else
      chooseAnyShape(recipe, survey, random);
  }
  return recipe;
}

Recipe withFewestItems(Recipe recipe, const Survey& survey, Random& random) {
  chooseShape(recipe, survey, 1, false, random);
  return recipe;
}

Input makeInput(const Recipe& recipe, const Survey& survey) {
  const std::vector<Parameter>& parameters = survey.kernel.parameters;
  Input input{.block = recipe.block, .dimensions = survey.dimensions};
  for (unsigned axis = 0; axis < 3; ++axis) {
    input.grid[axis] = recipe.block[axis] * recipe.groups[axis];
    if (input.grid[axis] > 1)
      input.dimensions = std::max(input.dimensions, axis + 1);
  }
  if (survey.kernel.entry)
    shapeAsShader(input, *survey.kernel.entry, survey, Random(recipe.elsewhere.salt));

  auto isLocal = [](const Parameter& parameter) {
    return isPointer(parameter) && parameter.value.type.space == Space::Local && parameter.value.type.count == 1;
  };
  input.dynamicLds = survey.usesDynamicLds ? generatedLdsBytes : 0;
  for (const auto& [index, parameter] : llvm::enumerate(parameters)) {
    Input::Argument& argument = input.arguments.emplace_back();
    if (isLocal(parameter)) {
      argument.localBytes = std::bit_floor<uint32_t>(generatedLdsBytes / llvm::count_if(parameters, isLocal));
      continue;
    }
    unsigned lanes = parameter.perLane ? input.block[0] : 1;
    argument.bytes.resize(lanes * parameter.bytes);
    for (unsigned lane = 0; lane < lanes; ++lane)
      drawArgument(recipe.arguments[index], survey, index, lane, argument.bytes.data() + lane * parameter.bytes);
  }
  input.invent = [recipe, &survey](uint64_t address, const Type& type, unsigned index) {
    if (auto pin = recipe.pins.find(address); pin != recipe.pins.end())
      return pin->second;
    uint64_t region = (address >> regionBits) - firstRegion;
    return draw(region < recipe.arguments.size() ? recipe.arguments[region] : recipe.elsewhere, survey, address, type,
                index);
  };
  return input;
}

void provideLds(Input& input, const Outcome& outcome) {
  auto grow = [&](uint32_t& bytes, uint64_t address) {
    bytes = std::max<uint32_t>(bytes, llvm::alignTo(outcome.dynamicLdsUsed.lookup(address), 16));
  };
  grow(input.dynamicLds, dynamicLocalBase);
  for (auto [index, argument] : llvm::enumerate(input.arguments))
    grow(argument.localBytes, localArgumentAddress(index));
}

} // namespace swell::check
