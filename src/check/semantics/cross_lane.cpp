// Operations in which lanes see each other's values.

#include "check/semantics/floats.h"

#include <algorithm>

namespace swell::check {
namespace {

/// Gives `lane` the value that an operand has in `source`, whose register holds nothing defined if it is inactive.
void take(Wave& wave, const Operation& operation, unsigned lane, unsigned index, unsigned source) {
  if (wave.active.has(source))
    std::copy_n(wave.in(operation, index, source), operation.result.type.scalars(), wave.out(operation, lane));
  else
    setDoubtful(wave, operation, lane, Doubt::Undef);
}

void takeZero(Wave& wave, const Operation& operation, unsigned lane) {
  std::fill_n(wave.out(operation, lane), operation.result.type.scalars(), Scalar());
}

void takeOrZero(Wave& wave, const Operation& operation, unsigned lane, unsigned index, unsigned source) {
  wave.active.has(source) ? take(wave, operation, lane, index, source) : takeZero(wave, operation, lane);
}

template <typename Test>
void gatherMask(Wave& wave, const Operation& operation, Test test) {
  Scalar mask;
  for (unsigned lane : wave.active) {
    Scalar bit = test(lane);
    mask.bits |= bit.bits << lane;
    mask.unknown |= bit.unknown << lane;
    // A register holds some bit even for poison, which spoils no other lane's.
    mask.doubt = std::max<Doubt>(mask.doubt, std::min<Doubt>(bit.doubt, Doubt::Undef));
  }
  mask.bits &= lowMask(operation.result.type.bits);
  mask.unknown &= lowMask(operation.result.type.bits);
  for (unsigned lane : wave.active)
    *wave.out(operation, lane) = mask;
}

void ballot(Wave& wave, const Operation& operation) {
  gatherMask(wave, operation, [&](unsigned lane) { return *wave.in(operation, 0, lane); });
}

void compareIntegers(Wave& wave, const Operation& operation) {
  uint64_t predicate = wave.immediate(operation, 2);
  gatherMask(wave, operation, [&](unsigned lane) {
    Integer a = readInteger(wave.in(operation, 0, lane), operation.operands[0].type.bits);
    Integer b = readInteger(wave.in(operation, 1, lane), operation.operands[1].type.bits);
    Doubt doubt = predicate - 32 < 10 ? std::max(a.doubt, b.doubt) : Doubt::Undef;
    return Scalar{.bits = comparesTrue(predicate, a.value, b.value), .unknown = doubt != Doubt::None, .doubt = doubt};
  });
}

void compareFloats(Wave& wave, const Operation& operation) {
  uint64_t predicate = wave.immediate(operation, 2);
  gatherMask(wave, operation, [&](unsigned lane) {
    FloatCase x(wave, operation, lane, 0);
    Real a = x.operand(0);
    std::optional<bool> result = comparesTrue(predicate, a, x.operand(1));
    return x.integerResult(result.value_or(false), !result || predicate == 0 || predicate >= 15, 1);
  });
}

void inverseBallot(Wave& wave, const Operation& operation) {
  uint64_t mask = wave.uniform(operation, 0);
  for (unsigned lane : wave.active)
    *wave.out(operation, lane) = {.bits = mask >> lane & 1};
}

template <unsigned FirstLane>
void countLowerLanes(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    Scalar mask = asData(*wave.in(operation, 0, lane), 32);
    Scalar base = asData(*wave.in(operation, 1, lane), 32);
    uint64_t lower = lowMask(lane) >> FirstLane;
    uint64_t count = (std::popcount(mask.bits & lower) + base.bits) & lowMask(32);
    bool known = !(mask.unknown & lower) && !base.unknown;
    Doubt doubt = std::max<Doubt>(mask.doubt, base.doubt);
    *wave.out(operation, lane) = known ? Scalar{.bits = count} : Scalar::doubtful(doubt, 32, count);
  }
}

void readFirstLane(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    take(wave, operation, lane, 0, *wave.active);
}

void readLane(Wave& wave, const Operation& operation) {
  unsigned source = wave.uniform(operation, 1) % wave.dispatch.hardware.waveSize;
  for (unsigned lane : wave.active)
    take(wave, operation, lane, 0, source);
}

void writeLane(Wave& wave, const Operation& operation) {
  wave.uniform(operation, 0);
  unsigned target = wave.uniform(operation, 1) % wave.dispatch.hardware.waveSize;
  for (unsigned lane : wave.active)
    take(wave, operation, lane, lane == target ? 0 : 2, lane);
}

/// The lane that a byte address names. From gfx10 to gfx11 each half of a wave of 64 permutes by itself.
unsigned permuteLane(Wave& wave, const Operation& operation, unsigned lane) {
  const Hardware& hardware = wave.dispatch.hardware;
  unsigned span = hardware.generation == 10 || hardware.generation == 11 ? 32 : hardware.waveSize;
  return lane / span * span + wave.decide(*wave.in(operation, 0, lane), "a lane's number") / 4 % span;
}

void pull(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    takeOrZero(wave, operation, lane, 1, permuteLane(wave, operation, lane));
}

void push(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    takeZero(wave, operation, lane);
  for (unsigned lane : wave.active)
    if (unsigned target = permuteLane(wave, operation, lane); wave.active.has(target))
      take(wave, operation, target, 1, lane);
}

unsigned inQuad(unsigned lane, unsigned selectors) {
  return (lane & ~3u) | (selectors >> 2 * (lane & 3) & 3);
}

void swizzle(Wave& wave, const Operation& operation) {
  unsigned pattern = wave.immediate(operation, 1);
  if (pattern >= 0xc000)
    undecided("the interpreter lacks the rotating and FFT swizzles");
  for (unsigned lane : wave.active) {
    unsigned masked = (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
    takeOrZero(wave, operation, lane, 0, pattern & 0x8000 ? inQuad(lane, pattern) : masked);
  }
}

/// The lane that a DPP control reads, or none if that lies outside the row or the wave.
std::optional<unsigned> dppSource(unsigned control, unsigned lane) {
  unsigned row = lane & ~15u;
  unsigned column = lane & 15;
  unsigned amount = control & 15;
  auto only = [](bool valid, unsigned source) { return valid ? std::optional(source) : std::nullopt; };
  if (control < 0x100)
    return inQuad(lane, control);
  switch (control & ~15u) {
  case 0x100: // row_shl
    return only(column + amount < 16, lane + amount);
  case 0x110: // row_shr
    return only(column >= amount, lane - amount);
  case 0x120: // row_ror
    return row | ((column - amount) & 15);
  case 0x150: // row_share, row_newbcast
    return row | amount;
  case 0x160: // row_xmask
    return lane ^ amount;
  }
  switch (control) {
  case 0x130: // wave_shl
    return only(lane < 63, lane + 1);
  case 0x134: // wave_rol
    return (lane + 1) & 63;
  case 0x138: // wave_shr
    return only(lane > 0, lane - 1);
  case 0x13c: // wave_ror
    return (lane - 1) & 63;
  case 0x140: // row_mirror
    return lane ^ 15;
  case 0x141: // row_half_mirror
    return lane ^ 7;
  case 0x142: // row_bcast:15
    return only(lane >= 16, row - 1);
  case 0x143: // row_bcast:31
    return only(lane >= 32, 31);
  }
  undecided("a DPP control is not valid");
}

/// `Source` is the operand that moves. The one before it, if any, is what lanes that receive nothing keep.
template <unsigned Source>
void dataParallel(Wave& wave, const Operation& operation) {
  unsigned control = wave.immediate(operation, Source + 1);
  uint64_t rows = wave.immediate(operation, Source + 2);
  uint64_t banks = wave.immediate(operation, Source + 3);
  bool zeroIfInvalid = wave.immediate(operation, Source + 4);
  for (unsigned lane : wave.active) {
    bool enabled = rows >> lane / 16 & banks >> lane / 4 % 4 & 1;
    std::optional<unsigned> source = dppSource(control, lane);
    if (enabled && source && wave.active.has(*source))
      take(wave, operation, lane, Source, *source);
    else if (enabled && !source && control >> 1 == 0x142 >> 1) // the manuals leave the first rows of a broadcast open
      setDoubtful(wave, operation, lane, Doubt::Open);
    else if (enabled && zeroIfInvalid)
      takeZero(wave, operation, lane);
    else if (Source == 0)
      setDoubtful(wave, operation, lane, Doubt::Undef);
    else
      take(wave, operation, lane, 0, lane);
  }
}

void dataParallel8(Wave& wave, const Operation& operation) {
  uint64_t selectors = wave.immediate(operation, 1);
  for (unsigned lane : wave.active)
    takeOrZero(wave, operation, lane, 0, (lane & ~7u) | (selectors >> 3 * (lane & 7) & 7));
}

template <bool OtherRow>
void permuteRow(Wave& wave, const Operation& operation) {
  uint64_t selectors = wave.uniform(operation, 2) | wave.uniform(operation, 3) << 32;
  bool fetchesInactive = wave.immediate(operation, 4);
  bool zeroIfInactive = wave.immediate(operation, 5);
  for (unsigned lane : wave.active) {
    unsigned source = ((lane & ~15u) ^ (OtherRow ? 16 : 0)) | (selectors >> 4 * (lane & 15) & 15);
    if (wave.active.has(source) || fetchesInactive)
      take(wave, operation, lane, 1, source);
    else if (zeroIfInactive)
      takeZero(wave, operation, lane);
    else
      take(wave, operation, lane, 0, lane);
  }
}

void swapHalves(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    take(wave, operation, lane, 0, lane ^ (wave.dispatch.hardware.waveSize - 32));
}

/// The upper `Span` lanes of the first operand change places with the lower ones of the second.
template <unsigned Span>
void swapBetweenRegisters(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    unsigned kept = lane & Span ? 1 : 0;
    Scalar* result = wave.out(operation, lane);
    result[kept] = *wave.in(operation, kept, lane);
    result[1 - kept] =
        wave.active.has(lane ^ Span) ? *wave.in(operation, kept, lane ^ Span) : Scalar::doubtful(Doubt::Undef, 32);
  }
}

template <auto Combine>
void reduceOverWave(Wave& wave, const Operation& operation) {
  unsigned bits = operation.result.type.bits;
  Integer total = readInteger(wave.in(operation, 0, *wave.active), bits);
  for (unsigned lane : Lanes{wave.active.mask & (wave.active.mask - 1)}) {
    Integer next = readInteger(wave.in(operation, 0, lane), bits);
    total.value = Combine(total.value, next.value);
    total.doubt = std::max(total.doubt, next.doubt);
  }
  if (total.doubt != Doubt::None)
    total.unknown.setAllBits();
  for (unsigned lane : wave.active)
    writeInteger(wave.out(operation, lane), total);
}

/// The lanes of each group read a matrix of `Columns` columns row by row, and each receives one column.
template <unsigned ElementBits, unsigned Columns>
void loadTransposed(Wave& wave, const Operation& operation) {
  const Type& type = operation.result.type;
  unsigned rows = type.bits * type.count / ElementBits;
  if (wave.active.mask != lowMask(wave.dispatch.hardware.waveSize))
    undecided("a transposing load runs with inactive lanes");
  // In a wave of 64, the loads from global memory take only half of the addresses.
  if (type.bytes() < Columns * ElementBits / 8 && operation.operands[0].type.space == Space::Global)
    lacking(wave, operation);
  Type elements = Type::integer(ElementBits, rows);
  std::vector<Scalar> matrices(64 * rows);
  llvm::SmallVector<Scalar, 16> held(rows);
  for (unsigned lane : wave.active) {
    Access access(wave, operation, lane);
    access.load(access.pointer(0), Field{type}, held.data());
    reinterpret(held.data(), type, &matrices[lane * rows], elements);
  }
  for (unsigned lane : wave.active) {
    for (unsigned row = 0; row < rows; ++row)
      held[row] = matrices[(lane / Columns * rows + row) * Columns + lane % Columns];
    reinterpret(held.data(), elements, wave.out(operation, lane), type);
  }
}

void setInactive(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    take(wave, operation, lane, wave.enabled.has(lane) ? 0 : 1, lane);
}

using Word = const llvm::APInt&;

constexpr Meaning meanings[] = {
    {"llvm.amdgcn.ballot", ballot},
    {"llvm.amdgcn.icmp", compareIntegers},
    {"llvm.amdgcn.fcmp", compareFloats},
    {"llvm.amdgcn.inverse.ballot", inverseBallot},
    {"llvm.amdgcn.mbcnt.lo", countLowerLanes<0>},
    {"llvm.amdgcn.mbcnt.hi", countLowerLanes<32>},
    {"llvm.amdgcn.readfirstlane", readFirstLane},
    {"llvm.amdgcn.readlane", readLane},
    {"llvm.amdgcn.writelane", writeLane},
    {"llvm.amdgcn.ds.bpermute", pull},
    {"llvm.amdgcn.ds.permute", push},
    {"llvm.amdgcn.ds.swizzle", swizzle},
    {"llvm.amdgcn.ds.read.tr16.b64", loadTransposed<16, 16>},
    {"llvm.amdgcn.ds.read.tr8.b64", loadTransposed<8, 16>},
    {"llvm.amdgcn.ds.read.tr6.b96", loadTransposed<6, 16>},
    {"llvm.amdgcn.ds.read.tr4.b64", loadTransposed<4, 16>},
    {"llvm.amdgcn.global.load.tr.b128", loadTransposed<16, 8>},
    {"llvm.amdgcn.set.inactive", setInactive},
    {"llvm.amdgcn.mov.dpp", dataParallel<0>},
    {"llvm.amdgcn.update.dpp", dataParallel<1>},
    {"llvm.amdgcn.mov.dpp8", dataParallel8},
    {"llvm.amdgcn.permlane16", permuteRow<false>},
    {"llvm.amdgcn.permlanex16", permuteRow<true>},
    {"llvm.amdgcn.permlane64", swapHalves},
    {"llvm.amdgcn.permlane16.swap", swapBetweenRegisters<16>},
    {"llvm.amdgcn.permlane32.swap", swapBetweenRegisters<32>},
    {"llvm.amdgcn.wave.reduce.add", reduceOverWave<[](Word a, Word b) { return a + b; }>},
    {"llvm.amdgcn.wave.reduce.and", reduceOverWave<[](Word a, Word b) { return a & b; }>},
    {"llvm.amdgcn.wave.reduce.or", reduceOverWave<[](Word a, Word b) { return a | b; }>},
    {"llvm.amdgcn.wave.reduce.xor", reduceOverWave<[](Word a, Word b) { return a ^ b; }>},
    {"llvm.amdgcn.wave.reduce.min", reduceOverWave<llvm::APIntOps::smin>},
    {"llvm.amdgcn.wave.reduce.max", reduceOverWave<llvm::APIntOps::smax>},
    {"llvm.amdgcn.wave.reduce.umin", reduceOverWave<llvm::APIntOps::umin>},
    {"llvm.amdgcn.wave.reduce.umax", reduceOverWave<llvm::APIntOps::umax>},
};

} // namespace

std::span<const Meaning> crossLaneMeanings() {
  return meanings;
}

} // namespace swell::check
