#pragma once

#include "emulator/execution/polling.h"
#include "emulator/float_formats.h"
#include "emulator/report.h"
#include "emulator/rules/lds_races.h"
#include "emulator/rules/stale_values.h"
#include "emulator/rules/waits.h"
#include "emulator/step.h"

#include <bit>

namespace swell::emulator {

class Dispatcher;
class Hazards;

/// Calls `visit` with the number of each lane in `mask`, from the lowest.
template <typename Visit>
void forEachLane(uint64_t mask, Visit visit) {
  for (; mask; mask &= mask - 1)
    visit(unsigned(std::countr_zero(mask)));
}

/// The source of what unwritten state holds.
class Garbage {
public:
  /// Each work-group has its own, whichever thread runs it.
  explicit Garbage(uint32_t seed, uint64_t group = 0) : state(seed + group * 0xd6e8'feb8'6659'fd93) {}
  void fill(void* bytes, size_t size);

private:
  uint64_t state;
};

/// The MODE register.
struct Mode {
  static constexpr uint32_t dx10Clamp = 1 << 8;
  static constexpr uint32_t ieee = 1 << 9;
  static constexpr uint32_t halfOverflowClamps = 1 << 23;
  static constexpr uint32_t indexesVgprs = 1 << 27;

  static constexpr uint32_t roundingFields = 0xf;
  static constexpr uint32_t denormalFields = 0xf0;

  uint32_t bits = 0;

  /// f16 and f64 share their fields.
  Rounding rounding(bool isSingle) const { return Rounding(bits >> (isSingle ? 0 : 2) & 3); }
  bool keepsInputDenormals(bool isSingle) const { return bits >> (isSingle ? 4 : 6) & 1; }
  bool keepsAllDenormals() const { return (bits & denormalFields) == denormalFields; }
  bool keepsOutputDenormals(bool isSingle) const { return bits >> (isSingle ? 5 : 7) & 1; }
};

/// What the one wave of a shader leaves behind.
struct ShaderRun {
  ShaderOutput output;
  uint64_t globalTable = 0; ///< its address, if there is one
};

/// What the waves of one dispatch share. Each thread has a copy.
struct Run {
  Memory& memory;
  HostServices& host;
  std::span<const LoadedProgram> programs;
  const CodeObject& object; ///< that holds the kernel
  const Kernel& kernel;
  const Dispatch& dispatch;
  const Options& options;
  Chip chip;
  Garbage garbage;
  RegisterCounts granted;
  uint64_t entry = 0;
  uint64_t exit = UINT64_MAX; ///< where a shader returns
  ShaderRun* shaderRun = nullptr;
  uint64_t kernargAddress = 0;
  uint64_t packetAddress = 0;
  uint64_t queueAddress = 0;
  uint64_t gridSyncAddress = 0;
  uint32_t ldsBytes = 0;
  uint32_t scratchBytes = 0; ///< for each work-item

  Dispatcher* dispatcher = nullptr;
  uint64_t groupNumber = 0;
  bool hasTurn = false;      ///< see `Dispatcher`
  uint64_t instructions = 0; ///< of all threads, as far as this one knows
  uint64_t accounted = 0;    ///< the value of `instructions` when it last heard of them
  uint64_t groupStart = 0;   ///< and when its work-group started
  std::string warning;
  std::array<Region*, 8> recentRegions{};

  /// The region that holds an address, or null.
  Region* regionAt(uint64_t address) {
    for (Region* region : recentRegions)
      if (region && region->contains(address, 1))
        return region;
    return findRegion(address);
  }
  Region* findRegion(uint64_t address);
  bool checksReadsOf(const Region& region) const {
    return region.startsUnwritten && options.unwrittenReads != UnwrittenReads::Ignore && warning.empty();
  }
};

/// The state of a work-group.
struct WorkGroup {
  std::array<uint32_t, 3> id{};
  std::array<uint32_t, 3> size{};
  std::vector<uint8_t> lds;
  LdsRaces races;
  Polling polling;
  unsigned waveCount = 0;
  uint32_t barriersOpened = 0; ///< that some wave has signalled
  uint32_t barriersCompleted = 0;
  bool isBarrierOverdue = false;
};

/// The state of a wave.
struct Wave {
  enum class State : uint8_t { Running, AtBarrier, Ended };

  Wave(Run& run, WorkGroup& group, unsigned index, Lanes* vectors)
      : run(run), chip(run.chip), group(group), index(index), size(chip.waveSize), vectors(vectors) {}

  Run& run;
  const Chip& chip;
  WorkGroup& group;
  const unsigned index; ///< in its work-group
  const unsigned size;
  Lanes* const vectors; ///< by operand code, from the first VGPR's; those that were not granted must not be touched

  State state = State::Running;
  uint64_t pc = 0; ///< of the next instruction
  uint32_t barriersSignalled = 0;
  uint32_t barriersAwaited = 0;
  bool scc = false;
  Mode mode;
  uint64_t clock = 0;                  ///< instructions so far
  std::array<uint32_t, 256> scalars{}; ///< by operand code
  std::vector<uint8_t> scratch;        ///< as far as it has been touched
  uint64_t scratchAddress = 0;
  bool invalidatedScalarCache = false;
  bool releasedVgprs = false;
  RegisterCounts used;
  std::optional<bool> gridBarrierFlag; ///< while it waits at a GWS barrier, that barrier's flag
  const Hazards* hazards = nullptr;
  StaleValues staleValues;
  Waits waits;

  std::array<uint32_t, 3> workItemId(unsigned lane) const {
    unsigned flat = index * size + lane;
    return {flat % group.size[0], flat / group.size[0] % group.size[1], flat / group.size[0] / group.size[1]};
  }
  uint64_t allLanes() const { return ~uint64_t(0) >> (maxLanes - size); }
  uint64_t pairAt(target::OperandCode first) const { return scalars[first] | uint64_t(scalars[first + 1]) << 32; }
  uint64_t exec() const { return pairAt(target::code::exec) & allLanes(); }
  uint32_t m0() const { return scalars[target::code::m0]; }

  Lanes& vector(target::OperandCode name) { return vectors[name - target::code::firstVgpr]; }
  /// For a VGPR whose number is computed. Out of range, a read gets v0 as on the hardware, and a write is reported.
  const Lanes& indexedSource(uint64_t name) const {
    return vectors[name - target::code::firstVgpr < run.granted.vgprs ? name - target::code::firstVgpr : 0];
  }
  Lanes& indexedResult(uint64_t name);

  /// The value of an operand that is not a vector register; 0 if it is absent.
  uint64_t read(target::Operand operand, target::OperandType type = target::OperandType::I32) const {
    if (!target::isScalarRegister(operand.code) || operand.code == target::code::null)
      return readSpecial(operand, type);
    return operand.dwords > 1 ? pairAt(operand.code) : scalars[operand.code];
  }
  uint64_t readSource(const Step& step, unsigned slot) const {
    return step.constantSlots >> slot & 1 ? step.constants[slot] : read(step.sources[slot]);
  }
  /// One lane's value of a source of any kind, of which two dwords at most count.
  uint64_t readLane(const Step& step, unsigned slot, unsigned lane) {
    target::Operand operand = step.sources[slot];
    if (!isVectorRegister(operand.code))
      return readSource(step, slot);
    const Lanes* first = &vector(operand.code);
    return first[0][lane] | (operand.dwords > 1 ? uint64_t(first[1][lane]) << 32 : 0);
  }
  uint64_t readMask(target::Operand operand) const { return read(operand, target::OperandType::I64) & allLanes(); }

  /// Writes one or two scalar registers; nothing if the operand is absent.
  void write(target::Operand operand, uint64_t value) {
    if (operand.code >= scalars.size() - 1 || operand.code == target::code::null)
      return;
    scalars[operand.code] = uint32_t(value);
    if (operand.dwords > 1)
      scalars[operand.code + 1] = uint32_t(value >> 32);
  }
  void setExec(uint64_t mask) { write(target::Operand::registers(target::code::exec, size / 32), mask); }

private:
  uint64_t readSpecial(target::Operand operand, target::OperandType type) const;
};

} // namespace swell::emulator
