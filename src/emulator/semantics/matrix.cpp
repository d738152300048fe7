// Matrix instructions, dense and sparse. Products are summed in double precision and rounded once.

#include "emulator/semantics/packed_bits.h"
#include "emulator/semantics/semantics.h"
#include "emulator/semantics/small_float.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cmath>

namespace swell::emulator {

using namespace target;

namespace {

enum Slot : unsigned { A, B, C, ScaleA, ScaleB };

/// The type of a matrix's elements.
struct Element {
  unsigned width = 32;
  const FloatFormat* format = nullptr;
  bool isInteger = false;
  bool isSigned = true;
  uint32_t kept = UINT32_MAX; ///< xf32 drops the low bits

  double read(const Lanes* registers, unsigned lane, unsigned first) const {
    if (width == 64)
      return std::bit_cast<double>(registers[first / 32][lane] | uint64_t(registers[first / 32 + 1][lane]) << 32);
    uint32_t bits = readBits(registers, lane, first, width);
    if (isInteger)
      return isSigned ? double(int32_t(bits << (32 - width)) >> (32 - width)) : double(bits);
    return format ? format->decode(bits) : std::bit_cast<float>(bits & kept);
  }

  void write(Lanes* registers, unsigned lane, unsigned first, double value, bool saturates) const {
    auto bits = std::bit_cast<uint64_t>(value);
    if (isInteger)
      bits = int64_t(saturates ? std::clamp<double>(value, INT32_MIN, INT32_MAX) : value);
    else if (width < 64)
      bits = format ? format->encode(value) : std::bit_cast<uint32_t>(float(value));
    writeBits(registers, lane, first, std::min(width, 32u), uint32_t(bits));
    if (width == 64)
      writeBits(registers, lane, first + 32, 32, uint32_t(bits >> 32));
  }
};

/// Where an element lies: a lane, and its number among that lane's elements.
struct Place {
  unsigned lane;
  unsigned item;
};

/// One instruction, as its name describes it: v_KIND_[scale_]RESULT_MxNxK_[BLOCKSb_]FACTOR[_FACTOR].
class Product {
public:
  Product(Wave& wave, const Step& step) : wave(wave), step(step), modifiers(step.modifiers) {
    llvm::SmallVector<llvm::StringRef> parts;
    llvm::StringRef(nameOf(step.opcode)).split(parts, '_');
    isWmma = parts[1].contains("wmma");
    isSparse = step.has(Flag::ReadsResult);
    isScaled = parts[2] == "scale";
    const llvm::StringRef* part = &parts[2 + isScaled];
    sum = elementNamed(*part++, C);
    llvm::StringRef shape = *part++;
    shape.consumeInteger(10, size);
    shape.rsplit('x').second.getAsInteger(10, depth);
    if (part->ends_with("b"))
      (part++)->drop_back().getAsInteger(10, blocks);
    factors = {elementNamed(*part, A), elementNamed(parts.back(), B)};
  }

  void run() {
    std::vector<double> a = isSparse ? readSparse() : readFactor(A);
    std::vector<double> b = readFactor(B);
    std::vector<double> sums = readSums();
    for (unsigned block = 0; block < blocks; ++block)
      for (unsigned row = block * size; row < (block + 1) * size; ++row)
        for (unsigned k = 0; k < depth; ++k)
          for (unsigned column = 0; column < size; ++column)
            sums[row * size + column] +=
                a[(block * depth + k) * size + row % size] * b[(block * depth + k) * size + column];
    Lanes* result = &wave.vector(step.results[0].code);
    forEachSum([&](size_t index, unsigned lane, unsigned first) {
      sum.write(result, lane, first, sums[index], modifiers.clamp);
    });
  }

private:
  unsigned cbsz() const { return modifiers.extra & 7; }
  unsigned abid() const { return modifiers.extra >> 3 & 15; }
  unsigned blgp() const { return modifiers.extra >> 7 & 7; }
  bool isGfx11() const { return wave.chip.generation == Generation::Gfx11; }
  bool hasFormats() const { return nameOf(step.opcode).ends_with("f8f6f4"); }
  /// On gfx942, `blgp` of an f64 product negates its operands instead.
  bool negatesByBlgp() const { return sum.width == 64 && wave.chip.has(Trait::Cdna3Pipeline); }

  Element elementNamed(llvm::StringRef name, Slot slot) const {
    if (name == "f8f6f4") {
      constexpr const char* names[] = {"fp8", "bf8", "fp6", "bf6", "fp4"};
      name = names[std::min(slot == A ? cbsz() : blgp(), 4u)];
    }
    if (const FloatFormat* format = findFloatFormat(name, wave.chip))
      return {.width = format->bits(), .format = format};
    Element element{.isInteger = name.starts_with("i"),
                    .isSigned = !name.starts_with("iu") || (modifiers.neg >> slot & 1),
                    .kept = name == "xf32" ? 0xffff'e000 : UINT32_MAX};
    name.ltrim("iuxf").getAsInteger(10, element.width);
    return element;
  }

  /// The lanes form groups of `size`, which share out the depth in runs. Gives the group and the item for `k`.
  Place spread(unsigned k, unsigned totalDepth, unsigned width) const {
    if (isWmma && isGfx11())
      return {0, k};
    unsigned groups = wave.size / (size * blocks);
    unsigned perLane = isWmma ? std::max(totalDepth / groups, 32 / width) : totalDepth / groups;
    unsigned run = std::min(perLane, width == 6 ? 32 : 128 / width);
    groups = totalDepth / perLane;
    return {k / run % groups, k / (run * groups) * run + k % run};
  }

  unsigned rearrangedLane(unsigned lane) const {
    constexpr unsigned masks[] = {63, 31, 31, 63, 15, 15, 15, 15};
    constexpr unsigned offsets[] = {0, 0, 32, 16, 0, 16, 32, 48};
    return ((lane & masks[blgp()]) + offsets[blgp()]) % 64;
  }

  /// `neg_lo` and `neg_hi` of a floating-point WMMA apply to alternate elements.
  bool isNegated(Slot slot, unsigned item) const {
    if (isWmma)
      return !factors[slot].isInteger && ((item % 2 ? modifiers.abs : modifiers.neg) >> slot & 1);
    return negatesByBlgp() && (blgp() >> slot & 1);
  }

  double scaleOf(Slot slot, unsigned lane) const {
    unsigned byte = (modifiers.opSel >> slot & 1) | (modifiers.opSelHi >> slot & 1) << 1;
    return scaleFactor(uint8_t(wave.readLane(step, ScaleA + slot, lane) >> 8 * byte));
  }

  /// By block, then depth, then the row of A or the column of B.
  std::vector<double> readFactor(Slot slot) const {
    const Element& element = factors[slot];
    const Lanes* registers = &wave.vector(step.sources[slot].code);
    bool broadcasts = !isWmma && !isSparse && !hasFormats() && !negatesByBlgp();
    std::vector<double> values(blocks * depth * size);
    double* next = values.data();
    for (unsigned block = 0; block < blocks; ++block) {
      unsigned shown =
          broadcasts && slot == A && cbsz() ? (block >> cbsz() << cbsz() | abid() % (1 << cbsz())) % blocks : block;
      for (unsigned k = 0; k < depth; ++k) {
        auto [group, item] = spread(k, depth, element.width);
        double sign = isNegated(slot, item) ? -1 : 1;
        for (unsigned line = 0; line < size; ++line) {
          unsigned lane = line + size * (shown + blocks * group);
          lane = broadcasts && slot == B ? rearrangedLane(lane) : lane;
          *next++ = element.read(registers, lane, item * element.width) * sign *
                    (isScaled ? scaleOf(slot, line + size * (k / 32)) : 1);
        }
      }
    }
    if (isWmma && isGfx11())
      checkCopies(slot);
    return values;
  }

  void checkCopies(Slot slot) const {
    for (unsigned dword = 0; dword < step.sources[slot].dwords; ++dword) {
      const Lanes& lanes = wave.vector(step.sources[slot].code + dword);
      if (wave.run.options.checkRules && !std::equal(lanes.begin() + 16, lanes.begin() + wave.size, lanes.begin()))
        report(Status::BrokenRule, "each row of 16 lanes must hold the same factors [RDNA3 ISA 7.9]");
    }
  }

  /// A holds two of each four elements, and two bits of the index say which each is.
  std::vector<double> readSparse() const {
    const Element& element = factors[A];
    const Lanes* registers = &wave.vector(step.sources[A].code);
    unsigned indexBits = std::max(depth * size / wave.size, 64 / element.width);
    unsigned set = (isWmma ? modifiers.opSel & 3 : cbsz() ? 0 : abid()) * indexBits % 32;
    std::vector<double> values(depth * size);
    for (unsigned k = 0; k < depth / 2; ++k) {
      auto [group, item] = spread(k, depth / 2, isWmma ? 2 * element.width : element.width);
      for (unsigned row = 0; row < size; ++row) {
        unsigned lane = row + size * group;
        unsigned position = wave.readLane(step, 2, lane) >> (set + 2 * item) & 3;
        values[(k / 2 * 4 + position) * size + row] +=
            element.read(registers, lane, item * element.width) * (isNegated(A, item) ? -1 : 1);
      }
    }
    return values;
  }

  Place placeOfSum(unsigned block, unsigned row, unsigned column) const {
    if (isWmma && isGfx11())
      return {column + 16 * (row % (wave.size / 16)), row / (wave.size / 16)};
    if (isWmma)
      return wave.size == 32 ? Place{column + 16 * (row / 8), row % 8}
                             : Place{column + 16 * (row / 8) + 32 * (row / 4 % 2), row % 4};
    if (sum.width == 64)
      return {column + size * block + 16 * (row % 4), row / 4};
    if (size == 4)
      return {column + 4 * block, row};
    unsigned groups = 64 / size;
    return {column + size * (row / 4 % groups), row % 4 + 4 * (row / (4 * groups)) + block * size / groups};
  }

  template <typename Visit>
  void forEachSum(Visit visit) const {
    // gfx11 keeps a 16-bit sum in the chosen half of a register of its own.
    bool isUnpacked = isWmma && isGfx11();
    unsigned stride = isUnpacked ? 32 : sum.width;
    unsigned shift = isUnpacked && sum.width == 16 && (modifiers.opSel & 4) ? 16 : 0;
    for (unsigned row = 0; row < blocks * size; ++row) {
      auto [lane, item] = placeOfSum(row / size, row % size, 0);
      for (unsigned column = 0; column < size; ++column)
        visit(row * size + column, lane + column, item * stride + shift);
    }
  }

  std::vector<double> readSums() const {
    Operand source = isSparse ? step.results[0] : step.sources[C];
    std::vector<double> sums(blocks * size * size);
    if (isVectorRegister(source.code)) {
      const Lanes* registers = &wave.vector(source.code);
      forEachSum([&](size_t index, unsigned lane, unsigned first) { sums[index] = sum.read(registers, lane, first); });
    } else {
      OperandType narrow = sum.format == &formats::f16 ? OperandType::F16
                           : sum.format                ? OperandType::BF16
                                                       : OperandType::F32;
      uint64_t bits = wave.read(source, sum.width == 64 ? OperandType::F64 : narrow);
      const Lanes constant[] = {{uint32_t(bits)}, {uint32_t(bits >> 32)}};
      std::ranges::fill(sums, sum.read(constant, 0, 0));
    }
    bool takesSigns = isWmma && !isSparse && !sum.isInteger;
    bool takesAbsolute = takesSigns && (modifiers.abs & 4);
    bool negates = takesSigns ? modifiers.neg & 4 : negatesByBlgp() && (blgp() & 4);
    for (double& value : sums)
      value = (takesAbsolute ? std::abs(value) : value) * (negates ? -1 : 1);
    return sums;
  }

  Wave& wave;
  const Step& step;
  const Modifiers& modifiers;
  bool isWmma;
  bool isSparse;
  bool isScaled;
  unsigned size = 0; ///< M and N
  unsigned depth = 0;
  unsigned blocks = 1;
  Element sum;
  std::array<Element, 2> factors;
};

} // namespace

void addMatrixSemantics(SemanticsTable& table) {
  table.forEachOpcode([](Opcode opcode, Semantics& semantics) {
    if (propertiesOf(opcode).has(Flag::Matrix))
      semantics.handler = [](Wave& wave, const Step& step) { Product(wave, step).run(); };
  });
}

} // namespace swell::emulator
