// Matrix multiplications, whose operands are spread over the lanes of a wave.

#include "check/semantics/floats.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cmath>

namespace swell::check {
namespace {

/// A number, and how far the permitted ones lie from it.
struct Entry {
  double value = 0;
  double radius = 0;
  Doubt doubt = Doubt::None;
};

/// How the elements of a factor are encoded.
struct Encoding {
  unsigned bits = 0;
  Format format = Format::None;
  const llvm::fltSemantics* narrowFloat = nullptr;
  bool isSigned = true;
  double relativeError = 0;
};

/// D = A * B + C, for several independent blocks of m by k and k by m.
struct Shape {
  unsigned m = 0;
  unsigned k = 0;
};

/// The elements of an operand, by lane.
using Spread = std::vector<llvm::SmallVector<Entry, 8>>;

Encoding narrowFloat(const llvm::fltSemantics& semantics) {
  return {.bits = llvm::APFloat::getSizeInBits(semantics), .narrowFloat = &semantics};
}

Encoding encodingNamed(llvm::StringRef name, const Hardware& hardware) {
  if (const llvm::fltSemantics* semantics = narrowFloatNamed(name, hardware))
    return narrowFloat(*semantics);
  if (name == "xf32")
    return {.bits = 32, .format = Format::Single, .relativeError = 0x1p-10};
  if (name == "i8" || name == "iu8" || name == "iu4")
    return {.bits = name == "iu4" ? 4u : 8u};
  Format format = name == "f16"    ? Format::Half
                  : name == "bf16" ? Format::BFloat
                  : name == "f32"  ? Format::Single
                                   : Format::Double;
  return {.bits = infoOf(format).bits, .format = format};
}

Entry entryOf(const Scalar& scalar, const Encoding& encoding) {
  if (encoding.format != Format::None) {
    Real real = readReal(scalar, encoding.format);
    double followed = real.value;
    // Some processors flush here whatever the mode.
    real.allowFlush(encoding.format);
    double radius = real.nan != Nan::No ? infinity : std::max(followed - real.low, real.high - followed);
    return {followed, radius + encoding.relativeError * std::fabs(followed), real.doubt};
  }
  double value = encoding.isSigned ? llvm::SignExtend64(scalar.bits, encoding.bits) : static_cast<int64_t>(scalar.bits);
  if (encoding.narrowFloat)
    value = llvm::APFloat(*encoding.narrowFloat, llvm::APInt(encoding.bits, scalar.bits)).convertToDouble();
  return {value, scalar.isFixed() ? 0 : infinity, scalar.doubt};
}

Spread spreadOf(Wave& wave, const Operand& operand, const Encoding& encoding) {
  Type elements = Type::integer(encoding.bits, operand.type.bits * operand.type.count / encoding.bits);
  llvm::SmallVector<Scalar, 16> scalars(elements.count);
  Spread spread(wave.dispatch.hardware.waveSize);
  for (unsigned lane : wave.active) {
    reinterpret(wave.in(operand, lane), operand.type, scalars.data(), elements);
    for (const Scalar& scalar : scalars)
      spread[lane].push_back(entryOf(scalar, encoding));
  }
  return spread;
}

/// A sum of products, in an order and with roundings that are not documented.
class Accumulator {
public:
  explicit Accumulator(const Entry& start) : total(start), scale(std::fabs(start.value)) {}

  void add(const Entry& a, const Entry& b) {
    total.value += a.value * b.value;
    total.radius += a.radius * (std::fabs(b.value) + b.radius) + b.radius * std::fabs(a.value);
    total.doubt = std::max({total.doubt, a.doubt, b.doubt});
    scale += std::fabs(a.value * b.value);
    ++terms;
  }

  Scalar result(Format format, bool saturates = false) const {
    // A poisoned lane is only a lane whose register holds something unknown.
    Doubt doubt = std::min(total.doubt, Doubt::Undef);
    if (format == Format::None) {
      double value = saturates ? std::clamp<double>(total.value, INT32_MIN, INT32_MAX) : total.value;
      uint64_t bits = static_cast<int64_t>(value) & lowMask(32);
      return total.radius == 0 ? Scalar{.bits = bits} : Scalar::doubtful(std::max(doubt, Doubt::Open), 32, bits);
    }
    Real real = Real::anything(roundTo(format, total.value));
    if (scale + total.radius < infoOf(format).largest) {
      real = Real::exactly(total.value);
      real.allowError(total.radius + (scale == 0 ? 0 : terms * ulpAt(scale, format)), format);
      real.allowFlush(format);
      real.allowEitherZero();
    }
    real.doubt = doubt;
    return writeReal(real, format);
  }

private:
  Entry total;
  double scale;
  unsigned terms = 1;
};

/// Reads "32x32x8" and the type or types of the factors from the name of an intrinsic.
Shape parseName(Wave& wave, const Operation& operation, llvm::StringRef& first, llvm::StringRef& second) {

  llvm::StringRef name = operation.name;
  name = name.substr(name.rfind('.', name.find('x')) + 1);
  Shape shape;
  unsigned n = 0;
  if (name.consumeInteger(10, shape.m) || !name.consume_front("x") || name.consumeInteger(10, n) ||
      !name.consume_front("x") || name.consumeInteger(10, shape.k) || n != shape.m)
    lacking(wave, operation);
  name.consume_back(".1k");
  std::tie(first, second) = name.ltrim('.').split('.');
  if (second.empty())
    second = first;
  wave.spend(shape.k * operation.result.type.count * wave.laneCount / 4);
  return shape;
}

Encoding encodingOf(const Type& type) {
  return {.bits = type.bits, .format = type.format};
}

/// The lane whose part of B takes the place of `lane`'s.
unsigned broadcastLane(unsigned lane, unsigned pattern) {
  const unsigned sources[] = {lane, lane % 32, 32 + lane % 32, (lane + 16) % 64};
  return pattern < 4 ? sources[pattern] : 16 * (pattern - 4) + lane % 16;
}

/// Lanes hold the rows of A and the columns of B, block after block, and then further stretches of k. The rows of D
/// lie in groups of four registers, and successive groups go to successive sets of lanes before further registers.
void multiplyBlocks(Wave& wave, const Operation& operation, const Shape& shape, const Spread& a, const Spread& b,
                    unsigned blockBits, unsigned sourceBlock, unsigned pattern) {
  const Type& type = operation.result.type;
  Spread c = spreadOf(wave, operation.operands[2], encodingOf(type));
  unsigned m = shape.m;
  unsigned blocks = type.count * 64 / (m * m);
  unsigned perLane = shape.k * m * blocks / 64;
  unsigned group = type.format == Format::Double ? 1 : 4;
  for (unsigned lane : wave.active) {
    for (unsigned element = 0; element < type.count; ++element) {
      unsigned stacked = (element / group * (64 / m) + lane / m) * group + element % group;
      bool blocksAcrossLanes = group == 1 && blocks > 1;
      unsigned row = blocksAcrossLanes ? stacked / blocks : stacked % m;
      unsigned block = blocksAcrossLanes ? stacked % blocks : stacked / m;
      unsigned blockOfA = (block >> blockBits << blockBits) + (sourceBlock & lowMask(blockBits));
      if (blockOfA >= blocks)
        undecided("a matrix instruction broadcasts a block that it does not have");
      Accumulator total(c[lane][element]);
      for (unsigned k = 0; k < shape.k; ++k) {
        unsigned stretch = k / perLane * blocks * m;
        total.add(a[stretch + blockOfA * m + row][k % perLane],
                  b[broadcastLane(stretch + block * m + lane % m, pattern)][k % perLane]);
      }
      wave.out(operation, lane)[element] = total.result(type.format);
    }
  }
}

void fusedMultiplyAddOfMatrices(Wave& wave, const Operation& operation) {
  llvm::StringRef first, second;
  Shape shape = parseName(wave, operation, first, second);
  unsigned blockBits = wave.immediate(operation, 3);
  unsigned pattern = wave.immediate(operation, 5);
  if (blockBits > 7 || pattern > 7)
    undecided("a modifier of a matrix instruction does not fit its field");
  if (first == "f64" && (pattern || blockBits))
    undecided("the interpreter lacks the modifiers of f64 matrix instructions");
  Spread a = spreadOf(wave, operation.operands[0], encodingNamed(first, wave.dispatch.hardware));
  Spread b = spreadOf(wave, operation.operands[1], encodingNamed(second, wave.dispatch.hardware));
  multiplyBlocks(wave, operation, shape, a, b, blockBits, wave.immediate(operation, 4), pattern);
}

/// A factor of the scaled instructions, with k running through each lane's elements in order.
Spread scaledFactor(Wave& wave, const Operation& operation, unsigned index, const Shape& shape, bool scaled) {
  using llvm::APFloat;
  const llvm::fltSemantics* kinds[] = {&APFloat::Float8E4M3FN(), &APFloat::Float8E5M2(), &APFloat::Float6E2M3FN(),
                                       &APFloat::Float6E3M2FN(), &APFloat::Float4E2M1FN()};
  uint64_t kind = wave.immediate(operation, 3 + index);
  if (kind >= std::size(kinds))
    lacking(wave, operation);
  Spread held = spreadOf(wave, operation.operands[index], narrowFloat(*kinds[kind]));
  Spread spread = held;
  for (unsigned lane : wave.active) {
    const Scalar& scales = *wave.in(operation, 6 + 2 * index, lane);
    int exponent = wave.decide(scales, "a scale") >> 8 * wave.immediate(operation, 5 + 2 * index) & 0xff;
    double factor = !scaled ? 1 : exponent == 0xff ? NAN : std::ldexp(1.0, exponent - 127);
    for (unsigned element = 0; element < 32; ++element) {
      // With 8-bit elements, a lane holds 16 from each half of k.
      unsigned k = lane / shape.m * 32 + element;
      unsigned half = shape.k / 2;
      Entry entry =
          kind > 1 ? held[lane][element] : held[k % half / 16 * shape.m + lane % shape.m][k / half * 16 + k % 16];
      spread[lane][element] = {entry.value * factor, entry.radius, entry.doubt};
    }
  }
  return spread;
}

void scaledMultiplyAdd(Wave& wave, const Operation& operation) {
  llvm::StringRef first, second;
  Shape shape = parseName(wave, operation, first, second);
  // Two scales of constant zero ask for the instruction without scales.
  auto isZero = [&](unsigned index) { return operation.operands[index].constant && !wave.immediate(operation, index); };
  bool scaled = !isZero(6) || !isZero(8);
  Spread a = scaledFactor(wave, operation, 0, shape, scaled);
  multiplyBlocks(wave, operation, shape, a, scaledFactor(wave, operation, 1, shape, scaled), 0, 0, 0);
}

/// On gfx11 every 16 lanes hold all of A and B, and the rows of D alternate between the sets of lanes. On gfx12 the
/// sets of lanes share k and the rows among them.
void waveMultiplyAdd(Wave& wave, const Operation& operation) {
  llvm::StringRef first, second;
  Shape shape = parseName(wave, operation, first, second);
  const Hardware& hardware = wave.dispatch.hardware;
  bool isInteger = first.starts_with("iu");
  Encoding encodings[] = {encodingNamed(first, hardware), encodingNamed(second == "tied" ? first : second, hardware)};
  if (isInteger) {
    encodings[0].isSigned = wave.immediate(operation, 0);
    encodings[1].isSigned = wave.immediate(operation, 2);
  }
  Spread a = spreadOf(wave, operation.operands[isInteger ? 1 : 0], encodings[0]);
  Spread b = spreadOf(wave, operation.operands[isInteger ? 3 : 1], encodings[1]);
  Encoding result = encodingOf(operation.result.type);
  if (result.bits == 16)
    result = encodings[0];
  Spread c = spreadOf(wave, operation.operands[isInteger ? 4 : 2], result);

  bool replicated = hardware.generation == 11;
  unsigned sets = hardware.waveSize / 16;
  if (!replicated && sets == 4 && encodings[0].bits != 16 && encodings[0].bits != 8)
    lacking(wave, operation);
  unsigned perLane = replicated ? shape.k : shape.k / sets;
  // On gfx11 a 16-bit result takes one half of each register.
  unsigned step = replicated && result.bits == 16 ? 2 : 1;
  unsigned half = step == 2 ? wave.immediate(operation, 3) : 0;
  for (unsigned lane : wave.active) {
    auto sameValue = [](const Entry& x, const Entry& y) { return x.value == y.value || std::isnan(x.value); };
    if (replicated &&
        !(std::ranges::equal(a[lane], a[lane % 16], sameValue) && std::ranges::equal(b[lane], b[lane % 16], sameValue)))
      undecided("the copies of a matrix differ");
    Scalar* out = wave.out(operation, lane);
    setDoubtful(wave, operation, lane, Doubt::Undef);
    if (second == "tied")
      std::copy_n(wave.in(operation, 2, lane), operation.result.type.count, out);
    for (unsigned index = 0; index < 16 / sets; ++index) {
      unsigned set = lane / 16;
      unsigned row = replicated ? index * sets + set : set % 2 * 8 + set / 2 * 4 + index;
      Accumulator total(c[lane][index * step + half]);
      for (unsigned k = 0; k < shape.k; ++k)
        total.add(a[k / perLane * 16 + row][k % perLane], b[k / perLane * 16 + lane % 16][k % perLane]);
      out[index * step + half] = total.result(result.format, isInteger && wave.immediate(operation, 5));
    }
  }
}

/// Each lane by itself multiplies four pairs of 8-bit floats, whose kinds end the name.
void dotProductOfBytes(Wave& wave, const Operation& operation) {
  auto [first, second] = llvm::StringRef(operation.name).take_back(7).split('.');
  Spread a = spreadOf(wave, operation.operands[0], encodingNamed(first, wave.dispatch.hardware));
  Spread b = spreadOf(wave, operation.operands[1], encodingNamed(second, wave.dispatch.hardware));
  Spread c = spreadOf(wave, operation.operands[2], encodingOf(operation.result.type));
  for (unsigned lane : wave.active) {
    Accumulator total(c[lane][0]);
    for (unsigned k = 0; k < 4; ++k)
      total.add(a[lane][k], b[lane][k]);
    *wave.out(operation, lane) = total.result(Format::Single);
  }
}

/// The instructions read inactive lanes too, whose registers hold nothing defined.
template <void (*Multiply)(Wave&, const Operation&)>
void onWholeWave(Wave& wave, const Operation& operation) {
  if (wave.active.mask == lowMask(wave.dispatch.hardware.waveSize))
    return Multiply(wave, operation);
  if (wave.dispatch.hardware.generation == 11)
    undecided("the copies of a matrix differ");
  for (unsigned lane : wave.active)
    setDoubtful(wave, operation, lane, Doubt::Undef);
}

constexpr Meaning meanings[] = {
    {"llvm.amdgcn.dot4.f32.", dotProductOfBytes},
    {"llvm.amdgcn.mfma.", onWholeWave<fusedMultiplyAddOfMatrices>},
    {"llvm.amdgcn.mfma.scale.", onWholeWave<scaledMultiplyAdd>},
    {"llvm.amdgcn.wmma.", onWholeWave<waveMultiplyAdd>},
};

} // namespace

std::span<const Meaning> matrixMeanings() {
  return meanings;
}

} // namespace swell::check
