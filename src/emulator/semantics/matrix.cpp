// Matrix instructions, dense and sparse. Products are summed in double precision and rounded once.
//
// A row of a matrix lies in consecutive lanes of one register. Where the rows lie is worked out when the instruction is
// decoded, so that running it is a few loops over lanes.

#include "emulator/semantics/packed_bits.h"
#include "emulator/semantics/semantics.h"
#include "emulator/semantics/small_float.h"
#include "emulator/simd.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace swell::emulator {

using namespace target;

namespace {

enum Slot : unsigned { A, B, C, ScaleA, ScaleB };

constexpr unsigned mostElements = 32 * 64; ///< in a factor, or among the sums

/// Where a row of elements lies.
struct Row {
  uint16_t lane;     ///< of the first element
  uint16_t firstBit; ///< in each lane's registers
  bool isNegated = false;
};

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

  /// `read` for the rows of a matrix, with loops that vectorise for the usual types.
  template <unsigned size>
  SWELL_INLINE void readRows(const Lanes* registers, std::span<const Row> rows, double* values) const {
    if (format == &formats::f16)
      readEach<size>(registers, rows, values, [](uint32_t bits) { return widenHalf(bits); });
    else if (format == &formats::bf16)
      readEach<size>(registers, rows, values, [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
    else if (format && 32 % width == 0)
      readEach<size>(registers, rows, values, [small = *format](uint32_t bits) { return small.decode(bits); });
    else if (isInteger && isSigned)
      readEach<size>(registers, rows, values,
                     [unused = 32 - width](uint32_t bits) { return int32_t(bits << unused) >> unused; });
    else if (width == 32 && !isInteger)
      readEach<size>(registers, rows, values,
                     [kept = kept](uint32_t bits) { return std::bit_cast<float>(bits & kept); });
    else
      for (Row row : rows)
        for (unsigned column = 0; column < size; ++column)
          *values++ = read(registers, row.lane + column, row.firstBit) * (row.isNegated ? -1 : 1);
  }

  template <unsigned size>
  SWELL_INLINE void writeRows(Lanes* registers, std::span<const Row> rows, const double* values, bool saturates) const {
    for (Row row : rows) {
      if (width == 32 && !isInteger) {
        std::array<float, size> narrowed;
        std::copy_n(values, size, narrowed.begin());
        std::memcpy(&registers[row.firstBit / 32][row.lane], narrowed.data(), sizeof narrowed);
      } else {
        for (unsigned column = 0; column < size; ++column)
          write(registers, row.lane + column, row.firstBit, values[column], saturates);
      }
      values += size;
    }
  }

private:
  /// `formats::f16.decode` in 32 bits, which is twice as fast.
  SWELL_INLINE static float widenHalf(uint32_t bits) {
    auto magnitude = int32_t(bits & 0x7fff);
    uint32_t large = (magnitude << 13) + ((magnitude >= 0x7c00 ? 255 - 31 : 127 - 15) << 23);
    auto small = std::bit_cast<uint32_t>(float(magnitude) * 0x1p-24f);
    return std::bit_cast<float>((magnitude < 0x400 ? small : large) | (bits & 0x8000) << 16);
  }

  /// The element is in the low bits of what `decode` gets.
  template <unsigned size, typename Decode>
  SWELL_INLINE static void readEach(const Lanes* registers, std::span<const Row> rows, double* __restrict values,
                                    Decode decode) {
    for (Row row : rows) {
      const uint32_t* lanes = &registers[row.firstBit / 32][row.lane];
      double sign = row.isNegated ? -1 : 1;
#pragma GCC unroll 1
      for (unsigned column = 0; column < size; ++column)
        values[column] = decode(lanes[column] >> row.firstBit % 32) * sign;
      values += size;
    }
  }
};

/// Adds the product of one block's factors, which are both stored by depth. A tile of sums stays in registers.
template <unsigned size>
SWELL_INLINE void multiply(const double* a, const double* b, unsigned depth, double* sums) {
  using Doubles [[gnu::vector_size(32), gnu::aligned(8)]] = double;
  constexpr unsigned tileRows = 4;
  constexpr unsigned tileVectors = size == 4 ? 1 : 2;
  for (unsigned top = 0; top < size; top += tileRows) {
    for (unsigned left = 0; left < size; left += 4 * tileVectors) {
      Doubles tile[tileRows * tileVectors];
      auto placeOf = [&](unsigned index) {
        return sums + (top + index / tileVectors) * size + left + index % tileVectors * 4;
      };
#pragma GCC unroll 8
      for (unsigned index = 0; index < std::size(tile); ++index)
        std::memcpy(&tile[index], placeOf(index), sizeof(Doubles));
      for (size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 8
        for (unsigned index = 0; index < std::size(tile); ++index) {
          Doubles columns;
          std::memcpy(&columns, b + k * size + left + index % tileVectors * 4, sizeof columns);
          tile[index] += a[k * size + top + index / tileVectors] * columns;
        }
      }
#pragma GCC unroll 8
      for (unsigned index = 0; index < std::size(tile); ++index)
        std::memcpy(placeOf(index), &tile[index], sizeof(Doubles));
    }
  }
}

/// Where an element lies: a lane, and its number among that lane's elements.
struct Place {
  unsigned lane;
  unsigned item;
};

/// One instruction, as its name describes it: v_KIND_[scale_]RESULT_MxNxK_[BLOCKSb_]FACTOR[_FACTOR].
class Product {
public:
  Product(const Chip& chip, const Step& step) : step(step), modifiers(step.modifiers), waveSize(chip.waveSize) {
    llvm::SmallVector<llvm::StringRef> parts;
    llvm::StringRef(nameOf(step.opcode)).split(parts, '_');
    isWmma = parts[1].contains("wmma");
    isGfx11 = chip.generation == Generation::Gfx11;
    isSparse = step.has(Flag::ReadsResult);
    isScaled = parts[2] == "scale";
    const llvm::StringRef* part = &parts[2 + isScaled];
    sum = elementNamed(*part++, C, chip);
    negatesByBlgp = sum.width == 64 && chip.has(Trait::Cdna3Pipeline);
    llvm::StringRef shape = *part++;
    shape.consumeInteger(10, size);
    shape.rsplit('x').second.getAsInteger(10, depth);
    if (part->ends_with("b"))
      (part++)->drop_back().getAsInteger(10, blocks);
    factors = {elementNamed(*part, A, chip), elementNamed(parts.back(), B, chip)};
    broadcasts = !isWmma && !isSparse && !nameOf(step.opcode).ends_with("f8f6f4") && !negatesByBlgp;
    rows = {rowsOfFactor(A), rowsOfFactor(B), rowsOfSums()};
  }

  SWELL_INLINE void run(Wave& wave) const {
    if (size == 16)
      runWithSize<16>(wave);
    else if (size == 32)
      runWithSize<32>(wave);
    else
      runWithSize<4>(wave);
  }

private:
  unsigned cbsz() const { return modifiers.extra & 7; }
  unsigned abid() const { return modifiers.extra >> 3 & 15; }
  unsigned blgp() const { return modifiers.extra >> 7 & 7; }

  template <unsigned side>
  SWELL_INLINE void runWithSize(Wave& wave) const {
    alignas(64) std::array<std::array<double, mostElements>, 3> values;
    for (Slot slot : {A, B}) {
      if (slot == A && isSparse) {
        readSparse(wave, values[A].data());
        continue;
      }
      std::array<Lanes, 4> moved;
      factors[slot].readRows<side>(registersOfFactor(wave, slot, moved), rows[slot], values[slot].data());
      if (isScaled)
        scale(wave, slot, values[slot].data());
    }
    std::span<double> sums(values[C].data(), blocks * side * side);
    if (Operand source = isSparse ? step.results[0] : step.sources[C]; isVectorRegister(source.code))
      sum.readRows<side>(&wave.vector(source.code), rows[C], sums.data());
    else
      std::ranges::fill(sums, constantSum(wave));
    applySigns(sums);
    for (unsigned block = 0; block < blocks; ++block)
      multiply<side>(&values[A][block * depth * side], &values[B][block * depth * side], depth,
                     &sums[block * side * side]);
    sum.writeRows<side>(&wave.vector(step.results[0].code), rows[C], sums.data(), modifiers.clamp);
  }

  Element elementNamed(llvm::StringRef name, Slot slot, const Chip& chip) const {
    if (name == "f8f6f4") {
      constexpr const char* names[] = {"fp8", "bf8", "fp6", "bf6", "fp4"};
      name = names[std::min(slot == A ? cbsz() : blgp(), 4u)];
    }
    if (const FloatFormat* format = findFloatFormat(name, chip))
      return {.width = format->bits(), .format = format};
    Element element{.isInteger = name.starts_with("i"),
                    .isSigned = !name.starts_with("iu") || (modifiers.neg >> slot & 1),
                    .kept = name == "xf32" ? 0xffff'e000 : UINT32_MAX};
    name.ltrim("iuxf").getAsInteger(10, element.width);
    return element;
  }

  /// The lanes form groups of `size`, which share out the depth in runs. Gives the group and the item for `k`.
  Place spread(unsigned k, unsigned totalDepth, unsigned width) const {
    if (isWmma && isGfx11)
      return {0, k};
    unsigned groups = waveSize / (size * blocks);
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
    return negatesByBlgp && (blgp() >> slot & 1);
  }

  void scale(Wave& wave, Slot slot, double* values) const {
    unsigned byte = (modifiers.opSel >> slot & 1) | (modifiers.opSelHi >> slot & 1) << 1;
    for (unsigned k = 0; k < depth; ++k)
      for (unsigned line = 0; line < size; ++line)
        *values++ *= scaleFactor(uint8_t(wave.readLane(step, ScaleA + slot, line + size * (k / 32)) >> 8 * byte));
  }

  /// By block, then depth. Each holds the rows of A, or the columns of B.
  std::vector<Row> rowsOfFactor(Slot slot) const {
    std::vector<Row> found;
    for (unsigned block = 0; block < blocks; ++block) {
      unsigned shown =
          broadcasts && slot == A && cbsz() ? (block >> cbsz() << cbsz() | abid() % (1 << cbsz())) % blocks : block;
      for (unsigned k = 0; k < depth; ++k) {
        auto [group, item] = spread(k, depth, factors[slot].width);
        found.push_back(
            {uint16_t(size * (shown + blocks * group)), uint16_t(item * factors[slot].width), isNegated(slot, item)});
      }
    }
    return found;
  }

  /// `moved` is room for B's registers, where `blgp` rearranges their lanes.
  const Lanes* registersOfFactor(Wave& wave, Slot slot, std::span<Lanes> moved) const {
    Operand source = step.sources[slot];
    const Lanes* registers = &wave.vector(source.code);
    if (isWmma && isGfx11 && wave.run.options.checkRules)
      for (const Lanes& lanes : std::span(registers, source.dwords))
        if (!std::equal(lanes.begin() + 16, lanes.begin() + waveSize, lanes.begin()))
          report(Status::BrokenRule, "each row of 16 lanes must hold the same factors [RDNA3 ISA 7.9]");
    if (!broadcasts || slot != B || !blgp())
      return registers;
    for (unsigned dword = 0; dword < source.dwords; ++dword)
      for (unsigned lane = 0; lane < waveSize; ++lane)
        moved[dword][lane] = registers[dword][rearrangedLane(lane)];
    return moved.data();
  }

  /// A holds two of each four elements, and two bits of the index say which each is.
  void readSparse(Wave& wave, double* values) const {
    const Element& element = factors[A];
    const Lanes* registers = &wave.vector(step.sources[A].code);
    unsigned indexBits = std::max(depth * size / waveSize, 64 / element.width);
    unsigned set = (isWmma ? modifiers.opSel & 3 : cbsz() ? 0 : abid()) * indexBits % 32;
    std::fill_n(values, depth * size, 0);
    for (unsigned k = 0; k < depth / 2; ++k) {
      auto [group, item] = spread(k, depth / 2, isWmma ? 2 * element.width : element.width);
      for (unsigned row = 0; row < size; ++row) {
        unsigned lane = row + size * group;
        unsigned position = wave.readLane(step, 2, lane) >> (set + 2 * item) & 3;
        values[(k / 2 * 4 + position) * size + row] +=
            element.read(registers, lane, item * element.width) * (isNegated(A, item) ? -1 : 1);
      }
    }
  }

  Place placeOfSum(unsigned block, unsigned row, unsigned column) const {
    if (isWmma && isGfx11)
      return {column + 16 * (row % (waveSize / 16)), row / (waveSize / 16)};
    if (isWmma)
      return waveSize == 32 ? Place{column + 16 * (row / 8), row % 8}
                            : Place{column + 16 * (row / 8) + 32 * (row / 4 % 2), row % 4};
    if (sum.width == 64)
      return {column + size * block + 16 * (row % 4), row / 4};
    if (size == 4)
      return {column + 4 * block, row};
    unsigned groups = 64 / size;
    return {column + size * (row / 4 % groups), row % 4 + 4 * (row / (4 * groups)) + block * size / groups};
  }

  std::vector<Row> rowsOfSums() const {
    // gfx11 keeps a 16-bit sum in the chosen half of a register of its own.
    bool isUnpacked = isWmma && isGfx11;
    unsigned stride = isUnpacked ? 32 : sum.width;
    unsigned shift = isUnpacked && sum.width == 16 && (modifiers.opSel & 4) ? 16 : 0;
    std::vector<Row> found;
    for (unsigned row = 0; row < blocks * size; ++row) {
      auto [lane, item] = placeOfSum(row / size, row % size, 0);
      found.push_back({uint16_t(lane), uint16_t(item * stride + shift)});
    }
    return found;
  }

  double constantSum(const Wave& wave) const {
    OperandType narrow = sum.format == &formats::f16 ? OperandType::F16
                         : sum.format                ? OperandType::BF16
                                                     : OperandType::F32;
    uint64_t bits = wave.read(step.sources[C], sum.width == 64 ? OperandType::F64 : narrow);
    std::array<Lanes, 2> constant;
    constant[0][0] = uint32_t(bits);
    constant[1][0] = uint32_t(bits >> 32);
    return sum.read(constant.data(), 0, 0);
  }

  void applySigns(std::span<double> sums) const {
    bool takesSigns = isWmma && !isSparse && !sum.isInteger;
    bool takesAbsolute = takesSigns && (modifiers.abs & 4);
    bool negates = takesSigns ? modifiers.neg & 4 : negatesByBlgp && (blgp() & 4);
    if (!takesAbsolute && !negates)
      return;
    for (double& value : sums)
      value = (takesAbsolute ? std::abs(value) : value) * (negates ? -1 : 1);
  }

  const Step& step;
  const Modifiers& modifiers;
  unsigned waveSize;
  bool isGfx11;
  bool isWmma;
  bool isSparse;
  bool isScaled;
  bool negatesByBlgp; ///< as an f64 product does from gfx942 on
  bool broadcasts;    ///< by `cbsz`, `abid` and `blgp`
  unsigned size = 0;  ///< M and N
  unsigned depth = 0;
  unsigned blocks = 1;
  Element sum;
  std::array<Element, 2> factors;
  std::array<std::vector<Row>, 3> rows;
};

void execute(Wave& wave, const Step& step) {
  std::any_cast<const Product&>(step.plan).run(wave);
}

SWELL_SIMD void executeFast(Wave& wave, const Step& step) {
  std::any_cast<const Product&>(step.plan).run(wave);
}

Handler specialise(const Chip& chip, Step& step) {
  step.plan.emplace<Product>(chip, step);
  return executeFast;
}

} // namespace

void addMatrixSemantics(SemanticsTable& table) {
  table.forEachOpcode([](Opcode opcode, Semantics& semantics) {
    if (propertiesOf(opcode).has(Flag::Matrix))
      semantics = {execute, specialise};
  });
}

} // namespace swell::emulator
